"""The best path among those that keep to a limit of hours and one of reliability.

The search runs back from the destination, in the order of the weight that a path must come to. It keeps each way to a
node that no earlier one beats in both hours and risk, so its answer is exact.
"""

from typing import NamedTuple

import numpy as np

from graphsim.arrays import Floats, Ints, inlined, kernel
from graphsim.errors import InputError
from graphsim.routing.groups import Groups
from graphsim.routing.shortest import Arcs, Heap, drop_least, push, whole_tree
from graphsim.routing.weights import View

_NONE, _NO_ROOM = -1, -2
_FIRST_LABELS, _MOST_LABELS = 2**12, 2**24
_ROUNDING = 1e-12


class _Problem(NamedTuple):
    """Columns are weight, hours and risk."""

    spent: Floats
    """On each arc."""
    least: Floats
    """From the origin to each node."""
    most: Floats


class _Labels(NamedTuple):
    """Ways to the destination: label k runs from `node[k]` over `arc[k]`, and then as the label `rest[k]`."""

    node: Ints
    arc: Ints
    rest: Ints
    earlier: Ints
    """The label that was settled at the same node before it."""
    spent: Floats
    heap: Heap
    latest: Ints
    """The last label settled at each node."""


@inlined
def _beaten(labels: _Labels, node: int, hours: float, risk: float) -> bool:
    label = labels.latest[node]
    while label >= 0:
        if labels.spent[label, 1] <= hours and labels.spent[label, 2] <= risk:
            return True
        label = labels.earlier[label]
    return False


@kernel
def _search(arcs: Arcs, entering: Groups, problem: _Problem, origin: int, end: int, labels: _Labels, path: Ints) -> int:
    """Fill `path` with edges, and return their number."""
    for node in range(len(labels.latest)):
        labels.latest[node] = -1
    labels.node[0], labels.rest[0] = end, -1
    labels.spent[0, 0] = labels.spent[0, 1] = labels.spent[0, 2] = 0.0
    count, size = 1, push(labels.heap, 0, 0.0, 0)
    while size > 0:
        label = labels.heap.node[0]
        size, node = drop_least(labels.heap, size), labels.node[label]
        if node == origin:
            length = 0
            while labels.rest[label] >= 0:
                path[length], label = arcs.edge[labels.arc[label]], labels.rest[label]
                length += 1
            return length
        if _beaten(labels, node, labels.spent[label, 1], labels.spent[label, 2]):
            continue
        labels.earlier[label], labels.latest[node] = labels.latest[node], label
        for arc in entering.member[entering.first[node] : entering.first[node + 1]]:
            if count == len(labels.node):
                return _NO_ROOM
            tail = arcs.tail[arc]
            hopeful = arcs.through[tail] or tail == origin
            for column in range(3):
                labels.spent[count, column] = labels.spent[label, column] + problem.spent[arc, column]
                hopeful &= labels.spent[count, column] + problem.least[tail, column] <= problem.most[column]
            if hopeful and not _beaten(labels, tail, labels.spent[count, 1], labels.spent[count, 2]):
                labels.node[count], labels.arc[count], labels.rest[count] = tail, arc, label
                size = push(labels.heap, size, labels.spent[count, 0] + problem.least[tail, 0], count)
                count += 1
    return _NONE


class LimitedSearch:
    """From one origin."""

    def __init__(self, view: View, origin: int) -> None:
        self._arcs, self._entering, self._origin = view.weights.arcs, view.weights.entering, origin
        profile = view.profile
        with np.errstate(divide="ignore"):
            limits = np.array([profile.max_hours, -np.log(profile.min_reliability)])
        weight = view.by_criterion[profile.leading]
        spent = np.column_stack([weight, view.terms[self._arcs.edge, 1:3] * np.isfinite(limits)])
        spent[np.isinf(weight)] = np.inf
        least = np.column_stack([whole_tree(self._arcs, column.copy(), origin).distance for column in spent.T])
        self._problem = _Problem(spent, least, np.r_[np.finfo(np.float64).max, limits * (1 + _ROUNDING)])
        self._path = np.empty(len(least), np.int32)
        self._labels = self._room_for(_FIRST_LABELS)

    def _room_for(self, count: int) -> _Labels:
        if count > _MOST_LABELS:
            raise InputError("Too many routes come near the limits of hours and reliability. Ease or drop one of them.")
        node, arc, rest, earlier, queued = np.empty((5, count), np.int32)
        heap = Heap(np.empty(count), queued)
        return _Labels(node, arc, rest, earlier, np.empty((count, 3)), heap, np.empty(len(self._path), np.int32))

    def path(self, end: int, closed_arcs: Ints | None = None) -> Ints:
        """The edges to another node, or none."""
        spent = self._problem.spent
        closed = np.empty(0, np.int64) if closed_arcs is None else closed_arcs
        weights = spent[closed, 0]
        spent[closed, 0] = np.inf
        while (
            length := _search(self._arcs, self._entering, self._problem, self._origin, end, self._labels, self._path)
        ) == _NO_ROOM:
            self._labels = self._room_for(4 * len(self._labels.node))
        spent[closed, 0] = weights
        return self._path[: max(0, length)].copy()
