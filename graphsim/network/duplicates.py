"""Merging the edges that a layer stores more than once."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphsim.arrays import Flags, Floats, Ints
from graphsim.findings import Findings
from graphsim.loaders.lines.inputs import TransportInputs
from graphsim.network.paths import Paths, least_of_each, run_starts
from graphsim.network.repairs import RepairLog

_SAME_LENGTH = 1.01


def shape_numbers(paths: Paths) -> Ints:
    """A number for each path, equal for those that have the same segments in either direction."""
    low, high = paths.step_ends()
    hashes = pd.util.hash_array(pd.util.hash_array(low) ^ high.astype(np.uint64))
    numbers: Ints = np.add.reduceat(hashes, paths.first - np.arange(len(paths.line)))
    return numbers


def _same_line(edges: pd.DataFrame, within: str) -> Any:
    """The edges, grouped where they have the same ends and shape, and the same value in one column."""
    ends = np.sort(edges[["source", "target"]].to_numpy(), axis=1)
    return edges.groupby([edges[within], ends[:, 0], ends[:, 1], edges["shape"]])


def _groups(edges: pd.DataFrame, paths: Paths, inputs: TransportInputs) -> Ints:
    group = _same_line(edges, "layer").ngroup().to_numpy()
    # A schematic map draws all the ways between two places as one straight line, and only their km tell them apart.
    stated = inputs.lines["km"].to_numpy()[paths.line]
    schematic = (paths.last - paths.first == 1) & (stated == edges["km"].to_numpy())
    km = np.where(pd.Series(schematic).groupby(group).transform("all"), stated, 0.0)
    order = np.lexsort((km, group))
    starts = run_starts(group[order]) | (km[order] > _SAME_LENGTH * np.roll(km[order], 1))
    groups: Ints = (np.cumsum(starts) - 1)[np.argsort(order)]
    return groups


def merge_duplicates(
    edges: pd.DataFrame, paths: Paths, inputs: TransportInputs, log: RepairLog, findings: Findings
) -> pd.DataFrame:
    """Keep the cheapest of each set of copies, under all their ids. `edges` has a row for each path."""
    group = _groups(edges, paths, inputs)
    second, penultimate = paths.point[paths.first + 1], paths.point[paths.last - 1]
    source, target = edges["source"].to_numpy(), edges["target"].to_numpy()
    forward = np.where(source == target, second < penultimate, source < target)
    # Copies drawn in opposite directions differ in the last digits of their cost, which must not decide.
    keys = (edges["cost"].round(9), edges["hours"].round(9), -edges["reliability"].round(12), ~forward)
    keeper = least_of_each(group, *keys)[group]
    copies = np.flatnonzero(keeper != np.arange(len(edges)))
    middle = paths.point[(paths.first + paths.last) // 2]
    log.add("duplicate", middle[copies], paths.line[copies], paths.line[keeper[copies]], 1000 * paths.km[copies])
    if not len(copies):
        return edges
    name = edges["name"].to_numpy()
    _warn_of_lost_names(
        paths.line[copies[(name[copies] != name[keeper[copies]]) & (name[copies] != "")]], inputs, findings
    )
    oneway, capacity = _combined(edges, group, forward)
    names = pd.concat([edges["line"].iloc[copies], edges["id"].iloc[copies]]).set_axis(np.tile(keeper[copies], 2))
    names = names.reset_index(name="name").drop_duplicates().sort_values(["index", "name"])
    names = names[names["name"].to_numpy() != edges["line"].to_numpy()[names["index"]]]
    aliases, starts = no_aliases(len(edges)), np.flatnonzero(run_starts(names["index"].to_numpy()))
    lists = np.split(names["name"].to_numpy(object), starts)[1:]
    aliases[names["index"].to_numpy()[starts]] = np.fromiter(lists, object, len(lists))
    return edges.assign(oneway=oneway[group], capacity=capacity[group], aliases=aliases).drop(index=copies)


def warn_of_shared_lines(edges: pd.DataFrame, paths: Paths, inputs: TransportInputs, findings: Findings) -> None:
    """Two layers of one mode may hold the same line on purpose, as with an upgrade, so both are kept."""
    if edges["layer"].nunique() == edges["mode"].nunique():
        return
    layers = _same_line(edges, "mode")["layer"].transform("first")
    copies = edges.assign(first=layers, row=inputs.lines["row"].to_numpy()[paths.line])[layers != edges["layer"]]
    for (layer, first), lines in copies.groupby(["layer", "first"]):
        findings.add(
            "warning",
            f"{lines['km'].sum():,.1f} km are also in the layer '{first}'. Each copy is a way round the other.",
            file=inputs.file_of(layer),
            rows=np.unique(lines["row"]),
            remedy="Unless these are separate ways, merge the files into one layer, in which copies become one edge.",
        )


def no_aliases(count: int) -> NDArray[np.object_]:
    """An empty array for each edge, as a list column comes back from Parquet."""
    aliases = np.empty(count, object)
    aliases.fill(np.empty(0, object))
    return aliases


def _combined(edges: pd.DataFrame, group: Ints, forward: Flags) -> tuple[Flags, Floats]:
    """Whether each set of copies is one-way, and its capacity, in which the two directions add up."""
    way = np.where(edges["oneway"], forward, 2)  # Backward only, forward only, or both ways.
    capacity = edges["capacity"].to_numpy()
    present, most = np.zeros((group.max() + 1, 3), np.bool_), np.full((group.max() + 1, 3), np.nan)
    present[group, way] = True
    stated = np.isfinite(capacity)
    np.fmax.at(most, (group[stated], way[stated]), capacity[stated])
    by_direction = np.where(present[:, :2], most[:, :2], 0.0).sum(axis=1)
    total = np.fmax(np.where(present[:, :2].any(axis=1), by_direction, np.nan), most[:, 2])
    return ~present[:, 2] & (present[:, 0] != present[:, 1]), np.where(np.isnan(total), np.inf, total)


def _warn_of_lost_names(rows: Ints, inputs: TransportInputs, findings: Findings) -> None:
    for layer, lines in inputs.lines.iloc[np.unique(rows)].groupby("layer"):
        findings.add(
            "warning",
            f"Lines run along a line of another name, and the merged edges have that name: {len(lines):,}.",
            file=inputs.file_of(layer),
            rows=np.sort(lines["row"]),
            remedy="To close the whole of such a line, select it by its id.",
        )
