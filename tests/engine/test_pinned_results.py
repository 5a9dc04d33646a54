"""The results of the first release still come out, under the settings that it had."""

import shutil

import pinned
import pytest

import graphsim as gs


@pytest.mark.parametrize("case", pinned.RUNS, ids=" ".join)
def test_runs_and_their_explanations(case, either_way):
    pinned.assert_pinned(pinned.run(*case), " ".join(case), 1e-9)


@pytest.mark.parametrize("case", pinned.RANKINGS, ids=" ".join)
def test_rankings(case):
    pinned.assert_pinned(pinned.ranking(*case), "ranking " + " ".join(case), 1e-4)


@pytest.mark.parametrize("case", pinned.RANKINGS, ids=" ".join)
def test_rankings_with_the_threshold_of_a_large_economy(case, in_parts):
    found, expected = pinned.ranking(*case)["ranking"], pinned.expected()["ranking " + " ".join(case)]["ranking"]
    assert found["total_loss"] == pytest.approx(expected["total_loss"], rel=5e-3, abs=1e-9)
    assert found["days_to_shortage"] == pytest.approx(expected["days_to_shortage"], nan_ok=True)


@pytest.mark.parametrize("name", ["roads", "capacities"])
def test_hazards_and_comparisons(name):
    pinned.assert_pinned(pinned.studies(name), name, 1e-9)


@pytest.mark.parametrize("option", ["everything", "plain"])
def test_a_checkpoint_of_format_1_with_every_option_resumes(option, tmp_path):
    shutil.copytree(pinned.FOLDER / f"checkpoint_{option}", tmp_path / "checkpoints")
    model, scenario = pinned.model("capacities"), pinned.scenario(option, "rebuilt")
    simulation = gs.Simulation(model, scenario, out=tmp_path, resume=True)
    assert simulation.state.step == 6
    resumed, whole = simulation.run(), model.run(scenario)
    for table in "timeseries", "firms", "countries", "losses":
        found = pinned.numbers(getattr(resumed, table))
        for name, values in pinned.numbers(getattr(whole, table)).items():
            assert found[name] == pytest.approx(values, rel=1e-9, abs=1e-9, nan_ok=True), (table, name)
