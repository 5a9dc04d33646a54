"""How far a run is from observed output. Tables have a row per observation, by `sector` and then by time."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtri

from graphsim.arrays import Floats

_CONFIDENCE = 0.95
PRECISION = 0.05
"""In points. Statistics are published to one decimal."""


def weighted_misses(table: pd.DataFrame, values: Floats) -> Floats:
    """Their norm is the error: the root of the weighted mean square."""
    return np.asarray(np.sqrt(table["weight"].to_numpy()) * (values - table["observed"].to_numpy()))


def score_of(table: pd.DataFrame, model: str) -> dict[str, Any]:
    weight, observed = table["weight"].to_numpy(), table["observed"].to_numpy()
    values = table[model].to_numpy() if model in table else np.zeros(len(table))
    counted = weight > 0
    varies = counted.sum() > 2 and np.ptp(values[counted]) * np.ptp(observed[counted]) > 1e-9
    spread = np.cov(values, observed, aweights=weight) if varies else np.full((2, 2), np.nan)
    return {
        "model": model,
        "error": np.linalg.norm(weighted_misses(table, values)),
        "mean_absolute_error": weight @ np.abs(values - observed),
        "bias": weight @ (values - observed),
        "correlation": spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1]),
    }


def errors_by(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Mean changes, and the errors of the run and of the direct shock."""
    # A total beside its parts has no weight, and still has means of its own.
    weight = table["weight"].where(table["weight"] > 0, 1e-30)
    figures = table[["observed", "before", "modelled", "direct"]].copy()
    errors = [f"{model}_error" for model in ("modelled", "direct")]
    figures[errors] = figures[["modelled", "direct"]].sub(figures["observed"], axis=0).to_numpy() ** 2
    sums = figures.assign(total=1.0).mul(weight, axis=0).groupby(table[column], sort=False).sum()
    means = sums.drop(columns="total").div(sums["total"], axis=0)
    means[errors] **= 0.5
    means.insert(0, "weight", sums["total"])
    return means.round(10).reset_index()


def error_as_good(table: pd.DataFrame, misses: Floats, fitted: int) -> float:
    """The largest error that an F test cannot tell from that of these weighted misses.

    Uneven weights, and misses that persist from one period to the next, make the observations count as fewer.
    """
    error, sectors = float(np.linalg.norm(misses)), table["sector"].to_numpy()
    follows = sectors[1:] == sectors[:-1]
    persistence = max(0.0, float(misses[1:][follows] @ misses[:-1][follows])) / (error**2 or 1.0)
    count = (1 - persistence) / (1 + persistence) / float((table["weight"] ** 2).sum())
    spare = max(1.0, count - fitted)
    return max(error + PRECISION, error * float(np.sqrt(1 + fdtri(1, spare, _CONFIDENCE) / spare)))
