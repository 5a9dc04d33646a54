import numpy as np
import pytest
from economies import SECTORS, TABLE, assert_same, load_table, said, sales, weights
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsim.errors import InputError, LimitError
from graphsim.loaders.isic import isic_sector

CLEAN = {
    ("AGR", "AGR"): 10,
    ("AGR", "MAN"): 40,
    ("AGR", "HOME"): 30,
    ("AGR", "ROW"): 20,
    ("MAN", "AGR"): 20,
    ("MAN", "MAN"): 5,
    ("MAN", "HOME"): 100,
    ("MAN", "ROW"): 75,
    ("ROW:imports", "AGR"): 5,
    ("ROW:imports", "MAN"): 15,
    ("ROW:imports", "HOME"): 10,
}


def test_a_clean_table(tmp_path):
    economy, findings = load_table(tmp_path)
    assert sales(economy) == CLEAN
    assert weights(economy) == {"a:AGR": 300, "a:MAN": 300, "b:AGR": 100, "b:MAN": 100}
    assert economy.products["usd_per_ton"].tolist() == [400, 1500.5, 900]
    assert economy.products["cargo"].tolist() == ["dry_bulk", "container", "container"]
    assert economy.products["imported"].tolist() == [False, False, True]
    assert findings.items == []


@pytest.mark.parametrize("total", ["TOTAL", "OUT", "OUTPUT", "TTL_INT_FNL", "Total output", "GO"])
def test_totals_taxes_and_value_added_are_no_flows(tmp_path, total):
    table = (
        f"A title\n\n,Description,AGR,MAN,Total intermediate use,Households,Total final demand,Exports,{total}\n"
        "AGR,Farms,10,40,50,30,30,20,100\nMAN,Mills,20,5,25,100,100,75,200\nImports,,5,15,20,10,10,0,30\n"
        f"Taxes less subsidies,,1,2,3,4,4,,7\nValue added,,64,138,,,,,\n{total},,100,200,,,,,\nSource: invented\n"
    )
    economy, findings = load_table(tmp_path, table)
    assert sales(economy) == CLEAN
    assert findings.items == []


def test_a_total_is_the_flow_where_its_parts_are_not_listed(tmp_path):
    table = TABLE.replace("final_demand", "Total final demand").replace("exports", "Total exports")
    assert sales(load_table(tmp_path, table.replace("imports", "Total imports"))[0]) == CLEAN


def test_a_subtotal_beside_its_parts_is_not_counted_twice(tmp_path):
    table = ",AGR,MAN,households,government,final_demand\nAGR,1,2,3,4,7\nMAN,1,2,5,6,11\n"
    with pytest.raises(InputError, match="'final_demand' equals the sum"):
        load_table(tmp_path, table)
    assert sales(load_table(tmp_path, table, roles={"ignore": "final_demand"})[0])["MAN", "HOME"] == 11


def test_unknown_labels_are_refused_until_they_are_declared(tmp_path):
    table = TABLE.replace("final_demand", "Menages").replace("imports", "Achats") + "Salaires,9,9,,\n"
    with pytest.raises(InputError, match=r"(?s)rows 4, 5: .*'Achats', 'Salaires'.*io_table.roles.*'Menages'"):
        load_table(tmp_path, table)
    roles = {"final_demand": "Menages", "imports": "achats", "ignore": ["Salaires"]}
    assert sales(load_table(tmp_path, table, roles=roles)[0]) == CLEAN
    with pytest.raises(InputError, match=r"no row or column 'menage'.*Did you mean 'Menages'"):
        load_table(tmp_path, table, roles=roles | {"final_demand": "Menage"})


def test_a_sector_may_have_the_name_of_a_total(tmp_path):
    renamed = {"table": TABLE.replace("MAN", "OUT"), "sectors": SECTORS.replace("MAN", "OUT")}
    assert sales(load_table(tmp_path, **renamed, roles={"sectors": "OUT"})[0])["AGR", "OUT"] == 40
    assert sales(load_table(tmp_path, **renamed)[0])["AGR", "OUT"] == 40
    with pytest.raises(InputError, match=r"AGR \(60 against 40\)"):
        load_table(tmp_path, renamed["table"])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE + "AGR,1,1,1,1\n", "rows 2, 5: These rows are repeated: AGR"),
        (",AGR,AGR,final_demand\nAGR,1,1,1\n", "columns are repeated: AGR"),
        (TABLE.replace("40", "n/a"), "row 2: .*'n/a' under MAN"),
        (TABLE.replace("40", "inf"), "row 2: .*'inf' under MAN"),
        (TABLE.replace("40", '"4,000"'), "row 2: .*decimals or thousands"),
        (",AGR,MAN,final_demand\nAGR,0,5,0\nMAN,5,0,0\n", "not productive: nothing made by AGR, MAN"),
        (",AGR,MAN,final_demand\nAGR,5,0,0\nMAN,1,0,9\n", "not productive: nothing made by AGR ever"),
        (",AGR,MAN,final_demand\nAGR,0,0,0\nMAN,0,0,0\n", "No sector at home has any sales"),
        (",,H,H\n,,AGR,final_demand\nH,AGR,1,2\n", "Check `format`"),
        ("AGR\n", "too small"),
    ],
)
def test_faulty_tables_are_refused(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        load_table(tmp_path, table)


def test_final_demand_is_netted_and_what_stays_negative_is_reported(tmp_path):
    table = ",AGR,MAN,HFCE,INVNT\nAGR,10,40,30,-8\nMAN,-2,5,100,-103\nimports,5,-1,1,0\n"
    economy, findings = load_table(tmp_path, table.replace("MAN,-2,5", "MAN,60,-2"))
    assert sales(economy) == {
        ("AGR", "AGR"): 10,
        ("AGR", "MAN"): 40,
        ("AGR", "HOME"): 22,
        ("MAN", "AGR"): 60,
        ("ROW:imports", "AGR"): 5,
        ("ROW:imports", "HOME"): 1,
    }
    expected = "adds 6 in all: MAN to final demand in HOME (-3), MAN to MAN (-2), ROW:imports to MAN (-1)."
    assert expected in said(findings, "repair")
    assert "AGR (75 against 72)" in said(findings, "warning")


def test_sectors_that_do_not_sell_or_do_not_buy(tmp_path):
    table = (
        ",AGR,MAN,NIL,BUY,UP,final_demand\nAGR,0,4,0,3,1,6\nMAN,0,0,0,0,0,9\n"
        "NIL,0,0,0,0,0,0\nBUY,0,0,0,0,0,0\nUP,0,0,0,2,0,0\n"
    )
    economy, findings = load_table(tmp_path, table, sectors=SECTORS + "UP,service,\n", countries=None)
    kept = {("AGR", "MAN"): 4, ("AGR", "UP"): 1, ("MAN", "HOME"): 9}
    assert sales(economy) == kept | {("AGR", "HOME"): 6 + 3, ("UP", "HOME"): 2}
    assert set(economy.agents["sector"]) == {"AGR", "MAN", "UP", ""}
    assert "purchases count as final demand: BUY (5)." in said(findings, "repair")


@pytest.mark.parametrize("sign", ["-", ""])
def test_imports_that_are_mixed_into_the_flows(tmp_path, sign):
    # A quarter of the use of AGR is imported. MAN has an output of 10, so 30 of its exports are re-exports.
    table = f",AGR,MAN,final_demand,exports,imports\nAGR,0,8,72,50,{sign}20\nMAN,4,0,16,40,{sign}50\n"
    assert sales(load_table(tmp_path, table)[0]) == {
        ("AGR", "MAN"): 6,
        ("AGR", "HOME"): 54,
        ("AGR", "ROW"): 50,
        ("ROW:AGR", "MAN"): 2,
        ("ROW:AGR", "HOME"): 18,
        ("MAN", "ROW"): 10,
        ("ROW:MAN", "AGR"): 4,
        ("ROW:MAN", "HOME"): 16,
        ("ROW:MAN", "ROW"): 30,
    }


def test_imports_of_the_wrong_sign_or_beyond_all_use_are_reported(tmp_path):
    economy, findings = load_table(tmp_path, ",AGR,MAN,final_demand,imports\nAGR,0,0,10,2\nMAN,0,0,20,-23\n")
    assert sales(economy) == {("AGR", "HOME"): 10, ("ROW:MAN", "HOME"): 20}
    assert "AGR from ROW (-2)" in said(findings, "repair")
    assert "MAN (by 3)" in said(findings, "repair")


TWO_REGIONS = """\
,,NA,NA,NO,NO,X
,,01,final_demand,01,final_demand,exports
NA,01,1,20,3,4,5
NO,01,6,7,8,90,10
X,imports,2,0,1,0,11
"""
REGIONAL = {
    "sectors": "sector,type,usd_per_ton\n01,mining,50\nimports,imports,70\n",
    "places": "id,region,lon,lat,population\n007,NA,0,0,1\n008,NO,1,0,1\n",
    "countries": None,
    "format": "mrio",
}


def test_codes_stay_text(tmp_path):
    economy, _ = load_table(tmp_path, TWO_REGIONS, **REGIONAL)
    assert economy.table.regions == ("NA", "NO")
    assert list(weights(economy)) == ["007:01", "008:01"]
    assert sales(economy)["NA:01", "NO:01"] == 3


def test_regions_that_are_not_at_home_become_countries(tmp_path):
    economy, findings = load_table(tmp_path, TWO_REGIONS, **REGIONAL, home="NA")
    assert sales(economy) == {
        ("01", "01"): 1,
        ("01", "NA"): 20,
        ("01", "NO"): 7,
        ("01", "X"): 5,
        ("NO:01", "01"): 6,
        ("NO:01", "NA"): 7,
        ("X:imports", "01"): 2,
        ("X:imports", "X"): 11,
    }
    assert economy.agents.query("kind == 'country'")["lon"].isna().tolist() == [True, True]
    assert "row 3: Rows in regions that are not at home were left out" in said(findings, "repair")
    with pytest.raises(InputError, match=r"no sectors in the region 'SE'.*NA, NO"):
        load_table(tmp_path, TWO_REGIONS, **REGIONAL, home="SE")


def test_one_label_in_another_letter_case_is_no_new_region(tmp_path):
    table = ",,H,h,H,H\n,,AGR,man,IMP2,FD\nH,AGR,1,2,0,3\nh,MAN,4,5,0,6\nH,IMP2,0,0,0,0\n"
    cells = sales(load_table(tmp_path, table, format="mrio")[0])
    assert (cells["AGR", "MAN"], cells["MAN", "AGR"], cells["MAN", "H"]) == (2, 4, 6)


def test_merged_cells_and_a_title(tmp_path):
    merged = "Table 1\n,,NA,,NO,,X\n,,01,final_demand,01,final_demand,exports\nregion,sector\n"
    table = merged + TWO_REGIONS.split("exports\n")[1] + "Total,,9,27,12,94,26\n"
    assert_same(load_table(tmp_path, table, **REGIONAL)[0], load_table(tmp_path, TWO_REGIONS, **REGIONAL)[0])


@pytest.mark.parametrize(
    ("table", "keys"),
    [
        (",D01,HFCE,INVNT,EXPO,IMPO\nTTL_01,8,13,-1,6,-5\nTTL_INT_FNL,8,13,-1,6,-5\nVALU,13\nOUTPUT,21\n", {}),
        (",D01,HFCE,EXPO,IMPO\nDOM_01: Farms,6,9,6,0\nIMP_01: Farms,2,3,0,-5\nTXS_IMP_FNL,1,1,1,1\n", {}),
        (
            ",HOME_D01,HOME_HFCE,ROW_D01,ROW_HFCE,OUT\nHOME_D01,6,9,2,4,21\nROW_D01,2,3,50,60,115\nVA_VA_VA,13,,63\n",
            {"home": "HOME"},
        ),
        (
            "Year,Code,Description,Origin,D01,CONS_h,EXP,GO\n,,,,Farms,Households,Exports,Output\n"
            "2000,D01,Farms,Domestic,6,9,6,21\n2000,D01,Farms,Imports,2,3,0,0\n2000,VA,Value added,TOT,13,0,0,0\n"
            "2001,D01,Farms,Domestic,1,1,1,3\n",
            {"format": "wiod", "year": 2000},
        ),
    ],
    ids=["oecd total", "oecd domestic and imported", "oecd inter-country", "wiod"],
)
def test_published_formats_agree(tmp_path, table, keys):
    economy, findings = load_table(tmp_path, table, sectors=None, **{"format": "oecd"} | keys)
    expected = {("D01", "D01"): 6, ("D01", "HOME"): 9, ("D01", "ROW"): 6, ("ROW:D01", "D01"): 2, ("ROW:D01", "HOME"): 3}
    assert sales(economy) == expected
    assert economy.products["usd_per_ton"].tolist() == [418, 418]
    assert findings.items == []


def test_the_year_is_stated_or_reported(tmp_path):
    table = "Year,,AGR,final_demand\n2019,AGR,1,2\n2020,AGR,1,3\n"
    economy, findings = load_table(tmp_path, table)
    assert sales(economy)["AGR", "HOME"] == 3
    assert "2020 was taken" in said(findings, "warning")
    with pytest.raises(InputError, match=r"no year 2021.*2019, 2020"):
        load_table(tmp_path, table, year=2021)
    with pytest.raises(InputError, match="no column 'Year'"):
        load_table(tmp_path, year=2021)


@pytest.mark.parametrize(
    ("code", "kind", "value"),
    [
        *[(code, "manufacturing", 1150) for code in ("C20", "D20", "20", "C201")],
        # 1,050 Mt at 1,190 USD, 145 at 986 and 2.48 at 27,100.
        *[(code, "manufacturing", 1220) for code in ("D10T12", "C10-C12")],
        ("C31T33", "manufacturing", 7180),
        ("B05_06", "mining", 142),
        ("D302T309", "manufacturing", 34300),
        *[(code, "utility", None) for code in ("D", "D35", "E37-E39")],
        *[(code, "service", None) for code in ("R_S", "T", "B09")],
        *[(code, None, None) for code in ("C01T05", "AGR", "04")],
    ],
)
def test_isic_codes(code, kind, value):
    assert (isic_sector(code).get("type"), isic_sector(code).get("usd_per_ton")) == (kind, value)


def test_a_sector_table_overrides_single_cells_of_the_bundled_one(tmp_path):
    table = ",A01,C19,F,final_demand\nA01,0,0,0,1\nC19,0,0,0,1\nF,0,0,0,1\n"
    sectors = "sector,type,usd_per_ton\nA01,,77\nC19,mining,\n"
    products = load_table(tmp_path, table, sectors=sectors, isic=True)[0].products
    assert products["type"].tolist() == ["agriculture", "mining", "construction"]
    assert products["cargo"].tolist()[:2] == ["dry_bulk", "dry_bulk"]
    np.testing.assert_array_equal(products["usd_per_ton"], [77, 553, np.nan])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",400", ",", "row 2: These sectors ship goods but have no usd_per_ton: AGR"),
        (",400", ",0", "row 2: These sectors ship goods but have no usd_per_ton: AGR"),
        (",400", ",inf", "row 2: .*'inf'"),
        (",400", ",-4", "row 2: .*below 0"),
        ("AGR", "AGRI", "have no type: AGR.*Did you mean 'AGRI'"),
        (",400", ",0.0004", "row 2: .*below 0.01. Give it in USD a ton"),
        (",400", ",1e13", "row 2: .*above 1e"),
        ("agriculture", "agricultural", "row 2: Unknown type: agricultural.*Did you mean 'agriculture'"),
        ("IMP", "MAN", "rows 3, 4: The sector is repeated: MAN"),
    ],
)
def test_faulty_sector_tables_are_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_table(tmp_path, sectors=SECTORS.replace(old, new))


def test_types_and_the_default_for_imports(tmp_path):
    economy, findings = load_table(tmp_path, sectors="sector,type,usd_per_ton\nAGR,Services,5\nMAN,Goods,9\n")
    np.testing.assert_array_equal(economy.products["usd_per_ton"], [np.nan, 9, 2000])
    assert "Imports have no usd_per_ton, and were given 2,000" in said(findings, "warning")


def test_the_rest_of_the_world_is_split_by_shares(tmp_path):
    countries = "country,lon,lat,import_share\nE,1,0,0.8\nW,-1,0,0.2\n"
    cells = sales(load_table(tmp_path, countries=countries)[0])
    assert (cells["E:imports", "MAN"], cells["W:imports", "MAN"]) == (12, 3)
    assert cells["MAN", "E"] == cells["MAN", "W"] == 37.5
    assert sum(cells.values()) == sum(CLEAN.values())


def test_a_partner_that_has_no_place_is_refused(tmp_path):
    with pytest.raises(InputError, match="countries that are not here: NO"):
        load_table(tmp_path, TWO_REGIONS, **REGIONAL | {"countries": "country,lon,lat\nX,0,0\n"}, home="NA")


@pytest.mark.parametrize(("limit", "size"), [("TABLE_CELLS", 19), ("LINKS", 17)])
def test_limits(tmp_path, monkeypatch, limit, size):
    monkeypatch.setenv(f"GRAPHSIM_MAX_{limit}", str(size))
    with pytest.raises(LimitError, match=f"GRAPHSIM_MAX_{limit}"):
        load_table(tmp_path)
    monkeypatch.setenv(f"GRAPHSIM_MAX_{limit}", str(size + 1))
    assert sales(load_table(tmp_path)[0]) == CLEAN


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_the_order_of_rows_and_columns_changes_no_bit(tmp_path_factory, seed):
    folder, random = tmp_path_factory.mktemp("order"), np.random.default_rng(seed)
    rows = [f"{region}_{code}" for region in "ABC" for code in ("C10", "C20", "F")]
    columns = rows + [f"{region}_{use}" for region in "ABC" for use in ("HFCE", "GFCF", "INVNT")]
    values = random.uniform(-0.1, 1, (len(rows), len(columns)))
    towns = [f"{'xy'[n % 2]},{'AB'[n // 6]},{n % 3},{n % 2},{random.random()}" for n in range(12)] + ["x,A,0,0,2"]

    def read(down, across, order):
        lines = [",".join(["", *np.array(columns)[across]])]
        lines += [",".join([rows[row], *map(str, values[row, across])]) for row in down]
        places = "\n".join(["name,region,lon,lat,population", *np.array(towns)[order]]), {"merge_km": 150}
        keys = {"format": "oecd", "home": ["A", "B"], "sectors": None, "countries": None}
        return load_table(folder, "\n".join(lines), places=places, **keys)[0]

    sizes = len(rows), len(columns), len(towns)
    assert_same(read(*map(np.arange, sizes)), read(*map(random.permutation, sizes)))
