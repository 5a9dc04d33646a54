"""Any table with shapes, in the formats that a GIS opens."""

import json
import logging
from os import PathLike
from pathlib import Path

import geopandas as gpd
import pandas as pd
from pyogrio.errors import DataLayerError, DataSourceError

from graphsim.antimeridian import split_at_antimeridian
from graphsim.errors import InputError, OutputError, listing
from graphsim.export.folder import output_file
from graphsim.export.geojson import write_geojson
from graphsim.loaders.columns import apart_from

_log = logging.getLogger("graphsim")


def _cell_as_text(cell: object) -> str:
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | tuple | dict) else str(cell)


def _plain(frame: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """In WGS84, with columns of one type each. Lists become JSON text, since few programs can show them."""
    shapes = split_at_antimeridian(frame.geometry.to_crs("EPSG:4326").to_numpy())
    table = pd.DataFrame(frame.loc[:, frame.dtypes != "geometry"]).rename(columns=str).infer_objects()
    for name in table.columns[table.dtypes.map(pd.api.types.is_object_dtype)]:
        table[name] = table[name].map(_cell_as_text, na_action="ignore").astype("str")
    return gpd.GeoDataFrame(table.reset_index(drop=True), geometry=shapes, crs="EPSG:4326")


def _write_geopackage(frame: gpd.GeoDataFrame, path: Path) -> None:
    frame = _plain(frame)
    # SQLite takes `NAME` and `name` for one column, and the format has two columns of its own.
    names = zip(frame.columns, apart_from(["fid", "geom"], frame.columns), strict=True)
    renamed = {old: new for old, new in names if new != old}
    if renamed:
        changes = listing(f"{old} is {new}" for old, new in renamed.items())
        _log.warning("repair: %s: a GeoPackage cannot hold some column names, so %s.", path.name, changes)
    try:
        frame.rename(columns=renamed).to_file(path, driver="GPKG", layer=path.stem, index=False, use_arrow=True)
    except (DataLayerError, DataSourceError) as error:
        raise OutputError(f"Could not write {path.name}: {error}") from error


def _write_geoparquet(frame: gpd.GeoDataFrame, path: Path) -> None:
    _plain(frame).to_parquet(path, index=False, compression="zstd")


WRITERS = {".geojson": write_geojson, ".gpkg": _write_geopackage, ".parquet": _write_geoparquet}


def save_map(table: gpd.GeoDataFrame, path: str | PathLike[str]) -> Path:
    """Save flows, losses, supplier links, a ranking or any GeoDataFrame, in WGS84, whole or not at all.

    The suffix picks the format: `.geojson`, `.gpkg` (GeoPackage) or `.parquet` (GeoParquet).
    """
    path = Path(path)
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path}: the name of a map must end in one of {listing(WRITERS)}.")
    if not isinstance(table, gpd.GeoDataFrame) or table.active_geometry_name not in table:
        raise InputError("A map needs a GeoDataFrame with its geometry column, such as result.flows() gives.")
    if table.crs is None:
        raise InputError("The table has no coordinate system. Give it one with set_crs.")
    if any(table.index.names):
        table = table.reset_index(drop=all(name in table for name in table.index.names))
    with output_file(path) as draft:
        WRITERS[path.suffix.lower()](table, draft)
    return path
