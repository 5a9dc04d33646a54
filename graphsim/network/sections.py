"""Sections: the stretches between junctions, which is what a planner calls a piece of road."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import geopandas as gpd
import igraph
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from graphsim.antimeridian import wrap
from graphsim.arrays import Flags, Floats, Ints, sum_by
from graphsim.loaders.osm.tags import MINOR_ROADS
from graphsim.loaders.own_columns import numbers_in
from graphsim.network.bridges import bridge_names
from graphsim.network.geodesy import crow_km, metres_per_degree, to_sphere
from graphsim.network.paths import least_of_each
from graphsim.network.splitting import opposite_copies
from graphsim.network.transport import TransportNetwork

_RANKED_ROLES = ("line", "gate")
_NEAR_KM = 3.0
_FAR_KM = 300.0
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_NO_WAY_ROUND = "no way round"


class _Chain(NamedTuple):
    edges: list[int]
    nodes: list[int]
    """One more than its edges."""


def is_ranked(network: TransportNetwork) -> Flags:
    """The edges that stand for something that can fail."""
    return np.isin(network.role, _RANKED_ROLES)


def _stops(network: TransportNetwork, agents: pd.DataFrame) -> pd.DataFrame:
    """Where places meet the lines, the largest first: `node`, `name`, and `site`, the node of the place itself.

    An area meets them at its nearest point of each mode. Its other connectors end no section.
    """
    placed = agents[agents["node"] >= 0]
    placed = placed[network.nodes["mode"].to_numpy()[placed["node"]] != "gateway"]
    placed = placed.assign(firm=placed["kind"] == "firm", people=numbers_in(placed, "population"))
    placed = placed.sort_values(["firm", "people", "name"], ascending=[True, False, True]).drop_duplicates("node")
    sites = pd.DataFrame({"site": placed["node"].astype("int64"), "name": placed["name"]})
    ways = network.edges[network.is_connector].sort_values("km").drop_duplicates(["source", "mode"])
    gates = network.edges[(network.role == "gate") & ~network.edges["target"].isin(sites["site"])]
    sites = pd.concat([sites, pd.DataFrame({"site": gates["target"], "name": gates["name"]})])
    others = ways[~ways["source"].isin(sites["site"])].drop_duplicates("source")
    names = others["line"].str.replace("^access:(gateways:)?", "", regex=True)
    countries = agents[agents["kind"] == "country"]
    names = names.replace(dict(zip(countries["id"], countries["name"], strict=True)))
    sites = pd.concat([sites, pd.DataFrame({"site": others["source"], "name": names})])
    stops = sites.merge(ways[["source", "target"]], how="left", left_on="site", right_on="source")
    return stops.assign(node=stops["target"].fillna(stops["site"]).astype("int64"))[["node", "name", "site"]]


def _streets(network: TransportNetwork) -> tuple[Ints, Ints]:
    """The edges that make junctions, with one for both directions of a street; and each edge's stand-in."""
    rows, opposite = np.arange(len(network.edges)), opposite_copies(network.edges)
    stand_in = np.where(opposite >= 0, np.minimum(rows, opposite), rows)
    return np.flatnonzero((stand_in == rows) & ~np.isin(network.role, ("access", "bypass"))), stand_in


def _side_streets(network: TransportNetwork, rows: Ints, stops: Ints) -> Ints:
    """The minor roads among these that lead to no place and to no other road, so that no freight turns into them."""
    minor = network.detour_only.copy()
    for column in network.edges.columns.intersection(["highway", "fclass"]):
        minor |= network.edges[column].isin(MINOR_ROADS).to_numpy(np.bool_)
    if not minor[rows].any():
        return rows[:0]
    rows, ends = rows[minor[rows]], network.edges[["source", "target"]].to_numpy()
    # With all that matters tied to one more node, a road that links two such nodes lies on a ring through that one.
    hub, anchors = len(network.nodes), np.unique(np.append(ends[~minor], stops))
    ties = np.column_stack([anchors, np.full(len(anchors), hub)])
    linked = np.zeros(hub + 1, np.bool_)
    for block in igraph.Graph(hub + 1, np.vstack([ends[rows], ties])).biconnected_components():
        if hub in block:
            linked[block] = True
    return np.asarray(rows[~linked[ends[rows]].all(axis=1) | (ends[rows, 0] == ends[rows, 1])])


def _chains(network: TransportNetwork, rows: Ints, stops: Ints) -> Iterator[_Chain]:
    """The runs of these edges that pass no junction, stop, bridge or change of mode. Each starts at its western end."""
    ends = network.edges[["source", "target"]].to_numpy()
    kind = pd.factorize(network.edges["mode"].to_numpy(object) + network.role + bridge_names(network))[0]
    node, edge = ends[rows].ravel(), np.repeat(rows, 2)
    order = np.argsort(node, kind="stable")
    pairs = order[np.bincount(node)[node[order]] == 2].reshape(-1, 2)
    pairs = pairs[(kind[edge[pairs[:, 0]]] == kind[edge[pairs[:, 1]]]) & ~np.isin(node[pairs[:, 0]], stops)]
    both = dict(zip(node[pairs[:, 0]].tolist(), edge[pairs].sum(axis=1).tolist(), strict=True))
    both_ends, seen = ends.sum(axis=1).tolist(), set()
    # A ring has no end, and starts anywhere once the others are done.
    starts = np.lexsort(
        (network.nodes["lat"].to_numpy()[node], network.nodes["lon"].to_numpy()[node], np.isin(node, list(both)))
    )
    for at, row in zip(node[starts].tolist(), edge[starts].tolist(), strict=True):
        chain = _Chain([], [at])
        while row not in seen:
            seen.add(row)
            chain.edges.append(row)
            chain.nodes.append(at := both_ends[row] - at)
            row = both[at] - row if at in both else row
        if chain.edges:
            yield chain


def in_degrees(lon: float, lat: float) -> str:
    return f"{abs(lat):.2f}°{'NS'[lat < 0]} {abs(lon):.2f}°{'EW'[lon < 0]}"


def whereabouts(xy: Floats, place: Floats, names: Iterable[str]) -> list[str]:
    """Such as `near Azua`, `33 km SW of Azua`, or far from every place `9.80°N 80.00°W`."""
    east, north = (wrap(xy - place) * metres_per_degree(place[:, 1])).T
    points = np.rint(np.arctan2(east, north) / (np.pi / 4)).astype(np.int64).tolist()

    def told(lon: float, lat: float, km: float, point: int, name: str) -> str:
        if km > _FAR_KM:
            return in_degrees(lon, lat)
        return f"near {name}" if km < _NEAR_KM else f"{km:,.0f} km {_COMPASS[point]} of {name}"

    return list(map(told, *xy.T.tolist(), crow_km(*xy.T, *place.T).tolist(), points, names))


class Sections:
    """The sections of a model's network. They end at junctions, and where a place or firm joins."""

    def __init__(self, network: TransportNetwork, agents: pd.DataFrame) -> None:
        self._network = network
        self._stops = _stops(network, agents)
        self._streets, stand_in = _streets(network)
        ranked = is_ranked(network)
        stops = self._stops["node"].to_numpy()
        aside = _side_streets(network, self._streets, stops)
        others = np.setdiff1d(self._streets, aside)
        mouths = np.append(stops, network.edges[["source", "target"]].to_numpy()[others])
        chains = [*_chains(network, others, stops), *_chains(network, aside, mouths)]
        self._chains = [chain for chain in chains if ranked[chain.edges[0]]]
        self._sizes = np.array([len(chain.edges) for chain in self._chains], np.int64)
        self._members = np.array([row for chain in self._chains for row in chain.edges], np.int64)
        self._section = np.repeat(np.arange(len(self._chains)), self._sizes)
        of_edge = np.full(len(network.edges), -1)
        of_edge[self._members] = self._section
        self.of_edge: Ints = of_edge[stand_in]
        """-1 for an edge that is never ranked."""

    def ids(self) -> pd.Series:
        """That of its one edge, or of the line that it is all of; otherwise `FIRST..LAST`, from its end edges."""
        edges, stop = self._network.edges, np.cumsum(self._sizes)
        first, last = self._members[stop - self._sizes], self._members[stop - 1]
        edge_id, line = edges["id"].to_numpy(object), edges["line"].to_numpy(object)
        code = pd.factorize(line)[0]
        of_first_line = np.bincount(self._section, code[self._members] == code[first][self._section], len(first))
        whole = (of_first_line == self._sizes) & (np.bincount(code)[code[first]] == self._sizes)
        # A line that is also a copy of another would select more than this.
        whole &= ~pd.Index(line[first]).isin(edges["aliases"].explode().dropna())
        ids = np.where(whole, line[first], edge_id[first] + ".." + edge_id[last])
        return pd.Series(np.where(self._sizes == 1, edge_id[first], ids), dtype="str")

    def table(self) -> gpd.GeoDataFrame:
        """A row for each, with its totals and its one line. Other columns are those of its longest edge."""
        edges = self._network.edges
        members = edges.iloc[self._members].reset_index(drop=True)
        table = members.iloc[least_of_each(self._section, -members["km"].to_numpy())].reset_index(drop=True)
        grouped = members.groupby(self._section)
        table[["km", "hours", "cost"]] = grouped[["km", "hours", "cost"]].sum()
        ends = np.array([[chain.nodes[0], chain.nodes[-1]] for chain in self._chains], np.int64).reshape(-1, 2)
        table = table.assign(
            id=self.ids(),
            name=self._names(members, table, ends),
            reliability=grouped["reliability"].prod(),
            capacity=grouped["capacity"].min(),
            geometry=gpd.array.from_shapely(self._lines(members), crs=edges.crs),
        )
        return table.drop(
            columns=["source", "target", "aliases", "copy_values", "role", "section", "way_round"], errors="ignore"
        )

    def _lines(self, members: gpd.GeoDataFrame) -> np.typing.NDArray[np.object_]:
        tails = np.array([node for chain in self._chains for node in chain.nodes[:-1]], np.int64)
        shapes = members.geometry.to_numpy(copy=True)
        against = members["source"].to_numpy() != tails
        shapes[against] = shapely.reverse(shapes[against])
        xy, member = shapely.get_coordinates(shapes, return_index=True)
        joint = np.r_[False, (member[1:] != member[:-1]) & (np.diff(self._section[member]) == 0)]
        return np.asarray(shapely.linestrings(xy[~joint], indices=self._section[member[~joint]]))

    def _names(self, members: pd.DataFrame, table: pd.DataFrame, ends: Ints) -> pd.Series:
        named = members.assign(section=self._section)[members["name"].fillna("") != ""]
        lengths = named.groupby(["section", "name"], as_index=False)["km"].sum()
        longest = lengths.sort_values("km", ascending=False, kind="stable").drop_duplicates("section")
        road = longest.set_index("section")["name"].reindex(table.index).fillna(table["line"]).astype("str")
        if "on_bridge" in table:
            road = road.mask(table["on_bridge"].fillna("") != "", table["on_bridge"] + " on " + road)
        stops = self._stops.drop_duplicates("node")
        if stops.empty:
            return road
        xy, site = self._network.nodes[["lon", "lat"]].to_numpy(), stops["site"].to_numpy()
        exact = pd.Index(stops["node"]).get_indexer(ends.ravel())
        stop = np.where(exact >= 0, exact, KDTree(to_sphere(xy[site])).query(to_sphere(xy[ends.ravel()]))[1])
        names = stops["name"].to_numpy(object)[stop]
        start, end = np.where(exact >= 0, names, whereabouts(xy[ends.ravel()], xy[site[stop]], names)).reshape(-1, 2).T
        between = np.where(start == end, start, start + " to " + end)
        return road.mask(table["mode"] != "transfer", road + ": " + pd.Series(between, dtype="str"))

    def served_alone(self) -> pd.Series:
        """For each edge that is all that leads to one place, and to no other, the name of that place."""
        network = self._network
        ends = network.edges[["source", "target"]].to_numpy()[self._streets]
        bridges = np.array(igraph.Graph(len(network.nodes), ends).bridges(), np.int64)
        rest = igraph.Graph(len(network.nodes), np.delete(ends, bridges, axis=0))
        block = np.array(rest.connected_components().membership)
        stops = self._stops.drop_duplicates("site")
        names = np.full(len(network.edges), "", object)
        if len(stops) < 2:
            return pd.Series(names, dtype="str")
        at, count = block[stops["node"]], block.max() + 1
        # The blocks form a tree. Where one place lies below a bridge, the sum of the places' numbers there is its own.
        below = np.column_stack([np.bincount(at, minlength=count), sum_by(at, np.arange(len(at), dtype=float), count)])
        order, _, parent = igraph.Graph(count, block[ends[bridges]]).bfs(int(below[:, 0].argmax()))
        for child in reversed(order[1:]):
            below[parent[child]] += below[child]
        sides = block[ends[bridges]]
        lower = np.where(np.array(parent)[sides[:, 0]] == sides[:, 1], sides[:, 0], sides[:, 1])
        beyond = np.where(below[lower, :1] == 1, below[lower], below[order[0]] - below[lower])
        alone = (beyond[:, 0] == 1) & np.isin(lower, order)
        names[self._streets[bridges[alone]]] = stops["name"].to_numpy(object)[beyond[alone, 1].astype(np.int64)]
        return pd.Series(names, dtype="str")


def caveats(cut_off: Flags, served_alone: pd.Series) -> pd.Series:
    """What each loss rests on, from whether its freight has no other way, and the one place that it serves."""
    access = ("; the only access of " + served_alone).where(served_alone != "", "")
    return (_NO_WAY_ROUND + access).where(cut_off, "")


def with_sections(network: TransportNetwork, agents: pd.DataFrame) -> TransportNetwork:
    """The network with each edge's `section`, which is empty for one that is never ranked."""
    if network.edges.empty:
        return network
    sections = Sections(network, agents)
    ids = np.append(sections.ids().to_numpy(object), "")[sections.of_edge]
    return replace(network, edges=network.edges.assign(section=pd.Series(ids, dtype="str")))
