"""One origin's tree of shortest paths, mended after each of many closures.

A closure changes the tree only below the closed arcs. A way into that part adds the same to the distance of a node and
of all below it, so the search settles whole branches at once, in the order of what is added.
"""

from typing import NamedTuple

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, at, inlined, kernel
from graphsim.routing.groups import Groups
from graphsim.routing.shortest import Arcs, Heap, Tree, drop_least, push, search, workspace

_LOST, _INTACT = -1, 0


class _Numbered(NamedTuple):
    """Nodes are numbered depth first, so those below v, with v, are v to v + `size[v]`."""

    number: Ints
    """Of each node of the network; -1 out of reach."""
    node: Ints
    size: Ints
    along: Floats
    """The totals from the origin."""


class _Side(NamedTuple):
    """The arcs outside the tree, by the number of one end: those of v are `first[v]` to `first[v + 1]`."""

    first: Ints
    other_end: Ints
    arc: Ints
    slack: Floats
    """How much longer than the tree's the way over it is."""


class _Work(NamedTuple):
    """The flags are false and all nodes are intact between closures."""

    branch: Ints
    """For each number, the branch with which it was settled again."""
    shift: Floats
    """What each branch adds to the totals."""
    cut: Flags
    wanted: Flags
    roots: Ints
    closed: Flags
    heap: Heap


class _Asked(NamedTuple):
    closure: Ints
    end: Ints
    totals: Floats
    latest: Ints
    """For each closure its last row, or -1."""
    earlier: Ints
    """For each row the one before it with the same closure, or -1."""


@kernel
def _number(arcs: Arcs, tree: Tree, terms: Floats, origin: int, numbered: _Numbered, stack: Ints) -> int:
    for node in range(len(numbered.number)):
        numbered.number[node] = -1
    stack[0], top, count = origin, 1, 0
    while top:
        top -= 1
        node = stack[top]
        numbered.number[node], numbered.node[count], numbered.size[count] = count, node, 1
        way = tree.arc[node]
        for column in range(4):
            numbered.along[count, column] = (
                numbered.along[numbered.number[arcs.tail[way]], column] + terms[arcs.edge[way], column]
                if count
                else 0.0
            )
        count += 1
        for arc in range(at(arcs.first[node]), at(arcs.first[node + 1])):
            stack[at(top)] = arcs.head[arc]
            top += tree.arc[at(arcs.head[arc])] == arc
    for number in range(count - 1, 0, -1):
        numbered.size[numbered.number[arcs.tail[tree.arc[numbered.node[number]]]]] += numbered.size[number]
    return count


@kernel
def _list_side(
    arcs: Arcs,
    at_node: Groups,
    other_end: Ints,
    weight: Floats,
    tree: Tree,
    numbered: _Numbered,
    count: int,
    side: _Side,
) -> None:
    size = 0
    for number in range(count):
        side.first[number], node = size, at(numbered.node[number])
        for position in range(at(at_node.first[node]), at(at_node.first[node + 1])):
            arc = at(at_node.member[position])
            tail, head = at(arcs.tail[arc]), at(arcs.head[arc])
            slack = tree.distance[tail] + weight[arc] - tree.distance[head]
            side.other_end[at(size)] = numbered.number[at(other_end[arc])]
            side.arc[at(size)], side.slack[at(size)] = arc, slack
            size += (slack < np.inf) & (tree.arc[head] != arc) & (arcs.through[tail] | (tree.arc[tail] < 0))
    side.first[count] = size


@inlined
def _cut(arcs: Arcs, tree: Tree, shut: Ints, numbered: _Numbered, work: _Work) -> int:
    """Close arcs, and list the tops of the branches that are lost. One may lie within another that follows it."""
    count = 0
    for arc in shut:
        work.closed[arc] = True
        if tree.arc[arcs.head[arc]] == arc:
            root = numbered.number[arcs.head[arc]]
            work.cut[root] = True
            if work.branch[root] == _INTACT:
                work.roots[count] = root
                count += 1
                for number in range(at(root), at(root + numbered.size[root])):
                    work.branch[number] = _LOST
    return count


@inlined
def _ways_in(entering: _Side, numbered: _Numbered, root_count: int, work: _Work) -> int:
    size = 0
    for position, root in enumerate(work.roots[:root_count]):
        covered = False
        for later in work.roots[position + 1 : root_count]:
            covered |= later < root < later + numbered.size[later]
        if not covered:
            for side in range(at(entering.first[root]), at(entering.first[root + numbered.size[root]])):
                if work.branch[at(entering.other_end[side])] == _INTACT and not work.closed[at(entering.arc[side])]:
                    size = push(work.heap, size, entering.slack[side], entering.arc[side])
    return size


@inlined
def _settle(arcs: Arcs, terms: Floats, numbered: _Numbered, leaving: _Side, size: int, left: int, work: _Work) -> None:
    branch = _INTACT
    while size > 0:
        added, arc = work.heap.key[0], work.heap.node[0]
        size = drop_least(work.heap, size)
        tail, top = numbered.number[arcs.tail[arc]], numbered.number[arcs.head[arc]]
        if work.branch[top] != _LOST:
            continue
        branch += 1
        for column in range(4):
            reached = numbered.along[tail, column] + work.shift[work.branch[tail], column]
            work.shift[branch, column] = reached + terms[arcs.edge[arc], column] - numbered.along[top, column]
        number, stop = top, top + numbered.size[top]
        while number < stop:
            if work.branch[at(number)] != _LOST or (work.cut[at(number)] and number != top):
                number += numbered.size[at(number)]
            else:
                work.branch[at(number)] = branch
                left -= work.wanted[at(number)]
                number += 1
        if left == 0:
            return
        number = top
        while number < stop:
            if work.branch[at(number)] != branch:
                number += numbered.size[at(number)]
                continue
            for side in range(at(leaving.first[at(number)]), at(leaving.first[at(number + 1)])):
                if work.branch[at(leaving.other_end[side])] == _LOST and not work.closed[at(leaving.arc[side])]:
                    size = push(work.heap, size, added + leaving.slack[side], leaving.arc[side])
            number += 1


@kernel
def _mend(
    arcs: Arcs,
    tree: Tree,
    terms: Floats,
    numbered: _Numbered,
    sides: tuple[_Side, _Side],
    closed: Groups,
    asked: _Asked,
    work: _Work,
) -> None:
    for row, closure in enumerate(asked.closure):
        asked.earlier[row], asked.latest[closure] = asked.latest[closure], row
    for closure in asked.closure:
        if asked.latest[closure] < 0:
            continue
        shut = closed.member[closed.first[closure] : closed.first[closure + 1]]
        root_count, left, row = _cut(arcs, tree, shut, numbered, work), 0, asked.latest[closure]
        while row >= 0:
            end, row = numbered.number[asked.end[row]], asked.earlier[row]
            if end >= 0 and work.branch[end] == _LOST and not work.wanted[end]:
                work.wanted[end], left = True, left + 1
        if left:
            _settle(arcs, terms, numbered, sides[1], _ways_in(sides[0], numbered, root_count, work), left, work)
        row, asked.latest[closure] = asked.latest[closure], -1
        while row >= 0:
            end = numbered.number[asked.end[row]]
            found = end >= 0 and work.branch[end] != _LOST
            for column in range(4):
                total = numbered.along[end, column] + work.shift[work.branch[end], column]
                asked.totals[row, column] = total if found else 0.0 if column else np.inf
            work.wanted[end], row = False, asked.earlier[row]
        for root in work.roots[:root_count]:
            for number in range(at(root), at(root + numbered.size[root])):
                work.branch[number] = _INTACT
        for arc in shut:
            work.closed[arc] = work.cut[numbered.number[arcs.head[arc]]] = False


class TreeMender:
    """For closures that each shut a group of arcs. It holds its own scratch, so it serves one thread."""

    def __init__(self, arcs: Arcs, entering: Groups, closed: Groups) -> None:
        self._arcs, self._closed = arcs, closed
        nodes, arc_count = len(arcs.through), len(arcs.head)
        leaving = Groups(arcs.first.astype(np.int64), np.arange(arc_count))
        self._ends = (entering, arcs.tail), (leaving, arcs.head)
        self._tree, heap = workspace(arcs)
        number, node, size = np.empty((3, nodes), np.int32)
        self._numbered = _Numbered(number, node, size, np.zeros((nodes, 4)))
        self._stack = np.empty(nodes + 1, np.int32)
        self._sides = self._side(nodes, arc_count), self._side(nodes, arc_count)
        branch, roots = np.zeros((2, nodes), np.int32)
        cut, wanted = np.zeros((2, nodes), np.bool_)
        self._work = _Work(branch, np.zeros((nodes + 1, 4)), cut, wanted, roots, np.zeros(arc_count, np.bool_), heap)
        self._latest = np.full(len(closed.first) - 1, -1, np.int32)

    @staticmethod
    def _side(nodes: int, arc_count: int) -> _Side:
        other_end, arc = np.empty((2, arc_count + 1), np.int32)
        return _Side(np.empty(nodes + 1, np.int32), other_end, arc, np.empty(arc_count + 1))

    def totals(self, weight: Floats, terms: Floats, origin: int, closure: Ints, end: Ints) -> Floats:
        """Those of the shortest path to each `end` while its `closure` holds."""
        arcs, tree, numbered, work = self._arcs, self._tree, self._numbered, self._work
        search(arcs, weight, origin, work.wanted, -1, tree, work.heap)
        count = _number(arcs, tree, terms, origin, numbered, self._stack)
        for (at_node, other_end), side in zip(self._ends, self._sides, strict=True):
            _list_side(arcs, at_node, other_end, weight, tree, numbered, count, side)
        ids = closure.astype(np.int32), end.astype(np.int32)
        asked = _Asked(*ids, np.empty((len(end), 4)), self._latest, np.empty(len(end), np.int32))
        _mend(arcs, tree, terms, numbered, self._sides, self._closed, asked, work)
        return asked.totals
