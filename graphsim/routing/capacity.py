"""Capacities: overloaded edges and nodes cut shipments pro rata, and what is cut looks for a way around."""

from typing import NamedTuple

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, at, kernel, ratio, sum_by
from graphsim.network.transport import TransportNetwork
from graphsim.routing.condition import Condition
from graphsim.routing.router import Router
from graphsim.routing.routes import Routes
from graphsim.routing.weights import EdgeWeights

# The first rounds avoid all that was ever overloaded, which clears a long narrowed road at once. The last rounds offer
# what is still left the room that remains on edges whose traffic was cut elsewhere.
_ROUNDS_AROUND_OVERLOADED = 6
_ROUNDS_AROUND_FULL = 3
_ROUNDING = 1e-12


class Overflow(NamedTuple):
    """The `share` of the shipments `rows` that goes by `routes`, each on its `route` there."""

    rows: Ints
    share: Floats
    routes: Routes
    route: Ints


class _Cut(NamedTuple):
    """Shipments that look for a way around, with the share of each that is `left`."""

    trip: Ints
    tons: Floats
    dearest: Floats
    left: Floats


@kernel
def _find_willing(cut: _Cut, cost: Floats, rows: Ints, wanted: Floats) -> int:
    count = 0
    for row in range(len(cut.left)):
        if cut.left[row] > 0 and cost[at(cut.trip[row])] <= cut.dearest[row]:
            wanted[at(cut.trip[row])] += cut.tons[row] * cut.left[row]
            rows[count] = row
            count += 1
    return count


@kernel
def _move(cut: _Cut, rows: Ints, admitted: Floats, moved: Floats, trip: Ints) -> None:
    for position, row in enumerate(rows):
        trip[position] = cut.trip[at(row)]
        moved[position] = cut.left[at(row)] * admitted[at(trip[position])]
        cut.left[at(row)] -= moved[position]


_SPARE = 8


@kernel
def _weigh(route: Ints, amount: Floats, kind: Ints, tons_of_kind: Floats, tons: Floats) -> None:
    """Half of all links may be on route 0. Its sum is kept apart, so that each need not wait for the one before."""
    first = 0.0
    for shipment in range(len(route)):
        weight, own = amount[shipment] * tons_of_kind[at(kind[shipment])], route[shipment]
        first += weight * (own == 0)
        tons[at(own + (own == 0) * (len(tons) - 1 - shipment % _SPARE))] += weight
    tons[0] = first


@kernel
def _find_cut(route: Ints, amount: Floats, share: Floats, cut: Ints) -> int:
    count = 0
    for shipment in range(len(cut)):
        cut[at(count)] = shipment
        count += (share[at(route[shipment])] < 1) & (amount[shipment] > 0)
    return count


def route_tons(count: int, route: Ints, amount: Floats, kind: Ints, tons_of_kind: Floats) -> Floats:
    """The tons on each of `count` routes, from shipments whose weight per unit depends on their kind."""
    tons = np.zeros(count + _SPARE)
    _weigh(route, amount, kind, tons_of_kind, tons)
    return tons[:count]


def traffic(routes: Routes, tons: Floats, weights: EdgeWeights) -> Floats:
    """The tons on each edge, followed by the tons that pass, start or end at each node."""
    nodes = len(weights.arcs.passing)
    loads = routes.loads(tons, len(weights.source))
    # Whatever visits a node either enters or starts there, and either leaves or ends there.
    twice = sum_by(weights.source, loads, nodes) + sum_by(weights.target, loads, nodes)
    for end in routes.trips.origin, routes.trips.destination:
        twice += sum_by(end + 1, tons, nodes + 1)[1:]
    return np.concatenate([loads, twice / 2])


def reference_loads(baseline: Floats, kinds: Ints) -> Floats:
    """What a capacity share refers to where none is stated: the baseline load, or the median of its kind if larger."""
    reference = baseline.copy()
    for kind in np.unique(kinds) if baseline.any() else ():
        alike = kinds == kind
        used = (baseline > 0) & (alike if baseline[alike].any() else True)
        reference[alike] = np.maximum(baseline[alike], np.median(baseline[used]))
    return reference


def reference_loads_by_km(baseline: Floats, network: TransportNetwork) -> Floats:
    """The same for edges and then nodes, with a median over the km of lines, which no cut of a line can move."""
    edges, count = network.edges, len(network.edges)
    load, km = baseline[:count], edges["km"].to_numpy() + _ROUNDING
    used = (load > 0) & ~network.is_connector
    modes = np.r_[edges["mode"].to_numpy(object), network.nodes["mode"].to_numpy(object)]
    reference = baseline.copy()
    for mode in set(modes) if used.any() else ():
        alike = used & (modes[:count] == mode)
        rows = np.flatnonzero(alike if alike.any() else used)
        rows = rows[np.argsort(load[rows])]
        median = load[rows[np.searchsorted(np.cumsum(km[rows]), km[rows].sum() * (0.5 - 1e-6))]]
        reference[modes == mode] = np.maximum(baseline[modes == mode], median)
    # A port is built for its own trade.
    ports = np.flatnonzero((network.role == "gate") & (load > 0))
    reference[ports] = load[ports]
    return reference


class Room:
    """The capacity that is left in one step, in tons: of each edge, followed by each node."""

    def __init__(self, router: Router, condition: Condition, capacity: Floats) -> None:
        self._router, self._condition, self._capacity = router, condition, capacity
        self._left = capacity.copy()
        self._overloaded = np.zeros(len(capacity), np.bool_)

    def around_overloaded(self) -> Condition:
        """The network without all that has been overloaded so far."""
        return self._without(self._overloaded)

    def _without(self, blocked: Flags) -> Condition:
        weights, edge_count = self._router.weights, self._router.edge_count
        nodes = blocked[edge_count:]
        edges = blocked[:edge_count] | nodes[weights.source] | nodes[weights.target]
        return self._condition.closing(np.flatnonzero(edges), np.flatnonzero(nodes))

    def _admit(self, routes: Routes, tons: Floats) -> Floats:
        """The share of each route's tons that fits. It is the same for all shippers, so their order cannot matter."""
        weights, edge_count = self._router.weights, self._router.edge_count
        loads = traffic(routes, tons, weights)
        over = loads > self._left * (1 + _ROUNDING)
        share = np.ones(len(routes))
        if over.any():
            self._overloaded |= over
            fits = np.where(over, ratio(self._left, loads, 1.0), 1.0)
            at_nodes = np.r_[fits[edge_count:], 1.0]
            on_edges = np.minimum(fits[:edge_count], np.minimum(at_nodes[weights.source], at_nodes[weights.target]))
            share = np.minimum(routes.least(on_edges), at_nodes[routes.trips.origin])
            loads = traffic(routes, tons * share, weights)
        self._left = np.maximum(0.0, self._left - loads)
        return share

    def fit(self, routes: Routes, route: Ints, amount: Floats, kind: Ints, tons_of_kind: Floats) -> tuple[Floats, Ints]:
        """Send shipments by their routes. Returns the share of each route that fits, and the shipments that are cut."""
        share = self._admit(routes, route_tons(len(routes), route, amount, kind, tons_of_kind))
        cut = np.empty(len(route) if (share < 1).any() else 0, np.int64)
        return share, cut[: _find_cut(route, amount, share, cut)]

    def divert(self, routes: Routes, share: Floats, route: Ints, tons: Floats, dearest: Floats) -> list[Overflow]:
        """Find room for shipments of which `fit` let only a share through, on routes that cost at most `dearest`."""
        overflows = []
        # All the cut routes are asked for, whatever they carry, so that the next step finds the answer in the cache.
        cut_routes = np.flatnonzero(share < 1)
        trips, trip = routes.trips.take(cut_routes), (np.cumsum(share < 1) - 1)[route]
        left = (1 - share)[route]
        cut = _Cut(trip, tons, dearest, left)
        for rounds, only_full in (_ROUNDS_AROUND_OVERLOADED, False), (_ROUNDS_AROUND_FULL, True):
            tried = None
            for _ in range(rounds):
                full = self._overloaded & (self._left <= self._capacity * 1e-9)
                condition = self._without(full) if only_full else self.around_overloaded()
                if not left.any() or condition.key == tried:
                    break
                tried = condition.key
                detours = self._router.routes(trips, condition)
                rows, wanted = np.empty(len(left), np.int64), np.zeros(len(detours))
                rows = rows[: _find_willing(cut, detours.cost.copy(), rows, wanted)]
                if not len(rows):
                    break
                moved, way = np.empty(len(rows)), np.empty(len(rows), np.int32)
                _move(cut, rows, self._admit(detours, wanted), moved, way)
                overflows.append(Overflow(rows, moved, detours, way))
        return overflows
