"""Which days of stock hold for each firm and input."""

import csv

import pandas as pd
import pytest
from shock_models import town

import graphsim as gs
from graphsim.data import DATA_FOLDER
from graphsim.loaders.stocks import manufacturers_days

SECTORS = "sector,type,usd_per_ton\nA01,agriculture,400\nC10-C12,manufacturing,900\nC19,manufacturing,600\nK,service,\n"
TABLE = (
    "sector,A01,C10-C12,C19,K,households\nA01,0,52,0,0,520\nC10-C12,0,0,0,0,520\nC19,52,52,0,0,520\nK,0,52,0,0,520\n"
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return town(tmp_path_factory.mktemp("town"), TABLE, SECTORS)


def days(model, **behaviour):
    """Of fuel at farms, and of crops, fuel and services at the food industry. Each uses 1 a week."""
    stocks = gs.Simulation(model, {"behaviour": behaviour}).state.stocks
    return pytest.approx((7 * (stocks["stock"] - 1)).tolist())


@pytest.mark.parametrize(
    ("behaviour", "expected"),
    [
        ({}, [30, 21, 21, 90]),
        ({"stock_days": 9}, [9, 9, 9, 9]),
        ({"stock_days": {"agriculture": 5}}, [30, 5, 21, 90]),
        ({"holder_stock_days": 40}, [40, 40, 40, 90]),
        ({"holder_stock_days": {"agriculture": 40}}, [40, 21, 21, 90]),
        ({"holder_stock_days": {"C10-C12": 40}, "stock_days": {"C19": 3, "default": 9}}, [3, 40, 3, 9]),
        ({"extra_stock_days": 7}, [37, 28, 28, 97]),
    ],
)
def test_the_most_particular_setting_holds(model, behaviour, expected):
    assert days(model, **behaviour) == expected


def test_a_file_of_holders(model, tmp_path):
    path = tmp_path / "stocks.csv"
    source = {"path": path, "columns": {"sector": "holder"}}
    path.write_text("holder,days\nA01,32.2\nC10-C12,38.5\nA01,32.2\n")
    assert days(model, holder_stock_days=source) == [32.2, 38.5, 38.5, 90]
    for text, message in ("A01,1\nA01,2", "two different stocks"), ("C10-12,1", "Did you mean 'C10-C12'"):
        path.write_text(f"holder,days\n{text}\n")
        with pytest.raises(gs.InputError, match=message):
            days(model, holder_stock_days=source)


def test_a_disruptsc_folder_keeps_the_stocks_by_input(tmp_path):
    town(tmp_path, TABLE, SECTORS)
    assert days(gs.load(tmp_path, {"transport.conventions": "disruptsc"})) == [30, 15, 30, 90]


def test_industries_are_known_by_their_codes():
    assert manufacturers_days(["311FT", "324", "3361MV"]) == {"311FT": 21, "324": 12, "3361MV": 26}
    assert manufacturers_days(["D10T12", "D13T15", "D24A"]) == {
        "D10T12": 21,
        "D13T15": pytest.approx(212 / 3),
        "D24A": 60,
    }
    assert manufacturers_days(["311", "MAN"]) == manufacturers_days(["21", "22"]) == {}


def test_the_bundled_days_follow_from_their_source(shared_data):
    survey = pd.read_csv(shared_data / "events/stocks/inventory_days_us_m3_2019.csv", index_col="m3_code")
    rows = {
        row["naics"]: row for row in csv.DictReader((DATA_FOLDER / "manufacturers_stocks.csv").read_text().splitlines())
    }
    for code, row in rows.items():
        materials = float(row["materials_days_of_sales"])
        assert int(row["days"]) == min(90, round(materials / float(row["goods_share_of_sales"])))
        if len(code) == 3:
            assert materials == survey["materials_days_of_shipments"][f"{code[1:]}S"]
