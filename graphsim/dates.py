"""Calendar dates, and where they fall among the steps of a run."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphsim.units import STEP_DAYS, StepName

_MONTHS = {"month": 1, "quarter": 3, "year": 12}


@dataclass(frozen=True)
class Calendar:
    """Step 1 begins on `start`. Months, quarters and years are those of the calendar."""

    start: date
    step: StepName

    @classmethod
    def around(cls, day: date, step: StepName) -> Self:
        """The calendar whose step 1 begins on this day, or is the month, quarter or year that holds it."""
        if months := _MONTHS.get(step):
            day = date(day.year, day.month - (day.month - 1) % months, 1)
        return cls(day, step)

    def first_days(self, steps: ArrayLike) -> NDArray[np.datetime64]:
        passed = np.asarray(steps, np.int64) - 1
        if self.step not in _MONTHS:
            return np.datetime64(self.start, "D") + passed * STEP_DAYS[self.step]
        month = np.datetime64(self.start, "M") + passed * _MONTHS[self.step]
        days: NDArray[np.datetime64] = np.minimum(
            month.astype("datetime64[D]") + (self.start.day - 1), (month + 1).astype("datetime64[D]") - 1
        )
        return days

    def position(self, days: Any) -> NDArray[np.float64]:
        """When each day begins, on a scale on which step k lasts from k to k + 1."""
        days = np.asarray(days, "datetime64[D]")
        if self.step not in _MONTHS:
            passed = (days - np.datetime64(self.start, "D")).astype(np.float64)
            return np.asarray(1 + passed / STEP_DAYS[self.step])
        months = (days.astype("datetime64[M]") - np.datetime64(self.start, "M")).astype(np.int64)
        step = 1 + months // _MONTHS[self.step]
        step = step - (days < self.first_days(step))
        first = self.first_days(step)
        position: NDArray[np.float64] = step + (days - first) / (self.first_days(step + 1) - first)
        return position

    def day_at(self, position: float) -> date:
        """The day that holds this position."""
        step, part = divmod(position, 1)
        first, after = self.first_days([int(step), int(step) + 1])
        day: date = (first + int(part * (after - first).astype(np.int64) + 1e-6)).item()
        return day
