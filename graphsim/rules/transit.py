"""Goods on their way. With a lead of L steps, 1 - frac(L) of them arrive after floor(L), and the rest a step later."""

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints, at, kernel, sum_by
from graphsim.rules.now import Shipments, Step
from graphsim.rules.orders import quantity, sales
from graphsim.rules.rule import Array, Per, Rule, Shortcut


def _rows_needed(economy: EconomyArrays, longest_lead: float) -> int:
    """What arrives after the last step only has to stay out of the steps before it."""
    return int(min(longest_lead, economy.scenario.last_step + 1)) + 2


def _usual_rows(economy: EconomyArrays) -> int:
    return _rows_needed(economy, economy.links.lead.max(initial=0.0))


@kernel
def _fill_pipeline(need: Ints, amount: Floats, lead: Floats, ring: Floats) -> None:
    for link in range(len(need)):
        for step in range(min(int(lead[link]) + 1, len(ring) - 1)):
            ring[step, need[link]] += amount[link] * min(1.0, lead[link] - step)


def _on_the_way(economy: EconomyArrays) -> Floats:
    """As if every link had always sent its baseline quantity."""
    ring = np.zeros((economy.whole.derived(_usual_rows), len(economy.needs.baseline)))
    _fill_pipeline(economy.links.need, quantity(economy), economy.links.lead, ring)
    return ring


def _sent(economy: EconomyArrays) -> Floats:
    return sum_by(economy.links.need, quantity(economy), len(economy.needs.baseline))


TRANSIT = Rule(
    state=[
        Array("transit", Per.NEED, _on_the_way, ring=True),  # What arrives in each step ahead.
        Array("sent", Per.NEED, _sent),
        Array("sold", Per.SELLER, sales, totalled=True),
    ],
    holds=Shortcut.ALL,
)


def lengthened(ring: Floats, rows: int, step: int) -> Floats:
    """The ring with at least that many rows, at the start of `step`."""
    if rows <= len(ring):
        return ring
    longer, steps = np.zeros((rows, ring.shape[1])), np.arange(step, step + len(ring))
    longer[steps % rows] = ring[steps % len(ring)]
    return longer


@kernel
def _leave(
    need: Ints,
    seller: Ints,
    amounts: Floats,
    lead: Floats,
    now: Floats,
    next: Floats,
    sent: Floats,
    sold: Floats,
    slow: Ints,
) -> int:
    """Book all shipments, and deliver those that take under a step. The rest are listed, which spares a branch."""
    count = 0
    for shipment in range(len(amounts)):
        amount, row, steps = amounts[shipment], at(need[shipment]), lead[shipment]
        sent[row] += amount
        sold[at(seller[shipment])] += amount
        slow[at(count)] = shipment
        count += steps >= 1
        amount *= steps < 1
        now[row] += amount - amount * steps
        next[row] += amount * steps
    return count


@kernel
def _travel(need: Ints, amounts: Floats, lead: Floats, slow: Ints, now: int, ring: Floats) -> None:
    rows = len(ring)
    for shipment in slow:
        amount, column = amounts[at(shipment)], at(need[at(shipment)])
        steps = min(lead[at(shipment)], rows - 1)
        late, row = amount * (steps - int(steps)), now + int(steps)
        ring[at(row - rows * (row >= rows)), column] += amount - late
        ring[at(row + 1 - rows * (row + 1 >= rows)), column] += late


def put_on_the_way(now: Step, batch: Shipments, sold: Floats) -> None:
    """It adds the batch to `sold`, by seller."""
    state, step, slow = now.state, now.number, np.empty(len(batch.amount), np.int32)
    this, following = state.transit[step % len(state.transit)], state.transit[(step + 1) % len(state.transit)]
    slow = slow[: _leave(batch.need, batch.seller, batch.amount, batch.lead, this, following, state.sent, sold, slow)]
    if len(slow):
        state.transit = lengthened(state.transit, _rows_needed(now.economy, batch.lead[slow].max()), step)
        _travel(batch.need, batch.amount, batch.lead, slow, step % len(state.transit), state.transit)


@TRANSIT.phase
def dispatch(now: Step) -> None:
    state = now.state
    state.sold = now.economy.resting_sales.copy()
    state.sent.fill(0.0)
    for batch in now.shipments:
        put_on_the_way(now, batch, state.sold)


@TRANSIT.phase
def clear_arrivals(now: Step) -> None:
    now.state.transit[now.number % len(now.state.transit)] = 0.0
