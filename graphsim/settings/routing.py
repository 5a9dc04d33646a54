"""The `routing` section of a model file."""

from typing import Literal, Self

from pydantic import Field, model_validator

from graphsim.settings.base import Settings
from graphsim.settings.transport import Mode


class Preferences(Settings):
    """Weights of the criteria in a route's score. One that is left out counts as 0."""

    cost: float = Field(default=0.0, ge=0)
    """Weight of freight cost."""
    time: float = Field(default=0.0, ge=0)
    """Weight of travel time."""
    reliability: float = Field(default=0.0, ge=0)
    """Weight of the chance of arriving."""

    @model_validator(mode="after")
    def _needs_a_weight(self) -> Self:
        if not self.cost + self.time + self.reliability > 0:
            raise ValueError("Give at least one of cost, time and reliability a weight above 0.")
        return self


class CargoSettings(Settings):
    """A class of cargo: where it may travel and what its shippers prefer."""

    modes: tuple[Mode, ...] | None = None
    """Modes that it may use; transfers are always allowed. By default all, with pipelines for `liquid_bulk` only."""
    max_hours: float | None = Field(default=None, gt=0)
    """Routes that take longer are dropped."""
    min_reliability: float | None = Field(default=None, gt=0, le=1)
    """Routes that are less reliable are dropped."""
    prefer: Preferences | None = None
    """Its own weights, in place of `routing.prefer`."""


class RoutingSettings(Settings):
    """How goods choose their way."""

    prefer: Preferences = Preferences(cost=0.4, time=0.4, reliability=0.2)
    """Weights for every class of cargo that has none of its own. Cost alone in a DisruptSC folder."""
    cargo: dict[str, CargoSettings] = Field(default_factory=dict)
    """Changes to `container`, `dry_bulk` and `liquid_bulk`, and new classes for the sector table's `cargo` column."""
    scoring: Literal["relative", "inverse"] = "relative"
    """`relative` scores cost and hours against the best candidate's; `inverse` uses 1 / cost and 1 / hours."""
    unroutable: Literal["error", "off_network"] = "error"
    """What to do with a supplier link that has no route at baseline."""
    cache_mb: float = Field(default=128.0, ge=0)
    """Memory for remembered routes."""
