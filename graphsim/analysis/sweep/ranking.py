"""Ranking edges, nodes or firms by the loss that their failure causes."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.analysis.sweep.elements import Elements, elements_of, with_twins_merged
from graphsim.analysis.sweep.further import FURTHER, further_columns
from graphsim.analysis.sweep.passes import Answers, Journal, RankingPlan
from graphsim.analysis.sweep.tasks import FIGURES, Job
from graphsim.analysis.sweep.twins import first_twins
from graphsim.arrays import Ints, digest
from graphsim.disruptions.targets import targets
from graphsim.engine.engine import Engine
from graphsim.engine.measures import LOSS_PARTS
from graphsim.errors import InputError, listing, suggest
from graphsim.evaluate.early_stop import shortcuts
from graphsim.evaluate.evaluator import FIGURES as RUN_FIGURES
from graphsim.evaluate.evaluator import Case, Evaluator
from graphsim.evaluate.survival import Survival
from graphsim.evaluate.workers import workers
from graphsim.findings import Finding, Findings
from graphsim.loaders.columns import apart_from
from graphsim.loaders.scenario import scenario_hashes
from graphsim.model.built import BuiltModel
from graphsim.network.sections import caveats
from graphsim.rules.rule import Shortcut
from graphsim.settings.disruptions import EdgeDisruption, Selector
from graphsim.settings.scenario import Scenario
from graphsim.settings.sweep import Duration, Sweep
from graphsim.units import STEP_DAYS


@dataclass(frozen=True, repr=False)
class Ranking:
    built: BuiltModel
    scenario: Scenario
    sweep: Sweep
    """With `rank_by` filled in."""
    table: gpd.GeoDataFrame
    """A row per duration and element, in the order of their ranks."""
    findings: tuple[Finding, ...]
    seconds: float
    hashes: dict[str, str]
    """Those of the files that the scenario and the selection name."""
    members: pd.DataFrame
    """The `id` of each edge, node or firm, and that of a row which it is `ranked_as`."""


def _without_disruptions(scenario: Scenario, findings: Findings) -> Scenario:
    left_out = {
        key: Scenario.model_fields[key].default for key in ("disruptions", "shocks", "checkpoint_every", "on_error")
    }
    if given := [key for key, default in left_out.items() if getattr(scenario, key) != default]:
        message = f"A ranking makes its own failures, and leaves out the scenario's {listing(given)}."
        findings.add("warning", message, remedy="Its other settings apply.")
    return scenario.model_copy(update=left_out)


def _checked(sweep: Sweep, baseline: Engine) -> Sweep:
    rank_by = sweep.rank_by or ("loss_to" if sweep.loss_to else baseline.built.suppliers.yardstick.headline)
    for further in FURTHER:
        if rank_by in further.names and not further.applies(sweep, baseline):
            raise InputError(f"rank_by: this ranking has no column '{rank_by}'. {further.otherwise}")
    if rank_by not in (columns := [*RUN_FIGURES, *(name for further in FURTHER for name in further.names)]):
        raise InputError(f"rank_by: '{rank_by}' is not one of {listing(columns, 30)}.{suggest(rank_by, columns)}")
    return sweep.model_copy(update={"rank_by": rank_by, "durations": tuple(sorted(set(sweep.durations)))})


def _last_step(built: BuiltModel, scenario: Scenario, sweep: Sweep) -> int:
    """That of a run with the longest failure."""
    days = np.nanmax(built.suppliers.stated("recovery_days"), initial=0.0) if sweep.until_recovery else 0.0
    steps = max(1, math.ceil(days / STEP_DAYS[scenario.step]), *sweep.steps)
    return scenario.model_copy(update={"disruptions": (EdgeDisruption(duration=steps),)}).last_step


def _counted_firms(built: BuiltModel, sweep: Sweep) -> dict[str, Ints]:
    counted: dict[str, Ints] = (
        {"production_loss": np.arange(built.suppliers.count("firm"))} if sweep.counts_production else {}
    )
    if sweep.loss_to:
        ours = Selector(where=sweep.loss_to)
        counted["loss_to"] = targets("firms", ours, built.transport, built.suppliers, "loss_to", Findings())
    return counted


def _elements(sweep: Sweep, baseline: Engine, alone: bool, findings: Findings) -> Elements:
    built, allowed, schedule = baseline.built, shortcuts(baseline), baseline.schedule
    further = further_columns(sweep, baseline)
    in_series = alone and Shortcut.IN_SERIES in allowed and all(columns.in_series for columns in further)
    elements = elements_of(built, sweep, schedule.protected, in_series, findings)
    if sweep.of != "firms" or sweep.by or further or not alone or Shortcut.TWINS not in allowed:
        return elements
    days = np.nan_to_num(built.suppliers.stated("recovery_days"))[: len(schedule.protected_firms)]
    alike_in = np.c_[schedule.protected_firms, days * sweep.until_recovery]
    return with_twins_merged(elements, first_twins(baseline.setup.economy, alike_in))


def _figures(answers: Answers, position: int) -> pd.DataFrame:
    """By outage, for one duration."""
    table, screened = pd.DataFrame(answers.figures[position], columns=FIGURES), answers.screened
    table.insert(0, "total_loss", table[list(LOSS_PARTS)].sum(axis=1, skipna=False))
    return table.assign(
        baseline_tons=screened.tons,
        cut_off_tons=screened.cut_off_tons,
        **dict(zip(Survival._fields, answers.survival.T, strict=True)),
        method=np.where(answers.simulated[position], "simulated", np.where(screened.tons > 0, "linear", "unused")),
        error=pd.Series(answers.errors, dtype="str"),
    )


def _days_uncovered(firms: pd.DataFrame, figures: pd.DataFrame) -> pd.Series:
    """Survival counts whole steps, so the run itself says whether a part of one more step does harm."""
    shortfall = figures["household_shortfall"] + figures["export_shortfall"]
    beyond = (firms["recovery_days"] - figures["days_to_survive"]).clip(lower=0).fillna(0.0)
    return beyond.where(shortfall > 0, 0.0).mask(figures["error"].notna())


def _ranked(elements: Elements, figures: pd.DataFrame, duration: Duration, sweep: Sweep) -> gpd.GeoDataFrame:
    figures = figures.iloc[elements.outage].reset_index(drop=True)
    if sweep.fails == "edges":
        figures["caveat"] = caveats(figures["cut_off_tons"].to_numpy() > 0, elements.served_alone)
    if sweep.until_recovery:
        figures.insert(figures.columns.get_loc("method"), "days_uncovered", _days_uncovered(elements.table, figures))
    own = elements.table.set_axis(apart_from([*figures, "rank", "duration"], elements.table.columns), axis=1)
    labels = [column for column in ("id", "name") if column in own]
    table = pd.concat([own[labels].assign(rank=0, duration=duration), figures, own.drop(columns=labels)], axis=1)
    keys = list(dict.fromkeys([sweep.rank_by, "total_loss", "baseline_tons"]))
    ascending = [*[False] * len(keys), True, True]
    table = table.sort_values([*keys, "days_to_survive", "id"], ascending=ascending, ignore_index=True)
    table["rank"] = pd.Series(np.arange(1, len(table) + 1), dtype="Int64").mask(table["total_loss"].isna())
    return gpd.GeoDataFrame(table)


def _report(table: pd.DataFrame, findings: Findings) -> None:
    if len(failed := table[table["error"].notna()]):
        message = (
            f"{len(failed):,} rows failed, and have no figure in place of it. The first: {failed['error'].iloc[0]}"
        )
        findings.add("warning", message, rows=failed["id"].unique(), remedy="See the column `error`.")
    if len(unfinished := table[table["unfinished"] > 0]):
        message = "Losses still accrue when the run ends, so these totals depend on its length."
        remedy = "Raise steps. If that does not help, run one of them to see why."
        findings.add("warning", message, rows=unfinished["id"].unique(), remedy=remedy)


def _answers_depend_on(scenario: Scenario, sweep: Sweep, baseline: Engine, elements: Elements) -> dict[str, Any]:
    built = baseline.built
    return {
        "model": built.fingerprint,
        "pools": built.pools_services,
        "facilities": baseline.facilities and baseline.facilities.fingerprint,
        "selection": digest(*elements.outages, baseline.setup.economy.inputs.rating, baseline.schedule.protected_firms),
        "counted": {name: digest(rows) for name, rows in _counted_firms(built, sweep).items()},
        "figures": [*FIGURES, *Survival._fields],
        "scenario": scenario.model_dump(mode="json"),
        "of": sweep.of,
        "durations": list(sweep.durations),
    }


class Prepared(NamedTuple):
    scenario: Scenario
    sweep: Sweep
    evaluator: Evaluator
    baseline: Engine
    elements: Elements


def prepare(
    built: BuiltModel, scenario: Scenario, sweep: Sweep, journal: Journal | None, findings: Findings, alone: bool = True
) -> Prepared:
    """What is to fail, and the evaluator for it. Outages are shared only where each fails `alone`."""
    scenario = _without_disruptions(scenario, findings)
    if sweep.until_recovery or (not built.settings.located and sweep.of == Sweep().of):
        sweep = sweep.model_copy(update={"of": "firms"})  # Nothing else can fail.
    evaluator = Evaluator(built, scenario.model_copy(update={"steps": _last_step(built, scenario, sweep)}))
    baseline = evaluator.start(Case())
    findings.items += baseline.findings.items
    sweep = _checked(sweep, baseline)
    elements = _elements(sweep, baseline, alone, findings)
    if journal:
        journal.open(_answers_depend_on(scenario, sweep, baseline, elements))
    return Prepared(scenario, sweep, evaluator, baseline, elements)


def rank(
    built: BuiltModel,
    scenario: Scenario,
    sweep: Sweep,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: Journal | None = None,
    progress: Callable[[int, int], None] | None = None,
    times_shortages: bool = True,
) -> Ranking:
    """Each loss is that of a run in which the one element fails from step 1."""
    started, findings = time.perf_counter(), Findings()
    scenario, sweep, evaluator, baseline, elements = prepare(built, scenario, sweep, journal, findings)
    further = further_columns(sweep, baseline)
    counted = _counted_firms(built, sweep)
    job = Job(evaluator, sweep.model_copy(update={"of": sweep.fails}), elements.outages, counted, times_shortages)
    with workers(job, jobs, scheduler) as pool:
        answers = RankingPlan(job, baseline, pool, journal, progress).run()
    absent = [name for columns in FURTHER if columns not in further for name in columns.names]
    figures = [_figures(answers, k).drop(columns=absent, errors="ignore") for k in range(len(sweep.durations))]
    for columns in further:
        if columns.add:
            columns.add(job, figures)
    parts = [_ranked(elements, one, duration, sweep) for one, duration in zip(figures, sweep.durations, strict=True)]
    table = pd.concat(parts, ignore_index=True)
    _report(table, findings)
    table = table.drop(columns="unfinished")
    table.attrs = {
        "of": sweep.of,
        "by": sweep.by,
        "rank_by": sweep.rank_by,
        "money_unit": built.suppliers.money_unit,
        "step": scenario.step,
    }
    hashes = scenario_hashes(scenario, sweep)
    return Ranking(
        built, scenario, sweep, table, tuple(findings.items), time.perf_counter() - started, hashes, elements.members
    )
