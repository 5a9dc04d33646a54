"""Counties folded into a few hundred cities, each with its people, its size and its share of each industry."""

import numpy as np
import pandas as pd

from demo_data.federal import Federal
from demo_data.ground import Nearest, km_table
from demo_data.industries import county_shares
from graphsim.arrays import Floats

PLACES = 200
LEAST_POPULATION = 10_000
LARGE_CITY = 250_000
SUBURB_KM = 45
# A county's middle can be far from its city, and a small town that is nearer would take all of its people.
SATELLITE_KM = 120
SATELLITE_SIZE = 0.2
LIKING_FOR_SIZE = 0.2
FREEWAY_KM = 35
COUNTY_KM = 20
"""How far a county's people typically are from its middle."""
ANOTHER_STATE_KM = 1e5
# A firm of less than this percentage of its industry is left out, since it would have as many links as any other.
LEAST_PERCENT = 0.02


def _candidates(towns: pd.DataFrame, freeway: Nearest) -> pd.DataFrame:
    """The towns on a freeway that are no suburb of a larger one in their state, largest first."""
    towns = towns[(towns.country == "US") & (towns.population >= LEAST_POPULATION)]
    kept = []
    for _, of_state in towns.groupby("state"):
        km, people = km_table(of_state, of_state), of_state.population.to_numpy()
        taken: list[int] = []
        for row, town in enumerate(of_state.itertuples()):
            satellite = (town.population < SATELLITE_SIZE * people[taken]) & (town.population < LARGE_CITY)
            apart = km[row, taken] > np.where(satellite, SATELLITE_KM, SUBURB_KM)
            if apart.all() and freeway.km((town.lon, town.lat)) < FREEWAY_KM:
                taken.append(row)
        kept += list(of_state.index[taken])
    return towns.loc[sorted(kept)].reset_index(drop=True)


def _centres(candidates: pd.DataFrame, km: Floats, tons: Floats) -> list[int]:
    """The large cities and each state's largest, then whichever town most shortens the way to the counties' tons."""
    taken = list(candidates.index[(candidates.population >= LARGE_CITY) | ~candidates.state.duplicated()])
    while len(taken := [taken[column] for column in np.unique(km[:, taken].argmin(axis=1))]) < PLACES:
        nearest = km[:, taken].min(axis=1, keepdims=True)
        saved = tons @ (nearest - np.minimum(km, nearest))
        taken.append(int((saved * candidates.population.to_numpy() ** LIKING_FOR_SIZE).argmax()))
    return taken


def _with_the_capital(counties: pd.DataFrame, towns: pd.DataFrame) -> pd.DataFrame:
    """The county files lack the District of Columbia."""
    capital = towns.loc[(towns.country == "US") & (towns.state == "DC"), counties.columns].head(1)
    return pd.concat([counties, capital.set_axis(["11001"])])


def _radius_km(counties: pd.DataFrame, tons: Floats) -> float:
    """The radius of an even disc whose points lie as far apart as these counties' tons."""
    mean_square = np.average(km_table(counties, counties) ** 2, weights=np.outer(tons, tons))
    return float(np.sqrt(mean_square + 2 * COUNTY_KM**2))


def build_places(federal: Federal, towns: pd.DataFrame, freeway: Nearest, tons: pd.Series) -> pd.DataFrame:
    """`tons` is what each industry that ships goods makes in a year."""
    counties = _with_the_capital(federal.counties, towns)
    shares = county_shares(federal, counties, list(tons.index))
    made = shares[tons.index] @ tons / tons.sum()
    handled = (made + counties.population / counties.population.sum()).to_numpy(np.float64)

    candidates = _candidates(towns, freeway)
    # A place stays within one state, so that its freight can be held against the figures by state.
    elsewhere = counties[["state"]].to_numpy() != candidates.state.to_numpy()
    km = km_table(counties, candidates) + ANOTHER_STATE_KM * elsewhere
    centres = _centres(candidates, km, handled)
    home = km[:, centres].argmin(axis=1)

    places = candidates.loc[centres, ["name", "state", "lon", "lat"]].round(3).reset_index(drop=True)
    places.insert(0, "id", (places.name + " " + places.state).str.lower().str.replace(r"[^a-z]+", "-", regex=True))
    places["population"] = counties.population.groupby(home).sum()
    places["radius_km"] = [round(_radius_km(counties[home == row], handled[home == row])) for row in places.index]
    percent = 100 * shares.groupby(home).sum()
    places = places.join(percent.where(percent >= LEAST_PERCENT, 0).round(3))
    print(f"places: {len(places)} with {places.population.sum():,} people")
    return places.sort_values("population", ascending=False, ignore_index=True)
