"""What the benchmarks share: timing, peak memory, and one line per figure."""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@contextmanager
def synthetic_country(*size: str) -> Iterator[Path]:
    """The folder that `make_country.py` writes with these arguments."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("make_country.py")
        subprocess.run([sys.executable, script, *size, "--out", folder], check=True, capture_output=True)
        yield Path(folder) / size[0]


def warm_up() -> None:
    """Import and compile all that a run and a ranking need, so that no timing includes it."""
    import graphsim as gs

    model = gs.load(Path(__file__).resolve().parents[1] / "tests" / "fixtures" / "economy" / "model")
    model.run({"disruptions": [{"type": "edges", "where": {"id": "roads:1"}, "duration": 1}]})
    model.criticality()


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several timings, which is the least disturbed by whatever else the machine does."""
    timings = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        timings.append(time.perf_counter() - started)
    return min(timings)


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def cpu_used() -> float:
    """The seconds so far of this process, and of its workers that have ended."""
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


def _measured(work: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, float, float]:
    started = time.perf_counter()
    value = work(*arguments)
    return value, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_new_process(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float, float]:
    """The value of `work`, its seconds, and the peak MB of a process that did nothing else."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work, arguments).result()


def show(label: str, value: float, unit: str, *, at_most: float | None = None, at_least: float | None = None) -> None:
    """Print a figure, with its target if it has one."""
    verdict = ""
    if at_most is not None:
        verdict = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{label:<64}{value:>10,.2f} {unit:<12}{verdict}", flush=True)
