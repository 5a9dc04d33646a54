"""The detours of many closures against the router's, and what a disruption can do to a trip's cost."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from route_checks import assert_detours_are_the_routers, assert_worse_is_never_cheaper
from small_models import random_model

seeds = st.integers(0, 10_000)
OPTIONS = [
    {},
    {"routing.scoring": "relative"},
    {"routing.cargo.container.max_hours": 40, "routing.unroutable": "off_network"},
]


@given(seeds, st.sampled_from(OPTIONS), st.booleans())
def test_mended_trees_give_the_routers_detours(seed, options, capacities):
    model = random_model(seed, options, junctions=20, loops=16, capacities=capacities)
    assert_detours_are_the_routers(model._built, seed)


@given(seeds, st.sampled_from(OPTIONS[::2]), st.booleans())
def test_closing_or_degrading_more_never_makes_a_trip_cheaper(seed, options, capacities):
    assert_worse_is_never_cheaper(random_model(seed, options, loops=9, capacities=capacities)._built, seed)


@given(seeds)
def test_a_trip_takes_the_cheapest_of_all_paths_within_its_limits(seed):
    rng = np.random.default_rng(seed)
    limits = {"max_hours": rng.uniform(5, 120), "min_reliability": rng.uniform(0.975, 0.995)}
    routing = {"cargo": {"container": limits}, "unroutable": "off_network"}
    model = random_model(2 * seed, {"routing": routing, "transport.rates.road.fee": 30}, junctions=2, loops=12)
    graph, nodes = model.transport.to_networkx(), model.transport.nodes
    start, *ends = nodes.itertuples()
    for end in ends:
        hops = [[graph.edges[hop] for hop in path] for path in nx.all_simple_edge_paths(graph, start.id, end.id)]
        costs = [
            sum(hop["cost"] for hop in path)
            for path in hops
            if sum(hop["hours"] for hop in path) <= limits["max_hours"]
            and np.prod([hop["reliability"] for hop in path]) >= limits["min_reliability"]
        ]
        route = model.route((start.lon, start.lat), (end.lon, end.lat), prefer={"cost": 1})
        assert route.cost == (pytest.approx(min(costs)) if costs else None)
