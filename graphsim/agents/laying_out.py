"""From the model's yearly tables and a scenario's settings to the arrays that a run steps."""

import numpy as np
import pandas as pd

from graphsim.agents.calibration import days_of_goods, rated_by_table
from graphsim.agents.economy_arrays import (
    EconomyArrays,
    Inputs,
    Links,
    Needs,
    Sellers,
    rows_of,
    stacked,
    steps_of_travel,
)
from graphsim.agents.stocks import input_stock_days
from graphsim.agents.terms import InputTerms, or_else
from graphsim.arrays import Floats, Ints, sum_by
from graphsim.loaders.inputs import POOLED
from graphsim.model.built import BuiltModel
from graphsim.network.suppliers import SupplierNetwork
from graphsim.settings.scenario import Behaviour, Scenario
from graphsim.units import STEP_DAYS, STEPS_PER_YEAR


def _sellers(suppliers: SupplierNetwork, quantity: Floats, scenario: Scenario) -> tuple[Sellers, Ints]:
    """The sellers, and the seller of each link."""
    products, behaviour = len(suppliers.products), scenario.behaviour
    keys = suppliers.links["seller"].to_numpy(np.int64) * products + suppliers.links["product"].to_numpy()
    seller, distinct = pd.factorize(keys, sort=True)
    agent, product = np.divmod(distinct, products)
    usd_per_ton = suppliers.products["usd_per_ton"].fillna(np.inf).to_numpy()[product]
    # Finite, so that the infinite cost of having no route is always above it.
    max_extra_freight = np.full(len(distinct), np.finfo(np.float64).max)
    if behaviour.give_up is not None and suppliers.yardstick.worth:
        shipped = np.isfinite(usd_per_ton)
        max_extra_freight[shipped] = behaviour.give_up * usd_per_ton[shipped]
    sales = sum_by(seller, quantity, len(distinct))
    purchases = sum_by(suppliers.links["buyer"].to_numpy(), quantity, len(suppliers.agents))[agent]
    finished_days = days_of_goods(suppliers.products, behaviour, "finished_days")[product]
    finished_days = or_else(suppliers.stated("finished_days")[agent], finished_days)
    sellers = Sellers(
        agent=agent,
        product=product,
        sales=sales,
        tons_per_usd=1 / usd_per_ton,
        max_extra_freight=max_extra_freight,
        value_added_share=1 - purchases / sales,
        finished=sales * finished_days / STEP_DAYS[scenario.step],
        utilization=or_else(suppliers.stated("utilization")[agent], behaviour.utilization),
        pool=np.full(len(sales), -1, np.int32),
        pooled_sales=np.zeros(len(sales)),
    )
    return sellers, seller.astype(np.int32)


def _with_pools(suppliers: SupplierNetwork, sellers: Sellers, seller: Ints, quantity: Floats) -> tuple[Sellers, Ints]:
    """What firms buy of a product that needs no freight comes from its pool, unless it is a utility or imported."""
    products, firm_count = suppliers.products, suppliers.count("firm")
    poolable = (products["usd_per_ton"].isna() & (products["type"] != "utility")).to_numpy()[sellers.product]
    pooled = poolable[seller] & (seller < firm_count) & (suppliers.links["buyer"].to_numpy() < firm_count)
    pooled_sales = sum_by(seller[pooled], quantity[pooled], len(sellers.sales))
    members = np.flatnonzero(pooled_sales)
    _, first, pool = np.unique(sellers.product[members], return_index=True, return_inverse=True)
    pools = rows_of(sellers, members[first])._replace(
        agent=np.full(len(first), -1), sales=sum_by(pool, pooled_sales[members], len(first))
    )
    sellers.pool[members] = len(sellers.sales) + pool
    return stacked(sellers._replace(pooled_sales=pooled_sales), pools), np.where(pooled, sellers.pool[seller], seller)


def _ratings(
    suppliers: SupplierNetwork, terms: InputTerms, used: Ints, made: Ints, share: Floats, behaviour: Behaviour
) -> Ints:
    """2, 1 or 0 for each input, from the product used, the product made with it, and its share of that output."""
    # A share that sits on the threshold must not fall either side of it by rounding.
    critical = (share >= behaviour.critical_share * (1 - 1e-9)) | terms.named()
    if not suppliers.tells_inputs_apart:
        critical &= used != made  # A table's diagonal is mostly a firm's use of its own goods.
    rated = or_else(terms.stated("critical"), rated_by_table(suppliers.products, used, made, behaviour))
    rating = np.rint(2 * or_else(rated, critical.astype(np.float64))).astype(np.int8)
    rating[terms.from_itself()] = 0  # A halted firm could not restart if it needed its own product to do so.
    return rating


def _leads(built: BuiltModel, lane: Ints, scenario: Scenario) -> Floats:
    travel, links = steps_of_travel(built.lanes.hours, scenario)[lane], built.suppliers.links
    return np.fmax(travel, links["lead_days"].to_numpy() / STEP_DAYS[scenario.step]) if "lead_days" in links else travel


def lay_out(built: BuiltModel, scenario: Scenario) -> EconomyArrays:
    suppliers, behaviour = built.suppliers, scenario.behaviour
    products, firm_count = suppliers.products, suppliers.count("firm")
    buyer, product, lane = (np.array(suppliers.links[column], np.int32) for column in ("buyer", "product", "lane"))
    quantity = suppliers.links["value"].to_numpy() / STEPS_PER_YEAR[scenario.step]
    sellers, seller = _sellers(suppliers, quantity, scenario)
    if built.pools_services:
        sellers, seller = _with_pools(suppliers, sellers, seller, quantity)

    stocked_as = np.arange(len(products), dtype=np.int32)
    if behaviour.pool_origins:
        stocked_as = pd.Series(stocked_as).groupby(products["sector"]).transform("min").to_numpy(np.int32)
    needed = np.where(buyer < firm_count, stocked_as[product], product)
    number = suppliers.input_numbers
    other_input = (np.diff(number) != 0) | ((np.diff(needed) != 0) & (number[1:] == POOLED))
    opens_need = np.r_[True, (np.diff(buyer) != 0) | other_input]
    need = (np.cumsum(opens_need) - 1).astype(np.int32)
    need_count = int(need[-1]) + 1
    needs = Needs(sum_by(need, quantity, need_count), buyer[opens_need], needed[opens_need])
    links = Links(seller, need, lane, quantity, _leads(built, lane, scenario))

    input_count = int(np.searchsorted(needs.buyer, firm_count))
    used = rows_of(needs, slice(input_count))
    terms = InputTerms(suppliers, need[: np.searchsorted(buyer, firm_count)])
    usual_days = input_stock_days(built, behaviour, used.product, sellers.product[used.buyer])
    days = or_else(terms.stated("stock_days"), usual_days) * behaviour.stock_factor
    days = days + behaviour.extra_stock_days + terms.extra_days(behaviour)
    stock = used.baseline * (1 + days / STEP_DAYS[scenario.step])
    on_the_way = sum_by(need, quantity * links.lead, need_count)[:input_count]
    made = stocked_as[sellers.product[used.buyer]]
    rating = _ratings(suppliers, terms, used.product, made, used.baseline / sellers.sales[used.buyer], behaviour)
    inputs = Inputs(used.buyer, used.baseline, used.product, rating, stock, stock + on_the_way, terms.particular())
    settings = scenario.model_copy(update={"disruptions": (), "steps": scenario.last_step})
    final_needs = slice(input_count, need_count)
    return EconomyArrays(
        built, settings, links, needs, inputs, sellers, firm_count, final_needs, built.lanes, stocked_as
    )
