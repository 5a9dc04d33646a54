"""Every number of every setting has two ends, and what was stored before a range came stays as it was."""

import importlib
import pkgutil

import pytest
from small_models import REFERENCE

import graphsim as gs
from graphsim import settings
from graphsim.api.decisions import as_protection
from graphsim.api.studies import as_hazard
from graphsim.settings.base import Settings, as_stored

# These take text as well, and are checked where it is known which they hold. `no_data` is a mark, and no amount.
NUMBER_OR_TEXT = {"return_period", "at_least", "weighted", "attributes", "Property.value"}
NUMBER_OR_TEXT |= {"cost_per_km", "lanes", "cost_per_m", "design_return_period"}
NUMBER_OR_TEXT |= {"BridgeDamage.threshold", "BridgeDamage.repair_days", "Sweep.durations"}


def groups(group=Settings):
    for module in pkgutil.iter_modules(settings.__path__) if group is Settings else ():
        importlib.import_module(f"graphsim.settings.{module.name}")
    for child in group.__subclasses__():
        if child.__module__.startswith("graphsim.settings"):
            yield child
            yield from groups(child)


def numbers(schema):
    """The parts of a JSON schema that are numbers, and whether text may stand in their place."""
    options = [inner for outer in schema.get("anyOf", [schema]) for inner in outer.get("oneOf", [outer])]
    kinds = {option.get("type") for option in options}
    for option in options:
        if option.get("type") in ("number", "integer"):
            yield option, "string" in kinds
        for key in "items", "additionalProperties":
            if isinstance(option.get(key), dict):
                yield from numbers(option[key])


def test_every_number_has_a_range():
    open_ended, count = set(), 0
    for group in set(groups()):
        for key, schema in group.model_json_schema().get("properties", {}).items():
            for number, or_text in numbers(schema):
                count += 1
                ends = [any(end in name.lower() for name in number) for end in ("minimum", "maximum")]
                if (
                    not all(ends)
                    and key != "no_data"
                    and not (or_text and {key, f"{group.__name__}.{key}"} & NUMBER_OR_TEXT)
                ):
                    open_ended.add(f"{group.__name__}.{key}")
    assert count > 150
    assert not open_ended


@pytest.mark.parametrize(
    "keys", [{"start": 1e19}, {"recovery_steps": 10**9}, {"cost": 1e308}, {"duration_days": 1e308}]
)
def test_what_cannot_be_meant_is_refused_at_once(keys):
    with pytest.raises(gs.InputError, match=next(iter(keys))):
        gs.Scenario(disruptions=[{"type": "edges", "duration": 1} | keys])


def test_a_stored_number_stays_and_other_faults_are_still_refused():
    with as_stored():
        scenario = gs.Scenario.parse({"tolerance": 5.0, "disruptions": [{"type": "edges", "cost": 1e9}]})
        assert (scenario.tolerance, scenario.model_copy(update={"steps": 2}).disruptions[0].cost) == (5, 1e9)
        with pytest.raises(gs.InputError, match="steps"):
            gs.Scenario.parse({"tolerance": 5.0, "steps": "many"})


def test_a_late_disruption_is_within_the_default_steps():
    model = gs.load(REFERENCE / "model")

    def loss(start):
        return model.run({"disruptions": [{"type": "edges", "duration": 1, "start": start}]}).summary["total_loss"]

    assert loss(300) == pytest.approx(loss(1), rel=1e-3)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"maps.0.return_period": True}, "not true"),
        ({"maps.0.return_period": 0.01}, "0.01 is 100 years"),
        *(({"edges": {"at_least": value, "duration": 1}}, "no map holds") for value in (1e308, "nan", "-inf")),
    ],
)
def test_a_key_that_also_takes_a_name_has_a_range(keys, message):
    with pytest.raises(gs.InputError, match=message):
        as_hazard("flood.tif", keys)


def test_a_number_that_nothing_can_be_divided_by():
    with pytest.raises(gs.InputError, match=r"cost_per_km is .* too small"):
        as_protection(None, {"budget": 1, "cost_per_km": 1e-320})


def test_a_fee_and_a_step_in_a_table(tmp_path):
    with pytest.raises(gs.InputError, match="fee"):
        gs.load(REFERENCE / "model", {"transport.rates.road.fee": 1e308})
    (tmp_path / "shocks.csv").write_text("step,output\n1e19,0.5\n")
    with pytest.raises(gs.InputError, match=r"row 2: .*'step'"):
        gs.load(REFERENCE / "model").run({"shocks": tmp_path / "shocks.csv"})
