"""Time the store on Cambodia, or on the model given: python scripts/benchmark_store.py [MODEL]"""

import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import SHARED_DATA, best_seconds, in_new_process, show

import graphsim as gs
from graphsim.analysis.explain.explainer import Explainer

_BUSIEST = "MATCH (s:Segment {mode: 'road'}) RETURN s.id AS id ORDER BY s.tons DESC, id LIMIT 1"
_BUYERS = """
MATCH (s:Segment {id: $id}), (r:Route) WHERE s.number IN r.segments
MATCH ()-[link:SUPPLIES]->(buyer) WHERE link.route = r.id
RETURN count(DISTINCT buyer)
"""


def _build(source: Path, store: Path) -> tuple[float, float]:
    logging.disable(logging.WARNING)
    started = time.perf_counter()
    model = gs.load(source)
    built = time.perf_counter()
    model.save(store)
    return built - started, time.perf_counter() - built


def _open(store: Path) -> float:
    logging.disable(logging.WARNING)
    load, simulation = gs.load, gs.Simulation  # The imports are not timed.
    started = time.perf_counter()
    simulation(load(store))
    return time.perf_counter() - started


def _explaining(result: gs.Result) -> tuple[float, float]:
    """The seconds of the engine's steps, and those of the explanation."""
    explainer, started, own = Explainer(), time.process_time(), 0.0
    for engine in result._history.replay(why=True):
        before = time.process_time()
        explainer.observe(engine)
        own += time.process_time() - before
    replayed = time.process_time()
    explainer.explanation()
    return replayed - started - own, own + time.process_time() - replayed


def _command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "graphsim", *map(str, arguments), "--quiet"], check=True)


def main() -> None:
    logging.disable(logging.WARNING)
    source = Path(sys.argv[1]) if len(sys.argv) > 1 else SHARED_DATA / "cambodia"
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "store"
        (building, writing), _, peak_mb = in_new_process(_build, source, store)
        show("build from the source files", building, "s")
        show("write the store", writing, "s", at_most=20)
        show("peak memory of both", peak_mb, "MB", at_most=2000)
        for kind in "model", "graph":
            show(f"size of {kind}-*", sum(path.stat().st_size for path in store.glob(f"{kind}-*/*")) / 1e6, "MB")
        opening = min(in_new_process(_open, store)[0] for _ in range(2))
        show("open the store and set up step 0, in a new process", opening, "s", at_most=2)
        show("  against building", opening / building, "x")

        model = gs.load(store)
        road = model.query(_BUSIEST)["id"][0]
        show(f"depends, three tiers, on {road}", best_seconds(lambda: model.depends(edge=road)), "s", at_most=2)
        show("  as a command, with imports", best_seconds(lambda: _command("depends", store, "--edge", road)), "s")
        show("query: the busiest road", best_seconds(lambda: model.query(_BUSIEST)), "s")
        show("query: all who buy over it", best_seconds(lambda: model.query(_BUYERS, id=road)), "s")

        closure = gs.Scenario(disruptions=[gs.EdgeDisruption(where={"id": road}, duration=8)])
        for label, scenario in ("with that road closed", closure), ("without a disruption", gs.Scenario()):
            result = model.run(scenario)
            steps, explaining = min(_explaining(result) for _ in range(2))
            show(f"explaining against simulating, {label}", explaining / steps, "x", at_most=1)


if __name__ == "__main__":
    main()
