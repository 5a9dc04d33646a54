"""Overture's segments as ways with OpenStreetMap's tags. A rule may hold for a stretch only, and then it is cut."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import shapely

from graphsim.findings import refusal

_Rule = dict[str, Any]
_RULES = ("access_restrictions", "road_flags", "rail_flags", "road_surface", "speed_limits", "level_rules")
_TRUCKS = {"vehicle", "motor_vehicle", "truck", "hgv"}
_RAILWAYS = {"standard_gauge": "rail", "broad_gauge": "rail", "unknown": "rail"}
_FLAGS = {"is_bridge": "bridge", "is_tunnel": "tunnel", "is_under_construction": "construction"}
_FLAGS |= {"is_abandoned": "abandoned", "is_disused": "disused"}
_LIMITS = {"weight": "maxweight", "height": "maxheight"}
_PER_UNIT = {"in": 0.0254, "ft": 0.3048, "cm": 0.01, "kg": 0.001, "lb": 0.000454, "st": 0.907, "lt": 1.016}
_AT_A_VERTEX_M = 0.5
_ELLIPSOID = pyproj.Geod(ellps="WGS84")


def is_overture(table: pd.DataFrame) -> bool:
    return {"subtype", "class"} <= set(table.columns) and not {"connectors", *_RULES}.isdisjoint(table.columns)


def overture_ways(segments: gpd.GeoDataFrame, file: Path) -> gpd.GeoDataFrame:
    """A row for each stretch, under the index of its segment. Columns that hold lists are replaced by tags."""
    columns = [name for name in (*_RULES, "names", "routes", "subtype", "class", "subclass") if name in segments]
    rows, ways = [], []
    cells = zip(*(segments[name].tolist() for name in columns), strict=True)
    for row, (shape, values) in enumerate(zip(segments.geometry.to_numpy(), cells, strict=True)):
        try:
            stretches = _stretches(shape, {name: _plain(value) for name, value in zip(columns, values, strict=True)})
        except (ValueError, TypeError, AttributeError, LookupError):
            remedy = "Give the GeoParquet or GeoJSON file as Overture publishes it."
            raise refusal(
                "The rules of this segment cannot be read.", file=file, rows=[segments.index[row]], remedy=remedy
            ) from None
        rows += [row] * len(stretches)
        ways += stretches
    tags = pd.DataFrame(ways, segments.index[rows])
    nested = {*_RULES, "names", "routes", "connectors", "sources", "bbox", *tags.columns}
    own = [name for name in segments.columns if name not in nested and segments[name].dtype != object]
    return gpd.GeoDataFrame(pd.concat([segments[own].iloc[rows], tags], axis=1), crs=segments.crs)


def _plain(value: Any) -> Any:
    """A cell of GeoParquet holds arrays, and one of other formats JSON."""
    if isinstance(value, str):
        return json.loads(value) if value.startswith(("[", "{")) else value
    return _items(value) if isinstance(value, np.ndarray | list) else value if isinstance(value, dict) else None


def _items(values: Any) -> list[Any]:
    return [] if values is None else list(values)


def _stretches(shape: Any, segment: dict[str, Any]) -> list[dict[str, Any]]:
    rules = [(name, rule, _items(rule.get("between")) or [0, 1]) for name in _RULES for rule in segment.get(name) or ()]
    marks = sorted({0.0, 1.0, *(float(mark) for _, _, between in rules for mark in between)})
    spans: list[tuple[float, dict[str, Any]]] = []
    for start, end in pairwise(marks):
        holding = [(name, rule) for name, rule, (first, last) in rules if first <= start and end <= last]
        tags = _tags(segment, holding)
        if not spans or spans[-1][1] != tags:
            spans.append((start, tags))
    shapes = [shape] if len(spans) == 1 else _cut(shape, [start for start, _ in spans[1:]])
    return [tags | {"geometry": part} for (_, tags), part in zip(spans, shapes, strict=True) if part is not None]


def _tags(segment: dict[str, Any], rules: list[tuple[str, _Rule]]) -> dict[str, Any]:
    kind, subclass = segment["class"] or "unknown", segment.get("subclass")
    tags = {
        "name": (segment.get("names") or {}).get("primary"),
        "ref": ";".join(dict.fromkeys(filter(None, (route.get("ref") for route in segment.get("routes") or ()))))
        or None,
        "service": subclass if kind == "service" else None,
    }
    if segment["subtype"] == "road":
        link = subclass == "link" and kind in ("motorway", "trunk", "primary", "secondary", "tertiary")
        tags["highway"] = "road" if kind == "unknown" else kind + "_link" * link
    elif segment["subtype"] == "rail":
        tags["railway"] = _RAILWAYS.get(kind, kind)
    else:
        tags["route"] = "ferry"
    for name, rule in rules:
        if name.endswith("_flags"):
            tags |= {_FLAGS[flag]: "yes" for flag in _items(rule.get("values")) if flag in _FLAGS}
        elif name == "speed_limits" and rule.get("max_speed") and _for_trucks(rule.get("when") or {}):
            tags["maxspeed"] = f"{rule['max_speed']['value']:g} {rule['max_speed']['unit']}"
        elif name in ("road_surface", "level_rules"):
            tags["surface" if name == "road_surface" else "layer"] = str(rule["value"]).removesuffix(".0")
    return tags | _access([rule for name, rule in rules if name == "access_restrictions"])


def _for_trucks(when: _Rule) -> bool:
    modes = _items(when.get("mode"))
    return not when.get("during") and (not modes or not _TRUCKS.isdisjoint(modes))


def _access(rules: list[_Rule]) -> dict[str, str]:
    """Of the rules that hold for a truck the last counts, but one for both directions opens no one-way street."""
    tags = {}
    denied = {"forward": False, "backward": False}
    for rule in rules:
        when, denies = rule.get("when") or {}, rule["access_type"] == "denied"
        if not _for_trucks(when):
            continue
        if sizes := _items(when.get("vehicle")):
            for size in sizes:
                if size["dimension"] in _LIMITS and size["comparison"].startswith("greater" if denies else "less"):
                    tags[_LIMITS[size["dimension"]]] = f"{size['value'] * _PER_UNIT.get(size.get('unit'), 1):.2f}"
        elif purposes := {*_items(when.get("using")), *_items(when.get("recognized"))}:
            if not denies and tags.get("access") != "destination":
                tags["access"] = "destination" if purposes & {"at_destination", "to_deliver"} else "private"
        elif when.get("heading"):
            denied[when["heading"]] = denies
        else:
            tags["access"] = "no" if denies else "yes"
    if all(denied.values()):
        tags["access"] = "no"
    return tags | {"oneway": "yes" if denied["backward"] else "-1" if denied["forward"] else "no"}


def _cut(shape: Any, shares: list[float]) -> list[Any]:
    """The parts of a line between shares of its length; None for one of no length."""
    xy = shapely.get_coordinates(shape)
    along = np.r_[0, np.cumsum(_ELLIPSOID.line_lengths(*xy.T.tolist()))]
    marks = np.array([0, *shares, 1]) * along[-1]
    nearest = along[np.abs(along - marks[:, None]).argmin(axis=1)]
    marks = np.where(np.abs(nearest - marks) < _AT_A_VERTEX_M, nearest, marks)
    parts = []
    for start, end in pairwise(marks):
        stops = np.r_[start, along[(along > start) & (along < end)], end]
        points = np.column_stack([np.interp(stops, along, axis) for axis in xy.T])
        parts.append(shapely.LineString(points) if end > start else None)
    return parts
