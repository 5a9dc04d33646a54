"""Line layers and terminals, as one checked table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from graphsim.arrays import Floats
from graphsim.errors import listing
from graphsim.findings import Findings, FindingsError, refusal
from graphsim.limits import check_limit
from graphsim.loaders.columns import apart_from, find_column
from graphsim.loaders.disruptsc.crossings import add_border_charges, set_transfer_charges
from graphsim.loaders.geofiles import read_features
from graphsim.loaders.geoparts import source_files
from graphsim.loaders.lines.bridges import read_bridges
from graphsim.loaders.lines.classes import apply_classes
from graphsim.loaders.lines.features import Features, read_line_features
from graphsim.loaders.lines.inputs import EDGE_COLUMNS, OPTIONAL_EDGE_COLUMNS, TransportInputs
from graphsim.loaders.lines.values import Column
from graphsim.loaders.where import rows_where
from graphsim.loaders.words import words_of
from graphsim.settings.transport import LayerSettings, TerminalSettings, TransportSettings
from graphsim.text import column_text

_MOST_FEE = 1e6
_MOST_HOURS = 8760
_MOST_VEHICLES = 1e6
_SLOW_UNPAVED_KMH = 20
_LARGEST_EXACT = 2**53
_FOUND_BY_NAME = ("mode", "id", "name", "oneway", "surface", "speed_kmh", "detour_only")
_UNSTATED = {
    "name": "",
    "surface": "",
    "level": "",
    "oneway": False,
    "unpaved": False,
    "ferry": False,
    "detour_only": False,
    "exact": False,
    "class_kmh": np.nan,
    "km": np.nan,
    "speed_kmh": np.nan,
    "usd_per_ton_km": np.nan,
    "reliability": np.nan,
    "capacity": np.inf,
    "fee": 0.0,
    "delay_hours": 0.0,
}


class _Layer:
    """A file as it was read, and its `lines` as `TransportInputs` describes them."""

    def __init__(
        self, source: LayerSettings | TerminalSettings, found: Features, findings: Findings, *, to_scale: bool
    ) -> None:
        self.path, self.findings = source.path, findings
        features = found.table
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
                "mode": (found.mode or source.mode) if isinstance(source, LayerSettings) else "transfer",
                "row": features.index,
                **_UNSTATED,
                "geometry": features.geometry.to_numpy(),
            },
            index=features.index,
        )
        if isinstance(source, LayerSettings) and "mode" in self.columns:
            self._take_modes(source)
        if isinstance(source, LayerSettings) and found.implied is not None:
            self._take_tags(source, found.implied.set_axis(features.index), published=found.published)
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
        first = ~ids.index.duplicated()  # The stretches of one row are pieces of its line.
        repeated = ids.isin(ids[first][ids[first].duplicated()]).to_numpy() & ~empty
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

    def _take_tags(self, source: LayerSettings, implied: pd.DataFrame, *, published: bool) -> None:
        """What a column that the user has mapped says comes first. A file made by hand is checked like any other."""
        for name in "unpaved", "ferry", "detour_only", "delay_hours", "class_kmh":
            self.lines[name] = implied[name]
        self.lines["speed_kmh"] = implied["limit_kmh"].mask(~implied["ferry"] & (source.columns.speed_kmh is False))
        self.lines["exact"] = published
        if source.columns.surface is False:
            self.lines["unpaved"] = False
        directions = implied["oneway"].map({1: "yes", 0: "no", -1: "-1"}).rename("oneway")
        if (stated := self.columns.get("oneway")) and (source.columns.oneway or not published):
            directions = stated.text().mask(words_of(stated.values) == "", directions)
        self.columns["oneway"] = Column(directions, self.path, self.findings)
        if published and not source.columns.name and (ref := self.column("ref")):
            names = self.columns.get("name", ref).text()
            self.columns["name"] = replace(ref, values=names.mask(names == "", ref.text()))

    def _fill(self, to_scale: bool) -> None:
        readers: dict[str, Callable[[Column], object]] = {
            "name": Column.text,
            "surface": Column.text,
            "km": lambda column: column.lengths(self.lines["geometry"].to_numpy() if to_scale else None),
            "speed_kmh": lambda column: _stated_first(column.speeds(self.lines["mode"]), self.lines["speed_kmh"]),
            "capacity": Column.capacities,
            "reliability": Column.chances,
            "fee": lambda column: np.nan_to_num(column.amounts("USD per ton", _MOST_FEE)),
            "delay_hours": lambda column: np.nan_to_num(column.amounts("hours", _MOST_HOURS)),
        }
        for name, read in readers.items():
            if name in self.columns:
                self.lines[name] = read(self.columns[name])
        if bridge := self.columns.get("bridge"):
            self.lines["on_bridge"] = np.where(bridge.bridges(), "Bridge", "")
        if traffic := self.columns.get("traffic"):
            self.lines["daily_traffic"] = traffic.amounts("vehicles a day", _MOST_VEHICLES)
        if "oneway" in self.columns:
            directions, shapes = self.columns["oneway"].directions(), self.lines["geometry"].to_numpy(copy=True)
            shapes[directions < 0] = shapely.reverse(shapes[directions < 0])
            self.lines["oneway"], self.lines["geometry"] = directions != 0, shapes


def _stated_first(stated: Floats, implied: pd.Series) -> Floats:
    return np.where(np.isnan(stated), implied, stated)


def _set_speeds_by_class(lines: pd.DataFrame, settings: TransportSettings) -> None:
    """A speed that the user sets for roads comes before that of a class. Unpaved roads go no faster than their rate."""
    own_rate = "road" in settings.rates and settings.rates["road"].speed_kmh is not None
    assumed = lines.pop("class_kmh")
    by_rate = (assumed > _SLOW_UNPAVED_KMH) | (
        "unpaved" in settings.rates and settings.rates["unpaved"].speed_kmh is not None
    )
    by_rate = by_rate.where(lines["unpaved"], own_rate) & ~lines["ferry"]
    lines["speed_kmh"] = lines["speed_kmh"].fillna(assumed.mask(by_rate))


def _read_lines(source: LayerSettings, settings: TransportSettings, findings: Findings) -> _Layer:
    as_it_is = settings.conventions == "disruptsc" or source.mode == "transfer"
    found = read_line_features(source, findings, as_it_is=as_it_is)
    layer = _Layer(source, found, findings, to_scale=not as_it_is)
    is_road = (layer.lines["mode"] == "road").to_numpy()
    by_tags = found.published and not (source.unpaved or source.columns.surface)
    if is_road.any() and (surface := layer.columns.get("surface")) and not by_tags:
        stated = is_road & (words_of(surface.values) != "").to_numpy() | (is_road & bool(source.unpaved))
        layer.lines.loc[stated, "unpaved"] = replace(surface, values=surface.values[stated]).unpaved(source.unpaved)
    elif source.unpaved:
        findings.add("error", "`unpaved` needs mode road and a surface column.", file=source.path)
    if source.classes and (column := layer.column(source.classes.column, required=True)):
        apply_classes(layer.lines, column, source.classes)
    if flags := layer.columns.get("detour_only"):
        layer.lines["detour_only"] |= flags.flags()
    layer.lines["detour_only"] |= source.detour_only
    _set_speeds_by_class(layer.lines, settings)
    if settings.split_crossings:
        layer.lines["level"] = _levels(layer)
    if settings.conventions == "disruptsc" and (special := layer.column("special")):
        add_border_charges(layer.lines, special.marks(), settings)
    if settings.multimodes and source.mode == "transfer":
        if not (multimodes := layer.column("multimodes")):
            raise refusal("There is no column 'multimodes'.", file=source.path, remedy="Add it, as in roads-maritime.")
        set_transfer_charges(layer.lines, multimodes.marks(), settings)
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
    keys = {"layer": source.layer, "crs": source.crs, "encoding": source.encoding}
    features = read_features(source.path, geometry="place", findings=findings, key=source.columns.id or "id", **keys)
    layer = _Layer(source, Features(rows_where(features, source.where, source.path)), findings, to_scale=False)
    del layer.lines["class_kmh"]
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
        for name, (_, values) in zip(
            apart_from(EDGE_COLUMNS | OPTIONAL_EDGE_COLUMNS, table.columns), table.items(), strict=True
        ):
            name = spelling.setdefault(name.casefold(), name)
            parts.setdefault(name, []).append(values.set_axis(pd.RangeIndex(start, start + len(table))))
        start += len(table)
    rows = pd.RangeIndex(start)
    check_limit("table_cells", start * len(parts), "The columns of the line layers")
    return pd.DataFrame({name: _one_type(values, rows) for name, values in parts.items()}, index=rows)


def read_transport(settings: TransportSettings, findings: Findings) -> TransportInputs:
    """Read every layer. If any has errors, they are added to `findings` and then raised together."""
    if not settings.layers:
        return TransportInputs(settings, pd.DataFrame(), pd.DataFrame(), {}, ())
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
    bridges = own.attempt(read_bridges, settings.bridges, own) if settings.bridges else None
    for item in own.items:
        findings.add(item.level, item.message, file=item.file, rows=item.rows, remedy=item.remedy)
    if own.errors:
        raise FindingsError(own.errors)
    orders = [layer.lines["line"].argsort(kind="stable") for layer in layers]
    tables = [layer.lines.iloc[order] for layer, order in zip(layers, orders, strict=True)]
    attributes = _source_columns([layer.attributes.iloc[order] for layer, order in zip(layers, orders, strict=True)])
    lines = pd.concat(tables, ignore_index=True)
    terminals = {mode: lines.index[lines.pop(f"serves_{mode}").eq(True)] for mode in modes if settings.terminals}
    for name in lines.columns.intersection(list(OPTIONAL_EDGE_COLUMNS)):
        attributes[name] = lines.pop(name)
    paths = [source.path for source in (*layers, settings.bridges) if source]
    files: dict[Path, None] = dict.fromkeys(file for path in paths for file in source_files(path))
    return TransportInputs(settings, lines, attributes, terminals, tuple(files), bridges)
