"""Opening geographic files: their parts, their layers, and their size before any memory is taken."""

import json
import threading
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import geopandas as gpd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from graphsim.errors import GraphsimError, LimitError, listing
from graphsim.findings import Findings, refusal
from graphsim.limits import check_limit
from graphsim.loaders.paths import require_file

_PARQUET_SUFFIXES = frozenset({".parquet", ".geoparquet"})
_LAYER_SUFFIXES = frozenset({".shp", ".gpkg", ".geojson", ".json", ".fgb"})
GEO_SUFFIXES = _LAYER_SUFFIXES | _PARQUET_SUFFIXES | {".zip"}
_SIDECARS = (".shx", ".dbf", ".prj", ".cpg")
_LEAST_BYTES_A_VERTEX = 6  # "[0,0]," in GeoJSON
_BATCH_ROWS = 4096
_CATCHING = threading.RLock()  # Python has one set of warning filters for all threads.
# Notices of the reader that say nothing about the features as graphsim uses them.
_HARMLESS = ("user_version", "application_id", "Measured (M)", "Several features with id", "winding order")


@dataclass(frozen=True)
class _Layer:
    member: str
    source: str
    name: str
    label: str
    geometry_type: str


def source_files(path: Path) -> list[Path]:
    """The files that hold the data of `path`: itself, and a shapefile's sidecars."""
    if path.suffix.lower() != ".shp":
        return [path]
    beside = {file.suffix.lower(): file for file in sorted(path.parent.iterdir()) if file.stem == path.stem}
    return [path, *(beside[suffix] for suffix in _SIDECARS if suffix in beside)]


def layer_names(path: Path) -> list[str]:
    """The layers of a file that have geometry."""
    with _reading(path, Findings()):
        return [layer.label for layer in _layers(path)[0]]


def column_names(path: Path, layer: str | None) -> list[str]:
    """The columns of a line layer in a GeoPackage or GeoJSON file."""
    with _reading(path, Findings()):
        if layer is None and path.suffix.lower() == ".gpkg":
            layer = _choose(_layers(path)[0], None, ("LineString",), path).name
        return list(pyogrio.read_info(path, layer=layer)["fields"])


def read_layer(path: Path, kinds: tuple[str, ...], layer: str | None, encoding: str | None, findings: Findings) -> Any:
    """One layer as it is stored. Unless it is named, it is the only one whose geometry type has one of `kinds`."""
    require_file(path)
    if path.suffix.lower() not in GEO_SUFFIXES:
        raise refusal(
            "This is not a geographic file that graphsim reads.",
            file=path,
            remedy=f"Give one of: {', '.join(sorted(GEO_SUFFIXES))}.",
        )
    with _reading(path, findings):
        if path.suffix.lower() in _PARQUET_SUFFIXES:
            if layer or encoding:
                raise refusal("GeoParquet has no layers and one encoding.", file=path, remedy="Leave out those keys.")
            return _read_parquet(path)
        layers, size = _layers(path)
        chosen = _choose(layers, layer, kinds, path)
        options = {"layer": chosen.name, "encoding": encoding}
        info = pyogrio.read_info(chosen.source, force_feature_count=True, **options)
        _check_rows(info["features"], len(info["fields"]), path)
        try:
            check_limit("vertices", size / _LEAST_BYTES_A_VERTEX, path)
        except LimitError:
            # Only a file that is large enough to pass the limit is worth reading twice.
            with pyogrio.open_arrow(
                chosen.source, layer=chosen.name, columns=[], batch_size=_BATCH_ROWS, use_pyarrow=True
            ) as (meta, batches):
                _check_vertices((batch[meta["geometry_name"] or "wkb_geometry"] for batch in batches), path)
        # A GeoPackage keeps its key apart from the other columns, though users see it as one of them.
        key = info["fid_column"] if info["driver"] == "GPKG" and info["fid_column"] not in info["fields"] else ""
        frame = pyogrio.read_dataframe(
            chosen.source, force_2d=True, on_invalid="fix", datetime_as_string=True, fid_as_index=True, **options
        )
        if info["driver"] == "GeoJSON":
            _require_every_feature(path, chosen.member, len(frame))
        if key and key != "fid":
            frame.insert(0, key, frame.index)
        return frame.reset_index(drop=True)


def _require_every_feature(path: Path, member: str, count: int) -> None:
    """The reader passes over a feature with a mistyped `type` without a word."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            content = archive.read(member)
    else:
        content = path.read_bytes()
    if max(content.count(b'"geometry"'), content.count(b'"properties"') - content.count(b'"crs"')) <= count:
        return  # Parsing a large file again takes long, and it has no room for another feature.
    with suppress(json.JSONDecodeError, UnicodeError):
        features = json.loads(content).get("features") or []
        if len(features) > count:
            rows = [
                row for row, item in enumerate(features) if not isinstance(item, dict) or item.get("type") != "Feature"
            ]
            raise refusal("Some features cannot be read.", file=path, rows=rows, remedy='Give each "type": "Feature".')


@contextmanager
def _reading(path: Path, findings: Findings) -> Iterator[None]:
    """Turn what the reading libraries raise and warn of into findings."""
    with _CATCHING, warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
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
            raise refusal(
                f"It could not be read: {reason}.", file=path, remedy="Save it again from a GIS, as a GeoPackage."
            ) from None
    messages = [str(notice.message) for notice in notices if issubclass(notice.category, RuntimeWarning | UserWarning)]
    messages = [text for text in dict.fromkeys(messages) if not any(part in text for part in _HARMLESS)]
    if messages:
        findings.add("warning", f"The reader noted: {listing(messages, 3)}", file=path)


def _require_sidecars(shapefile: PurePosixPath, present: Iterable[str], path: Path) -> None:
    names = {name.lower() for name in present}
    needed = [shapefile.with_suffix(suffix) for suffix in (".shx", ".dbf")]
    missing = [file.name for file in needed if str(file).lower() not in names]
    if missing:
        raise refusal(
            f"The shapefile lacks {' and '.join(missing)}.",
            file=path,
            remedy="Keep the .shp, .shx and .dbf files together, under one name.",
        )


def _layers(path: Path) -> tuple[list[_Layer], int]:
    """The layers with geometry, and the bytes that hold them."""
    size, sources = path.stat().st_size, {path.name: str(path.absolute())}
    if path.suffix.lower() == ".shp":
        _require_sidecars(PurePosixPath(path.name), [file.name for file in source_files(path)], path)
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            size, names = sum(member.file_size for member in archive.infolist()), archive.namelist()
        check_limit("unzipped_mb", size / 1e6, path)
        sources = {}
        for member in map(PurePosixPath, sorted(names)):
            if member.suffix.lower() in _LAYER_SUFFIXES and not member.name.startswith("."):
                if member.suffix.lower() == ".shp":
                    _require_sidecars(member, names, path)
                sources[str(member)] = f"/vsizip/{{{path.absolute()}}}/{member}"
    found = [
        (member, source, name, kind)
        for member, source in sources.items()
        for name, kind in pyogrio.list_layers(source)
        if kind
    ]
    names = [name for _, _, name, _ in found]
    return [
        _Layer(member, source, name, name if names.count(name) == 1 else f"{member}/{name}", kind)
        for member, source, name, kind in found
    ], size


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
        column = json.loads(described)["primary_column"]
        _check_vertices((batch[0] for batch in file.iter_batches(_BATCH_ROWS, columns=[column])), path)
    frame = gpd.read_parquet(path)
    return frame.reset_index(drop=not any(name and name not in frame for name in frame.index.names))
