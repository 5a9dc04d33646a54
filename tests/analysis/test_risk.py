import itertools
import json
import math

import geopandas as gpd
import networkx
import numpy as np
import pandas as pd
import pytest
import shapely
from flooded_roads import flood, pond, roads, trading
from hypothesis import given, settings
from hypothesis import strategies as st
from reports import Page
from studies import drawn_model, fail_runs, write_shapes

import graphsim as gs
from graphsim.analysis.hazard.barriers import Arcs, shapley_values

TOWNS = {"A": (0, 0), "B": (30, 0)}
CORRIDOR = {"a": [(0, 0), (4, 0)], "b": [(4, 0), (20, 0)], "c": [(20, 0), (30, 0)]}
SPURS = {"s": [(4, 0), (4, -3)], "t": [(20, 0), (20, -3)]}
ROUND = {"round": [(0, 0), (0, 20), (30, 20), (30, 0)]}


def shares(lines, ponds):
    result = trading(roads(lines), TOWNS, [("A", "B", 10)]).hazard({"maps": flood(ponds), "duration_days": 120}, jobs=1)
    own = result.risk.set_index("id")["expected_annual_loss"] / result.summary["expected_annual_loss"]
    return {name[2:]: pytest.approx(share, abs=1e-6) for name, share in own.items()}


def test_sections_in_a_row_are_treated_alike_and_one_that_is_in_no_way_has_no_share():
    ponds = [pond(2), pond(10, km=4), pond(25), pond(4, -2)]
    assert shares(CORRIDOR | SPURS, ponds) == {"a": 1 / 3, "b": 1 / 3, "c": 1 / 3, "s": 0}
    assert shares(CORRIDOR | SPURS | ROUND, ponds) == {"a": 1 / 3, "b": 1 / 3, "c": 1 / 3, "s": 0}


def test_a_closed_way_round_has_its_share_though_it_is_unused():
    assert shares(CORRIDOR | SPURS | ROUND, [pond(2), pond(25), pond(15, 20)]) == {
        "a": 1 / 6,
        "c": 1 / 6,
        "round": 2 / 3,
    }


def test_detours_are_charged_by_what_each_would_force_alone():
    loops = {"short": [(0, 0), (0, 1), (4, 1), (4, 0)], "long": [(20, 0), (20, 3), (30, 3), (30, 0)]}
    assert shares(CORRIDOR | loops, [pond(2), pond(25)]) == {"a": 2 / 8, "c": 6 / 8}


def both_ways(links):
    tail, head, section = np.array(links).T
    return Arcs(np.r_[tail, head], np.r_[head, tail], np.r_[section, section])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=7), st.integers(0, 2))
def test_the_shares_are_the_shapley_values(pairs, open_count):
    count = len(pairs) - open_count
    links = [(a, b, number if number < count else -1) for number, (a, b) in enumerate(pairs)]
    trade = {(0, 1): 1.0, (2, 0): 10.0, (1, 3): 100.0}

    def through(reopened):
        graph = networkx.Graph([link[:2] for link in links if link[2] < 0 or link[2] in reopened])
        graph.add_nodes_from(range(5))
        return sum(value for pair, value in trade.items() if networkx.has_path(graph, *pair))

    expected = [
        sum(
            (through({*others, section}) - through(others)) / (count * math.comb(count - 1, size))
            for size in range(count)
            for others in itertools.combinations(set(range(count)) - {section}, size)
        )
        for section in range(count)
    ]
    values = np.array(list(trade.values()))
    found, left = shapley_values(both_ways(links), *np.array(list(trade)).T, values, count)
    assert found.tolist() == pytest.approx(expected)
    assert found.sum() + values[left].sum() == pytest.approx(111)


def test_a_sample_of_orders_comes_near_and_keeps_a_row_equal():
    links = [(node, node + 1, node) for node in range(11)] + [(0, 11, 11)]
    found, _ = shapley_values(both_ways(links), np.array([0]), np.array([11]), np.ones(1), 12)
    assert found[11] == pytest.approx(11 / 12, abs=0.01)
    assert found[:11] == pytest.approx((1 - found[11]) / 11)


@pytest.fixture(scope="module")
def storm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("storm")
    areas = [shapely.box(20, 5, 21.5, 6.5), shapely.box(20, 5, 22, 8)]
    path = write_shapes(folder / "storm.gpkg", areas, years=[5, 50], m=[0.5, 1.5])
    return drawn_model(folder), {
        "maps": {"path": path, "column": "m", "return_period": "years"},
        "edges": [{"speed": 0.3, "duration": 3}, {"at_least": 1, "duration_days": 40, "recovery_steps": 2}],
        "firms": {"where": {"sector": "MAN"}, "capacity": 0.2, "duration": 8},
        "damage": {
            "edges": {"curve": "jrc_roads_europe", "cost_per_km": "other"},
            "firms": {"curve": "jrc_industry_global", "cost_per_capital": 0.01},
        },
        "no_loss_return_period": 2,
    }


@pytest.fixture(scope="module")
def study(storm):
    model, hazard = storm
    return model.hazard(hazard, draws=2, jobs=1)


def test_every_table_adds_up_to_the_yearly_figures(study):
    summary = study.summary
    for name in "expected_annual_loss", "expected_annual_damage", "expected_annual_cost":
        assert study.risk[name].sum() == pytest.approx(summary[name]) != 0
        assert (study.risk[name] >= 0).all()
    parts = [study.places["expected_annual_loss"], study.sectors["expected_annual_loss"]]
    for part in *parts, study.losses["annual_loss"], study.causes["a_year"]:
        assert part.sum() == pytest.approx(summary["expected_annual_loss"])
    by_event = pd.concat([study.sections, study.firms]).groupby("return_period")["total_loss"].sum()
    assert by_event.tolist() == pytest.approx(study.events["total_loss"].tolist())
    assert study.explanations["50-year"]["total_loss"] == pytest.approx(study.runs["total_loss"][2])


def test_what_rests_on_floods_beyond_the_maps(study):
    frequent, rare = study.events["total_cost"] / study.summary["expected_annual_cost"]
    beyond = {"more_frequent": pytest.approx(0.3 * frequent / 2), "rarer": pytest.approx(rare / 50), "left_out": None}
    assert study.summary["beyond_the_maps"] == beyond


def test_the_report_and_its_files(study, tmp_path):
    page = Page(study.save(tmp_path))
    assert f"is that of {study.risk['name'][0]}." in page.text
    for words in "Shapley value", "rests on events rarer than any map", "Who bears the loss", "Huizinga et al. 2017":
        assert words in page.text
    exposure = page.data["exposure"]
    assert [overlay["label"] for overlay in exposure["overlays"]] == ["5-year event", "50-year event"]
    assert (exposure["columns"][0]["label"], exposure["columns"][0]["unit"]) == ("Depth", "m")
    firms = [
        name for name, mode in zip(*map(exposure["elements"].get, ("name", "mode")), strict=True) if mode == "firm"
    ]
    assert len(set(firms)) == len(firms) > 1
    drawn = gpd.read_file(tmp_path / "sections.geojson")
    assert shapely.box(19.999, 4.999, 21.501, 6.501).contains(drawn[drawn["event"] == "5-year"].union_all())
    assert len(gpd.read_file(tmp_path / "risk.geojson")) == len(study.risk)
    assert list(json.loads((tmp_path / "explanations.json").read_text())) == ["5-year", "50-year"]


def test_a_failed_run_leaves_no_shares_and_the_study_resumes(storm, study, tmp_path, monkeypatch):
    model, hazard = storm
    with monkeypatch.context() as patch:
        fail_runs(patch, lambda run: run == {"event": "50-year", "seed": 1})
        failed = model.hazard(hazard, draws=2, jobs=1, out=tmp_path)
    assert failed.risk["expected_annual_cost"].isna().all()
    assert failed.places["expected_annual_loss"].isna().all()
    fail_runs(monkeypatch, lambda run: run != {"event": "50-year", "seed": 1})
    resumed = model.hazard(hazard, draws=2, jobs=1, out=tmp_path)
    for table in "risk", "losses", "causes":
        pd.testing.assert_frame_equal(getattr(resumed, table), getattr(study, table))


def test_a_model_without_transport_has_the_risk_of_its_firms(tmp_path):
    firms = pd.DataFrame({"id": ["a", "b"], "sector": ["A", "B"], "output": 52, "lon": [10, 11], "lat": 0})
    sales = pd.DataFrame({"supplier": ["a"], "buyer": ["b"], "value": [26]})
    model = gs.load({"economy": {"firms": firms, "transactions": sales}})
    result = model.hazard({"maps": flood([pond(0)]), "firms": {"duration": 20}}, jobs=1, out=tmp_path)
    assert result.risk["kind"].tolist() == ["firms"]
    assert result.risk["expected_annual_loss"][0] == pytest.approx(result.summary["expected_annual_loss"]) != 0


def test_a_store_keeps_its_bridges_and_counts(tmp_path):
    lines = roads(CORRIDOR | ROUND, span=[0, 1, 0, 0], cars=[50, 50, 50, None])
    model = trading(lines, TOWNS, [("A", "B", 10)], {"bridge": "span", "traffic": "cars"}, passengers={"share": 0.5})
    hazard = {"maps": flood([pond(10)]), "damage": {"bridges": {"threshold": 0, "cost_per_m": 1, "repair_days": 9}}}
    model.save(tmp_path / "store")
    fresh, stored = (
        one.hazard(hazard, jobs=1).summary["expected_annual"] for one in (model, gs.load(tmp_path / "store"))
    )
    assert stored == fresh
    assert fresh["passenger_loss"] * fresh["bridge_damage"] * fresh["total_loss"] > 0
