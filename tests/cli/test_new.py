import shlex

import geopandas as gpd
import pandas as pd
import pytest
import shapely
import yaml
from line_layers import write_lines
from osm_files import write_extract
from studies import write_raster

from graphsim.loaders.survey.files import survey
from graphsim.loaders.survey.io_tables import guessed_sectors

TABLE = ",farms,food,X9,households,exports\nfarms,5,60,0,35,10\nfood,8,10,12,170,0\nX9,20,40,50,290,0\n"
TOWNS = "Town;Longitude;Latitude;Pop 2010;Pop 2020\nPort;1;0;8;90\nMarket;1,3;0;2;30\nHill;1,3;0,2;1;8\n"
ROADS = [[(1, 0), (1.3, 0)], [(1.3, 0), (1.3, 0.2)]]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table: #1.csv").write_text(TABLE)
    (tmp_path / "towns.csv").write_text(TOWNS)
    write_extract(tmp_path / "land.osm.pbf", [(line, {"highway": "primary"}) for line in ROADS])
    return ["towns.csv", "land.osm.pbf", "table: #1.csv"]


def model(folder):
    return yaml.safe_load((folder / "model.yaml").read_text(encoding="utf-8"))


def test_three_files_give_a_ranked_map(cli, files, tmp_path):
    outcome = cli("new", "my model", *files)
    assert outcome.code == 0, outcome.err
    assert "What these sectors make: X9" in outcome.out
    economy = model(tmp_path / "my model")["economy"]
    assert economy["places"] == {"path": "../towns.csv", "columns": {"name": "Town", "population": "Pop 2020"}}
    program, *arguments = shlex.split(outcome.out.splitlines()[-1])
    assert (program, arguments[0], cli(*arguments, "--jobs", 1).code) == ("graphsim", "criticality", 0)
    ranked = gpd.read_file(tmp_path / "my model" / "ranking" / "criticality.geojson")
    assert len(ranked) == 2
    assert ranked["total_loss"].min() > 0


def test_nothing_is_replaced(cli, files, tmp_path):
    (tmp_path / "model.yaml").write_text("mine")
    outcome = cli("new", ".", *files)
    assert (outcome.code, "already holds model.yaml" in outcome.err) == (2, True)
    assert (tmp_path / "model.yaml").read_text() == "mine"


def test_what_is_missing_is_named(cli, files, tmp_path):
    (tmp_path / "notes.csv").write_text("when,what\n1,2\n")
    made = cli("new", "mine", *files[:2], "notes.csv", "--json").json
    assert [item[:21] for item in made["missing"]] == ["An input-output table"]
    assert made["unused"] == ["notes.csv: It is no table that graphsim knows. Its columns are: when, what."]
    assert cli(*shlex.split(made["next"])[1:]).code == 0
    assert "economy" not in model(tmp_path / "mine")
    for useless, message in ("notes.csv", "No file gives"), ("town.csv", "Did you mean 'towns.csv'"):
        outcome = cli("new", "other", useless)
        assert (outcome.code, message in outcome.err, (tmp_path / "other").exists()) == (2, True, False)


def test_errors_come_with_the_command_that_checks(cli, files, tmp_path):
    (tmp_path / "towns.csv").write_text(TOWNS + "Far;40;40;1;1\n")
    made = cli("new", "mine", *files, "--json").json
    assert "km from the network" in made["errors"][0]
    assert made["next"].startswith("graphsim validate")


def test_several_modes_with_all_the_parts_of_their_shapefiles(cli, files, tmp_path):
    for name, shapes in ("roads", shapely.linestrings(ROADS)), ("railroads", shapely.linestrings(ROADS[:1])):
        gpd.GeoDataFrame({"name": "a", "geometry": shapes}, crs=4326).to_file(tmp_path / f"{name}.shp")
    write_lines(tmp_path / "stations.geojson", shapely.points(ROADS[0]))
    write_raster(tmp_path / "flood_rp100.tif", [1, 2])
    write_raster(tmp_path / "people.tif", [1, 2])
    (tmp_path / "land.osm.pbf").unlink()
    made = cli("new", "mine", ".", "--json").json
    transport = model(tmp_path / "mine")["transport"]
    assert [layer["mode"] for layer in transport["layers"]] == ["rail", "road"]
    assert transport["terminals"] == {"path": "../stations.geojson"}
    assert [item.partition(":")[0] for item in made["unused"]] == ["flood_rp100.tif", "people.tif"]
    assert not made["errors"]


def test_a_table_in_dollars(cli, files, tmp_path):
    (pd.read_csv(files[2], index_col=0) * 10**9).to_csv(files[2])
    assert not cli("new", "mine", *files, "--json").json["errors"]
    assert model(tmp_path / "mine")["economy"]["money_unit"] == 1


def test_sectors_by_their_names_or_codes():
    def types(*codes):
        return [row["type"] for row in guessed_sectors(codes)]

    assert types("AGR", "Coal mining", "MAN", "Food services", "Retail trade", "Transport equipment") == [
        *("agriculture", "mining", "manufacturing", "service", "trade", "manufacturing")
    ]
    assert types("111CA", "211", "484", "GFGD") == ["agriculture", "oil_and_gas", "transport", "service"]


@pytest.mark.parametrize(
    ("file", "role", "layout"),
    [
        ("belgium/BEL2020ttl.csv", "io_table", "oecd"),
        ("tables/icio_2014_cut.csv", "io_table", "oecd"),
        ("dominican/economy/table.csv", "io_table", "table"),
        ("testkistan/Economic/mrio.csv", "io_table", "mrio"),
        ("dominican/economy/ports.csv", "gateways", None),
        ("belgium/places.csv", "places", None),
        ("osm/AD.txt", "places", None),
        ("supply_use/netherlands_2019_use.csv", "use", None),
    ],
)
def test_published_files_are_recognised(shared_data, file, role, layout):
    (guess,) = survey(shared_data / file)
    assert (guess.role, guess.keys.get("format")) == (role, layout)


def test_side_streets_that_lead_nowhere_end_no_section(cli, files, tmp_path):
    highway = [(1, 0), (1.1, 0), (1.2, 0), (1.25, 0), (1.3, 0)]
    crescent = [(1.2, 0), (1.2, 0.01), (1.21, 0.01), (1.21, 0.02), (1.2, 0.01)]
    ways = [(highway, {"highway": "primary"}), ([(1.1, 0), (1.1, 0.01)], {"highway": "track"})]
    ways += [(line, {"highway": "residential"}) for line in (crescent, [(1.25, 0), (1.3, 0.2)])]
    write_extract(tmp_path / "land.osm.pbf", ways)
    made = cli("new", "mine", *files, "--json").json
    assert not made["warnings"]
    assert cli(*shlex.split(made["next"])[1:], "--jobs", 1).code == 0
    ranked = pd.read_csv("mine/ranking/criticality.csv").query("highway == 'primary'")
    assert sorted(ranked["km"].round(1)) == [5.6, 27.8]
