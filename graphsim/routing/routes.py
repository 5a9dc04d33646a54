"""Many routes at once. Routes from one origin share their first edges, so they are kept as trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, at, kernel
from graphsim.routing.groups import rows_by

NO_ROUTE = np.array([np.inf, 0.0, 0.0, 0.0])


class Trips(NamedTuple):
    """What is to be routed. A trip whose ends are both -1 moves off the network."""

    profile: Ints
    origin: Ints
    destination: Ints

    def take(self, rows: Ints) -> "Trips":
        return Trips(*(column[rows] for column in self))

    def keys(self, node_count: int) -> Ints:
        """A number for each, by which they sort as their columns do."""
        span = node_count + 1
        keys: Ints = (self.profile.astype(np.int64) * span + self.origin + 1) * span + self.destination + 1
        return keys


class Forest(NamedTuple):
    """Twig k runs over `edge[k]` after the twig `parent[k]` < k, or -1. `route[i]` ends with the twig `tip[i]`."""

    parent: Ints
    edge: Ints
    route: Ints
    tip: Ints

    def only(self, kept: Flags | slice) -> "Forest":
        """The forest of the routes flagged, with the twigs that they need."""
        used = np.zeros(len(self.edge), np.bool_)
        used[self.tip[kept]] = True
        _mark_stems(self.parent, used)
        renumbered = np.r_[np.cumsum(used) - 1, -1].astype(np.int32)
        return Forest(renumbered[self.parent[used]], self.edge[used], self.route[kept], renumbered[self.tip[kept]])

    def totals(self, per_edge: Floats) -> Floats:
        """The sum along each route of each column of `per_edge`."""
        along = np.empty((len(self.edge), per_edge.shape[1]))
        _add_up(self.parent, self.edge, per_edge, along)
        return along[self.tip]


@kernel
def _mark_stems(parent: Ints, used: Flags) -> None:
    for twig in range(len(parent) - 1, -1, -1):
        if used[twig] and parent[twig] >= 0:
            used[parent[twig]] = True


@kernel
def _add_up(parent: Ints, edge: Ints, per_edge: Floats, along: Floats) -> None:
    for twig in range(len(parent)):
        for column in range(per_edge.shape[1]):
            before = along[parent[twig], column] if parent[twig] >= 0 else 0.0
            along[twig, column] = before + per_edge[edge[twig], column]


@kernel
def _lower(forest: Forest, per_edge: Floats, along: Floats, least: Floats) -> None:
    for twig in range(len(along)):
        before = along[forest.parent[twig]] if forest.parent[twig] >= 0 else 1.0
        along[twig] = min(before, per_edge[forest.edge[twig]])
    for position, route in enumerate(forest.route):
        least[route] = min(least[route], along[forest.tip[position]])


@kernel
def _carry(forest: Forest, amounts: Floats, along: Floats, loads: Floats) -> None:
    for position, route in enumerate(forest.route):
        along[at(forest.tip[position])] += amounts[at(route)]
    for twig in range(len(along) - 1, -1, -1):
        carried, parent = along[at(twig)], forest.parent[at(twig)]
        loads[at(forest.edge[at(twig)])] += carried
        if parent >= 0:
            along[at(parent)] += carried


@kernel
def _list_edges(forest: Forest, ends: Ints, edges: Ints) -> None:
    for position, route in enumerate(forest.route):
        twig = forest.tip[position]
        while twig >= 0 and ends[route] > 0:
            ends[route] -= 1
            edges[ends[route]], twig = forest.edge[twig], forest.parent[twig]


@dataclass(frozen=True)
class Routes:
    """A route per trip. Where there is none, `cost` is infinite and the other totals are 0.

    A route of several legs has a tip in several forests, in the order of travel.
    """

    trips: Trips
    forests: tuple[Forest, ...]
    totals: Floats
    """A row per trip: the cost that the loss counts, hours, risk (minus the log of reliability) and km."""

    @property
    def cost(self) -> Floats:
        return self.totals[:, 0]

    @property
    def hours(self) -> Floats:
        return self.totals[:, 1]

    @property
    def km(self) -> Floats:
        return self.totals[:, 3]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for arrays in (self.trips, [self.totals], *self.forests) for array in arrays)

    def __len__(self) -> int:
        return len(self.totals)

    def least(self, shares: Floats) -> Floats:
        """The smallest of the edges' `shares` along each route, and at most 1."""
        least = np.ones(len(self))
        for forest in self.forests:
            _lower(forest, shares, np.empty(len(forest.edge)), least)
        return least

    def sums(self, per_edge: Floats) -> Floats:
        """Along each route, of each column of `per_edge`."""
        sums = np.zeros((len(self), per_edge.shape[1]))
        for forest in self.forests:
            sums[forest.route] += forest.totals(per_edge)
        return sums

    def loads(self, amounts: Floats, edge_count: int) -> Floats:
        """What each edge carries, in both directions together, when each route carries its amount."""
        loads = np.zeros(edge_count)
        for forest in self.forests:
            _carry(forest, amounts, np.zeros(len(forest.edge)), loads)
        return loads

    def edge_lists(self, edge_count: int, wanted: Flags | None = None) -> tuple[Ints, Ints]:
        """Offsets and edges: route r runs over `edges[offsets[r]:offsets[r + 1]]`. Unwanted routes are left empty."""
        lengths = self.sums(np.ones((edge_count, 1)))[:, 0].astype(np.int64)
        if wanted is not None:
            lengths *= wanted
        ends = np.cumsum(lengths)
        edges = np.empty(lengths.sum(), np.int32)
        unfilled = ends * (lengths > 0)
        for forest in reversed(self.forests):
            _list_edges(forest, unfilled, edges)
        return np.r_[0, ends], edges

    @cached_property
    def _tips(self) -> tuple[Ints, Ints]:
        """The forest (-1 for none) and the twig in which each route ends."""
        number, tip = np.full((2, len(self)), -1, np.int32)
        for position, forest in enumerate(self.forests):
            number[forest.route], tip[forest.route] = position, forest.tip
        return number, tip

    def copies(self, rows: Ints, names: Ints, pruned: bool = True) -> list[Forest]:
        """The routes `rows`, each of one leg, as the routes `names` of other forests."""
        number, tip = (column[rows] for column in self._tips)
        forests = [
            self.forests[number[part[0]]]._replace(route=names[part].astype(np.int32), tip=tip[part])
            for part in rows_by(number)
            if number[part[0]] >= 0
        ]
        return [forest.only(slice(None)) for forest in forests] if pruned else forests

    def replaced(self, rows: Ints, others: "Routes") -> "Routes":
        """These routes, with `others` in the place of `rows`."""
        kept = np.ones(len(self), np.bool_)
        kept[rows] = False
        totals = self.totals.copy()
        totals[rows] = others.totals
        ours = []
        for forest in self.forests:
            stays = kept[forest.route]
            ours.append(forest if stays.all() else forest._replace(route=forest.route[stays], tip=forest.tip[stays]))
        theirs = [f._replace(route=rows[f.route].astype(np.int32)) for f in others.forests]
        return Routes(self.trips, (*ours, *theirs), totals)


def joined(parts: Sequence[Routes]) -> Routes:
    """Several sets of routes, end to end."""
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    forests = [
        f._replace(route=f.route + start) for part, start in zip(parts, starts, strict=False) for f in part.forests
    ]
    trips = Trips(*(np.concatenate(columns) for columns in zip(*(part.trips for part in parts), strict=True)))
    return Routes(trips, tuple(forests), np.concatenate([part.totals for part in parts]))
