"""Choosing among the ways of a trip.

At baseline a trip takes the cheapest of its own ways. Another costs it a switch, and no less than its own did, since
its shipper had reasons not to use it. So a disruption never makes a trip cheaper.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphsim.arrays import Floats, Ints
from graphsim.routing.cargo import distinct_trips
from graphsim.routing.groups import Groups
from graphsim.routing.routes import NO_ROUTE, Forest, Routes, Trips
from graphsim.routing.ways import Ways

LegTotals = Callable[[Ints, Ints], Floats]
"""From cases, such as closures, and rows of `Choices.legs` to the totals of those legs in those cases."""


class Chosen(NamedTuple):
    way: Ints
    """-1 for none."""
    totals: Floats


def _firsts(groups: Ints) -> Ints:
    return np.flatnonzero(np.diff(groups, prepend=-1))


class Choices:
    """The ways of some trips that have a route at baseline. Each trip's start with its usual one."""

    def __init__(self, trip_count: int, ways: Ways, intact_routes: Callable[[Trips], Routes]) -> None:
        trips, leg = distinct_trips(Trips(*ways.legs.reshape(-1, 3).T))
        self.legs = intact_routes(trips)
        leg = leg.reshape(ways.legs.shape[:2])
        leg = leg[:, leg.any(axis=0)]
        cost = self.legs.cost[leg].sum(axis=1)
        has_own = np.bincount(ways.trip[ways.own & np.isfinite(cost)], minlength=trip_count) > 0
        order = np.lexsort((cost, ~ways.own, ways.trip))
        order = order[np.isfinite(cost[order]) & has_own[ways.trip[order]]]
        trip, cost = ways.trip[order], cost[order]
        self._leg = leg[order]
        self._ways = Groups.of(trip, np.arange(len(trip)), trip_count)
        self._usual = np.where(has_own, self._ways.first[:-1], -1)
        usual_cost = cost[self._usual[trip]]
        self._surcharge = ways.switch[order]
        self._surcharge[:, 0] += np.maximum(0.0, usual_cost - cost)
        self._least = np.maximum(cost, usual_cost) + ways.switch[order, 0]
        others = np.flatnonzero(self._usual[trip] != self._ways.member)
        self._next_best = np.full(trip_count, np.inf)
        np.minimum.at(self._next_best, trip[others], self._least[others])

    def usual_legs(self, trips: Ints) -> tuple[Ints, Ints]:
        """For each leg of the usual ways, the position of its trip among those given, and the leg."""
        routed = np.flatnonzero(self._usual[trips] >= 0)
        legs = self._leg[self._usual[trips[routed]]]
        position, slot = np.nonzero(legs)
        return routed[position], legs[position, slot]

    def _totals(self, cases: Ints, ways: Ints, of_legs: LegTotals) -> Floats:
        legs = self._leg[ways]
        each = of_legs(np.repeat(cases, legs.shape[1]), legs.ravel())
        totals: Floats = each.reshape(*legs.shape, 4).sum(axis=1)
        totals[:, :2] += self._surcharge[ways]
        totals[np.isinf(totals[:, 0])] = NO_ROUTE
        return totals

    def choose(self, cases: Ints, trips: Ints, of_legs: LegTotals) -> Chosen:
        """The best way of each trip in its case. Of equal ones it is the usual, or else that of the cheapest haul."""
        way, totals = self._usual[trips], np.tile(NO_ROUTE, (len(trips), 1))
        routed = np.flatnonzero(way >= 0)
        totals[routed] = self._totals(cases[routed], way[routed], of_legs)
        beatable = np.flatnonzero(totals[:, 0] > self._next_best[trips])
        position, rival = self._ways.pairs(trips[beatable])
        row = beatable[position]
        hopeful = (self._least[rival] < totals[row, 0]) & (rival != way[row])
        if hopeful.any():
            row, rival = row[hopeful], rival[hopeful]
            offers = self._totals(cases[row], rival, of_legs)
            # In single precision, so that ways which cost a switch and no more are equal.
            order = np.lexsort((offers[:, 0].astype(np.float32), row))
            best = order[_firsts(row[order])]
            best = best[offers[best, 0] < totals[row[best], 0]]
            way[row[best]], totals[row[best]] = rival[best], offers[best]
        return Chosen(np.where(np.isfinite(totals[:, 0]), way, -1), totals)

    def forests(self, way: Ints, legs: Routes) -> tuple[Forest, ...]:
        """The routes of the chosen ways, from those of their legs."""
        routed = np.flatnonzero(way >= 0)
        return tuple(forest for slot in self._leg[way[routed]].T for forest in legs.copies(slot, routed))
