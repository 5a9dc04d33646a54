import json

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from small_models import REFERENCE
from studies import detour_model, drawn_model, fail_runs, over, said, write_raster, write_shapes

import graphsim as gs

WEEKS_BY_DEPTH = [{"at_least": 2, "duration": 10}, {"at_least": 1, "duration_days": 28}, {"duration": 1}]


@pytest.fixture(scope="module")
def model():
    return detour_model()


@pytest.fixture
def flood(model, tmp_path):
    """The direct road is closed for 1, 4 and 10 weeks, which costs 0.5, 2 and 5."""
    path = write_shapes(tmp_path / "flood.gpkg", [over(model, "roads:AB")] * 3, years=[100, 10, 500], m=[1, 0.2, 2.5])
    return {"maps": {"path": path, "column": "m", "return_period": "years"}, "edges": WEEKS_BY_DEPTH}


def test_expected_annual_loss_worked_out_on_paper(model, flood):
    result = model.hazard(flood)
    assert result.events["event"].tolist() == ["10-year", "100-year", "500-year"]
    assert result.events["total_loss"].tolist() == pytest.approx([0.5, 2, 5])
    # (0.1 - 0.01) x (0.5 + 2) / 2 + (0.01 - 0.002) x (2 + 5) / 2 + 0.002 x 5
    assert result.summary["expected_annual_loss"] == pytest.approx(0.1125 + 0.028 + 0.01)
    assert result.events["annual_loss"].sum() == pytest.approx(0.1505)
    # 0.09 x 0.5 + 0.008 x 2 + 0.002 x 5
    assert result.summary["expected_annual_loss_at_least"] == pytest.approx(0.071)
    assert "Trapezoid" in result.summary["integration"]
    assert result.edges["baseline_tons"].tolist() == pytest.approx([10] * 3)
    from_two_years = model.hazard(flood | {"no_loss_return_period": 2})
    assert from_two_years.summary["expected_annual_loss"] == pytest.approx(0.1505 + (0.5 - 0.1) * 0.5 / 2)


def test_the_report_says_that_baseline_tons_are_those_of_a_step(model, flood, tmp_path):
    result = model.hazard(flood, {"step": "month"}, exposure_only=True)
    assert result.edges["baseline_tons"].tolist() == pytest.approx([520 / 12] * 3)
    assert "Carries a month" in (result.save(tmp_path / "out") / "report.html").read_text("utf-8")


def test_an_event_without_a_return_period_is_no_part_of_the_expected_loss(model, flood):
    past = {"path": flood["maps"]["path"], "column": "m", "where": {"years": 500}, "name": "1998"}
    alone = model.hazard(flood | {"maps": past})
    assert (alone.events["total_loss"][0], alone.summary["expected_annual_loss"]) == (pytest.approx(5), None)
    both = model.hazard(flood | {"maps": [past, past | {"name": None, "return_period": 50}]})
    assert both.summary["expected_annual_loss"] == pytest.approx(5 / 50)


def test_a_failed_event_leaves_no_expected_loss(model, flood, monkeypatch):
    fail_runs(monkeypatch, lambda run: run["event"] == "100-year")
    result = model.hazard(flood)
    assert result.events["total_loss"].isna().tolist() == [False, True, False]
    assert (result.summary["expected_annual_loss"], result.summary["failed_runs"]) == (None, 1)
    assert "1 of 3 runs failed, [event 100-year, seed 0]: MemoryError: no room" in said(result)


def test_the_scenario_gives_the_settings_and_its_runs_warn(model, flood, caplog):
    result = model.hazard(flood, {"steps": 6, "disruptions": [{"type": "firms", "duration": 3}]})
    assert result.events["total_loss"][0] == pytest.approx(0.5)
    assert "disruptions (1) are left out" in caplog.text
    assert "In 1 of 3 runs, [event 500-year, seed 0]: The run was cut short" in caplog.text
    safe = model.hazard(flood, {"protected": [{"where": {"id": "roads:AB"}}]})
    assert safe.summary["expected_annual_loss"] == pytest.approx(0, abs=1e-12)
    assert safe.events[["exposed_edges", "disrupted_edges"]].sum().tolist() == [3, 0]


def test_a_rarer_event_that_costs_less_is_pointed_out(model, flood):
    result = model.hazard(flood | {"edges": [{"at_least": 2, "duration": 1}, {"duration": 3}]})
    assert "The 500-year event costs less than the more frequent 100-year one" in said(result)


def test_a_zone_that_is_only_the_fringe_includes_the_more_frequent_ones(model, tmp_path):
    zones = write_shapes(
        tmp_path / "zones.gpkg", [over(model, "roads:AB"), shapely.box(10, -1, 11, -0.5)], years=[100, 500]
    )
    result = model.hazard({"maps": {"path": zones, "return_period": "years"}, "duration_days": 7})
    assert result.summary["expected_annual_loss"] == pytest.approx(0.5 / 100)
    assert "500-year event takes the higher value of a more frequent map on 1 edges" in said(result)


def test_the_lengths_in_zones_that_adjoin_add_up(tmp_path):
    road = gs.read_network(write_shapes(tmp_path / "road.gpkg", [shapely.LineString([(0, 0), (1, 0)])]))
    zones = write_shapes(
        tmp_path / "z.gpkg", [shapely.box(0, -1, 0.2, 1), shapely.box(0.2, -1, 0.5, 1)], years=[10, 50]
    )
    events = gs.exposure(road, {"maps": {"path": zones, "return_period": "years"}}).events
    assert (events["exposed_km"] / 111.3195).tolist() == pytest.approx([0.2, 0.5])


def test_a_map_of_somewhere_else_gives_no_loss_of_zero(model, tmp_path):
    maps = write_raster(tmp_path / "far.tif", [2]), write_shapes(tmp_path / "far.gpkg", [shapely.box(99, 9, 100, 10)])
    for path in maps:
        hazard = {"maps": {"path": path, "return_period": 10}, "duration_days": 7}
        with pytest.raises(gs.InputError, match="covers no part of the network"):
            model.hazard(hazard)
        with pytest.raises(gs.InputError, match="covers no part of the network"):
            model.compare({"name": "stock", "extra_stock_days": 7}, hazard=hazard)


def test_an_event_is_the_run_that_selects_within_its_polygon(tmp_path):
    model = drawn_model(tmp_path)
    path = write_shapes(tmp_path / "storm.gpkg", [shapely.box(20, 5, 21.5, 8)])
    edges, firms = {"speed": 0.3, "duration": 3}, {"where": {"sector": "MAN"}, "capacity": 0.2, "duration": 8}
    result = model.hazard({"maps": {"path": path, "return_period": 20}, "edges": edges, "firms": firms}, draws=2)
    scenario = {"disruptions": [{"type": "edges", "within": path, **edges}, {"type": "firms", "within": path, **firms}]}
    losses = [gs.load(tmp_path, {"seed": seed}).run(scenario).summary["total_loss"] for seed in (0, 1)]
    assert result.runs["total_loss"].tolist() == losses
    assert losses[0] != losses[1]
    assert result.summary["expected_annual_loss"] == pytest.approx(sum(losses) / 2 / 20)
    assert 0 < result.events["disrupted_firms"][0] < result.events["exposed_firms"][0] == len(result.firms)


def test_the_command_leaves_the_sea_alone_and_writes_its_files(cli, tmp_path):
    path = write_shapes(tmp_path / "all.geojson", [shapely.box(1.9, -4, 5, 1)], depth=[1.0])
    command = "hazard", REFERENCE / "model", "--maps", path, "--column", "depth", "--out", tmp_path / "out"
    summary = cli(*command, "--return-period", 50, "--duration-days", 14, "--json").json
    assert summary == json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["expected_annual_loss"] == pytest.approx(summary["events"][0]["total_loss"] / 50)
    assert set(gpd.read_file(tmp_path / "out/exposed_edges.geojson")["mode"]) == {"road", "transfer"}
    assert set(pd.read_csv(tmp_path / "out/exposed_firms.csv")["sector"]) == {"BAK", "SER"}
    assert list(json.loads((tmp_path / "out/run.json").read_text())["input_hashes"])[-1] == path.name
    shown = cli(*command, "--set", "hazard.modes=sea")
    assert "no effects, so this gives exposure alone" in shown.err
    assert pd.read_csv(tmp_path / "out/exposed_edges.csv")["mode"].tolist() == ["sea"]
    assert not (tmp_path / "out/runs.csv").exists()


@pytest.mark.parametrize("source", ["roads.gpkg", "model.yaml"])
def test_exposure_needs_no_economy(cli, tmp_path, source):
    write_shapes(tmp_path / "roads.gpkg", [shapely.LineString([(0, 0), (1, 0)]), shapely.LineString([(1, 0), (1, 1)])])
    write_shapes(tmp_path / "flood.gpkg", [shapely.box(0.25, -1, 0.75, 1)])
    (tmp_path / "model.yaml").write_text("transport: {layers: [{path: roads.gpkg}]}")
    (tmp_path / "hazard.yaml").write_text("maps: flood.gpkg\nduration_days: 7")
    outcome = cli("hazard", tmp_path / source, "--maps", tmp_path / "hazard.yaml", "--out", tmp_path / "out", "--json")
    assert outcome.json["events"][0]["exposed_km"] == pytest.approx(111.3195 / 2)
    assert (outcome.json["simulated"], outcome.json["expected_annual_loss"]) == (False, None)
    assert "There is no economy" in outcome.err
