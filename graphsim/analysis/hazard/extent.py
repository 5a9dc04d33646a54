"""The outline of what each event covers, coarse enough to be drawn on a page."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely

from graphsim.antimeridian import split_at_antimeridian
from graphsim.arrays import Flags, Floats
from graphsim.limits import LIMITS
from graphsim.loaders import hazard_maps
from graphsim.loaders.hazard_maps import Event, Polygons
from graphsim.loaders.rasters import Raster
from graphsim.settings.hazard import Hazard

_CELLS_ACROSS = 1200
_MOST_CORNERS = 40_000
_MARGIN = 0.1


def _outline(wet: Flags) -> tuple[Any, int]:
    """Polygons in cells, and how many of the given cells each of those is wide."""
    from rasterio.features import shapes

    size = 1
    while np.count_nonzero(wet[1:] != wet[:-1]) > _MOST_CORNERS / 2:
        even = np.pad(wet, [(0, length % 2) for length in wet.shape])
        wet = even.reshape(len(even) // 2, 2, -1, 2).sum(axis=(1, 3)) >= 2
        size *= 2
    return np.array([shapely.geometry.shape(shape) for shape, _ in shapes(wet.astype(np.uint8), wet)], object), size


def _of_raster(raster: Raster, event: Event, hazard: Hazard, around: Floats) -> Iterator[Any]:
    for turn in raster.turns:
        cells = raster.position(around, turn)
        if not len(cells := cells[np.isfinite(cells).all(axis=1)]):
            continue
        margin = _MARGIN * np.ptp(cells, axis=0).max() + 1
        low = np.floor(cells.min(axis=0) - margin).clip(0, raster.size).astype(np.int64)
        high = np.ceil(cells.max(axis=0) + margin).clip(0, raster.size).astype(np.int64)
        if 0 < np.prod(high - low) <= 10 * LIMITS["raster_cells"]:
            stored = raster.sampled(low, high, _CELLS_ACROSS)
            outline, size = _outline(hazard_maps.drawn_values(raster, stored, event.source, hazard) > hazard.threshold)
            scale = size * (high - low) / stored.shape[::-1]
            if len(outline):
                corners = raster.lon_lat(low + scale * shapely.get_coordinates(outline)) - [turn, 0]
                yield from shapely.set_coordinates(outline, corners)


def _of_polygons(polygons: Polygons, hazard: Hazard, around: Floats) -> Any:
    low, high = around.min(axis=0), around.max(axis=0)
    reach = max((high - low).max(), 0.01)
    view = shapely.box(*(low - reach), *(high + reach))
    wet = polygons.shapes[(polygons.values > hazard.threshold) & shapely.intersects(polygons.shapes, view)]
    tolerance = reach / (10 * _CELLS_ACROSS)
    while shapely.get_num_coordinates(wet).sum() > _MOST_CORNERS:
        wet = shapely.simplify(wet[shapely.area(wet) > tolerance**2], tolerance)
        parts = shapely.get_parts(wet)
        wet = shapely.polygons(shapely.get_exterior_ring(parts)) if tolerance > reach / 100 else parts
        tolerance *= 2
    return wet


def extents(events: Sequence[Event], hazard: Hazard, around: Floats) -> list[Any]:
    """A shape for each event, near some rows of longitude and latitude. A rarer one includes the more frequent."""
    found: list[Any] = []
    milder: list[Any] = []
    for event in events:
        if isinstance(event.layer, Polygons):
            own = list(_of_polygons(event.layer, hazard, around))
        else:
            own = list(split_at_antimeridian(np.array([*_of_raster(event.layer, event, hazard, around)], object)))
        parts = shapely.make_valid(np.array(own + milder * bool(event.return_period), np.object_), method="structure")
        found.append(shapely.union_all(parts[shapely.get_dimensions(parts) == 2]))
        milder = [found[-1]] if event.return_period else milder
    return found
