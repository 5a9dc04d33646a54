"""From tagged ways to the lines that a truck or a goods train can use today."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphsim.antimeridian import Geometries
from graphsim.arrays import Flags, Floats
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.osm import tags as osm
from graphsim.loaders.osm.links import Junctions, Segments
from graphsim.loaders.osm.tags import by_value
from graphsim.loaders.words import DIRECTIONS, NO, UNPAVED

_LIGHTEST_TRUCK_TONS = 7.5
_LOWEST_TRUCK_METRES = 3.0
_FASTEST_KMH = {"road": 90.0, "rail": 100.0}
_FERRY_KMH = (1.0, 80.0)
_BOARDING_HOURS = 0.5
_SLOW_KMH = 20
_MOST_ROWS = 10_000
_YARDS = ("driveway", "parking_aisle", "drive-through", "emergency_access")
_PRIVATE, _YARD = "private", "driveways and car parks"


@dataclass(frozen=True)
class Ways:
    tags: pd.DataFrame
    """As `tags_of` gives them."""
    shapes: Geometries
    file: Path
    mode: str
    mixed: bool
    """Whether a row with no class is something else, rather than a line of the layer's mode."""
    published: bool
    """Whether no gap in them is a slip of the hand."""
    two_way: bool
    """Whether the user has switched one-way rules off."""

    @property
    def key(self) -> str:
        return "railway" if self.mode == "rail" else "highway"

    def tag(self, name: str) -> pd.Series:
        return self.tags[name] if name in self.tags else pd.Series("", self.tags.index, dtype="str")

    def has(self, name: str, *values: str) -> Flags:
        return np.asarray(by_value(self.tag(name), lambda word: not set(values).isdisjoint(osm.values_of(word))), bool)

    def marked(self, name: str) -> Flags:
        return ~np.asarray(self.tag(name).isin(["", "f", "building_passage", *NO]))


def usable_lines(ways: Ways, findings: Findings) -> pd.DataFrame:
    """A row for each way that is kept, indexed by its position, with what its tags imply.

    `limit_kmh` comes from the way's own tags, and `class_kmh` from its class. `oneway` is 1, -1 or 0.
    """
    kind, km = _classes(ways), Segments(ways.shapes).lengths()
    permit = _access(ways)
    reason = _reasons(ways, kind, permit).mask(km == 0, "of no length")
    direction, shapes = _directions(ways, kind), ways.shapes
    lesser = _is_lesser(ways, kind, permit)
    if ways.key in ways.tags:
        shapes, needed, stranded = _linked(ways, kind, reason, lesser, direction, findings)
        reason = reason.mask(needed, "").mask(stranded & ways.published, "lesser ways that lead to no other")
        lesser = lesser & ~needed
    kept = np.asarray(reason == "")
    _report(ways, reason[~kept], km[~kept], findings, any_kept=bool(kept.any()))
    ferry = np.asarray(kind == "ferry")
    unpaved = _unpaved(ways, kind)
    limit = _limits(ways, ferry, km)
    lines = {
        "oneway": direction,
        # On gravel it is the surface that sets the pace, and not the sign.
        "limit_kmh": np.where(unpaved & (limit > _SLOW_KMH), np.nan, limit),
        "class_kmh": kind.map(osm.ROAD_KMH).to_numpy(np.float64),
        "unpaved": unpaved,
        "detour_only": lesser & (kept & ~lesser).any(),
        "ferry": ferry,
        "delay_hours": _BOARDING_HOURS * ferry,
        "geometry": shapes,
    }
    return pd.DataFrame(lines)[kept]


def _classes(ways: Ways) -> pd.Series:
    kind = ways.tag(ways.key)
    if ways.mode == "rail":
        return kind
    return kind.mask(ways.has("route", "ferry") & ~kind.isin(osm.NO_ROADS) & (ways.tag("railway") == ""), "ferry")


def _access(ways: Ways) -> Any:
    stated = ways.tag("")
    for name in osm.ACCESS_TAGS if ways.mode == "road" and ways.key in ways.tags else ():
        stated = stated.mask(stated == "", ways.tag(name))
    return by_value(stated, osm.access)


def _reasons(ways: Ways, kind: pd.Series, permit: Any) -> pd.Series:
    """Why each way is left out; empty if it is kept. Of several reasons, the last one here is given."""
    reason = ways.tag("")
    if ways.key not in ways.tags and not ways.mixed:
        return reason
    if ways.mode == "road":
        reason = reason.mask(ways.has("service", *_YARDS) & (kind == "service"), _YARD)
        reason = reason.mask(permit == osm.PRIVATE, _PRIVATE)
        too_light = by_value(ways.tag("maxweight"), osm.limit_tons) < _LIGHTEST_TRUCK_TONS
        too_low = by_value(ways.tag("maxheight"), osm.limit_metres) < _LOWEST_TRUCK_METRES
        on_foot = ways.has("ferry", *osm.NO_ROADS)
        reason = reason.mask((permit == osm.SHUT) | too_light | too_low | on_foot, "closed to trucks")
    else:
        reason = reason.mask(ways.has("usage", "tourism", "test"), "for visitors or tests")
    idle = [ways.has(name, "yes", "true", "1") for name in ("disused", "abandoned", "construction", "impassable")]
    reason = reason.mask(np.any([*idle, ways.has("smoothness", "impassable")], axis=0), "not in use")
    reason = reason.mask(ways.has("area", "yes", "true"), "outlines of areas")
    reason = reason.mask(~kind.isin(["", *(osm.RAILWAYS if ways.mode == "rail" else osm.ROAD_KMH)]), kind)
    if ways.mixed:
        other = "highway" if ways.mode == "rail" else "railway"
        reason = reason.mask(kind == "", "other lines")
        reason = reason.mask(
            (kind == "") & (ways.tag(other) != ""), "roads and paths" if other == "highway" else "railways"
        )
    return reason


def _is_lesser(ways: Ways, kind: pd.Series, permit: Any) -> Flags:
    if ways.mode == "rail":
        return ways.has("service", "siding", "yard", "spur", "crossover")
    seasonal = ways.marked("ice_road") | ways.marked("winter_road")
    return np.asarray(kind.isin(osm.DETOUR_ROADS) | (permit == osm.LOCAL) | seasonal)


def _directions(ways: Ways, kind: pd.Series) -> Floats:
    implied = ways.has("junction", "roundabout", "circular") | np.asarray(kind == "motorway")
    stated = ways.tag("oneway")
    direction = np.where(stated == "", implied, stated.map(DIRECTIONS).fillna(0)).astype(np.float64)
    return np.zeros(len(direction)) if ways.two_way else np.asarray(direction)


def _linked(
    ways: Ways, kind: pd.Series, reason: pd.Series, lesser: Flags, direction: Floats, findings: Findings
) -> tuple[Geometries, Flags, Flags]:
    """The shapes; the lesser or private ways that make a link which nothing else makes; and those that lead nowhere."""
    rows = np.flatnonzero(reason.isin(("", _PRIVATE, _YARD)))
    shapes = ways.shapes.copy()
    needed, stranded = np.zeros((2, len(reason)), np.bool_)
    bridge, tunnel = ways.marked("bridge")[rows], ways.marked("tunnel")[rows]
    graph = Junctions(shapes[rows])
    if (bridge | tunnel).any():
        level = pd.factorize(
            ways.tag("layer").iloc[rows].replace("0", "") + np.where(bridge, "b", np.where(tunnel, "t", ""))
        )[0]
        shapes[rows], moved = graph.over_or_under(level, bridge | tunnel)
        graph = Junctions(shapes[rows]) if len(moved) else graph
    is_open, is_ferry = np.asarray(reason.iloc[rows] == ""), np.asarray(kind.iloc[rows] == "ferry")
    through = is_open & ~lesser[rows]
    if through.any() and not through.all():
        # The gate of a port is open to those who take its ferry.
        found = graph.landings(through & is_ferry, through & ~is_ferry, ~through & ~is_ferry, direction[rows])
        found |= graph.only_links(through | found, is_open & ~through & ~found, direction[rows])
        needed[rows] = found
        stranded[rows] = is_open & ~graph.joined_to(through, is_open | found)
    if needed.any():
        message = f"Lesser ways carry freight where they are the only link to a ferry or a line: {needed.sum():,}."
        findings.add("repair", message, file=ways.file, rows=ways.tags.index[needed])
    return shapes, needed, stranded


def _limits(ways: Ways, ferry: Flags, km: Floats) -> Floats:
    limit = np.fmin(*(by_value(ways.tag(name), osm.limit_kmh) for name in ("maxspeed", "maxspeed:hgv")))
    crossing = km / by_value(ways.tag("duration"), osm.duration_hours)
    crossing[(crossing < _FERRY_KMH[0]) | (crossing > _FERRY_KMH[1])] = np.nan
    return np.asarray(np.where(ferry, crossing, np.minimum(limit, _FASTEST_KMH[ways.mode])))


def _unpaved(ways: Ways, kind: pd.Series) -> Flags:
    rough_track = (kind == "track") & (ways.tag("surface") == "") & (ways.tag("tracktype") != "grade1")
    stated = by_value(ways.tag("surface"), lambda word: not set(re.split(r"\W+", word)).isdisjoint(UNPAVED))
    return np.asarray((stated | rough_track) & (kind != "ferry") & (ways.mode == "road"))


def _report(ways: Ways, reason: pd.Series, km: Floats, findings: Findings, *, any_kept: bool) -> None:
    totals = pd.Series(km).groupby(reason.to_numpy()).sum().sort_values(ascending=False, kind="stable")
    classes = listing((f"{name} {total:,.1f} km" for name, total in totals.items()), 30)
    vehicle = "goods train" if ways.mode == "rail" else "truck"
    if not any_kept:
        remedy = "Check the layer's `mode` and `where`. To take a layer's lines whatever their tags, give `osm: false`."
        raise refusal(f"It holds nothing that a {vehicle} can use, only: {classes}.", file=ways.file, remedy=remedy)
    if len(reason):
        message = f"Ways that no {vehicle} can use were left out, {totals.sum():,.1f} km in all: {classes}."
        findings.add("repair", message, file=ways.file, rows=reason.index[:_MOST_ROWS])
