"""Big buyers have many suppliers, hauls are met, and a share of the freight can stay off the network."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import graphsim as gs
from graphsim.analysis.studies.variants import ModelVariants
from graphsim.findings import Findings
from graphsim.network.gravity import Market
from graphsim.network.matching import Traders, match_in_lots

KM = 11.132  # Between neighbouring towns, on the equator.
CLOSED = {"disruptions": [{"type": "edges", "where": {"mode": "road"}, "duration": 1}]}


def street(folder, towns=30, sector="", places=None, table=None, bend=0.0, **economy):
    """Towns along one road. Farms everywhere sell 3 Mt a year to the households."""
    folder = Path(folder)
    lon = np.arange(towns) / 10
    line = shapely.LineString([(x, y) for at in lon for x, y in ((at, 0), (at + 0.05, bend))][:-1])
    gpd.GeoDataFrame(geometry=[line], crs=4326).to_file(folder / "roads.geojson")
    frame = pd.DataFrame({"id": [f"T{row}" for row in range(towns)], "lon": lon, "lat": 0.0, "population": 1})
    frame.assign(radius_km=0).assign(**places or {}).to_csv(folder / "places.csv", index=False)
    (folder / "table.csv").write_text(table or ",farms,households\nfarms,0,300\n")
    (folder / "sectors.csv").write_text(
        f"sector,type,usd_per_ton,haul_km,off_network_share\nfarms,agriculture,100,{sector or ','}\n"
    )
    (folder / "model.yaml").write_text(
        "transport: {layers: [{path: roads.geojson}]}\nrouting: {shippers: {kinds: 1}}\n"
        "economy: {io_table: {path: table.csv, format: table}, sectors: sectors.csv, places: places.csv}\n"
    )
    return gs.load(folder, {f"economy.{key}": value for key, value in economy.items()})


def trade(model):
    """With the km of each link, worked out from the towns' numbers."""
    links = model.suppliers.trade
    ends = [links[f"{end}_place"].astype(str).str[1:].astype(int) for end in ("supplier", "buyer")]
    return links.assign(km=(ends[0] - ends[1]).abs() * KM)


def haul(model):
    links = trade(model)
    return np.average(links["km"], weights=links["tons"])


@given(
    seed=st.integers(0, 10_000),
    buyers=st.integers(1, 12),
    sellers=st.integers(1, 8),
    least=st.integers(1, 4),
    lot=st.sampled_from([1e-3, 0.3, 1e9]),
    decay=st.sampled_from([0, 1, 8, 20]),
)
def test_lots_meet_every_need_and_sell_all_output(seed, buyers, sellers, least, lot, decay):
    random = np.random.default_rng(seed)
    need, output = random.lognormal(0, 3, buyers), random.lognormal(0, 3, sellers)
    output *= need.sum() / output.sum()
    shares = Market(random.uniform(0, 3000, (buyers, sellers)), need, output, need > 9).expected_shares(decay)
    traders = Traders(need, np.arange(buyers), output.copy(), np.arange(sellers))
    deals = match_in_lots(traders, shares, np.maximum(np.ceil(need / lot), least), least, random)
    assert (deals.value > 0).all()
    assert np.bincount(deals.buyer, deals.value) == pytest.approx(need, rel=1e-7, abs=1e-9 * need.sum())
    assert np.bincount(deals.seller, deals.value) == pytest.approx(output, rel=1e-7, abs=1e-8 * need.sum())


def test_a_big_buyer_has_many_suppliers_and_a_small_one_has_one(tmp_path):
    people = {"population": [1000] + [1] * 29, "farms": 1}
    suppliers = trade(street(tmp_path, places=people)).groupby("buyer_place", observed=True).size()
    assert suppliers["T0"] == 30
    assert suppliers.drop("T0").median() == 1


def test_the_size_of_a_lot_decides_how_many(tmp_path):
    """Each town needs 100,000 t."""
    counts = [len(trade(street(tmp_path, distance_decay=0, lot_tons=lot))) / 30 for lot in (100_000, 20_000, 10_000)]
    assert counts == pytest.approx([1, 5, 10], rel=0.1)
    assert len(trade(street(tmp_path, distance_decay=0, suppliers_per_input=1))) == 30


def test_a_second_supplier_takes_none_from_a_big_buyer(tmp_path):
    people = {"population": [1000] + [1] * 29, "farms": 1}
    links = trade(street(tmp_path, places=people, min_suppliers=2))
    share = links["value"] / links.groupby("buyer_place", observed=True)["value"].transform("sum")
    assert (links["buyer_place"] == "T0").sum() == 30
    assert (share[links["buyer_place"] != "T0"] <= 0.5 + 1e-9).all()


@pytest.mark.parametrize("km", [20, 50, 90])
def test_the_haul_is_met(tmp_path, km):
    assert haul(street(tmp_path, sector=f"{km},", lot_tons=2000)) == pytest.approx(km, rel=0.05)


def test_the_haul_is_roughly_met_with_one_supplier_each(tmp_path):
    assert haul(street(tmp_path, 300, "600,", suppliers_per_input=1)) == pytest.approx(600, rel=0.2)


def test_the_haul_is_along_the_roads(tmp_path):
    """The road zigzags, and is 1.41 times as long as the straight line."""
    assert haul(street(tmp_path, sector="70,", bend=0.05, lot_tons=2000)) * 2**0.5 == pytest.approx(70, rel=0.03)


def test_a_haul_in_the_model_file_goes_before_the_tables(tmp_path):
    model = street(tmp_path, sector="90,", lot_tons=2000, haul_km={"agriculture": 60, "Farms": 30})
    assert haul(model) == pytest.approx(30, rel=0.03)
    with pytest.raises(gs.InputError, match="Did you mean 'farms'"):
        street(tmp_path, haul_km={"farm": 30})


def test_a_haul_that_no_draw_gives_is_named(tmp_path):
    """Two towns picked at random are 111 km apart."""
    (finding,) = street(tmp_path, sector="900,").findings
    assert "farms (111 km for 900)" in finding.message


def test_a_trip_within_a_place_is_two_thirds_of_its_radius(tmp_path):
    suppliers = street(tmp_path, 2, places={"radius_km": [3, 1.5]})._built.suppliers
    links = suppliers.trade.assign(km=suppliers.local_km)
    km = links.set_index([links["supplier_place"].astype(str), links["buyer_place"].astype(str)])["km"]
    assert km.to_dict() == {("T0", "T0"): 2, ("T0", "T1"): 0, ("T1", "T0"): 0, ("T1", "T1"): 1}


def test_one_more_road_leaves_the_links_as_they_were(tmp_path):
    model = street(tmp_path, sector="70,", bend=0.05)
    gpd.GeoDataFrame(geometry=[shapely.LineString([(0, 0), (1, -0.01), (2.9, 0)])], crs=4326).to_file(
        tmp_path / "new.gpkg"
    )
    variants = ModelVariants(model._built)
    other = variants.get(variants.variant({"transport.layers.1": {"path": tmp_path / "new.gpkg"}}, "", Findings()), 0)
    assert other.suppliers.trade["value"].tolist() == model.suppliers.trade["value"].tolist()


@pytest.mark.parametrize("way", ["evenly", "longest_hauls"])
@pytest.mark.parametrize("share", [0, 0.4, 1])
def test_a_closure_spares_what_goes_off_the_network(tmp_path, share, way):
    ends = {"farms": [1, 0], "population": [0, 1]}
    model = street(tmp_path, 2, f",{share}", ends, off_network=way)
    assert model.suppliers.trade[["value", "tons"]].sum().tolist() == pytest.approx([300, 3e6 * (1 - share)])
    assert model.run(CLOSED).summary["undelivered_tons"] == pytest.approx(3e6 / 52 * (1 - share))


def test_the_lacking_mode_can_take_the_longest_hauls(tmp_path):
    """One farm sells a quarter to each of four towns."""
    model = street(
        tmp_path, 5, ",0.375", {"farms": [1, 0, 0, 0, 0], "population": [0, 1, 1, 1, 1]}, off_network="longest_hauls"
    )
    assert trade(model).groupby("km")["tons"].sum().tolist() == pytest.approx([750_000, 750_000, 375_000, 0])


def test_the_haul_is_that_of_what_stays_on_the_network(tmp_path):
    model = street(tmp_path, sector="25,0.4", off_network="longest_hauls", lot_tons=2000)
    assert haul(model) == pytest.approx(25, rel=0.03)


def test_exports_come_from_the_hinterland_of_their_port(tmp_path):
    def mean_town(lon):
        (tmp_path / "ports.csv").write_text(f"name,lon,lat,import_share,export_share\nPort,{lon},0,1,1\n")
        table = ",farms,households,exports\nfarms,0,270,30\n"
        links = street(tmp_path, table=table, gateways=str(tmp_path / "ports.csv"), lot_tons=2000).suppliers.trade
        exports = links[links["buyer_kind"] == "country"]
        return np.average(exports["supplier_place"].astype(str).str[1:].astype(int), weights=exports["value"])

    assert mean_town(0) + 5 < mean_town(2.9)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"suppliers_per_input": "many"}, "Give auto, or a whole number"),
        ({"suppliers_per_input": 0}, "Give auto, or a whole number"),
        ({"suppliers_per_input": 2, "lot_tons": 5}, "lot_tons would have no effect"),
        ({"sector": ",40"}, "off_network_share"),
        ({"sector": "-3,"}, "haul_km"),
    ],
)
def test_what_cannot_be_meant_is_refused(tmp_path, keys, message):
    with pytest.raises(gs.InputError, match=message):
        street(tmp_path, 2, **keys)
