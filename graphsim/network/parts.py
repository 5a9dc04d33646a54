"""Parts of edges, so that what happens to a kilometre of a road does not depend on how long its edge is."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from graphsim.antimeridian import Geometries, split_at_antimeridian, wrap
from graphsim.arrays import Flags, Floats, Ints, ranges, ratio, sum_by
from graphsim.network.geodesy import crow_km, in_short_segments
from graphsim.network.paths import run_starts
from graphsim.network.transport import TransportNetwork

_STRAIGHT_DEGREES = 0.02  # A segment this short is straight in any projection, to some decimetres.
_DECIMALS = 10


class Parts(NamedTuple):
    """Each runs along an edge, between two shares of its length."""

    edge: Ints
    start: Floats
    stop: Floats

    def take(self, rows: Ints | Flags) -> "Parts":
        return Parts(self.edge[rows], self.start[rows], self.stop[rows])

    def on(self, rows: Ints) -> "Parts":
        """With the edges, which are positions in `rows`, replaced by those rows."""
        return self._replace(edge=rows[self.edge])

    @classmethod
    def join(cls, parts: Sequence["Parts"]) -> "Parts":
        none = cls(np.empty(0, np.int64), np.empty(0), np.empty(0))
        return cls._make(map(np.concatenate, zip(none, *parts, strict=True)))

    def overlay(self) -> tuple["Parts", Ints, Ints]:
        """The pieces between all their ends, in order; and pairs of a part and a piece that it covers."""
        ends = np.column_stack([np.tile(self.edge, 2), np.r_[self.start, self.stop].round(_DECIMALS)])
        marks, position = np.unique(ends, axis=0, return_inverse=True)
        first, last = position.reshape(2, -1)
        used, piece = np.unique(ranges(first, last - first), return_inverse=True)
        pieces = Parts(marks[used, 0].astype(np.int64), marks[used, 1], marks[used + 1, 1])
        return pieces, np.repeat(np.arange(len(first)), last - first), piece

    def merged(self) -> "Parts":
        """Pieces in order, with those that follow each other as one."""
        starts = np.flatnonzero(run_starts(self.edge) | (self.start != np.roll(self.stop, 1)))
        return Parts(self.edge[starts], self.start[starts], self.stop[np.r_[starts, len(self.edge)][1:] - 1])


class Segments(NamedTuple):
    """The short, straight parts of some shapes. A point is one segment of no length."""

    start: Floats
    end: Floats
    owner: Ints
    km: Floats

    @classmethod
    def of(cls, shapes: Geometries) -> "Segments":
        short = in_short_segments(split_at_antimeridian(shapes), _STRAIGHT_DEGREES)
        lines, shape_of_part = shapely.get_parts(short, return_index=True)
        xy, part = shapely.get_coordinates(lines, return_index=True)
        first = np.flatnonzero(part[:-1] == part[1:])
        lone = np.flatnonzero(np.bincount(part)[part] == 1)
        first, second = np.r_[first, lone], np.r_[first + 1, lone]
        return cls(xy[first], xy[second], shape_of_part[part[first]], crow_km(*xy[first].T, *xy[second].T))

    @property
    def share(self) -> Floats:
        """Of its shape's length."""
        return ratio(self.km, sum_by(self.owner, self.km, 0)[self.owner], 1.0)

    def parts(self, segment: Ints, start: Floats, stop: Floats) -> Parts:
        """Parts of segments, given as shares of each, as parts of their shapes."""
        share = self.share
        before = np.cumsum(share) - share
        first = np.maximum.accumulate(np.where(run_starts(self.owner), np.arange(len(share)), 0))
        before = (before - before[first])[segment]
        return Parts(self.owner[segment], before + start * share[segment], before + stop * share[segment])


def lines_of(parts: Parts, shapes: Geometries) -> Geometries:
    """Each part as a line."""
    edges, owner = np.unique(parts.edge, return_inverse=True)
    xy, of_edge = shapely.get_coordinates(in_short_segments(shapes[edges], _STRAIGHT_DEGREES), return_index=True)
    first = np.searchsorted(of_edge, np.arange(len(edges) + 1))
    lines = np.empty(len(owner), object)
    for row, (edge, start, stop) in enumerate(zip(owner, parts.start, parts.stop, strict=True)):
        corners = xy[first[edge] : first[edge + 1]]
        km = np.r_[0.0, np.cumsum(crow_km(*corners[:-1].T, *corners[1:].T))]
        at = np.r_[start * km[-1], km[(km > start * km[-1]) & (km < stop * km[-1])], stop * km[-1]]
        lon = wrap(np.interp(at, km, np.unwrap(corners[:, 0], period=360)))
        lines[row] = shapely.linestrings(lon, np.interp(at, km, corners[:, 1]))
    return lines


def parts_within(
    shapes: Geometries, areas: Any, project: Callable[[Floats], Floats] = np.asarray
) -> tuple[Parts, Ints]:
    """The parts of some lines that lie in areas, and the area of each. `project` brings lines to the areas' map."""
    segments = Segments.of(shapes)
    start, end = project(segments.start), project(segments.end)
    lines = shapely.linestrings(np.stack([start, end], axis=1))
    area, segment = shapely.STRtree(lines).query(areas, predicate="intersects")
    shapely.prepare(areas)
    inside = lines[segment]
    crossing = ~shapely.covers(areas[area], inside) & (segments.km[segment] > 0)
    inside[crossing] = shapely.intersection(inside[crossing], areas[area[crossing]])
    parts, pair = shapely.get_parts(inside, return_index=True)
    is_line = (shapely.get_dimensions(parts) == 1) & ~shapely.is_empty(parts)
    parts, segment, area = parts[is_line], segment[pair[is_line]], area[pair[is_line]]
    run = (end - start)[segment]
    offsets = (shapely.get_coordinates(shapely.get_point(parts, at)) - start[segment] for at in (0, -1))
    one, other = (ratio((offset * run).sum(axis=1), (run * run).sum(axis=1), at) for at, offset in enumerate(offsets))
    return segments.parts(segment, np.minimum(one, other), np.maximum(one, other)), area


class PartialEffect(NamedTuple):
    """Factors on the speed and cost of some parts."""

    parts: Parts
    speed: float
    cost: float


def with_partial_effects(
    network: TransportNetwork, speed: Floats, cost: Floats, effects: Sequence[PartialEffect]
) -> tuple[Floats, Floats]:
    """Each edge's factors, from those on all of it and those on its parts. At each point the worst holds."""
    if not effects:
        return speed, cost
    every = Parts.join([effect.parts for effect in effects])
    effect_of = np.repeat(np.arange(len(effects)), [len(effect.parts.edge) for effect in effects])
    is_open = speed[every.edge] > 0
    pieces, part, piece = every.take(is_open).overlay()
    edges, owner = np.unique(pieces.edge, return_inverse=True)
    length = pieces.stop - pieces.start
    # What no part covers is one more piece of each edge.
    length = np.r_[length, np.maximum(0.0, 1 - sum_by(owner, length, len(edges)))]
    owner = np.r_[owner, np.arange(len(edges))]
    slowest, dearest = speed[edges[owner]], cost[edges[owner]]
    effect_of = effect_of[is_open][part]
    np.minimum.at(slowest, piece, np.array([effect.speed for effect in effects])[effect_of])
    np.maximum.at(dearest, piece, np.array([effect.cost for effect in effects])[effect_of])
    usd, hours = (network.edges[name].to_numpy()[edges[owner]] for name in ("cost", "hours"))
    money = length * (usd + network.cost_of_time * hours * (1 / slowest - 1))
    speed, cost = speed.copy(), cost.copy()
    speed[edges] = 1 / (1 + sum_by(owner, length * (1 / slowest - 1), len(edges)))
    cost[edges] = ratio(sum_by(owner, money * dearest, len(edges)), sum_by(owner, money, len(edges)), 1.0)
    return speed, cost
