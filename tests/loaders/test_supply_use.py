"""Supply and use tables, against cases worked by hand."""

import json

import numpy as np
import openpyxl
import pytest
from economies import load, said, sales
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsim.errors import InputError, LimitError
from graphsim.findings import Findings
from graphsim.loaders.io_tables.accounts import table_accounts
from graphsim.loaders.io_tables.recognise import recognise_table
from graphsim.loaders.io_tables.supply_use import SupplyUse, industry_table

PLACES = "id,lon,lat,population\na,0,0,1\n"
SECTORS = "sector,type,usd_per_ton\nA01,agriculture,400\nC10,manufacturing,900\nG46,trade,\n"
SUPPLY = """\
,A01,C10,G46,Total output,Imports,Trade margins,Taxes less subsidies
A01,80,20,0,100,0,25,0
C10,0,150,0,150,50,0,15
G46,0,0,45,45,0,-25,0
Total,80,170,45,295,50,0,15
"""
USE = """\
,A01,C10,G46,Households,Exports,Total use
A01,0,100,0,25,0,125
C10,22,0,11,132,50,215
G46,0,0,0,20,0,20
Value added,58,70,34,,,
"""
# A fifth of what buyers pay for A01 is margin, and C10 makes a fifth of it. An eleventh of what C10 costs at home is
# tax, and of the 150 that are left, a third is imported.
WORKED = {
    ("A01", "C10"): 64,
    ("A01", "HOME"): 16,
    ("C10", "A01"): 40 / 3,
    ("C10", "C10"): 16,
    ("C10", "G46"): 20 / 3,
    ("C10", "HOME"): 84,
    ("C10", "ROW"): 50,
    ("G46", "C10"): 20,
    ("G46", "HOME"): 25,
    ("ROW:C10", "A01"): 20 / 3,
    ("ROW:C10", "G46"): 10 / 3,
    ("ROW:C10", "HOME"): 40,
}


def load_pair(folder, use=USE, supply=SUPPLY, sectors=SECTORS, **keys):
    (folder / "supply.csv").write_text(supply, encoding="utf-8")
    io_table = (use, {"format": "supply_use", "supply": "supply.csv", **keys})
    return load(folder, io_table=io_table, places=PLACES, sectors=sectors)


def turned(text):
    return "\n".join(map(",".join, zip(*(line.split(",") for line in text.splitlines()), strict=True)))


def test_purchasers_prices_become_an_industry_table_at_basic_prices(tmp_path):
    economy, findings = load_pair(tmp_path)
    assert sales(economy) == pytest.approx(WORKED)
    assert "15 of net taxes were left out, and 25 of margins" in said(findings, "repair")


def test_a_use_table_at_basic_prices_is_not_converted_again(tmp_path):
    use = ",A01,C10,G46,Households,Exports\nA01,0,80,0,20,0\nC10,20,0,10,120,50\nG46,0,20,0,25,0\n"
    assert sales(load_pair(tmp_path, use)[0]) == pytest.approx(WORKED)


def test_a_make_table_is_told_by_the_balance_where_its_labels_are_alike(tmp_path):
    use = ",A01,C10,G46,Households,Exports,Imports\nA01,0,80,0,20,0,0\nC10,20,0,10,120,50,-50\nG46,0,20,0,25,0,0\n"
    make = ",A01,C10,G46\nA01,80,0,0\nC10,20,150,0\nG46,0,0,45\n"
    for supply in make, turned(make):
        assert sales(load_pair(tmp_path, use, supply)[0]) == pytest.approx(WORKED)


def test_tables_as_people_save_them(tmp_path):
    use = "Use, 2020\n\n" + USE.replace(",", ";").replace(";0;", ";-;").replace("\nC10", "\n c10 ") + "\nSource: none\n"
    assert {(a.upper(), b): v for (a, b), v in sales(load_pair(tmp_path, use)[0]).items()} == pytest.approx(WORKED)


def test_labels_in_another_language_are_declared(tmp_path):
    supply = SUPPLY.replace("Trade margins", "Marges").replace("Taxes less subsidies", "Impôts")
    with pytest.raises(InputError, match="'Marges', 'Impôts'"):
        load_pair(tmp_path, supply=supply)
    roles = {"margins": "Marges", "taxes": "Impôts"}
    assert sales(load_pair(tmp_path, supply=supply, roles=roles)[0]) == pytest.approx(WORKED)


@pytest.mark.parametrize(
    ("use", "keys", "message"),
    [
        (USE.replace(",132,", ",32,"), {}, r"Supply and use differ.*C10 \(215 against 115\)"),
        (USE.replace(",132,", ",n/a,"), {}, "row 3: The cell of C10 under Households holds no number"),
        (USE.replace("\nG46", "\nG64"), {}, "not in both tables.*'G64'"),
        (USE + "A01,0,100,0,25,0,125\n", {}, "rows 2, 6: Some rows have no label, or that of another: 'A01'"),
        (USE, {"year": 2020}, "state no year"),
        (USE, {"format": "table"}, "supply would have no effect with table"),
    ],
)
def test_faulty_pairs_are_refused(tmp_path, use, keys, message):
    with pytest.raises(InputError, match=message):
        load_pair(tmp_path, use, **keys)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(2, 5))
def test_every_industry_sells_its_output_and_all_imports_are_bought(seed, products, industries):
    random = np.random.default_rng(seed)
    output = random.uniform(50, 100, (products, industries)) * (random.random((products, industries)) < 0.7)
    output[0] += 200
    imports = random.uniform(1, 100, products)
    margins = np.r_[0, random.uniform(0, 5, products - 1)]
    margins[0] = -margins.sum()
    taxes = imports * random.uniform(-0.1, 0.3, products)
    shares = random.uniform(-0.2, 1, (products, industries + 2))
    shares[:, -2] += 2
    uses = shares / shares.sum(axis=1, keepdims=True) * (output.sum(axis=1) + imports + margins + taxes)[:, None]
    tables = SupplyUse(
        products=[f"p{at}" for at in range(products)],
        industries=[f"i{at}" for at in range(industries)],
        output=output,
        imports=imports,
        margins=margins[:, None],
        taxes=taxes,
        intermediate=uses[:, :-2],
        final_demand=uses[:, -2],
        exports=uses[:, -1],
        file="",
    )
    matrix = industry_table(tables, "HOME", Findings())
    assert matrix.values.min() >= 0
    sold = table_accounts(matrix, (), Findings()).sales.sum(axis=1)
    assert sold[:industries] == pytest.approx(output.sum(axis=0))
    assert sold[industries:].sum() == pytest.approx(imports.sum())


RANGES = {
    "output": "Oferta!C4:F6",
    "industry_codes": 2,
    "industries": "?[0-9]*",
    "imports": "G",
    "margins": "H",
    "taxes": "I",
    "subsidies": "J",
    "intermediate": "'Uso final'!B3:D5",
    "final_demand": "E:F",
    "exports": "G3:G5",
}


def load_workbook(folder, **changes):
    book = openpyxl.Workbook()
    sheets = {
        "Oferta": [
            ["Cuadro 1"],
            [None, None, "A01\nCampo", "C10\nAlimentos", "de ello: leche", "G46 "],
            [],
            ["p1", "Grano", 80, 20, 5, 0, 0, 25, 0, 0],
            ["p2", "Pan", 0, 150, 70, 0, 50, 0, 18, 3],
            ["p3", "Comercio", "-", 0, 0, 45, 0, -25, 0, 0],
        ],
        "Uso final": [
            [None, "G46", "A01", "C10"],
            [],
            ["p1", 0, 0, 100, 30, -5, 0],
            ["p2", 11, 22, 0, 100, 32, 50],
            ["p3", 0, 0, 0, 20, 0, 0],
        ],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    io_table = {"path": "book.xlsx", "format": "supply_use", "ranges": RANGES | changes}
    return load(folder, io_table=io_table, places=PLACES, sectors=SECTORS)


def test_a_workbook_in_its_own_layout(tmp_path):
    assert sales(load_workbook(tmp_path)[0]) == pytest.approx(WORKED)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"industries": "*"}, "no column for de ello: leche"),
        ({"industry_codes": 3}, "no industry's code in row 3"),
        ({"imports": "B"}, r"`imports` has cells that hold no number: B4 \('Grano'\)"),
        ({"imports": "ZZZ"}, "beyond the sheet, which ends at J6"),
        ({"exports": "G3:G4"}, "has 2 rows, and `intermediate` has 3"),
        ({"exports": []}, "Supply and use differ"),
        ({"output": "Oferta!C:F"}, "has no rows"),
        ({"output": "Oferta!F6:C4"}, "is no range"),
        ({"output": "Ofreta!C4:F6"}, "no sheet 'Ofreta'"),
    ],
)
def test_faulty_ranges_are_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_workbook(tmp_path, **changes)


def observations(cells, dimensions, countries=("NL",), years=(2019,), unit="MIO_EUR"):
    """Eurostat's SDMX-CSV of `{origin: table}`."""
    lines = [f"DATAFLOW,unit,stk_flow,{dimensions},geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG"]
    for origin, text in cells.items():
        header, *rows = (line.split(",") for line in text.splitlines())
        lines += [
            f"ESTAT,{unit},{origin},{column},{row[0]},{country},{year},{value},"
            for row in rows
            for column, value in zip(header[1:], row[1:], strict=True)
            for country in countries
            for year in years
        ]
    return "\n".join(lines) + "\n"


def json_stat(text, dimensions):
    header, *rows = (line.split(",") for line in text.splitlines())
    codes = dict(zip(dimensions, [[row[0] for row in rows], header[1:]], strict=True))
    codes |= {"unit": ["MIO_EUR"], "geo": ["NL"], "time": ["2019"]}
    return json.dumps(
        {
            "id": list(codes),
            "size": [len(index) for index in codes.values()],
            "dimension": {name: {"category": {"index": index}} for name, index in codes.items()},
            "value": [float(cell) if cell else None for row in rows for cell in row[1:]],
        }
    )


CODED_SUPPLY = """\
,A01,C10,G46,TOTAL,P7,P7_B0,OTTM,D21X31
CPA_A01,80,20,0,100,0,0,25,0
CPA_C10,0,150,0,150,50,30,0,15
CPA_G46,0,0,45,45,0,0,-25,0
P11,80,170,45,295,,,,
"""
CODED_USE = """\
,A01,C10,G46,P3,P3_S14,P3_S13,P5,P51G,P6,P6_B0,TFU
CPA_A01,0,100,0,30,30,0,-5,0,0,0,25
CPA_C10,22,0,11,100,90,10,32,32,50,20,182
CPA_G46,0,0,0,20,20,0,0,0,0,0,20
B1G,58,70,34,,,,,,,,
"""
DUTCH = {(seller, buyer.replace("HOME", "NL")): value for (seller, buyer), value in WORKED.items()}


def load_eurostat(folder, use_is=(), supply_is=(), **keys):
    use = observations({"TOTAL": CODED_USE}, "ind_use,prd_ava", **dict(use_is))
    supply = observations({"TOTAL": CODED_SUPPLY}, "ind_impv,prd_amo", **dict(supply_is or use_is))
    return load_pair(folder, use, supply, sectors=None, **keys)[0]


def test_eurostats_csv_and_json_stat(tmp_path):
    economy = load_eurostat(tmp_path)
    assert (sales(economy), economy.money_unit) == (pytest.approx(DUTCH), 1.12e6)
    (tmp_path / "u.json").write_text(json_stat(CODED_USE, ["prd_ava", "ind_use"]))
    (tmp_path / "s.json").write_text(json_stat(CODED_SUPPLY, ["prd_amo", "ind_impv"]))
    io_table = {"path": "u.json", "supply": "s.json", "format": "supply_use"}
    assert sales(load(tmp_path, io_table=io_table, places=PLACES)[0]) == sales(economy)
    kinds = [recognise_table(tmp_path / name) for name in ("u.json", "s.json", "io_table.csv", "places.csv")]
    assert kinds == ["use", "supply", "use", None]


@pytest.mark.parametrize("text", ["[1, 2]", '{"value": [1], "id": ["geo"]}', "{", "[" * 5000])
def test_other_json_is_refused(tmp_path, text):
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(InputError, match="no supply, use or input-output table in JSON-stat"):
        load(tmp_path, io_table={"path": "t.json", "format": "eurostat"}, places=PLACES)


def test_a_download_that_a_spreadsheet_saved_again(tmp_path):
    use = observations({"TOTAL": CODED_USE}, "Ind use,Prd ava", years=["2019.0"]).replace(",", ";")
    supply = observations({"TOTAL": CODED_SUPPLY}, "ind_impv,prd_amo")
    assert sales(load_pair(tmp_path, use, supply, sectors=None)[0]) == pytest.approx(DUTCH)
    with pytest.raises(InputError, match="row 46: A code is missing"):
        load_pair(tmp_path, use + "Total;;;;;;;999;\n", supply)


def test_a_stated_output_can_be_set_aside(tmp_path):
    table = observations({"DOM": ",CPA_A01,P3\nCPA_A01,10,90\nIMP,0,5\nP1,150,\n"}, "prd_use,prd_ava")
    with pytest.raises(InputError, match=r"roles: \{ignore: \[P1\]\}"):
        load(tmp_path, io_table=(table, {"format": "eurostat"}), places=PLACES)
    economy, _ = load(tmp_path, io_table=(table, {"format": "eurostat", "roles": {"ignore": "P1"}}), places=PLACES)
    assert sales(economy)["A01", "NL"] == 90


def test_one_country_and_year_are_chosen(tmp_path):
    several = {"countries": ["BE", "NL"], "years": [2018, 2019]}
    with pytest.raises(InputError, match=r"more than one country. Give `home` one of: BE, NL"):
        load_eurostat(tmp_path, several)
    with pytest.raises(InputError, match="more than one year"):
        load_eurostat(tmp_path, several, home="NL")
    assert sales(load_eurostat(tmp_path, several, home="NL", year=2019)) == pytest.approx(DUTCH)
    with pytest.raises(InputError, match="no pair: NL 2018 MIO_EUR against NL 2019"):
        load_eurostat(tmp_path, {"years": [2019]}, {"years": [2018]})


def test_another_currency_needs_its_rate(tmp_path):
    with pytest.raises(InputError, match=r"MIO_NAC.*exchange_rate"):
        load_eurostat(tmp_path, {"unit": "MIO_NAC"})
    economy = load_eurostat(tmp_path, {"unit": "MIO_NAC"}, exchange_rate=4)
    assert (sales(economy)["A01", "C10"], economy.money_unit) == (pytest.approx(16), 1e6)
    with pytest.raises(InputError, match="in EUR, of which 290 never bought"):
        load_eurostat(tmp_path, exchange_rate=290)


def test_an_oversized_download_meets_the_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHSIM_MAX_TABLE_CELLS", "20")
    (tmp_path / "u.json").write_text(json_stat(CODED_USE, ["prd_ava", "ind_use"]))
    with pytest.raises(LimitError):
        load(tmp_path, io_table={"path": "u.json", "format": "eurostat"}, places=PLACES)


def load_symmetric(folder, **cells):
    io_table = observations(cells, "prd_use,prd_ava"), {"format": "eurostat", "home": "HOME"}
    return sales(load(folder, io_table=io_table, places=PLACES)[0])


def test_symmetric_tables_by_origin(tmp_path):
    total = ",CPA_A01,CPA_C10,P3,P6\nCPA_A01,0,60,20,20\nCPA_C10,40,0,160,0\nP7,0,50,,\nP1,100,150,,\n"
    domestic = ",CPA_A01,CPA_C10,P3,P6\nCPA_A01,0,60,20,20\nCPA_C10,10,0,140,0\nIMP,30,0,20,0\nP1,100,150,,\n"
    imported = ",CPA_A01,CPA_C10,P3,P6\nCPA_C10,30,0,20,0\n"
    assert load_symmetric(tmp_path, TOTAL=total)["ROW:C10", "A01"] == pytest.approx(10)
    assert load_symmetric(tmp_path, TOTAL=total, DOM=domestic, IMP=imported)["ROW:C10", "A01"] == 30
    assert load_symmetric(tmp_path, DOM=domestic)["ROW:imports", "A01"] == 30
    with pytest.raises(InputError, match="format: supply_use"):
        load_symmetric(tmp_path, TOTAL=CODED_USE)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ("CPA_B05,10,20\nCPA_B06,30,40", {("B05", "A01"): 10, ("B06", "A01"): 30}),
        ("CPA_B05,10,20\nCPA_B06,,", {("B", "A01"): 40}),
    ],
)
def test_nested_codes_count_once_at_the_finest_complete_level(tmp_path, parts, expected):
    sold = load_symmetric(tmp_path, TOTAL=f",CPA_A01,P3\nCPA_A01,0,90\nCPA_B,40,60\n{parts}\nP7,0,\n")
    assert {key: value for key, value in sold.items() if key[1] == "A01"} == expected
    assert sum(sold.values()) == 190
