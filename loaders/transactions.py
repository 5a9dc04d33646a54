"""An economy given as observed firms and their transactions."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from graphsim.arrays import sum_by
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.agents import at_places, join_agents
from graphsim.loaders.countries import SHARES, read_countries
from graphsim.loaders.firms import read_firms
from graphsim.loaders.inputs import EconomyInputs
from graphsim.loaders.io_tables.accounts import ALL_IMPORTS
from graphsim.loaders.links import add_up, index_links
from graphsim.loaders.records import read_records
from graphsim.loaders.sectors import describe_products, read_sectors
from graphsim.loaders.viability import check_viability
from graphsim.settings.economy import EconomySettings, TransactionTable


def read_observed_economy(settings: EconomySettings, source: TransactionTable, findings: Findings) -> EconomyInputs:
    """The links are the transactions, and what is left of each firm's output, sold to households at its place."""
    assert settings.firms
    problems = Findings()
    countries = pd.DataFrame({"id": pd.Series(dtype="str")})
    with problems.collecting():
        firms = read_firms(settings.firms, findings)
    with problems.collecting():
        if settings.countries:
            countries = read_countries(settings.countries, findings)
            if shares := [name for name in SHARES if name in countries]:
                message = f"{listing(shares)} split an input-output table's trade, and have no effect on transactions."
                findings.add("warning", message, file=settings.countries.path)
                countries = countries.drop(columns=shares)
    known = None if problems.errors else [*firms["id"], *countries["id"]]
    with problems.collecting():
        sectors = read_sectors(settings.sectors, findings)
    with problems.collecting():
        trades = _read_trades(source, known, findings)
    problems.raise_errors()

    firms = _with_final_sales(firms, trades, source.path, findings)
    sellers, buyers = (set(trades[side].unique().tolist()) for side in ("seller", "buyer"))
    countries = countries.loc[[name in sellers or name in buyers for name in countries["id"]]]
    made = sorted(set(zip(firms["region"], firms["sector"], strict=True)))
    imported = [(name, ALL_IMPORTS) for name in countries["id"] if name in sellers]
    products = describe_products(made, imported, sectors, findings).reset_index(drop=True)
    row_of = {key: at for at, key in enumerate(zip(products["region"], products["sector"], strict=True))}
    firms["product"] = [row_of[key] for key in zip(firms["region"], firms["sector"], strict=True)]

    retail = firms[firms["weight"] > 0]
    homes = at_places(retail[["place", "region", "lon", "lat", "file"]].assign(name=""), "household")
    final = pd.DataFrame({"seller": retail["id"], "buyer": homes["id"], "value": retail["weight"]})
    links = pd.concat([trades, final], ignore_index=True)
    sells = dict(zip(firms["id"], firms["product"], strict=True)) | {key[0]: row_of[key] for key in imported}
    links["product"] = links["seller"].map(sells)
    agents = join_agents([firms.assign(weight=0.0), homes.drop_duplicates("id"), countries.assign(kind="country")])
    links = index_links(links, agents)
    _check(links, firms["id"].tolist(), source.path, findings)
    return EconomyInputs(products, agents, links=links)


def _read_trades(source: TransactionTable, known: list[str] | None, findings: Findings) -> pd.DataFrame:
    records = read_records(source, source.columns)
    records.require("supplier", "buyer", "value")
    trades = pd.DataFrame({"seller": records.text("supplier"), "buyer": records.text("buyer")})
    trades["value"] = records.numbers("value")
    if known is not None:
        for column, what in ("seller", "supplier"), ("buyer", "buyer"):
            records.refuse_unknown(trades[column], known, what, "Use an id from `firms` or `countries`.")
    records.check()
    trades = add_up(trades, ["seller", "buyer"], "value", source.path, findings)
    if len(negative := trades[trades["value"] < 0]):
        pairs = listing(f"{seller} to {buyer} ({value:,.6g})" for seller, buyer, value in negative.to_numpy())
        message = f"Negative sales were set to 0, which adds {-negative['value'].sum():,.6g} in all: {pairs}."
        findings.add("repair", message, file=source.path)
    return trades[trades["value"] > 0]


def _with_final_sales(firms: pd.DataFrame, trades: pd.DataFrame, file: Path, findings: Findings) -> pd.DataFrame:
    """The firms that trade, with their sales to households as `weight`."""
    sales, purchases = (firms["id"].map(trades.groupby(side)["value"].sum()).fillna(0) for side in ("seller", "buyer"))
    output = firms["weight"].fillna(sales)
    final = (output - sales).where(output > sales * (1 + 1e-9), 0)
    short = output < sales * (1 - 1e-9)
    # Leaving out the last firm of a chain would take its suppliers' sales with it, and so on up the chain.
    last = (sales + final == 0) & (purchases > 0)
    final = final.mask(last, purchases)
    idle = sales + final == 0
    if idle.all():
        raise refusal("No firm has any sales or output.", file=file, remedy="Check the column of values.")
    for marked, amounts, message in (
        (short, sales - output, "Output below a firm's listed sales was raised to them, by"),
        (last, purchases, "Firms that buy but have no sales or output were taken to sell their inputs to households"),
        (idle, output, "Firms with no output and no transactions were left out"),
    ):
        if marked.any():
            names = (f"{name} ({size:,.6g})" for name, size in zip(firms["id"][marked], amounts[marked], strict=True))
            rows = sorted(firms.index[marked])
            findings.add("repair", f"{message}: {listing(names)}.", file=firms["file"].iloc[0], rows=rows)
    return firms.assign(weight=final)[~idle]


def _check(links: pd.DataFrame, firms: list[str], file: Path, findings: Findings) -> None:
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
