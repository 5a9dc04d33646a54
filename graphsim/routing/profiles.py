"""What a class of cargo may use and what it prefers, and the score that picks among its candidate routes."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from graphsim.arrays import Flags, Floats, ratio
from graphsim.errors import InputError, suggest
from graphsim.settings.routing import CargoSettings, Preferences, RoutingSettings

BUILT_IN_CARGO = ("container", "dry_bulk", "liquid_bulk")


@dataclass(frozen=True)
class Profile:
    """Classes of cargo that travel alike share a profile, and so their routes."""

    modes: frozenset[str]
    weights: tuple[float, float, float]
    """Of cost, time and reliability."""
    max_hours: float
    min_reliability: float
    inverse: bool

    @property
    def criteria(self) -> list[str]:
        """Each gives one candidate: its best path."""
        constrained = (False, self.max_hours < np.inf, self.min_reliability > 0)
        names = zip(("cost", "time", "reliability"), self.weights, constrained, strict=True)
        single = [name for name, weight, limited in names if weight > 0 or limited]
        return single + ["blend"] * (sum(weight > 0 for weight in self.weights) > 1)

    def allows(self, totals: Floats) -> Flags:
        """Which routes exist and keep to the constraints."""
        allowed: Flags = np.isfinite(totals[..., 0]) & (totals[..., 1] <= self.max_hours)
        return allowed & (np.exp(-totals[..., 2]) >= self.min_reliability) if self.min_reliability else allowed

    def scores(self, totals: Floats) -> Floats:
        """Scores of candidates x trips from their cost, hours and risk; minus infinity for one that is dropped."""
        cost, hours, reliability = totals[..., 0], totals[..., 1], np.exp(-totals[..., 2])
        allowed, score = self.allows(totals), self.weights[2] * reliability
        for weight, values in zip(self.weights, (cost, hours), strict=False):
            lowest = np.where(allowed, values, np.inf).min(axis=0)
            top = np.ones_like(lowest) if self.inverse else np.where(np.isfinite(lowest), lowest, 0.0)
            score = score + weight * ratio(np.broadcast_to(top, values.shape), values, 1.0)
        return np.where(allowed, score, -np.inf)


def profile_of(
    cargo: str, settings: RoutingSettings, network_modes: Collection[str], prefer: Preferences | None = None
) -> Profile:
    known = [*BUILT_IN_CARGO, *settings.cargo]
    if cargo not in known:
        raise InputError(f"Unknown cargo class '{cargo}'.{suggest(cargo, known)} Define it under routing.cargo.")
    own = settings.cargo.get(cargo, CargoSettings())
    if own.modes is None:
        modes = set(network_modes) - (set() if cargo == "liquid_bulk" else {"pipeline"})
    else:
        modes = set(network_modes) & {*own.modes, "transfer"}
    prefer = prefer or own.prefer or settings.prefer
    return Profile(
        frozenset(modes),
        (prefer.cost, prefer.time, prefer.reliability),
        own.max_hours or np.inf,
        own.min_reliability or 0.0,
        settings.scoring == "inverse",
    )
