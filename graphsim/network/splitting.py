"""Changing a built network: new nodes in the middle of its edges, and further nodes and edges."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from graphsim.antimeridian import wrap
from graphsim.arrays import Ints, ranges
from graphsim.findings import refusal
from graphsim.network.duplicates import no_aliases
from graphsim.network.geodesy import crow_km
from graphsim.network.nearest import along_to
from graphsim.network.paths import GRID_M, Paths, least_of_each, run_starts, to_points, to_xy
from graphsim.network.transfers import shares_by_length
from graphsim.network.transport import TransportNetwork

_PLAIN_EDGE: dict[str, object] = {"oneway": False, "detour_only": False, "capacity": np.inf}
_PLAIN_EDGE |= dict.fromkeys(("name", "surface", "copy_values", "section", "way_round"), "")
_SHARED_BY_LENGTH = ["km", "hours", "cost"]


def with_nodes(network: TransportNetwork, new: pd.DataFrame) -> TransportNetwork:
    """The network with more nodes after its own. `new` has their columns, and may leave out `id`."""
    if new.empty:
        return network
    if "id" not in new:
        ids = pd.Series([f"{lon:z.5f},{lat:z.5f}" for lon, lat in new[["lon", "lat"]].to_numpy().tolist()], new.index)
        new = new.assign(id=ids.mask(ids.isin(network.nodes["id"]) | ids.duplicated(), ids + ":" + new["mode"]))
    ids = pd.concat([network.nodes["id"], new["id"]], ignore_index=True).astype("str")
    repeat = ids.groupby(ids).cumcount()
    new = gpd.GeoDataFrame(new, geometry=shapely.points(new[["lon", "lat"]].to_numpy()), crs=network.nodes.crs)
    nodes = pd.concat([network.nodes, new], ignore_index=True)
    return replace(network, nodes=nodes.assign(id=ids.mask(repeat > 0, ids + "#" + (repeat + 1).astype("str"))))


def with_edges(network: TransportNetwork, new: gpd.GeoDataFrame) -> TransportNetwork:
    """The network with more edges after its own. They have no value in the user's columns."""
    if new.empty:
        return network
    edges = network.edges
    plain = _PLAIN_EDGE | {"aliases": no_aliases(len(new))}
    new = new.assign(**{name: value for name, value in plain.items() if name in edges and name not in new})
    # Beside a missing value, pandas would make fractions of whole numbers, and objects of flags.
    lacking = {name: edges[name].dtype.kind for name in edges.columns.difference(new.columns)}
    types = {name: "boolean" if kind == "b" else "Int64" for name, kind in lacking.items() if kind in "bi"}
    return replace(network, edges=pd.concat([edges.astype(types), new], ignore_index=True))


def opposite_copies(edges: pd.DataFrame) -> Ints:
    """For each direction of a street that has an edge for each, the row of the other; otherwise -1."""
    rows = np.flatnonzero(edges["oneway"])
    ways = edges.iloc[rows][["line", "source", "target", "aliases"]].assign(row=rows)
    named = ways.explode("aliases").dropna().astype({"aliases": "str"})
    pairs = named.merge(ways, left_on=["aliases", "source", "target"], right_on=["line", "target", "source"])
    opposite = np.full(len(edges), -1)
    opposite[pairs["row_x"].to_numpy(np.int64)] = pairs["row_y"]
    return opposite


def split_at(network: TransportNetwork, edge: Ints, point: Ints, snap_m: float) -> tuple[TransportNetwork, Ints]:
    """The network with a node at each of some points on edges, and those nodes. One within `snap_m` will do.

    Nodes keep their rows, and the pieces of an edge take its place.
    """
    edges, xy = network.edges, to_xy(point)
    ends = edges[["source", "target"]].to_numpy()[edge]
    corners = network.nodes[["lon", "lat"]].to_numpy()[ends]
    to_ends = 1000 * crow_km(xy[:, :1], xy[:, 1:], corners[..., 0], corners[..., 1])
    node = ends[np.arange(len(edge)), to_ends.argmin(axis=1)]
    inner = np.flatnonzero(to_ends.min(axis=1) > snap_m + GRID_M)
    if not len(inner):
        return network, node
    opposite = opposite_copies(edges)
    street = np.where(opposite[edge] >= 0, np.minimum(edge, opposite[edge]), edge)
    cuts, cut_of = np.unique(np.column_stack([street, point])[inner], axis=0, return_inverse=True)
    node[inner] = len(network.nodes) + cut_of.ravel()
    lon, lat = to_xy(cuts[:, 1]).T
    on = edges.iloc[cuts[:, 0]]
    main = network.nodes["main"].to_numpy()
    new = {"lon": lon, "lat": lat, "mode": on["mode"], "component": on["component"]}
    wider = with_nodes(network, pd.DataFrame(new).assign(main=main[on["source"]] & main[on["target"]]))
    cuts = np.column_stack([cuts, len(network.nodes) + np.arange(len(cuts))])
    twins = cuts[opposite[cuts[:, 0]] >= 0]
    twins[:, 0] = opposite[twins[:, 0]]
    return replace(wider, edges=_in_pieces(edges, *np.vstack([cuts, twins]).T)), node


def _cut_paths(shapes: gpd.GeoSeries, path: Ints, point: Ints) -> tuple[Paths, Ints]:
    """The pieces of some shapes between points on them, and the order in which the points are passed."""
    xy, owner = shapely.get_coordinates(shapes, return_index=True)
    paths = Paths(to_points(xy), owner, np.arange(len(shapes)))
    counts = (paths.last - paths.first)[path]
    cut, after = np.repeat(np.arange(len(path)), counts), ranges(paths.first[path], counts)
    spot, step = to_xy(point)[cut], wrap(xy[after + 1] - xy[after])
    along = along_to(spot, xy[after], step)
    best = least_of_each(cut, crow_km(*spot.T, *(xy[after] + along[:, None] * step).T))
    order = np.lexsort((along[best], after[best]))
    before = after[best][order] + 1
    wider = Paths(np.insert(paths.point, before, point[order]), np.insert(owner, before, path[order]), paths.line)
    pieces = wider.cut(np.insert(np.zeros(len(xy), np.bool_), before, True))
    kept = run_starts(pieces.point) | run_starts(pieces.path)
    kept[pieces.last] |= np.bincount(pieces.path[kept]) < 2
    return Paths(pieces.point[kept], pieces.path[kept], pieces.line), order


def _in_pieces(edges: gpd.GeoDataFrame, edge: Ints, point: Ints, node: Ints) -> gpd.GeoDataFrame:
    rows, path = np.unique(edge, return_inverse=True)
    paths, order = _cut_paths(edges.geometry.iloc[rows], path, point)
    pieces = edges.iloc[rows[paths.line]].copy()
    first = run_starts(paths.line)
    pieces.loc[~first, "source"] = node[order]
    pieces.loc[np.r_[~first[1:], False], "target"] = node[order]
    share = shares_by_length(paths)
    pieces[_SHARED_BY_LENGTH] *= share[:, None]
    pieces["reliability"] **= share
    pieces["geometry"] = gpd.array.from_shapely(paths.shapes(), crs=edges.crs)

    # Each piece goes on answering to the id that `graphsim network` shows for the whole.
    whole = (pieces["id"] == pieces["line"]).to_numpy()
    names = zip(pieces["aliases"], pieces["id"], whole, strict=True)
    aliases = [old if is_line else np.array([*old, name], object) for old, name, is_line in names]
    pieces["aliases"] = np.fromiter(aliases, object, len(aliases))
    number = (pieces.groupby(paths.line).cumcount() + 1).astype("str").to_numpy(object)
    pieces["id"] = (pieces["id"] + np.where(whole, "#", ".").astype(object) + number).astype("str")
    result = pd.concat([edges.drop(index=rows), pieces]).sort_index(kind="stable", ignore_index=True)
    if len(twice := result["id"][result["id"].duplicated()]):
        message = f"Several edges would have the id '{twice.iloc[0]}', since # marks the pieces of a split line."
        raise refusal(message, remedy="Change these ids, or use row numbers with `columns: {id: false}`.")
    return result
