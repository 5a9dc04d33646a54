import sys

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import rasterio.features
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import said, write_raster, write_shapes

import graphsim as gs
from graphsim.analysis.hazard.exposure import exposure, read_events
from graphsim.findings import Findings
from graphsim.settings.hazard import Hazard

KM = 1.1131949  # Of 0.01 degrees along the equator.


def network(folder, *lines):
    return gs.read_network(write_shapes(folder / "roads.gpkg", map(shapely.LineString, lines)), snap_m=0)


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    """One road through the middle of four cells."""
    return network(tmp_path_factory.mktemp("road"), [(0, 0.005), (0.04, 0.005)])


def only(result):
    (row,) = result.edges.to_dict("records")
    return row["status"], row["intensity"], row["exposed_km"] / KM, row["not_covered_km"] / KM


def near(*values):
    return pytest.approx(values, abs=2e-3, nan_ok=True)


def cells(*spans):
    return [shapely.box(west / 100, 0, east / 100, 0.01) for west, east in spans]


def test_a_raster_gives_the_highest_value_and_the_length_above_the_threshold(road, tmp_path):
    path = write_raster(tmp_path / "depth.tif", [0, 0.3, 0.7, 0.4])
    assert only(gs.exposure(road, path)) == near("exposed", 0.7, 3, 0)
    assert only(gs.exposure(road, {"maps": path, "threshold": 0.3})) == near("exposed", 0.7, 2, 0)
    dry = gs.exposure(road, {"maps": path, "threshold": 0.7})
    assert dry.edges.empty
    assert "exposes nothing" in said(dry)
    table = [{"at_least": 0.7, "duration": 2}, {"at_least": 0.1, "speed": 0.5, "duration": 1}]
    assert gs.exposure(road, {"maps": path, "edges": table}).edges["effect"].tolist() == ["closed for 2 steps"]


@pytest.mark.parametrize(
    ("blank", "profile", "keys"), [(9999, {"nodata": 9999}, {}), (np.nan, {}, {}), (255, {}, {"no_data": 255})]
)
def test_no_data_is_neither_wet_nor_dry(road, tmp_path, blank, profile, keys):
    source = {"path": write_raster(tmp_path / "depth.tif", [0, blank, 0], **profile), **keys}
    result = gs.exposure(road, {"maps": source, "duration_days": 7})
    assert only(result) == near("partly_covered", np.nan, 0, 2)
    assert result.edges["effect"].tolist() == [""]
    assert "does not cover 2.2 of 4.5 km" in said(result)
    # What lies beyond the raster stays unknown.
    assert only(gs.exposure(road, {"maps": source | {"no_data_is_dry": True}})) == near("partly_covered", np.nan, 0, 1)


def test_a_road_off_the_raster_is_not_covered(road, tmp_path):
    path = write_raster(tmp_path / "far.tif", [1, 1], (100, 0, 500_000, 0, -100, 1_000_000), "EPSG:32646")
    assert only(gs.exposure(road, path)) == near("not_covered", np.nan, 0, 4)


def test_other_projections_give_the_same(road, tmp_path):
    side = pyproj.Transformer.from_crs(4326, 3857, always_xy=True).transform(0.01, 0)[0]
    raster = write_raster(tmp_path / "depth.tif", [0, 2, 1, 0], (side, 0, 0, 0, -side, side), "EPSG:3857")
    polygons = write_shapes(tmp_path / "depth.shp", cells((1, 2), (2, 3)), "EPSG:32631", depth=[2, 1])
    mislabelled = write_raster(tmp_path / "wrong.tif", [0, 2, 1, 0], (side, 0, 0, 0, -side, side))
    for source in raster, {"path": polygons, "column": "DEPTH"}, {"path": mislabelled, "crs": "EPSG:3857"}:
        assert only(gs.exposure(road, {"maps": source})) == near("exposed", 2, 2, 0)
    with pytest.raises(gs.InputError, match="Give the right `crs`"):
        gs.exposure(road, mislabelled)


def test_rasters_and_roads_across_the_antimeridian_and_from_0_to_360(tmp_path):
    lanes = network(tmp_path, [(179.98, 0.005), (-179.98, 0.005)])
    path = write_raster(tmp_path / "pacific.tif", [0, 1, 3, 0], (0.01, 0, 179.98, 0, -0.01, 0.01))
    assert only(gs.exposure(lanes, path)) == near("exposed", 3, 2, 0)
    greenwich = network(tmp_path, [(-0.02, 0.005), (0.02, 0.005)])
    path = write_raster(tmp_path / "world.tif", [0, 0, 0, 5], (90, 0, 0, 0, -90, 45))
    assert only(gs.exposure(greenwich, path)) == near("exposed", 5, 2, 0)


def test_packed_values_and_bands(road, tmp_path):
    path = write_raster(tmp_path / "cm.tif", [[[0, 0, 0, 0]], [[0, 70, 0, 0]]], dtype="int16")
    with rasterio.open(path, "r+") as file:
        file.scales = 1, 0.01
    assert only(gs.exposure(road, {"maps": {"path": path, "band": 2}})) == near("exposed", 0.7, 1, 0)
    with pytest.raises(gs.InputError, match=r"2 bands\. Give `band`"):
        gs.exposure(road, path)


def test_overlapping_polygons_count_once_and_empty_values_are_unknown(road, tmp_path):
    shapes = cells((0, 1), (1, 2.5), (2, 3), (3, 4))
    source = {"path": write_shapes(tmp_path / "a.gpkg", shapes, depth=[0, 1, 2, None]), "column": "depth"}
    assert only(gs.exposure(road, {"maps": source})) == near("exposed", 2, 2, 1)
    assert only(gs.exposure(road, {"maps": source | {"no_data_is_dry": True}})) == near("exposed", 2, 2, 0)
    assert only(gs.exposure(road, {"maps": source | {"where": {"depth": 1}}})) == near("exposed", 1, 1.5, 0)
    unread = gs.exposure(road, source["path"])
    assert only(unread) == near("exposed", np.nan, 3, 0)
    assert "whose depth is 0 or less were taken as dry: 1" in said(unread)
    with pytest.raises(gs.InputError, match="row 0: These polygons may be dry: their h is 0"):
        gs.exposure(road, write_shapes(tmp_path / "b.gpkg", shapes, h=[0, 1, 2, 2]))


def test_classes_as_text_and_as_codes(road, tmp_path):
    path = write_shapes(tmp_path / "a.gpkg", cells((0, 1), (1, 2), (2, 3)), zone=["dry", " High", "low"])
    table = [{"at_least": "high", "duration": 4}, {"at_least": "low", "duration": 1}]
    hazard = {"maps": {"path": path, "column": "zone"}, "classes": {"dry": 0, "low": 1, "high": 2}, "edges": table}
    result = gs.exposure(road, hazard)
    assert (only(result), result.edges["effect"][0]) == (near("exposed", 2, 2, 0), "closed for 4 steps")
    with pytest.raises(gs.InputError, match="not known: dry"):
        gs.exposure(road, hazard | {"classes": {"low": 1, "high": 2}})
    with pytest.raises(gs.InputError, match="if these are classes"):
        gs.exposure(road, {"maps": hazard["maps"]})
    codes = write_raster(tmp_path / "codes.tif", [9, 1, 3, 9], dtype="uint8")
    assert only(gs.exposure(road, {"maps": codes, "classes": {9: 0, 3: 1, 1: 3}})) == near("exposed", 3, 2, 0)


@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_a_raster_exposes_what_its_cells_do_as_polygons(tmp_path_factory, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("maps")
    values = rng.choice([0, 0, 1, 2, 3, np.nan], (5, 6))
    skew = rng.choice([0, 0.003])
    transform = rasterio.Affine(0.011, skew, 20, -skew, rng.choice([-0.007, 0.007]), 50)
    boxes = [shapely.box(column, row, column + 1, row + 1) for row, column in np.ndindex(values.shape)]
    lines = shapely.linestrings(rng.random((6, 3, 2)) * [6, 5])
    shapes = np.r_[lines, shapely.points(rng.random((4, 2)) * [6, 5])]
    boxes, shapes = (
        gpd.GeoSeries(item).affine_transform(transform.to_shapely()).to_numpy() for item in (boxes, shapes)
    )
    polygons = {"path": write_shapes(folder / "a.fgb", boxes, depth=values.ravel()), "column": "depth"}
    hazard = Hazard(maps=[polygons, write_raster(folder / "b.tif", values, transform[:6])], threshold=1)
    expected, found = (exposure(shapes, event, hazard) for event in read_events(hazard, Findings()))
    np.testing.assert_array_equal(found.intensity, expected.intensity)
    np.testing.assert_allclose(found[1:], expected[1:], atol=5e-4)


@pytest.mark.parametrize(
    ("hazard", "message"),
    [
        ({"maps": []}, "at least one map"),
        ({"maps": "depht.tif"}, "no such file.*Did you mean 'depth.tif'"),
        ({"maps": "text.tif"}, "cannot be read as a raster"),
        ({"maps": "cut.tif"}, "cannot be read as a raster"),
        ({"maps": {"path": "depth.tif", "column": "x"}}, "`column` has no effect on a raster"),
        ({"maps": {"path": "depth.tif", "return_period": 0.01}}, "A yearly chance of 0.01 is 100 years"),
        ({"maps": {"path": "depth.tif", "return_period": "rp"}}, "A raster has no columns"),
        ({"maps": [{"path": "depth.tif", "return_period": 10}] * 2}, "Another map has the return_period 10"),
        ({"maps": "area.gpkg", "threshold": 0.5}, "Give the `column`.*depth"),
        ({"maps": {"path": "area.gpkg", "column": "deep"}}, "no column 'deep'"),
        ({"maps": "depth.tif", "edges": {"speed": 0.5}}, "Give duration_days or duration"),
        ({"maps": "depth.tif", "edges": {"duration": 1, "probability": 0.1}}, "strikes once"),
        ({"maps": "depth.tif", "edges": {"duration": 1, "at_least": "high"}}, "'high' is no number"),
        ({"maps": "depth.tif", "edges": [{"duration": 1}, {"duration": 2}]}, "Only one holds"),
        ({"maps": "depth.tif", "edges": {"duration": 1}, "duration_days": 3}, "not both"),
        ({"maps": "depth.tif", "modes": "rail"}, "no edge of these. It has road"),
        ({"maps": {"path": "depth.tif", "return_period": 10}, "no_loss_return_period": 10}, "must be shorter"),
    ],
)
def test_bad_hazards_are_refused(road, tmp_path, monkeypatch, hazard, message):
    monkeypatch.chdir(tmp_path)
    whole = write_raster(tmp_path / "depth.tif", np.ones((40, 40))).read_bytes()
    (tmp_path / "cut.tif").write_bytes(whole[:600])
    (tmp_path / "text.tif").write_text("depth")
    write_shapes(tmp_path / "area.gpkg", cells((0, 1)), depth=[1])
    with pytest.raises(gs.InputError, match=message):
        gs.exposure(road, hazard)


def test_without_rasterio_the_extra_is_named(road, tmp_path, monkeypatch):
    path = write_raster(tmp_path / "depth.tif", [1])
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(gs.InputError, match=r"graphsim-sc\[raster\]"):
        gs.exposure(road, path)


def test_the_dominican_flood_exposes_114_lines_and_its_raster_nearly_the_same(shared_data):
    folder = shared_data / "dominican"
    polygons = {"path": folder / "Inundacion_Fluvial_TR100.shp", "column": "DN", "name": "polygons"}
    raster = {"path": folder / "Inundacion_Fluvial_tr100.tif", "name": "raster"}
    result = gs.exposure(gs.read_network(folder / "Red_Vial_RD_wgs84.shp"), {"maps": [polygons, raster]})
    wet = result.edges[result.edges["status"] == "exposed"].groupby("event")["line"].agg(set)
    assert result.events["exposed_lines"][0] == len(wet["polygons"]) == 114
    # The two were drawn on different grids, so they differ on lines that only graze the water.
    assert (len(wet["raster"]), len(wet["polygons"] & wet["raster"])) == (110, 103)
    with rasterio.open(raster["path"]) as file:
        outlines = rasterio.features.shapes(file.read(1), file.read(1) > 0, transform=file.transform)
        water = shapely.union_all([shapely.geometry.shape(outline) for outline, _ in outlines])
    roads = gpd.read_file(folder / "Red_Vial_RD_wgs84.shp")
    assert wet["raster"] == {f"Red_Vial_RD_wgs84:{number:.0f}" for number in roads["ID"][roads.intersects(water)]}
    assert result.events["exposed_km"][1] == pytest.approx(result.events["exposed_km"][0], rel=0.01)
    assert result.events["not_covered_km"][1] > 0
