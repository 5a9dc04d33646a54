"""How ways hang together: the lesser roads that freight cannot avoid, and the bridges that meet nothing below them."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csgraph, csr_array

from graphsim.antimeridian import Geometries, wrap
from graphsim.arrays import Flags, Floats, Ints
from graphsim.units import EARTH_RADIUS_KM

_STEPS_PER_DEGREE = 10**7
_ASIDE_DEGREES = 3 / _STEPS_PER_DEGREE
_ALMOST_FREE = 1e-6
_FURTHEST_LANDING_KM = 10.0


class Segments:
    """The straight steps of some ways. `line` is the way of each."""

    def __init__(self, shapes: Geometries) -> None:
        self.shapes = shapes
        self.xy, self.way = shapely.get_coordinates(shapes, return_index=True)
        self._joined = self.way[1:] == self.way[:-1]
        several = np.flatnonzero(shapely.get_num_geometries(shapes) > 1)
        parts, owner = shapely.get_parts(shapes[several], return_index=True)
        part_ends = pd.Series(shapely.get_num_coordinates(parts)).groupby(owner).cumsum().to_numpy(np.int64)
        last = np.searchsorted(self.way, several[owner]) + part_ends - 1
        self._joined[last[last < len(self._joined)]] = False
        self.start = np.flatnonzero(self._joined)
        self.line = self.way[self.start]
        east, north = (self.xy[self.start + 1] - self.xy[self.start]).T
        degrees = np.hypot(wrap(east) * np.cos(np.radians(self.xy[self.start, 1] + north / 2)), north)
        self.km: Floats = np.radians(degrees) * EARTH_RADIUS_KM

    def lengths(self) -> Floats:
        """Of each way, in km on a sphere."""
        return np.asarray(np.bincount(self.line, self.km, len(self.shapes)), np.float64)


class Junctions:
    """The graph of some ways, with an edge from each junction or end to the next."""

    def __init__(self, shapes: Geometries) -> None:
        self._steps = steps = Segments(shapes)
        grid = np.round(steps.xy * _STEPS_PER_DEGREE).astype(np.int64)
        self._point = pd.factorize(grid[:, 0] * 2**31 + grid[:, 1])[0]
        self._inner = np.bincount(np.r_[steps.start, steps.start + 1], minlength=len(grid)) == 2
        is_node = ~self._inner | (np.bincount(self._point)[self._point] > 1)
        node = np.full(len(grid), -1)
        node[is_node] = pd.factorize(self._point[is_node])[0]
        first = np.flatnonzero(is_node[steps.start])
        self.nodes = int(node.max(initial=0)) + 1
        self.tail = node[steps.start[first]]
        self.head = node[steps.start[is_node[steps.start + 1]] + 1]
        self.line = steps.line[first]
        self.km = np.add.reduceat(steps.km, first) if len(first) else steps.km

    def over_or_under(self, level: Ints, off_the_ground: Flags) -> tuple[Geometries, Ints]:
        """The shapes, with a bridge or tunnel moved a few cm off each vertex that lies on a way at another level.

        Lines are joined by their coordinates, and so would meet there. Ways that end at the vertex do meet.
        """
        steps, point = self._steps, self._point
        shared = np.flatnonzero(np.isin(point, point[off_the_ground[steps.way] & self._inner]))
        at = pd.DataFrame({"level": level[steps.way[shared]], "inner": self._inner[shared]}).groupby(point[shared])
        crossing = (at["level"].transform("nunique") > 1) & at["inner"].transform("all")
        moved = shared[crossing.to_numpy(np.bool_) & off_the_ground[steps.way[shared]]]
        ways = np.unique(steps.way[moved])
        xy = steps.xy.copy()
        xy[moved] -= np.copysign(_ASIDE_DEGREES * (1 + level[steps.way[moved], None]), xy[moved])
        shapes = steps.shapes.copy()
        shapes[ways] = shapely.set_coordinates(shapes[ways], xy[np.isin(steps.way, ways)])
        return shapes, ways

    def _arcs(self, usable: Flags, direction: Floats) -> tuple[Ints, Ints, Ints]:
        """The edge, tail and head of each arc of the usable ways."""
        along = np.flatnonzero((usable & (direction >= 0))[self.line])
        against = np.flatnonzero((usable & (direction <= 0))[self.line])
        tail = np.r_[self.tail[along], self.head[against]]
        return np.r_[along, against], tail, np.r_[self.head[along], self.tail[against]]

    def _nodes_of(self, ways: Flags) -> Ints:
        return np.unique(np.r_[self.tail[ways[self.line]], self.head[ways[self.line]]])

    def _strong(self, usable: Flags, direction: Floats) -> Ints:
        _, tail, head = self._arcs(usable, direction)
        graph = csr_array((np.ones(len(tail)), (tail, head)), shape=(self.nodes, self.nodes))
        return np.asarray(csgraph.connected_components(graph, connection="strong")[1])

    def _ways_between(self, starts: Ints, ends: Ints, arcs: tuple[Any, ...], weight: Floats, limit: float) -> Flags:
        """The ways on the shortest route to each end from any start, and on that back."""
        used = np.zeros(len(self._steps.shapes), np.bool_)
        edge, *sides = arcs
        for tail, head in (sides, sides[::-1]) if len(starts) and len(ends) else ():
            order = np.argsort(weight[edge], kind="stable")
            pairs, first = np.unique((tail * self.nodes + head)[order], return_index=True)
            best = order[first]
            graph = csr_array((weight[edge[best]] + 1e-12, (tail[best], head[best])), shape=(self.nodes, self.nodes))
            before = csgraph.dijkstra(graph, indices=starts, min_only=True, return_predecessors=True, limit=limit)[1]
            seen, front = np.zeros(self.nodes, np.bool_), ends
            while len(front := front[~seen[front] & (before[front] >= 0)]):
                seen[front] = True
                front = np.unique(before[front])
            reached = np.flatnonzero(seen)
            arc = np.searchsorted(pairs, before[reached].astype(np.int64) * self.nodes + reached)
            used[self.line[edge[best[arc]]]] = True
        return used

    def joined_to(self, ways: Flags, usable: Flags) -> Flags:
        """The usable ways that are connected to any of `ways`, in whichever direction."""
        part = self._strong(usable, np.zeros(len(usable)))
        joined = np.isin(part[self.tail], part[self._nodes_of(ways)])
        return usable & (np.bincount(self.line[joined], minlength=len(usable)) > 0)

    def landings(self, ferries: Flags, roads: Flags, lesser: Flags, direction: Floats) -> Flags:
        """The lesser ways that lead from each ferry to the nearest of the roads."""
        arcs = self._arcs(lesser, direction)
        return self._ways_between(self._nodes_of(roads), self._nodes_of(ferries), arcs, self.km, _FURTHEST_LANDING_KM)

    def only_links(self, through: Flags, lesser: Flags, direction: Floats) -> Flags:
        """The fewest km of lesser ways that let freight get from the largest part of the `through` ways to the rest."""
        whole, part = self._strong(through | lesser, direction), self._strong(through, direction)
        inside = through[self.line] & (part[self.tail] == part[self.head])
        size = np.bincount(part[self.tail[inside]], self.km[inside], self.nodes)
        ends = self._nodes_of(through)
        ends = ends[np.argsort(-size[part[ends]], kind="stable")]
        starts = ends[np.unique(whole[ends], return_index=True)[1]]
        edge, tail, head = self._arcs(through | lesser, direction)
        kept = whole[tail] == whole[head]
        weight = self.km * np.where(through[self.line], _ALMOST_FREE, 1.0)
        return lesser & self._ways_between(starts, ends, (edge[kept], tail[kept], head[kept]), weight, np.inf)
