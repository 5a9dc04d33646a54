"""Who is served when a firm cannot fill its orders."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.layout import ROUNDING, Layout, Links
from graphsim.arrays import Floats, at, kernel, ratio, sum_by


class Fills(NamedTuple):
    """The share of its orders that each vendor had the goods for."""

    overall: Floats
    households: Floats
    others: Floats


def _fill(stock: Floats, demand: Floats, vendor_count: int) -> Floats:
    fill = np.ones(vendor_count)  # Imports are sold without limit.
    fill[: len(stock)] = np.where(stock >= demand * (1 - ROUNDING), 1.0, ratio(stock, demand, 1.0))
    return fill


@kernel
def _send(links: Links, due: Floats, fill: Floats, dearest: Floats, extra_cost: Floats, sent: Floats) -> None:
    for link in range(len(due)):
        vendor = at(links.vendor[link])
        sent[link] = due[link] * fill[vendor] * (extra_cost[at(links.lane[link])] <= dearest[vendor])


def send(layout: Layout, finished: Floats, demand: Floats, due: Floats, extra_cost: Floats, sent: Floats) -> Fills:
    """Fill `sent` with what leaves on each link, given each lane's extra USD a ton."""
    links, dearest = layout.links, layout.vendors.dearest
    fill = _fill(finished, demand, len(dearest))
    if layout.behaviour.rationing == "proportional":
        _send(links, due, fill, dearest, extra_cost, sent)
        return Fills(fill, fill, fill)
    households = layout.household_links
    first = sum_by(links.vendor[households], due[households], len(dearest))[: len(finished)]
    rest = np.where(fill == 1, 1.0, _fill(np.maximum(0.0, finished - first), demand - first, len(dearest)))
    _send(links, due, rest, dearest, extra_cost, sent)
    theirs, served = links.part(households), _fill(finished, first, len(dearest))
    _send(theirs, due[households], served, dearest, extra_cost, sent[households])
    return Fills(fill, served, rest)
