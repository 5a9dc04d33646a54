"""Merging the edges that a layer stores more than once."""

import numpy as np
import pandas as pd

from graphsim.arrays import Ints
from graphsim.findings import Findings
from graphsim.loaders.line_inputs import TransportInputs
from graphsim.network.paths import Paths, least_of_each, run_starts
from graphsim.network.repairs import RepairLog
from graphsim.network.transport import ALIAS_SEPARATOR

_SAME_LENGTH = 1.01


def shape_numbers(paths: Paths) -> Ints:
    """A number for each path, equal for those that have the same segments in either direction."""
    low, high = paths.step_ends()
    hashes = pd.util.hash_array(pd.util.hash_array(low) ^ high.astype(np.uint64))
    numbers: Ints = np.add.reduceat(hashes, paths.first - np.arange(len(paths.line)))
    return numbers


def _groups(edges: pd.DataFrame, paths: Paths, inputs: TransportInputs) -> Ints:
    ends = np.sort(edges[["source", "target"]].to_numpy(), axis=1)
    group = edges.groupby([edges["layer"], ends[:, 0], ends[:, 1], edges["shape"]]).ngroup().to_numpy()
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
    oneway, capacity = edges["oneway"].to_numpy(), edges["capacity"].to_numpy()
    # The greatest capacity among the copies that run backward only, forward only, and both ways.
    most = np.full((group.max() + 1, 3), -1.0)
    np.maximum.at(most, (group, np.where(oneway, forward, 2)), np.where(np.isinf(capacity), 0.0, capacity))
    stated = np.zeros(most.shape, np.bool_)
    np.logical_or.at(stated, (group, np.where(oneway, forward, 2)), np.isfinite(capacity))
    present, most = most >= 0, np.where(stated | (most < 0), np.maximum(most, 0), np.inf)
    pieces = edges.iloc[copies]
    names = pieces["line"].where(pieces["line"] == pieces["id"], pieces["line"] + ALIAS_SEPARATOR + pieces["id"])
    aliases = (names + ALIAS_SEPARATOR).groupby(keeper[copies]).sum().str[:-1]
    merged = edges.assign(
        oneway=(~present[:, 2] & (present[:, 0] != present[:, 1]))[group],
        capacity=np.maximum(most[:, 0] + most[:, 1], most[:, 2])[group],
        aliases=aliases.reindex(edges.index, fill_value="").astype("str"),
    )
    return merged.drop(index=copies)


def _warn_of_lost_names(rows: Ints, inputs: TransportInputs, findings: Findings) -> None:
    for layer, lines in inputs.lines.iloc[np.unique(rows)].groupby("layer"):
        findings.add(
            "warning",
            f"Lines run along a line of another name, and the merged edges have that name: {len(lines):,}.",
            file=inputs.file_of(layer),
            rows=np.sort(lines["row"]),
            remedy="To close the whole of such a line, select it by its id.",
        )
