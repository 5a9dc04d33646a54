"""Late is not lost: final buyers live on their shelves, and then wait, before they go without."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.calibration import days_of_goods
from graphsim.agents.economy_arrays import ROUNDING, EconomyArrays, rows_of
from graphsim.arrays import Flags, Floats, Ints, sum_by
from graphsim.rules.final_demand import when_due
from graphsim.rules.now import Step
from graphsim.rules.rule import NO_ROWS, Array, Loss, Per, Rule, Shortcut

_LABEL = "Waiting for late goods"


class Patience(NamedTuple):
    """For each final need."""

    waits: Flags
    shelf: Floats
    giving_up: Floats
    """The share of a deficit beyond the shelves that is given up in a step."""


def _days(economy: EconomyArrays) -> tuple[Floats, Floats]:
    products = economy.built.suppliers.products
    return days_of_goods(products, economy.behaviour, "shelf_days"), days_of_goods(
        products, economy.behaviour, "patience_days"
    )


def patience(economy: EconomyArrays) -> Patience:
    shelf, waiting = (days[economy.final.product] / economy.step_days for days in economy.whole.derived(_days))
    with np.errstate(divide="ignore"):
        return Patience(shelf + waiting > 0, shelf * economy.final.baseline, -np.expm1(-1 / waiting))


def _buffers(now: Step) -> Floats:
    return (now.economy.derived(patience).shelf - now.state.deficit) / now.economy.final.baseline


WAITING = Rule(
    applies=lambda economy: np.any(economy.derived(_days)) or economy.behaviour.delay_cost,
    state=[
        Array("deficit", Per.FINAL_NEED, settles=lambda economy: economy.final.baseline),
        Array("chosen", Per.FINAL_NEED, 1.0),  # Its wish at the day's prices, as a multiple of its baseline.
        Array("expected", Per.FINAL_NEED, lambda economy: economy.final.baseline),  # The same, as it falls due.
        Array("given_up", Per.FINAL_NEED),
        Array("delay", Per.FINAL_NEED, totalled=True),
        Array("firm_delay", Per.FIRM, totalled=True),
    ],
    losses=[
        Loss("delay_loss", _LABEL, "delay", "household", in_goods=True),
        Loss("delay_loss", _LABEL, "delay", "country", in_goods=True),
        Loss("delay_loss", _LABEL, "firm_delay", "firm", in_goods=True),
    ],
    holds=Shortcut.ALL,
    buffers=_buffers,
)


def _thin_stocks(economy: EconomyArrays) -> Ints:
    """The inputs whose usual stock does not cover one step at full capacity."""
    inputs = economy.inputs
    utilization = economy.sellers.utilization[inputs.firm]
    return np.flatnonzero((inputs.stock * utilization < inputs.baseline) & (inputs.rating > 0))


@WAITING.phase
def stock_up_to_catch_up(now: Step) -> None:
    """A firm aims to hold at least what its target needs. With no spare stock it could never make up arrears."""
    economy, thin = now.economy, now.economy.derived(_thin_stocks)
    if len(thin):
        inputs = rows_of(economy.inputs, thin)
        pace = np.minimum(
            (now.state.target / economy.output)[inputs.firm], 1 / economy.sellers.utilization[inputs.firm]
        )
        more = pace - inputs.stock / inputs.baseline
        now.state.order[thin] += more * (more > ROUNDING) / economy.restock_steps


@WAITING.phase
def reorder_missed_goods(now: Step) -> None:
    economy, state = now.economy, now.state
    order = state.order[economy.final_needs]
    state.expected, state.chosen = when_due(economy, order, state.chosen), order.copy()
    order += state.deficit / (economy.final.baseline * economy.restock_steps)


@WAITING.phase
def wait_for_goods(now: Step) -> None:
    """What buyers choose to forgo at higher prices is not waited for."""
    economy, state = now.economy, now.state
    waits, shelf, giving_up = economy.derived(patience)
    owed = (state.deficit + (state.expected - state.served)) * waits
    owed *= np.abs(owed) > economy.final.baseline * ROUNDING
    state.given_up = np.maximum(0.0, owed - shelf) * giving_up
    deficit = owed - state.given_up
    state.consumed = np.maximum(0.0, state.received + (deficit - state.deficit))
    state.deficit = deficit
    state.shortfall = np.where(waits, state.given_up + np.maximum(0.0, state.wanted - state.expected), state.shortfall)
    state.delay = np.maximum(0.0, deficit) * (economy.behaviour.delay_cost * economy.step_days)


def stuck_orders(now: Step) -> tuple[Ints, Floats]:
    """The links of firms whose orders found no way, and what waiting for those costs."""
    economy, held = now.economy, [one for one in now.held_back if one.reason.is_obstacle and len(one.link)]
    if not held:
        return NO_ROWS, np.empty(0)
    link, place = np.unique(np.concatenate([one.link for one in held]), return_inverse=True)
    stuck = sum_by(place, np.concatenate([one.amount for one in held]), len(link))
    stuck = np.minimum(stuck, np.clip(now.state.due[link] - now.delivered()[link], 0.0, economy.links.quantity[link]))
    of_firms = link < economy.household_links.start
    return link[of_firms], stuck[of_firms] * (economy.behaviour.delay_cost * economy.behaviour.restock_days)


@WAITING.phase
def wait_for_inputs(now: Step) -> None:
    """Without this cost, cutting a firm off would be cheaper than sending its goods round."""
    link, cost = stuck_orders(now)
    now.state.firm_delay = sum_by(now.economy.payer[link], cost, now.economy.firm_count)
