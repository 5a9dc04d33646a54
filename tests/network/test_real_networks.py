"""Other people's files, as they are."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from line_layers import build, shape

from graphsim.export.geojson import write_geojson
from graphsim.findings import Findings
from graphsim.loaders.disruptsc.transport import folder_transport
from graphsim.loaders.geofiles import read_features


def shortest(network, start, end, closed=False):
    """The rows of the edges on the shortest path."""
    km = np.where(closed, np.inf, network.edges["km"])[network.graph.es["edge"]]
    ends = network.attach(*zip(start, end, strict=True))[0]
    return network.graph.es[network.graph.get_shortest_path(*ends, weights=km, output="epath")]["edge"]


@pytest.mark.parametrize(
    ("pattern", "geometry"),
    [
        ("belgium/bel_nuts2.shp", "polygon"),
        ("belgium/centroids.shp", "point"),
        ("dominican/Inundacion*.shp", "polygon"),
        ("dominican/Red_Vial*.shp", "line"),
        ("tables/census_2008_*.zip", "place"),
        ("*/Spatial/*.geojson", "place"),
        ("testkistan/Transport/*.geojson", "line"),
    ],
)
def test_vector_files_load(shared_data, pattern, geometry):
    paths = list(shared_data.glob(pattern))
    assert paths
    for path in paths:
        shapes = read_features(path, geometry=geometry, findings=Findings()).geometry
        assert len(shapes) and (np.abs(shapes.total_bounds) <= [180, 90, 180, 90]).all() and not shapes.has_z.any()


def test_nepal_is_joined_at_its_junctions(shared_data):
    edges = build(next(shared_data.glob("networks/network_nepal*.shp")))[0].edges
    assert edges["km"][edges["component"] == 0].sum() / edges["km"].sum() > 0.998


def test_tanzanias_railways_are_joined(shared_data):
    assert shape(build({"path": shared_data / "networks/tanzania-rail.gpkg", "mode": "rail"})[0])[2] <= 59


def test_beira_has_one_edge_for_each_street_and_no_arc_against_a_one_way_street(shared_data):
    path = shared_data / "networks/beira.gpkg"
    network, streets = build(path)[0], gpd.read_file(path)
    two_way = network.edges[~network.edges["oneway"]]
    assert {*two_way["line"], *np.concatenate(two_way["aliases"].tolist())} >= {
        f"beira:{row}" for row in streets.index[~streets["oneway"]]
    }
    assert len(two_way) == (~streets["oneway"]).sum() / 2

    def nodes(position):
        xy = shapely.get_coordinates(shapely.get_point(streets.geometry.to_numpy(), position))
        return network.attach(*xy.T, main_only=False)[0].tolist()

    assert set(network.graph.get_edgelist()) == set(zip(nodes(0), nodes(-1), strict=True))


def test_world_sea_lanes(shared_data, tmp_path):
    network, _ = build({"path": shared_data / "networks/marnet_plus_100km.gpkg", "mode": "sea"})
    km, closed = network.edges["km"], network.edges["pass"].isin(["suez", "northeast", "northwest"])
    assert km[shortest(network, (4.1, 51.95), (103.8, 1.2))].sum() == pytest.approx(15_566, rel=0.005)
    assert km[shortest(network, (4.1, 51.95), (103.8, 1.2), closed)].sum() == pytest.approx(21_871, rel=0.005)
    assert km[shortest(network, (139.7, 35.4), (-118.25, 33.7))].sum() == pytest.approx(9_165, rel=0.005)
    write_geojson(network.edges, tmp_path / "lanes.geojson")
    parts = shapely.get_parts(gpd.read_file(tmp_path / "lanes.geojson").geometry.to_numpy())
    xy, part = shapely.get_coordinates(parts, return_index=True)
    assert np.abs(xy[:, 0]).max() <= 180
    assert np.abs(np.diff(xy[:, 0]))[np.diff(part) == 0].max() < 180


def test_belgiums_three_modes_meet_at_its_terminals(shared_data):
    folder = shared_data / "belgium"
    layers = [
        {"path": folder / f"{name}_polylines.shp", "mode": mode, "columns": {"id": "NUM", "speed_kmh": "SPEED"}}
        for name, mode in [("road", "road"), ("rail", "rail"), ("iww", "waterway")]
    ]
    network, _ = build(*layers, terminals={"path": folder / "terminals.shp"})
    assert set(network.nodes["mode"][network.nodes["main"]]) == {"road", "rail", "waterway", "transfer"}
    assert network.nodes["main"].mean() > 0.99
    assert "A 10" in set(network.edges["name"])
    assert "rail_polylines:2002326" in set(network.edges["line"])


def test_cambodia_is_taken_as_the_graph_that_it_is(shared_data):
    settings = folder_transport(shared_data / "cambodia")
    network, _ = build(*settings.pop("layers"), **settings)
    assert shape(network)[1:] == (2145 + 9 + 20 + 30 + 35, 1)
    assert (network.edges["km"] == network.edges["source_km"]).all()
    assert np.isinf(network.edges["capacity"]).all()
    assert len(network.repairs) and not network.repairs["made"].any()


def test_the_route_command_closes_straits_and_draws_the_short_way(shared_data, cli, tmp_path):
    lanes = "route", shared_data / "networks/marnet_plus_100km.gpkg", "--mode", "sea", "--prefer", "cost=1", "--json"
    closures = [part for name in ("suez", "northeast", "northwest") for part in ("--close", f"pass={name}")]
    assert cli(*lanes, "--from", "4.1,51.95", "--to", "103.8,1.2", *closures).json["km"] == pytest.approx(21_871, 0.005)
    pacific = cli(*lanes, "--from", "139.7,35.4", "--to", "-118.25,33.7", "--out", tmp_path / "route.geojson")
    assert pacific.json["km"] == pytest.approx(9_165, rel=0.005)
    assert not gpd.read_file(tmp_path / "route.geojson").intersects(shapely.box(-100, -90, 120, 90)).any()
