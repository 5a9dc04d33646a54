"""Places from a raster of people, such as WorldPop's or the GHSL's."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyproj

from graphsim.arrays import Floats
from graphsim.findings import Findings, refusal
from graphsim.limits import check_limit
from graphsim.loaders.rasters import Raster
from graphsim.settings.economy import PlaceTable

RASTER_SUFFIXES = (".tif", ".tiff", ".asc", ".img", ".bil", ".nc", ".nc4", ".h5", ".grd", ".sdat", ".rst", ".vrt")
DEFAULT_PLACES = 200
_BLOCK_KM = 1.0
_MOST_BLOCKS = 250_000
_FILLERS = (32767, 65535, 99999, 999999, 9999999)
_MOST_PEOPLE = 1e9
_PER_AREA = re.compile(r"km(\^?-?2|²)|sq\.? ?km|square kilomet|/ ?ha\b|hectare")
_NAMED_A_DENSITY = re.compile(r"density|_pd_", re.IGNORECASE)
_ELLIPSOID = pyproj.Geod(ellps="WGS84")


def is_raster(path: Path) -> bool:
    return path.suffix.lower() in RASTER_SUFFIXES


def read_population(source: PlaceTable, findings: Findings) -> pd.DataFrame:
    """`lon`, `lat` and `population` of each block of cells about a km wide, placed at the mean of its people."""
    raster = Raster(source.path, source.band, source.crs, findings, source.variable)
    cell_km = math.sqrt(np.nan_to_num(_cell_km2(raster, raster.size[None] / 2)[0]) or _BLOCK_KM)
    widest = max(_BLOCK_KM / cell_km, math.sqrt(raster.size.prod(dtype=float) / _MOST_BLOCKS))
    side = max(round(min(widest, (source.merge_km or math.inf) / cell_km)), 1)
    strips, blocks, filled = [], 0, 0
    for cells, stored in raster.filled_cells():
        filler = np.isin(stored, _FILLERS) | (stored > _MOST_PEOPLE) | (stored == source.no_data)
        filler |= (stored == 255) & (raster.dtype == np.uint8)
        cells, people = cells[~filler], raster.scaled(stored[~filler]).clip(min=0)
        sums = pd.DataFrame({"people": people, "x": people * (cells[:, 0] + 0.5), "y": people * (cells[:, 1] + 0.5)})
        strips.append(sums.groupby(cells[:, 1] // side * raster.size[0] + cells[:, 0] // side).sum())
        blocks += len(strips[-1])
        filled += int(filler.sum())
        check_limit("features", blocks, f"{source.path} in squares of `merge_km`")
    sums = pd.concat(strips).groupby(level=0).sum().query("people > 0")
    if sums.empty:
        raise refusal("No cell holds any people.", file=source.path, remedy="Give a raster of people per cell.")
    if filled:
        findings.add("repair", f"Cells that hold a filler were taken as empty: {filled:,}.", file=source.path)
    position, people = sums[["x", "y"]].to_numpy() / sums[["people"]].to_numpy(), sums["people"].to_numpy()
    if _PER_AREA.search(raster.unit) or (not raster.unit and _NAMED_A_DENSITY.search(source.path.name)):
        area = "hectare" if re.search(r"\bha\b|hectare", raster.unit) else "km2"
        people = people * _cell_km2(raster, position) * (100 if area == "hectare" else 1)
        findings.add("repair", f"It holds people per {area}, which were multiplied by the area.", file=source.path)
    lon, lat = raster.lon_lat(position).round(5).T
    return pd.DataFrame({"lon": lon, "lat": lat, "population": people})


def _cell_km2(raster: Raster, position: Floats) -> Floats:
    here = raster.lon_lat(position).T.tolist()
    (one_way, _, one), (other_way, _, other) = (
        np.array(_ELLIPSOID.inv(*here, *raster.lon_lat(position + step).T.tolist())) for step in np.eye(2) / 100
    )
    return np.asarray(one * other * np.abs(np.sin(np.radians(one_way - other_way))) / 100)
