"""Picking rows of a table by their values and by where they are."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shapely

from graphsim.arrays import Flags, Ints
from graphsim.errors import InputError, listing, suggest
from graphsim.findings import Findings
from graphsim.loaders.areas import read_area
from graphsim.loaders.where import cells_of, having
from graphsim.network.duplicates import with_copies
from graphsim.network.geodesy import around, distance_km, touching
from graphsim.network.parts import Parts, parts_within
from graphsim.settings.disruptions import Area, Selector
from graphsim.text import as_text, column_text

_QUARTER_SIDES = 256


def column_named(table: pd.DataFrame, name: str, label: str) -> str:
    """The column of that name, in any letter case."""
    columns = [str(column) for column in table.columns if column != "geometry"]
    for column in sorted(columns, key=lambda column: column != name):
        if as_text(column).casefold() == as_text(name).casefold():
            return column
    raise InputError(
        f"{label}: there is no column '{name}'.{suggest(name, columns) or f' Known: {listing(columns, 30)}.'}"
    )


def _names(table: pd.DataFrame, column: str) -> pd.Series:
    """What each row answers to in a column, indexed by row. An edge also answers to its line, section and copies."""
    if column == "id" and "aliases" in table and "line" in table:
        names = table[["id", "line", "aliases"]].reset_index(drop=True)
        sections = table["section"].reset_index(drop=True) if "copy_values" in table else names["id"]
        copies = names["aliases"].explode().dropna().astype("str")
        return pd.concat([names["id"], names["line"], copies, sections[sections != ""]])
    return cells_of(table, column)


def matching(table: pd.DataFrame, where: Mapping[str, Any], label: str) -> Flags:
    """The rows that have one of the given values in every given column. Each value must occur."""
    count = len(table)
    table, row = with_copies(table, [column_named(table, name, label) for name in where])
    picked = np.ones(len(table), np.bool_)
    for name, given in where.items():
        names = _names(table, column_named(table, name, label))
        picked &= np.isin(np.arange(len(table)), names.index[having(names, name, given, label)])
    return np.bincount(row[picked], minlength=count) > 0


def matching_each(
    table: pd.DataFrame, wheres: Sequence[tuple[Mapping[str, str], str]], absent: Mapping[str, Collection[str]]
) -> list[Ints]:
    """The rows of many selectors with one value a column, and each one's label, in one pass over each column.

    `absent` holds, by column, the values that are no mistake if no row has them.
    """
    labels = {name: label for where, label in reversed(wheres) for name in where}
    columns = {name: column_named(table, name, label) for name, label in labels.items()}
    copies, row = with_copies(table, list(columns.values()))
    rows_of: dict[str, dict[str, Ints]] = {}
    for name, column in columns.items():
        names = _names(copies, column)
        codes, values = pd.factorize(names, use_na_sentinel=False)
        text, present = pd.factorize(column_text(pd.Series(values)))
        groups = pd.Series(text[codes]).groupby(text[codes]).indices
        rows_of[name] = {present[code]: names.index.to_numpy()[group] for code, group in groups.items()}
    picked = []
    for where, label in wheres:
        found = None
        for name, value in where.items():
            if value in rows_of[name] or value in absent.get(columns[name], ()):
                rows = row[rows_of[name].get(value, row[:0])]
            else:  # It is a number in another form, or a mistake.
                rows = np.flatnonzero(matching(table, {name: value}, label))
            found = rows if found is None else np.intersect1d(found, rows)
        picked.append(np.arange(len(table)) if found is None else np.unique(found))
    return picked


def _polygons(area: Area, label: str, findings: Findings) -> Any:
    polygons = read_area(area, findings)
    return polygons.geometry.to_numpy()[matching(polygons, area.where, f"{label}, {area.path.name}")]


def selected_parts(lines: Any, selector: Selector, label: str, findings: Findings) -> Parts | None:
    """The parts of some lines that lie in a selector's circle and polygons; None if it has neither."""
    found = []
    if near := selector.near:
        circle = np.array([shapely.Point(0, 0).buffer(near.km, _QUARTER_SIDES)])
        found.append(parts_within(lines, circle, partial(around, near.lon, near.lat))[0])
    if selector.within:
        found.append(parts_within(lines, _polygons(selector.within, label, findings))[0])
    if not found:
        return None
    pieces, part, piece = Parts.join(found).overlay()
    is_first = part < len(found[0].edge)
    return pieces.take(np.intersect1d(piece[is_first], piece[~is_first] if len(found) > 1 else piece)).merged()


def select(
    table: pd.DataFrame, shapes: Any, selector: Selector, label: str, findings: Findings, shape_of: Ints | None = None
) -> Ints:
    """The rows that a selector picks. Row r lies at `shapes[r]`, or at `shapes[shape_of[r]]` if that is given."""
    picked = matching(table, selector.where, label)
    if selector.near or selector.within:
        shapes = np.asarray(shapes)
        inside = pd.notna(shapes)
        if near := selector.near:
            inside[inside] = distance_km(shapes[inside], near.lon, near.lat) <= near.km
        if selector.within:
            inside[inside] = touching(shapes[inside], _polygons(selector.within, label, findings))
        picked &= inside if shape_of is None else inside[shape_of]
        if "copy_values" in table and "aliases" in table:
            # A connector stands for the streets of its area, and shares the lot of the road that it leads to there.
            ends = table[["source", "target"]].to_numpy()
            is_connector = (table["role"] == "access").to_numpy()
            picked |= inside & is_connector & np.isin(ends[:, 1], ends[picked & ~is_connector])
    if not picked.any():
        parts = [part for part in ("where", "within", "near") if getattr(selector, part)]
        raise InputError(
            f"{label}: the selector matches nothing. Check its {' and '.join(parts) or 'type'}; "
            "a row must meet all of its parts at once."
        )
    return np.flatnonzero(picked)
