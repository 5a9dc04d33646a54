"""The places that closures cut off by road."""

from collections.abc import Iterable

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphsim.arrays import Flags, Floats, Ints, sum_by
from graphsim.loaders.own_columns import numbers_in
from graphsim.model.built import BuiltModel
from graphsim.network.transport import arcs_of_edges
from graphsim.routing.condition import INTACT, Condition


class Settlements:
    """A place is cut off if no road leads to and from the piece of the network where most of its neighbours live."""

    def __init__(self, built: BuiltModel) -> None:
        network, agents = built.transport, built.suppliers.nodes
        nodes = built.suppliers.agents["node"]
        # A household speaks for its place. A model of flows has none.
        homes = agents[(nodes >= 0) & (agents["kind"] != "country")]
        homes = homes[homes["kind"] == "household"] if (homes["kind"] == "household").any() else homes
        homes = homes.drop_duplicates("place")
        people = numbers_in(homes, "population")
        table = homes[["place", "name"]].assign(population=people).rename(columns={"place": "id"})
        self.table = gpd.GeoDataFrame(table, geometry=homes.geometry).reset_index(drop=True)
        """`id`, `name` and `population`, which is NaN where the model does not give it."""
        self._weight = self.table["population"].fillna(0).to_numpy() + 1
        self._node_count = len(network.nodes)
        by_road = (network.edges["mode"] == "road").to_numpy()
        edge, ends = arcs_of_edges(network.edges)
        passable = ~network.is_place & (network.nodes["mode"] != "gateway").to_numpy()
        kept = (by_road | ~by_road.any())[edge]
        through = kept & passable[ends].all(axis=1)
        self._edge, self._ends = edge[through], ends[through]
        # Each way into the network: a place's own node, or the far end of one of its connectors.
        own = pd.DataFrame({"place": np.arange(len(homes)), "node": nodes[homes.index].to_numpy()})
        links = pd.DataFrame({"node": ends[kept, 0], "entry": ends[kept, 1], "edge": edge[kept]})
        direct = own[passable[own["node"]]].assign(entry=lambda ways: ways["node"], edge=-1)
        self._ways = pd.concat([direct, own[~passable[own["node"]]].merge(links)], ignore_index=True)
        self._region = self._pieces(INTACT)[0][self._ways["entry"]]
        self._usually = self._joined(INTACT)

    def _pieces(self, condition: Condition) -> tuple[Ints, Flags]:
        """Each node's piece, and which of the ways in are open."""
        closed = condition.edges[condition.speed == 0]
        ends = self._ends[~np.isin(self._edge, closed)]
        graph = csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(self._node_count, self._node_count))
        return connected_components(graph, connection="strong")[1], ~np.isin(self._ways["edge"], closed)

    def _joined(self, condition: Condition) -> Flags:
        piece, is_open = self._pieces(condition)
        ways = self._ways.assign(piece=piece[self._ways["entry"]], region=self._region)[is_open]
        ways = ways.drop_duplicates(["place", "piece"])
        people = sum_by(ways["piece"].to_numpy(), self._weight[ways["place"]], self._node_count)
        ranked = ways.assign(people=people[ways["piece"]]).sort_values("people", ascending=False, kind="stable")
        main = ranked.drop_duplicates("region")["piece"]
        return np.isin(np.arange(len(self.table)), ways["place"][ways["piece"].isin(main)])

    def days_cut_off(self, spans: Iterable[tuple[Condition, float]]) -> Floats:
        """For each place, from the conditions of the network and the days that each lasts."""
        total = np.zeros(len(self.table))
        for condition, days in spans:
            total += days * (self._usually & ~self._joined(condition))
        return total
