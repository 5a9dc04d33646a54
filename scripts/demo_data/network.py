"""Freeways, railways and sea lanes as lines between junctions, and the transfers that join them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, pairwise
from typing import Any

import geopandas as gpd
import networkx as nx
import pandas as pd
from scipy.spatial import KDTree
from shapely import LineString

from demo_data.ground import Nearest, Point, in_space, km_between
from demo_data.sources import Sources

YARD_KM = 8
TERMINAL_KM = 30
# USD a ton at each end. Ships between US ports cost several times the world's rate, which the sea lanes have.
COASTAL_FEE = 13
TWIN_DEGREES = 0.001
PASSAGES = {
    "babalmandab": "Bab-el-Mandeb",
    "gibraltar": "Strait of Gibraltar",
    "malacca": "Strait of Malacca",
    "ormuz": "Strait of Hormuz",
    "panama": "Panama Canal",
    "south_africa": "Cape of Good Hope",
    "suez": "Suez Canal",
    "chili": "Strait of Magellan",
    "sunda": "Sunda Strait",
}


def _main_part(graph: nx.Graph) -> nx.Graph:
    return graph.subgraph(max(nx.connected_components(graph), key=len)).copy()


def land_graph(sources: Sources, name: str) -> nx.Graph:
    neighbours, positions = sources.geograph(name)
    points = [(lon, lat) for lat, lon in positions]
    graph = nx.Graph()
    for point, row in zip(points, neighbours, strict=True):
        graph.add_edges_from((point, points[other], {"km": km}) for other, km in row.items() if points[other] != point)
    return _main_part(graph)


def _rail_graph(sources: Sources, towns: pd.DataFrame) -> nx.Graph:
    """The lines in the United States, with the many short tracks of each yard or junction drawn into one node."""
    tracks = land_graph(sources, "north_america_rail")
    points = sorted(tracks)
    nearest_town = KDTree(in_space(towns[["lon", "lat"]])).query(in_space(points))[1]
    at_home = towns.country.to_numpy()[nearest_town] == "US"
    tracks.remove_nodes_from(point for point, keep in zip(points, at_home, strict=True) if not keep)

    yard: dict[Point, tuple[Point, float]] = {}
    for centre in sorted(tracks, key=lambda point: (-tracks.degree[point], point)):
        if centre not in yard:
            for point, km in nx.single_source_dijkstra_path_length(tracks, centre, YARD_KM, "km").items():
                yard.setdefault(point, (centre, km))
    graph = nx.Graph()
    for one, other, km in sorted(tracks.edges(data="km")):
        (start, lead_in), (end, lead_out) = yard[one], yard[other]
        km = max(lead_in + km + lead_out, km_between(start, end))
        if start != end and km < graph.get_edge_data(start, end, {"km": float("inf")})["km"]:
            graph.add_edge(start, end, km=km)
    return _main_part(graph)


def _sea_graph(sources: Sources) -> nx.Graph:
    graph = nx.Graph()
    for lane in sources.searoute("marnet_searoute"):
        geometry, passage = lane["geometry"], lane["properties"].get("passage")
        if passage in ("northwest", "bering"):
            continue
        for part in [geometry["coordinates"]] if geometry["type"] == "LineString" else geometry["coordinates"]:
            points = [(round((lon + 180) % 360 - 180, 3), round(lat, 3)) for lon, lat in part]
            for one, other in pairwise(points):
                if one != other:
                    graph.add_edge(one, other, km=km_between(one, other), passage=PASSAGES.get(passage))
    return _main_part(graph)


def _lanes_in_use(sea: nx.Graph, ports: list[Point], partners: list[Point]) -> nx.Graph:
    """The shortest ways between ports and to each partner, those that remain if either canal is shut, and a way
    round each stretch of them. Without that, a lane across an open ocean would seem to be the only one."""
    used: set[tuple[Point, Point]] = set()
    for shut in "", "Panama Canal", "Suez Canal":
        lanes = nx.restricted_view(sea, [], [edge[:2] for edge in sea.edges(data="passage") if edge[2] == shut]).copy()
        ways = {start: nx.single_source_dijkstra_path(lanes, start, weight="km") for start in [*partners, *ports]}
        pairs = [(partner, port) for partner in partners for port in ports]
        for start, end in pairs if shut else [*pairs, *combinations(ports, 2)]:
            used.update(pairwise(ways[start][end]))
    for chain in list(_chains(sea.edge_subgraph(used), {*ports, *partners})):
        with suppress(nx.NetworkXNoPath):
            others = nx.restricted_view(sea, [], list(pairwise(chain)))
            used.update(pairwise(nx.bidirectional_dijkstra(others, chain[0], chain[-1], "km")[1]))
    return sea.edge_subgraph(used).copy()


def _drop_dead_ends(graph: nx.Graph, stops: set[Point]) -> None:
    while ends := [point for point, degree in graph.degree if degree <= 1 and point not in stops]:
        graph.remove_nodes_from(ends)


def _chains(graph: nx.Graph, stops: set[Point]) -> Iterator[list[Point]]:
    """The runs of points between junctions and stops, each once. A loop leads nowhere and is left out."""
    ends = stops | {point for point, degree in graph.degree if degree != 2}
    for start in sorted(ends):
        for first in sorted(graph[start]):
            chain = [start, first]
            while chain[-1] not in ends:
                chain.append(next(point for point in graph[chain[-1]] if point != chain[-2]))
            if start < chain[-1]:
                yield chain


def _layer(rows: list[dict[str, object]]) -> gpd.GeoDataFrame:
    layer = gpd.GeoDataFrame(rows, crs="EPSG:4326")
    layer.insert(0, "id", range(1, len(layer) + 1))
    return layer


def _land_layer(graph: nx.Graph, stops: set[Point], cities: dict[Point, str]) -> gpd.GeoDataFrame:
    """The sources name no line, so each is named for the cities nearest to its ends."""
    city = Nearest(cities)
    rows: list[dict[str, object]] = []
    for chain in _chains(graph, stops):
        start, end = cities[city(chain[0])], cities[city(chain[-1])]
        name = f"{start} area" if start == end else f"{start} - {end}"
        km = round(nx.path_weight(graph, chain, "km"), 2)
        rows.append({"name": name, "km": km, "geometry": LineString(chain)})
    return _layer(_without_twins(rows))


def _without_twins(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of two lines between the same junctions that lie on top of each other, the shorter stays."""
    kept: dict[tuple[Point, Point], list[dict[str, Any]]] = {}
    for row in sorted(rows, key=lambda row: row["km"]):
        line = row["geometry"]
        beside = kept.setdefault((line.coords[0], line.coords[-1]), [])
        if all(line.hausdorff_distance(other["geometry"]) > TWIN_DEGREES for other in beside):
            beside.append(row)
    return [row for row in rows if row in kept[row["geometry"].coords[0], row["geometry"].coords[-1]]]


def _sea_layer(graph: nx.Graph, stops: dict[Point, str]) -> gpd.GeoDataFrame:
    """Each lane is named for its straits and canals, or else for the port or partner that it leads to."""
    rows: list[dict[str, object]] = []
    for chain in _chains(graph, set(stops) | {point for point in graph if point[0] == -180}):
        passages = sorted({graph.edges[edge]["passage"] for edge in pairwise(chain)} - {None})
        ends = [f"Sea approach to {stops[end]}" for end in (chain[0], chain[-1]) if end in stops]
        if chain[0][0] == -180 and chain[1][0] > 0:
            chain[0] = (180, chain[0][1])
        assert all(abs(one[0] - other[0]) < 180 for one, other in pairwise(chain)), chain
        rows.append({"name": " and ".join(passages or ends[:1]) or "Sea lane", "geometry": LineString(chain)})
    return _layer(rows)


def _transfer_layer(transfers: dict[str, tuple[Point, Point]]) -> gpd.GeoDataFrame:
    return _layer([{"name": name, "geometry": LineString(ends)} for name, ends in sorted(transfers.items())])


def _terminals(rail: nx.Graph, yards: dict[Point, str]) -> dict[str, tuple[Point, Point]]:
    """On the nearest track, and at a junction or further along: no one yard loads the freight of a whole area."""
    on_rail, terminals = Nearest(rail), {}
    junctions = {point for point, degree in rail.degree if degree > 2}
    for point, name in yards.items():
        first = on_rail(point)
        terminals[f"{name} rail terminal"] = point, first
        second = Nearest(junctions - {first})(point)
        if km_between(point, second) >= TERMINAL_KM:
            second = Nearest(rail[first])(point)
        terminals[f"{name} second rail terminal"] = point, second
    return {name: ends for name, ends in terminals.items() if km_between(*ends) < TERMINAL_KM}


def build_network(
    sources: Sources, roads: nx.Graph, places: pd.DataFrame, gateways: pd.DataFrame, partners: pd.DataFrame
) -> tuple[dict[str, gpd.GeoDataFrame], pd.Series]:
    """The layers by name, and the modes of each gateway. `partners` are those overseas."""
    rail, sea = _rail_graph(sources, sources.towns()), _sea_graph(sources)
    on_road, on_rail, at_sea = Nearest(roads), Nearest(rail), Nearest(sea)
    label = places.name.where(~places.name.duplicated(keep=False), places.name + " " + places.state)
    cities = dict(zip(_points(places), label, strict=True))
    gates = dict(zip(gateways.name, _points(gateways), strict=True))
    ports = {name: (on_road(gates[name]), at_sea(gates[name])) for name in gateways.name[gateways.by_sea]}
    yards = {on_road(point): name for point, name in cities.items()}
    terminals = _terminals(rail, yards)

    on_track = gateways.name.map(lambda name: on_rail.km(gates[name]) < TERMINAL_KM)
    sidings = {siding for _, siding in terminals.values()} | {on_rail(gates[name]) for name in gateways.name[on_track]}
    _drop_dead_ends(rail, sidings)
    berths = {berth: name.removeprefix("Port of ") for name, (_, berth) in ports.items()}
    overseas = dict(zip(map(at_sea, _points(partners)), partners.name, strict=True))
    layers = {
        "freeways": _land_layer(roads, {*yards, *(quay for quay, _ in ports.values())}, cities),
        "railways": _land_layer(rail, sidings, cities),
        "sea_lanes": _sea_layer(_lanes_in_use(sea, list(berths), list(overseas)), berths | overseas),
        "ports": _transfer_layer(ports).assign(fee=COASTAL_FEE),
        "terminals": _transfer_layer(terminals),
    }
    return layers, "road" + on_track.map({True: ";rail", False: ""}) + gateways.by_sea.map({True: ";sea", False: ""})


def _points(table: pd.DataFrame) -> list[Point]:
    return list(zip(table.lon, table.lat, strict=True))
