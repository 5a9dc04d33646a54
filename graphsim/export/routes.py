"""A route and its rivals as GeoJSON."""

from pathlib import Path

import geopandas as gpd

from graphsim.errors import InputError
from graphsim.export.folder import single_file
from graphsim.export.geojson import write_geojson
from graphsim.routing.query import Route


def write_route(route: Route, path: Path, inputs: list[Path]) -> None:
    """A feature per candidate, best first."""
    if path.suffix.lower() not in (".geojson", ".json"):
        raise InputError(f"--out {path}: the name must end in .geojson.")
    ways = route.candidates
    columns = {name: [getattr(way, name) for way in ways] for name in ("km", "hours", "cost", "reliability", "score")}
    columns["best_for"] = [", ".join(way.best_for) for way in ways]
    columns["chosen"] = [route.found and not rank for rank in range(len(ways))]
    with single_file(path, "route", inputs).staged() as staging:
        table = gpd.GeoDataFrame(columns, geometry=[way.geometry for way in ways], crs="EPSG:4326")
        write_geojson(table, staging / path.name)
