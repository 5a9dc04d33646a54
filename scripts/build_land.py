"""Rebuilds data/land.geojson, the backdrop of the report's map, from Natural Earth in the npm package world-atlas.

python scripts/build_land.py
"""

import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from demo_data.sources import check_digest
from shapely.affinity import translate

VERSION = "2.0.2"
SHA256 = "032e7765f2ce00edaeafec23ff22bc3b77e42987c257da944cc585b452c05b97"
TOLERANCE_DEGREES = 0.05
SMALLEST_SQUARE_DEGREES = 0.01
# No freight goes to Antarctica, and its coast would take a tenth of the file.
SOUTHERN_LIMIT = -60


def read_land(folder: Path) -> shapely.Geometry:
    subprocess.run(["npm", "pack", "--silent", f"world-atlas@{VERSION}"], cwd=folder, check=True)
    archive = folder / f"world-atlas-{VERSION}.tgz"
    check_digest(archive, SHA256)
    with tarfile.open(archive) as tar:
        return gpd.read_file(tar.extractfile("package/land-50m.json")).geometry.iloc[0]


def flatten(ring: shapely.LinearRing) -> shapely.Geometry:
    """The area inside a ring on the globe, cut where it crosses the antimeridian."""
    lon, lat = shapely.get_coordinates(ring).T
    area = shapely.make_valid(shapely.Polygon(np.column_stack([np.unwrap(lon, period=360), lat])), method="structure")
    copies = shapely.union_all([translate(area, shift) for shift in (-360, 0, 360)])
    return copies.intersection(shapely.box(-180, -90, 180, 90))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source = read_land(Path(scratch))
    areas = [
        flatten(part.exterior).difference(shapely.union_all([flatten(hole) for hole in part.interiors]))
        for part in source.geoms
        if part.bounds[3] > SOUTHERN_LIMIT
    ]
    land = shapely.set_precision(shapely.union_all(areas).simplify(TOLERANCE_DEGREES), 0.01)
    features = [
        {"type": "Feature", "properties": {}, "geometry": shapely.geometry.mapping(shapely.orient_polygons(part))}
        for part in land.geoms
        if part.area >= SMALLEST_SQUARE_DEGREES
    ]
    out = Path(__file__).resolve().parents[1] / "data" / "land.geojson"
    out.write_text(json.dumps({"type": "FeatureCollection", "features": features}, separators=(",", ":")) + "\n")
    print(f"{out.name}: {len(features)} polygons, {out.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
