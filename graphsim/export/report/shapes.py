"""Geometry and numbers made small for the page. The files beside it keep every digit."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from graphsim.antimeridian import split_at_antimeridian
from graphsim.arrays import Floats, Ints
from graphsim.export import palette
from graphsim.export.backdrop import STEPS_PER_DEGREE, backdrop, box_around, country_names, home_box
from graphsim.export.whereabouts import named_places
from graphsim.export.words import place_labels
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.text import column_text

MOST_EDGES = 30_000
_MOST_VERTICES = 250_000
_MOST_LABELS = 3_000
_COLOURS = ("INK", "MUTED", "LAND", "SEA", "BORDER", "NETWORK", "LANE", "LOSS")
_PER_DEGREE = 100_000
FREIGHT_COLOURS = {
    "openModes": palette.OPEN_MODES,
    "modeColours": palette.MODE_COLOURS,
    "changeBreaks": palette.CHANGE_BREAKS,
    "changeColours": list(palette.CHANGE_CLASSES.values()),
}
"""What `FreightStyle` needs beside the `setting`."""


def rounded(values: ArrayLike, digits: int = 4) -> Floats:
    """To significant digits, as numbers that print no longer than that."""
    values = np.asarray(values, np.float64)
    size = np.where(np.isfinite(values) & (np.abs(values) > 1e-15), np.abs(values), 1.0)
    decimals = digits - 1 - np.floor(np.log10(size))
    up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    result: Floats = np.round(values * up / down) * down / up + 0.0
    return result


def numbers(values: ArrayLike, digits: int = 4) -> list[float | None]:
    """For JSON: what is missing or infinite is None."""
    short = rounded(values, digits)
    result: list[float | None] = np.where(np.isfinite(short), short.astype(object), None).tolist()  # type: ignore[call-overload]
    return result


def texts(values: pd.Series) -> list[str]:
    return list(column_text(values))


def _steps(paths: Any, per_degree: int) -> list[list[int]]:
    """Each point, line or ring as its first vertex and then the steps to the next."""
    xy, path = shapely.get_coordinates(paths, return_index=True)
    whole = np.round(xy * per_degree).astype(np.int64)
    starts = np.diff(path, prepend=-1) > 0
    steps = np.where(starts[:, None], whole, whole - np.roll(whole, 1, axis=0)).ravel().tolist()
    bounds = 2 * np.r_[np.flatnonzero(starts), len(path)]
    return [steps[start:end] for start, end in pairwise(bounds.tolist())]


def packed(shapes: Any, per_degree: int = _PER_DEGREE) -> list[list[Any]]:
    """Each shape as its parts, for `unpack` in geometry.js. A part of an area is a list of rings."""
    shapes, tolerance = np.array(shapes, object), 2 / _PER_DEGREE
    dimensions = shapely.get_dimensions(shapes)
    shapes[dimensions < 2] = split_at_antimeridian(shapes[dimensions < 2])
    parts, owner = shapely.get_parts(shapes, return_index=True)
    while shapely.get_num_coordinates(parts).sum() > max(_MOST_VERTICES, 3 * len(parts)):
        parts, tolerance = shapely.simplify(parts, tolerance, preserve_topology=False), tolerance * 3
    parts, simplified = shapely.get_parts(parts, return_index=True)
    owner = owner[simplified]
    is_area, drawn = dimensions[owner] == 2, ~shapely.is_empty(parts)
    result: list[list[Any]] = [[] for _ in shapes]
    for row, steps in zip(owner[drawn & ~is_area].tolist(), _steps(parts[drawn & ~is_area], per_degree), strict=True):
        result[row].append(steps)
    rings, area = shapely.get_rings(parts[is_area], return_index=True)
    is_outer = np.diff(area, prepend=-1) > 0
    for row, outer, steps in zip(owner[is_area][area], is_outer, _steps(rings, per_degree), strict=True):
        if outer:
            result[row].append([])
        result[row][-1].append(steps)
    return result


def foremost(*importance: ArrayLike) -> Ints:
    """The rows that a page has room for, in their own order. The first of `importance` counts most."""
    return np.sort(np.lexsort([-np.asarray(key, np.float64) for key in reversed(importance)])[:MOST_EDGES])


def setting(built: BuiltModel | None, network: TransportNetwork) -> dict[str, Any]:
    """What any map starts from: its first view, the land and borders, and the names that it may show, largest first."""
    colours = {name.lower(): getattr(palette, name) for name in _COLOURS}
    if network.edges.empty:
        return {"home": None, "labels": [], "colours": colours}
    home = home_box(built) if built else box_around(network.nodes.geometry.to_numpy())
    places = named_places(built).head(_MOST_LABELS)
    labels = zip(place_labels(places, "place"), places["lon"].round(4), places["lat"].round(4), strict=True)
    assert home
    world = {name: packed(shapes, STEPS_PER_DEGREE) for name, shapes in backdrop(home).items()}
    return {"home": home, "labels": list(labels), "countries": country_names(), "backdrop": world, "colours": colours}
