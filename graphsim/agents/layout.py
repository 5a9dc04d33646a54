"""The economy as flat arrays, calibrated to one step length.

A vendor is a seller with one of its products: the firms come first, then the imports. A need is what one buyer wants
of one input. Links and needs are sorted by buyer: firms, households, countries, and last the orders for rebuilding.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphsim.agents.calibration import criticality_ratings, stock_days_by_product
from graphsim.arrays import Floats, Ints, sum_by
from graphsim.network.suppliers import SupplierNetwork
from graphsim.routing.routes import Routes, joined
from graphsim.settings.scenario import Behaviour
from graphsim.units import STEP_DAYS, STEPS_PER_YEAR, StepName

ROUNDING = 1e-12
"""A relative difference that is no shortage, so that it cannot start a ripple."""


class Links(NamedTuple):
    vendor: Ints
    need: Ints
    lane: Ints
    quantity: Floats

    def part(self, rows: slice) -> "Links":
        return Links._make(column[rows] for column in self)


class Needs(NamedTuple):
    baseline: Floats
    buyer: Ints
    product: Ints
    """Of a pooled need, the first product of its pool."""

    def part(self, rows: slice) -> "Needs":
        return Needs._make(column[rows] for column in self)


class Inputs(NamedTuple):
    """The needs of firms: those of firm j are `first[j]` to `first[j + 1]`."""

    first: Ints
    baseline: Floats
    product: Ints
    rating: Ints
    """2 critical, 1 important, 0 neither."""
    stock: Floats
    """At baseline."""
    held: Floats
    """The baseline stock, and what is on its way at baseline."""


class Vendors(NamedTuple):
    agent: Ints
    product: Ints
    sales: Floats
    tons_per_usd: Floats
    dearest: Floats
    """The most extra freight, in USD a ton, at which it still ships."""


@dataclass(frozen=True, eq=False)
class Layout:
    suppliers: SupplierNetwork
    behaviour: Behaviour
    step: StepName
    links: Links
    needs: Needs
    inputs: Inputs
    vendors: Vendors
    lanes: Routes
    pool: Ints
    """For each product, the product under which firms stock it."""

    @property
    def firm_count(self) -> int:
        return len(self.inputs.first) - 1

    @property
    def output(self) -> Floats:
        return self.vendors.sales[: self.firm_count]

    @property
    def restock_steps(self) -> float:
        return max(2.0, self.behaviour.restock_days / STEP_DAYS[self.step])

    @cached_property
    def final_needs(self) -> slice:
        """Those of households and countries."""
        return slice(len(self.inputs.baseline), int(self.links.need[len(self.suppliers.links) - 1]) + 1)

    @cached_property
    def household_links(self) -> slice:
        bounds = np.cumsum([self.firm_count, self.suppliers.count("household")])
        return slice(*np.searchsorted(self.suppliers.links["buyer"].to_numpy(), bounds).tolist())

    @cached_property
    def household_count(self) -> int:
        return self.suppliers.count("household")

    @cached_property
    def household_need_count(self) -> int:
        """Households' needs are the first of the final needs."""
        return int(np.count_nonzero(self.needs.buyer[self.final_needs] < self.firm_count + self.household_count))

    @cached_property
    def accounts(self) -> Ints:
        """The first link of each firm, then of each other need, then the end."""
        first_needs: Ints = np.r_[self.inputs.first, np.arange(self.final_needs.start, len(self.needs.baseline)) + 1]
        return np.searchsorted(self.links.need, first_needs)

    @cached_property
    def value_added_share(self) -> Floats:
        buyers = self.needs.buyer[: self.final_needs.start]
        return 1 - sum_by(buyers, self.inputs.baseline, self.firm_count) / self.output

    @cached_property
    def final_tons_per_unit(self) -> Floats:
        usd_per_ton = self.suppliers.products["usd_per_ton"].fillna(np.inf).to_numpy(np.float64)
        tons: Floats = self.suppliers.money_unit / usd_per_ton[self.needs.product[self.final_needs]]
        return tons

    def lead(self, hours: Floats) -> Floats:
        """The steps that journeys of these hours take."""
        return _lead(hours, self.behaviour, self.step)

    def extended(self, links: Links, needs: Needs, lanes: Routes) -> "Layout":
        """With more orders, which are 0 at baseline. The new links count their needs and lanes from 0."""
        links = links._replace(need=links.need + len(self.needs.baseline), lane=links.lane + len(self.lanes))
        return replace(
            self,
            links=Links(*(np.r_[ours, more].astype(ours.dtype) for ours, more in zip(self.links, links, strict=True))),
            needs=Needs(*(np.r_[ours, more].astype(ours.dtype) for ours, more in zip(self.needs, needs, strict=True))),
            lanes=joined([self.lanes, lanes]),
        )


def _lead(hours: Floats, behaviour: Behaviour, step: StepName) -> Floats:
    return hours * (behaviour.transit_time / (24 * STEP_DAYS[step]))


def _vendors(suppliers: SupplierNetwork, quantity: Floats, behaviour: Behaviour) -> tuple[Vendors, Ints]:
    products = len(suppliers.products)
    keys = suppliers.links["seller"].to_numpy(np.int64) * products + suppliers.links["product"].to_numpy()
    vendor, distinct = pd.factorize(keys, sort=True)
    agent, product = np.divmod(distinct, products)
    usd_per_ton = suppliers.products["usd_per_ton"].fillna(np.inf).to_numpy()[product]
    # Finite, so that the infinite cost of having no route is always above it.
    dearest = np.full(len(distinct), np.finfo(np.float64).max)
    if behaviour.give_up is not None and suppliers.valued:
        shipped = np.isfinite(usd_per_ton)
        dearest[shipped] = behaviour.give_up * usd_per_ton[shipped]
    return Vendors(agent, product, sum_by(vendor, quantity, len(distinct)), 1 / usd_per_ton, dearest), vendor


def lay_out(suppliers: SupplierNetwork, lanes: Routes, behaviour: Behaviour, step: StepName) -> Layout:
    products, firm_count = suppliers.products, suppliers.count("firm")
    buyer, product, lane = (suppliers.links[column].to_numpy(np.int32) for column in ("buyer", "product", "lane"))
    quantity = suppliers.links["value"].to_numpy() / STEPS_PER_YEAR[step]
    vendors, vendor = _vendors(suppliers, quantity, behaviour)

    pool = np.arange(len(products), dtype=np.int32)
    if behaviour.pool_origins:
        pool = pd.Series(pool).groupby(products["sector"]).transform("min").to_numpy(np.int32)
    stocked_as = np.where(buyer < firm_count, pool[product], product)
    opens_need = np.r_[True, (np.diff(buyer) != 0) | (np.diff(stocked_as) != 0)]
    need = (np.cumsum(opens_need) - 1).astype(np.int32)
    needs = Needs(sum_by(need, quantity, int(need[-1]) + 1), buyer[opens_need], stocked_as[opens_need])

    first = np.searchsorted(needs.buyer, np.arange(firm_count + 1))
    used, user, used_product = needs.part(slice(first[-1]))
    stock = used * (1 + stock_days_by_product(products, behaviour) / STEP_DAYS[step])[used_product]
    on_the_way = sum_by(need, quantity * _lead(lanes.hours, behaviour, step)[lane], len(needs.baseline))[: first[-1]]
    made = pool[vendors.product[user]]
    rating = criticality_ratings(products, used_product, made, used / vendors.sales[user], behaviour)
    inputs = Inputs(first, used, used_product, rating, stock, stock + on_the_way)
    links = Links(vendor.astype(np.int32), need, lane, quantity)
    return Layout(suppliers, behaviour, step, links, needs, inputs, vendors, lanes, pool)
