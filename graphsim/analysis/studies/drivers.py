"""Which of the things that were varied accounts for the spread of a figure."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincc

from graphsim.analysis.studies.samples import Factor, SamplePlan
from graphsim.arrays import Floats, Ints
from graphsim.units import percent

COLUMNS = ["figure", "name", "subject", "values", "share", "clear", "lowest_median", "highest_median"]
LEAST_SAMPLES = 20
_FALSE_ALARMS = 0.05  # The chance that any assumption is called clear where none matters.
_RISK_ON_TRENDS = 0.8  # Most effects only rise or fall, and a test for that needs fewer runs.
_ALIKE = 1e-6  # Runs that differ by less, as a share of their size, differ by rounding.
_WORTH_NAMING = 0.05


class _Part(NamedTuple):
    share: float
    clear: bool


def _first_order(values: Floats, classes: Ints) -> float:
    """Sobol's index: the variance between the classes' means, as a share of all variance."""
    from SALib.analyze.delta import sobol_first

    counts = np.unique(classes, return_counts=True)[1]
    return min(1.0, float(sobol_first(values, classes, np.r_[0, np.cumsum(counts)])))


def _means(values: Floats, classes: Ints) -> Floats:
    return np.asarray(pd.Series(values).groupby(classes).transform("mean"))


def _chance(share: float, used: int, freedom: int) -> float:
    """That chance alone explains this share of the variance with `used` of the degrees of freedom: the F-test."""
    return float(betaincc(used / 2, (freedom - used) / 2, min(share, 1.0)))


def _estimated(values: Floats, factors: dict[int, Ints]) -> Iterator[tuple[int, _Part]]:
    """The clearest factor first. Its effect is taken out before the next is sought, so that weaker ones show too."""
    left = dict(factors)
    rest = values - values.mean()
    freedom = len(values) - 1
    while left:
        weight = rest.var() / values.var()
        chances, shares = {}, {}
        for number, classes in left.items():
            used = len(np.unique(classes)) - 1
            if weight < _ALIKE or not 0 < used < freedom:
                chances[number], shares[number] = 1.0, 0.0
                continue
            between = _first_order(rest, classes)
            trend = float(np.corrcoef(rest, classes)[0, 1] ** 2)
            chances[number] = min(
                _chance(trend, 1, freedom) / _RISK_ON_TRENDS, _chance(between, used, freedom) / (1 - _RISK_ON_TRENDS)
            )
            # Classes differ by chance too, which is taken off.
            shares[number] = weight * max(0.0, 1 - (1 - between) * freedom / (freedom - used))
        best = min(left, key=lambda number: (chances[number], -shares[number]))
        if chances[best] >= _FALSE_ALARMS / len(factors):
            yield from ((number, _Part(shares[number], False)) for number in left)
            return
        yield best, _Part(shares[best], True)
        classes = left.pop(best)
        rest = rest - _means(rest, classes)
        freedom -= len(np.unique(classes)) - 1


def _parts(values: Floats, factors: Sequence[Factor], draw: Ints) -> dict[int, _Part]:
    """The axes of a grid meet each other in every way, so their shares are exact. Those of samples are estimated."""
    parts = {
        number: _Part(_first_order(values, factor.classes), True)
        for number, factor in enumerate(factors)
        if not factor.sampled
    }
    first = np.unique(draw, return_index=True)[1]
    sampled = {number: factor.classes[first] for number, factor in enumerate(factors) if factor.sampled}
    by_draw = _means(values, draw)[first]
    weight = by_draw.var() / values.var()
    if len(first) < LEAST_SAMPLES:
        return parts | dict.fromkeys(sampled, _Part(np.nan, False))
    if weight < _ALIKE:
        return parts | dict.fromkeys(sampled, _Part(0.0, False))
    return parts | {number: _Part(part.share * weight, part.clear) for number, part in _estimated(by_draw, sampled)}


def drivers_of(plan: SamplePlan, figure: str, values: Floats) -> pd.DataFrame:
    """A row for each factor, the largest share first; none if a run failed or all are alike.

    Losses answer to assumptions by factors, so where all are positive the shares are those of their logarithm.
    """
    if np.isnan(values).any() or np.ptp(values) <= _ALIKE * np.abs(values).max():
        return pd.DataFrame(columns=COLUMNS).astype({"share": float, "clear": bool})
    rows = []
    for number, part in _parts(np.log(values) if values.min() > 0 else values, plan.factors, plan.draw).items():
        medians = pd.Series(values).groupby(plan.factors[number].classes).median()
        rows.append([figure, *plan.factors[number].words, *part, medians.min(), medians.max()])
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"share": float, "clear": bool})
    return table.sort_values(["clear", "share"], ascending=False, kind="stable", ignore_index=True)


def _named(drivers: pd.DataFrame) -> list[dict[str, Any]]:
    return list(drivers[drivers["clear"] & (drivers["share"] >= _WORTH_NAMING)].to_dict("records"))


def main_driver(drivers: pd.DataFrame) -> str:
    """Its subject; empty if none stands out."""
    return next((row["subject"] for row in _named(drivers)), "")


def drivers_in_words(drivers: pd.DataFrame) -> str:
    """Empty where there is no spread, or only one thing to put it down to."""
    if len(drivers) < 2:
        return ""
    if drivers["share"].isna().any():
        return f"To tell which assumption drives the spread takes {LEAST_SAMPLES} samples or more."
    if not (named := _named(drivers)):
        return "No one assumption stands out from chance in these runs. More samples may show one."
    first, *others = (f"{row['subject'][0].lower()}{row['subject'][1:]} ({percent(row['share'])})" for row in named)
    return f"What drives the spread most: {first}" + "".join(f", then {one}" for one in others[:2]) + "."
