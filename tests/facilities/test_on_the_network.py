"""Facilities in a scenario, on the reference economy. Its paved roads are driven at 50 km/h, and road 3 at 15.

A -0, 100 km- B -1, 100 km- C (households)        A -2, 80 km- D (households) -3, 80 km- B
"""

import json
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

import graphsim as gs
from graphsim.loaders.overrides import apply_overrides

ROOT = Path(__file__).parents[2]
ECONOMY = ROOT / "tests" / "fixtures" / "economy" / "model"
A, B, C, D = [0, 0], [1, 0], [2, 0], [0.5, 0.6]
OXYGEN = "agents.clinic.flows.in.oxygen"
# 10 kg an hour. The tank lasts 30 hours and the reserve 2, so that it fails in the 33rd hour without a delivery.
CLINIC = {
    "agents": {
        "clinic": {
            "location": B,
            "capacity": {"oxygen": 300},
            "storage": {"oxygen": 300},
            "flows": {
                "in": {"oxygen": {"value": 10, "connections": ["west", "east", "self"], "deprive": {"value": 2}}}
            },
        },
        "west": {"prototypes": "oxygen_depot", "location": A},
        "east": {"prototypes": "oxygen_depot", "location": C},
    }
}


@pytest.fixture(scope="module")
def model():
    return gs.load(ECONOMY)


def roads(*numbers, start=2, **effect):
    return gs.EdgeDisruption(where={"id": [f"roads:{number}" for number in numbers]}, start=start, **effect)


def scenario(*disruptions, changes=None, **settings):
    facilities = apply_overrides(CLINIC, changes or {})
    return gs.Scenario(**{"step": "day", "steps": 4, "disruptions": disruptions, "facilities": facilities} | settings)


def records(result):
    return result._history.facilities.records


def taken(result, hour):
    flows = records(result)["agents"]["clinic"]["flows"]["in"]["oxygen"]
    return {name: pytest.approx(amounts[hour]) for name, amounts in flows.items() if amounts[hour]}


def facility_tons(model, case, step):
    without = case.model_copy(update={"facilities": None})
    ours, theirs = (model.run(each).flows(step).set_index("id") for each in (case, without))
    added = (ours[["baseline_tons", "tons"]] - theirs[["baseline_tons", "tons"]]).round(9)
    return [column[column != 0].to_dict() for _, column in added.items()]


@pytest.mark.parametrize(
    ("disruptions", "changes", "expected"),
    [
        ([], {}, {"west": 10}),
        ([roads(0)], {}, {"west": 10}),
        ([roads(0, 3)], {}, {"east": 10}),
        ([roads(0, 3, 1)], {}, {"clinic": 10}),
        # The detour takes 80 / 50 + 80 / 15 = 6.93 hours.
        ([roads(0)], {"agents.clinic.max_hours": 6.9}, {"east": 10}),
        ([roads(0)], {"agents.clinic.max_hours": 6.9, f"{OXYGEN}.max_hours": 7}, {"west": 10}),
        ([roads(0, speed=0.5)], {"agents.clinic.max_hours": 3.9}, {"east": 10}),
        ([roads(0, capacity=0.3)], {}, {"west": 3, "east": 7}),
        ([roads(0, 1, capacity=0.5)], {}, {"west": 5, "east": 2.5, "clinic": 2.5}),
        ([roads(1, capacity=0.4)], {"agents.west.location": C}, {"west": 4, "clinic": 6}),
        (
            [roads(1, capacity=0.4)],
            {"agents.west": {"location": C, "capacity": {"oxygen": 241}, "storage": {"oxygen": 241}}},
            {"west": 1, "east": 3, "clinic": 6},
        ),
        ([gs.NodeDisruption(near={"lon": 0, "lat": 0, "km": 1}, start=2)], {}, {"east": 10}),
        ([gs.NodeDisruption(near={"lon": 1, "lat": 0, "km": 1}, capacity=0.2, start=2)], {}, {"west": 2, "clinic": 8}),
        ([gs.NodeDisruption(near={"lon": 1, "lat": 0, "km": 1}, start=2)], {"agents.west.location": B}, {"clinic": 10}),
        ([roads(0, 3, 1)], {"agents.west.location": None}, {"west": 10}),
        ([roads(0, 3, 1)], {"currencies.oxygen.tons_per_unit": 0}, {"west": 10}),
    ],
)
def test_connections_follow_the_network(model, disruptions, changes, expected):
    result = model.run(scenario(*disruptions, changes=changes))
    assert (taken(result, 24), taken(result, 25)) == ({"west": 10}, expected)


def test_a_connection_returns_when_its_road_does(model):
    result = model.run(scenario(roads(0, 3, duration=1)))
    assert [taken(result, hour) for hour in (48, 49)] == [{"east": 10}, {"west": 10}]


def test_an_outflow_needs_a_route_too(model):
    pushed = {"agents.west.flows.out.oxygen.connections": ["clinic", "self"], f"{OXYGEN}.connections": ["self"]}
    assert model.run(scenario(changes=pushed)).summary["facilities_short"] == 0
    stock = records(model.run(scenario(roads(0, 3), changes=pushed)))["agents"]["clinic"]["storage"]["oxygen"]
    assert stock[24] - stock[44] == 200


@pytest.mark.parametrize(("step", "hours"), [("day", 24), ("week", 168)])
def test_the_result_says_when_a_facility_ran_short_and_failed(model, step, hours):
    result = model.run(scenario(roads(0, 1, 3), step=step))
    row = result.facilities.iloc[0]
    assert (row["first_short_hour"], row["short_of"], row["failed_hour"]) == (hours + 31, "oxygen", hours + 33)
    assert row["failed_step"] == (3 if step == "day" else 2)
    assert result.summary["facility_hours_lost"] == 3 * hours - 33
    assert result.summary["facility_first_failed_hour"] == hours + 33


def test_steps_that_do_not_divide_a_day_still_end_with_it(model):
    times = records(model.run(scenario(changes={"step_hours": 10}, steps=2)))["time"]
    assert [time[8:13] for time in times] == ["01T00", "01T10", "01T20", "02T00", "02T10", "02T20", "03T00"]


def test_their_tons_are_on_the_flow_map(model):
    case = scenario(roads(0))
    assert facility_tons(model, case, 2) == [{"roads:0": 0.24}, {"roads:2": 0.24, "roads:3": 0.24}]
    litres = scenario(roads(0, capacity=0.25), changes={"currencies.oxygen": {"unit": "l", "tons_per_unit": 0.002}})
    assert facility_tons(model, litres, 2)[1] == {"roads:0": 0.12, "roads:1": 0.36}


def test_a_stated_capacity_cuts_only_when_the_edge_is_full(model, tmp_path):
    load = model.run(gs.Scenario(step="day", steps=1)).flows(0).set_index("id").at["roads:1", "tons"] + 0.24
    shutil.copytree(ECONOMY, tmp_path / "model")
    path = tmp_path / "model" / "Transport" / "roads_edges.geojson"
    layer = json.loads(path.read_text())
    layer["features"][1]["properties"]["capacity"] = 4 * load
    path.write_text(json.dumps(layer))
    stated = gs.load(tmp_path / "model", overrides={"transport.layers.0.columns.capacity": "capacity"})
    changes = {f"{OXYGEN}.connections": ["east", "self"]}
    assert taken(stated.run(scenario(roads(1, capacity=0.5), changes=changes)), 25) == {"east": 10}
    assert taken(stated.run(scenario(roads(1, capacity=0.1), changes=changes)), 25) == {"east": 4, "clinic": 6}


@pytest.mark.parametrize(("place", "during"), [(D, {"clinic": 10}), (C, {"market:BAK": 10})])
def test_a_market_gives_what_the_nearest_households_got(model, place, during):
    changes = {f"{OXYGEN}.connections": ["market:BAK", "self"], "agents.clinic.location": place}
    result = model.run(scenario(roads(2, 3), changes=changes))
    assert (taken(result, 24), taken(result, 25)) == ({"market:BAK": 10}, during)


def test_a_rationed_market_gives_its_share(model):
    # The bakery has room for 1 / 0.8 of its usual output, and keeps 0.4 of that.
    fire = gs.FirmDisruption(where={"sector": "BAK"}, capacity=0.4, start=2)
    changes = {f"{OXYGEN}.connections": ["market:BAK", "west"]}
    assert taken(model.run(scenario(fire, changes=changes)), 25) == {"market:BAK": 10}  # From its finished goods.
    result = model.run(scenario(fire, changes=changes, behaviour={"finished_days": 0}))
    assert taken(result, 25) == {"market:BAK": 5, "west": 5}


def test_a_run_goes_on_while_a_tank_drains_and_counts_to_its_last_step(model):
    # The economy hardly feels a road that is 1% slower, but it takes the clinic's supplier out of reach.
    changes = {
        f"{OXYGEN}.connections": ["west", "self"],
        "agents.west.location": D,
        "agents.clinic.location": A,
        "agents.clinic.max_hours": 1.61,
        "agents.clinic.capacity.oxygen": 9600,
        "agents.clinic.storage.oxygen": 9600,
    }
    summary = model.run(scenario(roads(2, speed=0.99), changes=changes, steps=500)).summary
    assert summary["settled"]
    assert 41 < summary["steps"] < 500
    assert (summary["facility_hours_lost"], summary["facility_hours_counted"]) == (500 * 24 - 987, 500 * 24)


def test_stocks_that_only_cycle_let_a_run_settle(model):
    agents = {name: {"location": B} for name in ("hospital", "switchboard", "power_grid", "oxygen_delivery")}
    facilities = {"agents": agents | {"oxygen_depot": {"location": A}}, "priorities": ["supplies"]}
    summary = model.run(gs.Scenario(step="day", facilities=facilities)).summary
    assert (summary["steps"], summary["settled"], summary["facilities_short"]) == (10, True, 0)


def test_what_would_fail_anyway_is_not_charged_to_the_disruption(model):
    changes = {f"{OXYGEN}.connections": ["west", "self"], "agents.west.flows": None, "agents.west.storage.oxygen": 6000}
    calm, cut = (model.run(scenario(*closed, changes=changes, steps=100)) for closed in ([], [roads(0, 3)]))
    assert (calm.summary["facility_hours_lost"], calm.summary["facility_first_failed_hour"]) == (0, 633)
    assert cut.summary["facility_hours_lost"] == 633 - 57
    assert cut.facilities["baseline_hours_lost"][0] == 2400 - 633


def test_facilities_leave_the_economy_alone(model):
    case = scenario(roads(0, 1))
    without = case.model_copy(update={"facilities": None})
    pd.testing.assert_frame_equal(model.run(case).timeseries, model.run(without).timeseries)


def test_a_resumed_run_equals_an_uninterrupted_one(model, tmp_path):
    path = tmp_path / "clinic.json"
    path.write_text(json.dumps(CLINIC))
    case = scenario(roads(0, 1, capacity=0.4), steps=8, checkpoint_every=2, facilities=path)
    whole = model.run(case, out=tmp_path / "whole")
    simulation = gs.Simulation(model, case, out=tmp_path / "parts")
    for _ in range(3):
        simulation.step()
    path.write_text(json.dumps(apply_overrides(CLINIC, {f"{OXYGEN}.value": 11})))
    with pytest.raises(gs.InputError, match="other facilities"):
        gs.Simulation(model, case, out=tmp_path / "parts", resume=True)
    path.write_text(json.dumps(CLINIC))
    resumed = gs.Simulation(model, case, out=tmp_path / "parts", resume=True)
    assert resumed.state.step == 2
    resumed.run()
    assert whole.summary["facilities_failed"] == 1
    for name in "records.json", "facilities.csv", "flows.geojson":
        assert (tmp_path / "parts" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {f"{OXYGEN}.connections": ["market:BAKE"]},
            "connections: The economy has no sector 'BAKE'. Did you mean 'BAK'",
        ),
        ({f"{OXYGEN}.connections": ["market:BAK"], "agents.clinic.location": None}, "Give the agent a location"),
        ({"currencies.oxygen.cargo": "liquid_blk"}, "currencies.oxygen.cargo: .* Did you mean 'liquid_bulk'"),
    ],
)
def test_a_mistake_stops_the_run_before_it_starts(model, changes, message):
    with pytest.raises(gs.InputError, match=message):
        gs.Simulation(model, scenario(changes=changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"agents.clinic.max_hours": 1}, "The connection west has no route even without disruptions"),
        ({"agents.west.max_hours": 1}, "agents.west.max_hours: No connection here needs a route"),
        ({"agents.clinic.location": None}, "what it moves between west, east needs no route"),
        ({"currencies.oxygen": {"unit": "bottle"}}, "weight of one bottle is not known. Give it a tons_per_unit"),
        ({"priorities": ["suplies"]}, "Did you mean 'supplies'?"),
    ],
)
def test_what_would_give_a_wrong_number_is_refused(model, changes, message):
    with pytest.raises(gs.InputError, match=message):
        gs.Simulation(model, scenario(changes=changes))


def test_a_pound_is_no_kilogram(model):
    def tons(unit):
        run = model.run(scenario(changes={"currencies.oxygen": {"unit": unit}}))
        return run.flows(0)["tons"].sum() - model.run({"steps": 1, "step": run.summary["step"]}).flows(0)["tons"].sum()

    assert tons("lbs") == pytest.approx(0.45359237 * tons("kg")) != 0


def test_a_termination_is_reported_once(model, caplog):
    message = "Here the scenario's steps do"
    result = model.run(scenario(changes={"termination": [{"condition": "clinic"}]}))
    assert sum(message in finding.message for finding in result.findings) == caplog.text.count(message) == 1


def test_the_command_reads_facilities_from_a_file_beside_the_scenario(cli, tmp_path):
    (tmp_path / "clinic.json").write_text(json.dumps(CLINIC))
    (tmp_path / "scenario.yaml").write_text(
        "{step: day, steps: 3, facilities: clinic.json, disruptions: [{type: edges, where: {mode: road}}]}"
    )
    summary = cli("run", ECONOMY, tmp_path / "scenario.yaml", "--out", tmp_path / "out", "--json").json
    assert summary["facility_hours_lost"] == 72 - 33
    assert pd.read_csv(tmp_path / "out" / "facilities.csv")["failed_hour"][0] == 33


def test_the_hospital_example_on_the_demo_network(
    shared_builds,
):
    example = runpy.run_path(str(ROOT / "scripts" / "example_hospital.py"))
    demo = gs.load(gs.demo_folder() / "model.yaml")
    results = {case: demo.run(example["scenario"](case)) for case in example["CASES"]}
    assert [result.summary["facility_first_failed_hour"] for result in results.values()] == [None, 111, None]
    one, both, larger = (records(result)["agents"]["hospital"] for result in results.values())
    assert one["flows"]["in"]["oxygen"]["Billings"][:170] == [0] * 49 + [20] * 120 + [0]
    assert (both["storage"]["oxygen"][107:109], larger["storage"]["oxygen"][-1]) == ([20, 0], 600)
    figure = example["draw"]({case: records(result) for case, result in results.items()})
    assert figure.axes[5].lines[0].get_ydata()[110:112].tolist() == [1, 0]


def test_deliveries_that_never_fit_are_refused_unless_capacities_may_be_raised(model, tmp_path):
    shutil.copytree(ECONOMY, tmp_path / "model")
    path = next((tmp_path / "model").rglob("roads*.geojson"))
    layer = json.loads(path.read_text())
    layer["features"][1]["properties"]["capacity"] = 1e6
    path.write_text(json.dumps(layer))
    keys = {"transport.layers.0.columns.capacity": "capacity"}
    heavy = scenario(changes={"currencies.oxygen": {"unit": "kg", "tons_per_unit": 1e5}})
    with pytest.raises(gs.InputError, match=r"roads:1: Facilities ask more .* raise_capacity"):
        gs.load(tmp_path / "model", keys | {"routing.overloaded": "error"}).run(heavy)
    result = gs.load(tmp_path / "model", keys | {"routing.overloaded": "raise_capacity"}).run(heavy)
    assert any("which was raised" in finding.message for finding in result.findings)
