"""Many rankings of the same elements, and how often each element is near the top."""

from collections.abc import Sequence
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.analysis.studies.batch import Parallelism, Progress, Run, new_findings, spread, table_of_runs
from graphsim.analysis.studies.variants import ModelVariants
from graphsim.analysis.sweep.ranking import Ranking, rank
from graphsim.arrays import Floats
from graphsim.errors import InputError, SimulationError
from graphsim.findings import Finding, Findings
from graphsim.settings.sweep import Sweep

TOP = 10
_KEYS = ["duration", "id"]
_LABELS = ["name", "mode", "km", "sector", "place"]
_TICKS = 100  # Of the progress bar, for each sweep.


def _tell(progress: Progress, sweeps_done: int, sweeps: int, done: int, total: int) -> None:
    progress(sweeps_done * _TICKS + done * _TICKS // max(total, 1), sweeps * _TICKS)


def _met(ranking: Ranking, models: ModelVariants) -> list[Finding]:
    failed = ranking.table[ranking.table["error"].notna()]
    met = [*new_findings(ranking.built, models.base), *ranking.findings]
    if len(failed):
        message = f"Not all could be ranked, so the others may rank too high: {failed['error'].iloc[0]}"
        met.append(Finding("error", message, rows=tuple(failed["id"].unique())))
    return met


def _pooled(elements: gpd.GeoDataFrame, ranks: Floats, losses: Floats) -> gpd.GeoDataFrame:
    """`ranks` and `losses` are sweeps x elements, and NaN where one failed."""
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
    return table.sort_values(list(order), ascending=list(order.values()), ignore_index=True)


def rank_all(
    models: ModelVariants, members: Sequence[Run], sweep: Sweep, parallelism: Parallelism, findings: Findings
) -> tuple[pd.DataFrame, gpd.GeoDataFrame, str]:
    """The table of runs, the pooled ranking, and the column of losses that it goes by.

    The sweeps follow each other, since each one keeps all the workers busy and takes the memory of a whole model.
    """
    elements, rank_by = None, ""
    figures: dict[int, Floats] = {}
    firsts: list[dict[str, object]] = [{} for _ in members]
    met: list[list[Finding]] = [[] for _ in members]
    order = sorted(range(len(members)), key=lambda position: (members[position].seed, members[position].variant))
    for done, position in enumerate(order):
        member, progress = (
            members[position],
            parallelism.progress and partial(_tell, parallelism.progress, done, len(members)),
        )
        try:
            built = models.get(member.variant, member.seed)
            ranking = rank(
                built, member.scenario, sweep, jobs=parallelism.jobs, scheduler=parallelism.scheduler, progress=progress
            )
        except SimulationError:
            raise  # The cluster is gone, for the other sweeps too.
        except Exception as error:
            if done == 0 and isinstance(error, InputError):
                raise
            met[position] = [Finding("error", f"{type(error).__name__}: {error}")]
            continue
        rank_by, table = str(ranking.sweep.rank_by), ranking.table.sort_values(_KEYS, ignore_index=True)
        if elements is None:
            elements = table[[*_KEYS, *(column for column in _LABELS if column in table), "geometry"]]
        elif not elements[_KEYS].equals(table[_KEYS]):
            raise InputError(
                f"The runs rank different {sweep.of}, so their ranks cannot be pooled. Vary other settings."
            )
        figures[position] = table[["rank", rank_by]].to_numpy(np.float64, na_value=np.nan)
        firsts[position] = {"first": ranking.table["id"].iloc[0], "first_loss": ranking.table[rank_by].iloc[0]}
        met[position] = _met(ranking, models)
    if elements is None:
        raise SimulationError(f"Every sweep failed. The first: {met[0][0].message}")
    missing = np.full((len(elements), 2), np.nan)
    stacked = np.array([figures.get(position, missing) for position in range(len(members))])
    runs = table_of_runs([member.labels for member in members], pd.DataFrame(firsts), met, findings)
    return runs, _pooled(elements, stacked[..., 0], stacked[..., 1]), rank_by
