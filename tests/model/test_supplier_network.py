"""The drawn links reproduce the table, and both graphs show them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_models import random_model

import graphsim as gs


@given(seed=st.integers(0, 1000), parts=st.integers(1, 3))
def test_every_cell_and_every_firms_size_is_reproduced(tmp_path_factory, seed, parts):
    folder = tmp_path_factory.mktemp("model")
    model = random_model(seed, {"economy.suppliers_per_input": parts, "seed": seed}, folder=folder, towns=15)
    table, trade = pd.read_csv(folder / "table.csv", header=[0, 1], index_col=[0, 1]), model.suppliers.trade
    column = trade["buyer_sector"].astype(str).where(trade["buyer_kind"] == "firm", trade["buyer_kind"].astype(str))
    drawn = trade.groupby([trade["sector"].astype(str), column])["value"].sum().unstack(fill_value=0)
    drawn = drawn.reindex(table.index.get_level_values(1), fill_value=0)
    assert np.allclose(drawn.reindex(columns=["AGR", "MAN", "ORE", "SER", "household", "country"], fill_value=0), table)
    places, firms = pd.read_csv(folder / "places.csv", index_col="id"), model.suppliers.firms
    weights = [places.at[firm.place, firm.sector] / places[firm.sector].sum() for firm in firms.itertuples()]
    assert np.allclose(firms["output"] / firms.groupby("sector")["output"].transform("sum"), weights)


def test_more_suppliers_and_nearer_ones():
    def sellers_and_km(overrides):
        suppliers = random_model(1, overrides, towns=40).suppliers
        links = suppliers.edges.query("supplier_kind == 'firm' and buyer_kind == 'firm'")
        return links.groupby(["buyer", "product"]).size().mean(), np.average(
            links.to_crs(3857).length, weights=links["value"]
        )

    (one, usual_km), (three, _) = sellers_and_km({}), sellers_and_km({"economy.suppliers_per_input": 3})
    assert one < 1.5 < 2.8 < three
    assert sellers_and_km({"economy.distance_decay": 4})[1] < 0.8 * usual_km


def test_the_seed_decides_the_draw():
    first, again, other = (random_model(1, {"seed": seed}).suppliers.trade for seed in (0, 0, 1))
    assert first.equals(again)
    assert not first.equals(other)


def test_the_graphs_hold_the_same_trade():
    suppliers = random_model(3).suppliers
    graph, twin = suppliers.graph, suppliers.to_networkx()
    assert graph.strength(mode="out", weights="value") == pytest.approx(suppliers.nodes["output"].tolist())
    assert dict(twin.in_degree(weight="value")) == pytest.approx(suppliers.nodes.set_index("id")["purchases"].to_dict())
    assert len(suppliers.firms) + len(suppliers.households) + len(suppliers.countries) == graph.vcount()


def test_a_place_with_swapped_coordinates_is_refused_by_name(tmp_path):
    random_model(3, folder=tmp_path)
    places = pd.read_csv(tmp_path / "places.csv")
    places.loc[1, ["lon", "lat"]] = places.loc[1, ["lat", "lon"]].to_numpy()
    places.loc[2, "lon"] += 20
    places.to_csv(tmp_path / "places.csv", index=False)
    far = {finding.rows[0][:2]: finding.remedy for finding in gs.validate(tmp_path).errors}
    assert {place: "swapped" in remedy for place, remedy in far.items()} == {"T1": True, "T2": False}


def test_too_many_links_are_refused_before_they_are_drawn(monkeypatch, tmp_path):
    monkeypatch.setenv("GRAPHSIM_MAX_LINKS", "20")
    with pytest.raises(gs.LimitError, match="GRAPHSIM_MAX_LINKS"):
        random_model(3, folder=tmp_path)
