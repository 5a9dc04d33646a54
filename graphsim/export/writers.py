"""Tables, maps and plain data, in the format that a file's name asks for."""

import logging
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
from pyogrio.errors import DataLayerError, DataSourceError

from graphsim.errors import InputError, OutputError, listing
from graphsim.export.folder import single_file
from graphsim.export.geojson import valid_shapes, write_geojson
from graphsim.export.tables import write_csv, write_json
from graphsim.loaders.columns import apart_from
from graphsim.text import as_text

_log = logging.getLogger("graphsim")


def _plain(frame: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """In WGS84, with columns of one type each. Lists become JSON text, since few programs can show them."""
    shapes = valid_shapes(frame.geometry.to_crs("EPSG:4326").to_numpy())
    table = pd.DataFrame(frame.loc[:, frame.dtypes != "geometry"]).rename(columns=str).infer_objects()
    for name in [name for name, kind in table.dtypes.items() if pd.api.types.is_object_dtype(kind)]:
        table[name] = table[name].map(as_text, na_action="ignore").astype("str")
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


MAP_WRITERS: dict[str, Any] = {".geojson": write_geojson, ".gpkg": _write_geopackage, ".parquet": _write_geoparquet}


def write_files(folder: Path, contents: Mapping[str, Any]) -> None:
    for name, content in contents.items():
        (MAP_WRITERS | {".csv": write_csv, ".json": write_json})[Path(name).suffix.lower()](content, folder / name)


def save_map(table: gpd.GeoDataFrame, path: str | PathLike[str]) -> Path:
    """Save flows, losses, supplier links, a ranking or any GeoDataFrame, in WGS84, whole or not at all.

    Parameters
    ----------
    table
        With a coordinate system. A named index becomes a column.
    path
        Its suffix picks the format: `.geojson`, `.gpkg` (GeoPackage) or `.parquet` (GeoParquet). Only an earlier map
        from this function is replaced.

    Returns
    -------
    Path
        The file.

    Examples
    --------
    >>> import graphsim as gs
    >>> ports = gs.read_network(gs.demo_folder() / "ports.shp")
    >>> gs.save_map(ports.edges, "ports.gpkg").name
    'ports.gpkg'
    """
    path = Path(path)
    if path.suffix.lower() not in MAP_WRITERS:
        raise InputError(f"{path}: the name of a map must end in one of {listing(MAP_WRITERS)}.")
    if not isinstance(table, gpd.GeoDataFrame) or table.active_geometry_name not in table:
        raise InputError("A map needs a GeoDataFrame with its geometry column, such as result.flows() gives.")
    if table.crs is None:
        raise InputError("The table has no coordinate system. Give it one with set_crs.")
    if any(table.index.names):
        table = table.reset_index(drop=all(name in table for name in table.index.names))
    with single_file(path, "save_map").staged() as staging:
        write_files(staging, {path.name: table})
    return path
