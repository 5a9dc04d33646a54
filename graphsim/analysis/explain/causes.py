"""Where losses begin: which disruption is behind each stopped lane, barred link and damaged firm."""

from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np

from graphsim.arrays import Floats, Ints
from graphsim.disruptions.effects import ActiveDisruption, Effects
from graphsim.disruptions.schedule import Entry, firm_capital
from graphsim.engine.engine import Engine
from graphsim.routing.routes import Routes
from graphsim.rules.now import Unsent
from graphsim.rules.shipping import current_routes
from graphsim.settings.disruptions import DemandDisruption, FirmDisruption, LinkDisruption, NetworkDisruption

_Hit = TypeVar("_Hit", NetworkDisruption, LinkDisruption, DemandDisruption)

NO_CAUSE = 0
"""Cause k is the schedule's entry k - 1."""


class Kind(IntEnum):
    """The first thing that went wrong. The names, in lower case, are part of `explanation.json`."""

    CUT_OFF = 0
    GIVEN_UP = 1
    BARRED = 2
    NO_ROOM = 3
    DELAYED = 4
    HALTED = 5
    STOCK_DESTROYED = 6
    MORE_DEMAND = 7
    REBUILDING = 8
    PRICED_OUT = 9
    OVERSHOOT = 10


class RootCauses(NamedTuple):
    """What began at each root: a cause, a kind and a product, numbered by `root_of`."""

    amount: Floats
    first_step: Ints
    last_step: Ints
    largest: Floats
    example: Ints
    """The link, or for damage to firms the firm, with the `largest` amount in one step."""


def root_of(cause: Ints | int, kind: Kind, product: Ints, product_count: int) -> Ints:
    root: Ints = (np.asarray(cause, np.int64) * len(Kind) + kind) * product_count + product
    return root


def no_roots(engine: Engine) -> RootCauses:
    count = (len(engine.schedule.entries) + 1) * len(Kind) * engine.now.economy.product_count
    first, last, example = np.zeros((3, count), np.int32)
    return RootCauses(np.zeros(count), first, last, np.zeros(count), example)


def _open_share(one: ActiveDisruption, hit: NetworkDisruption) -> tuple[float, float]:
    """The share of capacity that a disruption leaves, and how well what does pass can move."""
    room = one.toward(hit._capacity_left)
    return room, (room > 0) * one.toward(hit.speed or 1.0) / one.toward(hit.cost or 1.0)


class CauseLookup:
    """Of several disruptions that touch one thing, the most severe gets the blame, and of equals the first listed."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._effects = engine, Effects()
        economy = engine.now.economy
        self.of_detour: Ints = np.zeros(len(economy.lanes), np.int32)
        """For each lane, what closed, slowed or raised the cost of its baseline route."""
        self.of_narrowing: Ints = self.of_detour
        """For each lane, what would be to blame if it found no room; no cause while the network is whole."""
        self._of_bar: Ints = np.zeros(0, np.int32)

    def _active(self, kind: type[_Hit]) -> list[tuple[int, ActiveDisruption, _Hit]]:
        """What acts in the step at its worst."""
        schedule, step = self._engine.schedule, self._engine.step
        active = schedule.active(step, schedule.worst_spell(step).end)
        return [(place + 1, one, one.disruption) for place, one in active if isinstance(one.disruption, kind)]

    def of_unsent(self, reason: Unsent, links: Ints) -> Ints:
        if reason is Unsent.BARRED:
            return self._of_bar[links]
        lanes = self._engine.now.economy.links.lane[links]
        return (self.of_narrowing if reason is Unsent.NO_ROOM else self.of_detour)[lanes]

    def update(self) -> None:
        engine = self._engine
        if engine.effects is self._effects:
            return
        self._effects, economy = engine.effects, engine.now.economy
        shares = [(cause, one, *_open_share(one, hit)) for cause, one, hit in self._active(NetworkDisruption)]
        slowing = sorted((ease, cause, one) for cause, one, _, ease in shares if ease < 1)
        narrowing = sorted((room, cause, one) for cause, one, room, _ in shares if 0 < room < 1)
        self.of_detour = self._on_routes(economy.lanes, slowing)
        direct = self._on_routes(current_routes(engine.now, engine.schedule.worst_spell(engine.step)).routes, narrowing)
        blamed = np.where(direct > 0, direct, self.of_detour)
        # A lane that nothing touches is crowded out by the traffic that was pushed off the others.
        pushed = np.bincount(blamed[: len(engine.built.lanes)], engine.built.lane_tons)
        pushed[NO_CAUSE] = 0.0
        self.of_narrowing = np.where(blamed > 0, blamed, pushed.argmax()).astype(np.int32)

        bars = sorted((one.toward(hit.capacity), cause, one) for cause, one, hit in self._active(LinkDisruption))
        self._of_bar = np.zeros(len(economy.links.need), np.int32)
        for _, cause, one in reversed(bars):
            self._of_bar[one.rows] = cause

    def _on_routes(self, routes: Routes, ranked: list[tuple[float, int, ActiveDisruption]]) -> Ints:
        """The first of the `ranked` disruptions that each route meets."""
        if not ranked:
            return np.zeros(len(routes), np.int32)
        network, count = self._engine.built.transport, len(ranked)
        on_edges, at_nodes = np.full(len(network.edges), count), np.full(len(network.nodes) + 1, count)
        for rank, (_, _, one) in reversed(list(enumerate(ranked))):
            (at_nodes if one.disruption.type == "nodes" else on_edges)[one.rows] = rank
        for end in "source", "target":
            np.minimum(on_edges, at_nodes[network.edges[end].to_numpy()], out=on_edges)
        met = np.minimum(np.rint(routes.least(on_edges / count) * count).astype(int), at_nodes[routes.trips.origin])
        causes: Ints = np.array([*(cause for _, cause, _ in ranked), NO_CAUSE], np.int32)[met]
        return causes

    def latest(self) -> int:
        """The disruption that struck last."""
        step, entries = self._engine.step, self._engine.schedule.entries
        strikes = [0, *(entry.timing.strikes[entry.timing.strikes <= step].max(initial=0) for entry in entries)]
        return int(np.argmax(strikes))

    def of_lost_capacity(self) -> Ints:
        """For each firm."""
        step, count = self._engine.step, self._engine.now.economy.firm_count
        culprit, least = np.zeros(count, np.int32), np.ones(count)
        for cause, entry, hit in self._struck_firms():
            level = float(entry.timing.level[step])
            left = np.full(len(entry.rows), 1 + level * (hit._capacity_left - 1))
            if entry.capital_share is not None:
                left *= 1 - (1.0 if hit.reconstruction else level) * entry.capital_share
            if hit.output is not None and level:
                utilization = self._engine.setup.economy.sellers.utilization[entry.rows]
                left = np.minimum(left, (1 + level * (hit.output - 1)) * utilization)
            worse = left < least[entry.rows]
            culprit[entry.rows[worse]], least[entry.rows[worse]] = cause, left[worse]
        return culprit

    def _struck_firms(self) -> list[tuple[int, Entry, FirmDisruption]]:
        return [
            (cause, entry, entry.disruption)
            for cause, entry in enumerate(self._engine.schedule.entries, 1)
            if isinstance(entry.disruption, FirmDisruption) and (entry.timing.strikes <= self._engine.step).any()
        ]

    def destroying_stocks(self) -> list[tuple[int, Ints, float]]:
        """The cause, firms and share of each destruction of stocks in this step."""
        return [
            (cause, entry.rows, hit.stock_destroyed)
            for cause, entry, hit in self._struck_firms()
            if hit.stock_destroyed and self._engine.step in entry.timing.strikes
        ]

    def of_rebuilding(self) -> int:
        """The largest destruction of capital that is being made good."""
        capital = firm_capital(self._engine.now.economy)
        sizes = {
            cause: (capital[entry.rows] * entry.capital_share).sum()
            for cause, entry, hit in self._struck_firms()
            if hit.reconstruction and entry.capital_share is not None
        }
        return max(sizes, key=sizes.__getitem__, default=NO_CAUSE)

    def of_more_demand(self) -> Ints:
        """For each final need."""
        culprit = np.zeros(len(self._engine.now.state.wanted), np.int32)
        rises = [(-one.toward(hit.factor), cause, one) for cause, one, hit in self._active(DemandDisruption)]
        for factor, cause, one in sorted(rises, reverse=True):
            if -factor > 1:
                culprit[one.rows] = cause
        return culprit
