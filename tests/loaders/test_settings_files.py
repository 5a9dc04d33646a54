"""YAML, overrides, model files and scenarios."""

import shutil
from pathlib import Path

import pytest
from economies import said, sales, weights

from graphsim.errors import InputError, LimitError
from graphsim.findings import Findings
from graphsim.loaders.model import load_inputs, read_model_settings
from graphsim.loaders.overrides import apply_overrides, parse_overrides, split_overrides
from graphsim.loaders.scenario import read_scenario
from graphsim.loaders.yaml_files import parse_yaml, read_yaml

FOLDER = Path(__file__).parents[1] / "fixtures" / "economy" / "model"


def test_yaml_means_what_people_mean():
    text = "\ufeffa: [NO, NA, 01, 1e6, 1.5, true, ~, 2020-01-01, 1:30]\r\n10: &x {k: 1}\r\nc: {<<: *x}\r\n".encode()
    values = ["NO", "NA", "01", 1e6, 1.5, True, None, "2020-01-01", "1:30"]
    assert parse_yaml(text, "f") == {"a": values, "10": {"k": 1}, "c": {"k": 1}}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.yaml", b"a: 1\nb: 2\na: 3\n", "row 3: .*'a' is given twice"),
        ("f.yaml", b"a:\n\tb: 2\n", "row 2: .*tabs"),
        ("f.yaml", b"a: !!python/name:os.getcwd\n", "row 1: This is not valid YAML"),
        ("f.yaml", b"a: !!int x\n", "does not fit its type"),
        ("f.yaml", b"a: &a [*a]\n", "inside itself"),
        ("f.yaml", b"a: Li\xe8ge\n", "UTF-8"),
        ("f.json", b'{"a": 1, "a": 2}', "given twice"),
    ],
)
def test_faulty_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_yaml(tmp_path / name)


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("name", "text", "limit"),
    [("f.yaml", "[" * 5000, "DEPTH"), ("f.json", "[" * 5000, "DEPTH"), ("f.yaml", ALIASES, "NODES")],
    ids=["nesting", "nested JSON", "aliases"],
)
def test_limits(tmp_path, name, text, limit):
    (tmp_path / name).write_text(text)
    with pytest.raises(LimitError, match=f"GRAPHSIM_MAX_YAML_{limit}"):
        read_yaml(tmp_path / name)


def test_overrides():
    overrides = parse_overrides(["disruptions.1.duration=2", "economy.places.merge_km=1e1", "seed=3"])
    assert list(split_overrides(overrides)[0]) == ["economy.places.merge_km", "seed"]
    shared = {"duration": 9}
    assert apply_overrides({"disruptions": [shared, shared], "economy": {"places": "p.csv"}}, overrides) == {
        "disruptions": [{"duration": 9}, {"duration": 2}],
        "economy": {"places": {"path": "p.csv", "merge_km": 10}},
        "seed": 3,
    }
    with pytest.raises(InputError, match=r"Did you mean 'behaviour\.utilization'"):
        split_overrides({"utilization": 1})
    with pytest.raises(InputError, match=r"dotted\.key=value"):
        parse_overrides(["seed"])
    with pytest.raises(InputError, match="no position in a list of 0"):
        apply_overrides({"disruptions": []}, {"disruptions.3.start": 1})


def test_a_disruptsc_folder():
    inputs = load_inputs(FOLDER, {"economy.money_unit": 1})
    assert weights(inputs.economy) == {"0,0:AGR": 1, "1,0:MIL": 1, "2,0:BAK": 1, "2,0:SER": 1}
    assert sales(inputs.economy)["ROW:imports", "BAK"] == 780
    assert inputs.economy.products["usd_per_ton"].iloc[-1] == 2500
    assert (inputs.settings.routing.prefer.time, inputs.settings.economy.money_unit) == (0, 1)
    assert sorted(inputs.files) == sorted(FOLDER.glob("*/*"))


def test_the_problems_of_all_files_show_at_once(tmp_path):
    shutil.copytree(FOLDER, tmp_path / "m")
    broken = ["roads_edges.geojson", "sector_table.csv", "firms.geojson", "households.geojson", "mrio.csv"]
    for name in broken:
        empty = '{"type": "FeatureCollection", "features": []}' if name.endswith("json") else ""
        next((tmp_path / "m").glob(f"*/{name}")).write_text(empty)
    findings = Findings()
    with pytest.raises(InputError):
        load_inputs(tmp_path / "m", {}, findings)
    assert {Path(error.file).name for error in findings.errors} == set(broken)


@pytest.mark.parametrize(
    ("economy", "message"),
    [
        ("{io_table: t.csv}", "io_table needs places"),
        ("{io_table: t.csv, place: p.csv}", "Unknown key 'place'. Did you mean 'places'"),
        ("{io_table: t.csv, flows: f.csv, places: p.csv}", "Give one of"),
        ("{flows: f.csv, places: p.csv, countries: c.csv}", "countries would have no effect with flows"),
    ],
)
def test_faulty_model_files_are_refused(tmp_path, economy, message):
    (tmp_path / "model.yaml").write_text(f"transport: {{layers: [{{path: r.shp}}]}}\neconomy: {economy}\n")
    with pytest.raises(InputError, match=f"model.yaml: economy: .*{message}"):
        read_model_settings(tmp_path)


def test_a_path_that_is_no_model(tmp_path):
    with pytest.raises(InputError, match=r"no model\.yaml"):
        load_inputs(tmp_path)
    with pytest.raises(InputError, match="no such file or folder"):
        load_inputs(tmp_path / "absent")


def test_an_empty_scenario_is_refused(tmp_path):
    (tmp_path / "scenario.yaml").touch()
    with pytest.raises(InputError, match="The scenario is empty"):
        read_scenario(tmp_path / "scenario.yaml")


def test_a_scenario_and_its_overrides(tmp_path):
    (tmp_path / "s.yaml").write_text("disruptions: [{type: edges, within: flood.shp, duration: 2}]")
    scenario, of_model = read_scenario(tmp_path / "s.yaml", {"disruptions.0.duration": 5, "seed": 4})
    assert (scenario.disruptions[0].duration, scenario.disruptions[0].within.path) == (5, tmp_path / "flood.shp")
    assert of_model == {"seed": 4}
    assert read_scenario(None, {"step": "day"})[0].step == "day"


PARAMETERS = """\
simulation_type: disruption
time_resolution: week
t_final: 6
epsilon_stop_condition: 0
monetary_units_in_data: kUSD
monetary_units_in_model: mUSD
transport_modes: [roads]
utilization_rate: 0.9
inventory_duration_targets: {definition: per_input_type, unit: day, values: {default: 21, utility: 3}}
events:
  - {type: transport_disruption, description_type: edge_attributes, attribute: id, values: [0], start_time: 2,
     duration: 3, name: flood}
"""


def test_a_disruptsc_parameter_file(tmp_path):
    (tmp_path / "p.yaml").write_text(PARAMETERS)
    findings = Findings()
    scenario, of_model = read_scenario(tmp_path / "p.yaml", {}, findings)
    assert (scenario.steps, scenario.stop_when_settled, scenario.behaviour.utilization) == (6, False, 0.9)
    assert scenario.behaviour.stock_days == {
        "default": 14,
        "utility": 0,
        "transport": 0,
        "agriculture": 8,
        "service": 83,
    }
    (closure,) = scenario.disruptions
    assert (closure.where, closure.start, closure.duration, closure.capacity) == (
        {"id": {"numbers": [0], "across": ["roads", "multimodal"]}},
        2,
        3,
        None,
    )
    assert "no effect here: monetary_units_in_model, events.0.name." in said(findings, "warning")
    settings = read_model_settings(FOLDER, of_model)
    assert ([layer.name for layer in settings.transport.layers], settings.economy.money_unit) == (["roads"], 1000)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("type: transport_disruption", "type: capital_destruction", "not capital_destruction"),
        ("duration: 3", "duration: -3", r"events\.0\.duration"),
        ("duration: 3", "duraton: 3", "'events.0.duraton'. Did you mean 'duration'"),
        ("t_final: 6", "steps: 6", "Unknown key 'simulation_type'"),
    ],
)
def test_faulty_parameter_files_are_refused(tmp_path, old, new, message):
    (tmp_path / "p.yaml").write_text(PARAMETERS.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_scenario(tmp_path / "p.yaml")


def test_modes_beside_a_model_file_cannot_leave_out_its_layers(tmp_path):
    (tmp_path / "model.yaml").write_text("transport: {layers: [{path: r.shp}, {path: rails.shp, mode: rail}]}")
    assert len(read_model_settings(tmp_path, {"transport_modes": ["roads", "railways"]}).transport.layers) == 2
    with pytest.raises(InputError, match="transport_modes leaves out rails"):
        read_model_settings(tmp_path, {"transport_modes": ["roads"]})
