"""Goods on their way. With a lead of L steps, 1 - frac(L) of them arrive after floor(L), and the rest a step later."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, Ints, at, kernel, sum_by


def rows_needed(lead: Floats, horizon: int) -> int:
    """What arrives after the horizon only has to stay out of the steps before it."""
    return int(min(lead.max(initial=0.0), horizon + 1)) + 2


def baseline_transit(layout: Layout, horizon: int) -> Floats:
    lead, links, needs = layout.lead(layout.lanes.hours), layout.links, len(layout.needs.baseline)
    ring = np.zeros((rows_needed(lead, horizon), needs))
    for step in range(len(ring) - 1):
        ring[step] = sum_by(links.need, links.quantity * np.clip(lead - step, 0, 1)[links.lane], needs)
    return ring


def lengthened(ring: Floats, rows: int, step: int) -> Floats:
    """The ring with at least that many rows, at the start of `step`."""
    if rows <= len(ring):
        return ring
    longer, steps = np.zeros((rows, ring.shape[1])), np.arange(step, step + len(ring))
    longer[steps % rows] = ring[steps % len(ring)]
    return longer


class Shipments(NamedTuple):
    need: Ints
    vendor: Ints
    route: Ints
    amount: Floats


@kernel
def _leave(
    goods: Shipments, lead: Floats, now: Floats, following: Floats, gap: Floats, sold: Floats, slow: Ints
) -> int:
    """Book all shipments, and deliver those that take under a step. The rest are listed, which spares a branch."""
    count = 0
    for shipment in range(len(goods.amount)):
        amount, need, steps = goods.amount[shipment], at(goods.need[shipment]), lead[at(goods.route[shipment])]
        gap[need] -= amount
        sold[at(goods.vendor[shipment])] += amount
        slow[at(count)] = shipment
        count += steps >= 1
        amount *= steps < 1
        now[need] += amount - amount * steps
        following[need] += amount * steps
    return count


@kernel
def _travel(goods: Shipments, slow: Ints, lead: Floats, now: int, ring: Floats) -> None:
    rows = len(ring)
    for shipment in slow:
        amount, need = goods.amount[at(shipment)], at(goods.need[at(shipment)])
        steps = min(lead[at(goods.route[at(shipment)])], rows - 1)
        late, row = amount * (steps - int(steps)), now + int(steps)
        ring[at(row - rows * (row >= rows)), need] += amount - late
        ring[at(row + 1 - rows * (row + 1 >= rows)), need] += late


def dispatch(goods: Shipments, lead: Floats, step: int, ring: Floats, gap: Floats, sold: Floats) -> None:
    """Put shipments on their way, and add them to what each vendor has `sold`. `lead` is by route."""
    now, slow = step % len(ring), np.empty(len(goods.amount), np.int32)
    count = _leave(goods, lead, ring[now], ring[(step + 1) % len(ring)], gap, sold, slow)
    _travel(goods, slow[:count], lead, now, ring)
