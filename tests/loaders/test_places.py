import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from economies import PLACES, SECTORS, TABLE, assert_same, load, load_table, said, weights

from graphsim.errors import InputError


def test_weights_by_sector_type_and_name(tmp_path):
    places = "id,lon,lat,population,agr,jobs,province\na,0,0,300,0,7,N\nb,1,0,100,2,,S\n"
    economy, _ = load_table(tmp_path, places=places)
    assert weights(economy) == {"a:MAN": 300, "b:AGR": 2, "b:MAN": 100}
    assert weights(economy, "household") == {"a:households": 300, "b:households": 100}
    assert economy.agents["province"].tolist()[:3] == ["N", "S", "S"]
    for key in "MAN", "manufacturing", "default":
        assert weights(load_table(tmp_path, places=(places, {"weights": {key: "Jobs"}}))[0]) == {"a:MAN": 7, "b:AGR": 2}
    with pytest.raises(InputError, match=r"(?s)names 'MANU'.*Did you mean 'MAN'.*no column 'job'"):
        load_table(tmp_path, places=(places, {"weights": {"MANU": "job"}}))


def test_a_sector_with_no_weight_is_spread_by_population(tmp_path):
    economy, findings = load_table(tmp_path, places="id,lon,lat,population,AGR\na,0,0,3,0\nb,1,0,,0\n")
    assert weights(economy) == {"a:AGR": 3, "a:MAN": 3}
    assert "spread by population: AGR." in said(findings, "warning")
    assert "row 3: An empty population was taken as 0" in said(findings, "repair")


def test_ids_come_from_names_and_then_from_coordinates(tmp_path):
    places = "name,Longitude,Latitude,pop\nOne,0,0,1\nTwo,1,0,2\nTwo,2,0,3\n,359,1.5,4\n,3,3,6\n,3,3,5\n"
    homes = weights(load_table(tmp_path, places=places)[0], "household")
    ids = {name.removesuffix(":households"): people for name, people in homes.items()}
    assert ids == {"One": 1, "Two 1,0": 2, "Two 2,0": 3, "-1,1.5": 4, "3,3#1": 5, "3,3#2": 6}


def test_a_column_with_one_of_our_names_is_kept_apart(tmp_path):
    agents = load_table(tmp_path, places="id,lon,lat,population,region,kind\na,0,0,1,North,town\n")[0].agents
    assert agents.loc[0, ["region", "source_region", "kind", "source_kind"]].tolist() == [
        "HOME",
        "North",
        "firm",
        "town",
    ]


def test_a_column_of_different_types_in_two_files_becomes_text(tmp_path):
    towns = gpd.GeoDataFrame({"population": [1], "code": [7]}, geometry=[shapely.Point(0, 0)], crs=4326)
    towns.to_file(tmp_path / "towns.geojson")
    economy, _ = load_table(tmp_path, places={"path": "towns.geojson"}, countries="country,lon,lat,code\nROW,1,0,x\n")
    assert economy.agents["code"].tolist() == ["7", "7", "7", "x"]


@pytest.mark.parametrize(
    ("places", "message"),
    [
        (PLACES + "a,1,1,5\n", "rows 2, 4: The id is repeated: a"),
        (PLACES + "c,11.5,104.9,5\n", "row 4: .*may be swapped"),
        (PLACES + "c,500000,1200000,5\n", "row 4: .*`crs`"),
        (PLACES + "c,,1,5\nd,1,1,many\n", r"(?s)row 4: Column 'lon' is empty.*row 5: .*'many'"),
        (PLACES + "Total,0.5,0.25,450\n", "row 4: This row is a total"),
        (PLACES + "c,1,1,-5\n", "row 4: .*below 0"),
        (PLACES.replace("population", "populaton"), "no column 'population'.*Did you mean 'populaton'"),
        ("id,lon,lat,population\na,0,0,0\n", "No place has any population in HOME"),
        ((PLACES, {"layer": "towns"}), "`layer` has no effect"),
        ((PLACES, {"crs": "UTM"}), "not a known coordinate system"),
    ],
)
def test_faulty_places_are_refused(tmp_path, places, message):
    with pytest.raises(InputError, match=message):
        load_table(tmp_path, places=places)


@pytest.mark.parametrize("name", ["points.shp", "polygons.gpkg", "points.parquet", "plain.parquet", "plain.csv"])
def test_points_polygons_and_columns_in_another_crs(tmp_path, name):
    x, y = pyproj.Transformer.from_crs(4326, 32631, always_xy=True).transform([0, 0.5], [0, 0.25])
    table, path = pd.DataFrame({"id": ["a", "b"], "inhabitants": [300, 100]}), tmp_path / name
    keys = {"path": name, "columns": {"population": "inhabitants"}}
    if name.startswith("plain"):
        getattr(table.assign(x=x, y=y), f"to_{path.suffix[1:]}")(path, index=False)
        keys["crs"] = "EPSG:32631"
    else:
        shapes = shapely.buffer(shapely.points(x, y), 100) if "polygons" in name else shapely.points(x, y)
        frame = gpd.GeoDataFrame(table, geometry=shapes, crs=32631)
        frame = frame.rename(columns={"inhabitants": "inhabitant"}) if path.suffix == ".shp" else frame
        frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_file(path)
    economy, _ = load_table(tmp_path, places=keys)
    assert weights(economy, "household") == {"a:households": 300, "b:households": 100}
    np.testing.assert_allclose(economy.agents[["lon", "lat"]][4:6], [[0, 0], [0.5, 0.25]], atol=1e-6)


def test_a_ring_shaped_district_stands_inside_itself(tmp_path):
    ring = shapely.box(0, 0, 3, 3).difference(shapely.box(1, 1, 2, 2))
    gpd.GeoDataFrame({"population": [1]}, geometry=[ring], crs=4326).to_file(tmp_path / "ring.geojson")
    first = load_table(tmp_path, places={"path": "ring.geojson"})[0].agents.iloc[0]
    assert ring.contains(shapely.Point(first["lon"], first["lat"]))


@pytest.mark.parametrize("keys", [{"merge_km": 20}, {"merge_to": 2}])
def test_merging_keeps_the_totals(tmp_path, keys):
    places = "id,lon,lat,population,AGR\na,0,0,1,5\nb,0.1,0,7,0\nc,0.05,0.05,2,1\nd,3,0,4,0\n"
    economy, findings = load_table(tmp_path, places=(places, keys))
    assert weights(economy) == {"b:AGR": 6, "b:MAN": 10, "d:MAN": 4}
    assert "4 places were merged into 2" in said(findings, "repair")
    assert "11.1 km at most" in said(findings, "repair")


def test_listed_firms_make_all_the_output_of_their_sectors(tmp_path):
    firms = "id,sector,lon,lat,output\nm1,MAN,0,1,30\nm2,man,0,2,10\nshut,MAN,0,3,0\n"
    economy, findings = load_table(tmp_path, firms=firms)
    assert weights(economy) == {"a:AGR": 300, "b:AGR": 100, "m1": 30, "m2": 10}
    assert "row 4: Firms with no output" in said(findings, "repair")
    with pytest.raises(InputError, match=r"row 5: Unknown sector: MANU.*Did you mean 'MAN'"):
        load_table(tmp_path, firms=firms + "m3,MANU,0,0,1\n")


def test_one_name_for_two_spots_makes_two_places(tmp_path):
    homes = "id,lon,lat,population\na,0,0,1\nb,2,2,1\n"
    economy, _ = load(tmp_path, io_table=(TABLE, {"format": "table"}), sectors=SECTORS, places=PLACES, households=homes)
    assert set(economy.agents["place"]) == {"a", "b 0.5,0.25", "b 2,2", "ROW"}


def spellings(text):
    header, body = text.split("\n", 1)
    width = header.count(",")
    yield "\ufeff" + text.replace("\n", "\r\n")
    yield text.replace(",", ";").replace(".", ",")
    yield text.replace(",", "\t")
    yield f"Table 3{',' * width}\nIn millions, 2020\n\n{header}\n{',' * width}\n{body}\n\n"
    yield f"{header.upper().replace(',', ' , ')}\n{body.replace(',', ', ')}"
    yield "sep=;\n" + text.replace(",", ";")


@pytest.mark.parametrize("way", range(6))
def test_every_file_as_spreadsheets_save_it(tmp_path, way):
    table, sectors, places = (list(spellings(text))[way] for text in (TABLE, SECTORS, PLACES))
    assert_same(load_table(tmp_path, table, sectors=sectors, places=places)[0], load_table(tmp_path)[0])
