"""GeoJSON as RFC 7946 has it: WGS84, split at the antimeridian, anticlockwise shells, and no NaN.

It is put together from Arrow columns, because GDAL's driver takes several times as long over a large network.
"""

import json
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from graphsim.antimeridian import split_at_antimeridian
from graphsim.plain import plain

_DECIMALS = 7  # About a centimetre.
_ROWS_AT_ONCE = 20_000
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def write_geojson(frame: gpd.GeoDataFrame, path: Path) -> None:
    """Write a feature on each line, with every column as a property. The same frame gives the same bytes."""
    if frame.crs is not None and not frame.crs.equals("EPSG:4326", ignore_axis_order=True):
        frame = frame.to_crs("EPSG:4326")
    shapes, table = frame.geometry.to_numpy(), frame.loc[:, frame.dtypes != "geometry"]
    with Path(path).open("w", encoding="utf-8", newline="\n") as file:
        file.write('{"type":"FeatureCollection","features":[')
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            file.write(("," if start else "") + "\n" + ",\n".join(_features(table.iloc[rows], shapes[rows])))
        file.write("\n]}\n")


def _features(table: pd.DataFrame, shapes: Any) -> list[str]:
    parts = ['{"type":"Feature","properties":{']
    for position, (name, values) in enumerate(table.items()):
        parts += ["," * bool(position) + _encoded(str(name)) + ":", _values(values)]
    parts += ['},"geometry":', _geometries(shapes), "}"]
    texts = (part if isinstance(part, str) else pc.fill_null(part.cast(pa.string()), "null") for part in parts)
    features: list[str] = pc.binary_join_element_wise(*texts, "").to_pylist()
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
    return pa.array(shapely.to_geojson(shapes), pa.string())


def _values(values: pd.Series) -> Any:
    """An Arrow array whose values, cast to text, are JSON."""
    if values.dtype.kind == "f":
        numbers = values.to_numpy(np.float64, na_value=np.nan) + 0.0
        text = pa.array(numbers, mask=~np.isfinite(numbers)).cast(pa.string())
        # Readers take a column's type from its spelling, which must not change from one run to the next.
        return pc.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")
    if values.dtype.kind in "biu":
        return pa.array(values)
    if isinstance(values.dtype, pd.StringDtype | pd.CategoricalDtype):
        codes, distinct = pd.factorize(values)
        texts = pa.array([_encoded(text) for text in distinct.tolist()], pa.string())
        return texts.take(pa.array(codes, mask=codes < 0))
    cells = values.tolist()
    # Long columns of lists are mostly one empty list, over and over.
    encoded = {key: _encoded(cell) for key, cell in {id(cell): cell for cell in cells}.items()}
    return pa.array([encoded[id(cell)] for cell in cells], pa.string())


def _encoded(value: object) -> str:
    return _ENCODER.encode(value if isinstance(value, str) else plain(value))
