"""The point of some edges that is nearest to a spot, and where those edges cross a circle around it."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from graphsim.antimeridian import Geometries, wrap
from graphsim.arrays import Flags, Floats, Ints, ranges, ratio
from graphsim.network.geodesy import crow_km, metres_per_degree, to_sphere
from graphsim.network.paths import least_of_each, to_points
from graphsim.units import EARTH_RADIUS_KM

_SHORTEST_STRIP_KM = 0.25
_MOST_STRIPS = 30_000
_SPOTS_AT_ONCE = 2_000


class Landings(NamedTuple):
    """Points on edges, each for a spot."""

    spot: Ints
    edge: Ints
    point: Ints
    km: Floats
    """From the spot."""

    def take(self, rows: Ints | Flags) -> "Landings":
        return Landings._make(column[rows] for column in self)

    @classmethod
    def join(cls, parts: list["Landings"]) -> "Landings":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


def along_to(xy: Floats, start: Floats, step: Floats) -> Floats:
    """Where each segment comes nearest to its spot, from 0 at its start to 1 at its end."""
    scale = metres_per_degree(xy[:, 1])
    offset, run = wrap(start - xy) * scale, step * scale
    return np.clip(ratio(-(offset * run).sum(axis=1), (run * run).sum(axis=1), 0.0), 0, 1)


class NearLines:
    """Some edges, cut into strips so short that a tree of their middles finds all that are near a spot."""

    def __init__(self, shapes: Geometries, edges: Ints) -> None:
        xy, owner = shapely.get_coordinates(shapes[edges], return_index=True)
        first = np.flatnonzero(owner[1:] == owner[:-1])
        step = wrap(xy[first + 1] - xy[first])
        km = crow_km(*xy[first].T, *xy[first + 1].T)
        self._strip_km = max(_SHORTEST_STRIP_KM, km.sum() / _MOST_STRIPS)
        counts = (km // self._strip_km).astype(np.int64) + 1
        segment = np.repeat(np.arange(len(first)), counts)
        self._step = (step / counts[:, None])[segment]
        self._start = xy[first[segment]] + ranges(np.zeros_like(counts), counts)[:, None] * self._step
        self._edge = edges[owner[first[segment]]]
        self._tree = KDTree(to_sphere(self._start + self._step / 2), balanced_tree=False)

    def _landings(self, xy: Floats, spot: Ints, strip: Ints, along: Floats) -> Landings:
        foot = self._start[strip] + along[:, None] * self._step[strip]
        return Landings(spot, self._edge[strip], to_points(foot), crow_km(*xy[spot].T, *foot.T))

    def nearest(self, xy: Floats) -> Landings:
        """One for each spot, in their order."""
        parts = []
        for spots in np.array_split(np.arange(len(xy)), len(xy) // _SPOTS_AT_ONCE + 1):
            vectors = to_sphere(xy[spots])
            reach = self._tree.query(vectors)[0] + self._strip_km / EARTH_RADIUS_KM
            lists = self._tree.query_ball_point(vectors, reach)
            spot = np.repeat(spots, [len(strips) for strips in lists])
            strip = np.array([strip for strips in lists for strip in strips], np.int64)
            found = self._landings(xy, spot, strip, along_to(xy[spot], self._start[strip], self._step[strip]))
            # Of the points that are equally near, the same one is taken however the lines are cut or ordered.
            parts.append(found.take(least_of_each(spot, found.km.round(7), found.point, found.edge)))
        return Landings.join(parts)

    def crossings(self, xy: Floats, spot: int, radius_km: float) -> Landings:
        """Where the edges cross a circle around one spot."""
        reach = (1.01 * radius_km + self._strip_km) / EARTH_RADIUS_KM
        strip = np.array(self._tree.query_ball_point(to_sphere(xy[[spot]])[0], reach), np.int64)
        scale = metres_per_degree(xy[[spot], 1]) / 1000
        offset, run = wrap(self._start[strip] - xy[spot]) * scale, self._step[strip] * scale
        # The two roots of |offset + along x run| = radius.
        square = np.maximum((run * run).sum(axis=1), 1e-30)
        middle = -(offset * run).sum(axis=1) / square
        spread = middle**2 - ((offset * offset).sum(axis=1) - radius_km**2) / square
        along = middle + np.sqrt(np.where(spread >= 0, spread, np.nan)) * np.array([[-1], [1]])
        on_strip = (along >= 0) & (along <= 1)
        strip = np.broadcast_to(strip, along.shape)[on_strip]
        return self._landings(xy, np.full(len(strip), spot), strip, along[on_strip])
