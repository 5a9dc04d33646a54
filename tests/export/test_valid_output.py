"""Shapes and graphs that other programs accept whole."""

from dataclasses import replace

import geopandas as gpd
import networkx
import pytest
from shapely import LineString, Polygon
from small_models import REFERENCE, paper_model

import graphsim as gs


def test_a_link_within_one_place_is_a_point():
    links = gs.load(REFERENCE / "model").suppliers.edges
    assert links.is_valid.all()
    assert ((links.geom_type == "Point") == (links["supplier_place"] == links["buyer_place"])).all()


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "parquet"])
def test_every_shape_that_is_written_is_valid(tmp_path, suffix):
    bow_tie = Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    shapes = [LineString([(1, 1), (1, 1)]), LineString([(1, 1), (1, 1 + 1e-9)]), bow_tie]
    path = gs.save_map(gpd.GeoDataFrame(geometry=shapes, crs=4326), tmp_path / f"map.{suffix}")
    read = (gpd.read_parquet if suffix == "parquet" else gpd.read_file)(path).geometry
    assert read.is_valid.all()
    assert (read[0].wkt, read[2].area) == ("POINT (1 1)", 2)


def test_a_column_called_key_loses_no_parallel_edge(tmp_path):
    model = paper_model({"AB": {}}, {"farm": ("A", "F", 10), "mill": ("B", "M", 40)}, [("farm", "mill", 10)])
    network = model._built.transport
    twins = network.edges.iloc[[0, 0]].assign(id=["one", "other"], key=0).reset_index(drop=True)
    gs.Model(replace(model._built, transport=replace(network, edges=twins))).export(tmp_path)
    edges = networkx.read_graphml(tmp_path / "transport.graphml").edges(data=True)
    assert sorted((data["id"], data["source_key"]) for *_, data in edges) == [("one", 0)] * 2 + [("other", 0)] * 2
