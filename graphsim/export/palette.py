"""The colours and classes of the report and of the figures. All can be told apart with any colour blindness."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphsim.arrays import Floats

INK, MUTED, LAND, SEA, NETWORK = "#1c2530", "#5d6875", "#f8f7f3", "#d6e4ee", "#c3c8cd"
LANE, LOSS, BORDER = "#c5d2dc", "#7b3294", "#9a8fa3"
SERIES = ("#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#cc79a7")
"""From Okabe and Ito's set."""

CHANGE_BREAKS = (-0.5, -0.05, 0.05, 0.5)
CHANGE_CLASSES = {
    "down over 50%": "#08519c",
    "down 5–50%": "#5ba3d4",  # noqa: RUF001
    "within 5%": "#a9afb6",
    "up 5–50%": "#f2a23c",  # noqa: RUF001
    "up over 50%": "#c2410c",
}
MODE_COLOURS = {
    "road": CHANGE_CLASSES["within 5%"],
    "rail": "#55704f",
    "waterway": "#7cc7b4",
    "pipeline": "#8f7a68",
    "sea": LANE,
    "air": "#dccfe2",
}
"""Of freight that has not changed. They are muted, and differ in lightness."""
OPEN_MODES = ("sea", "air")
"""Their lanes span the globe, so they are drawn faintly unless they change, and do not decide what a map shows."""
_RANK_COLOURS = ("#e9c46a", "#ee9440", "#d1495b", "#8c2981", "#2d1160")
_RANK_WIDTHS = (0.9, 1.4, 2.2, 3.2, 4.8)
_RANK_QUANTILES = (0.6, 0.85, 0.95, 0.99)


@dataclass(frozen=True)
class RankScale:
    """Classes of positive values, ever darker and wider. A value at a break is in the class above it."""

    breaks: tuple[float, ...]

    @classmethod
    def of(cls, values: Floats) -> "RankScale":
        """A few losses are thousands of times the rest, so the breaks are round numbers near upper quantiles."""
        positive = values[np.isfinite(values) & (values > 0)]
        if not len(positive):
            return cls(())
        limits = np.quantile(positive, _RANK_QUANTILES)
        sizes = 10 ** np.floor(np.log10(limits))
        rounded = {float(f"{limit:.1g}") for limit in np.floor(limits / sizes) * sizes}
        return cls(tuple(sorted(limit for limit in rounded if positive.min() < limit <= positive.max())))

    @property
    def colours(self) -> tuple[str, ...]:
        return _RANK_COLOURS[-1 - len(self.breaks) :]

    @property
    def widths(self) -> tuple[float, ...]:
        return _RANK_WIDTHS[-1 - len(self.breaks) :]

    def classes(self, words: Callable[[float], str]) -> list[tuple[str, str, float]]:
        """Label, colour and width, from least to most."""
        labels = [f"under {words(self.breaks[0])}" if self.breaks else "above zero"]
        return list(zip([*labels, *(f"from {words(v)}" for v in self.breaks)], self.colours, self.widths, strict=True))
