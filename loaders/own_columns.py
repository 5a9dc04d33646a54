"""Users' own columns, which change no result, and serve selectors, exports and queries."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from graphsim.errors import listing
from graphsim.findings import Findings
from graphsim.loaders.formats.tables import has_no_types
from graphsim.loaders.numbers import looks_numeric, parse_column
from graphsim.loaders.records import Records
from graphsim.text import column_text

# 01, +32, 12E3 and (5) could be read as numbers, and a double would drop a sixteenth digit.
_CODE = r"-?0\d.*|[+(].*|\d+[eE]\d+|-?\d{16,}"
_FIRST_ROWS = 100
_NO_VALUE = ("n/a", "#n/a", "na", "nan", "null")


def own_column(records: Records, name: str) -> pd.Series:
    """With the type that its file gives it. Where a file has no types, a column of nothing but numbers is numeric."""
    column = records.table[name]
    if has_no_types(records.file) and name in records.others():
        return _as_numbers(column, records)
    # Other rows will lack the column, and beside a gap a plain whole number would become a float.
    return column.convert_dtypes() if column.dtype.kind in "iu" else column


def _without_gaps(cells: pd.Series) -> pd.Series:
    text = column_text(cells)
    return text.mask(text.str.casefold().isin(_NO_VALUE), "")


def _as_numbers(column: pd.Series, records: Records) -> pd.Series:
    for cells in column.iloc[:_FIRST_ROWS], column:
        text = _without_gaps(cells)
        parsed = parse_column(text, **records.table.attrs)
        if parsed.wrong.any() or text.str.fullmatch(_CODE).any():
            return column
    numbers = pd.Series(parsed.values, column.index)
    filled = ~parsed.empty
    if parsed.ambiguous.any() or not filled.any() or _are_decimal_codes(text[filled], numbers[filled]):
        return column
    is_whole = (numbers[filled] % 1 == 0).all() and np.abs(numbers).max() < 2**53
    return numbers.astype("Int64") if is_whole else numbers


def _are_decimal_codes(text: pd.Series, numbers: pd.Series) -> bool:
    """Whether 10.1 stands beside 10.10."""
    pointed = text.str.contains(r"\.\d*[1-9]")
    return bool(text[pointed].nunique() > numbers[pointed].nunique())


def _report_spoilt_numbers(records: Records, name: str, findings: Findings) -> None:
    """As text, 9 sorts after 55."""
    text = _without_gaps(records.table[name])
    if not looks_numeric(text.iloc[:_FIRST_ROWS]).any() or text.str.fullmatch(_CODE).any():
        return
    parsed = parse_column(text, **records.table.attrs)
    spoilt = parsed.wrong | parsed.ambiguous
    if spoilt.any() and 2 * parsed.wrong.sum() < (~parsed.empty).sum():
        message = (
            f"Column '{name}' is kept as text, since these are no plain numbers: {listing(text[spoilt].unique(), 3)}."
        )
        remedy = "To sort and compare it as numbers, correct those, or give the file's `decimal`."
        findings.add("warning", message, file=records.file, rows=text.index[spoilt], remedy=remedy)


def report_unused(records: Records, findings: Findings, used: Collection[str] = ()) -> None:
    for name in records.others() if has_no_types(records.file) else ():
        _report_spoilt_numbers(records, name, findings)
    if unused := [name for name in records.others() if name not in used]:
        findings.add(
            "warning",
            f"These columns are kept for selectors, exports and queries, and change no result: {listing(unused, 30)}.",
            file=records.file,
            remedy="If one is ours under another name, say so under `columns`.",
        )


def numbers_in(table: pd.DataFrame, name: str) -> pd.Series:
    """A column that may be the user's own, and hold anything. It is NaN where it is absent or holds no number."""
    return pd.Series(parse_column(table[name]).values if name in table else np.nan, table.index)
