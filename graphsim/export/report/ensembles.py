"""The reports of an ensemble of runs, and of an ensemble of rankings."""

from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from graphsim.analysis.studies.tables import EnsembleTables
from graphsim.export import palette
from graphsim.export.report.charts import Chart, over_time
from graphsim.export.report.explorer import Column, by_size, explorer
from graphsim.export.report.ranking import figure_name, noun_of
from graphsim.export.report.studies import write_study_page
from graphsim.export.report.uncertainty import dots
from graphsim.export.timeseries import Panel, last_notable
from graphsim.export.words import Measure, lasting, measure_of, names_of
from graphsim.jsonable import jsonable
from graphsim.settings.ensemble import Ensemble
from graphsim.settings.sweep import Sweep
from graphsim.yardstick import yardstick_of

_RANK = Measure("")
_SHARE = Measure("%", 100)


def _band(study: EnsembleTables) -> dict[str, str]:
    """The two statistics around the median that the number of runs can bear."""
    if study.summary["uncertainty"]["percentiles"]:
        return {"p05": "5th percentile", "p95": "95th percentile"}
    return {"min": "Lowest", "max": "Highest"}


def _write_sweep_report(study: EnsembleTables, table: pd.DataFrame, folder: Path) -> None:
    basis, summary = study._basis, study.summary
    sweep, measure = cast(Sweep, basis.settings["sweep"]), measure_of(summary["rank_by"], summary["money_unit"])
    name, durations = figure_name(summary["rank_by"]), sorted(set(table["duration"]))
    spread = {"loss_mean": f"{name}, mean"} | {f"loss_{key}": label for key, label in _band(study).items()}
    ranks = {"median_rank": "Median rank", "best_rank": "Best rank", "worst_rank": "Worst rank"}
    mapped = explorer(
        table,
        basis.network,
        basis.built,
        view="duration",
        views={duration: lasting(duration, summary["step"]) for duration in durations},
        columns=[
            Column("top_ten_share", "In the top ten", _SHARE, "failed"),
            *(Column(key, label, measure, "failed") for key, label in spread.items()),
            *(Column(key, label, _RANK, ascending=True) for key, label in ranks.items()),
            *[Column("driver", "Depends most on")] * ("driver" in table and bool(table["driver"].ne("").any())),
        ],
        classes=by_size(table["loss_mean"].to_numpy(np.float64), measure),
        legend=f"Mean {name.lower()} if it fails",
    )
    shares = table.loc[table["duration"] == durations[0], "top_ten_share"]
    context = {"leader": jsonable(table.head(1))[0] | {"name": names_of(table.head(1))[0]}, "noun": noun_of(sweep)}
    counts = {"always": int((shares == 1).sum()), "sometimes": int((shares > 0).sum()), "ranked": len(shares)}
    write_study_page(
        study, folder, "sweep_ensemble.html", mapped, measure=measure, figure=name.lower(), **context, **counts
    )


def _spread_over_time(study: EnsembleTables, measure: Measure) -> Chart | None:
    table, step = study.timeseries.dropna(subset="median"), study.summary["step"]
    labels = study.summary["uncertainty"]["cases"]
    if table.empty or table["case"].nunique() > len(palette.SERIES):
        return None
    if len(labels) == 1:
        names = {"median": "Median", **_band(study)}
        series = table.set_index("step")[list(names)].rename(columns=names)
    else:
        series = table.pivot(index="step", columns="case", values="median").ffill().rename(columns=labels.__getitem__)
    series = series.iloc[: last_notable(series.abs().max(axis=1).to_numpy()) + 3]
    factor, unit = measure.scale(series.to_numpy().max())
    lines = {str(label): values.to_numpy() * factor for label, values in series.items()}
    return over_time(Panel("Loss" if len(labels) == 1 else "Median loss", f"{unit} a {step}", lines), step)


def write_ensemble_report(study: EnsembleTables, folder: Path) -> None:
    if study.ranking is not None:
        return _write_sweep_report(study, study.ranking, folder)
    summary = study.summary
    column = yardstick_of(summary).headline
    measure = measure_of(column, summary["money_unit"])
    losses, single = study.runs[column], summary["cases"] == 1
    write_study_page(
        study,
        folder,
        "ensemble.html",
        None,
        measure=measure,
        overall=None if losses.isna().any() else losses.quantile([0, 0.05, 0.5, 0.95, 1]).tolist(),
        mean=losses.mean(),
        band=_band(study),
        shocks=cast(Ensemble, study._basis.settings["ensemble"]).shocks,
        dots=dots(summary["uncertainty"], losses.to_numpy(), measure),
        chart=_spread_over_time(study, measure) if column == "total_loss" else None,
        parts_of_loss=jsonable(study.quantiles) if column == "total_loss" and single else [],
    )
