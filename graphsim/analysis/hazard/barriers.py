"""Which closed sections are to blame for the trade that is cut off: their Shapley values.

Reopen the sections one by one in a random order. What a pair of places loses goes to the section whose reopening joins
them again, and each section's share is its mean over all orders. So a way round that is closed too has its share,
though it carries nothing on other days.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphsim.arrays import Flags, Floats, Ints, random_stream, sum_by
from graphsim.network.transport import TransportNetwork, arcs_of_edges

_MOST_ORDERS = 5040  # All those of seven sections.
_FEWEST_ORDERS = 32
_CELLS = 10_000_000
_OPEN = -1


class Arcs(NamedTuple):
    tail: Ints
    head: Ints
    section: Ints
    """The closed section that each is part of, or `_OPEN`."""

    def take(self, rows: Ints | Flags) -> "Arcs":
        return Arcs(self.tail[rows], self.head[rows], self.section[rows])


def _labels(count: int, tail: Ints, head: Ints, connection: str) -> Ints:
    graph = csr_array((np.ones(len(tail)), (tail, head)), shape=(count, count))
    return np.asarray(connected_components(graph, connection=connection)[1])


def _pieces(arcs: Arcs, count: int) -> Ints:
    """Nodes that reach each other are one piece. So is a place with the only piece that it leads to or from."""
    is_open = arcs.section == _OPEN
    piece = _labels(count, arcs.tail[is_open], arcs.head[is_open], "strong")
    merged = np.arange(count)
    for own, other in (piece[arcs.tail], piece[arcs.head]), (piece[arcs.head], piece[arcs.tail]):
        ways = pd.DataFrame({"own": own, "other": other, "open": is_open}).drop_duplicates()
        lone = ways[~ways["own"].duplicated(keep=False) & ways["open"] & ~ways["own"].isin(ways["other"])]
        merged[lone["own"]] = merged[lone["other"]]
    return np.asarray(merged[piece])


def _links(arcs: Arcs) -> pd.DataFrame:
    """Each piece's neighbours, with the section between, whichever way it can be passed."""
    ends = {"piece": np.r_[arcs.tail, arcs.head], "neighbour": np.r_[arcs.head, arcs.tail]}
    return pd.DataFrame(ends | {"section": np.tile(arcs.section, 2)}).drop_duplicates()


def _without_dead_ends(arcs: Arcs, trading: Ints) -> Arcs:
    while True:
        neighbours = _links(arcs).groupby("piece")["neighbour"].nunique()
        dead = np.setdiff1d(neighbours.index[neighbours == 1], trading)
        if not len(dead):
            return arcs
        arcs = arcs.take(~np.isin(arcs.tail, dead) & ~np.isin(arcs.head, dead))


def _alike(arcs: Arcs, trading: Ints, count: int) -> Ints:
    """A label for each section. Those in a row with no trade between them share one, as do those side by side."""
    links = _links(arcs)
    links["plain"] = (links["section"] != _OPEN) & (links.groupby("section")["piece"].transform("size") == 2)
    at_piece = links.groupby("piece")["plain"]
    in_a_row = links[(at_piece.transform("size") == 2) & at_piece.transform("all") & ~links["piece"].isin(trading)]
    groups = in_a_row.groupby("piece"), links[links["plain"]].groupby(["piece", "neighbour"])
    first = np.concatenate([group["section"].transform("first") for group in groups])
    return _labels(count, np.concatenate([group.obj["section"] for group in groups]), first, "weak")


def _orders(count: int, wanted: int) -> Ints:
    """Rows of sections in the order of their reopening: all of them, or else a fixed sample with its reverses."""
    if math.factorial(min(count, 20)) <= wanted:
        return np.array(list(itertools.permutations(range(count))))
    half = random_stream(0, "barriers").permuted(np.tile(np.arange(count), (wanted // 2, 1)), axis=1)
    return np.vstack([half, half[:, ::-1]])


def _joined_at(arcs: Arcs, origins: Ints, piece_count: int, orders: Ints) -> Ints:
    """Pieces x origins x orders: the turn at which a way opens. It is past the last turn if none ever does."""
    never = orders.shape[1]
    turns = np.argsort(orders, axis=1).T.astype(np.min_scalar_type(-never - 1))
    joined = np.full((piece_count, len(origins), len(orders)), never, turns.dtype)
    joined[origins, np.arange(len(origins))] = _OPEN
    listed, changed = np.column_stack(arcs).tolist(), set(origins.tolist())
    while changed:
        looked_at, changed = changed, set()
        for tail, head, section in listed:
            if tail in looked_at or tail in changed:
                offered = joined[tail] if section == _OPEN else np.maximum(joined[tail], turns[section])
                if (offered < joined[head]).any():
                    np.minimum(joined[head], offered, out=joined[head])
                    changed.add(head)
        listed.reverse()
    return joined


def shapley_values(
    arcs: Arcs, origin: Ints, destination: Ints, loss: Floats, section_count: int
) -> tuple[Floats, Flags]:
    """Each section's share of the pairs' losses, and the pairs that the closed sections are not found to part."""
    count = int(max(arcs.tail.max(), arcs.head.max(), origin.max(), destination.max())) + 1
    piece = _pieces(arcs, count)
    arcs = Arcs(*np.unique(np.column_stack([piece[arcs.tail], piece[arcs.head], arcs.section]), axis=0).T)
    trading = np.union1d(piece[origin], piece[destination])
    arcs = _without_dead_ends(arcs.take(arcs.tail != arcs.head), trading)
    sections = np.unique(arcs.section[arcs.section != _OPEN])
    if not len(sections):
        return np.zeros(section_count), np.ones(len(loss), np.bool_)
    kept = np.unique(np.r_[arcs.tail, arcs.head, trading])
    number = np.where(arcs.section == _OPEN, _OPEN, np.searchsorted(sections, arcs.section))
    arcs = Arcs(np.searchsorted(kept, arcs.tail), np.searchsorted(kept, arcs.head), number)
    origins, start = np.unique(np.searchsorted(kept, piece[origin]), return_inverse=True)
    pairs, pair = np.unique(np.searchsorted(kept, piece[destination]) * len(origins) + start, return_inverse=True)

    orders = _orders(len(sections), int(np.clip(_CELLS // (len(kept) * len(origins)), _FEWEST_ORDERS, _MOST_ORDERS)))
    turn = _joined_at(arcs, origins, len(kept), orders).reshape(-1, len(orders))[pairs]
    parted = (turn[:, 0] != _OPEN) & (turn[:, 0] < len(sections))
    own, each = np.zeros(len(sections)), np.arange(len(orders))
    for turns, lost in zip(turn[parted], sum_by(pair, loss, len(pairs))[parted], strict=True):
        own += np.bincount(orders[each, turns], minlength=len(sections)) * (lost / len(orders))
    # A sample of orders would leave small differences between sections that must have the same.
    label = _alike(arcs, np.searchsorted(kept, trading), len(sections))
    shares = np.zeros(section_count)
    shares[sections] = (np.bincount(label, own) / np.bincount(label))[label]
    return shares, ~parted[pair]


class Barriers:
    """The network as trade passes it. A place or port is one node for what leaves and another for what arrives."""

    def __init__(self, network: TransportNetwork, partners: Ints, section_of_edge: Ints, section_count: int) -> None:
        self._section_of_edge, self._section_count = section_of_edge, section_count
        count, is_gate = len(network.nodes), (network.nodes["mode"] == "gateway").to_numpy()
        self._arrival = np.arange(count) + count * (network.is_place | is_gate)
        self._edge, ends = arcs_of_edges(network.edges)
        # A partner abroad can use any port.
        gate, partner = (grid.ravel() for grid in np.meshgrid(np.flatnonzero(is_gate), partners))
        gate, partner = gate[gate != partner], partner[gate != partner]
        self._tail = np.r_[ends[:, 0], partner, self._arrival[gate]]
        self._head = np.r_[self._arrival[ends[:, 1]], gate, self._arrival[partner]]

    def shares(self, closed: Ints, origin: Ints, destination: Ints, loss: Floats) -> tuple[Floats, Flags]:
        """As `shapley_values`, for trips between nodes while some edges are closed."""
        is_closed, section = np.zeros(len(self._tail), np.bool_), np.full(len(self._tail), _OPEN)
        is_closed[: len(self._edge)] = np.isin(self._edge, closed)
        section[is_closed] = self._section_of_edge[self._edge[np.flatnonzero(is_closed)]]
        arcs = Arcs(self._tail, self._head, section).take(~is_closed | (section != _OPEN))
        return shapley_values(arcs, origin, self._arrival[destination], loss, self._section_count)
