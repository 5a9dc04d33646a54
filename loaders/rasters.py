"""One band of a raster, read only where it is asked for, so that its size does not matter."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyproj

from graphsim.arrays import Floats, Ints
from graphsim.errors import listing, suggest
from graphsim.findings import Findings, refusal
from graphsim.limits import check_limit
from graphsim.loaders.geofiles import WGS84, coordinate_system
from graphsim.loaders.paths import require_file

_TILE = 1024
# Formats that hold their own cells. Others, such as a virtual raster, name further files or servers.
_DRIVERS = (
    *(
        "GTiff",
        "AAIGrid",
        "GRASSASCIIGrid",
        "AIG",
        "HFA",
        "EHdr",
        "ENVI",
        "netCDF",
        "HDF5",
        "HDF5Image",
        "GRIB",
        "GPKG",
    ),
    *("PNG", "JP2OpenJPEG", "SAGA", "RST", "GSAG", "GSBG", "GS7BG", "PCRaster", "XYZ"),
)
_REMEDY = "Give a whole GeoTIFF, which gdal_translate makes of a virtual raster, or a file of polygons."


@contextmanager
def _opened(path: Path, variable: str | None) -> Iterator[Any]:
    require_file(path)
    try:
        import rasterio
    except ImportError:
        raise refusal("Rasters need rasterio.", file=path, remedy="Run: pip install 'graphsim-sc[raster]'") from None
    try:
        with rasterio.Env(), warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
            # GDAL opens a mask or an overview beside the file with whatever reader fits it.
            for file in path, *_sidecars(path):
                with rasterio.io.DatasetReader(str(file.absolute()), driver=list(_DRIVERS)) as dataset:
                    if any(name.upper() == "OVERVIEW_FILE" for name in dataset.tags(ns="OVERVIEWS")):
                        raise refusal("It points to another file.", file=file, remedy=_REMEDY)
            with rasterio.io.DatasetReader(str(path.absolute()), driver=list(_DRIVERS)) as dataset:
                part = _variable_of(dataset, variable, path)
            with rasterio.io.DatasetReader(part, driver=list(_DRIVERS)) as dataset:
                yield dataset
    except rasterio.errors.RasterioError as error:
        raise refusal(f"It cannot be read as a raster: {error.__cause__ or error}", file=path, remedy=_REMEDY) from None


def _variable_of(dataset: Any, wanted: str | None, path: Path) -> str:
    """GDAL's name for the grid to read."""
    stated = [name for key, name in dataset.tags(ns="SUBDATASETS").items() if key.endswith("_NAME")]
    grids = {name.rpartition(":")[2].strip('/"'): name for name in stated if not dataset.count}
    if dataset.count and (own := dataset.tags(1).get("NETCDF_VARNAME")):
        grids = {own: str(path.absolute())}
    if wanted is None:
        grids = {name: grid for name, grid in grids.items() if not name.endswith(("_bnds", "_bounds"))}
        if len(grids) > 1:
            message = f"It has several variables: {listing(grids, 30)}."
            raise refusal(message, file=path, remedy="Give the one to use as `variable`.")
        return str(next(iter(grids.values()), path.absolute()))
    for name in sorted(grids, key=lambda name: name != wanted):
        if name.casefold() == wanted.strip().casefold():
            return str(grids[name])
    remedy = f"Its variables are: {listing(grids, 30)}.{suggest(wanted, grids)}" if grids else "Leave out `variable`."
    raise refusal(f"It has no variable '{wanted}'.", file=path, remedy=remedy)


def _sidecars(path: Path) -> list[Path]:
    beside = (file for file in path.parent.iterdir() if file.name.lower().startswith(f"{path.name.lower()}."))
    return [file for file in beside if file.suffix.lower() in (".msk", ".ovr")]


class Raster:
    def __init__(
        self, path: Path, band: int | None, crs: str | None, findings: Findings, variable: str | None = None
    ) -> None:
        with _opened(path, variable) as dataset:
            if not 1 <= (band or 1) <= dataset.count or (band is None and dataset.count > 1):
                remedy = "Give `band`, from 1." if dataset.count else _REMEDY
                raise refusal(f"It has {dataset.count} band{'s' * (dataset.count != 1)}.", file=path, remedy=remedy)
            if dataset.transform.is_identity or dataset.transform.is_degenerate:
                remedy = "Save it as a GeoTIFF, or put its world file beside it."
                raise refusal("Nothing says where its cells lie.", file=path, remedy=remedy)
            block_bytes = np.prod(dataset.block_shapes[0], dtype=float) * np.dtype(dataset.dtypes[0]).itemsize
            check_limit("unzipped_mb", block_bytes / 1e6, f"One block of {path}")
            stored = pyproj.CRS.from_wkt(dataset.crs.to_wkt()) if dataset.crs else None
            self._to_cells = np.array((~dataset.transform)[:6]).reshape(2, 3)
            self.size, to_map = np.array([dataset.width, dataset.height]), np.reshape(dataset.transform[:6], (2, 3))
            at = (band or 1) - 1
            self._no_data, self._scale, self._offset = dataset.nodatavals[at], dataset.scales[at], dataset.offsets[at]
            self.dtype = np.dtype(dataset.dtypes[at])
            tags = {key.lower(): value for key, value in (dataset.tags() | dataset.tags(at + 1)).items()}
            self.unit = str(dataset.units[at] or tags.get("units") or tags.get("unit") or "").strip().lower()
            """As the band states it; or empty."""
        self._to_map, self._variable = to_map, variable
        reach = np.abs(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * self.size @ to_map[:, :2].T + to_map[:, 2]).max(
            axis=0
        )
        self.path, self._band = path, band or 1
        system = coordinate_system(stored, crs, path)
        if (system is None or system.is_geographic) and (reach[0] > 365 or reach[1] > 95):
            claim = "It has no coordinate system" if system is None else f"Its coordinate system is {system.name}"
            remedy = "Give the right `crs`, such as EPSG:32648."
            raise refusal(f"{claim}, and its corners are then no longitudes and latitudes.", file=path, remedy=remedy)
        if system is None:
            message = "It has no coordinate system, and was read as WGS84 longitude and latitude."
            findings.add("warning", message, file=path, remedy="Set `crs` to confirm or change that.")
        try:
            self._projection = pyproj.Transformer.from_crs(WGS84, system or WGS84, always_xy=True)
        except pyproj.exceptions.ProjError:
            raise refusal("It cannot be converted to WGS84.", file=path, remedy="Give the right `crs`.") from None
        past_180 = (system is None or system.is_geographic) and reach[0] > 180
        self.turns = (0.0, 360.0, -360.0) if past_180 else (0.0,)
        """What may have to be added to a longitude to find it on the raster."""

    def position(self, lon_lat: Floats, turn: float) -> Floats:
        """Rows of column and row, with their fractions; NaN where the raster's projection does not reach."""
        x, y = self._projection.transform(*lon_lat.T.tolist() if len(lon_lat) == 1 else lon_lat.T)
        xy = np.column_stack([np.add(x, turn), y])
        xy[~np.isfinite(xy).all(axis=1)] = np.nan
        position: Floats = xy[:, :1] * self._to_cells[:, 0] + xy[:, 1:] * self._to_cells[:, 1] + self._to_cells[:, 2]
        return position

    def lon_lat(self, position: Floats) -> Floats:
        """The reverse of `position`."""
        x, y = (position @ self._to_map[:, :2].T + self._to_map[:, 2]).T.tolist()
        return np.column_stack(self._projection.transform(x, y, direction="INVERSE"))

    def stored(self, cells: Ints) -> Floats:
        """The stored numbers at rows of column and row, which must be on the raster; NaN for no data."""
        values = np.full(len(cells), np.nan)
        tile = (cells[:, 1] // _TILE) * self.size[0] + cells[:, 0] // _TILE
        order = np.argsort(tile, kind="stable")
        with _opened(self.path, self._variable) as dataset:
            for group in np.split(order, np.flatnonzero(np.diff(tile[order])) + 1) if len(cells) else ():
                (left, top), (right, bottom) = cells[group].min(axis=0), cells[group].max(axis=0) + 1
                window = dataset.read(self._band, window=((top, bottom), (left, right)), masked=True)
                found = window[cells[group, 1] - top, cells[group, 0] - left]
                known = self._known(found)
                values[group[known]] = as_typed(found.data[known])
        return values

    def sampled(self, low: Ints, high: Ints, most: int) -> Floats:
        """The stored numbers between two corners, thinned to at most so many across; NaN for no data."""
        columns, rows = np.ceil((high - low) / max(1.0, (high - low).max() / most)).astype(np.int64).tolist()
        window = (int(low[1]), int(high[1])), (int(low[0]), int(high[0]))
        with _opened(self.path, self._variable) as dataset:
            found = dataset.read(self._band, window=window, out_shape=(rows, columns), masked=True)
        return np.where(self._known(found), found.data.astype(np.float64), np.nan)

    def filled_cells(self) -> Iterator[tuple[Ints, Floats]]:
        """The column, row and stored number of each cell that is above 0, a strip at a time."""
        width, height = self.size.tolist()
        check_limit("raster_cells", width * height, self.path)
        with _opened(self.path, self._variable) as dataset:
            step = max(_TILE**2 * 4 // width, 1)
            for top in range(0, height, step):
                strip = dataset.read(self._band, window=((top, min(top + step, height)), (0, width)), masked=True)
                row, column = np.nonzero(self._known(strip) & (strip.data > 0))
                yield np.column_stack([column, top + row]), strip.data[row, column].astype(np.float64)

    def _known(self, found: Any) -> Any:
        # Where a file has a mask, GDAL passes over its value for no data.
        known = ~np.ma.getmaskarray(found) & np.isfinite(found.data)
        return known & ~is_value(found.data, self._no_data)

    def scaled(self, stored: Floats) -> Floats:
        return stored if (self._scale, self._offset) == (1, 0) else np.round(stored * self._scale + self._offset, 9)


def is_value(numbers: Any, value: float | None) -> Any:
    """Which numbers are this one, in single or double precision."""
    return np.isclose(np.asarray(numbers, np.float64), np.nan if value is None else value, rtol=1e-7, atol=0)


def as_typed(values: Any) -> Floats:
    """Numbers as they were written: a depth of 0.7 in single precision must not fall short of a limit of 0.7."""
    if values.dtype != np.float32:
        return np.asarray(values, np.float64)
    distinct, position = np.unique(values, return_inverse=True)
    typed: Floats = distinct.astype(str).astype(np.float64)[position]
    return typed
