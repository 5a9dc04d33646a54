"""The detours around each of many closures, one at a time.

A closure changes an origin's tree of shortest paths only below the closed edges, so only that part is searched again.
"""

from typing import NamedTuple

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, at, inlined, kernel, ranges
from graphsim.routing.router import NO_ROUTE, Router, winners
from graphsim.routing.shortest import Arcs, Heap, Tree, push, search, spread, workspace


class Groups(NamedTuple):
    """Group g is `member[first[g]:first[g + 1]]`."""

    first: Ints
    member: Ints

    @classmethod
    def of(cls, group: Ints, member: Ints, count: int) -> "Groups":
        order = np.argsort(group, kind="stable")
        return cls(np.searchsorted(group[order], np.arange(count + 1)), member[order].astype(np.int64))

    def pairs(self, groups: Ints) -> tuple[Ints, Ints]:
        """For each member of the given groups, the position of its group among them, and the member."""
        sizes = self.first[groups + 1] - self.first[groups]
        return np.repeat(np.arange(len(groups)), sizes), self.member[ranges(self.first[groups], sizes)]


class Detours(NamedTuple):
    """A row for each closure and trip that meets it."""

    closure: Ints
    trip: Ints
    totals: Floats


class _Intact(NamedTuple):
    """One origin's tree. The nodes below v, with v, are `order[place[v]:place[v] + size[v]]`."""

    tree: Tree
    weight: Floats
    order: Ints
    place: Ints
    size: Ints
    along: Floats
    """The totals from the origin to each node."""


class _Scratch(NamedTuple):
    """`tree` and `weight` equal the intact ones between closures, and the flags are all false."""

    tree: Tree
    weight: Floats
    heap: Heap
    lost: Flags
    wanted: Flags
    region: Ints
    stack: Ints
    along: Floats


@kernel
def _number(arcs: Arcs, terms: Floats, origin: int, intact: _Intact, stack: Ints) -> None:
    stack[0], top, count = origin, 1, 0
    for column in range(4):
        intact.along[origin, column] = 0.0
    while top:
        top -= 1
        node = stack[top]
        intact.order[count], intact.place[node], intact.size[node] = node, count, 1
        count += 1
        for arc in range(arcs.first[node], arcs.first[node + 1]):
            head = arcs.head[arc]
            if intact.tree.arc[head] == arc:
                for column in range(4):
                    intact.along[head, column] = intact.along[node, column] + terms[arcs.edge[arc], column]
                stack[top] = head
                top += 1
    for position in range(count - 1, 0, -1):
        node = intact.order[position]
        intact.size[arcs.tail[intact.tree.arc[node]]] += intact.size[node]


@kernel
def _meet(arcs: Arcs, tree: Tree, ends: Ints, trips: Ints, of_edge: Groups, seen: Ints, keys: Ints) -> int:
    """Count the closures on the way to the ends of these `trips`, and list as many as fit in `keys`."""
    count = 0
    for trip in trips:
        arc = tree.arc[ends[trip]]
        while arc >= 0:
            for closure in of_edge.member[of_edge.first[arcs.edge[arc]] : of_edge.first[arcs.edge[arc] + 1]]:
                if seen[closure] != trip:
                    seen[closure] = trip
                    if count < len(keys):
                        keys[count] = closure * len(ends) + trip
                    count += 1
            arc = tree.arc[arcs.tail[arc]]
    return count


@inlined
def _cut(arcs: Arcs, closed: Ints, intact: _Intact, work: _Scratch) -> int:
    """Close arcs, and list the nodes below them as the region that is lost."""
    count = 0
    for arc in closed:
        work.weight[arc], head = np.inf, arcs.head[arc]
        if intact.tree.arc[head] == arc and not work.lost[head]:
            for node in intact.order[intact.place[head] : intact.place[head] + intact.size[head]]:
                if not work.lost[node]:
                    work.lost[node], work.region[count] = True, node
                    count += 1
    return count


@inlined
def _search_region(arcs: Arcs, entering: Groups, count: int, left: int, work: _Scratch) -> None:
    size = 0
    for node in work.region[:count]:
        best, way = np.inf, -1
        for position in range(at(entering.first[at(node)]), at(entering.first[at(node + 1)])):
            arc = entering.member[position]
            tail = at(arcs.tail[at(arc)])
            if not work.lost[tail] and work.tree.distance[tail] + work.weight[at(arc)] < best:
                best, way = work.tree.distance[tail] + work.weight[at(arc)], arc
        work.tree.distance[at(node)], work.tree.arc[at(node)] = best, way
        if way >= 0:
            size = push(work.heap, size, best, node)
    spread(arcs, work.weight, work.tree, work.heap, size, work.wanted, left)


@inlined
def _add_up(arcs: Arcs, terms: Floats, end: int, work: _Scratch) -> None:
    """Bring the totals along the new way to `end` up to date. Its nodes are then no longer lost."""
    node, top = end, 0
    while work.lost[node]:
        work.stack[top], work.lost[node] = node, False
        node, top = arcs.tail[work.tree.arc[node]], top + 1
    for position in range(top - 1, -1, -1):
        arc = work.tree.arc[work.stack[position]]
        for column in range(4):
            work.along[arcs.head[arc], column] = work.along[arcs.tail[arc], column] + terms[arcs.edge[arc], column]


@kernel
def _repair(
    arcs: Arcs, entering: Groups, closed: Groups, terms: Floats, intact: _Intact, work: _Scratch, asked: Detours
) -> None:
    """Fill the totals to the end nodes in `asked.trip`, which are sorted by closure. Without a way they are left."""
    start = 0
    while start < len(asked.closure):
        closure, stop, left = asked.closure[start], start, 0
        shut = closed.member[closed.first[closure] : closed.first[closure + 1]]
        count = _cut(arcs, shut, intact, work)
        while stop < len(asked.closure) and asked.closure[stop] == closure:
            work.wanted[asked.trip[stop]] = work.lost[asked.trip[stop]]
            left, stop = left + work.lost[asked.trip[stop]], stop + 1
        if left:
            _search_region(arcs, entering, count, left, work)
        for row in range(start, stop):
            end = asked.trip[row]
            work.wanted[end] = False
            if work.tree.arc[end] >= 0:
                _add_up(arcs, terms, end, work)
                for column in range(4):
                    asked.totals[row, column] = work.along[end, column]
        for node in work.region[:count]:
            if not work.lost[node]:
                for column in range(4):
                    work.along[node, column] = intact.along[node, column]
            work.tree.distance[node], work.tree.arc[node] = intact.tree.distance[node], intact.tree.arc[node]
            work.lost[node] = False
        for arc in shut:
            work.weight[arc] = intact.weight[arc]
        start = stop


class DetourFinder:
    """For closures that each shut a group of edges. It gives the routes that the router would, to the bit."""

    def __init__(self, router: Router, closures: Groups) -> None:
        self._router, self._arcs, self._terms = router, router.weights.arcs, router.weights.terms()
        self._count = len(closures.first) - 1
        every_arc = np.arange(len(self._arcs.head))
        closure, edge = closures.pairs(np.arange(self._count))
        self._of_edge = Groups.of(edge, closure, router.edge_count)
        member, arc = Groups.of(self._arcs.edge, every_arc, router.edge_count).pairs(edge)
        self._closed = Groups.of(closure[member], arc, self._count)
        self._entering = Groups.of(self._arcs.head, every_arc, len(self._arcs.passing))
        self._weights = [
            [router.weights.of_arcs(profile, criterion) for criterion in profile.criteria]
            for profile in router.profiles
        ]

    def _intact(self, origin: int, weight: Floats) -> _Intact:
        tree, heap = workspace(self._arcs)
        nodes = len(tree.arc)
        search(self._arcs, weight, origin, np.zeros(nodes, np.bool_), -1, tree, heap)
        order, place, size, stack = np.empty((4, nodes), np.int32)
        intact = _Intact(tree, weight, order, place, size, np.empty((nodes, 4)))
        _number(self._arcs, self._terms, origin, intact, stack)
        return intact

    def _met(self, tree: Tree, ends: Ints, trips: Ints) -> Ints:
        keys = np.empty(0, np.int64)
        for _ in range(2):  # To count, then to list.
            count = _meet(self._arcs, tree, ends, trips, self._of_edge, np.full(self._count, -1), keys)
            keys = keys if count == len(keys) else np.empty(count, np.int64)
        return keys

    def _repaired(self, intact: _Intact, closure: Ints, end: Ints) -> Floats:
        nodes = len(intact.place)
        tree, heap = Tree(intact.tree.distance.copy(), intact.tree.arc.copy()), workspace(self._arcs)[1]
        (lost, wanted), (region, stack) = np.zeros((2, nodes), np.bool_), np.empty((2, nodes), np.int32)
        work = _Scratch(tree, intact.weight.copy(), heap, lost, wanted, region, stack, intact.along.copy())
        asked = Detours(closure, end, np.tile(NO_ROUTE, (len(end), 1)))
        _repair(self._arcs, self._entering, self._closed, self._terms, intact, work, asked)
        return asked.totals

    def from_origin(self, profile: int, origin: int, ends: Ints) -> Detours:
        """The detours of the trips to the distinct nodes `ends`, each of which has a route and is not the origin."""
        trees = [self._intact(origin, weight) for weight in self._weights[profile]]
        best, _ = winners(self._router.profiles[profile], np.stack([intact.along[ends] for intact in trees]))
        met = [self._met(intact.tree, ends, np.flatnonzero(best == rank)) for rank, intact in enumerate(trees)]
        closure, trip = np.divmod(np.sort(np.concatenate(met)), len(ends))
        candidates = np.stack([self._repaired(intact, closure, ends[trip]) for intact in trees])
        return Detours(closure, trip, winners(self._router.profiles[profile], candidates)[1])
