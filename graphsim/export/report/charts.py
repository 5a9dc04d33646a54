"""Charts as shapes in a square of 100 by 100, which the page stretches to any width."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike

from graphsim.arrays import Floats
from graphsim.export.palette import SERIES
from graphsim.export.timeseries import Panel
from graphsim.units import rounded

_MOST_READINGS = 1_000


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Floats

    @classmethod
    def over(cls, values: Floats, *, whole: bool = False) -> "Axis":
        """From zero, with round ticks. A `whole` one counts steps, and ends where they do."""
        low, high = min(0.0, float(values.min())), max(0.0, float(values.max()))
        high = high if high - low > 1e-9 else low + 1
        rough = max((high - low) / (6 if whole else 4), float(whole))
        gap = min(size for size in np.array([1, 2, 5, 10]) * 10.0 ** math.floor(math.log10(rough)) if size >= rough)
        ticks = np.arange(math.floor(low / gap + 1e-9), math.ceil(high / gap - 1e-9) + 1) * gap
        return cls(low - 0.5, high + 0.5, ticks[ticks <= high]) if whole else cls(ticks[0], ticks[-1], ticks)

    def place(self, values: ArrayLike) -> Floats:
        return np.round(100 * (np.asarray(values, np.float64) - self.low) / (self.high - self.low), 2)

    @property
    def labels(self) -> list[tuple[float, str]]:
        return [(float(self.place(tick)), rounded(tick)) for tick in self.ticks]


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    x_title: str
    x: Axis
    y: Axis
    shapes: list[tuple[str, str, str, bool]]
    """Label, colour, SVG path, and whether it is filled."""
    bands: list[tuple[float, float]]
    """Left edge and width of what is shaded."""
    readings: list[tuple[float, float, str]]
    """Left edge, width and tooltip."""


def _path(x: Floats, y: Floats) -> str:
    return "M" + "L".join(f"{left:g},{100 - up:.4g}" for left, up in zip(x.tolist(), y.tolist(), strict=True))


def _columns(left: Floats, right: Floats, bottom: Floats, top: Floats) -> str:
    corners = zip(*(part[top != bottom].tolist() for part in (left, right, 100 - bottom, 100 - top)), strict=True)
    return "".join(f"M{x1:g},{y1:.4g}H{x2:g}V{y2:.4g}H{x1:g}z" for x1, x2, y1, y2 in corners)


def over_time(panel: Panel, step_name: str, shaded: Iterable[tuple[int, int]] = ()) -> Chart:
    """Lines, or stacked columns. `shaded` holds first and last steps."""
    unit, series, stacked, values, tops = panel.unit, panel.series, panel.stacked, panel.values, panel.tops
    steps = np.arange(values.shape[1], dtype=np.float64)
    x, y = Axis.over(steps, whole=True), Axis.over(tops)
    paths = [
        _columns(x.place(steps - 0.42), x.place(steps + 0.42), y.place(top - row), y.place(top))
        if stacked
        else _path(x.place(steps), y.place(row))
        for row, top in zip(values, tops, strict=True)
    ]
    width, stride = 100 / len(steps), math.ceil(len(steps) / _MOST_READINGS)
    readings = [
        (at * width, width * stride, _reading(f"{step_name.capitalize()} {at}, {unit}", list(series), values[:, at]))
        for at in range(0, len(steps), stride)
    ]
    bands = [(first * width, (last - first + 1) * width) for first, last in shaded]
    shapes = [(label, colour, path, stacked) for label, colour, path in zip(series, cycle(SERIES), paths, strict=False)]
    return Chart(panel.title, unit, step_name, x, y, shapes, bands, readings)


def over_amounts(title: str, unit: str, x_title: str, amounts: Floats, lines: Mapping[str, Floats]) -> Chart:
    """Lines through points at rising `amounts`, which are in the same unit."""
    values = np.array(list(lines.values()))
    x, y = Axis.over(amounts), Axis.over(values)
    places = x.place(amounts)
    bounds = np.r_[0, (places[1:] + places[:-1]) / 2, 100].tolist()
    readings = [
        (left, right - left, _reading(f"{x_title} {rounded(amount)} {unit}", list(lines), column))
        for left, right, amount, column in zip(bounds, bounds[1:], amounts, values.T, strict=False)
    ]
    shapes = [
        (label, colour, _path(places, y.place(lines[label])), False) for label, colour in zip(lines, cycle(SERIES))
    ]
    return Chart(title, unit, f"{x_title}, {unit}", x, y, shapes, [], readings)


def _reading(heading: str, labels: Sequence[str], values: Floats) -> str:
    return "\n".join([heading, *(f"{label}: {rounded(value)}" for label, value in zip(labels, values, strict=True))])
