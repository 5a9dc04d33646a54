"""Dates as spreadsheets spell them. Day and month are never guessed."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphsim.findings import refusal
from graphsim.text import column_text

_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y-%m", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %Y", "%B %Y"),
    *("%YM%m", "%Y %b", "%Y"),
)
_QUARTER = r"(?i)^(\d{4})[- ]?Q([1-4])$|^Q([1-4])[- ](\d{4})$"
_MIDNIGHT = r"[ T]0?0:00(:00(\.0+)?)?Z?$"


def _first_month(quarter: re.Match[str]) -> str:
    return f"{quarter[1] or quarter[4]}-{3 * int(quarter[2] or quarter[3]) - 2:02}"


def column_dates(table: pd.DataFrame, column: str, *, file: Path | str) -> NDArray[np.datetime64]:
    """The days of a column that is written in one form; NaT where a cell is empty."""
    text = column_text(table[column]).str.replace(_MIDNIGHT, "", regex=True)
    codes, cells = pd.factorize(text)
    cells = cells.str.replace(_QUARTER, _first_month, regex=True)
    readings = [pd.to_datetime(cells, format=form, errors="coerce").to_numpy("datetime64[D]") for form in _FORMATS]
    unread = [np.isnat(days) & (cells != "") for days in readings]
    whole = [days for days, wrong in zip(readings, unread, strict=True) if not wrong.any()]
    if whole:
        doubted = np.any([days.view(np.int64) != whole[0].view(np.int64) for days in whole], axis=0)[codes]
        fault = "where the day and the month could be either way round"
    else:
        doubted = min(unread, key=np.count_nonzero)[codes]
        fault = "which is no date in the form of the others"
    if doubted.any():
        message = f"Column '{column}' holds '{text[doubted].iloc[0]:.40}', {fault}."
        raise refusal(message, file=file, rows=table.index[doubted], remedy="Write dates as in 2020-03-23.")
    days: NDArray[np.datetime64] = whole[0][codes]
    return days
