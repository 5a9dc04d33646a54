"""The shapes by which a flow follows the time of day or an agent's age."""

import math
from collections.abc import Callable

from graphsim.settings.facilities import Curve

Shape = Callable[[float], float]


def _given(value: float | None, default: float) -> float:
    return default if value is None else value


def _shape(curve: Curve, scale: float) -> Shape:
    center = curve.center
    spread = 2 * _given(curve.std, math.pi / 10) ** 4
    low, high = scale * _given(curve.min_value, 0.0), scale * _given(curve.max_value, 1.0)
    match curve.type:
        case "norm":
            return lambda r: scale * math.exp(-(r - center) * (r - center) / spread)
        case "clipped":
            factor = _given(curve.factor, 2.0)
            return lambda r: scale * min(1.0, factor * math.exp(-(r - center) * (r - center) / spread))
        case "sigmoid":
            # The logistic function by way of tanh, which cannot overflow.
            slope, half_rise = 10 * _given(curve.steepness, 1.0), (high - low) / 2
            return lambda r: low + half_rise * (1 + math.tanh(slope * (r - center)))
        case "switch":
            reach = _given(curve.duration, 0.5) / 2
            return lambda r: high if abs(r - center) < reach else low


def curve_function(curve: Curve) -> Shape | None:
    """The curve as a function of the share of the day or life gone by; None if it has no mean to be divided by."""
    written = _shape(curve, 1.0)
    if not curve.normalize and curve.type != "norm":
        return written
    mean = sum(written(point / 100) for point in range(100)) / 100
    return _shape(curve, 1 / mean) if mean > 1e-100 else None
