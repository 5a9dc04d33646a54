"""Longitudes beyond 180 degrees, and shapes that cross that meridian."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from graphsim.arrays import Floats

Geometries = NDArray[Any]

# A line always takes the short way. The side of a polygon may really be wider than half the globe, so it is read as
# crossing only if it is nearly as wide as the map, but does not run from one edge of it to the other.
_WIDEST_SIDE = 300.0


def wrap(lon: Floats) -> Floats:
    """The same longitudes, or differences of longitude, within -180 to 180. Those already there keep every bit."""
    wrapped: Floats = np.where(np.abs(lon) > 180, lon - 360 * np.round(lon / 360), lon)
    return wrapped


def wrap_vertices(geometries: Geometries) -> Geometries:
    """Points or lines with every longitude within -180 to 180."""
    wrapped: Geometries = shapely.transform(geometries, lambda xy: np.column_stack([wrap(xy[:, 0]), xy[:, 1]]))
    return wrapped


def split_at_antimeridian(geometries: Any) -> Geometries:
    """The geometries within longitudes -180 to 180, in several parts where they cross. The others are not touched."""
    result = np.array(geometries, dtype=object)
    west, _, east, _ = shapely.bounds(result).T
    outside, wide = (west < -180) | (east > 180), east - west > 180
    dimensions = shapely.get_dimensions(result)
    for row in np.flatnonzero((dimensions == 2) & (outside | wide)):
        result[row] = _split_polygons(result[row])
    to_wrap = outside & (dimensions < 2)
    result[to_wrap] = wrap_vertices(result[to_wrap])
    lines = np.flatnonzero((dimensions == 1) & (outside | wide))
    west, _, east, _ = shapely.bounds(result[lines]).T
    for row in lines[east - west > 180]:
        pieces = [piece for part in shapely.get_parts(result[row]) for piece in _split_line(part)]
        result[row] = pieces[0] if len(pieces) == 1 else shapely.MultiLineString(pieces)
    return result


def _split_line(line: Any) -> list[Any]:
    xy = shapely.get_coordinates(line)
    pieces, start, head = [], 0, np.empty((0, 2))
    for last in np.flatnonzero(np.abs(np.diff(xy[:, 0])) > 180).tolist():
        (x1, y1), (x2, y2) = xy[last], xy[last + 1]
        side = np.copysign(180.0, x1)
        width = x2 + 2 * side - x1
        lat = y1 + (y2 - y1) * (side - x1) / width if width else y2
        pieces.append(np.vstack([head, xy[start : last + 1], [side, lat]]))
        start, head = last + 1, np.array([[-side, lat]])
    pieces.append(np.vstack([head, xy[start:]]))
    parts = [shapely.remove_repeated_points(shapely.LineString(piece)) for piece in pieces]
    return [part for part in parts if part.length] or parts[:1]


def _continuous(ring: Any) -> Floats:
    xy: Floats = shapely.get_coordinates(ring)
    steps = np.diff(xy[:, 0])
    turns = np.where((np.abs(steps) > _WIDEST_SIDE) & (np.abs(steps) < 360), -np.sign(steps), 0)
    if not turns.sum():
        xy[1:, 0] += 360 * np.cumsum(turns)
    return xy


def _on_the_map(ring: Any) -> Any:
    area = shapely.make_valid(shapely.Polygon(_continuous(ring)), method="structure", keep_collapsed=False)
    copies = [shapely.transform(area, lambda xy, shift=shift: xy + np.array([shift, 0])) for shift in (-360, 0, 360)]
    parts = shapely.get_parts(shapely.intersection(copies, shapely.box(-180, -90, 180, 90)))
    return shapely.union_all(parts[shapely.get_dimensions(parts) == 2])


def _split_polygons(polygons: Any) -> Any:
    rings = [shapely.get_rings(part) for part in shapely.get_parts(polygons) if not part.is_empty]
    if all(np.abs(_continuous(ring)[:, 0]).max() <= 180 for part in rings for ring in part):
        return polygons
    areas = [[_on_the_map(ring) for ring in part] for part in rings]
    return shapely.union_all([shell.difference(shapely.union_all(holes)) for shell, *holes in areas])
