"""A sweep gives the losses of single runs, whichever shortcut it takes."""

import numpy as np
import pandas as pd
import pytest
from schema_options import drawn_options
from small_models import REFERENCE, RULES_OFF, paper_model, random_model

import graphsim as gs
from graphsim.engine.measures import LOSS_PARTS
from graphsim.evaluate.evaluator import Evaluator

OPTIONS = {
    "plain": {},
    "daily": {"step": "day", "steps": 150, "behaviour": {"stock_days": 4, "restock_days": 5}},
    "cut short": {"steps": 5},
    "seasons": {"steps": 20, "time_weights": {"default": {"seasonal": {"amplitude": 0.2}}}},
}


def single_run(model, scenario, of, where, duration):
    return model.run({**scenario, "disruptions": [{"type": of, "where": where, "duration": duration}]})


def assert_equals_single_runs(model, scenario, ranking, of, column="id"):
    for row in ranking.to_dict("records"):
        summary = single_run(model, scenario, of, {column: row["id"]}, row["duration"]).summary
        slack = 1e-3 * abs(summary["total_loss"]) + 1e-10
        for key in "total_loss", *LOSS_PARTS, "extra_freight":
            assert row[key] == pytest.approx(summary[key], abs=slack), (row["id"], row["duration"], row["method"], key)


@pytest.mark.parametrize("of", ["edges", "nodes", "firms"])
@pytest.mark.parametrize(("seed", "name"), list(enumerate(OPTIONS)))
def test_every_element_of_a_random_model(seed, name, of):
    model = random_model(seed)
    ranking = model.criticality(OPTIONS[name], of=of, duration=[1, 8] if name == "plain" else 1 + seed % 3)
    assert ranking["total_loss"].max() > 0
    assert_equals_single_runs(model, OPTIONS[name], ranking, of)


@pytest.mark.parametrize("seed", range(12))
def test_under_options_drawn_from_the_schema(seed):
    model, options = random_model(seed, towns=5, junctions=2), drawn_options(np.random.default_rng(seed))
    of = ["edges", "firms", "nodes"][seed % 3]
    assert_equals_single_runs(model, options, model.criticality(options, of=of, duration=1 + seed % 5).head(8), of)


@pytest.mark.parametrize(("seed", "scenario"), [(11, {}), (12, {"steps": 40, "markets": {"spot_share": 1}})])
def test_with_stated_capacities(seed, scenario):
    model = random_model(seed, capacities=True, loops=8)
    assert_equals_single_runs(model, scenario, model.criticality(scenario, duration=2), "edges")


def test_both_shortcuts_and_merged_stretches_are_met():
    model = random_model(21, junctions=16, loops=12)
    ranking = model.criticality(duration=[1, 8])
    assert set(ranking["method"]) == {"unused", "linear", "simulated"}
    assert_equals_single_runs(model, {}, ranking, "edges")


def test_whole_roads_fail_together():
    model = random_model(3, loops=8)
    ranking = model.criticality(by="name", duration=2)
    assert sorted(ranking["id"]) == ["N0", "N1", "N2"]
    assert ranking["km"].sum() == pytest.approx(model.transport.edges["km"].sum())
    assert_equals_single_runs(model, {}, ranking, "edges", "name")


def test_figures_worked_out_on_paper():
    # The mill holds 14 days beyond the week in hand, so it stops in the fourth week. The detour adds 100 km.
    roads = {"AB": {}, "BC": {}, "BD": {}, "DC": {}, "CE": {}}
    firms = {"farm": ("A", "F", 10), "mill": ("C", "M", 40)}
    model = paper_model(roads, firms, [("farm", "mill", 10)])
    scenario = {"behaviour": {"stock_days": 14, "transit_time": False} | RULES_OFF}
    ranking = model.criticality(scenario, duration=2).set_index("id")
    assert ranking.loc["roads:BC", ["rank", "method"]].tolist() == [1, "linear"]
    assert ranking.loc["roads:BC", "total_loss"] == pytest.approx(2 * 10 * 100 * 0.05 / 100)
    assert np.isnan(ranking.loc["roads:BC", "days_to_shortage"])
    assert ranking.loc["roads:AB", ["baseline_tons", "cut_off_tons", "days_to_shortage"]].tolist() == [10, 10, 21]
    assert ranking.loc["roads:AB", "total_loss"] == 0
    assert ranking.loc["roads:CE", ["baseline_tons", "method"]].tolist() == [0, "unused"]
    protected = model.criticality(scenario | {"protected": [{"where": {"id": "roads:BC"}}]}).set_index("id")
    assert protected.loc["roads:BC", "total_loss"] == 0


def test_a_failed_simulation_is_no_loss_of_zero(monkeypatch, cli, tmp_path):
    def fail(self, outage):
        raise MemoryError("no room")

    monkeypatch.setattr(Evaluator, "cost", fail)
    done = cli("criticality", REFERENCE / "model", "--out", tmp_path)
    table = pd.read_csv(tmp_path / "criticality.csv").set_index("id")
    assert done.code == 1
    assert "MemoryError: no room" in done.err
    assert table.loc["roads:1", ["total_loss", "rank"]].isna().all()
    assert table.loc["roads:0", "total_loss"] > 0


def test_an_interrupted_sweep_resumes(monkeypatch, tmp_path):
    model, calls = random_model(4), []
    whole = model.criticality(of="firms", jobs=1)
    losses = Evaluator.cost
    monkeypatch.setattr(Evaluator, "cost", lambda *given: calls.append(1) or losses(*given))

    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.criticality(of="firms", jobs=1, out=tmp_path, progress=interrupt)
    calls.clear()
    pd.testing.assert_frame_equal(model.criticality(of="firms", jobs=2, out=tmp_path), whole, check_exact=True)
    assert len(calls) == len(whole) - 5
    assert not (tmp_path / "partial").exists()


def test_an_interrupted_sweep_with_other_settings_is_not_used(tmp_path):
    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    model = random_model(4)
    with pytest.raises(KeyboardInterrupt):
        model.criticality(of="firms", out=tmp_path, progress=interrupt)
    pd.testing.assert_frame_equal(
        model.criticality(of="firms", duration=3, out=tmp_path), model.criticality(of="firms", duration=3)
    )


def test_the_command(cli, tmp_path):
    arguments = "--where", "mode=road", "--duration", 1, "--duration", 8, "--out", tmp_path, "--json"
    done = cli("criticality", REFERENCE / "model", REFERENCE / "cutoff.yaml", *arguments)
    assert "leaves out the scenario's disruptions" in done.err
    (row,) = [row for row in done.json if (row["id"], row["duration"]) == ("roads:1", 8)]
    expected = pd.read_csv(REFERENCE / "cutoff.csv")
    assert row["household_shortfall"] == pytest.approx(expected["household_shortfall"].sum())
    assert row["days_to_shortage"] == 0
    assert len(pd.read_csv(tmp_path / "criticality.csv")) == len(done.json) == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"of": "roads"}, "'gateways', 'nodes' or 'firms'"),
        ({"duration": 0}, "greater than or equal to 1"),
        ({"by": "nam"}, "Did you mean 'name'"),
        ({"rank_by": "facility_hours_lost"}, "has no facilities"),
        ({"where": {"mode": "air"}}, "matches nothing"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gs.InputError, match=message):
        gs.load(REFERENCE / "model").criticality(**options)
