"""What a hazard map does to lines and points: the highest value that each touches, and how much of it is exposed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from graphsim.antimeridian import split_at_antimeridian
from graphsim.arrays import Floats, Ints, ranges, ratio, sum_by
from graphsim.disruptions.selectors import matching
from graphsim.findings import Findings, refusal
from graphsim.limits import check_limit
from graphsim.loaders import hazard_maps
from graphsim.loaders.hazard_maps import Event, Polygons
from graphsim.loaders.rasters import Raster
from graphsim.network.parts import Parts, Segments, parts_within
from graphsim.settings.hazard import Hazard

_CELLS_AT_ONCE = 500_000
_ROUNDING = 1e-11


class Exposure(NamedTuple):
    intensity: Floats
    """The highest value that each shape touches; minus infinity where it touches none above the threshold."""
    exposed: Floats
    """The share of its length that lies above the threshold."""
    not_covered: Floats
    """The share of its length for which the map has no data."""


class Wet(NamedTuple):
    parts: Parts
    values: Floats
    """The depth, or the class, of each."""


def read_events(hazard: Hazard, findings: Findings) -> list[Event]:
    """The events of a hazard, from frequent to rare."""
    events = []
    for source in hazard.maps:
        with findings.collecting():
            if not hazard_maps.is_polygon_map(source):
                events.append(hazard_maps.raster_event(source, hazard, findings))
                continue
            features = hazard_maps.read_polygons(source, findings)
            features = features[matching(features, source.where, str(source.path))]
            if features.empty:
                raise refusal("No polygon has all the values under `where` at once.", file=source.path)
            events += hazard_maps.polygon_events(source, features, hazard, findings)
    findings.raise_errors()
    return hazard_maps.in_order(events)


def exposure(shapes: Any, event: Event, hazard: Hazard) -> Exposure:
    """The exposure of lines, or of points."""
    shapes = split_at_antimeridian(shapes)
    if isinstance(event.layer, Polygons):
        found = _under_polygons(shapes, event.layer, hazard.threshold)
    else:
        found = _on_raster(shapes, event.layer, event, hazard)
    return Exposure(found.intensity, found.exposed.clip(0, 1).round(9), found.not_covered.clip(0, 1).round(9))


def wet_parts(lines: Any, event: Event, hazard: Hazard) -> Wet:
    """The parts of some lines that lie above the threshold, and the value on each. They may overlap."""
    if isinstance(event.layer, Polygons):
        wet = event.layer.values > hazard.threshold
        parts, area = parts_within(lines, event.layer.shapes[wet])
        return Wet(parts, event.layer.values[wet][area])
    segments = Segments.of(lines)
    found: list[tuple[Any, ...]] = [(np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0))]
    for segment, cell, start, stop in _crossed_cells(segments.start, segments.end, event.layer):
        values = hazard_maps.raster_values(event.layer, cell, event.source, hazard)
        above = values > hazard.threshold
        found.append(_runs(segment[above], start[above], stop[above], values[above]))
    segment, start, stop, values = map(np.concatenate, zip(*found, strict=True))
    return Wet(segments.parts(segment, start, stop), values)


def _runs(segment: Ints, start: Floats, stop: Floats, values: Floats) -> tuple[Ints, Floats, Floats, Floats]:
    """Cells of one value in a row as one piece, so that a fine map of a few classes takes little memory."""
    opens = np.ones(len(segment), np.bool_)
    opens[1:] = (segment[1:] != segment[:-1]) | (values[1:] != values[:-1]) | (abs(start[1:] - stop[:-1]) > _ROUNDING)
    return segment[opens], start[opens], stop[np.roll(opens, -1)], values[opens]


def deepest(layers: Sequence[Wet]) -> Wet:
    """Pieces in order that do not overlap, with the highest value of any layer on each."""
    pieces, part, piece = Parts.join([layer.parts for layer in layers]).overlay()
    highest = np.full(len(pieces.edge), -np.inf)
    np.maximum.at(highest, piece, np.concatenate([layer.values for layer in layers])[part])
    return Wet(pieces, highest)


def wet_by_event(shapes: Any, rows: Ints, events: Sequence[Event], hazard: Hazard) -> Iterator[Wet]:
    """The wet pieces of some rows of lines. A rarer event is nowhere shallower than a more frequent one."""
    milder: list[Wet] = []
    for event in events:
        own = wet_parts(shapes[rows], event, hazard) if len(rows) else Wet(Parts.join([]), np.empty(0))
        wet = deepest([*milder, own] if event.return_period else [own])
        milder = [wet] if event.return_period else milder
        yield Wet(wet.parts.on(rows), wet.values)


def _km(shapes: Any) -> Floats:
    segments = Segments.of(shapes)
    return sum_by(segments.owner, segments.km, len(shapes))


def _under_polygons(shapes: Any, polygons: Polygons, threshold: float) -> Exposure:
    areas, values = polygons.shapes, polygons.values
    telling = np.flatnonzero((values > threshold) | np.isnan(values))
    area, shape = shapely.STRtree(shapes).query(areas[telling], predicate="intersects")
    area, intensity = telling[area], np.full(len(shapes), -np.inf)
    known = ~np.isnan(values[area])
    np.maximum.at(intensity, shape[known], values[area[known]])
    shares = (_share_within(shapes, shape[pairs], areas[area[pairs]]) for pairs in (known, ~known))
    return Exposure(intensity, *shares)


def _share_within(shapes: Any, shape: Ints, areas: Any) -> Floats:
    """The share of each shape that lies in its areas, given as pairs. Where areas overlap, it counts once."""
    share = np.zeros(len(shapes))
    shapely.prepare(areas)
    share[shape[shapely.covers(areas, shapes[shape])]] = 1.0
    pairs = np.flatnonzero(share[shape] == 0)
    pairs = pairs[np.argsort(shape[pairs], kind="stable")]
    cut, first, counts = np.unique(shape[pairs], return_index=True, return_counts=True)
    outside = shapes[cut]
    for turn in range(counts.max(initial=0)):
        left = np.flatnonzero(counts > turn)
        outside[left] = shapely.difference(outside[left], areas[pairs[first[left] + turn]])
    share[cut] = 1 - ratio(_km(outside), _km(shapes[cut]), 1.0)
    return share


def _pieces(start: Floats, end: Floats, size: Ints) -> tuple[Ints, Ints, Floats, Floats]:
    """Cut segments where they pass from cell to cell: each piece's segment and cell, and its start and stop."""
    low, high = np.minimum(start, end), np.maximum(start, end)
    near = np.flatnonzero(((high >= 0) & (low < size)).all(axis=1))
    segments, cuts = [near, near], [np.zeros(len(near)), np.ones(len(near))]
    for axis in 0, 1:
        first = np.maximum(np.floor(low[near, axis]) + 1, 0).astype(np.int64)
        last = np.minimum(np.ceil(high[near, axis]) - 1, size[axis]).astype(np.int64)
        counts = np.maximum(last - first + 1, 0)
        crossing = np.repeat(near, counts)
        segments.append(crossing)
        cuts.append((ranges(first, counts) - start[crossing, axis]) / (end - start)[crossing, axis])
    segment, cut = np.concatenate(segments), np.concatenate(cuts)
    order = np.lexsort((cut, segment))
    segment, cut = segment[order], cut[order]
    # A line through the corner of a cell does not enter it, whatever rounding says.
    piece = np.flatnonzero((segment[:-1] == segment[1:]) & (np.diff(cut) > _ROUNDING))
    segment, middle = segment[piece], (cut[piece] + cut[piece + 1])[:, None] / 2
    cell = np.floor(start[segment] + middle * (end - start)[segment]).astype(np.int64)
    inside = ((cell >= 0) & (cell < size)).all(axis=1)
    return segment[inside], cell[inside], cut[piece][inside], cut[piece + 1][inside]


def _crossed_cells(start: Floats, end: Floats, raster: Raster) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
    # In order of latitude, so that a batch reads a strip of the raster rather than all of it.
    order = np.argsort(start[:, 1], kind="stable")
    for turn in raster.turns:
        first, last = raster.position(start[order], turn), raster.position(end[order], turn)
        crossed = np.nan_to_num(np.abs(last.clip(0, raster.size) - first.clip(0, raster.size))).sum(axis=1)
        check_limit("raster_cells", crossed.sum(), f"The cells of {raster.path} under the lines")
        batch_of = np.cumsum(crossed + 1) // _CELLS_AT_ONCE
        for batch in np.split(np.arange(len(order)), np.flatnonzero(np.diff(batch_of)) + 1):
            segment, cell, low, high = _pieces(first[batch], last[batch], raster.size)
            yield order[batch[segment]], cell, low, high


def _on_raster(shapes: Any, raster: Raster, event: Event, hazard: Hazard) -> Exposure:
    count = len(shapes)
    segments = Segments.of(shapes)
    weight = segments.share
    intensity, exposed, covered = np.full(count, -np.inf), np.zeros(count), np.zeros(count)
    for segment, cell, start, stop in _crossed_cells(segments.start, segments.end, raster):
        values = hazard_maps.raster_values(raster, cell, event.source, hazard)
        shape, share, wet = segments.owner[segment], (stop - start) * weight[segment], values > hazard.threshold
        np.maximum.at(intensity, shape[wet], values[wet])
        exposed += sum_by(shape, share * wet, count)
        covered += sum_by(shape, share * (event.source.no_data_is_dry | ~np.isnan(values)), count)
    return Exposure(intensity, exposed, 1 - covered)
