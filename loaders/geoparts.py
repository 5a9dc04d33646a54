"""The files inside a geographic source. Each must be whole, and be what its name says.

GDAL picks a reader by content, and some readers fetch what a file points to. So a file reaches it only if its first
bytes are those of its format, or together with the name of the one reader that may open it.
"""

import codecs
import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from graphsim.findings import refusal
from graphsim.limits import check_limit
from graphsim.loaders.geojson import Outline, read_outline

_TEXT = rb"(\xef\xbb\xbf)?\s*"
_SIGNATURES = {
    ".shp": rb"\0\0\x27\x0a",
    **dict.fromkeys((".gpkg", ".sqlite", ".spatialite"), rb"SQLite format 3\0"),
    ".fgb": rb"fgb\x03fgb",
    ".kml": _TEXT + rb"(?=<).*<(\w+:)?kml\b",
    ".gml": _TEXT + rb"(?=<).*opengis\.net/gml",
    ".gpx": _TEXT + rb"(?=<).*<gpx\b",
    ".jml": _TEXT + rb"(?=<).*<JCSDataFile\b",
    ".tab": _TEXT + rb"!table.*Type NATIVE",
    ".mif": _TEXT + rb"Version\s+\d",
    ".dxf": _TEXT + rb"(999\s[^\n]*\n[^\n]*\s+)?0\s+SECTION",
    ".gmt": _TEXT + rb"# @VGMT",
}
# How a virtual layer, a description of a service and a MapInfo view make themselves known.
_POINTS_ELSEWHERE = rb"OGRVRTDataSource|OGRWFSDataSource|WFS_Capabilities|gdal_streamed_alg|\n\s*open table|IsSeamless"
_JSON_LINES = (".geojsonl", ".geojsons", ".geojsonseq")
_GEODATABASE, _CATALOGUE = ".gdb", "a00000001.gdbtable"
ZIP_SUFFIXES = (".zip", ".kmz")
LAYER_SUFFIXES = frozenset({*_SIGNATURES, *_JSON_LINES, ".geojson", ".topojson", ".json", _GEODATABASE})
_SIDECARS = {".shp": (".shx", ".dbf", ".prj", ".cpg"), ".tab": (".dat", ".map", ".id"), ".mif": (".mid",)}
_WORKING_FORMATS = (".shp", ".gpkg", ".fgb", ".geojson")
_HEAD_BYTES = 65_536
_SHAPE_HEADER_BYTES = 100
SAVE_AGAIN = "Get a whole copy, or save it again from a GIS, as a GeoPackage."


@dataclass(frozen=True)
class Part:
    member: str
    source: str | bytes
    """What to give to GDAL."""
    outline: Outline | None


def source_files(path: Path) -> list[Path]:
    """The files that hold the data of `path`: itself and its sidecars, or those in a geodatabase or a folder."""
    if path.suffix.lower() == _GEODATABASE and path.is_dir():
        return sorted(path.glob("*.gdbtable"))
    if path.is_dir():
        return sorted(file for file in path.iterdir() if file.is_file())
    if path.suffix.lower() not in _SIDECARS:
        return [path]
    beside = {file.suffix.lower(): file for file in sorted(path.parent.iterdir()) if file.stem == path.stem}
    return [path, *(beside[suffix] for suffix in _SIDECARS[path.suffix.lower()] if suffix in beside)]


class Source:
    """A zip, or a file with its sidecars."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._zipped = path.suffix.lower() in ZIP_SUFFIXES
        if self._zipped:
            with zipfile.ZipFile(path) as archive:
                self.sizes = {member.filename: member.file_size for member in archive.infolist()}
            check_limit("unzipped_mb", sum(self.sizes.values()) / 1e6, path)
        else:
            self.sizes = {file.name: file.stat().st_size for file in source_files(path)}

    def parts(self, encoding: str | None) -> list[Part]:
        members = [PurePosixPath(name) for name in sorted(self.sizes)]
        members = [member for member in members if not (self._zipped and member.name.startswith("."))]
        catalogues = [member.parent for member in members if member.name == _CATALOGUE]
        if self.path.suffix.lower() == _GEODATABASE and not catalogues:
            remedy = "Give the whole folder that ends in .gdb, or a zip of it."
            raise refusal("It is no file geodatabase.", file=self.path, remedy=remedy)
        if catalogues:
            return [Part(str(folder), self._for_gdal(str(folder)), None) for folder in catalogues]
        members = [member for member in members if member.suffix.lower() in LAYER_SUFFIXES - {_GEODATABASE}]
        # Publishers add a preview or a table to the formats that a GIS works in.
        members = [member for member in members if member.suffix.lower() in _WORKING_FORMATS] or members
        # A JSON file beside a layer of another format describes it.
        members = [member for member in members if member.suffix.lower() != ".json"] or members
        return [self._part(member, encoding) for member in members]

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        if self._zipped:
            with zipfile.ZipFile(self.path) as archive, archive.open(name) as file:
                yield file
        else:
            with self.path.with_name(name).open("rb") as file:
                yield file

    def _read(self, name: str, size: int = -1) -> bytes:
        with self._open(name) as file:
            return file.read(size)

    def size_of(self, part: Part) -> int:
        return self.sizes.get(part.member) or sum(self.sizes.values())

    def _for_gdal(self, name: str) -> str:
        return f"/vsizip/{{{self.path.absolute()}}}/{name}" if self._zipped else str(self.path.absolute())

    def _part(self, member: PurePosixPath, encoding: str | None) -> Part:
        name, suffix = str(member), member.suffix.lower()
        source = self._for_gdal(name)
        if suffix in _JSON_LINES:
            rows = self._read(name).replace(b"\x1e", b"\n").removeprefix(codecs.BOM_UTF8).splitlines()
            content = b'{"type": "FeatureCollection", "features": [%s]}' % b",".join(row for row in rows if row.strip())
            return Part(name, f"GeoJSONSeq:{source}", read_outline(content, encoding, self.path))
        if suffix not in _SIGNATURES:
            outline = read_outline(self._read(name), encoding, self.path)
            return Part(name, f"{outline.driver}:{source}", outline)
        head = self._read(name, _HEAD_BYTES)
        text = head.partition(b"\0")[0]
        hides_a_tag = text != head and re.search(rb"<\w{3}", text)
        points_elsewhere = re.search(_POINTS_ELSEWHERE, text, re.IGNORECASE)
        if not re.match(_SIGNATURES[suffix], head, re.DOTALL | re.IGNORECASE) or hides_a_tag or points_elsewhere:
            raise refusal(
                f"It could not be read: {member.name} is no {suffix} file.", file=self.path, remedy=SAVE_AGAIN
            )
        if suffix == ".shp":
            self._require_whole_shapefile(member)
        if suffix == ".gml":
            # Given a path, the reader follows the schema beside the file wherever it leads, and writes one of its own.
            check_limit("unzipped_mb", self.sizes[name] / 1e6, self.path)
            return Part(name, self._read(name), None)
        return Part(name, source, None)

    def _require_whole_shapefile(self, shapefile: PurePosixPath) -> None:
        """GDAL reads a file that is cut short as if its last features had no shape, or were not there."""
        present = {name.lower(): name for name in self.sizes}
        wanted = [shapefile.with_suffix(suffix) for suffix in (".shp", ".shx", ".dbf")]
        if missing := [file.name for file in wanted if str(file).lower() not in present]:
            remedy = "Keep the .shp, .shx and .dbf files together, under one name."
            raise refusal(f"The shapefile lacks {' and '.join(missing)}.", file=self.path, remedy=remedy)
        shapes, index, table = (present[str(file).lower()] for file in wanted)
        heads = {name: self._read(name, 32).ljust(32, b"\xff") for name in (shapes, index, table)}
        stated = {name: 2 * int.from_bytes(heads[name][24:28], "big") for name in (shapes, index)}
        rows, header_bytes, row_bytes = struct.unpack("<IHH", heads[table][4:12])
        stated[table] = header_bytes + rows * row_bytes
        if short := [name for name, size in stated.items() if self.sizes[name] < size]:
            raise refusal(f"It is damaged: {short[0]} is cut short.", file=self.path, remedy=SAVE_AGAIN)
        if (count := (stated[index] - _SHAPE_HEADER_BYTES) // 8) != rows:
            message = f"It is damaged: {table} has {rows:,} rows for {count:,} shapes."
            raise refusal(message, file=self.path, remedy=SAVE_AGAIN)
