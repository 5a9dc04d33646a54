"""Direct damage in USD, and the days that its repair takes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.analysis.hazard.exposure import Wet
from graphsim.arrays import Flags, Floats, Ints, sum_by
from graphsim.disruptions.selectors import column_named, select
from graphsim.errors import InputError, listing, suggest
from graphsim.findings import Findings
from graphsim.loaders.tables import column_numbers
from graphsim.network.bridges import is_bridge
from graphsim.network.splitting import opposite_copies
from graphsim.network.transport import TransportNetwork
from graphsim.settings.base import MAX_DAYS
from graphsim.settings.damage import (
    DEEPEST_M,
    MOST_LANES,
    MOST_USD_PER_KM,
    MOST_USD_PER_M,
    Damage,
    DamageCurve,
    EdgeDamage,
    FirmDamage,
)
from graphsim.settings.disruptions import Selector
from graphsim.text import column_text

_CLASS_COLUMNS = ("highway", "fclass", "road_class")
# The classes of OpenStreetMap that the published costs count as `other`.
_OTHER_ROADS = ("unclassified", "residential", "living_street", "service", "road", "busway", "pedestrian", "unknown")
_USUAL_LANES = 2
_BRIDGE_RANGES = {
    "threshold": (0, DEEPEST_M),
    "cost_per_m": (0, MOST_USD_PER_M),
    "repair_days": (0, MAX_DAYS),
    "design_return_period": (0, 1e9),
}


class EdgeRepairs(NamedTuple):
    """One event on every edge."""

    usd: Floats
    work_days: Floats
    """What each edge adds to the time that its section's repair takes."""
    bridge_days: Floats
    """How long each bridge is closed."""


def share_lost(curve: DamageCurve, metres: Floats) -> Floats:
    """What is dry has no damage, even by a curve that starts above 0."""
    depths, shares = curve.metres, curve.published.shares if curve.published else curve.shares
    if depths[0] > 0:
        depths, shares = (0.0, *depths), (0.0, *shares)
    return np.where(metres > 0, np.interp(metres, depths, shares), 0.0)


def _holding(
    table: gpd.GeoDataFrame, rows: Sequence[Selector], allowed: Sequence[Flags], key: str, findings: Findings
) -> Ints:
    """For each row of the table, the last of `rows` that selects it and is `allowed` to; -1 for none."""
    holding = np.full(len(table), -1)
    for number, (row, own) in enumerate(zip(rows, allowed, strict=True)):
        picked = select(table, table.geometry, row, f"damage.{key}.{number}", findings)
        if not own[picked].any():
            raise InputError(f"damage.{key}.{number} selects none of the {key} that it is for and that can be exposed.")
        holding[picked[own[picked]]] = number
    for number in np.setdiff1d(np.arange(len(rows)), holding):
        raise InputError(f"damage.{key}.{number} has no effect, since later rows select all that it does. Put it last.")
    return holding


def _numbers(
    edges: pd.DataFrame, given: float | str, label: str, span: tuple[float, float], empty: float | None
) -> Floats:
    """A figure for each edge, from a number or from the name of a column."""
    if not isinstance(given, str):
        return np.full(len(edges), given)
    column = column_named(edges, given, label)
    table = pd.DataFrame({column: edges[column].array}, edges["id"])
    return column_numbers(table, column, file=label, empty=empty, minimum=span[0], maximum=span[1])


def _lanes(edges: pd.DataFrame, given: float | str, label: str) -> Ints:
    if isinstance(given, str):
        # OpenStreetMap writes `2;3` where the number changes along a line.
        column = column_named(edges, given, label)
        edges = edges.assign(**{column: column_text(edges[column]).str.split(";").str[0]})
    lanes = _numbers(edges, given, f"{label}.lanes", (0, MOST_LANES), _USUAL_LANES)
    return np.ceil(np.where(lanes > 0, lanes, _USUAL_LANES)).astype(np.int64)


def _listed_costs(edges: pd.DataFrame, row: EdgeDamage, costs: dict[str, float | str], label: str) -> pd.Series:
    values = column_text(edges[column_named(edges, str(row.by), label)])
    known = {name.strip().casefold(): cost for name, cost in costs.items()}
    if len(lacking := values[~values.str.casefold().isin(known)].unique()):
        raise InputError(
            f"{label}: cost_per_km has no cost for the {row.by} {listing(map(repr, lacking))}."
            f"{suggest(lacking[0], costs)} Add them, or leave those lines out with `where`."
        )
    return values.str.casefold().astype(object).map(known)


def _published_classes(edges: pd.DataFrame, row: EdgeDamage, classes: Sequence[str], label: str) -> pd.Series:
    """The class of each edge, where the user's column is in the words of the curve or of OpenStreetMap."""
    usual = (name for name in edges.columns if name.casefold() in _CLASS_COLUMNS and edges[name].notna().any())
    if len(classes) == 1 and not row.by:
        return pd.Series(classes[0], edges.index)
    if not (column := column_named(edges, row.by, label) if row.by else next(usual, None)):
        raise InputError(
            f"{label}: nothing says what class each line is of. Give `by`, the column of classes; or give cost_per_km, "
            f"in USD or as one of {listing(classes)}."
        )
    values = column_text(edges[column])
    names = values.str.casefold().str.replace(r"_link$|_grade\d$", "", regex=True)
    names = names.mask(names.isin(_OTHER_ROADS), "other")
    if len(unknown := values[~names.isin(classes)].unique()):
        raise InputError(
            f"{label}: {row.curve.name} has no cost for the {column} {listing(map(repr, unknown))}. Its classes are "
            f"{listing(classes)}. Give `by: {column}` and cost_per_km, with a class or USD for each value; or leave "
            "those lines out with `where`."
        )
    return names


def _usd_per_km(edges: pd.DataFrame, row: EdgeDamage, usd_per_eur: float, label: str) -> Floats:
    if row.cost_column:
        return _numbers(edges, row.cost_column, f"{label}.cost_column", (0, MOST_USD_PER_KM), None)
    published = row.curve.published.thousand_eur_per_km if row.curve.published else {}
    if isinstance(row.cost_per_km, dict):
        costs = _listed_costs(edges, row, row.cost_per_km, label)
    elif row.cost_per_km is None:
        costs = _published_classes(edges, row, list(published), label)
    else:
        costs = pd.Series(row.cost_per_km, edges.index)
    lanes, usd = _lanes(edges, row.lanes, label), np.zeros(len(edges))
    codes, distinct = pd.factorize(costs)
    for code, cost in enumerate(distinct):
        own = codes == code
        if isinstance(cost, str):
            by_lanes = np.array(published[cost.casefold()]) * 1000 * usd_per_eur
            cost = by_lanes[np.minimum(lanes[own], len(by_lanes)) - 1]
        usd[own] = cost
    return usd


def built_km(network: TransportNetwork) -> Floats:
    """The length of each edge. A street that has an edge for each direction is built once, and they share it."""
    return np.asarray(network.edges["km"].to_numpy() / np.where(opposite_copies(network.edges) >= 0, 2, 1))


class Assets:
    """What the edges are worth, and by which rule each is damaged. `exposable` flags those that a hazard can reach."""

    def __init__(self, network: TransportNetwork, exposable: Flags, damage: Damage, findings: Findings) -> None:
        edges, lines = network.edges, exposable & (network.role == "line")
        self._damage, self._km = damage, built_km(network)
        bridges = lines & is_bridge(network)
        if damage.bridges and not bridges.any():
            raise InputError(
                "damage.bridges: the network has no bridges. Name their column under a layer's `columns: {bridge: }`, "
                "or give a file of points as `transport.bridges`."
            )
        self.bridge_row = _holding(edges, damage.bridges, [bridges] * len(damage.bridges), "bridges", findings)
        """The row of `damage.bridges` that holds for each edge; -1 for none."""
        others = lines & (self.bridge_row < 0)
        by_mode = [others & (edges["mode"] == row.own_mode).to_numpy() for row in damage.edges]
        self.edge_row = _holding(edges, damage.edges, by_mode, "edges", findings)
        """The same for `damage.edges`."""
        self._usd, self._usd_a_day = np.zeros(len(edges)), np.full(len(edges), np.inf)
        for number, row in enumerate(damage.edges):
            own = self.edge_row == number
            self._usd[own] = self._km[own] * _usd_per_km(edges[own], row, damage.usd_per_eur, f"damage.edges.{number}")
            self._usd_a_day[own] = row.repair_usd_per_day or np.inf
        self._bridges = {key: np.zeros(len(edges)) for key in _BRIDGE_RANGES}
        for number, bridge in enumerate(damage.bridges):
            own = self.bridge_row == number
            for key, span in _BRIDGE_RANGES.items():
                label, empty = f"damage.bridges.{number}.{key}", 0.0 if key == "design_return_period" else None
                self._bridges[key][own] = _numbers(edges[own], getattr(bridge, key) or 0.0, label, span, empty)

    @property
    def priced(self) -> Flags:
        return np.asarray((self.edge_row >= 0) | (self.bridge_row >= 0))

    def _lost(self, wet: Wet) -> Floats:
        """The share of each edge's worth, added up over its pieces."""
        edge, shares = wet.parts.edge, np.zeros(len(wet.values))
        for number, row in enumerate(self._damage.edges):
            own = self.edge_row[edge] == number
            shares[own] = share_lost(row.curve, wet.values[own])
        return sum_by(edge, shares * (wet.parts.stop - wet.parts.start), len(self._usd))

    def harm(self, wet: Wet, section_depth: Floats, return_period: float | None) -> EdgeRepairs:
        """A bridge fails as a whole, so each of its edges is given the greatest depth on its section."""
        usd, bridges = self._usd * self._lost(wet), self._bridges
        work_days = usd / self._usd_a_day
        fails = (self.bridge_row >= 0) & (section_depth > bridges["threshold"])
        fails &= (return_period or np.inf) > bridges["design_return_period"]
        for number, row in enumerate(self._damage.bridges):
            own = fails & (self.bridge_row == number)
            share = share_lost(row.curve, section_depth[own]) if row.curve else 1.0
            usd[own] = share * bridges["cost_per_m"][own] * 1000 * self._km[own]
        return EdgeRepairs(usd, work_days, np.where(fails, bridges["repair_days"], 0.0))


def capital_lost(
    firms: gpd.GeoDataFrame, rows: Sequence[FirmDamage], depths: Sequence[Floats], findings: Findings
) -> Iterator[tuple[Floats, Floats]]:
    """For each event's depths: the damage to each firm over its capital, and the days for which that is lacking."""
    holding = _holding(firms, rows, [np.ones(len(firms), np.bool_)] * len(rows), "firms", findings)
    days = np.array([*(row.repair_days or 0.0 for row in rows), 0.0])[holding]
    for depth in depths:
        share = np.zeros(len(firms))
        for number, row in enumerate(rows):
            own = holding == number
            share[own] = row.cost_per_capital * share_lost(row.curve, depth[own])
        yield share, days
