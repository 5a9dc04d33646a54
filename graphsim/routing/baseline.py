"""Fitting the baseline's freight within the stated capacities.

Where an edge is asked for too much, those who would lose most by going round get the room. The rest keep off the edges
that are full, then and in every disruption, and choose again.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, kernel
from graphsim.routing.numbering import ProfileNumbers
from graphsim.routing.parts import Parts
from graphsim.routing.routes import Routes, Trips

ROUNDING = 1e-9
_ATTEMPTS = 4


class Fitted(NamedTuple):
    parts: Parts
    """Of the lanes. Those that found no room keep their own trip."""
    without_room: Floats
    """The share of each lane that found none."""


@kernel
def _admit(order: Ints, first: Ints, edges: Ints, tons: Floats, left: Floats, share: Floats) -> None:
    for route in order:
        fits = tons[route]
        for edge in edges[first[route] : first[route + 1]]:
            fits = min(fits, left[edge])
        for edge in edges[first[route] : first[route + 1]]:
            left[edge] -= fits
        share[route] = fits / tons[route] if fits < tons[route] * (1 - ROUNDING / 10) else 1.0


class CapacityFit:
    """`route` knows every profile that `numbers` has by the time that it is called."""

    def __init__(self, capacity: Floats, numbers: ProfileNumbers, route: Callable[[Trips], Routes]) -> None:
        self._capacity, self._numbers, self._route = capacity, numbers, route

    def of(self, lanes: Routes, tons: Floats) -> Fitted:
        """A lane that is left without room goes first in the next attempt, since others may have had another way."""
        urgency = np.zeros(len(lanes))
        attempts = []
        for _ in range(_ATTEMPTS):
            attempts.append(fitted := self._attempt(lanes, tons, urgency))
            if not fitted.without_room.any():
                break
            urgency += fitted.without_room > 0
        return min(attempts, key=lambda fitted: fitted.without_room @ tons)

    def _keeping_off(self, trips: Trips, edges: Flags) -> Trips:
        barred = tuple(np.flatnonzero(edges).tolist())
        return trips._replace(
            profile=self._numbers.varied(trips.profile, 0, lambda own, _: replace(own, barred=barred))
        )

    def _attempt(self, lanes: Routes, lane_tons: Floats, urgency: Floats) -> Fitted:
        left, edge_count = self._capacity.copy(), len(self._capacity)
        waiting, routes, placed = Parts.entire(lanes.trips), lanes, []
        full, without_room = np.zeros(edge_count, np.bool_), np.zeros(len(lanes))
        while len(waiting.whole):
            stranded = np.isinf(routes.cost)
            without_room[waiting.whole[stranded]] = waiting.share[stranded]
            tons = lane_tons[waiting.whole] * waiting.share
            asked = routes.loads(tons, edge_count)
            over = asked > left + self._capacity * (ROUNDING / 10)
            share = self._shares(routes, tons, urgency[waiting.whole], over, left, full)
            left = np.maximum(0.0, left - routes.loads(tons * share, edge_count))
            # Room for a sliver of what is asked is given to nobody, and would be offered for ever.
            full |= over & (left <= np.maximum(self._capacity, asked) * ROUNDING)
            placed.append(waiting._replace(share=waiting.share * share).take(np.flatnonzero((share > 0) & ~stranded)))
            waiting = waiting._replace(share=waiting.share * (1 - share)).take(np.flatnonzero(share < 1))
            waiting = waiting._replace(trips=self._keeping_off(waiting.trips, full))
            routes = self._route(waiting.trips)
        placed.append(Parts.entire(lanes.trips)._replace(share=without_room).take(np.flatnonzero(without_room)))
        return Fitted(Parts.joined(placed), without_room)

    def _shares(self, routes: Routes, tons: Floats, urgency: Floats, over: Flags, left: Floats, full: Flags) -> Floats:
        """The share of each route's tons that gets room."""
        asking = routes.least(np.where(over, 0.0, 1.0)) == 0
        rows, share = np.flatnonzero(asking), np.ones(len(routes))
        regret = self._route(self._keeping_off(routes.trips.take(rows), over | full)).cost - routes.cost[rows]
        first, edges = routes.edge_lists(len(left), asking)
        order = rows[np.lexsort((-regret.astype(np.float32), -urgency[rows]))]
        _admit(order, first, edges, tons, np.where(over, left, np.inf), share)
        return np.where(share > ROUNDING / 10, share, 0.0)
