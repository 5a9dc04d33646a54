"""Line layers and terminals, as one checked table."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from graphsim.errors import listing
from graphsim.findings import Findings, FindingsError
from graphsim.limits import check_limit
from graphsim.loaders.columns import apart_from, find_column
from graphsim.loaders.geofiles import read_features
from graphsim.loaders.geoformats import source_files
from graphsim.loaders.lines.inputs import EDGE_COLUMNS, TransportInputs
from graphsim.loaders.lines.values import Column, as_text
from graphsim.settings.transport import MODES, LayerSettings, TerminalSettings, TransportSettings

_FOUND_BY_NAME = ("id", "name", "oneway", "surface", "speed_kmh")
_UNSTATED = {
    "name": "",
    "surface": "",
    "level": "",
    "oneway": False,
    "unpaved": False,
    "km": np.nan,
    "speed_kmh": np.nan,
    "reliability": np.nan,
    "capacity": np.inf,
    "fee": 0.0,
    "delay_hours": 0.0,
}
_CUSTOMS_FEE, _CUSTOMS_HOURS = 30.0, 1.5  # DisruptSC's, for an edge whose `special` contains "custom".


class _Layer:
    """A file as it was read, and its `lines` as `TransportInputs` describes them."""

    def __init__(self, source: LayerSettings | TerminalSettings, findings: Findings) -> None:
        self.path, self.findings = source.path, findings
        features = read_features(
            source.path,
            geometry="line" if isinstance(source, LayerSettings) else "place",
            findings=findings,
            layer=source.layer,
            crs=source.crs,
            encoding=source.encoding,
        )
        self.attributes = pd.DataFrame(features.drop(columns="geometry"))
        self.columns: dict[str, Column] = {}
        for ours, theirs in source.columns:
            with findings.collecting():
                wanted = ours if theirs is None and ours in _FOUND_BY_NAME else theirs
                if wanted and (column := self.column(wanted, required=bool(theirs))):
                    self.columns[ours] = column
        self.lines = pd.DataFrame(
            {
                "line": f"{source.label}:" + self._ids(named=bool(source.columns.id)),
                "layer": source.label,
                "mode": source.mode if isinstance(source, LayerSettings) else "transfer",
                "row": features.index,
                **_UNSTATED,
                "geometry": features.geometry.to_numpy(),
            },
            index=features.index,
        )
        self._fill()

    def column(self, wanted: str, *, required: bool = False) -> Column | None:
        name = find_column(self.attributes.columns, wanted, file=self.path, required=required)
        return None if name is None else Column(self.attributes[name], self.path, self.findings)

    def _ids(self, *, named: bool) -> pd.Series:
        rows = self.attributes.index.to_series().astype("str")
        if "id" not in self.columns:
            return rows
        column = self.columns["id"]
        ids = column.text()
        empty = (ids == "").to_numpy()
        repeated = ids.duplicated(keep=False).to_numpy() & ~empty
        if not (empty | repeated).any():
            return ids
        # A column that merely happens to be called id is no reason to refuse a file.
        outcome = "." if named else ", so row numbers are the ids."
        remedy = "Give each row an id of its own, or use row numbers with `columns: {id: false}`."
        column.report("error" if named else "warning", repeated, "repeats {values}" + outcome, remedy)
        column.report("error" if named else "warning", empty, "has empty values" + outcome, remedy)
        return rows

    def _fill(self) -> None:
        readers: dict[str, Callable[[Column], object]] = {
            "name": Column.text,
            "surface": Column.text,
            "km": Column.lengths,
            "speed_kmh": Column.speeds,
            "capacity": Column.capacities,
            "reliability": lambda column: column.numbers(lambda p: (p > 0) & (p <= 1), "a chance above 0, at most 1"),
            "fee": lambda column: np.nan_to_num(column.amounts("USD per ton")),
            "delay_hours": lambda column: np.nan_to_num(column.amounts("hours")),
        }
        for name, read in readers.items():
            if name in self.columns:
                self.lines[name] = read(self.columns[name])
        if "oneway" in self.columns:
            directions, shapes = self.columns["oneway"].directions(), self.lines["geometry"].to_numpy(copy=True)
            shapes[directions < 0] = shapely.reverse(shapes[directions < 0])
            self.lines["oneway"], self.lines["geometry"] = directions != 0, shapes


def _read_lines(source: LayerSettings, settings: TransportSettings, findings: Findings) -> _Layer:
    layer = _Layer(source, findings)
    if source.mode == "road" and "surface" in layer.columns:
        layer.lines["unpaved"] = layer.columns["surface"].unpaved(source.unpaved)
    elif source.unpaved:
        findings.add("error", "`unpaved` needs mode road and a surface column.", file=source.path)
    if modes := layer.column("mode"):
        message = f"says {{values}}, but all lines of this layer are taken as {source.mode}: {{count}}."
        others = modes.marks().isin(set(MODES) - {source.mode}).to_numpy()
        modes.report("warning", others, message, "Give each mode a file or layer of its own, with its `mode`.")
    if settings.split_crossings:
        layer.lines["level"] = _levels(layer)
    if settings.conventions == "disruptsc" and (special := layer.column("special")):
        customs = special.marks().str.contains("custom")
        layer.lines["fee"] += _CUSTOMS_FEE * customs
        layer.lines["delay_hours"] += _CUSTOMS_HOURS * customs
    return layer


def _levels(layer: _Layer) -> pd.Series:
    level = pd.Series("", layer.lines.index)
    for name in ("bridge", "tunnel"):
        if column := layer.column(name):
            level = level.mask(column.marks() != "", level + name)
    if column := layer.column("layer"):
        # QGIS, in merging files, writes their names to a column called layer. Only a number is a level.
        marks = column.marks()
        level += marks.where(marks.str.fullmatch(r"[-+]?\d+"), "").str.lstrip("+")
    return level


def _read_terminals(source: TerminalSettings, modes: Sequence[str], findings: Findings) -> _Layer:
    layer = _Layer(source, findings)
    layer.lines["geometry"] = shapely.point_on_surface(layer.lines["geometry"].to_numpy())
    stated = {str(mode): served for mode, served in source.serves.items()}
    if absent := [mode for mode, served in stated.items() if served and mode not in modes]:
        findings.add("warning", f"`serves` names {listing(absent)}, but no layer has that mode.", file=source.path)
    for mode in modes:
        served = stated.get(mode, True)
        column = layer.column(served, required=True) if isinstance(served, str) else None
        layer.lines[f"serves_{mode}"] = column.flags() if column else served
    return layer


def _one_type(parts: Sequence[pd.Series], rows: pd.Index) -> pd.Series:
    """A column from the layers that have it, in a type that holds them all and that Parquet can store."""
    kinds = {part.dtype.kind for part in parts if part.notna().any()}
    gaps = sum(map(len, parts)) < len(rows) or any(part.hasnans for part in parts)
    if kinds == {"b"}:
        parts = [part.astype("boolean" if gaps else bool) for part in parts]
    elif kinds == {"i"}:
        parts = [part.astype("Int64" if gaps else "int64") for part in parts]
    elif kinds and kinds <= set("iuf"):
        parts = [part.astype("float64") for part in parts]
    else:
        parts = [as_text(part) for part in parts]
    return pd.concat(parts).reindex(rows)


def _source_columns(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The layers' own columns, one below the other. GIS formats ignore letter case, so names must differ in more."""
    spelling: dict[str, str] = {}
    parts: dict[str, list[pd.Series]] = {}
    start = 0
    for table in tables:
        for name, (_, values) in zip(apart_from(EDGE_COLUMNS, table.columns), table.items(), strict=True):
            name = spelling.setdefault(name.casefold(), name)
            parts.setdefault(name, []).append(values.set_axis(pd.RangeIndex(start, start + len(table))))
        start += len(table)
    rows = pd.RangeIndex(start)
    check_limit("table_cells", start * len(parts), "The columns of the line layers")
    return pd.DataFrame({name: _one_type(values, rows) for name, values in parts.items()}, index=rows)


def read_transport(settings: TransportSettings, findings: Findings) -> TransportInputs:
    """Read every layer. If any has errors, they are added to `findings` and then raised together."""
    own, layers = Findings(), []
    modes: list[str] = sorted({layer.mode for layer in settings.layers} - {"transfer"})
    features = vertices = 0
    for source in settings.layers:
        with own.collecting():
            layers.append(_read_lines(source, settings, own))
            features += len(layers[-1].lines)
            vertices += int(shapely.get_num_coordinates(layers[-1].lines["geometry"].to_numpy()).sum())
            check_limit("features", features, "The line layers together")
            check_limit("vertices", vertices, "The line layers together")
    if settings.terminals:
        with own.collecting():
            layers.append(_read_terminals(settings.terminals, modes, own))
    for item in own.items:
        findings.add(item.level, item.message, file=item.file, rows=item.rows, remedy=item.remedy)
    if own.errors:
        raise FindingsError(own.errors)
    tables = [layer.lines.sort_values("line") for layer in layers]
    attributes = _source_columns([layer.attributes.loc[rows.index] for layer, rows in zip(layers, tables, strict=True)])
    lines = pd.concat(tables, ignore_index=True)
    terminals = {mode: lines.index[lines.pop(f"serves_{mode}").eq(True)] for mode in modes if settings.terminals}
    files: dict[Path, None] = dict.fromkeys(file for layer in layers for file in source_files(layer.path))
    return TransportInputs(settings, lines, attributes, terminals, tuple(files))
