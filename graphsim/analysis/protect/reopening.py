"""The ways that freight could take in one event if some of the closed roads were kept open, and what each would save.

The router finds them: closed edges are opened at a toll that follows the cost of their works. A high toll gives the
way that needs the least work, even over roads that carry nothing on a normal day, and no toll gives the usual way.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.analysis.hazard.closures import days_of
from graphsim.analysis.hazard.harm import Harm
from graphsim.analysis.hazard.risk import PassengerLoss
from graphsim.arrays import Flags, Floats, Ints, random_stream, sum_by
from graphsim.routing.condition import Condition
from graphsim.routing.routes import Routes
from graphsim.rules.capacity import lane_tons
from graphsim.rules.rerouting import too_dear
from graphsim.settings.disruptions import EdgeDisruption
from graphsim.units import STEP_DAYS

BUYERS = ("household", "firm", "country")
SAVINGS = ("direct", "freight", *BUYERS)
"""What a way saves: damage and passengers' loss, extra freight, and the goods held up for each kind of buyer."""

_GOODS_FIRST = np.array([1.0, 1.0, *[1e3] * len(BUYERS)])  # A shipper takes any way that is not too dear.
_NO_NODES = np.empty(0, np.int64)


class Ways(NamedTuple):
    """The lanes of a group have the same ways to choose from, and take one at most. Groups are in order."""

    group: Ints
    needs: scipy.sparse.csr_array
    """Ways x pieces: those that must be open."""
    savings: Floats
    """Ways x `SAVINGS`."""


class Lanes:
    """What the lanes carry in a step."""

    def __init__(self, economy: EconomyArrays) -> None:
        built, links = economy.built, economy.links
        self.built = built
        self.freight = economy.derived(lane_tons) / built.suppliers.money_unit
        """The money for each USD a ton."""
        kind = built.suppliers.agents["kind"].to_numpy(object)
        buyer = economy.needs.buyer[links.need]
        self.goods = np.column_stack(
            [sum_by(links.lane, links.quantity * (kind == name)[buyer], len(built.lanes)) for name in BUYERS]
        )
        # A lane counts as given up once the goods on it are, on average.
        limit = np.minimum(economy.sellers.max_extra_freight, 1e9)[links.seller]
        mean = sum_by(links.lane, np.log(limit + 1e-9) * links.quantity, len(built.lanes))
        self.max_extra_freight = np.exp(mean / np.maximum(self.goods.sum(axis=1), 1e-300))
        self.edge_cost = built.router.weights.terms()[:, 0]
        self.usual_cost = built.lanes.sums(self.edge_cost[:, None])[:, 0]


def _distinct(rows: NDArray[np.uint8]) -> tuple[Ints, Ints]:
    """The first of each distinct row of bytes, and each row's number among those."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
    return np.unique(whole, return_index=True, return_inverse=True)[1:]


class Spell:
    """A time in which the same edges are closed."""

    def __init__(self, lanes: Lanes, closed: Ints, steps: float, piece: Ints) -> None:
        """`piece` is that of each edge, and -1 where no work helps."""
        self._lanes = lanes
        self._closed = closed
        self._steps = steps
        self._piece = np.full(len(piece), -1)
        self._piece[closed] = piece[closed]
        self._count = int(piece.max()) + 1
        built = lanes.built
        shut = Condition(closed, np.zeros(len(closed)), np.ones(len(closed)), _NO_NODES)
        self.rows = built.router.touched(built.lanes, shut)
        marks = random_stream(0, "marks of edges").integers(1, 2**40, len(piece)) * (self._piece >= 0)
        self._along = np.column_stack([lanes.edge_cost, marks])
        self._unhelped = self._losses(built.router.rerouted(built.lanes, shut))[0]
        # The ways found so far: each one's position in `rows`, its pieces as bits, and what it saves.
        self._lane: Ints = np.empty(0, np.int64)
        self._needs: NDArray[np.uint8] = np.packbits(np.empty((0, self._count), np.bool_), axis=1)
        self._savings: Floats = np.empty((0, len(SAVINGS)))

    def _losses(self, routes: Routes) -> tuple[Floats, Floats]:
        """Each touched lane's `SAVINGS` that are still to be had, and a number for the pieces on its route."""
        lanes, rows = self._lanes, self.rows
        cost, mark = routes.sums(self._along)[rows].T
        extra = np.where(np.isinf(routes.cost[rows]), np.inf, np.maximum(0.0, cost - lanes.usual_cost[rows]))
        stays = too_dear(extra, lanes.max_extra_freight[rows])
        freight = np.where(stays, 0.0, extra) * lanes.freight[rows]
        return self._steps * np.column_stack([np.zeros(len(rows)), freight, lanes.goods[rows] * stays[:, None]]), mark

    def explore(self, toll: Floats) -> None:
        """Add each lane's best way when each piece is open at its `toll`, in USD a ton."""
        built, closed = self._lanes.built, self._closed
        piece = self._piece[closed]
        charge = np.append(toll / np.maximum(np.bincount(piece[piece >= 0], minlength=self._count), 1), np.inf)[piece]
        is_open = np.isfinite(charge)
        factor = 1 + np.where(is_open, charge, 0.0) / np.maximum(self._lanes.edge_cost[closed], 1e-6)
        routes = built.router.rerouted(built.lanes, Condition(closed, is_open.astype(np.float64), factor, _NO_NODES))
        losses, mark = self._losses(routes)
        _, first, alike = np.unique(mark, return_index=True, return_inverse=True)
        wanted = np.zeros(len(routes), np.bool_)
        wanted[self.rows[first]] = True
        offsets, edges = routes.edge_lists(len(self._piece), wanted)
        lane = np.repeat(np.arange(len(routes)), np.diff(offsets))
        on_piece = self._piece[edges] >= 0
        needs = np.zeros((len(first), self._count), np.bool_)
        needs[alike[np.searchsorted(self.rows, lane[on_piece])], self._piece[edges[on_piece]]] = True
        self._add(np.packbits(needs, axis=1)[alike], self._unhelped - losses)

    def _add(self, needs: NDArray[np.uint8], savings: Floats) -> None:
        """One way for each lane. None is kept that needs all that another does, and saves no more."""
        lane, worth = self._lane, savings @ _GOODS_FIRST
        own, gain = needs[lane], worth[lane] * (1 - 1e-9) - self._savings @ _GOODS_FIRST
        is_new = (worth > 0) & needs.any(axis=1)
        is_new[lane[(gain <= 0) & ~(self._needs & ~own).any(axis=1)]] = False
        kept = ~(is_new[lane] & (gain >= 0) & ~(own & ~self._needs).any(axis=1))
        self._lane = np.r_[lane[kept], np.flatnonzero(is_new)]
        self._needs = np.vstack([self._needs[kept], needs[is_new]])
        self._savings = np.vstack([self._savings[kept], savings[is_new]])

    def ways(self) -> Ways:
        listed, kind = _distinct(self._needs)
        marks = random_stream(0, "marks of ways").integers(1, 2**40, len(listed)).astype(np.float64)
        group = np.unique(sum_by(self._lane, marks[kind], len(self.rows)), return_inverse=True)[1][self._lane]
        _, row, way = np.unique(group * len(listed) + kind, return_index=True, return_inverse=True)
        pieces = scipy.sparse.csr_array(np.unpackbits(self._needs[listed], axis=1, count=self._count), dtype=np.float64)
        totals = np.column_stack([sum_by(way, column, len(row)) for column in self._savings.T])
        return Ways(group[row], pieces[kind[row]], totals)


class Reopening:
    """One event. A piece is the edges that the same works keep dry."""

    def __init__(self, lanes: Lanes, harm: Harm, event: int, piece: Ints, passengers: PassengerLoss) -> None:
        closed_steps, slowed = np.zeros((2, len(piece)))
        loads = lanes.built.lanes.loads(lanes.freight, len(piece))
        for hit, rows, parts in harm.strikes(event):
            if isinstance(hit, EdgeDisruption):
                steps = days_of(hit, harm.scenario) / STEP_DAYS[harm.scenario.step] + (hit.recovery_steps or 0) / 2
                closed_steps[rows] = np.maximum(closed_steps[rows], steps * (1 - hit._capacity_left))
                # Slower freight is taken to cost twice as much at half the speed.
                share = sum_by(parts.edge, parts.stop - parts.start, len(piece))[rows] if parts else 1.0
                dearer = max((hit.cost or 1.0) / (hit.speed or 1.0) - 1, 0.0)
                slowed[rows] += steps * share * dearer * (loads * lanes.edge_cost)[rows]
        self.pieces = count = int(piece.max()) + 1
        helped = piece >= 0
        savings = np.zeros((count, len(SAVINGS)))
        direct = harm.by_edge[event].damage + passengers.by_edge(harm.strikes(event))
        for name, values in ("direct", direct), ("freight", slowed):
            savings[:, SAVINGS.index(name)] = sum_by(piece[helped], values[helped], count)
        self._direct = Ways(np.arange(count), scipy.sparse.csr_array(scipy.sparse.identity(count)), savings)
        spells = (Spell(lanes, np.flatnonzero(edges), steps, piece) for edges, steps in _spells(closed_steps))
        self.spells = [spell for spell in spells if len(spell.rows)]

    def ways(self) -> Ways:
        parts = [self._direct, *(spell.ways() for spell in self.spells)]
        starts = np.cumsum([0, *(part.group.max(initial=-1) + 1 for part in parts)])
        return Ways(
            np.concatenate([part.group + start for part, start in zip(parts, starts, strict=False)]),
            scipy.sparse.csr_array(scipy.sparse.vstack([part.needs for part in parts])),
            np.vstack([part.savings for part in parts]),
        )


def _spells(steps: Floats) -> list[tuple[Flags, float]]:
    """The edges that are closed at first, and those that stay closed much longer, each with about how long."""
    closed = steps > 0
    if not closed.any():
        return []
    first = min(float(np.median(steps[closed])), steps.max() / 2)
    longer = steps > 1.5 * first
    if longer.sum() == closed.sum():
        return [(closed, float(steps[closed].mean()))]
    return [(closed, first), (longer, float(steps[longer].mean()) - first)]
