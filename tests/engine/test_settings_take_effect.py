"""Settings and options that no other test changes from their defaults, each with its answer on paper."""

import json
import math

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from economies import load_table, sales
from small_models import REFERENCE, paper_model, write_flow_model

import graphsim as gs

MODEL = REFERENCE / "model"
FIRMS = {"farm": ("A", "F", 10), "mill": ("B", "M", 40)}
AT_ONCE = {"transit_time": False, "stock_days": 7}


def chain(overrides=None):
    return paper_model({"AB": {}}, FIRMS, [("farm", "mill", 10)], overrides)


def lines(path, *coordinates, crs=4326, **options):
    gpd.GeoSeries(list(map(shapely.LineString, coordinates)), crs=crs).to_file(path, **options)
    return path


def test_capital_ratio_sets_the_share_that_an_amount_destroys():
    damage = gs.FirmDisruption(where={"id": "mill"}, capital_destroyed={"money": 52 * 40})
    for ratio, left in (2, 25), (4, 37.5):
        state = gs.Simulation(chain(), {"behaviour": {"capital_ratio": ratio}, "disruptions": [damage]}).step()
        assert state.firms.set_index("id").at["mill", "capacity"] == pytest.approx(left)


@pytest.mark.parametrize("days", [140, 280])
def test_forecast_days_set_how_fast_orders_follow_demand(days):
    behaviour = AT_ONCE | {"adaptive_stocks": True, "forecast_days": days}
    simulation = gs.Simulation(chain(), {"behaviour": behaviour, "disruptions": [gs.DemandDisruption(factor=0.5)]})
    orders = [simulation.step().firms.set_index("id").at["farm", "orders"] for _ in range(3)]
    # The mill's target halves in step 2. It orders less for use, and for a stock of two weeks over four steps.
    assert orders[-1] == pytest.approx(10 * (1 + 0.5 * math.expm1(-7 / days) * (1 + 2 / 4)))


@pytest.mark.parametrize("days", [35, 70])
def test_supplier_memory_days_set_how_fast_buyers_shift(days):
    firms = {"north": ("A", "F", 10), "south": ("C", "F", 10), "mill": ("B", "M", 40)}
    model = paper_model({"AB": {}, "CB": {}}, firms, [("north", "mill", 10), ("south", "mill", 10)])
    behaviour = {"adaptive_suppliers": True, "supplier_memory_days": days, "finished_days": 0}
    simulation = gs.Simulation(
        model, {"behaviour": behaviour, "disruptions": [gs.FirmDisruption(where={"id": "north"})]}
    )
    orders = [simulation.step().firms.set_index("id")["orders"] for _ in range(3)][-1]
    assert orders["north"] / orders["south"] == pytest.approx(1 + 0.95 * math.expm1(-7 / days))


def test_a_looser_tolerance_stops_sooner():
    steps = [
        chain().run({"tolerance": tolerance, "disruptions": [gs.FirmDisruption(duration=2)]}).summary["steps"]
        for tolerance in (1e-2, 1e-6)
    ]
    assert steps[0] < steps[1]


def test_rates_per_line():
    edge = chain({"transport.rates.road": {"delay_hours": 3, "risk_per_line": 0.5}}).transport.edges.iloc[0]
    assert (edge["hours"], edge["reliability"]) == pytest.approx((100 / 50 + 3, math.exp(-0.002 - 0.5)))


def test_a_link_below_min_reliability_is_refused_or_leaves_the_network():
    strict = {"routing.cargo.container.min_reliability": 0.999}  # The road has exp(-0.002).
    with pytest.raises(gs.InputError, match="farm to mill"):
        chain(strict)
    for overrides, lost in ({"routing.cargo.container.min_reliability": 0.998}, True), (strict, False):
        model = chain(overrides | {"routing.unroutable": "off_network"})
        assert (model.run({"steps": 12, "disruptions": [gs.EdgeDisruption()]}).summary["total_loss"] > 0) == lost


def test_export_share_splits_the_rest_of_the_world(tmp_path):
    cells = sales(load_table(tmp_path, countries="country,lon,lat,export_share\nE,1,0,0.75\nW,-1,0,0.25\n")[0])
    assert (cells["AGR", "E"], cells["AGR", "W"]) == pytest.approx((15, 5))


def test_near_miss_m_and_conventions(tmp_path):
    gap = lines(tmp_path / "gap.geojson", [(0, 0), (1, 0)], [(1.003, 0), (2, 0)])  # 334 m
    listed = [len(gs.read_network(gap, overrides={"transport.near_miss_m": metres}).repairs) for metres in (250, 400)]
    assert listed == [0, 1]
    fork = lines(tmp_path / "fork.geojson", [(0, 0), (1, 0), (2, 0)], [(1, 0), (1, 1)])
    ours, theirs = (gs.read_network(fork, overrides={"transport.conventions": c}) for c in ("graphsim", "disruptsc"))
    assert (len(ours.edges), len(theirs.edges)) == (3, 2)


def test_options_for_files_of_lines(cli, tmp_path):
    def network(*arguments):
        return cli("network", *arguments, "--out", tmp_path / "out", "--json").json

    cross = lines(tmp_path / "two.gpkg", [(0, -1000), (0, 1000)], [(-1000, 0), (1000, 0)], layer="cross")
    lines(cross, [(0, 0), (1, 0)], layer="other")
    in_metres = cross, "--layer", "cross", "--crs", "EPSG:3857"
    assert (network(*in_metres)["edges"], network(*in_metres, "--split-crossings")["edges"]) == (2, 4)
    assert network(*in_metres)["km"] == pytest.approx(4, rel=0.01)

    named = gpd.GeoDataFrame({"name": ["Liège"]}, geometry=[shapely.LineString([(0, 0), (2000, 0)])], crs=4326)
    named.to_file(tmp_path / "named.shp", encoding="utf-8")
    (tmp_path / "named.cpg").unlink()
    network(tmp_path / "named.shp", "--crs", "EPSG:3857", "--encoding", "utf-8")
    assert gpd.read_file(tmp_path / "out" / "edges.geojson")["name"].item() == "Liège"
    route = cli("route", tmp_path / "named.shp", "--crs", "EPSG:3857", "--from", "0,0", "--to", "0.02,0", "--json")
    assert route.json["km"] == pytest.approx(2)


def test_options_of_route_and_depends(cli):
    trip = "route", MODEL, "--from", "0,0", "--to", "1,0", "--json"
    assert [len(cli(*trip, "--alternatives", k).json["candidates"]) for k in (0, 2)] == [1, 2]
    hasty = "--set", "routing.cargo.dry_bulk.max_hours=0.1"
    assert [cli(*trip, *hasty, "--cargo", name).json["found"] for name in ("container", "dry_bulk")] == [True, False]
    model = gs.load(MODEL)
    for name, subject in ("node", model.transport.nodes["id"].iloc[0]), ("place", "0,0"):
        rows = cli("depends", MODEL, f"--{name}", subject, "--tiers", 1, "--json").json
        assert [row["id"] for row in rows] == model.depends(**{name: subject}, tiers=1)["id"].tolist() != []
        assert {row["tier"] for row in rows} == {1}


def test_options_of_rankings(cli, tmp_path):
    gpd.GeoSeries([shapely.box(1.4, -0.1, 1.6, 0.1)], crs=4326).to_file(area := tmp_path / "area.geojson")
    rank = "criticality", MODEL, "--out", tmp_path / "a", "--json"
    assert [row["id"] for row in cli(*rank, "--within", area).json] == ["roads:1"]
    assert len(cli(*rank, "--of", "firms").json) == 4
    freight = [row["extra_freight"] for row in cli(*rank, "--rank-by", "extra_freight").json]
    assert freight == sorted(freight, reverse=True) != [row["extra_freight"] for row in cli(*rank).json]
    options = "--sweep", "edges", "--within", area, "--rank-by", "undelivered_tons", "--draws", 1
    summary = cli("ensemble", MODEL, *options, "--out", tmp_path / "b", "--json").json
    assert (summary["rank_by"], [row["id"] for row in summary["top"]]) == ("undelivered_tons", ["roads:1"])


def test_options_of_hazards(cli, tmp_path):
    write_flow_model(tmp_path)
    gpd.GeoDataFrame({"m": [1.0]}, geometry=[shapely.box(10.4, -1, 10.6, 1)], crs=4326).to_file(tmp_path / "f.geojson")
    flood = {"maps": [{"path": "f.geojson", "column": "m", "return_period": 10}], "duration_days": 7}
    (tmp_path / "flood.yaml").write_text(json.dumps(flood))
    hazard = "hazard", tmp_path, "--maps", tmp_path / "flood.yaml", "--out", tmp_path / "a", "--json"
    assert [cli(*hazard, "--threshold", m).json["events"][0]["undelivered_tons"] for m in (0.5, 2)] == [10, 0]
    assert cli(*hazard, "--exposure-only").json["runs"] == 0
    (tmp_path / "works.yaml").write_text("interventions: [{name: dyke, protect: {where: {mode: road}}}]")
    works = "--interventions", tmp_path / "works.yaml", "--hazard", tmp_path / "flood.yaml"
    assert cli("compare", tmp_path, *works, "--out", tmp_path / "b").code == 0
    assert pd.read_csv(tmp_path / "b" / "interventions.csv")["undelivered_tons_avoided"][1] == pytest.approx(1)


def test_a_run_maps_one_class_of_cargo(cli, tmp_path):
    assert cli("run", MODEL, "--flows", 0, "--cargo", "dry_bulk", "--out", tmp_path).code == 0
    bulk, everything = (gpd.read_file(tmp_path / name)["tons"] for name in ("flows_step_0.geojson", "flows.geojson"))
    assert 0 < bulk.sum() < everything.sum()


def test_limits_of_a_query(cli, tmp_path):
    store = gs.load(MODEL).save(tmp_path / "store")
    assert cli("query", store, "RETURN 1").code == 0
    for option in ("--timeout", 0), ("--memory-mb", 1):
        assert "limit must be above 0 s" in cli("query", store, "RETURN 1", *option).err
