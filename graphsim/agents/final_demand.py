"""What households and export buyers want, and what they order at today's prices."""

import math

import numpy as np

from graphsim.agents.calibration import by_product
from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, ratio, sum_by
from graphsim.settings.scenario import Scenario, TimeWeights
from graphsim.units import STEPS_PER_YEAR


def _weight(weights: TimeWeights | None, days: float, start_day: int) -> float:
    if weights is None:
        return 1.0
    weight: float = (1 + weights.trend) ** (days / 365)
    if season := weights.seasonal:
        weight *= 1 + season.amplitude * math.sin(math.tau * (start_day + days - season.phase) / 365)
    if cycle := weights.cycle:
        weight *= 1 + cycle.amplitude * math.sin(math.tau * (days - cycle.phase) / cycle.period_days)
    return weight


class FinalDemand:
    """All arrays follow the layout's final needs. Wishes and orders are multiples of the baseline."""

    def __init__(self, layout: Layout, scenario: Scenario) -> None:
        self._scenario = scenario
        self._weights = by_product(layout.suppliers.products, scenario.time_weights, "time_weights")
        self.baseline, self._buyer, self._product = layout.needs.part(layout.final_needs)
        self.imported = layout.suppliers.products["imported"].to_numpy(np.bool_)[self._product]
        self._households = slice(layout.household_need_count)

    def wishes(self, step: int, factor: Floats | None) -> Floats:
        """What is wanted at baseline prices, given the disruptions' `factor`."""
        wishes = np.ones(len(self.baseline)) if factor is None else factor
        if step > 0 and self._scenario.time_weights:
            days = step * 365 / STEPS_PER_YEAR[self._scenario.step]
            weights = [_weight(weights, days, self._scenario.start_day) for weights in self._weights]
            wishes = wishes * np.array(weights)[self._product]
        return wishes

    def orders(self, wishes: Floats, price: Floats, surcharge: Floats) -> Floats:
        """Households plan with the prices and the surcharges of the last step."""
        markets, households = self._scenario.markets, self._households
        orders = wishes.copy()
        if markets.price_elasticity:
            orders[households] *= (price**-markets.price_elasticity)[self._product[households]]
        if markets.budget_factor is not None and households.stop:
            buyer, baseline = self._buyer[households], self.baseline[households]
            unit_price = price[self._product[households]] + surcharge[households]
            count = int(buyer[-1]) + 1
            budget = markets.budget_factor * sum_by(buyer, baseline * wishes[households], count)
            affordable = ratio(budget, sum_by(buyer, baseline * orders[households] * unit_price, count), 1.0)
            orders[households] *= np.minimum(1.0, affordable)[buyer]
        return orders
