import json
from itertools import combinations

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from small_models import REFERENCE, paper_model, random_model, write_flow_model, write_roads

import graphsim as gs
from graphsim.analysis.sweep import tasks
from graphsim.analysis.worst import search

SHORT_STOCKS = {"behaviour": {"stock_days": 7, "finished_days": 0, "patience_days": 0}, "steps": 12}


def by_whole_runs(model, ids, size, kind="edges", duration=3):
    def loss(members):
        failure = {"type": kind, "where": {"id": list(members)}, "duration": duration}
        return model.run(SHORT_STOCKS | {"disruptions": [failure]}).summary["total_loss"]

    return {frozenset(members): loss(members) for members in combinations(ids, size)}


def members_of(table):
    return [frozenset(row) for row in table.filter(regex=r"^id_\d").to_numpy()]


@pytest.fixture(scope="module")
def ladder():
    """Ore goes from A to B by either of two roads, and flour from B to C by a short road or a long one."""
    roads = {"AB1": {}, "AB2": {"km": 101}, "BC1": {}, "BC2": {"km": 300}, "BC3": {"km": 400}}
    firms = {"mine": ("A", "M", 10), "mill": ("B", "F", 40), "shop": ("C", "G", 50)}
    return paper_model(roads, firms, [("mine", "mill", 10), ("mill", "shop", 10)])


def test_two_roads_that_are_each_others_detour_are_the_worst_pair(ladder):
    assert ladder.criticality(SHORT_STOCKS, duration=3, jobs=1)["id"].iloc[0] == "roads:BC1"
    table = ladder.worst(SHORT_STOCKS, duration=3, jobs=1)
    first, second = table.iloc[0], table.iloc[1]
    assert (first["id"], first["proved"], len(table)) == ("roads:AB1 + roads:AB2", True, 10)
    # 10 t a week for 3 weeks go 1 km further, or 200 and 300, at 0.05 USD a ton and km, in units of 100 USD.
    assert first["sum_of_parts"] == pytest.approx(0.015, rel=1e-3)
    assert first["excess"] == pytest.approx(first["total_loss"] - 0.015, rel=1e-3)
    assert second[["total_loss", "sum_of_parts", "excess"]].tolist() == pytest.approx([4.5, 3, 1.5], rel=1e-3)
    assert len(first.geometry.geoms) == 2


@pytest.mark.parametrize(("seed", "size", "capacities"), [(1, 3, False), (2, 2, True)])
def test_it_equals_trying_every_set(seed, size, capacities):
    model = random_model(seed, towns=4, junctions=2, loops=3, capacities=capacities)
    ids = [name for name in model.transport.edges["id"] if name.startswith("roads:")]
    truth = by_whole_runs(model, ids, size)
    table = model.worst(SHORT_STOCKS, size=size, of="edges", duration=3, top=5, jobs=1)
    assert table["total_loss"].tolist() == pytest.approx(sorted(truth.values())[::-1][:5], rel=1e-3)
    assert table["total_loss"].tolist() == pytest.approx([truth[members] for members in members_of(table)])
    assert table["proved"].all()


def test_firms_equal_trying_every_pair():
    model = random_model(3, towns=4, junctions=1, loops=1)
    ids = model.suppliers.firms["id"].tolist()[:6]
    truth, alone = (by_whole_runs(model, ids, size, "firms") for size in (2, 1))
    excess = {pair: loss - sum(alone[frozenset([firm])] for firm in pair) for pair, loss in truth.items()}
    options = {"of": "firms", "where": {"id": ids}, "duration": 3, "top": 3, "jobs": 1}
    assert model.worst(SHORT_STOCKS, **options)["total_loss"].tolist() == pytest.approx(sorted(truth.values())[:-4:-1])
    beyond = model.worst(SHORT_STOCKS, rank_by="excess", **options)
    assert beyond["excess"].tolist() == pytest.approx(sorted(excess.values())[:-4:-1])


@pytest.mark.parametrize("size", [2, 3])
def test_a_search_that_tries_few_sets_finds_the_same_and_says_that_it_is_not_proved(size, monkeypatch):
    model = random_model(4, towns=6, junctions=3, loops=7)
    options = {"size": size, "top": 2, "jobs": 1}
    proved = model.worst(SHORT_STOCKS, exhaustive=True, **options)
    monkeypatch.setattr(search, "_SETS", (30 * size,) * 2)
    found = model.worst(SHORT_STOCKS, **options)
    assert (proved["proved"].all(), found["proved"].any()) == (True, False)
    assert found["total_loss"].tolist() == pytest.approx(proved["total_loss"].tolist())


def test_protected_roads_never_fail_and_goods_without_value_count_in_tons(ladder, tmp_path):
    table = ladder.worst({"protected": [{"where": {"id": "roads:AB2"}}]}, jobs=1)
    assert (len(table), table["id"].str.contains("AB2").any()) == (6, False)
    write_flow_model(tmp_path)
    write_roads(tmp_path / "roads.geojson", {"A": (10, 0), "B": (11, 0)}, dict.fromkeys("12", ("A", "B", {})))
    first = gs.load(tmp_path).worst(jobs=1, out=tmp_path / "out").iloc[0]
    assert first[["undelivered_tons", "sum_of_parts", "excess"]].tolist() == pytest.approx([10, 0, 10])


def test_an_interrupted_search_goes_on_where_it_was(ladder, tmp_path, monkeypatch):
    whole, simulated, simulate = ladder.worst(size=3, jobs=1), [], tasks.simulate

    def stop(done, total):
        if len(simulated) >= 3 and done == total:
            raise KeyboardInterrupt

    def counted(job, outage):
        simulated.append(outage)
        return simulate(job, outage)

    monkeypatch.setattr(tasks, "simulate", counted)
    with pytest.raises(KeyboardInterrupt):
        ladder.worst(size=3, jobs=1, out=tmp_path, progress=stop)
    pd.testing.assert_frame_equal(ladder.worst(size=3, jobs=1, out=tmp_path), whole)
    assert len(simulated) == json.loads((tmp_path / "summary.json").read_text())["sets"]["simulated"]
    assert not (tmp_path / "partial").exists()


def test_a_set_whose_quick_run_fails_gets_a_whole_one(ladder, monkeypatch):
    whole = ladder.worst(top=1, jobs=1)
    monkeypatch.setattr(tasks, "simulate", lambda job, outage: np.empty(-1))
    pd.testing.assert_frame_equal(ladder.worst(top=1, jobs=1), whole)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 0}, "size"),
        ({"size": 6}, "only 5 can fail"),
        ({"duration": [1, 2]}, "one duration"),
        ({"size": 1, "rank_by": "excess"}, "no excess"),
        ({"effort": 2, "exhaustive": True}, "not both"),
        ({"where": {"id": "roads:XY"}}, "matches nothing"),
    ],
)
def test_bad_searches_are_refused(ladder, options, message):
    with pytest.raises(gs.InputError, match=message):
        ladder.worst(**options)


def test_too_many_sets_to_try_are_refused_at_once(ladder, monkeypatch):
    monkeypatch.setenv("GRAPHSIM_MAX_SETS", "9")
    with pytest.raises(gs.LimitError, match="sets of 2 among 5"):
        ladder.worst(exhaustive=True)


def test_the_command(cli, tmp_path):
    shown = cli("worst", REFERENCE / "model", "--size", 2, "--duration", 4, "--top", 3, "--jobs", 1, "--out", tmp_path)
    assert (shown.code, "Proved: all" in shown.out) == (0, True), shown.err
    table, mapped = pd.read_csv(tmp_path / "worst.csv"), gpd.read_file(tmp_path / "worst.geojson")
    assert table["total_loss"].is_monotonic_decreasing
    assert mapped["id"].tolist() == table["id"].tolist()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f"The pair to guard against is “{table['name_1'][0]}” and" in page
    assert "This is proved" in page
