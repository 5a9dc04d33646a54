"""Geographic files as people have them."""

import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from line_layers import build, shape, write_lines

from graphsim.errors import InputError, LimitError
from graphsim.findings import Findings
from graphsim.loaders.geofiles import read_features

LINES = [[(104.9, 11.5), (105.0, 11.6)], [(105.0, 11.6), (105.2, 11.6)]]


@pytest.fixture
def roads():
    columns = {"name": ["Rue Éluard", "NA"], "max_speed_kmh": [50, 80]}
    return gpd.GeoDataFrame(columns, geometry=shapely.linestrings(LINES), crs="EPSG:4326")


@pytest.fixture
def shapefile(roads, tmp_path):
    def write(frame=roads, **options):
        frame.rename(columns={"max_speed_kmh": "MAX_SPEED_"}).to_file(tmp_path / "roads.shp", **options)
        return tmp_path / "roads.shp"

    return write


def read(path, geometry="line", **options):
    findings = Findings()
    return read_features(path, geometry=geometry, findings=findings, **options), " ".join(map(str, findings.items))


def zipped(shapefile, folder="data/"):
    with zipfile.ZipFile(shapefile.with_name("archive.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for part in shapefile.parent.glob("roads.*"):
            archive.write(part, folder + part.name)
        archive.writestr("__MACOSX/data/._roads.shp", "")
    return shapefile.with_name("archive.zip")


def assert_the_roads(frame):
    np.testing.assert_allclose(shapely.get_coordinates(frame.geometry), np.concatenate(LINES), atol=1e-9)
    assert frame["name"].tolist() == ["Rue Éluard", "NA"]


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".parquet", ".shp", ".zip"])
def test_every_format_gives_the_same_network_from_another_crs(roads, shapefile, tmp_path, suffix):
    path, projected = tmp_path / f"roads{suffix}", roads.to_crs("EPSG:32648")
    if suffix in (".shp", ".zip"):
        path = shapefile(projected) if suffix == ".shp" else zipped(shapefile(projected))
    else:
        projected.to_parquet(path) if suffix == ".parquet" else projected.to_file(path)
    network, notes = build({"path": path, "name": "roads", "columns": {"speed_kmh": "max_speed_kmh"}})
    assert_the_roads(network.edges)
    assert network.edges["id"].tolist() == ["roads:0", "roads:1"]
    assert (network.edges["km"] / network.edges["hours"]).tolist() == pytest.approx([50, 80])
    assert notes == ""


def test_layers_in_different_systems_join(roads, tmp_path):
    roads[:1].to_crs("EPSG:32648").to_file(tmp_path / "west.gpkg")
    roads[1:].to_crs("EPSG:3857").to_file(tmp_path / "east.gpkg")
    network, notes = build(tmp_path / "west.gpkg", tmp_path / "east.gpkg")
    assert (shape(network), notes) == ((3, 2, 1), "")


def test_no_crs_is_wgs84_only_if_the_coordinates_fit(roads, shapefile):
    path = shapefile()
    path.with_suffix(".prj").unlink()
    frame, notes = read(path)
    assert_the_roads(frame)
    assert "was read as WGS84" in notes
    shapefile(roads.to_crs("EPSG:32648")).with_suffix(".prj").unlink()
    with pytest.raises(InputError, match="`crs`"):
        read(path)
    assert_the_roads(read(path, crs="EPSG:32648")[0])


def test_a_given_crs_overrides_that_of_the_file(roads, shapefile):
    path = shapefile(roads.to_crs("EPSG:32648").set_crs("EPSG:32647", allow_override=True))
    assert_the_roads(read(path, crs="EPSG:32648")[0])
    with pytest.raises(InputError, match="not a known coordinate system"):
        read(path, crs="UTM, I think")


def test_the_one_layer_of_the_right_geometry_is_taken(roads, tmp_path):
    path = tmp_path / "country.gpkg"
    roads.set_geometry(shapely.points([(0, 0), (1, 1)]), crs="EPSG:4326").to_file(path, layer="towns")
    roads.to_file(path, layer="roads")
    assert_the_roads(read(path)[0])
    roads[:1].to_file(path, layer="rail")
    with pytest.raises(InputError, match=r"Set `layer` to one of: roads \(LineString\), rail"):
        read(path)
    assert len(read(path, layer="RAIL")[0]) == 1


@pytest.mark.parametrize("suffix", [".shx", ".dbf"])
def test_a_missing_part_of_a_shapefile_is_named(shapefile, suffix):
    path = shapefile()
    path.with_suffix(suffix).unlink()
    for source in path, zipped(path):
        with pytest.raises(InputError, match=f"lacks roads{suffix}"):
            read(source)


def test_encoding_overrides_that_of_the_file(roads, shapefile):
    path = shapefile(roads.assign(name=["Дорога", "NA"]), encoding="cp1251")
    path.with_suffix(".cpg").unlink()
    assert read(path, encoding="cp1251")[0]["name"][0] == "Дорога"


@pytest.mark.parametrize("name", ["roads.geojson", "roads.gpkg", "roads.zip", "roads.parquet", "roads.docx"])
@pytest.mark.parametrize("content", ["", "not a map"])
def test_a_damaged_file_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=name):
        read(tmp_path / name)


@pytest.mark.parametrize(("copies", "zipped"), [(1, False), (3000, False), (1, True)])
def test_a_mistyped_feature_is_not_dropped_in_silence(tmp_path, copies, zipped):
    path = write_lines(tmp_path / "roads.geojson", [*LINES] * copies)
    path.write_text(path.read_text().replace('"Feature"', '"feature"', 1))
    if zipped:
        with zipfile.ZipFile(tmp_path / "roads.zip", "w") as archive:
            archive.write(path, path.name)
        path = tmp_path / "roads.zip"
    with pytest.raises(InputError, match="row 0: Some features cannot be read"):
        read(path)


def test_features_of_another_kind_are_left_out_of_lines_and_refused_among_places(tmp_path):
    path = write_lines(tmp_path / "mixed.geojson", [shapely.Point(0, 0), LINES[0]])
    frame, notes = read(path)
    assert frame.index.tolist() == [1]
    assert "row 0: Features that are not lines were left out" in notes
    with pytest.raises(InputError, match="row 1: These features are not points"):
        read(path, "point")


def test_polygons_are_made_valid_and_split_at_the_antimeridian(tmp_path):
    bow_tie, fiji = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)]), shapely.box(178, -18, 182, -16)
    frame, notes = read(write_lines(tmp_path / "areas.geojson", [bow_tie, fiji]), "polygon")
    assert [area.area for area in frame.geometry] == [2, 8]
    assert frame.geometry[1].contains(shapely.Point(-179, -17))
    assert "row 0: Invalid polygons were made valid" in notes


@pytest.mark.parametrize(("limit", "size"), [("FEATURES", 1), ("VERTICES", 3), ("UNZIPPED_MB", 0.0001)])
def test_a_file_past_a_limit_is_refused_before_it_is_read(roads, shapefile, monkeypatch, limit, size):
    archive = zipped(shapefile())
    roads.to_parquet(archive.with_suffix(".parquet"))
    monkeypatch.setenv(f"GRAPHSIM_MAX_{limit}", str(size))
    monkeypatch.setattr("pyogrio.read_dataframe", None)
    monkeypatch.setattr("geopandas.read_parquet", None)
    for path in [archive] if limit == "UNZIPPED_MB" else [archive, archive.with_suffix(".parquet")]:
        with pytest.raises(LimitError, match=f"GRAPHSIM_MAX_{limit}"):
            read(path)


def test_the_limits_hold_for_the_layers_together(shapefile, monkeypatch):
    monkeypatch.setenv("GRAPHSIM_MAX_FEATURES", "3")
    with pytest.raises(LimitError, match="layers together: 4"):
        build(shapefile(), {"path": shapefile(), "name": "again"})


def test_source_columns_stay_and_the_tables_survive_parquet(tmp_path):
    west = write_lines(
        tmp_path / "west.geojson", [LINES[0]] * 2, MODE=[1, 1], cost=[2.5, 2.5], lanes=[2, 2], ref=[7, 7]
    )
    east = write_lines(tmp_path / "east.geojson", LINES[1:], LANES=[4], ref=["N 4"], tags=[["a", "b"]], lit=[True])
    network, _ = build(west, east)
    edges = network.edges.set_index("layer")
    assert edges.loc["west", ["mode", "source_MODE", "source_cost", "ref"]].tolist() == ["road", 1, 2.5, "7"]
    assert edges.loc["east", ["lanes", "ref", "tags", "lit"]].tolist() == [4, "N 4", '["a", "b"]', True]
    for table in network.edges, network.nodes, network.repairs:
        table.to_parquet(tmp_path / "table.parquet")
        pd.testing.assert_frame_equal(gpd.read_parquet(tmp_path / "table.parquet"), table)
