"""Mistakes are found before the first step, with their place and the nearest name."""

import re

import pytest

from graphsim.errors import InputError
from graphsim.facilities import AgentModel, BaseAgent, load_preset_config
from graphsim.loaders.overrides import apply_overrides, parse_overrides

GOOD = {
    "currencies": {"fuel": {}, "heat": {}},
    "agents": {
        "tank": {"capacity": {"fuel": 10}, "storage": {"fuel": 5}},
        "stove": {"flows": {"in": {"fuel": {"value": 1, "connections": ["tank"]}}, "out": {"heat": {"value": 1}}}},
    },
}
FUEL = "agents.stove.flows.in.fuel"
MISTAKES = [
    (f"{FUEL}.connections=[tnak]", f"{FUEL}.connections", "Did you mean 'tank'?"),
    (f"{FUEL}.connections=[tank, tank]", f"{FUEL}.connections", "listed twice"),
    (f"{FUEL}.connections=[self]", f"{FUEL}.connections", "'stove' has no capacity for 'fuel'"),
    (f"{FUEL}.connections=[market:oil]", f"{FUEL}.connections", "needs an economy"),
    (f"{FUEL}.conections=[tank]", FUEL, "Did you mean 'connections'?"),
    (f"{FUEL}.value=-1", f"{FUEL}.value", "greater than or equal to 0"),
    (f"{FUEL}.value=.nan", f"{FUEL}.value", "nan"),
    (f"{FUEL}.criteria.in_feul={{limit: '>', value: 1}}", f"{FUEL}.criteria.in_feul", "Did you mean 'in_fuel'?"),
    (f"{FUEL}.criteria.in_fuel_ratio={{limit: '>', value: 1}}", f"{FUEL}.criteria", "Give it a category"),
    (f"{FUEL}.criteria.age={{limit: '=>', value: 1}}", f"{FUEL}.criteria.age.limit", "'>='"),
    (f"{FUEL}.weighted=[aeg]", f"{FUEL}.weighted", "Did you mean 'age'?"),
    (f"{FUEL}.weighted=[-1]", f"{FUEL}.weighted", "0 or more"),
    (f"{FUEL}.requires=[fuel]", f"{FUEL}.requires", "has not run by then"),
    (f"{FUEL}.growth.lifetime.type=norm", f"{FUEL}.growth.lifetime", "needs a property such as lifetime"),
    (f"{FUEL}.growth.daily={{type: switch, std: 1}}", f"{FUEL}.growth.daily", "std has no effect"),
    (f"{FUEL}.growth.daily={{type: switch, duration: 0}}", f"{FUEL}.growth.daily", "no mean"),
    (f"{FUEL}.deprive={{value: 1, unit: dya}}", f"{FUEL}.deprive.unit", "Did you mean 'day'?"),
    ("agents.stove.flows.out.heat.requires=[feul]", "flows.out.heat.requires", "Did you mean 'fuel'?"),
    ("agents.stove.flows.out.heat.deprive.value=1", "flows.out.heat.deprive", "Only an inflow"),
    ("agents.stove.flows.out.haet.value=1", "agents.stove.flows.out.haet", "Did you mean 'heat'?"),
    ("agents.stove.thresholds.old={path: agee, limit: '>', value: 1}", "thresholds.old.path", "Did you mean 'age'?"),
    ("agents.stove.python_class=PlantAgnet", "agents.stove.python_class", "Did you mean 'PlantAgent'?"),
    ("agents.stove.agent_class=plants", "agents.stove", "is a crop, which needs an inflow of par"),
    ("agents.stove.prototypes=[hospitl]", "agents.stove.prototypes", "Did you mean 'hospital'?"),
    ("agents.stove.prototypes=[stove]", "agents.stove.prototypes", "circle"),
    ("agents.tank.storage.fuel=11", "agents.tank.storage.fuel", "11 is above the capacity of 10"),
    ("agents.tank.storage.heat=1", "agents.tank.storage.heat", "no capacity"),
    ("agents.tank.capacity.feul=1", "agents.tank.capacity.feul", "Did you mean 'fuel'?"),
    ("agents.tank.capacity.desel=1", "agents.tank.capacity.desel", "Did you mean 'diesel'?"),
    ("agents.tank.capasity={}", "agents.tank", "Did you mean 'capacity'?"),
    ("agents.tank.amount=1.5", "agents.tank.amount", "integer"),
    ("agents.tank.location=[40, -100]", "agents.tank.location.lat", "-90"),
    ("agents.hospitl=null", "agents.hospitl", "Did you mean 'hospital'?"),
    ("currencies.heat.category=fuel", "currencies.heat", "both a currency and a category"),
    ("termination=[{condition: death, agent: stov}]", "termination", "Did you mean 'stove'?"),
    ("termination=[{condition: time}]", "termination.0", "value: 10"),
    ("start_time=2025", "start_time", "2025-01-01T06:00"),
    ("priorites=[a]", "Unknown key", "Did you mean 'priorities'?"),
]


def changed(*changes):
    return AgentModel.from_config(**apply_overrides(GOOD, parse_overrides(changes)))


@pytest.mark.parametrize(("change", "place", "advice"), MISTAKES, ids=[change for change, _, _ in MISTAKES])
def test_a_mistake_is_named(change, place, advice):
    with pytest.raises(InputError) as caught:
        changed(change)
    assert place in str(caught.value)
    assert advice in str(caught.value)


def test_mistakes_are_listed_together():
    with pytest.raises(InputError) as caught:
        changed(f"{FUEL}.connections=[tnak]", "agents.tank.storage.fuel=11", "termination=[{condition: stov}]")
    assert len(caught.value.findings) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("priorities=[BaseAgnet]", "Did you mean 'BaseAgent'?"),
        ("agents.ghost.amount=2", "agents.ghost: This agent has no capacity, flows or thresholds"),
        (f"{FUEL}={{value: 1}}", "has no connections. Name some"),
        (f"{FUEL}.growth.daily={{type: norm, normalize: false}}", "always divided by its mean"),
    ],
)
def test_what_would_be_ignored_is_refused(change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        changed(change)


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ("priorities=[BaseAgent, plants]", "No agent has the class 'plants'"),
        ("agents.tank.location=[4, 50]", "no location or max_hours applies (tank)"),
    ],
)
def test_what_changes_no_result_is_reported(change, warning, caplog):
    changed(change)
    assert warning in caplog.text


def test_a_saved_model_opens_though_its_configuration_would_now_be_refused():
    saved = changed(f"{FUEL}.connections=[]").save() | {"priorities": ["gone"], "seed": 2**70}
    saved["agents"]["tank"]["max_hours"] = 1e99
    model = AgentModel.from_config(**saved)
    assert (model.settings.seed, model.agents["tank"].settings.max_hours) == (2**70, 1e99)


def test_a_model_made_directly_is_checked_before_anything_moves():
    model = AgentModel()
    model.add_agent("tank", BaseAgent(model, "tank", capacity={"fuel": 1}))
    with pytest.raises(InputError, match=r"agents\.tank\.capacity\.fuel: Unknown currency"):
        model.step()
    model.add_currency("fuel")
    model.step()
    assert model.step_num == 1


@pytest.mark.parametrize("dT", [0, -1, float("nan"), float("inf")])
def test_a_step_takes_time(dT):
    with pytest.raises(InputError, match="dT must be"):
        changed().step(dT)


def test_a_step_longer_than_a_store_can_bridge_is_refused():
    config = load_preset_config("hospital") | {"step_hours": 2}
    with pytest.raises(InputError, match="switchboard can hold hospital's electricity of 1 hours"):
        AgentModel.from_config(**config).run()
    config["agents"]["switchboard"] = {"capacity": {"electricity": 300}}
    model = AgentModel.from_config(**config)
    model.run()
    assert model.outcomes()[0]["failed_hour"] == pytest.approx(77, abs=2)


def test_a_mistyped_class_is_no_label():
    with pytest.raises(InputError, match="Did you mean 'plants'"):
        changed("agents.tank.agent_class=plant")
