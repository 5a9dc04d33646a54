"""How firms order, produce and keep stock."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.layout import ROUNDING, Inputs, Layout, Links
from graphsim.arrays import Floats, Ints, at, inlined, kernel

# By rating: an input allows slope x (its steps of stock) + floor times the baseline output.
_SLOPE = np.array([0.0, 0.5, 1.0])
_FLOOR = np.array([np.inf, 0.5, 0.0])


class Stocks(NamedTuple):
    stock: Floats
    """Of each input."""
    gap: Floats
    """Of each need: what is held or on its way at baseline, less what is now."""
    limit: Floats
    """The most that each firm's stocks let it make."""


class Orders(NamedTuple):
    placed: Floats
    """On each link in this step."""
    due: Floats
    """To be sent in this step: what was placed on a firm in the last one, or on a country in this one."""


@kernel
def scale_orders(baseline: Floats, gap: Floats, restock_steps: float, scale: Floats) -> None:
    """Turn the output planned for, in `scale`, into each input's order. Both are multiples of the baseline."""
    for need in range(len(baseline)):
        top_up = gap[need] / (baseline[need] * restock_steps)
        scale[need] = max(0.0, scale[need] + (top_up if abs(top_up) > ROUNDING else 0.0))


@kernel
def plan_ahead(inputs: Inputs, buyer: Ints, outlook: Floats, restock_steps: float, scale: Floats) -> None:
    """A firm that expects more output orders for its use, and for a stock that is larger in proportion."""
    for need in range(len(inputs.held)):
        planned = outlook[at(buyer[need])]
        scale[need] = planned + (planned - 1) * inputs.held[need] / (inputs.baseline[need] * restock_steps)


@kernel
def split_orders(links: Links, split: Floats, scale: Floats, firm_count: int, orders: Orders, demand: Floats) -> None:
    """Share each need's order among its links, and add up what is placed on each vendor."""
    for link in range(len(split)):
        vendor, placed = at(links.vendor[link]), split[link] * scale[at(links.need[link])]
        orders.placed[link] = placed
        demand[vendor] += placed
        if vendor >= firm_count:
            orders.due[link] = placed


def produce(target: Floats, most: Floats) -> Floats:
    return np.where(most >= target * (1 - ROUNDING), target, most)


@inlined
def output_allowed(inputs: Inputs, need: int, stock: float) -> float:
    """By the stock of one input, as a multiple of its firm's baseline."""
    rating = at(inputs.rating[need])
    allowed: float = _SLOPE[rating] * stock / inputs.baseline[need] + _FLOOR[rating]
    return allowed


@kernel
def use_and_receive(
    inputs: Inputs, output: Floats, made: Floats, arriving: Floats, stocks: Stocks, total: Floats
) -> None:
    """Use up inputs, take in what arrives, find what the stocks allow next, and add them up by product."""
    for firm in range(len(made)):
        rate, least = made[firm] / output[firm], np.inf
        for need in range(at(inputs.first[firm]), at(inputs.first[firm + 1])):
            used = min(stocks.stock[need], inputs.baseline[need] * rate)
            stock = stocks.stock[need] - used + arriving[need]
            stocks.stock[need], arriving[need] = stock, 0.0
            stocks.gap[need] += used
            total[at(inputs.product[need])] += stock
            least = min(least, output_allowed(inputs, need, stock))
        stocks.limit[firm] = least * output[firm]


@kernel
def _allow(inputs: Inputs, stock: Floats, limits: Floats) -> None:
    for need in range(len(stock)):
        limits[need] = output_allowed(inputs, need, stock[need])


def input_limits(layout: Layout, stock: Floats) -> Floats:
    limits = np.empty(len(stock))
    _allow(layout.inputs, stock, limits)
    return limits


def refresh_limits(layout: Layout, stocks: Stocks) -> None:
    nothing = np.zeros(layout.firm_count), np.zeros(len(stocks.stock))
    use_and_receive(layout.inputs, layout.output, *nothing, stocks, np.zeros(len(layout.pool)))


def destroy_stocks(layout: Layout, share: Floats, stocks: Stocks, finished: Floats) -> float:
    """Destroy each firm's `share` of its finished goods and of its inputs that can be shipped. Returns their value."""
    shipped = layout.suppliers.products["usd_per_ton"].notna().to_numpy()[layout.inputs.product]
    buyer: Ints = layout.needs.buyer[: len(shipped)]
    lost_inputs, lost_goods = stocks.stock * share[buyer] * shipped, finished * share
    stocks.stock[:] -= lost_inputs
    stocks.gap[: len(shipped)] += lost_inputs
    finished -= lost_goods
    refresh_limits(layout, stocks)
    return float(lost_inputs.sum() + lost_goods.sum())
