"""Observed output, as a share of the baseline for each series and period."""

from typing import Any

import numpy as np
import pandas as pd

from graphsim.arrays import Flags
from graphsim.dates import Calendar
from graphsim.errors import listing, suggest
from graphsim.findings import refusal
from graphsim.loaders.columns import code_key
from graphsim.loaders.dated_tables import column_shares, dated_at_end, filled_times, moment, period_on, read_dated
from graphsim.loaders.records import read_records
from graphsim.settings.observed_output import GroupTable, ObservedOutput

TOTAL = "total"
_VALUES = ("value", "observed", "output", "value_added", "sales", "deliveries")
_SERIES = ("sector", "industry", "series")
_NOT_OBSERVED = ("NA", "N/A", "n/a", "n.a.", "NaN", "nan", "..", "...", ":")
_HIGHEST_SHARE = 5.0
"""Beyond it, the table is in another unit."""
_LAYOUTS = "Give it the columns date, sector and value; a date and a column per sector; or a column per date."


def read_groups(source: ObservedOutput) -> dict[str, tuple[str, ...]]:
    if not isinstance(source.groups, GroupTable):
        return source.groups
    records = read_records(source.groups, source.groups.columns)
    records.require("sector")
    groups = records.read("group")
    sectors = records.read("sector")
    records.check()
    return {str(group): tuple(filter(None, own)) for group, own in sectors.groupby(groups, sort=False)}


def read_observed_output(source: ObservedOutput) -> pd.DataFrame:
    """Indexed by the file's rows: the `sector`, its `share`, and the step or day `begins` until just before `ends`."""
    table = read_dated(source, ["date", "step", *_SERIES, *_VALUES])
    rows = _as_rows(table, source)
    spellings = rows["sector"].drop_duplicates()
    first = spellings.groupby(spellings.map(code_key).to_numpy()).transform("first")
    rows["sector"] = rows["sector"].map(dict(zip(spellings, first, strict=True))).to_numpy()
    begins, ends = _periods(table, rows["time"].to_numpy(_unit(rows)), source)
    rows = rows.assign(begins=begins, ends=ends).dropna(subset="share")
    rows = rows[~rows.duplicated()]
    if (clash := rows.duplicated(["sector", "time"], keep=False)).any():
        message = f"'{rows['sector'][clash].iloc[0]}' has two values at one time."
        raise refusal(message, file=source.path, rows=rows.index[clash].unique(), remedy="Keep one of them.")
    if source.against:
        rows = rows.assign(share=rows["share"].to_numpy() / _own_baselines(rows, source))
    rows = rows[_between(rows, source.start, source.end, source)]
    if rows.empty:
        raise refusal("There is no value to score.", file=source.path, remedy="Check `start`, `end` and `ignore`.")
    if (wrong := ~rows["share"].between(0, _HIGHEST_SHARE)).any():
        raise refusal(
            f"'{rows['sector'][wrong].iloc[0]}' would be {rows['share'][wrong].iloc[0]:g} times its baseline.",
            file=source.path,
            rows=rows.index[wrong].unique(),
            remedy="For levels, give the date to hold them `against`. For an index or percentages, give `baseline: "
            "100`, and for changes also `change: true`.",
        )
    return rows.drop(columns="time")


def _unit(rows: pd.DataFrame) -> str:
    return "datetime64[D]" if rows["time"].dtype.kind == "M" else "float64"


def _as_rows(table: pd.DataFrame, source: ObservedOutput) -> pd.DataFrame:
    """The `sector`, `time` and `share` of every cell, in any of the three layouts."""
    time, series, value = (
        next((name for name in names if name in table), None) for names in (("date", "step"), _SERIES, _VALUES)
    )
    if time and value:
        names = table[series] if series else pd.Series(TOTAL, table.index)
        table = table[~_ignored(names, table, source)[: len(table)]]
        cells = [(names[table.index], filled_times(table, time, source), value)]
    elif time and not series:
        others = pd.Series(table.columns.drop(time))
        times = filled_times(table, time, source)
        cells = [(name, times, name) for name in others[~_ignored(others, table, source)[: len(others)]]]
    elif not time and not value and len(table.columns) > 1:
        series = series or table.columns[0]
        ignored = _ignored(table[series], table, source)
        headers = table.columns[~ignored[len(table) :] & (table.columns != series)]
        table = table[~ignored[: len(table)]]
        cells = list(zip([table[series]] * len(headers), _dates_of(headers, source), headers, strict=True))
    else:
        cells = []
    if not cells or table.empty:
        message = f"Its columns ({listing(table.columns)}) do not say what was observed when."
        raise refusal(message, file=source.path, remedy=f"{_LAYOUTS} `columns` takes the file's own names.")
    table = table.mask(table.isin(_NOT_OBSERVED), "")
    rows = pd.concat(
        pd.DataFrame({"sector": name, "time": when, "share": column_shares(table, column, source)}, table.index)
        for name, when, column in cells
    )
    if (nameless := rows["sector"] == "").any():
        raise refusal(
            "The sector is empty.", file=source.path, rows=rows.index[nameless].unique(), remedy="Fill it in."
        )
    return rows


def _ignored(series: pd.Series, table: pd.DataFrame, source: ObservedOutput) -> Flags:
    """For each of the series, and then for each column."""
    names = [*series, *table.columns]
    keys = pd.Series([code_key(name) for name in names], dtype="str")
    for name in source.ignore:
        if not (keys == code_key(name)).any():
            raise refusal(f"There is no '{name}' to ignore.{suggest(name, names)}", file=source.path)
    return np.asarray(keys.isin([code_key(name) for name in source.ignore]), np.bool_)


def _dates_of(headers: pd.Index, source: ObservedOutput) -> Any:
    if len(words := headers[~headers.str.contains(r"\d{2}")]):
        remedy = f"{_LAYOUTS} `columns` takes the file's own names, and `ignore` the columns to leave out."
        raise refusal(f"There is no column 'date', and '{words[0]}' is no date.", file=source.path, remedy=remedy)
    return filled_times(pd.DataFrame({"date": headers}, ["of the header"] * len(headers)), "date", source)


def _periods(table: pd.DataFrame, times: Any, source: ObservedOutput) -> tuple[Any, Any]:
    if times.dtype.kind != "M":
        if source.period or source.dated:
            raise refusal("`period` and `dated` are for dates, and the table has steps.", file=source.path)
        return times, times + 1
    at_end = dated_at_end(table, times, source)
    marks = times + at_end
    days, place = np.unique(marks, return_inverse=True)
    if source.period:
        others = np.array([Calendar(day.item(), source.period).first_days(0 if at_end else 2) for day in days])[place]
    elif len(days) > 1:
        others = period_on(days, marks, -1 if at_end else 1)
    else:
        remedy = "Give its `period`, such as month."
        raise refusal("One date does not say how long its period is.", file=source.path, remedy=remedy)
    return (others, marks) if at_end else (marks, others)


def _between(rows: pd.DataFrame, first: Any, last: Any, source: ObservedOutput) -> Flags:
    times = rows["time"].to_numpy(_unit(rows))
    inside = np.ones(len(rows), np.bool_)
    for bound, holds in (first, np.greater_equal), (last, np.less_equal):
        if bound is not None:
            if moment(bound).dtype != times.dtype:
                remedy = "Give `start`, `end` and `against` as the table has them."
                raise refusal("Steps and dates are mixed.", file=source.path, remedy=remedy)
            inside &= holds(times, moment(bound))
    return inside


def _own_baselines(rows: pd.DataFrame, source: ObservedOutput) -> Any:
    calm = rows[_between(rows, source.against[0], source.against[-1], source)]
    means = rows["sector"].map(calm.groupby("sector")["share"].mean())
    if len(lacking := rows["sector"][~(means > 0)].unique()):
        message = f"{listing(lacking)}: there is no value above 0 at {' to '.join(map(str, source.against))}."
        raise refusal(message, file=source.path, remedy="Give `against` dates as the table has them.")
    return means.to_numpy()
