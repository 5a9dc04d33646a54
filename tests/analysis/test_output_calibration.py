"""`calibrate` with a scenario scores what can be worked out on paper, and finds settings that are known to be right."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shock_models import by_step, town
from small_models import write_flow_model

import graphsim as gs
from graphsim.analysis.calibration.fitting import Fit, Range
from graphsim.analysis.calibration.misses import error_as_good

approx = pytest.approx
HALT = {"type": "firms", "where": {"sector": "farms"}, "output": 0.4, "duration": 6}
THIN = {"finished_days": 0, "stock_days": 10}
APRIL = {"disruptions": [{"type": "firms", "where": {"sector": "food"}, "output": 0.7, "start": "2020-04-16"}]}
CLEAN = "date,sector,value\n2020-04-01,farms,0.9\n2020-04-01,food,0.8\n2020-05-01,farms,1\n2020-05-01,food,0.6\n"
INDEX = "month,farms,food\n2020-02,49,190\n2020-03,51,210\n2020-04,45,160\n2020-05,50,120\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("town")


@pytest.fixture(scope="module")
def model(folder):
    return town(folder)


@pytest.fixture(scope="module")
def scored(model, folder):
    def score(text, scenario=APRIL, **keys):
        (folder / "observed.csv").write_text(text)
        return model.calibrate({"path": folder / "observed.csv", **keys}, scenario)

    return score


def weekly_output(model, scenario, steps=8):
    made = {
        sector: by_step(model, scenario, "firms", "production", steps, sector=sector) for sector in ("farms", "food")
    }
    return (pd.DataFrame(made) / [20, 40]).assign(step=range(1, steps + 1))


def test_the_direct_shock_and_its_scores_on_paper(scored):
    result = scored(CLEAN)
    assert result.output["direct"].tolist() == approx([0, 0, -15, -30])
    assert result.output["weight"].tolist() == approx(np.array([20 * 30, 20 * 31, 40 * 30, 40 * 31]) / (60 * 61))
    misses, weight = np.array([10, 0, 5, 10]), result.output["weight"].to_numpy()
    direct = result.summary["scores"]["direct"]
    assert (direct["error"], direct["bias"]) == approx((np.sqrt(weight @ misses**2), weight @ misses))
    assert result.periods["observed"].tolist() == approx([-50 / 3, -80 / 3])
    assert result.periods["direct_error"].tolist() == approx([np.sqrt(50), np.sqrt(200 / 3)])
    assert result.sectors["observed"].tolist() == approx([-300 / 61, -(600 + 1240) / 61])
    assert result.summary["worst_period"]["date"] == "2020-05-01"


@pytest.mark.usefixtures("either_way")
def test_a_run_matches_its_own_output_and_the_direct_shock_does_not(model):
    scenario = {"disruptions": [HALT], "behaviour": THIN}
    result = model.calibrate(weekly_output(model, scenario), scenario)
    assert result.summary["scores"]["modelled"]["error"] == approx(0, abs=1e-8)
    food = result.output.query("sector == 'food'")
    assert (food["modelled"].min() < -30, food["direct"].abs().max()) == (True, 0)


@pytest.mark.parametrize(
    ("measure", "modelled", "direct"),
    [
        ("output", -100 * 12 / 60, -100 * 12 / 60),
        ("value_added", -100 * 12 / 50, -100 * 12 / 50),
        ("sales", 0, -100 * 12 / 60),  # Finished goods cover the first week.
        ("deliveries", 0, -100 * 9 / 50),  # A quarter of the farms' sales, and an eighth of food, go abroad.
    ],
)
def test_each_measure_of_a_total(scored, measure, modelled, direct):
    row = scored("step,value\n1,1\n", {"disruptions": [HALT]}, measure=measure).output.iloc[0]
    assert (row["sector"], row["modelled"], row["direct"]) == ("total", approx(modelled), approx(direct))


@pytest.mark.parametrize(
    ("disruption", "direct"),
    [
        ({"type": "demand", "buyers": ["government"], "factor": 0.6}, [0, -10]),
        ({"type": "demand", "factor": 2}, [25, 25]),  # As far as the reserve goes.
        ({"type": "links", "where": {"buyer_sector": "food"}, "capacity": 0.5}, [-25, 0]),
        ({"type": "firms", "capacity": 0.4, "duration_days": 3.5}, [-25, -25]),
        ({"type": "firms", "capital_destroyed": 0.6, "reconstruction": {"sectors": ["food"]}}, [-50, -50]),
    ],
)
def test_the_direct_shock_of_each_kind(scored, disruption, direct):
    result = scored("step,farms,food\n1,1,1\n", {"disruptions": [disruption]})
    assert result.output["direct"].tolist() == approx(direct)


def test_a_season_is_no_change(scored):
    seasons = {"start_date": "2020-04-01", "time_weights": {"default": {"seasonal": {"amplitude": 0.1}}}}
    assert scored(CLEAN, seasons).output[["modelled", "direct"]].abs().to_numpy().max() < 1e-9


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("month,farms,food\n2020-04,90%,80%\n2020-05,100%,60%\n", {}),
        ("Date;Farms;Food\n30.04.2020;0,9;0,8\n31.05.2020;1;0,6\n", {}),
        ("industry,2020M04,2020M05\nfarms,-10,0\nfood,-20,-40\n", {"baseline": 100, "change": True}),
        ("date,agriculture,manufacturing\nApr 2020,90,80\nMay 2020,100,60\nJun 2020,,\n", {"baseline": 100}),
        (CLEAN.replace("food,0.6", "FOOD,0.6") + "2020-06-01,food,..\n", {}),
        (INDEX, {"against": ["2020-02-01", "2020-03-01"]}),
        (CLEAN.replace("value", "ip") + "2020-05-01,ore,7\n", {"columns": {"value": "ip"}, "ignore": "ore"}),
        (CLEAN.replace("food", "C") + "2020-06-01,C,1\n", {"groups": {"C": "food"}, "end": "2020-05-01"}),
    ],
)
def test_a_table_as_published_gives_the_clean_result(scored, text, keys):
    figures = ["date", "weight", "observed", "modelled"]
    pd.testing.assert_frame_equal(scored(text, **keys).output[figures], scored(CLEAN).output[figures])


def test_weeks_ending_and_quarters(scored):
    weeks = scored("week_ending,food\n2020-04-15,1\n2020-04-22,1\n").output
    assert (weeks["date"].astype(str).tolist(), weeks["direct"].tolist()) == (["2020-04-16"], approx([-30]))
    quarters = scored("quarter,food\n2020-Q1,1\n2020 Q2,1\nQ3 2020,1\n").output
    assert quarters["direct"].tolist() == approx([-30 * 76 / 91, -30])


def test_series_share_a_sector_and_a_total_does_not_count_twice(scored, folder):
    (folder / "groups.csv").write_text("industry,sectors\nbread,food\nbeer,food\nrest,farms\nboth,farms food\nore,\n")
    result = scored("step,bread,beer,rest,both,ore\n1,1,1,1,0.5,0\n", groups=folder / "groups.csv")
    assert result.sectors["weight"].tolist() == approx([1 / 3, 1 / 3, 1 / 3, 0])
    assert result.sectors["observed"].tolist() == approx([0, 0, 0, -50])
    assert result.summary["scores"]["no_change"]["error"] == 0


def test_observations_past_the_last_step_are_reported(scored):
    result = scored(CLEAN, APRIL | {"steps": 4})
    assert len(result.output) == 2
    assert "2 observations end after the last step" in str(result.findings[-1])


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (CLEAN.replace("food", "fod"), {}, "no sector 'fod'. Did you mean 'food'"),
        (CLEAN, {"groups": {"food": ["fod"]}}, "which `groups` gives for 'food'"),
        (CLEAN, {"ignore": "fod"}, "no 'fod' to ignore. Did you mean 'food'"),
        (CLEAN + "2020-05-01,food,0.7\n", {}, "rows 5, 6: 'food' has two values"),
        (CLEAN.replace("0.8", "-0.2"), {}, "row 3: 'food' would be -0.2 times"),
        (CLEAN.replace("0.8", "n/y"), {}, "row 3: .*in place of a number"),
        (CLEAN.replace("value", "vlaue"), {}, "do not say what was observed when"),
        (CLEAN.replace("2020", "2019"), {}, "No period falls within"),
        (INDEX, {}, "give the date to hold them `against`"),
        (INDEX, {"against": "2020-01-01"}, "no value above 0 at 2020-01-01"),
        (INDEX, {"against": 1}, "Steps and dates are mixed"),
        (INDEX, {"against": "2020-02-01", "baseline": 100}, "Leave out baseline"),
        (INDEX.replace("month", "when"), {}, "no column 'date'"),
        ("date,food\n2020-04-01,1\n", {}, "Give its `period`"),
        (CLEAN, {"scenario": {"disruptions": [HALT]}}, "Give the scenario a `start_date`"),
    ],
)
def test_faulty_observations_are_refused(scored, text, keys, message):
    with pytest.raises(gs.InputError, match=message):
        scored(text, **keys)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        ({"stock_days": (1, 9)}, "--fit stock_days.*Did you mean 'behaviour.stock_days'"),
        ({"behaviour.utilization": (0.5, 2)}, "less than or equal to 1"),
        ({"behaviour.utilization": (0.9, 0.5)}, "a low number and a higher one"),
        ({"seed": (0, 9)}, "would be chance"),
        (dict.fromkeys("abcdefg", (0, 1)), "At most 6"),
        (True, "Say what to fit"),
    ],
)
def test_faulty_ranges_are_refused(model, fit, message):
    with pytest.raises(gs.InputError, match=message):
        model.calibrate(pd.DataFrame({"step": [1], "food": [1]}), APRIL, fit=fit)


def test_each_form_refuses_the_inputs_of_the_other(model, tmp_path):
    table = pd.DataFrame({"step": [1], "food": [1]})
    with pytest.raises(gs.InputError, match="needs the scenario"):
        model.calibrate(table)
    with pytest.raises(gs.InputError, match="Ranges to fit are for a scenario"):
        model.calibrate({"hauls": {"food": 1}}, fit={"behaviour.stock_days": (1, 9)})
    write_flow_model(tmp_path)
    with pytest.raises(gs.InputError, match="no firms"):
        gs.load(tmp_path).calibrate(table, {})


def test_the_command_finds_known_stocks_and_writes_a_scenario_that_runs(model, folder, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = weekly_output(model, {"disruptions": [HALT], "behaviour": THIN})
    (100 * truth.set_index("step")).rename(columns={"food": "<b>food"}).to_csv("observed.csv")
    Path("observed.yaml").write_text("path: observed.csv\ngroups: {<b>food: food}\n")
    Path("halt.yaml").write_text(json.dumps({"disruptions": [HALT], "behaviour": {"finished_days": 0}}))
    observed = ["--observed", "observed.yaml", "--set", "observed.baseline=100"]
    fit = ["--fit", "behaviour.stock_days=2..60", "--fit", "behaviour.delay_cost=0..0.01"]
    done = cli("calibrate", folder, "halt.yaml", *observed, *fit, "--out", "fit")
    assert "The data cannot pin down behaviour.delay_cost." in done.out, done.err
    stocks, delay = pd.read_csv("fit/parameters.csv").itertuples()
    assert (stocks.fitted, stocks.verdict) == (approx(10, abs=0.05), "pinned down")
    assert (delay.fitted, delay.verdict) == (0.002, "no effect")
    page = Path("fit/report.html").read_text()
    assert ("&lt;b&gt;food" in page, "<b>food" in page) == (True, False)
    assert all(str(tmp_path) not in file.read_text() for file in Path("fit").iterdir())
    again = cli("calibrate", folder, "fit/scenario.yaml", *observed, "--out", "again", "--json").json
    assert again["scores"]["modelled"] == json.loads(Path("fit/summary.json").read_text())["scores"]["modelled"]
    assert "this command reads" in cli("calibrate", folder, "fit/scenario.yaml", *observed, *fit, "--out", "fit").err
    assert "KEY=LOW..HIGH" in cli("calibrate", folder, "halt.yaml", *observed, "--fit", "a=1-2", "--out", "x").err


def test_a_whole_number_and_a_setting_of_the_model_are_fitted(model, tmp_path):
    observed = weekly_output(model, {"disruptions": [HALT | {"duration": 3}]}, 6)
    result = model.calibrate(observed, {"disruptions": [HALT]}, fit={"disruptions.0.duration": (1, 8)})
    assert (result.overrides, result.parameters["before"][0]) == ({"disruptions.0.duration": 3}, 6)
    result = model.calibrate(observed, {"disruptions": [HALT]}, fit={"economy.distance_decay": (2, 3)})
    assert gs.load(result.save(tmp_path))._built.settings.economy.distance_decay == 2.5


def fit_of(misses, **ranges):
    bounds = [Range(key, *ends, whole=False, given=None) for key, ends in ranges.items()]
    return Fit(bounds, lambda values: np.atleast_1d(misses(**values)), lambda best: np.linalg.norm(best) + 0.1)


def test_settings_that_stand_in_for_each_other_are_not_pinned_down():
    table = fit_of(lambda a, b, c: np.array([a + b - 10, c - 3]), a=(0, 10), b=(0, 10), c=(0, 10)).parameters()
    assert table["verdict"].tolist() == ["not pinned down", "not pinned down", "pinned down"]


def test_a_threshold_gives_one_limit():
    row = fit_of(lambda a: 5.0 * (a < 0.02), a=(0.001, 1)).parameters().iloc[0]
    assert (row["verdict"], row["as_good_from"], row["as_good_to"]) == ("lower limit only", approx(0.02, rel=0.25), 1)


@settings(max_examples=10)
@given(st.floats(2, 8), st.floats(2, 80))
def test_the_least_error_is_found(a_right, b_right):
    fit = fit_of(lambda a, b: np.array([a - a_right, b - b_right + a - a_right]), a=(0, 10), b=(1, 100))
    assert list(fit.changes.values()) == approx([a_right, b_right], abs=0.02)


def test_misses_that_persist_count_as_fewer():
    table = pd.DataFrame({"sector": "food", "weight": np.full(21, 1 / 21)})
    apart, lasting = (
        error_as_good(table, signs * 10 / np.sqrt(21), 1) for signs in ((-1) ** np.arange(21), np.ones(21))
    )
    assert apart == approx(10 * np.sqrt(1 + 2.086**2 / 20), rel=1e-4)  # Student's t at 20 degrees of freedom.
    assert lasting > 2 * apart


def test_settings_stay_as_given_for_a_gain_that_no_statistic_shows():
    fit = Fit([Range("a", 0, 10, whole=False, given=1)], lambda values: np.array([5 - values["a"] / 1000]), lambda _: 6)
    assert fit.changes == {"a": 1}
