"""Whether a run has settled. Changes are taken row by row, against the sizes that the rules declare."""

from dataclasses import dataclass

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats
from graphsim.engine.state import RunningEconomy
from graphsim.rules.rule import Array, Per

LEAST_STEPS, QUIET_STEPS = 10, 5


def final_total(economy: EconomyArrays) -> float:
    return float(economy.final.baseline.sum())


def _moved(now: RunningEconomy, array: Array) -> bool:
    """Beside an undisrupted run, what counts is the gap to it."""
    state, key = vars(now.state), f"seen.{array.name}"
    values = state[array.name].copy()
    if now.undisrupted:
        values += now.economy.derived(array.at_baseline) - vars(now.undisrupted.state)[array.name]
    change, state[key] = np.abs(values - state[key]), values
    size = array.settles(now.economy) if callable(array.settles) else array.settles or 0.0
    return not (change <= now.economy.scenario.tolerance * size).all()


@dataclass
class StopRule:
    inputs_seen_at: int = 0
    """Inputs are many, so they are looked at only while all else is quiet."""
    changed_at: int = 0

    def look(self, now: RunningEconomy, losses: Floats) -> None:
        """`losses` has those of each step so far."""
        watched = [array for array in now.arrays if array.settles is not None]
        moved = sum(_moved(now, array) for array in watched if array.per is not Per.INPUT)
        # Surcharges on a small loss are below any tolerance from the start, yet their tail is part of that loss.
        noise = 1e-13 * now.economy.whole.derived(final_total)
        moved += abs(losses[-1] - losses[-2]) > 10 * now.economy.scenario.tolerance * abs(losses.sum()) + noise
        if not moved:
            moved = sum(_moved(now, array) for array in watched if array.per is Per.INPUT)
            moved += self.inputs_seen_at != now.number - 1
            self.inputs_seen_at = now.number
        if moved:
            self.changed_at = now.number

    def quiet(self, step: int) -> bool:
        return step >= LEAST_STEPS and step - self.changed_at >= QUIET_STEPS
