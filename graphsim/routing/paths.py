"""The best route of trips that have one leg: a candidate per criterion, and the best score wins."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from graphsim.arrays import Floats, Ints
from graphsim.routing.condition import INTACT, Condition
from graphsim.routing.groups import rows_by
from graphsim.routing.limited import LimitedSearch
from graphsim.routing.profiles import Profile
from graphsim.routing.routes import NO_ROUTE, Forest, Routes, Trips
from graphsim.routing.shortest import shortest_paths
from graphsim.routing.trees import KeptTrees
from graphsim.routing.weights import EdgeWeights, View

# Fixed, because the order in which loads add up follows the batches and must not depend on the machine.
_ORIGINS_PER_BATCH = 32
_FEW_TRIPS = 200


def batches(trips: Trips, origins_per_batch: int = _ORIGINS_PER_BATCH) -> Iterator[Ints]:
    """The rows of the trips that use an edge, in batches of one profile and a few origins, sorted by origin."""
    rows = np.flatnonzero(trips.origin != trips.destination)
    for alike in rows_by(trips.profile[rows]):
        alike = rows[alike][np.argsort(trips.origin[rows[alike]], kind="stable")].astype(np.int32)
        starts = np.r_[0, np.flatnonzero(np.diff(trips.origin[alike])) + 1]
        yield from np.split(alike, starts[origins_per_batch::origins_per_batch])


def candidates(
    view: View, criterion: str, trips: Trips, rows: Ints, trees: KeptTrees | None = None
) -> tuple[Forest, Floats]:
    """The shortest paths of one batch under one criterion, and their totals."""
    weights, weight, ends = view.weights, view.by_criterion[criterion], (trips.origin[rows], trips.destination[rows])

    def intact() -> Floats:
        return view.intact.by_criterion[criterion]

    mended = trees and trees.paths((view.profile, criterion), intact, weight, view.changed, weights.entering, *ends)
    parent, edge, tip = mended or shortest_paths(weights.arcs, weight, *ends)
    found = tip >= 0
    forest = Forest(parent, edge, rows[found], tip[found])
    totals = np.tile(NO_ROUTE, (len(rows), 1))
    totals[found] = forest.totals(view.terms)
    return forest, totals


def _within_limits(view: View, trips: Trips, rows: Ints) -> Forest:
    """The best paths that keep to the limits, for the trips that have one."""
    paths: dict[int, Ints] = {}
    for part in rows_by(trips.origin[rows]):
        search = LimitedSearch(view, int(trips.origin[rows[part[0]]]))
        paths |= {row: path for row in rows[part].tolist() if len(path := search.path(int(trips.destination[row])))}
    lengths = np.array([len(path) for path in paths.values()], np.int32)
    ends = np.cumsum(lengths, dtype=np.int32)
    parent = np.arange(lengths.sum(), dtype=np.int32) - 1
    parent[ends - lengths] = -1
    return Forest(parent, np.concatenate([lengths[:0], *paths.values()]), np.array([*paths], np.int32), ends - 1)


def _route_batch(view: View, trips: Trips, rows: Ints, totals: Floats, trees: KeptTrees | None) -> list[Forest]:
    found = [candidates(view, criterion, trips, rows, trees) for criterion in view.by_criterion]
    best, totals[rows] = view.profile.winners(np.stack([candidate for _, candidate in found]))
    chosen = [best[np.isfinite(candidate[:, 0])] == rank for rank, (_, candidate) in enumerate(found)]
    forests = [
        forest if kept.all() else forest.only(kept)
        for (forest, _), kept in zip(found, chosen, strict=True)
        if kept.any()
    ]
    if len(over_a_limit := rows[(best < 0) & np.isfinite(found[0][1][:, 0])]):
        forests.append(forest := _within_limits(view, trips, over_a_limit))
        totals[forest.route] = forest.totals(view.terms)
    return forests


def best_paths(
    weights: EdgeWeights,
    profiles: Sequence[Profile],
    trips: Trips,
    condition: Condition,
    trees: KeptTrees,
    threads: int,
) -> Routes:
    disrupted = condition.key != INTACT.key
    totals = np.zeros((len(trips.origin), 4))
    totals[np.isin(trips.origin, condition.closed_nodes)] = NO_ROUTE
    work = list(batches(trips, _ORIGINS_PER_BATCH * (4 if disrupted else 1)))
    used = {trips.profile[rows[0]] for rows in work}
    views = {index: View(weights, profiles[index], condition, detouring=disrupted) for index in used}

    def route_batch(rows: Ints) -> list[Forest]:
        return _route_batch(views[trips.profile[rows[0]]], trips, rows, totals, trees if disrupted else None)

    # Off the main thread this is one of several jobs, which have the cores between them already.
    if (
        threads > 1
        and len(work) > 1
        and len(trips.origin) > _FEW_TRIPS
        and threading.current_thread() is threading.main_thread()
    ):
        with ThreadPoolExecutor(threads) as pool:
            forests = list(pool.map(route_batch, work))
    else:
        forests = [route_batch(rows) for rows in work]
    return Routes(trips, tuple(forest for batch in forests for forest in batch), totals)
