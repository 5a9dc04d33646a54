"""The supplier network as users see it."""

from dataclasses import replace
from typing import Any

import geopandas as gpd
import igraph
import pandas as pd

from graphsim.network import suppliers


class SupplierNetwork:
    """Firms, households and countries, and the yearly trade between them. Editing its tables changes no run.

    Attributes
    ----------
    nodes, firms, households, countries : GeoDataFrame
        The agents as points: all of them, or one kind.
    trade : DataFrame
        The links, with their yearly `value` and `tons`.
    edges : GeoDataFrame
        The same as lines.
    products : DataFrame
        What is traded.
    graph : igraph.Graph
        The links as a directed graph.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> set(model.suppliers.firms["id"]) >= set(model.suppliers.trade.query("buyer_kind == 'firm'")["buyer"])
    True
    """

    def __init__(self, source: suppliers.SupplierNetwork) -> None:
        self._source = replace(source)  # With caches of its own, since the graph is handed out as it is.

    def __repr__(self) -> str:
        return repr(self._source)

    @property
    def money_unit(self) -> float:
        """USD per unit of the model's money."""
        return self._source.money_unit

    @property
    def products(self) -> pd.DataFrame:
        """`id`, `region`, `sector`, `name`, `type`, `usd_per_ton`, `cargo`, and whether it is `imported`."""
        return self._source.products.copy(deep=False)

    @property
    def nodes(self) -> gpd.GeoDataFrame:
        """Every agent as a point, with its yearly sales (`output`) and `purchases`."""
        return self._source.nodes.copy(deep=False)

    @property
    def firms(self) -> gpd.GeoDataFrame:
        """The rows of `nodes` of the kind `firm`."""
        return self._source.firms

    @property
    def households(self) -> gpd.GeoDataFrame:
        """The rows of `nodes` of the kind `household`."""
        return self._source.households

    @property
    def countries(self) -> gpd.GeoDataFrame:
        """The rows of `nodes` of the kind `country`."""
        return self._source.countries

    @property
    def trade(self) -> pd.DataFrame:
        """The links by name, with their yearly `value` and `tons`."""
        return self._source.trade.copy(deep=False)

    @property
    def edges(self) -> gpd.GeoDataFrame:
        """`trade`, with a straight line from each supplier to its buyer."""
        return self._source.edges.copy(deep=False)

    @property
    def graph(self) -> igraph.Graph:
        """A directed graph whose vertices follow `nodes` and whose edges follow `edges`."""
        return self._source.graph

    def to_networkx(self) -> Any:
        """The same graph, keyed by the agents' ids.

        Returns
        -------
        networkx.MultiDiGraph
            With an edge for each link.

        Examples
        --------
        >>> model.suppliers.to_networkx().number_of_edges() == len(model.suppliers.trade)
        True
        """
        import networkx  # It takes a quarter of a second, which no command should wait for.

        return self.graph.to_networkx(networkx.MultiDiGraph, vertex_attr_hashable="name")
