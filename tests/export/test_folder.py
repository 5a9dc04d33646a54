"""What a command may replace or remove in a folder."""

from pathlib import Path

import pytest

import graphsim as gs

MODEL = Path(__file__).parents[1] / "fixtures" / "economy" / "model"


@pytest.fixture(scope="module")
def result():
    return gs.load(MODEL).run({"steps": 2})


def test_another_commands_files_stay(cli, result, tmp_path):
    gs.save_map(result.flows(), tmp_path / "mine.geojson")
    assert cli("network", MODEL, "--out", tmp_path).code == 0
    before = {name: (tmp_path / name).read_bytes() for name in ("mine.geojson", "edges.geojson")}
    done = cli("run", MODEL, "--out", tmp_path)
    assert "also holds results of `network`, whose summary.json were replaced" in done.err
    assert {name: (tmp_path / name).read_bytes() for name in before} == before


def test_a_commands_own_stale_files_go_unless_they_were_edited(cli, tmp_path):
    assert cli("run", MODEL, "--out", tmp_path, "--flows", 1, "--flows", 2).code == 0
    (tmp_path / "flows_step_2.geojson").write_text("my notes")
    assert cli("run", MODEL, "--out", tmp_path).code == 0
    assert not (tmp_path / "flows_step_1.geojson").exists()
    assert (tmp_path / "flows_step_2.geojson").read_text() == "my notes"


def test_an_edited_result_is_not_replaced(result, tmp_path):
    result.save(tmp_path)
    (tmp_path / "firms.csv").write_text("my notes")
    with pytest.raises(gs.InputError, match=r"firms\.csv, which changed after graphsim wrote"):
        result.save(tmp_path)
    assert (tmp_path / "firms.csv").read_text() == "my notes"


def test_a_list_of_files_of_format_1_is_understood(result, tmp_path):
    (tmp_path / "old.csv").write_text("")
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    listed = f'{{"format": 1, "files": {{"old.csv": {{"command": "run", "sha256": ["{empty}"]}}}}}}'
    (tmp_path / ".graphsim-files.json").write_text(listed)
    result.save(tmp_path)
    assert not (tmp_path / "old.csv").exists()
