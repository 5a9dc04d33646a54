"""The report of a search for the worst sets."""

from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from graphsim.analysis.worst.study import WorstTables
from graphsim.export.report.explorer import Column, by_size, explorer
from graphsim.export.report.ranking import figure_name, noun_of
from graphsim.export.report.studies import write_study_page
from graphsim.export.words import TONS, Measure, measure_of
from graphsim.jsonable import jsonable
from graphsim.settings.sweep import Sweep

_VIEWS = {"worst": "Dearest", "interacting": "Most above their parts"}


def write_worst_report(study: WorstTables, folder: Path) -> None:
    basis, summary = study._basis, study.summary
    figure = summary["figure"]
    measure = measure_of(figure, summary["money_unit"])
    shown = ["interacting"] if summary["by_excess"] else ["worst", *["interacting"] * bool(len(study.interacting))]
    tables = [study.worst, study.interacting]
    table = pd.concat([one.assign(sets=view) for view, one in zip(shown, tables, strict=False)], ignore_index=True)
    columns = [
        Column("rank", "Rank", Measure(""), ascending=True),
        Column(figure, f"{figure_name(figure)} together", measure, "failed"),
        Column("sum_of_parts", "Sum apart", measure),
        Column("excess", "Excess", measure),
        *[Column("cut_off_tons", f"Cut off a {summary['step']}", TONS)] * bool(table["cut_off_tons"].any()),
    ]
    mapped = explorer(
        table,
        basis.network,
        basis.built,
        view="sets",
        views={view: _VIEWS[view] for view in shown},
        columns=columns,
        classes=by_size(table[figure].to_numpy(np.float64), measure),
        legend=f"{figure_name(figure)} if all of the set fail",
    )
    write_study_page(
        study,
        folder,
        "worst.html",
        mapped,
        measure=measure,
        noun=noun_of(cast(Sweep, basis.settings["sweep"])),
        leader=summary["worst"][0],
        hidden=next(iter(jsonable(study.interacting)), None),
    )
