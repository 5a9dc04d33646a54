"""The transport network: its tables, its graph, and where places join it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import geopandas as gpd
import igraph
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from graphsim.arrays import Flags, Floats, Ints
from graphsim.findings import Finding
from graphsim.loaders.lines.inputs import EDGE_COLUMNS
from graphsim.network.geodesy import crow_km, to_sphere
from graphsim.settings.transport import Passengers

_ARC_COLUMNS = ("id", "mode", "km", "hours", "cost", "reliability", "capacity")


def arcs_of_edges(edges: pd.DataFrame) -> tuple[Ints, Ints]:
    """The edge of each arc, and its two ends. A two-way edge has an arc for each direction."""
    back = np.flatnonzero(~edges["oneway"].to_numpy(np.bool_))
    ends = edges[["source", "target"]].to_numpy(np.int64)
    return np.concatenate([np.arange(len(ends)), back]), np.vstack([ends, ends[back, ::-1]])


def _no_rows(types: dict[str, str]) -> gpd.GeoDataFrame:
    return gpd.GeoDataFrame(pd.DataFrame(columns=list(types)).astype(types), geometry=[], crs="EPSG:4326")


@dataclass(frozen=True, eq=False, repr=False)
class TransportNetwork:
    """Edges and nodes, in an order that does not depend on that of the rows in the user's files.

    Attributes
    ----------
    edges, nodes : GeoDataFrame
        The lines between junctions, and the junctions.
    repairs : GeoDataFrame
        Where a line was mended, or nearly meets another.
    findings : tuple of Finding
        The warnings and repairs met in reading it.

    Examples
    --------
    >>> import graphsim as gs
    >>> network = gs.read_network(gs.demo_folder() / "railways.shp", mode="rail")
    >>> network.to_networkx().number_of_nodes() == len(network.nodes)
    True
    """

    edges: gpd.GeoDataFrame
    """`EDGE_COLUMNS`, and the columns of the source files. A two-way road is one edge."""
    nodes: gpd.GeoDataFrame
    """`id`, `lon`, `lat`, `mode`, `component`, and whether it is in the `main` network."""
    repairs: gpd.GeoDataFrame
    """A point for each change made to the lines, and for each near miss."""
    cost_of_time: float
    """USD per ton and hour, which is included in the edges' `cost`."""
    findings: tuple[Finding, ...] = ()
    """The warnings and repairs met in reading it."""
    max_access_km: float | None = None
    """The setting of that name."""
    passengers: Passengers = field(default_factory=Passengers)
    """The same, for a network that has no model."""

    @classmethod
    def empty(cls) -> "TransportNetwork":
        """The network of a model with no geography. Its tables have their columns, and no rows."""
        edges = dict.fromkeys(list(EDGE_COLUMNS)[:-1], "str") | dict.fromkeys(_ARC_COLUMNS[2:], "float64")
        edges |= {"aliases": "object", "source": "int64", "target": "int64", "oneway": "bool", "component": "int64"}
        edges["detour_only"] = "bool"
        nodes = {"id": "str", "lon": "float64", "lat": "float64", "mode": "str", "component": "int64", "main": "bool"}
        repairs = {"kind": "str", "made": "bool", "line": "str", "other": "str"}
        repairs |= {"metres": "float64", "joins_km": "float64", "note": "str"}
        return cls(_no_rows(edges), _no_rows(nodes), _no_rows(repairs), 0.0)

    def __repr__(self) -> str:
        return f"<TransportNetwork: {len(self.nodes):,} nodes, {len(self.edges):,} edges>"

    @cached_property
    def role(self) -> NDArray[np.object_]:
        """Of each edge: `line` if it comes from a file, `access` for a connector, or what else it was added as."""
        return self.edges["role"].to_numpy(object) if self.has_roles else np.full(len(self.edges), "line", object)

    @property
    def has_roles(self) -> bool:
        """A network from a store of version 1 has no `role` or `section`, unless that is a column of the user's."""
        return "copy_values" in self.edges

    @cached_property
    def is_place(self) -> Flags:
        """The nodes at which a trip may start or end, but which it may not pass."""
        return np.asarray(self.nodes["mode"] == "place")

    @cached_property
    def is_connector(self) -> Flags:
        """The edges that lead from a place to a line. They stand for local streets, and are in no file."""
        return np.asarray(self.role == "access")

    @cached_property
    def detour_only(self) -> Flags:
        """The edges that carry nothing at baseline."""
        ours = self.has_roles and "detour_only" in self.edges
        return np.asarray(self.edges["detour_only"].fillna(False) if ours else np.zeros(len(self.edges)), np.bool_)

    @cached_property
    def can_be_joined(self) -> Flags:
        """The edges on which a place may land."""
        return np.asarray(~self.detour_only & (self.edges["mode"] != "transfer") & (self.role == "line"), np.bool_)

    @cached_property
    def graph(self) -> igraph.Graph:
        """The directed multigraph. Vertices follow `nodes`; an arc's `edge` is its row in `edges`."""
        edge, ends = arcs_of_edges(self.edges)
        return igraph.Graph(
            len(self.nodes),
            ends,
            directed=True,
            vertex_attrs=self.nodes[["id", "lon", "lat", "mode"]].assign(name=self.nodes["id"]).to_dict("list"),
            edge_attrs=self.edges[list(_ARC_COLUMNS)].iloc[edge].assign(edge=edge).to_dict("list"),
        )

    def to_networkx(self) -> Any:
        """A `networkx.MultiDiGraph` whose nodes are node ids, and whose keys are edge ids.

        Examples
        --------
        >>> import graphsim as gs
        >>> gs.read_network(gs.demo_folder() / "sea_lanes.shp", mode="sea").to_networkx().is_multigraph()
        True
        """
        import networkx

        graph = networkx.MultiDiGraph(crs="EPSG:4326")
        ids = self.nodes["id"].tolist()
        graph.add_nodes_from(zip(ids, self.nodes.to_dict("records"), strict=True))
        records = self.edges.to_dict("records")
        edge, ends = arcs_of_edges(self.edges)
        graph.add_edges_from(
            (ids[tail], ids[head], records[row]["id"], records[row] | {"edge": row})
            for row, (tail, head) in zip(edge.tolist(), ends.tolist(), strict=True)
        )
        return graph

    def attach(
        self, lon: ArrayLike, lat: ArrayLike, *, modes: Iterable[str] | None = None, main_only: bool = True
    ) -> tuple[Ints, Floats]:
        """The nearest node of the main network to each point.

        Parameters
        ----------
        lon, lat
            The points, in degrees.
        modes
            The node is on one of these. If none are given, or none has a node there, it is on any mode but transfer.
        main_only
            False allows a node of a detached part.

        Returns
        -------
        nodes, km
            Rows of `nodes`, and how far they are; -1 and NaN for a point that is NaN.

        Examples
        --------
        >>> import graphsim as gs
        >>> network = gs.read_network(gs.demo_folder() / "sea_lanes.shp", mode="sea")
        >>> network.attach(network.nodes["lon"][3], network.nodes["lat"][3], main_only=False)[0].tolist()
        [3]
        """
        xy = np.column_stack([np.ravel(lon), np.ravel(lat)]).astype(np.float64)
        allowed = self.nodes["main"].to_numpy() if main_only else np.ones(len(self.nodes), np.bool_)
        mode = self.edges["mode"]
        choices = (allowed & self._ends_of(mode.isin(list(modes or ()))), allowed & self._ends_of(mode != "transfer"))
        candidates = np.flatnonzero(next((choice for choice in choices if choice.any()), allowed))
        # Of the nodes at one spot the first is taken, whichever the tree would find.
        spots, first = np.unique(self.nodes[["lon", "lat"]].to_numpy()[candidates], axis=0, return_index=True)
        located = np.isfinite(xy).all(axis=1)
        nearest = KDTree(to_sphere(spots)).query(to_sphere(xy[located]))[1]
        nodes, km = np.full(len(xy), -1), np.full(len(xy), np.nan)
        nodes[located], km[located] = candidates[first[nearest]], crow_km(*xy[located].T, *spots[nearest].T)
        return nodes, km

    def _ends_of(self, edges: pd.Series) -> Flags:
        mask = np.zeros(len(self.nodes), np.bool_)
        mask[self.edges.loc[edges, ["source", "target"]].to_numpy()] = True
        return mask
