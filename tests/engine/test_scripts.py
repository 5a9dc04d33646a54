"""Stepping, events, detail tables, checkpoints, and failures."""

import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from small_models import REFERENCE, RULES_OFF, random_model

import graphsim as gs

CUT = {"type": "edges", "where": {"id": "roads:1"}, "duration": 8, "name": "cut"}
EVERYTHING = {
    "steps": 30,
    "stop_when_settled": False,
    "checkpoint_every": 2,
    "behaviour": {"adaptive_stocks": True, "adaptive_suppliers": True, "stock_days": 10},
    "markets": {"spot_share": 0.5, "price_elasticity": 0.3},
    "time_weights": {"default": {"seasonal": {"amplitude": 0.1}}},
    "disruptions": [
        {"type": "edges", "where": {"name": "N0"}, "capacity": 0.4, "probability": 0.3, "duration": 2},
        {"type": "edges", "where": {"name": "N1"}, "speed": 0.05, "start": 5, "duration": 3},
        {"type": "firms", "where": {"sector": "AGR"}, "capital_destroyed": 0.3, "reconstruction": {"sectors": "MAN"}},
    ],
}


@pytest.fixture(scope="module")
def model():
    return gs.load(REFERENCE / "model")


def outputs(folder):
    """Every result but those that hold timings."""
    files = [path for path in folder.iterdir() if path.suffix in (".csv", ".geojson", ".parquet")]
    return {path.name: path.read_bytes() for path in files}


def test_a_script_adds_and_lifts_what_a_scenario_would_have(model):
    simulation = gs.Simulation(model, {"steps": 20})
    simulation.schedule(lambda run: run.add(gs.EdgeDisruption(where={"id": "roads:1"}, name="cut")), at=3)
    simulation.schedule(lambda run: run.lift("cut"), at=7)
    result, planned = simulation.run(), model.run({"steps": 20, "disruptions": [CUT | {"start": 3, "duration": 4}]})
    pd.testing.assert_frame_equal(result.timeseries, planned.timeseries, check_exact=True)
    assert result.flows(6).equals(planned.flows(6))
    assert result.flows(7)["status"].eq("open").all()


def test_a_late_event_keeps_a_quiet_run_going(model):
    simulation = gs.Simulation(model)
    simulation.schedule(lambda run: run.add(gs.EdgeDisruption(where={"id": "roads:1"}, duration=1)), at=30)
    assert simulation.run().summary["total_loss"] > 0


def test_rebuilding_can_be_added_in_mid_run():
    model, damage = random_model(2), EVERYTHING["disruptions"][2] | {"start": 4}
    scenario = {key: EVERYTHING[key] for key in ("steps", "behaviour", "markets")}
    simulation = gs.Simulation(model, scenario)
    for _ in range(3):
        simulation.step()
    simulation.add(gs.FirmDisruption(**damage))
    assert simulation.run().timeseries.equals(model.run(scenario | {"disruptions": [damage]}).timeseries)


def test_events_observers_and_stop_conditions(model):
    simulation, seen = gs.Simulation(model, {"behaviour": RULES_OFF, "disruptions": [CUT]}), []
    simulation.schedule(lambda run: seen.append(f"before {run.state.step + 1}"), every=2)
    simulation.observe(lambda run: seen.append(run.state.step))
    simulation.stop_when(lambda run: run.state.total_loss > 500)
    early = simulation.result()
    assert simulation.run().summary["steps"] == 3
    assert seen == [1, "before 2", 2, 3]
    assert (early.summary["steps"], early.firms["production"].sum()) == (0, 0)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda run: run.lift("cot"), "Did you mean 'cut'"),
        (lambda run: run.add(gs.EdgeDisruption(start=1)), "cannot start at step 1"),
        (lambda run: run.add(gs.EdgeDisruption(name="cut")), "Two disruptions"),
        (lambda run: run.schedule(print, at=2), "cannot run at step 2"),
        (lambda run: run.schedule(print), "Give `at`"),
        (lambda run: run.step(), "last step"),
        (lambda run: run.result().flows(3), "no step 3"),
        (lambda run: run.result().flows(product="MILL"), "Did you mean 'MIL'"),
    ],
)
def test_mistakes_in_a_script(model, mistake, message):
    simulation = gs.Simulation(model, {"steps": 2, "disruptions": [CUT]})
    simulation.run()
    with pytest.raises(gs.InputError, match=message):
        mistake(simulation)


def test_flows_by_product_and_cargo_add_up(model):
    result = model.run(REFERENCE / "detour.yaml")
    by_sector = sum(result.flows(product=sector)["tons"] for sector in set(model.suppliers.products["sector"]))
    by_cargo = result.flows(cargo="dry_bulk")["tons"] + result.flows(cargo="container")["tons"]
    assert np.allclose([by_sector, by_cargo], result.flows()["tons"])


def test_the_tables_of_a_run_agree(tmp_path):
    result = random_model(5).run(EVERYTHING, out=tmp_path, detail=True)
    series, tables = result.timeseries, {path.stem: pd.read_parquet(path) for path in tmp_path.glob("*.parquet")}

    def by_step(table, column):
        return tables[table].groupby("step")[column].sum()

    assert np.allclose(by_step("firms", "production"), series["production"])
    assert np.allclose(by_step("households", "spending"), series["household_spending"])
    assert np.allclose(by_step("shipments", "value"), by_step("firms", "sent") + by_step("countries", "imports"))
    assert np.allclose(by_step("stocks", "stock"), by_step("firms", "input_stock"))
    assert tables["edge_flows"].query("step == 4")["tons"].tolist() == result.flows(4)["tons"].tolist()
    assert tables["firms"].query("step > 0")["profit"].sum() == pytest.approx(result.firms["profit"].sum())
    for table in result.losses, result.sectors:
        assert table["total_loss"].sum() == pytest.approx(result.summary["total_loss"])
        assert table["value_added_loss"].sum() == pytest.approx(result.summary["value_added_loss"])
    assert pq.read_table(tmp_path / "shipments.parquet")["step"].unique().to_pylist() == list(range(31))
    assert len(list((tmp_path / "checkpoints").iterdir())) == 10
    assert not (tmp_path / "partial").exists()


def failing_at(step, times=99):
    calls = []

    def flaky(run):
        if run.state.step == step and len(calls) < times:
            calls.append(step)
            raise ConnectionError("the gauge did not answer")

    return flaky


def test_a_failing_callback_keeps_the_records_and_can_be_resumed(tmp_path):
    model, out = random_model(5), tmp_path / "out"
    model.run(EVERYTHING, out=tmp_path / "whole", detail=True)

    def script(callback, **options):
        simulation = gs.Simulation(model, EVERYTHING, out=out, detail=True, **options)
        if callback:
            simulation.observe(callback)
        return simulation

    with pytest.raises(gs.SimulationError, match="Step 7: the observer 'flaky' failed: ConnectionError") as failure:
        script(failing_at(7)).run()
    assert failure.value.result.summary["steps"] == 7
    assert len(pd.read_csv(out / "partial" / "timeseries.csv")) == 8
    assert pd.read_parquet(out / "partial" / "firms")["step"].max() == 7
    with pytest.raises(gs.InputError, match=r"taken with flaky\. Register them again"):
        script(None, resume=True).run()
    resumed = script(failing_at(-1), resume=True)
    assert resumed.state.step == 6
    assert resumed.state.shipments["departure"].eq(6).all()
    resumed.run()
    assert outputs(out) == outputs(tmp_path / "whole")
    assert not (out / "partial").exists()


def test_a_resumed_script_does_not_add_its_disruption_twice(model, tmp_path):
    def script(**options):
        simulation = gs.Simulation(model, {"steps": 9, "checkpoint_every": 4}, out=tmp_path, **options)
        assert simulation.add(gs.DemandDisruption(factor=0.5)) == "disruptions.0"
        return simulation.run().timeseries

    assert script().equals(script(resume=True))


def test_retry_rolls_back_five_times_at_most(model):
    def script(times):
        simulation = gs.Simulation(model, {"steps": 12, "checkpoint_every": 3, "on_error": "retry"})
        simulation.step()
        simulation.add(gs.DemandDisruption(factor=0.9))
        simulation.schedule(lambda run: run.add(gs.EdgeDisruption(**CUT)), at=4)
        simulation.observe(failing_at(5, times))
        return simulation.run()

    retried = script(5)
    assert retried.timeseries.equals(script(0).timeseries)
    assert sum("went back to step 3" in finding.message for finding in retried.findings) == 5
    with pytest.raises(gs.SimulationError, match="retried 5 times"):
        script(6)


def test_a_full_disk_is_named_and_loses_nothing(model, tmp_path, monkeypatch):
    scenario = {"steps": 12, "checkpoint_every": 2, "disruptions": [CUT]}
    model.run({"steps": 1}, out=tmp_path)
    earlier, simulation = outputs(tmp_path), gs.Simulation(model, scenario, out=tmp_path, detail=True)

    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    simulation.schedule(
        lambda _: monkeypatch.setattr(os, "fsync", full) or monkeypatch.setattr(Path, "write_text", full), at=6
    )
    with pytest.raises(gs.SimulationError, match=r"Step 6: Could not write .*No space left on device.*are kept"):
        simulation.run()
    monkeypatch.undo()
    assert outputs(tmp_path) == earlier
    assert pd.read_parquet(tmp_path / "partial" / "firms")["step"].max() == 4  # The last checkpoint.
    simulation = gs.Simulation(model, scenario, out=tmp_path, detail=True, resume=True)
    simulation.schedule(print, at=6, name="<lambda>")
    assert simulation.run().timeseries.equals(model.run(scenario | {"checkpoint_every": None}).timeseries)


def test_a_checkpoint_of_another_run_is_refused(model, tmp_path, caplog):
    scenario = {"steps": 6, "checkpoint_every": 2, "disruptions": [CUT]}
    whole = model.run(scenario, out=tmp_path).timeseries
    with pytest.raises(gs.InputError, match=r"behaviour.utilization was 0.8 and is now 0.9"):
        model.run(scenario | {"behaviour": {"utilization": 0.9}}, out=tmp_path, resume=True)
    with pytest.raises(gs.InputError, match="made from other inputs"):
        gs.load(REFERENCE / "model", {"transport.cost_of_time": 1}).run(scenario, out=tmp_path, resume=True)
    (tmp_path / "checkpoints" / "step-0000006.npz").write_bytes(b"PK\x03\x04 cut off")
    assert model.run(scenario, out=tmp_path, resume=True).timeseries.equals(whole)
    assert "step-0000006.npz is damaged" in caplog.text


def test_a_checkpoint_of_format_1_resumes(model, tmp_path):
    shutil.copytree(REFERENCE.parent / "checkpoint_1", tmp_path / "checkpoints")
    simulation = gs.Simulation(model, REFERENCE / "cutoff_with_transit.yaml", out=tmp_path, resume=True)
    assert simulation.state.step == 4
    expected = pd.read_csv(REFERENCE / "cutoff_with_transit.csv")
    pd.testing.assert_frame_equal(simulation.run().timeseries[expected.columns], expected, rtol=0, atol=1e-6)


def test_a_checkpoint_of_format_1_resumes_on_its_model_as_that_was_built(tmp_path):
    folder = REFERENCE.parent / "checkpoint_1_from_files"
    shutil.copytree(folder / "checkpoints", tmp_path / "checkpoints")
    simulation = gs.Simulation(gs.load(folder), folder / "scenario.yaml", out=tmp_path, resume=True)
    assert simulation.state.step == 8
    assert simulation.run().summary["total_loss"] == pytest.approx(2.9272029350276485, rel=1e-9)
    with pytest.raises(gs.InputError, match="made from other inputs"):
        gs.Simulation(gs.load(folder, {"seed": 1}), folder / "scenario.yaml", out=tmp_path, resume=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_run_resumes_to_the_same_bytes(tmp_path):
    scenario, out = EVERYTHING | {"steps": 16, "checkpoint_every": 1}, tmp_path / "out"
    random_model(5, folder=tmp_path).run(scenario, out=tmp_path / "whole", detail=True)
    (tmp_path / "scenario.yaml").write_text(json.dumps(scenario))
    command = [sys.executable, "-m", "graphsim", "run", tmp_path, tmp_path / "scenario.yaml", "--out", out]
    command += ["--detail", "--resume", "--quiet"]
    chance = random.Random(0)
    for step, while_writing in (2, True), (8, False):
        with subprocess.Popen(command) as run:
            awaited = out / "checkpoints" / f"step-{step:07}.npz"
            while not awaited.exists():
                assert run.poll() is None
                time.sleep(0.002)
            while while_writing and not any(awaited.parent.glob("*.draft")):
                assert run.poll() is None
            time.sleep(0 if while_writing else chance.uniform(0, 0.05))
            run.send_signal(signal.SIGKILL)
    subprocess.run(command, check=True)
    assert outputs(out) == outputs(tmp_path / "whole")
