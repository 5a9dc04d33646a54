"""From a labelled matrix to what the regions at home make, import, use and export."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np
from scipy import sparse

from graphsim.arrays import Flags, Floats, ratio
from graphsim.errors import listing, suggest
from graphsim.findings import Findings, refusal
from graphsim.loaders.io_tables.formats import REST_OF_WORLD, Matrix
from graphsim.loaders.io_tables.roles import Label
from graphsim.loaders.viability import check_viability

ALL_IMPORTS = "imports"
Key = tuple[str, str]
_STATED_OUTPUT_TOLERANCE = 0.01
_FEWEST_ROUNDED_COLUMNS = 10


@dataclass(frozen=True)
class Accounts:
    """Products are (region, sector). `sales` has a row for each of `made` and then `imported`, and a column for each
    of `made`, then the final demand of each of `regions`, then each of `partners`."""

    made: list[Key]
    imported: list[Key]
    regions: list[str]
    partners: list[str]
    sales: Floats
    sectors: frozenset[str]
    """All that the table has at home, with or without output."""
    groups: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """The sector into which each of the table's own was merged."""
    abroad: frozenset[str]
    """Its regions that are not at home, with or without trade."""

    @property
    def home_columns(self) -> int:
        return len(self.made) + len(self.regions)

    def name(self, key: Key) -> str:
        return key[1] if self.regions == [key[0]] else ":".join(key)


def table_accounts(matrix: Matrix, home: Sequence[str], findings: Findings) -> Accounts:
    """Accounts with no negative cell, in which every product is sold."""
    makers = {label.region for label in matrix.columns if label.role == "sector"}
    accounts, mixed = _grouped(matrix, _home_regions(makers, home, matrix.file), makers)
    declared = all(label.declared for label in matrix.rows + matrix.columns if label.role == "imports")
    if mixed.any() and accounts.sales[len(mixed) :].any() and not declared:
        raise refusal(
            "The table has both rows and columns of imports, which may be the same goods.",
            file=matrix.file,
            remedy="If one repeats the other, remove it: keep the column if the flows include imports, else the row. "
            "If they are different goods, list them all under `io_table.roles.imports`.",
        )
    _compare_with_stated_output(matrix, accounts, mixed)
    _clear_negatives(accounts, mixed, matrix.file, findings)
    if mixed.any():
        accounts = _separate_imports(accounts, mixed, matrix.file, findings)
    accounts = _without_unsold(accounts, matrix.file, findings)
    count = len(accounts.made)
    check_viability(
        sparse.csr_array(accounts.sales[:count, :count]),
        final_sales=accounts.sales[:count, count:].sum(axis=1),
        inputs=accounts.sales[:, :count].sum(axis=0),
        names=[accounts.name(key) for key in accounts.made],
        file=matrix.file,
        findings=findings,
    )
    return accounts


def _home_regions(makers: set[str], home: Sequence[str], file: Path) -> list[str]:
    known = {region.casefold(): region for region in makers}
    for region in home:
        if region.casefold() not in known:
            remedy = f"Give `home` some of: {listing(sorted(makers), 30)}.{suggest(region, makers)}"
            raise refusal(f"The table has no sectors in the region '{region}'.", file=file, remedy=remedy)
    return sorted({known[region.casefold()] for region in home} or makers)


def summed(values: Floats, groups: Sequence[object], order: Sequence[object]) -> Floats:
    """The rows of `values` added up by group. Those of a group that is not in `order` are dropped."""
    position = {group: at for at, group in enumerate(order)}
    totals = np.zeros((len(order), values.shape[1]))
    for row, group in zip(values, groups, strict=True):
        if group in position:
            totals[position[group]] += row
    return totals


def _grouped(matrix: Matrix, regions: list[str], makers: set[str]) -> tuple[Accounts, Floats]:
    """The accounts, and the imports that are mixed into each product's row, by partner."""

    def partner(label: Label) -> str:
        unnamed = label.role in ("imports", "exports") and (label.region in makers or not label.region)
        return REST_OF_WORLD if unnamed else label.region

    def seller(label: Label) -> Key | None:
        if label.role == "imports":
            return partner(label), label.code if label.by_sector else ALL_IMPORTS
        return (label.region, label.code) if label.role == "sector" else None

    def buyer(label: Label) -> object:
        if label.role in ("imports", "output"):
            return None
        if label.role == "final_demand" and not label.region:
            if len(makers) > 1:
                remedy = "Give it a region, or declare it as `ignore` under `io_table.roles`."
                raise refusal(f"The column '{label.text}' has no region.", file=matrix.file, remedy=remedy)
            return regions[0]
        if label.role == "exports" or label.region not in regions:
            return partner(label)
        return label.region if label.role == "final_demand" else (label.region, label.code)

    trade = [label for label in matrix.rows + matrix.columns if label.role in ("imports", "exports")]
    if any(partner(label) in regions for label in trade):
        remedy = f"Name the country that they are traded with, or leave {REST_OF_WORLD} out of `home`."
        raise refusal(f"{REST_OF_WORLD} is at home, but has imports or exports.", file=matrix.file, remedy=remedy)
    sellers, buyers = list(map(seller, matrix.rows)), list(map(buyer, matrix.columns))
    products = {key for key in sellers + buyers if isinstance(key, tuple)}
    made = sorted(key for key in products if key[0] in regions)
    imported = sorted(products - set(made))
    abroad = {key for key in buyers if isinstance(key, str)} - set(regions)
    partners = sorted(abroad | {region for region, _ in imported} | set(map(partner, trade)))

    # What other regions sell to each other does not pass through here. An import row under an export column does.
    values = matrix.values.copy()
    foreign_rows = np.array([label.role == "sector" and label.region not in regions for label in matrix.rows])
    import_rows = np.array([label.role == "imports" for label in matrix.rows])
    foreign_columns = np.array([key in abroad for key in buyers])
    values[np.ix_(foreign_rows, foreign_columns)] = 0
    values[np.ix_(import_rows, foreign_columns & [label.role != "exports" for label in matrix.columns])] = 0
    by_product = summed(values, sellers, made + imported)
    sales = summed(by_product.T, buyers, [*made, *regions, *partners]).T
    sources = [partner(label) if label.role == "imports" else None for label in matrix.columns]
    mixed = summed(by_product[: len(made)].T, sources, partners).T
    mixed *= np.where(mixed.sum(axis=0) < 0, -1, 1)
    sectors = frozenset(code for _, code in made)
    return Accounts(made, imported, regions, partners, sales, sectors, frozenset(partners)), mixed


def _compare_with_stated_output(matrix: Matrix, accounts: Accounts, mixed: Floats) -> None:
    """A gap shows that a flow was taken for a total, or a total for a flow."""
    output = dict(zip(accounts.made, accounts.sales[: len(mixed)].sum(axis=1) - mixed.sum(axis=1), strict=True))
    gaps = {}
    # Published tables round each cell, and the errors of n cells add up to about the root of n.
    whole = not (matrix.values % 1).any() and len(matrix.columns) > _FEWEST_ROUNDED_COLUMNS
    slack = np.sqrt(len(matrix.columns)) * whole
    for totals, labels, values in (
        (matrix.rows, matrix.columns, matrix.values),
        (matrix.columns, matrix.rows, matrix.values.T),
    ):
        for line in compress(values, [label.role == "output" for label in totals]):
            for label, stated in zip(labels, line, strict=True):
                key = label.region, label.code
                rounding = 1e-5 * np.abs(line).max() + slack
                if stated and abs(output.get(key, stated) - stated) > _STATED_OUTPUT_TOLERANCE * abs(stated) + rounding:
                    gaps[key] = f"{accounts.name(key)} ({output[key]:,.6g} against {stated:,.6g})"
    if gaps:
        names = ", ".join(sorted({label.code for label in matrix.rows + matrix.columns if label.role == "output"}))
        raise refusal(
            f"Sales differ from the stated output by over 1%: {listing(gaps.values())}.",
            file=matrix.file,
            remedy="Check that no column is missing, or has the wrong role. To go by the sales, give "
            f"`roles: {{ignore: [{names}]}}`.",
        )


def _clear_negatives(accounts: Accounts, mixed: Floats, file: Path, findings: Findings) -> None:
    sellers = [accounts.name(key) for key in accounts.made + accounts.imported]
    buyers = sellers[: len(accounts.made)] + [f"final demand in {name}" for name in accounts.regions]
    buyers += accounts.partners

    def clear(values: Floats, what: str, cell: Callable[[int, int], str]) -> None:
        rows, columns = np.nonzero(values < 0)
        if len(rows):
            amounts = values[rows, columns]
            cells = (f"{cell(rows[at], columns[at])} ({amounts[at]:,.6g})" for at in np.argsort(amounts, kind="stable"))
            message = f"Negative {what} were set to 0, which adds {-amounts.sum():,.6g} in all: {listing(cells)}."
            findings.add("repair", message, file=file)
            values[rows, columns] = 0

    clear(accounts.sales, "sales", lambda row, column: f"{sellers[row]} to {buyers[column]}")
    clear(mixed, "imports", lambda row, column: f"{sellers[row]} from {accounts.partners[column]}")


def _separate_imports(accounts: Accounts, mixed: Floats, file: Path, findings: Findings) -> Accounts:
    """Every use at home takes the same imported share. Only imports beyond all of that use are re-exported."""
    count, edge = len(accounts.made), accounts.home_columns
    total = accounts.sales[:count]
    imports, use, exports = mixed.sum(axis=1), total[:, :edge].sum(axis=1), total[:, edge:].sum(axis=1)
    excess = imports - use - exports
    if len(over := np.flatnonzero(excess > 1e-9 * imports)):
        cuts = listing(f"{accounts.name(accounts.made[at])} (by {excess[at]:,.6g})" for at in over)
        findings.add("repair", f"Imports above all use and exports of a product were cut: {cuts}.", file=file)
    share = np.empty_like(total)
    share[:, :edge] = ratio(imports, use, 0)[:, None]
    share[:, edge:] = ratio(imports - use, exports, 0)[:, None]
    share = np.where(share > 1 - 1e-12, 1, np.where(share < 1e-12, 0, share))

    rows, partners = np.nonzero(mixed)
    keys = accounts.imported + [
        (accounts.partners[p], accounts.made[r][1]) for r, p in zip(rows, partners, strict=True)
    ]
    parts = (total * share)[rows] * (mixed[rows, partners] / imports[rows])[:, None]
    imported = sorted(set(keys))
    bought = summed(np.vstack([accounts.sales[count:], parts]), keys, imported)
    return replace(accounts, imported=imported, sales=np.vstack([total * (1 - share), bought]))


def _without_unsold(accounts: Accounts, file: Path, findings: Findings) -> Accounts:
    sales, count = accounts.sales, len(accounts.made)
    sold: Flags = np.count_nonzero(sales, axis=1) > 0
    buying: Flags = np.ones(sales.shape[1], bool)
    buying[:count] = sold[:count]
    inputs = sales[:, :count].sum(axis=0)
    if len(idle := np.flatnonzero(~sold[:count] & (inputs > 0))):
        for at in idle:  # Their suppliers still make these goods.
            sales[:, count + accounts.regions.index(accounts.made[at][0])] += sales[:, at]
        names = listing(f"{accounts.name(accounts.made[at])} ({inputs[at]:,.6g})" for at in idle)
        message = f"Sectors that buy but sell nothing get no firms, and their purchases count as final demand: {names}."
        findings.add("repair", message, file=file)
    if not sold[:count].any():
        raise refusal("No sector at home has any sales.", file=file, remedy="Check `format`, `home` and `roles`.")
    made, imported = list(compress(accounts.made, sold)), list(compress(accounts.imported, sold[count:]))
    selling = {region for region, _ in imported}
    edge = accounts.home_columns
    buying[edge:] = sales[sold, edge:].any(axis=0) | np.array([name in selling for name in accounts.partners], bool)
    partners = list(compress(accounts.partners, buying[edge:]))
    return replace(accounts, made=made, imported=imported, partners=partners, sales=sales[np.ix_(sold, buying)])


def share_out(accounts: Accounts, imports: dict[Key, float], exports: dict[Key, float]) -> Accounts:
    """Hand the trade of the table's partners to countries. The shares are keyed on (partner, country)."""
    count, edge = len(accounts.made), accounts.home_columns
    countries = sorted({country for _, country in [*imports, *exports]})
    sold = np.zeros((len(accounts.sales), len(countries)))
    for (partner, country), share in sorted(exports.items()):
        sold[:, countries.index(country)] += share * accounts.sales[:, edge + accounts.partners.index(partner)]
    sales = np.hstack([accounts.sales[:, :edge], sold])
    parts = sorted(
        ((country, sector), row, share)
        for row, (region, sector) in enumerate(accounts.imported, count)
        for (partner, country), share in imports.items()
        if partner == region and share
    )
    bought = [sales[row] * share for _, row, share in parts]
    imported = [key for key, _, _ in parts]
    return replace(accounts, imported=imported, partners=countries, sales=np.vstack([sales[:count], *bought]))
