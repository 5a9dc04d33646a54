"""Samples of the assumptions, what drives their spread, and the words for them."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from reports import Page
from studies import CUT, detour_model, drawn_model, over, write_shapes

import graphsim as gs
from graphsim.analysis.studies import repeats, samples
from graphsim.analysis.studies.drivers import drivers_in_words, drivers_of
from graphsim.analysis.studies.samples import Factor, plan_samples
from graphsim.analysis.studies.varied_words import Varied, either, setting_in_words
from graphsim.api.studies import as_ensemble, as_hazard
from graphsim.findings import Findings
from graphsim.loaders.overrides import split_overrides
from graphsim.settings.assumptions import Assumptions

WEEK = {"disruptions": [{"type": "edges", "where": {"id": "roads:AB"}, "duration": 1}]}
HELD = dict.fromkeys(Assumptions.model_fields.keys() - {"settings"}, False) | {"supplier_draws": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    drawn_model(folder)
    (folder / "cut.yaml").write_text(json.dumps(CUT))
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return gs.load(folder)


@pytest.fixture(scope="module")
def detour():
    return detour_model()


@pytest.fixture(scope="module")
def flood(detour, tmp_path_factory):
    """Each week of it costs 0.5, and the 10-year flood is 0.2 m deep."""
    path = tmp_path_factory.mktemp("flood") / "flood.geojson"
    write_shapes(path, [over(detour, "roads:AB")] * 2, depth=[0.2, 1.5], years=[10, 100])
    return {"maps": {"path": path, "column": "depth", "return_period": "years"}, "duration_days": 14}


def planned(model, scenario=None, draws=50, vary=None, assumptions=True, **more):
    ensemble = as_ensemble(draws, 1, vary, assumptions)
    return plan_samples(model._built, gs.Scenario.parse(scenario or {}), ensemble, Findings(), **more)


def labels_of(plan):
    return pd.DataFrame([sample.labels for sample in plan.samples])


def test_samples_fill_each_range_with_the_users_value_in_the_middle(model):
    plan = planned(model, {"behaviour": {"critical_share": 0.02}})
    table = labels_of(plan)
    shares = pd.Series([sample.scenario.behaviour.critical_share for sample in plan.samples])
    assert shares.quantile([0, 0.5, 1]).tolist() == pytest.approx([0.002, 0.02, 0.1], rel=0.1)
    assert table["stocks"].quantile([0, 0.5, 1]).tolist() == pytest.approx([0.5, 1, 2], rel=0.03)
    assert table["seed"].value_counts().to_dict() == dict.fromkeys(range(5), 10)
    assert (table["minor_roads"].isna().sum(), table["minor_roads"].dropna().between(15, 60).all()) == (25, True)
    assert table.equals(labels_of(planned(model, {"behaviour": {"critical_share": 0.02}})))


def test_what_is_switched_off_held_or_on_the_grid_is_not_sampled(model):
    scenario = {"behaviour": {"finished_days": 0, "delay_cost": 0}}
    plan = planned(model, scenario, 4, {"behaviour.stock_days": [7, 30]}, {"minor_roads": False})
    table = labels_of(plan)
    assert not {"finished_goods", "delay_cost", "stocks", "minor_roads"} & set(table)
    assert table["patience"][:4].tolist() == table["patience"][4:].tolist()


def test_each_sample_is_the_single_run_with_its_settings(model, folder):
    result = model.ensemble(CUT, draws=4, assumptions=True)
    for sample, loss in zip(planned(model, CUT, 4).samples, result.runs["total_loss"], strict=True):
        assert all(split_overrides(sample.overrides))
        alone, scenario = gs.load_case(folder, folder / "cut.yaml", sample.overrides)
        assert alone.run(scenario).summary["total_loss"] == loss
    assert result.runs["total_loss"].nunique() == 4
    assert "takes 20 samples or more" in result.summary["uncertainty"]["verdict"]


def test_a_factor_on_stocks_is_the_same_as_that_many_days(model):
    halved, stated = ({"stock_days": 14, "stock_factor": 0.5}, {"stock_days": 7})
    assert len({model.run(CUT | {"behaviour": given}).summary["total_loss"] for given in (halved, stated)}) == 1


def test_access_and_minor_roads_change_no_section():
    towns = {"economy.places.merge_to": 6}
    usual, fewer = (
        gs.load(gs.demo_folder(), towns | more).transport.edges
        for more in ({}, {"transport.connectors": 1, "transport.minor_roads.extra_km": 20})
    )
    lines = [edges.query("role == 'line'")[["id", "section", "km"]] for edges in (usual, fewer)]
    pd.testing.assert_frame_equal(*lines)
    ways = [edges.query("role == 'access' and mode == 'road'").groupby("line")["km"] for edges in (usual, fewer)]
    assert (ways[0].size().max(), ways[1].size().max()) == (3, 1)
    assert ways[1].min().tolist() == ways[0].min().tolist()


def of_shares(shares):
    factors = [
        Factor(Varied(f"x{number}", f"X{number}", ""), (column * 4).astype(int), True)
        for number, column in enumerate(shares.T)
    ]
    return SimpleNamespace(factors=factors, draw=np.arange(len(shares)))


def test_shares_are_those_of_a_known_function():
    shares = samples._design(1000, 5, 0)
    found = drivers_of(of_shares(shares), "", np.exp(shares @ [4, 0, 2, 1, 0])).set_index("name")
    # The variances are as 16, 4 and 1, and four classes see 15/16 of a straight line's.
    assert found["share"][["x0", "x2", "x3"]].tolist() == pytest.approx(np.array([16, 4, 1]) / 21 * 15 / 16, abs=0.03)
    assert found.index[found["clear"]].tolist() == ["x0", "x2", "x3"]


def test_fifty_samples_find_two_drivers_and_seldom_a_false_one():
    shares, noise = samples._design(50, 9, 0), np.random.default_rng(0).normal(size=(40, 50))
    found = drivers_of(of_shares(shares), "", np.exp(2 * shares[:, 7] + shares[:, 2] + 0.1 * noise[0]))
    assert found.query("clear and share > 0.05")["name"].tolist() == ["x7", "x2"]
    assert sum(drivers_of(of_shares(shares), "", values)["clear"].any() for values in noise) <= 4
    assert "stands out from chance" in drivers_in_words(drivers_of(of_shares(shares), "", noise[0]))


def test_the_shares_of_a_grid_are_exact(detour):
    vary = {"disruptions.0.duration": [1, 2], "behaviour.restock_days": [20, 40]}
    drivers = detour.ensemble(WEEK, vary=vary).drivers
    assert drivers["share"].tolist() == pytest.approx([1, 0], abs=1e-6)
    assert drivers.loc[0, ["lowest_median", "highest_median"]].tolist() == pytest.approx([0.5, 1])


def test_a_report_says_in_words_what_was_varied_and_gives_no_percentile_of_two_runs(detour, tmp_path):
    detour.ensemble(WEEK, vary={"disruptions.0.duration": [1, 2], "steps": [2, 40]}, out=tmp_path)
    text = Page(tmp_path).text
    assert "closed for 1 or 2 weeks" in text
    assert "Duration of the disruption: 1 or 2 weeks" in text
    assert not any(word in text for word in ("disruptions.0", "percentile", "for 1 week from"))


def test_twenty_samples_bear_percentiles_and_name_the_driver(detour, tmp_path):
    ranges = HELD | {"stocks": [0.5, 2], "settings": {"disruptions.0.duration": [1, 4]}}
    result = detour.ensemble(WEEK, draws=20, assumptions=ranges, out=tmp_path)
    assert sorted(result.runs["total_loss"]) == pytest.approx(np.repeat([0.5, 1, 1.5, 2], 5))
    text = Page(tmp_path).text
    assert all(words in text for words in ("95th percentile", "closed for 1 to 4 weeks", "disruption (100%)"))
    assert "their usual days unclear" in text
    assert pd.read_csv(tmp_path / "drivers.csv")["clear"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("key", "values", "words"),
    [
        ("behaviour.stock_days", [7, 14, 30], "Stocks of inputs: 7, 14 or 30 days"),
        ("behaviour.stock_days.oil_and_gas", [1, 2], "Stocks of inputs (oil and gas): 1 or 2 days"),
        ("behaviour.give_up", [0.5, None], "Extra freight at which goods stay unsent: 50% or none"),
        ("behaviour.rationing", ["proportional", "households_first"], "Rationing: proportional or households first"),
        ("disruptions.0.capacity", [0, 0.5], "Capacity left of the disruption: 0% or 50%"),
        ("disruptions.0.start", [1, 5], "Start of the disruption: week 1 or 5"),
        ("transport.rates.road.speed_kmh", [40, 60], "Speed (road): 40 or 60 km/h"),
        ("hazard.edges.1.duration_days", [7, 14], "Duration of effect on roads 2: 7 or 14 days"),
        ("economy.places.path", ["/data/a.csv", "/data/b.csv"], "File (places): a.csv or b.csv"),
    ],
)
def test_settings_in_words(key, values, words):
    subject, texts = setting_in_words(key, values, gs.Scenario.parse(WEEK))
    assert f"{subject}: {either(texts)}" == words


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from("abc12"), min_size=1, max_size=4).map(" ".join), min_size=1, max_size=4))
def test_merged_phrases_lose_no_word(texts):
    assert set(either(texts).replace(",", "").split()) - {"or"} == set(" ".join(texts).split())


def test_a_hazard_has_the_annual_loss_of_each_sample_on_paper(detour, flood, tmp_path):
    result = detour.hazard(flood, draws=20, assumptions={"minor_roads": False})
    table = result.samples
    rare = table["hazard_duration"]
    frequent = rare * (table["hazard_threshold"] < 0.2)
    expected = (1 / table["harmless_return_period"] - 0.1) * frequent / 2 + 0.09 * (frequent + rare) / 2 + 0.01 * rare
    assert table["expected_annual_loss"].tolist() == pytest.approx(expected.tolist(), rel=1e-3)
    assert (frequent == 0).any()
    assert result.summary["expected_annual_loss"] == pytest.approx(0.1, rel=1e-3)
    text = Page(result.save(tmp_path)).text
    assert all(words in text for words in ("How sure it is", "7 to 28 days", "above 0 to 0.3 m", "every 2 to 10 years"))
    assert {"samples.csv", "quantiles.csv", "drivers.csv"} <= {path.name for path in tmp_path.iterdir()}


def test_on_a_map_of_classes_the_lowest_is_spared_in_half_of_the_samples(detour, tmp_path):
    shapes = [over(detour, "roads:AB"), over(detour, "roads:AC"), shapely.box(9, 9, 10, 10)]
    path = write_shapes(tmp_path / "zones.geojson", shapes, zone=[2, 3, 1])
    hazard = as_hazard({"maps": {"path": path, "column": "zone"}, "edges": {"duration": 2}})
    plan = planned(detour, draws=4, assumptions={"minor_roads": False}, hazard=hazard)
    assert sorted(sample.hazard.threshold for sample in plan.samples) == [0, 0, 2, 2]


def test_a_comparison_counts_how_often_each_intervention_pays(detour, tmp_path):
    works = [{"name": name, "protect": {"where": {"id": f"roads:{name}"}}, "cost": 0.75} for name in ("AB", "AC")]
    result = detour.compare(works, WEEK, vary={"disruptions.0.duration": [1, 2, 3, 4]}, out=tmp_path)
    assert result.samples.query("intervention == 'AB'")["net_benefit"].tolist() == pytest.approx(
        [-0.25, 0.25, 0.75, 1.25], abs=1e-4
    )
    found = [(row["pays_share"], row["best_share"]) for row in result.summary["uncertainty"]["interventions"]]
    assert found == [(None, 0.25), (0.75, 0.75), (0, 0)]
    text = Page(tmp_path).text
    assert ("AB is the best choice in 3 of them" in text, "percentile" in text) == (True, False)


def test_a_comparison_builds_its_interventions_on_each_samples_model(cli, folder, tmp_path):
    (path := tmp_path / "works.yaml").write_text("interventions: [{name: Three, suppliers_per_input: 3}]")
    options = "--interventions", path, "--assumptions", "--draws", 2, "--out", tmp_path / "out"
    outcome = cli("compare", folder, folder / "cut.yaml", *options)
    assert (outcome.code, "Repeated 2 times" in outcome.out) == (0, True), outcome.err
    assert pd.read_csv(tmp_path / "out" / "samples.csv")["loss"].nunique() > 2


def test_a_failed_repeat_leaves_no_range_and_only_it_is_made_again(detour, tmp_path, monkeypatch):
    work, vary = {"name": "AB", "protect": {"where": {"id": "roads:AB"}}}, {"disruptions.0.duration": [2, 3]}
    answer, made = repeats._answer, []

    def counted(*arguments):
        made.append(arguments[-1].labels["case"])
        return 1 / 0 if len(made) == 2 else answer(*arguments)

    monkeypatch.setattr(repeats, "_answer", counted)
    about = detour.compare(work, WEEK, vary=vary, out=tmp_path).summary["uncertainty"]
    assert (about["failed_samples"], about["figures"][0]["median"]) == (1, None)
    assert "no range is given" in Page(tmp_path).text
    about = detour.compare(work, WEEK, vary=vary, out=tmp_path).summary["uncertainty"]
    assert (made, about["figures"][0]["median"]) == ([0, 1, 1], pytest.approx(1.25))


def test_rankings_side_by_side_are_the_single_rankings(cli, model, folder, tmp_path):
    outcome = cli("criticality", folder, "--assumptions", "--draws", 8, "--jobs", 2, "--out", tmp_path)
    assert (outcome.code, "5%" in outcome.out.partition("varied")[0].split()) == (0, False), outcome.err
    plan = planned(model, draws=8)
    alone = pd.concat(gs.Model(plan.model(sample)).criticality(sample.scenario) for sample in plan.samples)
    found = pd.read_csv(tmp_path / "ranking.csv").set_index("id").sort_index()
    assert found["loss_mean"].tolist() == pytest.approx(alone.groupby("id")["total_loss"].mean().tolist())
    assert "A way round by minor roads" in Page(tmp_path).text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "assumptions.stocks=1..2"], "no effect without --assumptions"),
        (["--vary", "markets.spot_share=0..1"], "no effect without --assumptions"),
        (["--assumptions", "--set", "assumptions.stock=false"], "Did you mean 'stocks'"),
        (["--assumptions", "--set", "assumptions.stocks=2..1"], "lower end first"),
        (["--assumptions", "--set", "assumptions.stocks=2"], "Give two numbers"),
        (["--assumptions", "--vary", "markets.spot_share=0..2"], "less than or equal to 1"),
        (["--assumptions", "--draws", 10**8], "past the limit on runs"),
        (["--vary", "hazard.threshold=0,1"], "the study has no such file"),
    ],
)
def test_bad_ranges_are_refused(cli, folder, tmp_path, options, message):
    outcome = cli("ensemble", folder, folder / "cut.yaml", "--out", tmp_path / "out", *options)
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


def test_a_model_without_its_files_is_told_which_assumptions_to_hold(detour):
    with pytest.raises(gs.InputError, match=r"assumptions\.minor_roads=false"):
        detour.ensemble(WEEK, assumptions=True)


def test_what_a_hazard_would_ignore_is_refused(detour, flood):
    with pytest.raises(gs.InputError, match="go with losses"):
        detour.hazard(flood, exposure_only=True, assumptions=True)
    with pytest.raises(gs.InputError, match="leaves out the scenario's disruptions"):
        detour.hazard(flood, WEEK, vary={"disruptions.0.duration": [1, 2]})
