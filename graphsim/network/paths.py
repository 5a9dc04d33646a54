"""Lines as flat arrays of whole-number points, on which repairs are exact and quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from scipy.sparse import coo_array, csgraph

from graphsim.antimeridian import Geometries
from graphsim.arrays import Flags, Floats, Ints, ranges, sum_by
from graphsim.network.geodesy import geodesic_km

# A point is a longitude and a latitude to seven decimals, about a centimetre, packed into one number.
_GRID = 10**7
_LATITUDES = 180 * _GRID + 1
GRID_M = 0.02
"""Rounding to the grid moves no two points further apart than this."""


def to_points(xy: Floats) -> Ints:
    """Longitudes 180 and -180 give the same point."""
    lon, lat = np.rint(xy * _GRID).astype(np.int64).T
    points: Ints = (lon + 180 * _GRID) % (360 * _GRID) * _LATITUDES + lat + 90 * _GRID
    return points


def to_xy(points: Ints) -> Floats:
    lon, lat = np.divmod(points, _LATITUDES)
    return np.column_stack([(lon - 180 * _GRID) / _GRID, (lat - 90 * _GRID) / _GRID])


def run_starts(values: Ints) -> Flags:
    """Where a value differs from the one before."""
    starts = np.ones(len(values), np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def least_of_each(group: Ints, *keys: Any) -> Ints:
    """The position of each group's least member, by the first key, then by the next."""
    order = np.lexsort((*reversed(keys), group))
    return order[run_starts(group[order])]


def components(count: int, tail: Ints, head: Ints) -> Ints:
    """A label for each of `count` vertices, equal for those that are connected.

    This is for the millions of vertices of a mesh, on which scipy is many times quicker than igraph.
    """
    links = coo_array((np.ones(len(tail), np.bool_), (tail, head)), shape=(count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1])


@dataclass(frozen=True, eq=False)
class Paths:
    """Chains of points, end to end."""

    point: Ints
    path: Ints
    """For each point, the number of its path; these rise from 0."""
    line: Ints
    """For each path, the row of the line that it belongs to."""

    @cached_property
    def first(self) -> Ints:
        return np.flatnonzero(run_starts(self.path))

    @cached_property
    def last(self) -> Ints:
        return np.flatnonzero(run_starts(self.path[::-1])[::-1])

    @cached_property
    def steps(self) -> Ints:
        """The positions at which a segment starts."""
        return np.flatnonzero(self.path[1:] == self.path[:-1])

    def step_ends(self) -> tuple[Ints, Ints]:
        """The two points of each segment, lower first, so that nothing depends on the direction of drawing."""
        tail, head = self.point[self.steps], self.point[self.steps + 1]
        return np.minimum(tail, head), np.maximum(tail, head)

    @cached_property
    def km(self) -> Floats:
        low, high = self.step_ends()
        return sum_by(self.path[self.steps], geodesic_km(to_xy(low), to_xy(high)), len(self.line))

    def take(self, paths: Ints) -> "Paths":
        sizes = (self.last - self.first + 1)[paths]
        positions = ranges(self.first[paths], sizes)
        return Paths(self.point[positions], np.repeat(np.arange(len(paths)), sizes), self.line[paths])

    def with_ends(self, starts: Ints, ends: Ints) -> "Paths":
        point = self.point.copy()
        point[self.first], point[self.last] = starts, ends
        return Paths(point, self.path, self.line)

    def reversed(self, chosen: Flags) -> "Paths":
        position = np.arange(len(self.point))
        mirrored = (self.first + self.last)[self.path] - position
        return Paths(self.point[np.where(chosen[self.path], mirrored, position)], self.path, self.line)

    def without_repeats(self) -> "Paths":
        """The paths without segments of no length. Those that have no others are dropped."""
        kept = run_starts(self.point) | run_starts(self.path)
        distinct = Paths(self.point[kept], self.path[kept], self.line)
        return distinct.take(np.flatnonzero(distinct.last > distinct.first))

    def cut(self, at: Flags) -> "Paths":
        """The pieces between the marked positions, each of which ends one piece and starts the next."""
        inner = at.copy()
        inner[self.first] = inner[self.last] = False
        source = np.repeat(np.arange(len(self.point)), 1 + inner)
        starts = run_starts(self.path[source]) | ~run_starts(source)
        return Paths(self.point[source], np.cumsum(starts) - 1, self.line[self.path[source[starts]]])

    def shapes(self) -> Geometries:
        xy = to_xy(self.point)
        # A point on the antimeridian is drawn on the side of the map that its line comes from.
        neighbour = np.arange(len(xy)) - 1
        neighbour[self.first] = self.first + 1
        xy[(xy[:, 0] == -180) & (xy[neighbour, 0] > 0), 0] = 180
        shapes: Geometries = shapely.linestrings(xy, indices=self.path)
        return shapes


def joined(parts: Sequence[Paths]) -> Paths:
    offsets = np.cumsum([0, *(len(part.line) for part in parts)])
    return Paths(
        np.concatenate([part.point for part in parts]),
        np.concatenate([part.path + offset for part, offset in zip(parts, offsets, strict=False)]),
        np.concatenate([part.line for part in parts]),
    )


def paths_of(shapes: Geometries, rows: Ints, oneway: Flags, end_decimals: int | None = None) -> Paths:
    """A path for each run of a line's parts. Ends that agree to `end_decimals` become one point."""
    shapes = shapes.copy()
    multi = shapely.get_num_geometries(shapes) > 1
    for directed in (False, True):
        chosen = np.flatnonzero(multi & (oneway == directed))
        merged = shapely.line_merge(shapely.transform(shapes[chosen], lambda xy: to_xy(to_points(xy))), directed)
        shapes[chosen] = np.where(shapely.is_empty(merged), shapes[chosen], merged)
    parts, owner = shapely.get_parts(shapes, return_index=True)
    present = ~shapely.is_empty(parts)
    xy, path = shapely.get_coordinates(parts[present], return_index=True)
    paths = Paths(to_points(xy), path, rows[owner[present]])
    if end_decimals is None:
        return paths
    ends = np.concatenate([paths.first, paths.last])
    cell = np.unique(to_points(xy[ends].round(end_decimals)), return_inverse=True)[1]
    shared = paths.point[ends][least_of_each(cell, paths.point[ends])][cell]
    return paths.with_ends(*np.split(shared, 2))
