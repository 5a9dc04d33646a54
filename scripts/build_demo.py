"""Rebuilds the tables and layers of data/demo from pinned packages and US federal files, as its NOTICE.md describes.

python scripts/build_demo.py [--federal DIR] [--downloads DIR] [--out DIR] [--fit]
"""

import argparse
import tempfile
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely
from demo_data.economy import build_economy, tons_on_network
from demo_data.federal import FOLDER, Federal
from demo_data.gateways import POSTS, build_gateways, place_partners
from demo_data.ground import Nearest
from demo_data.network import build_network, land_graph
from demo_data.observed import fitted_shares
from demo_data.places import build_places
from demo_data.sources import Sources

import graphsim as gs

# A dBase file records the day on which it was written, which would change its bytes with every build.
FIXED_DATE = {"DBF_DATE_LAST_UPDATE": "2000-01-01"}
# Return period in years, depth in metres, and width in degrees.
FLOOD_ZONES = (10, 0.4, 0.06), (100, 1.2, 0.2), (500, 2.5, 0.45)


def synthetic_flood() -> gpd.GeoDataFrame:
    """Nested bands from Galveston Bay to Houston. They are drawn, and come from no flood model."""
    axis = shapely.LineString([(-94.8, 29.35), (-95.0, 29.7), (-95.3, 29.75)])
    zones = [
        {"name": f"Synthetic {years}-year flood", "return_period": years, "depth_m": depth}
        | {"geometry": axis.buffer(width, quad_segs=4)}
        for years, depth, width in FLOOD_ZONES
    ]
    return gpd.GeoDataFrame(zones, crs="EPSG:4326")


def build(sources: Sources, federal: Federal, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    roads = land_graph(sources, "us_freeway")
    table, sectors = build_economy(sources, federal)
    made, traded = tons_on_network(table, sectors)
    places = build_places(federal, sources.towns(), Nearest(roads), made)
    partners, gateways = place_partners(sources), build_gateways(federal, traded)
    layers, gateways["modes"] = build_network(sources, roads, places, gateways, partners[~partners.country.isin(POSTS)])

    for name, layer in layers.items():
        layer.to_file(out / f"{name}.shp", layer_options=FIXED_DATE | {"RESIZE": "YES"})
        print(f"{name}: {len(layer):,} lines")
    tables = {"places": places, "sectors": sectors, "countries": partners, "gateways": gateways.drop(columns="by_sea")}
    for name, rows in tables.items():
        rows.to_csv(out / f"{name}.csv", index=False, lineterminator="\n")
    table.to_csv(out / "io_table.csv", lineterminator="\n")
    synthetic_flood().to_file(out / "flood.geojson", layer_options={"RFC7946": "YES", "COORDINATE_PRECISION": 3})


def print_fit(federal: Federal, out: Path) -> None:
    """The factors on modes for model.yaml, starting from those that it has."""
    sectors = pd.read_csv(out / "sectors.csv", dtype={"sector": str})
    fit = gs.load(out).calibrate(fitted_shares(federal, sectors))
    print(fit.mode_shares.round(3).to_string(index=False), fit.overrides, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--downloads", type=Path, help="keeps the packages here for the next build")
    parser.add_argument("--federal", type=Path, default=FOLDER, help="the folder of the US federal files")
    parser.add_argument("--fit", action="store_true", help="then print the factors on modes for model.yaml")
    parser.add_argument("--out", type=Path, default=Path(__file__).resolve().parents[1] / "data" / "demo")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        build(Sources(arguments.downloads or Path(scratch)), Federal(arguments.federal), arguments.out)
    if arguments.fit:
        print_fit(Federal(arguments.federal), arguments.out)


if __name__ == "__main__":
    main()
