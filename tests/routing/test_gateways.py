"""Trade through ports and border posts."""

import numpy as np
import pandas as pd
import pytest
from corridor import load, tons_by, week, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st
from route_checks import assert_detours_are_the_routers, assert_worse_is_never_cheaper
from small_models import random_model

import graphsim as gs

approx = pytest.approx
PORTS = "name,lon,lat,import_share,export_share,capacity\nWest,10,0,0,1,\nEast,14,0,0,0,{east}\nFar,17,0,0,0,{far}\n"
EXPORTS = ",farms,households,exports\nfarms,0,52000,72800000\n"
WEST = {"type": "gateways", "where": {"name": "West"}}


def exporter(folder, ports=None, east="", far="", table=EXPORTS, routing=None, economy=None, layers=(), **tables):
    """A town exports 1,400 t a week. The ports West, East and Far are 100, 300 and 600 km away."""
    roads = write_lines(
        folder / "roads.geojson",
        ("w", [(10, 0), (11, 0)], 100),
        ("e", [(11, 0), (14, 0)], 300),
        ("f", [(14, 0), (17, 0)], 300),
    )
    economy = {
        "io_table": {"path": "table.csv", "format": "table"},
        **{name: f"{name}.csv" for name in ("sectors", "places", "gateways")},
    } | (economy or {})
    tables = {
        "table": table,
        "sectors": "sector,type,usd_per_ton\nfarms,agriculture,1000\n",
        "places": "name,lon,lat,population\nTown,11,0,10\n",
        "gateways": ports or PORTS.format(east=east, far=far),
    } | tables
    return load(folder, [roads, *layers], economy, routing, **tables)


def through(result, step):
    return {name[9:]: tons for name, tons in tons_by(result, "id", step).items() if name.startswith("gateways:")}


def test_a_closed_ports_trade_pays_the_extra_haul_and_the_switch(tmp_path):
    result = week(exporter(tmp_path), WEST)
    assert [through(result, step) for step in (0, 1)] == [approx({"West": 1400}), approx({"East": 1400})]
    assert result.summary["extra_freight"] == approx(1400 * (200 * 0.05 + 10))
    assert result.summary["export_shortfall"] == approx(0, abs=1e-3)


def test_the_way_to_a_port_fails_as_the_port_does(tmp_path):
    result = week(exporter(tmp_path), {"where": {"id": "roads:w"}})
    assert result.summary["extra_freight"] == approx(1400 * 20)


def test_the_delay_of_a_switch_is_priced(tmp_path):
    routing = {"prefer": {"cost": 1, "time": 1}, "gateway_switch": {"usd_per_ton": 3, "delay_hours": 72}}
    hours = 72 + 200 / 60
    loss = week(exporter(tmp_path, routing=routing), WEST).summary["extra_freight"]
    assert loss == approx(1400 * (10 + 3 + hours / 24 * 0.002 * 1000))


def test_trade_diverts_within_capacities(tmp_path):
    result = week(exporter(tmp_path, east=50, far=100), WEST)
    assert through(result, 1) == approx({"East": 350, "Far": 700})
    assert result.timeseries["extra_freight"][1] == approx(350 * 20 + 700 * (500 * 0.05 + 10))
    assert result.timeseries["undelivered_tons"][1] == approx(350)


def test_ports_are_ranked_named_and_protected(tmp_path):
    model = exporter(tmp_path)
    ranking = model.criticality(of="gateways", jobs=1)
    assert ranking.set_index("name")["total_loss"].to_dict() == approx({"West": 28_000, "East": 0, "Far": 0})
    assert "West" in str(week(model, WEST).explain()["causes"])
    assert week(model, WEST, protected=[{"where": {"name": "West"}}]).summary["total_loss"] == 0
    with pytest.raises(gs.InputError, match="Did you mean 'West'"):
        week(model, WEST | {"where": {"name": "Wesst"}})


def test_a_ranking_sees_that_the_other_ports_are_full(tmp_path):
    model = exporter(tmp_path, east=50, far=100)
    losses = model.criticality(jobs=1).set_index("id")["total_loss"]
    assert losses[["gateways:West", "roads:w"]].tolist() == approx(
        [week(model, WEST).summary["total_loss"]] * 2, rel=5e-3
    )


def test_a_port_at_half_its_capacity_diverts_half_its_trade(tmp_path):
    assert through(week(exporter(tmp_path), WEST | {"capacity": 0.5}), 1) == approx({"West": 700, "East": 700})


def test_without_switching_trade_waits(tmp_path):
    result = week(exporter(tmp_path, routing={"gateway_switch": {"allowed": False}}), WEST)
    assert through(result, 1) == {}


def test_one_link_is_split_to_meet_the_shares_and_a_nearer_port_saves_nothing(tmp_path):
    model = exporter(tmp_path, "name,lon,lat,export_share\nWest,10,0,25\nEast,14,0,75\n")
    result = week(model, {"where": {"id": "gateways:East"}})
    assert through(result, 0) == approx({"West": 350, "East": 1050})
    assert result.summary["extra_freight"] == approx(1050 * 10)


def test_each_town_takes_the_port_beside_it(tmp_path):
    places = "name,lon,lat,population\nTown,11,0,10\nCity,14,0,10\n"
    model = exporter(tmp_path, "name,lon,lat,export_share\nWest,10,0,0.5\nFar,17,0,0.5\n", places=places)
    assert tons_by(model.run({"steps": 1}), "line", 0).get("roads:e", 0) < 1


def test_a_gateway_handles_only_its_types(tmp_path):
    ports = "name,lon,lat,export_share,types\nWest,10,0,1,\nEast,14,0,0,Mining; oil_and_gas\nFar,17,0,0,agriculture\n"
    assert through(week(exporter(tmp_path, ports), WEST), 1) == approx({"Far": 1400})


PARTNERS = {"countries": "country,lon,lat,export_share\nNEXT,17,1,0.2\nOVER,0,0,0.8\n"}
WITH_PARTNERS = {"countries": "countries.csv"}


@pytest.mark.parametrize(("post", "port", "tons"), [(0.1, 0.9, 140), (0.5, 0.5, 280), (1, 1, 280)])
def test_a_border_post_takes_at_most_its_countrys_trade(tmp_path, post, port, tons):
    ports = f"name,lon,lat,export_share,country\nWest,10,0,{port},\nFar,17,0,{post},next\n"
    model = exporter(tmp_path, ports, economy=WITH_PARTNERS, **PARTNERS)
    assert through(model.run({"steps": 1}), 0) == approx({"West": 1400 - tons, "Far": tons})
    assert through(week(model, WEST), 1) == approx({"Far": 280})


def test_trade_with_a_partner_overseas_sails_and_its_last_lane_is_not_ranked(tmp_path):
    lanes = write_lines(
        tmp_path / "sea.geojson",
        ("last", [(0, 0), (5, -1)], 600),
        ("strait", [(5, -1), (10, -0.01)], 600),
        ("cape", [(5, -1), (7, -8), (10, -0.01)], 1600),
    )
    model = exporter(tmp_path, economy=WITH_PARTNERS, layers=[lanes | {"mode": "sea"}], **PARTNERS)
    assert tons_by(model.run({"steps": 1}), "line", 0)["sea:last"] == approx(1120)
    ranking = model.criticality(jobs=1).set_index("id")
    assert "sea:last" not in ranking.index
    assert ranking["extra_freight"]["sea:strait"] == approx(1120 * 1000 * 0.003, rel=1e-3)


@pytest.mark.parametrize(("km", "ranked"), [(30, False), (80, True)])
def test_a_ports_row_stands_for_its_entrance_but_not_for_a_long_channel(tmp_path, km, ranked):
    mouth = (9.8, -0.2)
    lanes = write_lines(
        tmp_path / "sea.geojson",
        ("strait", [(0, 0), mouth], 1200),
        ("cape", [(0, 0), (7, -8), mouth], 1600),
        ("entrance", [mouth, (10, -0.01)], km),
    )
    model = exporter(tmp_path, economy=WITH_PARTNERS, layers=[lanes | {"mode": "sea"}], **PARTNERS)
    assert ("sea:entrance" in set(model.criticality(jobs=1)["id"])) == ranked
    closures = {"where": {"id": "sea:entrance"}}, WEST
    entrance, port = (week(model, closure).summary["total_loss"] for closure in closures)
    assert port - entrance == approx(280 * 20)  # The other partner's trade takes no lane.
    assert not [finding for finding in model.findings if finding.level == "warning"]


def test_validate_says_what_each_gateway_joined(tmp_path, cli):
    exporter(tmp_path)
    west = gs.validate(tmp_path).gateways[-1]
    assert (west.name, west.joined[0].line, west.export_tons) == ("West", "roads:w", approx(72_800))
    assert "road roads:w (0.0 km)" in cli("validate", tmp_path).out


@pytest.mark.parametrize(
    ("ports", "message"),
    [
        ("name,lon,lat,export_share\nWest,10,0,0.5\nEast,14,0,0.2\n", "adds up to 0.7"),
        ("name,lon,lat,import_share\nWest,10,0,1\n", "no gateway has an export_share"),
        ("name,lon,lat,export_share\nWest,10,0,1\nwest,14,0,1\n", "name is repeated"),
        ("name,lon,lat,export_share\nWest,0,10,1\n", "km from the nearest line of mode road"),
        ("name,lon,lat,export_share,modes\nWest,10,0,1,road+rail\n", "absent mode rail"),
        ("name,lon,lat,export_share,modes\nWest,10,0,1,raod\n", "Did you mean 'road'"),
        ("name,lon,lat,export_share,country\nWest,10,0,1,Haiti\n", "Unknown country: Haiti"),
        ("name,lon,lat,export_share,types\nWest,10,0,1,mining\n", "No gateway handles the exports of agriculture"),
        ("name,lon,lat,export_share,types\nWest,10,0,1,mining\nEast,14,0,1,\n", "West 0.0% for 50.0%"),
        ("name,lon,lat,export_share,capacity\nWest,10,0,1,150\nEast,14,0,0,\n", r"gateways:West \(150 for 200\)"),
    ],
)
def test_a_table_that_cannot_be_right_is_refused(tmp_path, ports, message):
    with pytest.raises(gs.InputError, match=message):
        exporter(tmp_path, ports)


def test_trade_needs_a_way_out_unless_it_is_said_to_need_none(tmp_path):
    with pytest.raises(gs.InputError, match=r"economy\.gateways.*countries: off_network"):
        exporter(tmp_path, economy={"gateways": None})
    model = exporter(tmp_path, economy={"gateways": None, "countries": "off_network"})
    assert week(model, {}).summary["export_shortfall"] == 0


def with_ports(folder, seed, **options):
    rng = np.random.default_rng(seed)
    ports = pd.DataFrame(rng.random((3, 4)) * [3, 3, 9, 9] + [20, 5, 1, 1], columns=["lon", "lat", *SHARES])
    ports.assign(name=["P", "Q", "R"]).to_csv(folder / "ports.csv", index=False)
    gateways = {"path": str(folder / "ports.csv"), "within_km": 500}
    return random_model(seed, {"economy.gateways": gateways}, **options), ports


SHARES = ["import_share", "export_share"]


@settings(max_examples=12)
@given(st.integers(0, 10_000))
def test_shares_detours_and_costs_on_random_networks(tmp_path, seed):
    model, ports = with_ports(tmp_path, seed, loops=8)
    tons = np.array([[gateway.import_tons, gateway.export_tons] for gateway in model._built.plan.gateways])
    np.testing.assert_allclose(tons / tons.sum(axis=0), ports[SHARES] / ports[SHARES].sum(), atol=1e-5)
    loads = model._built.lanes.loads(model._built.lane_tons, len(model.transport.edges))
    np.testing.assert_allclose(loads[model.transport.role == "gate"], tons.sum(axis=1))
    assert_detours_are_the_routers(model._built, seed)
    assert_worse_is_never_cheaper(model._built, seed)


@pytest.mark.parametrize("markets", [{}, {"spot_share": 0.5}])
def test_a_stored_model_gives_the_same_runs_and_its_ranking_equals_them(tmp_path, markets):
    model, _ = with_ports(tmp_path, 3)
    model.save(tmp_path / "store")
    stored, scenario = gs.load(tmp_path / "store"), {"markets": markets, "behaviour": {"stock_days": 3}}
    assert stored._built.plan == model._built.plan
    for row in model.criticality(scenario, duration=2, jobs=1).itertuples():
        result = week(stored, {"where": {"id": row.id}, "duration": 2}, **scenario)
        assert row.total_loss == approx(result.summary["total_loss"], rel=5e-3, abs=1e-9)


def test_a_table_of_shocks_closes_a_gateway(tmp_path):
    model, days = exporter(tmp_path), pd.DataFrame({"step": [1], "name": ["West"], "capacity": [0]})
    result = model.run({"shocks": {"path": days, "type": "gateways"}})
    assert [through(result, step) for step in (1, 2)] == [approx({"East": 1400}), approx({"West": 1400})]
