"""Numbers as spreadsheets spell them: 1,234.5 or 1.234,5 or (1 234,5). What could be either is refused."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from graphsim.arrays import Flags, Floats
from graphsim.settings.base import TINY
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
    context: Callable[[], pd.Series] = lambda: pd.Series(dtype="str"),
) -> Parsed:
    """A column of any type.

    Unless it is declared, the decimal mark is the one that the cells show, else that of `context`, their whole table.
    """
    nowhere = np.zeros(len(column), bool)
    if column.dtype.kind in "iuf":
        values = column.to_numpy(np.float64, na_value=np.nan, copy=True)
        return _finite(values, np.isnan(values), nowhere)
    cells = column_text(column)
    empty = cells.isin(_NOTHING).to_numpy()
    if decimal == "." or (decimal is None and not semicolons and not _only_groups_of_three(cells)):
        with suppress(ValueError):
            return _finite(_floats(cells.mask(empty)), empty, nowhere)

    text = _plain(cells)
    fits = _fits(text)
    own = decimal or _shown_mark(fits)
    mark = own or _shown_mark(_fits(_plain(context())))
    if mark is None:
        mark, doubted = ".", "[.,]" if semicolons or _padded_beside_whole(text) else ","
    else:
        # In a workbook, 1.234 may be a true number beside another column's text 1,5.
        doubted = "[.]" if mark == "," and not (own or semicolons) else ""
    ambiguous = fits["."] & fits[","] & text.str.contains(doubted).to_numpy() if doubted else nowhere
    digits = text.where(fits[mark] & ~ambiguous, "nan").str.replace(_SPACES, "", regex=True)
    digits = digits.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
    return _finite(_floats(digits.str.removeprefix("+")), empty, ambiguous)


def _floats(digits: pd.Series) -> Floats:
    return np.array(pa.array(digits).cast(pa.float64()).fill_null(np.nan), np.float64)


def _only_groups_of_three(cells: pd.Series) -> bool:
    """Whether there are points, and each could be one between thousands."""
    for part in cells.iloc[:100], cells:  # The first rows nearly always settle it.
        pointed = part[part.str.contains(".", regex=False)]
        if not pointed.str.fullmatch(r"[^0].*\.[^.]{3}").all():
            return False
    return not pointed.empty


def _padded_beside_whole(text: pd.Series) -> bool:
    """As in 950 and 1.500: what pads its decimals with zeros would have written 950.000."""
    return bool(text.str.fullmatch(r"[1-9]\d{0,2}").any() and text.str.fullmatch(r"[1-9]\d{0,2}\.\d\d0").any())


def _finite(values: Floats, empty: Flags, ambiguous: Flags) -> Parsed:
    unusable = ~(np.abs(values) < 1e100)  # Larger numbers overflow when they are multiplied.
    values[unusable] = np.nan
    values[np.abs(values) < TINY] = 0.0
    return Parsed(values, unusable & ~empty & ~ambiguous, ambiguous)


def _plain(cells: pd.Series) -> pd.Series:
    """Without the marks that leave no doubt: a dollar sign, a typeset minus, an accountant's brackets."""
    text = cells.str.replace("\N{MINUS SIGN}", "-")
    return text.str.replace(r"^([-(]?)\$ *| *\$$", r"\1", regex=True).str.replace(r"^\((.*)\)$", r"-\1", regex=True)


def _fits(text: pd.Series) -> dict[str, Flags]:
    return {mark: text.str.fullmatch(pattern).to_numpy(bool) for mark, pattern in _PATTERNS.items()}


def _shown_mark(fits: dict[str, Flags]) -> str | None:
    points, commas = (fits["."] & ~fits[","]).sum(), (fits[","] & ~fits["."]).sum()
    return None if not points + commas else "." if points >= commas else ","


def looks_numeric(cells: pd.Series) -> Flags:
    """Which cells are a number in any spelling."""
    fits = _fits(_plain(cells))
    return fits["."] | fits[","]
