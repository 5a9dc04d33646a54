"""Where a thing is, told by the model's own places."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from graphsim.export.words import names_of
from graphsim.model.built import BuiltModel
from graphsim.network.geodesy import crow_km, to_sphere
from graphsim.network.sections import in_degrees, whereabouts

_AT_KM = 1.0


def named_places(built: BuiltModel | None) -> pd.DataFrame:
    """The households and trading partners that have a position, largest first, but the partners last."""
    if built is None:
        return pd.DataFrame({"name": [], "place": [], "kind": [], "lon": [], "lat": []})
    agents = built.suppliers.nodes
    places = agents[(agents["kind"] != "firm") & agents["lon"].notna()]
    return places.sort_values(["kind", "purchases"], ascending=False, kind="stable")


def _spots_in_words(xy: Any, built: BuiltModel | None) -> list[str]:
    places = named_places(built)
    places = places[places["kind"] != "country"]
    if places.empty or not len(xy):
        return [in_degrees(*spot) for spot in xy.tolist()]
    sites = places[["lon", "lat"]].to_numpy(np.float64)
    nearest = KDTree(to_sphere(sites)).query(to_sphere(xy))[1]
    names = np.array(names_of(places, "place"), object)[nearest]
    away = crow_km(*xy.T, *sites[nearest].T)
    return list(np.where(away > _AT_KM, whereabouts(xy, sites[nearest], names), names))


def ends_of(shapes: Any, built: BuiltModel | None) -> list[list[str]]:
    """Where each line starts and ends, such as "Houston" and "40 km E of Austin". Far from any place, in degrees.

    A point has the same words twice. What is in several pieces has no ends.
    """
    shapes = np.array(shapes, object)
    in_pieces = shapely.get_type_id(shapes) == shapely.GeometryType.MULTILINESTRING
    shapes[in_pieces] = shapely.line_merge(shapes[in_pieces])
    simple = np.flatnonzero((shapely.get_num_geometries(shapes) == 1) & (shapely.get_dimensions(shapes) < 2))
    simple = simple[~shapely.is_empty(shapes[simple])]
    xy, counts = shapely.get_coordinates(shapes[simple]), shapely.get_num_coordinates(shapes[simple])
    stops = np.cumsum(counts)
    words = _spots_in_words(xy[np.column_stack([stops - counts, stops - 1]).ravel()], built)
    ends: list[list[str]] = [[] for _ in shapes]
    for position, row in enumerate(simple.tolist()):
        ends[row] = words[2 * position : 2 * position + 2]
    return ends
