"""SIMOC's own configurations. The expected stocks are what simoc-abm 1.1.2 computed."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from graphsim.errors import InputError
from graphsim.facilities import AgentModel

# A small library in SIMOC's layout, with invented figures.
FOLDER = Path(__file__).parents[1] / "fixtures" / "simoc"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def configuration(**agents):
    config = json.loads((FOLDER / "config.json").read_text())
    for name, fields in agents.items():
        config["agents"][name] = config["agents"].get(name, {}) | fields
    return config | {"library": FOLDER / "agent_desc.json"}


def finished(config, **keys):
    model = AgentModel.from_config(**config)
    model.run(**keys)
    return model


@pytest.mark.parametrize(
    ("case", "changes", "plants_left"),
    [
        ("plain", {}, 10),
        ("late", {"cress": {"attributes": {"delay_start": 20}}}, 10),
        ("dark", {"cells": {"storage": {}}, "panel": {"amount": 0}}, 0),
    ],
)
def test_curves_crops_lamps_and_ducts_give_simocs_stocks(case, changes, plants_left):
    model = finished(configuration(**changes))
    assert (model.step_num, model.warnings, model.agents["cress"].active) == (96, [], plants_left)
    for name, stocks in EXPECTED[case].items():
        assert {key: model.agents[name].storage[key] for key in stocks} == pytest.approx(stocks, rel=1e-9)


def test_it_continues_exactly_without_the_library():
    saved = json.loads(json.dumps(finished(configuration(), max_steps=37).save()))
    assert "agent_desc" not in json.dumps(saved)
    assert finished(saved).get_records() == finished(configuration()).get_records()


def test_a_harvest_does_not_depend_on_the_length_of_the_step():
    harvest = finished(configuration(), dT=0.5).agents["shed"].storage["cress"]
    assert harvest == pytest.approx(EXPECTED["plain"]["shed"]["cress"], rel=0.05)


def test_the_library_is_found_beside_the_file_or_by_its_path(tmp_path, cli):
    assert cli("facilities", FOLDER / "config.json", "--out", tmp_path / "a", "--json").json["steps"] == 96
    alone = shutil.copy(FOLDER / "config.json", tmp_path)
    assert "library: agent_desc.json" in cli("facilities", alone, "--out", tmp_path / "b").err
    shutil.copy(FOLDER / "agent_desc.json", tmp_path / "agents.json")
    shutil.copy(FOLDER / "currency_desc.json", tmp_path / "goods.json")
    paths = "--set", "library=agents.json", "--set", "currencies=goods.json"
    assert cli("facilities", alone, "--out", tmp_path / "b", *paths, "--json").json["steps"] == 96


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ({"gaot": {}}, "Did you mean 'goat'"),
        ({"goat": {"flows": {"in": {"o2": {"connections": ["hut_habitta"]}}}}}, "Did you mean 'hut_habitat'"),
        ({"goat": {"flows": {"in": {"o2": {"flow_rate": {"time": "day"}}}}}}, "Give it in hours"),
        ({"goat": {"prototypes": ["sheep"]}}, "Unknown prototype 'sheep'"),
        ({"goat": {"flows": {"in": {"o2": {"criteria": 3}}}}}, "not laid out as SIMOC's"),
        ({"b2_sun": {"capacity": {"par": 1}}}, "rules for 'sun'"),
        ({"cress": {"properties": {"photoperiod": {"value": 30}}}}, "at most 24"),
        ({"glass_greenhouse": {"properties": {"volume": {"value": 0}}}}, "'volume' above 0"),
    ],
)
def test_what_cannot_be_followed_is_refused(agents, message):
    with pytest.raises(InputError, match=message):
        AgentModel.from_config(**configuration(**agents))


STOCKS = ("o2", "co2", "h2o", "ration", "potable", "treated", "urine", "feces", "kwh")


@pytest.mark.parametrize(
    ("preset", "expected", "tolerance"),
    [
        ("1h", (252.92508, 1.37165, 11.29992, 84.4, 1009.6001, 3.22, 0.59992, 1.2, 978.56897), 1e-7),
        ("4h", (240.90397, 4.346954, 11.69968, 37.6, 1032.1303, 2.55, 1.996803, 0.83298, 781.7769), 0.02),
        ("1hrad", (250.38958, 1.2495226, 10.311335, 57.652, 1524.1371, 3.33, 0.197842, 0.6, 805.95345), 1e-7),
    ],
)
def test_simocs_presets(preset, expected, tolerance):
    if not (package := find_spec("simoc_abm")):
        pytest.skip("simoc-abm, whose files these are, is not installed")
    folder = Path(package.origin).parent / "data_files"
    config = json.loads((folder / f"config_{preset}.json").read_text())
    agents = finished(config | {"library": folder / "agent_desc.json"}).agents
    holders = "crew_habitat_small", "ration_storage", "water_storage", "power_storage"
    stocks = {currency: stock for name in holders for currency, stock in agents[name].storage.items()}
    assert [stocks[currency] for currency in STOCKS] == pytest.approx(expected, rel=tolerance)
