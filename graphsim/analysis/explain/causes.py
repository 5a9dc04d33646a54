"""Where losses begin: which disruption is behind each stopped lane, barred link and damaged firm."""

from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np

from graphsim.arrays import Floats, Ints
from graphsim.disruptions.effects import Blow, Damage
from graphsim.disruptions.schedule import Entry
from graphsim.engine.engine import Engine
from graphsim.routing.routes import Routes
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


class Roots(NamedTuple):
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


def no_roots(engine: Engine) -> Roots:
    count = (len(engine.schedule.entries) + 1) * len(Kind) * len(engine.layout.pool)
    first, last, example = np.zeros((3, count), np.int32)
    return Roots(np.zeros(count), first, last, np.zeros(count), example)


def _open_share(blow: Blow, hit: NetworkDisruption) -> tuple[float, float]:
    """The share of capacity that a blow leaves, and how well what does pass can move."""
    room = blow.toward(hit._capacity_left)
    return room, (room > 0) * blow.toward(hit.speed or 1.0) / blow.toward(hit.cost or 1.0)


class Culprits:
    """Of several disruptions that touch one thing, the most severe gets the blame, and of equals the first listed."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._damage = engine, Damage()
        layout = engine.layout
        self.of_detour: Ints = np.zeros(len(layout.lanes), np.int32)
        """For each lane, what closed, slowed or raised the cost of its baseline route."""
        self.of_narrowing: Ints = self.of_detour
        """For each lane, what would be to blame if it found no room; no cause while the network is whole."""
        self.of_bar: Ints = np.zeros(0, np.int32)
        self.allowed = np.zeros(0)
        """The share of its order that each link may carry. Both are empty while no link is barred."""

    def _blows(self, kind: type[_Hit]) -> list[tuple[int, Blow, _Hit]]:
        step = self._engine.step
        return [
            (cause, Blow(entry.disruption, entry.rows, float(entry.timing.level[step])), entry.disruption)
            for cause, entry in enumerate(self._engine.schedule.entries, 1)
            if isinstance(entry.disruption, kind) and entry.timing.level[step] > 0
        ]

    def update(self) -> None:
        engine = self._engine
        if engine.damage is self._damage:
            return
        self._damage, layout = engine.damage, engine.layout
        shares = [(cause, blow, *_open_share(blow, hit)) for cause, blow, hit in self._blows(NetworkDisruption)]
        slowing = sorted((ease, cause, blow) for cause, blow, _, ease in shares if ease < 1)
        narrowing = sorted((room, cause, blow) for cause, blow, room, _ in shares if 0 < room < 1)
        self.of_detour = self._on_routes(layout.lanes, slowing)
        direct = self._on_routes(engine.economy.shipping.passage.routes, narrowing)
        blamed = np.where(direct > 0, direct, self.of_detour)
        # A lane that nothing touches is crowded out by the traffic that was pushed off the others.
        pushed = np.bincount(blamed[: len(engine.built.lanes)], engine.built.lane_tons)
        pushed[NO_CAUSE] = 0.0
        self.of_narrowing = np.where(blamed > 0, blamed, pushed.argmax()).astype(np.int32)

        bars = sorted((blow.toward(hit.capacity), cause, blow) for cause, blow, hit in self._blows(LinkDisruption))
        count = len(layout.links.need) * bool(bars)
        self.of_bar, self.allowed = np.zeros(count, np.int32), np.ones(count)
        for share, cause, blow in reversed(bars):
            self.of_bar[blow.rows], self.allowed[blow.rows] = cause, share

    def _on_routes(self, routes: Routes, ranked: list[tuple[float, int, Blow]]) -> Ints:
        """The first of the `ranked` blows that each route meets."""
        if not ranked:
            return np.zeros(len(routes), np.int32)
        network, count = self._engine.built.transport, len(ranked)
        on_edges, at_nodes = np.full(len(network.edges), count), np.full(len(network.nodes) + 1, count)
        for rank, (_, _, blow) in reversed(list(enumerate(ranked))):
            (at_nodes if blow.disruption.type == "nodes" else on_edges)[blow.rows] = rank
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
        step, count = self._engine.step, self._engine.layout.firm_count
        culprit, least = np.zeros(count, np.int32), np.ones(count)
        for cause, entry, hit in self._struck_firms():
            level = float(entry.timing.level[step])
            left = np.full(len(entry.rows), 1 + level * (hit._capacity_left - 1))
            if entry.capital_share is not None:
                left *= 1 - (1.0 if hit.reconstruction else level) * entry.capital_share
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
        capital = self._engine.schedule.capital
        sizes = {
            cause: (capital[entry.rows] * entry.capital_share).sum()
            for cause, entry, hit in self._struck_firms()
            if hit.reconstruction and entry.capital_share is not None
        }
        return max(sizes, key=sizes.__getitem__, default=NO_CAUSE)

    def of_more_demand(self) -> Ints:
        """For each final need."""
        culprit = np.zeros(len(self._engine.outcome.wanted), np.int32)
        rises = [(-blow.toward(hit.factor), cause, blow) for cause, blow, hit in self._blows(DemandDisruption)]
        for factor, cause, blow in sorted(rises, reverse=True):
            if -factor > 1:
                culprit[blow.rows] = cause
        return culprit
