"""`calibrate` measures what can be worked out on paper, and finds settings that are known to be right."""

import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import yaml
from typer.testing import CliRunner

import graphsim as gs
from graphsim.analysis.calibration.scores import misfit, quarters, score
from graphsim.cli import app

KM = 11.132
TOWNS = 16


def lines(path, shapes, **columns):
    gpd.GeoDataFrame(columns, geometry=[shapely.LineString(shape) for shape in shapes], crs=4326).to_file(path)


@pytest.fixture
def given_flows(tmp_path, monkeypatch):
    """A - B - C - D on one road. A sends 100 t to B, 200 t to C, 300 t to D and 400 t within itself."""
    monkeypatch.chdir(tmp_path)
    stretches = [[(at / 10, 0), (at / 10 + 0.1, 0)] for at in range(3)]
    lines("roads.geojson", stretches, trucks=[60, 50, 30], name=["<b>first</b>", "second", "third"])
    Path("places.csv").write_text("id,lon,lat,radius_km,side\nA,0,0,0.9,w\nB,0.1,0,0,w\nC,0.2,0,0,e\nD,0.3,0,0,e\n")
    Path("flows.csv").write_text("origin,destination,tons\nA,A,400\nA,B,100\nA,C,200\nA,D,300\n")
    Path("model.yaml").write_text(
        "transport: {layers: [{path: roads.geojson}]}\neconomy: {flows: flows.csv, places: places.csv}\n"
    )
    return gs.load("model.yaml")


@pytest.fixture
def valley(tmp_path, monkeypatch):
    """Towns along a road and a railway, with farms that sell to the households."""
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    lon = np.arange(TOWNS) / 2
    for name, lat in ("roads", 0), ("rails", 0.01):
        lines(f"data/{name}.geojson", [[(at, lat), (at + 0.5, lat)] for at in lon[:-1]])
    lines("data/yards.geojson", [[(at, 0), (at, 0.01)] for at in lon])
    random = np.random.default_rng(0)
    places = {"id": [f"T{row}" for row in range(TOWNS)], "lon": lon, "lat": 0, "radius_km": 0}
    places |= {"population": random.integers(5, 9, TOWNS), "1e3": random.integers(4, 9, TOWNS)}
    pd.DataFrame(places).to_csv("data/places.csv", index=False)
    Path("data/table.csv").write_text(",1e3,households\n1e3,0,3000\n")
    Path("data/sectors.csv").write_text("sector,type,usd_per_ton\n1e3,agriculture,100\n")
    Path("data/model.yaml").write_text(
        "transport:\n  layers: [{path: roads.geojson}, {path: rails.geojson, mode: rail}, "
        "{path: yards.geojson, mode: transfer}]\n"
        "economy:\n  io_table: {path: table.csv, format: table}\n  sectors: sectors.csv\n"
        "  places: {path: places.csv, weights: {agriculture: '1e3'}}\n"
    )
    return gs.load("data")


def command(*arguments):
    result = CliRunner().invoke(app, ["calibrate", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_scores_on_paper():
    found = score(np.array([1.0, 10, 100, 0]), np.array([2.0, 20, 200, 0]), np.array([True, True, True, False]))
    assert [found[key] for key in ("rank_correlation", "log_correlation", "misplaced_share")] == pytest.approx(
        [1, 1, 0]
    )
    assert score(np.array([3.0, 1]), np.array([1.0, 1]), np.ones(2, bool))["misplaced_share"] == 0.25
    assert misfit(np.array([[2.0, 0], [0, 5]]), np.array([1.0, 0])).tolist() == [0, 1]
    lon, lat = np.array([(x, y) for x in (178, 179, -179, -178) for y in (0, 1)], float).T
    assert quarters(lon, lat)[[0, -1]].tolist() == ["south-west", "north-east"]


def test_counts_hauls_and_shares_are_measured_as_on_paper(given_flows):
    observed = {"counts": {"column": "TRUCKS"}, "hauls": {"all": 20}, "mode_shares": {"road": "100%"}}
    result = given_flows.calibrate(observed, fit=False)
    ton_km = (100 + 2 * 200 + 3 * 300) * KM + 400 * 0.6
    assert result.counts["modelled_tons"].tolist() == pytest.approx([600, 500, 300])
    assert result.counts["modelled"].tolist() == pytest.approx([60, 50, 30])
    assert result.hauls["modelled"].item() == pytest.approx(ton_km / 1000, rel=1e-4)
    assert result.mode_shares["ton_km"].item() == pytest.approx(ton_km, rel=1e-4)
    assert result.summary["counts"]["tons_per_unit"] == pytest.approx(10)


def test_gravity_on_paper(given_flows):
    """With no populations, A weighs 1,400 t and the others 100, 200 and 300."""
    result = given_flows.calibrate({"counts": {"column": "trucks"}}, fit=False)
    size, decay = [1400, 100, 200, 300], result.summary["counts"]["gravity_decay"]
    loads = [
        sum(size[a] * size[b] / (10 + 11.12 * (b - a)) ** decay for a in range(at + 1) for b in range(at + 1, 4))
        for at in range(3)
    ]
    assert result.counts["gravity"].tolist() == pytest.approx(np.array(loads) * 140 / sum(loads), rel=1e-3)


def test_points_count_for_the_nearest_line_and_far_ones_are_named(given_flows):
    Path("points.csv").write_text("lon;lat;AADT\n0,05;0,001;6\n0,15;0;5\n0,25;0;3\n0,25;1;9\n0,26;0;\n")
    result = given_flows.calibrate({"counts": "points.csv"}, fit=False)
    assert result.counts["modelled"].tolist() == pytest.approx([6, 5, 3])
    assert {finding.level: finding.rows for finding in result.findings} == {"warning": ("5",), "repair": ("6",)}


def test_flows_are_added_up_by_zone(given_flows):
    Path("seen.csv").write_text("origin,destination,tons\nw,w,20\nW,w,30\nw,e,50\ne,w,1\nnorth,e,7\n")
    result = given_flows.calibrate({"flows": {"path": "seen.csv", "by": "side"}}, fit=False)
    flows = result.flows.set_index("id")
    assert flows["observed"].to_dict() == {"e to w": 1, "w to e": 50, "w to w": 50}
    assert flows["modelled_tons"].tolist() == pytest.approx([0, 500, 500])
    assert "no place in north" in result.findings[0].message


def test_a_region_held_out_has_no_say_in_its_own_figures(given_flows):
    def held_out(last):
        Path("points.csv").write_text(f"lon,lat,count\n0.04,0,6\n0.14,0,5\n0.26,0,{last}\n")
        return given_flows.calibrate({"counts": "points.csv", "regions": "side"}).counts.set_index("region")

    usual, other = held_out(3), held_out(300)
    assert usual.at["e", "held_out"] == pytest.approx(3) == other.at["e", "held_out"]
    assert usual.at["e", "gravity_held_out"] == other.at["e", "gravity_held_out"]


def test_it_finds_the_decay_that_made_the_flows(valley):
    trade = gs.load("data", {"economy.distance_decay": 2.5, "seed": 7}).suppliers.trade
    flows = trade.rename(columns={"supplier_place": "origin", "buyer_place": "destination"})
    result = valley.calibrate({"flows": flows[["origin", "destination", "tons"]]})
    assert result.overrides == {"economy.distance_decay": 2.5}
    found = result.summary["flows"]
    assert found["held_out"]["misplaced_share"] < 0.05 < found["before"]["misplaced_share"]


def test_the_fitted_model_runs_as_it_is_and_meets_the_totals(valley):
    Path("observed.yaml").write_text("mode_shares: {road: 70, rail: 30}\nhauls: {agriculture: 120}\n")
    summary = json.loads(command("data", "--observed", "observed.yaml", "--out", "out/fit", "--json"))
    text = Path("out/fit/model.yaml").read_text()
    assert str(Path.cwd()) not in text
    assert set(yaml.safe_load(text)["routing"]["mode_factors"]) == {"rail"}

    flows = gs.load("out/fit/model.yaml").run({"steps": 1}).flows(0)
    ton_km = (52 * flows["tons"] * flows["km"]).groupby(flows["mode"]).sum()
    assert ton_km["road"] / ton_km[["road", "rail"]].sum() == pytest.approx(0.7, abs=0.02)
    assert ton_km.sum() / 30e6 == pytest.approx(120, rel=0.03)
    assert summary["hauls"][0]["modelled"] == pytest.approx(ton_km.sum() / 30e6)
    assert abs(summary["mode_shares"][0]["before"] - 0.7) > 0.1

    command("out/fit/model.yaml", "--observed", "observed.yaml", "--out", "out/fit", "--no-fit")
    assert Path("out/fit/model.yaml").read_text() == text


def test_a_class_of_cargo_gets_its_own_factor(valley):
    result = valley.calibrate({"cargo_mode_shares": {"dry_bulk": {"rail": 0.3}}})
    assert list(result.overrides) == ["routing.cargo.dry_bulk.mode_factors"]
    assert result.mode_shares["modelled"].tolist() == pytest.approx([0.3, 0.7], abs=0.02)


def test_what_cannot_be_met_is_said(given_flows):
    result = given_flows.calibrate({"hauls": {"all": 500}})
    assert result.parameters.empty
    assert "could not be met: all has 16 km for 500" in result.findings[0].message


def test_a_score_alone_writes_no_model_and_names_stay_text(given_flows):
    Path("observed.yaml").write_text("counts: {column: trucks}\n")
    printed = command("model.yaml", "--observed", "observed.yaml", "--out", "out", "--no-fit")
    written = {path.name for path in Path("out").glob("[!.]*")}
    assert written == {"counts.csv", "counts.geojson", "report.html", "run.json", "scores.csv", "summary.json"}
    assert "<b>first" not in Path("out/report.html").read_text()
    assert "gravity" in printed


def test_the_users_model_is_never_written_over(given_flows):
    before = Path("model.yaml").read_text()
    with pytest.raises(gs.InputError, match=r"model\.yaml"):
        given_flows.calibrate({"hauls": {"all": 16}}).save(".")
    assert Path("model.yaml").read_text() == before


@pytest.mark.parametrize(
    ("observed", "message"),
    [
        ({}, "Give at least one of"),
        ({"counts": {"column": "truck"}}, "trucks"),
        ({"counts": {"column": "trucks", "within_km": 3}}, "no effect without a `path`"),
        ({"counts": {"column": "trucks", "layer": "rails"}}, "no layer 'rails'"),
        ({"counts": {"column": "trucks", "mode": "rail"}}, "no mode rail"),
        ({"counts": {"column": "name"}}, "in place of a number"),
        ({"mode_shares": {"road": 0.9, "rail": 0.4}}, "add up to 1.3"),
        ({"mode_shares": {"road": 0.6, "rail": 0.4}}, "has no rail"),
        ({"mode_shares": {"road": 0.6}}, "no other mode"),
        ({"cargo_mode_shares": {"boxes": {"road": 1}}}, "no sector ships 'boxes'"),
        ({"hauls": {"fraight": 10}}, "Did you mean 'freight'"),
        ({"flows": {"path": "flows.csv", "by": "side"}}, "no place in A"),
        ({"hauls": {"all": 10}, "regions": "side"}, "no effect without counts or flows"),
    ],
)
def test_bad_observations_are_refused(given_flows, observed, message):
    with pytest.raises(gs.InputError, match=message):
        given_flows.calibrate(observed)
