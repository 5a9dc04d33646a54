import csv
import re

import igraph
import networkx as nx
from small_models import random_model
from stored_models import AWKWARD, KHMER, copy_of_store, source_model


def test_graphml_holds_the_same_graphs(tmp_path):
    model = random_model(1)
    model.export(tmp_path)
    for name, graph, keys in ("transport", model.transport, ["id", "cost"]), ("suppliers", model.suppliers, ["value"]):
        read = nx.read_graphml(tmp_path / f"{name}.graphml", force_multigraph=True)
        ours, theirs = (
            sorted((a, b, *(data[key] for key in keys)) for a, b, data in each.edges(data=True))
            for each in (graph.to_networkx(), read)
        )
        assert ours == theirs
        assert dict(read.nodes(data="lon")) == dict(graph.to_networkx().nodes(data="lon"))


def test_names_survive_graphml(cli, tmp_path):
    outcome = cli("export", copy_of_store(tmp_path), "--out", tmp_path / "out")
    assert "1 control characters in `source_to`" in outcome.err
    assert (KHMER, AWKWARD) in nx.read_graphml(tmp_path / "out" / "suppliers.graphml").edges()
    roads = nx.read_graphml(tmp_path / "out" / "transport.graphml")
    by_id = {data["id"]: data for _, _, data in roads.edges(data=True)}
    assert (by_id["roads:AB2"]["name"], by_id["roads:AB2"]["source_to"]) == (AWKWARD, "two\nlines\ufffd")
    assert (by_id["roads:AB"]["bridge"], "capacity" in by_id["roads:AB"]) == (True, False)
    assert igraph.Graph.Read_GraphML(str(tmp_path / "out" / "transport.graphml")).ecount() == 5


def test_neo4j_files_form_a_whole_graph(cli, tmp_path):
    out = tmp_path / "out"
    files = cli("export", copy_of_store(tmp_path), "--format", "neo4j", "--out", out, "--json").json["files"]
    listed = re.findall(r"--(nodes|relationships)=(\w+)=(.+)", (out / "import.args").read_text())
    assert len(listed) == len(files) - 1
    nodes, relationships = {}, {}
    for kind, name, file in listed:
        with (out / file).open(encoding="utf-8", newline="") as stream:
            header, *rows = csv.reader(stream)
        ends = 1 if kind == "nodes" else 2
        assert all(re.fullmatch(r"[^:]+:(string|double|long|boolean|int\[\])", cell) for cell in header[ends:])
        if kind == "nodes":
            assert header[0] == f":ID({name})"
            nodes[name] = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
        else:
            start, end = re.fullmatch(r":START_ID\((\w+)\):END_ID\((\w+)\)", header[0] + header[1]).groups()
            assert all(row[0] in nodes[start] and row[1] in nodes[end] for row in rows)
            relationships.setdefault(name, []).extend(rows)
    assert len(relationships["SUPPLIES"]) == len(source_model().suppliers.trade)
    assert (list(nodes["Run"]), nodes["Segment"]["roads:AB"]["name:string"]) == ([AWKWARD], KHMER)
    assert sorted(route["segments:int[]"] for route in nodes["Route"].values() if route["km:double"] != "0") == [
        "0",
        "2",
    ]


def test_an_unknown_format(cli, tmp_path):
    outcome = cli("export", tmp_path, "--out", tmp_path, "--format", "neo")
    assert (outcome.code, "Did you mean 'neo4j'" in outcome.err) == (2, True)
