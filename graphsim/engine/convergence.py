"""Whether a run has settled. Changes are taken firm by firm, against baseline sizes."""

from dataclasses import dataclass

import numpy as np

from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, kernel
from graphsim.engine.state import Arrays, Outcome, State

LEAST_STEPS, QUIET_STEPS = 10, 5


def _signs(layout: Layout, state: State, outcome: Outcome) -> Floats:
    relative = [values / layout.output for values in (outcome.production, state.finished)]
    return np.concatenate([*relative, state.markup, state.surcharge, state.price])


@kernel
def _moved(stock: Floats, size: Floats, tolerance: float, before: Floats) -> bool:
    moved = False
    for need in range(len(stock)):
        moved |= not abs(stock[need] - before[need]) <= tolerance * size[need]
        before[need] = stock[need]
    return moved


@dataclass
class Watch(Arrays):
    signs: Floats
    stock: Floats
    """As last seen. Stocks are many, so they are looked at only while all else is quiet."""
    steps: Floats
    """The step in which the stocks were last seen, and the last step in which something changed."""

    @classmethod
    def start(cls, layout: Layout, state: State, outcome: Outcome, twin: bool) -> "Watch":
        return cls(_signs(layout, state, outcome) * (not twin), state.stock * (not twin), np.zeros(2))

    def look(
        self,
        step: int,
        layout: Layout,
        ours: tuple[State, Outcome],
        twin: tuple[State, Outcome] | None,
        losses: Floats,
        tolerance: float,
    ) -> None:
        """With a `twin` without disruptions, what counts is the gap to it. `losses` has those of each step so far."""
        signs = _signs(layout, *ours) - (_signs(layout, *twin) if twin else 0.0)
        quiet = np.abs(signs - self.signs).max() <= tolerance
        self.signs = signs
        # Surcharges on a small loss are below any tolerance from the start, yet their tail is part of that loss.
        noise = 1e-13 * ours[1].wanted.sum()
        quiet = quiet and abs(losses[-1] - losses[-2]) <= 10 * tolerance * abs(losses.sum()) + noise
        if quiet:
            stock = ours[0].stock - twin[0].stock if twin else ours[0].stock
            quiet = not _moved(stock, layout.inputs.stock, tolerance, self.stock) and self.steps[0] == step - 1
            self.steps[0] = step
        if not quiet:
            self.steps[1] = step

    def quiet_for(self, step: int) -> int:
        return step - int(self.steps[1])
