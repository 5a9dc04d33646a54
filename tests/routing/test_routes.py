"""Routes against networkx, and against every path of a small graph."""

import itertools
import math
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_models import paper_model, random_model, write_roads

import graphsim as gs

CRITERIA = {"cost": "cost", "time": "hours", "reliability": "risk"}
seeds = st.integers(0, 10_000)


def ends_of(model, seed):
    nodes = model.transport.nodes
    return nodes.iloc[np.random.default_rng(seed).choice(len(nodes), 2, replace=False)].itertuples()


def graph_of(model, closed=()):
    graph = model.transport.to_networkx()
    graph.remove_edges_from([edge for edge in graph.edges if edge[2] in closed])
    for *_, columns in graph.edges(data=True):
        columns["risk"] = -math.log(columns["reliability"])
    return graph


@given(seeds, st.sampled_from(list(CRITERIA)), st.integers(0, 4))
def test_one_criterion_equals_networkx(seed, criterion, closures):
    model = random_model(seed, junctions=25, loops=14)
    closed = np.random.default_rng(seed).choice(model.transport.edges["id"], closures).tolist()
    (start, end), graph = ends_of(model, seed), graph_of(model, closed)
    route = model.route((start.lon, start.lat), (end.lon, end.lat), prefer={criterion: 1}, close=closed)
    assert route.found == nx.has_path(graph, start.id, end.id)
    if route.found:
        ours = {"cost": route.cost, "time": route.hours, "reliability": -math.log(route.reliability)}[criterion]
        assert ours == pytest.approx(nx.shortest_path_length(graph, start.id, end.id, CRITERIA[criterion]), rel=1e-7)
        assert not set(route.edges) & set(closed)
        assert route.geometry.coords[0] == (start.lon, start.lat)
        assert route.geometry.coords[-1] == (end.lon, end.lat)


@given(seeds, st.sampled_from(["relative", "inverse"]), st.sampled_from([None, 15.0]))
def test_scores_equal_those_from_enumerating_paths(seed, scoring, max_hours):
    weights = np.random.default_rng(seed).uniform(0.1, 1, 3)
    model = random_model(
        seed,
        {"routing": {"scoring": scoring, "cargo": {"fresh": {"max_hours": max_hours}}}, "transport.rates.road.fee": 4},
        junctions=2,
        loops=7,
    )
    (start, end), graph, edges = ends_of(model, seed), graph_of(model), model.transport.edges
    paths = np.array(
        [
            [sum(graph.edges[hop][column] for hop in path) for column in CRITERIA.values()]
            for path in nx.all_simple_edge_paths(graph, start.id, end.id)
        ]
    )
    blend = paths @ (weights / [edges["cost"].mean(), edges["hours"].mean(), 1])
    candidates = paths[[*paths.argmin(axis=0), blend.argmin()]]
    cost, hours, risk = candidates[candidates[:, 1] <= (max_hours or np.inf)].T
    prefer = dict(zip(CRITERIA, weights, strict=True))
    route = model.route((start.lon, start.lat), (end.lon, end.lat), prefer=prefer, cargo="fresh")
    assert route.found == bool(len(cost))
    if route.found:
        tops = (cost.min(), hours.min()) if scoring == "relative" else (1, 1)
        assert route.score == pytest.approx((weights @ [tops[0] / cost, tops[1] / hours, np.exp(-risk)]).max())


def test_equal_roads_tie_the_same_way_in_any_order():
    points = {(x, y): (10 + x / 10, y / 10) for x in range(4) for y in range(4)}
    pairs = [(a, b) for a, b in itertools.combinations(points, 2) if math.dist(a, b) == 1]
    chosen = set()
    for order in pairs, pairs[::-1]:
        with tempfile.TemporaryDirectory() as folder:
            write_roads(Path(folder) / "roads.geojson", points, {f"{a}{b}": (a, b, {}) for a, b in order})
            network = gs.read_network(Path(folder) / "roads.geojson", columns={"km": "km"})
        chosen.add(gs.route(network, (10, 0), (10.3, 0.3)).edges)
    assert len(chosen) == 1


@pytest.fixture
def triangle():
    def build(overrides=None):
        roads = {"AB": {}, "AB2": {"km": 150.0, "speed_kmh": 150.0}, "AC": {}, "CB": {}}
        return paper_model(roads, {"a": ("A", "F", 10), "b": ("B", "M", 40)}, [("a", "b", 10)], overrides)

    return build


A, B = (10, 0), (10.5, 0.31)


def test_the_cache_is_bounded_counts_and_knows_closures(triangle):
    model = triangle({"routing.cache_mb": 0.005})
    cache = model._built.router.cache
    assert [model.route(A, B).edges for _ in range(2)] == [("roads:AB",)] * 2
    assert (cache.hits, cache.misses) == (1, 1)
    assert model.route(A, B, close="roads:AB").edges == ("roads:AB2",)
    assert model.route(A, B, close=["roads:AB", {"km": 150}]).edges == ("roads:AC", "roads:CB")
    assert model.route(A, B).edges == ("roads:AB",)
    assert 0 < cache.nbytes <= 0.005 * 2**20


def test_alternatives_add_the_next_shortest(triangle):
    route = triangle().route(A, B, alternatives=3)
    assert [candidate.km for candidate in route.candidates] == [100, 150, 200]
    assert [candidate.score for candidate in route.candidates] == pytest.approx([1, 2 / 3, 0.5])


def test_a_constraint_changes_the_supply_route_or_strands_it(triangle):
    flows = triangle({"routing.cargo.container.max_hours": 1.5}).run({"steps": 1}).flows().set_index("id")
    assert flows["tons"][flows["tons"] > 0].to_dict() == {"roads:AB2": 10}
    with pytest.raises(gs.InputError, match=r"1 supplier links, worth 520 a year.*a to b \(container\)"):
        triangle({"routing.cargo.container.max_hours": 0.5})
    stranded = triangle({"routing.cargo.container.modes": ["rail"], "routing.unroutable": "off_network"})
    assert any("worth 520 a year" in str(finding) for finding in stranded.findings)
    assert stranded.run({"steps": 1}).flows()["tons"].sum() == 0


def test_pipelines_carry_liquid_bulk_only(tmp_path):
    write_roads(tmp_path / "pipes.geojson", {"A": A, "B": B}, {"AB": ("A", "B", {})})
    network = gs.read_network(tmp_path / "pipes.geojson", mode="pipeline")
    assert gs.route(network, A, B, cargo="liquid_bulk").found
    assert not gs.route(network, A, B).found


def test_a_point_beside_a_scrap_of_road_joins_the_main_network(tmp_path):
    points = {"A": A, "B": B, "C": (11, 0), "D": (11.01, 0)}
    write_roads(tmp_path / "roads.geojson", points, {"AB": ("A", "B", {}), "CD": ("C", "D", {})})
    route = gs.route(gs.read_network(tmp_path / "roads.geojson"), A, points["C"])
    assert route.attached_km[1] == pytest.approx(65.4, abs=0.1)
