"""Flows that keep their mode, classes of line, capacities at baseline, and lines for detours only."""

import numpy as np
import pytest
from corridor import load, load_flows, tons_by, week, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st
from route_checks import assert_detours_are_the_routers, assert_worse_is_never_cheaper
from small_models import random_model

import graphsim as gs

approx = pytest.approx
A, B = (10, 0), (11, 0)
DIRECT, ROUND, FAR = [A, B], [A, (10.5, 0.4), B], [A, (10.5, -0.9), B]
BY_MODE = "origin,destination,tons,mode\nA,B,52000,barge\nA,B,5200,Road\n"


def with_a_canal(folder, flows=BY_MODE, **options):
    """The road is 100 km. The canal is 400 km, and each of its two quays lies 10 km from a town."""
    west, east = (10, 0.1), (11, 0.1)
    roads = [("main", DIRECT, 100), ("w", [A, west], 10), ("e", [B, east], 10)]
    layers = [
        write_lines(folder / "roads.geojson", *roads),
        write_lines(folder / "canal.geojson", ("c", [west, (10.5, 1.8), east], 400)) | {"mode": "waterway"},
    ]
    (folder / "quays.geojson").write_text(
        '{"type": "FeatureCollection", "features": ['
        + ",".join(
            f'{{"type": "Feature", "geometry": {{"type": "Point", "coordinates": [{x}, 0.1]}}}}' for x in (10, 11)
        )
        + "]}"
    )
    return load_flows(folder, layers, flows, transport={"terminals": {"path": "quays.geojson"}}, **options)


def test_flows_keep_their_mode_though_another_is_cheaper_and_pay_to_switch(tmp_path):
    model = with_a_canal(tmp_path)
    result = week(model, {"where": {"id": "canal:c"}})
    assert tons_by(result, "mode", 0) == approx({"waterway": 1000, "road": 1000, "transfer": 1000})
    assert tons_by(result, "line", 0)["roads:main"] == approx(100)
    assert tons_by(result, "line", 1) == approx({"roads:main": 1100})
    assert result.summary["extra_freight"] == approx(1000 * 10)
    series = result.timeseries[["ton_km_road", "ton_km_waterway"]]
    assert series[:3].to_numpy().ravel().tolist() == approx([30_000, 400_000, 110_000, 0, 30_000, 400_000])
    by_canal = 20 * 0.05 + 2 * 2.2 + 400 * 0.015
    assert week(model, {"where": {"id": "roads:main"}}).summary["extra_freight"] == approx(100 * (by_canal - 5 + 10))
    assert_detours_are_the_routers(model._built, 0, closures=6)
    assert_worse_is_never_cheaper(model._built, 1)


def test_a_dearer_canal_keeps_its_freight_until_a_switch_is_cheaper(tmp_path):
    model = with_a_canal(tmp_path)
    losses = [week(model, {"where": {"id": "canal:c"}, "cost": factor}).summary["extra_freight"] for factor in (2, 4)]
    assert losses == approx([1000 * 6, 1000 * 10])


def test_each_table_of_flows_may_have_its_mode(tmp_path):
    with_a_canal(tmp_path, "origin,destination,tons\nA,B,52000\n")
    (tmp_path / "more.csv").write_text("origin,destination,tons\nB,A,5200\n")
    flows = [{"path": "flows.csv", "mode": "waterway"}, "more.csv"]
    loads = tons_by(gs.load(tmp_path, {"economy.flows": flows}).run({"steps": 1}), "line", 0)
    assert (loads["canal:c"], loads["roads:main"]) == approx((1000, 100))


@pytest.mark.parametrize(("mode", "message"), [("rail", "network has only"), ("rial", "Did you mean 'rail'")])
def test_a_mode_that_is_not_there_is_refused(tmp_path, mode, message):
    with pytest.raises(gs.InputError, match=message):
        with_a_canal(tmp_path, f"origin,destination,tons,mode\nA,B,5,{mode}\n")


def three_ways(folder, **keys):
    lines = ("direct", DIRECT, 100, {"CEMT": "II"}), ("round", ROUND, 150, {"CEMT": "VI"}), ("far", FAR, 250)
    return [write_lines(folder / "roads.geojson", *lines) | keys]


def classes(**values):
    return {"column": "cemt", "values": values}


def test_a_class_gives_speed_cost_and_capacity(tmp_path):
    layers = three_ways(tmp_path, classes=classes(ii={"speed_kmh": 8, "usd_per_ton_km": 0.1}, VI={"capacity": 9000}))
    edges = load_flows(tmp_path, layers).transport.edges.set_index("id")
    assert edges.loc["roads:direct", ["hours", "cost", "capacity"]].tolist() == approx([12.5, 10, np.inf])
    assert edges.loc["roads:round", ["hours", "cost", "capacity"]].tolist() == approx([2.5, 7.5, 9000])
    with pytest.raises(gs.InputError, match="no line has the CEMT 'VII'"):
        load_flows(tmp_path, three_ways(tmp_path, classes=classes(VII={"capacity": 1})))


def test_capacities_hold_at_baseline_and_only_what_a_road_carries_is_lost_with_it(tmp_path):
    model = load_flows(tmp_path, three_ways(tmp_path, classes=classes(II={"capacity": 10}, VI={"capacity": 100})))
    result = week(model, {"where": {"id": "roads:direct"}})
    assert tons_by(result, "id", 0) == approx({"roads:direct": 70, "roads:round": 700, "roads:far": 230})
    assert tons_by(result, "id", 1) == approx({"roads:round": 700, "roads:far": 300})
    assert not [finding for finding in result.findings if "capacity" in finding.message]


def test_the_room_goes_to_freight_that_has_no_other_way(tmp_path):
    """From A the cheapest way to C passes B, whose own freight would fill that road and has no other."""
    lines = ("ab", DIRECT, 100, {"oneway": "yes"}), ("bc", [B, (12, 0)], 100, {"CEMT": "II"})
    roads = write_lines(tmp_path / "roads.geojson", *lines, ("ac", [A, (11, 1), (12, 0)], 300))
    options = {"flows": "origin,destination,tons\nA,C,36400\nB,C,36400\n", "places": "A,10,0\nB,11,0\nC,12,0\n"}
    model = load_flows(tmp_path, [roads | {"classes": classes(II={"capacity": 100})}], **options)
    assert tons_by(model.run({"steps": 1}), "id", 0) == approx({"roads:bc": 700, "roads:ac": 700})


def test_freight_that_fits_nowhere_is_refused_unless_capacities_may_be_raised(tmp_path):
    layers = [write_lines(tmp_path / "roads.geojson", ("only", DIRECT, 100, {"CEMT": "II"}))]
    layers[0]["classes"] = classes(II={"capacity": 10})
    with pytest.raises(gs.InputError, match=r"132\.857 tons a day.*roads:only \(10 for 142\.857\)"):
        load_flows(tmp_path, layers)
    model = load_flows(tmp_path, layers, routing={"overloaded": "raise_capacity"})
    assert model.transport.edges["capacity"].tolist() == approx([1000 / 7])
    layers[0]["classes"] = classes(II={"capacity": 1e-12})
    with pytest.raises(gs.InputError, match=r"142\.857 tons a day"):
        load_flows(tmp_path, layers)


@settings(max_examples=12)
@given(st.integers(0, 10_000))
def test_no_edge_is_over_its_capacity_and_no_trade_is_lost(seed):
    limited, free = (random_model(seed, {}, loops=9, capacities=stated)._built for stated in (True, False))
    loads = limited.lanes.loads(limited.lane_tons, len(limited.transport.edges)) / 364
    assert (loads <= limited.transport.edges["capacity"] * (1 + 1e-9)).all()
    sales = limited.suppliers.links.groupby("seller")["value"].sum()
    purchases = limited.suppliers.links.groupby("buyer")["value"].sum()
    firms = limited.suppliers.count("firm")
    assert (sales[:firms].to_numpy() > purchases.reindex(range(firms), fill_value=0).to_numpy()).all()
    assert len(free.suppliers.links) == len(free.suppliers.links.drop_duplicates(["seller", "buyer", "product"]))


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.booleans())
def test_ton_km_by_mode_are_those_of_the_flows(seed, capacities):
    model = random_model(seed % 6, {}, capacities=capacities)
    closure = {"type": "edges", "where": {"name": f"N{seed % 3}"}, "duration_days": 10, "speed": seed % 2 * 0.1}
    result = model.run({"disruptions": [closure], "steps": 4, "behaviour": {"stock_days": 3}})
    for step in range(3):
        flows = result.flows(step)
        assert result.timeseries["ton_km_road"][step] == approx(flows["tons"] @ flows["km"], rel=1e-6, abs=1e-3)


def test_a_narrowed_road_does_not_depend_on_how_another_is_cut(tmp_path):
    def loss(*busy):
        layers = [write_lines(tmp_path / "roads.geojson", ("ab", DIRECT, 100), *busy)]
        flows = "origin,destination,tons\nA,B,52000\nB,C,104000\n"
        model = load_flows(tmp_path, layers, flows, places="A,10,0\nB,11,0\nC,11.8,0\n")
        return week(model, {"where": {"id": "roads:ab"}, "capacity": 0.1}).timeseries["undelivered_tons"][1]

    pieces = ("b", [B, (11.4, 0)], 40), ("c", [(11.4, 0), (11.8, 0)], 40)
    assert loss(*pieces) == loss(("bc", [B, (11.8, 0)], 80)) == approx(900)


def test_a_line_for_detours_only_is_empty_at_baseline_and_saves_nothing(tmp_path):
    model = load_flows(tmp_path, three_ways(tmp_path, classes=classes(II={"detour_only": True})))
    result = week(model, {"where": {"id": "roads:round"}})
    assert [tons_by(result, "id", step) for step in (0, 1)] == [{"roads:round": 1000}, {"roads:direct": 1000}]
    assert result.summary["extra_freight"] == 0
    assert model.route(A, B).edges == model.route(A, B, close="roads:far").edges == ("roads:round",)
    assert model.route(A, B, close="roads:round").edges == ("roads:direct",)
    assert_detours_are_the_routers(model._built, 0, closures=3)


@pytest.mark.parametrize("keys", [{"detour_only": True}, {"columns": {"km": "km", "detour_only": "track"}}])
def test_a_layer_or_a_row_may_be_for_detours_only(tmp_path, keys):
    tracks = write_lines(tmp_path / "tracks.geojson", ("t", DIRECT, 100, {"track": "yes"})) | keys
    model = load_flows(tmp_path, [write_lines(tmp_path / "roads.geojson", ("r", ROUND, 150)), tracks])
    assert tons_by(model.run({"steps": 1}), "id", 0) == {"roads:r": 1000}


def one_road(folder, *lines):
    layers = [write_lines(folder / "roads.geojson", *lines)]
    return load_flows(folder, layers, transport={"minor_roads": {"extra_km": 30}})


HALVES = ("w", [A, (10.5, 0)], 50), ("e", [(10.5, 0), B], 50)


@pytest.mark.parametrize("lines", [[("w", DIRECT, 100)], HALVES])
def test_minor_roads_lead_round_one_closed_road_however_it_is_cut(tmp_path, lines):
    model = one_road(tmp_path, *lines)
    assert week(model, {"where": {"id": "roads:w"}}).summary["total_loss"] == approx(1000 * 30 * 0.08)
    assert model.criticality(jobs=1)["total_loss"].tolist() == approx([1000 * 30 * 0.08])
    assert model.route(A, B, close="roads:w").km == approx(130)


def test_minor_roads_lead_round_a_section_that_a_citys_connector_joins_half_way(tmp_path):
    roads = write_lines(tmp_path / "roads.geojson", *HALVES)
    tables = {
        "places": "name,lon,lat,radius_km\nA,10,0,20\nB,11,0,0\n",
        "flows": "origin,destination,tons\nA,B,52000\n",
    }
    economy = {"flows": {"path": "flows.csv", "usd_per_ton": 1000}, "places": "places.csv"}
    model = load(tmp_path, [roads], economy, transport={"minor_roads": {"extra_km": 30}}, **tables)
    assert model.transport.edges["role"].eq("bypass").sum() > 1
    (section,) = model.criticality(jobs=1).itertuples()
    assert week(model, {"where": {"id": section.id}}).summary["total_loss"] == approx(section.total_loss)
    assert section.cut_off_tons == 0


@pytest.mark.parametrize("closure", [{"near": {"lon": 10.2, "lat": 0, "km": 1}}, {"where": {"mode": "road"}}, {}])
def test_minor_roads_close_with_an_area_or_with_many_roads(tmp_path, closure):
    model = one_road(tmp_path, *HALVES, ("spur", [(10.5, 0), (10.5, 0.5)], 50))
    assert tons_by(week(model, closure), "id", 1) == {}


def test_minor_roads_lead_round_no_ferry_and_no_flood(tmp_path):
    model = one_road(tmp_path, HALVES[0], (*HALVES[1], {"route": "ferry"}))
    assert tons_by(week(model, {"where": {"id": "roads:e"}}), "id", 1) == {}
    ring = [[10.2, -0.1], [10.3, -0.1], [10.3, 0.1], [10.2, 0.1], [10.2, -0.1]]
    (tmp_path / "flood.geojson").write_text(f'{{"type": "Polygon", "coordinates": [{ring}]}}')
    hazard = {"maps": {"path": tmp_path / "flood.geojson", "return_period": 10}, "duration_days": 7}
    cut_off = week(model, {"where": {"id": "roads:e"}}).summary["total_loss"]
    assert model.hazard(hazard, jobs=1).events["total_loss"].tolist() == approx([cut_off])


def test_a_loss_counts_freight_time_and_risk_by_the_value_of_the_goods(tmp_path):
    layers = three_ways(tmp_path)
    flows = "origin,destination,tons,sector,usd_per_ton\nA,B,52000,sand,20\nA,B,520,phones,50000\n"
    prefer = {"cost": 2, "time": 2, "reliability": 1}
    result = week(load_flows(tmp_path, layers, flows, routing={"prefer": prefer}), {"where": {"id": "roads:direct"}})
    per_usd = 50 / 60 / 24 * 0.002 + 0.5 * 50 * 0.02 / 1000 * 0.05
    assert result.summary["extra_freight"] == approx(1010 * 2.5 + (1000 * 20 + 10 * 50_000) * per_usd)


def test_shippers_spread_over_roads_that_are_nearly_as_good_and_the_seed_decides(tmp_path):
    north, south = [A, (10.5, 0.4), B], [A, (10.5, -0.4), B]
    layers = [write_lines(tmp_path / "roads.geojson", ("n", north, 150), ("s", south, 151))]
    flows = "origin,destination,tons,sector\n" + "".join(f"A,B,5200,s{number}\n" for number in range(16))
    load_flows(tmp_path, layers, flows, routing={"shippers": {}})
    models = [gs.load(tmp_path, {"seed": seed}) for seed in (0, 0, 1)]
    for model in models:
        assert 400 <= tons_by(model.run({"steps": 1}), "id", 0)["roads:s"] <= 1000
    assert models[0]._built.fingerprint == models[1]._built.fingerprint
    assert models[0]._built.plan != models[2]._built.plan


def test_a_factor_on_a_mode_moves_freight_to_it(tmp_path):
    flows = "origin,destination,tons\nA,B,52000\n"
    for routing, on_canal in ({}, False), ({"mode_factors": {"road": 4}}, True):
        assert (
            "waterway" in tons_by(with_a_canal(tmp_path, flows, routing=routing).run({"steps": 1}), "mode", 0)
        ) == on_canal


def test_no_trip_passes_through_a_place(tmp_path):
    """A large town joins two sides of a bend, which through traffic must still follow."""
    bend = write_lines(
        tmp_path / "roads.geojson", ("r", [A, (10.49, 0), (10.49, 0.5), (10.51, 0.5), (10.51, 0), B], 220)
    )
    places = "name,lon,lat,population\nA,10,0,1\nB,11,0,1\nBig,10.5,0,900000\n"
    economy = {"flows": "flows.csv", "places": "places.csv"}
    model = load(tmp_path, [bend], economy, flows="origin,destination,tons\nA,B,5\nBig,B,5\n", places=places)
    assert model.transport.is_connector.sum() > 1
    assert max(model._built.lanes.km) == approx(220)
    assert [way.km for way in model.route(A, B, alternatives=3).candidates] == approx([220])
    assert_detours_are_the_routers(model._built, 0, closures=5)
