"""A firm's output as a share of its baseline, and the parts of final demand."""

import pytest
from shock_models import by_step, town

import graphsim as gs

approx = pytest.approx


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return town(tmp_path_factory.mktemp("town"))


def food_made(model, hit, steps, **scenario):
    hit = {"type": "firms", "where": {"sector": "food"}} | hit
    return by_step(model, {"disruptions": [hit]} | scenario, "firms", "production", steps, sector="food")


def food_wanted(model, *hits):
    hits = [{"type": "demand", "where": {"sector": "food"}} | hit for hit in hits]
    simulation = gs.Simulation(model, {"disruptions": hits})
    simulation.step()
    markets = simulation.step().markets  # It serves the orders of the step before.
    return markets["demand"][markets["product"].str.endswith("food")].sum()


@pytest.mark.parametrize("utilization", [0.5, 0.8, 1])
def test_output_is_a_share_of_the_baseline_whatever_the_reserve(model, utilization):
    assert food_made(model, {"output": 0.7}, 2, behaviour={"utilization": utilization}) == approx([28, 28])


def test_capacity_counts_the_reserve(model):
    assert food_made(model, {"capacity": 0.7}, 1) == approx([35])


def test_output_recovers_towards_the_baseline(model):
    assert food_made(model, {"output": 0.4, "duration": 1, "recovery_steps": 2}, 3) == approx([16, 24, 32])


def test_output_and_destroyed_capital_are_two_limits_and_do_not_multiply(model):
    assert food_made(model, {"output": 0.7, "capital_destroyed": 0.2}, 1) == approx([28])
    assert food_made(model, {"output": 0.7, "capital_destroyed": 0.6}, 1) == approx([20])


def test_the_explanation_and_the_report_name_it(model, tmp_path):
    hits = [
        {"type": "firms", "name": name, "output": share, "duration": 12}
        for name, share in (("mild", 0.9), ("hard", 0.3))
    ]
    result = model.run({"disruptions": hits})
    assert result.explain()["causes"][0]["cause"] == "hard"
    assert "at 30% of normal output" in (result.save(tmp_path) / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("buyers", "wanted"),
    [("households", 30), ("government", 35), ("investment", 37.5), (["exports", "government"], 32.5)],
)
def test_each_final_buyer_is_shocked_apart(model, buyers, wanted):
    assert food_wanted(model, {"buyers": buyers, "factor": 0.5}) == approx(wanted)


def test_shocks_to_different_buyers_add_up_and_those_to_one_multiply(model):
    half = {"buyers": "households", "factor": 0.5}
    assert food_wanted(model, half, {"buyers": "government", "factor": 2}) == approx(10 + 20 + 5 + 5)
    assert food_wanted(model, half, half, {"factor": 0.5}) == approx((5 + 10 + 5 + 5) / 2)


def test_a_store_keeps_the_parts(model, tmp_path):
    assert food_wanted(gs.load(model.save(tmp_path / "store")), {"buyers": "government", "factor": 0}) == approx(30)


def test_columns_with_other_names_and_stocks_that_were_run_down(tmp_path):
    table = "sector,farms,food,Familles,Etat,FBCF,inventories\nfarms,0,520,520,0,0,0\nfood,0,0,1560,520,104,-104\n"
    model = town(tmp_path, table, roles={"final_demand": "Familles", "government": "Etat", "investment": "FBCF"})
    assert food_wanted(model, {"buyers": "government", "factor": 0}) == approx(30)
    with pytest.raises(gs.InputError, match="investment buys none of"):
        food_wanted(model, {"buyers": "investment", "factor": 0})


def test_each_region_has_its_own_parts(tmp_path):
    table = ",,N,S,N,N,S,S\n,,food,food,households,government,households,government\n"
    table += "N,food,0,0,520,0,260,260\nS,food,0,0,0,520,520,0\n"
    model = town(tmp_path, table, places="name,lon,lat,population,region\nA,10,0,1,N\nB,11,0,1,S\n", format="mrio")
    for region, wanted in ("N", 30), ("S", 35):
        assert food_wanted(model, {"where": {"region": region}, "buyers": "government", "factor": 0}) == approx(wanted)


def test_undivided_final_demand_is_not_taken_for_that_of_households(tmp_path):
    model = town(tmp_path, "sector,farms,food,final_demand,exports\nfarms,0,520,520,0\nfood,0,0,1560,520\n")
    with pytest.raises(gs.InputError, match="does not divide its final demand"):
        food_wanted(model, {"buyers": "households", "factor": 0.5})
    assert food_wanted(model, {"buyers": ["households", "government", "investment"], "factor": 0}) == approx(10)
