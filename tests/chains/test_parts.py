"""What transactions and firms state, against losses worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from chain_models import NO_BUFFERS, chain, halt, phone_maker, real_chain, sale, shortfall

import graphsim as gs

BARE = NO_BUFFERS | {"stock_days": 14}
PLANT = {"id": "plant", "output": 520}


def lost(model, firm, steps=10, **behaviour):
    """With 14 days of stock beside this week's, three weeks are covered. Each further one costs 10."""
    return shortfall(model, halt(firm, steps, behaviour=BARE | behaviour))


def test_a_supplier_of_the_buyers_own_sector_can_stop_it():
    def loss(code):
        firms = [{"id": "gears", "sector": code}, {"id": "cars", "sector": "C29", "output": 1000}]
        return chain(firms, [sale("gears", "cars", 400)]).run(halt("gears", 26)).summary["total_loss"]

    assert loss("C29") == pytest.approx(loss("C28")) and loss("C29") > 200


def test_what_a_firm_buys_from_itself_cannot_stop_it():
    model = chain([PLANT], [sale("plant", "plant", 52, product="steam", critical="yes")])
    barred = {"behaviour": BARE, "disruptions": [{"type": "links", "where": {"product": "steam"}, "duration": 20}]}
    assert shortfall(model, barred) == 0


@pytest.mark.parametrize("sector", [{"sector": "C26"}, {}])
def test_a_named_product_is_its_own_input_and_critical_however_cheap(sector):
    firms = [PLANT, {"id": "chips"} | sector, {"id": "screens"} | sector]
    sales = [sale("chips", "plant", 1, product="chip"), sale("screens", "plant", 200, product="screen")]
    model = chain(firms, sales)
    assert lost(model, "chips") == pytest.approx(lost(model, "screens")) == pytest.approx(80, abs=10)
    assert shortfall(model, halt("chips", 10, behaviour=BARE, markets={"spot_share": 1})) == lost(model, "chips")


def test_firms_with_no_sector_do_not_stand_in_for_each_other():
    model = chain([PLANT, {"id": "a"}, {"id": "b"}], [sale("a", "plant", 10), sale("b", "plant", 200)])
    assert lost(model, "a") == pytest.approx(lost(model, "b")) != 0


@pytest.mark.parametrize(("word", "share"), [("no", 0), (False, 0), ("0.5", 0.5), ("Yes", 1), (None, 1)])
def test_a_row_says_whether_it_is_critical(word, share):
    model = chain([PLANT, {"id": "a"}], [sale("a", "plant", 52, product="x", critical=word)])
    production = model.run(halt("a", 10, behaviour=BARE)).timeseries["production"]
    assert production[9] == pytest.approx(10 * (1 - share))


@pytest.mark.parametrize(("rating", "value"), [(1, 1), (0, 200)])
def test_the_table_of_ratings_holds_within_a_sector(tmp_path, rating, value):
    (tmp_path / "rated.csv").write_text(f"input,buyer,criticality\nC29,C29,{rating}\n")
    model = chain([PLANT | {"sector": "C29"}, {"id": "a", "sector": "C29"}], [sale("a", "plant", value)])
    assert (lost(model, "a", input_criticality=tmp_path / "rated.csv") > 0) == bool(rating) != (lost(model, "a") > 0)


def test_stated_stock_and_lead_put_off_the_shortage():
    def first_short(firm=(), **terms):
        model = chain([PLANT, {"id": "a", **dict(firm)}], [sale("a", "plant", 52, product="x", **terms)])
        series = model.run(halt("a", 30, behaviour=BARE)).timeseries
        return series["step"][series["household_shortfall"] > 0].min()

    assert first_short() == 4
    assert first_short(stock_days=42) == 8
    assert first_short(lead_days=21) == 7
    assert first_short({"finished_days": 35}) == 9


@pytest.mark.parametrize(("utilization", "weekly"), [(0.25, 10), (0.5, 5), (1, 2.5)])
def test_suppliers_of_one_product_back_each_other_up(utilization, weekly):
    firms = [PLANT, {"id": "a", "sector": "x"}, {"id": "b", "sector": "y", "utilization": utilization}]
    model = chain(firms, [sale("a", "plant", 39, product="chip"), sale("b", "plant", 13, product="Chip")])
    series = model.run(halt("a", 40, behaviour=BARE)).timeseries
    assert 10 - series["household_shortfall"][38] == pytest.approx(weekly, rel=1e-3)
    assert model.query("MATCH (:Firm)-[s:SUPPLIES]->(:Firm) RETURN s.share AS x ORDER BY x")["x"].tolist() == [
        0.25,
        0.75,
    ]


def test_a_large_chain_is_stepped_in_parts_with_the_same_result(monkeypatch):
    model = phone_maker(second_sources={"supplier": "Other", "product": "microchip", "share": 0.3})
    whole = model.run(halt("Sandfab", 30)).summary["total_loss"]
    monkeypatch.setattr("graphsim.engine.state.FEWEST_LINKS", 0)
    monkeypatch.setattr("graphsim.engine.state.LARGEST_PART", 2)
    assert model.run(halt("Sandfab", 30)).summary["total_loss"] == pytest.approx(whole) != 0


FIRMS = "id,output,utilization,staff,code,grade\nplant,520,80%,9,01,1.1\na,,,55,02,1.10\n"
SALES = "supplier,buyer,value,product,lead_days,contract,price\na,plant,20,x,9,K1,2.5\na,plant,30,y,55,K2,10\n"


def from_files(folder, firms=FIRMS, sales=SALES):
    (folder / "firms.csv").write_text(firms)
    (folder / "sales.csv").write_text(sales)
    return gs.load({"economy": {"firms": folder / "firms.csv", "transactions": folder / "sales.csv"}})


def test_own_columns_are_kept_and_reported_and_numbers_stay_numbers(tmp_path):
    model = from_files(tmp_path)
    assert [finding.message.rpartition(": ")[2] for finding in model.findings] == [
        "staff, code, grade.",
        "contract, price.",
    ]
    for one in model, gs.load(model.save(tmp_path / "store")):
        firms = one.query("MATCH (f:Firm) RETURN f.staff, f.code, f.grade, f.utilization ORDER BY f.staff")
        assert firms.iloc[0].tolist() == [9, "01", "1.1", 0.8]
        links = one.query("MATCH ()-[s:SUPPLIES]->() RETURN max(s.lead_days), max(s.price), min(s.contract)")
        assert links.iloc[0].tolist() == [55, 10, "K1"]
        assert shortfall(one, {"disruptions": [{"type": "links", "where": {"contract": "K2"}, "duration": 30}]}) > 0
        assert one._built.fingerprint == model._built.fingerprint
    assert from_files(tmp_path, sales=SALES.replace("55", "56"))._built.fingerprint != model._built.fingerprint
    assert "K2" in model.export(tmp_path / "graphs")[0].read_text()


def test_rows_for_one_product_add_up_in_any_order():
    rows = [
        sale("a", "plant", 10, product="x", lead_days=4, note="p"),
        sale("a", "plant", 30, product="x", lead_days=8, note="q"),
    ]
    for order in rows, rows[::-1]:
        link = chain([PLANT, {"id": "a"}], order).suppliers.trade.iloc[0]
        assert (link["value"], link["lead_days"], pd.isna(link["note"])) == (40, 7, True)


@pytest.mark.parametrize(
    ("firms", "sales", "message"),
    [
        (FIRMS.replace("80%", "80"), SALES, "row 2: Column 'utilization' holds '80', which is above 1"),
        (FIRMS, SALES.replace(",55,", ",-5,"), "row 3: Column 'lead_days'"),
        (FIRMS, SALES.replace("contract", "critical"), "rows 2, 3: Column 'critical' holds k1"),
        (FIRMS, SALES.replace("lead_days", "lead_day"), "Did you mean 'lead_day'"),
        (
            FIRMS,
            "supplier,buyer,value,product,critical\na,plant,1,x,1\na,plant,2,x,0\n",
            "rows 2, 3: These rows are one input",
        ),
    ],
)
def test_bad_terms_are_refused(tmp_path, firms, sales, message):
    with pytest.raises(gs.InputError, match=message):
        from_files(tmp_path, firms, sales)


@pytest.mark.parametrize(("number", "stages"), [("01", 8), ("24", 334), ("38", 2025)])
def test_real_chains_load_as_they_are(number, stages):
    model = real_chain(number)
    assert len(model.suppliers.firms) == stages
    assert np.allclose(model.run({"steps": 3}).timeseries["total_loss"], 0)


def test_a_cheap_part_of_every_product_stops_them_all():
    firms = real_chain("01").run(halt("Part_0002", 26)).firms.set_index("id")
    assert firms["lowest_output_share"][["Retail_0001", "Retail_0002", "Retail_0003"]].max() == pytest.approx(0)


def test_a_part_that_costs_nothing_can_stop_its_buyer_and_rounding_is_no_sale():
    firms = [PLANT, {"id": "a", "output": 0}, {"id": "b", "output": 100.001}]
    model = chain(firms, [sale("a", "plant", 0, product="x"), sale("b", "plant", 100, product="y")])
    assert lost(model, "a") == pytest.approx(lost(model, "b")) != 0
    assert len(model.suppliers.households) == 1


def test_a_firm_answers_to_the_users_own_kind():
    model = chain([PLANT | {"kind": "Works"}, {"id": "a", "kind": "Part"}], [sale("a", "plant", 52, product="x")])
    by_kind = {"behaviour": BARE, "disruptions": [{"type": "firms", "where": {"kind": "Part"}, "duration": 10}]}
    assert shortfall(model, by_kind) == lost(model, "a") != 0


def test_a_cap_on_output_goes_by_the_firms_own_utilization():
    model = chain([PLANT | {"utilization": 0.5}, {"id": "a"}], [sale("a", "plant", 52)])
    capped = {"type": "firms", "where": {"id": "plant"}, "output": 0.6, "duration": 3}
    assert model.run({"disruptions": [capped]}).firms.set_index("id").at[
        "plant", "lowest_output_share"
    ] == pytest.approx(0.6)


@pytest.mark.parametrize("harm", [{"duration": 30}, {"capital_destroyed": {"money": 110}, "duration": 30}])
def test_a_protected_firm_is_spared(harm):
    scenario = {"disruptions": [{"type": "firms", "where": {"id": "Sandfab"}, **harm}]}
    model = phone_maker()
    assert model.run(scenario).summary["total_loss"] > 0
    assert model.run(scenario | {"protected_firms": {"where": {"id": "Sandfab"}}}).summary["total_loss"] == 0


@pytest.mark.parametrize(("cell", "most"), [("n/a", 55), ("about 9", "about 9"), ('"1,200"', "7")])
def test_a_gap_leaves_a_column_numeric_and_a_spoilt_one_is_reported(tmp_path, cell, most):
    model = from_files(
        tmp_path, f"id,output,staff\nplant,520,{cell}\na,,55\nb,1,7\n", "supplier,buyer,value\na,plant,5\n"
    )
    assert model.suppliers.firms["staff"].max() == most
    assert any("kept as text" in finding.message for finding in model.findings) == isinstance(most, str)
