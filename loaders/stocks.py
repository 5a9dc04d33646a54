"""Days of stock by the sector that holds them: a user's table, and the bundled one of manufacturers."""

import csv
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from statistics import mean

from graphsim.loaders.records import read_records
from graphsim.settings.scenario import HolderTable

_NAICS = re.compile(r"(3[123]\d)[0-9A-Z]*")
_ISIC = re.compile(r"[CD]?([123]\d)(?:\d{0,2}[AB]?)(?:[-_T][CD]?([123]\d)\d{0,2})?")


def read_holder_days(source: HolderTable) -> dict[str, float]:
    records = read_records(source, source.columns)
    sectors = records.read("sector")
    days = records.read("days")
    table = dict(zip(sectors, days.tolist(), strict=True))
    records.refuse(abs(sectors.map(table) - days) > 0, "A sector has two different stocks.", "Keep one row.")
    records.check()
    return table


@cache
def _days_by(scheme: str) -> dict[int, float]:
    rows = csv.DictReader((files("graphsim.data") / "manufacturers_stocks.csv").read_text("utf-8").splitlines())
    return {int(code): float(row["days"]) for row in rows for code in row[scheme].split()}


def manufacturers_days(sectors: Iterable[str]) -> dict[str, float]:
    """The bundled days of a model's manufacturing sectors, if all their codes are NAICS, or all are ISIC."""
    codes = {sector: sector.upper() for sector in sectors}
    for scheme, pattern in ("naics", _NAICS), ("isic", _ISIC):
        days = _days_by(scheme)
        matches = {sector: match for sector, code in codes.items() if (match := pattern.fullmatch(code))}
        spans = {
            sector: range(int(match[1]), int(match[match.lastindex or 1]) + 1) for sector, match in matches.items()
        }
        known = {sector: [days[code] for code in span if code in days] for sector, span in spans.items()}
        # A model that numbers a few sectors of its own has none of the food industry that every real one has.
        if len(matches) == len(codes) and any(min(days) in span for span in spans.values()):
            return {sector: mean(values) for sector, values in known.items() if values}
    return {}
