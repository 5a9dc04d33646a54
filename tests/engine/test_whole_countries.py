"""Cambodia as it is published, and the synthetic country."""

import subprocess
import sys
from pathlib import Path

import pytest

import graphsim as gs


@pytest.fixture(scope="module")
def cambodia(shared_data):
    return gs.load(shared_data / "cambodia")


def test_cambodia_is_flat_for_a_thousand_steps(cambodia):
    result = cambodia.run({"steps": 1000, "stop_when_settled": False})
    series = result.timeseries.drop(columns="step")
    assert result.summary["counts"]["firms"] == 11_580
    assert result.summary["counts"]["links"] == pytest.approx(494_000, rel=0.01)
    assert (series - series.iloc[0]).abs().to_numpy().max() < 1e-9


def test_cambodia_loses_and_recovers_and_a_sweep_agrees(cambodia):
    road = {"name": "National Road 4"}
    result = cambodia.run(gs.Scenario(disruptions=[gs.EdgeDisruption(where=road, duration=8)]))
    summary, production, flows = result.summary, result.timeseries["production"], result.flows()
    assert summary["settled"]
    assert min(summary["household_shortfall"], summary["extra_freight"]) > 1
    assert production.min() < 0.999 * production[0]
    assert production.iloc[-1] == pytest.approx(production[0], rel=1e-8)
    assert flows["tons"][flows["name"] == road["name"]].sum() == 0
    assert flows["change_tons"].max() > 0.3 * flows["baseline_tons"][flows["name"] == road["name"]].max()
    ranking = cambodia.criticality(where=road, by="name", duration=8)
    assert ranking["total_loss"].item() == pytest.approx(summary["total_loss"], rel=5e-3)


def test_a_spot_market_lowers_the_shortfall_from_a_regional_outage(tmp_path):
    script = Path(__file__).parents[2] / "scripts" / "make_country.py"
    subprocess.run([sys.executable, script, "small", "--out", tmp_path], check=True, capture_output=True)
    model = gs.load(tmp_path / "small")
    largest = model.suppliers.firms.nlargest(1, "output").iloc[0]
    outage = gs.FirmDisruption(near={"lon": largest["lon"], "lat": largest["lat"], "km": 60}, duration=10)
    without, with_spot = (
        model.run(gs.Scenario(disruptions=[outage], markets={"spot_share": share})).summary["household_shortfall"]
        for share in (0, 1)
    )
    assert 0 < with_spot < 0.9 * without
