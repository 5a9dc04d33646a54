import json
from itertools import combinations

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_models import paper_model, write_flow_model
from studies import detour_model, drawn_model, over, said, write_shapes

import graphsim as gs
from graphsim.analysis.protect import appraisal, search

NO_STOCKS = {"behaviour": {"stock_days": 7, "finished_days": 0, "patience_days": 0}, "steps": 10}
ONE_YEAR = {"years": 1, "discount_rate": 0}


def flood_of(model, roads, **columns):
    return gpd.GeoDataFrame(columns, geometry=[over(model, f"roads:{road}") for road in roads], crs=4326)


@pytest.fixture(scope="module")
def detour():
    """The flood closes AB for a week every 10 years, 1 m deep, and for 4 weeks every 100, 2 m deep: 0.5 and 2."""
    model = detour_model()
    maps = {"path": flood_of(model, ["AB", "AB"], years=[10, 100], m=[1, 2]), "column": "m", "return_period": "years"}
    return model, {"maps": maps, "edges": [{"duration": 1}, {"at_least": 2, "duration": 4}]}


@pytest.fixture(scope="module")
def valley():
    """Twelve roads flood. Ore needs all of AC, CD and DB, or the dear AB. Flour could take the idle BF to F and E."""
    costs = {"AB": 9, "AC": 1, "CD": 1, "DB": 1.1, "BE": 4, "BF": 1.2, "EG": 2, "EH": 2.2, "GH": 2.4}
    costs |= {"AI": 2.1, "CI": 2.3, "DJ": 2.5}
    firms = {"mine": ("A", "M", 30), "mill": ("B", "F", 80), "shop": ("E", "G", 60), "inn": ("G", "H", 20)}
    sales = [("mine", "mill", 30), ("mill", "shop", 20), ("shop", "inn", 5)]
    model = paper_model({road: {} for road in [*costs, "FE"]}, firms, sales)
    hazard = {"maps": {"path": flood_of(model, costs), "return_period": 10}, "duration_days": 21}
    return model, hazard, pd.DataFrame({"id": [f"roads:{road}" for road in costs], "cost": list(costs.values())})


@pytest.fixture(scope="module")
def in_valley(valley):
    model, hazard, works = valley
    return model.protect(hazard, 4.5, NO_STOCKS, candidates=works, jobs=1)


@pytest.mark.parametrize(
    ("standard", "avoided"),
    [
        ({}, 0.09 * (0.5 + 2) / 2),
        ({"return_period": 20}, 0.05 * (0.5 + (0.5 + 1.5 * 0.05 / 0.09)) / 2),
        ({"return_period": 200}, 0.09 * (0.5 + 2) / 2 + 0.005 * 2),
        ({"depth": 1.5}, 0.045 * 0.5),
        ({"depth": 2}, 0.09 * (0.5 + 2) / 2 + 0.01 * 2),
    ],
)
def test_a_work_avoids_only_what_lies_within_its_standard(detour, standard, avoided):
    model, hazard = detour
    work = {"name": "raise", "where": {"id": "roads:AB"}, "cost": 0.01} | standard
    summary = model.protect(hazard, 1, candidates={"works": work} | ONE_YEAR, jobs=1).summary
    assert summary["expected_annual_loss"] == pytest.approx(0.09 * (0.5 + 2) / 2 + 0.01 * 2)
    assert [summary["avoided"], summary["net_benefit"]] == pytest.approx([avoided, avoided - 0.01])


def test_the_budget_decides_between_two_standards_for_one_road(detour):
    model, hazard = detour
    works = [{"return_period": 20, "cost": 1}, {"return_period": 200, "cost": 2}]
    chosen = [model.protect(hazard, budget, candidates=works, jobs=1).works["id"].tolist() for budget in (1.5, 10)]
    assert chosen == [["roads:AB (20 years)"], ["roads:AB (200 years)"]]


def test_sections_cost_by_their_wet_length_and_damage_counts(detour):
    model, hazard = detour
    hazard = hazard | {"damage": {"edges": {"curve": "jrc_roads_europe", "cost_per_km": 1e5}}}
    result = model.protect(hazard, 100, cost_per_km=3, depth=5, jobs=1)
    wet_km = model.hazard(hazard, exposure_only=True).events["exposed_km"].iloc[-1]
    assert result.works[["wet_km", "cost"]].iloc[0].tolist() == pytest.approx([wet_km, 3 * wet_km])
    assert result.summary["damage_avoided"] == pytest.approx(result.summary["expected_annual_damage"])
    assert result.summary["damage_avoided"] > 0
    assert "placeholders" not in said(result)
    assert "placeholders: 1,000,000 USD as cost_per_km" in said(model.protect(hazard, 1e5, jobs=1))


def test_passengers_count_where_traffic_is_counted(detour):
    firms = {"mine": ("A", "M", 10), "mill": ("B", "F", 40)}
    counts = {"transport.layers.0.columns.traffic": "cars"}
    model = paper_model({"AB": {"cars": 100}, "AC": {}, "CB": {}}, firms, [("mine", "mill", 10)], counts)
    summary = model.protect(detour[1], 1, candidates=[{"cost": 1, "depth": 2}], jobs=1).summary
    # For 7 days, or 28, 100 cars go 100 km further at 0.15 USD, with 1.5 people for 2 hours at 5 USD: 30 units a day.
    passengers = 30 * (0.045 * 7 + 0.055 * 28)
    assert [summary["passenger_loss_avoided"], summary["avoided"]] == pytest.approx([passengers, passengers + 0.1325])
    compared = model.compare({"name": "raise", "protect": {"where": {"id": "roads:AB"}}}, hazard=detour[1], jobs=1)
    assert compared.interventions["benefit"].iloc[1] == pytest.approx(summary["benefit"])


def test_it_equals_trying_every_affordable_set(valley, in_valley, monkeypatch):
    model, hazard, works = valley
    cost = dict(works.to_numpy())

    def loss(kept):
        closure = {"type": "edges", "where": {"id": sorted(cost.keys() - kept)}, "duration": 3}
        return model.run(NO_STOCKS | {"disruptions": [closure]}).summary["total_loss"]

    sets = [set(one) for size in range(5) for one in combinations(cost, size) if sum(map(cost.get, one)) <= 4.5]
    most = (loss(set()) - min(map(loss, sets))) * (1 / 10 - 1 / 20)
    monkeypatch.setattr(search, "_ALL_SETS_UP_TO", 0)
    searched = model.protect(hazard, 4.5, NO_STOCKS, candidates=works, effort=0.008, jobs=1)
    for result, tried_all in (in_valley, True), (searched, False):
        assert (result.summary["avoided"], result.summary["tried_all"]) == (pytest.approx(most), tried_all)
        assert sorted(result.works["id"]) == ["roads:AC", "roads:BF", "roads:CD", "roads:DB"]


def test_a_corridor_pays_only_together_and_an_idle_road_is_chosen(in_valley):
    works = in_valley.works.set_index("id")
    assert works.loc["roads:BF", "baseline_tons"] == 0 < works.loc["roads:BF", "avoided_in_set"]
    package = in_valley.packages.iloc[0]
    assert {"roads:AC", "roads:CD", "roads:DB"} <= set(package["id"].split(" + "))
    assert works.loc[["roads:AC", "roads:CD", "roads:DB"], "avoided_alone"].tolist() == [0, 0, 0]
    assert package[["pays_only_together", "simulated"]].all()


def test_the_curve_rises_and_keeps_to_each_budget(in_valley):
    curve = in_valley.curve
    assert curve["avoided"].round(4).is_monotonic_increasing
    assert (curve["cost"] <= curve["budget"]).all()
    assert curve.set_index("budget").loc[4.5, "benefit"] == in_valley.summary["benefit"]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 9), max_size=7), st.integers(0, 30))
def test_the_sets_that_use_a_budget_up_are_all_listed(costs, budget):
    rows = range(len(costs))
    sets = [one for size in range(len(costs) + 1) for one in combinations(rows, size)]
    left = {one: budget - sum(costs[row] for row in one) for one in sets}
    full = [one for one in sets if 0 <= left[one] < min((costs[row] for row in rows if row not in one), default=99)]
    assert sorted(map(tuple, search._full_sets(costs, budget))) == sorted(full)


def test_the_rows_of_a_table_join_by_their_work(valley, tmp_path):
    model, hazard, _ = valley
    rows = ["Work;ID;Cost", "Ore road;roads:AC;1,5", "Ore road;roads:CD;1", "Ore road;roads:DB;1", ";roads:FE;0,5"]
    (tmp_path / "works.csv").write_text("\n".join(rows))
    result = model.protect(hazard, 4, NO_STOCKS, candidates=tmp_path / "works.csv", jobs=1)
    assert result.works[["id", "cost", "km"]].to_numpy().tolist() == [["Ore road", 3.5, 300]]
    assert "does not reach roads:FE" in said(result)


def test_each_sample_of_the_assumptions_chooses_again(tmp_path):
    model = drawn_model(tmp_path)
    maps = {"path": flood_of(model, "0123"), "return_period": 10}
    hazard = {"maps": maps, "duration_days": 14}
    result = model.protect(hazard, 2, candidates=[{"cost": 1}], assumptions=True, draws=2, effort=0.005, jobs=1)
    samples = result.samples
    assert (len(samples), samples["benefit"].nunique()) == (2, 2)
    assert (samples["benefit_of_its_own_best"] >= samples["benefit"] * (1 - 1e-3)).all()
    assert set(result.candidates["chosen_share"]) <= {0, 0.5, 1}
    assert 0 < result.candidates["chosen_share"].sum() <= 2
    assert "How sure it is" in (result.save(tmp_path / "out") / "report.html").read_text("utf-8")


def test_a_search_that_broke_off_makes_only_the_runs_that_are_left(valley, tmp_path, monkeypatch):
    model, hazard, works = valley
    made, loss = [], appraisal._loss

    def faulty(evaluator, strikes):
        made.append(strikes)
        return np.empty(-1) if len(made) == 4 else loss(evaluator, strikes)

    options = {"candidates": works.head(5), "jobs": 1}
    monkeypatch.setattr(appraisal, "_loss", faulty)
    with pytest.raises(gs.SimulationError, match="10-year event failed"):
        model.protect(hazard, 4.5, NO_STOCKS, out=tmp_path, **options)
    resumed, count = model.protect(hazard, 4.5, NO_STOCKS, out=tmp_path, **options), len(made)
    pd.testing.assert_frame_equal(resumed.candidates, model.protect(hazard, 4.5, NO_STOCKS, **options).candidates)
    assert count == (len(made) - count) + 1


@pytest.mark.parametrize(
    ("budget", "options", "message"),
    [
        (0, {}, "budget"),
        (1, {"candidates": [{"cost": 2}]}, "the cheapest costs 2"),
        (5e7, {"candidates": [{"cost": 2}]}, "in the model's money, such as 500,000"),
        (1, {"cost_per_km": 1, "return_period": 10}, "no_loss_return_period"),
        (1, {"depth": 1, "return_period": 50}, "not both"),
        (1, {"candidates": []}, "is empty"),
        (1, {"candidates": [{"name": "dry", "where": {"id": "roads:AC"}}]}, "reaches none"),
        (1, {"candidates": [{"name": "a"}, {"name": "a"}]}, "Two works"),
        (1, {"candidates": pd.DataFrame({"id": ["roads:AB", "roads:Ab1"]})}, "row .*roads:Ab1"),
        (1, {"candidates": pd.DataFrame({"id": ["roads:AB"] * 2})}, "listed twice"),
        (1, {"candidates": pd.DataFrame({"id": ["roads:AB"], "costs": [1]})}, "Did you mean 'costs'"),
        (1, {"candidates": pd.DataFrame({"id": ["roads:AB"], "Cost (M USD)": [1]})}, "looks like a cost"),
        (1, {"candidates": pd.DataFrame({"id": ["roads:AB", "roads:AC"], "cost": [1, None]})}, "has no cost"),
        (1, {"candidates": pd.DataFrame({"id": ["roads:AB"], "cost": [-1]})}, "below 0"),
    ],
)
def test_bad_input_is_refused(detour, budget, options, message):
    with pytest.raises(gs.InputError, match=message):
        detour[0].protect(detour[1], budget, **options)


def test_goods_without_a_value_are_refused(detour, tmp_path):
    write_flow_model(tmp_path)
    with pytest.raises(gs.InputError, match="usd_per_ton"):
        gs.load(tmp_path).protect(detour[1], 1)


def test_the_command(cli, tmp_path):
    model = drawn_model(tmp_path)
    write_shapes(tmp_path / "flood.geojson", flood_of(model, "0123").geometry)
    (tmp_path / "hazard.yaml").write_text("maps: {path: flood.geojson, return_period: 10}\nduration_days: 28")
    options = "--hazard", tmp_path / "hazard.yaml", "--budget", 0.01, "--cost-per-km", 0.01, "--jobs", 1
    shown = cli("protect", tmp_path, *options, "--set", "protect.years=20", "--out", tmp_path / "out")
    assert (shown.code, "net benefit over 20 years" in shown.out) == (0, True), shown.err
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    works = gpd.read_file(tmp_path / "out/works.geojson")
    assert works["cost"].sum() == pytest.approx(summary["cost"])
    assert works["id"].tolist() == pd.read_csv(tmp_path / "out/works.csv")["id"].tolist()
    assert "<h1>Spend " in " ".join((tmp_path / "out/report.html").read_text("utf-8").split()).replace("> ", ">")
    again = cli("protect", tmp_path, *options, "--candidates", tmp_path / "out/works.csv", "--out", tmp_path / "out")
    assert "works.csv, which this command reads" in again.err
