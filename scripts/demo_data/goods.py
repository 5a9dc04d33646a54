"""Each industry's value per ton, mean haul, and share of tons by the modes that the demo lacks."""

import pandas as pd

from demo_data.federal import Federal, three_digits, value_and_haul

# No commodity is mostly theirs, or theirs is shared with a very different industry. They take their own shipments.
BY_INDUSTRY = {
    "313TT": ["313", "314"],
    "315AL": ["315", "316"],
    "323": ["323"],
    "326": ["326"],
    "334": ["334"],
    "335": ["335"],
}
TOTALS = ["musd", "kt", "mtkm"]
FORESTRY = "113FF"
# Freight by water is mostly in barges, and the demo has no rivers.
LACKING_MODES = ["pipeline", "air", "water"]
# The share off the network goes to the longest hauls, where a small one would take far too many of the ton-km.
LEAST_OFF_NETWORK = 0.1
# Too little is left on the network to tell who buys from whom.
MOST_OFF_NETWORK_WITH_HAUL = 0.9


def observed_goods(federal: Federal, sectors: list[str]) -> pd.DataFrame:
    """By sector: all its `kt` and `usd_per_ton`, its `off_network_share`, and the `haul_km` of the rest."""
    rows = {}
    for sector in sectors:
        if sector in BY_INDUSTRY:
            totals = kept = federal.shipments.loc[BY_INDUSTRY[sector]].sum()
        else:
            freight = federal.freight[federal.freight.sector == sector]
            totals = freight[TOTALS].sum()
            kept = freight.loc[~freight["mode"].isin(LACKING_MODES), TOTALS].sum()
            if kept.kt > (1 - LEAST_OFF_NETWORK) * totals.kt:
                kept = totals
        rows[sector] = {
            "kt": totals.kt,
            "usd_per_ton": value_and_haul(totals)["usd_per_ton"],
            "haul_km": value_and_haul(kept)["haul_km"],
            "off_network_share": 1 - kept.kt / totals.kt,
        }
    return pd.DataFrame(rows).T


def describe_goods(federal: Federal, home_sales: pd.Series) -> pd.DataFrame:
    """The columns of the sector table, for the goods whose sales at home, in million USD, are given."""
    goods = observed_goods(federal, list(home_sales.index))
    # Forestry's sales are mostly fish and services to farms. Only as much as the logs that are shipped is freight.
    goods.loc[FORESTRY, "off_network_share"] = 1 - (goods.kt * goods.usd_per_ton / 1000 / home_sales)[FORESTRY]
    off_network = goods.off_network_share.round(2)
    return pd.DataFrame(
        {
            "usd_per_ton": goods.usd_per_ton.map(three_digits).round().astype("Int64"),
            "haul_km": goods.haul_km.round().astype("Int64").where(off_network <= MOST_OFF_NETWORK_WITH_HAUL),
            "off_network_share": off_network.where(off_network > 0),
        }
    )
