"""Where a line is cut changes no loss."""

from itertools import pairwise

import numpy as np
import pytest
import shapely
from freight_models import freight_model, week
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from studies import write_raster, write_shapes

A, B = (10, 0), (11, 0)
ENDS = {"A": (*A, 1), "B": (*B, 1)}


def annual(model, maps, effects):
    hazard = {"maps": maps | {"return_period": 1}, "edges": effects}
    return model.hazard(hazard, jobs=1).summary["expected_annual_loss"]


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    return freight_model(tmp_path_factory.mktemp("road"), {"road": [[A, B]]}, ENDS, [("A", "B")])


@pytest.mark.parametrize("effect", [{"speed": 0.5}, {"cost": 1.5}, {"speed": 0.5, "cost": 1.5}])
def test_a_tenth_of_a_road_costs_a_tenth(road, tmp_path, effect):
    tenth = week(road, "extra_freight", **effect) / 10
    path = write_shapes(tmp_path / "wet.geojson", [shapely.box(10.4, -1, 10.47, 1), shapely.box(10.45, -1, 10.5, 1)])
    raster = write_raster(tmp_path / "wet.tif", [0, 1, 0], (0.1, 0, 10.3, 0, -1, 0.5))
    assert week(road, "extra_freight", within=path, **effect) == approx(tenth, rel=1e-3)
    assert week(road, "extra_freight", near={"lon": 10.5, "lat": 0, "km": 5.56}, **effect) == approx(tenth, rel=1e-3)
    both = {"within": path, "near": {"lon": 10.5, "lat": 0, "km": 5.56}}
    assert week(road, "extra_freight", **both, **effect) == approx(tenth / 2, rel=1e-3)
    for source in path, raster:
        assert annual(road, {"path": source}, [effect | {"duration": 1}]) == approx(tenth, rel=1e-2)


def test_where_two_slow_parts_overlap_the_worse_holds(road):
    circles = [{"lon": lon, "lat": 0, "km": 11.12} for lon in (10.4, 10.5)]
    hits = [
        {"type": "edges", "duration": 1, "near": near, "speed": speed}
        for near, speed in zip(circles, (0.5, 0.25), strict=True)
    ]
    # A tenth takes twice as long, and a fifth four times.
    expected = week(road, "extra_freight", speed=1 / (1 + 0.1 * 1 + 0.2 * 3))
    assert road.run({"disruptions": hits}).summary["extra_freight"] == approx(expected, rel=1e-3)


def _cut(line, rng):
    marks = np.r_[0, np.sort(rng.uniform(0.05, 0.95, rng.integers(0, 4))), 1]
    points = [tuple(line[0] + mark * (line[1] - line[0])) for mark in marks]
    return [list(pair)[:: rng.choice([1, -1])] for pair in pairwise(points)]


@settings(max_examples=6)
@given(st.integers(0, 10**6))
def test_splitting_a_line_anywhere_changes_no_loss(tmp_path_factory, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("split")
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (2, 0.5)]) * 0.6 + rng.random((5, 2)) * 0.1 + (10, 45)
    lines = corners[[(0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 4)]]
    spots = lines[[0, 2, 3, 5]].mean(axis=1) + rng.normal(0, 0.02, (4, 2))
    places = {name: (*spot, people) for name, spot, people in zip("ABCD", spots, (1e6, 10, 2e5, 10), strict=True)}
    x, y = lines[rng.integers(6)].mean(axis=0)
    shapes = [shapely.Point(x, y).buffer(0.15), shapely.Point(x, y).buffer(0.05)]
    maps = {"path": write_shapes(folder / "flood.geojson", shapes, depth=[1, 2]), "column": "depth"}
    effects = [{"speed": 0.5, "duration": 3}, {"at_least": 2, "speed": 0.2, "cost": 1.2, "duration": 1}]
    name = {"where": {"name": f"N{rng.choice([0, 2, 3, 5])}"}}

    def losses(label, pieces):
        names = [f"N{row}" for row, parts in enumerate(pieces) for _ in parts]
        roads = [part for parts in pieces for part in parts], {"name": names}
        model = freight_model(folder / label, {"road": roads}, places, [("A", "B"), ("C", "D"), ("D", "A"), ("B", "D")])
        hits = [
            name,
            name | {"capacity": 0.3},
            name | {"speed": 0.4},
            {"near": {"lon": x, "lat": y, "km": 9}, "speed": 0.3},
        ]
        ranked = model.criticality(jobs=1)["total_loss"].tolist()
        return [*(week(model, "total_loss", **hit) for hit in hits), annual(model, maps, effects), *ranked]

    whole = losses("whole", [[[tuple(end) for end in line]] for line in lines])
    assert max(whole) > 0
    assert losses("cut", [_cut(line, rng) for line in lines]) == approx(whole, rel=2e-3, abs=0.05)
