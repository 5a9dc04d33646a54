"""Many whole runs, as a table of their totals. Hazards, comparisons and ensembles are made of these."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphsim.analysis.results import FILES_FORMAT, findings_as_data
from graphsim.analysis.studies.kept_runs import KeptRuns
from graphsim.analysis.studies.tables import FACILITY_HOURS, FIGURES, QUANTILES, SPREAD
from graphsim.analysis.studies.variants import ModelVariants, is_drawn
from graphsim.analysis.sweep.passes import Journal
from graphsim.arrays import Floats
from graphsim.engine.engine import Engine
from graphsim.engine.history import History
from graphsim.engine.setup import Setup
from graphsim.errors import InputError, listing
from graphsim.evaluate.evaluator import Case, Evaluator, Strike
from graphsim.evaluate.workers import Failure, check_jobs, workers
from graphsim.findings import Finding, Findings
from graphsim.jsonable import jsonable
from graphsim.limits import check_limit
from graphsim.model.built import BuiltModel
from graphsim.settings.scenario import Scenario
from graphsim.units import money_name

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Parallelism:
    """Where the runs are made, and who is told how many are done."""

    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None
    journal: Journal | None = None
    """It keeps finished runs, so that an interrupted study goes on where it was."""

    def __post_init__(self) -> None:
        check_jobs(self.jobs, self.scheduler)


@dataclass(frozen=True)
class Run:
    labels: dict[str, Any]
    """Its columns in the table of runs."""
    variant: int
    seed: int
    scenario: Scenario
    strikes: tuple[Strike, ...] = ()
    tracer: Callable[[Evaluator, Case], tuple[History, dict[str, Any]]] | None = None
    """It makes the run, and finds more in it than the totals."""


class Totals(NamedTuple):
    figures: dict[str, Any]
    losses: Floats
    """`total_loss` by step."""
    findings: tuple[Finding, ...]


class Batch(NamedTuple):
    table: pd.DataFrame
    """The labels, the totals, `baseline_freight` a year, `warnings` and `error`."""
    losses: list[Floats | None]
    traces: list[dict[str, Any] | None]
    """What each run's `tracer` found, as plain data."""


def is_random(scenario: Scenario) -> bool:
    return any(0 < (disruption.probability or 0) < 1 for disruption in scenario.disruptions)


def draw_seeds(
    models: ModelVariants, draws: int | None, default: int, random_shocks: bool, findings: Findings
) -> list[int]:
    """The seeds of the draws, from the model's own upwards; one alone if all would give the same."""
    if draws is not None and (not isinstance(draws, int | np.integer) or draws < 1):
        raise InputError(f"Give draws as a whole number, 1 or more, not {draws!r}.")
    count = default if draws is None else int(draws)
    check_limit("runs", count, "draws")
    if not is_drawn(models.base) and not random_shocks:
        if draws is not None and draws > 1:
            message = f"The supplier links are given and nothing strikes at random, so one draw stands for all {draws}."
            findings.add("warning", message)
        count = 1
    if count > 1 and is_drawn(models.base):
        models.allow_draws()
    return list(range(models.seed, models.seed + count))


def with_shocks(scenario: Scenario, model_seed: int, number: int) -> Scenario:
    """The scenario with one draw of its random disruptions. Draw 0 is the one that a single run has."""
    return scenario.model_copy(update={"seed": (model_seed if scenario.seed is None else scenario.seed) + number})


def check_scenario(built: BuiltModel, scenario: Scenario) -> None:
    """Raise at once what every run would fail on, such as a selector that matches nothing."""
    if scenario.checkpoint_every or scenario.on_error != "stop":
        raise InputError("The runs of a study take no checkpoints. Leave out checkpoint_every and on_error.")
    Engine(Setup(built, scenario))


def new_findings(built: BuiltModel, base: BuiltModel) -> tuple[Finding, ...]:
    return tuple(finding for finding in built.findings if finding not in base.findings)


def _simulate(models: ModelVariants, run: Run) -> Totals:
    evaluator = models.evaluator(run.variant, run.seed, run.scenario)
    built, case = evaluator.built, Case(run.scenario, run.strikes)
    history, trace = run.tracer(evaluator, case) if run.tracer else (evaluator.run(case), None)
    losses = history.records.series["total_loss"]
    figures = {name: float(history.records.series[name].sum()) for name in FIGURES}
    if history.facilities:
        figures[FACILITY_HOURS] = history.facilities.summary[FACILITY_HOURS]
    if not np.isfinite(list(figures.values())).all():
        raise ArithmeticError("the run's totals are not finite numbers")
    freight = float((built.lane_tons * built.lanes.cost).sum() / built.suppliers.money_unit)
    ending = {"loss_per_step": float(losses[-1]), "steps": history.steps, "settled": history.settled}
    findings = (*new_findings(built, models.base), *history.findings)
    return Totals(figures | ending | {"baseline_freight": freight, "trace": jsonable(trace)}, losses, findings)


def run_all(models: ModelVariants, runs: Sequence[Run], parallelism: Parallelism, findings: Findings) -> Batch:
    """Make the runs. Their warnings and failures go to `findings`."""
    check_limit("runs", len(runs), "The study")
    # The runs of one model follow each other, so that it is built once.
    order = sorted(range(len(runs)), key=lambda position: (runs[position].seed, runs[position].variant))
    kept = KeptRuns(parallelism.journal, models)
    names = [kept.name(run.variant, run.seed, run.scenario, run.strikes) + "+" * bool(run.tracer) for run in runs]
    answers: dict[int, Totals | Failure] = {row: Totals(*one) for row in order if (one := kept.get(names[row]))}
    order = [position for position in order if position not in answers]
    with workers(models, parallelism.jobs, parallelism.scheduler) as crew:
        for position, answer in crew.map(_simulate, [runs[position] for position in order]):
            answers[order[position]] = answer
            if not isinstance(answer, Failure):
                kept.put(names[order[position]], *answer)
            if parallelism.progress:
                parallelism.progress(len(answers), len(runs))
    ordered = [answers[position] for position in range(len(runs))]
    met = [(Finding("error", one.message),) if isinstance(one, Failure) else one.findings for one in ordered]
    hours = [FACILITY_HOURS] * any(run.scenario.facilities is not None for run in runs)
    columns = [*FIGURES, *hours, "loss_per_step", "steps", "settled", "baseline_freight"]
    totals = pd.DataFrame([{} if isinstance(one, Failure) else one.figures for one in ordered], columns=columns)
    totals = totals.astype(dict.fromkeys(columns, "float64") | {"steps": "Int64", "settled": "boolean"})
    table = table_of_runs([run.labels for run in runs], totals, met, findings)
    traces = [None if isinstance(one, Failure) else one.figures.get("trace") for one in ordered]
    return Batch(table, [None if isinstance(one, Failure) else one.losses for one in ordered], traces)


def _name_of_run(labels: dict[str, Any]) -> str:
    """A case and a sample stand for all the settings that were varied in them."""
    telling = ("case", "sample") if "sample" in labels else ("case", "seed", "shock_seed")
    keys = [key for key in labels if "case" not in labels or key in telling]
    return f"[{', '.join(f'{key} {labels[key]}' for key in keys)}]"


def table_of_runs(
    labels: Sequence[dict[str, Any]], totals: pd.DataFrame, met: Sequence[Sequence[Finding]], findings: Findings
) -> pd.DataFrame:
    """Each run with what it met, which also goes to `findings`: once for each kind, naming the runs."""
    kinds: dict[tuple[str, str], dict[int, Finding]] = {}
    for position, items in enumerate(met):
        for item in items:
            # Two messages are of one kind if they differ only in their figures and in the list at their end.
            kind = re.sub(r"-?\d[\d.,e+-]*", "", item.message if item.level == "error" else item.message[:60])
            kinds.setdefault((item.level, kind), {}).setdefault(position, item)
    for cases in kinds.values():
        first = next(iter(cases.values()))
        names = [_name_of_run(labels[run]) for run in cases]
        which = f"{len(cases):,} of {len(met):,} runs"
        opening = (f"{which} failed" if first.level == "error" else f"In {which}") + f", {listing(names, 3)}"
        if len(cases) == len(met):
            opening = "Every run failed" if first.level == "error" else "In every run"
        differ = len({item.message for item in cases.values()}) > 1
        message = f"{opening}{'. The first' * differ}: {first.message}"
        findings.add(first.level, message, file=first.file, rows=first.rows, remedy=first.remedy)
    texts = {
        column: [" ".join(item.message for item in items if (item.level == "error") == failed) or None for items in met]
        for column, failed in (("warnings", False), ("error", True))
    }
    return pd.concat([pd.DataFrame(list(labels)), totals, pd.DataFrame(texts, dtype="str")], axis=1)


def totals_of(runs: pd.DataFrame) -> list[str]:
    """The columns of a table of runs that add up over time."""
    return [name for name in (*FIGURES, FACILITY_HOURS) if name in runs]


def spread(samples: Floats) -> pd.DataFrame:
    """The statistics of each column of `samples`. One NaN among them makes all NaN."""
    deviation = samples.std(axis=0, ddof=1) if len(samples) > 1 else np.full(samples.shape[1], np.nan)
    rest = np.quantile(samples, [0, *QUANTILES.values(), 1], axis=0)
    return pd.DataFrame(np.vstack([samples.mean(axis=0), deviation, rest]).T, columns=SPREAD)


def summary_of(
    headline: dict[str, Any],
    built: BuiltModel | None,
    scenario: Scenario,
    runs: pd.DataFrame,
    findings: Iterable[Finding],
    started: float,
) -> dict[str, Any]:
    """A study's own figures, followed by what every study has."""
    common = {
        "money_unit": built.suppliers.money_unit if built else None,
        "unit": money_name(built.suppliers.money_unit) if built else None,
        **(built.suppliers.yardstick.key if built else {"valued": None}),
        "step": scenario.step,
        "draws": runs["seed"].nunique(),
        "runs": len(runs),
        "failed_runs": runs["error"].notna().sum(),
        "seconds": {"build": built.build_seconds if built else None, "study": time.perf_counter() - started},
        "findings": findings_as_data(findings),
    }
    summary: dict[str, Any] = jsonable({"format": FILES_FORMAT} | headline | common)
    return summary
