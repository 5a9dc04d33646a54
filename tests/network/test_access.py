"""Where places join the network."""

import numpy as np
import pandas as pd
import pytest
import shapely
from freight_models import freight_model, tons, week
from hypothesis import given, settings
from hypothesis import strategies as st
from line_layers import build, ground_km, write_lines
from pytest import approx
from studies import write_shapes

import graphsim as gs
from graphsim.network.access import join_sites
from graphsim.network.geodesy import crow_km
from graphsim.network.nearest import NearLines
from graphsim.settings.transport import TransportSettings

A, M, B = (10, 0), (10.5, 0), (11, 0)
CITY = 785_398  # So many people stand for a radius of 10 km.
ENDS = {"A": (*A, 100), "B": (*B, 100)}


def connectors(model):
    return model.transport.edges[model.transport.is_connector]


def test_a_town_on_the_middle_of_a_highway_joins_it_there(tmp_path):
    model = freight_model(tmp_path, {"road": [[A, B]]}, ENDS | {"M": (10.25, 0.01, 100)}, [("A", "M")])
    edges = model.transport.edges.set_index("id")
    assert edges["km"].to_dict() == approx({"road:0#1": ground_km([A, B]) / 4, "road:0#2": ground_km([A, B]) * 3 / 4})
    assert tons(model) == approx({"road:0#1": 1000})
    assert model.suppliers.households["attached_km"].tolist() == approx([1.11], abs=0.01)
    assert [week(model, where={"id": id}) for id in ("road:0", "road:0#1", "road:0#2")] == approx([1000, 1000, 0])


def test_the_id_of_a_piece_selects_all_of_it_after_a_town_splits_it(tmp_path):
    lines = [[A, M, B], [M, (10.5, 0.1)]]
    model = freight_model(tmp_path, {"road": lines}, ENDS | {"M": (10.25, 0, 100)}, [("A", "M"), ("M", "B")])
    assert sorted(model.transport.edges["id"]) == ["road:0#1.1", "road:0#1.2", "road:0#2", "road:1"]
    assert week(model, where={"id": "road:0#1"}) == approx(2000)


def test_a_town_joins_both_directions_of_a_street_with_an_edge_for_each(tmp_path):
    road = [[A, B], [B, A]], {"oneway": ["yes", "yes"], "speed_kmh": [20, 80]}
    model = freight_model(tmp_path, {"road": road}, ENDS | {"M": (*M, 100)}, [("A", "M"), ("M", "A")])
    assert tons(model) == approx({"road:0#1": 1000, "road:1#2": 1000})


def test_a_city_has_three_connectors_in_different_directions_that_cost_their_length(tmp_path):
    lines = [[A, (10.52, 0), B], [(10.52, -0.5), (10.52, 0), (10.52, 0.5)]]
    model = freight_model(tmp_path, {"road": lines}, ENDS | {"C": (10.5, 0.03, CITY)}, [("A", "C")])
    ways = connectors(model)
    east, north = (shapely.get_coordinates(shapely.get_point(ways.geometry.to_numpy(), 1)) - (10.5, 0.03)).T
    bearings = np.sort(np.degrees(np.arctan2(east, north)))
    assert len(ways) == 3
    assert np.diff(bearings, append=bearings[0] + 360).min() >= 60
    assert ways["km"].tolist() == approx([ground_km(line.coords) for line in ways.geometry])
    assert ways["km"].tolist() == approx([2.22, 12.22, 12.22], abs=0.02)
    assert (ways["cost"] / ways["km"]).tolist() == approx([0.05 + 0.05 / 30] * 3)


def test_connectors_give_no_short_cut(tmp_path):
    """The highway is cut beside the city. The city's own freight gets out, and no one else's gets through."""
    lines = [[A, (10.52, 0)], [(10.52, 0), (10.53, 0)], [(10.53, 0), B]]
    model = freight_model(tmp_path, {"road": lines}, ENDS | {"C": (*M, CITY)}, [("A", "B"), ("C", "B"), ("B", "C")])
    assert week(model, where={"id": "road:1"}) == approx(1000)
    assert not model.route(A, B, close="road:1").found


@pytest.mark.parametrize("where", [{}, {"layer": "road"}, {"id": "road:0"}])
def test_connectors_close_with_the_roads_of_their_area(tmp_path, where):
    model = freight_model(tmp_path, {"road": [[A, (10.49, 0)], [(10.49, 0), (10.51, 0)], [(10.51, 0), B]]},
        ENDS | {"C": (*M, CITY)}, [("C", "A")])  # fmt: skip
    assert week(model, where=where, near={"lon": 10.5, "lat": 0, "km": 2}) == approx(1000)


def test_no_connector_reaches_the_next_town(tmp_path):
    places = {"A": (*A, 20 * CITY), "B": (10.1, 0, 100)}
    model = freight_model(tmp_path, {"road": [[A, (10.1, 0)], [(10.1, 0), B]]}, places, [("A", "B")])
    assert week(model, where={"id": "road:0"}) == approx(1000)


def test_polygons_and_merged_villages_are_areas(tmp_path):
    model = freight_model(tmp_path, {"road": [[A, B]]}, ENDS | {"V": (10.04, 0, 10)}, [("A", "B")])
    assert connectors(model).empty
    merged = gs.load(tmp_path / "model.yaml", {"economy.places": {"path": "places.csv", "merge_km": 20}})
    assert connectors(merged)["km"].max() == approx(4.45, abs=0.02)
    shapes = [shapely.box(9.95, -0.05, 10.05, 0.05), shapely.Point(B)]
    path = write_shapes(tmp_path / "zones.geojson", shapes, name=["A", "B"])
    zones = gs.load(tmp_path / "model.yaml", {"economy.places": str(path)})
    assert connectors(zones)["km"].max() == approx(11.12 / np.pi**0.5, abs=0.02)


@pytest.mark.parametrize("offshore", [0.03, 0.3])
def test_an_island_depends_on_its_ferry(tmp_path, offshore):
    layers = {"road": [[A, M, B]], "sea": [[M, (10.5, offshore)]], "transfer": [[M, M]]}
    model = freight_model(tmp_path, layers, ENDS | {"I": (10.5, offshore + 0.002, 100)}, [("A", "I")])
    assert week(model, where={"mode": "sea"}) == approx(1000)


def test_a_mine_beside_a_railway_joins_it_and_the_far_road(tmp_path):
    layers = {"road": [[A, B]], "rail": [[A, (10.2, 0.3), (11, 0.3)]], "transfer": [[A, A]]}
    model = freight_model(tmp_path, layers, ENDS | {"mine": (10.5, 0.301, 10)}, [("mine", "A")])
    assert connectors(model).set_index("mode")["km"].to_dict() == approx({"rail": 0.11, "road": 33.28}, abs=0.01)


@pytest.mark.parametrize("north", [0.001, 0.009])
def test_a_port_joins_every_mode_that_comes_near_whichever_is_nearest(tmp_path, north):
    lines = {"road": [[A, B]], "waterway": [[(10, 0.01), (11, 0.01)]], "rail": [[(10, 0.3), (11, 0.3)]]}
    lines["transfer"] = [[A, (10, 0.01)], [A, (10, 0.3)]]
    layers = [{"path": write_lines(tmp_path / f"{mode}.geojson", lines[mode]), "mode": mode} for mode in lines]
    sites = pd.DataFrame({"id": ["any", "rail", "none"], "lon": 10.5, "lat": north, "within_km": [np.inf, 50, 5]})
    sites["modes"] = [(), ("rail",), ("rail",)]
    access = join_sites(build(*layers)[0], sites, TransportSettings(layers=layers))
    assert access.joined.groupby("site")["mode"].agg(set).to_dict() == {0: {"road", "waterway"}, 1: {"rail"}}
    assert access.node[2] == -1


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([(0, 0), (25, 70), (179.9, -40)]))
def test_the_nearest_point_is_that_of_a_dense_search(seed, origin):
    rng = np.random.default_rng(seed)
    shapes, spots = shapely.linestrings(origin + rng.random((5, 3, 2)) / 4), origin + rng.random((4, 2)) / 4
    dense = shapely.get_coordinates(shapely.segmentize(shapes, 2e-5))
    least = [crow_km(*spot, *dense.T).min() for spot in spots]
    assert NearLines(shapes, np.arange(5)).nearest(spots).km == approx(least, abs=2e-3)


@pytest.mark.parametrize(
    ("places", "message"),
    [
        ({"A": (0, 10, 1), "B": (0, 11, 1)}, "swapped"),
        ({"A": (*A, 1), "B": (-11, 0, 1)}, r"B \(2,335 km\): These are over 100 km"),
        ({"A": (*A, 1), "B": (11.3, 0, 1)}, r"B on road:1 \(33 km\).*not joined to the main network"),
    ],
)
def test_a_place_that_cannot_join_where_it_would_is_refused(tmp_path, places, message):
    with pytest.raises(gs.InputError, match=message):
        freight_model(tmp_path, {"road": [[A, B], [(11.001, 0), (11.3, 0)]]}, places, [("A", "B")])


def test_a_stated_reach_lets_a_far_place_join(tmp_path):
    places = {"A": (*A, 1), "B": (12.5, 0, 1)}
    model = freight_model(tmp_path, {"road": [[A, B], [(12, 0), (12.5, 0)]]}, places, [("A", "B")], max_access_km=200)
    assert tons(model) == approx({"road:0": 1000})


def test_a_town_beside_a_scrap_of_street_joins_the_main_network(tmp_path):
    lines = [[A, B], [(11, 0.1), (11.003, 0.1)]]
    model = freight_model(tmp_path, {"road": lines}, {"A": (*A, 1), "B": (11, 0.1, 1)}, [("A", "B")])
    assert tons(model) == approx({"road:0": 1000})


def test_places_that_all_lie_on_a_detached_road_use_it(tmp_path):
    model = freight_model(tmp_path, {"road": [[A, B], [(11.0005, 0), (14, 0)]]}, ENDS, [("A", "B")])
    assert tons(model) == approx({"road:0": 1000})
    assert gs.route(gs.read_network(tmp_path / "road.geojson"), A, B).km == approx(ground_km([A, B]))


def test_a_port_link_that_stops_short_of_its_lane_joins_it(tmp_path):
    layers = {"road": [[A, M, B]], "sea": [[(10.5, 0.01), (10.5, 0.3)]], "transfer": [[M, (10.5, 0.009)]]}
    model = freight_model(tmp_path, layers, ENDS | {"I": (10.5, 0.3, 100)}, [("A", "I")])
    assert week(model, where={"mode": "transfer"}) == approx(1000)


def test_an_island_whose_ferry_meets_no_road_is_refused(tmp_path):
    layers = {"road": [[A, M, B]], "sea": [[M, (10.5, 0.3)]]}
    with pytest.raises(gs.InputError, match=r"I on sea:0 .*a transfer"):
        freight_model(tmp_path, layers, ENDS | {"I": (10.5, 0.3, 100)}, [("A", "I")])
