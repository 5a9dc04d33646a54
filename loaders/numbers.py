"""Numbers as spreadsheets spell them: 1,234.5 or 1.234,5 or (1 234,5). What could be either is refused."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphsim.arrays import Flags, Floats
from graphsim.loaders.grids import TEXT, Texts
from graphsim.text import column_text

_NOTHING = ("", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}")
_SPACES = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"


def _pattern(decimal: str, thousands: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}([{thousands}][0-9]{{2,3}})*[{thousands}][0-9]{{3}}"
    spaced = f"[1-9][0-9]{{0,2}}({_SPACES}[0-9]{{3}})+"
    return f"[-+]?(({grouped}|{spaced}|[0-9]+)([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@dataclass(frozen=True)
class Parsed:
    """`values` is NaN where a cell is empty, `wrong` or `ambiguous`."""

    values: Floats
    wrong: Flags
    ambiguous: Flags

    @property
    def empty(self) -> Flags:
        return np.isnan(self.values) & ~self.wrong & ~self.ambiguous


def parse_column(
    column: pd.Series,
    *,
    decimal: str | None = None,
    semicolons: bool = False,
    context: Callable[[], Texts] = lambda: np.zeros(0, TEXT),
) -> Parsed:
    """A column of any type. `context` gives the other cells of its table, which may show the decimal mark."""
    if column.dtype.kind in "iuf":
        values = column.to_numpy(np.float64, na_value=np.nan, copy=True)
        return _finite(values, np.isnan(values), np.zeros(len(values), bool))
    cells = np.array(column_text(column).tolist(), TEXT)
    return parse_numbers(cells, decimal=decimal, semicolons=semicolons, context=context)


def parse_numbers(cells: Texts, *, decimal: str | None, semicolons: bool, context: Callable[[], Texts]) -> Parsed:
    """Unless it is declared, the decimal mark is the one that the cells show, else that of their whole table."""
    empty = np.logical_or.reduce([cells == mark for mark in _NOTHING])
    nowhere = np.zeros(cells.shape, bool)
    if decimal == "." or (decimal is None and not semicolons and not _only_groups_of_three(cells)):
        with suppress(ValueError), np.errstate(over="ignore"):
            values = (np.where(empty, "nan", cells) if empty.any() else cells).astype(np.float64)
            return _finite(values, empty, nowhere)

    text = _plain(cells)
    fits = _fits(text)
    own = decimal or _shown_mark(fits)
    mark = own or _shown_mark(_fits(_plain(context())))
    if mark is None:
        mark, doubted = ".", "[.,]" if semicolons else ","
    else:
        # In a workbook, 1.234 may be a true number beside another column's text 1,5.
        doubted = "[.]" if mark == "," and not (own or semicolons) else ""
    ambiguous = fits["."] & fits[","] & text.str.contains(doubted).to_numpy() if doubted else nowhere.ravel()
    digits = text.where(fits[mark] & ~ambiguous, "nan").str.replace(_SPACES, "", regex=True)
    digits = digits.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
    values = np.array(digits.tolist(), np.float64).reshape(cells.shape)
    return _finite(values, empty, ambiguous.reshape(cells.shape))


def _only_groups_of_three(cells: Texts) -> bool:
    """Whether there are points, and each could be one between thousands."""
    for part in cells[:10], cells:  # The first rows nearly always settle it.
        point = np.strings.rfind(part, ".")
        could = ((np.strings.str_len(part) - point == 4) & ~np.strings.startswith(part, "0"))[point >= 0]
        if not could.all():
            return False
    return bool(could.size)


def _finite(values: Floats, empty: Flags, ambiguous: Flags) -> Parsed:
    unusable = ~(np.abs(values) < 1e100)  # Larger numbers overflow when they are multiplied.
    values[unusable] = np.nan
    return Parsed(values, unusable & ~empty & ~ambiguous, ambiguous)


def _plain(cells: Texts) -> pd.Series:
    """Without the marks that leave no doubt: a dollar sign, a typeset minus, an accountant's brackets."""
    text = pd.Series(cells.ravel().tolist(), dtype="str").str.replace("\N{MINUS SIGN}", "-")
    return text.str.replace(r"^([-(]?)\$ *| *\$$", r"\1", regex=True).str.replace(r"^\((.*)\)$", r"-\1", regex=True)


def _fits(text: pd.Series) -> dict[str, Flags]:
    return {mark: text.str.fullmatch(pattern).to_numpy(bool) for mark, pattern in _PATTERNS.items()}


def _shown_mark(fits: dict[str, Flags]) -> str | None:
    points, commas = (fits["."] & ~fits[","]).sum(), (fits[","] & ~fits["."]).sum()
    return None if not points + commas else "." if points >= commas else ","


def looks_numeric(cells: Texts) -> Flags:
    """Which cells are a number in any spelling."""
    fits = _fits(_plain(cells))
    return (fits["."] | fits[","]).reshape(cells.shape)
