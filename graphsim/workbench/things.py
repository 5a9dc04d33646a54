"""What can be clicked: sections and ports, which carry freight, and places and their firms."""

from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from graphsim.arrays import Floats, Ints, sum_by
from graphsim.errors import InputError, suggest
from graphsim.export.words import names_of
from graphsim.model.built import BuiltModel
from graphsim.network.firm_names import firm_names
from graphsim.network.sections import Sections
from graphsim.workbench.questions import Kind

_LEAST_KM = 1e-9  # A gate has no length.
_WAY_COLUMNS = ["id", "name", "mode", "km", "geometry"]


class Thing(NamedTuple):
    name: str
    where: dict[str, Any]
    """Selects its edges, or its firms."""


def _places(agents: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A household speaks for its place where there is one, since a firm may have a name of its own."""
    table = agents.assign(abroad=agents["kind"] == "country", has_name=agents["kind"] != "firm")
    totals = table.groupby(["abroad", "place"])[["output", "purchases"]].transform("sum")
    table = table.assign(**totals).sort_values("has_name", ascending=False, kind="stable")
    table = table.drop_duplicates(["abroad", "place"]).reset_index(drop=True)
    return table.assign(id=table["place"], name=names_of(table, "place"))


class Things:
    """`ways` has the sections and the ports. A port is a gateway, with every transfer that bears its name."""

    def __init__(self, built: BuiltModel) -> None:
        self.built = built
        self.places = _places(built.suppliers.nodes)
        self.firms = built.suppliers.firms.assign(name=firm_names(built.suppliers.firms, built.suppliers.products))
        self.ways = gpd.GeoDataFrame(columns=[*_WAY_COLUMNS, "kind"], geometry="geometry")
        self.way_of_edge: Ints = np.zeros(0, np.int64)
        self._weights: Floats = np.zeros(0)
        if len(built.transport.edges):
            self._find_ways()

    def _find_ways(self) -> None:
        network = self.built.transport
        edges, sections = network.edges, Sections(network, self.built.suppliers.agents)
        gates = edges[network.role == "gate"].drop_duplicates("name")
        port = np.where(edges["mode"] == "transfer", pd.Index(gates["name"]).get_indexer(edges["name"]), -1)
        table = sections.table()[_WAY_COLUMNS]
        kept = np.setdiff1d(np.arange(len(table)), sections.of_edge[port >= 0])
        ports = gates[_WAY_COLUMNS].assign(id=gates["name"], geometry=shapely.get_point(gates.geometry.to_numpy(), 0))
        parts = [table.iloc[kept].assign(kind="section"), ports.assign(kind="port")]
        self.ways = pd.concat(parts, ignore_index=True)
        self.way_of_edge = np.where(port >= 0, len(kept) + port, pd.Index(kept).get_indexer(sections.of_edge))
        way_km = np.append(self.ways["km"].to_numpy(np.float64), 0.0)[self.way_of_edge]
        self._weights = np.where(port >= 0, 1.0, (edges["km"].to_numpy() + _LEAST_KM) / (way_km + _LEAST_KM))

    def on_ways(self, of_edges: ArrayLike) -> Floats:
        """The loads of edges, as the mean along each section and the sum over each port."""
        known = self.way_of_edge >= 0
        return sum_by(self.way_of_edge[known], (np.asarray(of_edges) * self._weights)[known], len(self.ways))

    def ways_with(self, edges: Any) -> Ints:
        return np.setdiff1d(self.way_of_edge[edges], [-1])

    def place_rows(self, places: pd.Series, abroad: Any = False) -> Ints:
        known = pd.MultiIndex.from_frame(self.places[["abroad", "id"]])
        rows: Ints = known.get_indexer(pd.MultiIndex.from_arrays([np.broadcast_to(abroad, len(places)), places]))
        return rows

    def find(self, kind: Kind, name: str) -> Thing:
        table = {"place": self.places, "firm": self.firms}.get(kind, self.ways[self.ways["kind"] == kind])
        found = table[table["id"] == name]
        if found.empty:
            raise InputError(f"The model has no {kind} '{name}'.{suggest(name, table['id'])}")
        where = {"place": {"place": name}, "port": {"name": name, "mode": "transfer"}}.get(kind, {"id": name})
        return Thing(names_of(found)[0], where)
