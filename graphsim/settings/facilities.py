"""A configuration of facilities: currencies, agents with storage and flows, and a clock."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from graphsim.errors import suggest
from graphsim.settings.base import MAX_AMOUNT, MAX_SEED, Settings, as_list, error_unless_stored

HOURS_IN = {"second": 1 / 3600, "minute": 1 / 60, "hour": 1.0, "day": 24.0, "week": 168.0, "year": 8760.0}
_CURVE_DEFAULTS = {
    "norm": {"std": math.pi / 10},
    "clipped": {"std": math.pi / 10, "factor": 2.0},
    "sigmoid": {"min_value": 0.0, "max_value": 1.0, "steepness": 1.0},
    "switch": {"min_value": 0.0, "max_value": 1.0, "duration": 0.5},
}


def hours_in(unit: str) -> float:
    """The length of a unit of time, written in the singular or the plural."""
    try:
        return HOURS_IN["hour" if unit == "h" else unit.casefold().removesuffix("s")]
    except KeyError:
        hint = suggest(unit, HOURS_IN) or f" Use one of {', '.join(HOURS_IN)}."
        raise ValueError(f"Unknown unit of time '{unit}'.{hint}") from None


def _known_time_unit(unit: str) -> str:
    hours_in(unit)
    return unit


def _pair_as_location(value: Any) -> Any:
    return {"lon": value[0], "lat": value[1]} if isinstance(value, list | tuple) and len(value) == 2 else value


def _no_bare_number(value: Any) -> Any:
    # pydantic would read it as seconds since 1970.
    if isinstance(value, int | float) or (isinstance(value, str) and value.isdigit()):
        raise ValueError(f"Write a date and time as in 2025-01-01T06:00, not {value}.")
    return value


Direction = Literal["in", "out"]
Scalar = bool | int | float | str | None
Quantity = Annotated[float, Field(ge=0, le=MAX_AMOUNT)]
Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
TimeUnit = Annotated[str, AfterValidator(_known_time_unit)]


class Currency(Settings):
    """Something that is stored and moved."""

    category: str | None = None
    """A group that flows can draw on as a whole, and within which `<currency>_ratio` is taken."""
    unit: str = ""
    """What its quantities are counted in."""
    description: str = ""
    """Free text."""
    tons_per_unit: Quantity | None = None
    """Its weight on the network, unless its unit is one of mass, such as `kg` or `lb`. At 0 it needs no route."""
    cargo: str = "container"
    """The cargo class whose routes it takes."""


class Property(Settings):
    """A figure that describes each individual."""

    value: Scalar
    """The figure."""
    unit: str = ""
    """Its unit. A `lifetime` in another unit of time is converted to hours."""
    source: str = ""
    """Where it comes from, or the assumption behind it."""


class Reading(Settings):
    """A test of what a path reads."""

    limit: Literal["<", "<=", "=", "!=", ">=", ">"]
    """The comparison, made at 6 digits. YAML needs it in quotes."""
    value: float = Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT)
    """What the reading is compared with."""
    connections: Literal["any", "all"] = "any"
    """For a path that starts with `in_` or `out_`: whether one connection is enough."""


class Criterion(Reading):
    """A condition for a flow to run."""

    buffer: Quantity = 0.0
    """Hours for which it must have held before the flow runs."""


class Threshold(Reading):
    """A condition under which all individuals die."""

    path: str
    """An attribute, a stored currency, or `<currency>_ratio`; after `in_` or `out_`, those of a flow's connections."""


class Curve(Settings):
    """A factor that depends on the time of day, or on age."""

    type: Literal["norm", "clipped", "sigmoid", "switch"]
    """The shape."""
    center: float = Field(0.5, ge=-100, le=100)
    """Where the peak, or the middle of the rise, lies: 0 is the start of the day or life, and 1 its end."""
    std: float | None = Field(None, ge=0.001, le=100)
    """Width of `norm` and `clipped`; pi / 10 by default."""
    factor: Quantity | None = None
    """Height of `clipped` before it is cut at 1; 2 by default."""
    min_value: Quantity | None = None
    """Where `sigmoid` starts, and the value of `switch` when off; 0 by default."""
    max_value: Quantity | None = None
    """Where `sigmoid` ends, and the value of `switch` when on; 1 by default."""
    steepness: float | None = Field(None, ge=-1e6, le=1e6)
    """Slope of `sigmoid`; 1 by default."""
    duration: Quantity | None = None
    """Share of the day or life for which `switch` is on; 0.5 by default."""
    normalize: bool = True
    """Whether the curve is divided by its mean. `norm` always is."""

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        for key in self.shape.keys() - _CURVE_DEFAULTS[self.type].keys():
            takes = ", ".join(sorted(_CURVE_DEFAULTS[self.type]))
            raise ValueError(f"{key} has no effect on a {self.type} curve, which takes center, {takes}.")
        if self.type == "norm" and not self.normalize and error_unless_stored() == "error":
            raise ValueError("A norm curve is always divided by its mean. For one that is not, use clipped.")
        return self

    @property
    def shape(self) -> dict[str, float]:
        """The figures of its type, with their defaults."""
        return _CURVE_DEFAULTS[self.type] | self.model_dump(exclude={"type", "center", "normalize"}, exclude_none=True)


class Growth(Settings):
    """Curves that scale a flow. They multiply."""

    daily: Curve | None = None
    """A curve of the clock's whole hour / 24."""
    lifetime: Curve | None = None
    """A curve of age / the `lifetime` property."""


class Reserve(Settings):
    """How long individuals last without an inflow."""

    value: Quantity
    """The length of time. The currency's own name may stand for this key."""
    unit: TimeUnit = "hour"
    """Its unit."""


class Flow(Settings):
    """What an agent takes or gives."""

    value: Quantity
    """Per hour and active individual. 0 only declares the connections."""
    connections: Names = ()
    """Where it is taken from or given to, in order: agents, `self`, or in a scenario `market:<sector>`."""
    requires: Names = ()
    """Inflows, by whose share received in this step it is scaled."""
    criteria: dict[str, Criterion] = Field(default_factory=dict)
    """By path: conditions that must all hold."""
    growth: Growth = Growth()
    """Curves by which it is scaled."""
    weighted: Annotated[tuple[float | str, ...], BeforeValidator(as_list)] = ()
    """Further factors: stored currencies (per individual), properties, attributes or numbers."""
    deprive: Reserve | None = None
    """For an inflow: the reserve after which individuals die for lack of it."""
    max_hours: float | None = Field(None, gt=0, le=MAX_AMOUNT)
    """In a scenario: the longest route that its connections may take; the agent's `max_hours` by default."""


class Location(Settings):
    """A point in WGS84; also written `[lon, lat]`."""

    lon: float = Field(ge=-180, le=180)
    """Longitude."""
    lat: float = Field(ge=-90, le=90)
    """Latitude."""


class AgentSettings(Settings):
    """One facility, or a group of identical individuals."""

    description: str = ""
    """Free text."""
    prototypes: Names = ()
    """Entries of the library or of the configuration's `prototypes`, or other agents, whose fields it starts from."""
    agent_class: str | None = None
    """Its place in `priorities`, and its Python class if one is registered under that label."""
    python_class: str | None = None
    """The name of a subclass of `BaseAgent`, where `agent_class` is only a label."""
    amount: int = Field(1, ge=0, le=10**15)
    """Individuals at the start."""
    capacity: dict[str, Quantity] = Field(default_factory=dict)
    """By currency: room per active individual."""
    storage: dict[str, Quantity] = Field(default_factory=dict)
    """By currency: the stock at the start, in total."""
    properties: dict[str, Property] = Field(default_factory=dict)
    """Figures that stay as they are."""
    attributes: dict[str, Scalar] = Field(default_factory=dict)
    """Starting values of figures that change, such as `age` in hours."""
    flows: dict[Direction, dict[str, Flow]] = Field(default_factory=dict)
    """By direction (`in`, `out`) and currency."""
    thresholds: dict[str, Threshold] = Field(default_factory=dict)
    """By a name of your choice: conditions under which all individuals die."""
    location: Annotated[Location | None, BeforeValidator(_pair_as_location)] = None
    """In a scenario: where it stands."""
    max_hours: float | None = Field(None, gt=0, le=MAX_AMOUNT)
    """In a scenario: the longest route that its flows may take."""

    @field_validator("flows", mode="before")
    @classmethod
    def _name_reserves_alike(cls, flows: Any) -> Any:
        def renamed(currency: str, flow: Any) -> Any:
            reserve = flow.get("deprive") if isinstance(flow, Mapping) else None
            if not isinstance(reserve, Mapping) or "value" in reserve:
                return flow
            return {**flow, "deprive": {"value" if key == currency else key: n for key, n in reserve.items()}}

        if not (isinstance(flows, Mapping) and isinstance(flows.get("in"), Mapping)):
            return flows
        return {**flows, "in": {currency: renamed(currency, flow) for currency, flow in flows["in"].items()}}

    @model_validator(mode="after")
    def _inflows_have_a_source(self) -> Self:
        for currency, flow in self.flows.get("in", {}).items():
            if flow.value and "connections" not in flow.model_fields_set and error_unless_stored() == "error":
                raise ValueError(f"The inflow of {currency} has no connections. Name some, or write `connections: []`.")
        return self


class Termination(Settings):
    """A reason for `run` to stop."""

    condition: str
    """`time`, `death`, or the name of an agent, as short for its death."""
    value: Quantity | None = None
    """For `time`: how long after the start."""
    unit: TimeUnit = "hour"
    """For `time`: the unit of `value`."""
    agent: str | None = None
    """For `death`: the agent, all of whose individuals must be dead."""

    @model_validator(mode="after")
    def _keys_fit_the_condition(self) -> Self:
        if (self.condition == "time") != (self.value is not None) or (self.condition == "death") != bool(self.agent):
            raise ValueError(
                "Write {condition: time, value: 10, unit: day} or {condition: death, agent: NAME}."
                + ("" if self.condition in ("time", "death") else suggest(self.condition, ["time", "death"]))
            )
        return self


class ClockSettings(Settings):
    """When facilities step, and in what order."""

    description: str = ""
    """Free text."""
    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Seed of the order of agents within a class."""
    start_time: Annotated[datetime, BeforeValidator(_no_bare_number)] = datetime(2025, 1, 1)
    """The clock at step 0, in ISO 8601."""
    step_hours: float = Field(1.0, ge=0.0001, le=168)
    """The length of a step."""
    priorities: Names = ()
    """Classes in the order in which they step. The others follow, in the order in which they first appear."""
    termination: Annotated[tuple[Termination, ...], BeforeValidator(as_list)] = ()
    """Conditions, any of which ends a run of facilities on their own."""


class FacilitiesSettings(ClockSettings):
    """What a configuration of facilities holds."""

    currencies: dict[str, Annotated[Currency, BeforeValidator(lambda given: given or {})]] = Field(default_factory=dict)
    """By name. Those that agents use and that are not given here come from the library."""
    agents: dict[str, AgentSettings] = Field(min_length=1)
    """By name. Each is merged with the library's entry of that name, in which `null` removes a key."""
    prototypes: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Entries of your own for the library: parts of agents, which do not step themselves."""
    library: bool = True
    """Whether the bundled library is used. For a configuration of SIMOC, the path of its `agent_desc.json`."""
