"""The way of each link on the network as it stands: its extra freight and lead, and whether goods leave at all."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Flags, Floats, Ints
from graphsim.routing.condition import INTACT, Condition
from graphsim.routing.routes import Routes

_CONDITIONS_KEPT = 4


class KnownDetours(NamedTuple):
    """The lanes that a condition touches, and their totals on the way round."""

    lanes: Ints
    totals: Floats


class Ways(NamedTuple):
    """For each of some links."""

    leaves: Flags
    freight: Floats
    """Extra freight as a share of the goods' value; 0 where they stay."""
    lead: Floats


def too_dear(extra_cost: Floats, max_extra_freight: Floats) -> Flags:
    return extra_cost > max_extra_freight


def _usual_ways(economy: EconomyArrays) -> Ways:
    count = len(economy.links.lane)
    return Ways(np.ones(count, np.bool_), np.zeros(count), economy.links.lead)


@dataclass
class CurrentRoutes:
    """The lanes of a whole economy under one condition. Their edges are found only if somebody asks."""

    whole: EconomyArrays
    condition: Condition
    known: KnownDetours | None
    _latest: tuple[EconomyArrays, Ways] | None = None

    @cached_property
    def routes(self) -> Routes:
        return self.whole.built.router.rerouted(self.whole.lanes, self.condition)

    @cached_property
    def _changes(self) -> Floats:
        usual = self.whole.lanes.totals
        lanes, totals = self.known or (slice(None), self.routes.totals)
        changes = np.zeros((2, len(usual)))
        changes[0, lanes] = np.maximum(0.0, totals[:, 0] - np.nan_to_num(usual[lanes, 0], posinf=0.0))
        changes[1, lanes] = self.whole.lead(totals[:, 1] - usual[lanes, 1])
        return changes

    @property
    def extra_cost(self) -> Floats:
        """Of each lane, in USD a ton; infinite without a route."""
        return self._changes[0]  # type: ignore[no-any-return]

    @property
    def delay(self) -> Floats:
        """Of each lane, in steps."""
        return self._changes[1]  # type: ignore[no-any-return]

    @cached_property
    def touched_links(self) -> Ints:
        if self.condition.key == INTACT.key:
            return np.empty(0, np.int64)
        return np.flatnonzero(((self.extra_cost > 0) | (self.delay != 0)).take(self.whole.links.lane))

    def ways(self, economy: EconomyArrays, links: Ints | slice) -> Ways:
        lane, seller = economy.links.lane[links], economy.links.seller[links]
        extra_cost = self.extra_cost.take(lane)
        leaves = ~too_dear(extra_cost, economy.sellers.max_extra_freight.take(seller))
        freight = np.where(leaves, extra_cost, 0.0) * economy.sellers.tons_per_usd.take(seller)
        return Ways(leaves, freight, np.maximum(0.0, economy.links.lead[links] + self.delay.take(lane)) * leaves)

    def of(self, economy: EconomyArrays) -> Ways:
        """For all the links of the whole economy, or of a part."""
        if self.condition.key == INTACT.key:
            return economy.derived(_usual_ways)
        if self._latest is None or self._latest[0] is not economy:
            self._latest = economy, self.ways(economy, slice(None))
        return self._latest[1]


class Rerouter:
    """Keeps the routes under the conditions that a run has met last."""

    def __init__(self) -> None:
        self.foreseen: dict[str, KnownDetours] = {}
        self._latest: dict[tuple[str, EconomyArrays], CurrentRoutes] = {}

    def under(self, condition: Condition, economy: EconomyArrays) -> CurrentRoutes:
        key = condition.key, economy.whole
        if key not in self._latest:
            self._latest = dict(list(self._latest.items())[1 - _CONDITIONS_KEPT :])
            self._latest[key] = CurrentRoutes(economy.whole, condition, self.foreseen.get(condition.key))
        return self._latest[key]
