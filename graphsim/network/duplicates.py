"""Merging the edges that are stored more than once."""

import json

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from graphsim.arrays import Flags, Floats, Ints
from graphsim.loaders.lines.inputs import TransportInputs
from graphsim.network.paths import Paths, least_of_each, run_starts
from graphsim.network.repairs import RepairLog
from graphsim.text import column_text

_SAME_LENGTH = 1.01
_SAME_COURSE_DEGREES = 1e-5
_OWN_VALUES = ["layer", "name", "surface"]


def shape_numbers(paths: Paths) -> Ints:
    """A number for each path, equal for those that have the same segments in either direction."""
    low, high = paths.step_ends()
    hashes = pd.util.hash_array(pd.util.hash_array(low) ^ high.astype(np.uint64))
    numbers: Ints = np.add.reduceat(hashes, paths.first - np.arange(len(paths.line)))
    return numbers


def _same_course(edges: pd.DataFrame, paths: Paths) -> Ints:
    """A number for each edge, equal for those of one mode that keep within a metre of each other from end to end."""
    ends = np.sort(edges[["source", "target"]].to_numpy(), axis=1)
    # Transfers have little or no length, so those of two layers are two facilities.
    kind = edges["mode"].mask(edges["mode"] == "transfer", ":" + edges["layer"])
    pair = edges.groupby([kind, ends[:, 0], ends[:, 1]]).ngroup().to_numpy()
    shape = edges["shape"].to_numpy()
    order = np.lexsort((shape, paths.km.round(6), pair))
    starts = run_starts(pair[order]) | run_starts(shape[order])
    unsure = np.flatnonzero(starts & ~run_starts(pair[order]))
    if len(unsure):
        one, other = (paths.take(order[at]).shapes() for at in (unsure, unsure - 1))
        starts[unsure] = shapely.hausdorff_distance(one, other) > _SAME_COURSE_DEGREES
    return np.asarray((np.cumsum(starts) - 1)[np.argsort(order)])


def _groups(edges: pd.DataFrame, paths: Paths, inputs: TransportInputs) -> Ints:
    group = _same_course(edges, paths)
    # A schematic map draws all the ways between two places as one straight line, and only their km tell them apart.
    stated = inputs.lines["km"].to_numpy()[paths.line]
    schematic = (paths.last - paths.first == 1) & (stated == edges["km"].to_numpy())
    km = np.where(pd.Series(schematic).groupby(group).transform("all"), stated, 0.0)
    order = np.lexsort((km, group))
    starts = run_starts(group[order]) | (km[order] > _SAME_LENGTH * np.roll(km[order], 1))
    groups: Ints = (np.cumsum(starts) - 1)[np.argsort(order)]
    return groups


def merge_duplicates(
    edges: pd.DataFrame, paths: Paths, inputs: TransportInputs, log: RepairLog
) -> tuple[pd.DataFrame, Paths]:
    """Keep the cheapest of each set of copies in each direction. `edges` has a row for each path."""
    group = _groups(edges, paths, inputs)
    if group.max() + 1 == len(edges):
        return edges, paths
    second, penultimate = paths.point[paths.first + 1], paths.point[paths.last - 1]
    source, target = edges["source"].to_numpy(), edges["target"].to_numpy()
    forward = np.where(source == target, second < penultimate, source < target)
    oneway = edges["oneway"].to_numpy()
    # Copies drawn in opposite directions differ in the last digits of their cost, which must not decide.
    terms = np.column_stack([edges["cost"].round(9), edges["hours"].round(9), -edges["reliability"].round(12)])
    there, back = (least_of_each(group, oneway & (forward != way), *terms.T, oneway, ~forward) for way in (True, False))
    both_ways = (~oneway | forward)[there] & (~oneway | ~forward)[back]
    limit_there, limit_back = (_stated_capacity(edges, group, ~oneway | (forward == way)) for way in (True, False))
    own_limit = (oneway[there] | oneway[back]) & np.isfinite(np.minimum(limit_there, limit_back))
    apart = both_ways & (there != back) & (~np.isclose(terms[there], terms[back], rtol=1e-6).all(axis=1) | own_limit)

    keeper = np.where(both_ways | (~oneway | forward)[there], there, back)
    kept = np.r_[keeper, back[apart]]
    copies = np.setdiff1d(np.arange(len(edges)), kept)
    middle = paths.point[(paths.first + paths.last) // 2]
    log.add("duplicate", middle[copies], paths.line[copies], paths.line[keeper[group[copies]]], 1000 * paths.km[copies])
    turned = np.zeros(len(edges), np.bool_)
    turned[there[apart]] = ~forward[there[apart]]
    turned[back[apart]] = forward[back[apart]]
    merged = edges.assign(source=np.where(turned, target, source), target=np.where(turned, source, target)).iloc[kept]
    capacity = np.where(apart, limit_there, _stated_capacity(edges, group, np.ones(len(edges), np.bool_)))
    merged = merged.assign(
        oneway=np.r_[apart | ~both_ways, np.ones(apart.sum(), np.bool_)], capacity=np.r_[capacity, limit_back[apart]]
    )
    merged["detour_only"] = edges["detour_only"].groupby(group).transform("all")
    pairs = pd.DataFrame({"kept": kept, "group": group[kept]}).merge(
        pd.DataFrame({"copy": np.arange(len(edges)), "group": group})
    )
    pairs = pairs[pairs["kept"] != pairs["copy"]].sort_values(["kept", "copy"])
    kept, copy = pairs["kept"].to_numpy(), pairs["copy"].to_numpy()
    merged["aliases"] = _aliases(edges, kept, copy)[merged.index]
    merged["copy_values"] = _copy_values(edges, inputs.attributes, paths.line, kept, copy)[merged.index]
    return merged.sort_index(), paths.reversed(turned)


def _stated_capacity(edges: pd.DataFrame, group: Ints, counted: Flags) -> Floats:
    """The largest that a copy states."""
    stated = edges["capacity"].where(counted & np.isfinite(edges["capacity"]))
    return np.asarray(stated.groupby(group).max().fillna(np.inf))


def _aliases(edges: pd.DataFrame, kept: Ints, copy: Ints) -> NDArray[np.object_]:
    names = pd.concat([edges["line"].iloc[copy], edges["id"].iloc[copy]]).set_axis(np.tile(kept, 2))
    names = names.reset_index(name="name").drop_duplicates().sort_values(["index", "name"])
    names = names[names["name"].to_numpy() != edges["line"].to_numpy()[names["index"]]]
    aliases, starts = no_aliases(len(edges)), np.flatnonzero(run_starts(names["index"].to_numpy()))
    lists = np.split(names["name"].to_numpy(object), starts)[1:]
    aliases[names["index"].to_numpy()[starts]] = np.fromiter(lists, object, len(lists))
    return aliases


def _copy_values(edges: pd.DataFrame, attributes: pd.DataFrame, line: Ints, kept: Ints, copy: Ints) -> pd.Series:
    differences: list[dict[str, str]] = [{} for _ in copy]
    for table, row in (edges[_OWN_VALUES], np.arange(len(edges))), (attributes, line):
        for name, column in table.items():
            ours, theirs = (column_text(column.iloc[row[side]]).to_numpy() for side in (kept, copy))
            for pair in np.flatnonzero(ours != theirs).tolist():
                differences[pair][name] = theirs[pair]
    by_edge: dict[int, list[dict[str, str]]] = {}
    for edge, values in zip(kept.tolist(), differences, strict=True):
        if values:
            by_edge.setdefault(edge, []).append(values)
    texts = {edge: json.dumps(values, ensure_ascii=False) for edge, values in by_edge.items()}
    return pd.Series(texts, dtype="str").reindex(edges.index, fill_value="")


def with_copies(table: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, Ints]:
    """The rows of a table of edges, followed by a row for each copy that differs in `columns`; and the edge of each."""
    rows = np.arange(len(table))
    stored = table["copy_values"].to_numpy() if "copy_values" in table and "aliases" in table else rows[:0]
    copies = [(row, values) for row in np.flatnonzero(stored) for values in json.loads(stored[row])]
    copies = [(row, values) for row, values in copies if not values.keys().isdisjoint(columns)]
    if not copies:
        return table, rows
    rows = np.r_[rows, [row for row, _ in copies]]
    wider = table.iloc[rows].reset_index(drop=True)
    for name in set(columns) & {name for _, values in copies for name in values}:
        texts = column_text(wider[name]).tolist()
        texts[len(table) :] = [values.get(name, texts[row]) for row, values in copies]
        wider[name] = pd.Series(texts, dtype="str")
    return wider, rows


def no_aliases(count: int) -> NDArray[np.object_]:
    """An empty array for each edge, as a list column comes back from Parquet."""
    aliases = np.empty(count, object)
    aliases.fill(np.empty(0, object))
    return aliases


def traffic_with_copies(edges: pd.DataFrame, inputs: TransportInputs) -> pd.Series:
    """The counts of two one-way lines add up on the edge that they became. Of other copies, the highest holds."""
    lines = inputs.lines[["line", "oneway"]].assign(count=inputs.attributes["daily_traffic"]).drop_duplicates("line")
    names = pd.concat([edges["line"], edges["aliases"].explode().dropna()]).astype("str").rename("line")
    counts = names.rename_axis("edge").reset_index().drop_duplicates().merge(lines).sort_values("count")
    halves = counts[counts["oneway"]].dropna().groupby("edge").tail(2).groupby("edge")["count"].sum()
    highest = counts.groupby("edge")["count"].max().reindex(edges.index)
    return edges["daily_traffic"].mask(~edges["oneway"], np.fmax(highest, halves.reindex(edges.index)))
