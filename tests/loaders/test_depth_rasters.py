import numpy as np
import pytest
import rasterio
import shapely
from line_layers import write_lines
from scipy.io import netcdf_file
from studies import write_raster

import graphsim as gs
from graphsim.errors import InputError


@pytest.fixture
def statuses(tmp_path):
    """What a map does to a road in each of the first two cells."""
    lines = [[(0.001, 0.005), (0.009, 0.005)], [(0.011, 0.005), (0.019, 0.005)]]
    network = gs.read_network(write_lines(tmp_path / "roads.geojson", lines))

    def under(path, hazard=None, **keys):
        edges = gs.exposure(network, {"maps": {"path": path, **keys}, **(hazard or {})}).edges.set_index("id")
        found = edges["intensity"].astype(object).where(edges["status"] == "exposed", edges["status"])
        return [found.get(f"roads:{row}", "dry") for row in (0, 1)]

    return under


@pytest.mark.parametrize(
    ("filler", "dtype"),
    [(65535, "uint16"), (255, "uint8"), (32767, "int16"), (-32768, "int16"), (2**32 - 1, "uint32")]
    + [(filler, "float32") for filler in (999, 9999, -9999, 1e20, 3.4e38, -3.4e38)],
)
def test_a_filler_is_no_depth(statuses, tmp_path, filler, dtype):
    assert statuses(write_raster(tmp_path / "depth.tif", [2, filler], dtype=dtype)) == [2, "not_covered"]


def test_a_filler_may_be_a_class_or_a_depth_in_cm(statuses, tmp_path):
    path = write_raster(tmp_path / "depth.tif", [0, 255], dtype="uint8")
    assert statuses(path, {"classes": {0: 0, 255: 1}}) == ["dry", 1]
    assert statuses(path, unit="cm") == ["dry", 2.55]


def test_a_mask_and_a_value_for_no_data_both_hold(statuses, tmp_path):
    for values, mask in ([2, 77], [255, 255]), ([2, 3], [255, 0]):
        with rasterio.open(write_raster(tmp_path / "depth.tif", values, nodata=77), "r+") as file:
            file.write_mask(np.array([mask], np.uint8))
        assert statuses(tmp_path / "depth.tif") == [2, "not_covered"]


@pytest.mark.parametrize(
    ("unit", "cells"), [("cm", [5, 150]), ("Millimeters", [50, 1500]), ("ft", [0.3, 1.5 / 0.3048])]
)
@pytest.mark.parametrize("as_tag", [False, True])
def test_depths_are_converted_to_metres(statuses, tmp_path, unit, cells, as_tag):
    with rasterio.open(write_raster(tmp_path / "depth.tif", cells), "r+") as file:
        file.update_tags(1, UNITS=unit) if as_tag else file.set_band_unit(1, unit)
    assert statuses(tmp_path / "depth.tif", {"threshold": 0.1}) == ["dry", pytest.approx(1.5)]
    assert statuses(tmp_path / "depth.tif", unit="m") == pytest.approx(cells)


def test_polygons_have_fillers_and_units_too(statuses, tmp_path):
    path = write_lines(tmp_path / "wet.geojson", shapely.box([0, 0.01], 0, [0.01, 0.02], 0.01), depth=[150, 65535])
    assert statuses(path, column="depth", unit="cm") == [1.5, "not_covered"]


def _netcdf(path, **grids):
    with netcdf_file(path, "w") as file:
        for axis, units in ("lat", "degrees_north"), ("lon", "degrees_east"):
            file.createDimension(axis, 2)
            file.createVariable(axis, "d", [axis])[:] = [0.005, 0.015]
            file.variables[axis].units = units
        for name, (row, units) in grids.items():
            file.createVariable(name, "f", ["lat", "lon"])[:] = [row, [9, 9]]
            file.variables[name].units = units
    return path


def test_a_variable_of_a_netcdf_file(statuses, tmp_path):
    path = _netcdf(tmp_path / "flood.nc", waterdepth=([0, 150], "cm"), velocity=([3, 0], "m/s"))
    with pytest.raises(InputError, match=r"several variables: .*waterdepth.*`variable`") as refused:
        statuses(path)
    assert "velocity" in str(refused.value)
    assert statuses(path, variable="WaterDepth") == ["dry", 1.5]
    assert statuses(path, variable="velocity") == [3, "dry"]
    alone = _netcdf(tmp_path / "one.nc", waterdepth=([0, 2], "m"))
    assert statuses(alone) == statuses(alone, variable="waterdepth") == ["dry", 2]
    with pytest.raises(InputError, match="Did you mean 'waterdepth'"):
        statuses(alone, variable="water_depth")
