"""Geographic files as checked features in WGS84."""

from pathlib import Path
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import pyproj
import shapely

from graphsim.antimeridian import Geometries, split_at_antimeridian, wrap_vertices
from graphsim.findings import Findings, refusal
from graphsim.loaders.geoformats import read_layer

WGS84 = pyproj.CRS("EPSG:4326")
Kind = Literal["line", "point", "polygon", "place"]
_DIMENSIONS = {"point": (0,), "line": (1,), "polygon": (2,), "place": (0, 2)}
_TYPE_NAMES = ("Point", "LineString", "Polygon")
_NOUNS = {"point": "points", "line": "lines", "polygon": "polygons", "place": "points or polygons"}
_ROUNDING_DEGREES = 1e-6
_ENOUGH_VERTICES = 5
_FAR_FROM_ZERO = 5.0


def read_features(
    path: Path,
    *,
    geometry: Kind,
    findings: Findings,
    layer: str | None = None,
    crs: str | None = None,
    encoding: str | None = None,
    key: str = "",
) -> gpd.GeoDataFrame:
    """The features of one layer in WGS84 and two dimensions, indexed by their row number from 0.

    Longitudes lie within -180 to 180. Polygons are valid, and split at the antimeridian. A line or polygon layer loses
    its empty rows and those of another type, which is reported. A point or a place carries weight, so there such a
    row is an error. `key` is as for `read_layer`.
    """
    path = path if isinstance(path, Path) else Path(path)
    frame = read_layer(
        path,
        tuple(_TYPE_NAMES[d] for d in _DIMENSIONS[geometry]),
        layer,
        encoding,
        key or "id" * (geometry == "polygon"),
    )
    shapes = _of_kind(frame.geometry.to_numpy(), geometry, path, findings)
    present = ~shapely.is_missing(shapes)
    rows, shapes = np.flatnonzero(present), shapes[present]
    if shapely.has_z(shapes).any() or shapely.has_m(shapes).any():
        shapes = shapely.force_2d(shapes)
    shapes = _to_wgs84(shapes, rows, coordinate_system(frame.crs, crs, path), path, findings)
    if geometry != "line":
        shapes = _single_points(_valid_polygons(shapes, rows, path, findings), rows, path, findings)
    table = frame.drop(columns=frame.columns[frame.dtypes == "geometry"]).iloc[rows]
    return gpd.GeoDataFrame(table.rename(columns={"geometry": "source_geometry"}), geometry=shapes, crs=WGS84)


def _of_kind(stored: Geometries, kind: Kind, path: Path, findings: Findings) -> Geometries:
    """The shapes, with None for those that cannot be used."""
    shapes, wanted = stored.copy(), _DIMENSIONS[kind]
    for row in np.flatnonzero(shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION):
        parts = shapely.get_parts(shapely.get_parts(shapes[row]))
        dimensions = shapely.get_dimensions(parts)
        if usable := [dimension for dimension in wanted if dimension in dimensions]:
            collect = (shapely.multipoints, shapely.multilinestrings, shapely.multipolygons)[usable[-1]]
            shapes[row] = collect(parts[dimensions == usable[-1]])
    empty = shapely.is_missing(shapes) | shapely.is_empty(shapes)
    other = ~empty & ~np.isin(shapely.get_dimensions(shapes), wanted)
    if (empty | other).all():
        types = ", ".join(sorted({shape.geom_type for shape in shapes[other]}))
        raise refusal(
            f"It holds no {_NOUNS[kind]}{f', only {types}' if types else ''}.",
            file=path,
            remedy=f"Give a layer of {_NOUNS[kind]}.",
        )
    for unusable, problem in (empty, "have no geometry"), (other, f"are not {_NOUNS[kind]}"):
        rows = np.flatnonzero(unusable)
        if len(rows) and kind in ("point", "place"):
            raise refusal(f"These features {problem}.", file=path, rows=rows, remedy="Locate them, or delete them.")
        if len(rows):
            findings.add("repair", f"Features that {problem} were left out: {len(rows):,}.", file=path, rows=rows)
    shapes[empty | other] = None
    return shapes


def coordinate_system(stored: Any, given: str | None, path: Path) -> pyproj.CRS | None:
    """The coordinate system to use, or None if nothing ties the coordinates to the globe."""
    if given is None:
        known = stored is not None and (stored.is_geographic or stored.is_projected)
        return stored if known and not stored.name.lower().startswith("undefined") else None
    try:
        system = pyproj.CRS.from_user_input(given)
    except pyproj.exceptions.CRSError:
        system = None
    if system is None or not (system.is_geographic or system.is_projected):
        raise refusal(
            f"`crs` '{given}' is not a known coordinate system.", file=path, remedy="Give a code such as EPSG:32648."
        )
    return system


def doubt_projection(system: pyproj.CRS, xy: Any, path: Path) -> None:
    if system.is_projected and np.ptp(xy, axis=0).any() and (np.abs(xy) <= (180, 90)).all():
        message = f"Its coordinates look like degrees. As {system.name}, they all lie within a few hundred metres."
        raise refusal(message, file=path, remedy="For longitude and latitude, set `crs` to EPSG:4326.")


def _to_wgs84(shapes: Geometries, rows: Any, system: pyproj.CRS | None, path: Path, findings: Findings) -> Geometries:
    stored, owner = shapely.get_coordinates(shapes, return_index=True)
    xy = stored.copy()
    if system is not None and not system.equals(WGS84, ignore_axis_order=True):
        doubt_projection(system, stored, path)
        try:
            transformer = pyproj.Transformer.from_crs(system, WGS84, always_xy=True)
        except pyproj.exceptions.ProjError:
            raise refusal(
                f"{system.name} cannot be converted to WGS84.", file=path, remedy="Give the right `crs`."
            ) from None
        xy = np.column_stack(transformer.transform(*stored.T.tolist() if len(stored) == 1 else stored.T))
        shapes = shapely.set_coordinates(shapes.copy(), xy)
    fits = (np.abs(xy[:, 1]) <= 90) & (np.abs(xy[:, 0]) <= 360 + _ROUNDING_DEGREES)
    if not fits.all():
        x, y = stored[~fits][0]
        claim = "It has no coordinate system" if system is None else f"Its coordinate system is {system.name}"
        raise refusal(
            f"{claim}, and ({x:.10g}, {y:.10g}) is then no longitude and latitude.",
            file=path,
            rows=rows[np.unique(owner[~fits])],
            remedy="Give the right `crs`, such as EPSG:32648, or correct the coordinates.",
        )
    _refuse_placeholders(stored, rows[owner], path)
    if system is None:
        findings.add(
            "warning",
            "It has no coordinate system, and was read as WGS84 longitude and latitude.",
            file=path,
            remedy="Set `crs` to confirm or change that.",
        )
    if (np.abs(xy[:, 0]) > 180).any():
        thin = shapely.get_dimensions(shapes) < 2
        shapes[thin] = wrap_vertices(shapes[thin])
    return shapes


def _refuse_placeholders(xy: Any, rows: Any, path: Path) -> None:
    """Programs write (0, 0) where they know no position."""
    at_zero = ~xy.any(axis=1)
    others = xy[~at_zero]
    if at_zero.any() and len(others) >= _ENOUGH_VERTICES:
        low, high = others.min(axis=0), others.max(axis=0)
        if np.maximum(low, -high).max() > max((high - low).max(), _FAR_FROM_ZERO):
            message = "These have a point at (0, 0), far from all the others."
            raise refusal(message, file=path, rows=np.unique(rows[at_zero]), remedy="Correct it, or delete it.")


def _valid_polygons(shapes: Geometries, rows: Any, path: Path, findings: Findings) -> Geometries:
    areas = shapely.get_dimensions(shapes) == 2
    shapes[areas] = split_at_antimeridian(shapes[areas])
    invalid = areas & ~shapely.is_valid(shapes)
    if invalid.any():
        shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure")
        findings.add("repair", f"Invalid polygons were made valid: {invalid.sum():,}.", file=path, rows=rows[invalid])
    return shapes


def _single_points(shapes: Geometries, rows: Any, path: Path, findings: Findings) -> Geometries:
    multi = shapely.get_type_id(shapes) == shapely.GeometryType.MULTIPOINT
    several = multi & (shapely.get_num_geometries(shapes) > 1)
    if several.any():
        message = f"Features of several points were placed at the most central one: {several.sum():,}."
        findings.add("repair", message, file=path, rows=rows[several])
    shapes[multi] = shapely.point_on_surface(shapes[multi])
    return shapes
