"""The spot market: buyers take unfilled orders to the cheapest seller that they can reach."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING, EconomyArrays
from graphsim.arrays import Flags, Floats, Ints, kernel, ratio, sum_by
from graphsim.disruptions.effects import Spell
from graphsim.limits import check_limit
from graphsim.loaders.inputs import UNCLASSIFIED
from graphsim.routing.condition import Condition
from graphsim.routing.routes import Routes, Trips
from graphsim.rules.capacity import FreeCapacity, within_capacity
from graphsim.rules.now import Shipments, Step
from graphsim.rules.rule import Rule, Shortcut
from graphsim.rules.shipping import allowed_share, shipments_by
from graphsim.rules.transit import put_on_the_way

_ROUNDS = 5


class _Sellers(NamedTuple):
    """The makers of product k are `firm[first[k]:first[k + 1]]`."""

    first: Ints
    firm: Ints
    site: Ints


class _Stalls(NamedTuple):
    """Buyers of one product at one node face the same offers. The route from site s is `first_route` + s."""

    product: Ints
    first_route: Ints
    tons_per_usd: Floats


class _Bids(NamedTuple):
    stall: Ints
    dearest: Floats
    left: Floats


class _Round(NamedTuple):
    choice: Ints
    """The seller that each stall turns to: -1 for none, -2 while it has not looked."""
    asked: Floats
    seller: Ints
    route: Ints
    amount: Floats


@kernel
def _bid(
    bids: _Bids, stalls: _Stalls, sellers: _Sellers, offer: Floats, markup: Floats, cost: Floats, deal: _Round
) -> None:
    """One round: each bid goes to its cheapest seller, and a seller that is asked for too much rations pro rata."""
    for bid in range(len(bids.stall)):
        stall = bids.stall[bid]
        if deal.choice[stall] == -2:
            lowest, deal.choice[stall], product = np.inf, -1, stalls.product[stall]
            for firm in sellers.firm[sellers.first[product] : sellers.first[product + 1]]:
                if offer[firm] > 0:
                    price = (
                        markup[firm] + cost[stalls.first_route[stall] + sellers.site[firm]] * stalls.tons_per_usd[stall]
                    )
                    if price < lowest:
                        lowest, deal.choice[stall] = price, firm
        seller = deal.choice[stall]
        deal.route[bid] = stalls.first_route[stall] + sellers.site[seller]
        deal.seller[bid] = seller if seller >= 0 and cost[deal.route[bid]] <= bids.dearest[bid] else -1
        if deal.seller[bid] >= 0:
            deal.asked[seller] += bids.left[bid]
    for bid in range(len(bids.stall)):
        seller = deal.seller[bid]
        deal.amount[bid] = bids.left[bid] * min(1.0, offer[seller] / deal.asked[seller]) if seller >= 0 else 0.0


def _on_the_market(economy: EconomyArrays) -> Flags:
    """The links for whose goods those of any firm of the sector will do."""
    links = economy.links
    particular = np.zeros(len(economy.needs.baseline), np.bool_)
    particular[: economy.final_needs.start] = economy.inputs.particular
    classified = (economy.built.suppliers.products["sector"] != UNCLASSIFIED).to_numpy()[economy.sellers.product]
    on_the_market: Flags = (links.seller < economy.firm_count) & classified[links.seller] & ~particular[links.need]
    return on_the_market


class _Market:
    """Firms sell what they have left and what they can still make. Imports have no spot market."""

    def __init__(self, economy: EconomyArrays) -> None:
        self._economy, self._router = economy, economy.built.router
        node, products = economy.built.suppliers.agents["node"].to_numpy(), economy.product_count
        self._made = economy.sellers.product[: economy.firm_count]
        origins, site = np.unique(node[: economy.firm_count], return_inverse=True)
        firms = np.argsort(self._made, kind="stable")
        self._sellers = _Sellers(np.searchsorted(self._made[firms], np.arange(products + 1)), firms, site)

        links = economy.links
        shipped = (economy.lanes.trips.origin[links.lane] >= 0) & (links.seller < economy.firm_count)
        keys = (
            economy.lanes.trips.destination[links.lane].astype(np.int64) * products
            + economy.sellers.product[links.seller]
        )
        stalls, stall = np.unique(keys[shipped], return_inverse=True)
        self._stall = np.full(len(keys), -1, np.int32)
        self._stall[shipped] = stall
        destination, product = np.divmod(stalls, products)
        ends, end = np.unique(
            np.c_[economy.built.profile_of_product[product], destination], axis=0, return_inverse=True
        )
        tons_per_usd = 1 / economy.built.suppliers.products["usd_per_ton"].to_numpy()[product]
        self._stalls = _Stalls(product, end.ravel() * len(origins), tons_per_usd)
        check_limit("links", len(ends) * len(origins), "The routes between all places, for the spot market")
        columns = np.repeat(ends[:, 0], len(origins)), np.tile(origins, len(ends)), np.repeat(ends[:, 1], len(origins))
        self._trips = Trips(*(column.astype(np.int32) for column in columns))
        self._baseline: Routes | None = None
        self._latest: tuple[str, Routes, Floats] | None = None

    def _routes(self, condition: Condition) -> tuple[Routes, Floats]:
        if self._baseline is None:
            self._baseline = self._router.routes(self._trips)
        latest = self._latest  # Read once, since the runs of a sweep share this market between threads.
        if latest is None or latest[0] != condition.key:
            routes = self._router.rerouted(self._baseline, condition)
            latest = self._latest = condition.key, routes, routes.cost.copy()
        return latest[1:]

    def clear(self, now: Step, spell: Spell, offer: Floats) -> tuple[list[Shipments], Floats]:
        """The purchases for links that were sent less than they may carry, and what each firm sells."""
        economy, delivered = self._economy, now.delivered(spell)
        allowed = now.state.due * spell.share * (allowed_share(economy, spell) if spell.effects.barred else 1.0)
        link = np.flatnonzero((delivered < allowed * (1 - ROUNDING)) & economy.derived(_on_the_market))
        wanted = (allowed[link] - delivered[link]) * economy.scenario.markets.spot_share
        offer = np.where(offer > economy.output * ROUNDING, offer, 0.0)
        shipped = self._stall[link] >= 0
        batches, sold = self._pool(now, spell, link[~shipped], wanted[~shipped], offer)
        if shipped.any():
            for batch in self._auction(now, spell, link[shipped], wanted[shipped], np.maximum(0, offer - sold)):
                sold += sum_by(batch.seller, batch.amount, len(sold))
                batches.append(batch)
        return batches, sold

    def _pool(
        self, now: Step, spell: Spell, link: Ints, wanted: Floats, offer: Floats
    ) -> tuple[list[Shipments], Floats]:
        """Without transport no seller is nearer than another, so all share the sales."""
        economy, count = self._economy, self._economy.product_count
        seller = economy.links.seller[link]
        product = economy.sellers.product[seller]
        asked, offered = sum_by(product, wanted, count), sum_by(self._made, offer, count)
        traded = np.minimum(asked, offered)
        mean_markup = ratio(sum_by(self._made, offer * now.state.markup[: len(offer)], count), offered, 0.0)
        amount, off_network = wanted * ratio(traded, asked, 0.0)[product], np.zeros(len(link), np.int32)
        batch = shipments_by(economy, "spot", spell, link, seller, amount, economy.lanes, off_network)
        batch = replace(batch, pooled_markup=mean_markup[economy.sellers.product])
        return [batch] if traded.any() else [], offer * ratio(traded, offered, 0.0)[self._made]

    def _auction(self, now: Step, spell: Spell, link: Ints, wanted: Floats, offer: Floats) -> list[Shipments]:
        economy, room = self._economy, now.kept(FreeCapacity).get(spell)
        routes, cost = self._routes(room.around_overloaded() if room else spell.effects.condition)
        links = economy.links
        dearest = economy.lanes.cost[links.lane[link]] + economy.sellers.max_extra_freight[links.seller[link]]
        bids, deals = _Bids(self._stall[link], dearest, wanted), []
        for _ in range(_ROUNDS):
            choice, (seller, route) = np.full(len(self._stalls.product), -2), np.empty((2, len(link)), np.int32)
            deal = _Round(choice, np.zeros(len(offer)), seller, route, np.empty(len(link)))
            _bid(bids, self._stalls, self._sellers, offer, now.state.markup, cost, deal)
            struck = np.flatnonzero(seller >= 0)
            deals.append((link[struck], seller[struck], deal.amount[struck], route[struck]))
            offer = np.maximum(0.0, offer - deal.asked)
            again = struck[deal.amount[struck] < bids.left[struck]]
            link, bids = link[again], _Bids(bids.stall[again], bids.dearest[again], (bids.left - deal.amount)[again])
            if not len(link):
                break
        link, seller, amount, route = (np.concatenate(column) for column in zip(*deals, strict=True))
        if not len(link):
            return []
        batch = shipments_by(economy, "spot", spell, link, seller, amount, routes, route)
        return [batch, *within_capacity(now, batch)]


SPOT = Rule(
    applies=lambda economy: economy.scenario.markets.spot_share and economy.firm_count,
    holds=Shortcut.ALL & ~Shortcut.MOVING_ROWS,
    check=lambda economy, findings: economy.derived(_Market),
)


@SPOT.phase
def buy_spot(now: Step) -> None:
    state, market = now.state, now.economy.derived(_Market)
    spare = np.maximum(0.0, state.feasible - state.production)
    sales = np.zeros(len(spare))
    for spell in now.spells:
        batches, sold = market.clear(now, spell, (state.finished + spare) * spell.share)
        for batch in batches:
            put_on_the_way(now, batch, np.zeros(len(state.sold)))
        now.shipments += batches
        sales += sold
    state.sold[: len(sales)] += sales
    state.production += np.clip(sales - state.finished, 0.0, spare)
    state.finished = np.maximum(0.0, state.finished - sales)
