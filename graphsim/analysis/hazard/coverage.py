"""Checks that a hazard's maps lie where the model does."""

import re
from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import shapely

from graphsim.analysis.hazard.impacts import Impact
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.hazard_maps import Event, Polygons
from graphsim.loaders.words import NO, words_of
from graphsim.network.bridges import is_bridge
from graphsim.network.transport import TransportNetwork
from graphsim.settings.hazard import Hazard

_FAR_DEGREES = 1.0
_BRIDGE_COLUMN = re.compile(r"(is_?|has_?)?bridge", re.IGNORECASE)


def report_gaps(
    network: TransportNetwork,
    events: Sequence[Event],
    on_edges: Sequence[Impact],
    on_firms: Sequence[Impact],
    findings: Findings,
) -> None:
    """Warn of what the maps say nothing about, and of maps that look misplaced."""
    real = [impact.of_real_edges(network) for impact in on_edges]
    for event, edges, firms in zip(events, real, on_firms, strict=True):
        km, ids = (network.edges[column].to_numpy()[edges.rows] for column in ("km", "id"))
        unknown, lone = edges.exposure.not_covered, int((firms.exposure.not_covered > 0).sum())
        if unknown.any() or lone:
            longest = np.argsort(-unknown * km, kind="stable")[: (unknown > 0).sum()]
            parts = [f"{unknown @ km:,.1f} of {km.sum():,.1f} km of edges ({listing(ids[longest], 3)})"] * bool(
                len(longest)
            )
            parts += [f"{lone:,} of {len(firms.rows):,} firms"] * bool(lone)
            message = f"The {event.name} map does not cover {' and '.join(parts)}. No harm is assumed there."
            remedy = "If the map leaves dry land empty, set no_data_is_dry."
            findings.add("warning", message, file=event.source.path, remedy=remedy)
        if not any((impact.exposure.intensity > -np.inf).any() for impact in (edges, firms)):
            remedy = "If that is a surprise, check its `crs` and `column`, and the `threshold`."
            findings.add("warning", f"The {event.name} map exposes nothing.", file=event.source.path, remedy=remedy)


def check_maps_reach(table: gpd.GeoDataFrame, events: Sequence[Event], found: Sequence[Impact]) -> None:
    """A map of somewhere else would give a loss of 0, where nothing is known. `table` has the edges, or else firms."""
    around = shapely.box(*table.total_bounds).buffer(_FAR_DEGREES)
    reaching = {
        event.source.path
        for event, impact in zip(events, found, strict=True)
        if (impact.exposure.not_covered < 1).any()
        and (not isinstance(event.layer, Polygons) or shapely.intersects(around, event.layer.shapes).any())
    }
    for event in (event for event in events if event.source.path not in reaching):
        remedy = "Check that it is of this area, and its `crs`. If it leaves dry land empty, set no_data_is_dry."
        raise refusal("The map covers no part of the network.", file=event.source.path, remedy=remedy)


def report_bridges(network: TransportNetwork, on_edges: Sequence[Impact], hazard: Hazard, findings: Findings) -> None:
    """The river under a bridge counts as water on the road, unless the hazard has rules for bridges."""
    if hazard.damage.bridges or not (hazard.edge_effects or hazard.damage.edges):
        return
    edges, marked = network.edges, is_bridge(network)
    remedy = "Give them their own threshold under damage.bridges."
    if not marked.any():
        for column in (name for name in edges.columns if _BRIDGE_COLUMN.fullmatch(name)):
            marked = ~words_of(edges[column]).isin(["", "f", *NO]).to_numpy()
            remedy = f"Give their layer `columns: {{bridge: {column}}}`, and their own threshold under damage.bridges."
    for impact in on_edges[-1:]:
        struck = (impact.effect >= 0) | (bool(hazard.damage.edges) & (impact.exposure.exposed > 0))
        if count := int(marked[impact.rows[struck]].sum()):
            message = f"Exposed edges that are bridges were struck like any other, by the water under them: {count:,}."
            findings.add("warning", message, remedy=remedy)
