"""Opening geographic files: their parts, their layers, and their size before any memory is taken."""

import json
import threading
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from graphsim.errors import GraphsimError, LimitError, listing
from graphsim.findings import refusal
from graphsim.in_memory import InMemory
from graphsim.limits import check_limit
from graphsim.loaders.formats.typed import NULLABLE, read_parquet, with_labels
from graphsim.loaders.geoparts import LAYER_SUFFIXES, SAVE_AGAIN, ZIP_SUFFIXES, Part, Source
from graphsim.loaders.osm.extracts import extract_format
from graphsim.loaders.paths import require_file

_PARQUET_SUFFIXES = frozenset({".parquet", ".geoparquet"})
GEO_SUFFIXES = LAYER_SUFFIXES | _PARQUET_SUFFIXES | {*ZIP_SUFFIXES}
_LARGEST_EXACT = 2**53
_LEAST_BYTES_A_VERTEX = 6  # "[0,0]," in GeoJSON
_BATCH_ROWS = 4096
_CATCHING = threading.RLock()  # Python has one set of warning filters for all threads.
# No reader may fetch anything, open the source of a virtual table, or take a code in GML for a number.
_OFFLINE = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GML_DOWNLOAD_SCHEMA": "NO",
    "GML_DOWNLOAD_WFS_SCHEMA": "NO",
    "GML_SKIP_RESOLVE_ELEMS": "ALL",
    "GML_FIELDTYPES": "ALWAYS_STRING",
    "LIBKML_EXTERNAL_STYLE": "NO",
    "OGR_SQLITE_STATIC_VIRTUAL_OGR": "NO",
}
_KML_DISPLAY = ["altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon", "timestamp", "begin", "end"]
# Notices of the reader that say nothing about the features as graphsim uses them.
_HARMLESS = (
    *("user_version", "application_id", "Measured (M)", "Several features with id", "winding order", "Non closed ring"),
    *("organizePolygons", "Non-conformant content", "as JSON", "64 bit integer", "Integer values probably"),
    *("non conformant file extension", "gpkg_extensions", "too many members in array", "relies on the"),
    ".id parsed incompletely",
)


@dataclass(frozen=True)
class _Layer:
    part: Part
    name: str
    label: str
    geometry_type: str


def is_map_file(path: Path) -> bool:
    """Whether its name is that of a geographic file or an OpenStreetMap extract, rather than a model's."""
    return path.suffix.lower() in GEO_SUFFIXES or extract_format(path) is not None


def layer_names(path: Path) -> list[str]:
    """The layers of a file that have geometry."""
    with _reading(path):
        return [layer.label for layer in _layers(Source(path), None)]


def column_names(path: Path, layer: str | None) -> list[str]:
    """The columns of a line layer in a GeoPackage or GeoJSON file."""
    with _reading(path):
        chosen = _choose(_layers(Source(path), None), layer, ("LineString",), path)
        return list(pyogrio.read_info(chosen.part.source, layer=chosen.name)["fields"])


def read_layer(path: Path, kinds: tuple[str, ...], layer: str | None, encoding: str | None, key: str = "") -> Any:
    """One layer as it is stored. Unless it is named, it is the only one whose geometry type has one of `kinds`.

    A `key` of `id` makes a column of a GeoJSON file's feature ids, and one of `fid` that of a GeoPackage's.
    """
    require_file(path, or_folder=path.suffix.lower() == ".gdb")
    if isinstance(path, InMemory):
        return _frame(path, layer, encoding)
    if path.suffix.lower() not in GEO_SUFFIXES:
        raise refusal(
            "This is not a geographic file that graphsim reads.",
            file=path,
            remedy=f"Give one of: {', '.join(sorted(GEO_SUFFIXES))}.",
        )
    with _reading(path):
        if path.suffix.lower() in _PARQUET_SUFFIXES:
            if layer or encoding:
                raise refusal("GeoParquet has no layers and one encoding.", file=path, remedy="Leave out those keys.")
            return _read_parquet(path)
        source = Source(path)
        layers = _layers(source, encoding)
        if layers and all(one.part.member.lower().endswith(".kml") for one in layers):
            return _read_folders(layers if layer is None else [_choose(layers, layer, kinds, path)], kinds, source)
        return _read_checked(_choose(layers, layer, kinds, path), source, encoding, key)


def _read_checked(layer: _Layer, source: Source, encoding: str | None = None, key: str = "") -> Any:
    info = pyogrio.read_info(layer.part.source, force_feature_count=True, layer=layer.name, encoding=encoding)
    _check_size(layer, info, source)
    return _read_features(layer, info, encoding, key.casefold(), source.path)


def _read_folders(layers: list[_Layer], kinds: tuple[str, ...], source: Source) -> Any:
    """The folders of a KML file only sort its contents, so all those with the wanted geometry make one layer."""
    frames = [_read_checked(layer, source).assign(folder=layer.name) for layer in layers]
    wanted = [frame for frame in frames if frame.geom_type.astype("str").str.contains("|".join([*kinds, "Coll"])).any()]
    joined = pd.concat(wanted or frames, ignore_index=True).drop(columns=_KML_DISPLAY, errors="ignore")
    return joined.loc[:, joined.notna().any() | (joined.columns == "geometry")]


def _frame(path: InMemory, layer: str | None, encoding: str | None) -> Any:
    if not path.has_shapes:
        raise refusal("This table has no geometry.", file=path, remedy="Give a GeoDataFrame.")
    if layer or encoding:
        raise refusal("A GeoDataFrame has no layers and no encoding.", file=path, remedy="Leave out those keys.")
    frame = with_labels(path.frame).rename(columns=str)
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise refusal(f"Columns are repeated: {listing(twice)}.", file=path, remedy="Give each its own name.")
    _check_rows(len(frame), len(frame.columns), path)
    check_limit("vertices", frame.count_coordinates().sum(), path)
    # Categories become their values, as in a file.
    return frame.astype(dict.fromkeys(frame.select_dtypes("category").columns, object)).infer_objects()


def _check_size(layer: _Layer, info: dict[str, Any], source: Source) -> None:
    _check_rows(info["features"], len(info["fields"]), source.path)
    try:
        check_limit("vertices", source.size_of(layer.part) / _LEAST_BYTES_A_VERTEX, source.path)
    except LimitError:
        # Only a file that is large enough to pass the limit is worth reading twice.
        with pyogrio.open_arrow(
            layer.part.source, layer=layer.name, columns=[], batch_size=_BATCH_ROWS, use_pyarrow=True
        ) as (meta, batches):
            _check_vertices((batch[meta["geometry_name"] or "wkb_geometry"] for batch in batches), source.path)


def _read_features(layer: _Layer, info: dict[str, Any], encoding: str | None, key: str, path: Path) -> Any:
    source, outline = layer.part.source, layer.part.outline
    options = {"layer": layer.name, "encoding": encoding}
    if info["driver"] == "ESRI Shapefile":
        # Without this, whole numbers in a field of over 18 characters are read as fractions.
        options["ADJUST_TYPE"] = "YES"
        options["encoding"] = encoding or (None if info["encoding"] == "UTF-8" else "UTF-8")
    frame = pyogrio.read_dataframe(
        source, force_2d=True, on_invalid="fix", datetime_as_string=True, fid_as_index=True, **options
    )
    # A GeoPackage keeps its key apart from the other columns, though users see it as one of them.
    has_key = info["driver"] in ("GPKG", "SQLite", "OpenFileGDB") and info["fid_column"] not in info["fields"]
    own_key = info["fid_column"] if has_key else ""
    if own_key and (own_key not in ("fid", "ogc_fid") or key == own_key):
        frame.insert(0, own_key, frame.index)
    frame = frame.reset_index(drop=True)
    outline = outline if outline and outline.features else None
    for name, stored in zip(info["fields"], info["dtypes"], strict=True):
        if name not in frame or frame[name].dtype.kind not in "if":
            continue
        rounded = ((frame[name] >= _LARGEST_EXACT) | (frame[name] <= -_LARGEST_EXACT)).any()
        if rounded and outline:
            frame[name] = outline.as_written(name)
        elif rounded and frame[name].hasnans:
            frame[name] = _with_nulls(pyogrio.read_arrow(source, columns=[name], read_geometry=False, **options)[1][0])
        elif frame[name].hasnans and stored.startswith(("bool", "int")):
            frame[name] = frame[name].astype("boolean" if stored == "bool" else "Int64")
    if outline:
        outline.require_shapes(frame, path)
        in_properties = any(
            name.casefold() == "id" for feature in outline.features for name in feature.get("properties") or ()
        )
        if key == "id" and not in_properties and (ids := outline.ids()).notna().any():
            frame["id"] = ids
    return frame


def _with_nulls(column: Any) -> pd.Series:
    """An Arrow column in a type that keeps whole numbers and flags as they are beside a missing value."""
    return column.to_pandas(types_mapper=NULLABLE.get)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn what the reading libraries raise and warn of into refusals."""
    with _CATCHING, warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        before = {option: pyogrio.get_gdal_config_option(option) for option in _OFFLINE}
        pyogrio.set_gdal_config_options(_OFFLINE)
        try:
            yield
        except GraphsimError:
            raise
        except (UnicodeError, LookupError) as error:
            raise refusal(
                f"Its text could not be decoded ({error}).",
                file=path,
                remedy="Give its `encoding`, such as utf-8 or cp1252.",
            ) from None
        except (DataSourceError, DataLayerError, zipfile.BadZipFile, pa.ArrowException, OSError, ValueError) as error:
            reason = str(error).split("; It might help")[0].strip().rstrip(".")
            raise refusal(f"It could not be read: {reason}.", file=path, remedy=SAVE_AGAIN) from None
        finally:
            pyogrio.set_gdal_config_options(before)
    messages = [str(notice.message) for notice in notices if issubclass(notice.category, RuntimeWarning | UserWarning)]
    messages = [text for text in dict.fromkeys(messages) if not any(part in text for part in _HARMLESS)]
    if messages:
        raise refusal(f"Part of it could not be read: {listing(messages, 3)}", file=path, remedy=SAVE_AGAIN)


def _layers(source: Source, encoding: str | None) -> list[_Layer]:
    """The layers with geometry."""
    parts = source.parts(encoding)
    found = [(part, name, kind) for part in parts for name, kind in pyogrio.list_layers(part.source) if kind]
    names = [name for _, name, _ in found]
    return [
        _Layer(part, name, name if names.count(name) == 1 else f"{part.member}/{name}", kind)
        for part, name, kind in found
    ]


def _choose(layers: list[_Layer], wanted: str | None, kinds: tuple[str, ...], path: Path) -> _Layer:
    if not layers:
        raise refusal("It holds no layer with geometry.", file=path, remedy="Give a file of points, lines or polygons.")
    if wanted is not None:
        matches = [layer for layer in layers if layer.label == wanted]
        matches = matches or [layer for layer in layers if layer.label.casefold() == wanted.casefold()]
        problem = f"There is no layer '{wanted}'."
    elif len(layers) == 1:
        return layers[0]
    else:
        matches = [layer for layer in layers if any(kind in layer.geometry_type for kind in (*kinds, "Unknown"))]
        if len(matches) > 1:
            # GPX, for one, always has layers for both routes and tracks.
            sizes = (pyogrio.read_info(one.part.source, layer=one.name, force_feature_count=True) for one in matches)
            matches = [one for one, info in zip(matches, sizes, strict=True) if info["features"]] or matches
        problem = f"It has {len(matches) or 'no'} layers of type {' or '.join(kinds)}."
    if len(matches) != 1:
        choices = listing((f"{layer.label} ({layer.geometry_type})" for layer in matches or layers), 30)
        raise refusal(problem, file=path, remedy=f"Set `layer` to one of: {choices}.")
    return matches[0]


def _check_rows(features: int, columns: int, path: Path) -> None:
    check_limit("features", features, path)
    check_limit("table_cells", features * columns, path)


def _check_vertices(batches: Iterable[Any], path: Path) -> None:
    count = 0
    for batch in batches:
        if pa.types.is_binary(batch.type) or pa.types.is_large_binary(batch.type):
            shapes = shapely.from_wkb(batch.to_numpy(zero_copy_only=False), on_invalid="ignore")
            count += int(shapely.get_num_coordinates(shapes).sum())
        else:
            while hasattr(batch, "flatten") and not pa.types.is_struct(batch.type):
                batch = batch.flatten()
            count += len(batch)
        check_limit("vertices", count, path)


def _read_parquet(path: Path) -> Any:
    with pq.ParquetFile(path) as file:
        _check_rows(file.metadata.num_rows, file.metadata.num_columns, path)
        described = (file.metadata.metadata or {}).get(b"geo")
        if described is None:
            raise refusal("This Parquet file has no geometry.", file=path, remedy="Save it as GeoParquet.")
        read_parquet(path)  # It refuses a file that unpacks past the limits.
        column = json.loads(described)["primary_column"]
        _check_vertices((batch[0] for batch in file.iter_batches(_BATCH_ROWS, columns=[column])), path)
    frame = with_labels(gpd.read_parquet(path))
    for field in pq.read_schema(path):
        whole = pa.types.is_integer(field.type) or pa.types.is_boolean(field.type)
        if whole and field.name in frame and frame[field.name].hasnans:
            frame[field.name] = _with_nulls(pq.read_table(path, columns=[field.name])[0])
    return frame
