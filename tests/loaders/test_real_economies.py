"""Other people's tables and places, read as they are."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import pytest
import yaml
from economies import load, said, sales, weights

import graphsim as gs
from graphsim.loaders.model import load_inputs

CLOSED_A10 = {"steps": 4, "disruptions": [{"type": "edges", "where": {"name": "A 10"}, "duration": 2}]}


def belgium(folder, shared_data, **economy):
    """A model on Belgium's three networks. Paths are relative to the shared data."""
    for table in economy.values():
        table["path"] = str(shared_data / table["path"])
    modes = {"road": "road", "rail": "rail", "iww": "waterway"}
    layers = [
        {"path": str(shared_data / f"belgium/{name}_polylines.shp"), "mode": mode} for name, mode in modes.items()
    ]
    transport = {"layers": layers, "terminals": {"path": str(shared_data / "belgium/terminals.shp")}}
    economy |= {"countries": "off_network"} if "io_table" in economy else {}
    (folder / "model.yaml").write_text(yaml.safe_dump({"transport": transport, "economy": economy}))
    return gs.load(folder)


def assert_flat(model):
    series = model.run({"steps": 20, "stop_when_settled": False}).timeseries
    assert len(series) == 21
    np.testing.assert_allclose(series["production"], series["production"].iloc[0], rtol=1e-9)
    assert series[["household_shortfall", "export_shortfall"]].max().max() <= 1e-9 * series["production"].iloc[0]
    return series["production"].iloc[0] * 52


def test_belgium_from_its_table_and_towns(tmp_path, shared_data):
    io_table = {"path": "belgium/BEL2020ttl.csv", "format": "oecd"}
    model = belgium(tmp_path, shared_data, io_table=io_table, places={"path": "belgium/places.csv", "merge_to": 40})
    result = model.run(CLOSED_A10)
    assert result.summary["extra_freight"] > 0

    table = pd.read_csv(shared_data / "belgium/BEL2020ttl.csv", index_col=0)
    stated = table.loc["OUTPUT"][:50]
    row_sums = table[:50].sum(axis=1).set_axis(stated.index)
    firms = result.firms.groupby("sector")["baseline_production"].sum() * 52 / result.summary["steps"]
    output = firms.reindex(stated.index, fill_value=0)
    assert "D05 (by 0.6)" in "".join(map(str, model.findings))
    np.testing.assert_allclose(output, row_sums + 0.6 * (stated.index == "D05"), atol=1e-6)
    np.testing.assert_allclose(output, stated, atol=1)  # The published cells are rounded to 0.1.


def test_belgium_from_its_freight_flows(tmp_path, shared_data):
    flows = {"path": "belgium/od_road.dbf", "columns": {"origin": "ORG", "destination": "DST", "tons": "QTY"}}
    model = belgium(
        tmp_path, shared_data, flows=flows, places={"path": "belgium/centroids.shp", "columns": {"id": "num"}}
    )
    assert model.suppliers.trade["tons"].sum() == pytest.approx(24_643_073, abs=1e-3)
    assert model.run(CLOSED_A10).summary["extra_freight"] > 0


@pytest.mark.parametrize("name", ["od_rail", "od_iww"])
def test_belgian_rail_and_waterway_flows(tmp_path, shared_data, name):
    path = shared_data / f"belgium/{name}.dbf"
    flows = {"path": path, "columns": {"origin": "ORG", "destination": "DST", "tons": "QTY", "sector": "GRP"}}
    places = {"path": shared_data / "belgium/centroids.shp", "columns": {"id": "num"}}
    economy, _ = load(tmp_path, flows=flows, places=places)
    assert economy.links["value"].sum() == pyogrio.read_dataframe(path)["QTY"].sum()


def test_the_wiod_table_is_flat(tmp_path, shared_data):
    io_table = {"path": "tables/USA_NIOT_nov16.xlsx", "format": "wiod", "year": 2000}
    model = belgium(tmp_path, shared_data, io_table=io_table, places={"path": "belgium/places.csv", "merge_to": 5})
    assert_flat(model)
    farms = model.run({"steps": 1, "step": "year"}).firms.query("sector == 'A01'")
    assert farms["baseline_production"].sum() == pytest.approx(204_315)


def test_the_inter_country_table_with_one_region_at_home_is_flat(tmp_path, shared_data):
    io_table = {"path": "tables/icio_2014_cut.csv", "format": "oecd", "home": "FRA"}
    model = belgium(tmp_path, shared_data, io_table=io_table, places={"path": "belgium/places.csv", "merge_to": 5})
    table = pd.read_csv(shared_data / "tables/icio_2014_cut.csv", index_col=0)
    stated = table.filter(regex="^FRA_", axis=0).filter(regex="^OUT").to_numpy().sum()
    assert assert_flat(model) == pytest.approx(stated, rel=1e-5)
    assert len(model.suppliers.countries) == 7


def test_testkistan_is_flat(shared_data):
    assert assert_flat(gs.load(shared_data / "testkistan", {"economy.money_unit": 1})) == pytest.approx(2_780_000)
    economy = load_inputs(shared_data / "testkistan").economy
    assert weights(economy)["firm_MANUF_1"] == 800_000
    assert sales(economy)["FOREIGN:imports", "FOREIGN"] == 15_000
    assert sales(economy)["MANUF", "TESTKISTAN"] == 850_000


def test_census_villages_and_districts_keep_their_people(tmp_path, shared_data):
    def people(name, **keys):
        places = {"path": shared_data / f"tables/census_2008_{name}.zip", "columns": {"population": "TOTPOP"}, **keys}
        tables = {"io_table": "mrio.csv", "sectors": "sector_table.csv"}
        tables = {key: shared_data / "cambodia/Economic" / file for key, file in tables.items()}
        economy, findings = load(tmp_path, **tables, places=places)
        return list(weights(economy, "household").values()), said(findings, "repair")

    (districts, _), (villages, repairs) = people("districts"), people("villages", merge_to=100)
    assert (len(districts), sum(districts)) == (193, 13_395_682)
    assert 90 <= len(villages) <= 100
    assert sum(villages) == 13_371_789
    assert "14,073 places were merged" in repairs


def test_a_disruptsc_folder_runs_with_its_own_parameter_file(tmp_path, cli):
    script = Path(__file__).parents[2] / "scripts/make_country.py"
    subprocess.run([sys.executable, script, "small", "--out", tmp_path], check=True, capture_output=True)
    outcome = cli(
        "run", tmp_path / "small", tmp_path / "small/user_defined_small.yaml", "--out", tmp_path / "o", "--json"
    )
    assert outcome.json["steps"] == 6
    assert "no effect here: export_files, criticality." in outcome.err
