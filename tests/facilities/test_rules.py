"""Each rule on a case that is small enough to work out on paper."""

import math

import pytest

from graphsim.errors import InputError, LimitError
from graphsim.facilities import AgentModel, BaseAgent


def store(stock=0, room=1000, currency="x"):
    return {"capacity": {currency: room}, "storage": {currency: stock}}


def taking(value=1, connections=("tank",), **rules):
    return {"flows": {"in": {"x": {"value": value, "connections": connections, **rules}}}}


def giving(value=1, **rules):
    return {"flows": {"out": {"x": {"value": value, "connections": ["tank"], **rules}}}}


def model_of(agents, **config):
    currencies = {"x": {"category": "mix"}, "y": {"category": "mix"}}
    return AgentModel.from_config(currencies=currencies, agents=agents, **config)


def run(steps, dT=None, config=None, **agents):
    model = model_of(agents, **config or {})
    model.run(dT, max_steps=steps)
    return model.get_records()["agents"]


def test_a_model_made_directly_equals_one_from_a_configuration():
    model = AgentModel()
    model.add_currency("x", category="mix")
    for name, fields in ("tank", store(10)), ("user", taking(2)):
        model.add_agent(name, BaseAgent(model, name, **fields))
    for _ in range(3):
        model.step()
    assert model.get_records()["agents"] == run(3, tank=store(10), user=taking(2))
    assert model.agents["tank"].storage == {"x": 4}


def test_a_target_is_value_times_hours_times_individuals():
    records = run(2, dT=0.5, tank=store(100), user={"amount": 3, **taking(4)})
    assert records["user"]["flows"]["in"]["x"]["tank"] == [0, 6, 6]
    assert records["user"]["attributes"]["age"] == [0, 0.5, 1]


def test_capacity_is_per_individual_and_the_rest_is_discarded():
    records = run(3, tank={"amount": 2, **store(1, room=3)}, maker=giving(4))
    assert records["tank"]["storage"]["x"] == [1, 5, 6, 6]
    assert records["maker"]["discarded"]["x"] == [0, 0, 3, 4]


def test_connections_serve_in_order():
    records = run(3, tank=store(3), user={**store(2), **taking(2, ["tank", "self"])})["user"]
    assert records["flows"]["in"]["x"] == {"tank": [0, 2, 1, 0], "user": [0, 0, 1, 1]}
    assert records["shortfall"]["x"] == [0, 0, 0, 1]


def test_a_category_is_drawn_in_proportion():
    tank = {"capacity": {"x": 50, "y": 50}, "storage": {"x": 30, "y": 10}}
    flows = run(1, tank=tank, user={"flows": {"in": {"mix": {"value": 8, "connections": "tank"}}}})["user"]["flows"]
    assert flows["in"] == {"x": {"tank": [0, 6]}, "y": {"tank": [0, 2]}}


def test_requires_scales_by_the_share_received():
    user = taking(3)
    user["flows"]["out"] = {"y": {"value": 10, "requires": "x"}}
    assert run(3, tank=store(4), user=user)["user"]["discarded"]["y"] == pytest.approx([0, 10, 3.33333, 0], abs=1e-12)


@pytest.mark.parametrize("reserve", [{"value": 2}, {"x": 2}, {"value": 120, "unit": "minutes"}])
def test_a_reserve_runs_down_and_then_all_die(reserve):
    user = run(5, tank=store(1), user=taking(deprive=reserve))["user"]
    assert user["attributes"]["in_x_deprive"] == [2, 2, 1, 0, 0, 0]
    assert user["active"] == [1, 1, 1, 1, 0, 0]
    assert user["cause_of_death"] == [None] * 4 + ["deprived of x"] * 2


def test_a_partial_supply_kills_its_share():
    # 7 of the 10 are served: 0.3 hours are missing, and ceil(0.3 x 10) is 3, whatever binary fractions make of it.
    assert run(1, tank=store(7), user={"amount": 10, **taking(deprive={"value": 0})})["user"]["active"] == [10, 7]


def test_a_full_step_restores_the_reserve_and_an_idle_one_leaves_it():
    user = taking(deprive={"value": 5}, criteria={"age": {"limit": "!=", "value": 2}})
    late = {"agent_class": "first", **giving(criteria={"age": {"limit": ">=", "value": 4}})}
    records = run(4, config={"priorities": ["first"]}, tank=store(), user=user, late=late)
    assert records["user"]["attributes"]["in_x_deprive"] == [5, 4, 4, 3, 5]


def test_decimal_fractions_do_not_make_a_shortage():
    model = model_of({"tank": store(0.3), "user": taking(0.1, deprive={"value": 0})})
    model.run(max_steps=4)
    assert [model.outcomes()[1][key] for key in ("first_short_hour", "failed_hour")] == [4, 4]


def test_a_buffer_delays_the_flow_and_is_refilled_once_spent():
    maker = giving(criteria={"age": {"limit": "!=", "value": 5, "buffer": 2}})
    assert run(9, tank=store(), maker=maker)["maker"]["flows"]["out"]["x"]["tank"] == [0, 0, 0, 1, 1, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("limit", "holds"), [("<", False), ("<=", True), ("=", True), ("!=", False), (">=", True), (">", False)]
)
@pytest.mark.parametrize("stock", [5 - 4e-7, 5, 5 + 4e-7])
def test_limits_are_compared_at_six_digits(limit, holds, stock):
    tank = {**store(stock), "thresholds": {"level": {"path": "x", "limit": limit, "value": 5}}}
    assert run(1, tank=tank)["tank"]["active"][-1] == (not holds)


@pytest.mark.parametrize(("connections", "active"), [("any", 0), ("all", 1)])
def test_a_threshold_reads_any_or_all_connections(connections, active):
    threshold = {"path": "in_x", "limit": "<", "value": 5, "connections": connections}
    user = {**taking(0, ["low", "high"]), "thresholds": {"dry": threshold}}
    assert run(1, low=store(1), high=store(9), user=user)["user"]["active"][-1] == active


def test_weights_multiply():
    maker = {"amount": 2, **store(6, currency="y"), "properties": {"size": {"value": 5}}}
    maker |= giving(weighted=["y", "size", "age", 0.1])
    assert run(2, tank=store(), maker=maker)["maker"]["flows"]["out"]["x"]["tank"] == pytest.approx([0, 3, 6])


def bell(r, center=0.5, std=math.pi / 10):
    return math.exp(-((r - center) ** 2) / (2 * std**4))


CURVES = [
    ({"type": "norm", "center": 0.3, "std": 0.5}, lambda r: bell(r, 0.3, 0.5)),
    ({"type": "clipped", "factor": 3}, lambda r: min(1, 3 * bell(r))),
    (
        {"type": "sigmoid", "min_value": 1, "max_value": 3, "steepness": 0.5},
        lambda r: 1 + 2 / (1 + math.exp(-10 * (r - 0.5))),
    ),
    ({"type": "switch", "duration": 0.3, "min_value": 0.5}, lambda r: 1 if abs(r - 0.5) < 0.15 else 0.5),
]


@pytest.mark.parametrize(("curve", "shape"), CURVES)
def test_curves_follow_the_clock_and_the_age(curve, shape):
    mean = sum(shape(point / 100) for point in range(100)) / 100
    daily = giving(growth={"daily": curve})
    aging = {**giving(growth={"lifetime": curve}), "properties": {"lifetime": {"value": 2, "unit": "days"}}}
    records = run(30, config={"start_time": "2030-05-01T06:30"}, tank=store(), daily=daily, aging=aging)
    for name, share in ("daily", lambda step: (6 + step) % 24 / 24), ("aging", lambda step: step / 48):
        expected = [shape(share(step)) / mean for step in range(1, 31)]
        assert records[name]["flows"]["out"]["x"]["tank"][1:] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("first", ["a", "b"])
def test_listed_classes_step_first(first):
    users = {name: {"agent_class": name, **taking()} for name in "ab"}
    records = run(1, config={"priorities": [first]}, tank=store(1), **users)
    assert records[first]["flows"]["in"]["x"]["tank"] == [0, 1]


def test_the_seed_alone_decides_the_order_within_a_class():
    def winner(seed, names):
        records = run(1, config={"seed": seed}, tank=store(1), **{name: taking() for name in names})
        return next(name for name in names if not records[name]["shortfall"]["x"][1])

    winners = [winner(seed, "abc") for seed in range(15)]
    assert winners == [winner(seed, "cba") for seed in range(15)]
    assert set(winners) == set("abc")


@pytest.mark.parametrize(
    ("end", "dT", "steps", "reason"),
    [
        ({"condition": "time", "value": 1, "unit": "day"}, 1, 24, "time"),
        ({"condition": "time", "value": 3}, 0.1, 30, "time"),
        ({"condition": "death", "agent": "user"}, 1, 4, "death of user"),
        ({"condition": "user"}, 1, 4, "death of user"),
    ],
)
def test_termination(end, dT, steps, reason):
    model = model_of({"tank": store(3), "user": taking(deprive={"value": 0})}, termination=[end])
    model.run(dT)
    assert (model.step_num, model.termination_reason) == (steps, reason)


def test_a_run_that_cannot_end_is_refused(monkeypatch):
    with pytest.raises(InputError, match="Nothing would end this run"):
        model_of({"tank": store()}).run()
    monkeypatch.setenv("GRAPHSIM_MAX_STEPS", "50")
    with pytest.raises(LimitError, match="No agent named under termination has died"):
        model_of({"tank": store()}, termination={"condition": "tank"}).run()


def test_outcomes_count_hours_by_the_share_of_individuals_lost():
    # 4 are served in hour 1, 2 in hour 2, and none in hour 3: half are missing for an hour, then all for three.
    model = model_of({"tank": store(6), "user": {"amount": 4, **taking(deprive={"value": 0})}})
    model.run(max_steps=6)
    assert model.outcomes()[1] == {
        "facility": "user",
        "amount": 4,
        "active": 0,
        "first_short_hour": 2,
        "short_of": "x",
        "failed_hour": 3,
        "cause_of_death": "deprived of x",
        "hours_short": 2,
        "hours_lost": 3.5,
    }


def test_static_records_are_given_on_request():
    model = model_of({"tank": {"amount": 2, **store(1)}, "user": taking()}, start_time="2030-05-01T23:00")
    model.step()
    assert model.get_records()["time"] == ["2030-05-01T23:00:00", "2030-05-02T00:00:00"]
    assert "static" not in model.get_records()["agents"]["tank"]
    agents = model.get_records(static=True)["agents"]
    assert (agents["tank"]["static"]["amount"], agents["tank"]["static"]["capacity"]) == (2, {"x": 1000})
    assert agents["user"]["static"]["flows"] == {"in": {"x": {"value": 1, "connections": ["tank"]}}}


def test_an_agent_can_join_on_the_way():
    model = model_of({"tank": store(10), "user": taking()})
    model.step()
    model.add_agent("guest", BaseAgent(model, "guest", **taking(2)))
    model.step()
    records = model.get_records()["agents"]
    assert (records["tank"]["storage"]["x"], records["guest"]["active"]) == ([10, 9, 6], [0, 0, 1])
    assert (model.outcomes()[2]["failed_hour"], model.outcomes()[2]["hours_lost"]) == (None, 0)
