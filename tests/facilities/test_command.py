"""`graphsim facilities`, and the plots."""

import csv
import json
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from graphsim.errors import InputError
from graphsim.facilities import AgentModel, load_preset_config, plot_agent
from graphsim.facilities.library import preset_names

CASE = Path(__file__).parents[1] / "fixtures" / "facilities" / "fallback_and_deprive.json"


def written(folder, name="records.json"):
    return json.loads((folder / name).read_text(encoding="utf-8"))


def test_a_file_runs_to_its_termination(cli, tmp_path):
    result = cli("facilities", CASE, "--out", tmp_path, "--json").json
    assert (result["steps"], result["ended_by"]) == (40, "time")
    assert result["facilities"][3]["first_short_hour"] == 19  # 113 litres at 6 an hour
    assert written(tmp_path)["agents"]["tank_a"]["storage"]["diesel"][:3] == [47, 41, 35]


def test_a_run_in_two_parts_equals_one(cli, tmp_path):
    assert cli("facilities", "hospital", "--out", tmp_path / "a", "--steps", 30, "--json").json["ended_by"] == "steps"
    cli("facilities", tmp_path / "a" / "saved.json", "--out", tmp_path / "a")
    whole = cli("facilities", "hospital", "--out", tmp_path / "b")
    assert "deprived of electricity" in whole.out
    assert written(tmp_path / "a") == written(tmp_path / "b")


def test_set_changes_a_preset(cli, tmp_path):
    change = "agents.diesel_generator.storage.diesel=450"
    result = cli("facilities", "hospital", "--out", tmp_path, "--set", change, "--json").json
    assert result["facilities"][0]["failed_hour"] == 24 + 10 + 4 + 1


def test_names_stay_text_in_tables_files_and_plots(cli, tmp_path):
    name = "=../$\\x$"
    (tmp_path / "c.json").write_text(json.dumps({"agents": {name: {"prototypes": "battery"}}}))
    assert cli("facilities", tmp_path / "c.json", "--out", tmp_path / "o", "--steps", 1, "--plot", name).code == 0
    assert next(csv.DictReader((tmp_path / "o" / "facilities.csv").read_text().splitlines()))["facility"] == f"'{name}"
    assert len(list((tmp_path / "o" / "plots").iterdir())) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hospitl"], "Did you mean 'hospital'?"),
        (["missing.yaml"], "missing.yaml: Cannot read"),
        (["hospital", "--plot", "hospitl"], "Did you mean 'hospital'?"),
        (["hospital", "--set", "agents.hospital.storage.oxygen=9999"], "agents.hospital.storage.oxygen: 9999 is above"),
        (["hospital", "--set", "termination=[]"], "Nothing would end this run"),
        (["hospital", "--set", "termination.0.value=1e9"], "past the limit on steps"),
        (["hospital", "--set", "agents=[a]"], "agents:"),
    ],
)
def test_bad_input_writes_nothing(cli, tmp_path, arguments, message):
    outcome = cli("facilities", *arguments, "--out", tmp_path / "out")
    assert (outcome.code, message in outcome.err) == (2, True)
    assert not (tmp_path / "out").exists()


def test_the_help_names_every_preset(cli):
    assert all(name in cli("facilities", "--help").out for name in preset_names())


@pytest.fixture(scope="module")
def records():
    model = AgentModel.from_config(**load_preset_config("hospital"))
    model.run()
    return model.get_records(static=True)


@pytest.mark.parametrize(
    ("kind", "only", "labels", "at_hour_73"),
    [
        ("flows", ["electricity"], ["electricity (kWh) from switchboard", "electricity (kWh) shortfall"], [0, 150]),
        ("storage", [], ["oxygen (kg)"], [1140]),
        ("attributes", [], ["age", "in_oxygen_deprive", "in_electricity_deprive"], [73, 2, 3]),
        ("active", [], ["active"], [1]),
    ],
)
def test_a_plot_draws_the_records(records, kind, only, labels, at_hour_73):
    lines = plot_agent(records, "hospital", kind, only=only, ax=Figure().subplots()).lines
    assert [line.get_label() for line in lines] == labels
    assert [line.get_xydata()[73].tolist() for line in lines] == [[73, value] for value in at_hour_73]


@pytest.mark.parametrize(
    ("name", "kind", "only"), [("hospitl", "flows", []), ("hospital", "flow", []), ("hospital", "flows", ["oxygn"])]
)
def test_a_plot_of_something_unknown_suggests_a_name(records, name, kind, only):
    with pytest.raises(InputError, match="Did you mean"):
        plot_agent(records, name, kind, only=only)
