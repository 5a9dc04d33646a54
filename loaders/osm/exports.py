"""OpenStreetMap's tags in the layers that Geofabrik, GDAL, OSMnx and Overpass write."""

from pathlib import Path

import pandas as pd

from graphsim.loaders.columns import find_column
from graphsim.loaders.osm.tags import NO_RAILWAYS, NO_ROADS, RAILWAYS, ROAD_KMH, TAGS, by_value, values_of
from graphsim.loaders.words import words_of
from graphsim.text import column_text

_IDS = ("osm_id", "osmid", "@id", "osm_way_id", "full_id")
_OTHER_THINGS = ("other_tags", "waterway", "barrier", "power", "aerialway", "man_made", "natural", "building", "route")
_CLASSES = {"highway": {*ROAD_KMH, *NO_ROADS}, "railway": {*RAILWAYS, *NO_RAILWAYS}}
# Geofabrik's name for the class, and the one in its older files.
_CLASS_COLUMNS = ("fclass", "type")


def has_ids(table: pd.DataFrame) -> bool:
    """Whether the rows are ways as they were published."""
    return any(str(name).casefold() in _IDS for name in table.columns)


def holds_other_things(table: pd.DataFrame) -> bool:
    """Whether a row with no class may be a river or a fence, rather than a road that somebody added."""
    names = {str(name).casefold() for name in table.columns}
    return not names.isdisjoint(_OTHER_THINGS) or names >= set(_CLASSES)


def with_other_tags(table: pd.DataFrame, more_tags: list[str]) -> pd.DataFrame:
    """GDAL packs most tags into one column, as `"key"=>"value"` or as JSON. Those that matter get their own."""
    for packed in [name for name in table.columns if str(name).casefold() in ("other_tags", "all_tags")]:
        text = column_text(table[packed])
        for tag in dict.fromkeys([*TAGS, *more_tags]):
            holds = text.str.contains(f'"{tag}"', regex=False)
            if tag not in table and tag.replace(":", "").replace("_", "").isalnum() and holds.any():
                values = text[holds].str.extract(rf'(?:^|[,{{])\s*"{tag}"\s*(?:=>|:)\s*"((?:[^"\\]|\\.)*)"')[0]
                table = table.assign(**{tag: values.str.replace(r"\\(.)", r"\1", regex=True)})
    return table


def _class(word: str) -> str:
    """Of ways that were merged into one line, the one that is hardest to pass."""
    values = [value.replace(" ", "_").partition("_grade")[0] for value in values_of(word)]
    return min(values, key=lambda value: ROAD_KMH.get(value, value in RAILWAYS))


def _known_share(words: pd.Series, tag: str) -> float:
    stated = words[words != ""]
    return float(by_value(stated, lambda word: _class(word) in _CLASSES[tag]).mean()) if len(stated) else 0.0


def tags_of(table: pd.DataFrame, file: Path, *, published: bool) -> pd.DataFrame:
    """A column in lower case for each tag that the layer has. `highway` and `railway` must hold such classes."""

    def words(name: str) -> pd.Series | None:
        column = find_column(table.columns, name, file=file, required=False)
        column = column or find_column(table.columns, name.replace(":", "_"), file=file, required=False)
        return None if column is None else words_of(table[column])

    found = {tag: words(tag) for tag in TAGS if tag not in ("name", "ref")}
    tags = pd.DataFrame({tag: values for tag, values in found.items() if values is not None}, table.index)
    tags = tags.drop(columns=[tag for tag in _CLASSES if tag in tags and _known_share(tags[tag], tag) < 0.5])
    for name in _CLASS_COLUMNS[: 1 + published]:
        if tags.columns.intersection(list(_CLASSES)).empty and (values := words(name)) is not None:
            shares = {tag: _known_share(values, tag) for tag in _CLASSES}
            if max(shares.values()) >= 0.5:
                tag = max(shares, key=lambda tag: shares[tag])
                tags[tag] = values.replace("unknown", "road")
                tags["tracktype"] = values.str.partition("track_")[2]
    for tag in tags.columns.intersection(list(_CLASSES)):
        tags[tag] = pd.Series(by_value(tags[tag], _class), tags.index, dtype="str")
    return tags
