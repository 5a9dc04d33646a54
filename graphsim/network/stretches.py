"""Runs of edges that nothing can join or leave."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphsim.arrays import Flags, Ints
from graphsim.network.transport import TransportNetwork


class Stretch(NamedTuple):
    edges: list[int]
    nodes: list[int]
    """From one end to the other."""


def stretches(network: TransportNetwork, among: Flags, stops: Ints) -> Iterator[Stretch]:
    """Those of some edges. They end at the nodes `stops`, and wherever not just two of those edges meet."""
    ends = network.edges[["source", "target"]].to_numpy()
    rows = np.flatnonzero(among)
    inner = np.bincount(ends[rows].ravel(), minlength=len(network.nodes)) == 2
    inner[stops] = False
    # At a node of two edges, the sum of their rows less one of them is the other.
    both = np.bincount(ends[rows].ravel(), np.repeat(rows, 2), len(inner)).astype(np.int64).tolist()
    pairs, passes, seen = ends.tolist(), inner.tolist(), set()
    for edge in rows.tolist():
        start = next((node for node in pairs[edge] if not passes[node]), None)
        if start is not None and edge not in seen:
            stretch = Stretch([edge], [start, sum(pairs[edge]) - start])
            while passes[node := stretch.nodes[-1]]:
                stretch.edges.append(both[node] - stretch.edges[-1])
                stretch.nodes.append(sum(pairs[stretch.edges[-1]]) - node)
            seen.add(stretch.edges[-1])
            yield stretch
