import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from graphsim.export.geojson import split_at_antimeridian, write_geojson


@pytest.fixture
def written(tmp_path):
    def write(shapes, crs="EPSG:4326", **columns):
        write_geojson(gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs), tmp_path / "out.geojson")
        return json.loads((tmp_path / "out.geojson").read_text(encoding="utf-8"), parse_constant=pytest.fail)[
            "features"
        ]

    return write


def test_values_come_back_exactly_and_what_is_not_a_number_is_null(written):
    columns = {
        "tons": ([0.1 + 0.2, np.nan, np.inf], [0.1 + 0.2, None, None]),
        "value": ([1e-300, 3.0, -1e22], [1e-300, 3.0, -1e22]),
        "lanes": (pd.array([1, None, 2**60], "Int64"), [1, None, 2**60]),
        "open": ([True, False, True], [True, False, True]),
        'the "name"': (['a "b"\n\\', None, "ភ្នំពេញ"], ['a "b"\n\\', None, "ភ្នំពេញ"]),
        "mixed": ([np.array(["a"]), {"x": float("nan")}, pd.NA], [["a"], {"x": None}, None]),
        "kind": (pd.Categorical(["a", None, "b"]), ["a", None, "b"]),
        "day": (pd.to_datetime(["2020-01-02", None, None]), ["2020-01-02T00:00:00", None, None]),
    }
    features = written(shapely.points([(0, 0)] * 3), **{name: given for name, (given, _) in columns.items()})
    for name, (_, expected) in columns.items():
        assert [repr(feature["properties"][name]) for feature in features] == list(map(repr, expected))


def test_geometry_is_wgs84_with_anticlockwise_shells_or_null(written):
    clockwise = shapely.box(0, 0, 1, 1, ccw=False)
    box, *missing = written([clockwise, None, shapely.Point(), shapely.Point(np.nan, np.nan)])
    assert shapely.LinearRing(box["geometry"]["coordinates"][0]).is_ccw
    assert [feature["geometry"] for feature in missing] == [None] * 3
    assert written([shapely.Point(500_000, 0, 9)], "EPSG:32631")[0]["geometry"]["coordinates"] == [3, 0]


def test_a_line_is_split_at_the_antimeridian(written):
    (feature,) = written([shapely.LineString([(179, 0), (-179, 2)])])
    assert feature["geometry"]["coordinates"] == [[[179, 0], [180, 1]], [[-180, 1], [-179, 2]]]


def test_a_line_that_only_touches_the_antimeridian_stays_whole():
    (line,) = split_at_antimeridian([shapely.LineString([(179, 0), (-180, 0)])])
    assert list(line.coords) == [(179, 0), (180, 0)]


@pytest.mark.parametrize("count", [0, 20_001])
def test_no_rows_and_many_rows(written, count):
    features = written(shapely.points(np.zeros((count, 2))), row=np.arange(count))
    assert [feature["properties"]["row"] for feature in features] == list(range(count))
