"""What the commands that make many runs share."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import graphsim as gs
from graphsim.cli.console import Console
from graphsim.cli.uncertainty import show_uncertainty
from graphsim.units import figure


def take_section(overrides: dict[str, object], section: str) -> dict[str, object]:
    """Remove the overrides that start with `<section>.`, and return them without that start."""
    keys = [key for key in overrides if key.startswith(f"{section}.")]
    return {key.removeprefix(f"{section}."): overrides.pop(key) for key in keys}


def cell(value: Any, missing: str = "failed") -> str:
    """A value of a summary's table, for people."""
    if value is None or isinstance(value, str):
        return missing if value is None else value
    return f"{value:,}" if isinstance(value, int) else figure(value)


def run_study(
    console: Console,
    command: str,
    out: Path,
    workers: tuple[int | None, str | None],
    load: Callable[[], tuple[Any, "gs.Scenario"]],
    study: Callable[[Any, "gs.Scenario", Any], Any],
    show: Callable[[Console, Any], None],
    inputs: Iterable[Path] = (),
) -> None:
    """Reserve the folder, `load` a subject and a scenario, `study` them, and save and `show` the result.

    A study in which a run failed ends as a failure, with its files written.
    """
    from graphsim.analysis.studies.batch import Parallelism
    from graphsim.api.resuming import resumed

    def loaded_study(parallelism: Parallelism) -> Any:
        subject, scenario = load()
        with console.progress("Simulating") as progress:
            return study(subject, scenario, replace(parallelism, progress=progress))

    result = resumed(command, out, Parallelism(*workers), loaded_study, inputs)
    show(console, result)
    summary = result.summary
    show_uncertainty(console, summary)
    about = summary.get("uncertainty", {})
    if summary["runs"]:
        runs, draws = summary["runs"], summary["draws"]
        seconds = summary["seconds"]["study"]
        repeats = f" and {about['samples']:,} repeats" if "figures" in about else ""
        console.say(f"{runs:,} run{'s' * (runs > 1)} on {draws} draw{'s' * (draws > 1)}{repeats}, in {seconds:.1f} s.")
    console.say(f"Results are in {out}. Open {out / 'report.html'} in a browser.")
    console.result(summary)
    if summary["failed_runs"]:
        first = result.runs["error"].dropna().iloc[0]
        raise gs.SimulationError(
            f"{summary['failed_runs']:,} of {summary['runs']:,} runs failed, and the figures that need them are empty. "
            f"See the column `error` in {out / 'runs.csv'}. The first: {first}"
        )
    if about.get("failed_samples"):
        raise gs.SimulationError(
            f"{about['failed_samples']:,} of {about['samples']:,} repeats failed, so no range is given. See the column "
            f"`error` in {out / 'samples.csv'}. The first: {result.samples['error'].dropna().iloc[0]}"
        )
