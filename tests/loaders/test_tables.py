import csv

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsim.errors import InputError, LimitError
from graphsim.loaders.criticality import read_input_criticality
from graphsim.loaders.formats import tables
from graphsim.loaders.tables import column_numbers
from graphsim.settings.economy import TableFile

FRAME = pd.DataFrame({"region": ["NA", "NO"], "sector": ["01", "Liège"], "value": [1234.5, 7.0]})


def read_table(path, expect=(), **keys):
    return tables.read_table(TableFile(path=path, **keys), expect)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def save(path):
    if path.suffix == ".xlsx":
        workbook(path, Notes=[["Read me"]], Data=[["A title"], [], list(FRAME), *FRAME.to_numpy().tolist()])
    elif path.suffix == ".dbf":
        pyogrio.write_dataframe(FRAME, path)
    elif path.suffix == ".parquet":
        FRAME.set_index("region").to_parquet(path)
    else:
        FRAME.to_csv(path, sep="\t" if path.suffix == ".tsv" else ",", index=False)
    return path


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "dbf", "parquet"])
def test_every_format_gives_the_same_table(tmp_path, monkeypatch, suffix):
    path = save(tmp_path / f"table.{suffix}")
    table = read_table(path, expect=["sector"])
    assert table[["region", "sector"]].to_numpy().tolist() == [["NA", "01"], ["NO", "Liège"]]
    assert column_numbers(table, "value", file=path).tolist() == [1234.5, 7]
    monkeypatch.setenv("GRAPHSIM_MAX_TABLE_CELLS", "5")
    with pytest.raises(LimitError, match="GRAPHSIM_MAX_TABLE_CELLS"):
        read_table(path)


@pytest.mark.parametrize("suffix", ["xlsx", "dbf", "parquet", "xls"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    (tmp_path / f"bad.{suffix}").write_bytes(b"not a table")
    with pytest.raises(InputError, match=f"bad.{suffix}"):
        read_table(tmp_path / f"bad.{suffix}")


def numbers(folder, cells, separator=";", **keys):
    (folder / "t.csv").write_text("\n".join(f'x{separator}"{cell}"' for cell in ["n", *cells]), encoding="utf-8")
    return column_numbers(read_table(folder / "t.csv", **keys), "n", file="t.csv", empty=0).tolist()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1e-320", "1e-30"], [0, 1e-30]),
        (["1 234,5", "1'000"], [1234.5, 1000]),
        (["(12)", "\N{MINUS SIGN}3", "$4.5", "-", "1E+3"], [-12, -3, 4.5, 0, 1000]),
    ],
)
@pytest.mark.parametrize("separator", ",;")
def test_spellings_of_numbers(tmp_path, cells, values, separator):
    assert numbers(tmp_path, cells, separator) == values


def test_a_mark_that_could_be_either_is_refused_until_declared(tmp_path):
    with pytest.raises(InputError, match=r"row 2: .*'1.234'.*`decimal"):
        numbers(tmp_path, ["1.234"])
    assert numbers(tmp_path, ["1.234"], decimal=",") == [1234]
    assert numbers(tmp_path, ["1.234"], decimal=".") == [1.234]


def test_points_between_thousands_beside_a_column_of_decimal_commas(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text('share;people\n"0,5";195.278\n')
    assert column_numbers(read_table(path), "people", file=path).tolist() == [195278]
    path.write_text('share,people\n"0,5",195.278\n')
    with pytest.raises(InputError, match="decimals or thousands"):
        column_numbers(read_table(path), "people", file=path)
    path.write_text("share,people\n5,195.278\n")
    assert column_numbers(read_table(path), "people", file=path).tolist() == [195.278]


@pytest.mark.parametrize("cell", ["nan", "1e999", "12 t", "#REF!", "1,5"])
def test_what_is_no_number_is_refused(tmp_path, cell):
    with pytest.raises(InputError, match="row 4"):
        numbers(tmp_path, ["2.5", "3.5", cell], ",")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"a,A\n1,2\n", "repeated"),
        (b"a,b\n1,2\n1,2,5\n", "row 3: There are more cells"),
        (b'a,b\n1,"2\n3,4\n', "row 2: .*stray quote"),
        ("a,b\nLiège,1\n".encode("cp1252"), "`encoding`"),
    ],
)
def test_faulty_text_is_refused(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.csv", expect=["a"])


def test_a_declared_encoding(tmp_path):
    (tmp_path / "t.csv").write_bytes("a,b\nLiège,1\n".encode("cp1252"))
    assert read_table(tmp_path / "t.csv", encoding="cp1252")["a"].tolist() == ["Liège"]


def test_sheets_and_formulas(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Old=[["a", "b"], [1, 2]], New=[["a", "b"], [3, "=A2*2"]])
    with pytest.raises(InputError, match="Give `sheet`: Old, New"):
        read_table(path)
    with pytest.raises(InputError, match=r"row 2: .*'=A2\*2'"):
        column_numbers(read_table(path, sheet="new"), "b", file=path, empty=0)


def test_input_criticality(tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("Input;Buyer;Criticality\nNA;01;0,5\n01;NA;1\n")
    assert read_input_criticality(path).to_numpy().tolist() == [["01", "NA", 1], ["NA", "01", 0.5]]
    path.write_text("input,buyer,criticality\na,b,2\nc,d,1\nc,d,0\n")
    with pytest.raises(InputError, match=r"(?s)row 2: The criticality.*rows 3, 4: A pair"):
        read_input_criticality(path)


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "t.xlsx", Old=[["a", "b"], [1, 2]], New=[["a"], [3]]))
    book["Old"].sheet_state = "hidden"
    book.active = 1
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", expect=["a", "b"])["a"].tolist() == ["3"]
    assert read_table(tmp_path / "t.xlsx", sheet="Old")["a"].tolist() == ["1"]


def test_formatted_cells_in_the_last_column_count_for_nothing(tmp_path, monkeypatch):
    book = openpyxl.load_workbook(workbook(tmp_path / "t.xlsx", Data=[["a", "b"], [1, 2]]))
    for row in range(1, 200):
        book["Data"][f"XFD{row}"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    monkeypatch.setenv("GRAPHSIM_MAX_TABLE_CELLS", "10")
    assert read_table(tmp_path / "t.xlsx").to_numpy().tolist() == [["1", "2"]]


@pytest.mark.parametrize("title", ["", "A title\n"])
def test_a_cell_may_be_very_long(tmp_path, title):
    shape = "LINESTRING (" + "10.5 50.5, " * 20_000 + "0 0)"
    (tmp_path / "t.csv").write_text(f'{title}id,shape\n01,"{shape}"\n')
    assert read_table(tmp_path / "t.csv", expect=["id"]).to_numpy().tolist() == [["01", shape]]


@pytest.mark.parametrize("nested", [False, True])
def test_a_small_parquet_file_that_unpacks_to_gigabytes(tmp_path, nested):
    texts = pa.DictionaryArray.from_arrays(np.zeros(30_000, np.int32), ["x" * 100_000])
    column = pa.ListArray.from_arrays([0, len(texts)], texts) if nested else texts
    pq.write_table(pa.table({"id": column}), tmp_path / "t.parquet", compression="zstd", store_schema=False)
    with pytest.raises(LimitError, match="GRAPHSIM_MAX_PACKING_RATIO"):
        read_table(tmp_path / "t.parquet")


@settings(max_examples=60)
@given(st.lists(st.lists(st.text(' a1,"\n', max_size=3), min_size=2, max_size=2), max_size=4))
def test_the_quick_reader_of_csv_agrees_with_the_standard_one(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([["a", "b"], ["1", "2"], *rows])
    table = read_table(path, expect=["a", "b"])
    cells = {number: [cell.strip() for cell in row] for number, row in enumerate([["1", "2"], *rows], 2)}
    assert table.T.to_dict("list") == {number: row for number, row in cells.items() if any(row)}
