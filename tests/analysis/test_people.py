import json

import networkx
import numpy as np
import pandas as pd
import pytest
from flooded_roads import flood, network, pond, roads, spot, trading, transport
from reports import Page

import graphsim as gs
from graphsim.analysis.people.passengers import Traffic
from graphsim.routing.condition import INTACT

COUNTED = {"traffic": "cars"}
# A km costs a vehicle 2 x 5 / 50 + 0.05 = 0.25 USD, and a lost trip 50.
PEOPLE = {"per_vehicle": 2, "usd_per_hour": 5, "usd_per_km": 0.05}
CHAIN = {"a": [(0, 0), (10, 0)], "b": [(10, 0), (20, 0)], "c": [(20, 0), (30, 0)]}
SPURS = {"s": [(10, 0), (10, -3)], "t": [(20, 0), (20, -3)], "u": [(-3, 0), (0, 0)], "v": [(30, 0), (33, 0)]}
RING = CHAIN | SPURS | {"round": [(0, 0), (0, 20), (30, 20), (30, 0)]}


def a_day(ponds, cars, people=PEOPLE, **effect):
    lines = network(roads(RING, cars=[cars.get(name) for name in RING]), COUNTED, passengers=people)
    event = gs.exposure(lines, {"maps": flood(ponds), "edges": {"duration_days": 1, **effect}}).events.iloc[0]
    return pytest.approx(event[["passenger_loss", "trips_detoured", "trips_cut_off", "passenger_hours"]].tolist(), 1e-3)


def test_passengers_go_round_or_give_up():
    # From one end of b to the other is 90 km in place of 10.
    assert a_day([pond(15)], {"b": 100}) == [100 * 80 * 0.25, 200, 0, 200 * 80 / 50]
    assert a_day([pond(15)], {"b": 100}, PEOPLE | {"usd_per_lost_trip": 9, "share": 0.5}) == [100 * 9, 0, 100, 0]
    assert a_day([pond(10, -2)], {"s": 100}) == [200 * 25, 0, 200, 0]


def test_a_slow_stretch_delays_them():
    assert a_day([pond(15, km=2)], {"b": 100}, speed=0.5) == [200 * 5 * 2 / 50, 0, 0, 200 * 2 / 50]


def test_trips_through_two_closures_count_once():
    # 60 vehicles pass both, and go 70 km in place of 30. The other 40 and 20 begin or end between them.
    loss = 60 * 40 * 0.25 + 60 * 50
    assert a_day([pond(5), pond(25)], {"a": 100, "b": 60, "c": 80}) == [loss, 120, 120, 120 * 40 / 50]


def test_one_closure_costs_the_detour_that_networkx_finds():
    rng = np.random.default_rng(3)
    xy = {(i, j): (5 * i + rng.random(), 5 * j + rng.random()) for i in range(4) for j in range(3)}
    pairs = list(networkx.grid_2d_graph(4, 3).edges)
    # A spur makes each corner a junction.
    corners = [[xy[a], xy[b]] for a, b in pairs] + [[at, (at[0] - 1, at[1] - 1)] for at in xy.values()]
    grid = network(roads(dict(enumerate(corners)), cars=rng.integers(1, 999, len(corners))), COUNTED, passengers=PEOPLE)
    traffic = Traffic.of(grid)
    for row, edge in grid.edges.iterrows():
        rest = networkx.from_pandas_edgelist(grid.edges.drop(index=row), edge_attr="km")
        ends = edge["source"], edge["target"]
        km = networkx.shortest_path_length(rest, *ends, "km") if all(map(rest.has_node, ends)) else np.inf
        loss = traffic.daily_loss(INTACT.closing(np.array([row]))).figures[0]
        assert loss == pytest.approx(edge["cars"] * min(50, 0.25 * (km - edge["km"])))


def test_a_ranking_takes_passengers_or_the_sum(tmp_path):
    lines = roads({"freight": [(0, 0), (10, 0)], "busy": [(0, 0), (0, 10)]}, cars=[1, 1000])
    model = trading(lines, {"A": (0, 0), "B": (10, 0)}, [("A", "B", 10)], COUNTED, passengers=PEOPLE)
    assert model.criticality(duration=8, jobs=1)["id"].tolist() == ["r:freight", "r:busy"]
    table = model.criticality(duration=8, rank_by="combined_loss", out=tmp_path, jobs=1)
    assert table["id"].tolist() == ["r:busy", "r:freight"]
    assert table["passenger_loss"].tolist() == pytest.approx([1000 * 56 * 50 / 100, 56 * 50 / 100])
    assert table["combined_loss"].tolist() == (table["total_loss"] + table["passenger_loss"]).tolist()
    assert "Passenger loss" in json.dumps(Page(tmp_path).data)
    with pytest.raises(gs.InputError, match="traffic"):
        trading(lines, {"A": (0, 0), "B": (10, 0)}, [("A", "B", 10)]).criticality(rank_by="passenger_loss")


def test_the_counts_of_a_street_that_is_stored_once_for_each_direction_add_up():
    lines = {"east": [(0, 0), (9, 0)], "west": [(9, 0), (0, 0)], "on": [(9, 0), (20, 0)], "copy": [(9, 0), (20, 0)]}
    both = roads(lines, oneway=["yes", "yes", "no", "no"], cars=[30, 40, 5, None])
    assert network(both, COUNTED).edges["daily_traffic"].tolist() == [70, 5]


def test_counts_must_be_counts():
    with pytest.raises(gs.InputError, match=r"Column 'cars' holds '-5'\. Give vehicles a day"):
        network(roads(CHAIN, cars=[1, -5, None]), COUNTED)
    with pytest.raises(gs.InputError, match="passengers needs traffic counts"):
        network(roads(CHAIN), passengers=PEOPLE)


def test_the_places_and_people_that_an_event_cuts_off(tmp_path):
    towns = {"Port": (0, 0, 900), "Mid": (10, -3, 50), "End": (20, -3, 7), "City": (30, 0, 800)}
    places = pd.DataFrame(
        [(name, *spot(east, north), people) for name, (east, north, people) in towns.items()],
        columns=["id", "lon", "lat", "population"],
    )
    flows = pd.DataFrame({"origin": "Port", "destination": ["Mid", "End", "City"], "tons": 520})
    model = gs.load({"transport": transport(roads(RING)), "economy": {"flows": flows, "places": places}})
    maps = flood([pond(5), pond(25), pond(20, -2)], [2, 1, 2])
    effects = [{"duration_days": 3}, {"at_least": 2, "duration_days": 10}]
    result = model.hazard({"maps": maps, "edges": effects}, jobs=1, out=tmp_path)
    assert result.cut_off[["id", "population", "days"]].to_numpy().tolist() == [["Mid", 50, 3], ["End", 7, 10]]
    assert "It cuts off 2 places by road, with 57 people." in Page(tmp_path).text
    tons = result.risk.set_index("id")["expected_annual_undelivered_tons"]
    assert tons.sum() == pytest.approx(result.summary["expected_annual"]["undelivered_tons"]) != 0
    assert tons.idxmax() == "r:t"
