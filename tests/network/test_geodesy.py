import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st
from line_layers import ground_km
from pytest import approx

from graphsim.network.geodesy import crow_km, distance_km, touching

points = st.tuples(st.floats(-180, 180), st.floats(-90, 90))
DEGREE_KM = 111.195


@given(points, points)
def test_distances_are_near_those_on_the_ellipsoid(start, end):
    assert crow_km(*start, *end) == approx(ground_km([start, end]), rel=0.006, abs=1e-6)
    assert distance_km([shapely.Point(start)], *end)[0] == approx(crow_km(*start, *end), abs=1e-3)


def test_arguments_broadcast():
    assert crow_km(np.array([[0], [1]]), 0, np.array([1, 3]), 0) == approx(DEGREE_KM * np.array([[1, 3], [0, 2]]), 1e-5)


def test_the_distance_to_a_shape_is_to_its_nearest_point():
    shapes = [
        shapely.LineString([(170, 1), (-170, 1)]),
        shapely.box(175, -5, 185, 5),
        shapely.box(-178, -1, -170, 1),
        shapely.LineString([(-1, 0.01), (1.1, 0.01)]),
        None,
    ]
    assert distance_km(shapes, 180, 0) / DEGREE_KM == approx([1, 0, 2, 178.9, np.nan], rel=1e-3, nan_ok=True)


def test_a_line_over_the_antimeridian_touches_what_lies_on_its_short_way():
    shapes = [shapely.LineString([(179, 0), (-179, 0)]), shapely.Point(0, 0), None]
    assert touching(shapes, [shapely.box(-1, -1, 1, 1)]).tolist() == [False, True, False]
    assert touching(shapes, [shapely.box(179.5, -1, 179.6, 1)]).tolist() == [True, False, False]
    assert touching(shapes, []).tolist() == [False] * 3
