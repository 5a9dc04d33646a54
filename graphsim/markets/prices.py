"""The scarcity price of each product: an index that starts at 1."""

import math

import numpy as np

from graphsim.arrays import Floats, ratio
from graphsim.settings.scenario import Markets

_LOWEST, _HIGHEST = 0.1, 10.0


def _beyond_rounding(values: Floats) -> Floats:
    return np.where(np.abs(values) < 1e-9, 0.0, values)


def next_prices(
    price: Floats, demand: Floats, supply: Floats, stocked: Floats, delivering: Floats, markets: Markets, weeks: float
) -> Floats:
    """`stocked` is buyers' stocks, and `delivering` the number of sellers that deliver, each over its baseline."""
    excess = _beyond_rounding(ratio(demand - supply, np.maximum(demand, supply), 0.0))
    if markets.price_rule == "fixed_rate":
        return np.clip(price * (1 + 0.1 * np.sign(excess)), _LOWEST, _HIGHEST)
    pressure = 0.1 * excess - 0.05 * _beyond_rounding(stocked - 1) - 0.02 * (delivering - 1)
    rounds = math.ceil(weeks)
    for _ in range(rounds):
        change = np.tanh(weeks / rounds * (pressure - markets.price_reversion * np.log(price)))
        price = np.clip(price * (1 + change), _LOWEST, _HIGHEST)
    return price
