"""The trade that a gravity model expects between sites, and the decay with distance that gives a mean haul."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

from graphsim.arrays import Flags, Floats, ratio

HANDLING_KM = 10.0
"""Added to every distance, since even the nearest seller has to load."""
STEEPEST_DECAY = 8.0
# The way to the port is a small part of an export's journey, so even grain and coal go far to it.
_STEEPEST_FOR_EXPORTS = 1.0
_LEAST_NEARNESS = 1e-60
_MOST_ROUNDS = 300
_MISPLACED_SHARE = 0.002
# Decays are rounded, so that the last bits of a sum, which differ between machines, do not change the draw.
_DECAY_DIGITS = 2


@dataclass(frozen=True)
class Market:
    """One product, with a row for each site that buys it and a column for each that sells it."""

    km: Floats
    """In a straight line. It is 0 for a buyer off the map, who is equally near to all."""
    need: Floats
    output: Floats
    abroad: Flags
    """The rows that buy for export."""

    def expected_shares(self, decay: float) -> Floats:
        """The share of each row's need that each column serves, so that all sell their output."""
        shares = self.km.astype(np.float64)
        shares += HANDLING_KM
        np.divide(shares.min(axis=1, keepdims=True), shares, out=shares)
        np.power(shares, np.where(self.abroad, min(decay, _STEEPEST_FOR_EXPORTS), decay)[:, None], out=shares)
        np.maximum(shares, _LEAST_NEARNESS, out=shares)
        pull = self.output
        for _ in range(_MOST_ROUNDS):
            sold = pull * ((self.need / (shares @ pull)) @ shares)
            if np.abs(sold - self.output).sum() <= _MISPLACED_SHARE * self.output.sum():
                break
            pull = pull * ratio(self.output, sold, 1.0)
        shares *= pull
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def decay_for(
        self, haul_km: float, trip_km: np.typing.NDArray[np.float32], nearest: float = 1.0
    ) -> tuple[float, float]:
        """The decay whose mean haul is nearest to `haul_km`, and that haul.

        The mean is over the `nearest` share of the tons that stay at home, and a delivery is `trip_km` long.
        """
        counted = self.need * ~self.abroad
        order = np.argsort(self.km, axis=None, kind="stable") if nearest < 1 else None

        @cache
        def haul(decay: float) -> float:
            tons = self.expected_shares(decay)
            tons *= counted[:, None] / counted.sum()
            if order is not None:
                tons.flat[order] = np.diff(np.minimum(tons.flat[order].cumsum(), nearest), prepend=0.0) / nearest
            return float(np.einsum("ij,ij->", tons, trip_km))

        if haul(0.0) <= haul_km:
            return 0.0, haul(0.0)
        # Steep decays are slow to balance, so they are tried last.
        low = 0.0
        for high in 2.0, 4.0, STEEPEST_DECAY:
            if haul(high) <= haul_km:
                decay = scipy.optimize.brentq(
                    lambda tried: haul(tried) - haul_km, low, high, xtol=10**-_DECAY_DIGITS / 2
                )
                return round(decay, _DECAY_DIGITS), haul_km
            low = high
        return STEEPEST_DECAY, haul(STEEPEST_DECAY)
