"""What OpenStreetMap's tags mean for a truck or a goods train."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

# A loaded truck's km/h where no limit is tagged. These are assumptions.
ROAD_KMH = {
    "motorway": 85,
    "trunk": 70,
    "primary": 60,
    "secondary": 50,
    "tertiary": 40,
    "motorway_link": 50,
    "trunk_link": 45,
    "primary_link": 40,
    "secondary_link": 35,
    "tertiary_link": 30,
    "unclassified": 30,
    "road": 30,
    "residential": 20,
    "living_street": 10,
    "service": 15,
    "track": 15,
    "ferry": 20,
}
MINOR_ROADS = ("unclassified", "road", "residential", "living_street", "service", "track")
DETOUR_ROADS = ("service", "track")
# A line that is tagged as a crossing or a turntable is a piece of track.
RAILWAYS = ("rail", "narrow_gauge", "crossing", "level_crossing", "railway_crossing", "turntable")
NOT_IN_USE = (
    *("construction", "under_construction", "proposed", "planned", "abandoned", "disused", "razed", "dismantled"),
    *("demolished", "removed", "impassable"),
)
NO_ROADS = (
    *("footway", "path", "steps", "cycleway", "bridleway", "pedestrian", "corridor", "platform", "elevator"),
    *("busway", "bus_guideway", "raceway", "escape", "via_ferrata", "rest_area", "services", "bus_stop", "sidewalk"),
    *("crossing", "emergency_bay", "ladder", *NOT_IN_USE),
)
NO_RAILWAYS = (
    *("tram", "subway", "light_rail", "monorail", "funicular", "miniature", "miniature_railway", "preserved", "rack"),
    *("platform", "platform_edge", "station", "drag_lift", "chair_lift", "cable_car", "gondola"),
    *NOT_IN_USE,
)
ACCESS_TAGS = ("hgv", "motorcar", "motor_vehicle", "vehicle", "access")
"""From the most specific, which holds."""
TAGS = (
    *("highway", "railway", "route", "ferry", "name", "ref", "oneway", "junction", "maxspeed", "maxspeed:hgv"),
    *("surface", "tracktype", "smoothness", "bridge", "tunnel", "layer", "service", "usage", "area", "duration"),
    *("maxweight", "maxheight", "disused", "abandoned", "construction", "impassable", "ice_road", "winter_road"),
    *ACCESS_TAGS,
)
OPEN, LOCAL, PRIVATE, SHUT = range(4)
_ACCESS = {
    **dict.fromkeys(("destination", "delivery", "discouraged", "local"), LOCAL),
    **dict.fromkeys(("private", "permit", "customers", "residents", "restricted", "license", "employees"), PRIVATE),
    **dict.fromkeys(("no", "false", "agricultural", "forestry", "military", "emergency", "psv", "bus"), SHUT),
}
_KMH_PER_UNIT = {"": 1.0, "km/h": 1.0, "kmh": 1.0, "kph": 1.0, "mph": 1.609344, "knots": 1.852}
_KMH_OF_WORDS = {"walk": 6.0, "living_street": 10.0, "bicycle_road": 30.0, "urban": 50.0}
_NO_FIXED_LIMIT = ("signals", "variable", "unlimited", "national", "implicit", "default", "unknown", "no", "none")
_TONS_PER_UNIT = {"": 1.0, "t": 1.0, "kg": 0.001, "st": 0.907, "lt": 1.016, "lbs": 0.000454, "lb": 0.000454}
_AMOUNT = re.compile(r"(\d+(?:[.,]\d+)?)\s*([a-z/]*)")


def by_value(words: pd.Series, meaning: Callable[[str], Any]) -> Any:
    """The meaning of each word of a column, which has few distinct ones."""
    codes, distinct = pd.factorize(words)
    return np.array([meaning(word) for word in distinct.tolist()])[codes]


def values_of(word: str) -> list[str]:
    """OpenStreetMap joins values with `;`, and those of lanes with `|`. OSMnx writes a list."""
    is_list = word.startswith(("[", "("))
    parts = re.split("[;|,]" if is_list else "[;|]", re.sub(r"^\(\d+:|[\[\]()]", "", word) if is_list else word)
    return [part.strip().strip("'\"") if is_list else part.strip() for part in parts]


def access(word: str) -> int:
    return min(_ACCESS.get(value, OPEN) for value in values_of(word))


def _amount(value: str, units: dict[str, float]) -> float:
    found = _AMOUNT.fullmatch(value)
    return float(found[1].replace(",", ".")) * units.get(found[2], np.nan) if found else np.nan


def _least(amounts: list[float]) -> float:
    return min((amount for amount in amounts if amount > 0), default=np.nan)


def _one_limit(value: str) -> float | None:
    if zone := re.fullmatch(r"([a-z]{2})(?:-\w+)?:([\w:]+)", value):
        if number := re.fullmatch(r"(?:zone|urban)?:?(\d+)", zone[2]):
            return float(number[1]) * _KMH_PER_UNIT["mph" if zone[1] in ("gb", "uk", "us") else ""]
        return _KMH_OF_WORDS.get(zone[2], np.nan)
    if value in _KMH_OF_WORDS or value in _NO_FIXED_LIMIT:
        return _KMH_OF_WORDS.get(value, np.nan)
    return None if np.isnan(kmh := _amount(value, _KMH_PER_UNIT)) else kmh


def is_speed_limit(word: str) -> bool:
    """Whether `maxspeed` can be written so."""
    return all(_one_limit(value) is not None for value in values_of(word))


def limit_kmh(word: str) -> float:
    """The lowest limit in a `maxspeed`; NaN if it gives no number, or one that no sign shows."""
    kmh = _least([_one_limit(value) or np.nan for value in values_of(word)])
    return kmh if 1 <= kmh <= 600 else np.nan


def limit_tons(word: str) -> float:
    return _least([_amount(value, _TONS_PER_UNIT) for value in values_of(word)])


def limit_metres(word: str) -> float:
    if feet := re.fullmatch(r"(\d+)'\s*(?:(\d+)\")?", word):
        return 0.3048 * int(feet[1]) + 0.0254 * int(feet[2] or 0)
    return _least([_amount(value, {"": 1.0, "m": 1.0, "ft": 0.3048}) for value in values_of(word)])


def duration_hours(word: str) -> float:
    """From `mm`, `hh:mm`, `hh:mm:ss` or `PT1H30M`."""
    forms = r"(\d+):(\d\d)(?::\d\d)?", r"()(\d+)", r"pt(?:(\d+)h)?(?:(\d+)m)?"
    found = next(filter(None, (re.fullmatch(form, word) for form in forms)), None)
    return (int(found[1] or 0) + int(found[2] or 0) / 60 or np.nan) if found else np.nan
