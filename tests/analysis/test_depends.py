import json
from collections import Counter
from functools import cache

import networkx as nx
import pytest
from corridor import PLAIN
from hypothesis import given
from hypothesis import strategies as st
from small_models import REFERENCE, paper_model, random_model

import graphsim as gs


@cache
def economy(seed):
    """A model, and its supplier graph with each link's edges and nodes, which are found by routing it alone."""
    model = random_model(seed, {"economy.suppliers_per_input": 1 + seed % 3, "routing": PLAIN}, towns=8)
    graph, roads = model.suppliers.to_networkx(), model.transport.to_networkx()
    agents = model._built.suppliers.agents
    node = dict(zip(agents["id"], model.transport.nodes["id"].to_numpy()[agents["node"]], strict=True))
    for seller, buyer, link in graph.edges(data=True):
        link["node"] = nx.shortest_path(roads, node[seller], node[buyer], weight="cost") if link["tons"] else []
        link["edge"] = [
            min(roads[a][b].values(), key=lambda e: e["cost"])["id"] for a, b in nx.utils.pairwise(link["node"])
        ]
    return model, graph


def traversal(graph, first, subject, tiers):
    """The tier of each agent, and its trade with the tier before it. `first` lists the first tier's links."""
    onward = nx.DiGraph((a, b) for a, b in graph.edges() if graph.nodes[a]["kind"] == "firm" and b != subject)
    onward.add_node("start")
    onward.add_edges_from(("start", far) for _, far, _ in first if far != subject)
    tier = nx.single_source_shortest_path_length(onward, "start", tiers)
    del tier["start"]
    value = Counter()
    for _, far, link in first:
        value[far] += link["value"]
    for near, far, link in graph.edges(data=True):
        if graph.nodes[near]["kind"] == "firm" and tier.get(far) == tier.get(near, -9) + 1:
            value[far] += link["value"]
    return tier, {agent: value[agent] for agent in tier}


@given(
    st.integers(0, 3), st.sampled_from(["edge", "node", "firm"]), st.integers(0, 99), st.integers(1, 4), st.booleans()
)
def test_it_equals_a_traversal_in_networkx(seed, subject, number, tiers, upstream):
    model, graph = economy(seed)
    graph = graph.reverse() if upstream else graph
    ids = {"edge": model.transport.edges, "node": model.transport.nodes, "firm": model.suppliers.firms}[subject]["id"]
    name = ids.iloc[number % len(ids)]
    first = [(a, b, link) for a, b, link in graph.edges(data=True) if name in link.get(subject, [a])]
    tier, value = traversal(graph, first, name, tiers)

    table = model.depends(**{subject: name}, tiers=tiers, upstream=upstream).set_index("id")
    agents, roads = table[table["kind"] != "edge"], table[table["kind"] == "edge"]
    assert agents["tier"].to_dict() == tier
    assert agents["value"].to_dict() == pytest.approx(value)
    used = {}
    if upstream and subject == "firm":
        buyers = {name: 0} | {agent: k for agent, k in tier.items() if graph.nodes[agent]["kind"] == "firm"}
        for buyer, _, link in graph.edges(data=True):
            for edge in link["edge"] if buyers.get(buyer, tiers) < tiers else ():
                used[edge] = min(used.get(edge, tiers), buyers[buyer] + 1)
    assert roads["tier"].to_dict() == used


@pytest.fixture(scope="module")
def model():
    firms = {"far": ("A", "ORE", 30), "near": ("B", "ORE", 10), "fuel": ("A", "OIL", 20)}
    firms |= {"mill": ("B", "BAR", 100), "shop": ("C", "POT", 200), "bank": ("A", "S", 50)}
    sales = [
        ("far", "mill", 30),
        ("near", "mill", 10),
        ("fuel", "mill", 20),
        ("mill", "shop", 50),
        ("bank", "shop", 50),
    ]
    return paper_model({"AB": {}, "BC": {}, "CD": {}}, firms, sales)


def test_figures_downstream(model):
    table = model.depends(edge="roads:AB").set_index("id")
    figures = ["tier", "value", "tons", "share", "exposure", "input_share", "sole", "through"]
    assert table.loc["mill", figures].tolist() == pytest.approx([1, 2600, 2600, 5 / 6, 5 / 6, 1, True, "far"])
    # Half of what the shop buys is from the mill; the bank's service does not travel.
    assert table.loc["shop", figures].tolist() == pytest.approx([2, 2600, 2600, 0.5, 5 / 12, 1, True, "mill"])
    assert model.depends(firm="far", tiers=1)[["input_share", "sole"]].to_numpy().tolist() == [[0.75, False]]


def test_sole_suppliers_and_roads_upstream(model):
    table = model.depends(firm="shop", upstream=True)
    assert set(table[table["sole"]]["id"]) == {"mill", "bank", "fuel"}
    roads = table[table["kind"] == "edge"]
    assert roads[["id", "tier", "tons"]].to_numpy().tolist() == [["roads:BC", 1, 2600], ["roads:AB", 2, 2600]]
    assert set(roads.geom_type) == {"LineString"}


def test_a_town_stands_for_its_firms_and_households():
    table = gs.load(REFERENCE / "model").depends(place="2,0", upstream=True, tiers=1).set_index("id")
    # The bakery's 6,240 of flour, and three quarters of all households' 2,080.
    assert table.loc["1,0:MIL", "value"] == pytest.approx(6240 + 1560)
    assert table.loc["roads:1", "value"] == pytest.approx(6240 + 1560 + 1170)
    assert "2,0:SER" not in table.index


def test_an_unused_road_has_no_dependants(model):
    table = model.depends(edge="roads:CD")
    assert (len(table), list(table)) == (0, list(model.depends(edge="roads:AB")))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"edge": "roads:ab"}, "Did you mean 'roads:AB'"),
        ({}, "Give one of"),
        ({"edge": []}, "nothing"),
        ({"edge": "roads:AB", "firm": "mill"}, "Give one of"),
        ({"firm": "mill", "tiers": 0}, "1 or more"),
        ({"place": "Atlantis"}, "Atlantis"),
    ],
)
def test_bad_choices(model, keys, message):
    with pytest.raises(gs.InputError, match=message):
        model.depends(**keys)


def test_the_command(cli, tmp_path):
    rows = cli("depends", REFERENCE / "model", "--edge", "name=BC", "--json", "--out", tmp_path / "a.geojson").json
    assert (rows[0]["id"], rows[0]["value"]) == ("2,0:BAK", 6240)
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert [feature["properties"] for feature in features] == rows
    assert features[0]["geometry"]["coordinates"] == [2, 0]
    assert "roads:1" in cli("depends", REFERENCE / "model", "--firm", "2,0:BAK", "--upstream").out
    assert cli("depends", REFERENCE / "model").code == 2
