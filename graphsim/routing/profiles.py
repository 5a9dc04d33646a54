"""What a shipper of some cargo may use and what it prefers, and the score that picks among its candidate routes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, ratio
from graphsim.errors import InputError, suggest
from graphsim.routing.routes import NO_ROUTE
from graphsim.settings.routing import CargoSettings, Preferences, RoutingSettings

BUILT_IN_CARGO = ("container", "dry_bulk", "liquid_bulk")
CRITERIA = ("cost", "time", "reliability", "distance")
"""Those of the columns of a route's totals."""
PerCriterion = tuple[float, float, float, float]
_USD_PER_TON_KM = 0.05


@dataclass(frozen=True)
class Profile:
    """Goods that travel alike share a profile, and so their routes."""

    modes: tuple[str, ...]
    weights: PerCriterion
    max_hours: float
    min_reliability: float
    scoring: Literal["money", "relative", "inverse"]
    prices: PerCriterion = (1.0, 0.0, 0.0, 0.0)
    """What a USD of freight, an hour, a unit of risk and a km add to the cost of a ton."""
    mode_factors: tuple[tuple[str, float], ...] = ()
    """On the freight cost of modes."""
    waves: tuple[float, ...] = ()
    """How its freight costs vary from place to place: see `shippers.py`."""
    barred: tuple[int, ...] = ()
    """Edges that the baseline freight of others has filled."""
    main_mode: str = ""
    """The mode by which it was observed to travel."""
    seller: str = ""
    """The country that it comes from, for trade through gateways."""
    buyer: str = ""
    """The country that it goes to, likewise."""
    sector_type: str = ""
    """Given where some gateways handle only some types."""

    @property
    def plain(self) -> "Profile":
        """What a search needs to know of it."""
        return replace(self, main_mode="", seller="", buyer="", sector_type="")

    @property
    def limited(self) -> bool:
        return self.max_hours < np.inf or self.min_reliability > 0

    @property
    def criteria(self) -> list[str]:
        """Each gives one candidate: its best path."""
        if self.scoring == "money":
            return ["money"]
        constrained = (False, self.max_hours < np.inf, self.min_reliability > 0, False)
        names = zip(CRITERIA, self.weights, constrained, strict=True)
        single = [name for name, weight, limited in names if weight > 0 or limited]
        return single + ["blend"] * (sum(weight > 0 for weight in self.weights) > 1)

    @property
    def leading(self) -> str:
        """The criterion that speaks for all its weights."""
        if self.criteria[-1] in ("money", "blend"):
            return self.criteria[-1]
        return CRITERIA[np.argmax(self.weights)]

    def times(self, factors: Mapping[str, float]) -> "Profile":
        """With further factors on the freight cost of modes."""
        own = dict(self.mode_factors)
        product = {mode: own.get(mode, 1.0) * factors.get(mode, 1.0) for mode in self.modes}
        return replace(self, mode_factors=tuple((mode, factor) for mode, factor in product.items() if factor != 1))

    def confined(self, *modes: str) -> "Profile":
        """For one leg of a trip: on these modes alone, and without limits."""
        return replace(self.plain, modes=tuple(sorted(modes)), max_hours=np.inf, min_reliability=0.0)

    def allows(self, totals: Floats) -> Flags:
        """Which routes exist and keep to the constraints."""
        allowed: Flags = np.isfinite(totals[..., 0]) & (totals[..., 1] <= self.max_hours)
        return allowed & (np.exp(-totals[..., 2]) >= self.min_reliability) if self.min_reliability else allowed

    def scores(self, totals: Floats) -> Floats:
        """Scores of candidates x trips from their cost, hours and risk; minus infinity for one that is dropped."""
        weights = (1.0, 0.0, 0.0, 0.0) if self.scoring == "money" else self.weights
        allowed, score = self.allows(totals), weights[2] * np.exp(-totals[..., 2])
        for column in 0, 1, 3:
            values = totals[..., column]
            lowest = np.where(allowed, values, np.inf).min(axis=0)
            top = np.ones_like(lowest) if self.scoring == "inverse" else np.where(np.isfinite(lowest), lowest, 0.0)
            score = score + weights[column] * ratio(np.broadcast_to(top, values.shape), values, 1.0)
        return np.where(allowed, score, -np.inf)

    def winners(self, candidates: Floats) -> tuple[Ints, Floats]:
        """For each trip the best of the candidates (-1 if none is allowed), and its totals."""
        if len(candidates) == 1:
            found = self.allows(candidates[0])
            return found - 1, candidates[0] if found.all() else np.where(found[:, None], candidates[0], NO_ROUTE)
        scores = self.scores(candidates)
        best = scores.argmax(axis=0)
        found = np.isfinite(scores.max(axis=0))
        return np.where(found, best, -1), np.where(found[:, None], candidates[best, np.arange(len(best))], NO_ROUTE)


def _prices(prefer: Preferences, settings: RoutingSettings, usd_per_ton: float) -> PerCriterion:
    """A USD of freight counts as one, unless it does not count at all."""
    unit = prefer.cost or max(prefer.time, prefer.reliability, prefer.distance)
    per_hour = usd_per_ton * settings.value_of_time / 24
    per_risk = usd_per_ton * settings.cost_of_failure
    per_km = prefer.distance / unit * _USD_PER_TON_KM
    prices = prefer.cost / unit, prefer.time / unit * per_hour, prefer.reliability / unit * per_risk, per_km
    if not any(prices):
        raise InputError("`prefer` weighs only what has no price here, so every route would be free. Weigh cost too.")
    return prices


def profile_of(
    cargo: str,
    settings: RoutingSettings,
    network_modes: Collection[str],
    prefer: Preferences | None = None,
    usd_per_ton: float | None = None,
) -> Profile:
    """That of the plain kind of shipper, who sees costs as they are."""
    known = [*BUILT_IN_CARGO, *settings.cargo]
    if cargo not in known:
        raise InputError(f"Unknown cargo class '{cargo}'.{suggest(cargo, known)} Define it under routing.cargo.")
    own = settings.cargo.get(cargo, CargoSettings())
    if own.modes is None:
        modes = set(network_modes) - (set() if cargo == "liquid_bulk" else {"pipeline"})
    else:
        modes = set(network_modes) & {*own.modes, "transfer"}
    prefer = prefer or own.prefer or settings.prefer
    profile = Profile(
        tuple(sorted(modes)),
        (prefer.cost, prefer.time, prefer.reliability, prefer.distance),
        own.max_hours or np.inf,
        own.min_reliability or 0.0,
        settings.scoring,
    )
    if settings.scoring == "money":
        value = settings.usd_per_ton if usd_per_ton is None else usd_per_ton
        profile = replace(profile, prices=_prices(prefer, settings, value))
    for factors in settings.mode_factors, own.mode_factors:
        profile = profile.times({str(mode): factor for mode, factor in factors.items()})
    return profile
