"""The distinct vertices and segments of some lines, and the search for the segments near a point."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely

from graphsim.antimeridian import wrap
from graphsim.arrays import Flags, Floats, Ints, ranges, ratio
from graphsim.limits import check_limit
from graphsim.network.geodesy import from_sphere, metres_per_degree, to_sphere
from graphsim.network.paths import GRID_M, Paths, components, least_of_each, run_starts, to_points, to_xy

# A segment that is straight in a projected file follows the great circle, which at these lengths in degrees is
# metres away from the straight line in longitude and latitude. A point near either is near the segment.
_BOWED_DEGREES = (0.01, 2.0)
_PAIRS_AT_ONCE = 200_000
_FEW_PAIRS = 3_000_000
_SAMPLE = 40
_LOCAL_REACHES = 3
_RUN = 16


class Near(NamedTuple):
    """Pairs of a point and a segment that comes near it."""

    query: Ints
    segment: Ints
    foot: Ints
    """The segment's nearest point."""
    along: Floats
    """Where that lies, from 0 at the segment's first vertex to 1 at its second."""
    metres: Floats
    metres_to_ends: Floats

    def take(self, rows: Ints | Flags) -> "Near":
        return Near._make(column[rows] for column in self)

    def nearest(self) -> "Near":
        """One pair for each point."""
        return self.take(least_of_each(self.query, self.metres, self.segment))


class _Index(NamedTuple):
    """A tree of runs of consecutive segments, which is far cheaper to build than one of single segments."""

    tree: Any
    order: Ints
    runs: Ints
    """Where in `order` each run starts, and the last one ends."""
    low: Floats
    high: Floats
    west: float
    east: float


class Mesh:
    """Vertices and segments are numbered by their coordinates, so no choice depends on the order of the lines."""

    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.points, first, self.vertex = np.unique(paths.point, return_index=True, return_inverse=True)
        self.line_at = paths.line[paths.path[first]]
        """For each vertex, the first line that has it."""
        count = len(self.points)
        tail, head = self.vertex[paths.steps], self.vertex[paths.steps + 1]
        pairs, first, self.segment_of_step = np.unique(
            np.minimum(tail, head) * count + np.maximum(tail, head), return_index=True, return_inverse=True
        )
        self.segments = np.column_stack(np.divmod(pairs, max(count, 1)))
        self._first_step = paths.steps[first]
        self.line_of = paths.line[paths.path[self._first_step]]
        """For each segment, the first line that has it."""
        self.degree = np.bincount(self.segments.ravel(), minlength=count)
        self.is_end = np.zeros(count, np.bool_)
        self.is_end[self.vertex[paths.first]] = self.is_end[self.vertex[paths.last]] = True
        self.is_node = self.is_end | (self.degree != 2)
        turns_back = (paths.path[:-2] == paths.path[2:]) & (paths.point[:-2] == paths.point[2:])
        self.is_node[self.vertex[1:-1][turns_back]] = True

    @cached_property
    def component(self) -> Ints:
        """A label for each vertex."""
        return components(len(self.points), self.segments[:, 0], self.segments[:, 1])

    @cached_property
    def vectors(self) -> tuple[Floats, Floats]:
        """Where each segment starts, and the degrees from there to its end by the short way."""
        start = to_xy(self.points[self.segments[:, 0]])
        return start, wrap(to_xy(self.points[self.segments[:, 1]]) - start)

    @cached_property
    def _bow(self) -> Floats:
        """A bound on the degrees between a segment and its great circle."""
        start, step = self.vectors
        size = np.hypot(*step.T)
        bow = size * np.radians(size) / 4 / np.cos(np.radians(np.minimum(np.abs(start[:, 1]) + size, 88)))
        return np.where((size > _BOWED_DEGREES[0]) & (size < _BOWED_DEGREES[1]), bow, 0.0)

    @cached_property
    def _index(self) -> _Index:
        start, step = self.vectors
        low = np.minimum(start, start + step) - self._bow[:, None]
        high = np.maximum(start, start + step) + self._bow[:, None]
        order = np.argsort(self._first_step)
        position = self._first_step[order]
        runs = np.flatnonzero(run_starts(self.paths.path[position]) | run_starts(position // _RUN))
        corners = np.stack([np.minimum.reduceat(low[order], runs), np.maximum.reduceat(high[order], runs)], axis=1)
        tree, west, east = shapely.STRtree(shapely.linestrings(corners)), low[:, 0].min(), high[:, 0].max()
        return _Index(tree, order, np.append(runs, len(order)), low, high, west, east)

    def in_boxes(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        """Pairs of a box and a segment that may pass through it."""
        index = self._index
        # Boxes that hang over one side of the map are looked for on the other as well.
        east, west = np.flatnonzero(high[:, 0] - 360 >= index.west), np.flatnonzero(low[:, 0] + 360 <= index.east)
        box = np.concatenate([np.arange(len(low)), east, west])
        shift = np.repeat([[0, 0], [-360, 0], [360, 0]], [len(low), len(east), len(west)], axis=0)
        low, high = low[box] + shift, high[box] + shift
        copy, run = index.tree.query(shapely.linestrings(np.stack([low, high], axis=1)))
        sizes = index.runs[run + 1] - index.runs[run]
        copy, segment = np.repeat(copy, sizes), index.order[ranges(index.runs[run], sizes)]
        overlap = ((low[copy] <= index.high[segment]) & (high[copy] >= index.low[segment])).all(axis=1)
        return box[copy[overlap]], segment[overlap]

    def near(self, points: Ints, reach_m: float) -> Near:
        """Every segment within `reach_m` of each point."""
        xy, reach_m = to_xy(points), reach_m + GRID_M
        poleward = np.minimum(np.abs(xy[:, 1]) + reach_m / 110_000, 90)
        margin = np.minimum(1.01 * reach_m / metres_per_degree(poleward), 180)
        query, segment = self.in_boxes(xy - margin, xy + margin)
        xy, (start, step) = xy[query], (column[segment] for column in self.vectors)
        scale = metres_per_degree(xy[:, 1])
        offset, run = wrap(start - xy) * scale, step * scale
        along = np.clip(ratio(-(offset * run).sum(axis=1), (run * run).sum(axis=1), 0.0), 0, 1)
        foot = start + along[:, None] * step
        metres = np.hypot(*(offset + along[:, None] * run).T)
        bowed = np.flatnonzero((metres > reach_m) & (along > 0) & (along < 1) & (self._bow[segment] > 0))
        foot[bowed] = _on_great_circle(foot[bowed], start[bowed], start[bowed] + step[bowed])
        metres[bowed] = np.hypot(*(wrap(foot[bowed] - xy[bowed]) * scale[bowed]).T)
        to_ends = np.column_stack([np.hypot(*offset.T), np.hypot(*(offset + run).T)])
        return Near(query, segment, to_points(foot), along, metres, to_ends).take(metres <= reach_m)

    def batch_count(self, points: Ints, reach_m: float, setting: str) -> int:
        """In how many parts to ask for the segments near some points, judged by a sample."""
        sample = points[:: len(points) // _SAMPLE + 1]
        each = sum(len(self.near(part, reach_m).query) for part in np.array_split(sample, 4)) / max(len(sample), 1)
        pairs = max(each, 1) * len(points)
        if pairs > _FEW_PAIRS:
            check_limit("segments_in_reach", each, f"Lower {setting}. The segments within {reach_m:,.0f} m of a point")
        return int(pairs // _PAIRS_AT_ONCE) + 1

    def gaps(self, vertices: Ints, reach_m: float) -> Near:
        """Segments within reach of a vertex to which no line leads from it nearby. `query` is the vertex."""
        batches = np.array_split(vertices, self.batch_count(self.points[vertices], reach_m, "snap_m or near_miss_m"))
        return Near._make(map(np.concatenate, zip(*(self._gaps(batch, reach_m) for batch in batches), strict=True)))

    def _gaps(self, vertices: Ints, reach_m: float) -> Near:
        near = self.near(self.points[vertices], reach_m)
        near = near._replace(query=vertices[near.query])
        # Each vertex gets its own copy of the segments around it, and all the copies are searched as one graph.
        copied = near.query[:, None] * len(self.points) + np.column_stack([near.query, self.segments[near.segment]])
        distinct, node = np.unique(copied, return_inverse=True)
        node, local = node.reshape(copied.shape), near.metres_to_ends <= _LOCAL_REACHES * (reach_m + GRID_M)
        inside = local.all(axis=1)
        label = components(len(distinct), node[inside, 1], node[inside, 2])[node]
        return near.take(~((label[:, 1:] == label[:, :1]) & local).any(axis=1))

    def changed(
        self, moves: tuple[Ints, Ints] | None = None, inserts: tuple[Ints, Floats, Ints] | None = None
    ) -> "Mesh":
        """The mesh after moving vertices to points, and inserting points along segments, in every line they are in."""
        paths, points = self.paths, self.points.copy()
        if not any(change and len(change[0]) for change in (moves, inserts)):
            return self
        if moves:
            points[moves[0]] = moves[1]
        point, path = points[self.vertex], paths.path
        if inserts:
            by_segment = np.argsort(inserts[0], kind="stable")
            segment, along, new = (column[by_segment] for column in inserts)
            counts = np.bincount(segment, minlength=len(self.segments))
            per_step = counts[self.segment_of_step]
            rows = ranges((np.cumsum(counts) - counts)[self.segment_of_step], per_step)
            after = np.repeat(paths.steps, per_step)
            sign = np.where(self.vertex[after] < self.vertex[after + 1], 1, -1)
            order = np.lexsort((sign * new[rows], sign * along[rows], after))
            point = np.insert(point, after[order] + 1, new[rows][order])
            path = np.insert(path, after[order] + 1, path[after[order]])
        return Mesh(Paths(point, path, paths.line).without_repeats())


def _on_great_circle(xy: Floats, start: Floats, end: Floats) -> Floats:
    pole = np.cross(to_sphere(start), to_sphere(end))
    vector = to_sphere(xy)
    return from_sphere(vector - pole * ratio((vector * pole).sum(axis=1), (pole * pole).sum(axis=1), 0.0)[:, None])
