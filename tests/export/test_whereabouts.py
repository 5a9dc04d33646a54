"""What tells a reader where a thing is: the land and borders behind it, and the places at its ends."""

import numpy as np
import pandas as pd
import pytest
import shapely
from gulf_model import SPOTS, gulf_model

from graphsim.export.backdrop import backdrop, country_names
from graphsim.export.report import shapes
from graphsim.export.whereabouts import ends_of
from graphsim.network.firm_names import firm_names


@pytest.mark.parametrize(
    ("spot", "is_land"),
    [
        ((-95.37, 29.76), True),  # Houston
        ((-94.80, 29.55), False),  # Galveston Bay
        ((-87.00, 43.50), False),  # Lake Michigan
        ((103.82, 1.36), True),  # Singapore
        ((178.00, -17.80), True),  # Viti Levu
        ((-179.95, -16.80), True),  # Taveuni, across the antimeridian
    ],
)
def test_a_close_up_has_its_coast(spot, is_land):
    lon, lat = spot[0] % 360 if spot[0] < -179 else spot[0], spot[1]
    land = backdrop((lon - 0.1, lat - 0.1, lon + 0.1, lat + 0.1))["land"]
    assert shapely.contains_xy(land, *spot).any() == is_land
    assert shapely.contains_xy(land, 2.35, 48.86).any()  # Paris, for a reader who zooms out.


def test_borders_run_where_they_are_known_to_and_not_along_coasts():
    world = backdrop((-125, 25, -67, 49))
    laredo, galveston, four_corners = shapely.points([(-99.507, 27.5), SPOTS["Galveston"], (-109.045, 37.0)])
    assert shapely.distance(world["borders"], laredo).min() < 0.03
    assert shapely.distance(world["borders"], galveston).min() > 3
    assert shapely.distance(world["provinces"], four_corners).min() < 0.05
    assert shapely.get_num_coordinates(world["land"]).sum() < 90_000
    _, lon, lat, _ = next(country for country in country_names() if country[0] == "Cambodia")
    assert (lon, lat) == pytest.approx((104.9, 12.7), abs=1)


def test_a_line_is_told_by_the_places_at_its_ends(tmp_path):
    houston, dallas = SPOTS["Houston"], SPOTS["Dallas"]
    north_of_dallas, middle = (dallas[0], dallas[1] + 0.5), (-96, 31)
    lines = [
        shapely.LineString([houston, north_of_dallas]),
        shapely.MultiLineString([[houston, middle], [middle, dallas]]),
        shapely.LineString([houston, (4.44, -51.9)]),
        shapely.Point(dallas),
        shapely.MultiLineString([[houston, middle], [dallas, north_of_dallas]]),
        None,
    ]
    assert ends_of(lines, gulf_model(tmp_path)._built) == [
        ["Houston", "56 km N of Dallas"],
        ["Houston", "Dallas"],
        ["Houston", "51.90°S 4.44°E"],
        ["Dallas", "Dallas"],
        [],
        [],
    ]


def test_an_area_keeps_its_holes_on_the_page():
    ring = shapely.box(0, 0, 3, 3) - shapely.box(1, 1, 2, 2)
    (parts,) = shapes.packed([shapely.MultiPolygon([ring, shapely.box(5, 5, 6, 7)])])
    rings = [[np.reshape(steps, (-1, 2)).cumsum(axis=0) / 1e5 for steps in part] for part in parts]
    assert [shapely.Polygon(outer, holes).area for outer, *holes in rings] == [8, 2]


def test_a_firm_has_its_own_name_or_that_of_its_industry_and_town():
    firms = pd.DataFrame(
        [("hou:324", "Houston", "hou", "324"), ("f7", "Acme {0}", "1,0", "324"), ("1,0:9", "1,0:9", "1,0", "9")],
        columns=["id", "name", "place", "sector"],
    )
    products = pd.DataFrame({"sector": ["324", "9"], "name": ["Fuels", ""]})
    assert firm_names(firms, products) == ["Fuels in Houston", "Acme {0}", "9 in 1,0"]
