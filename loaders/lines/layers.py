"""Line layers and terminals, as one checked table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from graphsim.errors import listing
from graphsim.findings import Findings, FindingsError
from graphsim.limits import check_limit
from graphsim.loaders.columns import apart_from, find_column
from graphsim.loaders.geofiles import read_features
from graphsim.loaders.geoparts import source_files
from graphsim.loaders.lines.inputs import EDGE_COLUMNS, TransportInputs
from graphsim.loaders.lines.values import Column
from graphsim.settings.transport import LayerSettings, TerminalSettings, TransportSettings
from graphsim.text import column_text

_MOST_FEE = 1e6
_MOST_HOURS = 8760
_LARGEST_EXACT = 2**53
_FOUND_BY_NAME = ("mode", "id", "name", "oneway", "surface", "speed_kmh")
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

    def __init__(self, source: LayerSettings | TerminalSettings, findings: Findings, *, to_scale: bool) -> None:
        self.path, self.findings = source.path, findings
        features = read_features(
            source.path,
            geometry="line" if isinstance(source, LayerSettings) else "place",
            findings=findings,
            layer=source.layer,
            crs=source.crs,
            encoding=source.encoding,
            key=source.columns.id or "id",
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
        if isinstance(source, LayerSettings) and "mode" in self.columns:
            self._take_modes(source)
        self._fill(to_scale)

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
        if named:
            remedy = "Give each row an id of its own, or use row numbers with `columns: {id: false}`."
            column.report("error", repeated, "repeats {values}.", remedy)
            column.report("error", empty, "has empty values.", remedy)
            return rows
        # A column that merely happens to be called id is no reason to refuse a file. A GIS adds one of zeros or blanks.
        if ids.isin(("", "0")).all():
            column.report("repair", empty | repeated, "holds no ids, so row numbers are the ids.")
            return rows
        column.report("repair", repeated, "repeats {values}. Rows that share an id are pieces of one line.")
        column.report("repair", empty, "has empty values, so those lines are called `row` and their number.")
        return ids.mask(empty, "row" + rows)

    def _take_modes(self, source: LayerSettings) -> None:
        column, mapped = self.columns["mode"], bool(source.columns.mode)
        if source.mode == "transfer" and not mapped:
            return  # Such a column tells which mode a transfer serves.
        modes = column.modes(strict=mapped).fillna(source.mode).astype("str")
        others = (modes != source.mode).to_numpy()
        if "mode" in source.model_fields_set and not mapped:
            remedy = f"Follow it with `columns: {{mode: {column.values.name}}}`, or ignore it with `{{mode: false}}`."
            column.report("error", others, f"says {{values}}, but the layer's mode is {source.mode}.", remedy)
        elif not mapped:
            column.report("repair", others, "says {values}, so lines were given that mode: {count}.")
        self.lines["mode"] = modes

    def _fill(self, to_scale: bool) -> None:
        readers: dict[str, Callable[[Column], object]] = {
            "name": Column.text,
            "surface": Column.text,
            "km": lambda column: column.lengths(self.lines["geometry"].to_numpy() if to_scale else None),
            "speed_kmh": lambda column: column.speeds(self.lines["mode"]),
            "capacity": Column.capacities,
            "reliability": Column.chances,
            "fee": lambda column: np.nan_to_num(column.amounts("USD per ton", _MOST_FEE)),
            "delay_hours": lambda column: np.nan_to_num(column.amounts("hours", _MOST_HOURS)),
        }
        for name, read in readers.items():
            if name in self.columns:
                self.lines[name] = read(self.columns[name])
        if "oneway" in self.columns:
            directions, shapes = self.columns["oneway"].directions(), self.lines["geometry"].to_numpy(copy=True)
            shapes[directions < 0] = shapely.reverse(shapes[directions < 0])
            self.lines["oneway"], self.lines["geometry"] = directions != 0, shapes


def _read_lines(source: LayerSettings, settings: TransportSettings, findings: Findings) -> _Layer:
    layer = _Layer(source, findings, to_scale=settings.conventions == "graphsim" and source.mode != "transfer")
    is_road = layer.lines["mode"] == "road"
    if is_road.any() and (surface := layer.columns.get("surface")):
        layer.lines.loc[is_road, "unpaved"] = replace(surface, values=surface.values[is_road]).unpaved(source.unpaved)
    elif source.unpaved:
        findings.add("error", "`unpaved` needs mode road and a surface column.", file=source.path)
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
    layer = _Layer(source, findings, to_scale=False)
    layer.lines["geometry"] = shapely.point_on_surface(layer.lines["geometry"].to_numpy())
    stated = {str(mode): served for mode, served in source.serves.items()}
    if absent := [mode for mode, served in stated.items() if served and mode not in modes]:
        message = f"`serves` names {listing(absent)}, but no layer has that mode."
        findings.add("error", message, file=source.path, remedy=f"Add the layer, or name only: {listing(modes)}.")
    for mode in modes:
        served = stated.get(mode, True)
        column = layer.column(served, required=True) if isinstance(served, str) else None
        layer.lines[f"serves_{mode}"] = column.flags() if column else served
    return layer


def _would_round(part: pd.Series) -> bool:
    return part.dtype.kind in "iu" and bool((part.abs() > _LARGEST_EXACT).any())


def _one_type(parts: Sequence[pd.Series], rows: pd.Index) -> pd.Series:
    """A column from the layers that have it, in a type that holds them all and that Parquet can store."""
    kinds = {part.dtype.kind for part in parts if part.notna().any()}
    gaps = sum(map(len, parts)) < len(rows) or any(part.hasnans for part in parts)
    if kinds == {"b"}:
        parts = [part.astype("boolean" if gaps else bool) for part in parts]
    elif kinds == {"i"}:
        parts = [part.astype("Int64" if gaps else "int64") for part in parts]
    elif kinds and kinds <= set("iuf") and not any(map(_would_round, parts)):
        parts = [part.astype("float64") for part in parts]
    else:
        parts = [column_text(part).where(part.notna()) for part in parts]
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
    features = vertices = 0
    for source in settings.layers:
        with own.collecting():
            layers.append(_read_lines(source, settings, own))
            features += len(layers[-1].lines)
            vertices += int(shapely.get_num_coordinates(layers[-1].lines["geometry"].to_numpy()).sum())
            check_limit("features", features, "The line layers together")
            check_limit("vertices", vertices, "The line layers together")
    modes = sorted({mode for layer in layers for mode in layer.lines["mode"].unique()} - {"transfer"})
    if settings.terminals and len(layers) == len(settings.layers):
        with own.collecting():
            layers.append(_read_terminals(settings.terminals, modes, own))
    for item in own.items:
        findings.add(item.level, item.message, file=item.file, rows=item.rows, remedy=item.remedy)
    if own.errors:
        raise FindingsError(own.errors)
    tables = [layer.lines.sort_values("line", kind="stable") for layer in layers]
    attributes = _source_columns([layer.attributes.loc[rows.index] for layer, rows in zip(layers, tables, strict=True)])
    lines = pd.concat(tables, ignore_index=True)
    terminals = {mode: lines.index[lines.pop(f"serves_{mode}").eq(True)] for mode in modes if settings.terminals}
    files: dict[Path, None] = dict.fromkeys(file for layer in layers for file in source_files(layer.path))
    return TransportInputs(settings, lines, attributes, terminals, tuple(files))
