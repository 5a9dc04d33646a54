import json
import re
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from reports import scenario
from small_models import REFERENCE

import graphsim as gs

FORMATS = ["geojson", "gpkg", "parquet"]
RUN = ("run", REFERENCE / "model", REFERENCE / "detour.yaml")


def read(path):
    return gpd.read_parquet(path) if path.suffix == ".parquet" else gpd.read_file(path)


@pytest.fixture(scope="module")
def model():
    return gs.load(REFERENCE / "model")


@pytest.mark.parametrize("suffix", FORMATS)
def test_flows_links_and_rankings_come_back_as_they_were(model, tmp_path, suffix):
    tables = {
        ("id", "tons", "change_tons", "status"): model.run(scenario("detour")).flows(2),
        ("supplier", "buyer", "product", "value"): model.suppliers.edges,
        ("id", "rank", "total_loss"): model.criticality(jobs=1),
    }
    for columns, table in tables.items():
        back = read(gs.save_map(table, tmp_path / f"map.{suffix}"))
        assert back[list(columns)].to_numpy().tolist() == table[list(columns)].to_numpy().tolist()
        assert back.geometry.to_wkt().tolist() == table.geometry.to_wkt().tolist()
        assert back.crs.equals("EPSG:4326", ignore_axis_order=True)


@pytest.mark.filterwarnings("ignore:Could not parse column 'mixed'")
@pytest.mark.parametrize("suffix", FORMATS)
def test_an_untidy_table_is_reprojected_split_and_kept_whole(tmp_path, suffix):
    line = shapely.LineString([(179, -17), (-179, -17)])
    columns = {"place": ["ភ្នំពេញ", "b"], "mixed": ["x", 2], "members": [["a", "b"], []], "geometry": [line, None]}
    table = gpd.GeoDataFrame(columns, crs="EPSG:4326").to_crs("EPSG:3832").set_index("place").rename_geometry("shape")
    back = read(gs.save_map(table, tmp_path / f"map.{suffix}"))
    assert back["place"].tolist() == ["ភ្នំពេញ", "b"]
    assert [str(cell) for cell in back["mixed"]] == ["x", "2"]
    assert list(back["members"][0] if suffix == "geojson" else json.loads(back["members"][0])) == ["a", "b"]
    assert back.geometry[0].length == pytest.approx(2)
    assert back.geometry[1] is None
    assert len(read(gs.save_map(table.iloc[:0], tmp_path / f"empty.{suffix}"))) == 0


def test_names_that_a_geopackage_cannot_hold_are_changed_and_reported(tmp_path, caplog):
    columns = {"name": "ours", "NAME": "theirs", "source_name": "taken", "fid": "a", "geom": 1}
    table = gpd.GeoDataFrame([columns], geometry=[shapely.Point(1, 2)], crs="EPSG:4326")
    back = read(gs.save_map(table, tmp_path / "map.gpkg"))
    assert back.drop(columns="geometry").iloc[0].to_dict() == {
        "name": "ours",
        "source_source_NAME": "theirs",
        "source_name": "taken",
        "source_fid": "a",
        "source_geom": 1,
    }
    assert "NAME is source_source_NAME" in caplog.text


def test_what_cannot_be_saved_is_refused_and_harms_nothing(model, tmp_path):
    links, mine = model.suppliers.edges, tmp_path / "mine.gpkg"
    mine.write_text("my own")
    for table, name, message in [
        (links, "map.shp", "must end in one of .geojson, .gpkg, .parquet"),
        (pd.DataFrame(links), "map.gpkg", "needs a GeoDataFrame"),
        (links.set_crs(None, allow_override=True), "map.gpkg", "no coordinate system"),
        (links, mine.name, "graphsim did not write"),
    ]:
        with pytest.raises(gs.InputError, match=message):
            gs.save_map(table, tmp_path / name)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(mine, "my own")]


def test_run_writes_the_maps_asked_for(model, cli, tmp_path):
    options = "--flows", 0, "--flows", 2, "--links", "--product", "AGR", "--format", "gpkg"
    assert cli(*RUN, "--out", tmp_path, *options).code == 0
    for step in 0, 2:
        expected = model.run(scenario("detour")).flows(step, product="AGR")
        assert read(tmp_path / f"flows_step_{step}.gpkg")["tons"].tolist() == expected["tons"].tolist()
    assert set(read(tmp_path / "supplier_links.gpkg")["sector"]) == {"AGR"}

    assert cli(*RUN, "--out", tmp_path, "--format", "parquet").code == 0
    assert [path.name for path in tmp_path.iterdir() if path.suffix in (".gpkg", ".parquet")] == [
        "flows_step_1.parquet"
    ]


def test_a_step_after_the_run_has_settled_can_be_mapped(cli, tmp_path):
    assert cli("run", REFERENCE / "model", "--out", tmp_path, "--flows", 40, "--json").json["steps"] < 40
    assert set(read(tmp_path / "flows_step_40.geojson")["step"]) == {40}


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--flows", 99], "steps go from 0 to"), (["--product", "AGX"], "'AGR'"), (["--format", "shp"], "gpkg")],
)
def test_wrong_map_options_stop_the_command_before_it_runs(cli, tmp_path, options, message):
    outcome = cli(*RUN, "--out", tmp_path / "out", *options)
    assert (outcome.code, message in outcome.err, (tmp_path / "out").exists()) == (2, True, False)


def test_the_manual_names_every_file_and_column_of_a_run(model, cli, tmp_path):
    assert cli(*RUN, "--out", tmp_path, "--detail", "--links").code == 0
    readers = {".csv": pd.read_csv, ".parquet": pd.read_parquet, ".geojson": gpd.read_file, ".html": lambda _: []}
    readers[".json"] = lambda path: json.loads(path.read_text())
    files = list(tmp_path.glob("[!.]*"))
    names = {name for path in files for name in readers[path.suffix](path)} - set(model.transport.edges)
    names |= {path.name for path in files} - {"supplier_links.geojson"}
    manual = (Path(__file__).parents[2] / "docs" / "outputs.md").read_text(encoding="utf-8")
    assert sorted(names - set(re.findall(r"`([\w.]+)`", manual))) == []
