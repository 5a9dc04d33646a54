"""Towns folded into a few hundred cities, and the weights that spread each industry over them."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from demo_data.ground import Nearest, in_space
from demo_data.sources import assumptions

PLACES = 200
SPACING_KM = 75
LARGE_CITY_SPACING_KM = 45
FREEWAY_KM = 35
LARGE_CITY = 500_000
DISTRICT_KM_AT_A_MILLION = 8
SMALL_TOWN = 5_000
# These are made only where `hubs.csv` puts them; of the other industries it lists, the rest follows population.
ONLY_AT_HUBS = ("211", "324")


def _without_districts(towns: pd.DataFrame) -> pd.DataFrame:
    """GeoNames lists Brooklyn beside New York City, whose population includes it, and does not mark it."""
    position = in_space(towns[["lon", "lat"]])
    district = np.zeros(len(towns), dtype=bool)
    for city in towns[towns.population >= LARGE_CITY].itertuples():
        if not district[city.Index]:
            radius = DISTRICT_KM_AT_A_MILLION * np.sqrt(city.population / 1e6)
            inside = np.linalg.norm(position - position[city.Index], axis=1) < radius
            district |= inside & (towns.state == city.state).to_numpy() & (towns.index > city.Index)
    print(f"districts: {district.sum()} entries with {towns.population[district].sum():,} people counted once")
    return towns[~district].reset_index(drop=True)


def _centres(towns: pd.DataFrame, freeway: Nearest, required: set[str]) -> pd.DataFrame:
    """The hubs, then the largest towns on a freeway that are no suburb of one already taken."""
    position = in_space(towns[["lon", "lat"]])
    taken = list(towns.index[towns.id.isin(required)])
    for town in towns.itertuples():
        if len(taken) == PLACES:
            break
        spacing = LARGE_CITY_SPACING_KM if town.population >= LARGE_CITY else SPACING_KM
        apart = np.linalg.norm(position[taken] - position[town.Index], axis=1).min() > spacing
        if apart and freeway.km((town.lon, town.lat)) < FREEWAY_KM:
            taken.append(town.Index)
    centres = towns.loc[taken]
    if missing := required - set(centres.id):
        raise SystemExit(f"hubs.csv names places that are not in GeoNames: {sorted(missing)}")
    return centres.reset_index(drop=True)


def build_places(towns: pd.DataFrame, freeway: Nearest) -> pd.DataFrame:
    towns = _without_districts(towns[towns.country == "US"].reset_index(drop=True))
    towns["id"] = (towns.name + " " + towns.state).str.lower().str.replace(r"[^a-z]+", "-", regex=True)
    hubs = assumptions("hubs").pivot(index="place", columns="sector", values="percent")
    places = _centres(towns, freeway, set(hubs.index))[["id", "name", "state", "lon", "lat"]].round(3)

    home = KDTree(in_space(places[["lon", "lat"]])).query(in_space(towns[["lon", "lat"]]))[1]
    places["population"] = towns.population.groupby(home).sum()
    small_towns = (towns.population < SMALL_TOWN).groupby(home).sum()
    places["111CA"] = places["113FF"] = (100 * small_towns / small_towns.sum()).round(3)
    for sector, percent in hubs.items():
        rest = 100 - percent.sum()
        assert rest == 0 if sector in ONLY_AT_HUBS else rest > 0, sector
        by_population = rest * places.population / places.population.sum()
        places[sector] = (places.id.map(percent).fillna(0) + by_population).round(3)
    print(f"places: {len(places)} with {places.population.sum():,} people")
    return places.sort_values("population", ascending=False, ignore_index=True)
