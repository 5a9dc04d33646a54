"""The economy, or the part of it that moves, as flat arrays for one step length.

A seller is an agent with one of its products: the firms come first, then the imports, and last the pools of services,
which have no agent. A need is what one buyer wants of one input. Links and needs are sorted by buyer: firms,
households, countries, and last the orders for rebuilding.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, ranges, sum_by
from graphsim.model.built import BuiltModel
from graphsim.routing.routes import Routes, joined
from graphsim.settings.scenario import Behaviour, Scenario
from graphsim.units import STEP_DAYS

ROUNDING = 1e-12
"""A relative difference that is no shortage, so that it cannot start a ripple."""

_Table = TypeVar("_Table", bound=tuple[Any, ...])
_Derived = TypeVar("_Derived")


class Links(NamedTuple):
    seller: Ints
    need: Ints
    lane: Ints
    quantity: Floats
    lead: Floats
    """The steps that its goods take at baseline."""


class Needs(NamedTuple):
    baseline: Floats
    buyer: Ints
    """Its row among the model's agents."""
    product: Ints
    """Under `pool_origins`, the first product of its sector."""


class Inputs(NamedTuple):
    """The needs of firms, which are the first needs."""

    firm: Ints
    baseline: Floats
    product: Ints
    rating: Ints
    """2 critical, 1 important, 0 neither."""
    stock: Floats
    """At baseline."""
    held: Floats
    """The baseline stock, and what is on its way at baseline."""
    particular: Flags
    """Whether only its own suppliers can provide it, as with a named product."""


class Sellers(NamedTuple):
    agent: Ints
    product: Ints
    sales: Floats
    tons_per_usd: Floats
    max_extra_freight: Floats
    """In USD a ton. Above it, goods stay with the seller."""
    value_added_share: Floats
    finished: Floats
    """The goods that it keeps ready at baseline."""
    utilization: Floats
    pool: Ints
    """The seller through which it sells `pooled_sales` of its sales to firms, or -1."""
    pooled_sales: Floats


class Part(NamedTuple):
    """The rows of the whole economy that a part holds, in order."""

    whole: "EconomyArrays"
    sellers: Ints
    needs: Ints
    links: Ints


def rows_of(table: _Table, rows: Ints | slice) -> _Table:
    return type(table)(*(column[rows] for column in table))


def stacked(ours: _Table, more: _Table) -> _Table:
    return type(ours)(*(np.r_[first, last].astype(first.dtype) for first, last in zip(ours, more, strict=True)))


def _marked(count: int, *rows: Ints) -> Ints:
    """The rows that stand in any of these lists, in order."""
    marks = np.zeros(count, np.bool_)
    for some in rows:
        marks[some] = True
    return np.flatnonzero(marks)


@dataclass(frozen=True, eq=False, repr=False)
class EconomyArrays:
    """Rules read nothing else of the model, so they work alike on the whole economy and on a part."""

    built: BuiltModel
    scenario: Scenario
    """For its settings. It has no disruptions, since many runs share these arrays."""
    links: Links
    needs: Needs
    inputs: Inputs
    sellers: Sellers
    firm_count: int
    final_needs: slice
    """Those of households, and then of countries."""
    lanes: Routes
    stocked_as: Ints
    """For each product, the product under which firms stock it."""
    part: Part | None = None
    _derived: dict[Any, Any] = field(default_factory=dict, init=False)

    def __getstate__(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self)} | {"_derived": {}}

    def derived(self, work_out: Callable[["EconomyArrays"], _Derived]) -> _Derived:
        """`work_out(self)`, which is called once."""
        if work_out not in self._derived:
            self._derived[work_out] = work_out(self)
        return cast(_Derived, self._derived[work_out])

    @property
    def whole(self) -> "EconomyArrays":
        return self.part.whole if self.part else self

    @property
    def behaviour(self) -> Behaviour:
        return self.scenario.behaviour

    @property
    def step_days(self) -> int:
        return STEP_DAYS[self.scenario.step]

    @property
    def product_count(self) -> int:
        return len(self.stocked_as)

    @cached_property
    def output(self) -> Floats:
        return self.sellers.sales[: self.firm_count]

    @cached_property
    def pools(self) -> slice:
        """Their rows among the sellers."""
        return slice(int(np.count_nonzero(self.sellers.agent >= 0)), len(self.sellers.agent))

    @cached_property
    def restock_steps(self) -> float:
        return max(2.0, self.behaviour.restock_days / self.step_days)

    @cached_property
    def final(self) -> Needs:
        return rows_of(self.needs, self.final_needs)

    @cached_property
    def households(self) -> slice:
        """Their rows among the final needs."""
        whole = self.whole
        after_last = whole.firm_count + whole.derived(_household_count)
        return slice(int(self.final.buyer.searchsorted(after_last)))

    @cached_property
    def first_link(self) -> Ints:
        """Of each need, and then the end."""
        return self.links.need.searchsorted(np.arange(len(self.needs.baseline) + 1, dtype=self.links.need.dtype))

    @cached_property
    def household_links(self) -> slice:
        first = self.final_needs.start
        return slice(*self.links.need.searchsorted(np.array([first, first + self.households.stop], np.int32)).tolist())

    @cached_property
    def payer(self) -> Ints:
        """For each link: its buyer if that is a firm, and otherwise its need, counted on from the firms."""
        others = np.arange(len(self.needs.baseline) - self.final_needs.start) + self.firm_count
        payer: Ints = np.concatenate([self.inputs.firm, others], dtype=np.int32)[self.links.need]
        return payer

    @cached_property
    def final_tons_per_unit(self) -> Floats:
        tons: Floats = self.whole.derived(_tons_per_unit)[self.final.product]
        return tons

    def lead(self, hours: Floats) -> Floats:
        """The steps that journeys of these hours take."""
        return steps_of_travel(hours, self.scenario)

    def extended(self, links: Links, needs: Needs, lanes: Routes) -> "EconomyArrays":
        """With more orders, which are 0 at baseline. The new links count their needs and lanes from 0."""
        links = links._replace(need=links.need + len(self.needs.baseline), lane=links.lane + len(self.lanes))
        return replace(
            self,
            links=stacked(self.links, links),
            needs=stacked(self.needs, needs),
            lanes=joined([self.lanes, lanes]),
        )

    # A part, within the whole

    def grown(self, needs: Ints, sellers: Ints, largest: float = np.inf) -> "EconomyArrays":
        """The part that also has these rows of the whole, and all the links, sellers and buyers of its needs.

        If that is more than the share `largest` of the links, it is the whole.
        """
        whole, part = self.whole, self.part
        needs = _marked(len(whole.needs.baseline), needs, part.needs if part else needs)
        if part and len(needs) == len(part.needs) and np.isin(sellers, part.sellers).all():
            return self
        first = whole.first_link[needs]
        link_counts = whole.first_link[needs + 1] - first
        if link_counts.sum() > largest * len(whole.links.need):
            return whole
        link_rows = ranges(first, link_counts)
        links = rows_of(whole.links, link_rows)
        inputs = rows_of(whole.inputs, needs[: needs.searchsorted(whole.final_needs.start)])
        count = len(whole.sellers.sales)
        sellers = _marked(count, sellers, part.sellers if part else sellers, links.seller, inputs.firm)
        pools = whole.sellers.pool[sellers]
        sellers = _marked(count, sellers, pools[pools >= 0])
        place = np.full(count + 1, -1, np.int32)
        place[sellers] = np.arange(len(sellers))
        need_of_link = np.repeat(np.arange(len(needs), dtype=np.int32), link_counts)
        return replace(
            whole,
            links=links._replace(seller=place[links.seller], need=need_of_link),
            needs=rows_of(whole.needs, needs),
            inputs=inputs._replace(firm=place[inputs.firm]),
            sellers=rows_of(whole.sellers, sellers)._replace(pool=place[whole.sellers.pool[sellers]]),
            firm_count=int(sellers.searchsorted(whole.firm_count)),
            final_needs=slice(len(inputs.firm), len(needs)),
            part=Part(whole, sellers, needs, link_rows),
        )

    @cached_property
    def firm_rows(self) -> Ints | slice:
        """Where its firms stand among all firms."""
        return self.part.sellers[: self.firm_count] if self.part else slice(None)

    @cached_property
    def final_rows(self) -> Ints | slice:
        """Where its final needs stand among all final needs."""
        return self.part.needs[self.final_needs] - self.whole.final_needs.start if self.part else slice(None)

    @cached_property
    def resting_sales(self) -> Floats:
        """What each seller sells straight to needs outside this part."""
        sales = self.sellers.sales
        if not self.part:
            return np.zeros(len(sales))
        moving = np.bincount(self.links.seller, minlength=len(sales))
        rest = sales - self.sellers.pooled_sales - sum_by(self.links.seller, self.links.quantity, len(sales))
        return np.where(moving < np.diff(self.whole._first_customer)[self.part.sellers], np.maximum(rest, 1e-300), 0.0)

    @cached_property
    def _input_counts(self) -> Ints:
        return np.bincount(self.inputs.firm, minlength=self.firm_count)

    @cached_property
    def _first_input(self) -> Ints:
        return np.append(0, self._input_counts.cumsum())

    @cached_property
    def has_resting_inputs(self) -> np.typing.NDArray[np.bool_]:
        return self._input_counts < self.whole._input_counts[self.firm_rows]

    @cached_property
    def _first_customer(self) -> Ints:
        return np.append(0, np.bincount(self.links.seller, minlength=len(self.sellers.sales)).cumsum())

    @cached_property
    def _customers(self) -> Ints:
        return self.links.need[np.argsort(self.links.seller, kind="stable")]

    def inputs_of(self, firms: Ints) -> Ints:
        """The needs of these firms. Both are rows of the whole."""
        return ranges(self.whole._first_input[firms], self.whole._input_counts[firms])

    def customers_of(self, sellers: Ints) -> Ints:
        """The needs that these sellers serve. Both are rows of the whole."""
        first = self.whole._first_customer
        return self.whole._customers[ranges(first[sellers], first[sellers + 1] - first[sellers])]


def steps_of_travel(hours: Floats, scenario: Scenario) -> Floats:
    return hours * (scenario.behaviour.transit_time / (24 * STEP_DAYS[scenario.step]))


def _household_count(economy: EconomyArrays) -> int:
    return economy.built.suppliers.count("household")


def _tons_per_unit(economy: EconomyArrays) -> Floats:
    suppliers = economy.built.suppliers
    tons: Floats = suppliers.money_unit / suppliers.products["usd_per_ton"].fillna(np.inf).to_numpy(np.float64)
    return tons
