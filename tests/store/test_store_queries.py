import csv
import io
import json
import shutil

import numpy as np
import pytest
from stored_models import AWKWARD, CLOSURE, KHMER, copy_of_store, source_model

import graphsim as gs
from graphsim.store.folder import MANIFEST, file_hash


@pytest.fixture
def store(tmp_path):
    return copy_of_store(tmp_path)


def rows(model, cypher, **parameters):
    return model.query(cypher, **parameters).to_numpy().tolist()


def test_routes_tie_the_two_graphs_together():
    found = rows(
        source_model(),
        """MATCH (a:Firm)-[link:SUPPLIES]->(b:Firm)-[:LOCATED_AT]->(there), (r:Route), (s:Segment)-[:ENDS_AT]->(there)
        WHERE r.id = link.route AND s.number IN r.segments AND a.id IN $ids AND link.value > $least
        RETURN a.id, b.id, link.product, link.tons, link.share, s.id, s.name, s.tons ORDER BY s.id""",
        ids=np.array([KHMER, AWKWARD]),
        least=np.int64(1),
    )
    assert found == [
        [KHMER, AWKWARD, "ORE", 520, 1, "roads:AB", KHMER, 520],
        [AWKWARD, "shop", "BAR", 1040, 1, "roads:BC", "", 1040],
    ]


def test_one_way_roads_and_the_user_s_columns(store):
    found = rows(
        gs.load(store),
        "MATCH ()-[way:LEADS_TO]->(), (s:Segment) WHERE s.id = way.segment RETURN s.id, count(way), "
        "min(s.`No. of _lanes_`) = 2, min(s.source_Tons) ORDER BY s.id",
    )
    assert [row[:2] for row in found] == [["roads:AB", 2], ["roads:AB2", 1], ["roads:BC", 2]]
    assert found[0][2:] == [True, "=1+1"]


def test_a_saved_run_joins_the_structure(store):
    model, result = gs.load(store), source_model().run(CLOSURE)
    found = model.query(
        "MATCH (agent)-[r:IN_RUN]->(run:Run {id: $run}) "
        "RETURN agent.id AS id, r.production_loss AS made, r.total_loss AS lost, run.total_loss AS total",
        run=AWKWARD,
    ).set_index("id")
    assert found["made"].dropna().to_dict() == result.firms.set_index("id")["production_loss"].to_dict()
    assert found["lost"].sum() == pytest.approx(found["total"].iloc[0]) == result.summary["total_loss"] > 0


def test_saving_from_the_command_line_replaces_a_name(cli, store, tmp_path):
    options = ["--out", tmp_path / "out", "--save-as"]
    assert cli("run", store, "--out", tmp_path / "run", "--save-as", AWKWARD).code == 0
    ranked = cli("criticality", store, "--by", "layer", "--where", "oneway=false", *options, KHMER, "--json").json
    found = cli(
        "query",
        store,
        "MATCH (s)-[r:IN_RANKING]->(k:Ranking), (run:Run) "
        "RETURN s.id AS id, r.ranked_as, r.total_loss, k.id, run.total_loss ORDER BY id",
        "--json",
    ).json
    expected = ["roads", ranked[0]["total_loss"], KHMER, 0]
    assert [list(row.values()) for row in found] == [["roads:AB", *expected], ["roads:BC", *expected]]


def test_saving_is_refused_before_the_work(store, tmp_path):
    for model, name, message in (
        (source_model(), "a", "only be saved in a store"),
        (gs.load(store), " ", "needs a name"),
    ):
        with pytest.raises(gs.InputError, match=message):
            model.run(CLOSURE, out=tmp_path / "out", save_as=name)
    assert not (tmp_path / "out").exists()


def test_table_csv_and_json(cli, store, tmp_path):
    cypher = "RETURN $a AS a, $b AS b, $c AS c, sum(2) AS d, date('2020-01-02') AS e, '=1+1' AS f, log(0.0) AS g"
    arguments = ["query", store, cypher, "--param", f"a={AWKWARD}", "--param", "b=007", "--param", "c:=[1, 2]"]
    table = cli(*arguments, "--out", tmp_path / "rows.json").out
    assert AWKWARD in table and "1 row." in table
    expected = {"a": AWKWARD, "b": "007", "c": [1, 2], "d": 2, "e": "2020-01-02", "f": "=1+1", "g": None}
    assert json.loads((tmp_path / "rows.json").read_text()) == [expected]
    (row,) = csv.DictReader(io.StringIO(cli(*arguments, "--csv").out))
    assert [row[name] for name in "abcdf"] == [AWKWARD, "007", "[1, 2]", "2", "'=1+1"]


def test_a_query_changes_nothing(cli, store, tmp_path):
    victim = tmp_path / "victim.csv"
    victim.write_text("secret\n")
    before = {path: file_hash(path) for path in tmp_path.rglob("*") if path.is_file()}
    for cypher in (
        f"RETURN 1; COPY (RETURN 1) TO '{victim}'",
        f"/* */ LOAD FROM '{victim}' RETURN *",
        "MATCH (f:Firm) DETACH DELETE f",
        "CHECKPOINT",
    ):
        outcome = cli("query", store, cypher)
        assert (outcome.code, outcome.out, "may only read" in outcome.err) == (2, "", True)
    assert cli("query", store, "RETURN 'DELETE; LOAD FROM' AS a", "--json").json == [{"a": "DELETE; LOAD FROM"}]
    assert cli("query", store, "RETURN 1", "--out", victim).code == 2
    assert {path: file_hash(path) for path in tmp_path.rglob("*") if path.is_file()} == before


def test_limits_and_mistakes(store):
    model = gs.load(store)
    with pytest.raises(gs.LimitError, match=r"more than 0\.1 s"):
        model.query("UNWIND range(1, 90000) AS a UNWIND range(1, 90000) AS b RETURN sum(a * b % 7)", timeout=0.1)
    with pytest.raises(gs.LimitError, match="more than 128 MB"):
        model.query("RETURN size(range(1, 60000000))", memory_mb=128)
    with pytest.raises(gs.InputError, match="Cannot find property colour"):
        model.query("MATCH (f:Firm) RETURN f.colour")
    with pytest.raises(gs.InputError, match="must be text, a number"):
        model.query("RETURN $a", a=model)


@pytest.mark.parametrize("harm", ["missing", "damaged", "other version"])
def test_the_database_is_rebuilt_from_the_tables(cli, store, harm):
    (earlier,) = store.glob("graph-*")
    if harm == "missing":
        shutil.rmtree(earlier)
    elif harm == "damaged":
        (earlier / "graph.lbug").write_bytes((earlier / "graph.lbug").read_bytes()[:-4096] + b"\xff" * 4096)
    else:
        (store / MANIFEST).write_text((store / MANIFEST).read_text().replace("ladybug ", "ladybug 0."))
    outcome = cli("query", store, "MATCH (r:Run) RETURN r.id AS id", "--json")
    assert (outcome.json, "rebuilding" in outcome.err) == ([{"id": AWKWARD}], True)
    assert [folder != earlier for folder in store.glob("graph-*")] == [True]


def test_a_store_that_cannot_be_written_still_answers(cli, store):
    shutil.rmtree(next(store.glob("graph-*")))
    (store / ".graphsim-store.lock").mkdir()  # Unlike permissions, this also stops the superuser.
    outcome = cli("query", store, "MATCH (f:Firm) RETURN count(f) AS n", "--json")
    assert (outcome.json, "temporary graph database" in outcome.err) == ([{"n": 4}], True)


def test_source_files_are_no_store(cli, tmp_path):
    outcome = cli("query", tmp_path, "RETURN 1")
    assert (outcome.code, "graphsim build" in outcome.err) == (2, True)
