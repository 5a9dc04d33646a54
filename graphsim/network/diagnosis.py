"""What still looks wrong once the network is built."""

import numpy as np
import pandas as pd

from graphsim.arrays import sum_by
from graphsim.findings import Findings
from graphsim.loaders.lines.inputs import TransportInputs
from graphsim.network.mesh import Mesh
from graphsim.network.paths import Paths
from graphsim.network.repairs import RepairLog

_DETACHED_SHARE = 0.05
_OVERSEAS = ("sea", "air")


def log_near_misses(edges: pd.DataFrame, paths: Paths, inputs: TransportInputs, log: RepairLog) -> None:
    """Record the dead ends that stop a little short of a line of their mode. `edges` has a row for each path."""
    settings = inputs.settings
    reach_m = max(settings.near_miss_m, 4 * settings.snap_m)
    ends = edges[["source", "target"]].to_numpy()
    is_dead = np.bincount(ends.ravel())[ends] == 1
    end_points = paths.point[np.column_stack([paths.first, paths.last])]
    component = edges["component"].to_numpy()
    km = sum_by(component, edges["km"].to_numpy(), 0)
    # Such a line ends where it does on the ground. Only a part that is cut off is worth a look.
    is_dead[inputs.lines["exact"].to_numpy()[paths.line] & (component == 0)] = False
    for mode, rows in edges.groupby("mode").indices.items():
        if mode == "transfer" or not is_dead[rows].any():
            continue
        chosen = paths.take(rows)
        mesh = Mesh(Paths(chosen.point, chosen.path, rows))
        dead = np.searchsorted(mesh.points, np.unique(end_points[rows][is_dead[rows]]))
        gaps = mesh.gaps(dead, reach_m)
        apart = component[mesh.line_at[gaps.query]] != component[mesh.line_of[gaps.segment]]
        # At the rim of the search, a line of the same component only seems cut off: its link lies just outside.
        short_cut = (gaps.metres <= reach_m / 2) & ~np.isin(gaps.query, gaps.query[apart])
        gaps = gaps.take(apart | short_cut).nearest()
        # Two ends that face each other are one gap, and a narrow one is already listed as a repair not made.
        spans = np.sort(np.column_stack([mesh.points[gaps.query], gaps.foot]), axis=1)
        gaps = gaps.take(np.unique(spans, axis=0, return_index=True)[1])
        gaps = gaps.take(settings.repair | (gaps.metres > settings.snap_m))
        edge, other = mesh.line_at[gaps.query], mesh.line_of[gaps.segment]
        here, there = component[edge], component[other]
        note = "would join component " + pd.Series(here).astype("str") + " to " + pd.Series(there).astype("str")
        log.add(
            "near_miss",
            mesh.points[gaps.query],
            paths.line[edge],
            paths.line[other],
            gaps.metres,
            made=False,
            joins_km=np.where(here == there, 0.0, np.minimum(km[here], km[there])),
            note=note.mask(here == there, "would be a short cut within one component"),
        )


def warn_of_misfits(edges: pd.DataFrame, paths: Paths, inputs: TransportInputs, findings: Findings) -> None:
    """Warn of layers that are cut off, and of transfers that lead nowhere."""
    ends = edges[["source", "target"]].to_numpy()
    dead_end = (np.bincount(ends.ravel())[ends] == 1).any(axis=1)
    km, component = edges["km"].to_numpy(), edges["component"].to_numpy()
    on_land = ~edges["mode"].isin([*_OVERSEAS, "transfer"]).to_numpy()
    file_row = inputs.lines["row"].to_numpy()[paths.line]
    for (layer, mode), rows in edges.groupby(["layer", "mode"]).indices.items():
        file = inputs.file_of(layer)
        if mode == "transfer":
            if len(idle := np.unique(file_row[rows[dead_end[rows]]])):
                message = f"Transfers have an end that meets no line: {len(idle):,}."
                remedy = "Draw each from a line of one mode to a line of another, or raise `snap_m`."
                findings.add("warning", message, file=file, rows=idle, remedy=remedy)
            continue
        # Sea lanes and air routes need not meet the land, since gateways may be what joins them.
        apart = component != component[rows if mode in _OVERSEAS else on_land].min()
        detached = km[rows[apart[rows]]].sum() / km[rows].sum()
        if detached > _DETACHED_SHARE:
            joins = "Modes meet only at `terminals` or through a layer of mode transfer."
            gaps = "See the components that `graphsim network` writes; `snap_m` and `split_crossings` join more."
            remedy = joins if apart[rows].all() and (edges["mode"] != mode).any() else gaps
            findings.add(
                "warning", f"{detached:.0%} of its km is not joined to the largest component.", file=file, remedy=remedy
            )


def warn_of_one_way_traps(
    edges: pd.DataFrame, nodes: pd.DataFrame, inputs: TransportInputs, findings: Findings
) -> None:
    """Warn if one-way lines shut much of a connected network out of the part to which places attach."""
    main = nodes["main"].to_numpy()
    connected = (edges["component"] == nodes["component"][main].iloc[0]) & ~edges["detour_only"]
    outside = connected & ~(main[edges["source"]] & main[edges["target"]])
    share = edges["km"][outside].sum() / edges["km"][connected].sum()
    if share > _DETACHED_SHARE:
        findings.add(
            "warning",
            f"One-way lines leave {share:.0%} of the km with no way there and back, so no place attaches there.",
            file=inputs.file_of(edges["layer"][outside & edges["oneway"]].mode()[0]),
            remedy="Check the oneway column, or ignore it with `columns: {oneway: false}`.",
        )
