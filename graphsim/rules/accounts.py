"""What agents earn and spend.

A price reaches all who trade the product, whether they are stepped or not. So the state holds only what comes on top
of the baseline quantities at the day's prices.
"""

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays, Links
from graphsim.arrays import Floats, Ints, at, kernel, ratio, sum_by
from graphsim.rules.now import Step
from graphsim.rules.rule import Array, Measure, Per, Rule, Shortcut


def _bought(economy: EconomyArrays) -> Floats:
    """By product at baseline: by households, and by all final buyers."""
    final, count = economy.final, economy.product_count
    return np.array(
        [sum_by(final.product[rows], final.baseline[rows], count) for rows in (economy.households, slice(None))]
    )


def _scarcity_premium(now: Step) -> float:
    economy, state = now.economy, now.state
    change = (state.served - economy.final.baseline) * (state.price[economy.final.product] - 1)
    return float(change.sum() + (economy.whole.derived(_bought)[1] * (state.price - 1)).sum())


def _household_spending(now: Step) -> float:
    economy, state, homes = now.economy, now.state, now.economy.households
    change = (state.served - economy.final.baseline)[homes] * state.price[economy.final.product[homes]]
    goods = change.sum() + (economy.whole.derived(_bought)[0] * state.price).sum()
    return float(goods * economy.built.suppliers.yardstick.worth + state.extra_spending[homes].sum())


ACCOUNTS = Rule(
    state=[
        Array("extra_revenue", Per.SELLER, totalled=True),
        Array("extra_cost", Per.FIRM, totalled=True),
        Array("lowest_output", Per.FIRM, 1.0),  # So far, as a share of its output without disruptions.
    ],
    measures=[
        Measure("scarcity_premium", _scarcity_premium),
        Measure("household_spending", _household_spending, net=False, summed=False),
    ],
    holds=Shortcut.ALL,
    for_reports=True,
)


@kernel
def _cost(links: Links, first_link: Ints, delivered: Floats, price: Floats, cost: Floats) -> None:
    for firm in range(len(cost)):
        more = 0.0
        for link in range(at(first_link[firm]), at(first_link[firm + 1])):
            more += (delivered[link] - links.quantity[link]) * price[at(links.seller[link])]
        cost[firm] += more


def _first_links(economy: EconomyArrays) -> Ints:
    return economy.payer.searchsorted(np.arange(economy.firm_count + 1, dtype=np.int32))


@ACCOUNTS.phase
def keep_accounts(now: Step) -> None:
    economy, state = now.economy, now.state
    price = state.price[economy.sellers.product]
    state.extra_revenue = (state.sold - economy.sellers.sales) * price + state.passed_on + state.freight
    state.extra_cost = state.input_surcharge.copy()
    _cost(economy.links, economy.derived(_first_links), now.delivered(), price, state.extra_cost)
    usual = now.undisrupted.state.production if now.undisrupted else economy.output
    np.minimum(state.lowest_output, ratio(state.production, usual, 1.0), out=state.lowest_output)


def revenue_and_cost(
    whole: EconomyArrays, price: Floats, extra_revenue: Floats, extra_cost: Floats
) -> tuple[Floats, Floats]:
    """Of each firm, in a step or, given sums over its steps, in a run."""
    price, links, firms = price[whole.sellers.product], slice(whole.household_links.start), whole.firm_count
    cost = sum_by(whole.payer[links], whole.links.quantity[links] * price[whole.links.seller[links]], firms)
    return (whole.sellers.sales * price + extra_revenue)[:firms], cost + extra_cost
