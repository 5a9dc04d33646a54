"""The interventions of a comparison, and how their benefit is valued."""

import math
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from graphsim.settings.base import MAX_AMOUNT, MAX_DAYS, Settings, as_list
from graphsim.settings.disruptions import Selector
from graphsim.settings.remedies import Remedies
from graphsim.settings.transport import LayerSettings

BASELINE = "baseline"


def _as_layers(value: Any) -> Any:
    return [{"path": item} if isinstance(item, str | PathLike) else item for item in as_list(value) or ()]


class Intervention(Remedies):
    """A change to the model or to the scenario. Its parts combine."""

    name: str = Field(min_length=1)
    """What results call it."""
    protect: Annotated[tuple[Selector, ...], BeforeValidator(as_list)] = ()
    """Edges that no disruption of edges touches any more."""
    add: Annotated[tuple[LayerSettings, ...], BeforeValidator(_as_layers)] = ()
    """Files of new lines, given like the model's layers. A bare path is a file of roads."""
    extra_stock_days: float | None = Field(None, gt=0, le=MAX_DAYS)
    """Days of use that firms hold of every input, on top of the scenario's."""
    suppliers_per_input: int | None = Field(None, ge=1, le=10_000)
    """The number of suppliers from which each buyer takes each input. Where goods are drawn in lots, a big buyer
    keeps more."""
    set: dict[str, Any] = Field(default_factory=dict)
    """Any other setting of the model or the scenario, by its dotted key."""
    cost: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    """What it costs at the start, in the model's money."""
    yearly_cost: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    """What it costs each year after that."""

    _folder: Path | None = PrivateAttr(None)
    """Where the paths under `set` start."""

    def model_post_init(self, context: Any, /) -> None:
        self._folder = context.get("folder") if context else None

    def present_cost(self, annuity: float) -> float:
        """Apart from the holding cost of its `stock`. NaN if it has no cost of any kind."""
        if self.cost is self.yearly_cost is None and not self.stock:
            return math.nan
        return (self.cost or 0) + (self.yearly_cost or 0) * annuity

    @model_validator(mode="after")
    def _changes_something_comparable(self) -> Self:
        if not (
            self.has_remedies
            or self.protect
            or self.add
            or self.extra_stock_days
            or self.suppliers_per_input
            or self.set
        ):
            raise ValueError(
                "It changes nothing. Give protect, add, extra_stock_days, suppliers_per_input, stock, second_source, "
                "protect_firms or set."
            )
        for key in "seed", "economy.money_unit":
            if key in self.set:
                raise ValueError(f"It cannot set {key}: all are compared on the same draws, in the same money.")
        return self


class Discounting(Settings):
    """How yearly amounts become one present value."""

    years: int = Field(30, ge=1, le=1000)
    """The years over which benefits and yearly costs are counted."""
    discount_rate: float = Field(0.05, ge=0, lt=1)
    """Per year, such as 0.05."""

    @property
    def annuity(self) -> float:
        """The present value of 1 at the end of each year."""
        return math.fsum((1 + self.discount_rate) ** -year for year in range(1, self.years + 1))

    @property
    def in_words(self) -> str:
        return f"over {self.years} years, discounted at {self.discount_rate:.4g} a year from the end of the first"


class Comparison(Discounting):
    """What a file of interventions holds."""

    interventions: Annotated[tuple[Intervention, ...], BeforeValidator(as_list)]
    """Each is compared with the model and scenario as they are."""
    return_period: float | None = Field(None, ge=0.001, le=1e9)
    """The mean years between events like the scenario. Without it or a hazard, the benefit is that of one event."""
    together: Literal["auto", "pairs", "none"] = "auto"
    """The combinations that are run to find interactions. `auto` runs all together, all but each one, and every pair
    of up to five interventions. `pairs` runs every pair of any number."""

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        names = [BASELINE, *(intervention.name for intervention in self.interventions)]
        if len(names) == 1:
            raise ValueError("Give at least one intervention.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"The name '{twice[0]}' is taken. Give each intervention its own.")
        return self
