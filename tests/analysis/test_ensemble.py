import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from studies import CUT, detour_model, drawn_model, fail_runs, said

import graphsim as gs
from graphsim.analysis.studies import sweep_ensemble


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    drawn_model(folder)
    (folder / "cut.yaml").write_text(json.dumps(CUT))
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return gs.load(folder)


def test_each_member_is_the_single_run_with_its_seed_and_settings(model, folder):
    vary = {"behaviour.stock_days": np.array([0, 14]), "economy.distance_decay": [1, 4]}
    result = model.ensemble(CUT, draws=3, vary=vary)
    assert (len(result.runs), result.runs["total_loss"].nunique() > 6) == (12, True)
    runs = result.runs.query("case == 3")
    alone = [
        gs.load(folder, {"seed": seed, "economy.distance_decay": 4}).run(CUT | {"behaviour": {"stock_days": 14}})
        for seed in range(3)
    ]
    assert runs["total_loss"].tolist() == [run.summary["total_loss"] for run in alone]
    low, middle, high = sorted(runs["total_loss"])
    statistics = result.quantiles.query("case == 3 and figure == 'total_loss'").iloc[0]
    expected = [14, 4, low, low + 0.1 * (middle - low), middle, (middle + high) / 2, high]
    assert statistics[[*vary, "min", "p05", "median", "p75", "max"]].tolist() == pytest.approx(expected)
    steps = result.timeseries.query("case == 3")
    assert steps["mean"].sum() == pytest.approx(statistics["mean"], rel=1e-4)
    assert steps["max"].iloc[2] == max(run.timeseries["total_loss"][2] for run in alone)


def test_random_disruptions_cost_what_the_binomial_distribution_says():
    model = detour_model()
    random = {"type": "edges", "where": {"id": "roads:AB"}, "duration": 1, "probability": 0.25, "until": 12}
    result = model.ensemble({"disruptions": [random]}, draws=2, shocks=25)
    assert result.runs["shock_seed"].tolist() == list(range(50))
    # Each of 12 weeks costs 0.5 with a chance of a quarter: a mean of 1.5 and a deviation of 0.75.
    assert result.summary["total_loss"]["mean"] == pytest.approx(1.5, abs=3 * 0.75 / 50**0.5)
    assert result.summary["total_loss"]["std"] == pytest.approx(0.75, rel=0.25)
    assert result.runs["total_loss"][7] == model.run({"disruptions": [random], "seed": 7}).summary["total_loss"]


def test_draws_that_cannot_differ_are_not_shown_as_certainty():
    result = detour_model().ensemble({"disruptions": [{"type": "firms", "duration": 1}]}, draws=5)
    assert (result.summary["runs"], result.summary["total_loss"]["std"]) == (1, None)
    assert "one draw stands for all 5" in said(result)


def test_a_failed_run_empties_its_quantiles_and_fails_the_command(cli, folder, tmp_path, monkeypatch):
    fail_runs(monkeypatch, lambda run: (run["case"], run["seed"]) == (1, 0))
    options = "--draws", 2, "--vary", "behaviour.stock_days=0,14", "--out", tmp_path
    outcome = cli("ensemble", folder, folder / "cut.yaml", *options)
    assert (outcome.code, "failed" in outcome.out) == (1, True)
    assert "1 of 4 runs failed" in outcome.err
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert set(summary["total_loss"].values()) == {None}
    assert [(row["failed_runs"], row["median"] is None) for row in summary["quantiles"]] == [(0, False), (1, True)]
    assert pd.read_csv(tmp_path / "timeseries.csv").query("case == 1")["median"].isna().all()
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert runs["total_loss"].isna().tolist() == (runs["error"] == "MemoryError: no room").tolist()


def test_a_warning_of_many_runs_is_given_once_and_stays_with_each(model, caplog):
    result = model.ensemble(CUT, draws=3, vary={"steps": [3, 200]})
    assert caplog.text.count("cut short") == 1
    assert "In 3 of 6 runs" in caplog.text
    assert result.runs["warnings"].str.contains("cut short").tolist() == [True] * 3 + [False] * 3


def test_a_sweep_counts_how_often_each_edge_is_in_the_top_ten(cli, folder, tmp_path):
    options = "--sweep", "edges", "--duration", 1, "--duration", 3, "--draws", 3, "--out", tmp_path
    outcome = cli("ensemble", folder, *options)
    assert (outcome.code, outcome.out.count("most often in the top ten")) == (0, 2), outcome.err
    found = pd.read_csv(tmp_path / "ranking.csv").set_index(["duration", "id"]).sort_index()
    alone = pd.concat(gs.load(folder, {"seed": seed}).criticality(of="edges", duration=[1, 3]) for seed in range(3))
    alone = alone.assign(top=(alone["rank"] <= 10) & (alone["total_loss"] > 0)).groupby(["duration", "id"])
    assert found["top_ten_share"].tolist() == pytest.approx(alone["top"].mean().tolist())
    assert found["loss_median"].tolist() == pytest.approx(alone["total_loss"].median().tolist())
    assert found["worst_rank"].tolist() == alone["rank"].max().tolist()
    assert (found["best_rank"] < found["worst_rank"]).any()


def test_the_share_counts_the_sweeps_that_put_it_tenth_or_better():
    elements = gpd.GeoDataFrame({"id": ["a", "b"], "duration": 1}, geometry=[None, None])
    ranks = np.array([[10, 1], [11, 2], [3, 3], [40, 11]], float)
    pooled = sweep_ensemble._pooled(elements, ranks, 1 / ranks)
    assert pooled[["id", "top_ten_share", "median_rank"]].to_numpy().tolist() == [["b", 0.75, 2.5], ["a", 0.5, 10.5]]


def test_an_edge_that_costs_nothing_is_not_in_the_top_ten():
    ranking = detour_model().ensemble(sweep={"of": "edges", "duration": 2}).ranking
    assert ranking["top_ten_share"].tolist() == [1, 0, 0]
    assert ranking["loss_mean"].tolist() == pytest.approx([1, 0, 0])


def test_a_failed_sweep_leaves_no_shares(model, monkeypatch):
    rank = sweep_ensemble.rank
    monkeypatch.setattr(
        sweep_ensemble, "rank", lambda built, *a, **k: 1 / 0 if built.settings.seed else rank(built, *a, **k)
    )
    result = model.ensemble(sweep={"of": "firms", "by": "sector"}, draws=2)
    assert result.ranking[["top_ten_share", "loss_mean", "best_rank"]].isna().all(axis=None)
    assert result.runs["error"].fillna("").tolist() == ["", "ZeroDivisionError: division by zero"]


def test_new_draws_are_refused_once_the_files_have_changed(tmp_path):
    model = drawn_model(tmp_path)
    with (tmp_path / "places.csv").open("a") as file:
        file.write("new,21,6,5,1,1,1,1\n")
    with pytest.raises(gs.InputError, match=r"places\.csv changed since"):
        model.ensemble(CUT, draws=2)
    assert model.ensemble(CUT, draws=1, vary={"behaviour.stock_days": [1, 2]}).summary["runs"] == 2


def test_a_store_draws_again_while_its_source_files_are_there(tmp_path):
    (source := tmp_path / "source").mkdir()
    model = drawn_model(source)
    model.save(tmp_path / "store")
    stored, options = gs.load(tmp_path / "store"), {"draws": 2, "vary": {"economy.suppliers_per_input": [2]}}
    pd.testing.assert_frame_equal(stored.ensemble(CUT, **options).runs, model.ensemble(CUT, **options).runs)
    source.rename(tmp_path / "moved")
    with pytest.raises(gs.InputError, match=r"source files, which cannot be read.*--draws 1"):
        stored.ensemble(CUT)
    assert stored.ensemble(CUT, draws=1).summary["total_loss"]["mean"] == model.run(CUT).summary["total_loss"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--draws", 0], "draws: Input should be greater"),
        (["--draws", 10**8], "past the limit on runs"),
        (["--shocks", 2], "none of those strikes"),
        (["--vary", "steps"], "give each key once"),
        (["--vary", "steps="], "one or more values"),
        (["--vary", "steps=[5,5]"], "a value twice"),
        (["--vary", "seed=1,2"], "varied by `draws`"),
        (["--vary", "stock_days=1,2"], "Did you mean 'behaviour.stock_days'"),
        (["--vary", "behaviour.utilization=0.5,2"], "behaviour.utilization=2: "),
        (["--vary", "disruptions.0.where.name=N0,N7"], "matches nothing"),
        (["--duration", 2], "belongs to a sweep"),
        (["--sweep", "roads"], "'nodes' or 'firms', not 'roads'"),
        (["--sweep", "edges", "--where", "name=N7"], "matches nothing"),
        (["--set", "disruptions=[]"], "Nothing goes wrong"),
        (["--jobs", 0], "Give jobs as 1 or more"),
    ],
)
def test_bad_options_are_refused(cli, folder, tmp_path, options, message):
    outcome = cli("ensemble", folder, folder / "cut.yaml", "--out", tmp_path / "out", *options)
    assert (outcome.code, message in outcome.err, (tmp_path / "out").exists()) == (2, True, False), outcome.err
