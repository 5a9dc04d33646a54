import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from flooded_roads import flood, network, pond, roads, spot, trading
from hypothesis import given, settings
from hypothesis import strategies as st
from reports import Page
from studies import said, write_raster

import graphsim as gs
from graphsim.settings.damage_curves import CURVES

LINE = {"depths": [0, 2], "shares": [0, 1]}
OWN = {"curve": LINE, "cost_per_km": 1000}
TWO = roads(
    {"a": [(0, 0), (10, 0)], "b": [(10, 0), (20, 0)]}, kind=["Main", "side"], highway=["primary_link", "service"]
)


def near(expected):
    return pytest.approx(expected, rel=1e-3)


@pytest.fixture(scope="module")
def two():
    return network(TWO.assign(lanes=["4;3", None], usd=["1500", "20"]))


@pytest.fixture(scope="module")
def model():
    """A sends B 10 t a week. The way round is 20 km longer, which costs 10 USD, or 0.1 units, a week."""
    lines = roads({"a": [(0, 0), (10, 0)], "round": [(0, 0), (0, 10), (10, 10), (10, 0)]})
    return trading(lines, {"A": (0, 0), "B": (10, 0)}, [("A", "B", 10)])


def test_damage_adds_up_over_the_cells_at_the_depth_of_each(tmp_path):
    road = gpd.GeoDataFrame(geometry=[shapely.LineString([(0.005, 0.005), (0.04, 0.005)])], crs=4326)
    maps = {"path": write_raster(tmp_path / "cm.tif", [50, 0, 100, 900]), "unit": "cm", "return_period": 20}
    result = gs.exposure(gs.read_network(road), {"maps": maps, "threshold": 0.7, "damage": {"edges": OWN}})
    # Half a cell at a quarter, though it is too shallow to count as exposed; one at a half; one beyond the curve.
    usd = 1.113195 * 1000 * (0.5 * 0.25 + 0.5 + 1)
    assert result.events[["damage", "total_cost"]].iloc[0].tolist() == near([usd, usd])
    assert result.summary["expected_annual_damage"] == near(usd / 20)
    assert result.sections[["depth", "wet_km"]].iloc[0].tolist() == near([9, 2.5 * 1.113195])
    assert result.sections.geometry[0].length == near(0.025)
    assert Page(result.save(tmp_path / "out")).answer == "The hazard is expected to do 90.4 USD of damage a year."


@pytest.mark.parametrize(
    ("row", "usd"),
    [
        (OWN | {"curve": {"depths": [100, 200], "shares": [0.2, 1], "unit": "cm"}}, [200, 200]),
        (OWN | {"curve": {"depths": [4], "shares": [1]}}, [250, 250]),
        ({"curve": LINE, "by": "kind", "cost_per_km": {"main": 800, "side": "40"}}, [400, 20]),
        ({"curve": LINE, "cost_column": "usd"}, [750, 10]),
        ({"curve": "jrc_roads_europe"}, np.array([250_000, 150_000]) * 0.42 * 1.11),
        ({"curve": "jrc_roads_europe", "lanes": "lanes"}, np.array([425_000, 150_000]) * 0.42 * 1.11),
        (
            {"curve": "van_ginkel_c6", "by": "kind", "cost_per_km": {"Main": "primary", "side": 100}},
            [2_000_000 * 0.2 * 1.11, 20],
        ),
        ([OWN, OWN | {"where": {"kind": "side"}, "cost_per_km": 10}], [500, 5]),
    ],
)
def test_the_ways_to_give_curves_and_costs(two, row, usd):
    result = gs.exposure(two, {"maps": flood([pond(5), pond(15)]), "damage": {"edges": row}})
    assert result.sections["damage"].sum() == near(sum(usd))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"edges": {"curve": "jrc_road_europe"}}, "Did you mean 'jrc_roads_europe'"),
        ({"edges": {"curve": LINE}}, "needs its own costs"),
        ({"edges": OWN | {"curve": {"depths": [0, 50, 100], "shares": [0, 0.5, 1]}}}, "give `unit`"),
        ({"edges": OWN | {"curve": {"depths": [0, 1], "shares": [0, 50]}}}, "less than or equal to 1"),
        ({"edges": OWN | {"curve": {"depths": [1, 0], "shares": [0, 1]}}}, "above the one before"),
        ({"edges": OWN | {"lanes": 4}}, "lanes has an effect only"),
        ({"edges": {"curve": "jrc_roads_europe", "by": "kind"}}, "no cost for the kind 'Main', 'side'"),
        ({"edges": {"curve": "van_ginkel_c3"}}, "Its classes are motorway, trunk"),
        ({"edges": {"curve": LINE, "by": "kind", "cost_per_km": {"main": 1, "sides": 2}}}, "Did you mean 'sides'"),
        ({"edges": {"curve": LINE, "cost_column": "kind"}}, "rows r:a, r:b: Column 'kind' holds 'Main'"),
        ({"edges": {"curve": "kok_rail", "cost_per_km": "single"}}, "selects none of the edges"),
        ({"edges": [OWN | {"where": {"kind": "side"}}, OWN]}, "edges.0 has no effect"),
        ({"edges": {"curve": "jrc_industry_asia"}}, "curve for firms"),
        ({"bridges": {"threshold": 1, "cost_per_m": 1, "repair_days": 1}}, "the network has no bridges"),
    ],
)
def test_what_cannot_be_priced_is_refused(two, damage, message):
    with pytest.raises(gs.InputError, match=message):
        gs.exposure(two, {"maps": flood([pond(5)]), "damage": damage})


def test_damage_needs_depths(two):
    with pytest.raises(gs.InputError, match="need a depth or class"):
        gs.exposure(two, {"maps": {"path": flood([pond(5)])["path"]}, "damage": {"edges": OWN}})
    with pytest.raises(gs.InputError, match=r"250 m deep.*`unit`"):
        gs.exposure(two, {"maps": flood([pond(5)], 250), "damage": {"edges": OWN}})


def test_roads_without_a_price_are_named(two):
    result = gs.exposure(two, {"maps": flood([pond(5), pond(15)]), "damage": {"edges": OWN | {"where": {"id": "r:a"}}}})
    assert "holds for 1 exposed edges (r:b)" in said(result)


def test_a_street_that_is_stored_once_for_each_direction_is_damaged_once():
    both = roads({"east": [(0, 0), (10, 0)], "west": [(10, 0), (0, 0)]}, oneway="yes", speed_kmh=[40, 60])
    assert gs.exposure(network(both), {"maps": flood([pond(5)]), "damage": {"edges": OWN}}).events["damage"][0] == near(
        500
    )


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(2, 18), st.sampled_from([0.1, 0.7, 3.0])), min_size=1, max_size=4))
def test_overlapping_water_counts_once_at_its_deepest(two, ponds):
    maps = flood([pond(east, km=4) for east, _ in ponds], [depth for _, depth in ponds])
    depths = [max((depth for east, depth in ponds if abs(east - km - 0.5) < 2), default=0) for km in range(20)]
    damage = gs.exposure(two, {"maps": maps, "damage": {"edges": OWN}}).events["damage"][0]
    assert damage == near(1000 * np.minimum(1, np.array(depths) / 2).sum())


def test_damage_sets_the_time_of_repair_and_stands_beside_the_loss(model, tmp_path):
    hazard = {"maps": flood([pond(5)]), "duration_days": 4, "damage": {"edges": OWN | {"repair_usd_per_day": 52}}}
    result = model.hazard(hazard, jobs=1, out=tmp_path)
    # 500 USD are 5 units, and take 10 days after the 4 under water.
    event = result.events.iloc[0]
    assert event[["damage", "total_loss", "total_cost"]].tolist() == near([5, 0.2, 5.2])
    assert result.edges["effect"].tolist() == result.sections["effect"].tolist() == ["closed for 14 days"]
    assert "Damage 50 USD a year Economic loss 2 USD a year Sum 52 USD a year" in Page(tmp_path).text
    scaled = model.hazard(hazard | {"duration_factor": 2, "damage": hazard["damage"] | {"cost_factor": 3}}, jobs=1)
    assert scaled.events[["damage", "total_loss"]].iloc[0].tolist() == near([15, 0.4])
    safe = model.hazard(hazard, {"protected": [{"where": {"id": "r:a"}}]}, jobs=1)
    assert safe.summary["expected_annual_cost"] == pytest.approx(0, abs=1e-12)


def test_a_firm_loses_capital_and_a_dry_one_none(model):
    firms = {"curve": "jrc_industry_north_america", "cost_per_capital": 0.9784736, "repair_days": 70}
    result = model.hazard({"maps": flood([pond(10, -0.4)]), "damage": {"firms": firms}}, jobs=1)
    assert result.firms[["id", "damage"]].to_numpy().tolist() == [["B", near(0.5 * 3 * 5200)]]
    halved = {"type": "firms", "where": {"id": "B"}, "capital_destroyed": 0.5, "duration": 10}
    loss = model.run({"disruptions": [halved]}).summary["total_loss"]
    assert result.firms["total_loss"][0] == pytest.approx(loss) != 0
    assert result.risk.set_index("kind")["expected_annual_cost"]["firms"] == near((7800 + loss) / 10)


def test_a_bridge_from_a_column_has_its_own_threshold_cost_and_repair():
    lines = roads(
        {"west": [(0, 0), (4, 0)], "span": [(4, 0), (4.2, 0)], "east": [(4.2, 0), (10, 0)]},
        kind=["no", "viaduct", None],
        clearance=[None, 3, None],
    )
    bridge = {"threshold": "clearance", "cost_per_m": 100, "repair_days": 60, "design_return_period": 50}
    maps = [flood([pond(4.1)], depth, years) for depth, years in ((1, 10), (4, 50), (4, 100))]
    hazard = {"maps": maps, "duration_days": 3, "damage": {"edges": OWN, "bridges": bridge}}
    result = gs.exposure(network(lines, {"bridge": "kind"}), hazard)
    assert result.events["edge_damage"].tolist() == near([400, 800, 800])
    assert result.events["bridge_damage"].tolist() == near([0, 0, 20_000])
    span = result.sections[result.sections["kind"] == "bridge"]
    assert (span["id"].unique().tolist(), span["closed_days"].tolist()) == (["r:span"], [0, 0, 60])
    unmapped = gs.exposure(network(lines.rename(columns={"kind": "bridge"})), {"maps": maps, "duration_days": 3})
    assert "by the water under them: 1. Give their layer `columns: {bridge: bridge}`" in said(unmapped)
    with pytest.raises(gs.InputError, match=r"holds 'west', 'span', 'east'\. Use yes/no"):
        network(lines, {"bridge": "id"})


def points(*rows):
    return pd.DataFrame([(*spot(*at), *rest) for at, *rest in rows], columns=["lon", "lat", "name", "length", "deck"])


def test_a_point_makes_a_bridge_that_is_ranked_and_fails_on_its_own():
    lines = roads({"a": [(0, 0), (10, 0)]}, name=["Coast road"])
    table = points(((3, 0.05), "Old Mill", 80, "wood"), ((9.99, 0), "", None, "steel"), ((5, 3), "Far", 9, "wood"))
    model = trading(lines, {"A": (0, 0), "B": (10, 0)}, [("A", "B", 10)], bridges={"path": table, "length_m": 50})
    edges = model.transport.edges
    assert edges["on_bridge"].tolist() == ["", "Old Mill", "", "Bridge 1"]
    assert edges["km"].tolist() == near([2.96, 0.08, 6.91, 0.05])
    assert "from every line were left out: 1" in "".join(map(str, model.findings))
    assert model.criticality(jobs=1)["name"].str.startswith("Old Mill on Coast road").sum() == 1
    wood = {"where": {"bridge_deck": "wood"}, "threshold": 0.5, "cost_per_m": 10, "repair_days": 70, "curve": LINE}
    result = model.hazard({"maps": flood([pond(5, km=12)]), "damage": {"bridges": wood}}, jobs=1)
    closed = model.run({"disruptions": [{"type": "edges", "where": {"on_bridge": "Old Mill"}, "duration": 10}]})
    assert result.risk["name"][0].startswith("Old Mill")
    assert result.risk["expected_annual_cost"].tolist() == near([(4 + closed.summary["total_loss"]) / 10, 0, 0, 0])


def test_a_bridge_carries_both_directions_of_a_street():
    both = roads({"east": [(0, 0), (10, 0)], "west": [(10, 0), (0, 0)]}, oneway="yes", speed_kmh=[40, 60])
    edges = network(both, bridges=points(((3, 0), "Mill", 80, ""))).edges
    assert edges["km"][edges["on_bridge"] == "Mill"].tolist() == near([0.08, 0.08])


@pytest.mark.parametrize(
    ("row", "message"), [(((3, 0), "", None, ""), "have no length"), (((3, 9), "", 20, ""), "nearest is 9.1 km away")]
)
def test_bridges_that_cannot_be_placed_are_refused(row, message):
    with pytest.raises(gs.InputError, match=message):
        network(TWO, bridges=points(row))


def test_the_totals_of_miami_beach(shared_data):
    folder = shared_data / "flood_damage" / "miami_beach"
    maps = [
        {"path": folder / f"depth_rp{years}.tif", "return_period": years, "no_data_is_dry": True}
        for years in (1, 20, 100)
    ]
    damage = {"edges": {"curve": "jrc_roads_europe"}, "usd_per_eur": 1}
    result = gs.exposure(gs.read_network(folder / "roads.gpkg"), {"maps": maps, "damage": damage})
    assert result.events["damage"].tolist() == pytest.approx([1_235_633, 5_594_433, 7_395_650], rel=0.003)


def test_the_curves_are_those_that_were_published(shared_data):
    published = pd.read_csv(shared_data / "flood_damage" / "curves.csv").replace({"kok_roads_rail": "kok_rail"})
    for name, curve in CURVES.items():
        points = published[published["curve"] == name]
        assert (list(curve.metres), list(curve.shares)) == (
            points["depth_m"].tolist(),
            points["damage_fraction"].tolist(),
        )
