"""Amounts as people say them."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from graphsim.units import rounded, scale_of

_HALF_A_CENT = 0.005
_WORTH_MENTIONING = 0.005


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def lasting(duration: int | str, step: str) -> str:
    """How long the failures of a ranking last, after "for"."""
    return "its recovery time" if isinstance(duration, str) else counted(duration, step)


def shares(amounts: Mapping[str, float]) -> list[tuple[str, float]]:
    """Each one's share of what is above zero, largest first, without those too small to mention."""
    total = sum(amount for amount in amounts.values() if amount > 0)
    named = [(name, amount / total) for name, amount in amounts.items() if amount > _WORTH_MENTIONING * total]
    return sorted(named, key=lambda pair: -pair[1])


def names_of(table: pd.DataFrame, otherwise: str = "id") -> list[str]:
    """Each row's name, or its id where it has none."""
    names = table["name"].astype(object).fillna("") if "name" in table else [""] * len(table)
    return [str(name or spare) for name, spare in zip(names, table[otherwise], strict=True)]


def place_labels(places: pd.DataFrame, otherwise: str) -> list[str]:
    """A trading partner stands where it meets the network, which may be far from the country itself."""
    pairs = zip(names_of(places, otherwise), places["kind"], strict=True)
    return [f"{name} (trade)" if kind == "country" else name for name, kind in pairs]


@dataclass(frozen=True)
class Measure:
    """Turns the model's numbers into words. One of them is `size` of the `name`."""

    name: str
    size: float = 1.0

    def scale(self, largest: float) -> tuple[float, str]:
        """The factor and the unit in which values up to `largest` read best."""
        size, prefix = scale_of(largest * self.size)
        return self.size / size, prefix + self.name

    def __call__(self, value: float) -> str:
        # Less than a cent is what is left of a sum that cancels out.
        value *= self.name != "USD" or abs(value) * self.size >= _HALF_A_CENT
        factor, unit = self.scale(value)
        return f"{rounded(value * factor)} {unit}".strip().replace(" ", "\N{NO-BREAK SPACE}")


TONS = Measure("tons")


def money(money_unit: float) -> Measure:
    return Measure("USD", money_unit)


def measure_of(column: str, money_unit: float | None) -> Measure:
    """The unit of a column of results, by its name. Money in an unknown unit has none."""
    units = {"tons": TONS, "share": Measure("%", 100), "rank": Measure("")}
    units |= {word: Measure(word) for word in ("hours", "days", "km")}
    if money_unit:
        units |= dict.fromkeys(("loss", "shortfall", "spending", "freight", "output"), money(money_unit))
    return next((measure for word, measure in units.items() if word in column), Measure(""))
