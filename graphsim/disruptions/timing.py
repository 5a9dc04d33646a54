"""When a disruption strikes, and how much of its damage is left in each step."""

import math
from dataclasses import dataclass

import numpy as np

from graphsim.arrays import Floats, Ints
from graphsim.findings import Findings
from graphsim.settings.disruptions import TimedDisruption
from graphsim.units import STEP_DAYS, StepName


@dataclass(frozen=True)
class Timing:
    strikes: Ints
    """The steps in which it strikes."""
    level: Floats
    """For each step from 0, the share of the damage that holds."""
    last_change: float
    """The last step in which the level changes or it strikes; infinite if that goes on."""
    lifted_at: float = math.inf

    def lifted(self, step: int) -> "Timing":
        """The same, with nothing from `step` on."""
        level = np.where(np.arange(len(self.level)) < step, self.level, 0.0)
        last_change = step if self.level[step - 1] else min(step, self.last_change)
        return Timing(self.strikes[self.strikes < step], level, last_change, min(step, self.lifted_at))


def whole_steps(days: float, step: StepName, label: str, findings: Findings) -> int:
    steps = max(1, math.floor(days / STEP_DAYS[step] + 0.5))
    if steps * STEP_DAYS[step] != days:
        findings.add(
            "warning",
            f"{label}: {days:g} days were rounded to {steps * STEP_DAYS[step]}, a whole number of steps.",
            remedy="A shorter step comes closer.",
        )
    return steps


def _fading(disruption: TimedDisruption) -> Floats:
    count = disruption.recovery_steps
    steps = np.arange(1.0, count + 1)
    return np.exp(-3 * steps / count) if disruption.recovery == "exponential" else 1 - steps / (count + 1)


def timing_of(
    disruption: TimedDisruption,
    step: StepName,
    last_step: int,
    stream: np.random.Generator,
    label: str,
    findings: Findings,
) -> Timing:
    repeats = disruption.every is not None or disruption.probability is not None
    until = (disruption.until or math.inf) if repeats else disruption.start
    strikes = np.arange(disruption.start, int(min(until, last_step)) + 1, disruption.every or 1)
    if disruption.probability is not None:
        strikes = strikes[stream.random(len(strikes)) < disruption.probability]
    if disruption.start > last_step:
        message = f"{label} starts at step {disruption.start}, after the last one ({last_step}), and has no effect."
        findings.add("warning", message, remedy="Raise steps, or start it earlier.")
    duration = 1 if disruption._momentary else disruption.duration
    if disruption.duration_days is not None:
        duration = whole_steps(disruption.duration_days, step, label, findings)
    course = np.r_[np.ones(min(duration or last_step, last_step)), _fading(disruption)]
    level = np.zeros(last_step + 1)
    for strike in strikes.tolist():
        span = level[strike : strike + len(course)]
        np.maximum(span, course[: len(span)], out=span)
    lasts = duration + disruption.recovery_steps if duration else 0
    last_change = int(strikes[-1]) + lasts if len(strikes) else 0
    return Timing(strikes, level, math.inf if until > last_step and disruption.probability != 0 else last_change)
