"""The parts of an intervention that aim at single firms and their inputs."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from graphsim.settings.base import Settings, as_list
from graphsim.settings.disruptions import Selector
from graphsim.settings.scenario import ExtraStock
from graphsim.settings.second_sources import SecondSource


class HeldStock(ExtraStock):
    """More stock of chosen inputs at chosen firms, and what it costs to hold."""

    holding_cost: float = Field(default=0.25, ge=0, le=10)
    """A year, as a share of the stock's value: capital, storage and spoilage. An assumption."""


class Remedies(Settings):
    """What a company can do about its suppliers."""

    stock: Annotated[tuple[HeldStock, ...], BeforeValidator(as_list)] = ()
    """More stock of chosen inputs at chosen firms. Its holding cost is added to the intervention's cost."""
    second_source: Annotated[tuple[SecondSource, ...], BeforeValidator(as_list)] = ()
    """Another supplier for some of the transactions."""
    protect_firms: Annotated[tuple[Selector, ...], BeforeValidator(as_list)] = ()
    """Firms that no disruption of firms touches any more. They can still run out of inputs."""

    @property
    def has_remedies(self) -> bool:
        return bool(self.stock or self.second_source or self.protect_firms)
