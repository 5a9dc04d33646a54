"""Rows that would count twice: totals beside their parts, and a table that was pasted in again."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphsim.arrays import Flags
from graphsim.errors import listing
from graphsim.findings import Findings
from graphsim.loaders.numbers import parse_column
from graphsim.loaders.records import Records
from graphsim.text import column_text

_WORD = r"(grand |sub[- ]?)?(totals?|totaal|totale|gesamt|insgesamt)"
_SURELY = rf"{_WORD}\b.*|.*\b{_WORD}\W*|sum\W*|all|_t"
_PERHAPS = rf".*\b({_WORD}|sum|all|overall|tot|_t)\b.*"
_ROUNDING = 0.001
_ROUNDING_OF_PEOPLE = 0.01
_NO_LONGER_SMALL = 1000
_THE_COUNTRY = ("country", "whole country", "the country", "national", "nationwide", "nation")
_CAPITALS = (
    *("andorra", "belize", "djibouti", "gibraltar", "guatemala", "hong kong", "kuwait", "luxembourg", "macao"),
    *("mexico", "monaco", "panama", "san marino", "singapore"),
)


def drop_totals(
    records: Records,
    amount: str,
    labels: Sequence[str | None],
    keys: Sequence[str | None],
    findings: Findings,
    *,
    named_freely: bool = False,
) -> None:
    """Leave out rows that are called a total in one of the columns `labels`, and whose `amount` is one.

    A subtotal shares its `keys` with its parts. One that does not add up is refused, unless rows are `named_freely`.
    """
    table = records.table
    texts = [table[name] for name in labels if name and table[name].dtype.kind == "O"]
    marked = _matching(texts, _PERHAPS, len(table))
    if not marked.any() or marked.all():
        return
    amounts = _amounts(records, amount)
    cells = pd.DataFrame({name: column_text(table[name]) for name in keys if name}, table.index)
    # A subtotal of the North has "North" under region, and a grand total has nothing, or "Total".
    binding = cells[marked].apply(lambda column: (column != "") & ~column.str.fullmatch(_SURELY, case=False))
    parts = pd.Series(amounts[~marked].sum(), table.index[marked])
    for pattern in binding.drop_duplicates().to_numpy(bool):
        if names := cells.columns[pattern].tolist():
            sums = amounts.mask(marked).groupby([cells[name] for name in names]).transform("sum", min_count=1)
            parts = parts.mask((binding == pattern).all(axis=1), sums[marked])
    stated = amounts[marked]
    adds_up = np.isclose(stated, parts, _ROUNDING) | np.isclose(stated, amounts[~marked].sum(), _ROUNDING)
    adds_up &= (stated != 0).to_numpy()
    surely = _matching([text[marked] for text in texts], _SURELY, len(stated)) & (not named_freely)
    adds_up &= surely | ~stated.isin(amounts[~marked]).to_numpy()  # All Saints may be as large as its one neighbour.
    if len(wrong := stated.index[surely & ~adds_up & parts.notna()]):
        message = "This row is a total, and would count its parts twice."
        records.refuse(table.index.isin(wrong), message, "Remove it. If it is no total, give it another name.")
        records.check()
    if adds_up.any():
        message = f"Rows that are the total of others were left out: {adds_up.sum():,}."
        findings.add("repair", message, file=records.file, rows=stated.index[adds_up])
        records.table = table.drop(stated.index[adds_up])


def refuse_unnamed_total(records: Records, amount: str) -> None:
    """A row that stands for the whole country, or for a province, beside the places in it."""
    amounts, names = _amounts(records, amount), records.read("name").str.casefold()
    if len(amounts) < 3 or not amounts.any():
        return
    largest = amounts.idxmax()
    others = amounts.drop(largest)
    # By chance, 300 stands beside 200 and 100, or beside three of 100.
    is_sum = np.isclose(amounts[largest], others.sum(), 1e-6) and np.count_nonzero(others) > 2 and others.nunique() > 1
    # So do a few small numbers, unless the largest stands where a total would.
    is_sum &= largest in amounts.index[[0, -1]] or amounts[largest] >= _NO_LONGER_SMALL
    whole = (amounts.index == largest) & (is_sum or _is_the_country(names[largest], amounts[largest], others.sum()))
    for column in records.table.columns.drop([records.column("name")], errors="ignore"):
        if records.table[column].dtype.kind == "O":
            whole |= _sums_its_group(names, column_text(records.table[column]).str.casefold(), amounts)
    called = listing(map(repr, filter(None, records.read("name")[whole])))
    records.refuse(
        whole,
        f"This row's {amount} is the sum of other rows, and would count them twice{f': {called}' * bool(called)}.",
        "Remove it. If it is a place of its own, add a person to it, and give it no country's name.",
    )


def _sums_its_group(names: pd.Series, groups: pd.Series, amounts: pd.Series) -> Flags:
    """The rows that are named like their province, and hold the sum of its other rows."""
    own = (names == groups) & (names != "") & (amounts > 0)
    if not own.any():
        return np.zeros(len(names), np.bool_)
    parts = amounts.mask(own).groupby(groups)
    return np.asarray(own & (parts.transform("count") > 1) & np.isclose(amounts, parts.transform("sum"), 1e-6))


def _is_the_country(name: str, amount: float, others: float) -> bool:
    """A list may lack the smaller places. A capital that has its country's name may be larger than all the rest."""
    if amount < (1 - _ROUNDING_OF_PEOPLE) * others or (
        name in _CAPITALS and amount > (1 + _ROUNDING_OF_PEOPLE) * others
    ):
        return False
    import pycountry

    spellings = (
        getattr(one, key, "") for one in pycountry.countries for key in ("name", "common_name", "official_name")
    )
    return bool(name) and (name in _THE_COUNTRY or name in {text.partition(",")[0].casefold() for text in spellings})


def refuse_second_copy(records: Records) -> None:
    table = records.table
    half = len(table) // 2
    if half > 1 and all(np.array_equal(part.iloc[:1], part.iloc[half : half + 1]) for _, part in table.items()):
        copied = table.iloc[:half].reset_index(drop=True).equals(table.iloc[half:].reset_index(drop=True))
        message = "The second half of the table repeats the first, row for row."
        records.refuse(
            copied & (np.arange(len(table)) >= half), message, "Remove these rows, or add them to the first."
        )


def _amounts(records: Records, name: str) -> pd.Series:
    """Without complaint: the column is checked when it is read."""
    column = records.column(name)
    values = parse_column(records.table[column], **records.table.attrs).values if column else np.nan
    return pd.Series(values, records.table.index).fillna(0)


def _matching(columns: Sequence[pd.Series], pattern: str, count: int) -> Flags:
    found = np.zeros(count, np.bool_)
    for column in columns:
        found |= column_text(column).str.fullmatch(pattern, case=False).to_numpy(bool)
    return found
