"""Goods on their way. With a lead of L steps, 1 - frac(L) of them arrive after floor(L), and the rest a step later."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints, at, kernel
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


TRANSIT = Rule(
    state=[
        Array("transit", Per.NEED, _on_the_way, ring=True),  # What arrives in each step ahead.
        Array("unsent", Per.NEED),  # What has been used or wanted, and not sent. Its owners add to it.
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


class _Books(NamedTuple):
    transit: Floats
    unsent: Floats
    sold: Floats


@kernel
def _leave(need: Ints, seller: Ints, amounts: Floats, lead: Floats, now: int, books: _Books) -> None:
    """Those that take a step or more are left to `_travel_far`, since a branch for them doubles the time."""
    this, following = books.transit[now], books.transit[(now + 1) % len(books.transit)]
    for shipment in range(len(amounts)):
        amount, column, steps = amounts[shipment], at(need[shipment]), lead[shipment]
        books.unsent[column] -= amount
        books.sold[at(seller[shipment])] += amount
        amount *= steps < 1
        this[column] += amount - amount * steps
        following[column] += amount * steps


class _Far(NamedTuple):
    """The shipments that take a step or more."""

    shipment: Ints
    need: Ints
    lead: Floats


@kernel
def _travel_far(far: _Far, amounts: Floats, now: int, ring: Floats) -> None:
    rows = len(ring)
    for position in range(len(far.shipment)):
        amount, column = amounts[at(far.shipment[position])], at(far.need[position])
        steps = min(far.lead[position], rows - 1)
        late, row = amount * (steps - int(steps)), now + int(steps)
        ring[at(row - rows * (row >= rows)), column] += amount - late
        ring[at(row + 1 - rows * (row + 1 >= rows)), column] += late


class _FarShipments:
    """Regular shipments keep their leads from step to step."""

    def __init__(self) -> None:
        self._regular: tuple[Floats, _Far] | None = None

    def of(self, batch: Shipments) -> _Far:
        if self._regular and self._regular[0] is batch.lead:
            return self._regular[1]
        rows = np.flatnonzero(batch.lead >= 1)
        far = _Far(rows, batch.need[rows], batch.lead[rows])
        if batch.kind == "regular":
            self._regular = batch.lead, far
        return far


def put_on_the_way(now: Step, batch: Shipments, sold: Floats) -> None:
    """It adds the batch to `sold`, by seller."""
    state, far = now.state, now.kept(_FarShipments).of(batch)
    state.transit = lengthened(state.transit, _rows_needed(now.economy, far.lead.max(initial=0.0)), now.number)
    row = now.number % len(state.transit)
    _leave(batch.need, batch.seller, batch.amount, batch.lead, row, _Books(state.transit, state.unsent, sold))
    if len(far.lead):
        _travel_far(far, batch.amount, row, state.transit)


@TRANSIT.phase
def dispatch(now: Step) -> None:
    state = now.state
    state.sold = now.economy.resting_sales.copy()
    for batch in now.shipments:
        put_on_the_way(now, batch, state.sold)


def take_arrivals(now: Step, needs: slice) -> Floats:
    arriving = now.state.transit[now.number % len(now.state.transit), needs]
    arrived = arriving.copy()
    arriving.fill(0.0)
    return arrived
