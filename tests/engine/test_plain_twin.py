"""The compiled step against the same equations in plain Python."""

import pandas as pd
import pytest
from plain_model import Rules, Trouble, simulate
from small_models import random_model

WAITING = {"finished_days": 7, "shelf_days": 5, "patience_days": 10, "delay_cost": 0.003, "pools": True}
ADAPTING = {"forecast_days": 400, "adaptive_suppliers": True}
CASES = {
    "first rules": {},
    "no stock": {"stock_days": 0, "households_first": True},
    "finished goods": {"finished_days": 10},
    "late is not lost": {"shelf_days": 7, "patience_days": 14, "delay_cost": 0.002, "stock_days": 1},
    "pools": {"pools": True, "stock_days": 3, "households_first": True},
    "spot": {"spot_share": 0.6, "stock_days": 3},
    "adaptation": ADAPTING,
    "capacities": {},
    "rebuilding": {},
    "all with spot and rebuilding": WAITING | ADAPTING | {"spot_share": 1, "stock_days": 4},
    "all with capacities and rebuilding": WAITING | ADAPTING | {"stock_days": 4},
}


def scenario_of(model, rules, trouble):
    edges, firms = model.transport.edges["id"], model.suppliers.firms["id"]
    behaviour = {key: getattr(rules, key) for key in ("stock_days", "finished_days", "shelf_days", "patience_days")}
    behaviour |= {"delay_cost": rules.delay_cost, "emergency_premium": None}
    behaviour |= {"rationing": "households_first" if rules.households_first else "proportional"}
    if rules.forecast_days:
        behaviour |= {"adaptive_stocks": True, "forecast_days": rules.forecast_days, "adaptive_suppliers": True}
    disruptions = [
        {"type": "edges", "where": {"id": edges.iloc[trouble.closed].tolist()}, "duration": trouble.duration},
        {"type": "firms", "where": {"id": firms.iloc[trouble.halted].tolist()}, "duration": trouble.duration},
    ]
    if trouble.rebuilt is not None:
        rebuilding = {"capital_destroyed": 0.3, "reconstruction": {"sectors": "MAN", "rebuild_days": 70}}
        disruptions.append({"type": "firms", "where": {"id": firms.iloc[trouble.rebuilt]}, **rebuilding})
    return {
        "steps": 12,
        "behaviour": behaviour,
        "markets": {"spot_share": rules.spot_share},
        "disruptions": disruptions,
    }


@pytest.mark.parametrize("case", CASES)
def test_the_step_equals_its_plain_twin(case, either_way):
    rules = Rules(**CASES[case])
    settings = {"economy.pool_services": rules.pools, "economy.suppliers_per_input": 2}
    model = random_model(2 + len(case), settings, capacities="capacities" in case, loops=7)
    busiest = model.run({"steps": 1}).flows(0)["tons"].reset_index(drop=True).nlargest(3).index.tolist()
    sector = model.suppliers.firms["sector"].tolist()
    halted = [sector.index("SER"), sector.index("AGR")]
    trouble = Trouble(5, busiest[1:], halted, sector.index("ORE") if "rebuilding" in case else None)
    series = model.run(scenario_of(model, rules, trouble)).timeseries[1:]
    expected = pd.DataFrame(simulate(model, rules, trouble, 12), index=series.index).fillna(0.0)
    assert series["total_loss"].sum() > 0
    pd.testing.assert_frame_equal(series[expected.columns], expected, check_dtype=False, rtol=1e-7, atol=1e-9)
