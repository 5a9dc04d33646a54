"""`run`, `route` and `init`, as a user meets them."""

import json
import os
import random
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from small_models import REFERENCE, paper_model, random_model

import graphsim as gs
from graphsim.cli import COMMANDS
from graphsim.export.folder import Destination
from graphsim.export.tables import write_csv

MODEL = REFERENCE / "model"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_run_writes_what_the_interface_names(cli, tmp_path):
    done = cli("run", MODEL, REFERENCE / "detour.yaml", "--out", tmp_path, "--set", "steps=20")
    assert done.code == 0
    assert ["Total", "loss", "1.75", "million", "USD"] in [line.split() for line in done.out.splitlines()]
    summary, run = (json.loads((tmp_path / name).read_text()) for name in ("summary.json", "run.json"))
    assert summary["counts"] == {"nodes": 7, "edges": 7, "firms": 4, "households": 2, "countries": 1, "links": 20}
    assert summary["steps"] == run["settings"]["scenario"]["steps"] == 20
    assert summary["route_cache"]["misses"] > 0
    assert summary["peak_memory_mb"] > 10
    assert {"build", "simulate", "produce", "send"} < set(summary["seconds"])
    assert len(run["input_hashes"]["mrio.csv"]) == 64
    assert pd.read_csv(tmp_path / "timeseries.csv")["total_loss"].sum() == pytest.approx(summary["total_loss"])
    assert {"step", "product", "demand", "supply", "excess_demand", "price"} == set(
        pd.read_csv(tmp_path / "markets.csv")
    )
    places = json.loads((tmp_path / "losses.geojson").read_text())["features"]
    assert sum(place["properties"]["total_loss"] for place in places) == pytest.approx(summary["total_loss"])


def test_json_and_quiet(cli, tmp_path):
    done = cli("run", MODEL, REFERENCE / "capacity_loss.yaml", "--out", tmp_path, "--json", "--quiet")
    assert (done.json["steps"], done.err) == (30, "")
    assert "cut short" in done.json["findings"][-1]["message"]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("disruption: []", "Did you mean 'disruptions'"),
        ("disruptions: [{type: edges, duration: -1}]", "duration"),
        ("disruptions: [{type: edges, duration: true}]", "duration"),
        ("disruptions: [{type: road}]", "The types are edges"),
        ("disruptions: [{type: edges, where: {name: [AB, BX]}}]", "nothing has the name 'BX'"),
        ("disruptions: [{type: edges, where: {nme: AB}}]", "Did you mean 'name'"),
        ("disruptions: [{type: edges, where: {name: AB, mode: sea}}]", "matches nothing"),
        ("disruptions: [{type: firms, near: {lon: 80, lat: 80, km: 1}}]", "matches nothing"),
        ("disruptions: [{type: edges, within: flood.shp}]", "flood.shp"),
        ("disruptions: [{type: firms, stock_destroyed: 1, duration: 2}]", "Leave out the duration"),
        ("disruptions: [{type: firms, capital_destroyed: 1, reconstruction: {sectors: CON}}]", "nobody sells"),
        ("behaviour: {stock_days: {MILL: 3}}", "Did you mean 'MIL'"),
        ("disruptions: [{type: firms, capital_destroyed: 30}]", "write {money: 30}"),
        ("behaviour: {stock_days: false}", "Give days as a number"),
        ("start_day: 90", "no effect without a seasonal weight"),
        ("steps: 1000000", "GRAPHSIM_MAX_STEPS"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_results(cli, tmp_path, scenario, message):
    out = tmp_path / "out"
    out.mkdir()
    with Destination(out, "run").writing() as staging:
        (staging / "summary.json").write_text("{}")
    before = contents(out)
    (tmp_path / "scenario.yaml").write_text(scenario)
    done = cli("run", MODEL, tmp_path / "scenario.yaml", "--out", out)
    assert done.code == 2
    assert message in done.err
    assert contents(out) == before


def test_someone_elses_file_is_never_replaced(cli, tmp_path):
    (tmp_path / "firms.csv").write_text("mine")
    done = cli("run", MODEL, "--out", tmp_path)
    assert (done.code, contents(tmp_path)) == (2, {"firms.csv": b"mine"})
    assert "did not write" in done.err


def test_text_does_not_become_a_formula(tmp_path):
    model = paper_model({"AB": {}}, {"=1+1": ("A", "F", 10), "@mill": ("B", "-M", 40)}, [("=1+1", "@mill", 10)])
    firms = pd.read_csv(model.run().save(tmp_path) / "firms.csv")
    assert firms[["id", "sector"]].values.tolist() == [["'=1+1", "F"], ["'@mill", "'-M"]]


def test_ids_made_of_coordinates_stay_as_they_are(tmp_path):
    ids = ["-95.3,29.7", "-95.3,29.7:rail", "-95.3,-29.7:MFO#2", "-1,2:cmd|x", "-1,2:SUM(A1)"]
    write_csv(pd.DataFrame({"id": ids}), tmp_path / "ids.csv")
    assert pd.read_csv(tmp_path / "ids.csv")["id"].tolist() == [*ids[:3], f"'{ids[3]}", f"'{ids[4]}"]


def test_within_selects_by_polygons_in_any_crs(tmp_path):
    model = gs.load(MODEL)
    road = model.transport.edges.query("id == 'roads:1'").to_crs(3857)
    road.interpolate(0.5, normalized=True).buffer(500).to_file(tmp_path / "flood.gpkg")
    flows = model.run({"steps": 1, "disruptions": [{"type": "edges", "within": tmp_path / "flood.gpkg"}]}).flows()
    assert flows["id"][flows["status"] == "closed"].tolist() == ["roads:1"]


def test_same_bytes_under_another_hash_seed_and_row_order(tmp_path):
    (first := tmp_path / "first").mkdir()
    scenario = {"steps": 25, "markets": {"spot_share": 0.5}}
    scenario["disruptions"] = [{"type": "edges", "where": {"name": "N1"}, "probability": 0.3, "duration": 2}]
    expected = random_model(7, folder=first, towns=12).run(scenario).save(tmp_path / "expected")
    shuffled = shutil.copytree(first, tmp_path / "shuffled")
    for name, header in ("places.csv", 1), ("sectors.csv", 1), ("table.csv", 2):
        lines = (first / name).read_text().splitlines()
        (shuffled / name).write_text("\n".join(lines[:header] + lines[: header - 1 : -1]))
    roads = json.loads((first / "roads.geojson").read_text())
    random.Random(0).shuffle(roads["features"])
    (shuffled / "roads.geojson").write_text(json.dumps(roads))
    (shuffled / "scenario.yaml").write_text(json.dumps(scenario))
    command = [sys.executable, "-m", "graphsim", "run", shuffled, shuffled / "scenario.yaml", "--out", tmp_path / "out"]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"PYTHONHASHSEED": "12345"})
    for name in "timeseries.csv", "firms.csv", "flows.geojson":
        assert (tmp_path / "out" / name).read_bytes() == (expected / name).read_bytes()


def test_route(cli, tmp_path):
    nodes = gs.load(MODEL).transport.edges.set_index("id").geometry["roads:0"].coords
    ends = "--from", "{},{}".format(*nodes[0]), "--to", "{},{}".format(*nodes[-1])
    assert cli("route", MODEL, *ends, "--json").json["edges"] == ["roads:0"]
    detour = cli("route", MODEL, *ends, "--close", "roads:0", "--out", tmp_path / "route.geojson", "--json").json
    assert (detour["km"], detour["edges"]) == (160, ["roads:2", "roads:3"])
    assert json.loads((tmp_path / "route.geojson").read_text())["features"][0]["properties"]["chosen"]
    none = cli("route", MODEL, *ends, "--close", "roads:0", "--close", "surface=unpaved", "--json").json
    assert (none["found"], none["candidates"]) == (False, [])
    assert "chosen" in cli("route", MODEL / "Transport" / "roads_edges.geojson", *ends, "--prefer", "time=1").out
    for mistake in ("--from", "4.3"), ("--from", "50,95"), ("--prefer", "speed=1"), ("--close", "roads:9"):
        assert cli("route", MODEL, *ends, *mistake).code == 2


def test_init_hands_its_files_over(cli, tmp_path):
    assert "model.yaml" in cli("init", tmp_path, "--json").json["files"]
    assert contents(tmp_path) == contents(gs.demo_folder())
    assert cli("init", tmp_path).code == 2
    assert "countries.csv, sectors.csv, which graphsim did not write" in cli("run", MODEL, "--out", tmp_path).err


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_an_example(cli, command):
    assert f"graphsim {command}" in cli(command, "--help").out.partition("Example")[2]


def test_help_imports_nothing_heavy():
    code = "import sys, graphsim.cli; print(sorted({'numpy', 'pandas', 'pydantic', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_every_public_name_exists():
    assert [getattr(gs, name).__name__.removeprefix("graphsim.") for name in gs.__all__] == gs.__all__
