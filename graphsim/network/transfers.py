"""Where modes meet: the ends of transfer lines, and terminals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from graphsim.arrays import Floats, Ints, sum_by
from graphsim.findings import Findings
from graphsim.loaders.lines.inputs import TransportInputs
from graphsim.network.mesh import Mesh, Near
from graphsim.network.paths import GRID_M, Paths, least_of_each, to_points
from graphsim.network.repairs import RepairLog
from graphsim.settings.transport import MODES

TRANSFER = MODES.index("transfer")


@dataclass(frozen=True)
class Pieces:
    """Future edges."""

    paths: Paths
    end_modes: Ints
    """For each path, the modes of the nodes at its start and its end, as positions in `MODES`."""
    share: Floats
    """For each path, how much of its line's stated length, fee and delay it bears."""


def shares_by_length(paths: Paths) -> Floats:
    km = paths.km + 1e-300  # Parts that all have no length share equally.
    return km / sum_by(paths.line, km, 0)[paths.line]


def _landings(mesh: Mesh, near: Near, mode: int, snap_m: float) -> pd.DataFrame:
    """Where each point lands on its segment. A node within `snap_m` of it saves splitting the line."""
    ends = mesh.segments[near.segment]
    to_nodes = np.where(mesh.is_node[ends], near.metres_to_ends, np.inf)
    rows, side = np.arange(len(ends)), to_nodes.argmin(axis=1)
    at_node = (to_nodes[rows, side] <= snap_m + GRID_M) & (near.metres > GRID_M)
    return pd.DataFrame(
        {
            "query": near.query,
            "mode": mode,
            "segment": near.segment,
            "along": np.where(at_node, side, near.along),
            "point": np.where(at_node, mesh.points[ends[rows, side]], near.foot),
            "metres": np.where(at_node, to_nodes[rows, side], near.metres),
            "other": mesh.line_of[near.segment],
        }
    )


def join_transfers(
    paths: Paths, meshes: Mapping[int, Mesh], snap_m: float, reach_m: float, log: RepairLog
) -> tuple[Pieces, pd.DataFrame]:
    """The transfers, each between the two different modes nearest to its ends, and where they land on those.

    Where several modes are equally near, a transfer becomes one edge for each pair. An end that is near no other
    mode can meet further transfers. One that meets nothing at all takes the nearest line within `reach_m`.
    """
    count, ends = len(paths.line), paths.point[np.concatenate([paths.first, paths.last])]
    found = pd.concat(
        [_landings(mesh, mesh.near(ends, snap_m).nearest(), mode, snap_m) for mode, mesh in meshes.items()]
    )
    loose = np.setdiff1d(np.flatnonzero(~pd.Series(ends).duplicated(keep=False)), found["query"])
    for mode, mesh in meshes.items():
        near = mesh.near(ends[loose], reach_m).nearest()
        found = pd.concat([found, _landings(mesh, near._replace(query=loose[near.query]), mode, snap_m)])
    free = np.setdiff1d(np.arange(2 * count), found["query"])
    unjoined = {"query": free, "mode": TRANSFER, "segment": -1, "along": 0.0, "point": ends[free], "metres": 0.0}
    found = pd.concat([found, pd.DataFrame(unjoined | {"other": -1})], ignore_index=True)
    found["path"] = found["query"] % count
    starts, stops = (
        found[mask].reset_index(names="landing") for mask in (found["query"] < count, found["query"] >= count)
    )
    pairs = starts.merge(stops, on="path", suffixes=("", "_end"))
    misfit = pairs["metres"] + pairs["metres_end"] + (pairs["mode"] == pairs["mode_end"]) * (2 * reach_m + 1)
    pairs = pairs[misfit <= misfit.groupby(pairs["path"]).transform("min") + GRID_M]
    pairs = pairs.sort_values(["path", "mode", "mode_end"])
    used = found.loc[np.union1d(pairs["landing"], pairs["landing_end"])]
    used = used.assign(line=paths.line[used["path"]])
    moved = used[used["metres"] > GRID_M]
    log.add("snap", *(moved[column].to_numpy() for column in ("point", "line", "other", "metres")))
    chosen = pairs["path"].to_numpy()
    placed = paths.take(chosen).with_ends(pairs["point"].to_numpy(), pairs["point_end"].to_numpy())
    return Pieces(placed, pairs[["mode", "mode_end"]].to_numpy(), shares_by_length(paths)[chosen]), used


def join_terminals(
    inputs: TransportInputs, rows: Ints, meshes: Mapping[int, Mesh], within_km: float, findings: Findings
) -> tuple[Pieces, pd.DataFrame]:
    """An edge from each terminal to each mode in reach, and where they land. A change of mode uses two of them."""
    hubs = to_points(shapely.get_coordinates(inputs.lines["geometry"].to_numpy()[rows]))
    tables = []
    for mode, mesh in meshes.items():
        # A scrap of line that is shorter than the terminal's reach leads nowhere, however near it lies.
        km = sum_by(mesh.component[mesh.vertex[mesh.paths.first]], mesh.paths.km, 0)
        scrap = km[mesh.component[mesh.segments[:, 0]]] < within_km
        serving = np.flatnonzero(np.isin(rows, inputs.terminals[MODES[mode]]))
        for batch in np.array_split(serving, mesh.batch_count(hubs[serving], 1000 * within_km, "within_km")):
            near = mesh.near(hubs[batch], 1000 * within_km)
            near = near.take(least_of_each(near.query, scrap[near.segment], near.metres, near.segment))
            tables.append(_landings(mesh, near._replace(query=batch[near.query]), mode, inputs.settings.snap_m))
    found = pd.concat(tables, ignore_index=True).sort_values(["query", "mode"])
    idle = np.bincount(found["query"], minlength=len(rows)) < 2
    if idle.any():
        lines = inputs.lines.iloc[rows[idle]]
        findings.add(
            "warning",
            f"Terminals with fewer than two modes within {within_km:g} km were left out: {len(lines):,}.",
            file=inputs.file_of(lines["layer"].iloc[0]),
            rows=np.sort(lines["row"]),
            remedy="Check where they lie, or raise `within_km`.",
        )
    found = found[~idle[found["query"]]]
    query, count = found["query"].to_numpy(), len(found)
    spokes = Paths(np.column_stack([hubs[query], found["point"]]).ravel(), np.repeat(np.arange(count), 2), rows[query])
    end_modes = np.column_stack([np.full(count, TRANSFER), found["mode"]])
    return Pieces(spokes, end_modes, np.full(count, 0.5)), found.assign(line=rows[query])
