"""The reports of a hazard study and a comparison, and what the page of every study has."""

from pathlib import Path
from typing import Any

import numpy as np

from graphsim.analysis.studies.tables import ComparisonTables, Study
from graphsim.engine.measures import LOSS_LABELS
from graphsim.export import palette
from graphsim.export.report.assumptions import assumptions
from graphsim.export.report.explorer import Column, explorer
from graphsim.export.report.page import write_page
from graphsim.export.report.uncertainty import disruptions_in_words, repeats
from graphsim.export.words import TONS, Measure, measure_of, money
from graphsim.jsonable import jsonable
from graphsim.loaders.hashes import joined_hashes
from graphsim.yardstick import yardstick_of

_KM, _COUNT = Measure("km"), Measure("")


def write_study_page(
    study: Study, folder: Path, template: str, mapped: tuple[dict[str, Any], dict[str, Any]] | None, **context: Any
) -> None:
    basis, summary = study._basis, study.summary
    data, about_map = mapped or ({}, None)
    rests_on = assumptions(basis.built, basis.scenario if summary["runs"] else None, study.findings, summary["draws"])
    rests_on["sources"] = joined_hashes(rests_on["sources"], basis.hashes)
    if any(one["name"] != "seed" for one in summary.get("uncertainty", {}).get("varied", ())):
        varied = "The statements below have the settings as they were given, before any was varied."
        rests_on["statements"] = {"Varied": varied} | rests_on["statements"]
    in_usd = money(summary["money_unit"] or 1)
    yardstick = yardstick_of(summary)
    shared = {
        "summary": summary,
        "money": in_usd,
        "tons": TONS,
        "loss_labels": LOSS_LABELS,
        "yardstick": yardstick,
        "lost": measure_of(yardstick.headline, in_usd.size),
        "disruptions": disruptions_in_words(study, in_usd),
        "repeats": repeats(study),
        "assumptions": rests_on,
    }
    write_page(folder, template, "explorer.js" if mapped else None, data, explorer=about_map, **shared, **context)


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
