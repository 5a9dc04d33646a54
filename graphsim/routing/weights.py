"""What each edge counts for in a search."""

import copy
import math
from functools import cached_property

import numpy as np
import pandas as pd

from graphsim.arrays import Flags, Floats, Ints
from graphsim.network.transport import TransportNetwork
from graphsim.routing.condition import INTACT, Condition
from graphsim.routing.groups import Groups
from graphsim.routing.profiles import CRITERIA, Profile
from graphsim.routing.shippers import wave_means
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
        through = ~network.is_place & (network.nodes["mode"] != "gateway").to_numpy()
        self.arcs = arcs_of(self.source, self.target, edges["oneway"].to_numpy(np.bool_), through)
        self.mode, modes = pd.factorize(edges["mode"], sort=True)
        self.modes: list[str] = list(modes)
        self.detour_only: Flags = network.detour_only
        self._baseline = np.column_stack([edges["cost"], edges["hours"], -np.log(edges["reliability"]), edges["km"]])
        self.km = self._baseline[:, 3]
        self._lines = edges.geometry.to_numpy()
        self._cost_of_time = network.cost_of_time
        self._means = np.array([_mean(self._baseline[:, column]) for column in range(4)])
        ends = network.nodes[["lon", "lat"]].to_numpy()
        identity = pd.DataFrame(np.column_stack([ends[self.source], ends[self.target], self.km]))
        self._crumb = (pd.util.hash_pandas_object(identity, index=False).to_numpy() % _CRUMBS + 1).astype(np.float64)

    @cached_property
    def entering(self) -> Groups:
        """The arcs that lead to each node."""
        return Groups.of(self.arcs.head, np.arange(len(self.arcs.head)), len(self.arcs.through))

    @cached_property
    def _wave_means(self) -> Floats:
        return wave_means(self._lines)

    def with_km(self, km: Floats) -> "EdgeWeights":
        """The same weights, whose totals add up something else in place of km."""
        other = copy.copy(self)
        other._baseline = np.column_stack([self._baseline[:, :3], km])
        return other

    def terms(self, condition: Condition = INTACT, profile: Profile | None = None) -> Floats:
        """A row per edge: its cost, hours, risk and km. Those of closed edges are not meaningful.

        With a profile the cost is what that shipper counts, and without one it is the freight.
        """
        terms = self._baseline.copy()
        cost, hours = terms[condition.edges, 0], terms[condition.edges, 1]
        slowed = hours / np.where(condition.speed > 0, condition.speed, 1.0)
        terms[condition.edges, 0] = (cost + self._cost_of_time * (slowed - hours)) * condition.cost
        terms[condition.edges, 1] = slowed
        if profile:
            on_modes = dict(profile.mode_factors)
            factor = np.array([on_modes.get(mode, 1.0) for mode in self.modes])[self.mode]
            if profile.waves:
                # Not on what a disruption adds, which may lie on a part of the edge where the waves differ.
                terms[:, 0] += self._baseline[:, 0] * np.einsum("ij,j->i", self._wave_means, profile.waves)
            terms[:, 0] *= factor
            terms[:, 0] = np.einsum("ij,j->i", terms, profile.prices)
        return terms

    def shut(self, profile: Profile, condition: Condition, detouring: bool) -> Flags:
        """The edges that a shipper cannot use."""
        shut: Flags = ~np.array([mode in profile.modes for mode in self.modes], np.bool_)[self.mode]
        shut[condition.edges[condition.speed == 0]] = True
        shut[list(profile.barred)] = True
        return shut if detouring else shut | self.detour_only

    def of_arcs(self, profile: Profile, criterion: str, terms: Floats, shut: Flags) -> Floats:
        """The weight of each arc under one criterion; infinite where it cannot be used."""
        if criterion == "money":
            weight = terms[:, 0] * (_MEAN_WEIGHT / np.multiply(profile.prices, self._means).sum())
        else:
            if criterion == "blend":
                factors = np.array(profile.weights) / [self._means[0], self._means[1], 1.0, self._means[3]]
            else:
                factors = np.array([criterion == name for name in CRITERIA], np.float64)
            factors *= _MEAN_WEIGHT / (factors * self._means).sum()
            weight = (terms * factors).sum(axis=1)
        result: Floats = np.where(shut, np.inf, np.rint(weight) + self._crumb)[self.arcs.edge]
        return result


class View:
    """The network in one condition, as one shipper sees it. Only one who is `detouring` takes lines for detours."""

    def __init__(self, weights: EdgeWeights, profile: Profile, condition: Condition, detouring: bool) -> None:
        self.weights = weights
        self.profile = profile
        self.detouring = detouring
        self._condition = condition
        self.terms = weights.terms(condition, profile)
        shut = weights.shut(profile, condition, detouring)
        self.by_criterion = {name: weights.of_arcs(profile, name, self.terms, shut) for name in profile.criteria}
        """The weights of the arcs."""

    @cached_property
    def intact(self) -> "View":
        return View(self.weights, self.profile, INTACT, self.detouring)

    @cached_property
    def changed(self) -> Ints:
        """The arcs whose weights may be higher than on the intact network."""
        touched = np.zeros(len(self.terms), np.bool_)
        touched[self._condition.edges] = True
        return np.flatnonzero(touched[self.weights.arcs.edge])
