"""Writing tables and plain data."""

import json
from pathlib import Path

import pandas as pd

# Coordinates, such as a node's id, start with a minus but hold nothing that a spreadsheet could call.
_FORMULA = r"^(?![-+]?[\d.]+(?:,[-+]?[\d.]+)?$)(?=\s*[-+=@]|[\t\r])"


def _as_text(values: pd.Series) -> pd.Series:
    formula = values.astype(object).map(lambda value: value if isinstance(value, str) else "").astype(object)
    return values.astype(object).where(~formula.str.contains(_FORMULA), "'" + formula)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Geometry is left out."""
    table = pd.DataFrame(table).drop(columns="geometry", errors="ignore")
    for column in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        table[column] = _as_text(table[column])
    header = _as_text(pd.Series(table.columns, dtype=object)).tolist()
    table.to_csv(path, index=False, header=header, encoding="utf-8", lineterminator="\n")


def records(table: pd.DataFrame) -> list[dict[str, object]]:
    """A table as a list of objects fit for JSON: what is missing or infinite is None."""
    table = pd.DataFrame(table).drop(columns="geometry", errors="ignore").replace([float("inf"), -float("inf")], None)
    rows: list[dict[str, object]] = table.astype(object).where(table.notna(), None).to_dict("records")
    return rows


def write_json(value: object, path: Path) -> None:
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")
