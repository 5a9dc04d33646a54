"""The rows of a table of transactions: who sells what to whom, and on which terms."""

import numpy as np
import pandas as pd

from graphsim.arrays import Flags, Ints
from graphsim.errors import listing
from graphsim.findings import Findings
from graphsim.loaders.columns import apart_from
from graphsim.loaders.inputs import FROM_ITSELF, LINK_COLUMNS, POOLED, TERMS
from graphsim.loaders.links import add_up
from graphsim.loaders.own_columns import own_column, report_unused
from graphsim.loaders.records import Records, read_records
from graphsim.loaders.totals import drop_totals, refuse_second_copy
from graphsim.settings.economy import TransactionTable

_RATINGS = {
    **dict.fromkeys(("1", "true", "yes", "y"), 1.0),
    **dict.fromkeys(("0.5", "0,5", "0.50", "0,50"), 0.5),
    **dict.fromkeys(("0", "false", "no", "n"), 0.0),
    **dict.fromkeys(("", "-"), np.nan),
    **{f"{whole}{mark}{zeros}": float(whole) for whole in "01" for mark in ".," for zeros in ("0", "00")},
}
_TOKEN_SHARE = 1e-3
_TRADE_COLUMNS = ("kind", "place", "region", "sector")
_TAKEN = (
    *LINK_COLUMNS,
    *("supplier", "sector", "type", "cargo", "tons", "share", "route", "from", "to", "geometry"),
    *(f"{role}_{column}" for role in ("supplier", "buyer") for column in _TRADE_COLUMNS),
)


def read_trades(source: TransactionTable, ids: pd.Series, firm_count: int, findings: Findings) -> pd.DataFrame:
    """`seller` and `buyer` are positions in `ids`. Without those, only the file's own problems are looked for."""
    records = read_records(source, source.columns)
    labels = [*records.others(), records.column("product")]
    drop_totals(records, "value", labels, [records.column("supplier"), records.column("buyer")], findings)
    refuse_second_copy(records)
    trades = pd.DataFrame(
        {"seller": records.read("supplier"), "buyer": records.read("buyer"), "value": records.read("value")}
    )
    for side, what in ("seller", "supplier"), ("buyer", "buyer"):
        known = trades[side] if ids.empty else ids
        trades[side] = records.look_up(trades[side], known, what, "Use an id from `firms` or `countries`.")
    trades = _with_terms(trades, records, findings)
    records.check()
    if ids.empty:
        return trades
    _report_terms_of_exports(trades, firm_count, records, findings)
    report_unused(records, findings)
    own = sorted(records.others())
    for name, kept_as in zip(own, apart_from(_TAKEN, own), strict=True):
        trades[kept_as] = own_column(records, name)
    pairs = trades["seller"] * len(ids) + trades["buyer"]
    if "part" in trades:
        pairs = pairs.groupby([pairs, trades["part"]]).ngroup()
    trades = add_up(_agreed(trades, pairs), pairs, "value", source.path, findings)
    trades = _with_free_parts(trades, ids, firm_count, records, findings)
    if len(negative := trades[trades["value"] < 0]):
        named = listing(f"{ids[row.seller]} to {ids[row.buyer]} ({row.value:,.6g})" for row in negative.itertuples())
        message = f"Negative sales were set to 0, which adds {-negative['value'].sum():,.6g} in all: {named}."
        findings.add("repair", message, file=source.path)
    return trades if trades["value"].min() > 0 else trades[trades["value"] > 0]


def _with_free_parts(
    trades: pd.DataFrame, ids: pd.Series, firm_count: int, records: Records, findings: Findings
) -> pd.DataFrame:
    """A part that costs nothing can still stop its buyer, and a supplier with no orders can still step in."""
    needed = (trades.get("part", "") != "") | (trades.get("critical", 0) > 0)
    free = (trades["value"] == 0) & (trades["buyer"] < firm_count) & needed
    if not free.any() or not (paid := trades["value"] > 0).any():
        return trades
    token = _TOKEN_SHARE * trades["value"][paid].min()
    sellers = listing(ids[trades["seller"][free].unique()])
    message = f"Named or critical inputs with a value of 0 were kept, at {token:.2g} a year. They come from {sellers}."
    findings.add("repair", message, file=records.file)
    return trades.assign(value=trades["value"].mask(free, token))


def _with_terms(trades: pd.DataFrame, records: Records, findings: Findings) -> pd.DataFrame:
    if records.column("product"):
        trades["part"] = _spelled_alike(records.read("product"), records, findings)
    for name in "lead_days", "stock_days":
        if records.column(name):
            trades[name] = records.read(name)
    if records.column("critical"):
        words = records.read("critical").str.casefold()
        message = f"Column '{records.column('critical')}' holds {listing(words[~words.isin(_RATINGS)].unique(), 3)}."
        remedy = "Write yes or 1 for a critical input, 0.5 for an important one, and no or 0 for the rest."
        records.refuse(~words.isin(_RATINGS), message, remedy)
        trades["critical"] = words.map(_RATINGS).astype(np.float64)
        part = trades.get("part", pd.Series("", trades.index))
        ratings = trades["critical"].groupby([trades["buyer"], part, trades["seller"].where(part == "", -1)])
        message = "These rows are one input of one buyer, but differ on whether it is critical."
        differ = ratings.transform("min") < ratings.transform("max")
        records.refuse(differ, message, "Rate them alike, or give each its own `product`.")
    return trades


def _spelled_alike(parts: pd.Series, records: Records, findings: Findings) -> pd.Series:
    """`Chip` and `chip` are one part, whose suppliers would otherwise not back each other up."""
    names = pd.Series(sorted(parts.unique()), dtype="str")
    first = names.groupby(names.str.casefold().str.split().str.join(" ")).transform("first")
    if (changed := names != first).any():
        pairs = listing(f"'{name}' as '{usual}'" for name, usual in zip(names[changed], first[changed], strict=True))
        message = f"Products that differ only in letter case or spaces were taken as one: {pairs}."
        findings.add("repair", message, file=records.file, rows=parts.index[parts.isin(names[changed])])
        return parts.map(dict(zip(names, first, strict=True))).astype("str")
    return parts


def _report_terms_of_exports(trades: pd.DataFrame, firm_count: int, records: Records, findings: Findings) -> None:
    stated = trades.filter(["stock_days", "critical"]).notna().any(axis=1)
    if len(rows := trades.index[stated & (trades["buyer"] >= firm_count)]):
        message = "A country makes nothing of what it buys, so stock_days and critical have no effect in these rows."
        findings.add("warning", message, file=records.file, rows=rows)


def _agreed(trades: pd.DataFrame, pairs: pd.Series) -> pd.DataFrame:
    """Rows that will be added up get the mean of their terms by value, and keep the other cells that they share."""
    columns = trades.columns.drop(["seller", "buyer", "value", "part"], errors="ignore")
    if not len(columns) or not (repeated := pairs.duplicated(keep=False)).any():
        return trades
    rows, pairs = trades[repeated], pairs[repeated]
    for name in columns:
        if name in TERMS:
            weight = rows["value"].abs().where(rows[name].notna())
            agreed = (rows[name] * weight).groupby(pairs).transform("sum") / weight.groupby(pairs).transform("sum")
            agreed = agreed.round(9)
        else:
            agreed = rows[name].where(rows[name].groupby(pairs).transform("nunique", dropna=False) == 1)
        trades[name] = pd.concat([trades[name][~repeated], agreed])
    return trades


def input_numbers(links: pd.DataFrame, unclassified: Flags, firm_count: int) -> Ints:
    """The column `input`. `unclassified` marks the agents that have no sector, for whom nobody can stand in."""
    seller, buyer = links["seller"].to_numpy(), links["buyer"].to_numpy()
    number = np.where(unclassified[seller], FROM_ITSELF + 1 + seller, POOLED)
    unused = FROM_ITSELF + 1 + len(unclassified)
    if "critical" in links:
        rated = links["critical"].notna().to_numpy() & (number == POOLED)
        number[rated] = unused + (3 * links["product"] + 2 * links["critical"])[rated].astype(np.int64)
        unused += 3 * (links["product"].max() + 1)
    if "part" in links:
        named = (links["part"] != "").to_numpy()
        number[named] = unused + pd.factorize(links["part"][named], sort=True)[0]
    number[seller == buyer] = FROM_ITSELF
    return np.where(buyer < firm_count, number, POOLED).astype(np.int32)
