"""What holds on every model, with the options switched on in random combinations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_models import random_model

import graphsim as gs
from graphsim.rules.capacity import Capacities
from graphsim.units import STEP_DAYS

seeds = st.integers(0, 1000)
options = st.fixed_dictionaries(
    {
        "step": st.sampled_from(list(STEP_DAYS)),
        "behaviour": st.fixed_dictionaries(
            {
                "stock_days": st.sampled_from([None, 0, 10]),
                "rationing": st.sampled_from(["proportional", "households_first"]),
                "give_up": st.sampled_from([None, 0.1, 1.0]),
                "delay_cost": st.sampled_from([0, 0.002]),
                **dict.fromkeys(["finished_days", "shelf_days", "patience_days"], st.sampled_from([0, 3, 14])),
                **dict.fromkeys(
                    ["transit_time", "adaptive_stocks", "adaptive_suppliers", "pool_origins"], st.booleans()
                ),
            }
        ),
        "markets": st.fixed_dictionaries(
            {
                "spot_share": st.sampled_from([0, 0.5, 1]),
                "price_elasticity": st.sampled_from([0, 0.4]),
                "budget_factor": st.sampled_from([None, 1.0, 1.2]),
            }
        ),
    }
)


def model_of(seed, **shape):
    seed %= 15  # The properties share their models, and meet each with other troubles.
    draw = {"economy.suppliers_per_input": [1, 2, "auto"][seed % 3], "economy.pool_services": seed % 4 > 0}
    return random_model(seed, draw, capacities=seed % 5 < 2, loops=7, **shape)


def trouble(model, seed, duration=3):
    rng = np.random.default_rng(seed)

    def some(table, count):
        return {"where": {"id": rng.choice(table["id"], count).tolist()}, "start": int(rng.integers(1, 3))}

    edges, firms, ends = model.transport.edges, model.suppliers.firms, {"duration": duration}
    choices = [
        {"type": "edges", **some(edges, 1), **ends, "recovery_steps": 2},
        {"type": "edges", **some(edges, 5), **ends, "capacity": 0.3},
        {"type": "edges", **some(edges, 3), **ends, "speed": 0.2, "cost": 1.5},
        {"type": "nodes", **some(model.transport.nodes, 2), **ends, "capacity": 0.5},
        {"type": "firms", **some(firms, 2), **ends, "capacity": 0.3},
        {"type": "firms", **some(firms, 1), "capital_destroyed": 0.25, "reconstruction": {"sectors": ["MAN", "SER"]}},
        {"type": "links", "where": {"buyer": "ROW"}, "capacity": 0.5, **ends},
        {"type": "demand", "where": {"kind": "household"}, "factor": 1.3, **ends},
    ]
    return [choice for choice in choices if rng.random() < 0.5] or choices[:2]


@settings(max_examples=8)
@given(seeds, options)
def test_without_a_disruption_nothing_moves(seed, options):
    simulation = gs.Simulation(model_of(seed), options | {"steps": 1000, "stop_when_settled": False})
    stocks = simulation.state.stocks["stock"]
    series = simulation.run().timeseries.drop(columns="step")
    assert len(series) == 1001
    assert (series - series.iloc[0]).abs().to_numpy().max() < 1e-9
    assert series["total_loss"].abs().max() < 1e-9
    assert simulation.state.stocks["stock"].tolist() == pytest.approx(stocks.tolist(), rel=1e-9)


@given(seeds, options)
def test_goods_balance_and_no_edge_is_over_capacity(seed, options):
    model = model_of(seed)
    disruptions = trouble(model, seed)
    simulation = gs.Simulation(model, options | {"steps": 400, "disruptions": disruptions})
    engine, state = simulation._runner.engine, simulation.state
    for _ in range(7):
        finished, on_the_way = state.firms["finished_stock"], engine.whole.state.transit.sum()
        stocks = state.stocks
        firms, shipments = simulation.step().firms, state.shipments
        assert np.allclose(
            firms["production"], firms["sent"] + firms["finished_stock"] - finished, rtol=1e-9, atol=1e-11
        )
        assert (firms["production"] <= firms["capacity"] * (1 + 1e-9)).all()
        assert (state.stocks["stock"] >= 0).all()
        assert shipments["value"].sum() == pytest.approx(firms["sent"].sum() + state.countries["imports"].sum())

        rate = (firms["production"] / firms["baseline_production"]).set_axis(firms["id"])[stocks["firm"]].to_numpy()
        used = np.minimum(stocks["stock"], stocks["baseline_need"] * rate)
        arrived = (state.stocks["stock"] - stocks["stock"] + used).sum() + engine.whole.state.received.sum()
        arrived += state.totals["capital_rebuilt"]
        assert shipments["value"].sum() == pytest.approx(arrived + engine.whole.state.transit.sum() - on_the_way)

        flows = state.flows
        capacity = engine.setup.economy.derived(Capacities).under(engine.effects.room)
        assert (flows["tons"][flows["status"] == "closed"] == 0).all()
        assert capacity is None or (flows["tons"] <= capacity[: len(flows)] * (1 + 1e-9)).all()
        by_route = shipments.assign(id=shipments["route"].astype(str).str.split(" > ")).explode("id")
        assert np.allclose(by_route.groupby("id")["tons"].sum().reindex(flows["id"], fill_value=0), flows["tons"])


@given(seeds, st.sampled_from(["week", "month"]), st.booleans())
def test_extra_freight_reaches_final_buyers(seed, step, spot):
    dearer = gs.EdgeDisruption(where={"name": "N1"}, cost=1.5, speed=0.8, duration=3)
    scenario = {"step": step, "behaviour": {"give_up": None, "stock_days": 60}, "markets": {"spot_share": 1 * spot}}
    summary = random_model(seed).run(scenario | {"disruptions": [dearer]}).summary
    assert summary["household_shortfall"] == summary["export_shortfall"] == 0
    assert summary["total_loss"] == pytest.approx(summary["extra_freight"], rel=1e-4)


@settings(max_examples=12)
@given(seeds, options)
def test_the_money_unit_changes_only_the_unit(seed, options):
    millions, thousands = model_of(seed), model_of(seed, scale=1024)
    scenario = options | {"steps": 12, "disruptions": trouble(millions, seed)}
    large, small = millions.run(scenario), thousands.run(scenario)
    for key in "total_loss", "extra_freight", "production_loss":
        assert small.summary[key] == pytest.approx(1024 * large.summary[key], rel=1e-6, abs=1e-6)
    assert np.allclose(small.flows()["tons"], large.flows()["tons"])


@settings(max_examples=8)
@given(seeds)
def test_daily_and_weekly_steps_take_the_same_routes(seed):
    model, closure = random_model(seed, loops=8), gs.EdgeDisruption(where={"name": "N0"})
    routes = [
        gs.Simulation(model, gs.Scenario(step=step, disruptions=[closure]))
        .step()
        .shipments[["supplier", "buyer", "route"]]
        for step in ("day", "week")
    ]
    pd.testing.assert_frame_equal(*routes)


@given(seeds, options)
def test_the_economy_returns_to_baseline(seed, options):
    model = model_of(seed)
    step = "week" if options["step"] == "day" else options["step"]
    options["behaviour"]["stock_days"] = options["behaviour"]["stock_days"] or None  # Or any ripple stops firms.
    result = model.run(options | {"step": step, "steps": 1500, "disruptions": trouble(model, seed)})
    first, last = result.timeseries.iloc[0], result.timeseries.iloc[-1]
    assert result.summary["settled"]
    assert last["production"] == pytest.approx(first["production"], rel=1e-3)
    assert last["total_loss"] < 1e-4 * first["production"]
    assert last["highest_price"] == pytest.approx(1, abs=1e-2)


@given(seeds, options)
def test_the_shares_of_an_explanation_add_up(seed, options):
    model = model_of(seed)
    result = model.run(options | {"steps": 20, "disruptions": trouble(model, seed)})
    chains = result.explain()["chains"]
    assert sum(chain["loss"] for chain in chains) == pytest.approx(result.summary["total_loss"], abs=1e-9)
