"""Closing the small gaps between the ends of lines and other lines."""

import numpy as np

from graphsim.arrays import Flags, Floats, Ints
from graphsim.network.mesh import Mesh, Near
from graphsim.network.repairs import RepairLog

# Where lines already meet, a line some metres off is more often the other carriageway, or the road under a bridge,
# than a missed junction. Such an end is joined only across this many metres, or to lines that it cannot reach at all.
_SAME_SPOT_M = 2.0


def close_gaps(mesh: Mesh, snap_m: float, pinned: Ints, exact: Flags, log: RepairLog) -> Mesh:
    """Join ends to the nodes near them, and then to the segments near them. The `pinned` points stay where they are.

    The end of a line that is `exact` joins only what it cannot otherwise reach.
    """
    is_pinned = np.isin(mesh.points, pinned)
    loose = (mesh.degree == 1) & ~is_pinned
    gaps = _open_gaps(mesh, snap_m, loose, exact)
    moved, target, metres = _moves_to_nodes(mesh, gaps, snap_m, loose, is_pinned)
    log.add("snap", mesh.points[target], mesh.line_at[moved], mesh.line_at[target], metres)
    if len(moved):
        # Loose ends that have met only each other may still lie beside a third line.
        loose_points, pinned = mesh.points[loose], np.union1d(pinned, mesh.points[target])
        mesh = mesh.changed(moves=(moved, mesh.points[target]))
        if not len(mesh.points):
            return mesh
        gaps = _open_gaps(mesh, snap_m, np.isin(mesh.points, loose_points), exact)
    return _join_to_segments(mesh, gaps.nearest(), pinned, log)


def _open_gaps(mesh: Mesh, snap_m: float, loose: Flags, exact: Flags) -> Near:
    ends = np.flatnonzero(mesh.is_end)
    sure = exact[mesh.line_at]
    if sure.any():
        # A gap between the largest part and a scrap is found from the scrap's side, which saves most of the search.
        ends = ends[~sure[ends] | loose[ends] | (mesh.component[ends] != np.bincount(mesh.component).argmax())]
    gaps = mesh.gaps(ends, snap_m)
    unreachable = mesh.component[gaps.query] != mesh.component[mesh.segments[gaps.segment, 0]]
    meant = sure[gaps.query] & exact[mesh.line_of[gaps.segment]]
    return gaps.take(unreachable | (~meant & (loose[gaps.query] | (gaps.metres <= _SAME_SPOT_M))))


def _moves_to_nodes(mesh: Mesh, gaps: Near, snap_m: float, loose: Flags, pinned: Flags) -> tuple[Ints, Ints, Floats]:
    mover, target, metres = np.repeat(gaps.query, 2), mesh.segments[gaps.segment].ravel(), gaps.metres_to_ends.ravel()
    possible = np.flatnonzero(mesh.is_node[target] & (metres <= snap_m) & ~pinned[mover])
    mover, target, metres = mover[possible], target[possible], metres[possible]
    # Junctions draw ends first, the nearest first. Then one loose end after another draws all those around it.
    order = np.lexsort((mover, metres, target, np.where(loose[target], np.inf, metres), ~loose[mover]))
    chosen = order[_compatible(mover[order], target[order], len(mesh.points))]
    return mover[chosen], target[chosen], metres[chosen]


def _compatible(mover: Ints, target: Ints, vertices: int) -> Flags:
    """The moves that are made if each is tried in turn, when a vertex moves once and never after drawing another."""
    made, waiting = np.zeros(len(mover), np.bool_), np.arange(len(mover))
    moved, settled = np.zeros(vertices, np.bool_), np.zeros(vertices, np.bool_)
    first_move, first_draw = np.empty(vertices, np.int64), np.empty(vertices, np.int64)
    while len(waiting):
        tail, head = mover[waiting], target[waiting]
        first_move[tail] = first_move[head] = first_draw[tail] = len(mover)
        np.minimum.at(first_move, tail, waiting)
        np.minimum.at(first_draw, head, waiting)
        clear = (waiting == first_move[tail]) & (waiting < first_draw[tail]) & (waiting < first_move[head])
        made[waiting[clear]] = moved[tail[clear]] = settled[tail[clear]] = settled[head[clear]] = True
        waiting = waiting[~settled[tail] & ~moved[head]]
    return made


def _join_to_segments(mesh: Mesh, gaps: Near, pinned: Ints, log: RepairLog) -> Mesh:
    point = mesh.points[gaps.query]
    # An end on which something else now depends stays put, and the segment bends to meet it.
    stays = np.isin(point, pinned) | np.isin(point, gaps.foot)
    junction = np.where(stays, point, gaps.foot)
    log.add("snap", junction, mesh.line_at[gaps.query], mesh.line_of[gaps.segment], gaps.metres)
    return mesh.changed(moves=(gaps.query, junction), inserts=(gaps.segment, gaps.along, junction))
