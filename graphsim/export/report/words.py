"""Amounts as people say them."""

from dataclasses import dataclass

from graphsim.units import figure

_SCALES = (1e12, "trillion "), (1e9, "billion "), (1e6, "million ")


def plain(value: float) -> str:
    """Three significant digits, without trailing zeros."""
    text = figure(float(f"{value:.3g}"))
    return (text.rstrip("0").rstrip(".") if "." in text else text).replace("-", "\N{MINUS SIGN}")


def percent(share: float) -> str:
    return (
        f"{share:.0%}"
        if 0.0995 <= share < 0.995
        else f"{plain(100 * float(f'{share:.2g}' if share < 0.5 else share))}%"
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass(frozen=True)
class Measure:
    """Turns the model's numbers into words. One of them is `size` of the `name`."""

    name: str
    size: float = 1.0

    def scale(self, largest: float) -> tuple[float, str]:
        """The factor and the unit in which values up to `largest` read best."""
        amount = float(f"{abs(largest) * self.size:.3g}")
        size, prefix = next((scale for scale in _SCALES if amount >= scale[0]), (1.0, ""))
        return self.size / size, prefix + self.name

    def __call__(self, value: float) -> str:
        factor, unit = self.scale(value)
        return f"{plain(value * factor)}\N{NO-BREAK SPACE}{unit}"


TONS = Measure("tons")
