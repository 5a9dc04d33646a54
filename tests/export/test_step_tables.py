"""However a run is cut into batches and parts, its tables hold each step once."""

import pandas as pd
import pytest
from small_models import REFERENCE

import graphsim as gs
from graphsim.export import step_tables

SCENARIO = {"steps": 7, "disruptions": [{"type": "edges", "where": {"id": "roads:0"}, "start": 2, "duration": 2}]}


@pytest.mark.parametrize(("rows_at_once", "checkpoint_every"), [(1, None), (120, 3), (10**6, 3), (10**6, None)])
def test_steps_that_a_retry_repeats_are_written_once(tmp_path, monkeypatch, rows_at_once, checkpoint_every):
    monkeypatch.setattr(step_tables, "_ROWS_AT_ONCE", rows_at_once)
    scenario = SCENARIO | {"on_error": "retry", "checkpoint_every": checkpoint_every, "stop_when_settled": False}
    simulation = gs.Simulation(gs.load(REFERENCE / "model"), scenario, out=tmp_path, detail=True)
    seen, faults = {0: simulation.state.shipments}, [6]

    def watch(run):
        seen[run.state.step] = run.state.shipments
        if run.state.step in faults:
            raise ConnectionError(faults.pop())

    simulation.observe(watch)
    for _ in range(4):
        simulation.step()
    simulation.add(gs.DemandDisruption(factor=0.5))  # The retry goes back to here, between two checkpoints.
    simulation.run()
    expected = pd.concat(seen, names=["step", None]).reset_index(0)
    assert pd.read_parquet(tmp_path / "shipments.parquet").to_csv(index=False) == expected.to_csv(index=False)
