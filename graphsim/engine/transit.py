"""Goods on their way. With a lead of L steps, 1 - frac(L) of them arrive after floor(L), and the rest a step later."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, Ints, kernel, sum_by


class Arrivals(NamedTuple):
    """For each route, the rows of the ring in which goods sent now arrive, and the share that takes the later."""

    early: Ints
    late: Ints
    late_share: Floats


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


@kernel
def _arrivals(lead: Floats, rows: int, now: int, arrivals: Arrivals) -> None:
    for route in range(len(lead)):
        steps = min(lead[route], rows - 1)
        early = now + int(steps)
        early -= rows * (early >= rows)
        arrivals.early[route], arrivals.late[route] = early, early + 1 if early + 1 < rows else 0
        arrivals.late_share[route] = steps - int(steps)


@kernel
def _dispatch(
    need: Ints, vendor: Ints, route: Ints, amount: Floats, when: Arrivals, ring: Floats, gap: Floats, sold: Floats
) -> None:
    for shipment in range(len(amount)):
        goods, buyer, way = amount[shipment], need[shipment], route[shipment]
        late = goods * when.late_share[way]
        ring[when.early[way], buyer] += goods - late
        ring[when.late[way], buyer] += late
        gap[buyer] -= goods
        sold[vendor[shipment]] += goods


def dispatch(
    need: Ints,
    vendor: Ints,
    route: Ints,
    amount: Floats,
    lead: Floats,
    step: int,
    ring: Floats,
    gap: Floats,
    sold: Floats,
) -> None:
    """Put shipments on their way, and add them to what each vendor has `sold`."""
    early, late = np.empty((2, len(lead)), np.int32)
    when = Arrivals(early, late, np.empty(len(lead)))
    _arrivals(lead, len(ring), step % len(ring), when)
    _dispatch(need, vendor, route, amount, when, ring, gap, sold)
