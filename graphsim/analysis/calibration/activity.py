"""What each sector does in each step of a run, and what it would do under the direct shock alone."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints, ratio, sum_by
from graphsim.disruptions.effects import Effects
from graphsim.engine.engine import Engine
from graphsim.engine.setup import Setup
from graphsim.findings import Finding
from graphsim.rules.now import Step
from graphsim.rules.orders import quantity
from graphsim.settings.observed_output import OutputMeasure


class Activity(NamedTuple):
    """Money by step, from 0, and by product."""

    modelled: Floats
    undisrupted: Floats
    direct: Floats | None
    findings: list[Finding]


def _by_product(economy: EconomyArrays, measure: OutputMeasure, amounts: Floats) -> Floats:
    """From amounts by link for `deliveries`, and else by firm."""
    sellers = economy.sellers
    if measure == "deliveries":
        exports = slice(economy.household_links.stop, economy.first_link[economy.final_needs.stop])
        amounts = amounts.copy()
        amounts[exports] = 0.0
        return sum_by(sellers.product[economy.links.seller], amounts, economy.product_count)
    if measure == "value_added":
        amounts = amounts * sellers.value_added_share[: economy.firm_count].clip(0)
    return sum_by(sellers.product[: economy.firm_count], amounts, economy.product_count)


def at_baseline(economy: EconomyArrays, measure: OutputMeasure) -> Floats:
    return _by_product(economy, measure, quantity(economy) if measure == "deliveries" else economy.output)


def _above_baseline(now: Step, measure: OutputMeasure) -> Floats:
    """Rows that rest add nothing, so the part that moves is enough."""
    economy = now.economy
    if measure == "deliveries":
        return _by_product(economy, measure, now.delivered() - quantity(economy))
    amounts = now.state.sold[: economy.firm_count] if measure == "sales" else now.state.production
    return _by_product(economy, measure, amounts - economy.output)


def _directly(economy: EconomyArrays, effects: Effects, capital: Floats, measure: OutputMeasure) -> Floats:
    """Each firm makes the less of what it still can and what is still asked of it. No firm's orders change."""
    links, sellers, firms = economy.links, economy.sellers, economy.firm_count
    factor = np.ones(len(economy.needs.baseline))
    if effects.demand is not None:
        factor[economy.final_needs] = effects.demand
    allowed = np.ones(len(links.need))
    for rows, share in effects.barred:
        allowed[rows] = np.minimum(allowed[rows], share)
    orders = links.quantity * factor[links.need] * allowed
    asked = sum_by(links.seller, orders, len(sellers.sales))
    members: Ints = np.flatnonzero(sellers.pool >= 0)
    pools = sellers.pool[members]
    part_of_pool = sellers.pooled_sales[members] / sellers.sales[pools]
    asked[members] += part_of_pool * asked[pools]
    capacity = economy.output / sellers.utilization[:firms] * effects.capacity_left(slice(None), capital)
    made = np.minimum(asked[:firms], capacity)
    if measure != "deliveries":
        return _by_product(economy, measure, made)
    fill = np.ones(len(asked))
    fill[:firms] = ratio(made, asked[:firms], 1.0)
    fill[economy.pools] = sum_by(pools, part_of_pool * fill[members], len(fill))[economy.pools]
    return _by_product(economy, measure, orders * fill[links.seller])


def follow(setup: Setup, steps: int, measure: OutputMeasure, *, with_direct: bool) -> Activity:
    engine, economy = Engine(setup), setup.economy
    modelled, undisrupted, direct = np.tile(at_baseline(economy, measure), (3, steps + 1, 1))
    capital = before = np.ones(economy.firm_count)
    for step in range(1, steps + 1):
        engine.advance()
        now = engine.now
        modelled[step] += _above_baseline(now, measure)
        if engine.undisrupted:
            undisrupted[step] += _above_baseline(engine.undisrupted, measure)
        if with_direct:
            if not now.economy.part:
                # Capital that is rebuilt is lost at the start of a step, and comes back at its end.
                capital = np.minimum(before, now.state.capital)
                before = now.state.capital.copy()
            shocked = sum(spell.share * _directly(economy, spell.effects, capital, measure) for spell in now.spells)
            direct[step] = shocked * ratio(undisrupted[step], undisrupted[0], 1.0)
    return Activity(modelled, undisrupted, direct if with_direct else None, engine.findings.items)
