"""Distances on the ground."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pyproj import Geod
from scipy.spatial import KDTree

from graphsim.arrays import Floats, Ints
from graphsim.network.geodesy import crow_km

Point = tuple[float, float]
EARTH_KM = 6371.0
WGS84 = Geod(ellps="WGS84")


def km_between(one: Point, other: Point) -> float:
    return float(WGS84.inv(*one, *other)[2]) / 1000


def in_space(points: object) -> Floats:
    """Longitudes and latitudes as km from the Earth's centre, where short chords are distances on the ground."""
    lon, lat = np.radians(np.asarray(points, dtype=float)).T
    return EARTH_KM * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


class Nearest:
    """Finds the nearest of some points."""

    def __init__(self, points: Iterable[Point]) -> None:
        self._points = sorted(points)
        self._tree = KDTree(in_space(self._points))

    def __call__(self, point: Point) -> Point:
        return self._points[int(self._tree.query(in_space(point))[1])]

    def km(self, point: Point) -> float:
        return km_between(point, self(point))


def km_table(rows: pd.DataFrame, columns: pd.DataFrame) -> Floats:
    """The km between each pair of two tables' points."""
    return crow_km(rows[["lon"]].to_numpy(), rows[["lat"]].to_numpy(), columns.lon.to_numpy(), columns.lat.to_numpy())


def nearest_rows(points: pd.DataFrame, among: pd.DataFrame) -> Ints:
    """For each of the points, the position of the nearest row."""
    return km_table(points, among).argmin(axis=1)
