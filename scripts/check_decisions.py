"""`worst` and `protect` against trying every set, on random small networks. Give the number of networks.

Each is run as it is by default, and with as few tries as a large model allows, so that its search is tested too.
"""

import logging
import sys
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import geopandas as gpd
import numpy as np
from measure import show

import graphsim as gs
from graphsim.analysis.protect import search as for_works
from graphsim.analysis.worst import search as for_sets

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from small_models import random_model
from studies import over

SCENARIO = {"behaviour": {"stock_days": 7}, "steps": 16}
WEEKS, WORKS, TOP = 3, 12, 3


def loss(model: gs.Model, closed: list[str]) -> float:
    closure = {"type": "edges", "where": {"id": closed}, "duration": WEEKS}
    return float(model.run(SCENARIO | {"disruptions": [closure]}).summary["total_loss"]) if closed else 0.0


def worst_shares(model: gs.Model, roads: list[str], size: int) -> list[float]:
    """The loss of the sets found, over that of the truly worst."""
    truth = sum(sorted(loss(model, list(members)) for members in combinations(roads, size))[-TOP:])
    shares = []
    for sets in for_sets._SETS, (len(roads) * size,) * 2:
        with patch.object(for_sets, "_SETS", sets):
            table = model.worst(SCENARIO, size=size, of="edges", duration=WEEKS, top=TOP, jobs=1)
        shares.append(table["total_loss"].sum() / truth)
    return shares


def protect_shares(model: gs.Model, roads: list[str], seed: int) -> list[float]:
    """What the chosen works avoid, over what the best affordable set does."""
    stream = np.random.default_rng(seed)
    cost = dict(zip(stream.permutation(roads)[:WORKS].tolist(), stream.uniform(1, 4, WORKS).tolist(), strict=True))
    budget = sum(cost.values()) * 0.3
    sets = [
        set(one)
        for size in range(WORKS)
        for one in combinations(cost, size)
        if sum(cost[road] for road in one) <= budget
    ]
    losses = {frozenset(kept): loss(model, sorted(cost.keys() - kept)) for kept in sets}
    flood = gpd.GeoDataFrame(geometry=[over(model, road).centroid.buffer(1e-6) for road in cost], crs=4326)
    hazard = {"maps": {"path": flood, "return_period": 10}, "duration_days": 7 * WEEKS}
    works = [{"name": road, "where": {"id": road}, "cost": cost[road]} for road in cost]
    shares = []
    for runs in for_works._RUNS, (for_works._RUNS[0] // 2,) * 2:  # A large model's, for one map in place of two.
        with patch.object(for_works, "_RUNS", runs):
            chosen = frozenset(model.protect(hazard, budget, SCENARIO, candidates=works, jobs=1).works["id"])
        shares.append((losses[frozenset()] - losses[chosen]) / (losses[frozenset()] - min(losses.values())))
    return shares


if __name__ == "__main__":
    logging.getLogger("graphsim").setLevel(logging.ERROR)
    found: dict[str, list[list[float]]] = {"worst pairs": [], "worst triples": [], "protect": []}
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 10):
        model = random_model(seed, towns=6, junctions=3, loops=6)
        roads = [road for road in model.transport.edges["id"] if road.startswith("roads:")]
        found["worst pairs"].append(worst_shares(model, roads, 2))
        found["worst triples"].append(worst_shares(model, roads, 3))
        found["protect"].append(protect_shares(model, roads, seed))
        print(seed, {name: np.round(shares[-1], 4).tolist() for name, shares in found.items()}, flush=True)
    for name, shares in found.items():
        by_default, with_few = 100 * np.array(shares).T
        show(f"{name}, the least share of the best", by_default.min(), "%", at_least=99 if name == "protect" else 99.99)
        show("  with few tries, the least", with_few.min(), "%")
        show("  with few tries, the mean", with_few.mean(), "%")
