"""Many rankings of the same elements, and how often each element is near the top."""

from functools import partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.analysis.studies.batch import Parallelism, spread
from graphsim.analysis.studies.drivers import drivers_of, main_driver
from graphsim.analysis.studies.kept_runs import name_of
from graphsim.analysis.studies.repeats import Answer, repeat, stacked, table_of_samples
from graphsim.analysis.studies.samples import Sample, SamplePlan
from graphsim.analysis.sweep.ranking import prepare, rank
from graphsim.arrays import Floats
from graphsim.errors import InputError, SimulationError
from graphsim.evaluate.workers import Failure
from graphsim.findings import Finding, Findings
from graphsim.loaders.scenario import scenario_hashes
from graphsim.model.built import BuiltModel
from graphsim.settings.sweep import Sweep

TOP = 10
_KEYS = ["duration", "id"]
_LABELS = ["name", "mode", "km", "sector", "place"]


class Rankings(NamedTuple):
    runs: pd.DataFrame
    ranking: gpd.GeoDataFrame
    sweep: Sweep
    """With `of` and `rank_by` filled in."""
    drivers: pd.DataFrame
    """Of `top_ten_loss`."""


def _ranked(sweep: Sweep, built: BuiltModel, sample: Sample, parallelism: Parallelism) -> Answer:
    """The rank and the loss of each element, in the order of `_KEYS`."""
    where = {"jobs": parallelism.jobs, "scheduler": parallelism.scheduler, "progress": parallelism.progress}
    ranking = rank(built, sample.scenario, sweep, times_shortages=False, **where)  # type: ignore[arg-type]
    first, table = ranking.table.iloc[0], ranking.table.sort_values(_KEYS)
    met = list(ranking.findings)
    if len(failed := table[table["error"].notna()]):
        message = f"Not all could be ranked, so the others may rank too high: {failed['error'].iloc[0]}"
        met.append(Finding("error", message, rows=tuple(failed["id"].unique())))
    notes = {"first": first["id"], "first_loss": first[sweep.rank_by], "elements": name_of(table["id"].tolist())}
    return Answer(notes, table[["rank", sweep.rank_by]].to_numpy(np.float64, na_value=np.nan), tuple(met))


def _elements(plan: SamplePlan, sweep: Sweep) -> tuple[gpd.GeoDataFrame, Sweep]:
    """A row for each duration and element of the first case, and the sweep as it is checked and filled in."""
    case = plan.cases[0]
    _, sweep, _, _, elements = prepare(plan.model(case), case.scenario, sweep, None, Findings())
    table = elements.table[["id", *(column for column in _LABELS if column in elements.table), "geometry"]]
    rows = pd.concat(table.assign(duration=duration) for duration in sweep.durations)
    return rows.sort_values(_KEYS, ignore_index=True), sweep


def _pooled(elements: gpd.GeoDataFrame, ranks: Floats, losses: Floats) -> gpd.GeoDataFrame:
    """`ranks` and `losses` are sweeps x elements, and NaN where one failed. The index stays that of both."""
    # Where fewer than ten failures cost anything, the rest of the top ten is there by its name alone.
    on_top = np.where(np.isnan(ranks), np.nan, (ranks <= TOP) & (losses > 0))
    figures = {
        "top_ten_share": on_top.mean(axis=0),
        "median_rank": np.median(ranks, axis=0),
        "best_rank": pd.array(ranks.min(axis=0), dtype="Int64"),
        "worst_rank": pd.array(ranks.max(axis=0), dtype="Int64"),
        "failed_runs": np.isnan(ranks).sum(axis=0),
    }
    leading = [column for column in ("id", "name", "duration") if column in elements]
    parts = [
        elements[leading],
        pd.DataFrame(figures),
        spread(losses).add_prefix("loss_"),
        elements.drop(columns=leading),
    ]
    table = gpd.GeoDataFrame(pd.concat(parts, axis=1))
    order = {"duration": True, "top_ten_share": False, "loss_mean": False, "id": True}
    return table.sort_values(list(order), ascending=list(order.values()))


def rank_all(plan: SamplePlan, sweep: Sweep, parallelism: Parallelism, findings: Findings) -> Rankings:
    elements, sweep = _elements(plan, sweep)
    about = [sweep.model_dump(mode="json"), scenario_hashes(plan.cases[0].scenario, sweep)]
    answers = repeat(plan, partial(_ranked, sweep), about, parallelism)
    if all(isinstance(one, Failure) for one in answers):
        raise SimulationError(f"Every sweep failed. The first: {getattr(answers[0], 'message', '')}")
    notes = pd.DataFrame([{} if isinstance(one, Failure) else one.notes for one in answers])
    if set(notes["elements"].dropna()) != {name_of(elements["id"].tolist())}:
        raise InputError(f"The runs rank different {sweep.of}, so their ranks cannot be pooled. Vary other settings.")
    ranks, losses = np.moveaxis(stacked(answers, (len(elements), 2)), -1, 0)
    ranking = _pooled(elements, ranks, losses)
    leaders = ranking.index[ranking["duration"] == sweep.durations[0]][:TOP]
    totals = notes[["first", "first_loss"]].assign(top_ten_loss=losses[:, leaders].sum(axis=1))
    if len(plan.factors) > 1:
        notable = ranking.index[ranking["top_ten_share"] > 0]
        named = {row: main_driver(drivers_of(plan, "", losses[:, row])) for row in notable}
        ranking.insert(ranking.columns.get_loc("failed_runs"), "driver", [named.get(row, "") for row in ranking.index])
    return Rankings(
        table_of_samples(plan, answers, totals, findings),
        ranking.reset_index(drop=True),
        sweep,
        drivers_of(plan, "top_ten_loss", totals["top_ten_loss"].to_numpy()),
    )
