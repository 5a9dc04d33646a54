"""Ports in the Dominican Republic, and the modes of Belgium."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import yaml

import graphsim as gs

MODES = {"road": "road", "rail": "rail", "iww": "waterway"}


def test_dominican_ports_have_their_shares_and_stand_in_for_haina(shared_data):
    folder = shared_data / "dominican" / "economy"
    keys = {"economy.countries": None, "economy.gateways": "ports.csv", "economy.places.merge_to": 30}
    model = gs.load(folder, keys)
    stated = pd.read_csv(folder / "ports.csv", index_col="name").sort_index()
    tons = np.array([[gateway.import_tons, gateway.export_tons] for gateway in model._built.plan.gateways])
    np.testing.assert_allclose(tons / tons.sum(axis=0), stated[["import_share", "export_share"]], rtol=0.01)
    closure = {"disruptions": [{"type": "gateways", "where": {"name": "Haina"}, "duration": 4}]}
    waiting = gs.load(folder, keys | {"routing.gateway_switch.allowed": False})
    assert 0 < model.run(closure).summary["total_loss"] < waiting.run(closure).summary["total_loss"] / 5


def test_each_belgian_mode_carries_its_tons_wherever_antwerp_stands(shared_data, tmp_path):
    folder = shared_data / "belgium"
    columns = {"origin": "ORG", "destination": "DST", "tons": "QTY", "sector": "GRP"}
    layers = [{"path": str(folder / f"{name}_polylines.shp"), "mode": mode} for name, mode in MODES.items()]
    flows = [{"path": str(folder / f"od_{name}.dbf"), "mode": mode, "columns": columns} for name, mode in MODES.items()]
    transport = {"layers": layers, "terminals": {"path": str(folder / "terminals.shp")}}
    settings = {"transport": transport, "economy": {"flows": flows, "places": "places.csv"}}
    (tmp_path / "model.yaml").write_text(yaml.safe_dump(settings))
    zones, shares = gpd.read_file(folder / "centroids.shp"), []
    for east in 0, 0.0143:
        lon = zones.geometry.x + east * (zones["nuts_id"] == "BE21")
        pd.DataFrame({"id": zones["num"], "lon": lon, "lat": zones.geometry.y}).to_csv(
            tmp_path / "places.csv", index=False
        )
        built = gs.load(tmp_path)._built
        edges = built.transport.edges
        stated = np.array([profile.main_mode for profile in built.plan.profiles])[built.lanes.trips.profile]
        for name, mode in MODES.items():
            on_mode = built.lanes.least((edges["mode"] != mode).to_numpy(float)) == 0
            carried = built.lane_tons[on_mode & ((stated == mode) | (mode != "road"))].sum()
            assert carried == pytest.approx(gpd.read_file(folder / f"od_{name}.dbf")["QTY"].sum())
        ton_km = (edges["km"] * built.lanes.loads(built.lane_tons, len(edges))).groupby(edges["mode"]).sum()
        shares.append(ton_km / ton_km.sum())
    assert (shares[0] - shares[1]).abs().max() < 0.01
