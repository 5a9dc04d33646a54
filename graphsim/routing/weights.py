"""What each edge counts for in a search."""

import math

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.network.transport import TransportNetwork
from graphsim.routing.condition import INTACT, Condition
from graphsim.routing.profiles import Profile
from graphsim.routing.shortest import arcs_of

# Weights are whole numbers, so that their sums are exact in any order. A fixed crumb on each edge, at most 2e-8 of the
# mean weight, makes the shortest path unique: every kind of search then finds the same one.
_MEAN_WEIGHT = 2.0**36
_CRUMBS = 1024


def _mean(values: Floats) -> float:
    return math.fsum(values.tolist()) / max(1, len(values)) or 1.0


class EdgeWeights:
    """The arrays of a transport network that routing reads."""

    def __init__(self, network: TransportNetwork) -> None:
        edges = network.edges
        self.source, self.target = edges["source"].to_numpy(np.int64), edges["target"].to_numpy(np.int64)
        self.arcs = arcs_of(self.source, self.target, edges["oneway"].to_numpy(np.bool_), len(network.nodes))
        self.mode, modes = pd.factorize(edges["mode"], sort=True)
        self.modes: list[str] = list(modes)
        self._baseline = np.column_stack([edges["cost"], edges["hours"], -np.log(edges["reliability"]), edges["km"]])
        self._cost_of_time = network.cost_of_time
        self._means = np.array([_mean(self._baseline[:, column]) for column in range(3)])
        ends = network.nodes[["lon", "lat"]].to_numpy()
        identity = pd.DataFrame(np.column_stack([ends[self.source], ends[self.target], self._baseline[:, 3]]))
        self._crumb = (pd.util.hash_pandas_object(identity, index=False).to_numpy() % _CRUMBS + 1).astype(np.float64)

    def terms(self, condition: Condition = INTACT) -> Floats:
        """A row per edge: its cost, hours, risk and km. Those of closed edges are not meaningful."""
        terms = self._baseline.copy()
        cost, hours = terms[condition.edges, 0], terms[condition.edges, 1]
        slowed = hours / np.where(condition.speed > 0, condition.speed, 1.0)
        terms[condition.edges, 0] = (cost + self._cost_of_time * (slowed - hours)) * condition.cost
        terms[condition.edges, 1] = slowed
        return terms

    def of_arcs(self, profile: Profile, criterion: str, condition: Condition = INTACT) -> Floats:
        """The weight of each arc under one criterion; infinite where it cannot be used."""
        if criterion == "blend":
            factors = np.array(profile.weights) / [self._means[0], self._means[1], 1.0]
        else:
            factors = np.array([criterion == name for name in ("cost", "time", "reliability")], np.float64)
        factors *= _MEAN_WEIGHT / (factors * self._means).sum()
        weight = np.rint((self.terms(condition)[:, :3] * factors).sum(axis=1)) + self._crumb
        weight[~np.array([mode in profile.modes for mode in self.modes], np.bool_)[self.mode]] = np.inf
        weight[condition.edges[condition.speed == 0]] = np.inf
        result: Floats = weight[self.arcs.edge]
        return result
