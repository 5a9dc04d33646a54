"""A sortable table that is tied to a map: its data, and what its template needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from graphsim.arrays import Floats, Ints
from graphsim.export import palette
from graphsim.export.backdrop import box_around
from graphsim.export.report import shapes
from graphsim.export.whereabouts import ends_of
from graphsim.export.words import Measure, names_of
from graphsim.model.built import BuiltModel
from graphsim.network.firm_names import firm_names, sector_names
from graphsim.network.transport import TransportNetwork
from graphsim.units import rounded

_PLAIN_ROWS = 50

Classes = list[tuple[str, str, float]]
"""Label, colour and width. Later ones are drawn on top."""


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    measure: Measure | None = None
    """None for text."""
    missing: str = "\N{EN DASH}"
    ascending: bool = False
    """Whether the low values are the notable ones."""
    listed: bool = True
    """Whether it is in the table, and not only on the card."""


@dataclass(frozen=True)
class Overlay:
    """An area or lines beneath the rows, such as a flood's extent. Later ones lie on top."""

    shape: Any
    label: str
    colour: str
    view: Any = None
    """A key of `views`, or None to be in all."""
    opacity: float = 0.35
    width: float = 1.0


def by_size(values: Floats, measure: Measure) -> tuple[Ints, Classes]:
    """Each value's class, and the classes. Zero and what failed get their own, so that neither passes for the other."""
    scale = palette.RankScale.of(values)
    classes = [("none", palette.NETWORK, 0.8), *scale.classes(measure), ("failed to run", palette.SERIES[0], 2.5)]
    sized = np.where(values > 0, 1 + np.searchsorted(scale.breaks, values, "right"), 0)
    return np.where(np.isnan(values), len(classes) - 1, sized), classes


def with_firms_named(table: gpd.GeoDataFrame, built: BuiltModel | None) -> gpd.GeoDataFrame:
    """A firm that has only its town's name gets that of its industry too."""
    if built is None or "name" not in table:
        return table
    agents = built.suppliers.agents
    firms = agents[(agents["kind"] == "firm") & agents["id"].isin(table["id"])]
    names = dict(
        zip(zip(firms["id"], firms["name"], strict=True), firm_names(firms, built.suppliers.products), strict=True)
    )
    return table.assign(name=[names.get(pair, pair[1]) for pair in zip(table["id"], table["name"], strict=True)])


def _column_data(column: Column, values: pd.Series) -> dict[str, Any]:
    about = {"label": column.label, "missing": column.missing, "ascending": column.ascending, "listed": column.listed}
    if column.measure is None:
        return about | {"values": shapes.texts(values), "unit": None}
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    # The table has one unit for a column, in which its largest value keeps some digits before the point.
    factor, unit = column.measure.scale(np.abs(numbers[np.isfinite(numbers)]).max(initial=0) / 100)
    units = {"unit": unit, "plainUnit": column.measure.name, "size": column.measure.size / factor}
    return about | units | {"values": shapes.numbers(numbers * factor, 6)}


def _overlay_data(overlay: Overlay, shape: list[Any], views: Mapping[Any, str]) -> dict[str, Any]:
    return {
        "shape": shape,
        "label": overlay.label,
        "view": None if overlay.view is None else list(views).index(overlay.view),
        "form": "box" if shapely.get_dimensions(overlay.shape) == 2 else "stroke",
        "style": {"colour": overlay.colour, "opacity": overlay.opacity, "width": overlay.width},
    }


def _plain_tables(data: Mapping[str, Any], views: Mapping[Any, str]) -> list[dict[str, Any]]:
    """The first rows of each view, for paper and for a reader without JavaScript."""
    rows, names, failed = data["rows"], data["elements"]["name"], set(data["rows"]["failed"])

    def text(column: Mapping[str, Any], row: int) -> str:
        value = column["values"][row]
        if value in (None, ""):
            return "failed" if row in failed else str(column["missing"])
        if isinstance(value, str):
            return value
        return (
            "<0.001"
            if 0 < value < 0.001
            else f"{value:,.0f}"
            if value >= 100 and not column["unit"]
            else rounded(value)
        )

    tables = []
    for number, view in enumerate(views.values()):
        listed = np.flatnonzero(np.equal(rows["view"], number)).tolist()
        first = [
            (names[rows["element"][row]], [text(column, row) for column in data["columns"] if column["listed"]])
            for row in listed[:_PLAIN_ROWS]
        ]
        tables.append({"view": view, "size": len(listed), "rows": first})
    return tables


def explorer(
    table: gpd.GeoDataFrame,
    network: TransportNetwork,
    built: BuiltModel | None,
    *,
    view: str,
    views: Mapping[Any, str],
    columns: Sequence[Column],
    classes: tuple[Ints, Classes],
    legend: str,
    first: int = 0,
    overlays: Sequence[Overlay] = (),
    overlay_legend: str = "",
    key: str = "",
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data for `explorer.js`, and the context for `explorer.html`.

    `table` has the rows that matter most first. Its column `view` says in which of the `views` each one is shown.
    A column `ends` of pairs stands in for the ends of the rows' own shapes. A second explorer on a page needs a `key`,
    and its data is joined to the first's.
    """
    size, table = len(table), with_firms_named(table, built).assign(_class=classes[0]).reset_index(drop=True)
    table = table[table.groupby(view).cumcount() < shapes.MOST_EDGES // max(1, len(views) // 2)]
    kind = next((table[name] for name in ("mode", "sector") if name in table), pd.Series("", table.index))
    likeness = table.assign(_kind=kind.astype(object).fillna(""), _shape=shapely.to_wkb(table.geometry.to_numpy()))
    element = likeness.groupby(["_kind", "id", "_shape"], sort=False, dropna=False).ngroup()
    firsts = element.drop_duplicates().index
    elements, edges = table.loc[firsts], network.edges
    modes = shapes.texts(elements["mode"]) if "mode" in table else [""] * len(elements)
    always_drawn = likeness.loc[element.map(element.value_counts()) == len(views), "_shape"]
    backdrop = edges[~pd.Index(shapely.to_wkb(edges.geometry.to_numpy())).isin(always_drawn)]
    backdrop = backdrop.iloc[shapes.foremost(backdrop["km"])]
    inland = ~np.isin(modes, palette.OPEN_MODES)
    sectors = sector_names(built.suppliers.products) if built and "mode" not in table else {}
    packed_overlays = shapes.packed([overlay.shape for overlay in overlays])
    data: dict[str, Any] = {
        "overlays": [_overlay_data(*pair, views) for pair in zip(overlays, packed_overlays, strict=True)],
        "subject": box_around(elements.geometry.to_numpy()[inland if inland.any() else slice(None)]),
        "network": shapes.packed(backdrop.geometry.to_numpy()),
        "elements": {
            "id": shapes.texts(elements["id"]),
            "name": names_of(elements),
            "kind": [sectors.get(each, each) for each in shapes.texts(kind[firsts])],
            "mode": modes,
            "km": shapes.numbers(elements.get("km", np.full(len(elements), np.nan)), 3),
            "ends": elements["ends"].tolist() if "ends" in table else ends_of(elements.geometry.to_numpy(), built),
            "shape": shapes.packed(elements.geometry.to_numpy()),
        },
        "rows": {
            "element": element.tolist(),
            "view": pd.Index(list(views)).get_indexer(table[view]).tolist(),
            "failed": np.flatnonzero(table["error"].notna() if "error" in table else []).tolist(),
            "class": table["_class"].tolist(),
        },
        "columns": [_column_data(column, table[column.key]) for column in columns],
        "classes": classes[1],
        "openModes": palette.OPEN_MODES,
    }
    context = {
        "views": list(views.values()),
        "view_name": view.capitalize(),
        "first": first,
        "mapped": not edges.empty,
        "legend": legend,
        "classes": [classes[1][number] for number in sorted(set(table["_class"]), reverse=True)],
        "modes": sorted(set(modes) - {""}),
        "rows_left_out": size - len(table),
        "overlays": data["overlays"],
        "overlay_legend": overlay_legend,
        "headings": [column for column in data["columns"] if column["listed"]],
        "plain_tables": _plain_tables(data, views),
        "key": key,
    }
    return {key: data} if key else shapes.setting(built, network) | data, context
