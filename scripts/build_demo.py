"""Rebuilds the tables and layers of data/demo from pinned packages. data/demo/NOTICE.md describes the method.

python scripts/build_demo.py [--downloads DIR] [--out DIR]
"""

import argparse
import tempfile
from pathlib import Path

import geopandas as gpd
import shapely
from demo_data.economy import build_economy
from demo_data.ground import Nearest
from demo_data.network import build_network, land_graph
from demo_data.places import build_places
from demo_data.sources import Sources, assumptions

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


def build(sources: Sources, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    towns, roads, partners = sources.towns(), land_graph(sources, "us_freeway"), assumptions("partners")
    places = build_places(towns, Nearest(roads))
    layers, gates = build_network(sources, roads, towns, places, partners)
    table, sectors = build_economy(sources)

    for name, layer in layers.items():
        layer.to_file(out / f"{name}.shp", layer_options=FIXED_DATE | {"RESIZE": "YES"})
        print(f"{name}: {len(layer):,} lines")
    partners[["lon", "lat"]] = gates
    for name, rows in ("places", places), ("sectors", sectors), ("countries", partners.drop(columns="gateway")):
        rows.to_csv(out / f"{name}.csv", index=False, lineterminator="\n")
    table.to_csv(out / "io_table.csv", lineterminator="\n")
    synthetic_flood().to_file(out / "flood.geojson", layer_options={"RFC7946": "YES", "COORDINATE_PRECISION": 3})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--downloads", type=Path, help="keeps the packages here for the next build")
    parser.add_argument("--out", type=Path, default=Path(__file__).resolve().parents[1] / "data" / "demo")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        build(Sources(arguments.downloads or Path(scratch)), arguments.out)


if __name__ == "__main__":
    main()
