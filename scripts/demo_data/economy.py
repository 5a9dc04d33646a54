"""BEA's supply and use tables as one industry-by-industry table at basic prices, with trade split by partner."""

import numpy as np
import pandas as pd

from demo_data.federal import Federal
from demo_data.goods import describe_goods
from demo_data.sources import Sources, assumptions

HOME = "USA"
INDUSTRIES = 71
RETAIL = ["441", "445", "452", "4A0"]
WHOLESALE_AND_FREIGHT = ["42", "481", "482", "483", "484", "486"]
SMALL_INPUT = 0.002
LARGE_SALE = 0.05
SMALL_TRADE = 500


def _at_basic_prices(use: pd.DataFrame, supply: pd.Series, goods: pd.Index) -> pd.DataFrame:
    """Takes margins and taxes out of what buyers paid, and books the margins as purchases of trade and transport."""
    use = use.copy()
    markup = use.sum(axis=1) - supply

    in_shops = markup[goods] * use.households[goods] / use.loc[goods].sum(axis=1)
    retail = -markup[RETAIL]
    use.loc[goods, "households"] -= np.minimum(in_shops * retail.sum() / in_shops.sum(), markup[goods])
    use.loc[RETAIL, "households"] += retail

    margins = (-markup[WHOLESALE_AND_FREIGHT]).clip(lower=0)
    paid = use.loc[goods].mul(1 - supply[goods] / use.loc[goods].sum(axis=1), axis=0).sum()
    use.loc[WHOLESALE_AND_FREIGHT] += np.outer(margins, paid / paid.sum())
    return use.mul(supply / use.sum(axis=1), axis=0)


def _industry_table(sources: Sources, goods: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Sales of home industries, and of imported products, to industries, final demand and exports."""
    published_use, published_supply = sources.bea("use"), sources.bea("make")
    codes = published_use.columns[:INDUSTRIES]
    published_use = published_use.iloc[:INDUSTRIES].set_axis(codes)
    published_supply = published_supply.iloc[:INDUSTRIES].set_axis(codes)
    made = published_supply.iloc[:, :INDUSTRIES].set_axis(codes, axis=1)
    output = made.sum(axis=1)
    imports = (published_supply.iloc[:, -1] - output).clip(lower=0)

    other_demand = published_use.filter(regex=r"^F\d").drop(columns=["F010", "F040"]).sum(axis=1)
    final_demand = (published_use.F010 + other_demand).clip(lower=0)
    households = np.minimum(published_use.F010.clip(lower=0), final_demand)
    use = published_use[codes].clip(lower=0)
    use = use.assign(households=households, final_demand=final_demand - households, exports=published_use.F040)
    use = _at_basic_prices(use, output + imports, goods)
    use["final_demand"] += use.pop("households")

    assert (use.exports <= output).all()
    imported = use.mul(imports / (output + imports - use.exports), axis=0).assign(exports=0.0)
    market_shares = made.div(output, axis=0).T
    return market_shares @ (use - imported), imported


def _split(values: pd.Series, shares: pd.DataFrame) -> pd.DataFrame:
    """Each sector's trade by partner. Partners below `SMALL_TRADE` leave their part to the others."""
    shares = shares.where((shares.mul(values / 100, axis=0) >= SMALL_TRADE) | shares.eq(shares.max(axis=1), axis=0), 0)
    return shares.div(shares.sum(axis=1), axis=0)


def build_economy(sources: Sources, federal: Federal) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table in `mrio` layout, in millions of USD a year, and the sectors."""
    published = sources.bea("use")
    names = pd.Series(published.index[:INDUSTRIES], index=published.columns[:INDUSTRIES].rename("sector"), name="name")
    sectors = names.to_frame().join(assumptions("sectors").set_index("sector"))
    sectors = sectors.fillna({"type": "service", "trade": "services"})
    goods = sectors.index[sectors.cargo.notna()]
    domestic, imported = _industry_table(sources, goods)
    sectors = sectors.join(describe_goods(federal, domestic.drop(columns="exports").sum(axis=1)[goods]))

    shares = assumptions("trade").set_index(["flow", "trade"])
    import_shares, export_shares = (
        shares.loc[flow].loc[sectors.trade].set_axis(sectors.index) for flow in ("imports", "exports")
    )
    exports = _split(domestic.exports, export_shares).mul(domestic.exports, axis=0)
    import_shares = _split(imported.sum(axis=1), import_shares)
    rows = {partner: imported.mul(share, axis=0) for partner, share in import_shares.items()}
    table = pd.concat({HOME: domestic} | rows).drop(columns="exports")

    # Every cell makes a supplier link at every place, so the many small ones would be most of the model.
    inputs = table[sectors.index]
    output = domestic.sum(axis=1)
    large_sale = pd.concat({HOME: inputs.loc[HOME].ge(LARGE_SALE * output, axis=0)})
    small = inputs.lt(SMALL_INPUT * output, axis=1) & ~large_sale.reindex(inputs.index, fill_value=False)
    moved = inputs.where(small, 0).sum(axis=1)
    print(
        f"small cells: {(small & (inputs > 0)).sum().sum():,} of {(inputs > 0).sum().sum():,}, worth "
        f"{moved.sum():,.0f} of {inputs.sum().sum():,.0f}, moved to final demand"
    )
    table = inputs.mask(small, 0).assign(final_demand=table.final_demand + moved)

    sales_abroad = pd.concat({HOME: exports}).set_axis([(partner, "exports") for partner in exports], axis=1)
    table.columns = [(HOME, column) for column in table]
    table = pd.concat([table, sales_abroad], axis=1).fillna(0).round().astype(int)
    table.columns = pd.MultiIndex.from_tuples(table.columns)
    # Imports of a few million are what rounding leaves of the difference that they are read from.
    table = table[table.sum(axis=1) >= 5].rename_axis([None, None])
    return table, sectors.drop(columns="trade").reset_index()


def tons_on_network(table: pd.DataFrame, sectors: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Million tons a year by the demo's modes: what each industry ships, and each partner's `imports` and `exports`."""
    goods = sectors.dropna(subset="usd_per_ton").set_index("sector")
    per_usd = (1 - goods.off_network_share.fillna(0)) / goods.usd_per_ton.astype(float)
    tons = table.mul(per_usd, axis=0, level=1).dropna()
    imports = tons.sum(axis=1).groupby(level=0).sum().drop(HOME)
    exports = tons.xs("exports", axis=1, level=1).sum()
    return tons.loc[HOME].sum(axis=1), pd.DataFrame({"imports": imports, "exports": exports}).fillna(0)
