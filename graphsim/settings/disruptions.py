"""Disruptions: what they select, what they do to it, and when."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, ValidationInfo, model_validator

from graphsim.settings.base import MAX_AMOUNT, MAX_DAYS, MAX_STEP, InputFile, Settings, as_list


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is not None and not isinstance(value, str | int | float):
        raise ValueError(f"Give a value or a list of values, not {value!r:.80}.")
    # A number from a file remembers how it was written. If that is not its usual form, it may be a code.
    return str(value) if isinstance(value, float) and str(value) != repr(value) else value


def _wanted(value: Any) -> Any:
    if isinstance(value, Mapping) and value.keys() in ({"contains"}, {"numbers", "across"}):
        lists = {key: _plain(given) for key, given in value.items()}
        lists = {key: given if isinstance(given, list) else [given] for key, given in lists.items()}
        if all(given and all(item not in (None, "", []) for item in given) for given in lists.values()):
            return lists
    return _plain(value)


Where = dict[str, Annotated[Any, AfterValidator(_wanted)]]

FinalBuyer = Literal["households", "government", "investment", "exports"]
FINAL_BUYERS: tuple[FinalBuyer, ...] = get_args(FinalBuyer)


def _iso_date(value: Any) -> Any:
    # pydantic would read a number as seconds since 1970.
    if isinstance(value, date) or (isinstance(value, str) and re.match(r"[12]\d{3}-", value)):
        return value
    raise ValueError(f"Write a date as in 2020-03-23, not {value!r:.80}.")


def _step_or_date(value: Any) -> str:
    return "[date]" if isinstance(value, date) or (isinstance(value, str) and not value.isdecimal()) else "[step]"


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"It takes a number, not {str(value).lower()}.")
    return value


Date = Annotated[date, BeforeValidator(_iso_date)]
_Step = Annotated[int, Field(ge=1, le=MAX_STEP), BeforeValidator(_no_flag)]
StepOrDate = Annotated[Annotated[_Step, Tag("[step]")] | Annotated[Date, Tag("[date]")], Discriminator(_step_or_date)]


def check_order(start: Any, end: Any) -> None:
    if start is not None and end is not None and isinstance(start, date) == isinstance(end, date) and end < start:
        raise ValueError("The end or until comes before start, so nothing would happen.")


class Near(Settings):
    """A circle on the ground."""

    lon: float = Field(ge=-180, le=360)
    """Longitude of its centre."""
    lat: float = Field(ge=-90, le=90)
    """Latitude of its centre."""
    km: float = Field(gt=0, le=40_000)
    """Its radius."""


class Area(InputFile):
    """Polygons in a geographic file. A bare path stands for all of its polygons."""

    layer: str | None = None
    """The layer, where the file has several."""
    crs: str | None = None
    """The coordinate system, in place of any that the file states."""
    where: Where = Field(default_factory=dict)
    """A value or a list of values per column, to take only some of the polygons."""


class Selector(Settings):
    """Picks rows of a table. The parts combine with "and"; without any, every row is picked."""

    where: Where = Field(default_factory=dict)
    """A value or a list of values per column; or `{contains: TEXT}` for the cells that hold some text."""
    within: Area | None = None
    """What touches these polygons."""
    near: Near | None = None
    """What comes within this circle."""

    @model_validator(mode="before")
    @classmethod
    def _no_blank_part(cls, values: Any, info: ValidationInfo) -> Any:
        # An argument of None is a default, and a dump spells out every key. Anywhere else a value was forgotten.
        if info.context and isinstance(values, Mapping) and not values.keys() >= cls.model_fields.keys():
            for key in "near", "within":
                if key in values and values[key] is None:
                    raise ValueError(f"{key} is blank, which would select everything. Fill it in, or leave it out.")
        return values


class TimedDisruption(Selector):
    """The keys that every disruption has."""

    name: str | None = None
    """What reports call it, and how a script lifts it."""
    start: StepOrDate = 1
    """Its first step, or its first day. Step 0 is the baseline."""
    end: StepOrDate | None = None
    """Its last step or day, in place of a duration."""
    duration: int | None = Field(default=None, ge=1, le=MAX_STEP)
    """How many steps it lasts; for good if left out."""
    duration_days: float | None = Field(default=None, gt=0, le=MAX_DAYS)
    """The duration in days instead. It need not be a whole number of steps."""
    recovery: Literal["linear", "exponential"] | None = None
    """How the damage fades after the duration; at once if left out. Linear if only `recovery_steps` is given."""
    recovery_steps: int = Field(default=0, ge=0, le=100_000)
    """How many steps the recovery takes."""
    every: int | None = Field(default=None, ge=1, le=MAX_STEP)
    """It strikes again at this interval, in steps."""
    probability: float | None = Field(default=None, ge=0, le=1)
    """It strikes at random, with this chance in each step from `start` on."""
    until: StepOrDate | None = None
    """The last step, or the day of that step, in which a repeating or random disruption can strike."""

    @property
    def _momentary(self) -> bool:
        """Whether it does all its damage as it strikes, so that there is nothing to last."""
        return False

    @property
    def ends(self) -> bool:
        return (self.duration, self.duration_days, self.end) != (None, None, None)

    @property
    def dates(self) -> list[date]:
        return [moment for moment in (self.start, self.end, self.until) if isinstance(moment, date)]

    @model_validator(mode="after")
    def _timing_is_consistent(self) -> Self:
        if self.duration is not None and self.duration_days is not None:
            raise ValueError("Give duration or duration_days, not both.")
        if self.end is not None and (self.duration or self.duration_days):
            raise ValueError("Give end or a duration, not both.")
        if self.end is not None and (self.every or self.probability is not None):
            raise ValueError("Give each strike a duration, and end the repeats with until.")
        check_order(self.start, self.end)
        if self.recovery and not self.recovery_steps:
            raise ValueError("recovery needs recovery_steps, the number of steps that it takes.")
        if self.recovery_steps and not self.ends:
            raise ValueError("A disruption that recovers needs a duration.")
        if self.every is not None and self.probability is not None:
            raise ValueError("Give every or probability, not both.")
        if self.until is not None and self.every is None and self.probability is None:
            raise ValueError("until ends the repeats of every or probability. For a single disruption give duration.")
        check_order(self.start, self.until)
        return self


class NetworkDisruption(TimedDisruption):
    """The effects on edges and nodes. With none of them given, the selection is closed."""

    capacity: float | None = Field(default=None, ge=0, le=1)
    """Share of capacity left."""
    speed: float | None = Field(default=None, ge=0, le=1)
    """Factor on speed; 0 closes."""
    cost: float | None = Field(default=None, ge=1, le=1e6)
    """Factor on freight cost."""

    @property
    def slows(self) -> bool:
        """Whether it makes a way slower or dearer, which it does for each kilometre that it holds on."""
        return self._capacity_left > 0 and (self.speed, self.cost) != (None, None)

    @property
    def _capacity_left(self) -> float:
        if self.speed == 0 or (self.capacity, self.speed, self.cost) == (None, None, None):
            return 0.0
        return 1.0 if self.capacity is None else self.capacity


class EdgeDisruption(NetworkDisruption):
    """Closes or degrades roads, railways, lanes and transfers.

    Examples
    --------
    >>> import graphsim as gs
    >>> gs.EdgeDisruption(where={"name": "Port of Houston"}, speed=0.5, duration_days=10)
    EdgeDisruption(where={'name': 'Port of Houston'}, duration_days=10.0, speed=0.5)
    """

    type: Literal["edges"] = "edges"
    """Required in a scenario file."""


class GatewayDisruption(NetworkDisruption):
    """Closes or degrades ports and border posts of `economy.gateways`, which are selected by `name`.

    Examples
    --------
    >>> import graphsim as gs
    >>> gs.GatewayDisruption(where={"name": "Haina"}, duration=4)
    GatewayDisruption(where={'name': 'Haina'}, duration=4)
    """

    type: Literal["gateways"] = "gateways"
    """Required in a scenario file."""


class NodeDisruption(NetworkDisruption):
    """Closes or degrades all that passes through, starts or ends at junctions.

    Examples
    --------
    >>> import graphsim as gs
    >>> gs.NodeDisruption(near={"lon": -90.1, "lat": 30, "km": 40}, duration=2).near
    Near(lon=-90.1, lat=30.0, km=40.0)
    """

    type: Literal["nodes"] = "nodes"
    """Required in a scenario file."""


class CapitalLoss(Settings):
    """Destroyed capital. A bare number is a share."""

    share: float | None = Field(default=None, ge=0, le=1)
    """Share of each selected firm's capital."""
    money: float | None = Field(default=None, ge=0, le=MAX_AMOUNT)
    """A total in the model's money, spread over the selected firms by their capital."""

    @model_validator(mode="after")
    def _one_measure(self) -> Self:
        if (self.share is None) == (self.money is None):
            raise ValueError("Give either share or money.")
        return self


def _number_as_capital(value: Any) -> Any:
    if isinstance(value, int | float):
        if value > 1:
            raise ValueError(f"A bare number is a share, at most 1. For an amount, write {{money: {value}}}.")
        return {"share": value}
    return value


def _names_as_weights(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value
    return dict.fromkeys(names, 1.0) if isinstance(names, list | tuple) else value


class Reconstruction(Settings):
    """Damaged firms buy their capital back."""

    sectors: Annotated[dict[str, Annotated[float, Field(gt=0, le=MAX_AMOUNT)]], BeforeValidator(_names_as_weights)] = (
        Field(min_length=1)
    )
    """The sectors that supply capital goods: a list, or a weight for each."""
    rebuild_days: float = Field(default=365.0, ge=0.01, le=MAX_DAYS)
    """The time over which the orders are spread. Rebuilding takes longer if they are not filled."""


class FirmDisruption(TimedDisruption):
    """Halts or damages firms. With no effect given, they stop producing.

    Examples
    --------
    >>> import graphsim as gs
    >>> gs.FirmDisruption(where={"sector": "324"}, capital_destroyed=0.2, duration=8).capital_destroyed
    CapitalLoss(share=0.2)
    """

    type: Literal["firms"] = "firms"
    """Required in a scenario file."""
    capacity: float | None = Field(default=None, ge=0, le=1)
    """Share of production capacity left. That includes the reserve, so a small loss of it costs no output."""
    output: float | None = Field(default=None, ge=0, le=1)
    """Share of their baseline output that they can still make."""
    capital_destroyed: Annotated[CapitalLoss | None, BeforeValidator(_number_as_capital)] = None
    """Capacity falls in proportion, until the duration ends or, with `reconstruction`, until it is rebuilt."""
    stock_destroyed: float | None = Field(default=None, ge=0, le=1)
    """The part of their stocks that is lost when it strikes. Inputs that are services are spared."""
    reconstruction: Reconstruction | None = None
    """How destroyed capital is rebuilt."""

    @property
    def _capacity_left(self) -> float:
        """Apart from what `output` and destroyed capital take."""
        if self.capacity is None:
            return float((self.output, self.capital_destroyed, self.stock_destroyed) != (None, None, None))
        return self.capacity

    @property
    def _momentary(self) -> bool:
        if self.capacity is not None or self.output is not None:
            return False
        return (self.stock_destroyed if self.capital_destroyed is None else self.reconstruction) is not None

    @model_validator(mode="after")
    def _effects_are_consistent(self) -> Self:
        if self.capacity is not None and self.output is not None:
            raise ValueError("Give capacity or output, not both.")
        if self.reconstruction and self.capital_destroyed is None:
            raise ValueError("reconstruction rebuilds capital_destroyed, which is not given.")
        if self._momentary and self.ends:
            raise ValueError(
                "Stock and capital come back as they are delivered. Leave out the duration, or give capacity."
            )
        return self


class LinkDisruption(TimedDisruption):
    """Bars trade between suppliers and buyers. `within` and `near` look at where the supplier is.

    Examples
    --------
    >>> import graphsim as gs
    >>> embargo = gs.LinkDisruption(where={"supplier_kind": "country"}, duration=4)
    >>> embargo.capacity
    0.0
    """

    type: Literal["links"] = "links"
    """Required in a scenario file."""
    capacity: float = Field(default=0.0, ge=0, le=1)
    """Share of each order that can be sent."""


class DemandDisruption(TimedDisruption):
    """Changes what final buyers order. `within` and `near` look at where the buyer is.

    Examples
    --------
    >>> import graphsim as gs
    >>> gs.DemandDisruption(where={"kind": "household"}, factor=0.9, duration=4)
    DemandDisruption(where={'kind': 'household'}, duration=4, factor=0.9)
    """

    type: Literal["demand"] = "demand"
    """Required in a scenario file."""
    factor: float = Field(ge=0, le=1000)
    """Factor on the orders."""
    buyers: Annotated[tuple[FinalBuyer, ...], BeforeValidator(as_list)] = ()
    """Only the part of the orders that these final buyers place; all of them by default."""


DISRUPTION_CLASSES: dict[str, type["Disruption"]] = {
    "edges": EdgeDisruption,
    "gateways": GatewayDisruption,
    "nodes": NodeDisruption,
    "firms": FirmDisruption,
    "links": LinkDisruption,
    "demand": DemandDisruption,
}


def _type_in_any_case(value: Any) -> Any:
    kind = value.get("type") if isinstance(value, Mapping) else None
    return {**value, "type": kind.strip().casefold()} if isinstance(kind, str) else value


Disruption = Annotated[
    EdgeDisruption | GatewayDisruption | NodeDisruption | FirmDisruption | LinkDisruption | DemandDisruption,
    Field(discriminator="type"),
    BeforeValidator(_type_in_any_case),
]
