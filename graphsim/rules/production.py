"""Firms make what was ordered and refill their finished goods, as far as capacity and inputs allow."""

from collections.abc import Iterator

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING, EconomyArrays
from graphsim.arrays import Floats, ratio
from graphsim.rules.now import AT_CAPACITY, DAMAGED, STOCK_LOST, Reasons, Step
from graphsim.rules.rule import Array, Measure, Per, Rule, Shortcut, Stir
from graphsim.rules.stocks import output_limits, scarcest_inputs, slack, usual_limits

_NOTICED = 1e-9


def output(economy: EconomyArrays) -> Floats:
    return economy.output


def _full_capacity(economy: EconomyArrays) -> Floats:
    return economy.output / economy.sellers.utilization[: economy.firm_count]


def usual_finished(economy: EconomyArrays) -> Floats:
    return economy.sellers.finished[: economy.firm_count]


def _limit_at_rest(economy: EconomyArrays) -> Floats:
    """What a firm's inputs allow while they are not all being stepped."""
    return np.where(economy.has_resting_inputs, economy.whole.derived(usual_limits)[economy.firm_rows], np.inf)


def _feasible(economy: EconomyArrays) -> Floats:
    return np.minimum(_full_capacity(economy), economy.whole.derived(usual_limits)[economy.firm_rows])


def _total_output(economy: EconomyArrays) -> float:
    return float(economy.output.sum())


def _production_loss(now: Step) -> float:
    return float((now.economy.output - now.state.production).sum())


def _value_added_loss(now: Step) -> float:
    economy = now.economy
    return float(
        ((economy.output - now.state.production) * economy.sellers.value_added_share[: economy.firm_count]).sum()
    )


def next_target(now: Step) -> Floats:
    """A surplus of finished goods is used at once, and a gap is refilled over the restocking time."""
    gap = usual_finished(now.economy) - now.state.finished
    return np.maximum(0.0, now.state.demand + np.minimum(gap, gap / now.economy.restock_steps))


def _stirs(now: Step) -> Iterator[Stir]:
    economy = now.economy
    for entry in now.schedule.entries if now.schedule else ():
        if entry.disruption.type == "firms" and now.number in entry.timing.strikes:
            yield Stir(economy.inputs_of(entry.rows), entry.rows)
    change = np.maximum(np.abs(next_target(now) - economy.output), np.abs(now.state.production - economy.output))
    least = max(ROUNDING, now.threshold * economy.whole.derived(slack))
    moving = (change > economy.output * least) & economy.has_resting_inputs
    if economy.part and moving.any():
        yield Stir(economy.inputs_of(economy.part.sellers[: economy.firm_count][moving]))


PRODUCTION = Rule(
    state=[
        Array("ordered", Per.FIRM, output),
        Array("target", Per.FIRM, output),
        Array("capital", Per.FIRM, 1.0),
        Array("capacity", Per.FIRM, _full_capacity),
        Array("limit", Per.FIRM, _feasible),
        Array("feasible", Per.FIRM, _feasible),
        Array("production", Per.FIRM, output, settles=output, totalled=True),
        Array("available", Per.FIRM, lambda economy: economy.output + usual_finished(economy)),
        Array("finished", Per.FIRM, usual_finished, settles=output),
    ],
    measures=[
        Measure(
            "production",
            lambda now: now.economy.whole.derived(_total_output) - _production_loss(now),
            net=False,
            summed=False,
        ),
        Measure("production_loss", _production_loss),
        Measure("value_added_loss", _value_added_loss),
    ],
    holds=Shortcut.ALL,
    stirs=_stirs,
    buffers=lambda now: (now.state.capacity + now.state.finished - now.state.demand) / now.economy.output,
)


@PRODUCTION.phase
def set_targets(now: Step) -> None:
    now.state.ordered = now.state.demand
    now.state.target = next_target(now)


@PRODUCTION.phase
def produce(now: Step) -> None:
    """A firm works at the pace that each spell allows. What a halt has cost is not made up within the step."""
    economy, state = now.economy, now.state
    state.limit = np.minimum(output_limits(economy, state.stock), economy.derived(_limit_at_rest))
    state.capacity, state.feasible, state.production = np.zeros((3, economy.firm_count))
    for spell in now.spells:
        capacity = economy.derived(_full_capacity) * spell.effects.capacity_left(economy.firm_rows, state.capital)
        feasible = np.minimum(capacity, state.limit)
        state.capacity += spell.share * capacity
        state.feasible += spell.share * feasible
        state.production += spell.share * np.where(feasible >= state.target * (1 - ROUNDING), state.target, feasible)
    state.available = state.finished + state.production
    if now.reasons:
        _note_limits(now, now.reasons)


@PRODUCTION.phase
def keep_unsold_goods(now: Step) -> None:
    left = now.state.available - now.state.sold[: now.economy.firm_count]
    now.state.finished = np.where(left > now.state.available * ROUNDING, left, 0.0)


def _note_limits(now: Step, reasons: Reasons) -> None:
    """Capacity comes first. A firm whose stocks sufficed at the end of the last step has lost them in this one."""
    state = now.state
    stopped = ratio(state.capacity, _full_capacity(now.economy), 1.0) < 1 - _NOTICED
    full = (state.production >= state.capacity * (1 - _NOTICED)) | (stopped & (state.limit >= state.target))
    reasons.limited_by, reasons.stock_left = reasons.ahead or (reasons.limited_by, reasons.stock_left)
    reasons.limited_by[full] = np.where(stopped, DAMAGED, AT_CAPACITY)[full]


@PRODUCTION.phase
def note_scarce_inputs(now: Step) -> None:
    if now.reasons:
        scarcest, limit = scarcest_inputs(now.economy, now.state.stock)
        limited_by = np.where(limit < next_target(now), scarcest, STOCK_LOST)
        now.reasons.ahead = limited_by, np.r_[now.state.stock, 0.0][scarcest]
