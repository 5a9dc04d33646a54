"""One year's rows, from a table that may hold several."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from graphsim.errors import listing
from graphsim.findings import refusal
from graphsim.text import column_text

_YEARS = r"((fiscal|financial|ref|reference|calendar|tax).?)?(year|yr)|fy|ann[ée]e|a[ñn]o|anno|jahr|jaar"
_DATES = r"((invoice|order|posting|transaction|delivery).?)?date|(time.?)?period|time|month|quarter"


def one_year(table: pd.DataFrame, year: int | None, keys: Sequence[str], file: Path) -> pd.DataFrame:
    """The rows of `year`. Without it, several years are refused, unless `keys` show that each row is another thing."""
    for name in sorted(table.columns, key=lambda name: not re.fullmatch(_YEARS, name, re.I)):
        if not re.fullmatch(f"{_YEARS}|{_DATES}", name, re.I):
            continue
        cells = column_text(table[name])
        dates = pd.Series(cells[cells != ""].unique())
        years = dates.str.extract(r"\b(?:FY)?((?:19|20)\d\d)", expand=False)
        if re.fullmatch(_YEARS, name, re.I):
            years = years.fillna(dates)
        elif years.hasnans:
            continue  # Such as a travel time.
        of_row = cells.map(pd.Series(years.array, dates))
        known = listing(sorted(set(years)), 30)
        if year is not None:
            if of_row.hasnans:
                raise refusal(
                    f"Column '{name}' is empty.", file=file, rows=table.index[of_row.isna()], remedy="Fill it in."
                )
            if not (of_row == str(year)).any():
                raise refusal(f"The table has no year {year}.", file=file, remedy=f"It has: {known}.")
            return table[of_row == str(year)].drop(columns=name)
        repeats = not keys or any(table[key].duplicated().any() for key in keys)
        if repeats and years.nunique() > 1 and not _within_a_year(dates):
            raise refusal(
                f"Column '{name}' holds several years, whose figures would be added up: {known}.",
                file=file,
                rows=table.index[of_row < years.max()],
                remedy=f"Choose one, as in `year: {years.max()}`. If the column means something else, rename it.",
            )
    if year is not None:
        raise refusal("The table has no column 'Year'.", file=file, remedy="Leave out `year`.")
    return table


def _within_a_year(dates: pd.Series) -> bool:
    """As the invoices of a fiscal year are, whichever of the day and the month comes first."""
    for dayfirst in False, True:
        days = pd.to_datetime(dates, format="mixed", dayfirst=dayfirst, errors="coerce", utc=True)
        months = 12 * days.dt.year + days.dt.month
        if not days.hasnans and (months.max() - months.min() < 12 or (days.max() - days.min()).days < 365):
            return True
    return False
