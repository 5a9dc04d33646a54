"""Writing tables and plain data."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# Coordinates, such as a node's id, start with a minus but hold nothing that a spreadsheet could call.
_FORMULA = re.compile(r"(?![-+]?[\d.]+(,[-+]?[\d.]+)?$)(\s*[-+=@]|[\t\r])")


def _as_text(value: object) -> object:
    if isinstance(value, list | tuple | np.ndarray):
        value = "|".join(map(str, value))
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Geometry is left out."""
    table = pd.DataFrame(table).drop(columns="geometry", errors="ignore")
    for column in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        table[column] = table[column].astype(object).map(_as_text)
    header = [_as_text(column) for column in table.columns]
    table.to_csv(path, index=False, header=header, encoding="utf-8", lineterminator="\n")


def _plain(value: object) -> object:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return _plain(value.item())
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    return value if isinstance(value, str | int | dict) else str(value)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table as a list of objects fit for JSON: what is missing or infinite is None."""
    rows = pd.DataFrame(table).drop(columns="geometry", errors="ignore").to_dict("records")
    return [{column: _plain(value) for column, value in row.items()} for row in rows]


def write_json(value: object, path: Path) -> None:
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")
