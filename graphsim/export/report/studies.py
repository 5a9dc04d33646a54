"""The reports of a hazard study, a comparison and an ensemble."""

from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from graphsim.analysis.studies.tables import ComparisonTables, EnsembleTables, HazardTables, Study
from graphsim.arrays import Ints
from graphsim.engine.measures import LOSS_LABELS
from graphsim.export import palette
from graphsim.export.report.assumptions import assumptions, planned_in_words
from graphsim.export.report.charts import Axis, Chart, over_time
from graphsim.export.report.explorer import Classes, Column, by_size, explorer
from graphsim.export.report.page import write_page
from graphsim.export.report.ranking import figure_name, noun_of
from graphsim.export.timeseries import Panel, last_notable
from graphsim.export.words import TONS, Measure, counted, measure_of, money, names_of
from graphsim.jsonable import jsonable
from graphsim.loaders.hashes import joined_hashes
from graphsim.settings.sweep import Sweep
from graphsim.units import rounded
from graphsim.yardstick import yardstick_of

_KM, _COUNT, _SHARE = Measure("km"), Measure(""), Measure("%", 100)
_MOST_CASES = 40


def write_study_page(
    study: Study, folder: Path, template: str, mapped: tuple[dict[str, Any], dict[str, Any]] | None, **context: Any
) -> None:
    basis, summary = study._basis, study.summary
    data, about_map = mapped or ({}, None)
    rests_on = assumptions(basis.built, basis.scenario if summary["runs"] else None, study.findings, summary["draws"])
    rests_on["sources"] = joined_hashes(rests_on["sources"], basis.hashes)
    in_usd = money(summary["money_unit"] or 1)
    yardstick = yardstick_of(summary["valued"])
    shared = {
        "summary": summary,
        "money": in_usd,
        "tons": TONS,
        "loss_labels": LOSS_LABELS,
        "yardstick": yardstick,
        "lost": measure_of(yardstick.headline, in_usd.size),
        "disruptions": [planned_in_words(hit, summary["step"], in_usd) for hit in basis.scenario.disruptions]
        + [(table.path.name, "the shocks of this table") for table in basis.scenario.shocks],
        "assumptions": rests_on,
    }
    write_page(folder, template, "explorer.js" if mapped else None, data, explorer=about_map, **shared, **context)


def _by_intensity(table: pd.DataFrame) -> tuple[Ints, Classes]:
    values, wet = table["intensity"].to_numpy(np.float64), (table["status"] == "exposed").to_numpy()
    levels = np.unique(values[np.isfinite(values)])
    if len(levels) > 5:
        scale = palette.RankScale.of(values)
        classes = scale.classes(rounded)
    else:
        scale = palette.RankScale(tuple(levels[1:]))
        classes = list(zip(map(rounded, levels), scale.colours, scale.widths, strict=False))
    unrated = [("not covered by the map", palette.SERIES[1], 1.2), ("exposed", palette.SERIES[2], 2.6)]
    return np.where(np.isfinite(values), 2 + np.searchsorted(scale.breaks, values, "right"), wet), unrated + classes


def write_hazard_report(study: HazardTables, folder: Path) -> None:
    basis, events = study._basis, study.events
    parts = [study.edges, study.firms.assign(mode="firm")] if len(study.firms) else [study.edges]
    table = pd.concat(parts, ignore_index=True)
    table = table.assign(dry=table["status"] != "exposed", status=table["status"].str.replace("_", " "))
    keys = [key for key in ("dry", "baseline_tons", "output", "exposed_km") if key in table]
    table = table.sort_values(keys, ascending=[key == "dry" for key in keys], kind="stable")
    columns = [
        Column("intensity", "Depth or class", _COUNT),
        Column("exposed_km", "Exposed", _KM),
        Column("not_covered_km", "Not covered", _KM),
        Column("baseline_tons", f"Carries a {study.summary['step']}", TONS),
        Column("output", "Output a year", money(study.summary["money_unit"] or 1)),
        Column("effect", "Effect"),
    ]
    mapped = len(table) and explorer(
        table,
        basis.network,
        basis.built,
        view="event",
        views={event: str(event) for event in events["event"]},
        columns=[column for column in columns if column.key in table and table[column.key].dropna().any()],
        classes=_by_intensity(table),
        legend="Depth or class",
        first=len(events) - 1,
    )
    rows = jsonable(events)
    write_study_page(
        study, folder, "hazard.html", mapped or None, events=rows, worst=rows[int(events["exposed_km"].argmax())]
    )


def write_comparison_report(study: ComparisonTables, folder: Path) -> None:
    basis, edges = study._basis, study.edges
    baseline, *options = jsonable(study.interventions)
    mapped = len(edges) and explorer(
        edges,
        basis.network,
        basis.built,
        view="intervention",
        views={name: name for name in edges["intervention"]},
        columns=[Column("km", "Length", _KM), Column("change", "Change")],
        classes=(
            (edges["change"] == "added").to_numpy(np.int64),
            [("protected", palette.SERIES[0], 3.5), ("added", palette.SERIES[2], 3.5)],
        ),
        legend="Segments",
    )
    table = study.interventions.set_index("intervention")
    gains = {
        key: list(table.loc[table[key] > 0, key].sort_values(ascending=False, kind="stable").items())
        for key in ("loss_avoided", "benefit_cost_ratio")
    }
    context = {"baseline": baseline, "options": options, "gains": gains, "number": _COUNT}
    write_study_page(study, folder, "comparison.html", mapped or None, **context)


def _write_sweep_report(study: EnsembleTables, table: pd.DataFrame, folder: Path) -> None:
    basis, summary = study._basis, study.summary
    sweep, measure = cast(Sweep, basis.settings["sweep"]), measure_of(summary["rank_by"], summary["money_unit"])
    name, durations = figure_name(summary["rank_by"]), sorted(set(table["duration"]))
    spread = {"loss_mean": f"{name}, mean", "loss_p05": "5th percentile", "loss_p95": "95th percentile"}
    ranks = {"median_rank": "Median rank", "best_rank": "Best rank", "worst_rank": "Worst rank"}
    mapped = explorer(
        table,
        basis.network,
        basis.built,
        view="duration",
        views={duration: counted(duration, summary["step"]) for duration in durations},
        columns=[
            Column("top_ten_share", "In the top ten", _SHARE, "failed"),
            *(Column(key, label, measure, "failed") for key, label in spread.items()),
            *(Column(key, label, _COUNT, ascending=True) for key, label in ranks.items()),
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


def _spread_over_time(study: EnsembleTables, labels: list[str], measure: Measure) -> Chart | None:
    table, step = study.timeseries.dropna(subset="median"), study.summary["step"]
    if table.empty or table["case"].nunique() > len(palette.SERIES):
        return None
    if len(labels) == 1:
        names = {"median": "Median", "p05": "5th percentile", "p95": "95th percentile"}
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
    column = yardstick_of(summary["valued"]).headline
    measure = measure_of(column, summary["money_unit"])
    cases = jsonable(study.quantiles[study.quantiles["figure"] == column])
    labels = [", ".join(f"{key} = {case[key]}" for key in summary["varied"]) or "All runs" for case in cases]
    losses = study.runs[column]
    factor, unit = measure.scale(losses.abs().fillna(0).max())
    rows = [
        case | {"label": label, "losses": losses[study.runs["case"] == case["case"]].dropna().tolist()}
        for case, label in zip(cases[:_MOST_CASES], labels, strict=False)
    ]
    write_study_page(
        study,
        folder,
        "ensemble.html",
        None,
        measure=measure,
        overall=None if losses.isna().any() else losses.quantile([0, 0.05, 0.5, 0.95, 1]).tolist(),
        mean=losses.mean(),
        cases=rows,
        scale={"axis": Axis.over(losses.fillna(0).to_numpy() * factor), "factor": factor, "unit": unit},
        chart=_spread_over_time(study, labels, measure) if column == "total_loss" else None,
        parts_of_loss=jsonable(study.quantiles) if column == "total_loss" and len(cases) == 1 else [],
    )
