"""Observed transactions and origin-destination flows."""

import numpy as np
import pytest
from economies import COUNTRIES, PLACES, SECTORS, assert_same, links, load, said
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsim.errors import InputError

FIRMS = "id,sector,lon,lat,output\nfarm,AGR,0,0,\nmill,MAN,1,0,100\n"
TRADES = "supplier,buyer,value\nfarm,mill,40\nROW,farm,5\nmill,ROW,30\n"
FLOWS = "origin,destination,tons\na,b,1000\nb,a,500\n"


def observed(folder, firms=FIRMS, trades=TRADES):
    return load(folder, firms=firms, transactions=trades, sectors=SECTORS, countries=COUNTRIES)


def test_output_that_no_listed_buyer_takes_is_final_demand_at_the_firm(tmp_path):
    economy, findings = observed(tmp_path)
    expected = {("farm", "mill"): 40, ("ROW", "farm"): 5, ("mill", "ROW"): 30, ("mill", "1,0:households"): 70}
    assert links(economy) == expected
    sold = economy.links.sort_values("seller")["product"]
    assert economy.products["id"][sold].tolist() == ["AGR", "MAN", "MAN", "ROW:imports"]
    assert findings.items == []


def test_a_firms_own_type_is_kept_beside_ours(tmp_path):
    economy, _ = observed(tmp_path, "id,sector,lon,lat,type\nfarm,AGR,0,0,ranch\nmill,MAN,1,0,refinery\n")
    assert economy.agents["source_type"].tolist()[:2] == ["ranch", "refinery"]


def test_repairs_to_transactions_are_reported_with_their_size(tmp_path):
    firms = FIRMS.replace("100", "20") + "shop,MAN,2,0,\nidle,MAN,3,0,\n"
    economy, findings = observed(tmp_path, firms, TRADES + "farm,mill,-4\nmill,shop,8\nmill,farm,-3\n")
    assert links(economy) == {
        ("farm", "mill"): 36,
        ("ROW", "farm"): 5,
        ("mill", "ROW"): 30,
        ("mill", "shop"): 8,
        ("shop", "2,0:households"): 8,
    }
    for repair in "6 rows make 5 links", "mill to farm (-3)", "by: mill (18)", "households: shop (8)", "out: idle":
        assert repair in said(findings, "repair")


@pytest.mark.parametrize(
    ("firms", "trades", "message"),
    [
        (FIRMS, TRADES + "farms,mill,1\nfarms,ROW,1\n", "rows 5, 6: Unknown supplier: farms.*Did you mean 'farm'"),
        (FIRMS + "farm,AGR,0,0,1\n", TRADES + "farm,mill,x\n", "(?s)The id is repeated: farm.*row 5: .*'x'"),
        (FIRMS.replace("100", ""), "supplier,buyer,value\nfarm,mill,1\nmill,farm,1\n", "not productive"),
        (FIRMS + "ROW,AGR,0,0,1\n", TRADES, "more than one firm, household or country: ROW"),
    ],
)
def test_faulty_transactions_are_refused(tmp_path, firms, trades, message):
    with pytest.raises(InputError, match=message):
        observed(tmp_path, firms, trades)


def test_flows_without_values_stay_in_tons(tmp_path):
    economy, _ = load(tmp_path, flows=FLOWS + "a,a,0\n", places=PLACES)
    assert links(economy) == {("a:source", "b:households"): 1000, ("b:source", "a:households"): 500}
    assert economy.yardstick.name == "tons"
    assert economy.products[["usd_per_ton", "imported"]].to_numpy().tolist() == [[1e6, True]]


def test_a_value_per_ton_comes_from_the_row_the_sector_or_the_setting(tmp_path):
    flows = "origin,destination,tons,sector,usd_per_ton\na,b,10,AGR,\nb,a,10,AGR,100\nb,b,10,X,\n", {"usd_per_ton": 7}
    economy, _ = load(tmp_path, flows=flows, places=PLACES, sectors=SECTORS + "X,mining,\n", money_unit=1)
    assert economy.yardstick.name == "money"
    sold = zip(economy.products["id"][economy.links["product"]], economy.links["value"], strict=True)
    assert dict(sold) == {"AGR@400": 4000, "AGR@100": 1000, "X": 70}


def test_flows_follow_merged_places(tmp_path):
    places = PLACES + "c,0.001,0,1\n", {"merge_km": 5}
    assert links(load(tmp_path, flows=FLOWS + "c,b,7\n", places=places)[0])["a:source", "b:households"] == 1007


@pytest.mark.parametrize(
    ("flows", "message"),
    [
        (FLOWS + "a,z,1\n", "row 4: Unknown destination: z"),
        (FLOWS + "a,a,-1\n", "row 4: .*below 0"),
        (FLOWS + "Total,,1500\n", "row 4: Column 'destination' is empty"),
        ("origin,destination,tons,usd_per_ton\na,b,1,5\nb,a,1,\n", "row 3: These flows have no usd_per_ton"),
        ("origin,destination,tons\na,b,0\n", "No flow has any tons"),
        ("from,to,tons\na,b,1\n", "(?s)no column 'origin'.*no column 'destination'"),
    ],
)
def test_faulty_flows_are_refused(tmp_path, flows, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, flows=flows, places=PLACES)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.booleans())
def test_the_order_of_rows_changes_no_bit(tmp_path_factory, seed, freight):
    folder, random = tmp_path_factory.mktemp("order"), np.random.default_rng(seed)
    sites = [f"f{n},{'AGR' if n % 2 else 'MAN'},{n % 2 + n * 1e-7},0,99" for n in range(4)]
    pairs = [f"f{a},f{b},{random.random()}" for a, b in random.integers(4, size=(30, 2))]

    def read(sites, pairs):
        located = "\n".join(["id,sector,lon,lat,output", *sites])
        if freight:
            return load(folder, places=located, flows="\n".join(["origin,destination,tons", *pairs]))[0]
        return observed(folder, located, "\n".join(["supplier,buyer,value", *pairs]))[0]

    assert_same(read(sites, pairs), read(random.permutation(sites), random.permutation(pairs)))
