"""Firms' stocks of inputs: what they allow, how they are used and refilled, and how they are lost."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING, EconomyArrays, Inputs
from graphsim.arrays import Flags, Floats, Ints, at, kernel
from graphsim.rules.now import Step
from graphsim.rules.rule import Array, Measure, Per, Rule, Shortcut

# By rating: an input allows slope x (its steps of stock) + floor times the baseline output.
_SLOPE = np.array([0.0, 0.5, 1.0])
_FLOOR = np.array([np.inf, 0.5, 0.0])


class _Rated(NamedTuple):
    """The inputs that can stop a firm. Each allows `per_stock` x its stock + `floor` of output."""

    row: Ints
    firm: Ints
    per_stock: Floats
    floor: Floats


def _rated(economy: EconomyArrays) -> _Rated:
    inputs = economy.inputs
    row = np.flatnonzero(inputs.rating).astype(np.int32)
    firm, rating = inputs.firm[row], inputs.rating[row]
    output = economy.output[firm]
    return _Rated(row, firm, _SLOPE[rating] * output / inputs.baseline[row], _FLOOR[rating] * output)


@kernel
def _limit(rated: _Rated, stock: Floats, limit: Floats) -> None:
    for position in range(len(rated.row)):
        firm = at(rated.firm[position])
        limit[firm] = min(
            limit[firm], rated.per_stock[position] * stock[at(rated.row[position])] + rated.floor[position]
        )


def output_limits(economy: EconomyArrays, stock: Floats) -> Floats:
    """The most that each firm's stocks let it make."""
    limit = np.full(economy.firm_count, np.inf)
    _limit(economy.derived(_rated), stock, limit)
    return limit


def _allowed(rated: _Rated, stock: Floats) -> Floats:
    return rated.per_stock * stock.take(rated.row) + rated.floor


def is_scarce(economy: EconomyArrays, stock: Floats, margin: float) -> Flags:
    """Whether each input keeps its firm below its baseline output, by more than this share."""
    rated, scarce = economy.derived(_rated), np.zeros(len(stock), np.bool_)
    allowed = _allowed(rated, stock)
    scarce[rated.row[allowed < economy.output.take(rated.firm) * (1 - margin)]] = True
    return scarce


def output_allowed(economy: EconomyArrays, stock: Floats) -> Floats:
    """By each input alone."""
    rated, allowed = economy.derived(_rated), np.full(len(stock), np.inf)
    allowed[rated.row] = _allowed(rated, stock)
    return allowed


def scarcest_inputs(economy: EconomyArrays, stock: Floats) -> tuple[Ints, Floats]:
    """For each firm the input that allows least (-1 if none can stop it), and what it allows."""
    rated, limit, scarcest = economy.derived(_rated), output_limits(economy, stock), np.full(economy.firm_count, -1)
    binding = np.flatnonzero(_allowed(rated, stock) <= limit[rated.firm])[::-1]
    scarcest[rated.firm[binding]] = rated.row[binding]
    return scarcest, limit


def spare_steps(economy: EconomyArrays) -> Floats:
    """How late the goods for each need may come before a stock runs short."""
    spare = np.full(len(economy.needs.baseline), np.inf)
    spare[: economy.final_needs.start] = economy.inputs.stock / economy.inputs.baseline - 1
    return spare


def usual_limits(economy: EconomyArrays) -> Floats:
    return output_limits(economy, economy.inputs.stock)


def slack(economy: EconomyArrays) -> float:
    """The share by which every firm could raise its output at once."""
    by_stocks = economy.derived(usual_limits) / economy.output
    return float(by_stocks.min(initial=1 / economy.sellers.utilization.max()) - 1)


def stock_gap(now: Step) -> Floats:
    """For each input: what is held or on its way at baseline, less what is now."""
    return now.state.unsent[: now.economy.final_needs.start]


def _stock(economy: EconomyArrays) -> Floats:
    return economy.inputs.stock


def _buffers(now: Step) -> Floats:
    rated = now.economy.derived(_rated)
    buffers: Floats = now.state.stock[rated.row] / now.economy.inputs.baseline[rated.row] - 1
    return buffers


STOCKS = Rule(
    state=[
        Array("stock", Per.INPUT, _stock, settles=_stock),
        Array("destroyed", Per.FIRM),
    ],
    measures=[Measure("stock_destroyed", lambda now: float(now.state.destroyed.sum()))],
    # With quicker restocking, orders overshoot and can bring on a second shortage.
    holds=lambda economy: Shortcut.ALL if economy.restock_steps >= 4 else Shortcut.ALL & ~Shortcut.EARLY_STOP,
    buffers=_buffers,
)


@STOCKS.phase
def destroy_stocks(now: Step) -> None:
    """Finished goods are lost, and the inputs that can be shipped."""
    economy, state = now.economy, now.state
    share = now.schedule.stock_destroyed(now.number) if now.schedule else None
    if share is None:
        state.destroyed.fill(0.0)
        return
    share, inputs = share[economy.firm_rows], economy.inputs
    shipped = economy.built.suppliers.products["usd_per_ton"].notna().to_numpy()[inputs.product]
    lost = state.stock * share[inputs.firm] * shipped
    state.destroyed = state.finished * share + np.bincount(inputs.firm, lost, len(share))
    state.stock -= lost
    stock_gap(now)[:] += lost
    state.finished -= state.finished * share


@kernel
def _restock(baseline: Floats, stock_gap: Floats, restock_steps: float, order: Floats) -> None:
    for need in range(len(baseline)):
        top_up = stock_gap[need] / (baseline[need] * restock_steps)
        order[need] = 1.0 + (top_up if abs(top_up) > ROUNDING else 0.0)


@STOCKS.phase
def order_inputs(now: Step) -> None:
    _restock(now.economy.inputs.baseline, now.state.unsent, now.economy.restock_steps, now.state.order)


@kernel
def _use(inputs: Inputs, pace: Floats, arriving: Floats, stock: Floats, stock_gap: Floats) -> None:
    for need in range(len(stock)):
        used = min(stock[need], inputs.baseline[need] * pace[at(inputs.firm[need])])
        stock[need] += arriving[need] - used
        arriving[need] = 0.0
        stock_gap[need] += used


@STOCKS.phase
def use_and_receive_inputs(now: Step) -> None:
    economy, state = now.economy, now.state
    arriving = state.transit[now.number % len(state.transit)]
    _use(economy.inputs, state.production / economy.output, arriving, state.stock, state.unsent)
