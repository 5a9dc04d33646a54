"""Each rule on a model small enough to work out on paper. A unit of money is a ton, and 100 km cost 0.05 of it.

The rules by which an economy waits are off here. `test_waiting.py` has them.
"""

import math

import pytest
from small_models import RULES_OFF, paper_model

import graphsim as gs

AT_ONCE = {"transit_time": False, "stock_days": 7} | RULES_OFF


@pytest.fixture(scope="module")
def chain():
    """A farm sends 10 a week to a mill that makes 40. The way round through C is 100 km longer."""
    firms = {"farm": ("A", "F", 10), "mill": ("B", "M", 40)}
    return paper_model({"AB": {}, "AC": {}, "CB": {}}, firms, [("farm", "mill", 10)])


@pytest.fixture(scope="module")
def rivals():
    """Two farms of 20 each sell 10 to the mill in B and 10 at home. The south one is 200 km further away."""
    firms = {"north": ("A", "F", 20), "south": ("C", "F", 20), "mill": ("B", "M", 40)}
    return paper_model({"AB": {}, "CB": {"km": 300.0}}, firms, [("north", "mill", 10), ("south", "mill", 10)])


def start(model, *disruptions, behaviour=(), **keys):
    scenario = {"behaviour": AT_ONCE | dict(behaviour), "disruptions": list(disruptions), **keys}
    return gs.Simulation(model, scenario)


def series(simulation, column, steps):
    return [simulation.step().totals[column] for _ in range(steps)]


def of_firm(simulation, firm, column, steps):
    return [simulation.step().firms.set_index("id").at[firm, column] for _ in range(steps)]


def tons(state):
    return state.flows.set_index("id")["tons"].rename(lambda name: name.removeprefix("roads:")).to_dict()


def edge(road, **keys):
    return gs.EdgeDisruption(where={"id": f"roads:{road}"}, **keys)


def firm(name, **keys):
    return gs.FirmDisruption(where={"id": name}, **keys)


def test_a_detour_is_paid_for_one_tier_later(chain):
    simulation = start(chain, edge("AB", duration=1))
    assert series(simulation, "household_extra_spending", 3) == pytest.approx([0, 0.5, 0])
    firms = simulation.result().firms.set_index("id")
    assert firms.loc["farm", "revenue"] == pytest.approx(30.5)
    assert firms.loc["mill", ["cost", "revenue", "profit"]].tolist() == pytest.approx([30.5, 120.5, 90])


@pytest.mark.parametrize(("give_up", "sent"), [(0.051, 10), (0.049, 0)])
def test_goods_stay_when_the_detour_is_too_dear(chain, give_up, sent):
    state = start(chain, edge("AB"), behaviour={"give_up": give_up}).step()
    assert state.firms.set_index("id").loc["farm", ["sent", "finished_stock"]].tolist() == [sent, 10 - sent]


@pytest.mark.parametrize(("factor", "road", "extra"), [(1.5, "AB", 0.25), (3, "AC", 0.5)])
def test_a_dearer_road_is_used_until_another_is_cheaper(chain, factor, road, extra):
    state = start(chain, edge("AB", cost=factor)).step()
    assert (tons(state)[road], state.totals["extra_freight"]) == pytest.approx((10, extra))


def test_a_slower_road_delays_goods_and_loses_none(chain):
    # 2 hours become 252, a week and a half. What was on its way, 10 x 2 / 168, still arrives.
    simulation = start(chain, edge("AB", speed=2 / 252, duration=1), behaviour={"transit_time": True, "stock_days": 14})
    early = 10 * 2 / 168
    assert of_firm(simulation, "mill", "input_stock", 3) == pytest.approx([20 + early, 25, 30])
    assert simulation.run().summary["total_loss"] == 0


def test_a_closed_node_stops_trade_within_its_town(chain):
    mill = chain.suppliers.firms.set_index("id").loc["mill"]
    closure = gs.NodeDisruption(near={"lon": mill["lon"], "lat": mill["lat"], "km": 1})
    assert start(chain, closure).step().totals["household_shortfall"] == 40


def test_a_node_at_half_capacity_cuts_all_that_visits_it(chain):
    mill = chain.suppliers.firms.set_index("id").loc["mill"]
    state = start(chain, gs.NodeDisruption(near={"lon": mill["lon"], "lat": mill["lat"], "km": 1}, capacity=0.5)).step()
    assert (tons(state)["AB"], state.totals["household_shortfall"]) == pytest.approx((5, 20))


def test_overflow_goes_around_and_the_rest_stays():
    roads = {
        "AB": {"capacity": 10 / 7},
        "AC": {"capacity": 3 / 7},
        "CB": {},
        "AD": {"capacity": 1 / 7},
        "DB": {"km": 200.0},
    }
    model = paper_model(roads, {"farm": ("A", "F", 10), "mill": ("B", "M", 40)}, [("farm", "mill", 10)])
    state = start(model, edge("AB", capacity=0.4)).step()
    assert tons(state) == pytest.approx({"AB": 4, "AC": 3, "CB": 3, "AD": 1, "DB": 1})
    assert state.totals["extra_freight"] == pytest.approx(3 * 0.05 + 1 * 0.1)
    assert state.firms.set_index("id").at["farm", "finished_stock"] == pytest.approx(2)


def test_a_stated_capacity_below_the_baseline_is_raised():
    model = paper_model({"AB": {"capacity": 1.0}}, {"a": ("A", "F", 14), "b": ("B", "M", 40)}, [("a", "b", 14)])
    result = model.run()
    assert result.summary["total_loss"] == 0
    assert any("roads:AB (1 for 2)" in str(finding) for finding in result.findings)


def test_an_unused_road_takes_the_median_load_as_its_reference(chain):
    state = start(chain, edge("AB"), edge("AC", capacity=0.3)).step()
    assert tons(state)["AC"] == pytest.approx(3)


@pytest.mark.parametrize(
    ("recovery", "left"), [("linear", [0.75, 0.5, 0.25]), ("exponential", [math.exp(-k) for k in (1, 2, 3)])]
)
def test_recovery(chain, recovery, left):
    simulation = start(chain, firm("mill", duration=1, recovery=recovery, recovery_steps=3))
    assert of_firm(simulation, "mill", "capacity", 5) == pytest.approx([0, *(50 * (1 - k) for k in left), 50])


def test_a_closure_recovers_as_a_capacity_share(chain):
    simulation = start(chain, edge("AB", duration=1, recovery_steps=3))
    assert [tons(simulation.step())["AB"] for _ in range(5)] == pytest.approx([0, 2.5, 5, 7.5, 10])


def test_the_worst_overlap_holds_and_demand_factors_multiply(chain):
    demand = [gs.DemandDisruption(where={"sector": "M"}, factor=factor) for factor in (0.5, 0.8)]
    simulation = start(chain, firm("mill", capacity=0.9), firm("mill", capacity=0.8, duration=1), *demand)
    assert of_firm(simulation, "mill", "capacity", 2) == pytest.approx([40, 45])
    assert simulation.state.households["wanted"].sum() == pytest.approx(16)
    assert simulation.state.total_loss == 0


def test_a_share_or_factor_of_one_changes_nothing(chain):
    harmless = [edge("AB", capacity=1, speed=1, cost=1), firm("mill", capacity=1), gs.LinkDisruption(capacity=1)]
    result = start(chain, *harmless, gs.DemandDisruption(factor=1)).run()
    assert result.timeseries.equals(start(chain).run().timeseries)


def test_repeating_and_random_disruptions(chain):
    assert series(start(chain, firm("mill", start=2, every=3, until=6, duration=1)), "household_shortfall", 9) == [
        *(0, 40, 0, 0, 40, 0, 0, 0, 0)
    ]

    def strikes(*others, **keys):
        simulation = start(chain, *others, edge("AB", name="storm", probability=0.3, duration=1), steps=400, **keys)
        return ["storm" in simulation.step().disruptions for _ in range(400)]

    assert 90 < sum(strikes()) < 150
    assert strikes() == strikes(edge("AC", probability=0.5, duration=1)) != strikes(seed=1)


@pytest.mark.parametrize("step", ["day", "week", "month"])
def test_days_are_not_rounded_to_steps(chain, step):
    scenario = {"behaviour": {"stock_days": 60}, "step": step}
    assert start(chain, firm("mill", duration_days=11), **scenario).run().summary[
        "household_shortfall"
    ] == pytest.approx(40 * 11 / 7, rel=0.02)
    freight = start(chain, edge("AB", duration_days=1.5), **scenario).run().summary["extra_freight"]
    assert freight == pytest.approx(0.5 * 1.5 / 7, rel=0.02)


def test_disruptions_that_end_within_one_step_split_it(chain):
    ends = edge("AB", duration_days=5, recovery_steps=1), edge("AC", duration_days=2)
    simulation = start(chain, *ends)
    # Two days without a way, three by the detour, and two at half the capacity, with the rest going round.
    assert tons(simulation.step()) == pytest.approx({"AB": 10 / 7, "AC": 40 / 7, "CB": 40 / 7})


@pytest.mark.parametrize(
    ("disruption", "message"),
    [(firm("mill", start=9), "after the last one"), (firm("mill", capital_destroyed={"money": 1e9}), "money unit")],
)
def test_what_cannot_happen_is_refused(chain, disruption, message):
    with pytest.raises(gs.InputError, match=message):
        start(chain, disruption, steps=8)


def test_a_barred_link(chain):
    state = start(chain, gs.LinkDisruption(where={"supplier": "farm", "buyer": "mill"}, capacity=0.3)).step()
    assert tons(state)["AB"] == pytest.approx(3)


def test_destroyed_stock_spares_services():
    firms = {"farm": ("A", "F", 10), "bank": ("A", "S", 10), "mill": ("B", "M", 40)}
    model = paper_model({"AB": {}}, firms, [("farm", "mill", 10), ("bank", "mill", 10)])
    totals = start(model, firm("mill", stock_destroyed=0.75)).step().totals
    assert (totals["stock_destroyed"], totals["household_shortfall"]) == pytest.approx((15, 20))


@pytest.mark.parametrize("destroyed", [0.5, {"money": 3 * 52 * 20}])
def test_capacity_falls_with_capital(chain, destroyed):
    assert of_firm(start(chain, firm("mill", capital_destroyed=destroyed, duration=2)), "mill", "capacity", 3) == [
        25,
        25,
        50,
    ]


def test_capacity_returns_as_capital_goods_arrive():
    model = paper_model(
        {"AB": {}}, {"shop": ("A", "M", 1), "builder": ("B", "S", 400), "x": ("B", "F", 1)}, [("x", "builder", 1)]
    )
    damage = firm("shop", capital_destroyed=0.5, reconstruction={"sectors": "S", "rebuild_days": 21})
    simulation = start(model, damage)
    # Ordered in step 1, the first third arrives in step 2 and works from step 3.
    shares = [0.5, 0.5, 2 / 3, 5 / 6, 1, 1]
    assert of_firm(simulation, "shop", "capacity", 6) == pytest.approx([1.25 * share for share in shares])
    assert simulation.run().summary["capital_rebuilt"] == pytest.approx(78)
    assert simulation.state.settled


def test_rebuilding_competes_with_other_orders():
    model = paper_model(
        {"AB": {}}, {"shop": ("A", "M", 1), "builder": ("B", "S", 40), "x": ("B", "F", 1)}, [("x", "shop", 0.001)]
    )
    simulation = start(model, firm("shop", capital_destroyed=0.1, reconstruction={"sectors": "S", "rebuild_days": 7}))
    assert series(simulation, "household_shortfall", 2) == pytest.approx([0, 40 * (1 - 50 / 55.6)])


@pytest.mark.parametrize(("rationing", "to_mill", "short"), [("proportional", 7.5, 2.5), ("households_first", 5, 0)])
def test_rationing(rivals, rationing, to_mill, short):
    state = start(rivals, firm("north", capacity=0.6), behaviour={"rationing": rationing}).step()
    assert (tons(state)["AB"], state.totals["household_shortfall"]) == pytest.approx((to_mill, short))


@pytest.mark.parametrize(("share", "sold"), [(1, 5), (0.2, 4)])
def test_the_spot_market_sells_spare_capacity_over_real_routes(rivals, share, sold):
    state = start(rivals, firm("north"), markets={"spot_share": share}).step()
    spot = state.shipments.query("kind == 'spot'").sort_values("km")
    assert spot["value"].tolist() == pytest.approx([sold / 2, sold / 2])
    assert spot["route"].tolist() == ["roads:CB", "roads:CB > roads:AB"]
    assert spot["extra_freight"].tolist() == pytest.approx([sold / 2 * 0.1, sold / 2 * 0.2])
    assert state.firms.set_index("id").at["south", "production"] == pytest.approx(20 + sold)
    assert state.totals["household_shortfall"] == pytest.approx(10 - sold / 2)


def test_spot_purchases_obey_give_up_and_capacity(rivals):
    dear = start(rivals, firm("north"), behaviour={"give_up": 0.15}, markets={"spot_share": 1}).step()
    assert dear.shipments.query("kind == 'spot'")[["buyer", "value"]].values.tolist() == [["mill", 5]]
    full = start(rivals, firm("north"), edge("CB", capacity=0.999), markets={"spot_share": 1}).step()
    assert tons(full)["CB"] == pytest.approx(9.99)


def test_the_scarcity_price(rivals):
    # Demand 40 meets supply 20, the mill's stock falls from 40 to 30, and one of two sellers delivers.
    price = start(rivals, firm("north")).step().markets.set_index("product")["price"]
    assert price.max() == pytest.approx(1 + math.tanh(0.1 * 0.5 + 0.05 * 0.25 + 0.02 * 0.5))


def test_the_fixed_rate_and_its_bound(chain):
    simulation = start(chain, firm("mill"), markets={"price_rule": "fixed_rate"})
    assert series(simulation, "highest_price", 26) == pytest.approx([*(1.1**k for k in range(1, 25)), 10, 10])


def test_without_reversion_a_price_stays(chain):
    result = start(chain, firm("mill", duration=2), markets={"price_reversion": 0}).run()
    assert result.timeseries["highest_price"].iloc[-1] > 1.2


@pytest.mark.parametrize(
    ("markets", "ordered"), [({"price_elasticity": 2}, 40 / 1.21), ({"budget_factor": 1.05}, 40 * 1.05 / 1.1)]
)
def test_households_order_less_at_a_higher_price(chain, markets, ordered):
    simulation = start(chain, firm("mill", duration=1), markets=markets | {"price_rule": "fixed_rate"})
    assert series(simulation, "household_shortfall", 3) == pytest.approx([40, 0, 40 - ordered])
    assert simulation.state.totals["scarcity_premium"] > 0


@pytest.mark.parametrize(("rating", "made"), [(1, 0), (0.5, 20), (0, 40)])
def test_a_table_rates_inputs(chain, tmp_path, rating, made):
    (tmp_path / "ratings.csv").write_text(f"input,buyer,criticality\nF,M,{rating}\n")
    simulation = start(chain, firm("farm"), behaviour={"input_criticality": tmp_path / "ratings.csv"})
    assert of_firm(simulation, "mill", "production", 3) == pytest.approx([40, 40, made])


@pytest.mark.parametrize(("share", "made"), [(0.25, 0), (0.26, 40)])
def test_a_small_input_does_not_stop_production(chain, share, made):
    simulation = start(chain, firm("farm"), behaviour={"critical_share": share})
    assert of_firm(simulation, "mill", "production", 3)[-1] == made


def test_buyers_shift_to_the_supplier_that_delivers_and_drift_back(rivals):
    simulation = start(rivals, firm("north", duration=1), behaviour={"adaptive_suppliers": True})
    # The mill's second order is 20 + 10 / 4, and it doubts the north by 1 - exp(-7 / 28).
    trust = 1 - 0.95 * (1 - math.exp(-0.25))
    assert of_firm(simulation, "south", "orders", 3) == pytest.approx([20, 20, 10 + 22.5 / (1 + trust)])
    simulation.run()
    assert tons(simulation.state) == pytest.approx({"AB": 10, "CB": 10}, rel=1e-4)


@pytest.mark.parametrize(("adaptive", "stock"), [(True, 10), (False, 40)])
def test_adaptive_stocks_follow_a_lasting_fall_in_demand(chain, adaptive, stock):
    simulation = start(chain, gs.DemandDisruption(factor=0.5), behaviour={"adaptive_stocks": adaptive})
    simulation.run()
    mill = simulation.state.firms.set_index("id").loc["mill"]
    assert (mill["production"], mill["input_stock"]) == pytest.approx((20, stock), rel=1e-4)


def test_time_weights_move_demand_and_are_no_loss(chain):
    weights = {
        "M": {
            "seasonal": {"amplitude": 0.1, "phase": 30},
            "trend": 0.02,
            "cycle": {"amplitude": 0.05, "period_days": 50},
        }
    }
    simulation = start(chain, time_weights=weights, start_day=100)
    days = 365 / 52
    weight = (
        (1 + 0.1 * math.sin(math.tau * (70 + days) / 365))
        * 1.02 ** (1 / 52)
        * (1 + 0.05 * math.sin(math.tau * days / 50))
    )
    assert of_firm(simulation, "mill", "production", 2) == pytest.approx([40, 40 * weight])
    assert simulation.run().summary["total_loss"] == 0


def test_losses_are_measured_against_the_same_seasons(chain):
    weights = {"default": {"cycle": {"amplitude": 0.5, "period_days": 4 * 365 / 52}}}  # Too much is due in step 2.
    simulation = start(chain, firm("mill", start=2, duration=1), time_weights=weights, steps=2)
    assert series(simulation, "household_shortfall", 2) == pytest.approx([0, 50])


def test_firms_that_lack_each_others_product_are_named():
    model = paper_model({"AB": {}}, {"a": ("A", "F", 20), "b": ("B", "M", 20)}, [("a", "b", 10), ("b", "a", 10)])
    result = start(model, gs.FirmDisruption(stock_destroyed=1)).run()
    assert result.summary["settled"]
    assert result.summary["loss_per_step"] == 20
    assert any("Deadlocked, each lacking another's product: a, b." in str(finding) for finding in result.findings)


def test_the_stop_rule(chain):
    assert start(chain).run().summary["steps"] == 10
    late = start(chain, firm("mill", start=40, duration=1)).run().summary
    assert (late["settled"], late["household_shortfall"]) == (True, 40)
    cut_short = start(chain, firm("mill", duration=9), steps=5).run()
    assert not cut_short.summary["settled"]
    assert "cut short while losses still accrue" in str(cut_short.findings[-1])


def test_one_small_firm_draining_its_stock_keeps_the_run_going():
    firms = {"giant": ("A", "G", 1e9), "farm": ("A", "F", 1), "mill": ("B", "M", 4)}
    model = paper_model({"AB": {}}, firms, [("farm", "mill", 1)])
    summary = start(model, edge("AB"), behaviour={"stock_days": 210}).run().summary
    assert summary["steps"] > 31
    assert summary["loss_per_step"] == 4
