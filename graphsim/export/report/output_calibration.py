"""The report of a run held against observed output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.analysis.calibration.output import OutputTables
from graphsim.export import palette
from graphsim.export.report.assumptions import assumptions
from graphsim.export.report.charts import Axis, Chart, over_time
from graphsim.export.report.page import write_page
from graphsim.export.timeseries import Panel
from graphsim.jsonable import jsonable

_LINES = {"observed": "Observed", "modelled": "This run", "direct": "Direct shock alone"}
_COLOURS = (palette.INK, palette.SERIES[0], palette.SERIES[2])
_MOST_CHARTS = 12
_MOST_LABELS = 4


@dataclass(frozen=True)
class _Periods(Axis):
    names: Sequence[str] = ()

    @property
    def labels(self) -> list[tuple[float, str]]:
        every = -(-len(self.names) // _MOST_LABELS)
        return [(float(self.place(at)), self.names[at]) for at in range(0, len(self.names), every)]


def _chart(title: str, rows: pd.DataFrame, time: str) -> Chart:
    """A point for each period that was observed."""
    names = [str(moment) for moment in rows[time]]
    lines = {label: rows[column].to_numpy() for column, label in _LINES.items()}
    chart = over_time(Panel(title, "% against normal", lines), time)
    readings = [
        (left, width, text.replace(f"{time.capitalize()} {at},", f"{names[at]},", 1))
        for at, (left, width, text) in enumerate(chart.readings)
    ]
    shapes = [
        (label, colour, path, filled) for (label, _, path, filled), colour in zip(chart.shapes, _COLOURS, strict=True)
    ]
    x = _Periods(chart.x.low, chart.x.high, chart.x.ticks, names)
    return replace(
        chart, x=x, shapes=shapes, x_title="first day of the period" if time == "date" else time, readings=readings
    )


def write_output_report(study: OutputTables, folder: Path, fitted_files: Sequence[str]) -> None:
    time = str(study.periods.columns[0])
    sectors = study.sectors.assign(part=study.sectors["weight"] * study.sectors["modelled_error"] ** 2)
    sectors = sectors.sort_values("part", ascending=False, kind="stable")
    shown = sectors["sector"].head(_MOST_CHARTS) if len(sectors) > 1 else []
    by_sector = ((name, study.output[study.output["sector"] == name]) for name in shown)
    whole = "All that is scored" if len(sectors) > 1 else sectors["sector"].iloc[0]
    write_page(
        folder,
        "output_calibration.html",
        None,
        {},
        summary=study.summary,
        time=time,
        fitted_files=fitted_files,
        total=_chart(whole, study.periods, time) if len(study.periods) > 1 else None,
        charts=[_chart(name, rows, time) for name, rows in by_sector if len(rows) > 1],
        periods=jsonable(study.periods),
        sectors=jsonable(sectors),
        nearer=int(np.sum(sectors["modelled_error"] < sectors["direct_error"] - 0.05)),
        assumptions=assumptions(study._built, study._scenario, study.findings),
    )
