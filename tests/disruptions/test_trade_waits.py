"""Short closures cost little, and long ones more than in proportion."""

import pytest
from small_models import write_flow_model

import graphsim as gs

approx = pytest.approx


def test_trade_waits_a_day_for_haina_but_not_ten_weeks(shared_data):
    keys = {"economy.countries": None, "economy.gateways": "ports.csv", "economy.places.merge_to": 30}
    model = gs.load(shared_data / "dominican" / "economy", keys | {"routing.gateway_switch.allowed": False})

    def loss(days, step="week", **behaviour):
        closure = gs.GatewayDisruption(where={"name": "Haina"}, duration_days=days)
        return model.run({"step": step, "tolerance": 1e-3, "behaviour": behaviour, "disruptions": [closure]})

    day = loss(1, "day")
    trade = day.flows(0).query("name == 'Haina'")["baseline_value"].item()
    assert 0 < day.summary["total_loss"] < trade / 5
    week, ten_weeks, well_stocked = (one.summary["total_loss"] for one in (loss(7), loss(70), loss(70, stock_days=365)))
    assert ten_weeks > 10 * week
    assert well_stocked < 0.9 * ten_weeks


@pytest.mark.parametrize(("weeks", "all_made_up"), [(1, True), (10, False)])
def test_flows_between_origins_and_destinations_wait(tmp_path, weeks, all_made_up):
    """10 tons a week, worth 1 each."""
    write_flow_model(tmp_path)
    model = gs.load(tmp_path, {"economy.flows.usd_per_ton": 1, "economy.money_unit": 1})
    result = model.run({"behaviour": {"transit_time": False}, "disruptions": [{"type": "edges", "duration": weeks}]})
    summary = result.summary
    carried = sum(result.flows(step)["tons"].sum() for step in range(1, summary["steps"] + 1))
    assert carried == approx(10 * summary["steps"] - summary["household_shortfall"], abs=1e-3)
    assert summary["undelivered_tons"] == approx(10 * weeks)
    assert summary["delay_loss"] > 0
    if all_made_up:
        assert (summary["household_shortfall"], summary["total_loss"] < 1) == (0, True)
    else:
        assert 50 < summary["household_shortfall"] < 80  # All but the shelves' 20 tons, and what is still waited for.
