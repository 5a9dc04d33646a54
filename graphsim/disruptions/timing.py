"""When a disruption strikes, and how much of its damage holds at each moment."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphsim.arrays import Floats, Ints
from graphsim.errors import InputError
from graphsim.settings.base import error_unless_stored
from graphsim.settings.disruptions import TimedDisruption
from graphsim.units import STEP_DAYS, StepName


@dataclass(frozen=True)
class Timing:
    strikes: Ints
    """The steps in which it strikes."""
    cuts: tuple[float, ...]
    """The shares of a step after which its level can change, the last of which is 1."""
    levels: Floats
    """For each step from 0, the share of the damage that holds up to each cut."""
    last_change: float
    """The last step in which the level changes or it strikes; infinite if that goes on."""
    lifted_at: float = math.inf

    @cached_property
    def level(self) -> Floats:
        """The mean of each step."""
        return (self.levels * np.diff(self.cuts, prepend=0.0)).sum(axis=1)  # type: ignore[no-any-return]

    def level_before(self, step: int, moment: float) -> float:
        """Just before this share of the step has passed."""
        return float(self.levels[step, bisect_left(self.cuts, moment)])

    def lifted(self, step: int) -> "Timing":
        """The same, with nothing from `step` on."""
        return replace(
            self,
            strikes=self.strikes[self.strikes < step],
            levels=self.levels * (np.arange(len(self.levels)) < step)[:, None],
            last_change=step if self.level[step - 1] else min(step, self.last_change),
            lifted_at=min(step, self.lifted_at),
        )


def _fading(disruption: TimedDisruption) -> Floats:
    count = disruption.recovery_steps
    steps = np.arange(1.0, count + 1)
    return np.exp(-3 * steps / count) if disruption.recovery == "exponential" else 1 - steps / (count + 1)


def timing_of(
    disruption: TimedDisruption, step: StepName, last_step: int, stream: Callable[[], np.random.Generator], label: str
) -> Timing:
    if disruption.start > last_step and error_unless_stored() == "error":
        raise InputError(
            f"{label} would start at step {disruption.start}, after the last one ({last_step}). "
            "Raise steps, or give an earlier start."
        )
    repeats = disruption.every is not None or disruption.probability is not None
    until = (disruption.until or math.inf) if repeats else disruption.start
    strikes = np.arange(disruption.start, int(min(until, last_step)) + 1, disruption.every or 1)
    if disruption.probability is not None:
        strikes = strikes[stream().random(len(strikes)) < disruption.probability]
    duration, rest = 1 if disruption._momentary else disruption.duration, 0.0
    if disruption.duration_days is not None:
        whole, days = divmod(disruption.duration_days, STEP_DAYS[step])
        duration, rest = int(whole), days / STEP_DAYS[step]
    cuts = (rest, 1.0) if rest else (1.0,)
    at_full = min(last_step if duration is None else duration, last_step) * len(cuts) + bool(rest)
    course = np.r_[np.ones(at_full), np.repeat(_fading(disruption), len(cuts))]
    levels = np.zeros((last_step + 1, len(cuts)))
    for strike in strikes.tolist():
        span = levels[strike:].reshape(-1)[: len(course)]
        np.maximum(span, course[: len(span)], out=span)
    lasts = 0 if duration is None else duration + bool(rest) + disruption.recovery_steps
    last_change = int(strikes[-1]) + lasts if len(strikes) else 0
    return Timing(strikes, cuts, levels, math.inf if until > last_step and disruption.probability != 0 else last_change)
