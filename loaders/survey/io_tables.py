"""The layout of an input-output table, and a first guess at what its sectors make."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from graphsim.findings import Findings
from graphsim.loaders.formats.grids import ALL, HEAD_ROWS
from graphsim.loaders.formats.tables import read_grid
from graphsim.loaders.isic import isic_sector
from graphsim.settings.economy import TableFile

# Words, and the ISIC divisions whose bundled values stand in for them. The first that fits is the one.
_DIVISIONS = {
    r"whole ?sale|retail|\btrade|commerce|\btrd\b": "46",
    r"(?<!non.)servic|\bse?rv?\b|\bsvc|financ|bank|insur|estate|educat|health|hotel|restaur|accomm|admin|public|"
    r"govern|telecom|communic|inform|research|touris|repair|profession|tertiary": "69",
    r"vehicle|\bcars?\b|\bauto|transport equip": "29",
    r"transport|logist|freight|shipping|warehous|\btra?n?s?p\b": "49",
    r"electricity|utilit|\bpower\b|\bwater\b|energy|\bele?c?\b|\buti": "35",
    r"construct|building|\bcon?s?\b": "41",
    r"food|bever|drink|\bmill|bak(e|ing)|\bmeat|dairy|sugar|tobacco": "10",
    r"forest|logging": "02",
    r"\bfish": "03",
    r"\bagr|\bfarm|crop|livestock|grain|wheat|\brice|cattle|primary": "01",
    r"refin|petroleum|\bfuel": "19",
    r"\boil\b|\bgas\b|crude": "06",
    r"\bmin(e|es|ing)?\b|quarr|\bcoal|\bores?\b|extract": "05T08",
    r"textil|cloth|apparel|garment|leather": "13T15",
    r"wood|timber|paper|print": "16T17",
    r"pharma": "21",
    r"chemi|fertil": "20",
    r"plastic|rubber": "22",
    r"cement|glass|ceramic|mineral|brick": "23",
    r"steel|metal|\biron\b": "24T25",
    r"electron|comput|electrical": "26T27",
    r"machin|equipment": "28",
}
_NAICS = {"111|11$": "01", "113": "02", "211": "06", "21": "05T08", "22": "35", "23": "41", "31[12]": "10"}
_NAICS |= {
    "31[3-6]": "13T15",
    "32[1-3]": "16T17",
    "324": "19",
    "325": "20",
    "326": "22",
    "327": "23",
    "33[12]": "24T25",
}
_NAICS |= {
    "333": "28",
    "33[45]": "26T27",
    "336": "29",
    "33[79]": "31T32",
    "4[2-5A]": "46",
    "4[89]": "49",
    "[5-9GHO]": "69",
}
_FACTORIES = r"manufact|\bman\b|\bmf?g\b|industr|factor|goods|secondary"
UNKNOWN_USD_PER_TON = 1500
NO_CLUE = "no clue"


def io_format(path: Path) -> str | None:
    """The layout in which the same labels head both rows and columns, if there is one."""
    grid = Findings().attempt(
        read_grid, TableFile(path=path), ("Year", "Code", "Origin", "final_demand", "exports", "HFCE")
    )
    if grid is None or len(grid.columns) < 3:
        return None
    head = [{cell.casefold() for cell in row} - {""} for row in grid.cells(slice(HEAD_ROWS)).tolist()]
    if any({"code", "origin"} <= row for row in head):
        return "wiod"
    first, second = ([cell.casefold() for cell in grid.cells(ALL, column)] for column in (0, 1))
    if sum(bool(re.match(r"(ttl|dom)_\w|[a-z]{3}_[a-z]?\d\d", cell)) for cell in first) > len(first) / 4:
        return "oecd"
    labels = [{cell for cell in column if re.search(r"[^\d\s.,-]|^0\d", cell)} for column in (first, second)]
    across = [{cell.casefold() for cell in row[2:]} - {""} for row in grid.cells(slice(HEAD_ROWS)).tolist()]
    if any(len(row & labels[1]) > len(labels[1]) / 3 for row in across):
        return "mrio"
    own = [{cell.casefold() for cell in row[1:]} - {""} for row in grid.cells(slice(HEAD_ROWS)).tolist()]
    return "table" if any(len(row & set(first)) >= max(len(row) / 4, 1) and len(row) > 2 for row in own) else None


def are_isic(codes: Collection[str]) -> bool:
    """Bare numbers and letters are any table's codes, unless they start as ISIC's do."""
    telling = any(re.match(r"[A-U]\d\d|0[1-9]", code.upper()) for code in codes) or len(codes) > 14
    return telling and all(map(isic_sector, codes))


def guessed_sectors(codes: Collection[str]) -> list[dict[str, Any]]:
    """Rows for a table of sectors, each with what its guess rests on."""
    naics = any(re.fullmatch(r"111CA|311FT|111200", code) for code in codes)
    rows = []
    for code in codes:
        words = re.sub(r"[\W_]+", " ", code.casefold())
        patterns = (_NAICS if naics else _DIVISIONS).items()
        division = next(
            (isic for sign, isic in patterns if (re.match(sign, code) if naics else re.search(sign, words))), ""
        )
        facts = isic_sector(division) if division else {}
        if facts:
            clue = f"like: {facts['name']}"
        else:
            facts = {"type": "manufacturing", "usd_per_ton": UNKNOWN_USD_PER_TON}
            clue = "like: factories" if re.search(_FACTORIES, words) else NO_CLUE
        rows.append({"sector": code, "type": facts["type"], "usd_per_ton": facts.get("usd_per_ton", ""), "guess": clue})
    return rows
