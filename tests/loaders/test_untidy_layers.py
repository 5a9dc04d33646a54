"""Line layers and maps that could give a wrong number, or reach for another machine."""

import json
import tracemalloc
import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from line_layers import build, distance, ground_km, shape, write_lines
from pytest import approx
from studies import write_raster, write_shapes

import graphsim as gs
from graphsim.disruptions.selectors import matching
from graphsim.errors import InputError, LimitError

A, B, C = (10, 0), (10.1, 0), (10.2, 0)
TWO = [[A, B], [B, C]]


@pytest.fixture
def roads(tmp_path):
    def make(*lines, layer=None, **values):
        return build({"path": write_lines(tmp_path / "roads.geojson", lines, **values), **(layer or {})})[0]

    return make


def changed(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))
    return path


def selected(network, **where):
    return sorted(network.edges["id"][matching(network.edges, where, "test")])


def speeds(network):
    edges = network.edges
    return dict(zip(zip(edges["source"], edges["target"], strict=True), edges["km"] / edges["hours"], strict=True))


@pytest.mark.parametrize(("member", "kind", "key"), [("crs", "link", "href"), ("CRS", "URL", "url")])
@pytest.mark.parametrize("of_geometry", [False, True])
def test_a_linked_crs_is_not_fetched(tmp_path, server, member, kind, key, of_geometry):
    crs = {member: {"type": kind, "properties": {key: f"{server}/crs.wkt"}}}
    path = write_lines(tmp_path / "roads.geojson", TWO)
    changed(path, lambda content: (content["features"][0]["geometry"] if of_geometry else content).update(crs))
    with pytest.raises(InputError, match="is a link"):
        build(path)


def test_a_crs_named_by_an_address_is_not_fetched(tmp_path, server):
    crs = {"type": "name", "properties": {"name": f"{server}/crs.wkt"}}
    path = changed(write_lines(tmp_path / "roads.geojson", TWO), lambda content: content.update(crs=crs))
    assert shape(build(path)[0]) == (3, 2, 1)


@pytest.mark.parametrize("suffix", [".geojson", ".json", ".gpkg", ".fgb", ".shp"])
def test_a_virtual_layer_is_refused_under_any_name(tmp_path, server, suffix):
    source = f"<SrcDataSource>/vsicurl/{server}/roads.geojson</SrcDataSource>"
    path = tmp_path / f"roads{suffix}"
    path.write_text(f"<OGRVRTDataSource><OGRVRTLayer name='roads'>{source}</OGRVRTLayer></OGRVRTDataSource>")
    with zipfile.ZipFile(tmp_path / "roads.zip", "w") as archive:
        archive.write(path, path.name)
    for file in path, tmp_path / "roads.zip":
        with pytest.raises(InputError, match="could not be read"):
            build(file)


@pytest.mark.parametrize("name", ["flood.vrt", "flood.tif", "flood.tif.msk", "flood.tif.ovr"])
def test_a_virtual_raster_is_refused_under_any_name(roads, tmp_path, server, name):
    write_raster(tmp_path / "flood.tif", [1, 1], (0.1, 0, 10, 0, -0.1, 0.05))
    (tmp_path / name).write_text(
        '<VRTDataset rasterXSize="2" rasterYSize="1"><GeoTransform>10,0.1,0,0.05,0,-0.1</GeoTransform>'
        f'<VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename>/vsicurl/{server}/depth.tif'
        "</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    with pytest.raises(InputError, match="cannot be read as a raster"):
        gs.exposure(roads(*TWO), tmp_path / name[:9])


@pytest.mark.parametrize("suffix", [".shp", ".shx", ".dbf"])
def test_a_shapefile_that_is_cut_short_is_refused(tmp_path, suffix):
    path = write_shapes(tmp_path / "roads.shp", shapely.linestrings(TWO), name=["a", "b"])
    path.with_suffix(suffix).write_bytes(path.with_suffix(suffix).read_bytes()[:-8])
    with pytest.raises(InputError, match=f"roads{suffix} is cut short"):
        build(path)


def test_a_dbf_that_names_no_encoding_is_utf8_or_refused(tmp_path):
    path, frame = tmp_path / "roads.shp", gpd.GeoDataFrame({"name": ["Liège"]}, geometry=[shapely.LineString([A, B])])
    for encoding in "utf-8", "cp1252":
        frame.set_crs(4326).to_file(path, encoding=encoding)
        path.with_suffix(".cpg").unlink()
        if encoding == "utf-8":
            assert build(path)[0].edges["name"].tolist() == ["Liège"]
    with pytest.raises(InputError, match="Give its `encoding`"):
        build(path)
    assert build({"path": path, "encoding": "cp1252"})[0].edges["name"].tolist() == ["Liège"]


def test_coordinates_that_are_no_numbers_are_refused(tmp_path):
    path = write_lines(tmp_path / "roads.geojson", TWO)
    changed(path, lambda content: content["features"][1]["geometry"].update(coordinates=[["10,1", 0], ["10,2", 0]]))
    with pytest.raises(InputError, match="be read"):
        build(path)


def test_a_point_at_zero_far_from_the_rest_is_refused(roads):
    with pytest.raises(InputError, match=r"row 2: These have a point at \(0, 0\)"):
        roads(*TWO, [C, (0, 0)])


@pytest.mark.parametrize("depth", [100, 1000, 100_000])
def test_a_deeply_nested_property_is_refused(tmp_path, depth):
    path = write_lines(tmp_path / "roads.geojson", TWO, tags=["deep", None])
    path.write_text(path.read_text().replace('"deep"', "[" * depth + "]" * depth))
    with pytest.raises(InputError, match=r"nested too deeply|json depth"):
        build(path)


@pytest.mark.parametrize("ids", [[1, 0], ["b", 7], [617700169958293503, -4]])
def test_feature_ids_are_the_ids(tmp_path, ids):
    path = write_lines(tmp_path / "roads.geojson", TWO)
    changed(path, lambda content: [item.update(id=id) for item, id in zip(content["features"], ids, strict=True)])
    assert build(path)[0].edges["id"].tolist() == [f"roads:{id}" for id in ids]


def test_a_geopackages_fid_is_the_id_only_when_mapped(tmp_path):
    path = write_shapes(tmp_path / "roads.gpkg", shapely.linestrings(TWO), fid=[20, 30])
    assert build(path)[0].edges["id"].tolist() == ["roads:0", "roads:1"]
    assert build({"path": path, "columns": {"id": "FID"}})[0].edges["id"].tolist() == ["roads:20", "roads:30"]


@pytest.mark.parametrize("suffix", [".geojson", ".gpkg", ".shp", ".fgb", ".parquet"])
def test_whole_numbers_and_flags_beside_a_null_stay_as_written(tmp_path, suffix):
    columns = {"cell": pd.array([617700169958293503, None], "Int64"), "lit": pd.array([True, None], "boolean")}
    frame, path = gpd.GeoDataFrame(columns, geometry=shapely.linestrings(TWO), crs=4326), tmp_path / f"roads{suffix}"
    frame.to_parquet(path) if suffix == ".parquet" else frame.to_file(path)
    network = build(path)[0]
    first = [network.edges["id"][0]]
    assert selected(network, cell=617700169958293503) == selected(network, lit=True) == first
    with pytest.raises(InputError, match="matches nothing"):
        selected(network, cell=617700169958293504)


def test_rows_that_repeat_an_id_are_pieces_of_one_line(roads):
    network = roads(*TWO, [C, (10.3, 0)], [(10.3, 0), (10.4, 0)], id=[1, 7, 7, None])
    assert network.edges["id"].tolist() == ["roads:1", "roads:7#1", "roads:7#2", "roads:row3"]
    assert roads(*TWO, id=[0, 0]).edges["id"].tolist() == ["roads:0", "roads:1"]


def test_a_railway_in_a_file_of_roads_is_a_railway(roads):
    assert roads(*TWO, mode=[None, "Railway"]).edges["mode"].tolist() == ["road", "rail"]
    assert roads(*TWO, mode=[1, 3]).edges["mode"].tolist() == ["road", "road"]
    with pytest.raises(InputError, match="row 1: Column 'mode' says 'rail', but the layer's mode is road"):
        roads(*TWO, mode=["road", "rail"], layer={"mode": "road"})


def test_lengths_in_metres_are_converted(roads):
    network = roads(*TWO, length=["11,500.5", "12,000.0"], layer={"columns": {"km": "length"}})
    assert network.edges["km"].tolist() == approx([11.5005, 12])


@pytest.mark.parametrize(
    ("ours", "values", "message"),
    [
        ("km", [6.92, 6.92], "another unit"),
        ("km", [0.1, 0.1], "another unit"),
        ("km", [36_500, 36_500], "another unit"),
        ("km", ["11,130", "11,130"], "decimals or thousands"),
        ("speed_kmh", [80, 1e308], "Give a speed"),
        ("speed_kmh", [80, 999], "no possible speed"),
        ("speed_kmh", [80, -1], "no possible speed"),
        ("speed_kmh", ["80", "fast"], "Give a speed"),
        ("fee", [1, 1e308], "USD per ton from 0 to"),
        ("delay_hours", [1, 1e6], "hours from 0 to"),
        ("capacity", [5, 0], "closed or not known"),
        ("oneway", ["F", "T"], "could be true and false"),
        ("oneway", ["F", None], "could be true and false"),
        ("surface", ["asphalt", "tierra"], "may be paved or not"),
    ],
)
def test_values_that_cannot_be_true_or_could_be_two_things_are_refused(roads, ours, values, message):
    with pytest.raises(InputError, match=message):
        roads(*TWO, theirs=values, layer={"columns": {ours: "theirs"}})


def test_a_mistyped_unpaved_value_is_refused(roads):
    with pytest.raises(InputError, match="Did you mean 'tierra'"):
        roads(*TWO, surface=["asfalto", "tierra"], layer={"unpaved": ["tiera"]})


@pytest.mark.parametrize(
    ("oneway", "second", "expected"),
    [
        (["yes", "yes"], -1, {(0, 1): 20, (1, 0): 80}),
        (["no", "yes"], 1, {(0, 1): 80, (1, 0): 20}),
        (["no", "yes"], -1, {(0, 1): 20, (1, 0): 80}),
    ],
)
def test_each_direction_keeps_its_speed_and_closes_with_the_other(roads, oneway, second, expected):
    network = roads([A, B], [A, B][::second], oneway=oneway, speed_kmh=[20, 80], name=["slow", "fast"])
    assert speeds(network) == approx(expected)
    assert network.edges["oneway"].all()
    assert [line.coords[0] for line in network.edges.geometry] == [A, B]
    assert selected(network, id="roads:0") == selected(network, name="fast") == ["roads:0", "roads:1"]


def test_every_copys_values_select_a_shared_stretch(roads):
    network = roads([(9.9, 0), A, B], [A, B, C], name=["N1", "N2"], lanes=[2, 4])
    km = network.edges.set_index("id")["km"]
    for where in {"name": "N1"}, {"name": "N2"}, {"lanes": 4}, {"name": "N2", "lanes": 4}:
        assert km[selected(network, **where)].sum() == approx(2 * ground_km([A, B]))
    assert selected(network, name="N1", lanes=4) == []


def test_no_copy_is_its_own_detour(tmp_path):
    main = write_lines(tmp_path / "main.geojson", [[A, B]])
    network, _ = build(main, write_lines(tmp_path / "all.geojson", [[B, (10.03, 0), A], [B, C]]))
    assert distance(network, A, C, closed=["main:0"]) == distance(network, A, C, closed=["all:0"]) == np.inf
    assert len(selected(network, layer="main")) == 1
    assert len(selected(network, layer="all")) == 2


def test_a_reach_that_takes_in_the_whole_network_is_refused_at_once(tmp_path):
    rng = np.random.default_rng(0)
    lines = shapely.linestrings(rng.random((1000, 1, 2)) * 0.3 + np.cumsum(rng.random((1000, 5, 2)), axis=1) * 1e-3)
    with pytest.raises(LimitError, match="Lower snap_m"):
        build(write_shapes(tmp_path / "roads.gpkg", lines), snap_m=50_000)


def test_the_cells_under_lines_are_read_in_batches_and_limited(roads, tmp_path, monkeypatch):
    network = roads(*([(10, row * 1e-3), (10.2, row * 1e-3)] for row in range(50)))
    path = write_raster(tmp_path / "fine.tif", np.ones((1, 2000)), (1e-4, 0, 10, 0, -1, 0.5))
    monkeypatch.setattr("graphsim.analysis.hazard.exposure._CELLS_AT_ONCE", 2000)
    gs.exposure(roads([A, B]), path)
    tracemalloc.start()
    wet_km = gs.exposure(network, path).events["exposed_km"][0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert wet_km == approx(network.edges["km"].sum())
    assert peak < 30 * 100_000
    monkeypatch.setenv("GRAPHSIM_MAX_RASTER_CELLS", "90000")
    with pytest.raises(LimitError, match="raster cells"):
        gs.exposure(network, path)
