"""A criticality sweep ranks by the hours that facilities lose, and agrees with single runs."""

from pathlib import Path

import pytest

import graphsim as gs

ECONOMY = Path(__file__).parents[1] / "fixtures" / "economy" / "model"


def clinic(place, source, hours_of_stock):
    flow = {"value": 1, "connections": [source, "self"], "deprive": {"value": 2}}
    stock = {"oxygen": hours_of_stock}
    return {"location": place, "capacity": stock, "storage": stock, "flows": {"in": {"oxygen": flow}}}


# The depot is at B. The hill clinic at D is in reach only by way of A, and the one in town buys on the market.
FACILITIES = {
    "agents": {
        "depot": {"prototypes": "oxygen_depot", "location": [1, 0]},
        "hill": clinic([0.5, 0.6], "depot", 30) | {"max_hours": 4},
        "harbour": clinic([2, -0.5], "depot", 100),
        "town": clinic([0.5, 0.6], "market:BAK", 60),
    }
}
SCENARIO = gs.Scenario(steps=12, facilities=FACILITIES)
KINDS = {"edges": gs.EdgeDisruption, "nodes": gs.NodeDisruption, "firms": gs.FirmDisruption}


@pytest.fixture(scope="module")
def model():
    return gs.load(ECONOMY)


def test_edges_are_ranked_by_facility_hours(model):
    table = model.criticality(SCENARIO, rank_by="facility_hours_lost", jobs=1).set_index("id")
    end = 12 * 168
    assert table["facility_hours_lost"][lambda hours: hours > 0].to_dict() == {
        "roads:1": (end - 103) + (end - 63),
        "roads:0": end - 33,
        "roads:2": end - 33,
        "roads:4": end - 103,
    }
    assert table.index[[0, 3]].tolist() == ["roads:1", "roads:4"]


def test_a_delivery_within_one_node_depends_on_the_edges_that_close_with_it(model):
    agents = {"depot": FACILITIES["agents"]["depot"], "yard": clinic([1, 0], "depot", 30)}
    engine = gs.Simulation(model, gs.Scenario(facilities={"agents": agents}))._runner.engine
    assert set(model.transport.edges["id"].iloc[engine.facilities.edges_in_use()]) == {"roads:0", "roads:1", "roads:3"}


@pytest.mark.parametrize("of", KINDS)
def test_the_sweep_agrees_with_single_runs(model, of):
    scenario = SCENARIO.model_copy(update={"step": "day", "behaviour": {"finished_days": 1}})
    table = model.criticality(scenario, of=of, duration=5, jobs=1)
    for name, hours in zip(table["id"], table["facility_hours_lost"], strict=True):
        single = scenario.model_copy(update={"disruptions": (KINDS[of](where={"id": name}, duration=5),)})
        assert hours == model.run(single).summary["facility_hours_lost"], name
    assert table["facility_hours_lost"].max() > 0
