"""What every map starts from: the land and its borders, and the part of the world to show."""

from functools import cache
from typing import Any

import numpy as np
import shapely

from graphsim.data import DATA_FOLDER
from graphsim.errors import InputError
from graphsim.model.built import BuiltModel

Box = tuple[float, float, float, float]
"""West, south, east and north. Across the antimeridian, east is above 180."""

WORLD_FILE = DATA_FOLDER / "world.npz"
STEPS_PER_DEGREE = 1_000
_LEAST_DEGREES = 0.02
_LEAST_SURROUNDINGS_DEGREES = 2.0
_MOST_FINE_VERTICES = 60_000


@cache
def _world(layer: str) -> Any:
    with np.load(WORLD_FILE) as world:
        xy = world[layer].T.cumsum(axis=0) / STEPS_PER_DEGREE
        offsets = [world[name] for name in (f"{layer}.0", f"{layer}.1") if name in world]
    kind = shapely.GeometryType.POLYGON if len(offsets) == 2 else shapely.GeometryType.LINESTRING
    return shapely.from_ragged_array(kind, np.ascontiguousarray(xy), offsets)


def _surroundings(box: Box) -> list[Box]:
    """A wider box, in two pieces if it crosses the antimeridian."""
    west, south, east, north = box
    margin = max(_LEAST_SURROUNDINGS_DEGREES, max(east - west, north - south) / 8)
    west, east = np.floor(west - margin), np.ceil(east + margin)
    east = min(east, west + 360)
    pieces = [(max(-180, west + shift), min(180, east + shift)) for shift in (-360, 0, 360)]
    return [(left, south - margin, right, north + margin) for left, right in pieces if left < right]


def backdrop(box: Box) -> dict[str, Any]:
    """The world's `land`, `borders` and, in four large countries, `provinces`: fine around a box, else rough."""
    near, layers = _surroundings(box), {}
    window = shapely.union_all([shapely.box(*piece) for piece in near])
    for name in "land", "borders", "provinces":
        fine = np.concatenate([shapely.clip_by_rect(_world(name), *piece) for piece in near])
        fine, tolerance = fine[~shapely.is_empty(fine)], np.sqrt(window.area) / 5_000
        while shapely.get_num_coordinates(fine).sum() > _MOST_FINE_VERTICES:
            fine, tolerance = shapely.simplify(fine, tolerance, preserve_topology=False), tolerance * 1.6
        rough = _world(f"rough_{name}").copy()
        met = shapely.intersects(rough, window)
        # They overlap a little, or a seam would show.
        rough[met] = shapely.difference(rough[met], window.buffer(-0.05, join_style="mitre"))
        parts = shapely.get_parts(np.r_[fine, rough])
        layers[name] = parts[~shapely.is_empty(parts)]
    return layers


def country_names() -> list[tuple[str, float, float, float]]:
    """Largest first, with the longitude and latitude of the middle, and the degrees across."""
    with np.load(WORLD_FILE) as world:
        return [(name, *at) for name, at in zip(world["countries"].tolist(), world["middles"].tolist(), strict=True)]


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
