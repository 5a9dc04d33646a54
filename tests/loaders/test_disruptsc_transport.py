"""The lines of a folder in DisruptSC's layout."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from line_layers import build, metres, shape, write_lines
from pytest import approx

from graphsim.errors import InputError
from graphsim.loaders.disruptsc.transport import folder_transport

MODEL = Path(__file__).parents[1] / "fixtures" / "economy" / "model"


def network_of(folder, modes=None, **changes):
    settings = folder_transport(folder, modes) | changes
    return build(*settings.pop("layers"), **settings)


@pytest.fixture
def transport(tmp_path):
    (tmp_path / "Transport").mkdir()
    return tmp_path / "Transport"


def test_the_km_column_and_disruptscs_rates_are_used():
    network, notes = network_of(MODEL)
    edges = network.edges.set_index("id")
    assert (shape(network), notes) == ((7, 7, 1), "")
    assert edges.loc["roads:1", ["km", "hours", "cost"]].tolist() == approx([100, 2, 1 + 0.49 * 2])
    assert edges.loc["roads:3", "hours"] == approx(80 / 15)
    assert edges.loc["multimodal:0", ["hours", "cost"]].tolist() == approx([12.02, 0.01 + 2.2 + 0.49 * 12.02])
    assert edges.loc["maritime:0", "cost"] == approx(1 + 0.49 * 1000 / 35)


def test_version_2_geopackages_give_the_same_edges(transport):
    for name, package in ("roads", "transport"), ("maritime", "transport"), ("multimodal", "multimodal"):
        gpd.read_file(MODEL / f"Transport/{name}_edges.geojson").to_file(transport / f"{package}.gpkg", layer=name)
    columns = ["id", "source", "target", "km", "cost"]
    pd.testing.assert_frame_equal(network_of(transport.parent)[0].edges[columns], network_of(MODEL)[0].edges[columns])


def test_modes_choose_the_layers():
    assert set(network_of(MODEL, ["roads"])[0].edges["layer"]) == {"roads"}
    assert folder_transport(MODEL, ["roads", "railways"]) == folder_transport(MODEL, ["roads"])
    with pytest.raises(InputError, match=r"mode 'railway'.*roads, maritime"):
        folder_transport(MODEL, ["roads", "railway"])


def test_ends_join_at_five_decimals_whatever_their_mode_and_customs_cost_extra(transport):
    write_lines(transport / "roads_edges.geojson", [[(0, 0), (1.000001, 0)]], km=[50], special=["custom, north"])
    write_lines(transport / "railways_edges.geojson", [[(1.000004, 0), (2, 0)], [(2.00002, 0), (3, 0)]])
    network, _ = network_of(transport.parent)
    assert shape(network) == (5, 3, 2)
    assert network.edges.set_index("id").loc["roads:0", ["hours", "cost"]].tolist() == approx([2.5, 30.5 + 0.49 * 2.5])
    assert network.attach(0, 0, modes=["rail"])[0].tolist() == [1]


@pytest.mark.parametrize("asked", [{"repair": True}, {"snap_m": 5}])
def test_repairs_are_made_only_when_asked_and_keep_the_modes_joined(transport, asked):
    write_lines(transport / "roads_edges.geojson", [metres((0, 0), (900, 0)), metres((903, 0), (2000, 0))])
    write_lines(transport / "railways_edges.geojson", [metres((903, 0), (903, 900))])
    network, notes = network_of(transport.parent)
    assert shape(network) == (5, 3, 2)
    assert "not made: snap 1" in notes
    assert shape(network_of(transport.parent, **asked)[0]) == (4, 3, 1)
