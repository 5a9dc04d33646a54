"""Under `adaptive_stocks`, firms order for a forecast of their own output."""

import math

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays, Inputs
from graphsim.arrays import Floats, at, kernel, ratio, sum_by
from graphsim.findings import Findings
from graphsim.rules.now import Step
from graphsim.rules.rule import Array, Per, Rule, Shortcut


def _spectral_radius(matrix: Floats) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max(initial=0.0))


def _stable_days(economy: EconomyArrays) -> float:
    """The shortest memory at which orders cannot feed on themselves.

    A rise in the forecast raises orders twice over: for use, and to build up stock. That lifts the gain of each input
    from a to at most a (1 + (restock steps + steps of stock) / memory), and the loop must keep a gain below 1.
    """
    links, sellers, inputs, count = economy.links, economy.sellers, economy.inputs, economy.product_count
    domestic = np.flatnonzero(
        (links.need < economy.final_needs.start)
        & ((links.seller < economy.firm_count) | (links.seller >= economy.pools.start))
    )
    need, quantity = links.need[domestic], links.quantity[domestic]
    cell = sellers.product[links.seller[domestic]] * count + sellers.product[inputs.firm[need]]
    output = np.broadcast_to(sum_by(sellers.product[: economy.firm_count], economy.output, count), (count, count))
    steps = economy.restock_steps + inputs.held[need] / inputs.baseline[need]
    use = ratio(sum_by(cell, quantity, count**2).reshape(count, count), output, 0.0)
    build_up = ratio(sum_by(cell, quantity * steps, count**2).reshape(count, count), output, 0.0)
    halfway = (1 + min(_spectral_radius(use), 0.999)) / 2
    gain = np.linalg.solve(halfway * np.eye(count) - use, build_up).astype(np.float64)
    return _spectral_radius(gain) * economy.step_days


def _check(economy: EconomyArrays, findings: Findings) -> None:
    days, least = economy.behaviour.forecast_days, economy.derived(_stable_days)
    if days < least:
        findings.add(
            "warning",
            f"behaviour.forecast_days was raised from {days:g} to {least:.0f}: with a shorter memory, this economy's "
            "orders can swing ever wider and never settle.",
            remedy="Smaller stocks allow a shorter one.",
        )


FORECASTS = Rule(
    applies=lambda economy: economy.behaviour.adaptive_stocks,
    state=[Array("outlook", Per.FIRM, 1.0)],  # The output that it plans for, as a multiple of its baseline.
    holds=Shortcut.IN_SERIES | Shortcut.LINEAR | Shortcut.WITHOUT_REPORTS,
    check=_check,
)


@kernel
def _plan(inputs: Inputs, outlook: Floats, restock_steps: float, order: Floats) -> None:
    for need in range(len(inputs.held)):
        more = outlook[at(inputs.firm[need])] - 1
        order[need] += more + more * inputs.held[need] / (inputs.baseline[need] * restock_steps)


@FORECASTS.phase
def plan_ahead(now: Step) -> None:
    """A firm that expects more output orders for its use, and for a stock that is larger in proportion."""
    economy, state = now.economy, now.state
    days = max(economy.behaviour.forecast_days, economy.derived(_stable_days))
    state.outlook += -math.expm1(-economy.step_days / days) * (state.target / economy.output - state.outlook)
    _plan(economy.inputs, state.outlook, economy.restock_steps, state.order)
