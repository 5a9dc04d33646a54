"""The state of the network that routes depend on."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from graphsim.arrays import Floats, Ints, digest


def _no_rows() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Condition:
    """Which edges are closed, slower or dearer, and which nodes are closed. By default none."""

    edges: Ints = field(default_factory=_no_rows)
    """The touched edges, in order. They include those that meet a touched node."""
    speed: Floats = field(default_factory=lambda: np.empty(0))
    """A factor for each touched edge; 0 where it is closed."""
    cost: Floats = field(default_factory=lambda: np.empty(0))
    closed_nodes: Ints = field(default_factory=_no_rows)

    @classmethod
    def from_factors(cls, speed: Floats, cost: Floats, closed_nodes: Ints) -> "Condition":
        """From a factor for every edge of the network."""
        edges = np.flatnonzero((speed != 1) | (cost != 1))
        return cls(edges, speed[edges], np.where(speed[edges] > 0, cost[edges], 1.0), closed_nodes)

    @cached_property
    def key(self) -> str:
        return digest(self.edges, self.speed, self.cost, self.closed_nodes)

    def closing(self, edges: Ints, nodes: Ints | None = None) -> "Condition":
        """This condition with more closed. `edges` must hold those that meet the `nodes`."""
        touched = np.union1d(self.edges, edges).astype(np.int64)
        speed, cost = np.zeros(len(touched)), np.ones(len(touched))
        still_open = ~np.isin(self.edges, edges)
        rows = np.searchsorted(touched, self.edges[still_open])
        speed[rows], cost[rows] = self.speed[still_open], self.cost[still_open]
        closed_nodes = self.closed_nodes if nodes is None else np.union1d(self.closed_nodes, nodes)
        return replace(self, edges=touched, speed=speed, cost=cost, closed_nodes=closed_nodes)


INTACT = Condition()
