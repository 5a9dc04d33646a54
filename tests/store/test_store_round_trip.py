import json
import shutil
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from small_models import REFERENCE, random_model, write_flow_model
from stored_models import AWKWARD, CLOSURE, KHMER, copy_of_store, source_model

import graphsim as gs
from graphsim.store.folder import MANIFEST, file_hash

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "store" / "format_1"


@pytest.fixture
def store(tmp_path):
    return copy_of_store(tmp_path)


def tables(folder):
    return {
        path.name: path.read_bytes() for path in folder.iterdir() if path.suffix in (".csv", ".parquet", ".geojson")
    }


def test_a_run_from_a_store_is_the_same_byte_for_byte(tmp_path, monkeypatch):
    (tmp_path / "sources").mkdir()
    overrides = {"routing.cargo.dry_bulk.prefer.cost": 1}
    model = random_model(3, overrides, folder=tmp_path / "sources", capacities=True)
    blows = [
        gs.EdgeDisruption(where={"name": "N1"}, duration=3),
        gs.FirmDisruption(where={"sector": "MAN"}, duration=2),
    ]
    scenario = gs.Scenario(disruptions=blows, steps=12, markets={"spot_share": 0.5})
    model.run(scenario, out=tmp_path / "a", detail=True)
    model.save(tmp_path / "store")
    shutil.rmtree(tmp_path / "sources")
    with monkeypatch.context() as patch:
        patch.delattr("graphsim.routing.router.Router.routes")
        stored = gs.load((tmp_path / "store").rename(tmp_path / "moved"))
    stored.run(scenario, out=tmp_path / "b", detail=True)
    assert {Path(name).suffix for name in tables(tmp_path / "a")} == {".csv", ".parquet", ".geojson"}
    assert tables(tmp_path / "a") == tables(tmp_path / "b")
    for name in "run.json", "explanation.json":
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_every_table_comes_back_as_it_was(tmp_path):
    store = source_model().save(tmp_path)
    before, after = source_model(), gs.load(store)
    for graph, names in ("transport", ["edges", "nodes", "repairs"]), ("suppliers", ["products", "agents", "links"]):
        for name in names:
            given, stored = (getattr(getattr(model._built, graph), name) for model in (before, after))
            given = given.assign(file="firms.csv") if name == "agents" else given  # Without its folders.
            pd.testing.assert_frame_equal(given, stored, check_exact=True)
    assert {KHMER, AWKWARD, "NA"} < set(after.suppliers.firms["id"])
    assert (after.findings, after._built.fingerprint) == (before.findings, before._built.fingerprint)
    assert after._built.settings.model_dump(exclude_unset=True) == before._built.settings.model_dump(exclude_unset=True)
    assert gpd.read_parquet(next(store.glob("model-*/edges.parquet"))).crs == "EPSG:4326"


def test_flows_without_values_or_firms(tmp_path):
    write_flow_model(tmp_path)
    model = gs.load(gs.load(tmp_path).save(tmp_path / "store"))
    found = model.query("MATCH (:Source)-[s:SUPPLIES]->(:Household) RETURN s.tons AS tons, s.value AS value")
    assert found.to_dict("records") == [{"tons": 520, "value": None}]
    assert model.depends(edge="roads:AB")["tons"].tolist() == [520]


def test_every_command_takes_a_store(cli, tmp_path):
    source, store = REFERENCE / "model", tmp_path / "store"
    assert cli("build", source, "--out", store, "--json").json["counts"]["links"] == 20
    route = ["--from", "0,0", "--to", "2,0", "--set", "routing.prefer.time=1"]
    for command, *options in ["validate", REFERENCE / "cutoff.yaml"], ["route", *route]:
        assert cli(command, store, *options, "--json").json == cli(command, source, *options, "--json").json
    for command in "network", "criticality":
        for model in source, store:
            assert cli(command, model, "--out", tmp_path / command / model.name).code == 0
        assert tables(tmp_path / command / "store") == tables(tmp_path / command / "model")
    # A DisruptSC parameter file repeats what the store was built with.
    assert (
        gs.load(store, {"transport_modes": ["roads", "maritime"], "economy.money_unit": 1e6}).suppliers.money_unit
        == 1e6
    )
    with pytest.raises(gs.InputError, match="already built"):
        gs.load(store, {"transport_modes": ["roads"]})


def test_the_model_s_keys_are_refused_on_a_store(cli, store, tmp_path):
    outcome = cli("run", store, "--out", tmp_path / "run", "--set", "seed=4")
    assert (outcome.code, "graphsim build MODEL --set seed=" in outcome.err) == (2, True)
    assert "holds no scenario" in cli("build", store, "--out", tmp_path / "other", "--set", "steps=3").err


@pytest.mark.parametrize("name", ["edges.parquet", "twigs.parquet", "model.json", MANIFEST])
@pytest.mark.parametrize("harm", ["cut", "flip", "remove"])
def test_damage_is_reported(store, name, harm):
    path = next(store.rglob(name))
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.unlink() if harm == "remove" else path.write_bytes(content[: -20 if harm == "cut" else None])
    with pytest.raises(gs.InputError, match=rf"damaged: .*{name}.*graphsim build"):
        gs.load(store)


def test_a_damaged_store_is_built_again_only_once_its_results_are_given_up(store):
    (store / MANIFEST).write_text("[]")
    with pytest.raises(gs.InputError, match="saved results that would be lost"):
        source_model().save(store)
    assert any(store.glob("result-*/outcomes.parquet"))
    rebuilt = gs.load(source_model().save(store, discard_results=True))
    assert rebuilt._built.fingerprint == source_model()._built.fingerprint


def edit_manifest(store, change):
    manifest = json.loads((store / MANIFEST).read_text())
    change(manifest)
    (store / MANIFEST).write_text(json.dumps(manifest))


def test_rows_that_do_not_exist_never_reach_the_engine(store):
    path = next(store.rglob("links.parquet"))
    pd.read_parquet(path).assign(lane=99).to_parquet(path)
    edit_manifest(store, lambda manifest: manifest["model"]["files"].update({path.name: file_hash(path)}))
    with pytest.raises(gs.InputError, match="refers to a row that does not exist"):
        gs.load(store)
    edit_manifest(store, lambda manifest: manifest["model"].update(folder="../elsewhere"))
    with pytest.raises(gs.InputError, match="cannot be read"):
        gs.load(store)


def test_a_later_format_is_neither_read_nor_replaced(cli, store):
    edit_manifest(store, lambda manifest: manifest.update(format=3, model="something new"))
    for command in ["query", store, "RETURN 1"], ["validate", store], ["build", REFERENCE / "model", "--out", store]:
        outcome = cli(*command)
        assert (outcome.code, "later version of graphsim" in outcome.out + outcome.err) == (2, True)


def test_other_people_s_files_are_safe(store, tmp_path):
    (store / "notes.txt").write_text("mine")
    for place, message in (tmp_path, "already holds store"), (store / "notes.txt", "is a file"):
        with pytest.raises(gs.InputError, match=message):
            source_model().save(place)
    source_model().save(store)
    kinds = sorted(path.name.partition("-")[0] for path in store.glob("[!.]*"))
    assert kinds == ["graph", "graphsim", "model", "notes.txt", "result"]


def test_results_of_another_model_are_given_up_only_on_request(store):
    built, earlier = source_model()._built, gs.load(store)
    other = gs.Model(replace(built, settings=built.settings.model_copy(update={"seed": 1})))
    with pytest.raises(gs.InputError, match=r"O'Neil.*--discard-results"):
        other.save(store)
    assert gs.load(other.save(store, discard_results=True))._built.settings.seed == 1
    assert not list(store.glob("result-*"))
    for use in lambda: earlier.run(CLOSURE, save_as="stale"), lambda: earlier.query("RETURN 1"):
        with pytest.raises(gs.InputError, match="Load it again"):
            use()


def test_a_store_of_format_1_opens(tmp_path):
    """Never write this fixture again: it stands for the stores that users already have."""
    model = gs.load(shutil.copytree(FORMAT_1, tmp_path / "store"))
    assert model.transport.edges["name"].tolist() == [KHMER, AWKWARD, ""]
    flows = model.run(CLOSURE).flows(1)
    assert flows[["baseline_tons", "tons"]].to_numpy().tolist() == [[10, 0], [0, 10], [20, 0]]
    saved = model.query(
        "MATCH (:Segment {id: 'roads:BC'})-[a:IN_RUN]->(run), (:Segment {id: 'roads:BC'})-[b:IN_RANKING]->(ranking) "
        "RETURN run.id, a.status, ranking.id, b.rank"
    )
    assert saved.to_numpy().tolist() == [["closure", "closed", "roads", 1]]
    model.save(tmp_path / "store")
    assert len(gs.load(tmp_path / "store").query("MATCH (r:Run) RETURN r.id")) == 1


def test_a_store_and_a_checkpoint_of_format_2_open(tmp_path):
    """Never write these fixtures again. The model has connectors, kinds of shipper and pools."""
    fixtures, loss = FORMAT_1.parents[1], pytest.approx(1.7343693536492677, rel=1e-9)
    model = gs.load(shutil.copytree(FORMAT_1.with_name("format_2"), tmp_path / "store"))
    assert model.query("MATCH (r:Run) RETURN r.total_loss AS loss")["loss"].tolist() == [loss]
    shutil.copytree(fixtures / "checkpoint_2", tmp_path / "out" / "checkpoints")
    scenario = fixtures / "checkpoint_1_from_files" / "scenario.yaml"
    simulation = gs.Simulation(model, scenario, out=tmp_path / "out", resume=True)
    assert simulation.state.step == 8
    assert simulation.run().summary["total_loss"] == loss
