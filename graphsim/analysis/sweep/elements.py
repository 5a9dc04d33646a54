"""What a sweep ranks, and the distinct outages that stand for it."""

from dataclasses import dataclass, replace

import geopandas as gpd
import igraph
import numpy as np
import pandas as pd
import shapely

from graphsim.arrays import Flags, Ints
from graphsim.disruptions.selectors import column_named
from graphsim.disruptions.targets import targets
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.model.built import BuiltModel
from graphsim.network.duplicates import with_copies
from graphsim.network.sections import Sections, is_ranked
from graphsim.routing.detours import Groups
from graphsim.settings.sweep import Sweep
from graphsim.text import column_text


@dataclass(frozen=True)
class Elements:
    table: gpd.GeoDataFrame
    """A row for each thing that is ranked."""
    outage: Ints
    """Its row in `outages`."""
    outages: Groups
    """The edges, nodes or firms that fail together."""
    members: pd.DataFrame
    """The `id` of each edge, node or firm, and that of a row which it is `ranked_as`."""
    served_alone: pd.Series
    """For each row, the one place to which it is the only way; or empty."""


def _in_series(built: BuiltModel, usable: Flags) -> Ints:
    """A label for each edge. Edges share one if nothing can join or leave the road between them."""
    network, trips = built.transport, built.lanes.trips
    edge, node = np.repeat(np.arange(len(usable)), 2), network.edges[["source", "target"]].to_numpy().ravel()
    through = (np.bincount(node, minlength=len(network.nodes)) <= 2) & ~network.is_place
    through[np.setdiff1d(np.r_[trips.origin, trips.destination], [-1])] = False
    joins = through[node] & usable[edge]
    graph = igraph.Graph(len(usable) + len(through), np.column_stack([edge[joins], len(usable) + node[joins]]))
    return np.array(graph.connected_components().membership[: len(usable)])


def _with_recovery_days(built: BuiltModel, rows: Ints, findings: Findings) -> Ints:
    unknown = np.isnan(built.suppliers.stated("recovery_days")[rows])
    if unknown.all():
        raise InputError("No firm to rank has recovery_days. Add that column to `firms`, or give a duration in steps.")
    if unknown.any():
        ids = built.suppliers.agents["id"].to_numpy()[rows[unknown]]
        message = f"{len(ids):,} of {len(rows):,} firms have no recovery_days, and are not ranked."
        findings.add("warning", message, rows=ids, remedy="Fill in that column of `firms`.")
    return rows[~unknown]


def _selected(built: BuiltModel, sweep: Sweep, findings: Findings) -> tuple[gpd.GeoDataFrame, Ints]:
    """The table of all that could fail, and the rows that are to."""
    network = built.transport
    kind = sweep.of if sweep.of == "gateways" else sweep.fails
    rows = targets(kind, sweep, network, built.suppliers, f"The {sweep.of} to rank", findings)
    if sweep.of == "firms":
        rows = _with_recovery_days(built, rows, findings) if sweep.until_recovery else rows
        return built.suppliers.firms.drop(columns="kind"), rows
    rows = rows[(~network.is_place if sweep.of == "nodes" else is_ranked(network))[rows]]
    if not len(rows):
        raise InputError(f"The {sweep.of} to rank: the selector matches only places and their connectors.")
    return network.nodes if sweep.of == "nodes" else network.edges.drop(columns=["source", "target"]), rows


def _grouped(table: gpd.GeoDataFrame, rows: Ints, by: str) -> tuple[gpd.GeoDataFrame, Ints, Ints]:
    """A row per value of a column, and pairs of a group and a row that has its value."""
    column = column_named(table, by, "by")
    copies, row = with_copies(table.iloc[rows], [column])
    pairs = pd.DataFrame({"value": column_text(copies[column]).to_numpy(), "row": rows[row]}).drop_duplicates()
    pairs = pairs[pairs["value"] != ""].sort_values(["value", "row"])
    if pairs.empty:
        raise InputError(f"by: the column '{column}' is empty in every selected row.")
    group, values = pd.factorize(pairs["value"])
    members = table.iloc[pairs["row"]]
    sums = members.groupby(group)[[name for name in ("km", "output") if name in table]].sum()
    if "output" in table and "recovery_days" in table:
        sums["recovery_days"] = members.groupby(group)["recovery_days"].max()
    collect = shapely.multilinestrings if "km" in table and "line" in table else shapely.multipoints
    shapes = collect(members.geometry.to_numpy(), indices=group, out=np.full(len(values), None))
    labels = pd.DataFrame({"id": values, "name": values, "members": np.bincount(group)}).join(sums)
    return gpd.GeoDataFrame(labels, geometry=shapes, crs=table.crs), group, pairs["row"].to_numpy()


def _whole_sections(sections: Sections, rows: Ints) -> tuple[gpd.GeoDataFrame, Ints, Ints]:
    """The sections that have any of these edges, and pairs of such a section and each of its edges."""
    chosen = np.unique(sections.of_edge[rows])
    members = np.flatnonzero(np.isin(sections.of_edge, chosen))
    return sections.table().iloc[chosen], np.searchsorted(chosen, sections.of_edge[members]), members


def _rows_to_rank(
    table: gpd.GeoDataFrame, rows: Ints, sweep: Sweep, sections: Sections | None
) -> tuple[gpd.GeoDataFrame, Ints, Ints]:
    """What is ranked, and pairs of a row there and a row of `table` that fails with it."""
    groups, group, grouped = _grouped(table, rows, sweep.by) if sweep.by else (None, rows[:0], rows[:0])
    rest = np.setdiff1d(rows, grouped)
    if sections and sweep.of == "sections":
        singles, single, alone = _whole_sections(sections, rest)
    else:
        singles, single, alone = table.iloc[rest], np.arange(len(rest)), rest
    if groups is None:
        return singles.reset_index(drop=True), single, alone
    # What has no value is ranked as it would be without `by`.
    singles = singles.assign(members=np.bincount(single, minlength=len(singles)))
    ranked = pd.concat([groups, singles[groups.columns.intersection(singles.columns)]], ignore_index=True)
    return ranked, np.r_[group, len(groups) + single], np.r_[grouped, alone]


def with_twins_merged(elements: Elements, first_twin: Ints) -> Elements:
    """For firms that fail alone."""
    _, first, outage = np.unique(first_twin[elements.outages.member], return_index=True, return_inverse=True)
    outages = Groups.of(np.arange(len(first)), elements.outages.member[first], len(first))
    return replace(elements, outage=outage[elements.outage], outages=outages)


def elements_of(built: BuiltModel, sweep: Sweep, protected: Flags, merge_series: bool, findings: Findings) -> Elements:
    """Protected edges never fail. With `merge_series`, one edge stands for all those of a stretch of road."""
    every, rows = _selected(built, sweep, findings)
    sections = Sections(built.transport, built.suppliers.agents) if sweep.fails == "edges" else None
    table, element, member = _rows_to_rank(every, rows, sweep, sections)
    members = pd.DataFrame({"id": every["id"].to_numpy()[member], "ranked_as": table["id"].to_numpy()[element]})
    outage, served = np.arange(len(table)), pd.Series("", table.index, dtype="str")
    if sections is None:
        return Elements(table, outage, Groups.of(element, member, len(table)), members, served)
    places = sections.served_alone().iloc[member].groupby(element)
    served = places.max().where(places.nunique() == 1, "")
    label = (_in_series(built, ~protected) if merge_series else np.arange(len(every)))[member]
    if len(member) == len(table):
        outage = np.unique(label, return_inverse=True)[1][np.argsort(element)]
    failing = pd.DataFrame({"outage": outage[element], "label": label, "edge": member})[~protected[member]]
    failing = failing.drop_duplicates(["outage", "label"])
    outages = Groups.of(failing["outage"].to_numpy(), failing["edge"].to_numpy(), outage.max() + 1)
    return Elements(table, outage, outages, members, served)
