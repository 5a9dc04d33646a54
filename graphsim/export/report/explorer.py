"""A sortable table that is tied to a map: its data, and what its template needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints
from graphsim.export import palette
from graphsim.export.backdrop import box_around
from graphsim.export.report import shapes
from graphsim.export.words import Measure, names_of
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork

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


def by_size(values: Floats, measure: Measure) -> tuple[Ints, Classes]:
    """Each value's class, and the classes. Zero and what failed get their own, so that neither passes for the other."""
    scale = palette.RankScale.of(values)
    classes = [("none", palette.NETWORK, 0.8), *scale.classes(measure), ("failed to run", palette.SERIES[0], 2.5)]
    sized = np.where(values > 0, 1 + np.searchsorted(scale.breaks, values, "right"), 0)
    return np.where(np.isnan(values), len(classes) - 1, sized), classes


def _column_data(column: Column, values: pd.Series) -> dict[str, Any]:
    about = {"label": column.label, "missing": column.missing, "ascending": column.ascending}
    if column.measure is None:
        return about | {"values": shapes.texts(values), "unit": None}
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    # The table has one unit for a column, in which its largest value keeps some digits before the point.
    factor, unit = column.measure.scale(np.abs(numbers[np.isfinite(numbers)]).max(initial=0) / 100)
    return about | {"values": shapes.numbers(numbers * factor, 6), "unit": unit}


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
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data for `explorer.js`, and the context for `explorer.html`.

    `table` has the rows that matter most first. Its column `view` says in which of the `views` each one is shown.
    """
    size, table = len(table), table.assign(_class=classes[0]).reset_index(drop=True)
    table = table[table.groupby(view).cumcount() < shapes.MOST_EDGES // max(1, len(views) // 2)]
    kind = next((table[name] for name in ("mode", "sector") if name in table), pd.Series("", table.index))
    element = table.assign(_kind=kind.astype(object).fillna("")).groupby(["_kind", "id"], sort=False).ngroup()
    firsts = element.drop_duplicates().index
    elements, edges = table.loc[firsts], network.edges
    modes = shapes.texts(elements["mode"]) if "mode" in table else [""] * len(elements)
    backdrop = edges[~edges["id"].isin(table.loc[element.map(element.value_counts()) == len(views), "id"])]
    backdrop = backdrop.iloc[shapes.foremost(backdrop["km"])]
    inland = ~np.isin(modes, palette.OPEN_MODES)
    data = shapes.setting(built, network) | {
        "subject": box_around(elements.geometry.to_numpy()[inland if inland.any() else slice(None)]),
        "network": shapes.packed(backdrop.geometry.to_numpy()),
        "elements": {
            "id": shapes.texts(elements["id"]),
            "name": names_of(elements),
            "kind": shapes.texts(kind[firsts]),
            "mode": modes,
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
    }
    return data, context
