"""Ranking edges, nodes or firms by the loss that their failure causes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.analysis.sweep.elements import Elements, elements_of
from graphsim.analysis.sweep.passes import Answers, Journal, RankingPlan
from graphsim.analysis.sweep.tasks import FIGURES, Job
from graphsim.arrays import digest
from graphsim.engine.engine import Engine
from graphsim.engine.measures import LOSS_PARTS
from graphsim.engine.setup import shortcuts_of
from graphsim.errors import InputError, listing
from graphsim.evaluate.evaluator import Case, Evaluator
from graphsim.evaluate.workers import workers
from graphsim.findings import Finding, Findings
from graphsim.loaders.columns import apart_from
from graphsim.loaders.scenario import scenario_hashes
from graphsim.model.built import BuiltModel
from graphsim.network.sections import caveats
from graphsim.rules.rule import Shortcut
from graphsim.settings.disruptions import EdgeDisruption
from graphsim.settings.scenario import Scenario
from graphsim.settings.sweep import Sweep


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


def _loss_columns(baseline: Engine) -> list[str]:
    return ["total_loss", *FIGURES[:-2], *["facility_hours_lost"] * bool(baseline.facilities)]


def _checked(sweep: Sweep, baseline: Engine) -> Sweep:
    rank_by = sweep.rank_by or baseline.built.suppliers.yardstick.headline
    if rank_by not in (columns := _loss_columns(baseline)):
        hint = " The scenario has no facilities." * (rank_by == "facility_hours_lost")
        raise InputError(f"rank_by: '{rank_by}' is not one of {listing(columns, 10)}.{hint}")
    return sweep.model_copy(update={"rank_by": rank_by, "durations": tuple(sorted(set(sweep.durations)))})


def _figures(answers: Answers, position: int) -> pd.DataFrame:
    """By outage, for one duration."""
    table, screened = pd.DataFrame(answers.figures[position], columns=FIGURES), answers.screened
    table.insert(0, "total_loss", table[list(LOSS_PARTS)].sum(axis=1, skipna=False))
    errors = {outage: message for (k, outage), message in answers.errors.items() if k in (position, None)}
    return table.assign(
        baseline_tons=screened.tons,
        cut_off_tons=screened.cut_off_tons,
        days_to_shortage=answers.days_to_shortage,
        method=np.where(answers.simulated[position], "simulated", np.where(screened.tons > 0, "linear", "unused")),
        error=pd.Series(errors, dtype="str"),
    )


def _ranked(elements: Elements, figures: pd.DataFrame, duration: int, sweep: Sweep) -> gpd.GeoDataFrame:
    figures = figures.iloc[elements.outage].reset_index(drop=True)
    if sweep.fails == "edges":
        figures["caveat"] = caveats(figures["cut_off_tons"].to_numpy() > 0, elements.served_alone)
    own = elements.table.set_axis(apart_from([*figures, "rank", "duration"], elements.table.columns), axis=1)
    labels = [column for column in ("id", "name") if column in own]
    table = pd.concat([own[labels].assign(rank=0, duration=duration), figures, own.drop(columns=labels)], axis=1)
    keys = list(dict.fromkeys([sweep.rank_by, "total_loss", "baseline_tons"]))
    table = table.sort_values([*keys, "id"], ascending=[*[False] * len(keys), True], ignore_index=True)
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
        remedy = "Raise steps. If that does not help, run one of them: firms may be deadlocked."
        findings.add("warning", message, rows=unfinished["id"].unique(), remedy=remedy)


class Prepared(NamedTuple):
    scenario: Scenario
    sweep: Sweep
    evaluator: Evaluator
    baseline: Engine
    elements: Elements


def prepare(
    built: BuiltModel, scenario: Scenario, sweep: Sweep, journal: Journal | None, findings: Findings, alone: bool = True
) -> Prepared:
    """What is to fail, and the evaluator for it. Edges in series share an outage only where each fails `alone`."""
    scenario = _without_disruptions(scenario, findings)
    longest = scenario.model_copy(update={"disruptions": (EdgeDisruption(duration=max(sweep.durations)),)})
    evaluator = Evaluator(built, scenario.model_copy(update={"steps": longest.last_step}))
    baseline = evaluator.start(Case())
    economy = baseline.setup.economy
    findings.items += baseline.findings.items
    sweep = _checked(sweep, baseline)
    in_series = alone and Shortcut.IN_SERIES in economy.derived(shortcuts_of) and not baseline.facilities
    elements = elements_of(built, sweep, baseline.schedule.protected, in_series, findings)
    if journal:
        selection = digest(*elements.outages, economy.inputs.rating)
        settings = {"scenario": scenario.model_dump(mode="json"), "of": sweep.of, "durations": list(sweep.durations)}
        facilities = baseline.facilities and baseline.facilities.fingerprint
        journal.open(
            {
                "model": built.fingerprint,
                "pools": built.pools_services,
                "facilities": facilities,
                "selection": selection,
                **settings,
            }
        )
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
) -> Ranking:
    """Each loss is that of a run in which the one element fails from step 1."""
    started, findings = time.perf_counter(), Findings()
    scenario, sweep, evaluator, baseline, elements = prepare(built, scenario, sweep, journal, findings)
    job = Job(evaluator, sweep.model_copy(update={"of": sweep.fails}), elements.outages)
    with workers(job, jobs, scheduler) as pool:
        answers = RankingPlan(job, baseline, pool, journal, progress).run()
    columns = ["facility_hours_lost"] * (not baseline.facilities)
    parts = [
        _ranked(elements, _figures(answers, position).drop(columns=columns), duration, sweep)
        for position, duration in enumerate(sweep.durations)
    ]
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
