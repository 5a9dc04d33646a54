"""What must hold for the routes of any model."""

import numpy as np

from graphsim.routing.condition import INTACT, Condition
from graphsim.routing.detours import DetourFinder, Groups, lane_batches


def assert_detours_are_the_routers(built, seed, closures=20):
    router, lanes = built.router, built.lanes
    closure = np.random.default_rng(seed).integers(0, closures, router.edge_count)
    finder = DetourFinder(router, Groups.of(closure, np.arange(router.edge_count), closures))
    parts = [finder.of_lanes(lanes, rows) for rows in lane_batches(router, lanes)]
    closed, lane, totals = (np.concatenate(column) for column in zip(*parts, strict=True))
    for number in range(closures):
        condition = INTACT.closing(np.flatnonzero(closure == number))
        touched, mine = router.touched(lanes, condition), np.flatnonzero(closed == number)
        mine = mine[np.argsort(lane[mine])]
        assert lane[mine].tolist() == touched.tolist()
        np.testing.assert_allclose(totals[mine], router.rerouted(lanes, condition).totals[touched], rtol=1e-11)


def assert_worse_is_never_cheaper(built, seed):
    rng, count = np.random.default_rng(seed), built.router.edge_count
    speed, cost, before = np.ones(count), np.ones(count), built.lanes.cost
    for edge in rng.integers(0, count, 12):
        speed[edge] *= rng.choice([0, 0.3, 1])
        cost[edge] *= rng.choice([1, 1.2, 6])
        now = built.router.rerouted(built.lanes, Condition.from_factors(speed, cost, INTACT.closed_nodes)).cost
        assert (now >= before * (1 - 1e-6)).all()
        before = now
