"""Compiled shortest paths on a compact view of the transport graph."""

from typing import NamedTuple

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, at, inlined, kernel

_DEAD_END, _JUNCTION = -1, -2


class Arcs(NamedTuple):
    """The ways out of node v are the arcs `first[v]` to `first[v + 1]`."""

    first: Ints
    tail: Ints
    head: Ints
    edge: Ints
    onward: Ints
    """The one arc by which a path can go on from each arc, or `_DEAD_END`, or `_JUNCTION` if there may be more."""
    passing: Flags
    """Nodes with at most two edges, where a path has no choice to make."""
    through: Flags
    """False for the nodes at which a path may only start or end."""


class Heap(NamedTuple):
    key: Floats
    node: Ints


class Tree(NamedTuple):
    """The distance of each node from an origin, and the arc that reaches it (-1 for none)."""

    distance: Floats
    arc: Ints


def arcs_of(source: Ints, target: Ints, oneway: Flags, through: Flags) -> Arcs:
    node_count = len(through)
    edges = np.arange(len(source))
    tail, head = np.r_[source, target[~oneway]], np.r_[target, source[~oneway]]
    order = np.argsort(tail, kind="stable")
    starts = np.searchsorted(tail[order], np.arange(node_count + 1))
    columns = starts, tail[order], head[order], np.r_[edges, edges[~oneway]][order]
    first, tail, head, edge = (column.astype(np.int32) for column in columns)
    passing = np.bincount(np.r_[source, target], minlength=node_count) <= 2
    # A passing node has at most two ways out, and one of them may only lead back along the same edge.
    ways = first[head, None] + np.arange(2)
    leads_on = (ways < first[head + 1, None]) & (edge[np.minimum(ways, len(edge) - 1)] != edge[:, None])
    onward = np.where(leads_on.any(axis=1), ways[np.arange(len(ways)), leads_on.argmax(axis=1)], _DEAD_END)
    onward[~passing[head] | leads_on.all(axis=1)] = _JUNCTION
    onward[~through[head]] = _DEAD_END
    return Arcs(first, tail, head, edge, onward.astype(np.int32), passing, through)


def workspace(arcs: Arcs) -> tuple[Tree, Heap]:
    nodes, room = len(arcs.passing), 2 * len(arcs.head) + len(arcs.passing) + 2
    return Tree(np.empty(nodes), np.empty(nodes, np.int32)), Heap(np.empty(room), np.empty(room, np.int32))


@inlined
def push(heap: Heap, size: int, key: float, node: int) -> int:
    position = at(size)
    while position > 0 and heap.key[at((position - 1) >> 1)] > key:
        above = at((position - 1) >> 1)
        heap.key[position], heap.node[position] = heap.key[above], heap.node[above]
        position = above
    heap.key[position], heap.node[position] = key, node
    return size + 1


@inlined
def drop_least(heap: Heap, size: int) -> int:
    size -= 1
    key, node = heap.key[at(size)], heap.node[at(size)]
    heap.key[at(size)] = np.inf  # A missing right child then never wins, without a branch.
    position, child = at(0), at(1)
    while child < size:
        child = at(child + (heap.key[at(child + 1)] < heap.key[child]))
        if heap.key[child] >= key:
            break
        heap.key[position], heap.node[position] = heap.key[child], heap.node[child]
        position, child = child, at(2 * child + 1)
    heap.key[position], heap.node[position] = key, node
    return size


@inlined
def spread(arcs: Arcs, weight: Floats, tree: Tree, heap: Heap, size: int, wanted: Flags, left: int) -> None:
    """Dijkstra's search from the nodes on the heap, until `left` of the `wanted` nodes are settled."""
    while size > 0:
        distance, node = heap.key[0], at(heap.node[0])
        size = drop_least(heap, size)
        if distance > tree.distance[node]:
            continue
        left -= wanted[node]
        if left == 0:
            return
        if not arcs.through[node] and tree.arc[node] >= 0:
            continue
        for start in range(at(arcs.first[node]), at(arcs.first[node + 1])):
            arc, reach = at(start), distance + weight[start]
            # Run along a chain of passing nodes without paying for the heap.
            while reach < tree.distance[at(arcs.head[arc])]:
                head = at(arcs.head[arc])
                tree.distance[head], tree.arc[head] = reach, arc
                if wanted[head] or arcs.onward[arc] == _JUNCTION:
                    size = push(heap, size, reach, arcs.head[arc])
                    break
                if arcs.onward[arc] == _DEAD_END:
                    break
                arc = at(arcs.onward[arc])
                reach += weight[arc]


@kernel
def search(arcs: Arcs, weight: Floats, origin: int, wanted: Flags, left: int, tree: Tree, heap: Heap) -> None:
    """Fill `tree` from `origin` until `left` wanted nodes are settled; all of it if `left` is negative."""
    for node in range(len(wanted)):
        tree.distance[node], tree.arc[node] = np.inf, -1
    tree.distance[origin] = 0.0
    spread(arcs, weight, tree, heap, push(heap, 0, 0.0, origin), wanted, left)


@kernel
def keep_paths(arcs: Arcs, tree: Tree, ends: Ints, place: Ints, parent: Ints, edge: Ints, size: int, tip: Ints) -> int:
    """Append the tree's paths to `ends` to a forest of `size` twigs. `place` is scratch, and all -1 between calls."""
    for position, end in enumerate(ends):
        node, fresh = end, 0
        while tree.arc[node] >= 0 and place[node] < 0:
            node, fresh = arcs.tail[tree.arc[node]], fresh + 1
        stem, node = place[node], end
        for twig in range(size + fresh - 1, size - 1, -1):
            place[node], edge[twig], parent[twig] = twig, arcs.edge[tree.arc[node]], twig - 1 if twig > size else stem
            node = arcs.tail[tree.arc[node]]
        size += fresh
        tip[position] = place[end]
    for node in range(len(place)):
        place[node] = -1
    return size


def whole_tree(arcs: Arcs, weight: Floats, origin: int) -> Tree:
    tree, heap = workspace(arcs)
    search(arcs, weight, origin, np.zeros(len(tree.arc), np.bool_), -1, tree, heap)
    return tree


def shortest_paths(arcs: Arcs, weight: Floats, origins: Ints, ends: Ints) -> tuple[Ints, Ints, Ints]:
    """The `parent`, `edge` and `tip` of a forest of paths, for pairs sorted by origin. `weight` is per arc."""
    tree, heap = workspace(arcs)
    nodes = len(arcs.passing)
    starts = np.r_[0, np.flatnonzero(np.diff(origins)) + 1, len(origins)]
    parent, edge = np.empty((2, nodes * (len(starts) - 1)), np.int32)
    tip, place, wanted = np.empty(len(ends), np.int32), np.full(nodes, -1, np.int32), np.zeros(nodes, np.bool_)
    size = 0
    for start, stop in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        targets = ends[start:stop]
        wanted[targets] = True
        search(arcs, weight, int(origins[start]), wanted, int(np.count_nonzero(wanted)), tree, heap)
        wanted[targets] = False
        size = keep_paths(arcs, tree, targets, place, parent, edge, size, tip[start:stop])
    return parent[:size].copy(), edge[:size].copy(), tip
