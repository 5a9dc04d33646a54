"""A scenario: the clock, how agents and markets behave, and what goes wrong."""

import math
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from graphsim.dates import Calendar
from graphsim.settings.base import MAX_DAYS, MAX_SEED, MAX_STEP, InputFile, InputPath, Settings, as_list
from graphsim.settings.columns import Columns, Name, Number, Text
from graphsim.settings.disruptions import Date, Disruption, Selector, Where
from graphsim.settings.economy import TableFile
from graphsim.settings.shocks import ShockTable
from graphsim.units import STEP_DAYS, STEPS_PER_YEAR, StepName

DEFAULT_STOCK_DAYS = {"utility": 3.0, "transport": 3.0, "agriculture": 15.0, "service": 90.0, "default": 30.0}


def _number_as_default(value: Any) -> Any:
    table = {"default": value} if isinstance(value, int | float) else value
    if isinstance(table, dict) and any(isinstance(days, bool) for days in table.values()):
        raise ValueError("Give days as a number, not true or false.")
    return table


DaysBySector = Annotated[dict[str, Annotated[float, Field(ge=0, le=MAX_DAYS)]], BeforeValidator(_number_as_default)]


class CriticalityTable(InputFile):
    """A table with the columns `input`, `buyer` (both sectors) and `criticality` (1, 0.5 or 0)."""


class HolderColumns(Columns):
    """The file's own names for these columns."""

    identity = ("sector",)

    sector: Annotated[Name, Text(required=True)] = None
    """The sector, or type of sector, that holds the stock; or `default`."""
    days: Annotated[Name, Number(unit="days of use", high=MAX_DAYS, required=True)] = None
    """Its stock of goods."""


class HolderTable(TableFile):
    """Days of stock by the sector that holds them."""

    columns: HolderColumns = HolderColumns()
    """Names of columns, where they differ from ours."""


def _days_or_file(value: Any) -> str:
    is_days = isinstance(value, int | float) or (isinstance(value, dict) and "path" not in value)
    return "[days]" if is_days else "[file]"


_DaysOrFile = Annotated[
    Annotated[DaysBySector, Tag("[days]")] | Annotated[HolderTable, Tag("[file]")], Discriminator(_days_or_file)
]


class ExtraStock(Settings):
    """More stock of chosen inputs at chosen firms."""

    days: float = Field(gt=0, le=MAX_DAYS)
    """The days of use that are added."""
    of: Where = Field(default_factory=dict)
    """The inputs, by the columns of their links, such as `{product: chip}` or `{supplier: foundry}`; all by default."""
    at: Where = Field(default_factory=dict)
    """The firms that hold them, by their columns, such as `{id: plant}`; all by default."""


class Behaviour(Settings):
    """How firms stock, produce and ship.

    Examples
    --------
    >>> import graphsim as gs
    >>> gs.Scenario(behaviour={"stock_days": 14}).behaviour
    Behaviour(stock_days={'default': 14.0})
    """

    stock_days: DaysBySector | None = None
    """Days of use held of each input, by the input's sector or type, and `default` for the rest. A number is a
    `default`. Without one, the built-in stocks hold for the inputs that are not named."""
    holder_stock_days: _DaysOrFile | None = None
    """Days of use that firms hold of goods, by their own sector or type, and `default`; or a file of them. It holds
    for the goods that `stock_days` does not name."""
    stock_factor: float = Field(default=1.0, ge=0, le=1000)
    """A factor on the days of every input, wherever they come from."""
    extra_stock_days: float = Field(default=0.0, ge=0, le=MAX_DAYS)
    """Days added to the stock of every input."""
    extra_stocks: Annotated[tuple[ExtraStock, ...], BeforeValidator(as_list)] = ()
    """More stock of chosen inputs at chosen firms."""
    restock_days: float = Field(default=28.0, gt=0, le=MAX_DAYS)
    """Time over which a firm orders back a gap in its stock; at least two steps."""
    finished_days: DaysBySector = Field(default={"default": 14.0})
    """Days of sales that a maker keeps ready. This and the next two go by sector or type, like `stock_days`. A number
    or `default` holds for goods, and what needs no freight has 0 unless it is named."""
    shelf_days: DaysBySector = Field(default={"default": 14.0})
    """Days of goods that final buyers have in shops and at home. An assumption: lower it for perishables."""
    patience_days: DaysBySector = Field(default={"default": 14.0})
    """How long they wait beyond that, on average, before they go without. An assumption."""
    delay_cost: float = Field(default=0.002, ge=0, le=1)
    """What waiting costs, as a share of the goods' value a day. An assumption."""
    emergency_premium: float | None = Field(default=1.0, ge=0, le=100)
    """What deadlocked firms pay on top, as a share of their value, for the inputs that restart them. An assumption.
    With null they stay deadlocked."""
    utilization: float = Field(default=0.8, ge=0.001, le=1)
    """Baseline output as a share of capacity."""
    critical_share: float = Field(default=0.01, ge=0, le=1000)
    """An input can stop production if it is worth at least this share of output."""
    input_criticality: CriticalityTable | None = None
    """Ratings that override `critical_share` for the pairs of sectors that they list."""
    transit_time: bool = True
    """Whether goods take their route's hours to arrive."""
    give_up: float | None = Field(default=1.0, ge=0, le=1e6)
    """Goods stay with the seller if extra freight is above this share of their value; never, if null."""
    rationing: Literal["proportional", "households_first"] = "proportional"
    """Who is served when a firm cannot fill its orders."""
    capital_ratio: float = Field(default=3.0, ge=0.001, le=1000)
    """A firm's capital over its yearly output."""
    adaptive_stocks: bool = False
    """Firms order for a forecast of their production, rather than for the baseline."""
    forecast_days: float = Field(default=91.0, gt=0, le=MAX_DAYS)
    """The memory of that forecast."""
    adaptive_suppliers: bool = False
    """Buyers shift their orders towards the suppliers that delivered."""
    supplier_memory_days: float = Field(default=28.0, gt=0, le=MAX_DAYS)
    """How long buyers remember a missed delivery; at least four steps."""
    pool_origins: bool = False
    """A firm keeps one stock of a sector's goods, wherever they come from."""

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        for key, switch in ("forecast_days", "adaptive_stocks"), ("supplier_memory_days", "adaptive_suppliers"):
            if getattr(self, key) != Behaviour.model_fields[key].default and not getattr(self, switch):
                raise ValueError(f"{key} has no effect unless {switch} is true.")
        return self


class Markets(Settings):
    """Spot purchases and prices.

    Examples
    --------
    >>> import graphsim as gs
    >>> gs.Scenario(markets={"spot_share": 0.3}).markets
    Markets(spot_share=0.3)
    """

    spot_share: float = Field(default=0.0, ge=0, le=1)
    """Share of an unfilled order that its buyer takes to other sellers."""
    price_rule: Literal["scarcity", "fixed_rate"] = "scarcity"
    """`scarcity` follows excess demand, stocks and sellers; `fixed_rate` moves 10% a step on any imbalance."""
    price_reversion: float = Field(default=0.1, ge=0, le=1)
    """How strongly a scarcity price is drawn back to 1, per week."""
    price_elasticity: float = Field(default=0.0, ge=0, le=20)
    """Households order baseline x price to the power of minus this."""
    budget_factor: float | None = Field(default=None, ge=1, le=1000)
    """Households spend at most this many times what they would at baseline prices."""

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if self.price_rule == "fixed_rate" and self.price_reversion != Markets.model_fields["price_reversion"].default:
            raise ValueError("price_reversion has no effect under price_rule fixed_rate.")
        return self


class Seasonal(Settings):
    """1 + amplitude x sin(2 pi (day of year - phase) / 365)."""

    amplitude: float = Field(ge=0, le=1)
    """The swing, as a share of demand."""
    phase: float = Field(default=0.0, ge=-MAX_DAYS, le=MAX_DAYS)
    """The day of the year on which demand rises through its mean."""


class Cycle(Settings):
    """1 + amplitude x sin(2 pi (days since the start - phase) / period_days)."""

    amplitude: float = Field(ge=0, le=1)
    """The swing, as a share of demand."""
    period_days: float = Field(ge=0.01, le=MAX_DAYS)
    """The length of one cycle."""
    phase: float = Field(default=0.0, ge=-MAX_DAYS, le=MAX_DAYS)
    """Days after the start at which demand rises through its mean."""


class TimeWeights(Settings):
    """Weights on the final demand for a sector. They multiply."""

    seasonal: Seasonal | None = None
    """A yearly wave."""
    trend: float = Field(default=0.0, gt=-1, le=10)
    """Growth per year, such as 0.02."""
    cycle: Cycle | None = None
    """A wave of any length."""


class Scenario(Settings):
    """What a scenario file holds.

    Examples
    --------
    >>> import graphsim as gs
    >>> closure = gs.EdgeDisruption(where={"name": "Port of Houston"}, duration_days=10)
    >>> gs.Scenario(step="day", steps=90, disruptions=[closure]).last_step
    90
    """

    step: StepName = "week"
    """The length of a step."""
    start_date: Date | None = None
    """The first day of step 1. By default the first date under `disruptions` and `shocks`, or its month, quarter or
    year with such steps."""
    steps: int | None = Field(default=None, ge=1, le=MAX_STEP)
    """The most steps to run; by default five years, or until a year after the last disruption if that is later."""
    stop_when_settled: bool = True
    """Whether to stop once nothing changes any more."""
    tolerance: float = Field(default=1e-6, gt=0, le=0.1)
    """The largest change a step, against baseline sizes, that counts as none."""
    seed: int | None = Field(default=None, ge=0, le=MAX_SEED)
    """Seed of random disruptions; the model's by default."""
    behaviour: Behaviour = Behaviour()
    """How firms stock, produce and ship."""
    markets: Markets = Markets()
    """Spot purchases and prices."""
    time_weights: dict[str, TimeWeights] = Field(default_factory=dict)
    """Weights on final demand by sector or sector type, and `default` for the rest."""
    start_day: int = Field(default=0, ge=0, le=365)
    """The day of the year at step 0, for seasonal weights."""
    disruptions: tuple[Disruption, ...] = ()
    """What goes wrong."""
    shocks: Annotated[tuple[ShockTable, ...], BeforeValidator(as_list)] = ()
    """Tables of what goes wrong, with a date or step, a selector and a value in each row."""
    protected: tuple[Selector, ...] = ()
    """Edges that no disruption of type `edges` or `gateways` touches, such as a road raised above the flood."""
    protected_firms: Annotated[tuple[Selector, ...], BeforeValidator(as_list)] = ()
    """Firms that no disruption of type `firms` touches. They can still run out of inputs."""
    facilities: dict[str, Any] | InputPath | None = None
    """Declarative agents that stand on the network: their configuration, or the file that holds it."""
    checkpoint_every: int | None = Field(default=None, ge=1, le=MAX_STEP)
    """Steps between checkpoints; none are taken by default."""
    on_error: Literal["stop", "retry"] = "stop"
    """`retry` rolls back to the last checkpoint, at most 5 times, when a callback or a write fails."""

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if self.start_day and not any(weights.seasonal for weights in self.time_weights.values()):
            raise ValueError("start_day has no effect without a seasonal weight under time_weights.")
        if not self.start_date and any(hit.dates and isinstance(hit.start, int) for hit in self.disruptions):
            raise ValueError("A disruption starts at a step and ends on a date. Give the scenario a start_date.")
        if self.start_day and self.start_date:
            raise ValueError("A scenario with dates has its seasons from them. Leave out start_day.")
        return self

    @property
    def disrupts(self) -> bool:
        return bool(self.disruptions or self.shocks)

    @property
    def day_of_year(self) -> int:
        """At step 0, from 0."""
        return self.start_date.timetuple().tm_yday - 1 - STEP_DAYS[self.step] if self.start_date else self.start_day

    def calendar(self, *more: date | None) -> Calendar | None:
        """None if nothing has a date. `more` are the first days of the tables of shocks."""
        if self.start_date:
            return Calendar(self.start_date, self.step)
        days = [*filter(None, more), *(day for hit in self.disruptions for day in hit.dates)]
        return Calendar.around(min(days), self.step) if days else None

    @property
    def last_step(self) -> int:
        if self.steps:
            return self.steps
        year, days, calendar = STEPS_PER_YEAR[self.step], STEP_DAYS[self.step], self.calendar()
        latest = 0
        for hit in self.disruptions:
            moment = hit.end or hit.start
            step = moment if isinstance(moment, int) else int(calendar.position(moment)) if calendar else 0
            latest = max(
                latest, step + (hit.duration or math.ceil((hit.duration_days or 0) / days)) + hit.recovery_steps
            )
        return max(5 * year, latest + year)
