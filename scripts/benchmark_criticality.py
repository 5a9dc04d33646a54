"""A one-week closure of every section, from the source files to the ranking, against rerouting with igraph.

python scripts/benchmark_criticality.py [--against PYTHON]
"""

import argparse
import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import SHARED_DATA, best_seconds, in_new_process, show, synthetic_country, warm_up
from validation_checks import ranking_gaps

import graphsim as gs

SAMPLE = 40
CAMBODIA = SHARED_DATA / "cambodia"
logging.disable(logging.WARNING)


def sweep_seconds(path: Path, jobs: int) -> tuple[float, float, int]:
    """With the build and without it, and how many sections were ranked."""
    warm_up()
    started = time.perf_counter()
    model = gs.load(path)
    built = time.perf_counter()
    ranking = model.criticality(jobs=jobs)
    return time.perf_counter() - started, time.perf_counter() - built, len(ranking)


def igraph_seconds(model: gs.Model) -> float:
    """For the detours alone: one search per closed edge and origin that uses it. Scaled up from a sample of edges."""
    graph, lanes, count = model.transport.graph, model._built.lanes, len(model.transport.edges)
    offsets, edges = lanes.edge_lists(count)
    lane_of = np.repeat(np.arange(len(lanes)), np.diff(offsets))
    used, arc_edge, costs = np.unique(edges), np.array(graph.es["edge"]), np.array(graph.es["cost"])
    spent = 0.0
    for edge in np.random.default_rng(0).choice(used, SAMPLE, replace=False):
        trips = lanes.trips.take(lane_of[edges == edge])
        ends = {origin: trips.destination[trips.origin == origin].tolist() for origin in set(trips.origin.tolist())}
        # A finite penalty, since igraph warns of each place that it cannot reach.
        weights = np.where(arc_edge == edge, 1e12, costs).tolist()
        started = time.perf_counter()
        for origin, destinations in ends.items():
            graph.get_shortest_paths(origin, destinations, weights=weights, output="epath")
        spent += time.perf_counter() - started
    return spent / SAMPLE * len(used)


def sweep(name: str, path: Path, seconds: float | None = None, megabytes: float | None = None) -> float:
    (whole, _, sections), _, peak = in_new_process(sweep_seconds, path, 2)
    show(f"{name}: {sections:,} sections on two jobs, with the build", whole, "s", at_most=seconds)
    show("  peak memory", peak, "MB", at_most=megabytes)
    return whole


def second_job(path: Path) -> None:
    model = gs.load(path)
    one, two = (best_seconds(lambda jobs=jobs: model.criticality(jobs=jobs), 2) for jobs in (1, 2))
    show("  two jobs against one", one / two, "x faster", at_least=1.7)


def command_seconds(python: str | Path, path: Path) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = [python, "-m", "graphsim", "criticality", path, "--out", Path(out, "ranking"), "--quiet"]
        return best_seconds(lambda: subprocess.run(command, check=True, cwd=out, capture_output=True))


def whole_command(path: Path, other: Path | None, seconds: float | None = None) -> None:
    ours = command_seconds(sys.executable, path)
    show("  as a whole command", ours, "s", at_most=seconds)
    if other:
        show("  against the other version", ours / command_seconds(other, path), "x as long", at_most=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--against", type=Path, metavar="PYTHON", help="one that has another version of graphsim")
    other = parser.parse_args().against
    other = other and other.absolute()
    with synthetic_country("medium") as medium:
        ours = sweep("medium", medium, seconds=30)
        show("  against the detours alone with igraph", igraph_seconds(gs.load(medium)) / ours, "x faster", at_least=25)
        second_job(medium)
        whole_command(medium, other, seconds=5)
    if CAMBODIA.exists():
        sweep("Cambodia", CAMBODIA, seconds=120, megabytes=2000)
        second_job(CAMBODIA)
        whole_command(CAMBODIA, other)
    sweep("demo", gs.demo_folder(), seconds=45, megabytes=2000)
    second_job(gs.demo_folder())
    gaps = ranking_gaps(gs.load(gs.demo_folder()), weeks=1)
    show(f"  largest gap to single runs, over {len(gaps)} sections", 100 * gaps.max(), "%", at_most=0.5)
    with synthetic_country("large") as large:
        sweep("large", large)


if __name__ == "__main__":
    main()
