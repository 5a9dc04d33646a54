"""GeoJSON as RFC 7946 has it: WGS84, split at the antimeridian, anticlockwise shells, and no NaN.

It is put together from Arrow columns, because GDAL's driver takes several times as long over a large network.
"""

from json.encoder import JSONEncoder, encode_basestring
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from graphsim.antimeridian import split_at_antimeridian
from graphsim.export.tables import ROWS_AT_ONCE, as_texts
from graphsim.jsonable import jsonable

_DECIMALS = 7  # About a centimetre.
_ENCODER = JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def write_geojson(frame: gpd.GeoDataFrame, path: Path) -> None:
    """Write a feature on each line, with every column as a property. The same frame gives the same bytes."""
    if frame.crs is not None and not frame.crs.equals("EPSG:4326", ignore_axis_order=True):
        frame = frame.to_crs("EPSG:4326")
    shapes, table = frame.geometry.to_numpy(), frame.loc[:, frame.dtypes != "geometry"]
    with Path(path).open("w", encoding="utf-8", newline="\n") as file:
        file.write('{"type":"FeatureCollection","features":[')
        for start in range(0, len(frame), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            file.write(("," if start else "") + "\n" + ",\n".join(_features(table.iloc[rows], shapes[rows])))
        file.write("\n]}\n")


def _features(table: pd.DataFrame, shapes: Any) -> list[str]:
    parts = ['{"type":"Feature","properties":{']
    for position, (name, values) in enumerate(table.items()):
        parts += ["," * bool(position) + _encoded(str(name)) + ":", as_texts(values, _encoded, "null", '"')]
    parts += ['},"geometry":', _geometries(shapes), "}"]
    features: list[str] = pc.binary_join_element_wise(*parts, "").to_pylist()
    return features


def valid_shapes(shapes: Any, decimals: int | None = None) -> Any:
    """Split at the antimeridian, and valid after rounding: a line of no length is a point."""
    shapes = split_at_antimeridian(shapes)
    if decimals:
        shapes = shapely.transform(shapes, lambda xy: xy.round(decimals) + 0.0)
    placed = np.isfinite(shapely.bounds(shapes)).all(axis=1)
    shapes[~placed] = None
    invalid = placed & ~shapely.is_valid(shapes)
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure")
    return shapes


def _geometries(shapes: Any) -> Any:
    shapes = valid_shapes(shapes, _DECIMALS)
    areas = shapely.get_dimensions(shapes) == 2
    shapes[areas] = shapely.orient_polygons(shapes[areas])
    return pa.array(shapely.to_geojson(shapes), pa.string()).fill_null("null")


def _encoded(value: object) -> str:
    return encode_basestring(value) if isinstance(value, str) else _ENCODER.encode(jsonable(value))
