"""What each file is, by its name, its geometry and its columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from graphsim.errors import InputError, LimitError, listing
from graphsim.findings import Findings
from graphsim.loaders.formats.tables import read_table
from graphsim.loaders.gazetteers import dump_layout
from graphsim.loaders.geoformats import layer_names, read_layer
from graphsim.loaders.io_tables.recognise import recognise_table
from graphsim.loaders.numbers import parse_column
from graphsim.loaders.osm.extracts import extract_format
from graphsim.loaders.population_rasters import is_raster
from graphsim.loaders.sites import is_geographic
from graphsim.loaders.survey.io_tables import io_format
from graphsim.settings.economy import TableFile

_MODES = {
    "transfer": r"transfer|multimodal",
    "road": r"(?<!rail)road|highway|freeway|street",
    "rail": r"(?<!t)rail|train|ferro|bahn",
    "waterway": r"waterway|river|canal|barge|iww",
    "sea": r"(?<![a-z])sea(?![a-z])|sea_?(lane|route|way)|mari(ne|time)|marnet|shipping",
    "pipeline": r"pipe",
    "air": r"airway|flight",
}
_PEOPLE = r"pop(?!up)|people|inhab|habit|einwohner|inwoner|residen|poblaci"
_HAZARD = r"flood|inund|depth|hazard|surge|landslide|quake|(?<![a-z])(rp|tr)_?\d"
_TERMINALS = r"terminal|station|yard|(?<![a-z])(sea)?ports?(?![a-z])|harbou?r"
_OTHER_NAMES = {
    "lon": r"lon|long|lng|longitude?|x|.*[_ (](lon|long|longitude)\)?|(lon|longitude)[_ (].*|x_?coord\w*|point_x",
    "lat": r"lat|latitude?|y|.*[_ (](lat|latitude)\)?|(lat|latitude)[_ (].*|y_?coord\w*|point_y",
    "name": r"name|.*[_ ]name|nom|nombre\w*|town|city|place|village|settlement|ville|ciudad",
    "population": rf".*({_PEOPLE}).*",
}
_FOUND_AS = {"lon", "lat", "longitude", "latitude", "long", "lng", "x", "y", "name", "population", "pop"}
_TABLES = {
    "flows": {"origin", "destination"},
    "transactions": {"supplier", "buyer", "value"},
    "sectors": {"sector", "type"},
}
_HEADER_WORDS = (*_FOUND_AS, *(word for words in _TABLES.values() for word in words))


@dataclass(frozen=True)
class Guess:
    path: Path
    role: str
    """`lines`, `terminals`, `hazard`, `supply`, `use`, a key of `economy`, or empty for what is of no use."""
    reason: str
    """What it was taken for, and why."""
    keys: dict[str, Any] = field(default_factory=dict)
    """Its settings, besides the path."""
    rows: int = 0
    doubt: int = 0
    """Of several files for one role, that with the least is used."""


def survey(path: Path) -> list[Guess]:
    """One guess for the file, or one for each of its layers."""
    try:
        if extract_format(path):
            return [Guess(path, "lines", "roads and ferries, from an OpenStreetMap extract", {"mode": "road"})]
        if is_raster(path):
            return [_raster(path)]
        if dump_layout(path):
            return [Guess(path, "places", "towns, from a GeoNames dump")]
        if kind := recognise_table(path):
            if kind in ("supply", "use"):
                return [Guess(path, kind, f"a {kind} table, by its codes")]
            return [Guess(path, "io_table", f"an input-output table, as {kind} publishes it", {"format": kind})]
        if is_geographic(path):
            names = [] if path.suffix.lower() in (".parquet", ".geoparquet", ".kml", ".kmz") else layer_names(path)
            return [_layer(path, name) for name in names] if len(names) > 1 else [_layer(path, None)]
        return [_table(path)]
    except LimitError:
        raise
    except InputError as error:
        return [Guess(path, "", str(error).replace(f"{path}: ", "").replace(f"{path}, ", ""))]


def _named(pattern: str, *names: str | None) -> bool:
    return any(re.search(pattern, name.lower()) for name in names if name)


def _raster(path: Path) -> Guess:
    if _named(_HAZARD, path.stem):
        return Guess(path, "hazard", "a hazard map, by its name")
    if _named(rf"{_PEOPLE}|ppp|landscan|gpw|ghs", path.stem):
        return Guess(path, "places", "people per cell, by its name", doubt=1)
    return Guess(path, "places", "people per cell, although its name does not say so", doubt=2)


def _layer(path: Path, layer: str | None) -> Guess:
    frame = read_layer(path, ("LineString", "Point", "Polygon"), layer, None)
    kind = str(next(iter(frame.geom_type.mode()), ""))
    keys: dict[str, Any] = {"layer": layer} if layer else {}
    table = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    if "LineString" in kind:
        return _lines(path, keys, {str(name).casefold() for name in table.columns})
    if located := _located(path, keys, table, ()):
        return located
    if "Polygon" in kind and _named(_HAZARD, layer, path.stem):
        return Guess(path, "hazard", "a hazard map, by its name", keys)
    if _named(_TERMINALS, layer, path.stem):
        return Guess(path, "terminals", "terminals at which goods change mode, by its name", keys)
    if "Point" in kind and not _named("node|junction", layer, path.stem):
        return Guess(path, "places", "places, with no column of people", keys, doubt=3)
    return Guess(path, "", "It holds neither lines nor places with people.", keys)


def _lines(path: Path, keys: dict[str, Any], columns: set[str]) -> Guess:
    for name in keys.get("layer"), path.stem:
        for mode, pattern in _MODES.items():
            if _named(pattern, name):
                return Guess(path, "lines", f"lines of mode {mode}, by the name", keys | {"mode": mode})
    if "mode" in columns:
        return Guess(path, "lines", "lines of the modes that its column gives", keys)
    if "railway" in columns and "highway" not in columns:
        return Guess(path, "lines", "railways, by its tags", keys | {"mode": "rail"})
    return Guess(path, "lines", "roads, since nothing names another mode", keys | {"mode": "road"})


def _columns_like(table: pd.DataFrame, wanted: Iterable[str]) -> dict[str, str]:
    """The file's name for each of ours that it seems to have. Of several years or kinds, the largest sum wins."""
    found = {}
    for ours in wanted:
        names = [str(name) for name in table.columns if re.fullmatch(_OTHER_NAMES[ours], str(name).casefold())]
        if ours == "population":
            numbers = {name: parse_column(table[name], **table.attrs) for name in names if not _named("dens", name)}
            sums = {name: pd.Series(parsed.values).sum() + parsed.ambiguous.sum() for name, parsed in numbers.items()}
            names = sorted(
                (name for name in sums if sums[name] > 0 or name.casefold() in _FOUND_AS), key=lambda name: -sums[name]
            )
        if names:
            found[ours] = min(names, key=lambda name: name.casefold() not in _FOUND_AS)
    return found


def _located(path: Path, keys: dict[str, Any], table: pd.DataFrame, position: tuple[str, ...]) -> Guess | None:
    """Places, firms or gateways. `position` names the columns that must give it."""
    names = {str(name).casefold() for name in table.columns}
    found = _columns_like(table, [*position, "name", "population"])
    if not found.keys() >= set(position):
        return None
    partners = ("country" in names and not names & {"name", "port", "portname", "gateway"}) or _named(
        "countries", path.stem
    )
    if names & {"import_share", "export_share"} or (partners and "population" not in found):
        role, reason = "countries" if partners else "gateways", "where trade enters and leaves"
    elif "sector" in names:
        role, reason = "firms", "firms, since it has positions and sectors"
    elif "population" in found:
        role, reason = "places", f"places, with their people in the column '{found['population']}'"
    elif position and _named(_TERMINALS, path.stem):
        return Guess(path, "", "It seems to list ports. As gateways, they need `import_share` and `export_share`.")
    else:
        return Guess(path, "places", "places, with no column of people", keys, doubt=3) if position else None
    kept = (*position, "name", "population") if role == "places" else (*position, "name")
    if mapped := {
        ours: theirs for ours, theirs in found.items() if ours in kept and theirs.casefold() not in _FOUND_AS
    }:
        keys = keys | {"columns": mapped}
    return Guess(path, role, reason, keys, len(table))


def _table(path: Path) -> Guess:
    problem = Findings()
    table = problem.attempt(read_table, TableFile(path=path), _HEADER_WORDS)
    if table is not None:
        if located := _located(path, {}, table, ("lon", "lat")):
            return located
        for role, words in _TABLES.items():
            if words <= {name.casefold() for name in table.columns}:
                return Guess(path, role, f"{role}, by its columns {listing(sorted(words))}")
    if layout := io_format(path):
        return Guess(path, "io_table", f"an input-output table, in the layout `{layout}`", {"format": layout})
    if _named(r"supply|(?<![a-z])(use|sut)(?![a-z])", path.stem):
        return Guess(path, "", "A workbook of supply and use needs `io_table.ranges`, to say where its blocks lie.")
    problem.raise_errors()
    assert table is not None
    return Guess(path, "", f"It is no table that graphsim knows. Its columns are: {listing(table.columns)}.")
