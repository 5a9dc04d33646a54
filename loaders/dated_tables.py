"""What tables of shocks and of observed output share: their columns, values and periods."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.findings import refusal
from graphsim.loaders.columns import code_key, find_column
from graphsim.loaders.dates import column_dates
from graphsim.loaders.formats.tables import read_table
from graphsim.loaders.tables import column_numbers
from graphsim.settings.base import MAX_STEP
from graphsim.settings.shocks import DatedTable
from graphsim.text import column_text

_REMARKS = ("note", "notes", "comment", "source")
_OTHER_DATES = ("month", "quarter", "period", "week ending", "week_ending")


def read_dated(source: DatedTable, ours: Sequence[str]) -> pd.DataFrame:
    """As text and without remarks. The columns that are among `ours`, or are mapped, have our names."""
    table = read_table(source, [*source.columns.values(), *ours, *_OTHER_DATES])
    mapped = {name.casefold(): find_column(table, theirs, file=source.path) for name, theirs in source.columns.items()}
    remarks = set(_REMARKS) - set(map(code_key, source.ignore))
    free = [str(name) for name in table if name not in mapped.values() and code_key(str(name)) not in remarks]
    own = {name.casefold() if name.casefold() in ours else name: name for name in free}
    names = own | mapped
    dates = [name for name in own if code_key(name) in _OTHER_DATES and name not in source.ignore]
    if len(dates) == 1 and not {"date", "step", "start"} & set(names):
        names["date"] = names.pop(dates[0])
    renamed = pd.DataFrame({name: column_text(table[theirs]) for name, theirs in names.items()})
    renamed.attrs = table.attrs | {"names": names}
    return renamed


def column_shares(table: pd.DataFrame, column: str, source: DatedTable) -> Floats:
    """As shares of the baseline; NaN where a cell is empty."""
    percent = table[column].str.endswith("%").to_numpy(bool)
    plain = table.assign(**{column: table[column].str.removesuffix("%")})
    values = column_numbers(plain, column, file=source.path, empty=np.nan)
    return values / np.where(percent, 100.0, source.baseline) + source.change


def moment(value: date | int | None) -> Any:
    return np.datetime64(value, "D") if isinstance(value, date) else np.float64(value)


def steps_or_days(table: pd.DataFrame, column: str, source: DatedTable) -> Any:
    if column == "date" or (column != "step" and not table[column].str.fullmatch(r"\d*").all()):
        return column_dates(table, column, file=source.path)
    steps = column_numbers(table, column, file=source.path, empty=np.nan, minimum=0, maximum=MAX_STEP)
    if (wrong := steps % 1 > 0).any():
        remedy = "Give whole steps, or dates."
        raise refusal(
            f"Column '{column}' holds part of a step.", file=source.path, rows=table.index[wrong], remedy=remedy
        )
    return steps


def filled_times(table: pd.DataFrame, column: str, source: DatedTable) -> Any:
    times = steps_or_days(table, column, source)
    if (empty := pd.isna(times)).any():
        raise refusal(f"Column '{column}' is empty.", file=source.path, rows=table.index[empty], remedy="Fill it in.")
    return times


def _begin_months(days: Any) -> bool:
    return bool((days.astype("datetime64[M]") == days).all())


def dated_at_end(table: pd.DataFrame, times: Any, source: DatedTable) -> bool:
    """Whether each date is the last day of its period."""
    if source.dated or times.dtype.kind != "M":
        return source.dated == "end"
    named = re.search(r"(?i)(?<![a-z])end(ing|ed)(?![a-z])", str(table.attrs["names"].get("date", "")))
    return bool(named) or (len(np.unique(times)) > 1 and _begin_months(times + 1))


def period_on(days: Any, day: Any, sign: int) -> Any:
    """One period after a day, or before it: the shortest gap between `days`, in months if they all begin one."""
    if _begin_months(days):
        gap = np.diff(days.astype("datetime64[M]")).min()
        return (day.astype("datetime64[M]") + sign * gap).astype("datetime64[D]")
    return day + sign * np.diff(days).min()
