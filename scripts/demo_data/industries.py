"""Where industries are: each county's share of each one."""

import pandas as pd

from demo_data.federal import Federal
from demo_data.ground import nearest_rows

FARMS, OIL_AND_GAS, MINING, REFINING = "111CA", "211", "212", "324"
FARM_SERVICES, DRILLING = "115", "213"
COAL = 15
# These buy much of the heavy freight. Every other industry that ships nothing follows population.
HEAVY_BUYERS = ["22", "23", DRILLING]


def _shares(values: pd.Series) -> pd.Series:
    return values / values.sum()


def _at_sites(sites: pd.DataFrame, size: str, counties: pd.DataFrame) -> pd.Series:
    sites = sites[sites.lon.between(-125, -66) & sites.lat.between(24, 49.5)]
    county = counties.index[nearest_rows(sites, counties)]
    return _shares(sites[size].groupby(county).sum().reindex(counties.index, fill_value=0))


def _within_states(value_added: pd.Series, weight: pd.Series, counties: pd.DataFrame) -> pd.Series:
    """Each state's value added, spread by `weight`, or by population in a state that has none of that."""
    weight = weight.where(weight.groupby(counties.state).transform("sum") > 0, counties.population)
    return _shares(counties.state.map(value_added) * weight / weight.groupby(counties.state).transform("sum"))


def county_shares(federal: Federal, counties: pd.DataFrame, goods: list[str]) -> pd.DataFrame:
    """A column per industry, which adds up to 1."""
    value_added = federal.read("us_industry_location/state_value_added")
    value_added = value_added.pivot(index="state", columns="sector", values="value_added_musd_2017").clip(lower=0)
    business = federal.read("us_industry_location/county_industry")
    jobs, plants = (
        business.pivot_table(index="fips", columns="sector", values=column, aggfunc="sum")
        .reindex(counties.index)
        .fillna(0)
        for column in ("employees", "establishments")
    )
    # Farms are not in the county figures, and jobs would put the oil at the head offices. Both follow their suppliers.
    farm_services = business[business.naics3 == FARM_SERVICES].set_index("fips").establishments
    weights = {FARMS: 1 + farm_services.reindex(counties.index, fill_value=0), OIL_AND_GAS: plants[DRILLING]}
    shares = {}
    for sector in [*goods, *HEAVY_BUYERS]:
        weight = weights.get(sector, jobs.get(sector, counties.population))
        shares[sector] = _within_states(value_added[sector], weight, counties)

    # A firm's tons follow its share, so mining goes by tons: coal by its mines, and the rest by the number of pits.
    coal = _at_sites(federal.read("us_energy_sites/coal_mines"), "short_tons_2013", counties)
    mined = federal.freight[federal.freight.sector == MINING]
    coal_share = mined.kt[mined.sctg == COAL].sum() / mined.kt.sum()
    shares[MINING] = coal_share * coal + (1 - coal_share) * _shares(plants[MINING].where(coal == 0, 0))
    shares[REFINING] = _at_sites(federal.read("us_energy_sites/refineries"), "distillation_kbpd", counties)
    return pd.DataFrame(shares)
