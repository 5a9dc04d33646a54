"""Tables of shocks, as one course of values for each selector and effect."""

from dataclasses import dataclass
from datetime import date
from typing import Any, get_args

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints
from graphsim.errors import listing, suggest
from graphsim.findings import refusal
from graphsim.loaders.columns import find_column
from graphsim.loaders.dated_tables import (
    column_shares,
    dated_at_end,
    filled_times,
    moment,
    period_on,
    read_dated,
    steps_or_days,
)
from graphsim.settings.disruptions import FINAL_BUYERS
from graphsim.settings.scenario import Scenario
from graphsim.settings.shocks import ShockTable, ShockType

# The types that each column of values can be of, the likeliest first.
_TYPES = {
    "output": ("firms",),
    "capacity": ("firms", "edges", "gateways", "nodes", "links"),
    "speed": ("edges", "gateways", "nodes"),
    "cost": ("edges", "gateways", "nodes"),
    **dict.fromkeys(["factor", *FINAL_BUYERS], ("demand",)),
    "value": get_args(ShockType),
}
_VALUE_IS = {"firms": "output", "demand": "factor"}
_TIMES = ("date", "step", "start", "end")
_ALL = "all"
_FIRM_COLUMNS = {"sector", "product", "place", "region"}
# Beyond these, a column is in another unit. Up to them, more output than the baseline is no shock.
_HIGHEST = {"output": 2.0, "capacity": 1.0, "speed": 1.0, "cost": 1e6}
_HIGHEST_FACTOR = 20.0
FOR_GOOD = np.datetime64(date.max, "D")


@dataclass(frozen=True)
class Course:
    """Each value holds from its begin until just before its end. Both are steps, or both are days.

    A lone date has no end. That is refused once the selector has been checked, since a mistyped name gives one too.
    """

    type: str
    effect: str
    """A key of that type of disruption, or the final buyers whose `factor` it is."""
    where: dict[str, str]
    begins: Any
    ends: Any
    values: Floats
    row: int
    """The first of its rows in the file."""


def _first_day(courses: list[Course]) -> date | None:
    return min((course.begins[0].item() for course in courses if course.begins.dtype.kind == "M"), default=None)


def read_shocks(source: ShockTable) -> list[Course]:
    table = _renamed(source)
    effects = [name for name in _TYPES if name in table]
    if not effects:
        near = next(filter(None, (suggest(name, _TYPES) for name in table if name not in _FIRM_COLUMNS)), "")
        remedy = f"Call it {listing(_TYPES, 10)}, or give its name as in `columns: {{output: ...}}`.{near}"
        raise refusal("There is no column of values.", file=source.path, remedy=remedy)
    # `type` is also a column of firms and goods, with values such as manufacturing.
    typed = "type" in table and table["type"].str.casefold().isin(get_args(ShockType)).any()
    keys = [name for name in table if name not in (*effects, *_TIMES, *["type"] * bool(typed))]
    begins, ends = _times(table, source)
    if "date" in table and "end" not in table and not source.end and dated_at_end(table, begins, source):
        source = source.model_copy(update={"dated": "end"})
    courses = []
    for effect in effects:
        values = column_shares(table, effect, source)
        given = np.flatnonzero(~np.isnan(values))
        types = _types(table.iloc[given], effect, keys, bool(typed), source)
        cells = _selectors(table[keys], given, types, source)
        groups: dict[tuple[str, ...], list[int]] = {}
        for position, kind, selector in zip(given.tolist(), types, cells.tolist(), strict=True):
            groups.setdefault((kind, *selector), []).append(position)
        for (kind, *selector), positions in groups.items():
            rows = _in_order(np.array(positions), begins, values, table, source)
            name = _VALUE_IS.get(kind, "capacity") if effect == "value" else effect
            _check_range(values[rows], name, table, rows, source)
            shares = np.minimum(values[rows], 1.0) if name == "output" else values[rows]
            spans = _spans(begins[rows], ends[rows], table, rows, source)
            where = {key: value for key, value in zip(keys, selector, strict=True) if value}
            courses.append(Course(kind, name, where, *spans, shares, int(table.index[positions[0]])))
    if not courses:
        raise refusal(f"The column {listing(effects)} is empty.", file=source.path, remedy="Fill it in.")
    return courses


def _renamed(source: ShockTable) -> pd.DataFrame:
    """The columns that count, under our names."""
    table = read_dated(source, [*_TIMES, *_TYPES, "sector", "id", "type"])
    ignored = [find_column(table.columns, name, file=source.path) for name in source.ignore]
    return table.drop(columns=ignored).rename(columns=str.casefold)


def _selectors(table: pd.DataFrame, rows: Ints, types: list[str], source: ShockTable) -> Any:
    """Their cells, empty where they pick all. That must be said, since a merged or forgotten cell is empty too."""
    cells = table.iloc[rows]
    for name, column in cells.items():
        of_other_types = (column == "").groupby(np.array(types)).transform("all") & (table[name] != "").any()
        if (blank := (column == "") & ~of_other_types).any():
            remedy = f"Fill it in, or write `{_ALL}` to pick every {name}."
            raise refusal(f"Column '{name}' is empty.", file=source.path, rows=cells.index[blank], remedy=remedy)
    return cells.mask(cells.isin([_ALL, _ALL.title(), _ALL.upper()]), "").to_numpy(object)


def _check_range(values: Floats, effect: str, table: pd.DataFrame, rows: Ints, source: ShockTable) -> None:
    lowest, highest = float(effect == "cost"), _HIGHEST.get(effect, _HIGHEST_FACTOR)
    if (wrong := (values < lowest) | (values > highest)).any():
        raise refusal(
            f"The {effect} would be {values[wrong][0]:g} times the baseline, outside {lowest:g} to {highest:g}.",
            file=source.path,
            rows=table.index[rows[wrong]],
            remedy="For percentages or levels, give the table its `baseline`; for changes, `change: true`.",
        )


def _types(table: pd.DataFrame, effect: str, keys: list[str], typed: bool, source: ShockTable) -> list[str]:
    possible = _TYPES[effect]
    usual = "firms" if effect == "value" else possible[0]
    if effect in ("value", "capacity") and not _FIRM_COLUMNS & {*keys, *source.where}:
        usual = ""
    types = table["type"].str.casefold() if typed else pd.Series("", table.index, dtype="str")
    types = types.replace("", source.type or usual)
    if len(wrong := types[~types.isin(possible)]):
        fault = f"is no effect of the type '{wrong.iloc[0]}'" if wrong.iloc[0] else "does not say what it acts on"
        remedy = f"Give the table, or a column of it, the `type` {' or '.join(possible)}."
        raise refusal(f"The column '{effect}' {fault}.", file=source.path, rows=wrong.index, remedy=remedy)
    return list(types)


def _times(table: pd.DataFrame, source: ShockTable) -> tuple[Any, Any]:
    """The step or day of each row, and the one after its stated end, which is missing where it states none."""
    columns = [name for name in _TIMES[:3] if name in table]
    if len(columns) + (source.start is not None) != 1:
        near = next(filter(None, (suggest(name, _TIMES[:2]) for name in table if name not in _TYPES)), "")
        remedy = f"Give it one column `date` or `step`, or else give the table a `start`.{near * (not columns)}"
        raise refusal("The table must say once when its rows hold.", file=source.path, remedy=remedy)
    begins = filled_times(table, columns[0], source) if columns else np.full(len(table), moment(source.start))
    ends = np.full_like(begins, "NaT" if begins.dtype.kind == "M" else np.nan)
    if "end" in table and (table["end"] != "").any():
        ends = steps_or_days(table, "end", source) + 1
    if {ends.dtype, moment(source.end).dtype if source.end else ends.dtype} != {begins.dtype}:
        raise refusal(
            "Steps and dates are mixed.", file=source.path, remedy="Give the start and the end in one of them."
        )
    if source.dated == "end" and (begins.dtype.kind != "M" or not columns or source.end or "end" in table):
        raise refusal("`dated: end` is for a column of dates, with no other end.", file=source.path)
    return begins, ends


def _in_order(rows: Ints, begins: Any, values: Floats, table: pd.DataFrame, source: ShockTable) -> Ints:
    """The rows of one course by their time, each time once."""
    rows = rows[np.argsort(begins[rows], kind="stable")]
    again = begins[rows[1:]] == begins[rows[:-1]]
    if (clash := again & (values[rows[1:]] != values[rows[:-1]])).any():
        named = table.index[np.union1d(rows[1:][clash], rows[:-1][clash])]
        remedy = "Keep one row, or add the column that tells them apart."
        raise refusal("One selector has two values at one time.", file=source.path, rows=named, remedy=remedy)
    return np.asarray(rows[np.append(True, ~again)])


def _spans(begins: Any, stated: Any, table: pd.DataFrame, rows: Ints, source: ShockTable) -> tuple[Any, Any]:
    """A row holds until its own end, or else the next row. The last holds until the table's end, or for one period."""
    dated = begins.dtype.kind == "M"
    if source.end:
        last = moment(source.end) + 1
    elif source.start:
        last = FOR_GOOD if dated else np.inf
    elif not dated:
        last = begins[-1] + 1
    elif len(begins) == 1 and pd.isna(stated[0]):
        return begins, stated
    elif source.dated == "end":
        ends = begins + 1
        return np.append(period_on(ends, ends[0], -1), ends[:-1]), ends
    else:
        last = period_on(begins, begins[-1], 1) if pd.isna(stated[-1]) else stated[-1]
    following = np.append(begins[1:], last)
    ends = np.where(pd.isna(stated), following, stated)
    if (wrong := (ends <= begins) | np.append(ends[:-1] > begins[1:], False)).any():
        message = "This ends before it begins, or after the next row of its selector has begun."
        raise refusal(message, file=source.path, rows=table.index[rows[wrong]], remedy="Correct the `end`.")
    return begins, ends


def with_shocks_read(scenario: Scenario) -> tuple[Scenario, list[list[Course]]]:
    """The scenario with its `start_date`, if anything has a date, and the courses of each of its tables."""
    tables = [read_shocks(source) for source in scenario.shocks]
    calendar = scenario.calendar(*map(_first_day, tables))
    if calendar and not scenario.start_date:
        scenario = scenario.model_copy(update={"start_date": calendar.start})
    return scenario, tables
