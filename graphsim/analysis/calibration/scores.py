"""How well a pattern of traffic matches the observed one, also in regions that had no say in the fit."""

import numpy as np
import scipy  # It loads its parts on first use, and `stats` takes most of a second.

from graphsim.arrays import Flags, Floats, Ints

FEWEST_OBSERVATIONS = 3
_FEWEST_IN_A_QUARTER = 2
# A candidate must beat the first, which is the model as it stands, by this share of its misfit.
_WORTH_A_CHANGE = 0.01


def _shares(values: Floats) -> Floats:
    total = values.sum(axis=-1, keepdims=True)
    return np.asarray(values / np.where(total > 0, total, 1.0))


def misfit(candidates: Floats, observed: Floats) -> Floats:
    """For each row, the squared Hellinger distance between its shares and the observed ones: from 0 to 1.

    It needs no unit, allows for zeros, and heeds small flows more than a sum of squares would.
    """
    return np.asarray(((np.sqrt(_shares(candidates)) - np.sqrt(_shares(observed))) ** 2).sum(axis=-1) / 2)


def best(misfits: Floats) -> int:
    return int(misfits.argmin()) if misfits.min() < misfits[0] * (1 - _WORTH_A_CHANGE) else 0


def scaled(modelled: Floats, observed: Floats, by: Flags | slice = slice(None)) -> Floats:
    """In the unit of the observations, so that the totals of the rows `by` agree."""
    return modelled * float(observed[by].sum() / (modelled[by].sum() or 1.0))


def quarters(lon: Floats, lat: Floats) -> np.typing.NDArray[np.str_]:
    """Four parts of the map with equally many points, or two where there are few."""
    lon = lon % 360 if np.ptp(lon % 360) < np.ptp(lon) - 1 else lon
    east, north = _upper_half(lon, lat), np.zeros(len(lon), np.bool_)
    sides = np.where(east, "east", "west")
    if len(lon) < 4 * _FEWEST_IN_A_QUARTER:
        return sides
    for side in east, ~east:
        north[side] = _upper_half(lat[side], lon[side])
    return np.char.add(np.where(north, "north-", "south-"), sides)


def _upper_half(first: Floats, second: Floats) -> Flags:
    rank: Ints = np.argsort(np.lexsort((second, first)))
    return np.asarray(rank >= len(rank) / 2)


def score(modelled: Floats, observed: Floats, in_logs: Flags) -> dict[str, float]:
    """A correlation is NaN where there is too little to correlate. The one in logs is over the flagged rows."""

    def varies(rows: Flags | slice) -> bool:
        return len(observed[rows]) >= FEWEST_OBSERVATIONS and bool(np.ptp(observed[rows]) * np.ptp(modelled[rows]) > 0)

    logs = np.log([modelled[in_logs], observed[in_logs]])
    return {
        "observations": len(observed),
        "rank_correlation": scipy.stats.spearmanr(modelled, observed).statistic if varies(slice(None)) else np.nan,
        "log_correlation": np.corrcoef(logs)[0, 1] if varies(in_logs) else np.nan,
        "in_logs": int(in_logs.sum()),
        "misplaced_share": np.abs(_shares(modelled) - _shares(observed)).sum() / 2,
    }
