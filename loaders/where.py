"""Which rows have the values that a `where` asks for."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphsim.arrays import Flags
from graphsim.errors import InputError, listing, suggest
from graphsim.findings import refusal
from graphsim.loaders.columns import find_column
from graphsim.text import as_text, column_text


def _spellings(value: Any, numeric: bool) -> list[str]:
    """How a wanted value may read in a column, the closest first. Among numbers 1.10 is 1.1; among codes it is not."""
    if numeric and isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value.strip()):
        return [as_text(int(value) if value.isdecimal() else float(value))]
    if isinstance(value, bool):
        # YAML reads a bare yes or no as a flag.
        return [as_text(value), str(value), str(value).upper(), "yes" if value else "no"]
    return [str(value), as_text(value)] if isinstance(value, float) else [as_text(value)]


def having(column: pd.Series, name: str, given: Any, label: str, no_typos: Collection[str] = ()) -> Flags:
    """The cells that hold a value, or one of a list. Each value must occur, or be among `no_typos`."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    present = column_text(pd.Series(values)).tolist()
    known = set(present)
    wanted = set()
    if isinstance(given, Mapping):
        if "contains" not in given:
            raise InputError(f"{label}: `numbers` picks edges by their `id` in a disruption. Give a list of values.")
        # Text that no cell contains is kept, to be refused.
        given = [cell for part in map(as_text, given["contains"]) for cell in [c for c in known if part in c] or [part]]
    for value in given if isinstance(given, list | tuple | set) else [given]:
        spellings = [
            text for text in _spellings(value, column.dtype.kind in "iuf") if text in known or text in no_typos
        ]
        if not spellings:
            hint = suggest(value, known - {""}) or f" Its values: {listing(sorted(known - {''}))}."
            raise InputError(f"{label}: nothing has the {name} '{value}', so the selector matches nothing.{hint}")
        wanted.add(spellings[0])
    return np.asarray(pd.Index(present).isin(wanted)[codes])


def cells_of(table: pd.DataFrame, column: str) -> pd.Series:
    """Indexed by position. Our `kind` says only that a row is a firm, so a firm also answers to the user's own."""
    names = [column, "source_kind"] if column == "kind" and "source_kind" in table else [column]
    return pd.concat([table[name].reset_index(drop=True) for name in names])


def rows_where(table: pd.DataFrame, where: Mapping[str, Any], file: Path, no_typos: Collection[str] = ()) -> Any:
    """The rows of a file that have one of the given values in every given column."""
    picked = np.ones(len(table), np.bool_)
    for name, given in where.items():
        column = find_column([column for column in table.columns if column != "geometry"], name, file=file)
        cells = cells_of(table, str(column))
        picked &= np.isin(np.arange(len(table)), cells.index[having(cells, name, given, f"{file}, `where`", no_typos)])
    if not picked.any():
        raise refusal("No row has all the values under `where` at once.", file=file, remedy="Ask for fewer.")
    return table[picked] if where else table
