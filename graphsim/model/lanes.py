"""A lane for every link: its kind of shipper, its gateways, and a route with room for it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints, sum_by
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.inputs import EconomyInputs
from graphsim.model.gateways import JoinedGateways
from graphsim.model.trade import TradeSharer
from graphsim.network.transport import TransportNetwork
from graphsim.routing.baseline import ROUNDING, CapacityFit
from graphsim.routing.cargo import distinct_trips
from graphsim.routing.numbering import ProfileNumbers
from graphsim.routing.parts import Parts
from graphsim.routing.plan import RoutingPlan
from graphsim.routing.profiles import Profile, profile_of
from graphsim.routing.router import Router
from graphsim.routing.routes import Routes, Trips
from graphsim.routing.shippers import deal_kinds, kinds_of
from graphsim.routing.weights import EdgeWeights
from graphsim.settings.model import ModelSettings
from graphsim.units import STEP_DAYS, STEPS_PER_YEAR

_DAYS_A_YEAR = STEP_DAYS["week"] * STEPS_PER_YEAR["week"]


class Routed(NamedTuple):
    links: pd.DataFrame
    """With their `lane`. One that takes several ways has a row for each."""
    lanes: Routes
    plan: RoutingPlan
    network: TransportNetwork
    """With any capacities that were raised."""


class LaneBuilder:
    """`economy` has agents with their `node`."""

    def __init__(
        self,
        economy: EconomyInputs,
        links: pd.DataFrame,
        network: TransportNetwork,
        gateways: JoinedGateways | None,
        settings: ModelSettings,
        findings: Findings,
    ) -> None:
        assert settings.economy
        self._economy, self._links, self._network, self._gateways = economy, links, network, gateways
        self._settings, self._seed, self._findings = settings.routing, settings.seed, findings
        self._weights, self._numbers = EdgeWeights(network), ProfileNumbers()
        self._plan = RoutingPlan((), (), gateways.gateways, gateways.partners) if gateways else RoutingPlan(())
        self._product = links["product"].to_numpy()
        usd_per_ton = economy.products["usd_per_ton"].fillna(np.inf).to_numpy(np.float64)
        self._tons = links["value"].to_numpy() * settings.economy.money_unit / usd_per_ton[self._product]
        self._tons[links["off_network"].to_numpy()] = 0.0

    def build(self) -> Routed:
        band, of_product = self._product_profiles()
        node = self._economy.agents["node"].to_numpy()
        origin = np.where(self._tons > 0, node[self._links["seller"]], -1)
        parts = Parts.entire(Trips(of_product[self._product], origin, node[self._links["buyer"]]))
        if self._gateways:
            sharer = TradeSharer(self._gateways, self._economy, self._numbers, self._routes, self._findings)
            parts, gateways = sharer.share(parts, self._links, self._tons)
            self._plan = replace(self._plan, gateways=gateways)
        parts = self._with_modes(self._with_kinds(parts, band, of_product))
        parts, lane, lanes = self._within_capacities(*self._routed(parts))
        used, profile = np.unique(np.r_[of_product, lanes.trips.profile], return_inverse=True)
        known = self._numbers.profiles
        of_product, of_lane = np.split(profile.astype(np.int32), [len(of_product)])
        plan = replace(
            self._plan, profiles=tuple(known[row] for row in used), profile_of_product=(*of_product.tolist(),)
        )
        order = np.lexsort((lane, parts.whole)) if len(lane) > len(self._links) else np.argsort(parts.whole)
        links = self._links.drop(columns=["mode", "off_network"], errors="ignore")
        links = links.iloc[parts.whole[order]].reset_index(drop=True)
        links = links.assign(value=links["value"] * parts.share[order], lane=lane[order])
        return Routed(links, replace(lanes, trips=lanes.trips._replace(profile=of_lane)), plan, self._network)

    def _routes(self, trips: Trips) -> Routes:
        plan = replace(self._plan, profiles=self._numbers.profiles)
        return Router(self._weights, plan, self._settings).routes(trips)

    def _product_profiles(self) -> tuple[Ints, Ints]:
        """Each product's band of value, and the profile of the plain shipper of it."""
        products, settings = self._economy.products, self._settings
        tons = sum_by(self._product, self._tons, len(products))
        value = np.nan_to_num(products["usd_per_ton"].to_numpy(np.float64), posinf=0.0)
        band, means = np.zeros(len(products), np.int64), [settings.usd_per_ton]
        if settings.scoring == "money" and self._economy.yardstick.worth and tons.any():
            band = np.searchsorted(settings.value_bands, value, side="right")
            band[tons == 0] = band[tons.argmax()]
            worth, weight = (sum_by(band, amounts, 0) for amounts in (tons * value, tons))
            means = [float(f"{mean:.4g}") for mean in worth / np.where(weight > 0, weight, 1.0)]
        kinds = list(zip(products["cargo"], band.tolist(), strict=True))
        numbers = {
            (cargo, row): self._numbers.of(profile_of(cargo, settings, self._weights.modes, usd_per_ton=means[row]))
            for cargo, row in sorted(set(kinds))
        }
        return band, np.array([numbers[kind] for kind in kinds], np.int32)

    def _with_kinds(self, parts: Parts, band: Ints, of_product: Ints) -> Parts:
        count = -(-self._settings.shipper_kinds // len(np.unique(band)))
        profile, origin, destination = parts.trips
        rows = np.flatnonzero((origin >= 0) & (destination >= 0) & (origin != destination))
        if count == 1 or not len(rows):
            return parts
        link = parts.whole[rows]
        kind = deal_kinds(of_product[self._product[link]], self._tons[link] * parts.share[rows], count)

        def of_kind(plain: Profile, code: int) -> Profile:
            return kinds_of(plain, count, self._settings.shippers, self._seed, code // count)[code % count]

        profile = profile.copy()
        profile[rows] = self._numbers.varied(profile[rows], band[self._product[link]] * count + kind, of_kind)
        return parts._replace(trips=parts.trips._replace(profile=profile))

    def _with_modes(self, parts: Parts) -> Parts:
        if "mode" not in self._links:
            return parts
        code, modes = pd.factorize(self._links["mode"], sort=True)
        if absent := sorted(set(modes) - {"", *self._weights.modes}):
            raise refusal(
                f"Flows go by {listing(absent)}, but the network has only {listing(self._weights.modes)}.",
                remedy="Add such a layer under `transport.layers`, or leave the mode of those flows empty.",
            )
        profile = self._numbers.varied(
            parts.trips.profile, code[parts.whole], lambda own, row: replace(own, main_mode=modes[row])
        )
        return parts._replace(trips=parts.trips._replace(profile=profile))

    def _routed(self, parts: Parts) -> tuple[Parts, Ints, Routes]:
        trips, lane = distinct_trips(parts.trips)
        lanes = self._routes(trips)
        stranded = np.isinf(lanes.cost)[lane]
        if not stranded.any():
            return parts, lane, lanes
        profile, origin, destination = parts.trips
        by_road = stranded & np.array([own.main_mode == "road" for own in self._numbers.profiles])[profile]
        if by_road.any():
            message = f"Flows by road between places that no road joins take any mode: {self._largest(parts, by_road)}."
            self._findings.add("repair", message)
            profile = self._numbers.varied(profile, by_road, lambda own, freed: own.plain if freed else own)
        else:
            self._report_stranded(parts.take(np.flatnonzero(stranded)))
            origin = np.where(stranded, -1, origin)
        return self._routed(parts._replace(trips=Trips(profile, origin, destination)))

    def _largest(self, parts: Parts, rows: Ints | slice = slice(None)) -> str:
        ids, cargo = self._economy.agents["id"].to_numpy(), self._economy.products["cargo"].to_numpy()
        largest = self._links.iloc[np.unique(parts.whole[rows])].nlargest(5, "value")
        ways = largest["mode"] if "mode" in largest else [""] * len(largest)
        return listing(
            f"{ids[seller]} to {ids[buyer]} ({way or cargo[product]})"
            for (seller, buyer, product), way in zip(largest[["seller", "buyer", "product"]].values, ways, strict=True)
        )

    def _report_stranded(self, parts: Parts) -> None:
        worth = self._links["value"].to_numpy()[parts.whole] @ parts.share
        message = (
            f"{len(np.unique(parts.whole)):,} supplier links, worth {worth:,.6g} a year, have no route that their "
            f"cargo may take. The largest: {self._largest(parts)}."
        )
        if self._settings.unroutable == "error":
            remedy = "Ease the cargo's modes, max_hours or min_reliability"
            if any(self._numbers.profiles[number].main_mode for number in np.unique(parts.trips.profile)):
                remedy = "Give `transport.terminals` at which their mode meets the roads, leave their mode empty"
            self._findings.add("error", message, remedy=f"{remedy}, or set routing.unroutable: off_network.")
            self._findings.raise_errors()
        self._findings.add("repair", f"{message} They move off the network, where no closure touches them.")

    def _daily_tons(self, parts: Parts, lane: Ints, lanes: Routes) -> Floats:
        return sum_by(lane, self._tons[parts.whole] * parts.share, len(lanes)) / _DAYS_A_YEAR

    def _within_capacities(self, parts: Parts, lane: Ints, lanes: Routes) -> tuple[Parts, Ints, Routes]:
        capacity, tons = self._network.edges["capacity"].to_numpy(np.float64), self._daily_tons(parts, lane, lanes)
        if np.isinf(capacity).all() or (lanes.loads(tons, len(capacity)) <= capacity * (1 + ROUNDING)).all():
            return parts, lane, lanes
        fitted = CapacityFit(capacity, self._numbers, self._routes).of(lanes, tons)
        parts, lane, lanes = self._routed(parts.split(lane, fitted.parts))
        if fitted.without_room.any():
            loads = lanes.loads(self._daily_tons(parts, lane, lanes), len(capacity))
            self._report_overloads(loads, capacity, float(fitted.without_room @ tons))
        return parts, lane, lanes

    def _report_overloads(self, loads: Floats, capacity: Floats, without_room: float) -> None:
        edges, over = self._network.edges, np.flatnonzero(loads > capacity * (1 + ROUNDING))
        over = over[np.argsort(capacity[over] / loads[over], kind="stable")]
        names = listing(f"{edges['id'].iat[row]} ({capacity[row]:,.6g} for {loads[row]:,.6g})" for row in over)
        message = f"At baseline {without_room:,.6g} tons a day find no route within the stated capacity of {names}."
        if self._settings.overloaded == "error":
            remedy = (
                "A capacity is in tons a day, both directions together. Correct it, add the missing way round, or set "
                "routing.overloaded: raise_capacity."
            )
            raise refusal(message, remedy=remedy)
        self._findings.add("repair", f"{message} Those capacities were raised to the load.")
        self._network = replace(self._network, edges=edges.assign(capacity=np.maximum(capacity, loads)))
