"""How untidy lines of one mode become a graph."""

import math

import numpy as np
import pytest
import shapely
from line_layers import at, build, distance, ground_km, metres, repairs, shape, write_lines
from pytest import approx

from graphsim.errors import InputError
from graphsim.network.transport import TransportNetwork

ORIGINS = [(0.0, 0.0), (25.0, 70.0), (-179.99999, -40.0)]


@pytest.fixture
def roads(tmp_path):
    def make(*lines, columns=None, settings=None, **values):
        path = write_lines(tmp_path / "roads.geojson", lines, **values)
        return build({"path": path, "columns": columns or {}}, **settings or {})

    return make


def test_lines_join_at_any_shared_vertex(roads):
    network, notes = roads([(0, 0), (0.01, 0), (0.02, 0)], [(0.01, 0), (0.01, 0.01)])
    assert shape(network) == (4, 3, 1)
    assert sorted(network.edges["id"]) == ["roads:0#1", "roads:0#2", "roads:1"]
    assert network.nodes["id"].tolist() == ["0.00000,0.00000", "0.01000,0.00000", "0.01000,0.01000", "0.02000,0.00000"]
    assert distance(network, (0, 0), (0.01, 0.01)) == approx(ground_km([(0, 0), (0.01, 0), (0.01, 0.01)]))
    assert repairs(network, "junction")[["line", "other"]].values.tolist() == [["roads:0", "roads:1"]]
    assert "split at shared vertices: 1" in notes


@pytest.mark.parametrize("origin", ORIGINS)
@pytest.mark.parametrize(("gap", "joined"), [(1, True), (9.9, True), (10.1, False)])
def test_an_end_joins_an_end_or_a_segment_within_snap_m_on_the_ground(roads, origin, gap, joined):
    main, onward, side = [(-500, 0), (500, 0)], [(500 + gap, 0), (900, 0)], [(0, 300), (0, gap)]
    network, _ = roads(*(metres(*line, origin=origin) for line in (main, onward, side)))
    assert shape(network) == ((5, 4, 1) if joined else (6, 3, 3))
    assert repairs(network, "snap" if joined else "near_miss")["metres"].tolist() == approx([gap, gap], abs=0.03)
    if joined:
        assert distance(network, at(0, 300, origin), at(900, 0, origin)) == approx(1.2, abs=1e-4)


def test_an_end_that_overshoots_is_drawn_back(roads):
    network, _ = roads(metres((-500, 0), (500, 0)), metres((0, 300), (0, -3)))
    assert shape(network) == (4, 3, 1)
    assert network.edges["km"].sum() == approx(1.3, abs=1e-4)


def test_a_chain_of_near_ends_moves_no_point_further_than_snap_m(roads):
    lines = [metres((8 * n, 0), (8 * n + 1000 * (n - 4), 1000 * (-1) ** n)) for n in range(9)]
    network, _ = roads(*lines)
    assert len(repairs(network, "snap")) >= 4
    for row, line in enumerate(lines):
        start = network.edges[network.edges["line"] == f"roads:{row}"].sort_values("id").geometry.iloc[0].coords[0]
        assert ground_km([line[0], start]) <= 0.010


def test_two_side_roads_that_stop_short_on_either_side_both_join_the_main_road(roads):
    network, _ = roads(metres((-500, 0), (500, 0)), metres((0, 300), (0, 3)), metres((0, -300), (0, -3)))
    assert shape(network) == (5, 4, 1)


def test_four_ends_around_a_crossroads_become_one_node(roads):
    network, _ = roads(*(metres((2 * x, 2 * y), (300 * x, 300 * y)) for x, y in [(1, 0), (0, 1), (-1, 0), (0, -1)]))
    assert shape(network) == (5, 4, 1)


def test_a_stub_joins_the_line_ahead_and_not_the_one_it_hangs_from(roads):
    network, _ = roads(metres((-500, 0), (0, 0), (0, -500)), metres((0, 0), (2, 0)), metres((11, 500), (11, -500)))
    assert distance(network, at(-500, 0), at(11, 500)) == approx(1.011, abs=1e-4)


def test_the_end_of_a_bridge_is_not_joined_to_the_road_below(roads):
    over = [metres((0, 300), (0, 6)), metres((0, 6), (0, -6)), metres((0, -6), (0, -300))]
    network, _ = roads(*over, metres((-500, 0), (500, 0)), metres((500, 0), (0, 300)))
    assert distance(network, at(-500, 0), at(0, -300)) == approx(1.6 + math.hypot(0.5, 0.3), abs=1e-4)


def test_a_wider_gap_is_a_near_miss_that_says_what_it_would_connect(roads):
    lines = metres((0, 0), (5000, 0)), metres((5050, 0), (7050, 0))
    network, notes = roads(*lines)
    (miss,) = repairs(network, "near_miss").itertuples()
    assert {miss.line, miss.other} == {"roads:0", "roads:1"}
    assert (miss.made, miss.metres, miss.joins_km) == (False, approx(50, abs=0.02), approx(2))
    assert "would join up to 2.0 km" in notes
    assert shape(roads(*lines, settings={"snap_m": 60})[0]) == (3, 2, 1)


def test_a_gap_in_a_loop_is_a_near_miss_and_a_cul_de_sac_is_not(roads):
    loop = metres((50, 0), (3000, 0), (3000, 3000), (-3000, 3000), (-3000, 0), (0, 0))
    network, notes = roads(loop, metres((3000, 3000), (2960, 2960)))
    assert repairs(network, "near_miss")[["metres", "joins_km"]].values.tolist() == [[approx(50, abs=0.02), 0]]
    assert "warning" not in notes


@pytest.mark.parametrize("origin", ORIGINS)
def test_crossing_lines_join_only_when_asked(roads, origin):
    lines = metres((-500, 0), (500, 0), origin=origin), metres((-100, -300), (100, 300), origin=origin)
    assert shape(roads(*lines)[0]) == (4, 2, 2)
    network, _ = roads(*lines, settings={"split_crossings": True})
    assert shape(network) == (5, 4, 1)
    (crossing,) = repairs(network, "crossing").geometry
    assert ground_km([crossing.coords[0], origin]) < 3e-5


@pytest.mark.parametrize(
    ("values", "components"),
    [
        ({"bridge": ["yes", None]}, 2),
        ({"BRIDGE": [1, 0]}, 2),
        ({"bridge": ["no", None]}, 1),
        ({"bridge": ["F", "F"], "tunnel": ["F", "T"]}, 2),
        ({"bridge": ["yes", None], "tunnel": [None, "yes"]}, 2),
        ({"layer": [1, 0]}, 2),
        ({"layer": ["0", None]}, 1),
        ({"layer": ["north", "south"]}, 1),
    ],
)
def test_bridges_tunnels_and_layers_set_crossing_lines_apart(roads, values, components):
    lines = metres((-500, 0), (500, 0)), metres((0, -300), (0, 300))
    assert shape(roads(*lines, settings={"split_crossings": True}, **values)[0])[2] == components


def test_different_lines_between_the_same_ends_stay_two_edges(roads):
    network, _ = roads(metres((0, 0), (800, 0)), metres((0, 0), (400, 300), (800, 0)))
    assert shape(network) == (2, 2, 1)
    assert distance(network, at(0, 0), at(800, 0)) == approx(0.8, abs=1e-4)
    assert distance(network, at(0, 0), at(800, 0), closed=["roads:0"]) == approx(1.0, abs=1e-4)


def test_straight_lines_with_different_stated_lengths_are_different_lines(roads):
    network, _ = roads(*[[(0, 0), (1, 0)]] * 3, columns={"km": "km"}, km=[120, 150, 120])
    assert sorted(network.edges["km"]) == [120, 150]


@pytest.mark.parametrize(
    ("second", "oneway", "still_oneway"),
    [
        (1, ["no", "no"], False),
        (-1, ["no", "no"], False),
        (-1, ["yes", "yes"], False),
        (1, ["yes", "yes"], True),
        (1, ["yes", "no"], False),
        (1, ["yes", "-1"], False),
    ],
)
def test_a_line_stored_twice_is_one_edge_under_both_ids(roads, second, oneway, still_oneway):
    line = metres((0, 0), (400, 300), (800, 0))
    network, _ = roads(line, line[::second], oneway=oneway, id=["a", "b"])
    assert shape(network) == (2, 1, 1)
    assert network.edges["oneway"].tolist() == [still_oneway]
    assert distance(network, line[0], line[-1]) == approx(1, abs=1e-4)
    assert [distance(network, line[0], line[-1], closed=[name]) for name in ("roads:a", "roads:b")] == [math.inf] * 2


@pytest.mark.parametrize(
    ("oneway", "capacity", "kept"),
    [
        ("yes", [30, 40], [30, 40]),
        ("no", [30, 40], [40]),
        ("no", [None, 40], [40]),
        ("yes", [None, 40], [math.inf, 40]),
    ],
)
def test_each_direction_keeps_its_capacity(roads, oneway, capacity, kept):
    line = [(0, 0), (0.1, 0)]
    network, _ = roads(line, line[::-1], columns={"capacity": "tons"}, tons=capacity, oneway=[oneway] * 2)
    assert network.edges["capacity"].tolist() == kept


def test_a_stretch_that_two_lines_share_is_one_edge(roads):
    shared = [(100, 0), (200, 50), (300, 0)]
    network, notes = roads(metres((0, 0), *shared, (400, 0)), metres((0, 99), *shared, (400, 99)), name=["A 1", "E 2"])
    assert shape(network) == (6, 5, 1)
    assert distance(network, at(0, 0), at(400, 0), closed=["roads:1"]) == math.inf
    assert distance(network, at(0, 0), at(400, 0), closed=["roads:1#2"]) == math.inf
    assert distance(network, at(0, 0), at(400, 0), closed=["roads:1#1"]) < 1
    assert "Copies of other lines were merged: 1" in notes


def test_every_spelling_of_oneway_is_obeyed(roads):
    ways = {
        (True, False): ["yes", "TRUE", "1", "F", "ft", " Yes "],
        (False, True): ["-1", "t", "TF"],
        (True, True): ["no", "False", "0", "b", "", None],
    }
    cases = [(value, way) for way, values in ways.items() for value in values]
    lines = [[(0, row), (0.1, row)] for row in range(len(cases))]
    network, _ = roads(*lines, ONEWAY=[value for value, _ in cases])
    for line, (value, way) in zip(lines, cases, strict=True):
        assert (distance(network, *line) < math.inf, distance(network, *line[::-1]) < math.inf) == way, value


@pytest.mark.parametrize("values", [[True, False], [1, 0], [1.0, None]])
def test_oneway_may_be_a_flag_or_a_number(roads, values):
    network, _ = roads([(0, 0), (1, 0)], [(1, 0), (2, 0)], oneway=values)
    assert network.edges["oneway"].tolist() == [True, False]


def test_an_unknown_oneway_value_is_an_error(roads):
    with pytest.raises(InputError, match=r"roads.geojson, row 1: Column 'oneway' holds 'maybe'"):
        roads([(0, 0), (1, 0)], [(1, 0), (2, 0)], oneway=["yes", "maybe"])


def test_parts_that_run_end_to_end_are_one_edge_and_a_gap_stays_open(roads):
    parts = [metres((1000, 0), (0, 0)), metres((1000, 0), (3000, 0)), metres((4000, 0), (5000, 0))]
    columns = {"km": "length", "fee": "toll", "reliability": "safe"}
    network, _ = roads(shapely.MultiLineString(parts), columns=columns, length=[8], toll=[4], safe=[0.5])
    assert shape(network) == (4, 2, 2)
    assert network.edges["km"].tolist() == approx([6, 2], rel=1e-4)
    assert network.edges["cost"].tolist() == approx([0.3 + 3 + 0.05 * 0.1, 0.1 + 1 + 0.05 / 30], rel=1e-4)
    assert network.edges["reliability"].prod() == approx(0.5)


def test_odd_shapes_give_no_crash_and_no_nan(roads):
    ring, stub = metres((0, 0), (300, 0), (300, 400), (0, 0)), metres((0, 0), (-2, 0))
    high = shapely.LineString([(*at(0, 0), 0), (*at(0, -100), 5000)])
    there_and_back = metres((0, -100), (0, -200), (0, -100))
    network, notes = roads(ring, stub, [(1, 1), (1, 1)], None, shapely.LineString(), high, there_and_back)
    km = network.edges.groupby("line")["km"].sum().to_dict()
    assert km == approx({"roads:0": 1.2, "roads:1": 0.002, "roads:5": 0.1, "roads:6": 0.1}, abs=1e-4)
    assert np.isfinite(network.edges[["km", "hours", "cost", "reliability"]]).all(axis=None)
    assert not network.edges.has_z.any()
    assert repairs(network, "collapsed")["line"].tolist() == ["roads:2"]
    assert "rows 3, 4: Features that have no geometry were left out" in notes


def test_a_layer_of_no_length_is_refused(roads):
    with pytest.raises(InputError, match="No line has any length"):
        roads([(1, 1), (1, 1)])


def test_the_antimeridian_is_no_edge_of_the_world(roads):
    network, _ = roads([(179, 0), (180, 0)], [(-180, 0), (-179, 0)])
    assert shape(network) == (3, 2, 1)
    assert shapely.length(network.edges.geometry.to_numpy()).tolist() == [1, 1]
    for lane in [(179, 0), (-179, 0)], [(179, 0), (181, 0)]:
        assert roads(lane)[0].edges["km"].tolist() == approx([222.64], abs=0.01)
    assert roads([(350, 0), (360, 0)], [(0, 0), (10, 0)])[0].nodes["lon"].tolist() == [-10, 0, 10]


def test_a_town_beside_an_island_attaches_to_the_main_network(roads):
    network, _ = roads(metres((0, 0), (9000, 0)), metres((0, 3000), (300, 3000)))
    nodes, km = network.attach(*at(0, 3100))
    assert network.nodes["id"][nodes].tolist() == ["0.00000,0.00000"]
    assert km == approx([3.1], rel=0.006)
    assert network.attach(*at(0, 3100), main_only=False)[1] == approx([0.1], rel=0.006)


def test_the_end_of_a_one_way_spur_is_outside_the_main_network(roads):
    network, notes = roads([(0, 0), (1, 0)], [(1, 0), (3, 0)], oneway=["no", "yes"])
    assert "One-way lines leave 67% of the km" in notes
    assert network.nodes["main"].tolist() == [True, True, False]
    assert network.nodes["component"].tolist() == [0, 0, 0]


def test_places_are_not_all_drawn_to_one_node_where_every_line_is_one_way(roads):
    network, _ = roads([(0, 0), (1, 0)], [(1, 0), (3, 0)], oneway=["yes", "yes"])
    assert network.attach([0, 3], [0, 0])[0].tolist() == [0, 2]


def test_speeds_are_converted_or_take_the_default(roads):
    speeds = ["0", None, "50 mph", "90", "80 km/h", "10 knots", "72,5"]
    network, notes = roads(*([(n, 0), (n + 1, 0)] for n in range(7)), columns={"speed_kmh": "max"}, max=speeds)
    assert (network.edges["km"] / network.edges["hours"]).tolist() == approx([60, 60, 80.4672, 90, 80, 18.52, 72.5])
    assert "rows 0, 1: Column 'max' is 0 or empty" in notes
    assert "rows 2, 5: Column 'max' has speeds that were converted" in notes


def test_repeated_ids_are_an_error_in_a_column_that_the_user_named(roads):
    lines = [[(n, 0), (n + 1, 0)] for n in range(3)]
    with pytest.raises(InputError, match="rows 0, 2: Column 'id' repeats '7'"):
        roads(*lines, columns={"id": "id"}, id=[7, 8, 7])


def test_an_id_that_looks_like_a_piece_of_another_line_is_refused(roads):
    with pytest.raises(InputError, match="'roads:a#1'"):
        roads([(0, 0), (1, 0), (2, 0)], [(1, 0), (1, 1)], id=["a", "a#1"])


def test_without_repair_lines_join_at_their_ends_and_the_repairs_are_listed(roads):
    lines = metres((0, 0), (500, 0), (900, 0)), metres((500, 0), (500, 400)), metres((903, 0), (2000, 0))
    network, notes = roads(*lines, settings={"repair": False})
    assert shape(network) == (6, 3, 3)
    assert network.repairs[["kind", "made"]].values.tolist() == [["junction", False], ["snap", False]]
    assert "not made: junction 1, snap 1" in notes


def test_an_empty_network_has_the_columns_of_any_other(roads):
    full, empty = roads([(0, 0), (1, 0)])[0], TransportNetwork.empty()
    for name in "edges", "nodes", "repairs":
        assert getattr(empty, name).dtypes.to_dict() == getattr(full, name).dtypes.to_dict()
    assert (empty.graph.vcount(), len(empty.to_networkx())) == (0, 0)
