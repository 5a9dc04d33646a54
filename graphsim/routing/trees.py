"""The intact network's trees of shortest paths, kept so that a disruption is searched only below what it touches."""

import threading
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, at, inlined, kernel
from graphsim.routing.groups import Groups
from graphsim.routing.shortest import Arcs, Heap, Tree, keep_paths, push, search, spread, workspace

_BYTES_A_NODE = 12


class _Kept(NamedTuple):
    """Trees under one weight, a row for each origin."""

    row_of: Ints
    """By node; -1 if it has none."""
    distance: Floats
    arc: Ints


class _Scratch(NamedTuple):
    """The flags are false between origins, and `place` is -1."""

    tree: Tree
    heap: Heap
    lost: Flags
    wanted: Flags
    region: Ints
    place: Ints


class Paths(NamedTuple):
    parent: Ints
    edge: Ints
    tip: Ints


@inlined
def _lose(arcs: Arcs, changed: Ints, work: _Scratch) -> int:
    """List the nodes below the changed arcs."""
    count = done = 0
    for arc in changed:
        if work.tree.arc[arcs.head[arc]] == arc:
            work.region[count], work.lost[arcs.head[arc]] = arcs.head[arc], True
            count += 1
    while done < count:
        node, done = at(work.region[done]), done + 1
        for arc in range(at(arcs.first[node]), at(arcs.first[node + 1])):
            head = at(arcs.head[arc])
            if work.tree.arc[head] == arc and not work.lost[head]:
                work.region[count], work.lost[head] = head, True
                count += 1
    return count


@inlined
def _ways_in(arcs: Arcs, entering: Groups, weight: Floats, origin: int, count: int, work: _Scratch) -> int:
    size = 0
    for node in work.region[:count]:
        best, way = np.inf, -1
        for position in range(at(entering.first[at(node)]), at(entering.first[at(node + 1)])):
            arc = entering.member[position]
            tail = at(arcs.tail[at(arc)])
            reach = work.tree.distance[tail] + weight[at(arc)]
            if not work.lost[tail] and reach < best and (arcs.through[tail] or tail == origin):
                best, way = reach, arc
        work.tree.distance[at(node)], work.tree.arc[at(node)] = best, way
        if way >= 0:
            size = push(work.heap, size, best, node)
    return size


@kernel
def _mended(
    arcs: Arcs,
    entering: Groups,
    weight: Floats,
    changed: Ints,
    kept: _Kept,
    origins: Ints,
    ends: Ints,
    work: _Scratch,
    paths: Paths,
) -> int:
    start = twigs = 0
    while start < len(origins):
        origin, stop, left = origins[start], start, 0
        distance, arc = kept.distance[kept.row_of[origin]], kept.arc[kept.row_of[origin]]
        for node in range(len(arc)):
            work.tree.distance[node] = distance[node]
        for node in range(len(arc)):
            work.tree.arc[node] = arc[node]
        count = _lose(arcs, changed, work)
        while stop < len(origins) and origins[stop] == origin:
            if work.lost[ends[stop]] and not work.wanted[ends[stop]]:
                work.wanted[ends[stop]], left = True, left + 1
            stop += 1
        if left:
            size = _ways_in(arcs, entering, weight, origin, count, work)
            spread(arcs, weight, work.tree, work.heap, size, work.wanted, left)
        for node in work.region[:count]:
            work.lost[node] = work.wanted[node] = False
        tip = paths.tip[start:stop]
        twigs = keep_paths(arcs, work.tree, ends[start:stop], work.place, paths.parent, paths.edge, twigs, tip)
        start = stop
    return twigs


class KeptTrees:
    """It keeps the first that are asked for, up to a budget. Threads can share it."""

    def __init__(self, arcs: Arcs, megabytes: float) -> None:
        self._arcs, self._nodes = arcs, len(arcs.through)
        self._rows_left = int(megabytes * 2**20 / (_BYTES_A_NODE * max(1, self._nodes)))
        self._kept: dict[Hashable, _Kept] = {}
        self._lock = threading.Lock()

    def _with(self, key: Hashable, origins: Ints, intact_weight: Callable[[], Floats]) -> _Kept | None:
        with self._lock:
            kept = self._kept.get(key) or _Kept(np.full(self._nodes, -1), *self._rows(0))
            new, used = np.unique(origins[kept.row_of[origins] < 0]), int(kept.row_of.max()) + 1
            if (lacking := used + len(new) - len(kept.arc)) > self._rows_left:
                return None
            if lacking > 0:
                more = min(self._rows_left, max(lacking, used // 2))
                self._rows_left -= more
                distance, arc = self._rows(len(kept.arc) + more)
                distance[:used], arc[:used] = kept.distance[:used], kept.arc[:used]
                kept = self._kept[key] = _Kept(kept.row_of, distance, arc)
            if len(new):
                weight, heap, nowhere = intact_weight(), workspace(self._arcs)[1], np.zeros(self._nodes, np.bool_)
                for row, origin in enumerate(new.tolist(), used):
                    search(self._arcs, weight, origin, nowhere, -1, Tree(kept.distance[row], kept.arc[row]), heap)
                    kept.row_of[origin] = row
            return kept

    def _rows(self, count: int) -> tuple[Floats, Ints]:
        return np.empty((count, self._nodes)), np.empty((count, self._nodes), np.int32)

    def paths(
        self,
        key: Hashable,
        intact_weight: Callable[[], Floats],
        weight: Floats,
        changed: Ints,
        entering: Groups,
        origins: Ints,
        ends: Ints,
    ) -> Paths | None:
        """As `shortest_paths`, where `weight` is the intact one but higher on the `changed` arcs. None without room."""
        if (kept := self._with(key, origins, intact_weight)) is None:
            return None
        (lost, wanted), (region, place) = np.zeros((2, self._nodes), np.bool_), np.full((2, self._nodes), -1, np.int32)
        work = _Scratch(*workspace(self._arcs), lost, wanted, region, place)
        parent, edge = np.empty((2, self._nodes * (np.count_nonzero(np.diff(origins)) + 1)), np.int32)
        paths = Paths(parent, edge, np.empty(len(ends), np.int32))
        pairs = origins.astype(np.int32, copy=False), ends.astype(np.int32, copy=False)
        twigs = _mended(self._arcs, entering, weight, changed, kept, *pairs, work, paths)
        return Paths(parent[:twigs].copy(), edge[:twigs].copy(), paths.tip)
