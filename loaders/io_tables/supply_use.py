"""From supply and use tables to one table of industries by industries, at basic prices.

It assumes a fixed product sales structure, which is model D of Eurostat's manual: whoever buys a product, the
industries that make it sell in proportion to their output of it.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from graphsim.arrays import Floats, ratio
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.io_tables.accounts import ALL_IMPORTS
from graphsim.loaders.io_tables.formats import REST_OF_WORLD, Matrix
from graphsim.loaders.io_tables.roles import Label

_MOST_IMBALANCE = 0.005
_MOST_PRODUCT_IMBALANCE = 0.05
_MOST_TAX_AT_HOME = 0.9


@dataclass(frozen=True)
class SupplyUse:
    """Each array has a row for each product."""

    products: list[str]
    industries: list[str]
    output: Floats
    """A column for each industry, as `intermediate` has."""
    imports: Floats
    margins: Floats
    """A column for each kind. The products that provide a margin have it as a negative figure."""
    taxes: Floats
    """Less subsidies."""
    intermediate: Floats
    final_demand: Floats
    exports: Floats
    file: Path

    @property
    def uses(self) -> Floats:
        """The columns of industries, then final demand, then exports."""
        return np.column_stack([self.intermediate, self.final_demand, self.exports])

    @property
    def basic_supply(self) -> Floats:
        supply: Floats = self.output.sum(axis=1) + self.imports
        return supply

    @property
    def gaps(self) -> Floats:
        """Each product's use less its supply, at the prices of `margins` and `taxes`."""
        gaps: Floats = self.uses.sum(axis=1) - self.basic_supply - self.margins.sum(axis=1) - self.taxes
        return gaps

    @property
    def imbalance(self) -> float:
        return float(np.abs(self.gaps).sum())

    def at_prices_of_use(self) -> "SupplyUse":
        """Without margins or taxes that the use table turns out to hold none of."""
        no_margins = replace(self, margins=self.margins[:, :0])
        choices = self, no_margins, replace(no_margins, taxes=np.zeros_like(self.taxes))
        return min(choices, key=lambda tables: tables.imbalance)


def industry_table(tables: SupplyUse, region: str, findings: Findings) -> Matrix:
    """Every industry sells exactly the output that the supply table gives it."""
    tables = _sorted(tables).at_prices_of_use()
    _check_balance(tables)
    uses = _at_basic_prices(tables, findings)
    # Negative imports are services that the country's own firms provide to its imports, such as freight.
    imports = np.maximum(tables.imports, 0)
    uses[:, -1] += imports - tables.imports
    output = np.maximum(tables.output, 0)
    made = output.sum(axis=1)
    uses = _balanced(uses, made + imports, tables, findings)

    at_home = uses[:, :-1].sum(axis=1)
    imported_share = np.empty_like(uses)
    imported_share[:, :-1] = ratio(imports, at_home, 0)[:, None]
    imported_share[:, -1] = ratio(imports - at_home, uses[:, -1], 0)
    imported_share[made == 0] = 1
    imported = uses * imported_share.clip(0, 1)
    domestic = ratio(output, made[:, None], 0).T @ (uses - imported)

    sellers = np.array(_industries_abroad(tables))
    codes = sorted(set(sellers[imports > 0].tolist()))
    values = np.vstack([domestic, *(imported[sellers == code].sum(axis=0) for code in codes)])
    industries = [Label(code, region, code, at, "sector", by_sector=True) for at, code in enumerate(tables.industries)]
    rows = [Label(code, REST_OF_WORLD, code, -1, "imports", by_sector=code != ALL_IMPORTS) for code in codes]
    columns = [Label(role, region, role, -1, role) for role in ("final_demand", "exports")]
    return Matrix(values, industries + rows, industries + columns, tables.file)


def _sorted(tables: SupplyUse) -> SupplyUse:
    """So that no sum depends on the order in the file."""
    rows, columns = np.argsort(tables.products, kind="stable"), np.argsort(tables.industries)
    return SupplyUse(
        products=sorted(tables.products),
        industries=sorted(tables.industries),
        output=tables.output[np.ix_(rows, columns)],
        imports=tables.imports[rows],
        margins=tables.margins[rows],
        taxes=tables.taxes[rows],
        intermediate=tables.intermediate[np.ix_(rows, columns)],
        final_demand=tables.final_demand[rows],
        exports=tables.exports[rows],
        file=tables.file,
    )


def _check_balance(tables: SupplyUse) -> None:
    """A gap betrays a missing column, a total taken for a part, or tables that are no pair."""
    gaps, use = tables.gaps, tables.uses.sum(axis=1)
    supply = use - gaps
    total = np.abs(supply).sum()
    far = np.abs(gaps) > _MOST_PRODUCT_IMBALANCE * np.abs(supply) + 1e-4 * total
    if far.any() or tables.imbalance > _MOST_IMBALANCE * total:
        worst = [at for at in np.argsort(-np.abs(gaps), kind="stable") if (far[at] if far.any() else gaps[at])]
        shown = listing(f"{tables.products[at]} ({supply[at]:,.6g} against {use[at]:,.6g})" for at in worst)
        raise refusal(
            f"Supply and use differ, by {tables.imbalance:,.6g} in all of {total:,.6g}: {shown}.",
            file=tables.file,
            remedy="Check that the tables are of one year and unit, that imports with any c.i.f./f.o.b. adjustment, "
            "margins, taxes and every final use are there, and that no total is taken for a part.",
        )


def _at_basic_prices(tables: SupplyUse, findings: Findings) -> Floats:
    """Taxes come off the uses at home, and margins off all uses. The buyer gets its margins from their providers."""
    uses = tables.uses
    paying = np.maximum(uses, 0)
    at_home = paying[:, :-1].sum(axis=1)
    home_taxes = tables.taxes.clip(0, _MOST_TAX_AT_HOME * at_home)
    taxes = np.zeros_like(uses)
    taxes[:, :-1] = paying[:, :-1] * ratio(home_taxes, at_home, 0)[:, None]
    taxes += _shares(paying - taxes) * (tables.taxes - home_taxes)[:, None]
    shares = _shares(paying - taxes)
    uses -= taxes
    for margin in tables.margins.T:
        paid = shares * np.maximum(margin, 0)[:, None]
        provided = np.maximum(-margin, 0)
        if abs(margin.sum()) > 0.05 * np.abs(margin).sum():
            raise refusal(
                f"A column of margins adds up to {margin.sum():,.6g}, and not to 0.",
                file=tables.file,
                remedy="Give the products that provide the margin, such as trade, that amount as a negative figure.",
            )
        uses += np.outer(_shares(provided), paid.sum(axis=0)) - paid
    if tables.margins.any() or tables.taxes.any():
        message = (
            f"Use was taken to basic prices: {tables.taxes.sum():,.6g} of net taxes were left out, and "
            f"{np.maximum(tables.margins, 0).sum():,.6g} of margins went to trade and transport."
        )
        findings.add("repair", message, file=tables.file)
    return uses


def _shares(values: Floats) -> Floats:
    return ratio(values, values.sum(axis=-1, keepdims=True), 0)


def _balanced(uses: Floats, supply: Floats, tables: SupplyUse, findings: Findings) -> Floats:
    """With no negative cell, and with each product's uses scaled to its supply."""
    balanced = np.maximum(uses, 0)
    balanced[~balanced.any(axis=1), -2] = 1
    balanced = _shares(balanced) * supply[:, None]
    moved = np.abs(balanced - uses).sum(axis=1) + np.maximum(-tables.output, 0).sum(axis=1)
    if len(changed := np.flatnonzero(moved > 1e-9 * supply.sum())):
        largest = changed[np.argsort(-moved[changed], kind="stable")]
        shown = listing(f"{tables.products[at]} ({moved[at]:,.6g})" for at in largest)
        message = (
            "Negative cells were set to 0, and each product's uses scaled to its supply. "
            f"Cells changed by {moved.sum():,.6g} in all: {shown}."
        )
        findings.add("repair", message, file=tables.file)
    return balanced


def _industries_abroad(tables: SupplyUse) -> list[str]:
    """The industry that each product's imports count under: the one of its code, else its main maker at home."""
    own = {code.casefold(): code for code in tables.industries}
    return [
        own.get(product.casefold()) or (tables.industries[int(made.argmax())] if made.max() > 0 else ALL_IMPORTS)
        for product, made in zip(tables.products, tables.output, strict=True)
    ]
