"""What a command may replace or remove in a folder."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import graphsim as gs
from graphsim.export.folder import Destination

MODEL = Path(__file__).parents[1] / "fixtures" / "economy" / "model"


@pytest.fixture(scope="module")
def result():
    return gs.load(MODEL).run({"steps": 2})


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_a_result_of_the_same_kind_is_replaced(cli, result, tmp_path):
    assert cli("network", MODEL, "--out", tmp_path / "network").code == 0
    gs.save_map(result.flows(), tmp_path / "mine" / "flows.geojson")
    result.save(tmp_path / "run")
    before = contents(tmp_path)
    for command, out in ("run", "network"), ("run", "mine"), ("criticality", "run"):
        done = cli(command, MODEL, "--out", tmp_path / out)
        assert (done.code, "another kind of result" in done.err) == (2, True)
    with pytest.raises(gs.InputError, match="came from `run`"):
        gs.save_map(result.losses, tmp_path / "run" / "flows.geojson")
    assert contents(tmp_path) == before
    gs.save_map(result.losses, tmp_path / "mine" / "flows.geojson")
    assert contents(tmp_path) != before


def test_a_run_leaves_a_ranking_in_its_folder_partial(cli, tmp_path):
    gs.load(MODEL).criticality(out=tmp_path / "partial", jobs=1)
    before = contents(tmp_path / "partial")
    assert cli("run", MODEL, "--out", tmp_path, "--detail", "--set", "steps=2").code == 0
    assert contents(tmp_path / "partial") == before


def test_an_input_is_neither_replaced_nor_removed(cli, tmp_path):
    ends, route = ("--from", "0,0", "--to", "1,0"), tmp_path / "route.geojson"
    assert cli("route", MODEL, *ends, "--out", route).code == 0
    assert cli("network", MODEL, "--out", tmp_path).code == 0
    (tmp_path / "model.yaml").write_text("transport: {layers: [{path: edges.geojson}]}")
    before = contents(tmp_path)
    assert "which this command reads" in cli("route", route, *ends, "--out", route).err
    for source in "edges.geojson", "model.yaml":
        assert "edges.geojson, which this command reads" in cli("network", tmp_path / source, "--out", tmp_path).err
    assert contents(tmp_path) == before
    with Destination(tmp_path, "network", [tmp_path / "edges.geojson"]).writing():
        pass
    assert [path.name for path in sorted(tmp_path.glob("*.geojson"))] == ["edges.geojson", "route.geojson"]


@pytest.mark.parametrize("held", ["countries.csv", "report.html", "flows_step_1.geojson"])
def test_a_file_that_another_program_holds_leaves_the_old_results_whole(cli, tmp_path, monkeypatch, held):
    assert cli("run", MODEL, "--out", tmp_path, "--flows", 1, "--set", "steps=1").code == 0
    before = contents(tmp_path)

    def refusing(operation):
        def refuse(*paths, **keys):
            if tmp_path / held in map(Path, paths):
                raise PermissionError(13, "Permission denied")
            return operation(*paths, **keys)

        return refuse

    for name in "replace", "unlink":
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    done = cli("run", MODEL, "--out", tmp_path, "--links", "--set", "steps=2")
    assert (done.code, f"{held}: Permission denied. If another program" in done.err) == (1, True)
    assert contents(tmp_path) == before


_STALLED_WRITER = """
import sys
from graphsim.export.folder import Destination

with Destination(sys.argv[1], "criticality").writing() as staging:
    (staging / "criticality.csv").write_text("half")
    print("writing", flush=True)
    sys.stdin.read()
"""


def test_a_second_writer_is_refused_until_the_first_is_killed(cli, result, tmp_path):
    command = [sys.executable, "-c", _STALLED_WRITER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as first:
        try:
            assert first.stdout.readline() == "writing\n"
            for name in "criticality", "run", "network", "ensemble":
                assert "Another graphsim command is writing" in cli(name, "unread", "--out", tmp_path).err
        finally:
            first.kill()
    assert any(tmp_path.glob(".graphsim-staging-*"))
    result.save(tmp_path)
    assert [path.name for path in tmp_path.glob(".*")] == [".graphsim-files.json"]


def test_single_files_can_be_written_side_by_side(result, tmp_path):
    names, losses = [f"{number}.geojson" for number in range(8)], result.losses
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: gs.save_map(losses, tmp_path / "new" / name), names))
    assert list(json.loads((tmp_path / "new" / ".graphsim-files.json").read_text())["files"]) == names


def test_two_simulations_do_not_mix_their_tables(tmp_path):
    model = gs.load(MODEL)
    first = gs.Simulation(model, {"steps": 3}, out=tmp_path, detail=True)
    first.step()
    with pytest.raises(gs.InputError, match="Another graphsim command"):
        model.run({"steps": 1}, out=tmp_path, detail=True)
    gs.save_map(first.result().losses, tmp_path / "so_far.geojson")
    first.run()
    assert pd.read_parquet(tmp_path / "firms.parquet")["step"].unique().tolist() == [0, 1, 2, 3]
    gs.Simulation(model, {"steps": 3}, out=tmp_path, detail=True).step()  # It is dropped, and holds nothing.
    assert model.run({"steps": 1}, out=tmp_path).summary["steps"] == 1


def test_an_unfinished_run_keeps_its_checkpoints(tmp_path):
    model, scenario = gs.load(MODEL), {"steps": 5, "checkpoint_every": 2, "stop_when_settled": False}
    interrupted = gs.Simulation(model, scenario, out=tmp_path)
    for _ in range(3):
        interrupted.step()
    with pytest.raises(gs.InputError, match=r"checkpoints of an unfinished run.*--resume"):
        model.run(scenario, out=tmp_path)
    resumed = gs.Simulation(model, scenario, out=tmp_path, resume=True)
    assert (resumed.state.step, resumed.run().summary["steps"]) == (2, 5)
    with pytest.raises(gs.InputError, match="Another run has written"):
        interrupted.step()
    assert model.run(scenario, out=tmp_path).summary["steps"] == 5


def test_a_refused_command_leaves_no_folder(cli, tmp_path):
    assert cli("run", "missing.yaml", "--out", tmp_path / "a" / "b").code == 2
    assert not any(tmp_path.iterdir())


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
