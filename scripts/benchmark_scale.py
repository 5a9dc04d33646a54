"""Runs of growing size. Each row is a new process, from the source files."""

import logging
import tempfile
import time
from pathlib import Path

from measure import in_new_process, show, synthetic_country, warm_up

import graphsim as gs

logging.disable(logging.WARNING)


def run_seconds(path: Path, steps: int, detail: bool = False) -> tuple[float, float, int]:
    """To build, and to run with the busiest road closed for eight weeks; and the number of links."""
    warm_up()
    started = time.perf_counter()
    model = gs.load(path)
    built = time.perf_counter()
    flows = model.run({"steps": 1}).flows(0)
    busiest = flows[flows["mode"] == "road"].nlargest(1, "baseline_tons")["id"].item()
    closure = gs.EdgeDisruption(where={"id": busiest}, duration=8)
    with tempfile.TemporaryDirectory() as folder:
        running = time.perf_counter()
        scenario = gs.Scenario(steps=steps, stop_when_settled=False, disruptions=[closure])
        model.run(scenario, out=folder if detail else None, detail=detail)
        return built - started, time.perf_counter() - running, len(model.suppliers.trade)


def detail_over_plain(path: Path) -> float:
    """For the steps alone, in which everything moves."""
    model, seconds = gs.load(path), {}
    scenario = {"steps": 60, "stop_when_settled": False, "disruptions": [{"type": "firms", "output": 0.9}]}
    for detail in False, True:
        with tempfile.TemporaryDirectory() as folder:
            simulation = gs.Simulation(model, scenario, out=folder, detail=detail)
            for _ in range(5):
                simulation.step()
            started = time.perf_counter()
            for _ in range(52):
                simulation.step()
            seconds[detail] = time.perf_counter() - started
            simulation.run()
    return seconds[True] / seconds[False]


def row(label: str, path: Path, steps: int, detail: bool = False) -> tuple[float, float]:
    (build, run, links), _, megabytes = in_new_process(run_seconds, path, steps, detail)
    print(f"{label:<44}{links:>12,} links {build:>7.1f} s build {run:>7.1f} s run {megabytes:>7,.0f} MB", flush=True)
    return build + run, megabytes


def country(edges: int, firms: int, places: int, sectors: int = 20) -> tuple[str, ...]:
    sizes = {"edges": edges, "firms": firms, "places": places, "sectors": sectors}
    return "sized", *(f"--{name}={size}" for name, size in sizes.items())


def main() -> None:
    for edges, firms, places in (5_000, 2_000, 300), (50_000, 2_000, 300), (5_000, 20_000, 3_000):
        with synthetic_country(*country(edges, firms, places)) as path:
            row(f"{edges:,} edges, {firms:,} firms, 52 steps", path, 52)
    with synthetic_country("medium") as path:
        show("medium: a step with detail, in plain steps", detail_over_plain(path), "x", at_most=20)
        for detail in False, True:
            (short, small), (long, large) = (
                row(f"medium, {steps} steps{', with detail' * detail}", path, steps, detail) for steps in (52, 520)
            )
            show("  ten times the steps: time", long / short, "x")
            show("  ten times the steps: memory", large / small, "x")
    with synthetic_country(*country(200_000, 100_000, 4_000, sectors=30)) as path:
        seconds, megabytes = row("200,000 edges, 100,000 firms, 52 steps", path, 52)
        show("  with the build", seconds, "s", at_most=300)
        show("  peak memory", megabytes, "MB", at_most=4000)


if __name__ == "__main__":
    main()
