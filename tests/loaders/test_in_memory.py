"""A frame gives what its file gives."""

import gc
import io
import json
import pickle

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from economies import PLACES, SECTORS, TABLE, assert_same, load, load_table

import graphsim as gs

ROADS = gpd.GeoDataFrame(
    {"name": pd.Categorical(["direct", "round"])},
    geometry=[shapely.LineString([(0, 0), (0.5, 0.25)]), shapely.LineString([(0, 0), (0, 0.5), (0.5, 0.25)])],
    index=[7, 3],
    crs=4326,
)
FLOOD = gpd.GeoDataFrame({"depth": [2.0]}, geometry=[shapely.box(0.2, 0.05, 0.3, 0.2)], crs=4326)


def frame(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def keys(**economy):
    tables = {
        "io_table": {"path": frame(TABLE, index_col=0), "format": "table"},
        "sectors": frame(SECTORS),
        "places": frame(PLACES),
        "countries": frame("country,lon,lat\nROW,0,0\n"),
    }
    return {"transport": {"layers": [{"path": ROADS.to_crs(3857)}]}, "economy": tables | economy}


def closure(**selector):
    return {"steps": 4, "disruptions": [{"type": "edges", "duration": 1, **selector}]}


@pytest.fixture(scope="module")
def model():
    return gs.load(keys())


@pytest.mark.parametrize("index", [None, 0])
def test_frames_give_the_economy_of_their_files(tmp_path, index):
    tables = {name: frame(text, index_col=index) for name, text in {"sectors": SECTORS, "places": PLACES}.items()}
    io_table = {"path": frame(TABLE, index_col=index), "format": "table"}
    given, _ = load(tmp_path, io_table=io_table, countries=frame("country,lon,lat\nROW,1,0\n"), **tables)
    assert_same(given, load_table(tmp_path)[0])


def test_two_levels_of_labels_and_codes_that_are_numbers(tmp_path):
    text, sectors = ",,H,H,H\n,,1,2,final_demand\nH,1,1,2,3\nH,2,4,5,6\n", "sector,type\n1,service\n2,service\n"
    saved = load_table(tmp_path, text, format="mrio", sectors=sectors, countries=None)[0]
    plain = pd.DataFrame([[1, 2, 3], [4, 5, 6]], [1, 2], [1, 2, "final_demand"])
    for table in (
        {"path": frame(text, header=[0, 1], index_col=[0, 1])},
        {"path": plain, "format": "table", "home": "H"},
    ):
        assert_same(load(tmp_path, io_table=table, sectors=frame(sectors), places=PLACES)[0], saved)


def test_areas_and_hazard_maps(model, tmp_path):
    FLOOD.to_file(tmp_path / "flood.geojson")
    loss = model.run(closure(where={"name": "direct"})).summary["total_loss"]
    assert model.run(closure(within=FLOOD), out=tmp_path / "run").summary["total_loss"] == loss > 0
    assert len(model.criticality(within=FLOOD)) == len(model.criticality(within=tmp_path / "flood.geojson")) > 0
    annual = [
        model.hazard({"maps": {"path": path, "return_period": 10}, "duration_days": 7}).summary["expected_annual_loss"]
        for path in (FLOOD, tmp_path / "flood.geojson")
    ]
    assert annual[0] == annual[1] > 0
    hashes = json.loads((tmp_path / "run/run.json").read_text())["input_hashes"]
    assert {name.split()[0] for name in hashes} == {"layers", "io_table", "sectors", "places", "countries", "within"}


def test_networks():
    assert dict(gs.read_network(ROADS).edges[["name", "id"]].values) == {"direct": "road:0", "round": "road:1"}
    assert set(gs.read_network(ROADS[:1], ROADS[1:]).edges["layer"]) == {"road_1", "road_2"}
    both = gs.read_network(
        ROADS[:1], ROADS[1:], mode=["road", "rail"], terminals=ROADS[:1].assign(geometry=[shapely.Point(0, 0)])
    )
    assert set(both.edges["mode"]) == {"road", "rail", "transfer"}
    with pytest.raises(gs.InputError, match="no geometry"):
        gs.read_network(frame(PLACES))


def test_a_hash_follows_the_contents_and_a_model_keeps_its_own_copy(model):
    places = frame(PLACES)
    same = gs.load(keys(places=places))._built
    places.loc[0, "population"] = 301
    assert same.sources == model._built.sources != gs.load(keys(places=places))._built.sources
    assert pickle.loads(pickle.dumps(same.settings)).economy.places.path.frame["population"][0] == 300


def test_overrides_other_draws_and_points(model):
    towns = gpd.GeoDataFrame(
        frame(PLACES)[["id", "population"]], geometry=shapely.points([0, 0.5], [0, 0.25]), crs=4326
    )
    assert gs.load(keys(places=towns))._built.fingerprint == model._built.fingerprint
    assert len(gs.load(keys(), {"economy.places.merge_to": 1}).suppliers.households) == 1
    assert model.ensemble(closure(within=FLOOD), draws=2, jobs=1).summary["failed_runs"] == 0


def test_a_store_outlives_the_frames(tmp_path):
    built = gs.load(keys(places=frame(PLACES.replace("300", "299"))))
    built.save(tmp_path / "store")
    loss = built.run(closure()).summary["total_loss"]
    del built
    gc.collect()
    stored = gs.load(tmp_path / "store")
    assert stored.run(closure()).summary["total_loss"] == loss
    with pytest.raises(gs.InputError, match="given in memory"):
        stored.ensemble(closure(), draws=2, jobs=1)


def test_a_refusal_names_the_table_and_the_position_of_the_row():
    (error,) = gs.validate(keys(places=frame(PLACES + "c,1,1,-5\n")), closure()).errors
    assert error.file.startswith("places (in memory")
    assert error.rows == ("2",)
