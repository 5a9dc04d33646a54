"""The distances between those who trade: in a straight line, along the network, and within one place."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from graphsim.arrays import Floats
from graphsim.limits import check_limit
from graphsim.network.access import radius_of
from graphsim.network.geodesy import crow_km
from graphsim.network.gravity import HANDLING_KM
from graphsim.network.transport import TransportNetwork, arcs_of_edges

_OFF_MAP = 1e3
_SELLERS_PER_SEARCH = 64
Table = np.typing.NDArray[np.float32]


def km_within(agents: pd.DataFrame) -> Floats:
    """The length of a trip within each agent's place: the mean way from the middle of a disc to its points."""
    return 2 / 3 * radius_of(agents)


class Sites:
    """The spots at which agents stand. Each has a row in a table of distances, and one with a firm a column."""

    def __init__(self, agents: pd.DataFrame, gateways: pd.DataFrame | None, *, sized: bool) -> None:
        """Unless places are `sized`, the draw takes those within one to be no way apart."""
        if gateways is not None:
            gates = gateways[["lon", "lat"]].assign(kind="gateway", node=-1)
            agents = pd.concat([agents.filter([*gates, "radius_km", "population"]), gates], ignore_index=True)
        spots = agents[["lon", "lat"]].fillna(_OFF_MAP).to_numpy()
        self._spots, first, row = np.unique(spots, axis=0, return_index=True, return_inverse=True)
        self.row = row.ravel()
        """Of each agent, and then of each gateway."""
        self._makers, self.column = np.unique(self.row[agents["kind"] == "firm"], return_inverse=True)
        """Of each firm."""
        subject = f"{len(first):,} places that buy x {len(self._makers):,} that sell"
        check_limit("place_pairs", len(first) * len(self._makers), f"{subject} (`places.merge_to` makes them fewer)")
        self._within = pd.Series(km_within(agents)).groupby(self.row).max().to_numpy()
        self._node = agents["node"].to_numpy()[first]
        self._sized = sized
        self._nearness: dict[float, Table] = {}

    def _table(self, of_km: Callable[[Floats], Floats], *, sized: bool) -> Table:
        lon, lat = self._spots[self._makers].T
        table = np.empty((len(self._spots), len(lon)), np.float32)
        for row, (x, y) in enumerate(self._spots):
            km = np.zeros(len(lon))
            if x < _OFF_MAP:
                km = crow_km(np.full(len(lon), x), np.full(len(lon), y), lon, np.minimum(lat, 90))
                km[self._makers == row] = self._within[row] * sized
            table[row] = of_km(km)
        return table

    @cached_property
    def km(self) -> Table:
        """In a straight line. A buyer off the map is at 0 km from all."""
        return self._table(lambda km: km, sized=True)

    def nearness(self, decay: float) -> Table:
        """The table of the latest decay is kept, since most products share one."""

        def of_km(km: Floats) -> Floats:
            return np.maximum((HANDLING_KM / (HANDLING_KM + km)) ** decay, 1e-30)

        if decay not in self._nearness:
            self._nearness = {decay: self._table(of_km, sized=self._sized)}
        return self._nearness[decay]

    def km_along(self, network: TransportNetwork) -> Table:
        """By the shortest way, or in a straight line where there is none."""
        edge, ends = arcs_of_edges(network.edges)
        count = len(network.nodes)
        # Arcs leave a place from a copy of its node, so that no way leads through it.
        start = np.arange(count) + count * network.is_place
        arcs = pd.Series(network.edges["km"].to_numpy()[edge]).groupby([start[ends[:, 0]], ends[:, 1]]).min()
        tails, heads = (arcs.index.get_level_values(level) for level in (0, 1))
        graph = csr_array((arcs.to_numpy(), (tails, heads)), shape=(2 * count, 2 * count))
        table = self.km.copy()
        rows = np.flatnonzero(self._node >= 0)
        columns = np.flatnonzero(self._node[self._makers] >= 0)
        for at in range(0, len(columns), _SELLERS_PER_SEARCH):
            some = columns[at : at + _SELLERS_PER_SEARCH]
            km = dijkstra(graph, indices=start[self._node[self._makers[some]]])[:, self._node[rows]].T
            found = np.isfinite(km) & (rows[:, None] != self._makers[some])
            table[np.ix_(rows, some)] = np.where(found, km, table[np.ix_(rows, some)])
        return table
