"""The minor roads that a file of main roads leaves out: a slow way round each stretch, for detours only."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from graphsim.arrays import Flags, Ints
from graphsim.loaders.lines.inputs import TransportInputs
from graphsim.network.costs import added_edge_terms
from graphsim.network.splitting import with_edges
from graphsim.network.stretches import Stretch, stretches
from graphsim.network.transport import TransportNetwork

_FERRY = "ferry|ferries|ferry route|fähre|transbordador|traghetto"
_FERRY_FLAGS = ("yes", "true", "1")


def _ferries(edges: pd.DataFrame, inputs: TransportInputs) -> Flags:
    """Those of which a column says so. A name does only if it is that word, since many a road is called after one."""
    ferry: Flags = edges["line"].isin(inputs.lines["line"][inputs.lines["ferry"]]).to_numpy(copy=True)
    for name, column in edges.drop(columns=["geometry", "aliases", "copy_values"]).items():
        if name.casefold() == "ferry":
            ferry |= column.astype("str").str.casefold().isin(_FERRY_FLAGS).to_numpy(np.bool_)
        elif isinstance(column.dtype, pd.StringDtype):
            ferry |= column.str.fullmatch(_FERRY, case=False, na=False).to_numpy(np.bool_)
    return ferry


def _course(stretch: Stretch, shapes: np.ndarray, source: Ints) -> shapely.LineString:
    turned = (1 if source[edge] == node else -1 for edge, node in zip(stretch.edges, stretch.nodes, strict=False))
    pieces = [shapely.get_coordinates(shapes[edge])[::way] for edge, way in zip(stretch.edges, turned, strict=True)]
    return shapely.LineString(np.concatenate([pieces[0], *(piece[1:] for piece in pieces[1:])]))


def with_minor_roads(network: TransportNetwork, stops: Ints, inputs: TransportInputs) -> TransportNetwork:
    """Stretches also end at the nodes `stops`. Each edge's `way_round` is the id of its stretch's."""
    settings = inputs.settings
    if settings.minor_roads is None:
        return network
    edges = network.edges
    roads = (
        (edges["mode"] == "road").to_numpy()
        & (network.role == "line")
        & ~network.detour_only
        & ~_ferries(edges, inputs)
    )
    ends = edges[["source", "target"]].to_numpy()
    found = stretches(network, roads, np.union1d(stops[stops >= 0], ends[~roads]))
    runs = [stretch for stretch in found if stretch.nodes[0] != stretch.nodes[-1]]
    if not runs:
        return network
    members = np.concatenate([stretch.edges for stretch in runs])
    run = np.repeat(np.arange(len(runs)), [len(stretch.edges) for stretch in runs])
    own = edges.iloc[members].groupby(run)
    extra_km = np.full(len(runs), settings.minor_roads.extra_km)
    table = added_edge_terms("unpaved", extra_km, settings, settings.minor_roads.speed_kmh)
    table[["km", "hours", "cost"]] += own[["km", "hours", "cost"]].sum()
    table["reliability"] = (table["reliability"] * own["reliability"].prod()).clip(lower=np.finfo(np.float64).tiny)
    ids = "minor_roads:" + own["id"].min()
    table = table.assign(id=ids, line=ids, layer="minor_roads", mode="road", role="bypass", detour_only=True)
    table[["source", "target"]] = [(stretch.nodes[0], stretch.nodes[-1]) for stretch in runs]
    table["component"] = own["component"].first()
    shapes = edges.geometry.to_numpy()
    courses = [_course(stretch, shapes, ends[:, 0]) for stretch in runs]
    way_round = pd.Series(ids.to_numpy()[run], members, dtype="str").reindex(edges.index, fill_value="")
    network = replace(network, edges=edges.assign(way_round=way_round))
    return with_edges(network, gpd.GeoDataFrame(table, geometry=courses, crs=edges.crs))


def with_ways_round(network: TransportNetwork, rows: Ints, over_an_area: bool) -> Ints:
    """The edges that fail with some that were selected. Minor roads survive the failure of one road, and no more."""
    edges, is_minor = network.edges, network.role == "bypass"
    own: Ints = rows[~is_minor[rows]]
    if not is_minor.any() or not len(own):
        return rows
    roads = edges.iloc[own][lambda table: table["way_round"] != ""]
    columns = roads.columns.intersection(["way_round", "section", "line", "name"])
    one_road = any((roads[column] != "").all() and roads[column].nunique() == 1 for column in columns)
    if one_road and not over_an_area:
        return own
    return np.union1d(own, np.flatnonzero(edges["id"].isin(roads["way_round"])))
