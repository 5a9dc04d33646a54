"""The settings that bring a run nearest to observations, and how far each can move before the fit is worse."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from graphsim.analysis.calibration.misses import PRECISION
from graphsim.arrays import Floats, Ints

_GLOBAL_RUNS = 15
"""For each setting."""
_POLISHING_ROUNDS = 10
_OFFSETTING_ROUNDS = 3
_HALVINGS = 4
_SLOPE_STEP = 0.02
_SAME = 1e-7
PINNED = "pinned down"
NO_EFFECT = "no effect"
# By whether the low and the high end of the range fit as well as the best.
_VERDICTS = {
    (False, False): PINNED,
    (True, False): "upper limit only",
    (False, True): "lower limit only",
    (True, True): "not pinned down",
}


@dataclass(frozen=True)
class Range:
    """Places in it go from 0 to 1, evenly in logarithms if it spans a factor of ten or more."""

    key: str
    low: float
    high: float
    whole: bool
    given: float | None
    """The value that it has without the fit, if that is one number."""

    @property
    def holds_given(self) -> bool:
        return self.given is not None and self.low <= self.given <= self.high

    @property
    def _in_logs(self) -> bool:
        return 0 < 10 * self.low <= self.high

    def value_at(self, place: float) -> float:
        span = self.high - self.low
        value = self.low * (self.high / self.low) ** place if self._in_logs else self.low + place * span
        if self.whole:
            return round(value)
        digits = 3 - math.floor(math.log10(value if self._in_logs else span))
        return min(self.high, max(self.low, round(float(value), digits)))

    def place_of(self, value: float) -> float:
        scale = math.log if self._in_logs else float
        return float((scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low)))


def most_runs(count: int) -> int:
    """About how many a fit of so many settings can take."""
    offsetting = 1 + (count > 1) * _OFFSETTING_ROUNDS * count
    return count * (_GLOBAL_RUNS + 2 * (1 + _HALVINGS) * offsetting) + _POLISHING_ROUNDS * (count + 1)


class Fit:
    """`misses` gives those of a run under some settings, weighted so that their norm is its error. `as_good` gives the
    largest error that the data cannot tell from these misses."""

    def __init__(
        self,
        ranges: Sequence[Range],
        misses: Callable[[Mapping[str, float]], Floats],
        as_good: Callable[[Floats], float],
    ) -> None:
        self._ranges, self._run, self._as_good = ranges, misses, as_good
        self._keys = [one.key for one in ranges]
        self._tried: dict[tuple[float, ...], Floats] = {}
        self._misses(np.array([one.place_of(one.given or 0) if one.holds_given else 0.5 for one in ranges]))
        # Thresholds such as critical_share make the error a staircase, on which slopes alone lead nowhere.
        scipy.optimize.direct(
            self._error, [(0, 1)] * len(ranges), maxfun=_GLOBAL_RUNS * len(ranges), locally_biased=False
        )
        self._polished(self._best_places(), np.arange(len(ranges)), _POLISHING_ROUNDS)
        self._idle = [self._has_no_effect(number) for number in range(len(ranges))]
        for number in np.flatnonzero(np.logical_not(self._idle)):
            for end in 0.0, 1.0:
                self._push(int(number), end)

    def _misses(self, places: Floats) -> Floats:
        values = tuple(one.value_at(place) for one, place in zip(self._ranges, places, strict=True))
        if values not in self._tried:
            self._tried[values] = self._run(dict(zip(self._keys, values, strict=True)))
        return self._tried[values]

    def _error(self, places: Floats) -> float:
        return float(np.linalg.norm(self._misses(places)))

    def _best(self) -> tuple[float, ...]:
        """Of equals the first."""
        return min(self._tried, key=lambda values: round(float(np.linalg.norm(self._tried[values])) / _SAME))

    def _best_places(self) -> Floats:
        return np.array([one.place_of(value) for one, value in zip(self._ranges, self._best(), strict=True)])

    @property
    def limit(self) -> float:
        return self._as_good(self._tried[self._best()])

    def _polished(self, places: Floats, free: Ints, rounds: int) -> Floats:
        """With the `free` settings moved downhill."""

        def moved(shifted: Floats) -> Floats:
            trial = places.copy()
            trial[free] = shifted - 1
            return trial

        # The steps for slopes are shares of a value, so places are counted from 1.
        steps = np.array([max(_SLOPE_STEP, one.whole / (one.high - one.low)) for one in self._ranges])[free]
        found = scipy.optimize.least_squares(
            lambda shifted: self._misses(moved(shifted)),
            np.clip(places[free], 0, 1) + 1,
            bounds=(1, 2),
            method="dogbox",
            diff_step=steps,
            max_nfev=rounds,
            xtol=1e-4,
        )
        return moved(found.x)

    def _has_no_effect(self, number: int) -> bool:
        best = self._best_places()
        ends = (np.where(np.arange(len(best)) == number, end, best) for end in (0.0, 1.0))
        return all(np.abs(self._misses(places) - self._misses(best)).max() < _SAME for places in ends)

    def _push(self, number: int, end: float) -> None:
        """Find how far towards an end one setting can go, while the others make up for it."""
        good, bad, place = self._best_places(), end, end
        others = np.flatnonzero(np.arange(len(good)) != number)
        for _ in range(1 + _HALVINGS):
            trial = good.copy()
            trial[number] = place
            if len(others) and self._error(trial) > self.limit:
                trial = self._polished(trial, others, _OFFSETTING_ROUNDS)
            if self._error(trial) > self.limit:
                bad = place
            elif place == end:
                return
            else:
                good = trial
            place = (good[number] + bad) / 2

    @property
    def changes(self) -> dict[str, float]:
        """Within its range, a setting stays as it was if it has no effect, and all do if the fit gains nothing."""
        given = {one.key: one.given for one in self._ranges if one.given is not None and one.holds_given}
        errors = self.trials()["error"]
        if len(given) == len(self._keys) and errors[0] <= errors.min() + PRECISION:
            return given
        best = zip(self._keys, self._best(), self._idle, strict=True)
        return {key: given.get(key, value) if idle else value for key, value, idle in best}

    def trials(self) -> pd.DataFrame:
        errors = np.linalg.norm(list(self._tried.values()), axis=1)
        return pd.DataFrame(list(self._tried), columns=self._keys).assign(error=errors, as_good=errors <= self.limit)

    def parameters(self) -> pd.DataFrame:
        trials, rows = self.trials(), []
        for one, idle in zip(self._ranges, self._idle, strict=True):
            values = [one.low, one.high] if idle else trials[one.key][trials["as_good"]]
            least, most = min(values), max(values)
            verdict = NO_EFFECT if idle else _VERDICTS[least <= one.value_at(0), most >= one.value_at(1)]
            figures = {"low": one.low, "high": one.high, "before": one.given}
            figures |= {"fitted": self.changes[one.key], "as_good_from": least, "as_good_to": most}
            rows.append({"setting": one.key, **figures, "pinned": verdict == PINNED, "verdict": verdict})
        return pd.DataFrame(rows).astype(dict.fromkeys(figures, "float64"))
