"""The report of a choice of works."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.analysis.protect.study import ProtectionTables
from graphsim.export import palette
from graphsim.export.report.charts import over_amounts
from graphsim.export.report.explorer import Column, explorer
from graphsim.export.report.studies import write_study_page
from graphsim.export.words import TONS, Measure, money

_CLASSES = [
    ("not chosen", palette.SERIES[1], 1.6),
    ("chosen", palette.SERIES[0], 4.0),
    ("chosen, in a package", palette.SERIES[2], 4.0),
]


def _standards(works: pd.DataFrame) -> list[str]:
    pairs = zip(works["return_period"], works["depth"], strict=True)
    return [f"{depth:g} m of water" if np.isnan(years) else f"{years:g}-year event" for years, depth in pairs]


def write_protection_report(study: ProtectionTables, folder: Path) -> None:
    basis, summary, curve = study._basis, study.summary, study.curve
    in_usd = money(summary["money_unit"])
    every = study.candidates.assign(standard=_standards(study.candidates))
    estimated = ~every["alone_simulated"] + 2 * ~every["in_set_simulated"]
    every["estimated"] = np.array(["", "alone", "in the set", "both"])[estimated]
    views = {"chosen": "Chosen", "all": "All candidates"} if len(study.works) else {"all": "All candidates"}
    table = pd.concat([every[every["chosen"]].assign(works="chosen"), every.assign(works="all")], ignore_index=True)
    columns = [
        Column("cost", "Cost", in_usd),
        Column("avoided_in_set", "Avoids a year, in the set", in_usd),
        Column("avoided_alone", "Avoids a year, alone", in_usd),
        Column("chosen_share", "Chosen in the repeats", Measure("%", 100)),
        Column("package", "Package", Measure(""), ascending=True),
        Column("wet_km", "Wet", Measure("km")),
        Column("baseline_tons", f"Carries a {summary['step']}", TONS),
        Column("standard", "Withstands"),
        Column("estimated", "Estimated"),
    ]
    mapped = explorer(
        table,
        basis.network,
        basis.built,
        view="works",
        views=views,
        columns=[column for column in columns if column.key in table and table[column.key].dropna().any()],
        classes=((table["chosen"] * (1 + table["package"].notna())).to_numpy(np.int64), _CLASSES),
        legend="Works",
    )
    # All works can cost so much more than the budget that the part which matters would not show.
    near = curve[curve["budget"] <= 3 * summary["budget"]].drop_duplicates("cost")
    factor, unit = in_usd.scale(near["cost"].max())
    spent = np.r_[0.0, near["cost"]] * factor
    lines = {"Benefit": np.r_[0.0, near["benefit"]] * factor, "Cost": spent}
    chart = over_amounts(f"Benefit over {summary['years']} years", unit, "Spent", spent, lines)
    standards = list(dict.fromkeys(_standards(study.works)))
    write_study_page(study, folder, "protection.html", mapped, chart=chart, standards=standards)
