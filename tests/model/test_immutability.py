"""A model and its results do not change with what a script does afterwards."""

import hashlib
import json
from pathlib import Path

import geopandas as gpd
import shapely

import graphsim as gs

MODEL = Path(__file__).parents[1] / "fixtures" / "economy" / "model"
CUT = {"disruptions": [{"type": "edges", "where": {"id": "roads:1"}, "duration": 8}]}


def test_editing_a_models_tables_changes_no_run():
    model = gs.load(MODEL)
    model.transport.edges.loc[:, "capacity"] = 1.0
    model.transport.edges.loc[:, "source"] = 0
    model.transport.graph.delete_edges([0, 1])
    products = model.suppliers.products
    products.loc[:, "usd_per_ton"] = 1.0
    assert model.run(CUT).timeseries.equals(gs.load(MODEL).run(CUT).timeseries)
    assert model.route((0, 0), (2, 0), alternatives=2) == gs.load(MODEL).route((0, 0), (2, 0), alternatives=2)


def test_a_result_keeps_the_flood_that_it_was_run_with(tmp_path):
    def flood(lon):
        gpd.GeoSeries([shapely.Point(lon, 0).buffer(0.05)], crs=4326).to_file(tmp_path / "flood.geojson")
        return hashlib.sha256((tmp_path / "flood.geojson").read_bytes()).hexdigest()

    first = flood(1.5)
    result = gs.load(MODEL).run({"disruptions": [{"type": "edges", "within": tmp_path / "flood.geojson"}], "steps": 3})
    flood(0.5)
    assert result.flows().query("status == 'closed'")["id"].tolist() == ["roads:1"]
    run = json.loads((result.save(tmp_path / "out") / "run.json").read_text())
    assert run["input_hashes"]["flood.geojson"] == first


def test_the_fingerprint_ignores_what_changes_no_result():
    def fingerprint(overrides):
        return gs.load(MODEL, overrides)._built.fingerprint

    assert fingerprint({}) == fingerprint({"routing.cache_mb": 1, "transport.cost_of_time": 0.49 + 1e-15})
    assert fingerprint({}) != fingerprint({"transport.cost_of_time": 0.4901})
