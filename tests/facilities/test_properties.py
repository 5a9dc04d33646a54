"""What holds for any configuration."""

import json

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from graphsim import InputError
from graphsim.facilities import AgentModel

CURRENCIES = {"x": {"category": "mix"}, "y": {"category": "mix"}, "z": {}}
STEPS = 20
amounts = st.integers(0, 300).map(lambda tenths: tenths / 10)
limits = st.sampled_from(["<", "<=", "=", "!=", ">=", ">"])
route_shares = st.just([]) | st.lists(st.sampled_from([1, 0.7, 0.1, 0]), min_size=4, max_size=4)
curves = st.fixed_dictionaries({"type": st.sampled_from(["norm", "clipped", "sigmoid", "switch"])})


@st.composite
def flows(draw, names, direction, currency, inflows):
    paths = st.sampled_from(["age", "z", "x_ratio", f"{direction}_{currency}"])
    criterion = st.fixed_dictionaries({"limit": limits, "value": amounts, "buffer": st.integers(0, 3)})
    optional = {
        "criteria": st.dictionaries(paths, criterion, max_size=2),
        "growth": st.dictionaries(st.sampled_from(["daily", "lifetime"]), curves),
        "weighted": st.lists(st.sampled_from(["z", "size", "age", 0.5]), max_size=2),
    }
    if inflows:
        optional["requires"] = st.lists(st.sampled_from(inflows), max_size=1)
    if direction == "in":
        optional["deprive"] = st.fixed_dictionaries({"value": st.integers(0, 6)})
    connections = st.lists(st.sampled_from(names), min_size=1, unique=True)
    return draw(st.fixed_dictionaries({"value": amounts, "connections": connections}, optional=optional))


@st.composite
def agents(draw, names):
    amount, capacity = draw(st.integers(1, 5)), {currency: draw(amounts) * 5 for currency in CURRENCIES}
    written = {"in": {}, "out": {}}
    for direction, options in ("in", "x y z mix"), ("out", "x y z"):
        for currency in draw(st.lists(st.sampled_from(options.split()), unique=True)):
            written[direction][currency] = draw(flows(names, direction, currency, list(written["in"])))
    threshold = st.fixed_dictionaries({"path": st.sampled_from(["age", "y"]), "limit": st.just(">"), "value": amounts})
    return {
        "agent_class": draw(st.sampled_from(["early", "late"])),
        "amount": amount,
        "capacity": capacity,
        "storage": {key: room * amount * draw(st.sampled_from([1, 0.4, 0])) for key, room in capacity.items()},
        "properties": {"lifetime": {"value": 30}, "size": {"value": 0.7}},
        "flows": written,
        "thresholds": draw(st.dictionaries(st.just("limit"), threshold)),
    }


@st.composite
def configurations(draw):
    names = list("abcd"[: draw(st.integers(2, 4))])
    config = {
        "seed": draw(st.integers(0, 9)),
        "step_hours": draw(st.sampled_from([1, 0.1, 2.5])),
        "currencies": CURRENCIES,
        "agents": {name: draw(agents(names)) for name in names},
    }
    try:
        AgentModel.from_config(**config).step()
    except InputError as error:
        assume("is too long" not in str(error))
        raise
    return config


def finished(config, shares=()):
    model = AgentModel.from_config(**config)
    for flow in (flow for agent in model.agents.values() for flow in agent._wiring.flows if shares):
        flow.hinder(shares[: len(flow.links)], {frozenset([0, 1]): max(shares)})
    model.run(max_steps=STEPS)
    return model


@settings(max_examples=50)
@given(configurations(), route_shares)
def test_every_stock_changes_by_its_recorded_flows_and_stays_within_bounds(config, shares):
    records = finished(config, shares).get_records()["agents"]
    for name, agent in records.items():
        for currency, stocks in agent["storage"].items():
            net = np.zeros(STEPS + 1)
            for other in records.values():
                for direction, sign in ("in", -1), ("out", 1):
                    net += sign * np.array(other["flows"][direction].get(currency, {}).get(name, 0))
            np.testing.assert_allclose(stocks, stocks[0] + net.cumsum(), rtol=0, atol=1e-9)

            # Stock outlives individuals, but nothing is added beyond the room of those that began the step.
            room = config["agents"][name]["capacity"][currency] * np.array(agent["active"])
            assert min(stocks) >= 0
            assert (np.array(stocks[1:]) <= np.maximum(room, stocks)[:-1]).all()
            assert max(stocks) <= room[0]


@given(configurations(), route_shares)
def test_what_a_plain_flow_wants_is_either_moved_or_recorded_as_unmet(config, shares):
    for agent in config["agents"].values():
        agent["thresholds"] = {}
        agent["flows"]["in"].pop("mix", None)
        for by_currency in agent["flows"].values():
            for currency, flow in by_currency.items():
                by_currency[currency] = {key: flow[key] for key in ("value", "connections")}
    for name, agent in finished(config, shares).get_records()["agents"].items():
        for direction, unmet in ("in", "shortfall"), ("out", "discarded"):
            for currency, flow in config["agents"][name]["flows"][direction].items():
                total = np.sum([*agent["flows"][direction][currency].values(), agent[unmet][currency]], axis=0)
                wanted = flow["value"] * config["step_hours"] * agent["active"][0]
                np.testing.assert_allclose(total[1:], wanted, rtol=2e-9)


@settings(max_examples=40)
@given(configurations(), st.integers(0, STEPS))
def test_saving_at_any_step_and_resuming_gives_the_same_records(config, pause):
    first = AgentModel.from_config(**config)
    first.run(max_steps=pause)
    second = AgentModel.from_config(**json.loads(json.dumps(first.save(), allow_nan=False)))
    second.run(max_steps=STEPS - pause)
    whole = finished(config)
    assert second.get_records(static=True) == whole.get_records(static=True)
    assert second.save() == whole.save()


@given(configurations())
def test_the_shortcut_to_the_first_connection_changes_nothing(config):
    model = AgentModel.from_config(**config)
    for agent in model.agents.values():
        for flow in agent._wiring.flows:
            flow.first = None
    model.run(max_steps=STEPS)
    assert model.get_records() == finished(config).get_records()
