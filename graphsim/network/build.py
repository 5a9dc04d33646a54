"""From checked lines to the transport network."""

import geopandas as gpd
import igraph
import numpy as np
import pandas as pd
import shapely

from graphsim.arrays import Flags, Floats, Ints, sum_by
from graphsim.findings import Findings, refusal
from graphsim.loaders.lines.inputs import EDGE_COLUMNS, TransportInputs
from graphsim.network.bridges import with_bridges
from graphsim.network.costs import cost_of_time, edge_terms
from graphsim.network.diagnosis import log_near_misses, warn_of_misfits, warn_of_one_way_traps
from graphsim.network.duplicates import merge_duplicates, no_aliases, shape_numbers, traffic_with_copies
from graphsim.network.paths import Paths, joined, to_xy
from graphsim.network.repairs import RepairLog
from graphsim.network.topology import join_lines
from graphsim.network.transfers import TRANSFER
from graphsim.network.transport import TransportNetwork, arcs_of_edges
from graphsim.settings.transport import MODES

_FROM_THE_LINE = ["line", "layer", "mode", "name", "surface", "oneway", "capacity", "detour_only"]
_EDGE_ORDER = ["layer", "source", "target", "shape", "oneway", "km", "cost", "hours", "reliability", "capacity", "name"]


def build_network(inputs: TransportInputs, findings: Findings) -> TransportNetwork:
    """Join the lines, cost the edges, and report every repair."""
    if not inputs.settings.layers:
        return TransportNetwork.empty()
    settings, log = inputs.settings, RepairLog()
    edges, paths, nodes = _edges_and_nodes(inputs, settings.repair, log, findings)
    if not settings.repair:
        trial = RepairLog(made=False)
        _edges_and_nodes(inputs, True, trial, Findings())
        log.include(trial)

    edges = edges.sort_values(_EDGE_ORDER, kind="stable")
    paths, edges = paths.take(edges.index.to_numpy()), edges.reset_index(drop=True)
    nodes = nodes.assign(component=_ranked_components(edges, len(nodes)), main=main_network(edges, len(nodes)))
    edges["component"] = nodes["component"].to_numpy()[edges["source"]]
    log_near_misses(edges, paths, inputs, log)
    log.report(inputs, findings)
    warn_of_misfits(edges, paths, inputs, findings)
    warn_of_one_way_traps(edges, nodes, inputs, findings)

    ours = edges[[column for column in EDGE_COLUMNS if column != "geometry"]]
    table = pd.concat([ours, inputs.attributes.iloc[paths.line].reset_index(drop=True)], axis=1)
    if "daily_traffic" in table:
        table["daily_traffic"] = traffic_with_copies(table, inputs)
    network = TransportNetwork(
        gpd.GeoDataFrame(table, geometry=paths.shapes(), crs="EPSG:4326"),
        gpd.GeoDataFrame(nodes, geometry=shapely.points(nodes[["lon", "lat"]]), crs="EPSG:4326"),
        log.places(inputs),
        cost_of_time(settings),
        max_access_km=settings.max_access_km,
        passengers=settings.passengers,
    )
    return with_bridges(network, inputs, findings)


def _edges_and_nodes(
    inputs: TransportInputs, repair: bool, log: RepairLog, findings: Findings
) -> tuple[pd.DataFrame, Paths, pd.DataFrame]:
    """The edges, indexed by their place among the paths, and the nodes."""
    pieces = join_lines(inputs, repair, log, findings)
    paths = joined([piece.paths for piece in pieces])
    end_modes = np.concatenate([piece.end_modes for piece in pieces])
    share, km = np.concatenate([piece.share for piece in pieces]), np.concatenate([piece.paths.km for piece in pieces])
    points = paths.point[np.column_stack([paths.first, paths.last])]
    spot = np.unique(points, return_inverse=True)[1].reshape(points.shape)
    node = spot if inputs.settings.conventions == "disruptsc" else spot * len(MODES) + end_modes

    kept = np.flatnonzero(_leads_somewhere(inputs, paths, node, log))
    paths = paths.take(kept)
    ends, nodes = _nodes(node[kept], points[kept], end_modes[kept])
    lines = inputs.lines.drop(columns="geometry").iloc[paths.line].reset_index(drop=True)
    edges = pd.concat([lines[_FROM_THE_LINE], edge_terms(lines, share[kept], km[kept], inputs.settings)], axis=1)
    edges = edges.assign(
        id=_edge_ids(lines, inputs),
        aliases=no_aliases(len(edges)),
        copy_values="",
        role="line",
        section="",
        source=ends[:, 0],
        target=ends[:, 1],
        shape=shape_numbers(paths),
    )
    if repair:
        edges, paths = merge_duplicates(edges, paths, inputs, log)
    return edges, paths, nodes


def _leads_somewhere(inputs: TransportInputs, paths: Paths, node: Ints, log: RepairLog) -> Flags:
    """False for a transfer that ends at the node where it starts, or that repeats another piece of its own line."""
    is_transfer = (inputs.lines["mode"] == "transfer").to_numpy()[paths.line]
    ends = np.where(inputs.lines["oneway"].to_numpy()[paths.line, None], node, np.sort(node, axis=1))
    rows = np.flatnonzero(is_transfer)
    kept = np.ones(len(node), np.bool_)
    kept[rows] = (node[rows, 0] != node[rows, 1]) & ~pd.DataFrame(ends[rows]).assign(line=paths.line[rows]).duplicated()
    lost = paths.take(rows[~np.isin(paths.line[rows], paths.line[rows[kept[rows]]])])
    log.add("collapsed", lost.point[lost.first], lost.line, metres=1000 * lost.km)
    return kept


def _edge_ids(lines: pd.DataFrame, inputs: TransportInputs) -> pd.Series:
    piece = lines.groupby("line").cumcount() + 1
    ids = lines["line"].mask(lines["line"].duplicated(keep=False), lines["line"] + "#" + piece.astype("str"))
    clashes = lines[ids.duplicated(keep=False)]
    if len(clashes):
        raise refusal(
            f"Several edges would have the id '{ids[clashes.index[0]]}', since # marks the pieces of a split line.",
            file=inputs.file_of(clashes["layer"].iloc[0]),
            rows=np.unique(clashes["row"]),
            remedy="Change these ids, or use row numbers with `columns: {id: false}`.",
        )
    return ids


def _nodes(node: Ints, points: Ints, end_modes: Ints) -> tuple[Ints, pd.DataFrame]:
    """The rows of each edge's two nodes, and the nodes from west to east."""
    _, first, ends = np.unique(node.ravel(), return_index=True, return_inverse=True)
    mode = np.full(len(first), TRANSFER)
    np.minimum.at(mode, ends, end_modes.ravel())
    xy = to_xy(points.ravel()[first])
    nodes = pd.DataFrame({"id": _spelled(xy, 5), "lon": xy[:, 0], "lat": xy[:, 1], "mode": np.array(MODES)[mode]})
    crowded = nodes.duplicated(["id", "mode"], keep=False).to_numpy()
    nodes.loc[crowded, "id"] = _spelled(xy[crowded], 7)
    # Adding a railway renames no road node.
    nodes.loc[nodes["id"].duplicated(keep=False) & (nodes["mode"] != "road"), "id"] += ":" + nodes["mode"]
    return ends.reshape(-1, 2), nodes


def _spelled(xy: Floats, decimals: int) -> list[str]:
    return [f"{lon:z.{decimals}f},{lat:z.{decimals}f}" for lon, lat in xy.tolist()]


def _ranked_components(edges: pd.DataFrame, nodes: int) -> Ints:
    label = np.array(igraph.Graph(nodes, edges[["source", "target"]].to_numpy()).connected_components().membership)
    longest_first = np.argsort(-sum_by(label[edges["source"]], edges["km"].to_numpy(), 0).round(6), kind="stable")
    return np.asarray(np.argsort(longest_first)[label])


def main_network(edges: pd.DataFrame, nodes: int) -> Flags:
    """The strongly connected component with the most road, since firms attach to roads; failing that, the most km."""
    edges = edges[~edges["detour_only"]] if "detour_only" in edges else edges
    graph = igraph.Graph(nodes, arcs_of_edges(edges[edges["source"] != edges["target"]])[1], directed=True)
    # With no round trip anywhere, a single node would draw every place to it, and all freight would be free.
    label = np.array(graph.connected_components("weak" if graph.is_dag() else "strong").membership)
    km = np.where(label[edges["source"]] == label[edges["target"]], edges["km"], 0.0)
    road_km, all_km = (
        sum_by(label[edges["source"]], part, len(label)).round(6)[label]
        for part in (km * (edges["mode"] == "road").to_numpy(), km)
    )
    return np.asarray(label == label[np.lexsort((-all_km, -road_km))[0]])
