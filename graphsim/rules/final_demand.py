"""What households and export buyers want, and what they go without."""

from collections.abc import Iterator

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING, EconomyArrays
from graphsim.arrays import Flags, Floats
from graphsim.rules.now import Step
from graphsim.rules.rule import Array, Loss, Measure, Per, Rule, Shortcut, Stir
from graphsim.rules.transit import take_arrivals


def final_baseline(economy: EconomyArrays) -> Floats:
    return economy.final.baseline


def _imported_products(economy: EconomyArrays) -> Flags:
    imported: Flags = economy.built.suppliers.products["imported"].to_numpy(np.bool_)
    return imported


def _imported(economy: EconomyArrays) -> Flags:
    return economy.whole.derived(_imported_products)[economy.final.product]


def when_due(economy: EconomyArrays, now: Floats, before: Floats) -> Floats:
    """The amounts that fall due, given multiples of the baseline for this step and the last."""
    return economy.final.baseline * np.where(economy.derived(_imported), now, before)


def _household_total(economy: EconomyArrays) -> float:
    return float(economy.final.baseline[economy.households].sum())


def _satisfaction(now: Step) -> float:
    economy, homes = now.economy, now.economy.households
    resting = economy.whole.derived(_household_total) - economy.derived(_household_total)
    wanted = resting + now.state.wanted[homes].sum()
    return float((resting + now.state.consumed[homes].sum()) / wanted) if wanted > 0 else 1.0


def _stirs(now: Step) -> Iterator[Stir]:
    for spell in () if now.woken else now.spells:
        if spell.effects.demand is not None:
            yield Stir(np.flatnonzero(spell.effects.demand != 1) + now.economy.whole.final_needs.start)


FINAL_DEMAND = Rule(
    state=[
        Array("wish", Per.FINAL_NEED, 1.0),  # As a multiple of its baseline, at baseline prices.
        Array("last_wish", Per.FINAL_NEED, 1.0),
        Array("wanted", Per.FINAL_NEED, final_baseline),
        Array("served", Per.FINAL_NEED, final_baseline, totalled=True),  # What was sent for it.
        Array("received", Per.FINAL_NEED, final_baseline),
        Array("consumed", Per.FINAL_NEED, final_baseline),
        Array("shortfall", Per.FINAL_NEED, totalled=True),
        Array("undelivered", Per.FINAL_NEED, totalled=True),  # Wanted, and not sent when due.
    ],
    losses=[
        Loss("household_shortfall", "Households went without", "shortfall", "household", in_goods=True),
        Loss("export_shortfall", "Exports not delivered", "shortfall", "country", in_goods=True),
    ],
    measures=[
        Measure("household_satisfaction", _satisfaction, net=False, summed=False),
        Measure("undelivered_tons", lambda now: float((now.state.undelivered * now.economy.final_tons_per_unit).sum())),
    ],
    holds=Shortcut.ALL,
    stirs=_stirs,
)


@FINAL_DEMAND.phase
def wish_for_goods(now: Step) -> None:
    state = now.state
    state.last_wish, state.wish = state.wish, np.zeros(len(state.wish))
    for spell in now.spells:
        factor = spell.effects.demand
        state.wish += spell.share * (1.0 if factor is None else factor[now.economy.final_rows])


@FINAL_DEMAND.phase
def order_goods(now: Step) -> None:
    """A wish counts in the step in which its order falls due."""
    economy, state = now.economy, now.state
    state.order[economy.final_needs] = state.wish
    state.wanted = when_due(economy, state.wish, state.last_wish)


@FINAL_DEMAND.phase
def receive_goods(now: Step) -> None:
    state, final = now.state, now.economy.final_needs
    state.received = take_arrivals(now, final)
    state.consumed = state.received.copy()
    state.served = 0.0 - state.unsent[final]
    state.unsent[final] = 0.0
    state.undelivered = np.where(state.served < state.wanted * (1 - ROUNDING), state.wanted - state.served, 0.0)
    state.shortfall = state.undelivered.copy()
