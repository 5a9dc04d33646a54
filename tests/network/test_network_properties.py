"""What holds for any lines."""

import itertools

import geopandas as gpd
import networkx
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from line_layers import at, build, distance, ground_km, metres, write_lines

# Vertices cluster around a coarse grid, so that lines share vertices, overlap, cross, and nearly touch.
_coordinate = st.builds(
    lambda cell, off: 300 * cell + off, st.integers(0, 3), st.sampled_from([0, 0, 0, 1, 7, -6, 150])
)
_line = st.lists(st.tuples(_coordinate, _coordinate), min_size=2, max_size=4, unique=True)
untidy = st.lists(_line, min_size=2, max_size=9).map(lambda lines: [[(-900, 0), (0, 0)], *lines])
origins = st.sampled_from([(0.0, 0.0), (104.9, 11.5), (25.0, 70.0), (179.996, -17.0)])


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("lines") / "roads.geojson"


def assert_same_distances(one, other, km=1e-9):
    assert len(one.nodes) == len(other.nodes)
    same = other.attach(one.nodes["lon"], one.nodes["lat"], main_only=False)[0]
    found = np.array(other.graph.distances(weights="km"))[np.ix_(same, same)]
    np.testing.assert_allclose(found, one.graph.distances(weights="km"), atol=km)


@settings(max_examples=20)
@given(untidy, origins, st.booleans(), st.randoms(use_true_random=False))
def test_shuffling_changes_no_bit_and_reversing_no_distance(file, lines, origin, crossings, random):
    rows = [
        (metres(*line, origin=origin), random.choice([0, 0, 1, -1]), random.choice([30, 60]), row)
        for row, line in enumerate(lines)
    ]

    def made(rows, named):
        shapes, oneway, speed, ids = zip(*rows, strict=True)
        path = write_lines(file, shapes, oneway=oneway, speed_kmh=speed, **{"id": ids} if named else {})
        return build(path, split_crossings=crossings)[0]

    named = random.random() < 0.5
    network, shuffled = made(rows, named), made(random.sample(rows, len(rows)), named)
    columns = ["source", "target", "oneway", "km", "hours", "cost", "reliability", "component"]
    pd.testing.assert_frame_equal(network.nodes, shuffled.nodes, check_exact=True)
    if named:
        pd.testing.assert_frame_equal(network.edges, shuffled.edges, check_exact=True)
    pd.testing.assert_frame_equal(network.edges[columns], shuffled.edges[columns], check_exact=True)
    turned = [(row[0][::-1], -row[1], *row[2:]) if random.random() < 0.5 else row for row in rows]
    assert_same_distances(network, made(turned, named))


@settings(max_examples=15)
@given(untidy, st.sampled_from(["EPSG:32648", "EPSG:3857", "+proj=laea +lat_0=10 +lon_0=100 +datum=WGS84"]))
def test_reprojecting_changes_no_distance(file, lines, crs):
    shapes = [shapely.LineString(metres(*line, origin=(104.9, 11.5))) for line in lines]
    gpd.GeoDataFrame(geometry=shapes, crs="EPSG:4326").to_crs(crs).to_parquet(file.with_suffix(".parquet"))
    assert_same_distances(build(write_lines(file, shapes))[0], build(file.with_suffix(".parquet"))[0], km=1e-4)


@given(untidy, origins, st.booleans())
def test_the_tables_agree_and_no_line_is_lost_or_moved_far(file, lines, origin, crossings):
    lines = [metres(*line, origin=origin) for line in lines]
    network, _ = build(write_lines(file, lines), split_crossings=crossings)
    edges, nodes = network.edges, network.nodes
    assert edges["id"].is_unique and nodes["id"].is_unique
    for edge in edges.itertuples():
        points = list(edge.geometry.coords)
        assert edge.km == pytest.approx(ground_km(points)) and edge.km > 0
        for point, node in (points[0], edge.source), (points[-1], edge.target):
            assert ground_km([point, (nodes["lon"][node], nodes["lat"][node])]) < 1e-9
    known = {*edges["line"], *np.concatenate(edges["aliases"]), *network.repairs.query("kind == 'collapsed'")["line"]}
    assert known >= {f"roads:{row}" for row in range(len(lines))}
    vertices = shapely.get_coordinates(edges.geometry)
    for row in set(range(len(lines))) - {
        int(line[6:]) for line in network.repairs.query("kind == 'collapsed'")["line"]
    }:
        for point in lines[row]:
            assert min(ground_km([point, tuple(vertex)]) for vertex in vertices) < 0.01005


@settings(max_examples=12)
@given(st.lists(st.lists(st.integers(0, 24), min_size=2, max_size=5, unique=True), min_size=1, max_size=8))
def test_distances_equal_those_of_the_graph_of_all_vertices(file, walks):
    # Points on a circle: no segment comes near a point that it does not end at.
    points = [at(9000 * np.cos(turn), 9000 * np.sin(turn)) for turn in np.arange(25) * 2 * np.pi / 25]
    network, _ = build(write_lines(file, [[points[stop] for stop in walk] for walk in walks]))
    graph = networkx.Graph()
    for tail, head in itertools.chain.from_iterable(map(itertools.pairwise, walks)):
        graph.add_edge(tail, head, km=ground_km([points[tail], points[head]]))
    assert network.edges["km"].sum() == pytest.approx(graph.size("km"), abs=1e-3)
    expected = networkx.single_source_dijkstra_path_length(graph, walks[0][0], weight="km")
    for walk in walks[:4]:
        found = distance(network, points[walks[0][0]], points[walk[-1]])
        assert found == pytest.approx(expected.get(walk[-1], np.inf), abs=1e-3)


def test_an_end_on_a_long_straight_segment_of_a_projected_file_is_joined(tmp_path):
    # In longitude and latitude the middle of this segment is some hundreds of metres off the straight line.
    lines = [[(450_000, 6_600_000), (550_000, 6_600_000)], [(500_000, 6_600_001), (500_000, 6_650_000)]]
    gpd.GeoDataFrame(geometry=shapely.linestrings(lines), crs="EPSG:32633").to_file(tmp_path / "roads.gpkg")
    network, _ = build(tmp_path / "roads.gpkg")
    assert network.edges["km"].tolist() == pytest.approx([50.02] * 3, abs=0.005)
