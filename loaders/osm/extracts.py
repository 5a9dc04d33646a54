"""The ways of an OpenStreetMap extract, with their tags as columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from graphsim.findings import Findings, refusal
from graphsim.limits import check_limit
from graphsim.loaders.osm.tags import ACCESS_TAGS, MINOR_ROADS, NO_ROADS, SHUT, TAGS, access
from graphsim.loaders.paths import require_file

_FORMATS = {".pbf": "pbf", ".osm": "osm", ".osm.bz2": "osm.bz2", ".osm.gz": "osm.gz"}
_BARRIERS = ("bollard", "block", "jersey_barrier", "cycle_barrier", "debris", "stile", "turnstile", "kissing_gate")
_BATCH = 50_000
_AGAIN = "Get a whole copy of the extract."


def extract_format(path: Path) -> str | None:
    """Osmium's name for the format of an extract; None for any other file."""
    return next((name for ending, name in _FORMATS.items() if path.name.lower().endswith(ending)), None)


def read_extract(path: Path, more_tags: Iterable[str], findings: Findings, *, for_trucks: bool) -> gpd.GeoDataFrame:
    """The ways with `highway` or `railway`, and the ferries, indexed by their id. Only tags that occur are columns."""
    require_file(path)
    check_limit("extract_mb", path.stat().st_size / 1e6, path)
    reader = _Reader(path, list(dict.fromkeys([*TAGS, *(tag for tag in more_tags if tag not in ("id", "geometry"))])))
    try:
        batches = list(reader.batches())
    except (RuntimeError, UnicodeError) as error:
        raise refusal(f"It could not be read as an OpenStreetMap extract: {error}.", file=path, remedy=_AGAIN) from None
    ways = pd.concat(batches)
    if ways.index.has_duplicates:
        remedy = "Give an extract of one day, as `osmium time-filter` makes."
        raise refusal(
            "It holds several versions of a way.", file=path, rows=ways.index[ways.index.duplicated()], remedy=remedy
        )
    if made_up := [way for way in reader.incomplete if way < 0]:
        remedy = "Number them with `osmium renumber`, or draw new lines in a layer of their own."
        raise refusal(
            "These ways were drawn in an editor, and have no ids yet.", file=path, rows=made_up, remedy=remedy
        )
    ways = ways[ways["geometry"].notna()].dropna(axis=1, how="all")
    if ways.empty:
        remedy = "Give an extract with its nodes, sorted as `osmium sort` does."
        raise refusal("It holds no road, railway or ferry whose nodes it also holds.", file=path, remedy=remedy)
    if reader.incomplete:
        message = f"Ways were cut where the extract lacks their nodes: {len(reader.incomplete):,}."
        findings.add("repair", message, file=path, rows=reader.incomplete)
    ways.insert(0, "id", ways.index)
    ways["geometry"] = _cut_at_barriers(ways, reader.barriers if for_trucks else [], path, findings)
    return gpd.GeoDataFrame(ways, crs="EPSG:4326")


class _Reader:
    def __init__(self, path: Path, tags: Sequence[str]) -> None:
        self.path = path
        self.tags = tags
        self.barriers: list[complex] = []
        self.incomplete: list[int] = []
        self._ways = 0
        self._vertices = 0

    def _objects(self) -> Iterator[Any]:
        import osmium

        kind = extract_format(self.path) or ""
        file = osmium.io.File(str(self.path.absolute()), kind)
        locations = osmium.NodeLocationsForWays(osmium.index.create_map("flex_mem"))
        locations.ignore_errors()
        if kind != "pbf":
            # Overpass writes the ways before their nodes.
            with osmium.io.Reader(file, osmium.osm.NODE) as nodes:
                osmium.apply(nodes, locations)
        barriers = osmium.filter.TagFilter(*(("barrier", value) for value in _BARRIERS))
        barriers.enable_for(osmium.osm.NODE)
        ways = osmium.filter.KeyFilter("highway", "railway", "route")
        ways.enable_for(osmium.osm.WAY)
        objects = osmium.FileProcessor(file, osmium.osm.NODE | osmium.osm.WAY)
        return iter(objects.with_filter(locations).with_filter(barriers).with_filter(ways))

    def batches(self) -> Iterator[pd.DataFrame]:
        import osmium

        as_line = osmium.geom.WKBFactory().create_linestring
        no_roads = frozenset(NO_ROADS)
        untagged = (None,) * (len(self.tags) - 1)
        ids, shapes, rows = [], [], []
        for item in self._objects():
            tag = item.tags.get
            if item.is_node():
                if access(next(filter(None, map(tag, ACCESS_TAGS[:-1])), "no")) == SHUT:
                    self.barriers.append(complex(item.lon, item.lat))
                continue
            try:
                shapes.append(bytes.fromhex(as_line(item)))
            except (osmium.InvalidLocationError, RuntimeError):
                shapes.append(self._located_parts(item))
            ids.append(item.id)
            # Half the ways are paths, of which only the class and the length are reported.
            kind = tag("highway")
            rows.append((kind, *untagged) if kind in no_roads and not tag("railway") else tuple(map(tag, self.tags)))
            if len(ids) == _BATCH:
                yield self._batch(ids, shapes, rows)
                ids, shapes, rows = [], [], []
        yield self._batch(ids, shapes, rows)

    def _located_parts(self, way: Any) -> Any:
        runs = [
            [(node.lon, node.lat) for node in nodes] if located else []
            for located, nodes in groupby(way.nodes, lambda node: node.location.valid())
        ]
        if not all(runs):
            self.incomplete.append(way.id)
        parts = [run for run in runs if len(set(run)) > 1]
        return shapely.MultiLineString(parts).wkb if parts else None

    def _batch(self, ids: list[int], shapes: list[Any], rows: list[tuple[Any, ...]]) -> pd.DataFrame:
        lines = shapely.from_wkb(np.array(shapes, object))
        self._ways += len(ids)
        self._vertices += int(shapely.get_num_coordinates(lines).sum())
        check_limit("features", self._ways, self.path)
        check_limit("vertices", self._vertices, self.path)
        cells = np.array(rows, object).reshape(len(rows), len(self.tags)).T
        columns = {
            tag: pd.array(pa.array(column, pa.large_string()), "str")
            for tag, column in zip(self.tags, cells, strict=True)
        }
        table = pd.DataFrame(columns | {"geometry": lines}, pd.Index(ids, dtype="int64"))
        return table[table["highway"].notna() | table["railway"].notna() | (table["route"] == "ferry")]


def _cut_at_barriers(ways: pd.DataFrame, barriers: list[complex], path: Path, findings: Findings) -> Any:
    """Minor roads without the segments beside a bollard. On a main road, one stands beside the carriageway."""
    shapes = ways["geometry"].to_numpy(copy=True)
    minor = np.flatnonzero(ways["highway"].isin(MINOR_ROADS)) if "highway" in ways and barriers else np.empty(0, int)
    parts, owner = shapely.get_parts(shapes[minor], return_index=True)
    xy, part = shapely.get_coordinates(parts, return_index=True)
    blocked = np.isin(xy[:, 0].round(7), np.real(barriers).round(7))
    blocked[blocked] = np.isin((xy[blocked] @ [1, 1j]).round(7), np.round(barriers, 7))
    cut = np.unique(owner[part[blocked]])
    for way in cut.tolist():
        own = np.arange(*np.searchsorted(part, np.searchsorted(owner, [way, way + 1])))
        free = own[~blocked[own]]
        runs = np.split(xy[free], np.flatnonzero((np.diff(free) > 1) | (np.diff(part[free]) > 0)) + 1)
        shapes[minor[way]] = shapely.MultiLineString([run for run in runs if len(run) > 1])
    if len(cut):
        message = f"Minor roads were cut at a bollard or another fixed barrier: {len(cut):,}."
        findings.add("repair", message, file=path, rows=ways.index[minor[cut]])
    return shapes
