"""What goods that final buyers missed in one step go on to cost, as they are waited for and given up.

A deficit does not remember its age: deliveries and giving up take from all of its parts alike.
"""

from typing import NamedTuple

import numpy as np

from graphsim.arrays import Floats, ratio
from graphsim.engine.engine import Engine
from graphsim.rules.now import Step
from graphsim.rules.waiting import WAITING, patience


class Outcomes(NamedTuple):
    """For each final need, per unit that is owed to it."""

    shortfall: Floats
    delay: Floats


class Arrears:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # Tons without a value are told as they were missed.
        self._carries = WAITING in engine.now.rules and bool(engine.built.suppliers.yardstick.worth)
        self._owed = self._carried = np.zeros(len(engine.now.state.wanted))
        self._steps: dict[int, tuple[Floats, Outcomes]] = {}
        """The share of what was owed in the step before that still is, and what the step cost."""

    def _losses(self, now: Step) -> Floats:
        state = now.state
        return np.array([state.shortfall, state.delay] if self._carries else [state.undelivered, 0 * state.undelivered])

    def observe(self) -> Floats:
        """Returns what each need has newly missed in the step."""
        now, usual = self._engine.now, self._engine.undisrupted
        losses, deficit = self._losses(now), np.maximum(0.0, now.state.deficit) if self._carries else 0 * self._owed
        owed = deficit + losses[0]
        still = np.minimum(owed, self._carried)
        if owed.any():
            net = losses - self._losses(usual) if usual else losses
            self._steps[now.number] = ratio(still, self._owed, 0.0), Outcomes(*ratio(net, owed, 0.0))
        self._owed, self._carried = owed, deficit
        return owed - still  # type: ignore[no-any-return]

    def forgone(self, unsent: Floats) -> Floats:
        """What each need chose not to order, given the orders that it was not sent."""
        now = self._engine.now
        if not self._carries:
            return now.state.undelivered - unsent
        chosen = now.state.wanted - now.state.expected
        return np.where(now.economy.derived(patience).waits, chosen, now.state.undelivered - unsent)

    def outcomes(self) -> dict[int, Outcomes]:
        """By step, what a unit that was missed in it came to in the end."""
        result: dict[int, Outcomes] = {}
        for step, (_, now) in reversed(self._steps.items()):
            later = self._steps[step + 1][0] * np.array(result[step + 1]) if step + 1 in result else 0.0
            result[step] = Outcomes(*(np.array(now) + later))
        return result
