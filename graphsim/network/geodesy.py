"""Distances on the ground, from longitudes and latitudes in degrees."""

from functools import partial
from typing import Any

import numpy as np
import pyproj
import shapely
from numpy.typing import ArrayLike

from graphsim.antimeridian import Geometries, split_at_antimeridian, wrap
from graphsim.arrays import Flags, Floats
from graphsim.units import EARTH_RADIUS_KM

KM_PER_DEGREE = EARTH_RADIUS_KM * np.pi / 180
_ELLIPSOID = pyproj.Geod(ellps="WGS84")
_FLAT_DEGREES = 0.001  # Over this, the ground is flat to ten digits, and a plane is ten times as quick.
_SHORT_DEGREES = 0.25  # A segment of this length is straight on any map, to some metres.


def crow_km(lon1: ArrayLike, lat1: ArrayLike, lon2: ArrayLike, lat2: ArrayLike) -> Floats:
    """Great-circle distances on a sphere, which are quick and within 0.6% of the true ones. Arguments broadcast."""
    x1, y1, x2, y2 = (np.radians(degrees) for degrees in (lon1, lat1, lon2, lat2))
    haversine = np.sin((y2 - y1) / 2) ** 2 + np.cos(y1) * np.cos(y2) * np.sin((x2 - x1) / 2) ** 2
    km: Floats = 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.clip(haversine, 0, 1)))
    return km


def geodesic_km(start: Floats, end: Floats) -> Floats:
    """Distances on the WGS84 ellipsoid between rows of longitude and latitude."""
    step = end - start
    east, north = (step * metres_per_degree((start[:, 1] + end[:, 1]) / 2)).T
    metres: Floats = np.sqrt(east**2 + north**2)
    far = np.flatnonzero(np.maximum(*np.abs(step).T) > _FLAT_DEGREES)
    columns = [*start[far].T, *end[far].T]
    # pyproj takes an array of one number for a scalar, which numpy warns of.
    metres[far] = _ELLIPSOID.inv(*(column.tolist() if len(far) == 1 else column for column in columns))[2]
    return metres / 1000


def metres_per_degree(lat: Floats) -> Floats:
    """Rows of the length of a degree of longitude and of latitude."""
    phi = np.radians(lat)
    squashed = 1 - _ELLIPSOID.es * np.sin(phi) ** 2
    across = np.radians(_ELLIPSOID.a) / np.sqrt(squashed)
    return np.column_stack([across * np.cos(phi), across * (1 - _ELLIPSOID.es) / squashed])


def to_sphere(xy: Floats) -> Floats:
    """Rows of longitude and latitude as unit vectors."""
    lon, lat = np.radians(xy).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def from_sphere(vectors: Floats) -> Floats:
    """Rows of longitude and latitude from vectors of any length."""
    x, y, z = vectors.T
    xy: Floats = np.degrees(np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]))
    return xy


def in_short_segments(shapes: Geometries, degrees: float) -> Geometries:
    """GEOS cannot do this to a line of no length, as a transfer or a connector may be."""
    result = shapes.copy()
    long = shapely.length(shapes) > 0
    result[long] = shapely.segmentize(shapes[long], degrees)
    return result


def around(lon: float, lat: float, xy: Floats) -> Floats:
    """Km east and north in the azimuthal equidistant projection, in which distances from the centre are true."""
    turn, phi, centre = np.radians(xy[:, 0] - lon), np.radians(xy[:, 1]), np.radians(lat)
    north = np.cos(centre) * np.sin(phi) - np.sin(centre) * np.cos(phi) * np.cos(turn)
    bearing, km = np.arctan2(np.sin(turn) * np.cos(phi), north), crow_km(lon, lat, xy[:, 0], xy[:, 1])
    return np.column_stack([km * np.sin(bearing), km * np.cos(bearing)])


def distance_km(geometries: Any, lon: float, lat: float) -> Floats:
    """How near each point, line or polygon comes to a point; NaN for a missing one."""
    shapes = split_at_antimeridian(geometries)
    km = np.full(len(shapes), np.nan)
    rows = np.flatnonzero(~shapely.is_missing(shapes) & ~shapely.is_empty(shapes))
    shapes = in_short_segments(shapes[rows], _SHORT_DEGREES)
    km[rows] = shapely.distance(shapely.transform(shapes, partial(around, lon, lat)), shapely.Point(0, 0))
    # The projection tears at the antipode, so a shape that lies there can seem to pass through the centre.
    xy, owner = shapely.get_coordinates(shapes, return_index=True)
    nearest_vertex = np.full(len(rows), np.inf)
    np.minimum.at(nearest_vertex, owner, crow_km(lon, lat, xy[:, 0], xy[:, 1]))
    km[rows] = np.where(nearest_vertex > 170 * KM_PER_DEGREE, nearest_vertex, km[rows])
    km[rows[shapely.intersects_xy(shapes, float(wrap(np.array(lon))), lat)]] = 0.0
    return km


def touching(geometries: Any, polygons: Any) -> Flags:
    """Which geometries touch any of the polygons. Lines take the short way round the globe."""
    shapes = split_at_antimeridian(geometries)
    areas = split_at_antimeridian(polygons)
    mask = np.zeros(len(shapes), np.bool_)
    mask[shapely.STRtree(shapes).query(areas, predicate="intersects")[1]] = True
    return mask
