"""Drawing who buys from whom, so that every cell of the input-output table is reproduced."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints, random_stream, ratio, sum_by
from graphsim.findings import Findings
from graphsim.limits import check_limit
from graphsim.loaders.inputs import EconomyInputs, FlowTable
from graphsim.network.gravity import Market
from graphsim.network.matching import Deals, Traders, match_in_lots, match_in_parts
from graphsim.network.sites import Sites
from graphsim.network.transport import TransportNetwork
from graphsim.settings.economy import EconomySettings

USUAL_DECAY = 1.0
_HAUL_TOLERANCE = 0.25


class _Product(NamedTuple):
    """Its buyers and sellers, as rows of the agents."""

    buyers: Ints
    need: Floats
    buyer_rows: Ints
    """In the table of sites."""
    sellers: Ints
    output: Floats


class SupplierDraw:
    """The markets of an economy with an input-output table, whose `agents` have their nodes."""

    def __init__(
        self, inputs: EconomyInputs, table: FlowTable, settings: EconomySettings, network: TransportNetwork
    ) -> None:
        self._agents = inputs.agents
        self._abroad = (self._agents["kind"] == "country").to_numpy()
        self._products = inputs.products
        self._settings = settings
        self._network = network
        self._uses, self._column, self._share = _needs(inputs, table)
        self._in_lots = settings.suppliers_per_input == "auto"
        parts = settings.suppliers_per_input
        self._least = settings.min_suppliers if parts == "auto" else parts
        self._check_size()
        self._gateways = inputs.gateways
        self._sites = Sites(self._agents, self._gateways, sized=self._in_lots)

    def _check_size(self) -> None:
        buyers = (self._uses > 0) @ np.bincount(self._column, minlength=self._uses.shape[1])
        links = buyers * float(self._least)
        if self._in_lots:
            made_by = self._agents["product"].to_numpy()
            sellers = np.bincount(made_by[made_by >= 0], minlength=len(buyers))
            links += np.minimum(self._uses.sum(axis=1) * self._lots_per_unit, buyers * sellers)
        check_limit("links", links.sum() + len(self._agents), "The supplier network")

    @cached_property
    def _lots_per_unit(self) -> Floats:
        """Of each product; 0 for one that is not shipped."""
        usd_per_ton = self._products["usd_per_ton"].fillna(np.inf).to_numpy(np.float64)
        return np.asarray(self._settings.money_unit / usd_per_ton / self._settings.lot_tons * self._in_lots)

    def _traders_of(self, product: int) -> _Product:
        need = self._uses[product, self._column] * self._share
        buyers = np.flatnonzero(need > 0)
        sellers = np.flatnonzero(self._agents["product"].to_numpy() == product)
        output = self._share[sellers] * need[buyers].sum()
        return _Product(buyers, need[buyers], self._sites.row[buyers], sellers, output)

    def _through_gateways(self, traders: _Product, product: int) -> _Product:
        """A country buys at each of its gateways, by their shares, so that exports come from their hinterlands."""
        if self._gateways is None:
            return traders
        gateways, kind = self._gateways, self._products["type"].iat[product]
        share = gateways["export_share"].to_numpy() * [not own or kind in own for own in gateways["types"]]
        served = gateways["countries"].tolist()
        general = np.array([not own for own in served])
        at_home = ~self._abroad[traders.buyers]
        parts = [(traders.buyers[at_home], traders.need[at_home], traders.buyer_rows[at_home])]
        for buyer, need in zip(traders.buyers[~at_home], traders.need[~at_home], strict=True):
            country = self._agents["id"].iat[buyer]
            named = share * [country in own for own in served]
            weight = named if named.any() else share * general
            used = np.flatnonzero(weight)
            rows = len(self._agents) + used if len(used) else np.array([buyer])
            needs = need * weight[used] / weight.sum() if len(used) else np.array([need])
            parts.append((np.full(len(rows), buyer), needs, self._sites.row[rows]))
        buyers, need, rows = map(np.concatenate, zip(*parts, strict=True))
        return traders._replace(buyers=buyers, need=need, buyer_rows=rows)

    def _market(self, traders: _Product) -> tuple[Market, Ints, Ints, tuple[Ints, ...]]:
        """The market by site, each buyer's row and each seller's column in it, and its part of the sites' tables."""
        keys, row = np.unique(2 * traders.buyer_rows + self._abroad[traders.buyers], return_inverse=True)
        rows, abroad = np.divmod(keys, 2)
        columns, column = np.unique(self._sites.column[traders.sellers], return_inverse=True)
        part = np.ix_(rows, columns)
        need, output = sum_by(row, traders.need, len(rows)), sum_by(column, traders.output, len(columns))
        return Market(self._sites.km[part], need, output, abroad == 1), row, column, part

    def fitted_decays(self, findings: Findings) -> Floats:
        """For each product with a `haul_km`, the decay that gives it; NaN for the others."""
        decays, hauls = np.full(len(self._products), np.nan), self._products["haul_km"].to_numpy()
        stated = np.flatnonzero(hauls > 0)
        if not len(stated) or self._network.edges.empty:
            return decays
        trip_km, missed = self._sites.km_along(self._network), []
        lacking = self._products["off_network_share"].fillna(0.0).to_numpy()
        for product in stated.tolist():
            traders = self._through_gateways(self._traders_of(product), product)
            market, _, _, part = self._market(traders)
            nearest = 1 - lacking[product] if self._settings.off_network == "longest_hauls" else 1.0
            if not market.abroad.all() and nearest > 0:
                decays[product], reached = market.decay_for(hauls[product], trip_km[part], nearest)
                if abs(reached / hauls[product] - 1) > _HAUL_TOLERANCE:
                    missed.append(f"{self._products['id'][product]} ({reached:,.0f} km for {hauls[product]:,.0f})")
        if missed:
            findings.add(
                "warning",
                f"No draw gives these sectors their haul_km, and they have the nearest haul: {'; '.join(missed)}.",
                remedy="Check the haul, and where the sector and its buyers are. More places allow shorter hauls.",
            )
        return decays

    def links(self, fitted_decays: Floats, seed: int) -> pd.DataFrame:
        """Links with `seller`, `buyer`, `product` and a yearly `value`."""
        stated = self._settings.distance_decay
        usual = self._products["usual_decay"].fillna(USUAL_DECAY).to_numpy() if stated is None else stated
        decays = np.where(np.isnan(fitted_decays), usual, fitted_decays)
        planned = ~np.isnan(fitted_decays) | (self._lots_per_unit > 0)
        agent_ids, drawn = pd.Index(self._agents["id"]), []
        for product, (name, region, imported) in enumerate(self._products[["id", "region", "imported"]].to_numpy()):
            traders = self._traders_of(product)
            if imported:
                deals = Deals(traders.buyers, np.full(len(traders.buyers), agent_ids.get_loc(region)), traders.need)
            else:
                match = self._in_planned_lots if planned[product] else self._in_parts
                deals = match(traders, product, float(decays[product]), random_stream(seed, f"suppliers:{name}"))
            drawn.append((deals.seller, deals.buyer, np.full(len(deals.value), product), deals.value))
        columns = map(np.concatenate, zip(*drawn, strict=True))
        return pd.DataFrame(dict(zip(("seller", "buyer", "product", "value"), columns, strict=True)))

    def _in_parts(self, traders: _Product, product: int, decay: float, stream: np.random.Generator) -> Deals:
        turn = stream.permutation(len(traders.buyers))
        columns = self._sites.column[traders.sellers]
        placed = Traders(traders.need[turn], traders.buyer_rows[turn], traders.output, columns)
        deals = match_in_parts(placed, self._sites.nearness(decay), self._least, stream)  # type: ignore[arg-type]
        return Deals(traders.buyers[turn][deals.buyer], traders.sellers[deals.seller], deals.value)

    def _in_planned_lots(self, traders: _Product, product: int, decay: float, stream: np.random.Generator) -> Deals:
        traders = self._through_gateways(traders, product)
        turn = stream.permutation(len(traders.buyers))
        market, row, column, _ = self._market(traders)
        lots = np.maximum(np.ceil((traders.need[turn] * self._lots_per_unit[product]).round(9)), self._least)
        placed = Traders(traders.need[turn], row[turn], traders.output, column)
        deals = match_in_lots(placed, market.expected_shares(decay), lots, self._least, stream)
        # A country may have met one seller at several gateways.
        count = len(traders.sellers)
        pairs, pair = np.unique(traders.buyers[turn][deals.buyer] * count + deals.seller, return_inverse=True)
        return Deals(pairs // count, traders.sellers[pairs % count], sum_by(pair, deals.value, len(pairs)))


def _needs(inputs: EconomyInputs, table: FlowTable) -> tuple[Floats, Ints, Floats]:
    """The table with a column per kind of buyer, each agent's column, and its share of that column."""
    agents = inputs.agents
    kind = agents["kind"].to_numpy()
    uses = np.hstack([table.intermediate, table.final_demand, table.exports])
    column = agents["product"].to_numpy(np.int64, copy=True)
    households, countries = kind == "household", kind == "country"
    column[households] = len(inputs.products) + pd.Index(table.regions).get_indexer(agents["region"][households])
    column[countries] = len(inputs.products) + len(table.regions) + np.arange(countries.sum())
    weight = np.where(countries, 1.0, agents["weight"].to_numpy(np.float64))
    return uses, column, ratio(weight, sum_by(column, weight, uses.shape[1])[column], 0.0)
