"""The detours around each of many closures, one at a time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints, at, kernel
from graphsim.routing.choices import Choices
from graphsim.routing.condition import INTACT
from graphsim.routing.groups import Groups as Groups
from graphsim.routing.groups import rows_by
from graphsim.routing.limited import LimitedSearch
from graphsim.routing.paths import batches
from graphsim.routing.repair import TreeMender
from graphsim.routing.router import Router
from graphsim.routing.routes import Forest, Routes, Trips
from graphsim.routing.weights import View

_ORIGINS_PER_BATCH = 8
_ORIGINS_PER_BATCH_WITH_WAYS = 64  # Their legs are shared, and each batch works out its own.
_MOST_VIEWS = 64


class Detours(NamedTuple):
    """A row for each closure and trip that meets it."""

    closure: Ints
    trip: Ints
    totals: Floats


def lane_batches(router: Router, lanes: Routes) -> list[Ints]:
    """The rows of all lanes that use an edge, in batches that `DetourFinder.of_lanes` does well on."""
    profile, origin, destination = lanes.trips
    have_ways, plain = router.lister.have_ways(lanes.trips), router.lister.plain[profile]
    return [
        *batches(Trips(plain, origin, np.where(have_ways, -1, origin)), _ORIGINS_PER_BATCH_WITH_WAYS),
        *batches(Trips(plain, origin, np.where(have_ways, origin, destination)), _ORIGINS_PER_BATCH),
    ]


@kernel
def _meet(forest: Forest, of_edge: Groups, seen: Ints, closures: Ints, routes: Ints) -> int:
    """Count the closures on each route, and list as many as fit."""
    count = 0
    for position, route in enumerate(forest.route):
        twig = forest.tip[position]
        while twig >= 0:
            edge, twig = at(forest.edge[at(twig)]), forest.parent[at(twig)]
            for member in range(at(of_edge.first[edge]), at(of_edge.first[edge + 1])):
                closure = at(of_edge.member[member])
                if seen[closure] != route:
                    seen[closure] = route
                    if count < len(routes):
                        closures[at(count)], routes[at(count)] = closure, route
                    count += 1
    return count


class DetourFinder:
    """For closures that each shut a group of edges. It gives the totals that the router would, but for rounding."""

    def __init__(self, router: Router, closures: Groups) -> None:
        self._router, self._weights = router, router.weights
        self._count = len(closures.first) - 1
        arcs = router.weights.arcs
        closure, edge = closures.pairs(np.arange(self._count))
        self._of_edge = Groups.of(edge, closure, router.edge_count)
        member, arc = Groups.of(arcs.edge, np.arange(len(arcs.edge)), router.edge_count).pairs(edge)
        self._closed = Groups.of(closure[member], arc, self._count)
        self._views: dict[int, View] = {}

    def of_lanes(self, lanes: Routes, rows: Ints) -> Detours:
        """The detours of some of the baseline routes."""
        lister, trips = self._router.lister, lanes.trips.take(rows)
        mender = TreeMender(self._weights.arcs, self._weights.entering, self._closed)
        have_ways = lister.have_ways(trips)
        closure, position = self._met(lanes, rows[~have_ways])
        plain = trips._replace(profile=lister.plain[trips.profile]).take(np.flatnonzero(~have_ways))
        lane = rows[~have_ways][position]
        totals = self._router.no_cheaper(self._around(plain, position, closure, mender), lanes.cost[lane])
        parts = [Detours(closure, lane, totals)]
        for positions, choices, listed in self._router.choices(trips.take(np.flatnonzero(have_ways))):
            found = self._of_ways(choices, listed, mender)
            parts.append(found._replace(trip=rows[have_ways][positions][found.trip]))
        return parts[0] if len(parts) == 1 else Detours(*(np.concatenate(part) for part in zip(*parts, strict=True)))

    def _met(self, routes: Routes, rows: Ints) -> tuple[Ints, Ints]:
        """The closures that routes of one leg meet, and the positions of those among `rows`."""
        parts = [np.empty((2, 0), np.int64)]
        for forest in routes.copies(rows, np.arange(len(rows)), pruned=False):
            met = parts[0]
            for _ in range(2):  # To count, then to list.
                count = _meet(forest, self._of_edge, np.full(self._count, -1, np.int32), *met)
                met = met if count == met.shape[1] else np.empty((2, count), np.int64)
            parts.append(met)
        closure, position = parts[1] if len(parts) == 2 else np.hstack(parts)
        return closure, position

    def _view(self, profile: int) -> View:
        shipper = self._router.lister.profiles[profile]
        view = self._views.get(profile) or View(self._weights, shipper, INTACT, detouring=True)
        self._views = (self._views if len(self._views) < _MOST_VIEWS else {}) | {profile: view}
        return view

    def _around(self, trips: Trips, trip: Ints, closure: Ints, mender: TreeMender) -> Floats:
        """The totals of each of these trips of one leg around its closure."""
        totals = np.empty((len(trip), 4))
        tree = (trips.profile.astype(np.int64) * len(self._weights.arcs.through) + trips.origin)[trip]
        for rows in rows_by(tree):
            view, origin = self._view(int(trips.profile[trip[rows[0]]])), int(trips.origin[trip[rows[0]]])
            closures, ends = closure[rows], trips.destination[trip[rows]]
            found = [mender.totals(weight, view.terms, origin, closures, ends) for weight in view.by_criterion.values()]
            if len(found) == 1 and not view.profile.limited:
                totals[rows] = found[0]
                continue
            best, totals[rows] = view.profile.winners(np.stack(found))
            over_a_limit = rows[(best < 0) & np.isfinite(found[0][:, 0])]
            search = LimitedSearch(view, origin) if len(over_a_limit) else None
            for row in over_a_limit.tolist():
                shut = self._closed.member[self._closed.first[closure[row]] : self._closed.first[closure[row] + 1]]
                if search and len(path := search.path(int(trips.destination[trip[row]]), shut)):
                    totals[row] = view.terms[path].sum(axis=0)
        return totals

    def _of_ways(self, choices: Choices, listed: Ints, mender: TreeMender) -> Detours:
        legs = choices.legs

        def of_legs(closure: Ints, leg: Ints) -> Floats:
            position, distinct = pd.factorize(leg, sort=True)
            met, by = self._met(legs, distinct)
            row = pd.Index(by * self._count + met).get_indexer(position * self._count + closure)
            hit, needed = np.flatnonzero(row >= 0), np.zeros(len(met), np.bool_)
            needed[row[hit]] = True
            around = self._around(legs.trips.take(distinct), by[needed], met[needed], mender)
            self._router.no_cheaper(around, legs.cost[distinct[by[needed]]])
            totals = legs.totals.take(leg, axis=0)
            totals[hit] = around.take((np.cumsum(needed) - 1)[row[hit]], axis=0)
            return totals

        trip, leg = choices.usual_legs(listed)
        closure, position = self._met(legs, leg)
        trip, closure = np.divmod(pd.unique(trip[position] * self._count + closure), self._count)
        return Detours(closure, trip, choices.choose(closure, listed[trip], of_legs).totals)
