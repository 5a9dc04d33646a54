"""Folders and parameter files as DisruptSC 2 reads them."""

import re
import shutil
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
import yaml
from economies import assert_same, weights
from pytest import approx
from shapely import LineString

import graphsim as gs
from graphsim.disruptions.running_ids import running_ids
from graphsim.disruptions.targets import targets
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.loaders.model import load_inputs
from graphsim.loaders.overrides import parse_overrides
from graphsim.loaders.scenario import read_scenario
from graphsim.settings.scenario import DEFAULT_STOCK_DAYS

MODEL = Path(__file__).parents[1] / "fixtures" / "economy" / "model"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(MODEL, tmp_path / "model")


def edit(path, change):
    change(gpd.read_file(path)).to_file(path)


def parameters(folder, **keys):
    (folder / "p.yaml").write_text(yaml.safe_dump({"time_resolution": "week", **keys}))
    return folder / "p.yaml"


def event(attribute, values, **keys):
    return {"type": "transport_disruption", "attribute": attribute, "values": values, **keys}


def closed(folder, *events, **keys):
    model, scenario = gs.load_case(folder, parameters(folder, disruptions=list(events), **keys))
    built = model._built
    rows = [targets("edges", hit, built.transport, built.suppliers, "", Findings()) for hit in scenario.disruptions]
    return [name for picked in rows for name in sorted(built.transport.edges["id"].iloc[picked])]


def test_a_tag_of_disruption_is_matched_as_a_substring(folder):
    tags = ["flood10", "flood10,flood100", None, "flood100", "slide"]
    edit(folder / "Transport/roads_edges.geojson", lambda roads: roads.assign(disruption=tags))
    assert closed(folder, event("disruption", ["flood10"])) == ["roads:0", "roads:1", "roads:3"]
    with pytest.raises(InputError, match="nothing has the disruption 'quake'"):
        closed(folder, event("disruption", ["flood10", "quake"]))


def test_ids_run_on_in_the_order_of_the_modes(folder):
    assert closed(folder, *(event("id", [at]) for at in (4, 5, 6))) == ["roads:4", "maritime:0", "multimodal:0"]
    assert closed(folder, event("id", [1]), transport_modes=["maritime", "railways", "roads"]) == ["roads:0"]
    assert closed(folder, event("id", ["maritime:0", 2])) == ["maritime:0", "roads:2"]
    with pytest.raises(InputError, match=r"no edge has the id 7. They run from 0 to 6"):
        closed(folder, event("id", [7]))
    assert running_ids(["a:0", "a:4", "b:5", "c:0"], ["a", "b", "c"]) == {
        "0": "a:0",
        "4": "a:4",
        "5": "b:5",
        "6": "c:0",
    }


def test_a_line_of_no_length_keeps_its_number(folder):
    def with_a_point(roads):
        point = roads[:1].assign(id=5, geometry=LineString([roads.geometry[0].coords[0]] * 2))
        return pd.concat([roads, point])

    edit(folder / "Transport/roads_edges.geojson", with_a_point)
    assert closed(folder, event("id", [6])) == ["maritime:0"]


def test_a_share_of_capacity_under_either_name(folder):
    for key in "capacity_reduction", "fraction_capacity_lost":
        scenario, _ = read_scenario(parameters(folder, disruptions=[event("id", [1], **{key: 0.1})]))
        assert scenario.disruptions[0].capacity == approx(0.9)


def test_the_initial_state_is_not_disrupted(folder):
    def loss(kind):
        file = parameters(folder, simulation_type=kind, t_final=8, seed=7, disruptions=[event("id", [1])])
        model, scenario = gs.load_case(folder, file)
        assert model._built.settings.seed == 7
        return model.run(scenario).summary["total_loss"]

    assert loss("initial_state") == 0 < loss("disruption")


def test_logistics_set_speeds_rates_borders_and_transfers(folder):
    edit(
        folder / "Transport/roads_edges.geojson", lambda roads: roads.assign(special=[None, "border", None, None, None])
    )
    edit(folder / "Transport/multimodal_edges.geojson", lambda port: port.assign(multimodes="roads-maritime"))
    assert gs.read_network(folder).edges.set_index("id").loc["roads:1", "cost"] == approx(1 + 30 + 0.49 * 3.5)
    logistics = {
        "speeds": {"roads": {"paved": 25, "unpaved": 10}, "maritime": 20},
        "basic_cost": {"roads": 0.05},
        "cost_of_time": 0.1,
        "border_crossing_fees": {"roads": 7},
        "border_crossing_times": {"roads": 2},
        "dwell_times": {"maritime-roads": 5, "roads-railways": 9},
        "loading_fees": {"roads-maritime": 1},
    }
    edges = gs.load_case(folder, parameters(folder, logistics=logistics))[0].transport.edges.set_index("id")
    assert edges.loc["roads:1", ["hours", "cost"]].tolist() == approx([4 + 2, 5 + 7 + 0.6])
    assert edges.loc[["roads:3", "maritime:0"], "hours"].tolist() == approx([8, 50])
    assert edges.loc["multimodal:0", ["hours", "cost"]].tolist() == approx([5.02, 0.01 + 1 + 0.502])


def test_stocks_are_merged_into_the_defaults_or_held_by_the_buyer(folder):
    def behaviour(**stocks):
        return read_scenario(parameters(folder, inventory_duration_targets=stocks))[0].behaviour

    days = {"default": 14, "utility": 0, "transport": 0, "agriculture": 8, "service": 53}
    assert behaviour(values={"default": 21, "services": 60}).stock_days == days
    by_buyer = behaviour(definition="per_buying_sector", unit="week", values={"BAK": 3})
    assert (by_buyer.holder_stock_days, by_buyer.stock_days) == ({"default": 23, "BAK": 14}, {"default": 23})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"capacity_constraint": True}, "cannot follow 'capacity_constraint'"),
        ({"with_transport": False, "flow_coverage": 0.9}, "(?s)'flow_coverage'.*'with_transport'"),
        ({"inventory_restoration_time": 4}, "behaviour.restock_days"),
        ({"utilisation_rate": 1}, "Did you mean 'utilization_rate'"),
        ({"simulation_type": "criticality"}, "graphsim criticality"),
        ({"logistics": {"speeds": {"roads": {"attribute": "class", "primary": 60}}}}, "paved and unpaved only"),
        ({"logistics": {"switching_costs": {"modal_switch": 0.2}}}, "'logistics.switching_costs'"),
        ({"logistics": {"speeds": {"road": 50}}}, "Did you mean 'roads'"),
        ({"filepaths": {"transaction_table": "t.csv"}}, "'filepaths.transaction_table'"),
        ({"filepaths": {"firms_spatial": "nowhere.geojson"}}, "no such file"),
        ({"disruptions": [event("id", [1], recovery_shape="linear")]}, "'disruptions.0.recovery_shape'"),
        ({"disruptions": [event("id", [1], capacity_reduction=1, fraction_capacity_lost=0.1)]}, "Give one"),
    ],
)
def test_what_cannot_be_followed_is_refused(folder, keys, message):
    with pytest.raises(InputError, match=message):
        gs.load_case(folder, parameters(folder, **keys))


def test_keys_that_ask_for_what_is_done_anyway(folder):
    same = {
        "capacity_constraint": "off",
        "with_transport": True,
        "cutoff_sector_output": {"type": "absolute", "value": 0},
    }
    assert read_scenario(parameters(folder, **same)) == read_scenario(parameters(folder))


def test_other_files_by_filepaths_also_for_a_store(folder, cli):
    (folder / "Economic/mrio.csv").rename(folder / "Economic/2020.csv")
    (folder / "Transport").rename(folder / "Lines")
    paths = {"mrio": "Economic/2020.csv", "transport_folder": "Lines"}
    file = parameters(folder, filepaths=paths | {"firm_table": None}, t_final=2)
    assert_same(load_inputs(folder, read_scenario(file)[1]).economy, load_inputs(MODEL).economy)
    assert cli("build", folder, "--set", f"filepaths={paths}", "--out", folder / "store").code == 0
    assert gs.load_case(folder / "store", file)[1].steps == 2
    with pytest.raises(InputError, match="already built"):
        gs.load_case(folder / "store", parameters(folder, filepaths={"mrio": "Economic/2021.csv"}))


def test_a_parquet_table_and_extra_layers(folder):
    table = folder / "Economic/mrio.csv"
    pd.read_csv(table, header=[0, 1], index_col=[0, 1]).to_parquet(table.with_suffix(".parquet"))
    table.unlink()
    for name in "roads", "maritime", "multimodal":
        lines = gpd.read_file(folder / f"Transport/{name}_edges.geojson")
        lines.to_file(folder / "Transport/transport.gpkg", layer=name)
    lines.to_file(folder / "Transport/transport.gpkg", layer="roads_old")
    inputs = load_inputs(folder)
    assert_same(inputs.economy, load_inputs(MODEL).economy)
    assert [layer.name for layer in inputs.settings.transport.layers] == ["roads", "maritime", "multimodal"]


def test_firms_by_region_sector_and_importance(folder):
    region = gpd.read_file(folder / "Spatial/households.geojson")["region"][0]
    columns = {"id": ["x", "y"], "region_sector": f"{region}_MIL", "value_added": [1, 1], "importance": [3, 1]}
    edit(folder / "Spatial/firms.geojson", lambda firms: firms[["geometry"]][:2].assign(**columns))
    economy = load_inputs(folder).economy
    mills = economy.agents[economy.agents["sector"] == "MIL"]
    assert mills[["id", "region", "weight"]].to_numpy().tolist() == [["x", region, 3], ["y", region, 1]]


def test_no_population_and_no_firms(folder):
    (folder / "Spatial/firms.geojson").unlink()
    edit(folder / "Spatial/households.geojson", lambda homes: homes.drop(columns="population"))
    economy = load_inputs(folder).economy
    assert (list(weights(economy, "household").values()), len(weights(economy))) == ([1, 1], 8)


def test_the_manuals_settings_give_disruptscs_own_losses(folder):
    page = (Path(__file__).parents[2] / "docs" / "disruptsc.md").read_text(encoding="utf-8")
    off = parse_overrides(
        [*re.findall(r"--set (behaviour\.\S+|economy\.pool\S+)", page), "behaviour.transit_time=false"]
    )
    cut = event("id", ["roads:1"], duration=8)
    stocks = {"values": dict.fromkeys(DEFAULT_STOCK_DAYS, 21)}
    file = parameters(folder, t_final=30, epsilon_stop_condition=0, inventory_duration_targets=stocks, events=[cut])
    model, scenario = gs.load_case(folder, file, off)
    expected = pd.read_csv(MODEL.parent / "cutoff.csv")["household_shortfall"]
    assert len(off) == 7
    assert model.run(scenario).timeseries["household_shortfall"].tolist() == approx(expected.tolist(), abs=1e-6)
