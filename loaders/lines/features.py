"""The lines of a file that can be used today: those that `where` picks, less what their tags or status rule out."""

from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from graphsim.antimeridian import wrap
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.columns import find_column
from graphsim.loaders.geofiles import read_features
from graphsim.loaders.osm import exports, tags
from graphsim.loaders.osm.extracts import extract_format, read_extract
from graphsim.loaders.osm.links import Segments
from graphsim.loaders.osm.overture import is_overture, overture_ways
from graphsim.loaders.osm.ways import Ways, usable_lines
from graphsim.loaders.where import rows_where
from graphsim.loaders.words import words_of
from graphsim.settings.transport import LayerSettings

_ARCTIC = r"(north[- ]?(east|west))( passage)?|northern sea route|transpolar( sea route)?|nwp|nep|nsr"
_ARCTIC_LATITUDE = 60
_ENTRANCE_SHARE = 0.1


@dataclass(frozen=True)
class Features:
    table: gpd.GeoDataFrame
    """Indexed by the row in the file, or the id of the way. The stretches of an Overture segment share theirs."""
    implied: pd.DataFrame | None = None
    """What OpenStreetMap's tags imply, row for row, as `usable_lines` gives it."""
    mode: str = ""
    """The mode that the tags were read for."""
    published: bool = False
    """Whether they are ways as published, which meet exactly where they should and whose tags may hold anything."""


def read_line_features(source: LayerSettings, findings: Findings, *, as_it_is: bool) -> Features:
    """With `as_it_is`, only `where` leaves rows out."""
    path, named = source.path, [*source.where, *(name for _, name in source.columns if isinstance(name, str))]
    named += [source.classes.column] if source.classes else []
    published = mixed = bool(extract_format(path))
    if published:
        _refuse_idle_keys(source)
        table = read_extract(path, named, findings, for_trucks=source.mode == "road")
    else:
        keys = {"layer": source.layer, "crs": source.crs, "encoding": source.encoding}
        table = read_features(path, geometry="line", findings=findings, key=source.columns.id or "id", **keys)
        if as_it_is:
            return Features(rows_where(table, source.where, path))
        if source.osm and is_overture(table):
            table, published, mixed = overture_ways(table, path), True, True
        elif source.osm:
            published, mixed = exports.has_ids(table), exports.holds_other_things(table)
            table = exports.with_other_tags(table, named)
    table = rows_where(table, source.where, path, {*tags.ROAD_KMH, *tags.RAILWAYS} if published else ())
    table = _without_arctic_passages(_in_use(table, source, findings), source, findings)
    if not source.osm or source.mode not in ("road", "rail"):
        return Features(table)
    return _by_their_tags(table, source, findings, published=published, mixed=mixed)


def _refuse_idle_keys(source: LayerSettings) -> None:
    idle = [key for key in ("layer", "crs", "encoding") if getattr(source, key)] + ["osm: false"] * (not source.osm)
    if idle:
        raise refusal(f"`{idle[0]}` has no effect on an extract.", file=source.path, remedy="Leave it out.")
    if source.mode not in ("road", "rail"):
        remedy = "Give `mode: road`, which has the ferries too, or `mode: rail`."
        raise refusal(f"An extract gives no lines of mode {source.mode}.", file=source.path, remedy=remedy)


def _by_their_tags(
    table: gpd.GeoDataFrame, source: LayerSettings, findings: Findings, *, published: bool, mixed: bool
) -> Features:
    found = exports.tags_of(table, source.path, published=published)
    classed = "highway" in found or "railway" in found
    ferries = published and "route" in found
    if not (classed or ferries) and "junction" not in found and "maxspeed" not in found:
        return Features(table)
    mode = source.mode
    if "mode" not in source.model_fields_set and "railway" in found and "highway" not in found and not ferries:
        mode = "rail"
        findings.add("repair", "It holds railways and no roads, so its mode is rail.", file=source.path)
    # A file of several modes leaves the class of a canal or a railway empty.
    has_modes = (
        source.columns.mode is not False and _words(table, source.columns.mode or "mode", source.path) is not None
    )
    mixed = mixed and (classed or ferries) and not has_modes
    ways = Ways(found, table.geometry.to_numpy(), source.path, mode, mixed, published, source.columns.oneway is False)
    implied = usable_lines(ways, findings)
    kept = table.iloc[implied.index].set_geometry(implied.pop("geometry").to_numpy(), crs=table.crs)
    unused = kept.columns[kept.isna().all()] if extract_format(source.path) else []
    return Features(kept.drop(columns=unused), implied, mode, published and (classed or ferries))


def _words(table: pd.DataFrame, name: str, file: Path) -> pd.Series | None:
    column = find_column(table.columns, name, file=file, required=False)
    return None if column is None else words_of(table[column])


def _left_out(
    table: gpd.GeoDataFrame, words: pd.Series, dropped: pd.Series, message: str, file: Path, findings: Findings
) -> gpd.GeoDataFrame:
    """The other rows. A layer that holds nothing else was given on purpose, and stays whole."""
    if not dropped.any() or dropped.all():
        return table
    km = pd.Series(Segments(table.geometry.to_numpy()[dropped]).lengths()).groupby(words[dropped].to_numpy()).sum()
    kinds = listing(f"{name} {total:,.1f} km" for name, total in km.items())
    findings.add("repair", message.format(kinds=kinds), file=file, rows=table.index[dropped])
    return table[~dropped]


def _in_use(table: gpd.GeoDataFrame, source: LayerSettings, findings: Findings) -> gpd.GeoDataFrame:
    status = None if "status" in map(str.casefold, source.where) else _words(table, "status", source.path)
    if status is None:
        return table
    idle = status.str.replace(" ", "_").isin(tags.NOT_IN_USE)
    message = "Lines whose status is not in use were left out, unless `where` lists it: {kinds}."
    return _left_out(table, status, idle, message, source.path, findings)


def _without_arctic_passages(table: gpd.GeoDataFrame, source: LayerSettings, findings: Findings) -> gpd.GeoDataFrame:
    for name in ("pass", "passage", "name")[: 2 + (source.mode == "sea")]:
        if source.arctic or (words := _words(table, name, source.path)) is None:
            continue
        seasonal = words.str.fullmatch(_ARCTIC)
        if np.nanmax(shapely.bounds(table.geometry.to_numpy()[seasonal])[:, 3], initial=0) > _ARCTIC_LATITUDE:
            message = (
                "Arctic passages, which ice shuts for most of the year, are closed without `arctic: true`: {kinds}."
            )
            others = _left_out(table, words, seasonal, message, source.path, findings)
            if len(others) < len(table):
                table = pd.concat([others, _entrances(table[seasonal], others)]).sort_index()
    return table


def _entrances(passages: gpd.GeoDataFrame, others: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A dead end where each passage leaves the other lanes, so that a map shows it and a selector can name it."""
    lanes = shapely.STRtree(others.geometry.to_numpy())
    xy, owner = shapely.get_coordinates(passages.geometry.to_numpy(), return_index=True)
    meeting = np.unique(lanes.query(shapely.points(xy), predicate="intersects")[0])
    rows, first = np.unique(owner[meeting], return_index=True)
    start = meeting[first]
    onward = np.where(np.append(owner, -1)[start + 1] == rows, start + 1, start - 1)
    tips = xy[start] + _ENTRANCE_SHARE * wrap(xy[onward] - xy[start])
    return passages.iloc[rows].set_geometry(shapely.linestrings(np.stack([xy[start], tips], axis=1)), crs=passages.crs)
