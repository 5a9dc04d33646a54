"""What every map starts from: the land, and the part of the world to show."""

from functools import cache
from typing import Any

import numpy as np
import shapely

from graphsim.data import DATA_FOLDER
from graphsim.errors import InputError
from graphsim.model.built import BuiltModel

Box = tuple[float, float, float, float]
"""West, south, east and north. Across the antimeridian, east is above 180."""

_LEAST_DEGREES = 0.02


@cache
def land() -> Any:
    """Polygons, good to about 5 km."""
    return shapely.get_parts(shapely.from_geojson((DATA_FOLDER / "land.geojson").read_text(encoding="utf-8")))


def box_around(shapes: Any) -> Box | None:
    lon, lat = shapely.get_coordinates(shapes).T
    if not len(lon):
        return None
    lon = lon % 360 if np.ptp(lon % 360) < np.ptp(lon) - 1 else lon
    pad = max(0.0, _LEAST_DEGREES - max(np.ptp(lon), np.ptp(lat))) / 2
    return float(lon.min() - pad), float(lat.min() - pad), float(lon.max() + pad), float(lat.max() + pad)


def home_box(built: BuiltModel) -> Box:
    """Where the firms and households are. Sea lanes and trading partners would make it the whole world."""
    agents, junctions = built.suppliers.nodes, built.transport.nodes.geometry.to_numpy()
    at_home = (agents["kind"] != "country").to_numpy()
    attached = np.unique(built.suppliers.agents["node"].to_numpy()[at_home])
    shapes = np.r_[agents.geometry.to_numpy()[at_home], junctions[attached[attached >= 0]]]
    box = box_around(shapes if len(attached) > 1 else np.r_[shapes, junctions])
    if box is None:
        raise InputError("There is no map to draw: the model has no `transport` and no coordinates.")
    return box
