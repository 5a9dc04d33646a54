"""Joining lines that cross without a shared vertex."""

import numpy as np

from graphsim.antimeridian import wrap
from graphsim.arrays import Floats, Ints
from graphsim.network.mesh import Mesh
from graphsim.network.paths import least_of_each, to_points
from graphsim.network.repairs import RepairLog

_SEGMENTS_AT_ONCE = 100_000


def split_crossings(mesh: Mesh, level_of_line: Ints, log: RepairLog) -> Mesh:
    """Give a shared vertex to the segments that cross on the same level."""
    count = len(mesh.segments)
    batches = [_crossings(mesh, batch) for batch in np.array_split(np.arange(count), count // _SEGMENTS_AT_ONCE + 1)]
    pairs, along, point = (np.concatenate(column) for column in zip(*batches, strict=True))
    # A segment that is stored on several levels counts as being on the first of them.
    level = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(level, mesh.segment_of_step, level_of_line[mesh.paths.line[mesh.paths.path[mesh.paths.steps]]])
    meet = level[pairs[:, 0]] == level[pairs[:, 1]]
    pairs, along, point = pairs[meet], along[meet], point[meet]
    once = least_of_each(point, pairs[:, 0], pairs[:, 1])
    log.add("crossing", point[once], mesh.line_of[pairs[once, 0]], mesh.line_of[pairs[once, 1]])
    return mesh.changed(inserts=(pairs.ravel(), along.ravel(), np.repeat(point, 2)))


def _cross(u: Floats, v: Floats) -> Floats:
    return u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]


def _crossings(mesh: Mesh, batch: Ints) -> tuple[Ints, Floats, Ints]:
    """Pairs of segments, how far along each they cross, and the point."""
    start, step = mesh.vectors
    corners = start[batch], start[batch] + step[batch]
    box, other = mesh.in_boxes(np.minimum(*corners), np.maximum(*corners))
    pairs = np.column_stack([batch[box], other])[batch[box] < other]
    ends = mesh.segments[pairs]
    adjacent = (ends[:, 0, :, None] == ends[:, 1, None, :]).any(axis=(1, 2))
    pairs = pairs[~adjacent & (_cross(step[pairs[:, 0]], step[pairs[:, 1]]) != 0)]
    one, two = pairs.T
    # Measured between the middles, which are less than half the globe apart if the segments cross.
    between = wrap(start[two] + step[two] / 2 - start[one] - step[one] / 2)
    turn = _cross(step[one], step[two])
    along = 0.5 + np.column_stack([_cross(between, step[two]), _cross(between, step[one])]) / turn[:, None]
    inside = (np.abs(along - 0.5) <= 0.5 + 1e-9).all(axis=1)
    point = to_points(start[one[inside]] + along[inside, :1] * step[one[inside]])
    return pairs[inside], along[inside], point
