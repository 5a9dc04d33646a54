"""The route of each trip, on a network in any condition."""

import threading
from collections.abc import Iterator

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, core_count, digest
from graphsim.routing.cache import RouteCache
from graphsim.routing.choices import Choices
from graphsim.routing.condition import INTACT, Condition
from graphsim.routing.paths import best_paths
from graphsim.routing.plan import RoutingPlan
from graphsim.routing.routes import Routes, Trips
from graphsim.routing.trees import KeptTrees
from graphsim.routing.ways import WayLister
from graphsim.routing.weights import EdgeWeights
from graphsim.settings.routing import RoutingSettings

_TABLES_KEPT = 8


class Router:
    """The key of its cache holds all that a route depends on. `lanes` are the trips that it is mostly asked for."""

    def __init__(
        self,
        weights: EdgeWeights,
        plan: RoutingPlan,
        settings: RoutingSettings,
        lanes: Trips | None = None,
        threads: int | None = None,
    ) -> None:
        self.weights = weights
        self.lister = WayLister(weights, plan, settings)
        self.cache = RouteCache(settings.cache_mb)
        self.edge_count = len(weights.source)
        self._node_count = len(weights.arcs.through)
        self._threads = threads or min(8, core_count())
        self._trees = KeptTrees(weights.arcs, 2 * settings.cache_mb)
        self._lanes = lanes
        self._tables: list[tuple[Ints, Choices]] = []
        self._listing = threading.Lock()

    def routes(self, trips: Trips, condition: Condition = INTACT) -> Routes:
        """The best route of each trip."""
        return self.cache.get((condition.key, digest(*trips)), lambda: self._find(trips, condition))

    def stays(self, trips: Trips) -> Flags:
        """The trips that use no edge."""
        stays: Flags = (trips.origin == trips.destination) & ~self.lister.have_ways(trips)
        return stays

    def touched(self, routes: Routes, condition: Condition) -> Ints:
        """The rows of the routes that meet a touched edge or a closed node."""
        untouched = np.ones(self.edge_count)
        untouched[condition.edges] = 0.0
        stays = routes.trips.origin == routes.trips.destination
        at_closed_node = stays & np.isin(routes.trips.origin, condition.closed_nodes)
        return np.flatnonzero((routes.least(untouched) == 0) | at_closed_node)

    def rerouted(self, baseline: Routes, condition: Condition) -> Routes:
        """Untouched trips keep their baseline route, and the others take the best one left."""
        if condition.key == INTACT.key:
            return baseline
        rows = self.touched(baseline, condition)
        routes = baseline.replaced(rows, self.routes(baseline.trips.take(rows), condition))
        routes.totals[rows] = self.no_cheaper(routes.totals[rows], baseline.cost[rows])
        return routes

    def no_cheaper(self, totals: Floats, usual_cost: Floats) -> Floats:
        """Lines for detours only have drawbacks that their cost does not show, so they save nothing."""
        if self.weights.detour_only.any():
            totals[:, 0] = np.maximum(totals[:, 0], usual_cost)
        return totals

    def _paths(self, trips: Trips, condition: Condition = INTACT) -> Routes:
        return best_paths(self.weights, self.lister.profiles, trips, condition, self._trees, self._threads)

    def _find(self, trips: Trips, condition: Condition) -> Routes:
        have_ways = self.lister.have_ways(trips)
        paths = self._paths(
            Trips(self.lister.plain[trips.profile], *(np.where(have_ways, -1, end) for end in trips[1:])), condition
        )
        routes, rows = Routes(trips, paths.forests, paths.totals), np.flatnonzero(have_ways)
        if len(rows) and condition.key == INTACT.key:
            own = Choices(len(rows), self.lister.ways(trips.take(rows), own_only=True), self._paths)
            return routes.replaced(rows, self._chosen(own, np.arange(len(rows)), trips.take(rows), condition))
        for positions, choices, listed in self.choices(trips.take(rows)):
            part = rows[positions]
            routes = routes.replaced(part, self._chosen(choices, listed, trips.take(part), condition))
        return routes

    def _chosen(self, choices: Choices, listed: Ints, trips: Trips, condition: Condition) -> Routes:
        legs, stale = choices.legs, np.zeros(len(choices.legs), np.bool_)
        stale[self.touched(legs, condition)] = True

        def of_legs(_: Ints, leg: Ints) -> Floats:
            nonlocal legs
            if len(rows := np.unique(leg[stale[leg]])):
                found = self._paths(legs.trips.take(rows), condition)
                self.no_cheaper(found.totals, legs.cost[rows])
                legs, stale[rows] = legs.replaced(rows, found), False
            return legs.totals[leg]

        way, totals = choices.choose(listed, listed, of_legs)
        return Routes(trips, choices.forests(way, legs), totals)

    def choices(self, trips: Trips) -> Iterator[tuple[Ints, Choices, Ints]]:
        """For trips that have ways: the rows of some, the table of their ways, and their rows in that."""
        keys, left = trips.keys(self._node_count), np.arange(len(trips.origin))
        found: list[tuple[Ints, Choices, Ints]] = []
        with self._listing:
            if len(left) and self._lanes and not self._tables:
                self._list(self._lanes.take(np.flatnonzero(self.lister.have_ways(self._lanes))))
            while len(left):
                if len(found) == len(self._tables):
                    self._list(trips.take(left))
                known, choices = self._tables[len(found)]
                row = np.searchsorted(known, keys[left]) % len(known)
                listed = known[row] == keys[left]
                found.append((left[listed], choices, row[listed]))
                left = left[~listed]
            del self._tables[1 : 1 - _TABLES_KEPT]
        return (part for part in found if len(part[0]))

    def _list(self, trips: Trips) -> None:
        keys, rows = np.unique(trips.keys(self._node_count), return_index=True)
        if len(keys):
            self._tables.append((keys, Choices(len(keys), self.lister.ways(trips.take(rows)), self._paths)))
