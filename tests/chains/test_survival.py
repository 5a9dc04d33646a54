"""Rankings of firms against single runs: how long we last, who recovers too late, and whose production is lost."""

import math

import numpy as np
import pandas as pd
import pytest
from chain_models import NO_BUFFERS, chain, halt, phone_maker, real_chain, sale, shortfall
from hypothesis import given, settings
from hypothesis import strategies as st
from small_models import paper_model, random_model

import graphsim as gs
from graphsim.evaluate.evaluator import Evaluator


def assert_survives_just_that_long(model, ranking, of="firms", **scenario):
    def short(row, steps):
        failure = {"type": of, "where": {"id": row.id}, "duration": steps}
        return steps > 0 and shortfall(model, scenario | {"disruptions": [failure]}) > 1e-7

    for row in ranking.itertuples():
        if math.isnan(row.days_to_survive):
            assert not short(row, 40), row.id
        else:
            steps = int(row.days_to_survive) // (1 if scenario.get("step") == "day" else 7)
            assert (short(row, steps), short(row, steps + 1)) == (False, True), row.id


@pytest.mark.parametrize("step", ["week", "day"])
def test_goods_on_their_way_put_off_the_shortage_but_cover_no_outage(step):
    sales = [sale("a", "plant", 52, product="x", lead_days=28, stock_days=14)]
    scenario = {"step": step, "behaviour": NO_BUFFERS, "steps": 200}
    model = chain([{"id": "plant", "output": 520}, {"id": "a"}], sales)
    row = model.criticality(scenario).set_index("id").loc["a"]
    assert row["days_to_survive"] == 14
    assert row["days_to_shortage"] == 14 + 28 + (7 if step == "week" else 1)


@pytest.mark.parametrize(("number", "every"), [("01", 1), ("24", 85)])
def test_real_chains(number, every):
    model = real_chain(number)
    ranking = model.criticality(where={"id": model.suppliers.firms["id"][::every].tolist()})
    assert ranking["days_to_survive"].notna().all()
    assert_survives_just_that_long(model, ranking)


@settings(max_examples=2)
@given(st.integers(0, 10_000))
def test_random_chains_with_shared_suppliers_and_second_sources(seed):
    rng = np.random.default_rng(seed)
    firms = [
        {"id": f"f{n}", "utilization": rng.uniform(0.4, 0.95), "finished_days": rng.integers(10)} for n in range(6)
    ]
    sales = [
        sale(
            f"f{n}", f"f{buyer}", 3.0**n, product=f"p{n // 2}", lead_days=rng.integers(20), stock_days=rng.integers(30)
        )
        for n in range(5)
        for buyer in set(rng.integers(n + 1, 6, 2))
    ]
    model = chain([*firms[:5], firms[5] | {"output": 1000}], sales)
    assert_survives_just_that_long(model, model.criticality())


@pytest.mark.parametrize("scenario", [{}, {"behaviour": {"adaptive_stocks": True}, "steps": 70}])
def test_a_road_has_days_to_survive(scenario):
    model = paper_model({"AB": {}, "BC": {}}, {"farm": ("A", "F", 10), "mill": ("B", "M", 40)}, [("farm", "mill", 10)])
    ranking = model.criticality(scenario, of="edges")
    assert ranking["days_to_survive"].notna().sum() == 1
    assert_survives_just_that_long(model, ranking, "edges", **scenario)


def test_parts_that_differ_only_in_price_share_their_runs(monkeypatch):
    terms = {"a": {}, "b": {}, "late": {"lead_days": 30}, "stocked": {"stock_days": 60}, "spared": {}}
    sales = [sale(name, "plant", 5 + 7 * n, product=name, **more) for n, (name, more) in enumerate(terms.items())]
    model = chain([{"id": "plant", "output": 520}, *({"id": name} for name in terms)], sales)
    scenario, calls, cost = {"protected_firms": {"where": {"id": "spared"}}}, [], Evaluator.cost
    monkeypatch.setattr(Evaluator, "cost", lambda *given: calls.append(1) or cost(*given))
    ranking = model.criticality(scenario, duration=20, jobs=1)
    assert len(calls) == len(ranking) - 1
    for row in ranking.itertuples():
        assert row.total_loss == pytest.approx(model.run(halt(row.id, 20, **scenario)).summary["total_loss"], rel=1e-3)


def test_each_firm_fails_for_its_own_recovery_time(tmp_path):
    model = gs.load(phone_maker().save(tmp_path / "store"))
    ranking = model.criticality(duration="recovery", save_as="recovery").set_index("id")
    for firm, row in ranking.iterrows():
        failure = {"type": "firms", "where": {"id": firm}, "duration_days": row["recovery_days"]}
        assert row["total_loss"] == pytest.approx(model.run({"disruptions": [failure]}).summary["total_loss"], rel=1e-3)
    late = ranking[ranking["recovery_days"] > ranking["days_to_survive"]]
    assert ranking.index[ranking["days_uncovered"] > 0].tolist() == late.index.tolist() == ["Sandfab", "Chipco"]
    found = model.query("MATCH (f:Firm)-[r:IN_RANKING]->() WHERE r.days_uncovered > 0 RETURN f.id ORDER BY r.rank")
    assert found["f.id"].tolist() == ["Sandfab", "Chipco"]
    together = model.criticality(duration="recovery", by="sector")
    assert together[["members", "recovery_days"]].iloc[0].tolist() == [5, 200]


def test_firms_without_a_recovery_time_are_named_and_left_out(caplog):
    firms = [{"id": "plant", "output": 520}, {"id": "a", "recovery_days": 0}]
    ranking = chain(firms, [sale("a", "plant", 52)]).criticality(duration="recovery")
    assert ranking[["id", "total_loss", "days_uncovered"]].to_numpy().tolist() == [["a", 0, 0]]
    assert "1 of 2 firms have no recovery_days" in caplog.text


def assert_same_production(model, ranking, ours, scenario, of="firms"):
    for row in ranking.itertuples():
        run = model.run(scenario | {"disruptions": [{"type": of, "where": {"id": row.id}, "duration": row.duration}]})
        lost = run.firms.set_index("id")["production_loss"]
        slack = 1e-4 * ranking["production_loss"].abs().max()
        assert (row.production_loss, row.loss_to) == pytest.approx((lost.sum(), lost[ours].sum()), rel=5e-3, abs=slack)


@pytest.mark.parametrize("scenario", [{}, {"steps": 30}, {"behaviour": {"adaptive_suppliers": True}}])
def test_loss_to_is_the_production_lost_at_the_selected_firms(scenario, either_way):
    model = phone_maker(second_sources={"supplier": "Other", "product": "microchip", "share": 0.2})
    ranking = model.criticality(scenario, duration=20, loss_to={"owner": "Ourselves"})
    assert ranking["loss_to"].is_monotonic_decreasing and ranking["id"][0] == "Phoneworks"
    assert_same_production(model, ranking, ["Phoneworks"], scenario)


@pytest.mark.parametrize("of", ["firms", "edges"])
def test_systemic_risk_with_pools_and_imports(of, in_parts):
    model = random_model(2, towns=4, junctions=2, loops=1)
    firms = model.suppliers.firms
    ranking = model.criticality(of=of, duration=8, rank_by="production_loss", loss_to={"sector": "SER"})
    assert ranking["production_loss"].is_monotonic_decreasing
    assert_same_production(model, ranking.head(6), firms["id"][firms["sector"] == "SER"], {}, of)
    share = ranking["production_loss"] / (firms["output"].sum() * 8 / 52)
    pd.testing.assert_series_equal(ranking["systemic_risk_share"], share, check_names=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"duration": "soon"}, "Give `recovery`, or whole steps"),
        ({"duration": ["recovery", 2]}, "a ranking of its own"),
        ({"duration": "recovery", "of": "nodes"}, "Only firms have recovery_days"),
        ({"duration": "recovery"}, "No firm to rank has recovery_days"),
        ({"loss_to": {"id": "plnt"}}, "Did you mean 'plant'"),
        ({"rank_by": "loss_to"}, "Say whose loss"),
        ({"rank_by": "production_los"}, "Did you mean 'production_loss'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gs.InputError, match=message):
        chain([{"id": "plant", "output": 520}, {"id": "a"}], [sale("a", "plant", 52)]).criticality(**options)
