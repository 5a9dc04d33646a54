"""The ways that are open to a trip through a gateway, or by a stated mode. Each is a few legs, one after another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from graphsim.arrays import Flags, Floats, Ints
from graphsim.routing.condition import INTACT
from graphsim.routing.groups import Groups, rows_by
from graphsim.routing.plan import RoutingPlan, price_of
from graphsim.routing.profiles import Profile
from graphsim.routing.routes import Trips
from graphsim.routing.shortest import whole_tree
from graphsim.routing.weights import EdgeWeights, View
from graphsim.settings.routing import RoutingSettings

OVERSEAS_MODES = ("sea", "air")
_MOST_LEGS = 5
_TERMINALS_TRIED = 3


class Ways(NamedTuple):
    trip: Ints
    own: Flags
    """Whether it takes no switch."""
    switch: Floats
    """The cost and the hours of the switch."""
    legs: Ints
    """Ways x legs x (profile, origin, destination). A leg with an end at -1 is none."""


def _ways(trip: Ints, own: Flags, switch: Floats, *legs: tuple[Ints | int, Ints, Ints]) -> Ways:
    table = np.full((len(trip), _MOST_LEGS, 3), -1, np.int32)
    for position, leg in enumerate(legs):
        for column, values in enumerate(leg):
            table[:, position, column] = values
    return Ways(trip, own, np.where(own[:, None], 0.0, switch), table)


class WayLister:
    def __init__(self, weights: EdgeWeights, plan: RoutingPlan, settings: RoutingSettings) -> None:
        self._weights, self._plan, self._settings = weights, plan, settings
        self.profiles = list(plan.profiles)
        """The plan's, followed by those of legs."""
        self._numbers = {profile: number for number, profile in enumerate(plan.profiles)}
        self.plain = self._each(lambda profile: profile.plain)
        self._has_mode = np.array([bool(profile.main_mode) for profile in plan.profiles], np.bool_)
        self._gateway_at = np.full(len(weights.arcs.through) + 1, -1)
        self._gateway_at[[gateway.outer for gateway in plan.gateways]] = range(len(plan.gateways))
        if plan.gateways:
            self._overseas = self._each(lambda profile: profile.confined(*OVERSEAS_MODES))
            self._gate = self._each(lambda profile: profile.confined("transfer"))
        if self._has_mode.any():
            self._main = self._each(lambda profile: profile.confined(profile.main_mode))
            by_road = {"road": settings.access_factor}
            self._access = self._each(lambda profile: profile.confined("road", "transfer").times(by_road))

    def _each(self, derive: Callable[[Profile], Profile]) -> Ints:
        derived = [derive(profile) for profile in self._plan.profiles]
        for profile in derived:
            if self._numbers.setdefault(profile, len(self.profiles)) == len(self.profiles):
                self.profiles.append(profile)
        return np.array([self._numbers[profile] for profile in derived], np.int32)

    def _trade(self, trips: Trips) -> Flags:
        trade: Flags = (self._gateway_at[trips.origin] >= 0) | (self._gateway_at[trips.destination] >= 0)
        return trade

    def have_ways(self, trips: Trips) -> Flags:
        """The others have one leg."""
        if not (self._plan.gateways or self._has_mode.any()):
            return np.zeros(len(trips.origin), np.bool_)
        by_mode = self._has_mode[trips.profile] & (trips.origin != trips.destination)
        have_ways: Flags = self._trade(trips) | by_mode
        return have_ways

    def ways(self, trips: Trips, own_only: bool = False) -> Ways:
        trade = self._trade(trips)
        parts = [self._through_gateways(trips, np.flatnonzero(trade), own_only)] if trade.any() else []
        others = np.flatnonzero(~trade)
        for rows in rows_by(trips.profile[others]):
            parts += self._by_mode(trips, others[rows], own_only)
        return Ways(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def _open_gateways(self, profile: Ints, own: Ints, side: str, own_only: bool) -> Groups:
        """For each trip the gateways that can stand for its own; -1 alone at an end that is at home."""
        gateways = self._plan.gateways
        cases, case = np.unique(profile.astype(np.int64) * (len(gateways) + 1) + own + 1, return_inverse=True)
        is_open = np.zeros((len(cases), len(gateways) + 1), np.bool_)
        for row, (number, column) in enumerate(zip(*np.divmod(cases, len(gateways) + 1), strict=True)):
            if column and self._settings.gateway_switch.allowed and not own_only:
                goods = self._plan.profiles[number]
                country = getattr(goods, side) or "".join(gateways[column - 1].countries[:1])
                is_open[row, 1:] = [gateway.handles(country, goods.sector_type) for gateway in gateways]
            is_open[row, column] = True
        trip, column = np.nonzero(is_open[case])
        return Groups.of(trip, column - 1, len(own))

    def _through_gateways(self, trips: Trips, rows: Ints, own_only: bool) -> Ways:
        plan, (profile, origin, destination) = self._plan, trips.take(rows)
        own_entry, own_exit = self._gateway_at[origin], self._gateway_at[destination]
        trip, entry = self._open_gateways(profile, own_entry, "seller", own_only).pairs(np.arange(len(rows)))
        way, exit_ = self._open_gateways(profile, own_exit, "buyer", own_only).pairs(trip)
        trip, entry = trip[way], entry[way]
        profile = profile[trip]
        outer, inner = np.array([*((own.outer, own.inner) for own in plan.gateways), (-1, -1)]).T
        overseas = np.where([*(own.overseas for own in plan.gateways), False], outer, -1)
        seller, buyer = np.array([[plan.partners.get(end, -1) for end in (p.seller, p.buyer)] for p in plan.profiles]).T
        switches = (entry != own_entry[trip]).astype(np.int8) + (exit_ != own_exit[trip])
        price = np.array([price_of(self._settings.gateway_switch, goods) for goods in plan.profiles])
        start = np.where(entry >= 0, inner[entry], origin[trip])
        end = np.where(exit_ >= 0, inner[exit_], destination[trip])
        return _ways(
            rows[trip],
            switches == 0,
            switches[:, None] * price[profile],
            (self._overseas[profile], seller[profile], overseas[entry]),
            (self._gate[profile], outer[entry], inner[entry]),
            (self.plain[profile], start, end),
            (self._gate[profile], inner[exit_], outer[exit_]),
            (self._overseas[profile], overseas[exit_], buyer[profile]),
        )

    def _by_mode(self, trips: Trips, rows: Ints, own_only: bool) -> list[Ways]:
        """For trips of one profile."""
        number, (_, origin, destination) = trips.profile[rows[0]], trips.take(rows)
        goods, yes = self._plan.profiles[number], np.ones(len(rows), np.bool_)
        price = np.array(price_of(self._settings.mode_switch, goods))
        if goods.main_mode == "road":
            ways = [_ways(rows, yes, price, (self._main[number], origin, destination))]
        else:
            access = self._access[number]
            terminals = self._terminals(self.profiles[access], goods.main_mode, np.union1d(origin, destination))
            trip, start = terminals.pairs(origin)
            way, end = terminals.pairs(destination[trip])
            apart = start[way] != end
            trip, start, end = trip[way][apart], start[way][apart], end[apart]
            legs = (access, origin[trip], start), (self._main[number], start, end), (access, end, destination[trip])
            ways = [_ways(rows[trip], yes[trip], price, *legs)]
        if self._settings.mode_switch.allowed and not own_only:
            ways.append(_ways(rows, ~yes, price, (self.plain[number], origin, destination)))
        return ways

    def _terminals(self, access: Profile, mode: str, places: Ints) -> Groups:
        """By node, where the goods of each place can join a mode: the nearest spots, and those of its largest part."""
        weights, nodes = self._weights, len(self._weights.arcs.through)
        on_mode = (np.array(weights.modes)[weights.mode] == mode) & ~weights.detour_only
        ends = np.array([weights.source, weights.target])
        served, met = (np.isin(np.arange(nodes), ends[:, edges]) for edges in (on_mode, ~on_mode))
        spots = np.flatnonzero(served & met & weights.arcs.through)
        lines = scipy.sparse.coo_array((np.ones(on_mode.sum()), tuple(ends[:, on_mode])), (nodes, nodes))
        part = connected_components(lines, directed=False)[1][spots]
        in_largest = part == np.bincount(part, minlength=1).argmax()
        weight = View(weights, access, INTACT, detouring=False).by_criterion[access.leading]
        found = []
        for place in places.tolist():
            distance = whole_tree(weights.arcs, weight, place).distance[spots]
            order = np.argsort(distance, kind="stable")[: np.isfinite(distance).sum()]
            nearest = np.r_[order[:_TERMINALS_TRIED], order[in_largest[order]][:_TERMINALS_TRIED]]
            found.append(np.union1d(spots[nearest], np.full(int(served[place]), place)))
        return Groups.of(np.repeat(places, [len(row) for row in found]), np.concatenate(found), nodes)
