"""The `routing` section of a model file."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from graphsim.settings.base import Settings
from graphsim.settings.transport import Mode

ModeFactors = dict[Mode, Annotated[float, Field(ge=0.01, le=100)]]
_DEFAULT_KINDS = 8


class Preferences(Settings):
    """How much each criterion counts. One that is left out counts as 0."""

    cost: float = Field(default=0.0, ge=0, le=1e6)
    """Weight of freight cost."""
    time: float = Field(default=0.0, ge=0, le=1e6)
    """Weight of travel time."""
    reliability: float = Field(default=0.0, ge=0, le=1e6)
    """Weight of the chance of arriving."""
    distance: float = Field(default=0.0, ge=0, le=1e6)
    """Weight of length. Under `scoring: money` a km is priced at 0.05 USD a ton."""

    @model_validator(mode="after")
    def _needs_a_weight(self) -> Self:
        if not self.cost + self.time + self.reliability + self.distance > 0:
            raise ValueError("Give at least one of cost, time, reliability and distance a weight above 0.")
        return self


class CargoSettings(Settings):
    """A class of cargo: where it may travel and what its shippers prefer."""

    modes: tuple[Mode, ...] | None = None
    """Modes that it may use; transfers are always allowed. By default all, with pipelines for `liquid_bulk` only."""
    max_hours: float | None = Field(default=None, gt=0, le=1e6)
    """No route may take longer."""
    min_reliability: float | None = Field(default=None, gt=0, le=1)
    """No route may be less reliable."""
    prefer: Preferences | None = None
    """Its own weights, in place of `routing.prefer`."""
    mode_factors: ModeFactors = Field(default_factory=dict)
    """Its own factors on the freight cost of modes, on top of `routing.mode_factors`."""


class ShipperSettings(Settings):
    """How shippers differ in the freight costs that they see."""

    kinds: int | None = Field(default=None, ge=1, le=64)
    """How many kinds there are, shared among the bands of value. By default 8 under `scoring: money`, and else 1."""
    mode_spread: float = Field(default=0.25, ge=0, le=1)
    """The standard deviation, between kinds, of the log of each mode's cost against that of roads."""
    line_spread: float = Field(default=0.2, ge=0, le=0.28)
    """The standard deviation, from place to place, of a kind's factor on the cost of lines."""


class Switch(Settings):
    """What it takes to leave the usual way."""

    allowed: bool = True
    """If false, goods wait for their own way."""
    usd_per_ton: float = Field(default=10.0, ge=0, le=1e6)
    """The cost, on top of any longer haul."""
    delay_hours: float = Field(default=48.0, ge=0, le=1e4)
    """The delay, on top of the journey."""


class RoutingSettings(Settings):
    """How goods choose their way."""

    scoring: Literal["money", "relative", "inverse"] = "money"
    """`money` takes the route whose freight, time and risk cost least, and the loss counts that sum. `relative` scores
    cost and hours against the best candidate's, and `inverse` uses 1 / cost and 1 / hours; their loss counts freight
    alone. `relative` in a DisruptSC folder."""
    prefer: Preferences = Preferences(cost=0.4, time=0.4, reliability=0.2)
    """Weights for every class of cargo that has none of its own. Cost alone in a DisruptSC folder."""
    value_of_time: float = Field(default=0.002, ge=0, le=1)
    """The share of the goods' value that a day on the way costs, under `scoring: money`."""
    cost_of_failure: float = Field(default=0.05, ge=0, le=10)
    """The share of the goods' value that a failed trip costs, under `scoring: money`."""
    value_bands: tuple[Annotated[float, Field(gt=0, le=1e9)], ...] = Field(default=(300.0, 3000.0), max_length=15)
    """The USD per ton at which one band of goods ends and the next starts. A band travels at its mean value."""
    usd_per_ton: float = Field(default=1000.0, ge=0, le=1e9)
    """The value that prices time and risk for goods without one: single routes, facilities and flows in tons alone."""
    shippers: ShipperSettings = ShipperSettings()
    """How shippers differ."""
    mode_factors: ModeFactors = Field(default_factory=dict)
    """Factors on the freight cost of modes, for what the rates leave out. They move the shares of the modes."""
    cargo: dict[str, CargoSettings] = Field(default_factory=dict)
    """Changes to `container`, `dry_bulk` and `liquid_bulk`, and new classes for the sector table's `cargo` column."""
    gateway_switch: Switch = Switch()
    """Sending trade through another gateway."""
    mode_switch: Switch = Switch()
    """Sending flows that state a `mode` by another."""
    access_factor: float = Field(default=3.0, ge=1, le=100)
    """Factor on the cost of the roads that take flows to and from their stated `mode`."""
    unroutable: Literal["error", "off_network"] = "error"
    """What to do with a supplier link that has no route at baseline."""
    overloaded: Literal["error", "raise_capacity"] = "error"
    """What to do with baseline freight that fits on no route within the stated capacities."""
    cache_mb: float = Field(default=128.0, ge=0, le=1e6)
    """Memory for remembered routes. Up to twice as much again holds the shortest paths that detours start from."""

    @property
    def shipper_kinds(self) -> int:
        return self.shippers.kinds or (_DEFAULT_KINDS if self.scoring == "money" else 1)

    @field_validator("value_bands")
    @classmethod
    def _in_order(cls, bands: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(bands)))

    @model_validator(mode="after")
    def _prices_need_money(self) -> Self:
        prices = ("value_of_time", "cost_of_failure", "value_bands", "usd_per_ton")
        changed = [key for key in prices if getattr(self, key) != type(self).model_fields[key].default]
        if changed and self.scoring != "money":
            raise ValueError(f"{', '.join(changed)} would have no effect without `scoring: money`.")
        return self
