"""Ten real towns with an invented economy, for pages that must tell a reader where things are."""

import geopandas as gpd
import pandas as pd
import shapely
from reports import MARKUP

import graphsim as gs

NOTICE = f"The economy is invented. {MARKUP}"
TOWNS = {
    "Houston": (-95.37, 29.76, 7000),
    "Dallas": (-96.80, 32.78, 7500),
    "St. Louis": (-90.20, 38.63, 2800),
    "Austin": (-97.74, 30.27, 2300),
    "Memphis": (-90.05, 35.15, 1300),
    "Tulsa": (-95.99, 36.15, 1000),
    "Little Rock": (-92.29, 34.75, 750),
    "Shreveport": (-93.75, 32.53, 400),
    "Jackson": (-90.18, 32.30, 600),
    MARKUP: (-101.86, 33.58, 1),
}
SPOTS = {name: town[:2] for name, town in TOWNS.items()} | {"Galveston": (-94.80, 29.30)}
_NEIGHBOURS = {
    "Houston": ["Dallas", "Austin", "Shreveport", "Jackson", "Galveston"],
    "Dallas": ["Austin", "Shreveport", "Tulsa", "Little Rock", MARKUP],
    "St. Louis": ["Tulsa", "Memphis", "Little Rock"],
    "Little Rock": ["Tulsa", "Memphis", "Shreveport"],
    "Jackson": ["Memphis", "Shreveport"],
}
ROADS = [(start, end) for start, ends in _NEIGHBOURS.items() for end in ends]
STORM = {
    "steps": 12,
    "tolerance": 0.01,
    "disruptions": [
        {"name": "Storm", "type": "edges", "where": {"name": ["R0", "R1"]}, "duration": 1},
        {"name": "Port closed", "type": "edges", "where": {"name": "R4"}, "duration": 6},
    ],
}
_TABLE = """,,USA,USA,USA,USA,EUR
,,GSLG,324,311FT,final_demand,exports
USA,GSLG,0,200,300,4000,0
USA,324,900,0,600,1500,6000
USA,311FT,300,0,0,4000,500
EUR,imports,100,300,100,200,0
"""
_SECTORS = """sector,name,type,usd_per_ton
GSLG,Local government,service,0
324,Fuels,manufacturing,600
311FT,Food,manufacturing,1500
imports,Imports,imports,2000
"""


def halfway(road):
    return list(shapely.LineString([SPOTS[end] for end in ROADS[road]]).centroid.coords[0])


def gulf_model(folder):
    """Road `R<n>` joins `ROADS[n]`. All fuel is made in Houston, and Europe buys most of it through Galveston."""
    lines = [shapely.LineString([SPOTS[end] for end in road]) for road in ROADS]
    roads = gpd.GeoDataFrame({"name": [f"R{number}" for number in range(len(lines))]}, geometry=lines, crs=4326)
    roads["trucks"] = [2000 // (1 + number) for number in roads.index]
    places = pd.DataFrame(TOWNS.values(), columns=["lon", "lat", "population"]).assign(name=list(TOWNS))
    places = places.assign(id=[f"t{number}" for number in places.index], **{"324": (places["name"] == "Houston") * 1})
    (folder / "table.csv").write_text(_TABLE)
    (folder / "sectors.csv").write_text(_SECTORS)
    economy = {
        "money_unit": 1e6,
        "io_table": {"path": folder / "table.csv", "format": "mrio", "home": "USA"},
        "sectors": folder / "sectors.csv",
        "places": places,
        "countries": pd.DataFrame({"country": ["EUR"], "name": "Europe", "lon": -94.80, "lat": 29.30}),
    }
    return gs.load({"notice": NOTICE, "transport": {"layers": [{"path": roads}]}, "economy": economy})
