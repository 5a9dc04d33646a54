"""The orders that were not sent on each link, summed up by the reasons that the step gave."""

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING
from graphsim.analysis.explain.causes import CauseLookup, Kind, RootCauses, root_of
from graphsim.arrays import Floats, Ints, inlined, kernel
from graphsim.engine.engine import Engine
from graphsim.rules.now import HeldBack, Unsent


@inlined
def _note(root: int, amount: float, example: int, step: int, roots: RootCauses) -> None:
    if roots.amount[root] == 0:
        roots.first_step[root] = step
    roots.amount[root] += amount
    roots.last_step[root] = step
    if amount > roots.largest[root]:
        roots.largest[root], roots.example[root] = amount, example


@kernel
def note_roots(root: Ints, amount: Floats, example: Ints, step: int, roots: RootCauses) -> None:
    for row in range(len(root)):
        if amount[row] > 0:
            _note(root[row], amount[row], example[row], step, roots)


class UnsentOrders:
    """For firms' links these are fading sums over the steps so far; for the others, the last step's amounts."""

    def __init__(self, engine: Engine, causes: CauseLookup, roots: RootCauses) -> None:
        self._engine, self._causes, self._roots = engine, causes, roots
        count = len(engine.now.economy.links.need)
        self.unfilled, self.stopped, self.root = np.zeros(count), np.zeros(count), np.zeros(count, np.int32)

    def update(self, fade: float, leading_cause: int) -> tuple[Ints, Floats, Floats, Ints]:
        """Add a step. Returns the final buyers' links that went short, with `unfilled`, `stopped` and `root`."""
        now = self._engine.now
        final = slice(now.economy.household_links.start, len(self._engine.built.suppliers.links))
        for sums in self.unfilled, self.stopped:
            sums[: final.start] *= fade
            sums[final] = 0.0
        due = now.state.due
        unsent = due - now.delivered()
        for held in sorted(now.held_back, key=lambda held: held.reason):
            open_still = (unsent[held.link] > due[held.link] * ROUNDING) & (held.link < final.stop)
            link = held.link[open_still]
            amount = np.minimum(unsent[link], held.amount[open_still])
            unsent[link] -= amount
            if held.reason is Unsent.UNFILLED:
                self.unfilled[link] += amount
            else:
                self._add_stopped(HeldBack(held.reason, link, amount), fade * (link < final.start), leading_cause)
        link = final.start + np.flatnonzero(self.unfilled[final] + self.stopped[final])
        return link, self.unfilled[link], self.stopped[link], self.root[link]

    def _add_stopped(self, held: HeldBack, fade: Floats, leading_cause: int) -> None:
        economy, link = self._engine.now.economy, held.link
        cause = self._causes.of_unsent(held.reason, link)
        # On a whole network, it is the orders that make up for earlier trouble that find no room.
        cause = np.where(cause > 0, cause, leading_cause)
        product = economy.sellers.product[economy.links.seller[link]]
        root = root_of(cause, Kind[held.reason.name], product, economy.product_count)
        note_roots(root, held.amount, link.astype(np.int64), self._engine.step, self._roots)
        # A link keeps one root: a new one takes over once it stops more than the old one did in a step.
        takes_over = held.amount >= self.stopped[link] * (1 - fade)
        self.root[link[takes_over]] = root[takes_over]
        self.stopped[link] += held.amount
