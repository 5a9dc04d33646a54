"""Writing tables and plain data."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.text import as_text

# Ids made of coordinates, such as -95.3,29.7:rail, start with a minus but hold nothing that a spreadsheet could call.
_FORMULA = re.compile(r"(?![-+]?[\d.]+(,[-+]?[\d.]+(#\d+)?(:\w+)?(#\d+)?)?$)(\s*[-+=@]|[\t\r])")


def _harmless(value: object) -> object:
    if isinstance(value, list | tuple | np.ndarray):
        value = "|".join(map(as_text, value))
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Geometry is left out."""
    table = pd.DataFrame(table).drop(columns="geometry", errors="ignore")
    for column in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        table[column] = table[column].astype(object).map(_harmless)
    header = [_harmless(column) for column in table.columns]
    table.to_csv(path, index=False, header=header, encoding="utf-8", lineterminator="\n")


def write_json(value: object, path: Path) -> None:
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")
