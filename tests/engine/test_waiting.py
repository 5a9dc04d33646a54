"""Finished goods, late orders, pooled services and deadlocks, under the default rules."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from small_models import paper_model, random_model, write_flow_model

import graphsim as gs

RULES = Path(__file__).parents[1] / "fixtures" / "rules"
FIRE = {"type": "firms", "stock_destroyed": 1}


@pytest.fixture(scope="module")
def three_sectors():
    table = {"path": RULES / "table.csv", "format": "table"}
    return gs.load({"economy": {"io_table": table, "sectors": RULES / "sectors.csv"}})


@pytest.fixture(scope="module")
def chain():
    """A farm sends 10 a week over the only road to a mill that makes 40."""
    return paper_model({"AB": {}}, {"farm": ("A", "F", 10), "mill": ("B", "M", 40)}, [("farm", "mill", 10)])


@pytest.fixture(scope="module")
def pair():
    return paper_model({"AB": {}}, {"a": ("A", "F", 20), "b": ("B", "M", 20)}, [("a", "b", 10), ("b", "a", 10)])


def halt(sector, **keys):
    return {"type": "firms", "where": {"sector": sector}, **keys}


@pytest.mark.parametrize("halted", ["farms", "food", "haulage"])
def test_a_separate_implementation_agrees(three_sectors, halted, either_way):
    expected = pd.read_csv(RULES / "expected.csv").query("halted == @halted").drop(columns="halted")
    scenario = {"steps": 60, "stop_when_settled": False, "disruptions": [halt(halted, duration=8)]}
    series = three_sectors.run(scenario).timeseries.eval("shortfall = household_shortfall + export_shortfall")
    pd.testing.assert_frame_equal(series[expected.columns], expected.reset_index(drop=True), rtol=0, atol=1e-6)


@pytest.mark.parametrize(("sector", "days"), [("farms", 21), ("farms", 56), ("food", 45), ("haulage", 28)])
def test_daily_and_weekly_losses_agree(three_sectors, sector, days):
    daily, weekly = (
        three_sectors.run({"step": step, "steps": steps, "disruptions": [halt(sector, duration_days=days)]})
        for step, steps in (("day", 490), ("week", 70))
    )
    assert daily.summary["total_loss"] == pytest.approx(weekly.summary["total_loss"], rel=0.1)


def test_a_halted_plant_ships_from_its_stock_and_buyers_then_wait(chain):
    series = chain.run({"disruptions": [halt("M", duration=5)]}).timeseries[1:6]
    given_up = 40 * (1 - math.exp(-0.5))
    assert series["household_shortfall"].tolist() == pytest.approx([0, 0, 0, 0, given_up])
    assert series["delay_loss"].tolist() == pytest.approx([0, 0, 0.014 * 40, 0.014 * 80, 0.014 * (120 - given_up)])
    assert series["household_satisfaction"].tolist() == pytest.approx([1, 1, 1, 1, 1 - given_up / 40])


def test_days_go_by_sector(chain):
    behaviour = {"finished_days": {"M": 0}, "shelf_days": {"M": 0}, "patience_days": {"manufacturing": 0}}
    summary = chain.run({"behaviour": behaviour, "disruptions": [halt("M", duration=1)]}).summary
    assert (summary["household_shortfall"], summary["delay_loss"]) == (40, 0)


def test_an_order_that_finds_no_way_costs_its_buyer(chain):
    result = chain.run({"disruptions": [{"type": "edges", "duration": 2, "name": "flood"}]})
    assert result.summary["total_loss"] == result.summary["delay_loss"] == pytest.approx(2 * 10 * 0.002 * 28)
    assert result.sectors.set_index("sector").at["M", "delay_loss"] == pytest.approx(result.summary["total_loss"])
    (told,) = result.explain()["chains"]
    assert (told["cause"], told["kind"], told["share"]) == ("flood", "cut_off", pytest.approx(1))


def test_what_is_forgone_at_a_higher_price_is_not_ordered_again(chain):
    scenario = {"markets": {"price_elasticity": 1}, "disruptions": [halt("M", duration=3)]}
    result = chain.run(scenario)
    assert result.summary["household_shortfall"] > 1
    assert {one["kind"] for one in result.explain()["chains"]} >= {"priced_out", "halted"}


def test_flows_wait_too(tmp_path):
    write_flow_model(tmp_path)
    simulation = gs.Simulation(gs.load(tmp_path), {"disruptions": [{"type": "edges", "duration": 1}]})
    tons = [simulation.step().flows["tons"].max() for _ in range(80)]
    assert sum(tons) == pytest.approx(800)
    assert simulation.result().summary["undelivered_tons"] == pytest.approx(10)


def test_a_pool_makes_up_for_a_halted_member():
    def goods_not_bought(pooled):
        model = random_model(4, {"economy.pool_services": pooled}, towns=12)
        sellers = model.suppliers.trade.query("supplier_sector == 'SER' and buyer_kind == 'firm'")
        firm = sellers.groupby("supplier", observed=True)["value"].sum().idxmin()
        halted = {"type": "firms", "where": {"id": firm}, "duration": 12}
        sectors = model.run({"behaviour": {"stock_days": 3}, "disruptions": [halted]}).sectors
        return sectors.query("sector != 'SER'")["total_loss"].sum()

    assert goods_not_bought(True) == pytest.approx(0, abs=1e-9)
    assert goods_not_bought(False) > 0.1


@pytest.mark.parametrize("step", ["day", "week", "month"])
def test_a_deadlock_ends_and_its_cost_is_counted(pair, step):
    result = pair.run({"step": step, "disruptions": [FIRE]})
    assert result.summary["settled"]
    assert result.summary["loss_per_step"] == pytest.approx(0, abs=1e-4)
    # In daily steps, the goods that were on their way are enough to start again.
    assert (result.summary["emergency_loss"] > 0) == (step != "day")
    assert sum(one["loss"] for one in result.explain()["chains"] if one["kind"] != "remainder") == pytest.approx(
        result.summary["total_loss"], rel=2e-3
    )


def test_the_premium_is_the_cost_of_a_restart(pair):
    costs = [pair.run({"behaviour": {"emergency_premium": p}, "disruptions": [FIRE]}).summary for p in (1, 3)]
    assert costs[1]["emergency_loss"] == pytest.approx(3 * costs[0]["emergency_loss"])
    assert costs[1]["household_shortfall"] == pytest.approx(costs[0]["household_shortfall"], rel=1e-6)


@pytest.mark.parametrize("cause", [{"type": "edges"}, halt("F"), {"type": "links", "where": {"supplier": "a"}}])
def test_no_emergency_purchase_gets_round_a_disruption(pair, cause):
    series = pair.run({"steps": 60, "stop_when_settled": False, "disruptions": [cause]}).timeseries
    assert series["production"].iloc[-1] == pytest.approx(0, abs=1e-6)
    assert not np.any(series["emergency_loss"])
