"""The scarcity price of each product: an index that starts at 1."""

import math
from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING, EconomyArrays, rows_of
from graphsim.arrays import Floats, Ints, at, kernel, ratio, sum_by
from graphsim.rules.now import Step
from graphsim.rules.rule import Array, Measure, Per, Rule, Shortcut

_LOWEST, _HIGHEST = 0.1, 10.0


class _ByProduct(NamedTuple):
    sales: Floats
    stocks: Floats
    sellers: Floats


@kernel
def _add_by(product: Ints, values: Floats, totals: Floats) -> None:
    for row in range(len(values)):
        totals[at(product[row])] += values[row]


def _baseline(economy: EconomyArrays) -> _ByProduct:
    sellers, inputs, count = rows_of(economy.sellers, slice(economy.pools.start)), economy.inputs, economy.product_count
    sales = sum_by(sellers.product, sellers.sales, count)
    return _ByProduct(
        sales, sum_by(inputs.product, inputs.stock, count), sum_by(sellers.product, sellers.sales**0, count)
    )


def _resting(economy: EconomyArrays) -> _ByProduct:
    """Of the rows outside a part."""
    pairs = zip(economy.whole.derived(_baseline), economy.derived(_baseline), strict=True)
    return _ByProduct(*(whole - part for whole, part in pairs))


def _sales(economy: EconomyArrays) -> Floats:
    return economy.whole.derived(_baseline).sales


def _price_index(now: Step) -> float:
    weights = now.undisrupted.state.market_demand if now.undisrupted else _sales(now.economy)
    return float((now.state.price * weights).sum() / weights.sum()) if weights.any() else 1.0


PRICES = Rule(
    state=[
        Array("market_demand", Per.PRODUCT, _sales, recorded=True),
        Array("market_supply", Per.PRODUCT, _sales, recorded=True),
        Array("delivering", Per.PRODUCT, 1.0),  # The share of its sellers that deliver.
        Array("price", Per.PRODUCT, 1.0, settles=1.0, totalled=True, recorded=True),
    ],
    measures=[
        Measure("price_index", _price_index, net=False, summed=False),
        Measure("highest_price", lambda now: float(now.state.price.max()), net=False, summed=False),
    ],
    holds=Shortcut.ALL,
    for_reports=True,
)


@PRICES.phase
def survey_markets(now: Step) -> None:
    """Before any spot sales. The finished goods that a firm usually keeps are no supply beyond its orders."""
    economy, state, resting = now.economy, now.state, now.economy.derived(_resting)
    own, count = slice(economy.pools.start), economy.product_count
    product, asked, trifle = economy.sellers.product[own], state.asked[own], economy.sellers.sales[own] * ROUNDING
    ready = np.concatenate([state.available, asked[len(state.available) :]])
    supply = np.minimum(ready, asked) + np.maximum(0.0, ready - asked - economy.sellers.finished[own])
    delivering = (state.sold[own] > trifle) | (asked <= trifle)
    state.market_demand = resting.sales + sum_by(product, asked, count)
    state.market_supply = resting.sales + sum_by(product, supply, count)
    sellers = resting.sellers + sum_by(product, delivering.astype(np.float64), count)
    state.delivering = ratio(sellers, economy.whole.derived(_baseline).sellers, 1.0)


def _beyond_rounding(values: Floats) -> Floats:
    return np.where(np.abs(values) < 1e-9, 0.0, values)


@PRICES.phase
def update_prices(now: Step) -> None:
    economy, state, markets = now.economy, now.state, now.economy.scenario.markets
    demand, supply = state.market_demand, state.market_supply
    excess = _beyond_rounding(ratio(demand - supply, np.maximum(demand, supply), 0.0))
    if markets.price_rule == "fixed_rate":
        state.price = np.clip(state.price * (1 + 0.1 * np.sign(excess)), _LOWEST, _HIGHEST)
        return
    stocks = economy.derived(_resting).stocks.copy()
    _add_by(economy.inputs.product, state.stock, stocks)
    stocked = ratio(stocks, economy.whole.derived(_baseline).stocks, 1.0)[economy.stocked_as]
    pressure = 0.1 * excess - 0.05 * _beyond_rounding(stocked - 1) - 0.02 * (state.delivering - 1)
    weeks = economy.step_days / 7
    rounds = math.ceil(weeks)
    for _ in range(rounds):
        change = np.tanh(weeks / rounds * (pressure - markets.price_reversion * np.log(state.price)))
        state.price = np.clip(state.price * (1 + change), _LOWEST, _HIGHEST)
