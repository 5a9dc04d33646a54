"""The rows of a user's table or layer, read column by column, with all their problems gathered."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.errors import listing, suggest
from graphsim.findings import Findings
from graphsim.loaders.columns import find_column
from graphsim.loaders.tables import column_numbers, read_table
from graphsim.settings.base import Settings
from graphsim.settings.economy import TableFile
from graphsim.text import column_text

_OTHER_NAMES = {
    "id": ("pid",),
    "lon": ("longitude", "long", "lng", "x"),
    "lat": ("latitude", "y"),
    "population": ("pop",),
    "country": ("region", "id"),
    "tons": ("tonnes",),
}


class Records:
    """Columns are asked for by our names. `columns` holds the user's, where they differ."""

    def __init__(self, table: pd.DataFrame, file: Path, columns: Settings | None = None) -> None:
        self.table, self.file = table, file
        self.mapped = {name: given for name, given in columns or () if given is not None}
        self._problems = Findings()
        self.require(*self.mapped)

    def column(self, name: str) -> str | None:
        """The file's name for a column, if it has one."""
        if name in self.mapped:
            return find_column(self.table.columns, self.mapped[name], file=self.file)
        for spelling in name, name.replace("_", " "), *_OTHER_NAMES.get(name, ()):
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

    def text(self, name: str, *, optional: bool = False) -> pd.Series:
        """An optional column is "" where it is empty or absent."""
        column = self.column(name)
        if column is None:
            return pd.Series("", self.table.index, dtype="str")
        text = column_text(self.table[column])
        if not optional:
            self.refuse(text == "", f"Column '{column}' is empty.", "Fill it in, or remove the row.")
        return text

    def numbers(self, name: str, *, empty: float | None = None, minimum: float | None = None) -> Floats:
        """`empty` stands for empty cells and for an absent column. A column with a problem is NaN until `check`."""
        with self._problems.collecting():
            if column := self.column(name):
                return column_numbers(self.table, column, file=self.file, empty=empty, minimum=minimum)
            return np.full(len(self.table), empty, np.float64)
        return np.full(len(self.table), np.nan)

    def refuse(self, where: Any, message: str, remedy: str) -> None:
        """Note an error in the rows that `where` marks, if there are any."""
        if len(rows := self.table.index[np.asarray(where, bool)]):
            self._problems.add("error", message, file=self.file, rows=rows, remedy=remedy)

    def refuse_repeats(self, keys: pd.Series, what: str) -> None:
        twice = keys.duplicated(keep=False) & (keys != "")
        self.refuse(twice, f"The {what} is repeated: {listing(keys[twice].unique())}.", f"Keep one row per {what}.")

    def refuse_unknown(self, values: pd.Series, known: Iterable[str], what: str, remedy: str) -> None:
        options = list(known)
        unknown = ~values.isin(options) & (values != "")
        if len(names := values[unknown].unique()):
            self.refuse(unknown, f"Unknown {what}: {listing(names)}.", remedy + suggest(names[0], options))

    def check(self) -> None:
        """Stop if any problem was noted."""
        self._problems.raise_errors()


def read_records(source: TableFile, columns: Settings) -> Records:
    """The table that a setting names."""
    expect = [word for name, given in columns for word in ([given] if given else [name, *_OTHER_NAMES.get(name, ())])]
    table = read_table(source.path, sheet=source.sheet, encoding=source.encoding, decimal=source.decimal, expect=expect)
    return Records(table, source.path, columns)
