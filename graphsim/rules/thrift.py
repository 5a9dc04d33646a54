"""Households order less at higher prices, and keep within a budget. They plan with the last step's prices."""

import numpy as np

from graphsim.agents.economy_arrays import rows_of
from graphsim.arrays import ratio, sum_by
from graphsim.rules.now import Step
from graphsim.rules.rule import Rule, Shortcut

THRIFT = Rule(
    applies=lambda economy: economy.scenario.markets.price_elasticity or economy.scenario.markets.budget_factor,
    holds=Shortcut.IN_SERIES,
)


@THRIFT.phase
def respond_to_prices(now: Step) -> None:
    economy, state, markets = now.economy, now.state, now.economy.scenario.markets
    homes = economy.households
    needs, order = rows_of(economy.final, homes), state.order[economy.final_needs][homes]
    order *= (state.price**-markets.price_elasticity)[needs.product]
    if markets.budget_factor is not None:
        unit_price = state.price[needs.product] + state.surcharge[homes]
        budget = markets.budget_factor * sum_by(needs.buyer, needs.baseline * state.wish[homes], 0)
        affordable = ratio(budget, sum_by(needs.buyer, needs.baseline * order * unit_price, 0), 1.0)
        order *= np.minimum(1.0, affordable)[needs.buyer]
