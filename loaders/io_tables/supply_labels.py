"""Supply and use tables whose rows and columns are told by their labels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.errors import listing, suggest
from graphsim.findings import Findings, FindingsError, refusal
from graphsim.loaders.columns import code_key
from graphsim.loaders.io_tables.items import item_role, plain_name, repeated_items
from graphsim.loaders.io_tables.nesting import counted_twice
from graphsim.loaders.io_tables.roles import COLUMN_NAMES, ROW_NAMES
from graphsim.loaders.io_tables.subtotals import report_repeats
from graphsim.loaders.io_tables.supply_use import SupplyUse
from graphsim.settings.economy import Roles

# Words, then the codes of European accounts, then those of the US Bureau of Economic Analysis.
_TOTALS = r"(\w+_)?totals?(_\w+)?|sum|description|name|tu|tfu|ts_[bp]p|totadj|op_n?res|adj_p[67]|t0\d\d"
_COLUMNS = {
    "margins": r"(trade|transport|trade_and_transport)_margins?|margins?|ottm|p118|trade|trans",
    "taxes": r"(net_)?taxes(_less_subsidies)?(_on_products)?|import_duties|d21(x31|_m_d31)?|mdty|top",
    "subsidies": r"subsidies(_on_products)?|d31|sub",
    "imports": COLUMN_NAMES["imports"] + r"|c_?i_?f_f_?o_?b_adjustments?|mcif|madj|f050(00)?",
    "exports": COLUMN_NAMES["exports"] + r"|f040(00)?",
    "final_demand": COLUMN_NAMES["final_demand"] + r"|f[01]\d[0cesnr](00)?",
    "ignore": COLUMN_NAMES["output"],
}
_NO_PRODUCTS = "|".join([*ROW_NAMES.values(), r"[bdp]\d\w*|le|v00\w+|t00\w+|va(bas|pro)"])


@dataclass(frozen=True)
class Labelled:
    """A table's figures under their labels. A cell that should hold a number and does not is NaN."""

    cells: pd.DataFrame
    file: Path
    row_numbers: dict[str, int]
    nested: bool = False
    """Whether the codes are known to be NACE and CPA."""


def labelled_pair(use: Labelled, supply: Labelled, roles: Roles, findings: Findings) -> SupplyUse:
    """A make table, which is a supply table turned over, is told by its labels or by the balance of products."""
    declared = {code_key(text): role for text, role in roles.by_label.items()}
    present = {code_key(text): text for table in (use, supply) for axis in table.cells.axes for text in axis}
    for key in sorted(declared.keys() - present.keys()):
        remedy = "Correct it under `roles`." + suggest(key, present.values())
        raise refusal(f"The tables have no row or column '{key}'.", file=use.file, remedy=remedy)
    readings, errors = [], []
    for cells in supply.cells, supply.cells.T:
        notes = Findings()
        try:
            readings.append((_pair(use, Labelled(cells, supply.file, supply.row_numbers), declared, notes), notes))
        except FindingsError as error:
            fit = sum(len(_shared(ours, theirs)) for ours, theirs in zip(use.cells.axes, cells.axes, strict=True))
            errors.append((fit, error))
    if not readings:
        raise max(errors, key=lambda entry: entry[0])[1]
    tables, notes = min(readings, key=lambda reading: reading[0].at_prices_of_use().imbalance)
    findings.items += notes.items
    return tables


def _shared(ours: Iterable[str], theirs: Iterable[str]) -> dict[str, str]:
    """Our spelling of each of their labels that we have too."""
    exact, loose = set(ours), {code_key(text): text for text in ours}
    return {text: text if text in exact else loose[code_key(text)] for text in theirs if code_key(text) in loose}


def _pair(use: Labelled, supply: Labelled, declared: dict[str, str], findings: Findings) -> SupplyUse:
    used = use.cells
    supplied = supply.cells.rename(
        index=_shared(used.index, supply.cells.index), columns=_shared(used.columns, supply.cells.columns)
    )

    def role(text: str, *, in_both: bool, column: bool) -> str:
        name = plain_name(text)
        if given := declared.get(code_key(text)):
            return given
        if re.fullmatch(_TOTALS, name):
            return "ignore"
        if in_both:
            return "sectors"
        if not column:
            return "ignore" if re.fullmatch(_NO_PRODUCTS, name) else ""
        return next((role for role, pattern in _COLUMNS.items() if re.fullmatch(pattern, name)), item_role(text))

    rows, columns = (
        {text: role(text, in_both=text in ours and text in theirs, column=column) for text in [*ours, *theirs]}
        for ours, theirs, column in ((used.index, supplied.index, False), (used.columns, supplied.columns, True))
    )
    products = [text for text, kind in rows.items() if kind == "sectors"]
    flows = [text for text, kind in columns.items() if kind != "ignore"]
    if not products or "sectors" not in columns.values():
        raise refusal(
            "The supply and use tables share no products, or no industries.",
            file=use.file,
            remedy="Each needs one row of industries' codes and one column of products' codes. For any other layout, "
            "give `io_table.ranges`.",
        )
    problems = Findings()
    for table, cells in (use, used), (supply, supplied):
        _check_cells(cells, rows, columns, table, problems)
    problems.raise_errors()

    used, supplied = (cells.reindex(products).filter(flows).fillna(0) for cells in (used, supplied))
    twice = counted_twice([used, supplied], surely_nested=use.nested)
    items = pd.concat(
        [cells.loc[:, [columns[text] != "sectors" for text in cells]] for cells in (used, supplied)], axis=1
    )
    items = items.loc[:, ~items.columns.duplicated(keep="last")].drop(index=twice, errors="ignore")
    fixed = [at for at, text in enumerate(items.columns) if code_key(text) in declared]
    twice |= set(items.columns[repeated_items(list(items.columns), items.to_numpy().T, fixed)])
    report_repeats(twice, use.file, findings)
    products = [text for text in products if text not in twice]
    industries = [text for text, kind in columns.items() if kind == "sectors" and text not in twice]

    def of_role(kind: str) -> Floats:
        names = sorted(text for text in items.columns if columns[text] == kind and text not in twice)
        return np.asarray(items.loc[products, names], np.float64)

    return SupplyUse(
        products=products,
        industries=industries,
        output=supplied.reindex(index=products, columns=industries, fill_value=0.0).to_numpy(),
        imports=positive_total(of_role("imports")),
        margins=of_role("margins"),
        taxes=of_role("taxes").sum(axis=1) - positive_total(of_role("subsidies")),
        intermediate=used.reindex(index=products, columns=industries, fill_value=0.0).to_numpy(),
        final_demand=of_role("final_demand").sum(axis=1),
        exports=of_role("exports").sum(axis=1),
        file=use.file,
    )


def positive_total(columns: Floats) -> Floats:
    """The sum of columns that some offices print with a minus sign."""
    total: Floats = columns.sum(axis=1)
    return -total if total.sum() < 0 else total


def _check_cells(
    cells: pd.DataFrame, rows: dict[str, str], columns: dict[str, str], table: Labelled, problems: Findings
) -> None:
    cells = cells.loc[[rows[text] != "ignore" for text in cells.index], [columns[text] != "ignore" for text in cells]]
    figures = cells.fillna(0) != 0
    known_rows = np.array([bool(rows[text]) for text in cells.index], bool)
    known_columns = np.array([bool(columns[text]) for text in cells], bool)
    for side, unknown, choices in (
        ("row", cells.index[~known_rows & figures.any(axis=1)], "ignore or sectors"),
        (
            "column",
            cells.columns[~known_columns & figures.any()],
            "final_demand, exports, imports, margins, taxes or ignore",
        ),
    ):
        if len(unknown):
            others = [text for text, kind in (rows if side == "row" else columns).items() if not kind]
            problems.add(
                "error",
                f"These {side}s are not in both tables, and have no well-known name: {listing(map(repr, unknown))}.",
                file=table.file,
                rows=[table.row_numbers[text] for text in unknown if side == "row" and text in table.row_numbers],
                remedy=f"Declare each under `io_table.roles` as {choices}."
                + suggest(unknown[0], set(others) - set(unknown)),
            )
    for row, column in np.argwhere(cells.isna().to_numpy() & np.outer(known_rows, known_columns))[:3]:
        product = cells.index[row]
        problems.add(
            "error",
            f"The cell of {product} under {cells.columns[column]} holds no number.",
            file=table.file,
            rows=[table.row_numbers[product]] if product in table.row_numbers else [],
            remedy="Write plain numbers, and leave a cell empty for 0.",
        )
