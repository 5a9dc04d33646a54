"""What a model's losses are measured in: money, or tons where its goods have no value per ton.

Goods without a value still move in the model's units, one to a ton, so the engine is the same for both.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graphsim.units import figure, money_name


@dataclass(frozen=True)
class Yardstick:
    """Code asks it for a factor, a column or a word, and so need not know which of the two it has."""

    name: str
    worth: float
    """The money that a unit of missed goods adds to the loss. Tons cannot be added to money, so they add none."""
    headline: str
    """The figure that results lead with, and that rankings sort by."""
    money_figures: Mapping[str, str]
    """The totals in money that mean something, with their labels, besides the parts of the loss."""
    own_figures: tuple[str, ...]
    """The series that only such a model has."""
    beside_loss: Mapping[str, str]
    """The figures that `total_loss` leaves out, and that must stand beside it, with their headings."""
    missed: tuple[str, ...]
    """The figures that add up to what final buyers went without. Goods that only come late are in none."""
    words: Mapping[str, str]

    @property
    def key(self) -> dict[str, bool]:
        """How a store or a summary says which it is."""
        return {"valued": bool(self.worth)}

    def size(self, money_unit: float) -> float:
        """The USD, or the tons, in one of the model's units."""
        return money_unit if self.worth else 1.0

    def figures_with(self, parts: Mapping[str, str]) -> dict[str, str]:
        """`money_figures`, after the parts of a loss that is in money."""
        return {**(parts if self.worth else {}), **self.money_figures}

    def value(self, goods: Any) -> Any:
        """Amounts of goods as money: not known, if they have no value."""
        return goods * (self.worth or float("nan"))

    def tons(self, goods: Any, weighed: Any) -> Any:
        """The tons of amounts of goods, given those that follow from their values per ton."""
        return weighed if self.worth else goods

    def amount(self, goods: float, money_unit: float) -> str:
        """An amount of goods, for people."""
        return f"{figure(goods)} {money_name(money_unit) if self.worth else 't'}"


IN_MONEY = Yardstick(
    name="money",
    worth=1.0,
    headline="total_loss",
    money_figures={
        "total_loss": "Total loss",
        "extra_freight": "Extra freight (reaches buyers above)",
        "production_loss": "Production lost",
        "value_added_loss": "Value added lost",
    },
    own_figures=(),
    beside_loss={},
    missed=("household_shortfall", "export_shortfall"),
    words={
        "heading": "Loss",
        "total_loss": "Total loss",
        "subject": "The loss is",
        "to_cost": "cost",
        "costs": "costs",
        "of_places": "their loss",
        "of_goods": "the loss that each accounts for",
        "definition": "What households and export buyers went without, at normal prices; the extra freight that they "
        "paid; the cost of waiting for late goods; and what firms paid on top for inputs in an emergency. Households "
        "stand for all final demand at home, which can include government and investment. Damage to assets is not "
        "part of it.",
    },
)
IN_TONS = Yardstick(
    name="tons",
    worth=0.0,
    headline="undelivered_tons",
    money_figures={"extra_freight": "Extra freight"},
    own_figures=("extra_ton_km",),
    beside_loss={"undelivered_tons": "t not delivered"},
    missed=("undelivered_tons",),
    words={
        "heading": "Not delivered",
        "total_loss": "Extra freight",
        "subject": "What is not delivered comes to",
        "to_cost": "leave undelivered",
        "costs": "leaves undelivered",
        "of_places": "not delivered",
        "of_goods": "not delivered",
        "definition": "The goods have no value per ton, so a loss in money is extra freight alone. What is missed is "
        "in tons.",
    },
)


def yardstick_of(facts: Mapping[str, Any]) -> Yardstick:
    """That of a store or a summary."""
    return IN_TONS if facts["valued"] is False else IN_MONEY
