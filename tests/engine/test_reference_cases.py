"""Answers that were worked out elsewhere."""

import pandas as pd
import pytest
from small_models import REFERENCE, RULES_OFF

import graphsim as gs


@pytest.fixture(scope="module")
def model():
    return gs.load(REFERENCE / "model")


@pytest.mark.parametrize("case", ["cutoff", "capacity_loss", "cutoff_with_transit", "detour"])
def test_time_series(model, case):
    expected = pd.read_csv(REFERENCE / f"{case}.csv")
    series = model.run(REFERENCE / f"{case}.yaml").timeseries[expected.columns]
    pd.testing.assert_frame_equal(series, expected, rtol=0, atol=1e-6)


def test_flows_of_the_detour(model):
    expected = pd.read_csv(REFERENCE / "detour_flows.csv", index_col="id")
    flows = model.run(REFERENCE / "detour.yaml").flows().set_index("id")
    pd.testing.assert_frame_equal(flows.loc[expected.index, expected.columns], expected, check_dtype=False, atol=1e-6)
    assert flows.loc["roads:0", "status"] == "closed"


def test_a_quarter_of_the_capacity_lets_a_quarter_through(model):
    narrowed = gs.EdgeDisruption(where={"id": "roads:1"}, capacity=0.25, duration=4)
    road = model.run(gs.Scenario(disruptions=[narrowed], steps=2)).flows(1).set_index("id").loc["roads:1"]
    assert road["tons"] == pytest.approx(road["baseline_tons"] / 4, rel=1e-12)
    assert road["status"] == "degraded"


def test_a_cut_lifts_prices_and_they_return(model):
    result = model.run(
        gs.Scenario(behaviour=RULES_OFF, disruptions=[gs.EdgeDisruption(where={"id": "roads:1"}, duration=8)])
    )
    assert result.summary["highest_price"] > 1.1
    assert result.summary["settled"]
    assert result.markets.query("step == step.max()")["price"].tolist() == pytest.approx([1] * 5, abs=1e-4)
