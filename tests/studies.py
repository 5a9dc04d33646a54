"""Maps and models for the tests of hazards, comparisons and ensembles."""

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from small_models import paper_model, random_model

from graphsim.analysis.studies import batch

CUT = {"disruptions": [{"type": "edges", "where": {"name": "N0"}, "duration": 6}], "behaviour": {"stock_days": 7}}


def drawn_model(folder, seed=2, overrides=None):
    """A small model whose suppliers are drawn, with its files in `folder`."""
    return random_model(seed, overrides, folder=folder, towns=8, junctions=3)


def detour_model():
    """10 t a week go from A to B. The way by C is 100 km longer, which costs 50 USD, or 0.5 units, for each week."""
    firms = {"mine": ("A", "M", 10), "mill": ("B", "F", 40)}
    return paper_model({"AB": {}, "AC": {}, "CB": {}}, firms, [("mine", "mill", 10)])


def over(model, edge):
    """A small square on the bend of an edge."""
    line = model.transport.edges.set_index("id").geometry[edge]
    return shapely.Point(line.coords[1]).buffer(0.001, cap_style="square")


def write_shapes(path, shapes, crs="EPSG:4326", **columns):
    gpd.GeoDataFrame(columns, geometry=list(shapes), crs="EPSG:4326").to_crs(crs).to_file(path)
    return path


def write_raster(path, values, transform=(0.01, 0, 0, 0, -0.01, 0.01), crs="EPSG:4326", dtype="float32", **profile):
    """By default, cells of 0.01 degrees whose first row lies just north of the equator, from longitude 0."""
    bands = np.array(values, dtype, ndmin=3)
    shape = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    with rasterio.open(
        path, "w", crs=crs, transform=rasterio.Affine(*transform), dtype=dtype, **shape, **profile
    ) as file:
        file.write(bands)
    return path


def fail_runs(monkeypatch, fails):
    """Make the runs for which `fails(labels)` holds break down."""
    simulate = batch._simulate

    def faulty(models, run):
        if fails(run.labels):
            raise MemoryError("no room")
        return simulate(models, run)

    monkeypatch.setattr(batch, "_simulate", faulty)


def said(result):
    return "\n".join(map(str, result.findings))
