"""The speed of building, routing and stepping, each against a baseline timed in the same run."""

import logging
import statistics
import time
from functools import partial
from pathlib import Path

import numpy as np
from measure import SHARED_DATA, best_seconds, in_new_process, show, synthetic_country, warm_up

import graphsim as gs
from graphsim.routing.router import Router

ALL_OPTIONS = {"behaviour": {"adaptive_stocks": True, "adaptive_suppliers": True}, "markets": {"spot_share": 0.5}}
RULES_OFF = {"finished_days": 0, "shelf_days": 0, "patience_days": 0, "delay_cost": 0, "emergency_premium": None}
logging.disable(logging.WARNING)


def build_seconds(path: Path) -> float:
    warm_up()
    return best_seconds(lambda: gs.load(path), 1)


def step_seconds(model: gs.Model, scenario: dict[str, object]) -> float:
    """The median of steps 5 to 34, in which routes no longer change."""
    simulation, timings = gs.Simulation(model, scenario), []
    for _ in range(34):
        started = time.perf_counter()
        simulation.step()
        timings.append(time.perf_counter() - started)
    return statistics.median(timings[4:])


def steps(model: gs.Model, without_pools: gs.Model) -> None:
    random, firms, links = np.random.default_rng(0), len(model.suppliers.firms), len(model._built.suppliers.links)
    add_up = partial(np.bincount, random.integers(firms, size=links), random.random(links))
    one_pass = statistics.median(best_seconds(add_up, 1) for _ in range(51))
    road = {"type": "edges", "where": {"name": "National Road 4"}}
    plain = step_seconds(model, {"disruptions": [road]})
    show("Cambodia: a step in which everything moves", plain * 1e3, "ms")
    show(f"  in passes of numpy.bincount ({one_pass * 1e3:.2f} ms)", plain / one_pass, "x", at_most=8)
    first_rules = step_seconds(without_pools, {"behaviour": RULES_OFF, "disruptions": [road]})
    show("  with no finished goods, waiting, pools or deadlocks", first_rules / one_pass, "x")
    small = {"type": "firms", "where": {"id": model.suppliers.firms.sort_values("output")["id"].iloc[firms // 2]}}
    evaluator, case = gs.Evaluator(model), {"disruptions": [small | {"duration": 4}]}
    show(
        "  a middling firm halted, all steps, against one such step",
        best_seconds(lambda: evaluator.cost(case)) / plain,
        "x",
    )
    outage = {"type": "firms", "near": {"lon": 103.52, "lat": 10.63, "km": 50}, "capacity": 0.5}
    loaded = step_seconds(model, {"disruptions": [road | {"capacity": 0.5}, outage], **ALL_OPTIONS})
    show("  with capacities, spot market and adaptation, against that", loaded / plain, "x", at_most=4)


def routing(name: str, model: gs.Model) -> None:
    built, graph = model._built, model.transport.graph
    trips = built.lanes.trips
    ends = {
        origin: trips.destination[trips.origin == origin].tolist() for origin in np.unique(trips.origin[1:]).tolist()
    }

    def with_igraph() -> None:
        for origin, destinations in ends.items():
            graph.get_shortest_paths(origin, destinations, weights="cost", output="epath")

    def with_ours(threads: int) -> None:
        Router(built.router.weights, built.plan, built.settings.routing, threads=threads).routes(trips)

    baseline = best_seconds(with_igraph)
    for threads in 1, 2:
        ours = best_seconds(partial(with_ours, threads))
        show(f"{name}: all routes on {threads} thread(s), against igraph", baseline / ours, "x faster", at_least=4)


def main() -> None:
    cambodia = SHARED_DATA / "cambodia"
    with synthetic_country("medium") as medium:
        show("medium: build", in_new_process(build_seconds, medium)[0], "s", at_most=2)
        routing("medium", gs.load(medium))
    seconds, _, megabytes = in_new_process(build_seconds, cambodia)
    show("Cambodia: build", seconds, "s", at_most=10)
    show("  peak memory", megabytes, "MB", at_most=1000)
    model = gs.load(cambodia)
    routing("Cambodia", model)
    steps(model, gs.load(cambodia, {"economy.pool_services": False}))


if __name__ == "__main__":
    main()
