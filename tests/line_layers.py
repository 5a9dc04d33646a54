"""Small line layers, and independent measures of the networks made from them."""

import json
import math

import networkx
import pyproj
import shapely

from graphsim.findings import Findings
from graphsim.loaders.lines.layers import read_transport
from graphsim.network.build import build_network
from graphsim.settings.transport import TransportSettings

GEOD = pyproj.Geod(ellps="WGS84")


def at(east, north, origin=(0.0, 0.0)):
    """The longitude and latitude that lie so many metres east and north of the origin."""
    lon, lat = origin
    per_lon, per_lat = GEOD.inv(0, lat, 1e-3, lat)[2] * 1e3, GEOD.inv(0, lat, 0, lat + 1e-3)[2] * 1e3
    return (lon + east / per_lon + 180) % 360 - 180, lat + north / per_lat


def metres(*points, origin=(0.0, 0.0)):
    return [at(*point, origin) for point in points]


def ground_km(points):
    return GEOD.line_length(*zip(*points, strict=True)) / 1000


def write_lines(path, lines, **columns):
    """GeoJSON from lists of points, or from geometries, with a list of values for each column."""
    shapes = [shapely.LineString(line) if isinstance(line, list) else line for line in lines]
    features = [
        {
            "type": "Feature",
            "properties": {name: values[row] for name, values in columns.items()},
            "geometry": None if shape is None else shape.__geo_interface__,
        }
        for row, shape in enumerate(shapes)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8")
    return path


def build(*layers, **settings):
    """The network of some layers (paths or their settings), and the findings as text."""
    findings = Findings()
    layers = [layer if isinstance(layer, dict) else {"path": layer} for layer in layers]
    inputs = read_transport(TransportSettings.parse({"layers": layers, **settings}), findings)
    return build_network(inputs, findings), "\n".join(f"{item.level}: {item}" for item in findings.items)


def distance(network, start, end, closed=(), weight="km"):
    """The least total between the nodes nearest to two points, by networkx, with some edges closed by id or alias."""
    graph = network.to_networkx()
    for tail, head, key, edge in list(graph.edges(keys=True, data=True)):
        if {edge["id"], edge["line"], *edge["aliases"]} & set(closed):
            graph.remove_edge(tail, head, key)
    nodes = network.attach(*zip(start, end, strict=True), main_only=False)[0]
    try:
        return networkx.shortest_path_length(graph, *network.nodes["id"][nodes], weight=weight)
    except networkx.NetworkXNoPath:
        return math.inf


def shape(network):
    """The numbers of nodes, edges and components."""
    return len(network.nodes), len(network.edges), network.edges["component"].nunique()


def repairs(network, kind):
    return network.repairs[network.repairs["kind"] == kind]
