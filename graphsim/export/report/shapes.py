"""Geometry and numbers made small for the page. The files beside it keep every digit."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from graphsim.antimeridian import split_at_antimeridian
from graphsim.arrays import Floats, Ints
from graphsim.export.backdrop import box_around, home_box
from graphsim.export.words import place_labels
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.text import column_text

MOST_EDGES = 30_000
_MOST_VERTICES = 250_000
_MOST_LABELS = 400
_PER_DEGREE = 100_000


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


def packed(shapes: Any) -> list[list[list[int]]]:
    """Each point or line as its parts. A part is its first vertex and then the steps to the next, in 1e-5 degrees."""
    shapes, tolerance = split_at_antimeridian(shapes), 2 / _PER_DEGREE
    least = 2 * shapely.get_num_geometries(shapes).sum()
    while shapely.get_num_coordinates(shapes).sum() > max(_MOST_VERTICES, 1.5 * least):
        shapes, tolerance = shapely.simplify(shapes, tolerance, preserve_topology=False), tolerance * 3
    parts, owner = shapely.get_parts(shapes, return_index=True)
    xy, part = shapely.get_coordinates(parts, return_index=True)
    whole = np.round(xy * _PER_DEGREE).astype(np.int64)
    starts = np.diff(part, prepend=-1) > 0
    steps = np.where(starts[:, None], whole, whole - np.roll(whole, 1, axis=0)).ravel().tolist()
    bounds = 2 * np.r_[np.flatnonzero(starts), len(part)]
    result: list[list[list[int]]] = [[] for _ in shapes]
    for row, start, end in zip(owner[part[starts]].tolist(), bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        result[row].append(steps[start:end])
    return result


def foremost(*importance: ArrayLike) -> Ints:
    """The rows that a page has room for, in their own order. The first of `importance` counts most."""
    return np.sort(np.lexsort([-np.asarray(key, np.float64) for key in reversed(importance)])[:MOST_EDGES])


def setting(built: BuiltModel | None, network: TransportNetwork) -> dict[str, Any]:
    """The first view of a map, and the places that it may name, largest first."""
    if built is None:
        return {"home": box_around(network.nodes.geometry.to_numpy()), "labels": []}
    if network.edges.empty:
        return {"home": None, "labels": []}
    agents = built.suppliers.nodes
    places = agents[(agents["kind"] != "firm") & agents["lon"].notna()].nlargest(_MOST_LABELS, "purchases")
    labels = zip(place_labels(places, "place"), places["lon"].round(4), places["lat"].round(4), strict=True)
    return {"home": home_box(built), "labels": list(labels)}
