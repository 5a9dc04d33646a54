"""Models with no `transport`."""

import json
from pathlib import Path

import pandas as pd
import pytest
import yaml
from economies import TABLE
from small_models import REFERENCE

import graphsim as gs

FIRMS = pd.DataFrame({"id": ["farm", "mill", "shop"], "sector": ["grain", "flour", "bread"], "output": [52, 104, 208]})
SALES = pd.DataFrame({"supplier": ["farm", "mill"], "buyer": ["mill", "shop"], "value": [52, 104]})
CHAIN = {"economy": {"firms": FIRMS, "transactions": SALES}}
HALT = {"steps": 30, "disruptions": [{"type": "firms", "where": {"id": "farm"}, "capacity": 0, "duration": 20}]}


@pytest.fixture(scope="module")
def model():
    return gs.load(CHAIN)


def test_it_loses_what_the_same_firms_lose_at_one_spot_of_a_network(model):
    sectors = pd.DataFrame({"sector": FIRMS["sector"], "type": "goods", "usd_per_ton": 100})
    roads = {"layers": [{"path": REFERENCE / "model/Transport/roads_edges.geojson"}]}
    spot = gs.read_network(roads["layers"][0]["path"]).nodes.iloc[0]
    firms = FIRMS.assign(lon=spot["lon"], lat=spot["lat"])
    located = gs.load({"transport": roads, "economy": CHAIN["economy"] | {"firms": firms, "sectors": sectors}})
    for scenario in HALT, {"disruptions": [{"type": "firms", "stock_destroyed": 1}]}:
        loss = located.run(scenario).summary["total_loss"]
        assert model.run(scenario).summary["total_loss"] == pytest.approx(loss) != 0
    assert model.findings == ()
    assert model.suppliers.trade["tons"].sum() == 0


def test_a_table_alone_is_a_model(tmp_path):
    (tmp_path / "table.csv").write_text(TABLE)
    model = gs.load({"economy": {"io_table": {"path": tmp_path / "table.csv", "format": "table"}}})
    assert model.suppliers.firms.set_index("id")["output"].to_dict() == {"HOME:AGR": 100, "HOME:MAN": 200}
    assert model.findings == ()
    assert model.run({"steps": 3}).summary["total_loss"] == 0
    assert model.ensemble({"disruptions": [{"type": "firms", "duration": 1}]}, draws=2, jobs=1).summary["runs"] == 2


def test_places_need_no_coordinates(tmp_path):
    (tmp_path / "table.csv").write_text(TABLE)
    places = pd.DataFrame({"name": ["North", "South"], "population": [3, 1]})
    model = gs.load({"economy": {"io_table": {"path": tmp_path / "table.csv", "format": "table"}, "places": places}})
    assert model.suppliers.firms["output"].tolist() == pytest.approx([75, 150, 25, 50])


def test_figures_too_large_for_millions_are_dollars():
    economy = {"firms": FIRMS.assign(output=FIRMS["output"] * 1e7), "transactions": SALES}
    assert gs.load({"economy": economy}).suppliers.money_unit == 1
    with pytest.raises(gs.InputError, match="money_unit"):
        gs.load({"economy": economy | {"money_unit": 1e6}})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "Give `transport`, `economy`, or both"),
        (CHAIN | {"transport": {"snap_m": 5}}, "at least one layer"),
        (CHAIN | {"routing": {"prefer": {"time": 1}}}, "no effect without `transport`"),
        ({"economy": {"flows": SALES, "places": FIRMS}}, "needs a network"),
    ],
)
def test_what_needs_a_network_is_refused(keys, message):
    with pytest.raises(gs.InputError, match=message):
        gs.load(keys)


def test_maps_and_routes_need_geography(model):
    for attempt in lambda: model.hazard(gs.demo_folder() / "flood.geojson"), lambda: model.route((0, 0), (1, 1)):
        with pytest.raises(gs.InputError, match="no `transport`"):
            attempt()


def test_values_per_ton_for_some_goods_only():
    table = pd.DataFrame([[0, 5, 5], [0, 0, 20], [1, 1, 0]], ["A01", "C10", "imports"], ["A01", "C10", "households"])
    assert gs.load({"economy": {"io_table": {"path": table, "format": "table", "isic": True}}}).findings == ()


def test_every_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FIRMS.to_csv("firms.csv", index=False)
    SALES.to_csv("sales.csv", index=False)
    Path("model.yaml").write_text("economy: {firms: firms.csv, transactions: sales.csv}")
    Path("halt.yaml").write_text(yaml.safe_dump(HALT))
    Path("roads.yaml").write_text("disruptions: [{type: edges}]")
    for words in (
        "validate model.yaml halt.yaml",
        "run model.yaml halt.yaml --out run --detail --flows 1 --links --format gpkg",
        "criticality model.yaml --of firms --duration 20 --jobs 1 --out ranking",
        "criticality model.yaml --jobs 1 --out by_default",
        "export model.yaml --format graphml --out graphml",
        "export model.yaml --format neo4j --out neo4j",
        "build model.yaml --out store",
        "run store halt.yaml --out again",
    ):
        done = cli(*words.split())
        assert done.code == 0, (words, done.err)
    losses = [json.loads(Path(out, "summary.json").read_text())["total_loss"] for out in ("run", "again")]
    assert losses[0] == losses[1] > 0
    assert "farm" in Path("ranking/report.html").read_text("utf-8")
    assert cli("query", "store", "MATCH (f:Firm) RETURN count(f) AS n", "--json").code == 0
    for words in (
        "run model.yaml roads.yaml --out x",
        "network model.yaml --out x",
        "criticality model.yaml --of edges --out x",
    ):
        done = cli(*words.split())
        assert (done.code, "`transport`" in done.err) == (2, True), (words, done.err)
