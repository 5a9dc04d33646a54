"""The route optimiser: a candidate per criterion, and the best score wins."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from graphsim.arrays import Floats, Ints, core_count, digest
from graphsim.routing.cache import RouteCache
from graphsim.routing.condition import INTACT, Condition
from graphsim.routing.profiles import Profile
from graphsim.routing.routes import Forest, Routes, Trips
from graphsim.routing.shortest import shortest_paths
from graphsim.routing.weights import EdgeWeights

NO_ROUTE = np.array([np.inf, 0.0, 0.0, 0.0])
# Fixed, because the order in which loads add up follows the batches and must not depend on the machine.
_ORIGINS_PER_BATCH = 32


def batches(trips: Trips, origins_per_batch: int = _ORIGINS_PER_BATCH) -> Iterator[Ints]:
    """The rows of the trips that use an edge, in batches of one profile and a few origins, sorted by origin."""
    rows = np.flatnonzero(trips.origin != trips.destination)
    for profile in np.unique(trips.profile[rows]):
        alike = rows[trips.profile[rows] == profile]
        alike = alike[np.argsort(trips.origin[alike], kind="stable")].astype(np.int32)
        starts = np.r_[0, np.flatnonzero(np.diff(trips.origin[alike])) + 1]
        yield from np.split(alike, starts[origins_per_batch::origins_per_batch])


def winners(profile: Profile, candidates: Floats) -> tuple[Ints, Floats]:
    """For each trip the best of the candidates (-1 if none is allowed), and its totals."""
    if len(candidates) == 1:
        found = profile.allows(candidates[0])
        return found - 1, candidates[0] if found.all() else np.where(found[:, None], candidates[0], NO_ROUTE)
    scores = profile.scores(candidates)
    best = scores.argmax(axis=0)
    found = np.isfinite(scores.max(axis=0))
    return np.where(found, best, -1), np.where(found[:, None], candidates[best, np.arange(len(best))], NO_ROUTE)


class Router:
    """Routes trips on a network in any condition. The key of its cache holds all that a route depends on."""

    def __init__(
        self, weights: EdgeWeights, profiles: Sequence[Profile], cache_mb: float, threads: int | None = None
    ) -> None:
        self.weights = weights
        self.profiles = tuple(profiles)
        self.cache = RouteCache(cache_mb)
        self.edge_count = len(weights.source)
        self._threads = threads or min(8, core_count())

    def routes(self, trips: Trips, condition: Condition = INTACT) -> Routes:
        """The best route of each trip."""
        return self.cache.get((condition.key, digest(*trips)), lambda: self._find(trips, condition))

    def touched(self, routes: Routes, condition: Condition) -> Ints:
        """The rows of the routes that meet a touched edge or a closed node."""
        untouched = np.ones(self.edge_count)
        untouched[condition.edges] = 0.0
        return np.flatnonzero((routes.least(untouched) == 0) | np.isin(routes.trips.origin, condition.closed_nodes))

    def rerouted(self, baseline: Routes, condition: Condition) -> Routes:
        """Untouched trips keep their baseline route, and the others take the best one left."""
        if condition.key == INTACT.key:
            return baseline
        rows = self.touched(baseline, condition)
        return baseline.replaced(rows, self.routes(baseline.trips.take(rows), condition))

    def candidates(self, trips: Trips, rows: Ints, weight: Floats, terms: Floats) -> tuple[Forest, Floats]:
        """The shortest paths of one batch under one weight, and their totals."""
        parent, edge, tip = shortest_paths(self.weights.arcs, weight, trips.origin[rows], trips.destination[rows])
        found = tip >= 0
        forest = Forest(parent, edge, rows[found], tip[found])
        totals = np.tile(NO_ROUTE, (len(rows), 1))
        totals[found] = forest.totals(terms)
        return forest, totals

    def _find(self, trips: Trips, condition: Condition) -> Routes:
        totals = np.zeros((len(trips.origin), 4))
        totals[np.isin(trips.origin, condition.closed_nodes)] = NO_ROUTE
        terms = self.weights.terms(condition)
        work = list(batches(trips))
        arc_weights = {
            index: [self.weights.of_arcs(profile, criterion, condition) for criterion in profile.criteria]
            for index, profile in enumerate(self.profiles)
            if index in trips.profile
        }

        def route_batch(rows: Ints) -> list[Forest]:
            index = int(trips.profile[rows[0]])
            found = [self.candidates(trips, rows, weight, terms) for weight in arc_weights[index]]
            best, totals[rows] = winners(self.profiles[index], np.stack([candidate for _, candidate in found]))
            chosen = [best[np.isfinite(candidate[:, 0])] == rank for rank, (_, candidate) in enumerate(found)]
            return [
                forest if kept.all() else forest.only(kept)
                for (forest, _), kept in zip(found, chosen, strict=True)
                if kept.any()
            ]

        # Off the main thread this is one of several jobs, which have the cores between them already.
        if self._threads > 1 and len(work) > 1 and threading.current_thread() is threading.main_thread():
            with ThreadPoolExecutor(self._threads) as pool:
                forests = list(pool.map(route_batch, work))
        else:
            forests = [route_batch(rows) for rows in work]
        return Routes(trips, tuple(forest for batch in forests for forest in batch), totals)
