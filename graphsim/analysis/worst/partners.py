"""Which elements stand in for each other. These are the sets that cost more than their parts."""

import heapq
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphsim.analysis.sweep.screening import closed_edges, lane_goods
from graphsim.analysis.worst.costs import Failing, Members
from graphsim.arrays import Floats, Ints, ratio, sum_by
from graphsim.routing.condition import INTACT
from graphsim.routing.groups import Groups
from graphsim.routing.shortest import arcs_of, search, workspace
from graphsim.rules.capacity import lane_tons


def _most_on(edges: Groups, per_edge: Floats) -> Floats:
    most = np.zeros(len(edges.first) - 1)
    element, edge = edges.pairs(np.arange(len(most)))
    np.maximum.at(most, element, per_edge[edge])
    return most


def firm_sales(failing: Failing) -> tuple[Ints, Floats, Floats]:
    """For each element of firms: the product of the first, its sales a step, and their share of that product's."""
    economy, elements = failing.evaluator.setup().economy, failing.elements
    products = economy.built.suppliers.firms["sector"].factorize()[0]
    sales = economy.sellers.sales[: len(products)]
    element, firm = elements.pairs(np.arange(len(elements.first) - 1))
    product = products[elements.member[elements.first[:-1]]]
    own = sum_by(element, sales[firm], len(product))
    return product, own, ratio(own, sum_by(products, sales, 0)[product], 0.0)


def stand_ins(failing: Failing, members: Members) -> Floats:
    """The goods a step that turn to each element when these fail; for firms, the sales of their competitors."""
    economy, sweep = failing.evaluator.setup().economy, failing.sweep
    if sweep.of == "firms":
        product, sales, _ = firm_sales(failing)
        return sales * np.isin(product, product[list(members)])
    built, goods = economy.built, economy.derived(lane_goods)
    edges = closed_edges(built, sweep.of, failing.elements)
    closed = INTACT.closing(np.unique(edges.pairs(np.array(members))[1]))
    loads = [
        routes.loads(goods, built.router.edge_count)
        for routes in (built.lanes, built.router.rerouted(built.lanes, closed))
    ]
    return _most_on(edges, loads[1] - loads[0])


class _Map:
    """The network for one search after another, with some edges left out for good."""

    def __init__(self, failing: Failing, usable: Ints, through_places: bool) -> None:
        built = failing.evaluator.built
        weights, edges = built.router.weights, built.transport.edges
        through = weights.arcs.through | through_places
        self._arcs = arcs_of(weights.source, weights.target, edges["oneway"].to_numpy(np.bool_), through)
        self._cost = np.where(
            np.isin(self._arcs.edge, usable), edges["cost"].to_numpy()[self._arcs.edge] + 1e-9, np.inf
        )
        self._of_edge = Groups.of(self._arcs.edge, np.arange(len(self._cost)), len(edges))
        self._elements = failing.elements
        self._shut: dict[int, Ints] = {}
        self._tree, self._heap = workspace(self._arcs)
        self._wanted = np.zeros(len(through), np.bool_)

    def arcs_of(self, element: int) -> Ints:
        if element not in self._shut:
            self._shut[element] = self._of_edge.pairs(self._elements.pairs(np.array([element]))[1])[1]
        return self._shut[element]

    def cost(self, start: int, end: int, closed: Members) -> float:
        """Of the cheapest way, in USD a ton."""
        weight = self._cost.copy()
        for element in closed:
            weight[self.arcs_of(element)] = np.inf
        self._wanted[end] = True
        search(self._arcs, weight, start, self._wanted, 1, self._tree, self._heap)
        self._wanted[end] = False
        return float(self._tree.distance[end])

    def way(self, start: int, end: int, closed: Members) -> Iterator[int]:
        """Its edges."""
        self.cost(start, end, closed)
        while (arc := self._tree.arc[end]) >= 0:
            yield int(self._arcs.edge[arc])
            end = self._arcs.tail[arc]


class _Branch(NamedTuple):
    """The way round one element, the root, when others are closed too."""

    stake: float
    """What the root's freight would lose beyond what it loses by the root alone."""
    root: int
    closed: Members
    map: int
    start: int
    end: int
    usual: float
    """The cost of the way round the root alone."""


class WaysRound:
    """Closes an element, then one on the way round it, then one on the way round both, and so on.

    All of its freight is taken to go round between its two ends. That overstates the loss, and is quick enough for
    every element of a network, so it says which sets deserve a true costing.
    """

    def __init__(self, failing: Failing, loss_of_stranded: float, width: int) -> None:
        """`loss_of_stranded` is the loss for each unit of goods a step that has no way left."""
        economy, elements = failing.evaluator.setup().economy, failing.elements
        built = economy.built
        self._failing = failing
        self._width = width
        tons, goods = (
            built.lanes.loads(economy.derived(kind), built.router.edge_count) for kind in (lane_tons, lane_goods)
        )
        self._freight = _most_on(elements, tons) * failing.sweep.steps[0] / built.suppliers.money_unit
        self._most = _most_on(elements, goods) * loss_of_stranded
        self._goods = goods
        self._element = np.full(built.router.edge_count, -1)
        element, edge = elements.pairs(np.arange(len(self._most)))
        self._element[edge] = element
        self._maps: list[_Map] = []
        self._numbers: dict[tuple[int | None, bool], int] = {}
        roots = np.argsort(-self._most, kind="stable")[: min(width, np.count_nonzero(self._most))]
        self._branches = [branch for root in roots.tolist() for branch in self._first_branches(root)]

    def _map(self, mode: int | None, through_places: bool) -> int:
        if (mode, through_places) not in self._numbers:
            modes = self._failing.evaluator.built.router.weights.mode
            self._numbers[mode, through_places] = len(self._maps)
            self._maps.append(_Map(self._failing, np.flatnonzero((modes == mode) | (mode is None)), through_places))
        return self._numbers[mode, through_places]

    def _first_branches(self, root: int) -> Iterator[_Branch]:
        """Freight that passes keeps to its mode. A town's own can also leave by another of its connectors, and
        where its mode has no way round, as at a port, by another mode.
        """
        weights, rows = self._failing.evaluator.built.router.weights, self._failing.rows((root,))
        busiest = rows[self._goods[rows].argmax()]
        streets = {
            frozenset(pair) for pair in zip(weights.source[rows].tolist(), weights.target[rows].tolist(), strict=True)
        }
        ends = sorted(
            node for node, count in Counter(node for street in streets for node in street).items() if count == 1
        )
        if len(ends) != 2:
            ends = [int(weights.source[busiest]), int(weights.target[busiest])]
        mode, found = int(weights.mode[busiest]), False
        for key in (mode, False), (mode, True), (None, True):
            if key[0] is None and found:
                return
            number = self._map(*key)
            chart = self._maps[number]
            start, end = min(ends, ends[::-1], key=lambda pair: chart.cost(pair[0], pair[1], ()))
            if np.isfinite(usual := chart.cost(start, end, (root,))):
                found = True
                yield _Branch(0.0, root, (root,), number, start, end, usual)

    def grow(self) -> dict[Members, float]:
        """Sets of one more element than the last call's, with what each may cost beyond its parts."""
        grown: dict[tuple[int, int, Members], _Branch] = {}
        for branch in self._branches:
            chart, root = self._maps[branch.map], branch.root
            for element in set(self._element[list(chart.way(branch.start, branch.end, branch.closed))].tolist()) - {-1}:
                closed = tuple(sorted({*branch.closed, element}))
                if (branch.map, root, closed) not in grown:
                    extra = chart.cost(branch.start, branch.end, closed) - branch.usual
                    stake = self._most[root] if np.isinf(extra) else min(self._freight[root] * extra, self._most[root])
                    grown[branch.map, root, closed] = branch._replace(stake=float(stake), closed=closed)
        self._branches = heapq.nlargest(self._width, grown.values())
        by_root: dict[tuple[Members, int], float] = {}
        for branch in grown.values():
            by_root[branch.closed, branch.root] = max(by_root.get((branch.closed, branch.root), 0.0), branch.stake)
        stakes: dict[Members, float] = {}
        for (closed, _), stake in by_root.items():
            stakes[closed] = stakes.get(closed, 0.0) + stake
        return stakes
