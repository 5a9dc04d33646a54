"""The orders that were not sent on each link: because the seller lacked the goods, or because they could not leave."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.layout import ROUNDING, Links, Vendors
from graphsim.analysis.explain.causes import Culprits, Kind, Roots
from graphsim.arrays import Floats, Ints, inlined, kernel
from graphsim.engine.engine import Engine

_CUT_OFF, _GIVEN_UP, _BARRED, _NO_ROOM = map(int, (Kind.CUT_OFF, Kind.GIVEN_UP, Kind.BARRED, Kind.NO_ROOM))
_KINDS = len(Kind)


class _Step(NamedTuple):
    number: int
    fade: float
    product_count: int
    due: Floats
    delivered: Floats
    extra_cost: Floats
    of_detour: Ints
    of_narrowing: Ints
    of_bar: Ints
    allowed: Floats


class _Tally(NamedTuple):
    unfilled: Floats
    stopped: Floats
    root: Ints


@inlined
def _note(root: int, amount: float, example: int, step: int, roots: Roots) -> None:
    if roots.amount[root] == 0:
        roots.first_step[root] = step
    roots.amount[root] += amount
    roots.last_step[root] = step
    if amount > roots.largest[root]:
        roots.largest[root], roots.example[root] = amount, example


@kernel
def note_roots(root: Ints, amount: Floats, example: Ints, step: int, roots: Roots) -> None:
    for row in range(len(root)):
        if amount[row] > 0:
            _note(root[row], amount[row], example[row], step, roots)


@kernel
def _tally(
    first: int, end: int, fill: Floats, links: Links, vendors: Vendors, step: _Step, tally: _Tally, roots: Roots
) -> None:
    for link in range(first, end):
        tally.unfilled[link] *= step.fade
        tally.stopped[link] *= step.fade
        due = step.due[link]
        unsent = due - step.delivered[link]
        if unsent <= due * ROUNDING:
            continue
        vendor, lane = links.vendor[link], links.lane[link]
        if step.extra_cost[lane] > vendors.dearest[vendor]:
            cause, kind = step.of_detour[lane], _CUT_OFF if np.isinf(step.extra_cost[lane]) else _GIVEN_UP
        elif len(step.allowed) and step.allowed[link] < 1 and step.allowed[link] <= fill[vendor]:
            cause, kind = step.of_bar[link], _BARRED
        else:
            unfilled = min(unsent, due * (1 - fill[vendor]))
            tally.unfilled[link] += unfilled
            unsent -= unfilled
            if unsent <= due * ROUNDING:
                continue
            cause, kind = step.of_narrowing[lane], _NO_ROOM
        root = (cause * _KINDS + kind) * step.product_count + vendors.product[vendor]
        _note(root, unsent, link, step.number, roots)
        # A link keeps one root: a new one takes over once it stops more than the old one did in a step.
        if unsent >= tally.stopped[link] * (1 - step.fade):
            tally.root[link] = root
        tally.stopped[link] += unsent


class Unsent:
    """For firms' links these are fading sums over the steps so far; for the others, the last step's amounts."""

    def __init__(self, engine: Engine, culprits: Culprits, roots: Roots) -> None:
        self._engine, self._culprits, self._roots = engine, culprits, roots
        count = len(engine.layout.links.need)
        self.unfilled, self.stopped, self.root = np.zeros(count), np.zeros(count), np.zeros(count, np.int32)

    def update(self, fade: float, leading_cause: int) -> tuple[Ints, Floats, Floats, Ints]:
        """Add a step. Returns the final buyers' links that went short, with `unfilled`, `stopped` and `root`."""
        engine, layout, culprits = self._engine, self._engine.layout, self._culprits
        shipping, homes, regular = engine.economy.shipping, layout.household_links, len(layout.suppliers.links)
        # On a whole network, it is the orders that make up for earlier trouble that find no room.
        of_narrowing = np.where(culprits.of_narrowing > 0, culprits.of_narrowing, np.int32(leading_cause))
        step = _Step(
            *(engine.step, fade, len(layout.pool), shipping.due, shipping.delivered(), shipping.passage.extra_cost),
            *(culprits.of_detour, of_narrowing, culprits.of_bar, culprits.allowed),
        )
        _, theirs, others = shipping.fills
        tally, now = _Tally(self.unfilled, self.stopped, self.root), step._replace(fade=0.0)
        _tally(0, homes.start, others, layout.links, layout.vendors, step, tally, self._roots)
        _tally(homes.start, homes.stop, theirs, layout.links, layout.vendors, now, tally, self._roots)
        _tally(homes.stop, regular, others, layout.links, layout.vendors, now, tally, self._roots)
        final = slice(homes.start, regular)
        link = homes.start + np.flatnonzero(self.unfilled[final] + self.stopped[final])
        return link, self.unfilled[link], self.stopped[link], self.root[link]
