"""What the disruptions of one moment add up to. The worst value of each effect holds; demand factors multiply."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints
from graphsim.disruptions.buyers import buyer_rows, buyer_shares
from graphsim.network.parts import PartialEffect, Parts, with_partial_effects
from graphsim.network.transport import TransportNetwork
from graphsim.routing.condition import INTACT, Condition
from graphsim.settings.disruptions import (
    FINAL_BUYERS,
    DemandDisruption,
    Disruption,
    FirmDisruption,
    LinkDisruption,
    NetworkDisruption,
)


@dataclass(frozen=True)
class ActiveDisruption:
    """A disruption, what it selected, and the share of its damage that holds."""

    disruption: Disruption
    rows: Ints
    level: float
    capital_share: Floats | None = None
    """The share of each selected firm's capital that it destroys."""
    parts: Parts | None = None
    """Where on the selected edges its speed and cost hold, if not on all of each."""

    def toward(self, value: float) -> float:
        """A share or factor, faded towards 1."""
        return value if self.level == 1 else 1 + self.level * (value - 1)


@dataclass(frozen=True)
class Effects:
    """Arrays are None where nothing is touched."""

    condition: Condition = INTACT
    room: Floats | None = None
    """The share of capacity left on each edge, followed by each node."""
    firm_capacity: Floats | None = None
    firm_capital: Floats | None = None
    """The share of capital left, apart from what is being rebuilt."""
    barred: list[tuple[Ints, float]] = field(default_factory=list)
    """Links, and the share of each order that can be sent on them."""
    demand: Floats | None = None
    """A factor on each final need."""
    firm_output: Floats | None = None
    """The share of its full capacity beyond which each firm cannot produce, whatever is left of it."""

    def capacity_left(self, firms: Ints | slice, capital: Floats) -> Floats:
        """The share of their capacity that firms have, given their share of `capital` while they rebuild."""
        if self.firm_capital is not None:
            capital = np.minimum(capital, self.firm_capital[firms])
        left = capital if self.firm_capacity is None else capital * self.firm_capacity[firms]
        return left if self.firm_output is None else np.minimum(left, self.firm_output[firms])


@dataclass(frozen=True, eq=False)
class Spell:
    """A share of a step in which the effects do not change. A step has several if a disruption ends within it."""

    share: float
    effects: Effects
    end: float = 1.0
    """The share of the step that has passed when it is over."""


UNDISRUPTED = (Spell(1.0, Effects()),)


def _lower(values: Floats | None, count: int, rows: Ints, share: float | Floats) -> Floats:
    values = np.ones(count) if values is None else values
    values[rows] = np.minimum(values[rows], share)
    return values


def network_effects(active: Iterable[ActiveDisruption], network: TransportNetwork) -> tuple[Condition, Floats | None]:
    """The condition of the network, and the share of capacity left on its edges and nodes."""
    edge_count = len(network.edges)
    room, speed, cost = np.ones((3, edge_count + len(network.nodes)))
    on_parts = []
    for one in active:
        hit = one.disruption
        if isinstance(hit, NetworkDisruption):
            rows = one.rows + edge_count * (hit.type == "nodes")
            _lower(room, len(room), rows, one.toward(hit._capacity_left))
            slower, dearer = one.toward(hit.speed or 1.0), one.toward(hit.cost or 1.0)
            if one.parts is None:
                _lower(speed, len(room), rows, slower)
                cost[rows] = np.maximum(cost[rows], dearer)
            else:
                on_parts.append(PartialEffect(one.parts, slower, dearer))
    speed[room == 0] = 0.0
    ends = [np.arange(edge_count), *(network.edges[end].to_numpy() + edge_count for end in ("source", "target"))]
    factors = with_partial_effects(network, speed[ends].min(axis=0), cost[ends].max(axis=0), on_parts)
    condition = Condition.from_factors(*factors, np.flatnonzero(room[edge_count:] == 0))
    return condition, room if ((room > 0) & (room < 1)).any() else None


def effects_of(active: list[ActiveDisruption], economy: EconomyArrays) -> Effects:
    network, firm_count, final_need_count = economy.built.transport, economy.firm_count, len(economy.final.baseline)
    capacity = capital = output = demand = by_buyer = None
    barred = []
    for one in active:
        hit = one.disruption
        if isinstance(hit, FirmDisruption):
            capacity = _lower(capacity, firm_count, one.rows, one.toward(hit._capacity_left))
            if hit.output is not None:
                most = one.toward(hit.output) * economy.sellers.utilization[one.rows]
                output = _lower(output, firm_count, one.rows, most)
            if one.capital_share is not None and hit.reconstruction is None:
                capital = _lower(capital, firm_count, one.rows, 1 - one.level * one.capital_share)
        elif isinstance(hit, LinkDisruption):
            barred.append((one.rows, one.toward(hit.capacity)))
        elif isinstance(hit, DemandDisruption) and hit.buyers:
            by_buyer = np.ones((len(FINAL_BUYERS), final_need_count)) if by_buyer is None else by_buyer
            by_buyer[np.ix_(buyer_rows(hit), one.rows)] *= one.toward(hit.factor)
        elif isinstance(hit, DemandDisruption):
            demand = np.ones(final_need_count) if demand is None else demand
            demand[one.rows] *= one.toward(hit.factor)
    if by_buyer is not None:
        factor = np.maximum(0.0, 1 + ((by_buyer - 1) * economy.derived(buyer_shares)).sum(axis=0))
        demand = factor if demand is None else demand * factor
    on_network = any(isinstance(one.disruption, NetworkDisruption) for one in active)
    condition, room = network_effects(active, network) if on_network else (INTACT, None)
    return Effects(condition, room, capacity, capital, barred, demand, output)
