"""Where modes meet, and what travel by each costs."""

import math

import pytest
import shapely
from line_layers import at, build, distance, metres, repairs, shape, write_lines
from pytest import approx

from graphsim.errors import InputError

WEST, NORTH = at(-9000, 0), at(1000, 9000)


@pytest.fixture
def layer(tmp_path):
    def make(mode, *lines, columns=None, **values):
        path = write_lines(tmp_path / f"{mode}.geojson", lines, **values)
        return {"path": path, "mode": mode, "columns": columns or {}}

    return make


@pytest.fixture
def road_and_rail(layer):
    """A road that ends where a railway passes."""
    return layer("road", metres((-9000, 0), (1000, 0))), layer("rail", metres((1000, -5000), (1000, 0), (1000, 9000)))


@pytest.fixture
def terminals(tmp_path):
    def make(*points, **values):
        shapes = [shapely.Point(at(*point)) for point in points]
        return {"path": write_lines(tmp_path / "yards.geojson", shapes, **values)}

    return make


def test_a_road_and_a_railway_that_touch_stay_apart(road_and_rail):
    network, notes = build(*road_and_rail)
    assert shape(network) == (4, 2, 2)
    assert "Modes meet only at `terminals`" in notes


def test_layers_of_one_mode_join(road_and_rail):
    assert shape(build(road_and_rail[0], road_and_rail[1] | {"mode": "road"})[0]) == (4, 3, 1)


def test_firms_find_the_roads_though_a_separate_railway_is_longer(road_and_rail):
    network, _ = build(*road_and_rail)
    assert network.nodes["mode"][network.nodes["main"]].tolist() == ["road", "road"]


@pytest.mark.parametrize("line", [[(1000, 0), (1000, 0)], [(997, 0), (1000, 4)], [(1000, 300), (-200, 5)]])
def test_a_transfer_joins_the_modes_at_its_ends(road_and_rail, layer, line):
    network, _ = build(*road_and_rail, layer("transfer", metres(*line)))
    (transfer,) = network.edges[network.edges["mode"] == "transfer"].itertuples()
    assert sorted(network.nodes["mode"][[transfer.source, transfer.target]]) == ["rail", "road"]
    assert (transfer.hours, transfer.cost, transfer.reliability) == approx((12, 2.2 + 0.05 * 12, math.exp(-0.01)))
    assert network.nodes["id"].is_unique
    assert distance(network, WEST, NORTH) == approx(19, rel=0.02)
    assert distance(network, WEST, NORTH, closed=["transfer:0"]) == math.inf


def test_a_transfer_from_a_spot_with_two_modes_serves_both(road_and_rail, layer):
    sea = layer("sea", metres((2000, 0), (9000, 0)))
    network, _ = build(*road_and_rail, sea, layer("transfer", metres((1000, 0), (2000, 0))))
    assert network.edges.query("mode == 'transfer'")["hours"].tolist() == [12, 12]
    assert shape(network)[2] == 1


def test_transfers_meet_each_other_and_one_that_leads_nowhere_is_reported(road_and_rail, layer):
    links = metres((-9000, 0), (0, 5000)), metres((0, 5000), (1000, 9000)), metres((1000, -5000), (4000, -5000))
    network, notes = build(*road_and_rail, layer("transfer", *links))
    assert distance(network, WEST, NORTH, weight="hours") == 24
    assert "row 2: Transfers have an end that meets no line" in notes
    assert network.nodes["mode"][network.attach(*at(0, 5000))[0]].tolist() == ["rail"]


def test_a_change_of_mode_at_a_terminal_costs_one_transfer(road_and_rail, terminals):
    yards = terminals((0, 2000), (50_000, 0), name=["Depot", "Far"], charge=[1, 0]) | {"columns": {"fee": "charge"}}
    network, notes = build(*road_and_rail, terminals=yards)
    spokes = network.edges[network.edges["name"] == "Depot"].sort_values("id")
    assert spokes["id"].tolist() == ["yards:0#1", "yards:0#2"]
    assert spokes["km"].tolist() == approx([2, 1], abs=1e-4)
    assert (spokes["hours"].sum(), spokes["cost"].sum()) == approx((12, 2.2 + 1 + 0.6))
    assert distance(network, WEST, NORTH, weight="hours") == approx(9 / 60 + 12 + 7 / 40, abs=1e-5)
    assert "row 1: Terminals with fewer than two modes within 5 km" in notes
    assert len(repairs(network, "junction")) == 2


def test_a_terminal_serves_only_the_modes_stated_and_in_reach(road_and_rail, terminals):
    yards = terminals((0, 2000), (0, 1000), rail=["no", "yes"])
    lines = set(build(*road_and_rail, terminals=yards | {"serves": {"rail": "rail"}})[0].edges["line"])
    assert lines == {"road:0", "rail:0", "yards:1"}
    assert shape(build(*road_and_rail, terminals=yards | {"serves": {"rail": False}})[0]) == (4, 2, 2)
    assert shape(build(*road_and_rail, terminals=yards | {"within_km": 0.5})[0]) == (4, 2, 2)


def test_a_terminal_passes_over_a_scrap_of_track(road_and_rail, layer, terminals):
    rail = layer("rail", metres((1000, -5000), (1000, 9000)), metres((0, 2100), (100, 2100)))
    network, _ = build(road_and_rail[0], rail, terminals=terminals((0, 2000)))
    assert distance(network, WEST, NORTH) == approx(19, abs=1e-3)


@pytest.mark.parametrize(
    ("mode", "surface", "rate", "speed", "risk"),
    [
        ("road", "asphalt", 0.05, 60, 0.02),
        ("road", "Gravel", 0.08, 25, 0.15),
        ("rail", "gravel", 0.025, 40, 0.04),
        ("waterway", "", 0.015, 10, 0.06),
        ("sea", "", 0.003, 30, 0.005),
        ("pipeline", "", 0.01, 10, 0.002),
        ("air", "", 1, 800, 0.005),
    ],
)
def test_default_rates(layer, mode, surface, rate, speed, risk):
    (edge,) = build(layer(mode, [(0, 0), (1, 0)], columns={"km": "km"}, km=[200], surface=[surface]))[
        0
    ].edges.itertuples()
    assert (edge.hours, edge.cost) == approx((200 / speed, 200 * rate + 0.05 * 200 / speed))
    assert (edge.reliability, edge.capacity) == (approx(math.exp(-0.2 * risk)), math.inf)


def test_rates_and_columns_override_the_defaults(layer):
    columns = {"km": "km", "delay_hours": "wait", "surface": "type"}
    roads = layer(
        "road", [(0, 0), (1, 0)], [(1, 0), (2, 0)], columns=columns, km=[100, 100], wait=[3, None], type=[1, 2]
    )
    rates = {"road": {"usd_per_ton_km": 0.1, "fee": 1}, "unpaved": {"speed_kmh": 10, "risk_per_1000_km": 1}}
    network, notes = build(roads | {"unpaved": [2]}, rates=rates, cost_of_time=2)
    assert network.edges["hours"].tolist() == approx([100 / 60 + 3, 10])
    assert network.edges["cost"].tolist() == approx([10 + 1 + 2 * (100 / 60 + 3), 8 + 2 * 10])
    assert network.edges["reliability"][1] == approx(math.exp(-0.1))
    assert (network.cost_of_time, notes) == (2, "")
    with pytest.raises(InputError, match="holds '1', '2', which may be paved or not"):
        build(roads)


def test_every_bad_value_is_reported_at_once(layer):
    columns = {"km": "a", "speed_kmh": "b", "reliability": "c", "capacity": "d", "fee": "tol"}
    roads = layer("road", [(0, 0), (1, 0)], columns=columns, a=["1,234"], b=["fast"], c=[95], d=[-1], toll=[1])
    with pytest.raises(InputError) as error:
        build(roads, {"path": roads["path"].with_name("raod.geojson")})
    for expected in ("'1,234'", "'fast'", "'95'", "'-1'", "Did you mean 'toll'?", "Did you mean 'road.geojson'?"):
        assert expected in str(error.value)


def test_layers_need_names_of_their_own(road_and_rail):
    with pytest.raises(InputError, match="Several layers are called 'road'"):
        build(road_and_rail[0], road_and_rail[0])
