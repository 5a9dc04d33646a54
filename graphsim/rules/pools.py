"""Firms buy services from a pool of all their sellers, who make up for each other."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING, EconomyArrays
from graphsim.arrays import Floats, Ints, ratio, sum_by
from graphsim.rules.now import Step
from graphsim.rules.rationing import fills
from graphsim.rules.rule import Array, Per, Rule, Shortcut, Stir
from graphsim.rules.stocks import slack


class Members(NamedTuple):
    firm: Ints
    pool: Ints
    """Counted from the first pool."""
    share: Floats
    """Of its pool's orders."""
    resting_share: Floats
    """For each pool, that of its members outside a part."""


def members(economy: EconomyArrays) -> Members:
    sellers, pools = economy.sellers, economy.pools
    firm = np.flatnonzero(sellers.pool >= 0)
    pool = sellers.pool[firm] - pools.start
    share = sellers.pooled_sales[firm] / sellers.sales[pools][pool]
    resting = 1 - sum_by(pool, share, pools.stop - pools.start)
    return Members(firm, pool, share, resting * (resting > 1e-13))


def _stirs(now: Step) -> Iterator[Stir]:
    """Under a threshold, members rest while they can meet their share of the orders with ease."""
    economy, state, ours = now.economy, now.state, now.economy.derived(members)
    strained = ours.resting_share > 0
    if now.threshold and strained.any():
        sales = economy.sellers.sales[economy.pools]
        change = np.abs(state.pool_orders[economy.pools] - sales) > sales * now.threshold * economy.whole.derived(slack)
        change[ours.pool[state.fill[ours.firm] < 1]] = True
        strained &= change
    if economy.part and strained.any():
        everyone, pools = economy.whole.derived(members), economy.part.sellers[economy.pools][strained]
        yield Stir(sellers=everyone.firm[np.isin(everyone.pool + economy.whole.pools.start, pools)])


POOLS = Rule(
    applies=lambda economy: economy.pools.stop > economy.pools.start,
    state=[
        Array("pool_orders", Per.SELLER, lambda economy: economy.sellers.sales),  # For the next step.
        Array("for_pool", Per.SELLER, lambda economy: economy.sellers.pooled_sales),  # What a member provides.
    ],
    holds=Shortcut.ALL,
    stirs=_stirs,
)


@POOLS.phase
def share_pool_orders(now: Step) -> None:
    state, pools, ours = now.state, now.economy.pools, now.economy.derived(members)
    placed = state.asked[pools].copy()
    state.asked[pools], state.pool_orders[pools] = state.pool_orders[pools], placed
    state.demand[ours.firm] += ours.share * placed[ours.pool]


@POOLS.phase
def make_up_for_others(now: Step) -> None:
    """What one member cannot make is asked of the others, in proportion to what they could still make."""
    state, pools = now.state, now.economy.pools
    firm, pool, share, _ = now.economy.derived(members)
    orders = state.asked[pools]
    provided, fill = share * orders[pool], fills(now)[0][1][firm]
    state.fill[pools] = 1.0
    if (fill < 1).any():
        missing = sum_by(pool, provided * (1 - fill), len(orders))
        spare = np.maximum(0.0, state.feasible - state.production)[firm] * (fill == 1)
        could = sum_by(pool, spare, len(orders))
        more = spare * np.minimum(1.0, ratio(missing, could, 0.0))[pool]
        state.production[firm] += more
        state.available[firm] += more
        provided = provided * fill + more
        gap = ratio(missing - could, orders, 0.0).clip(max=1.0)
        state.fill[pools] = np.where(gap > ROUNDING, 1 - gap, 1.0)
    state.for_pool[firm] = provided
    charged = sum_by(pool, provided * state.markup[firm], len(orders))
    now.stirred = bool(charged.any() or (fill < 1).any())
    state.markup[pools] = ratio(charged, orders * state.fill[pools], 0.0)


@POOLS.phase
def book_pool_sales(now: Step) -> None:
    state, pools, ours = now.state, now.economy.pools, now.economy.derived(members)
    taken = ratio(state.sold[pools], state.asked[pools] * state.fill[pools], 0.0)
    state.sold[ours.firm] += state.for_pool[ours.firm] * taken[ours.pool]
