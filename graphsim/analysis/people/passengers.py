"""Passengers' detours and lost trips, from counts of traffic.

Counts do not say where trips begin and end. So a trip is taken to run from one end of a closed section to the other.
Where closures follow each other, so that the junctions between them cannot be reached, the vehicles that the counts
allow to pass them all make one trip, and are not counted at each.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from graphsim.arrays import Flags, Floats, Ints, sum_by
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork, arcs_of_edges
from graphsim.routing.condition import Condition
from graphsim.routing.groups import Groups
from graphsim.settings.transport import Passengers

PASSENGER_FIGURES = ("passenger_loss", "trips_detoured", "trips_cut_off", "passenger_hours")
_ROUNDING = 1e-9


class DailyLoss(NamedTuple):
    """Trips are those of people."""

    figures: Floats
    """The `PASSENGER_FIGURES`, with the loss in the model's money."""
    by_edge: Floats
    """The loss, with that of each trip shared equally between the disrupted edges on its way."""


def has_traffic(network: TransportNetwork) -> bool:
    return "daily_traffic" in network.edges and bool((network.edges["daily_traffic"] > 0).any())


class Traffic:
    """The counted vehicles on a network. Each direction of an edge is an arc, with half of a two-way count."""

    def __init__(self, network: TransportNetwork, stops: Ints, settings: Passengers, money_unit: float) -> None:
        edges, self._settings, self._money_unit = network.edges, settings, money_unit
        self._node_count, self._edge_count = len(network.nodes), len(edges)
        counts = edges["daily_traffic"].to_numpy(np.float64)
        usable = edges["mode"].isin(edges["mode"][counts > 0]).to_numpy() & np.isin(network.role, ("line", "bypass"))
        edge, ends = arcs_of_edges(edges)
        order = np.lexsort((ends[:, 1], ends[:, 0]))
        order = order[usable[edge[order]]]
        self._edge, self._tail, self._head = edge[order], ends[order, 0], ends[order, 1]
        self._vehicles = (settings.share * counts / np.where(edges["oneway"], 1, 2))[self._edge]
        self._hours, self._km = (edges[name].to_numpy()[self._edge] for name in ("hours", "km"))
        self._pairs, self._first = np.unique(self._tail * self._node_count + self._head, return_index=True)
        self._usual = self._costs(np.ones(len(self._edge)))
        self._usual_graph = self._graph(self._usual)
        self._component = connected_components(self._usual_graph, connection="weak")[1]
        main = np.flatnonzero(network.role[self._edge] == "line")
        self._leaving, self._entering = (
            Groups.of(end[main], main, self._node_count) for end in (self._tail, self._head)
        )
        neighbours = np.unique(np.sort(np.column_stack([self._tail, self._head])[main], axis=1), axis=0)
        self._is_junction = np.bincount(neighbours.ravel(), minlength=self._node_count) != 2
        self._is_junction[np.r_[stops[stops >= 0], edges["target"][network.is_connector]]] = True

    @classmethod
    def of(cls, subject: BuiltModel | TransportNetwork) -> "Traffic | None":
        """None where there are no counts."""
        if isinstance(subject, TransportNetwork):
            return cls(subject, np.zeros(0, np.int64), subject.passengers, 1.0) if has_traffic(subject) else None
        if not has_traffic(subject.transport):
            return None
        stops, settings = subject.suppliers.agents["node"].to_numpy(), subject.settings.transport.passengers
        return cls(subject.transport, stops, settings, subject.suppliers.money_unit)

    def _costs(self, speed: Floats) -> Floats:
        """USD for a vehicle on each arc."""
        people = self._settings
        hours = np.divide(self._hours, speed, out=np.full(len(speed), np.inf), where=speed > 0)
        return np.asarray(hours * people.per_vehicle * people.usd_per_hour + self._km * people.usd_per_km + _ROUNDING)

    def _graph(self, costs: Floats) -> csr_array:
        cheapest = np.minimum.reduceat(costs, self._first)
        is_open = np.isfinite(cheapest)
        ends = np.divmod(self._pairs[is_open], self._node_count)
        return csr_array((cheapest[is_open], ends), shape=(self._node_count, self._node_count))

    def _stranded(self, graph: csr_array) -> Flags:
        """The nodes that are no longer joined to the longest piece of their part of the network."""
        piece = connected_components(graph, connection="weak")[1]
        km = sum_by(piece[self._tail], self._km * (piece[self._tail] == piece[self._head]), piece.max() + 1)[piece]
        longest = np.empty(self._component.max() + 1, np.int64)
        longest[self._component[np.argsort(km, kind="stable")]] = piece[np.argsort(km, kind="stable")]
        return np.asarray(piece != longest[self._component])

    def _onward(self, arc: int, forward: bool) -> tuple[int, list[int]]:
        """The node at one end of an arc, and the arcs that go on from there without turning back."""
        near, far, arcs = (
            (self._tail, self._head, self._leaving) if forward else (self._head, self._tail, self._entering)
        )
        node = int(far[arc])
        return node, [
            one for one in arcs.member[arcs.first[node] : arcs.first[node + 1]].tolist() if far[one] != near[arc]
        ]

    def _trips(self, disrupted: Flags, graph: csr_array) -> Iterator[tuple[list[int], float]]:
        """The arcs from the first to the last disrupted one of each trip, and its vehicles; the busiest first."""
        left = self._vehicles.copy()
        waiting = set(np.flatnonzero(disrupted & (left > 0)).tolist())
        stranded = cache(lambda: self._stranded(graph))
        usual = cache(lambda node, out: dijkstra(self._usual_graph if out else self._usual_graph.T, indices=node))

        def extended(path: list[int], forward: bool) -> list[int]:
            """`path` runs in the direction in which it is extended."""
            start = self._tail[path[0]] if forward else self._head[path[0]]
            far, cost, kept = self._head if forward else self._tail, self._usual[path].sum(), len(path)
            while True:
                node, arcs = self._onward(path[-1], forward)
                arcs = [arc for arc in arcs if left[arc] != 0 and arc not in path]
                if self._is_junction[node]:
                    if waiting.issubset(path) or not stranded()[node]:
                        break
                    # Nobody would drive a way that is longer than need be.
                    least = usual(int(start), forward)
                    arcs = [arc for arc in arcs if cost + self._usual[arc] <= least[far[arc]] * (1 + _ROUNDING)]
                if not arcs:
                    break
                path.append(max(arcs, key=lambda arc: (arc in waiting, np.nan_to_num(left[arc]))))
                cost += self._usual[path[-1]]
                kept = len(path) if path[-1] in waiting else kept
            return path[:kept]

        while waiting:
            busiest = max(waiting, key=lambda arc: (left[arc], -arc))
            path = extended(extended([busiest], True)[::-1], False)[::-1]
            vehicles = float(np.nanmin(left[path]))
            left[path] -= vehicles
            waiting.difference_update(arc for arc in path if left[arc] == 0)
            yield path, vehicles

    def _to_junction(self, path: list[int], costs: Floats, forward: bool) -> list[int]:
        """Drivers learn of a closure in time to turn off before it."""
        while True:
            node, arcs = self._onward(path[-1], forward)
            arcs = [arc for arc in arcs if np.isfinite(costs[arc]) and arc not in path]
            if self._is_junction[node] or not arcs:
                return path
            path = [*path, arcs[0]]

    def _hours_to(self, node: int, before: Ints, costs: Floats, speed: Floats) -> float:
        hours, stops = 0.0, np.append(self._first, len(costs))
        while before[node] >= 0:
            pair = np.searchsorted(self._pairs, int(before[node]) * self._node_count + node)
            arc = stops[pair] + costs[stops[pair] : stops[pair + 1]].argmin()
            hours += self._hours[arc] / speed[arc]
            node = int(before[node])
        return hours

    def daily_loss(self, condition: Condition) -> DailyLoss:
        speed = np.ones(self._edge_count)
        speed[condition.edges] = condition.speed
        speed = speed[self._edge]
        people, figures, by_edge = self._settings, np.zeros(len(PASSENGER_FIGURES)), np.zeros(self._edge_count)
        if not (self._vehicles[speed < 1] > 0).any():
            return DailyLoss(figures, by_edge)
        costs, most = self._costs(speed), people.usd_per_lost_trip * people.per_vehicle
        graph = self._graph(costs)
        for path, vehicles in self._trips(speed < 1, graph):
            disrupted = self._edge[[arc for arc in path if speed[arc] < 1]]
            path = self._to_junction(self._to_junction(path, costs, True)[::-1], costs, False)[::-1]
            usual, end, trips = self._usual[path].sum(), int(self._head[path[-1]]), vehicles * people.per_vehicle
            least, before = dijkstra(graph, indices=self._tail[path[0]], limit=usual + most, return_predecessors=True)
            loss = vehicles * np.clip(least[end] - usual, 0.0, most) / self._money_unit
            if np.isinf(least[end]):
                figures += loss, 0.0, trips, 0.0
            else:
                hours = max(0.0, self._hours_to(end, before, costs, speed) - self._hours[path].sum())
                figures += loss, trips * (least[end] < costs[path].sum() * (1 - _ROUNDING)), 0.0, trips * hours
            np.add.at(by_edge, disrupted, loss / len(disrupted))
        return DailyLoss(figures, by_edge)
