"""An economy given as observed firms and their transactions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from graphsim.arrays import Floats, sum_by
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.agents import at_places, join_agents
from graphsim.loaders.countries import SHARES, read_countries, unplaced_countries
from graphsim.loaders.firms import read_firms
from graphsim.loaders.inputs import UNCLASSIFIED, EconomyInputs
from graphsim.loaders.io_tables.accounts import ALL_IMPORTS
from graphsim.loaders.records import positions
from graphsim.loaders.second_sources import with_second_sources
from graphsim.loaders.sectors import describe_products, read_sectors
from graphsim.loaders.trades import input_numbers, read_trades
from graphsim.loaders.viability import check_viability
from graphsim.settings.economy import CountryTable, EconomySettings, TransactionTable

_MOST_TRADE_PER_OUTPUT = 100
_ROUNDING = 1e-4


def read_observed_economy(
    settings: EconomySettings, source: TransactionTable, findings: Findings, located: bool
) -> EconomyInputs:
    """The links are the transactions, and what is left of each firm's output, sold to households at its place."""
    assert settings.firms
    problems = Findings()
    firms = problems.attempt(read_firms, settings.firms, findings, None, located)
    countries = problems.attempt(_read_partners, settings.country_table, findings, located)
    ids = (
        pd.Series()
        if firms is None or countries is None
        else pd.concat([firms["id"], countries["id"]], ignore_index=True)
    )
    sectors = problems.attempt(read_sectors, settings.sectors)
    trades = problems.attempt(read_trades, source, ids, 0 if firms is None else len(firms), findings)
    problems.raise_errors()
    assert sectors and firms is not None and countries is not None and trades is not None

    sales, purchases = (sum_by(trades[side], trades["value"], len(ids)) for side in ("seller", "buyer"))
    count = len(firms)
    firms = _with_final_sales(firms, sales[:count], purchases[:count], source.path, findings)
    exporters = countries[sales[count:] > 0]
    # A country with a firm's id stays, to be refused.
    countries = countries[((sales + purchases)[count:] > 0) | (positions(countries["id"], firms["id"]) >= 0)]
    makers = firms.groupby(["region", "sector"])
    imported = [(name, ALL_IMPORTS) for name in exporters["id"]]
    if not located and UNCLASSIFIED not in sectors.facts:
        sectors = replace(
            sectors, facts=sectors.facts | {UNCLASSIFIED: {"": {"sector": UNCLASSIFIED, "type": "goods"}}}
        )
    products = describe_products(makers.size().index.tolist(), imported, sectors, findings, located=located)
    product_row = np.argsort(products.index)
    firms["product"] = product_row[makers.ngroup()]

    retail = firms[firms["weight"] > 0]
    homes = at_places(retail[["place", "region", "lon", "lat", "file"]].assign(name=""), "household")
    agents = join_agents([firms.assign(weight=0.0), homes.drop_duplicates("id"), countries.assign(kind="country")])
    row = positions(ids, agents["id"])
    final = {"seller": np.flatnonzero(firms["weight"] > 0), "buyer": positions(homes["id"], agents["id"])}
    trades = trades.assign(seller=row[trades["seller"]], buyer=row[trades["buyer"]])
    links = pd.concat([trades, pd.DataFrame(final).assign(value=retail["weight"].to_numpy())], ignore_index=True)
    sells = agents["product"].to_numpy(copy=True)
    sells[positions(exporters["id"], agents["id"])] = product_row[makers.ngroups :]
    links.insert(2, "product", sells[links["seller"]])
    if "part" in links:
        links["part"] = links["part"].fillna("")
    links["input"] = input_numbers(links, (agents["sector"] == UNCLASSIFIED).to_numpy(), len(firms))
    _check(links, firms["id"].array, source.path, findings)
    agents, links = with_second_sources(agents, links, settings.second_sources)
    return EconomyInputs(products.reset_index(drop=True), agents, links=links)


def _read_partners(source: CountryTable | None, findings: Findings, located: bool) -> pd.DataFrame:
    countries = read_countries(source, findings, located) if source else unplaced_countries([])
    if source and (shares := [name for name in SHARES if name in countries]):
        message = f"{listing(shares)} split an input-output table's trade, and have no effect on transactions."
        findings.add("warning", message, file=source.path)
    return countries.drop(columns=list(SHARES), errors="ignore")


def _with_final_sales(
    firms: pd.DataFrame, sales: Floats, purchases: Floats, file: Path, findings: Findings
) -> pd.DataFrame:
    """The firms that trade, with their sales to households as `weight`."""
    output = firms["weight"].mask(firms["weight"].isna(), sales)
    stated = firms["weight"] > 0
    if (traded := np.maximum(sales, purchases)[stated].sum()) > _MOST_TRADE_PER_OUTPUT * output[stated].sum():
        message = f"The firms that state an output of {output[stated].sum():,.6g} in all trade for {traded:,.6g}."
        raise refusal(message, file=file, remedy="Give the firms' output and the transactions in the same unit.")
    final = (output - sales).where(output > sales * (1 + 1e-9), 0)
    # Final sales that are only rounding would make every maker of parts a shop, whose buyers are the first to go short.
    rounded = (final > 0) & (final < _ROUNDING * sales)
    final = final.mask(rounded, 0)
    short = output < sales * (1 - 1e-9)
    # Leaving out the last firm of a chain would take its suppliers' sales with it, and so on up the chain.
    last = (sales + final == 0) & (purchases > 0)
    final = final.mask(last, purchases)
    idle = sales + final == 0
    if idle.all():
        raise refusal("No firm has any sales or output.", file=file, remedy="Check the column of values.")
    for marked, amounts, message in (
        (short, sales - output, "Output below a firm's listed sales was raised to them, by"),
        (rounded, output - sales, "Output within rounding of a firm's listed sales was lowered to them, by"),
        (last, purchases, "Firms that buy but have no sales or output were taken to sell their inputs to households"),
        (idle, output, "Firms with no output and no transactions were left out"),
    ):
        if marked.any():
            names = (f"{name} ({size:,.6g})" for name, size in zip(firms["id"][marked], amounts[marked], strict=True))
            rows = sorted(firms.index[marked])
            findings.add("repair", f"{message}: {listing(names)}.", file=firms["file"].iloc[0], rows=rows)
    return firms.assign(weight=final)[~idle]


def _check(links: pd.DataFrame, firms: Sequence[str], file: Path, findings: Findings) -> None:
    seller, buyer, value = (links[column].to_numpy() for column in ("seller", "buyer", "value"))
    count = len(firms)
    inner, final = (seller < count) & (buyer < count), (seller < count) & (buyer >= count)
    check_viability(
        sparse.csr_array(
            (value[inner], (seller[inner].astype(np.int32), buyer[inner].astype(np.int32))), (count, count)
        ),
        final_sales=sum_by(seller[final], value[final], count),
        inputs=sum_by(buyer, value, count)[:count],
        names=firms,
        file=file,
        findings=findings,
    )
