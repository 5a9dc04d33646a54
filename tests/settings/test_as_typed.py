"""Settings as people type them: codes, letter case, blanks and partial tables."""

import pickle

import pandas as pd
import pytest

import graphsim as gs
from graphsim.disruptions.selectors import matching
from graphsim.loaders.overrides import parse_overrides

ROADS = pd.DataFrame(
    {
        "name": ["1.1", "1.10", "2", "2.0", "+855", "1e3", ""],
        "depth": [1.1, 0.5, 2, 2, 855, 1000, None],
        "cell": pd.array([617700169958293503, 617700169958293504, 7, 7, 7, 7, None], "Int64"),
    }
)


@pytest.fixture
def read(tmp_path):
    def read(text, *overrides):
        (tmp_path / "s.yaml").write_text(text)
        return gs.load_scenario(tmp_path / "s.yaml", parse_overrides(overrides))

    return read


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("name: 1.10", [1]),
        ("name: [1.1, 2]", [0, 2]),
        ("name: 2.0", [3]),
        ("name: [+855, 1e3]", [4, 5]),
        ("name: ''", [6]),
        ("depth: [1.10, 0.50, 1e3]", [0, 1, 5]),
        ("depth: 2.0", [2, 3]),
        ("cell: 617700169958293503", [0]),
        ("cell: '617700169958293503'", [0]),
    ],
)
def test_a_code_is_matched_as_written_and_a_number_by_its_value(read, where, rows):
    scenario = pickle.loads(pickle.dumps(read(f"disruptions: [{{type: edges, where: {{{where}}}}}]")))
    assert matching(ROADS, scenario.disruptions[0].where, "").nonzero()[0].tolist() == rows


def test_a_code_that_only_equals_another_as_a_number_is_refused():
    with pytest.raises(gs.InputError, match=r"nothing has the name '1\.100'.*Did you mean '1\.10'"):
        matching(ROADS, {"name": "1.100"}, "")


def test_names_and_numbers_on_the_command_line(read):
    sets = "disruptions.0.where.name=Road BC #2", "disruptions.0.name=1.10", "disruptions.0.speed=0.50", "steps=1e1"
    scenario = read("disruptions: [{type: edges}]", *sets, "disruptions.0.where.ref=A: north")
    (hit,) = scenario.disruptions
    assert (hit.where, hit.name, hit.speed) == ({"name": "Road BC #2", "ref": "A: north"}, "1.10", 0.5)
    assert scenario.steps == 10
    with pytest.raises(gs.InputError, match=r"dotted\.key=value"):
        parse_overrides(["disruptions.0.near="])


def test_fixed_words_in_any_letter_case(read):
    scenario = read("step: WEEK\nbehaviour: {rationing: Households_First}\ndisruptions: [{type: Edges}]")
    assert scenario == gs.Scenario(behaviour={"rationing": "households_first"}, disruptions=[gs.EdgeDisruption()])
    for text, meant in ("step: weekly", "week"), ("disruptions: [{type: firm}]", "firms"):
        with pytest.raises(gs.InputError, match=f"Did you mean '{meant}'"):
            read(text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        *((f"{key}:", f"row 3: {key} is blank") for key in ("near", "within", "duration", "speed")),
        ("where: {name: }", "row 3: name is blank"),
        ("near: null", "near is blank, which would select everything"),
        ("name: Road BC #2", "row 3: YAML takes '#2' for a comment"),
    ],
)
def test_a_value_that_was_lost_is_refused(read, line, message):
    with pytest.raises(gs.InputError, match=message):
        read(f"disruptions:\n  - type: edges  # a comment\n    {line}\n")


def test_a_part_of_a_selector_can_be_left_out_on_purpose(read):
    scenario = read("disruptions: [{type: edges, near: {lon: 0, lat: 0, km: 1}}]", "disruptions.0.near=null")
    assert scenario.disruptions == (gs.EdgeDisruption(near=None),)
    assert gs.Scenario.parse(scenario.model_dump(mode="json")) == scenario


def test_one_entry_of_the_stocks_is_the_same_in_a_file_and_on_the_command_line(read):
    in_file, typed = read("behaviour: {stock_days: {service: 60}}"), read("steps: 9", "behaviour.stock_days.service=60")
    assert in_file.behaviour == typed.behaviour
    assert in_file.behaviour.stock_days == {"service": 60}


@pytest.mark.parametrize(("line", "message"), [("buyer:", "row 4: buyer is blank"), ("buyer: Plant #2", "'#2' for a")])
def test_a_value_that_was_lost_from_a_model_file(tmp_path, line, message):
    (tmp_path / "model.yaml").write_text(f"economy:\n  second_sources:\n    supplier: new\n    {line}\n")
    with pytest.raises(gs.InputError, match=message):
        gs.load(tmp_path)


def test_a_name_of_spaces():
    with pytest.raises(gs.InputError, match="name is blank"):
        gs.EdgeDisruption(name=" ")


@pytest.mark.parametrize("option", ["--by", "--within", "--rank-by"])
def test_a_blank_option(cli, tmp_path, option):
    assert f"{option} is blank" in cli("worst", "model.yaml", option, "", "--out", tmp_path).err


def test_a_faulty_item_is_one_error(cli, tmp_path):
    assert cli("worst", "model.yaml", "--duration", "1e308", "--out", tmp_path).err.count("durations") == 1
