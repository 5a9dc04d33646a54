"""The shapes by which a flow follows the time of day or an agent's age."""

import math
from collections.abc import Callable

from graphsim.settings.facilities import Curve

Shape = Callable[[float], float]


def _shape(curve: Curve, scale: float) -> Shape:
    center = curve.center
    shape = curve.shape
    if "std" in shape:
        factor, spread = shape.get("factor", 1.0), 2 * shape["std"] ** 4
        return lambda r: scale * min(1.0, factor * math.exp(-(r - center) * (r - center) / spread))
    low, high = scale * shape["min_value"], scale * shape["max_value"]
    if curve.type == "switch":
        return lambda r: high if abs(r - center) < shape["duration"] / 2 else low
    # The logistic function by way of tanh, which cannot overflow.
    return lambda r: low + (high - low) / 2 * (1 + math.tanh(10 * shape["steepness"] * (r - center)))


def curve_function(curve: Curve) -> Shape | None:
    """The curve as a function of the share of the day or life gone by; None if it has no mean to be divided by."""
    written = _shape(curve, 1.0)
    if not curve.normalize and curve.type != "norm":
        return written
    mean = sum(written(point / 100) for point in range(100)) / 100
    return _shape(curve, 1 / mean) if mean > 1e-100 else None
