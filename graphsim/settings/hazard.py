"""A hazard: its maps, and what their depths or classes do to edges and firms."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from graphsim.settings.base import MAX_AMOUNT, MAX_DAYS, InputFile, Settings, as_list, number_or_name
from graphsim.settings.damage import Damage, DepthUnit
from graphsim.settings.disruptions import EdgeDisruption, FirmDisruption, TimedDisruption, Where
from graphsim.settings.transport import Mode

_YearsOrColumn = Annotated[float | str, number_or_name(1, 1e9, " A yearly chance of 0.01 is 100 years.")]


class HazardMap(InputFile):
    """Polygons, or a raster such as a GeoTIFF. A bare path stands for one event with no return period."""

    return_period: _YearsOrColumn | None = None
    """Years, 1 or more; or the column of the polygons that holds them, which makes an event of each value."""
    name: str | None = Field(None, min_length=1)
    """What results call the event; by default its return period, or else the file's name."""
    column: str | None = None
    """The column of the polygons that holds the depth or class. Without it, every polygon counts as exposed."""
    where: Where = Field(default_factory=dict)
    """A value or a list of values per column, to take only some of the polygons."""
    layer: str | None = None
    """The layer of polygons, where the file has several."""
    band: int | None = Field(None, ge=1, le=65_535)
    """The band of a raster, from 1, where it has several."""
    variable: str | None = None
    """The variable of a NetCDF or HDF5 file, where it has several."""
    unit: DepthUnit | None = None
    """The unit of its depths, which are converted to metres. By default the one that a raster states, or else m."""
    crs: str | None = None
    """The coordinate system, in place of any that the file states."""
    no_data: float | None = None
    """A value that means "not known", besides a raster's own, the usual fillers and a polygon's empty cell."""
    no_data_is_dry: bool = False
    """For maps that leave dry land empty. Otherwise what lies on no data is reported as not covered."""


class _Effect(TimedDisruption):
    at_least: float | str | None = None
    """The depth, or the class, from which it holds; all that is exposed by default."""

    @model_validator(mode="after")
    def _strikes_once_and_ends(self) -> Self:
        if self.every is not None or self.probability is not None:
            raise ValueError("An event strikes once. Its chance comes from the map's return_period.")
        if self.dates or self.end:
            raise ValueError("An event has no date or end. Give duration_days or duration.")
        if not (self.ends or self._momentary):
            raise ValueError("Give duration_days or duration: damage that never ends has no loss per event.")
        return self


class EdgeEffect(EdgeDisruption, _Effect):
    """A row of the table for edges: a disruption of those that reach a depth or class."""


class FirmEffect(FirmDisruption, _Effect):
    """A row of the table for firms: a disruption of those that reach a depth or class."""


class Hazard(Settings):
    """What a hazard file holds. With no `duration_days`, `edges`, `firms` or `damage`, it gives exposure alone."""

    maps: Annotated[tuple[HazardMap, ...], BeforeValidator(as_list)]
    """One for each event."""
    threshold: float = Field(0.0, ge=-MAX_AMOUNT, le=MAX_AMOUNT)
    """What touches a value above this is exposed. Depths are in metres."""
    classes: dict[str, Annotated[float, Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT)]] = Field(default_factory=dict)
    """A number for each class of the maps, higher for worse, such as `{dry: 0, low: 1, high: 2}`. With `damage`, it is
    the class's depth in metres."""
    modes: Annotated[tuple[Mode, ...] | None, BeforeValidator(as_list)] = None
    """The modes that can be exposed. By default all but sea, waterway and air, if the network has others."""
    duration_days: float | None = Field(None, gt=0, le=MAX_DAYS)
    """Every exposed edge is closed for this long. It is short for a table `edges` of one row."""
    edges: Annotated[tuple[EdgeEffect, ...], BeforeValidator(as_list)] = ()
    """The effects on edges. Of the rows that an edge meets, that with the highest `at_least` holds, then the later."""
    firms: Annotated[tuple[FirmEffect, ...], BeforeValidator(as_list)] = ()
    """The effects on firms, chosen in the same way."""
    damage: Damage = Damage()
    """What the water destroys, and how long the repairs take."""
    duration_factor: float = Field(1.0, ge=0.01, le=100)
    """A factor on every duration and every time of repair."""
    no_loss_return_period: float | None = Field(None, ge=1, le=1e9)
    """An event this frequent costs nothing. Without it, nothing more frequent than the first map counts."""

    @property
    def edge_effects(self) -> tuple[EdgeEffect, ...]:
        return self.edges if self.duration_days is None else (EdgeEffect.parse({"duration_days": self.duration_days}),)

    @property
    def effects(self) -> list[EdgeEffect | FirmEffect]:
        return [*self.edge_effects, *self.firms]

    @property
    def disrupts(self) -> bool:
        """Whether there is a loss to simulate."""
        return bool(self.effects) or self.damage.takes_time

    def lowest_value(self, effect: EdgeEffect | FirmEffect) -> float:
        """The value on the maps from which an effect holds."""
        if effect.at_least is None:
            return -float("inf")
        name = effect.at_least if isinstance(effect.at_least, str) else f"{effect.at_least:g}"
        try:
            value = self.classes[name] if name in self.classes else float(effect.at_least)
        except ValueError:
            raise ValueError(f"at_least: '{name}' is no number, and is not among the `classes`.") from None
        if not abs(value) <= MAX_AMOUNT:
            raise ValueError(f"at_least: no map holds a value such as {name}.")
        return value

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if not self.maps:
            raise ValueError("Give at least one map under `maps`.")
        if self.duration_days is not None and self.edges:
            raise ValueError("Give duration_days, or a table of `edges` with a duration in each row, not both.")
        for name, effects in ("edges", self.edges), ("firms", self.firms):
            rows = [(self.lowest_value(effect), effect.where, effect.within, effect.near) for effect in effects]
            if twice := [number for number, row in enumerate(rows) if row in rows[:number]]:
                raise ValueError(f"{name}.{twice[0]} has the at_least and selector of an earlier row. Only one holds.")
        return self
