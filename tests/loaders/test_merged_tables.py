"""Totals beside their parts, split economies, concordances, world tables, and codes that were saved another way."""

import zipfile

import pandas as pd
import pytest
from economies import PLACES, load, load_table, said, sales, weights

from graphsim.errors import InputError

CONSUMPTION = "Final consumption expenditure"


def outputs(economy):
    return pd.Series(sales(economy)).groupby(level=0).sum().to_dict()


@pytest.mark.parametrize(
    "names",
    [
        f"{CONSUMPTION} by households,{CONSUMPTION} by government,{CONSUMPTION},Gross fixed capital formation,"
        "Changes in inventories,Gross capital formation,Exports to EU members states,Exports",
        "P3_S14,P3_S13,P3,P51G,P52,P5,P6_B0,P6",
        "P.3_S14,P.3_S13,P.3,P.51g,P5M,P.5,P6_D0,P.6",
        "households,government,consumption,GFCF,inventories,investment,Exports of goods,exports",
    ],
)
def test_totals_beside_their_parts_count_once(tmp_path, names):
    table = f",AGR,MAN,{names}\nAGR,10,40,20,5,25,20,-5,15,4,10\nMAN,-,-,100,20,120,70,10,80,0,0\n"
    economy, findings = load_table(tmp_path, table)
    assert outputs(economy) == {"AGR": 100, "MAN": 200}
    assert "Totals stand beside their parts" in said(findings, "repair")


def test_a_known_total_beside_parts_in_another_language(tmp_path):
    table = f",AGR,MAN,Ménages,APU,{CONSUMPTION},GFCF\nAGR,10,40,20,5,25,25\nMAN,0,0,100,20,120,80\n"
    assert outputs(load_table(tmp_path, table, roles={"final_demand": ["Ménages", "APU"]})[0]) == {
        "AGR": 100,
        "MAN": 200,
    }


def test_a_total_stands_for_parts_that_are_not_all_there(tmp_path):
    table = f",AGR,MAN,{CONSUMPTION},{CONSUMPTION} by households\nAGR,10,40,50,20\nMAN,0,0,200,150\n"
    assert outputs(load_table(tmp_path, table)[0]) == {"AGR": 100, "MAN": 200}


def test_consumption_beside_government_is_that_of_households(tmp_path):
    table = ",AGR,MAN,consumption,government\nAGR,10,40,30,20\nMAN,0,0,150,50\n"
    assert outputs(load_table(tmp_path, table)[0]) == {"AGR": 100, "MAN": 200}


def test_a_nested_code_in_a_plain_table(tmp_path):
    table = ",C10-12,A01,C10,C11,households\nC10-12,0,30,0,0,70\nA01,9,0,4,5,91\nC10,0,10,0,0,20\nC11,0,20,0,0,50\n"
    assert outputs(load_table(tmp_path, table, sectors=None, isic=True)[0]) == {"A01": 100, "C10": 30, "C11": 70}


SPLIT = """\
,MEX_A01,MX1_A01,MX2_A01,USA_A01,CAN_A01,MEX_HFCE,USA_HFCE,CAN_HFCE,OUT
MEX_A01,0,0,0,0,0,0,0,0,0
MX1_A01,0,5,10,1,0,60,4,0,80
MX2_A01,0,0,0,20,2,0,15,3,40
USA_A01,0,3,12,50,0,7,400,0,472
CAN_A01,0,1,0,0,0,0,0,9,10
"""


def load_split(folder, **keys):
    return load_table(folder, SPLIT, sectors=None, countries=None, format="oecd", **keys)[0]


def test_a_split_economy_is_one_country(tmp_path):
    sold = sales(load_split(tmp_path, home="MEX"))
    assert (sold["A01", "A01"], sold["A01", "MEX"], sold["A01", "USA"], sold["USA:A01", "A01"]) == (15, 60, 40, 15)
    assert sales(load_split(tmp_path, home="USA"))["MEX:A01", "A01"] == 21


def test_regions_are_added_up(tmp_path):
    assert sales(load_split(tmp_path, home="MEX", regions={"NORTH": ["usa", "CAN"]}))["A01", "NORTH"] == 45
    with pytest.raises(InputError, match=r"no region 'USAA'.*Did you mean 'USA'"):
        load_split(tmp_path, home="MEX", regions={"NORTH": "USAA"})


def load_merged(folder, rows):
    (folder / "groups.csv").write_text(f"sector,group\n{rows}")
    table = ",01,02,MAN,households,imports\n01,1,2,30,67,50\n02,3,4,10,83,0\nMAN,5,6,7,182,0\n"
    return sales(load_table(folder, table, concordance="groups.csv")[0])


@pytest.mark.parametrize("rows", ["01,AGR\n02,AGR", "1,AGR\n2,agr\nman,MAN\nSER,SER\n1,AGR"])
def test_a_concordance_merges_sectors_after_their_imports_are_set_apart(tmp_path, rows):
    sold = load_merged(tmp_path, rows)
    assert (sold["AGR", "AGR"], sold["AGR", "MAN"], sold["ROW:AGR", "MAN"], sold["MAN", "AGR"]) == (8.5, 25, 15, 11)


@pytest.mark.parametrize(
    ("rows", "message"),
    [("01,AGR\n20,AGR", "row 3: The table has no sector 20"), ("01,AGR\n01,MAN", "rows 2, 3: .* several groups")],
)
def test_a_faulty_concordance_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        load_merged(tmp_path, rows)


def load_weights(folder, sector, column, other="MAN"):
    table = f",{sector},{other},households\n{sector},1,2,7\n{other},1,2,7\n"
    sectors = f"sector,type\n{sector},service\n{other},service\n"
    places = f"id,lon,lat,population,{column}\na,0,0,300,0\nb,1,0,100,5\n"
    return weights(load_table(folder, table, sectors=sectors, places=places, countries=None)[0])


@pytest.mark.parametrize(
    ("sector", "column"),
    [
        *[("01", column) for column in ("1", "1.0", "'01", "001", "\N{FULLWIDTH DIGIT ZERO}1")],
        *[("C10-12", column) for column in ("c10_12", "C10\N{EN DASH}12", "C10 - 12")],
        ("oil and gas", "oil_and_gas_"),
        ("oil and gas", "Oil\N{NO-BREAK SPACE}and  gas\N{ZERO WIDTH SPACE}"),
    ],
)
def test_a_weight_column_is_found_however_it_was_saved(tmp_path, sector, column):
    assert {key for key in load_weights(tmp_path, sector, column) if "MAN" not in key} == {f"b:{sector}"}


@pytest.mark.parametrize(
    ("sector", "column"),
    [("01", "X01"), ("1.10", "1.1"), ("C10-12", "C10.12"), ("10-12", "12-Oct"), ("10-12", "2025-10-12"), ("Té", "Te")],
)
def test_a_weight_column_that_a_program_rewrote_is_refused_by_name(tmp_path, sector, column):
    with pytest.raises(InputError, match=f"Did you mean '{column}'"):
        load_weights(tmp_path, sector, column)


def test_a_column_belongs_to_the_sector_of_its_very_name(tmp_path):
    assert load_weights(tmp_path, "01", "1", other="1") == {"a:01": 300, "b:01": 100, "b:1": 5}
    with pytest.raises(InputError, match="'1' could be that of any of the sectors 001, 01"):
        load_weights(tmp_path, "01", "1", other="001")


WORLD = pd.MultiIndex.from_product([["AT", "USA"], ["farms", "mills"]], names=["region", "sector"])
FLOWS = pd.DataFrame([[1.0, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16]], WORLD, WORLD)
BUYERS = pd.MultiIndex.from_product([["AT", "USA"], ["homes", "state"]], names=["region", "category"])
FINAL = pd.DataFrame(10 * FLOWS.to_numpy(), WORLD, BUYERS)


def assert_world(folder, money_unit, **io_table):
    sectors = "sector,type\nfarms,service\nmills,service\n"
    economy, _ = load(folder, io_table={"home": "AT", **io_table}, sectors=sectors, places=PLACES)
    sold = sales(economy)
    found = [sold[key] for key in [("farms", "mills"), ("farms", "AT"), ("farms", "USA"), ("USA:mills", "farms")]]
    assert (found, economy.money_unit) == (pytest.approx([2, 30, 77, 13]), money_unit)


@pytest.fixture
def pymrio():
    return pytest.importorskip("pymrio")


@pytest.mark.filterwarnings("ignore")
def test_exiobase(tmp_path, pymrio):
    unit = pd.DataFrame({"unit": "M.EUR"}, WORLD)
    pymrio.IOSystem(Z=FLOWS, Y=FINAL, unit=unit).save(tmp_path / "IOT_2011_ixi")
    assert_world(tmp_path, 1.39e6, path="IOT_2011_ixi", format="exiobase")
    pymrio.IOSystem(A=FLOWS / (11 * FLOWS.sum(axis=1)), Y=FINAL, unit=unit).save(tmp_path / "shares")
    with zipfile.ZipFile(tmp_path / "exio.zip", "w") as archive:
        for file in (tmp_path / "shares").iterdir():
            archive.write(file, f"inner/{file.name}")
    assert_world(tmp_path, 1.11e6, path="exio.zip", format="exiobase", year=2015)
    pymrio.IOSystem(Z=FLOWS, Y=FINAL, unit=unit).save(tmp_path / "pickled", table_format="pkl")
    with pytest.raises(InputError, match=r"'Z.pkl' is not read"):
        assert_world(tmp_path, 0, path="pickled", format="exiobase")


def test_eora(tmp_path, pymrio):
    def text(table):
        return pd.DataFrame(table).to_csv(sep="\t", header=False, index=False)

    parts = {"T": FLOWS, "FD": FINAL, "Q": FLOWS[:1], "QY": FINAL[:1], "VA": FLOWS[:1]}
    labels = {name: [(r, r, "kind", s) for r, s in index] for name, index in {"T": WORLD, "FD": BUYERS}.items()}
    labels |= {"Q": [("Water (m3)", "all")], "VA": [("Primary", "Wages")]}
    with zipfile.ZipFile(tmp_path / "Eora26_2015_bp.zip", "w") as archive:
        for name, table in parts.items():
            archive.writestr(f"Eora26_2015_bp_{name}.txt", text(table))
        for name, rows in labels.items():
            archive.writestr(f"labels_{name}.txt", text(rows))
    assert_world(tmp_path, 1e3, path="Eora26_2015_bp.zip", format="eora")
    with pytest.raises(InputError, match=r"no file_parameters.json"):
        assert_world(tmp_path, 0, path="Eora26_2015_bp.zip", format="exiobase")


def test_wiods_world_table(tmp_path, pymrio):
    numbers = {"farms": "c34", "mills": "c35", "homes": "c37", "state": "c39"}
    heads = [(code, code, region, numbers[code]) for region, code in [*WORLD, *BUYERS]]
    corner = ["World Input-Output Table, 2011", "current prices", "(industry-by-industry)", "(millions of US$)", "", ""]
    rows = [[text] + [None] * 12 * (at < 2) for at, text in enumerate(corner)]
    for at in range(4):
        rows[at + 2] += [None] * 3 + [head[at] for head in heads] + ["Total"]
    rows += [[*heads[at], *FLOWS.iloc[at], *FINAL.iloc[at], 0] for at in range(4)]
    rows += [["VA", "Value added", "TOT", "r64", *[1] * 9]]
    pd.DataFrame(rows).to_excel(tmp_path / "wiot11.xlsx", header=False, index=False)
    assert_world(tmp_path, 1e6, path="wiot11.xlsx", format="wiod_world")
