"""The bundled type, value per ton and decay with distance of ISIC Rev. 4 sectors."""

import csv
import re
from functools import cache
from importlib.resources import files
from statistics import fmean, geometric_mean
from typing import Any


@cache
def _groups(name: str = "isic_sectors.csv") -> list[dict[str, str]]:
    return list(csv.DictReader((files("graphsim.data") / name).read_text("utf-8").splitlines()))


def _covered(code: str) -> list[dict[str, str]]:
    """The rows that a code such as `C20`, `D10T12`, `C31_C32`, `D24A`, `D302T309` or `R_S` spans."""
    if sections := re.fullmatch(r"([A-U])(?:[-_T]([A-U]))?", code):
        return [row for row in _groups() if sections[1] <= row["section"] <= (sections[2] or sections[1])]
    match = re.fullmatch(r"([A-U]?)(\d\d)\d{0,2}[AB]?(?:[-_T][A-U]?(\d\d)\d{0,2})?", code)
    if not match:
        return []
    first, last = int(match[2]), int(match[3] or match[2])
    rows = [row for row in _groups() if int(row["first"]) <= last and first <= int(row["last"])]
    # The OECD writes D for "division". Any other letter that is not the section's betrays another classification.
    return rows if rows and match[1] in ("", "D", rows[0]["section"]) else []


def _mean_by_tons(rows: list[dict[str, str]], column: str) -> float:
    tons = [float(row["us_million_tons"]) for row in rows]
    return float(f"{fmean([float(row[column]) for row in rows], tons):.3g}")


def isic_sector(code: str) -> dict[str, Any]:
    """`name`, `type` and, for goods, `usd_per_ton`, `cargo` and `usual_decay`; nothing for a code that is not ISIC."""
    rows = _covered(code.upper())
    if not rows:
        return {}
    goods = [row for row in rows if row["usd_per_ton"]]
    main = (goods or rows)[0]
    facts: dict[str, Any] = {"name": "; ".join(row["name"] for row in rows), "type": main["type"]}
    if goods:
        facts["usd_per_ton"] = _mean_by_tons(goods, "usd_per_ton")
        facts["cargo"] = main["cargo"]
        # The hauls are those of a large country. The decay that gives them there serves a country of any size.
        facts["usual_decay"] = _mean_by_tons(goods, "distance_decay")
    return facts


def first_released_goods(code: str) -> dict[str, Any]:
    """The `usd_per_ton` and `cargo` that release 0.1 gave a sector of goods, which its checkpoints rest on."""
    divisions = {row["first"] for row in _covered(code.upper())}
    goods = [row for row in _groups("isic_first_release.csv") if row["first"] in divisions]
    value = geometric_mean(float(row["usd_per_ton"]) for row in goods)
    return {"usd_per_ton": float(f"{value:.2g}"), "cargo": goods[0]["cargo"]}
