"""Targeted remedies in a comparison, against figures worked out by hand."""

import pytest
from chain_models import NO_BUFFERS, chain, halt, phone_maker, sale
from small_models import REFERENCE

import graphsim as gs

# Three weeks are covered. Each further one costs 10.
SCENARIO = halt("a", 13, behaviour=NO_BUFFERS | {"stock_days": 14})
STOCK = {"name": "stock", "stock": {"days": 28, "of": {"product": "chip"}, "at": {"id": "plant"}, "holding_cost": 0.2}}


@pytest.fixture(scope="module")
def model():
    sales = [sale("a", "plant", 52, product="chip"), sale("b", "plant", 104, product="screen")]
    return chain([{"id": "plant", "output": 520}, {"id": "a"}, {"id": "b"}], sales)


def compared(model, *interventions, scenario=SCENARIO, **keys):
    comparison = {"interventions": list(interventions), "together": "none", **keys}
    return model.compare(comparison, scenario, jobs=1).interventions.set_index("intervention")


def test_what_each_remedy_avoids_and_what_stock_costs(model):
    table = compared(
        model,
        STOCK,
        {"name": "other stock", "stock": {"days": 28, "of": {"supplier": "b"}}, "cost": 3},
        {"name": "source", "second_source": {"supplier": "c", "product": "chip", "share": 0.25, "utilization": 0.25}},
        {"name": "protected", "protect_firms": {"where": {"id": "a"}}},
        {"name": "wrong firm", "protect_firms": {"where": {"id": "plant"}}},
    )
    loss = table.at["baseline", "loss"]
    assert table["loss_avoided"].tolist() == pytest.approx([0, 40, 0, loss, loss, 0], abs=1e-3)
    assert table.loc["stock", ["stock_value", "holding_cost", "cost"]].tolist() == pytest.approx([4, 0.8, 0.8])
    assert table.at["other stock", "cost"] == pytest.approx(3 + 0.25 * 8)
    assert table["cost"].isna().tolist() == [True, False, False, True, True, True]


def test_stock_is_paid_for_every_year_and_adds_up_in_combinations(model):
    keys = {"return_period": 10, "years": 2, "discount_rate": 0}
    comparison = {"interventions": [STOCK, STOCK | {"name": "more"}], **keys}
    result = model.compare(comparison, SCENARIO, jobs=1)
    assert result.interventions.loc[1, ["benefit", "cost"]].tolist() == pytest.approx([8, 1.6], rel=1e-4)
    assert result.interactions.loc[0, ["benefit", "cost"]].tolist() == pytest.approx([16, 3.2], rel=1e-4)


def test_a_known_firm_as_second_source_buys_more_from_its_own_suppliers():
    model = phone_maker(second_sources={"supplier": "Glassco", "beside": "Chipco", "share": 0.5})
    output = model.suppliers.firms.set_index("id")["output"]
    assert output[["Chipco", "Glassco", "Sandfab"]].tolist() == pytest.approx([26, 130, 13 + 13 * 130 / 104])


@pytest.mark.parametrize(
    ("remedy", "message"),
    [
        ({"stock": {"days": 7, "of": {"product": "chipp"}}}, "Did you mean 'chip'"),
        ({"stock": {"days": 7, "at": {"id": "a"}}}, "no firm under `at` buys"),
        ({"second_source": {"supplier": "c"}}, "Say what it supplies"),
        ({"second_source": {"supplier": "c", "beside": "z"}}, "nothing has the id 'z'"),
        ({"protect_firms": {"where": {"id": "plnt"}}}, "Did you mean 'plant'"),
    ],
)
def test_a_remedy_that_meets_nothing_is_refused(model, remedy, message):
    with pytest.raises(gs.InputError, match=message):
        compared(model, {"name": "x", **remedy})


def test_a_second_source_needs_transactions():
    remedy = {"name": "x", "second_source": {"supplier": "c", "beside": "a"}}
    with pytest.raises(gs.InputError, match="needs `transactions`"):
        compared(gs.load(REFERENCE / "model"), remedy, scenario=REFERENCE / "cutoff.yaml")


def test_a_slip_in_a_suppliers_id_makes_no_new_firm():
    source = {"supplier": "Glasco", "beside": "Chipco"}
    with pytest.raises(gs.InputError, match="Did you mean 'Glassco'"):
        phone_maker(second_sources=source)
    assert "Glasco" in phone_maker(second_sources=source | {"utilization": 0.5}).suppliers.firms["id"].array
