"""Each need's order goes to its sellers. A firm has to fill it in the next step, and a country at once."""

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays, Links
from graphsim.arrays import Floats, Ints, at, kernel
from graphsim.rules.now import Step
from graphsim.rules.production import output
from graphsim.rules.rule import Array, Per, Rule, Shortcut


def quantity(economy: EconomyArrays) -> Floats:
    """Of each link at baseline, when nothing is being rebuilt."""
    regular = economy.links.need < economy.final_needs.stop
    return economy.links.quantity if regular.all() else economy.links.quantity * regular


def sales(economy: EconomyArrays) -> Floats:
    return economy.sellers.sales


ORDERS = Rule(
    state=[
        Array("order", Per.NEED, 1.0),  # As a multiple of its baseline.
        Array("placed", Per.LINK, quantity),
        Array("due", Per.LINK, quantity),
        Array("demand", Per.FIRM, output),  # What it has to fill in the next step.
        Array("asked", Per.SELLER, sales),  # What it has to fill in this one.
    ],
    holds=Shortcut.ALL,
)


@kernel
def _place(links: Links, split: Floats, order: Floats, placed: Floats, asked: Floats) -> None:
    for link in range(len(split)):
        placed[link] = split[link] * max(0.0, order[at(links.need[link])])
        asked[at(links.seller[link])] += placed[link]


@kernel
def _copy(rows: Ints, source: Floats, target: Floats) -> None:
    for row in rows:
        target[at(row)] = source[at(row)]


def _of_imports(economy: EconomyArrays) -> Ints:
    return np.flatnonzero((economy.links.seller >= economy.firm_count) & (economy.links.seller < economy.pools.start))


@ORDERS.phase
def place_orders(now: Step) -> None:
    economy, state, firms = now.economy, now.state, now.economy.firm_count
    state.due, state.placed = state.placed, state.due
    placed_on = economy.resting_sales.copy()
    split = vars(state).get("split", economy.links.quantity)  # What each link gets of a baseline order.
    _place(economy.links, split, state.order, state.placed, placed_on)
    _copy(economy.derived(_of_imports), state.placed, state.due)
    state.asked = np.concatenate([state.ordered, placed_on[firms:]])
    state.demand = placed_on[:firms]
