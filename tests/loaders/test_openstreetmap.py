import json
import math
import unicodedata

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from line_layers import build, distance, ground_km, write_lines
from osm_files import LONG_WAY, SHORT_CUT, write_extract

from graphsim.disruptions.selectors import matching
from graphsim.errors import InputError, LimitError
from graphsim.findings import Findings
from graphsim.loaders.lines.layers import read_transport
from graphsim.loaders.osm.links import Junctions
from graphsim.settings.transport import TransportSettings

PRIMARY = {"highway": "primary"}
A, B = SHORT_CUT


def _extract(folder, ways):
    return write_extract(folder / "land.osm.pbf", ways)


def _columns(folder, ways):
    names = {name for _, tags in ways for name in tags}
    columns = {name: [tags.get(name) for _, tags in ways] for name in names}
    return write_lines(folder / "land.geojson", [points for points, _ in ways], osmid=range(len(ways)), **columns)


def _gdal(folder, ways):
    ways = [([(lon + 1e-7, lat) for lon, lat in points], tags) for points, tags in ways]  # GDAL drops a node at 0, 0.
    frame = pyogrio.read_dataframe(_extract(folder, ways), layer="lines")
    frame.to_file(folder / "land.gpkg")
    return folder / "land.gpkg"


@pytest.fixture(params=[_extract, _columns, _gdal], ids=["extract", "columns", "gdal"])
def write(request, tmp_path):
    return lambda *ways: request.param(tmp_path, ways)


def lines_of(layer, **more):
    layer = layer if isinstance(layer, dict) else {"path": layer}
    return read_transport(TransportSettings.parse({"layers": [layer], **more}), Findings()).lines.sort_values("row")


def speeds(network):
    return sorted((network.edges["km"] / network.edges["hours"]).round(1))


def apart(count):
    return [[(0.01 * step, 0), (0.01 * step + 0.01, 0)] for step in range(count)]


UNUSABLE = [
    *({"highway": kind} for kind in ("footway", "steps", "cycleway", "construction", "proposed", "busway", "raceway")),
    *({"highway": "primary", key: "no"} for key in ("access", "vehicle", "motor_vehicle", "hgv")),
    *(PRIMARY | tags for tags in ({"access": "private"}, {"disused": "yes"}, {"maxweight": "3.5 t"})),
    *(PRIMARY | tags for tags in ({"maxheight": "7'6\""}, {"smoothness": "impassable"})),
    {"highway": "service", "service": "parking_aisle"},
    {"railway": "rail"},
    {"waterway": "river"},
    {"route": "ferry", "motor_vehicle": "no"},
]


def test_what_no_truck_can_use_is_no_short_cut(write):
    network, found = build(write((LONG_WAY, PRIMARY), *((SHORT_CUT, tags) for tags in UNUSABLE)))
    assert distance(network, A, B) == pytest.approx(33.25, abs=0.01)
    assert "footway 11.1 km" in found


def test_the_most_specific_access_tag_holds(write):
    network, _ = build(write((LONG_WAY, PRIMARY), (SHORT_CUT, PRIMARY | {"access": "no", "hgv": "yes"})))
    assert distance(network, A, B) == pytest.approx(11.13, abs=0.01)


@pytest.mark.parametrize(
    ("column", "road", "other"),
    [
        ("fclass", "primary", "footway"),
        ("FCLASS", " Primary", "Footway "),
        ("highway", "['primary', 'trunk']", "['residential', 'steps']"),
        ("highway", None, "path"),
        ("status", "Open", "Under construction"),
    ],
)
def test_a_layer_with_one_telling_column(tmp_path, column, road, other):
    file = write_lines(tmp_path / "roads.geojson", [LONG_WAY, SHORT_CUT], **{column: [road, other]})
    assert distance(build(file)[0], A, B) == pytest.approx(33.25, abs=0.01)
    asked = {"where": {"status": [road, other]}} if column == "status" else {"osm": False}
    assert distance(build({"path": file, **asked})[0], A, B) == pytest.approx(11.13, abs=0.01)


def test_a_column_of_road_numbers_is_no_tag(tmp_path):
    file = write_lines(tmp_path / "roads.geojson", [LONG_WAY, SHORT_CUT], highway=["I-10", "US 90"])
    assert speeds(build(file)[0]) == [60, 60]


@pytest.mark.parametrize(
    ("tags", "there", "back"),
    [
        ({"junction": "roundabout"}, True, False),
        ({"junction": "roundabout", "oneway": "no"}, True, True),
        ({"highway": "motorway"}, True, False),
        ({"oneway": "-1"}, False, True),
        ({"oneway": "yes;no"}, True, True),
    ],
)
def test_directions(write, tags, there, back):
    network, _ = build(write((SHORT_CUT, PRIMARY | tags)))
    assert (distance(network, A, B) < math.inf, distance(network, B, A) < math.inf) == (there, back)


def test_a_roundabout_with_no_other_tag(tmp_path):
    file = write_lines(tmp_path / "ring.geojson", [SHORT_CUT, LONG_WAY[::-1]], junction=["roundabout"] * 2)
    assert distance(build(file)[0], B, A) == pytest.approx(33.25, abs=0.01)
    assert distance(build({"path": file, "columns": {"oneway": False}})[0], B, A) == pytest.approx(11.13, abs=0.01)


LIMITS = {"80": 80, "RO:urban": 50, "signals": 60, "walk": 6, "50;80": 50, "30 mph": 48.3, "DE:zone30": 30, "none": 60}


def test_speed_limits(write):
    network, _ = build(write(*zip(apart(8), (PRIMARY | {"maxspeed": limit} for limit in LIMITS), strict=True)))
    assert speeds(network) == sorted(LIMITS.values())


@pytest.mark.parametrize("columns", [{}, {"speed_kmh": "maxspeed"}])
def test_speed_limits_with_no_class(tmp_path, columns):
    file = write_lines(tmp_path / "roads.geojson", apart(8), maxspeed=list(LIMITS))
    assert speeds(build({"path": file, "columns": columns})[0]) == sorted(LIMITS.values())


def test_speeds_by_class_give_way_to_the_users(write):
    tags = [{"highway": "trunk"}, {"highway": "residential"}, PRIMARY | {"maxspeed": "130"}]
    file = write(*zip(apart(4), [*tags, PRIMARY | {"surface": "gravel", "maxspeed": "80"}], strict=True))
    assert speeds(build(file)[0]) == [20, 25, 70, 90]
    assert speeds(build(file, rates={"road": {"speed_kmh": 44}, "unpaved": {"speed_kmh": 11}})[0]) == [11, 44, 44, 90]


def test_a_ferry_reaches_land_by_service_roads(write):
    quay, landing, town = (0.101, 0), (0.3, 0), (0.4, 0)
    file = write(
        (SHORT_CUT, PRIMARY),
        ([B, quay], {"highway": "service", "access": "private"}),
        ([quay, landing], {"route": "ferry", "duration": "2:00"}),
        ([landing, (0.301, 0)], {"highway": "service"}),
        ([(0.301, 0), town], PRIMARY),
        (LONG_WAY, {"highway": "track"}),
    )
    assert lines_of(file)["detour_only"].tolist() == [False] * 5 + [True]
    network, _ = build(file)
    assert distance(network, A, town) == pytest.approx(ground_km([A, town]))
    assert distance(network, quay, landing, weight="hours") == pytest.approx(2.5, rel=0.01)


@pytest.mark.parametrize("tag", ["bridge", "tunnel"])
def test_a_bridge_or_tunnel_meets_only_the_ways_at_its_ends(tmp_path, tag):
    over = [(0.05, -0.01), (0.05, 0, "above"), (0.05, 0.01)]
    ways = [([A, (0.05, 0), B], PRIMARY), (over, PRIMARY | {tag: "yes"}), ([over[2], B], PRIMARY)]
    network, _ = build(_extract(tmp_path, ways), split_crossings=True)
    assert distance(network, A, over[0]) == pytest.approx(ground_km([A, B, over[2], over[0]]), abs=1e-3)


def test_a_dead_end_stays_one(write):
    near = (0.09995, 0)
    network, _ = build(write((LONG_WAY, PRIMARY), ([A, near], {"highway": "residential"})))
    assert distance(network, A, B) == pytest.approx(33.25, abs=0.01)


@pytest.mark.parametrize(("tags", "km"), [({}, 33.25), ({"motor_vehicle": "yes"}, 11.13)])
def test_a_bollard(tmp_path, tags, km):
    ways = [(LONG_WAY, PRIMARY), ([A, (0.02, 0), (0.05, 0), (0.08, 0), B], {"highway": "residential"})]
    file = write_extract(tmp_path / "land.osm.pbf", ways, {(0.05, 0): {"barrier": "bollard", **tags}})
    assert distance(build(file)[0], A, B) == pytest.approx(km, abs=0.01)


def test_railways(write):
    others = [(SHORT_CUT, {"railway": kind}) for kind in ("abandoned", "tram", "platform", "miniature")]
    file = write((LONG_WAY, {"railway": "rail"}), (SHORT_CUT, PRIMARY), *others)
    assert distance(build({"path": file, "mode": "rail"})[0], A, B) == pytest.approx(33.25, abs=0.01)


def test_where_takes_any_tag(write):
    file = write((LONG_WAY, PRIMARY | {"operator": "State"}), (SHORT_CUT, {"highway": "tertiary", "operator": "Town"}))
    for where in {"operator": "State"}, {"highway": ["motorway", "primary"]}:
        assert distance(build({"path": file, "where": where})[0], A, B) == pytest.approx(33.25, abs=0.01)
    with pytest.raises(InputError, match="Did you mean 'primary'"):
        build({"path": file, "where": {"highway": "primry"}})


@pytest.mark.parametrize("name", ["land.osm", "land.osm.bz2", "land.osm.gz", "land.pbf"])
def test_ids_and_names_in_each_form_of_extract(tmp_path, name):
    file = write_extract(tmp_path / name, [(LONG_WAY, PRIMARY | {"ref": "N1"}), (SHORT_CUT, PRIMARY | {"name": "Low"})])
    edges = build(file)[0].edges
    assert dict(zip(edges["id"], edges["name"], strict=True)) == {"land:101": "N1", "land:102": "Low"}


def test_ways_before_their_nodes(tmp_path):
    way = '<way id="1"><nd ref="2"/><nd ref="1"/><tag k="highway" v="primary"/></way>'
    nodes = '<node id="2" lon="0.1" lat="0"/><node id="1" lon="0" lat="0"/>'
    (tmp_path / "export.osm").write_text(f'<osm version="0.6">{way}{nodes}</osm>')
    assert build(tmp_path / "export.osm")[0].edges["km"].sum() == pytest.approx(11.13, abs=0.01)


def test_a_way_is_not_drawn_across_the_nodes_that_an_extract_lacks(tmp_path):
    points = [A, (0.01, 0), (0.05, 0.5), (0.09, 0), B]
    network, found = build(write_extract(tmp_path / "cut.osm.pbf", [(points, PRIMARY)], missing=[points[2]]))
    assert network.edges["km"].sum() == pytest.approx(2.226, abs=0.01)
    assert "lacks their nodes" in found


def test_extracts_that_cannot_be_used(tmp_path, monkeypatch):
    file = _extract(tmp_path, [(SHORT_CUT, {"highway": "footway"})])
    with pytest.raises(InputError, match=r"nothing that a truck can use, only: footway 11\.1 km"):
        build(file)
    with pytest.raises(InputError, match="`crs` has no effect"):
        build({"path": file, "crs": "EPSG:4326"})
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match="Get a whole copy"):
        build(file)
    monkeypatch.setenv("GRAPHSIM_MAX_EXTRACT_MB", "0.00001")
    with pytest.raises(LimitError, match="extract mb"):
        build(file)


def test_geofabrik_codes(tmp_path):
    columns = {"osm_id": ["1", "2"], "fclass": ["track_grade1", "trunk"], "oneway": ["F", "T"], "maxspeed": [0, 80]}
    frame = gpd.GeoDataFrame(columns, geometry=shapely.linestrings([SHORT_CUT] * 2), crs=4326)
    frame.to_file(tmp_path / "gis_osm_roads_free_1.shp")
    network, _ = build(tmp_path / "gis_osm_roads_free_1.shp")
    hours = distance(network, A, B, weight="hours"), distance(network, B, A, weight="hours")
    assert hours == pytest.approx((11.132 / 15, 11.132 / 80), rel=1e-3)


def _overture(folder, suffix, **rules):
    properties = {"id": "08f", "subtype": "road", "class": "primary", "names": {"primary": "High St"}, **rules}
    if suffix == "parquet":
        frame = gpd.GeoDataFrame([properties], geometry=[shapely.LineString(SHORT_CUT)], crs=4326)
        frame.to_parquet(folder / "segments.parquet")
        return folder / "segments.parquet"
    return write_lines(folder / "segments.geojson", [SHORT_CUT], **{key: [value] for key, value in properties.items()})


@pytest.mark.parametrize("suffix", ["parquet", "geojson"])
def test_overture_rules_hold_for_their_stretch(tmp_path, suffix):
    access = [
        {"access_type": "denied", "when": {"heading": "backward"}, "between": [0.75, 1.0]},
        {"access_type": "denied", "when": {"mode": ["foot"]}},
        {"access_type": "designated", "when": {"mode": ["hgv"]}},
    ]
    limits = [{"max_speed": {"value": 25, "unit": "mph"}, "between": [0.0, 0.5]}]
    edges = build(_overture(tmp_path, suffix, access_restrictions=access, speed_limits=limits))[0].edges
    assert edges["id"].tolist() == ["segments:08f#1", "segments:08f#2", "segments:08f#3"]
    assert edges["km"].tolist() == pytest.approx([5.566, 2.783, 2.783], abs=1e-3)
    assert (edges["km"] / edges["hours"]).tolist() == pytest.approx([40.23, 60, 60], abs=0.01)
    assert edges["oneway"].tolist() == [False, False, True]
    assert set(edges["name"]) == {"High St"}


def test_an_overture_weight_limit(tmp_path):
    heavy = {"dimension": "weight", "comparison": "greater_than", "value": 3, "unit": "st"}
    file = _overture(tmp_path, "geojson", access_restrictions=[{"access_type": "denied", "when": {"vehicle": [heavy]}}])
    with pytest.raises(InputError, match="closed to trucks"):
        build(file)
    file.write_text(json.dumps(json.loads(file.read_text())).replace("access_type", "kind"))
    with pytest.raises(InputError, match="row 0: The rules of this segment cannot be read"):
        build(file)


_WAYS = st.tuples(st.integers(0, 6), st.integers(1, 6), st.booleans(), st.sampled_from([0.0, 1.0, -1.0]))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(_WAYS, min_size=2, max_size=14))
def test_through_ways_reach_each_other_wherever_all_ways_do(ways):
    import networkx

    start, step, through, direction = map(np.array, zip(*ways, strict=True))
    ends = np.column_stack([start, (start + step) % 7])
    graph = Junctions(shapely.linestrings(np.stack([ends, ends**2], axis=2) / 100))

    def reachable(usable):
        arcs = [*ends[usable & (direction >= 0)].tolist(), *ends[usable & (direction <= 0), ::-1].tolist()]
        parts = networkx.strongly_connected_components(networkx.DiGraph(arcs))
        return {frozenset(part & set(ends[through].ravel().tolist())) for part in parts} - {frozenset()}

    assert reachable(through | graph.only_links(through, ~through, direction)) == reachable(through | True)


def test_a_name_in_two_unicode_forms(tmp_path):
    names = [unicodedata.normalize(form, "Quốc lộ 1") for form in ("NFC", "NFD")]
    edges = build(write_lines(tmp_path / "roads.geojson", apart(2), name=names, tuyến=names))[0].edges
    for name in names:
        assert matching(edges, {"name": name, unicodedata.normalize("NFD", "tuyến"): name}, "").all()


@pytest.mark.parametrize("name", ["andorra", "liechtenstein", "comoros"])
def test_published_extracts_give_the_known_distances(shared_data, name):
    import graphsim as gs

    pairs = pd.read_csv(shared_data / "osm" / "reference_distances.csv").query(f"file == '{name}.osm.pbf'")
    network = gs.read_network(shared_data / "osm" / f"{name}.osm.pbf")
    starts, ends = (network.attach(pairs[f"{end}_lon"], pairs[f"{end}_lat"])[0].tolist() for end in ("from", "to"))
    for column, legs in ("km_there", zip(starts, ends, strict=True)), ("km_back", zip(ends, starts, strict=True)):
        km = [network.graph.distances(start, end, weights="km")[0][0] for start, end in legs]
        assert km == pytest.approx(pairs[column].tolist(), rel=0.005)
    if name == "comoros":
        islands = network.attach([43.255, 43.743, 44.399], [-11.702, -12.28, -12.167])[1]
        assert islands.max() < 1


def test_shanghai_to_hamburg_goes_by_suez(shared_data):
    lanes = {"path": shared_data / "networks" / "marnet_plus_100km.gpkg", "mode": "sea"}
    usual, by_ice = (distance(build(lanes | more)[0], (121.8, 31.2), (9.9, 53.5)) for more in ({}, {"arctic": True}))
    assert 19_000 < usual < 21_000
    assert by_ice < usual - 2000


@pytest.mark.parametrize(
    ("name", "column"), [("geofabrik_roads_yar_sale.shp.zip", "fclass"), ("overture_boulder_segments.parquet", "class")]
)
def test_published_layers_keep_their_main_roads_and_no_path(shared_data, name, column):
    path = shared_data / "osm" / name
    stored = gpd.read_parquet(path) if name.endswith(".parquet") else gpd.read_file(path)
    km = stored.geometry.map(lambda line: ground_km(line.coords)).groupby(stored[column]).sum()
    kept = build(path)[0].edges.groupby(column)["km"].sum()
    private_km = 0.515 * name.startswith("overture")
    assert kept["tertiary"] == pytest.approx(km["tertiary"] - private_km, rel=0.001)
    assert not {"footway", "pedestrian", "steps", "path", "cycleway"} & set(kept.index)
