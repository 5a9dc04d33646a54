"""When a disruption strikes, and how much of its damage holds at each moment."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from graphsim.arrays import Floats, Ints
from graphsim.dates import Calendar
from graphsim.errors import InputError
from graphsim.settings.base import error_unless_stored
from graphsim.settings.disruptions import TimedDisruption
from graphsim.units import STEP_DAYS, StepName

_DIGITS = 11  # Shares of a step that agree this far are the same moment.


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
        mean: Floats = (self.levels * np.diff(self.cuts, prepend=0.0)).sum(axis=1)
        return mean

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


def position_of(moment: int | date, calendar: Calendar | None, label: str, *, after: bool = False) -> float:
    """When a step or a day begins, or with `after` when it is over. Step k lasts from k to k + 1."""
    if isinstance(moment, int):
        return moment + after
    if calendar is None:
        raise InputError(f"{label} has a date, and the run has none. Give the scenario a start_date.")
    if moment < calendar.start:
        raise InputError(f"{label}: {moment} is before the start_date, {calendar.start}. Give an earlier start_date.")
    return float(calendar.position(np.datetime64(moment, "D") + int(after)))


def _cuts(positions: Floats) -> tuple[tuple[float, ...], Floats]:
    """The shares of a step at which these fall, and the middle of each part of a step between them."""
    cuts = np.union1d(np.round(positions[np.isfinite(positions)] % 1, _DIGITS), [0.0, 1.0])
    return tuple(cuts[1:].tolist()), (cuts[:-1] + cuts[1:]) / 2


def timing_of_spans(begins: Floats, ends: Floats, levels: Floats, last_step: int) -> Timing:
    """From a level for each span of positions. The spans are in order, and do not overlap."""
    acting = levels > 0
    begins, ends, levels = np.maximum(begins[acting], 1), ends[acting], levels[acting]
    cuts, middles = _cuts(np.append(begins, ends))
    moments = np.arange(last_step + 1)[:, None] + middles
    span = np.searchsorted(begins, moments) - 1
    held = np.where((span >= 0) & (moments < ends[span]), levels[span], 0.0)
    strikes = np.flatnonzero(np.diff(held.any(axis=1).astype(np.int8), prepend=0) > 0)
    return Timing(strikes, cuts, held, float(np.ceil(ends[-1] if np.isfinite(ends[-1]) else begins[-1])))


def _length(disruption: TimedDisruption, start: float, step: StepName, calendar: Calendar | None, label: str) -> float:
    """In steps, before any recovery."""
    if disruption.end is not None:
        length = position_of(disruption.end, calendar, label, after=True) - start
        if length <= 0:
            raise InputError(f"{label} ends before it starts.")
        return length
    if disruption.duration_days is not None:
        return disruption.duration_days / STEP_DAYS[step]
    return 1 if disruption._momentary else disruption.duration or math.inf


def timing_of(
    disruption: TimedDisruption,
    step: StepName,
    last_step: int,
    calendar: Calendar | None,
    stream: Callable[[], np.random.Generator],
    label: str,
) -> Timing:
    start = position_of(disruption.start, calendar, label)
    first = math.floor(start)
    if first > last_step and error_unless_stored() == "error":
        raise InputError(
            f"{label} would start at step {first}, after the last one ({last_step}). "
            "Raise steps, or give an earlier start."
        )
    until: float = first
    if disruption.every is not None or disruption.probability is not None:
        until = position_of(disruption.until, calendar, label) // 1 if disruption.until else math.inf
    strikes = np.arange(first, int(min(until, last_step)) + 1, disruption.every or 1)
    if disruption.probability is not None:
        strikes = strikes[stream().random(len(strikes)) < disruption.probability]

    length, wait = _length(disruption, start, step, calendar, label), start - first
    cuts, middles = _cuts(np.array([wait, wait + length]))
    lasts = np.ceil(np.round(wait + length, _DIGITS)) + disruption.recovery_steps
    since = (np.arange(min(lasts, last_step))[:, None] + middles).ravel() - wait
    phase = np.clip(np.floor(since - length) + 1, 0, disruption.recovery_steps + 1).astype(np.int64)
    course = np.r_[1.0, _fading(disruption), 0.0][phase] * (since > 0)
    levels = np.zeros((last_step + 1, len(cuts)))
    for strike in strikes.tolist():
        span = levels[strike:].reshape(-1)[: len(course)]
        np.maximum(span, course[: len(span)], out=span)
    last_change = int(strikes[-1] + (lasts if lasts < math.inf else wait > 0)) if len(strikes) else 0
    return Timing(strikes, cuts, levels, math.inf if until > last_step and disruption.probability != 0 else last_change)
