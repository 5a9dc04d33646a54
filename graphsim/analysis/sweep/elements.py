"""What a sweep ranks, and the distinct outages that stand for it."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import scipy.sparse
import shapely
from scipy.sparse.csgraph import connected_components

from graphsim.arrays import Flags, Ints
from graphsim.disruptions.selectors import column_named
from graphsim.disruptions.targets import targets
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.model.built import BuiltModel
from graphsim.routing.detours import Groups
from graphsim.settings.sweep import Sweep


@dataclass(frozen=True)
class Elements:
    table: gpd.GeoDataFrame
    """A row for each thing that is ranked."""
    outage: Ints
    """Its row in `outages`."""
    outages: Groups
    """The edges, nodes or firms that fail together."""


def _described(built: BuiltModel, of: str) -> gpd.GeoDataFrame:
    if of == "firms":
        return built.suppliers.firms.drop(columns="kind")
    return built.transport.edges.drop(columns=["source", "target"]) if of == "edges" else built.transport.nodes


def _in_series(built: BuiltModel, usable: Flags) -> Ints:
    """A label for each edge. Edges share one if nothing can join or leave the road between them."""
    weights, trips = built.router.weights, built.lanes.trips
    through = weights.arcs.passing.copy()
    through[np.setdiff1d(np.r_[trips.origin, trips.destination], [-1])] = False
    edge, node = np.tile(np.arange(len(usable)), 2), np.r_[weights.source, weights.target]
    joins = through[node] & usable[edge]
    size = len(usable) + len(through)
    graph = scipy.sparse.coo_array((np.ones(joins.sum()), (edge[joins], len(usable) + node[joins])), (size, size))
    labels: Ints = connected_components(graph, directed=False)[1][: len(usable)]
    return labels


def _grouped(table: gpd.GeoDataFrame, column: str, findings: Findings) -> tuple[gpd.GeoDataFrame, Ints]:
    """A row per value, and each row's group: -1 where it has no value."""
    group, values = pd.factorize(table[column].astype("str").replace("", None), sort=True)
    if not len(values):
        raise InputError(f"by: the column '{column}' is empty in every selected row.")
    if (group < 0).any():
        findings.add("warning", f"{(group < 0).sum():,} rows have no {column}, and are left out of the ranking.")
    members = table[group >= 0].groupby(group[group >= 0])
    sums = members[[name for name in ("km", "output") if name in table]].sum()
    order = np.argsort(group, kind="stable")[(group < 0).sum() :]
    collect = shapely.multilinestrings if "km" in table and "line" in table else shapely.multipoints
    shapes = collect(table.geometry.to_numpy()[order], indices=group[order])
    labels = pd.DataFrame({"id": values, "name": values, "members": members.size()})
    return gpd.GeoDataFrame(labels.join(sums), geometry=shapes, crs=table.crs), group


def elements_of(built: BuiltModel, sweep: Sweep, protected: Flags, merge_series: bool, findings: Findings) -> Elements:
    """Protected edges never fail. With `merge_series`, one outage stands for all the edges of a stretch of road."""
    rows = targets(sweep.of, sweep, built.transport, built.suppliers, f"The {sweep.of} to rank", findings)
    table = _described(built, sweep.of).iloc[rows].reset_index(drop=True)
    fails = ~protected[rows] if sweep.of == "edges" else np.ones(len(rows), np.bool_)
    if sweep.by:
        table, group = _grouped(table, column_named(table, sweep.by, "by"), findings)
        fails &= group >= 0
        return Elements(table, np.arange(len(table)), Groups.of(group[fails], rows[fails], len(table)))
    label = _in_series(built, ~protected)[rows] if sweep.of == "edges" and merge_series else rows
    _, first, outage = np.unique(label, return_index=True, return_inverse=True)
    standing_for = first[fails[first]]
    return Elements(table, outage, Groups.of(outage[standing_for], rows[standing_for], len(first)))
