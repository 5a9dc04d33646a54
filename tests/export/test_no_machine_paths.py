"""Results are sent to others, and show none of the folders of the machine that made them."""

import json
import shutil

import geopandas as gpd
import pandas as pd
import pytest
from shapely import LineString, box

import graphsim as gs
from graphsim.portable import file_name
from graphsim.workbench.saving import command_for

SECRET = "alice-private"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp(SECRET)
    shapes = {
        "model/main/edges": [LineString([(10, 0), (10.1, 0)]), LineString([(10.05, 0.00002), (10.05, 0.03)])],
        "model/minor/edges": [LineString([(10, 0), (10, 0.1), (10.1, 0.1), (10.1, 0)])],
        "elsewhere/bypass": [LineString([(10, 0), (10.05, -0.1), (10.1, 0)])],
        "elsewhere/flood": [box(10.01, -0.01, 10.02, 0.01)],
        "elsewhere/dyke": [box(10.01, 0.09, 10.02, 0.11)],
    }
    for name, geometry in shapes.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        gpd.GeoDataFrame(geometry=geometry, crs=4326).to_file(home / f"{name}.geojson")
    texts = {
        "model/table.csv": ",farms,food,households\nfarms,0,60,40\nfood,0,0,200\n",
        "model/sectors.csv": "sector,type,usd_per_ton\nfarms,agriculture,400\nfood,manufacturing,1200\n",
        "model/places.csv": "name,lon,lat,population,farms,food\nA,10,0,0,1,0\nB,10.1,0,100,0,1\n",
        "model/model.yaml": """
            transport: {layers: [{path: main/edges.geojson, name: main}, {path: minor/edges.geojson, name: minor}]}
            economy: {io_table: {path: table.csv, format: table}, sectors: sectors.csv, places: places.csv}""",
        "elsewhere/ratings.csv": "input,buyer,criticality\nfarms,food,1\n",
        "elsewhere/works.yaml": "interventions: [{name: Bypass, add: bypass.geojson}]",
        "elsewhere/dykes.csv": "id,cost\nmain:0,0.01\nminor:0,0.01\n",
        "elsewhere/rain.yaml": "{maps: {path: flood.geojson, return_period: 10}, duration_days: 7}",
        "elsewhere/hauls.yaml": "hauls: {farms: 12}",
        "elsewhere/output.csv": "step,farms,food\n1,0.9,1\n2,0.7,0.9\n3,1,0.9\n",
        "elsewhere/calm.yaml": "{protected: [{within: dyke.geojson}], behaviour: {input_criticality: ratings.csv}}",
        "elsewhere/flood.yaml": """
            disruptions: [{type: edges, within: flood.geojson, duration: 1}]
            protected: [{within: dyke.geojson}]
            behaviour: {input_criticality: ratings.csv}""",
    }
    for name, text in texts.items():
        (home / name).write_text(text)
    return home


def files_that_tell(folder):
    def text(path):
        if path.suffix == ".parquet":
            return pd.read_parquet(path).to_csv().encode()
        return path.read_bytes()

    return [path.name for path in folder.rglob("*") if path.is_file() and SECRET.encode() in text(path)]


@pytest.mark.parametrize(
    "words",
    [
        "run model flood.yaml --detail --set checkpoint_every=1 --set steps=2",
        "criticality model calm.yaml --within flood.geojson --jobs 1",
        "hazard model calm.yaml --maps flood.geojson --duration-days 7 --return-period 10 --jobs 1",
        "compare model flood.yaml --interventions works.yaml --draws 1 --jobs 1",
        "ensemble model flood.yaml --draws 2 --jobs 1",
        "worst model calm.yaml --size 1 --within flood.geojson --jobs 1",
        "protect model calm.yaml --hazard rain.yaml --candidates dykes.csv --budget 0.01 --jobs 1",
        "calibrate model --observed hauls.yaml --no-fit",
        "calibrate model flood.yaml --observed output.csv",
        "network model",
        "export model --format neo4j",
    ],
)
def test_no_command_writes_a_folder_of_the_machine(cli, home, tmp_path, words):
    known = {path.name: path for path in (home / "model", *home.glob("elsewhere/*"))}
    done = cli(*(known.get(word, word) for word in words.split()), "--out", tmp_path, "--json")
    assert SECRET not in json.dumps(done.json)
    assert files_that_tell(tmp_path) == []


def test_files_are_named_from_the_model(home, tmp_path):
    result = gs.load(home / "model").run(home / "elsewhere" / "flood.yaml", out=tmp_path)
    run = json.loads((tmp_path / "run.json").read_text())
    layers = ["main/edges.geojson", "minor/edges.geojson"]
    assert [layer["path"] for layer in run["settings"]["model"]["transport"]["layers"]] == layers
    assert run["settings"]["scenario"]["disruptions"][0]["within"]["path"] == "flood.geojson"
    assert set(layers) < set(run["input_hashes"])
    assert layers[0] in [finding.file for finding in result.findings]
    assert SECRET not in str(gs.validate(home / "model"))
    assert file_name(r"C:\Users\alice\roads.shp") == "roads.shp"


def test_a_store_finds_its_sources_after_both_have_moved(home, tmp_path):
    first = shutil.copytree(home, tmp_path / SECRET)
    stored = gs.load(gs.load(first / "model").save(first / "store"))
    stored.run(first / "elsewhere" / "flood.yaml", save_as="flood")
    assert files_that_tell(first / "store") == []
    moved = first.rename(tmp_path / "moved")
    assert gs.load(moved / "store").ensemble(moved / "elsewhere" / "flood.yaml", draws=2, jobs=1).summary["runs"] == 2


def test_the_command_of_a_saved_case(home):
    command = command_for(home / "model", {"transport.layers": [{"path": str(home / "elsewhere" / "bypass.geojson")}]})
    assert (SECRET in command, "bypass.geojson" in command) == (False, True)


def test_a_fit_of_output_leaves_a_fitted_model(cli, home, tmp_path):
    others = home / "elsewhere"
    assert cli("calibrate", home / "model", "--observed", others / "hauls.yaml", "--out", tmp_path).code == 0
    second = cli(
        "calibrate", home / "model", others / "flood.yaml", "--observed", others / "output.csv", "--out", tmp_path
    )
    assert ("another kind of result" in second.err, (tmp_path / "model.yaml").exists()) == (True, True)
