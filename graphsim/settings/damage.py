"""What a depth of water destroys: of roads and railways, of bridges, and of firms. Costs are in USD."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from graphsim.errors import listing, suggest
from graphsim.settings.base import MAX_DAYS, Settings, as_list, number_or_name
from graphsim.settings.damage_curves import CURVES, PublishedCurve
from graphsim.settings.disruptions import Selector
from graphsim.settings.transport import Mode

DepthUnit = Literal["m", "dm", "cm", "mm", "ft", "in"]
METRES_IN: dict[DepthUnit, float] = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
MOST_USD_PER_KM = 1e10
MOST_USD_PER_M = 1e7
DEEPEST_M = 100.0
MOST_LANES = 30


_PerKm = Annotated[float | str, number_or_name(0, MOST_USD_PER_KM)]


class DamageCurve(Settings):
    """The share of the cost that is lost at each depth. The bare name of a published curve will do."""

    name: str | None = None
    """A published curve, such as `jrc_roads_europe`."""
    depths: tuple[Annotated[float, Field(ge=0, le=100_000)], ...] = ()
    """Rising depths, joined by straight lines. Damage rises from nothing to the first, and stays beyond the last."""
    shares: tuple[Annotated[float, Field(ge=0, le=1)], ...] = ()
    """The share lost at each of them, from 0 to 1."""
    unit: DepthUnit = "m"
    """The unit of the depths."""

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, values: Any) -> Any:
        return {"name": values} if isinstance(values, str) else values

    @field_validator("name")
    @classmethod
    def _is_published(cls, given: str | None) -> str | None:
        name = given and given.strip().casefold()
        if name is not None and name not in CURVES:
            raise ValueError(
                f"No curve is called '{given}'.{suggest(name, CURVES) or f' Known: {listing(CURVES, 30)}.'}"
            )
        return name

    @model_validator(mode="after")
    def _is_one_rising_curve(self) -> Self:
        if self.name and (self.depths or self.shares or self.unit != "m"):
            raise ValueError("Give the name of a published curve, or depths and shares, not both.")
        if not self.name and (not self.depths or len(self.depths) != len(self.shares)):
            raise ValueError("Give as many shares as depths, and at least one.")
        if any(deeper <= depth for depth, deeper in pairwise(self.depths)):
            raise ValueError("Each depth must be above the one before.")
        if any(later < share for share, later in pairwise(self.shares)):
            raise ValueError("The shares must not fall as the water rises.")
        if max(self.metres) > DEEPEST_M / 2:
            raise ValueError(f"The depths reach {max(self.metres):g} m. If they are in another unit, give `unit`.")
        return self

    @property
    def published(self) -> PublishedCurve | None:
        return CURVES[self.name] if self.name else None

    @property
    def metres(self) -> tuple[float, ...]:
        return self.published.metres if self.published else tuple(d * METRES_IN[self.unit] for d in self.depths)


class EdgeDamage(Selector):
    """The worth of some roads or railways, and what water does to it."""

    curve: DamageCurve
    """The share lost at each depth."""
    mode: Mode | None = None
    """The mode that it is for. By default that of a published curve, or else road."""
    by: str | None = None
    """The column of classes. With a published curve it is `highway`, `fclass` or `road_class` by default."""
    cost_per_km: _PerKm | dict[str, _PerKm] | None = None
    """USD, or a class of the published curve for its own cost; or one of these for each value of `by`. Without it, `by`
    holds the published curve's classes."""
    cost_column: str | None = None
    """The column that holds each line's USD per km, in place of `cost_per_km`."""
    lanes: Annotated[float | str, number_or_name(1, MOST_LANES)] = 2.0
    """For the published costs of roads: the lanes of a line as drawn, or the column of them. Empty means 2."""
    repair_usd_per_day: float | None = Field(None, ge=1, le=1e12)
    """The damage that is repaired in a day on each section. An exposed section stays closed until that is done."""

    @property
    def own_mode(self) -> str:
        return self.mode or (self.curve.published.of if self.curve.published else "road")

    @model_validator(mode="after")
    def _costs_go_with_the_curve(self) -> Self:
        published, costs = self.curve.published, self.cost_per_km
        if published and published.of == "firms":
            raise ValueError(f"{self.curve.name} is a curve for firms.")
        if self.cost_column and (costs is not None or self.by):
            raise ValueError("Give cost_column, or cost_per_km and by, not both.")
        if isinstance(costs, dict) != bool(self.by) and costs is not None:
            raise ValueError("Costs by class need `by`, the column of classes, and cost_per_km as {class: cost}.")
        named = [cost for cost in (costs.values() if isinstance(costs, dict) else [costs]) if isinstance(cost, str)]
        takes_published = bool(named) or (costs is None and not self.cost_column)
        if takes_published and not published:
            raise ValueError("A curve of your own needs its own costs: cost_per_km in USD, or cost_column.")
        classes = published.thousand_eur_per_km if published else {}
        for name in (name for name in named if name.casefold() not in classes):
            raise ValueError(
                f"cost_per_km: '{name}' is no number, and no class of {self.curve.name}.{suggest(name, classes)} "
                f"Its classes are {listing(classes)}."
            )
        if self.lanes != 2 and not (takes_published and published and published.of == "road"):
            raise ValueError("lanes has an effect only on the published costs of roads. Leave it out.")
        return self


class FirmDamage(Selector):
    """What water does to the capital of some firms, which is `behaviour.capital_ratio` times their yearly output."""

    curve: DamageCurve
    """The share lost at each depth."""
    cost_per_capital: float = Field(gt=0, le=10)
    """The damage at the top of the curve, for each unit of capital. It is below 1 where water reaches only a part."""
    repair_days: float | None = Field(None, gt=0, le=MAX_DAYS)
    """A firm lacks the share of its capital that was destroyed for this long."""

    @model_validator(mode="after")
    def _curve_is_for_firms(self) -> Self:
        if self.curve.published and self.curve.published.of != "firms":
            raise ValueError(f"{self.curve.name} is no curve for firms. Take one such as jrc_industry_global.")
        return self


class BridgeDamage(Selector):
    """When some bridges fail, and what that takes. The hazard's rules for other edges then do not hold for them."""

    threshold: Annotated[float | str, number_or_name(0, DEEPEST_M)]
    """It fails in water deeper than this many metres; or the column of them."""
    cost_per_m: Annotated[float | str, number_or_name(0, MOST_USD_PER_M)]
    """USD for each metre of its length; or the column of them."""
    repair_days: Annotated[float | str, number_or_name(0, MAX_DAYS)]
    """How long it is then closed; or the column of them."""
    curve: DamageCurve | None = None
    """The share of the cost that is lost at each depth, once it fails. All of it by default."""
    design_return_period: Annotated[float | str, number_or_name(1, 1e9)] | None = None
    """It stands any event of at most this return period, however deep; or the column of them."""


class Damage(Settings):
    """Direct damage. Of the rows that select an edge or a firm, the last holds."""

    edges: Annotated[tuple[EdgeDamage, ...], BeforeValidator(as_list)] = ()
    """To roads and railways."""
    bridges: Annotated[tuple[BridgeDamage, ...], BeforeValidator(as_list)] = ()
    """To the bridges of the model's `transport`."""
    firms: Annotated[tuple[FirmDamage, ...], BeforeValidator(as_list)] = ()
    """To firms."""
    usd_per_eur: float = Field(default=1.11, ge=0.01, le=100)
    """For the published costs, which are in euros. The default is the rate of 2015."""
    cost_factor: float = Field(default=1.0, ge=0.001, le=1000)
    """A factor on all damage, as for local or later prices. It changes no time of repair."""

    @property
    def rows(self) -> list[EdgeDamage | BridgeDamage | FirmDamage]:
        return [*self.edges, *self.bridges, *self.firms]

    @property
    def takes_time(self) -> bool:
        """Whether repairs disrupt anything."""
        edges = any(row.repair_usd_per_day for row in self.edges)
        return edges or bool(self.bridges) or any(row.repair_days for row in self.firms)
