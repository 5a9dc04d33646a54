"""Repairing the lines of each mode, and cutting them into the pieces between junctions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from graphsim.arrays import Flags, Ints
from graphsim.findings import Findings, refusal
from graphsim.loaders.lines.inputs import TransportInputs
from graphsim.network.crossings import split_crossings
from graphsim.network.mesh import Mesh
from graphsim.network.paths import Paths, least_of_each, paths_of
from graphsim.network.repairs import RepairLog
from graphsim.network.snapping import close_gaps
from graphsim.network.transfers import TRANSFER, Pieces, join_terminals, join_transfers, shares_by_length
from graphsim.settings.transport import MODES

_DISRUPTSC_DECIMALS = 5


def join_lines(inputs: TransportInputs, repair: bool, log: RepairLog, findings: Findings) -> list[Pieces]:
    """The future edges of every mode, of the transfers and of the terminals."""
    settings, lines = inputs.settings, inputs.lines
    is_graph = settings.conventions == "disruptsc"
    is_terminal = (lines["layer"] == (settings.terminals.label if settings.terminals else "")).to_numpy()
    rows = np.flatnonzero(~is_terminal)
    shapes, oneway = lines["geometry"].to_numpy()[rows], lines["oneway"].to_numpy()[rows]
    drawn = paths_of(shapes, rows, oneway, _DISRUPTSC_DECIMALS if is_graph else None)
    mode = pd.Index(MODES).get_indexer(lines["mode"])[drawn.line]
    pinned = _ends_of_several_modes(drawn, mode) if is_graph else np.empty(0, np.int64)
    level = pd.factorize(lines["level"], sort=True)[0]

    meshes = {}
    for code in np.setdiff1d(mode, TRANSFER).tolist():
        paths = drawn.take(np.flatnonzero(mode == code))
        mesh = Mesh(paths.without_repeats())
        if repair and settings.split_crossings and len(mesh.points):
            mesh = split_crossings(mesh, level, log)
        if repair and len(mesh.points):
            mesh = close_gaps(mesh, settings.snap_m, pinned, lines["exact"].to_numpy(), log)
        lost = paths.take(np.flatnonzero(~np.isin(paths.line, mesh.paths.line)))
        log.add("collapsed", lost.point[lost.first], lost.line, metres=1000 * lost.km)
        if len(mesh.points):
            meshes[code] = mesh
    if not meshes:
        raise refusal("No line has any length.", file=inputs.files[0], remedy="Check the coordinates and `crs`.")

    links, between_modes, transfers = [], [], drawn.take(np.flatnonzero(mode == TRANSFER))
    if len(transfers.line) and is_graph and not repair:
        between_modes.append(_within_mode(transfers, TRANSFER))
    elif len(transfers.line):
        snap_m = settings.snap_m if repair else 0.0
        # DisruptSC's transfers also lead to the modes that a model leaves out.
        reach_m = snap_m if is_graph or not repair else max(snap_m, settings.near_miss_m)
        links.append(join_transfers(transfers, meshes, snap_m, reach_m, log))
    if settings.terminals:
        links.append(
            join_terminals(inputs, np.flatnonzero(is_terminal), meshes, settings.terminals.within_km, findings)
        )
    between_modes += [pieces for pieces, _ in links]
    landings = dict(list(pd.concat([table for _, table in links]).groupby("mode"))) if links else {}
    return [*_cut_modes(meshes, landings, pinned, repair, log), *between_modes]


def _ends_of_several_modes(paths: Paths, mode: Ints) -> Ints:
    ends = pd.DataFrame({"point": paths.point[np.append(paths.first, paths.last)], "mode": np.tile(mode, 2)})
    points = ends.drop_duplicates()["point"]
    return np.unique(points[points.duplicated()])


def _within_mode(paths: Paths, mode: int) -> Pieces:
    return Pieces(paths, np.full((len(paths.line), 2), mode), shares_by_length(paths))


def _cut_modes(
    meshes: Mapping[int, Mesh], landings: Mapping[int, pd.DataFrame], pinned: Ints, repair: bool, log: RepairLog
) -> list[Pieces]:
    pieces = []
    for mode, mesh in meshes.items():
        nodes = pinned if repair else pinned[:0]
        if mode in landings:
            segment, along, point = (landings[mode][name].to_numpy() for name in ("segment", "along", "point"))
            new = ~np.isin(point, mesh.points)
            mesh, nodes = mesh.changed(inserts=(segment[new], along[new], point[new])), np.append(nodes, point)
        is_node = np.isin(mesh.points, nodes) | (mesh.is_node if repair else False)
        paths = mesh.paths.cut(is_node[mesh.vertex])
        _log_splits(mesh, is_node, log)
        pieces.append(_within_mode(paths, mode))
    return pieces


def _log_splits(mesh: Mesh, is_node: Flags, log: RepairLog) -> None:
    """Record each junction inside a line, unless the repair that made it is on record."""
    paths = mesh.paths
    at_node = np.flatnonzero(is_node[mesh.vertex])
    inner = at_node[(at_node != paths.first[paths.path[at_node]]) & (at_node != paths.last[paths.path[at_node]])]
    inner = inner[least_of_each(mesh.vertex[inner], inner)]
    inner = inner[~np.isin(paths.point[inner], log.points(("snap", "crossing")))]
    line = paths.line[paths.path]
    last_line = np.full(len(mesh.points), -1)
    np.maximum.at(last_line, mesh.vertex[at_node], line[at_node])
    first, last = mesh.line_at[mesh.vertex[inner]], last_line[mesh.vertex[inner]]
    other = np.where(first != line[inner], first, np.where(last != line[inner], last, -1))
    log.add("junction", paths.point[inner], line[inner], other)
