"""A flow's step: how much it wants, and how that is taken or given. Names are resolved beforehand, in `wiring`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from graphsim.settings.facilities import AgentSettings, Flow

Reader = Callable[[], float]
Test = Callable[[], bool]


# Sums of decimal fractions miss their mark by a hair, which must neither kill anyone nor count as a shortage.
HAIR = 1e-9


class Store:
    """Identical individuals with their stocks: all that a flow reads or changes."""

    def __init__(self, name: str, settings: AgentSettings) -> None:
        self.name = name
        self.settings = settings
        self.amount = settings.amount
        self.active = settings.amount
        self.cause_of_death: str | None = None
        self.capacity = dict(settings.capacity)
        self.storage = dict.fromkeys(settings.capacity, 0.0) | settings.storage
        self.attributes: dict[str, Any] = {"age": 0.0}

    def kill(self, cause: str, count: int | None = None) -> None:
        """Let `count` individuals die, or all. Their stocks stay."""
        dying = self.active if count is None else min(count, self.active)
        if dying > 0:
            self.active -= dying
            self.cause_of_death = cause


@dataclass(slots=True, eq=False)
class Link:
    """One connection of a flow."""

    name: str
    store: Store | None
    """None for a market."""
    slots: dict[str, int]
    """For each currency that can pass, its place among the amounts that move in a step."""
    share: float = 1.0
    """How much of what is asked of this connection can pass: less than all, if its route or market is disrupted."""
    bottlenecks: tuple[int, ...] = ()
    """Those of the flow's `bottlenecks` that its route passes."""
    slot: int = field(init=False)
    """The first of `slots`, which is the only one unless the flow draws on a category."""

    def __post_init__(self) -> None:
        self.slot = next(iter(self.slots.values()))


@dataclass(slots=True, eq=False)
class Gate:
    """A criterion. What is left of its buffer is the attribute `attribute`."""

    holds: Test
    buffer: float
    attribute: str

    def waited_for(self, agent: Store, hours: float) -> bool:
        """Whether the criterion holds, and had outlasted its buffer when the step began."""
        left = agent.attributes[self.attribute]
        if not self.holds():
            if not left:
                agent.attributes[self.attribute] = self.buffer
            return False
        if left:
            agent.attributes[self.attribute] = left - hours if left - hours > HAIR else 0.0
        return not left


@dataclass(slots=True, eq=False)
class WiredFlow:
    """A flow with its connections, ready to run."""

    direction: str
    currency: str
    settings: Flow
    value: float
    links: tuple[Link, ...]
    unmet_slot: int
    """Where the shortfall of an inflow, or the discarded part of an outflow, is noted."""
    transfer: Callable[[Sequence[Link], str, float, list[float]], float]
    """Takes or gives an amount of a currency, notes what moved, and returns what is left over."""
    scaled: bool = False
    requires: "tuple[WiredFlow, ...]" = ()
    gates: tuple[Gate, ...] = ()
    weights: tuple[Reader, ...] = ()
    reserve: float = 0.0
    reserve_attribute: str = ""
    received: float = 0.0
    """The share of its target that moved in this step, at 6 digits."""
    hindered: bool = False
    bottlenecks: tuple[float, ...] = ()
    """For each narrow place on its routes, the share of the target that can pass there, by all connections together."""
    first: Store | None = None
    """The first connection, if it is a store of this very currency that nothing stands in the way of."""
    first_slot: int = 0
    inward: bool = field(init=False)

    def __post_init__(self) -> None:
        self.inward = self.direction == "in"
        self.hinder([1.0] * len(self.links), {})

    def hinder(self, shares: Sequence[float], bottlenecks: Mapping[frozenset[int], float]) -> None:
        """Set each connection's share, and that of each narrow place, given by the connections that pass it."""
        for position, (link, share) in enumerate(zip(self.links, shares, strict=True)):
            link.share = share
            link.bottlenecks = tuple(index for index, passing in enumerate(bottlenecks) if position in passing)
        self.hindered, self.bottlenecks = any(share < 1 for share in shares), tuple(bottlenecks.values())
        self.first = None
        if self.links and shares[0] == 1 and self.currency in self.links[0].slots:
            self.first, self.first_slot = self.links[0].store, self.links[0].slot

    def run(self, agent: Store, hours: float, moved: list[float]) -> None:
        target = self.value * hours * agent.active
        if self.scaled and target:
            target = self._scale(target, agent, hours)
        if not target > 0.0:
            self.received = 0.0
            return
        # Mostly the first connection serves in full. Skipping the links then keeps a large model in the CPU's cache.
        store, currency = self.first, self.currency
        if store is not None and (
            (stock := store.storage[currency] - target) >= 0.0
            if self.inward
            else (stock := store.storage[currency] + target) <= store.capacity[currency] * store.active
        ):
            store.storage[currency] = stock
            moved[self.first_slot] += target
            unmet = 0.0
        else:
            unmet = self.move(target, moved)
        if unmet <= HAIR * target:
            self.received = 1.0
            if self.reserve_attribute:
                agent.attributes[self.reserve_attribute] = self.reserve
            return
        moved[self.unmet_slot] += unmet
        self.received = round(1 - unmet / target, 6) if unmet < target else 0.0
        if self.reserve_attribute:
            self._deprive(agent, unmet / target * hours)

    def move(self, amount: float, moved: list[float]) -> float:
        """Take or give an amount through the connections, in order. Returns what is left over."""
        if not self.hindered:
            return self.transfer(self.links, self.currency, amount, moved)
        room = [share * amount for share in self.bottlenecks]
        for link in self.links:
            asked = amount * link.share
            for index in link.bottlenecks:
                asked = min(asked, room[index])
            if asked > 0.0:
                passed = asked - self.transfer((link,), self.currency, asked, moved)
                amount -= passed
                for index in link.bottlenecks:
                    room[index] -= passed
        return amount

    def _scale(self, target: float, agent: Store, hours: float) -> float:
        for inflow in self.requires:
            target *= inflow.received
        if not target:
            return 0.0
        for gate in self.gates:
            # No early exit: every buffer keeps its own time.
            if not (gate.waited_for(agent, hours) if gate.buffer else gate.holds()):
                target = 0.0
        if not target:
            return 0.0
        for weight in self.weights:
            target *= weight()
        return target

    def _deprive(self, agent: Store, hours_without: float) -> None:
        left = agent.attributes[self.reserve_attribute] - hours_without
        agent.attributes[self.reserve_attribute] = max(left, 0.0)
        if left < -HAIR:
            agent.kill(f"deprived of {self.currency}", math.ceil((-left - HAIR) * agent.active))


def take(links: Sequence[Link], currency: str, wanted: float, moved: list[float]) -> float:
    for link in links:
        amount = wanted
        if link.store is not None:
            storage = link.store.storage
            stock = storage[currency]
            if stock < amount:
                amount = stock
            storage[currency] = stock - amount
        moved[link.slot] += amount
        wanted -= amount
        if not wanted:
            break
    return wanted


def take_from_category(links: Sequence[Link], _category: str, wanted: float, moved: list[float]) -> float:
    for link in links:
        assert link.store is not None
        storage = link.store.storage
        total = sum(map(storage.__getitem__, link.slots))
        if amount := min(wanted, total):
            for currency, slot in link.slots.items():
                stock = storage[currency]
                part = stock * (amount / total)
                storage[currency] = stock - part
                moved[slot] += part
            wanted -= amount
            if not wanted:
                break
    return wanted


def give(links: Sequence[Link], currency: str, offered: float, moved: list[float]) -> float:
    for link in links:
        store = link.store
        assert store is not None
        amount = offered
        stock, full = store.storage[currency], store.capacity[currency] * store.active
        if stock + amount <= full:
            store.storage[currency] = stock + amount
        elif stock < full:
            amount = min(amount, full - stock)
            store.storage[currency] = full
        else:
            continue
        moved[link.slot] += amount
        offered -= amount
        if not offered:
            break
    return offered
