"""Rows that could be misread or counted twice give the clean file's result, or a refusal with the row."""

import numpy as np
import pytest
from economies import COUNTRIES, PLACES, SECTORS, TABLE, assert_same, links, load, load_table, said, sales, weights

from graphsim.errors import InputError

FIRMS = "id,sector,lon,lat,output\nfarm,AGR,0,0,\nmill,MAN,1,0,200\n"


def tons(folder, flows, **keys):
    return load(folder, flows=(flows, keys), places=PLACES)[0].links["value"].sum()


def observed(folder, trades, firms=FIRMS, **keys):
    return links(load(folder, firms=firms, transactions=(trades, keys), sectors=SECTORS)[0])


@pytest.mark.parametrize(
    "files",
    [
        {"table": TABLE.replace("MAN,20,5,", "MAN,5,")},
        {"table": TABLE.replace("MAN,20,5,100,75", "MAN,20,5,100")},
        {"places": "id,lon,lat,population,AGR\na,0,0,300,1\nb,0.25,100,7\n"},
    ],
)
def test_a_short_row_of_numbers_is_refused(tmp_path, files):
    with pytest.raises(InputError, match="row 3: There are fewer cells"):
        load_table(tmp_path, **files)


def test_a_short_row_in_which_no_number_can_have_moved(tmp_path):
    places = "id,lon,lat,population,notes\na,0,0,300\nb,0.5,0.25,100,by the sea\n"
    economy, _ = load_table(tmp_path, places=places, sectors=SECTORS + "SER,service\n")
    assert weights(economy, "household") == {"a:households": 300, "b:households": 100}


def test_rows_above_a_second_header_do_not_vanish(tmp_path):
    with pytest.raises(InputError, match="rows 2, 3: These rows of figures stand above the header in row 4"):
        load_table(tmp_path, places=PLACES + "id,lon,lat,population,name\nc,1,1,5,C\n")
    with pytest.raises(InputError, match="row 4"):
        load_table(tmp_path, places=PLACES + "id,lon,lat,population\nc,1,1,5\n")
    with pytest.raises(InputError, match="row 3: This second header has the columns in another order"):
        load_table(tmp_path, TABLE.replace("MAN,20,5", ",MAN,AGR,final_demand,exports\nMAN,5,20"))
    assert_same(load_table(tmp_path, places="Census,2020\n" + PLACES)[0], load_table(tmp_path)[0])


@pytest.mark.parametrize("name", ["total care", "care total", "capital", "TOT"])
def test_a_sector_that_is_named_like_a_total_stays(tmp_path, name):
    economy, _ = load_table(tmp_path, TABLE.replace("MAN", name), sectors=SECTORS.replace("MAN", name))
    assert sales(economy)[name, "HOME"] == 100


def test_a_total_must_add_up_to_be_left_out(tmp_path):
    with pytest.raises(InputError, match="no type: total care"):
        load_table(tmp_path, TABLE.replace("MAN", "total care"))
    with pytest.raises(InputError, match="no well-known name: 'Total households'"):
        load_table(tmp_path, TABLE.replace("final_demand", "Total households"))


def test_a_subtotal_among_the_sectors(tmp_path):
    table = ",AGR,MAN,X,final_demand\nAGR,10,40,50,30\nMAN,20,5,25,100\nX,30,45,75,130\n"
    assert sales(load_table(tmp_path, table.replace("X", "Total traded"))[0])["AGR", "HOME"] == 30
    with pytest.raises(InputError, match="The row and the column 'X' equal the sum"):
        load_table(tmp_path, table, sectors=SECTORS + "X,goods,5\n")


@pytest.mark.parametrize("row", ["Total (all towns),0.2,0.1,400", "TOTAL,,,400", "All towns,0,0,400", "Sum:,,,400"])
def test_a_total_is_no_town(tmp_path, row):
    economy, findings = load_table(tmp_path, places=f"{PLACES}{row}\n")
    assert_same(economy, load_table(tmp_path)[0])
    assert "row 4: Rows that are the total of others were left out" in said(findings, "repair")


def test_names_that_only_sound_like_totals(tmp_path):
    places = "id,lon,lat,population\nAll Saints,0,0,5\nTotalán,1,0,5\nBayan Sum,2,0,7\n"
    assert len(weights(load_table(tmp_path, places=places)[0], "household")) == 3
    firms = FIRMS.replace("mill", "Total")
    assert observed(tmp_path, "supplier,buyer,value\nfarm,Total,40\n", firms)["farm", "Total"] == 40


def test_a_whole_country_among_its_towns_and_a_town_twice(tmp_path):
    towns = "".join(f"t{n},{n},0,{n}\n" for n in range(1, 7))
    with pytest.raises(InputError, match="row 2: This row's population is the sum"):
        load_table(tmp_path, places=f"name,lon,lat,population\nFreedonia,3,0,21\n{towns}")
    with pytest.raises(InputError, match="rows 2, 8: These rows are the same"):
        load_table(tmp_path, places=f"name,lon,lat,population\n{towns}t1,1,0,1\n")


@pytest.mark.parametrize("column", ["sector", "commodity"])
def test_a_total_of_flows_carries_nothing(tmp_path, column):
    flows = f"origin,destination,{column},tons\na,b,rice,100\na,b,sand,50\na,b,TOTAL,150\n"
    assert tons(tmp_path, flows) == 150
    assert tons(tmp_path, flows + "b,a,rice,7\nb,a,TOTAL,7\nb,b,TOTAL,3\n") == 160
    assert tons(tmp_path, flows.replace("a,b,TOTAL", ",,TOTAL")) == 150
    with pytest.raises(InputError, match="row 4: This row is a total"):
        tons(tmp_path, flows.replace("150", "170"))


def test_a_total_of_transactions_and_a_second_copy(tmp_path):
    rows = "farm,mill,oats,100\nfarm,mill,rye,50\n"
    trades = "supplier,buyer,item,value\n" + rows
    assert observed(tmp_path, trades + "farm,mill,Total,150\n")["farm", "mill"] == 150
    with pytest.raises(InputError, match="rows 4, 5: The second half of the table repeats"):
        observed(tmp_path, trades + rows)


def test_one_year_is_taken_from_any_table(tmp_path):
    flows = "origin,destination,Year,tons\na,b,2019,100\nb,a,2020,50\n"
    with pytest.raises(InputError, match=r"row 2: Column 'Year' holds several years.*`year: 2020`"):
        tons(tmp_path, flows)
    assert tons(tmp_path, flows, year=2019) == 100
    with pytest.raises(InputError, match=r"no year 2018.*2019, 2020"):
        tons(tmp_path, flows, year=2018)
    places = "name,lon,lat,population,year\na,0,0,3,2010\na,0,0,4,2020\n"
    with pytest.raises(InputError, match="several years"):
        load_table(tmp_path, places=places)
    assert weights(load_table(tmp_path, places=(places, {"year": 2020}))[0], "household") == {"a:households": 4}


def test_dates_may_span_a_fiscal_year_and_firms_have_any_age(tmp_path):
    trades = "supplier,buyer,date,value\nfarm,mill,01/04/2019,1\nfarm,mill,31/03/2020,2\n"
    firms = "id,sector,lon,lat,year\nfarm,AGR,0,0,1950\nmill,MAN,1,0,1990\n"
    assert observed(tmp_path, trades, firms)["farm", "mill"] == 3
    with pytest.raises(InputError, match="several years"):
        observed(tmp_path, trades + "farm,mill,30/11/2020,4\n")


def test_sales_that_differ_from_the_stated_output(tmp_path):
    table = ",AGR,MAN,households,output\nAGR,0,60,40,500\nMAN,0,0,200,200\n"
    with pytest.raises(InputError, match=r"stated output .* AGR \(100 against 500\).*ignore: \[output\]"):
        load_table(tmp_path, table)
    assert sales(load_table(tmp_path, table, roles={"ignore": "output"})[0])["AGR", "HOME"] == 40


def test_imports_in_a_row_and_in_a_column(tmp_path):
    table = ",AGR,MAN,households,imports\nAGR,0,60,40,-30\nMAN,0,0,200,0\nimports,0,18,12,0\n"
    with pytest.raises(InputError, match="both rows and columns of imports"):
        load_table(tmp_path, table)
    economy, _ = load_table(tmp_path, table, roles={"imports": "imports"}, countries=COUNTRIES)
    assert np.isclose(sum(value for (product, _), value in sales(economy).items() if "ROW" in product), 60)


def _towns(*rows):
    return "name,lon,lat,population,province\n" + "".join(
        f"{row[0]},{x},0,{row[1]},{''.join(row[2:])}\n" for x, row in enumerate(rows)
    )


@pytest.mark.parametrize(
    "rows",
    [
        [("a", 700), ("Freedonia", 1000), ("b", 200), ("c", 100)],
        [("a", 700), ("BELGIUM", 1000), ("b", 300)],
        [("a", 700), ("Bolivia", 5000), ("b", 200), ("c", 100)],
        [("a", 700, "North"), ("North", 900, "North"), ("b", 200, "North"), ("c", 150, "South")],
    ],
)
def test_a_country_or_province_among_its_places_is_refused_by_name(tmp_path, rows):
    with pytest.raises(InputError, match=f"row 3: .*twice: '{rows[1][0]}'"):
        load_table(tmp_path, places=_towns(*rows))


@pytest.mark.parametrize("rows", [[("a", 300), ("b", 200), ("c", 100)], [("Djibouti", 600), ("b", 40), ("c", 30)]])
def test_a_large_town_is_no_total(tmp_path, rows):
    assert len(weights(load_table(tmp_path, places=_towns(*rows))[0], "household")) == 3


@pytest.mark.parametrize(
    "notes",
    [
        "Source: census of 2020",
        "Source: census of 2020,,,",
        "Source: census,2020",
        "\nNotes\n* estimated\n(1) Boundaries of 2019, as revised\n© Statistical office",
        "Quelle: Zensus\nhttps://example.org/census",
        "\nStatistical Yearbook",
    ],
)
def test_notes_under_a_table(tmp_path, notes):
    noted = load_table(tmp_path, places=f"{PLACES}{notes}\n", sectors=f"{SECTORS}Source: customs\n")[0]
    assert_same(noted, load_table(tmp_path)[0])


@pytest.mark.parametrize("row", ["San Luis Potosí", "Source: Perrier,4.2,,100"])
def test_a_place_that_lacks_its_position_is_no_note(tmp_path, row):
    with pytest.raises(InputError, match="row 4"):
        load_table(tmp_path, places=f"{PLACES}{row}\nSource: census\n")
