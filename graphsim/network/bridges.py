"""Bridges, as edges of their own."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from graphsim.antimeridian import Geometries, wrap
from graphsim.arrays import Flags, Floats, Ints, ratio
from graphsim.findings import Findings, refusal
from graphsim.loaders.columns import apart_from
from graphsim.loaders.lines.inputs import TransportInputs
from graphsim.network.geodesy import metres_per_degree
from graphsim.network.nearest import NearLines
from graphsim.network.paths import to_points
from graphsim.network.splitting import opposite_copies, split_at
from graphsim.network.transport import TransportNetwork

_SNAP_M = 0.25
_NOTICEABLY_SHORTER = 0.9


def bridge_names(network: TransportNetwork) -> NDArray[np.object_]:
    """For each edge, the bridge that it is part of; or an empty text."""
    names = network.edges.get("on_bridge", pd.Series("", network.edges.index))
    return np.asarray(names.fillna("").to_numpy(object))


def is_bridge(network: TransportNetwork) -> Flags:
    return np.asarray(bridge_names(network) != "")


def _spans(lines: Geometries, xy: Floats, metres: Floats) -> tuple[Floats, Ints]:
    """Each bridge's two ends on its line: as shares of the line, and as points. It is moved so as to fit on it."""
    scale = metres_per_degree(xy[:, 1])
    corners, owner = shapely.get_coordinates(lines, return_index=True)
    local = shapely.linestrings(wrap(corners - xy[owner]) * scale[owner], indices=owner)
    length = shapely.length(local)
    span = np.minimum(metres, length)
    start = np.clip(shapely.line_locate_point(local, shapely.Point(0, 0)) - span / 2, 0, length - span)
    along = np.array([start, start + span])
    ends = [xy + shapely.get_coordinates(shapely.line_interpolate_point(local, at)) / scale for at in along]
    return ratio(along, length, 0.0), to_points(np.concatenate(ends))


def _bridge_of_pieces(pieces: pd.DataFrame, edge: Ints, shares: Floats) -> Ints:
    """For each piece, the bridge that its middle lies on; -1 for none."""
    of_whole = pieces.groupby("whole")["km"]
    middle = ((of_whole.cumsum() - pieces["km"] / 2) / of_whole.transform("sum")).rename("middle")
    spans = pd.DataFrame({"whole": edge, "start": shares[0], "stop": shares[1]}).reset_index(names="bridge")
    pairs = pieces[["whole"]].join(middle).reset_index(names="piece").merge(spans)
    pairs = pairs[pairs["middle"].between(pairs["start"], pairs["stop"])].drop_duplicates("piece")
    bridge = np.full(len(pieces), -1)
    bridge[pairs["piece"]] = pairs["bridge"]
    return bridge


def with_bridges(network: TransportNetwork, inputs: TransportInputs, findings: Findings) -> TransportNetwork:
    """The network with each point of the file of bridges as a piece of its nearest line."""
    source, bridges = inputs.settings.bridges, inputs.bridges
    if source is None or bridges is None:
        return network
    edges, shapes = network.edges, network.edges.geometry.to_numpy()
    if not len(lines := np.flatnonzero(edges["mode"] == source.mode)):
        raise refusal(
            f"The network has no {source.mode} for these bridges.", file=source.path, remedy="Give their `mode`."
        )
    found = NearLines(shapes, lines).nearest(bridges[["lon", "lat"]].to_numpy())
    near = 1000 * found.km <= source.within_m
    if not near.any():
        message = (
            f"No bridge lies within {source.within_m:g} m of a line. The nearest is {found.km.min():,.1f} km away."
        )
        raise refusal(message, file=source.path, remedy="Check the `crs`, or raise within_m.")
    if not near.all():
        message = f"Bridges over {source.within_m:g} m from every line were left out: {(~near).sum():,}."
        findings.add(
            "repair", message, file=source.path, rows=bridges.index[~near], remedy="To keep them, raise within_m."
        )
    bridges, edge = bridges[near], found.edge[near]
    opposite = opposite_copies(edges)[edge]
    edge = np.where(opposite >= 0, np.minimum(edge, opposite), edge)
    shares, ends = _spans(shapes[edge], bridges[["lon", "lat"]].to_numpy(), bridges["length_m"].to_numpy())

    (whole,) = apart_from(edges.columns, ["whole"])
    numbered = replace(network, edges=edges.assign(**{whole: np.arange(len(edges))}))
    network = split_at(numbered, np.tile(edge, 2), ends, _SNAP_M)[0]
    pieces = network.edges.drop(columns=whole)
    bridge = _bridge_of_pieces(pd.DataFrame({"whole": network.edges[whole], "km": pieces["km"]}), edge, shares)
    metres = 1000 * np.bincount(bridge + 1, pieces["km"], len(bridges) + 1)[1:]
    if (short := metres < _NOTICEABLY_SHORTER * bridges["length_m"].to_numpy()).any():
        message = f"Bridges that overlap another, or are longer than their edge, were shortened: {short.sum():,}."
        findings.add("repair", message, file=source.path, rows=bridges.index[short])
    opposite = opposite_copies(pieces)
    bridge = np.where(opposite >= 0, np.maximum(bridge, bridge[opposite]), bridge)
    own = bridges.drop(columns=["lon", "lat", "length_m"]).reset_index(drop=True).reindex(bridge).set_axis(pieces.index)
    pieces["on_bridge"] = own.pop("name").fillna(pd.Series(bridge_names(network))).astype("str")
    return replace(network, edges=pieces.join(own.set_axis(apart_from(pieces.columns, own.columns), axis=1)))
