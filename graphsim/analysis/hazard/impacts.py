"""From a hazard's maps to the disruptions of each event, and from the events' losses to a yearly one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import numpy as np

from graphsim.analysis.hazard.exposure import Exposure, deepest, exposure, wet_parts
from graphsim.arrays import Floats, Ints
from graphsim.disruptions.selectors import select
from graphsim.errors import InputError, listing
from graphsim.evaluate.evaluator import Strike
from graphsim.findings import Findings
from graphsim.loaders.hazard_maps import Event, Polygons
from graphsim.network.parts import Parts
from graphsim.network.sections import is_ranked
from graphsim.network.transport import TransportNetwork
from graphsim.settings.disruptions import EdgeDisruption, FirmDisruption
from graphsim.settings.hazard import EdgeEffect, FirmEffect, Hazard
from graphsim.settings.scenario import Scenario

_AFLOAT_OR_ALOFT = ("sea", "waterway", "air")
Effect = EdgeEffect | FirmEffect


@dataclass(frozen=True)
class Impact:
    """One event on the edges, or on the firms."""

    rows: Ints
    """Those that can be exposed. The other arrays follow them."""
    exposure: Exposure
    effects: Sequence[Effect]
    effect: Ints
    """The one that holds for each, at its highest value; -1 for none."""
    pieces: tuple[Parts, Ints] | None = None
    """For lines, where that makes a difference: their wet pieces, and the effect that holds on each."""

    @property
    def strikes(self) -> tuple[Strike, ...]:
        strikes = []
        for number, effect in enumerate(self.effects):
            rows, parts = np.flatnonzero(self.effect == number), None
            if self.pieces:
                pieces, holding = self.pieces
                own = pieces.take((holding == number) & (self.effect[pieces.edge] >= 0)).merged()
                rows, parts = np.union1d(rows, own.edge), own.on(self.rows)
            if len(rows):
                strikes.append(Strike(effect, self.rows[rows], parts))
        return tuple(strikes)

    def of_real_edges(self, network: TransportNetwork) -> "Impact":
        """Without the edges that only stand for local roads, which are struck but are no finding."""
        real = is_ranked(network)[self.rows]
        return Impact(
            self.rows[real], Exposure._make(part[real] for part in self.exposure), self.effects, self.effect[real]
        )


def exposable_edges(network: TransportNetwork, hazard: Hazard) -> Ints:
    mode = network.edges["mode"]
    if hazard.modes is None:
        on_land = ~mode.isin(_AFLOAT_OR_ALOFT)
        return np.flatnonzero(on_land | ~on_land.any())
    if not mode.isin(hazard.modes).any():
        raise InputError(f"modes: the network has no edge of these. It has {listing(mode.unique())}.")
    return np.flatnonzero(mode.isin(hazard.modes))


def _whole_events(shapes: Any, events: Sequence[Event], hazard: Hazard, findings: Findings) -> Iterator[Exposure]:
    """A rarer event reaches all that a more frequent one does, though zones are often drawn as the fringe alone."""
    milder, zones = None, None
    for event in events:
        found = own = exposure(shapes, event, hazard)
        if event.return_period:
            zones = _joined(zones, event.layer) if isinstance(event.layer, Polygons) else zones
            if milder is not None:
                exposed = np.maximum(own.exposed, milder.exposed)
                partly = (own.exposed > 0) & (milder.exposed > 0) & (exposed < 1)
                if zones and partly.any():
                    together = exposure(shapes[partly], replace(event, layer=zones), hazard)
                    exposed[partly] = np.maximum(exposed[partly], together.exposed)
                intensity = np.maximum(own.intensity, milder.intensity)
                found = Exposure(intensity, exposed, np.minimum(own.not_covered, 1 - exposed))
            if raised := int((found.intensity > own.intensity).sum()):
                noun = "firms" if shapes[0].geom_type == "Point" else "edges"
                message = f"The {event.name} event takes the higher value of a more frequent map on {raised:,} {noun}."
                findings.add("repair", message, file=event.source.path)
            milder = found
        yield found


def _joined(earlier: Polygons | None, layer: Polygons) -> Polygons:
    if earlier is None:
        return layer
    return Polygons(np.r_[earlier.shapes, layer.shapes], np.r_[earlier.values, layer.values])


def _named(effects: Sequence[Effect]) -> list[Effect]:
    """Explanations call each disruption by its name, which must be its own."""
    names = [effect.name or f"Exposed {effect.type} ({in_words(effect)})" for effect in effects]
    return [
        effect.model_copy(update={"name": name if effect.name or names.count(name) == 1 else f"{name}, row {row}"})
        for row, (effect, name) in enumerate(zip(effects, names, strict=True), 1)
    ]


def _impacts(
    table: gpd.GeoDataFrame,
    rows: Ints,
    effects: Sequence[Effect],
    events: Sequence[Event],
    hazard: Hazard,
    findings: Findings,
) -> list[Impact]:
    labels = [effect.name or f"{effect.type}.{number}" for number, effect in enumerate(effects)]
    selected = [
        np.isin(rows, select(table, table.geometry, effect, label, findings))
        for effect, label in zip(effects, labels, strict=True)
    ]
    for label, picked in zip(labels, selected, strict=True):
        if not picked.any():
            raise InputError(f"{label} selects only edges that cannot be exposed. List their mode under `modes`.")
    effects = _named(effects)
    lowest = [hazard.lowest_value(effect) for effect in effects]

    def holding(row: Ints, value: Floats) -> Ints:
        effect = np.full(len(row), -1)
        for number in np.argsort(lowest, kind="stable"):
            effect[selected[number][row] & (value > hazard.threshold) & (value >= lowest[number])] = number
        return effect

    shapes, impacts = table.geometry.to_numpy()[rows], []
    by_part = any(isinstance(effect, EdgeEffect) and (effect.slows or len(effects) > 1) for effect in effects)
    for position, found in enumerate(_whole_events(shapes, events, hazard, findings)):
        impact = Impact(rows, found, effects, holding(np.arange(len(rows)), found.intensity))
        if by_part and len(hit := np.flatnonzero(impact.effect >= 0)):
            maps = events[: position + 1] if events[position].return_period else [events[position]]
            pieces, values = deepest([wet_parts(shapes[hit], event, hazard) for event in maps])
            impact = replace(impact, pieces=(pieces.on(hit), holding(hit[pieces.edge], values)))
        impacts.append(impact)
    return impacts


def edge_impacts(
    network: TransportNetwork, events: Sequence[Event], hazard: Hazard, findings: Findings
) -> list[Impact]:
    return _impacts(network.edges, exposable_edges(network, hazard), hazard.edge_effects, events, hazard, findings)


def firm_impacts(firms: gpd.GeoDataFrame, events: Sequence[Event], hazard: Hazard, findings: Findings) -> list[Impact]:
    if hazard.firms and firms.empty:
        raise InputError("The hazard has effects on `firms`, but this model has none. Leave them out.")
    return _impacts(firms, np.arange(len(firms)), hazard.firms, events, hazard, findings)


def in_words(effect: EdgeDisruption | FirmDisruption) -> str:
    keys = ("capacity", "output", "speed", "cost", "stock_destroyed")
    parts = [f"{key} {getattr(effect, key):g}" for key in keys if getattr(effect, key, None) is not None]
    if isinstance(effect, FirmDisruption) and (lost := effect.capital_destroyed):
        parts.append(f"capital_destroyed {lost.money if lost.share is None else lost.share:g}")
    count, unit = (effect.duration, "step") if effect.duration else (effect.duration_days, "day")
    lasting = f" for {count:g} {unit}{'s' * (count != 1)}" if count else ""
    if effect.recovery_steps:
        lasting += f", recovering over {effect.recovery_steps} step{'s' * (effect.recovery_steps > 1)}"
    return (", ".join(parts) or ("closed" if effect.type == "edges" else "halted")) + lasting


def calm(scenario: Scenario, findings: Findings) -> Scenario:
    """The scenario in which a hazard's events strike."""
    if scenario.disrupts:
        message = (
            f"The scenario's own disruptions ({len(scenario.disruptions) + len(scenario.shocks)}) are left out, "
            "so that each loss is that of the hazard alone. Its other settings hold."
        )
        findings.add("warning", message)
    return scenario.model_copy(update={"disruptions": (), "shocks": ()})


def event_weights(events: Sequence[Event], hazard: Hazard) -> tuple[Floats, Floats]:
    """What each event's loss counts for in the expected annual loss, and in the least that this can be.

    The first is the trapezoid rule over the yearly chance of an event at least this bad, 1 / return period. The second
    gives every event between two maps the loss of the milder one. Both are NaN for an event with no return period.
    """
    chance = np.array([1 / event.return_period for event in events if event.return_period])
    harmless = 1 / hazard.no_loss_return_period if hazard.no_loss_return_period else None
    if harmless and (not len(chance) or harmless <= chance[0]):
        raise InputError("no_loss_return_period must be shorter than the return_period of the most frequent map.")
    weights = np.full((2, len(events)), np.nan)
    if len(chance):
        gaps = -np.diff(chance)
        weights[0, : len(chance)] = np.r_[(harmless or chance[0]) - chance[0], gaps] / 2 + np.r_[gaps / 2, chance[-1]]
        weights[1, : len(chance)] = np.r_[gaps, chance[-1]]
    return weights[0], weights[1]


def beyond_the_maps(events: Sequence[Event], hazard: Hazard, costs: Floats) -> dict[str, float | None]:
    """How much of a yearly figure rests on events that no map shows, as shares of it.

    `left_out` is what it would grow by if the cost fell to nothing only at the yearly event.
    """
    chance = [1 / event.return_period for event in events if event.return_period]
    total = float(event_weights(events, hazard)[0][: len(chance)] @ costs[: len(chance)]) or np.inf
    harmless = 1 / hazard.no_loss_return_period if hazard.no_loss_return_period else None
    return {
        "more_frequent": ((harmless or chance[0]) - chance[0]) * costs[0] / 2 / total,
        "rarer": chance[-1] * costs[len(chance) - 1] / total,
        "left_out": None if harmless else (1 - chance[0]) * costs[0] / 2 / total,
    }


def integration_rule(events: Sequence[Event], hazard: Hazard) -> str:
    periods = [event.return_period for event in events if event.return_period]
    if not periods:
        return "No map has a return period, so there is no expected annual loss."
    frequent = f"Events more frequent than the {periods[0]:g}-year one count as no loss."
    if hazard.no_loss_return_period:
        frequent = f"The loss falls to nothing at the {hazard.no_loss_return_period:g}-year event."
    return (
        "Trapezoid rule over the yearly chance of exceedance, 1 / return period. "
        f"Events rarer than the {periods[-1]:g}-year one count as that one. {frequent}"
    )
