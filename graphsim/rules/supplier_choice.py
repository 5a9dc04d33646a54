"""Under `adaptive_suppliers`, buyers shift their orders towards the links that delivered."""

import math

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Ints, ratio, sum_by
from graphsim.rules.now import Step
from graphsim.rules.rule import Array, Per, Rule, Shortcut

_LEAST_TRUST = 0.05  # A supplier that gets no orders at all could never show that it is back.
_LEAST_MEMORY_STEPS = 4.0  # With less, all buyers flee to the same rival, overload it, and flee back for ever.

SUPPLIER_CHOICE = Rule(
    applies=lambda economy: economy.behaviour.adaptive_suppliers,
    state=[
        Array("missed_share", Per.LINK),  # The remembered share of its orders that was not sent.
        Array("split", Per.LINK, lambda economy: economy.links.quantity),
    ],
    holds=Shortcut.ALL & ~Shortcut.EARLY_STOP,
)


def _with_rivals(economy: EconomyArrays) -> Ints:
    return np.flatnonzero(np.bincount(economy.links.need)[economy.links.need] > 1)


@SUPPLIER_CHOICE.phase
def choose_suppliers(now: Step) -> None:
    economy, links = now.economy, now.economy.derived(_with_rivals)
    need = economy.links.need[links]
    weight = economy.links.quantity[links] * (1 - (1 - _LEAST_TRUST) * now.state.missed_share[links])
    now.state.split[links] = weight * (economy.needs.baseline[need] / sum_by(need, weight, 0)[need])


@SUPPLIER_CHOICE.phase
def judge_suppliers(now: Step) -> None:
    economy, state, links = now.economy, now.state, now.economy.derived(_with_rivals)
    memory = max(_LEAST_MEMORY_STEPS, economy.behaviour.supplier_memory_days / economy.step_days)
    missed = np.maximum(0.0, 1 - ratio(now.delivered()[links], state.due[links], 1.0))
    state.missed_share[links] += -math.expm1(-1 / memory) * (missed - state.missed_share[links])
