"""The maps of a hazard, as events from frequent to rare."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints
from graphsim.errors import listing, suggest
from graphsim.findings import Findings, FindingsError, refusal
from graphsim.in_memory import InMemory
from graphsim.loaders.columns import find_column
from graphsim.loaders.geofiles import read_features
from graphsim.loaders.geoformats import GEO_SUFFIXES
from graphsim.loaders.geoparts import source_files
from graphsim.loaders.numbers import parse_column
from graphsim.loaders.rasters import Raster, as_typed, is_value
from graphsim.loaders.tables import column_numbers
from graphsim.settings.hazard import Hazard, HazardMap
from graphsim.text import as_text, column_text

# DN and gridcode are what QGIS and ArcGIS call the value of a raster that they turn into polygons.
_A_DEPTH = re.compile(r"depth|^dn$|^gridcode$", re.IGNORECASE)
_NOT_A_DEPTH = re.compile(r"^(object|f|g)?id(_\d+)?$|_f?id$|^index$|area|leng|perim", re.IGNORECASE)
_FILLERS = (9999, 32767, 65535, 99999, 999999, 9999999, -999, -9999, -32767, -32768, -99999, -999999)
_METRES = {
    "dm|decimet(er|re)s?": 0.1,
    "cms?|centimet(er|re)s?": 0.01,
    "mm|millimet(er|re)s?": 0.001,
    "ft|feet|foot|us survey f(oo|ee)t|ftus": 0.3048,
    "in|inch|inches": 0.0254,
}
_LARGEST_VALUE = 1e9


@dataclass(frozen=True)
class Polygons:
    shapes: Any
    values: Floats
    """NaN where it is not known. On a map with no column of values, all are infinite."""


@dataclass(frozen=True)
class Event:
    name: str
    return_period: float | None
    source: HazardMap
    layer: Polygons | Raster


def is_polygon_map(source: HazardMap) -> bool:
    """Whether a map is a file of polygons rather than a raster. Keys that belong to the other kind are refused."""
    polygons = isinstance(source.path, InMemory) or source.path.suffix.lower() in GEO_SUFFIXES
    foreign = [
        key for key in (("band", "variable") if polygons else ("column", "where", "layer")) if getattr(source, key)
    ]
    if not polygons and isinstance(source.return_period, str):
        raise refusal("A raster has no columns.", file=source.path, remedy="Give its return_period in years.")
    if foreign:
        kind = "polygons" if polygons else "a raster"
        raise refusal(f"`{foreign[0]}` has no effect on {kind}.", file=source.path, remedy="Leave it out.")
    return polygons


def read_polygons(source: HazardMap, findings: Findings) -> pd.DataFrame:
    return read_features(source.path, geometry="polygon", findings=findings, layer=source.layer, crs=source.crs)


def event_of(source: HazardMap, layer: Polygons | Raster, return_period: float | None) -> Event:
    years = f"{return_period:.10g}-year" if return_period else None
    if isinstance(source.return_period, str):
        return Event(" ".join(filter(None, [source.name, years])), return_period, source, layer)
    return Event(source.name or years or source.path.stem, return_period, source, layer)


def polygon_events(source: HazardMap, features: pd.DataFrame, hazard: Hazard, findings: Findings) -> list[Event]:
    shapes, values = features.geometry.to_numpy(), _values(source, features, hazard, findings)
    if source.no_data_is_dry:
        values = np.where(np.isnan(values), -np.inf, values)
    if not isinstance(source.return_period, str):
        return [event_of(source, Polygons(shapes, values), source.return_period)]
    column = str(find_column(features.columns, source.return_period, file=source.path))
    periods = column_numbers(features, column, file=source.path, minimum=1)
    return [
        event_of(source, Polygons(shapes[periods == years], values[periods == years]), years)
        for years in np.unique(periods).tolist()
    ]


def _values(source: HazardMap, features: pd.DataFrame, hazard: Hazard, findings: Findings) -> Floats:
    if source.column is None:
        return _wet_or_dry(source, features, hazard, findings)
    column = str(find_column(features.columns, source.column, file=source.path))
    if features[column].dtype == np.float32:
        features = features.assign(**{column: as_typed(features[column].to_numpy())})
    if hazard.classes and features[column].dtype.kind not in "iuf":
        text = column_text(features[column])
        if source.no_data is not None:
            text = text.replace(f"{source.no_data:.10g}", "")
        return class_values(text, hazard, source.path)
    try:
        values = column_numbers(features, column, file=source.path, empty=np.nan)
    except FindingsError as error:
        hint = "Or, if these are classes, give each a number under `classes`, such as {dry: 0, low: 1, high: 2}."
        raise FindingsError(replace(item, remedy=f"{item.remedy} {hint}") for item in error.findings) from None
    return _recoded(_without_fillers(values, _FILLERS, source, hazard), source, "", hazard)


def _wet_or_dry(source: HazardMap, features: pd.DataFrame, hazard: Hazard, findings: Findings) -> Floats:
    """The values of a map for which no column is named."""
    others = [str(name) for name in features.columns if name != "geometry"]
    graded = hazard.threshold or hazard.classes or any(effect.at_least is not None for effect in hazard.effects)
    if graded or hazard.damage.rows or source.unit or source.no_data is not None or source.no_data_is_dry:
        remedy = f"Give the `column` that holds it. There are: {listing(others, 30) or 'none'}."
        raise refusal("The hazard's settings need a depth or class for each polygon.", file=source.path, remedy=remedy)
    telling = [name for name in others if name.casefold() not in map(str.casefold, source.where)]
    if len(depths := list(filter(_A_DEPTH.search, telling))) == 1:
        if len(dry := _perhaps_dry(features[depths[0]])):
            message = f"Polygons whose {depths[0]} is 0 or less were taken as dry: {len(dry):,}."
            findings.add("repair", message, file=source.path, rows=dry)
        return np.where(features.index.isin(dry), -np.inf, np.inf)
    for name in telling:
        if len(dry := _perhaps_dry(features[name])):
            raise refusal(
                f"These polygons may be dry: their {name} is {as_text(features[name][dry[0]])}.",
                file=source.path,
                rows=dry,
                remedy=f"Give {name} as the `column`. If it is no depth or class, list its values under `where`.",
            )
    return np.full(len(features), np.inf)


def _perhaps_dry(column: pd.Series) -> pd.Index:
    """The rows that a column would call dry, if it held depths or classes."""
    if _NOT_A_DEPTH.search(str(column.name)) or column.dtype.kind == "b":
        return column.index[:0]
    return column.index[(parse_column(column).values <= 0) | column_text(column).str.fullmatch("dry", case=False)]


def class_values(text: pd.Series, hazard: Hazard, path: Path) -> Floats:
    """The number of each class, in any letter case; NaN for an empty one."""
    numbers = {name.strip().casefold(): number for name, number in hazard.classes.items()}
    values: Floats = text.str.casefold().map(numbers).to_numpy(np.float64)
    if len(unknown := text[np.isnan(values) & (text != "")].unique()):
        remedy = f"Give each a number under `classes`.{suggest(unknown[0], hazard.classes)}"
        raise refusal(f"These classes are not known: {listing(unknown)}.", file=path, remedy=remedy)
    return values


def raster_event(source: HazardMap, hazard: Hazard, findings: Findings) -> Event:
    assert not isinstance(source.return_period, str)
    raster = Raster(source.path, source.band, source.crs, findings, source.variable)
    if _metres_per_unit(source, raster.unit, hazard) != 1 and not source.unit:
        findings.add("repair", f"Its values are in {raster.unit}, and were converted to metres.", file=source.path)
    return event_of(source, raster, source.return_period)


def raster_values(raster: Raster, cells: Ints, source: HazardMap, hazard: Hazard) -> Floats:
    """The depth or class at rows of column and row; NaN where it is not known."""
    return _meant(raster, raster.stored(cells), source, hazard)


def drawn_values(raster: Raster, stored: Floats, source: HazardMap, hazard: Hazard) -> Floats:
    """The same for a grid of stored numbers that is only drawn. A class that lies under nothing need not be known."""
    stored = stored.round(5) if raster.dtype == np.float32 else stored
    if hazard.classes:
        known = parse_column(pd.Series(list(hazard.classes), dtype="str")).values
        stored = np.where(np.isin(raster.scaled(stored), known), stored, np.nan)
    return _meant(raster, stored.ravel(), source, hazard).reshape(stored.shape)


def _meant(raster: Raster, stored: Floats, source: HazardMap, hazard: Hazard) -> Floats:
    fine_steps = _metres_per_unit(source, raster.unit, hazard) < 1 or raster.scaled(np.ones(1))[0] < 1
    fillers = _FILLERS if fine_steps else (*_FILLERS, 999, *[255] * (raster.dtype == np.uint8))
    return _recoded(raster.scaled(_without_fillers(stored, fillers, source, hazard)), source, raster.unit, hazard)


def _metres_per_unit(source: HazardMap, stated: str, hazard: Hazard) -> float:
    if source.unit and hazard.classes:
        raise refusal("`unit` has no effect on classes.", file=source.path, remedy="Leave it out.")
    unit = "" if hazard.classes else source.unit or stated.strip("[]() .")
    return next((metres for spellings, metres in _METRES.items() if re.fullmatch(spellings, unit)), 1.0)


def _without_fillers(stored: Floats, fillers: Sequence[float], source: HazardMap, hazard: Hazard) -> Floats:
    """Programs fill what they know nothing of with a number that is no depth, and often do not say so."""
    fillers = [filler for filler in fillers if str(filler) not in hazard.classes]
    unknown = np.isin(stored, fillers) | (np.abs(stored) > _LARGEST_VALUE) | is_value(stored, source.no_data)
    return np.where(unknown, np.nan, stored)


def _recoded(values: Floats, source: HazardMap, unit: str, hazard: Hazard) -> Floats:
    """A map's numbers in metres, or with `classes` the numbers that its codes stand for."""
    metres = _metres_per_unit(source, unit, hazard)
    if not hazard.classes:
        return values if metres == 1 else np.round(values * metres, 9)
    distinct, position = np.unique(values, return_inverse=True)
    codes = pd.Series(["" if np.isnan(code) else f"{code:.10g}" for code in distinct], dtype="str")
    return class_values(codes, hazard, source.path)[position]


def in_order(events: list[Event]) -> list[Event]:
    """From frequent to rare, and then those with no return period."""
    for key, remedy in {
        "return_period": "Merge the tiles of one event into one file, and study each kind of hazard on its own.",
        "name": "Give each its own `name`.",
    }.items():
        for position, event in enumerate(events):
            value = getattr(event, key)
            if value is not None and any(getattr(other, key) == value for other in events[:position]):
                shown = f"{value:g}" if key == "return_period" else f"'{value}'"
                raise refusal(f"Another map has the {key} {shown} too.", file=event.source.path, remedy=remedy)
    return sorted(events, key=lambda event: event.return_period or np.inf)


def map_files(hazard: Hazard) -> list[Path]:
    return list(dict.fromkeys(file for source in hazard.maps for file in source_files(source.path)))
