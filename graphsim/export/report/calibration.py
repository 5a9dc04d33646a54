"""The report of a calibration."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphsim.analysis.calibration.study import CalibrationTables
from graphsim.export import palette
from graphsim.export.report.assumptions import assumptions
from graphsim.export.report.explorer import Column, explorer
from graphsim.export.report.page import write_page
from graphsim.export.words import TONS, Measure
from graphsim.jsonable import jsonable
from graphsim.units import rounded

_RATIO_BREAKS = (1 / 3, 1 / 1.5, 1.5, 3)
_RATIO_LABELS = ("under a third", "a third to two thirds", "within a factor of 1.5", "1.5 to 3 times", "over 3 times")
_RATIO_WIDTHS = (2.4, 1.8, 1.4, 1.8, 2.4)
_MOST_DOTS = 5_000
_MOST_FLOWS_MAPPED = 300
_MOST_DECADES = 6


@dataclass(frozen=True)
class Scatter:
    """Dots in a square of 100 by 100, with one logarithmic scale for both axes."""

    title: str
    path: str
    ticks: list[tuple[float, str]]


def scatter(title: str, table: pd.DataFrame, column: str) -> Scatter:
    """Figures below the scale, as zeros are, lie on its edge."""
    shown = table.iloc[:: len(table) // _MOST_DOTS + 1]
    figures = table[["observed", "modelled", "gravity"]].to_numpy()
    high = int(np.floor(np.log10(figures.max()))) + 1
    low = max(int(np.floor(np.log10(table["observed"][table["observed"] > 0].min()))), high - _MOST_DECADES)
    x, y = (100 * (np.log10(shown[name].clip(lower=10.0**low)) - low) / (high - low) for name in ("observed", column))
    path = "".join(f"M{left:.1f},{100 - up:.1f}h.01" for left, up in zip(x, y, strict=True))
    ticks = [(100 * (power - low) / (high - low), _short(10.0**power)) for power in range(low, high + 1)]
    return Scatter(title, path, ticks)


def _short(value: float) -> str:
    size, suffix = next((step for step in ((1e9, "bn"), (1e6, "m"), (1e3, "k")) if value >= step[0]), (1.0, ""))
    return rounded(value / size) + suffix


def _map(study: CalibrationTables, tables: dict[str, pd.DataFrame]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The rows that are furthest off come first. All flows together would be a tangle, so only the largest show."""
    parts = []
    for kind, table in tables.items():
        if kind == "flows":
            table = table.loc[table[["observed", "modelled"]].max(axis=1).nlargest(_MOST_FLOWS_MAPPED).index]
        gap = (table["modelled"] - table["observed"]).abs()
        parts.append(table.loc[gap.sort_values(ascending=False, kind="stable").index].assign(observations=kind))
    table = pd.concat(parts, ignore_index=True).drop(columns="mode", errors="ignore")
    table["ratio"] = (table["modelled"] / table["observed"]).mask(table["modelled"] == table["observed"], 1.0)
    classes = list(zip(_RATIO_LABELS, palette.CHANGE_CLASSES.values(), _RATIO_WIDTHS, strict=True))
    figure = Measure("")
    return explorer(
        table.assign(ratio=table["ratio"].replace(np.inf, np.nan)),
        study._built.transport,
        study._built,
        view="observations",
        views={kind: kind if kind == "counts" else "the largest flows" for kind in tables},
        columns=[
            Column("region", "Region"),
            Column("observed", "Observed", figure),
            Column("modelled", "Modelled", figure),
            Column("gravity", "Gravity", figure),
            Column("ratio", "Modelled / observed", figure),
            Column("modelled_tons", "Modelled a year", TONS),
        ],
        classes=(np.searchsorted(_RATIO_BREAKS, table["ratio"]), classes),
        legend="Modelled, against observed",
    )


def write_calibration_report(study: CalibrationTables, folder: Path, *, with_model: bool) -> None:
    tables = {kind: table for kind in ("counts", "flows") if (table := getattr(study, kind)) is not None}
    data, context = _map(study, tables) if tables else ({}, None)
    regions = {}
    for kind in tables:
        scores = study.scores[study.scores["observation"] == kind]
        regions[kind] = [
            {"region": region, "observations": int(rows["observations"].iloc[0])}
            | jsonable(rows.set_index("model")["rank_correlation"].to_dict())
            for region, rows in list(scores.groupby("region", sort=False))[1:]
        ]
    write_page(
        folder,
        "calibration.html",
        "explorer.js" if tables else None,
        data,
        explorer=context,
        summary=study.summary,
        with_model=with_model,
        regions=regions,
        scatters={
            kind: [scatter("This model", table, "modelled"), scatter("Gravity", table, "gravity")]
            for kind, table in tables.items()
        },
        ton_km=Measure("ton-km"),
        tons=TONS,
        assumptions=assumptions(study._built, None, study.findings),
    )
