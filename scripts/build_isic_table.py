"""Works out the figures of data/isic_sectors.csv from the US federal files that its column `source` names.

python scripts/build_isic_table.py [--federal DIR]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from demo_data.federal import FOLDER, Federal, three_digits, value_and_haul
from demo_data.ground import km_table

from graphsim.network.gravity import Market

TABLE = Path(__file__).resolve().parents[1] / "data" / "isic_sectors.csv"
CIRCUITY = 1.2
"""Freight's way, over the straight line."""
SQUARE_DEGREES = 1.0
WITHIN_SQUARE_KM = 35.0


def totals_of(source: str, federal: Federal) -> pd.Series:
    """Such as `SCTG 1 2 3`, commodities of the Freight Analysis Framework, or `NAICS 315`, a surveyed industry."""
    system, *codes = source.split()
    if system == "NAICS":
        return federal.shipments.loc[codes].sum()
    return federal.freight.loc[federal.freight.sctg.isin(map(int, codes)), ["musd", "kt", "mtkm"]].sum()


def people_as_market(federal: Federal) -> Market:
    """Sellers and buyers that are both spread as the people of the contiguous states are."""
    counties = federal.counties
    squares = counties.groupby([counties.lon // SQUARE_DEGREES, counties.lat // SQUARE_DEGREES])
    sites = squares.agg(lon=("lon", "mean"), lat=("lat", "mean"), population=("population", "sum"))
    people = sites.population.to_numpy(float)
    return Market(km_table(sites, sites).clip(min=WITHIN_SQUARE_KM), people, people, np.zeros(len(sites), bool))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--federal", type=Path, default=FOLDER, help="the folder of the US federal files")
    federal = Federal(parser.parse_args().federal)
    table, market = pd.read_csv(TABLE, dtype=str), people_as_market(federal)
    for row, source in table.source.dropna().items():
        totals = totals_of(source, federal)
        found = value_and_haul(totals)
        decay, _ = market.decay_for(found["haul_km"], CIRCUITY * market.km)
        table.loc[row, "usd_per_ton"] = f"{three_digits(found['usd_per_ton']):.0f}"
        table.loc[row, "us_million_tons"] = f"{three_digits(totals.kt / 1000):g}"
        table.loc[row, "haul_km"] = f"{found['haul_km']:.0f}"
        table.loc[row, "distance_decay"] = f"{decay:.1f}"
    table.to_csv(TABLE, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
