"""Seeing that nobody will go short, long before stocks and prices have settled."""

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats
from graphsim.engine.engine import Engine
from graphsim.engine.setup import shortcuts_of
from graphsim.evaluate.pass_through import SPENDING
from graphsim.rules.rule import Shortcut

_NEGLIGIBLE = 1e-4  # What a loss that fades could still come to, as a share of the loss so far.
_LEAST_BUFFER = 1e-4  # In steps of baseline use, so that one that is empty and stays so is not draining.


def shortcuts(engine: Engine) -> Shortcut:
    return engine.now.economy.whole.derived(shortcuts_of)


def stops_early(engine: Engine) -> bool:
    return Shortcut.EARLY_STOP in shortcuts(engine) and not engine.facilities


class Lull:
    """Counts the steps in a row in which no buffer has drained at a pace that would empty it."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._steps = engine, 0
        self._before: tuple[EconomyArrays, Floats] | None = None

    def lasts(self, steps_ahead: float, calm: bool = True) -> bool:
        """Call it after each step. It has lasted once all that was on its way when it began has arrived."""
        now, before, self._before = self._engine.now, self._before, None
        if calm:
            buffers = np.concatenate([rule.buffers(now) for rule in now.rules if rule.buffers])
            self._before = now.economy, buffers
            calm = before is not None and before[0] is now.economy
            if before and calm:
                calm = bool(((before[1] - buffers) * steps_ahead <= np.maximum(buffers, _LEAST_BUFFER)).all())
        self._steps = self._steps + 1 if calm else 0
        return self._steps > 1 and self._steps > 1 + now.economy.links.lead.max(initial=0.0)

    def has_recovered(self) -> bool:
        """Whether nobody will go short after an outage. While some firm rations, a slow drain may go on for long."""
        engine = self._engine
        rations = bool((engine.now.state.fill < 1).any())
        ahead = engine.scenario.last_step - engine.step if rations else 2 * engine.now.economy.restock_steps
        return self.lasts(ahead, engine.step >= engine.schedule.last_change)

    def losses_are_over(self) -> bool:
        """Apart from the extra freight that firms have yet to pass on."""
        engine = self._engine
        losses, tons = engine.series("total_loss"), engine.series("undelivered_tons")
        missed = losses[-1] - sum(engine.series(name)[-1] for name in SPENDING)
        ahead = 2 * engine.now.economy.restock_steps
        calm = (
            engine.step >= engine.schedule.last_change
            and abs(missed) * ahead <= _NEGLIGIBLE * abs(losses.sum())
            and tons[-1] * ahead <= _NEGLIGIBLE * tons.sum()
            and bool((engine.now.state.fill >= 1).all())
        )
        return self.lasts(ahead, calm)
