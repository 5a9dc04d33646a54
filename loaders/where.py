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
        given = _spelled_out(given, known, name, label)
    for value in given if isinstance(given, list | tuple | set) else [given]:
        spellings = [
            text for text in _spellings(value, column.dtype.kind in "iuf") if text in known or text in no_typos
        ]
        if not spellings:
            hint = suggest(value, known - {""}) or f" Its values: {listing(sorted(known - {''}))}."
            raise InputError(f"{label}: nothing has the {name} '{value}', so the selector matches nothing.{hint}")
        wanted.add(spellings[0])
    return np.asarray(pd.Index(present).isin(wanted)[codes])


def _spelled_out(given: Mapping[str, list[Any]], known: set[str], name: str, label: str) -> list[str]:
    """The values that `contains` or `numbers` stands for. One that stands for none is kept, to be refused."""
    if "contains" in given:
        parts = map(as_text, given["contains"])
        return [value for part in parts for value in [text for text in known if part in text] or [part]]
    numbered = running_ids(known, given["across"])
    if unknown := [number for number in map(as_text, given["numbers"]) if number not in numbered]:
        extent = f"They run from {min(numbered, key=int)} to {max(numbered, key=int)}. " if numbered else ""
        raise InputError(
            f"{label}: no edge has the {name} {listing(unknown)}. {extent}An id may be written as roads:3."
        )
    return [numbered[as_text(number)] for number in given["numbers"]]


def running_ids(ids: Collection[str], layers: list[str]) -> dict[str, str]:
    """Ids such as `maritime:3` by DisruptSC's numbers, which run on from layer to layer unless they do so already."""
    numbered: dict[str, str] = {}
    following = 0
    for layer in layers:
        own = {int(match[1]): text for text in ids if (match := re.fullmatch(rf"{re.escape(layer)}:(\d+)", text))}
        offset = following if min(own, default=following) < following else 0
        numbered |= {str(number + offset): text for number, text in own.items()}
        following = max(own) + offset + 1 if own else following
    return numbered


def rows_where(table: pd.DataFrame, where: Mapping[str, Any], file: Path, no_typos: Collection[str] = ()) -> Any:
    """The rows of a file that have one of the given values in every given column."""
    picked = np.ones(len(table), np.bool_)
    for name, given in where.items():
        column = find_column([column for column in table.columns if column != "geometry"], name, file=file)
        picked &= having(table[column], name, given, f"{file}, `where`", no_typos)
    if not picked.any():
        raise refusal("No row has all the values under `where` at once.", file=file, remedy="Ask for fewer.")
    return table[picked] if where else table
