"""The results of the first release still come out, under the settings that it had."""

import shutil

import pinned
import pytest

import graphsim as gs


@pytest.mark.parametrize("case", pinned.RUNS, ids=" ".join)
def test_runs_and_their_explanations(case):
    pinned.assert_pinned(pinned.run(*case), " ".join(case), 1e-9)


@pytest.mark.parametrize("case", pinned.RANKINGS, ids=" ".join)
def test_rankings(case):
    pinned.assert_pinned(pinned.ranking(*case), " ".join(case), 1e-4)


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
