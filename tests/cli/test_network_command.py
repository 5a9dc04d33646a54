import json
from pathlib import Path

import geopandas as gpd
import pytest
import shapely
from line_layers import at, metres, write_lines

from graphsim.api.network import read_network

MODEL = Path(__file__).parents[1] / "fixtures" / "economy" / "model"


@pytest.fixture
def roads(tmp_path):
    lines = metres((0, 0), (6000, 0)), metres((3000, 2), (3000, 3000)), metres((6050, 0), (7050, 0))
    return write_lines(tmp_path / "roads.geojson", lines, ref=["a", "b", "c"])


def test_the_files_and_the_summary(cli, roads, tmp_path):
    out = tmp_path / "out"
    summary = cli("network", roads, "--out", out, "--column", "id=ref", "--json").json
    expected = {"nodes": 6, "edges": 4, "km": 10, "components": 2, "main_component_share": 0.9, "near_misses": 1}
    assert {key: summary[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    assert json.loads((out / "summary.json").read_text()) == summary
    edges, nodes, repairs = (gpd.read_file(out / f"{name}.geojson") for name in ("edges", "nodes", "repairs"))
    assert dict(zip(edges["id"], edges["component"], strict=True)) == {
        "roads:a#1": 0,
        "roads:a#2": 0,
        "roads:b": 0,
        "roads:c": 1,
    }
    assert {*edges["source"], *edges["target"]} == set(nodes["id"])
    assert repairs[["kind", "made"]].values.tolist() == [["near_miss", False], ["snap", True]]


def test_people_see_the_near_misses_and_can_close_them(cli, roads, tmp_path):
    outcome = cli("network", roads, "--out", tmp_path / "out")
    assert "90.00% of the km" in outcome.out and "roads:2" in outcome.out
    assert "Gaps were closed: 1, the widest 2.0 m" in outcome.err
    assert cli("network", roads, "--out", tmp_path / "out", "--snap-m", 60, "--json").json["components"] == 1


def test_its_own_edges_need_no_repair(cli, roads, tmp_path):
    first = cli("network", roads, "--out", tmp_path / "first", "--json").json
    again = cli("network", tmp_path / "first/edges.geojson", "--out", tmp_path / "again", "--json").json
    assert (again["repairs"], again["edges"], again["km"]) == ({}, first["edges"], first["km"])


def test_each_file_has_its_mode_and_terminals_join_them(cli, roads, tmp_path):
    rail = write_lines(tmp_path / "rail.geojson", [metres((0, -2000), (9000, -2000))])
    yards = write_lines(tmp_path / "yards.geojson", [shapely.Point(at(0, -1000))])
    arguments = "network", roads, rail, "--mode", "road", "--mode", "rail", "--out", tmp_path / "out", "--json"
    assert cli(*arguments).json["components"] == 3
    assert cli(*arguments, "--terminals", yards).json["components"] == 2
    assert cli(*arguments, "--terminals", yards, "--set", "transport.terminals.within_km=0.5").json["components"] == 3


def test_a_model_gives_its_network(cli, tmp_path):
    assert cli("network", MODEL, "--out", tmp_path, "--json").json["km"] == 1411


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--mode", "boat"], "'boat'"),
        (["--mode", "road", "--mode", "rail"], "not 2 times"),
        (["--snap-m", "-1"], "snap_m"),
        (["--column", "speed"], "ours=theirs"),
        (["--column", "speed=ref"], "Did you mean 'speed_kmh'?"),
        (["--set", "seed=1"], "no setting of a network"),
        (["missing.shp"], "missing.shp: There is no such file"),
    ],
)
def test_bad_input_leaves_earlier_results(cli, roads, tmp_path, arguments, message):
    out = tmp_path / "out"
    cli("network", roads, "--out", out)
    before = {file: file.read_bytes() for file in out.iterdir()}
    outcome = cli("network", roads, *arguments, "--out", out)
    assert outcome.code == 2 and message in outcome.err
    assert {file: file.read_bytes() for file in out.iterdir()} == before


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for number, name in enumerate(["north", "south"]):
        (tmp_path / name).mkdir()
        write_lines(tmp_path / name / "roads.geojson", [[(number, 0), (number + 1, 0)]])
    network = read_network(*sorted(tmp_path.glob("*/roads.geojson")))
    assert network.edges["id"].tolist() == ["north_roads:0", "south_roads:0"]
    assert network.graph.es["id"] == network.edges["id"][network.graph.es["edge"]].tolist()


def test_routes_obey_one_way_lines_and_a_copy_closes_the_merged_edge(cli, tmp_path):
    street = [(0, 0), (0.1, 0)]
    there, back = ("--from", "0,0", "--to", "0.1,0", "--json"), ("--from", "0.1,0", "--to", "0,0", "--json")
    path = write_lines(tmp_path / "roads.geojson", [street], oneway=["yes"])
    assert cli("route", path, *there).json["km"] == pytest.approx(11.132, abs=1e-3)
    assert not cli("route", path, *back).json["found"]
    write_lines(path, [street, street[::-1]], oneway=["yes", "yes"])
    assert cli("route", path, *back).json["found"]
    for copy in "roads:0", "roads:1":
        assert not any(cli("route", path, *way, "--close", copy).json["found"] for way in (there, back))
