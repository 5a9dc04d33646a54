"""The rows of a user's table or layer, checked against their declared columns, with all their problems gathered."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphsim.arrays import Ints
from graphsim.errors import listing, suggest
from graphsim.findings import Findings, refusal
from graphsim.limits import check_limit
from graphsim.loaders.columns import find_column, near_miss
from graphsim.loaders.formats.tables import read_table
from graphsim.loaders.tables import column_numbers
from graphsim.loaders.years import one_year
from graphsim.settings.columns import Columns, Number, Text
from graphsim.settings.economy import TableFile
from graphsim.text import column_text


class Records:
    """Columns are asked for by our names. `columns` declares them, and holds the user's names where they differ."""

    def __init__(self, table: pd.DataFrame, file: Path, columns: Columns, year: int | None = None) -> None:
        self.table = table
        self.file = file
        self.columns = columns
        self.problems = Findings()
        self.require(*(name for name, given in columns if given is not None or columns.declared(name).required))
        self.table = one_year(table, year, list(filter(None, map(self.column, columns.identity))), file)
        for name, _ in columns:
            if name != "name" and not self.column(name) and (near := near_miss(name, self.others())):
                remedy = f"Did you mean '{near}'? Then give `columns: {{{name}: {near}}}`. If not, rename '{near}'."
                raise refusal(f"There is no column '{name}'.", file=file, remedy=remedy)

    def others(self) -> list[str]:
        """The user's own columns."""
        ours = {self.column(name) for name, _ in self.columns}
        return [name for name in self.table.columns if name not in ours]

    def column(self, name: str) -> str | None:
        """The file's name for a column, if it has one."""
        if (given := getattr(self.columns, name)) is not None:
            return find_column(self.table.columns, given, file=self.file)
        for spelling in _spellings(self.columns, name):
            if found := find_column(self.table.columns, spelling, file=self.file, required=False):
                return found
        return None

    def require(self, *names: str) -> None:
        """Stop unless all these columns are there."""
        absent = Findings()
        for name in names:
            with absent.collecting():
                if self.column(name) is None:
                    near = suggest(name, self.table.columns) or f" Its columns are: {listing(self.table.columns, 30)}."
                    remedy = f"Add it, or give the file's own name as `columns: {{{name}: ...}}`.{near}"
                    absent.add("error", f"There is no column '{name}'.", file=self.file, remedy=remedy)
        absent.raise_errors()

    def read(self, name: str, *, filled: bool = False) -> pd.Series:
        """A declared column. With `filled`, an optional one that is there may have no empty cell."""
        return self.read_as(self.column(name), self.columns.declared(name), filled=filled)

    def read_as(self, column: str | None, declared: Text, *, filled: bool = False) -> pd.Series:
        """Any column of the file. Numbers that have a problem are NaN until `check`."""
        filled |= declared.required
        if column is None:
            return pd.Series(getattr(declared, "default", ""), self.table.index)
        if not isinstance(declared, Number):
            text = column_text(self.table[column])
            self.refuse(filled and text == "", f"Column '{column}' is empty.", "Fill it in, or remove the row.")
            return text
        empty = None if filled else declared.default
        table = _without_per_cent(self.table, column) if declared.per_cent else self.table
        numbers = self.problems.attempt(
            column_numbers, table, column, file=self.file, empty=empty, minimum=declared.low, maximum=declared.high
        )
        values = pd.Series(numbers, self.table.index, np.float64)
        message = f"Column '{column}' is above 0 but below {declared.least:g}."
        self.refuse((values > 0) & (values < declared.least), message, f"Give it in {declared.unit}.")
        return values

    def refuse(self, where: Any, message: str, remedy: str) -> None:
        """Note an error in the rows that `where` marks, if there are any."""
        if len(rows := self.table.index[np.flatnonzero(where)]):
            self.problems.add("error", message, file=self.file, rows=rows, remedy=remedy)

    def refuse_repeats(self, keys: pd.Series, what: str) -> None:
        twice = keys.duplicated(keep=False) & (keys != "")
        self.refuse(twice, f"The {what} is repeated: {listing(keys[twice].unique())}.", f"Keep one row per {what}.")

    def look_up(self, values: pd.Series, known: Any, what: str, remedy: str) -> Ints:
        """The position of each value in `known`. One that is not there is an error, unless it is empty."""
        found = positions(values, known)
        unknown = (found < 0) & (values != "")
        if len(names := values[unknown].unique()):
            self.refuse(unknown, f"Unknown {what}: {listing(names)}.", remedy + suggest(names[0], known))
        return found

    def check(self) -> None:
        """Stop if any problem was noted."""
        self.problems.raise_errors()


def _without_per_cent(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.assign(**{column: column_text(table[column]).str.replace(r"(\d)\s*%$", r"\1e-2", regex=True)})


def positions(names: pd.Series, known: Any) -> Ints:
    """Where each name stands in `known`, or -1. No Python string is made, which millions of rows could not afford."""
    wanted, present = (pa.array(pd.Series(texts, dtype="str")) for texts in (names, known))
    return np.asarray(pc.index_in(wanted, value_set=present).fill_null(-1), np.int64)


def _spellings(columns: Columns, name: str) -> list[str]:
    return [name, name.replace("_", " "), *columns.declared(name).aliases]


def read_rows(source: TableFile, columns: Columns) -> pd.DataFrame:
    """The table that a setting names, under the header that has most of these columns."""
    expect = [word for name, given in columns for word in ([given] if given else _spellings(columns, name))]
    table = read_table(source, expect)
    if columns.identity:
        check_limit("features", len(table), source.path)
    return table


def read_records(source: TableFile, columns: Columns) -> Records:
    return Records(read_rows(source, columns), source.path, columns, source.year)
