"""What each event of a hazard does to each section and firm: the depth, the damage and the closure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike, NDArray

from graphsim.analysis.hazard import impacts
from graphsim.analysis.hazard.closures import (
    capital_losses,
    closures,
    days_closed,
    days_of,
    long_enough,
    with_duration_factor,
    without,
)
from graphsim.analysis.hazard.coverage import check_maps_reach, report_bridges, report_gaps
from graphsim.analysis.hazard.damage import Assets, built_km, capital_lost
from graphsim.analysis.hazard.exposure import Wet, exposure, read_events, wet_by_event
from graphsim.analysis.hazard.impacts import Impact
from graphsim.arrays import Flags, Floats, Ints, sum_by
from graphsim.disruptions.selectors import select
from graphsim.errors import InputError, listing
from graphsim.evaluate.evaluator import Strike
from graphsim.findings import Findings, refusal
from graphsim.loaders.hazard_maps import Event
from graphsim.model.built import BuiltModel
from graphsim.network.bridges import is_bridge
from graphsim.network.sections import Sections
from graphsim.network.transport import TransportNetwork
from graphsim.settings.damage import DEEPEST_M
from graphsim.settings.disruptions import EdgeDisruption, FirmDisruption
from graphsim.settings.hazard import Hazard
from graphsim.settings.scenario import Scenario

FIRM_COLUMNS = ["id", "name", "place", "sector", "output"]
_SECTION_COLUMNS = ["id", "name", "mode", "kind", "km", "geometry"]
_ROUNDING = 1e-9


class EdgeHarm(NamedTuple):
    """One event on each edge of the network."""

    depth: Floats
    wet_km: Floats
    damage: Floats


@dataclass(frozen=True, repr=False)
class Harm:
    """The arrays are events x sections, or events x firms. Money is in the model's unit, or else in USD."""

    events: Sequence[Event]
    """From frequent to rare."""
    weights: Floats
    """What each counts for in a yearly figure; NaN without a return period."""
    scenario: Scenario
    """The one in which they strike, with steps enough for the repairs."""
    sections: gpd.GeoDataFrame
    """Those that some event reaches: `id`, `name`, `mode`, `km` and `kind`, which is `line`, `bridge`, `gateway`, or
    `access` for the connectors that stand for a place's own streets."""
    section_of_edge: Ints
    """-1 for an edge of no such section."""
    depth: Floats
    """The greatest; minus infinity where it is dry."""
    wet_km: Floats
    damage: Floats
    closed_days: Floats
    firms: gpd.GeoDataFrame
    firm_damage: Floats
    on_edges: Sequence[Impact]
    on_firms: Sequence[Impact]
    wet: Sequence[Wet]
    all_strikes: Sequence[tuple[Strike, ...]]
    by_edge: Sequence[EdgeHarm]

    def holds(self, depth: ArrayLike = np.nan, return_period: ArrayLike = np.nan) -> Flags:
        """Whether a work of a design standard keeps each event off each section. An overtopped one is no help."""
        periods = np.array([event.return_period or np.nan for event in self.events])[:, None]
        return np.asarray((self.depth <= np.asarray(depth, float)) | (periods <= np.asarray(return_period, float)))

    def strikes(self, event: int, spared: Flags | None = None) -> tuple[Strike, ...]:
        """The disruptions of an event, without those of the `spared` sections."""
        if spared is None:
            return self.all_strikes[event]
        return self.strikes_without(event, np.append(spared, False)[self.section_of_edge])

    def effects(self, event: int, kind: str = "edges") -> NDArray[np.object_]:
        """What an event does to each edge, or to each firm, in words."""
        impact = (self.on_edges if kind == "edges" else self.on_firms)[event]
        words = np.full(len(self.section_of_edge if kind == "edges" else self.firms), "", object)
        words[impact.rows] = np.array([*map(impacts.in_words, impact.effects), ""])[impact.effect]
        for hit, rows, _ in self.all_strikes[event]:
            is_repair = hit.type == kind and hit not in impact.effects
            if is_repair and isinstance(hit, EdgeDisruption):
                words[rows] = impacts.in_words(hit)
            elif is_repair and isinstance(hit, FirmDisruption):
                words[rows] = [f"{other}; " * bool(other) + impacts.in_words(hit) for other in words[rows]]
        return words

    def strikes_without(self, event: int, edges: Flags) -> tuple[Strike, ...]:
        return tuple(without(self.all_strikes[event], edges))


def _highest(groups: Ints, values: Floats, count: int, otherwise: float) -> Floats:
    highest = np.full(count, otherwise)
    np.maximum.at(highest, groups, values)
    return highest


def _all_sections(network: TransportNetwork, built: BuiltModel | None) -> tuple[gpd.GeoDataFrame, Ints]:
    """The sections and the places' connectors, and each edge's row. The ways round by minor roads have the next one."""
    edges = network.edges
    if edges.empty:
        return edges.assign(kind="")[_SECTION_COLUMNS], np.zeros(0, np.int64)
    nobody = pd.DataFrame({"node": np.zeros(0, np.int64), **dict.fromkeys(("id", "kind", "name", "place"), "")})
    agents = built.suppliers.agents if built else nobody
    sections = Sections(network, agents)
    table, row = sections.table(), sections.of_edge.copy()
    kinds = [np.isin(np.arange(len(table)), row[own]) for own in (is_bridge(network), network.role == "gate")]
    table["kind"] = np.select(kinds, ["bridge", "gateway"], "line")
    local = (row < 0) & (network.role != "bypass")
    if local.any():
        group, lines = pd.factorize(edges["line"][local], sort=True)
        order = np.argsort(group, kind="stable")
        own = edges[local].groupby(group).agg({"mode": "first", "km": "sum"})
        places = lines.str.replace(r"^\w+:(gateways:)?", "", regex=True)
        homes = agents[agents["kind"] != "firm"].query("name != ''")
        called = dict(zip(homes["place"], homes["name"], strict=True))
        names = [f"Local streets of {called.get(place, place)}" for place in places]
        shapes = shapely.multilinestrings(edges.geometry.to_numpy()[local][order], indices=group[order])
        streets = gpd.GeoDataFrame(own.assign(id=lines, name=names, kind="access"), geometry=shapes, crs=edges.crs)
        row[local] = len(table) + group
        table = pd.concat([table[_SECTION_COLUMNS], streets], ignore_index=True)
    return table[_SECTION_COLUMNS], np.where(row < 0, len(table), row)


def _check_depths(event: Event, depths: Floats) -> None:
    if (deepest := depths.max(initial=0)) > DEEPEST_M:
        remedy = "Give the map's `unit`, or the value that means `no_data`. Heights above the sea are no depths."
        raise refusal(f"It has water {deepest:,.0f} m deep on what is damaged.", file=event.source.path, remedy=remedy)


def _firm_depths(firms: gpd.GeoDataFrame, events: Sequence[Event], hazard: Hazard) -> list[Floats]:
    depths, milder = [], np.full(len(firms), -np.inf)
    for event in events:
        depth = exposure(firms.geometry.to_numpy(), event, hazard).intensity
        _check_depths(event, depth)
        if event.return_period:
            depth = milder = np.maximum(depth, milder)
        depths.append(depth)
    return depths


@dataclass(frozen=True)
class _Struck:
    """One event on all sections."""

    depth: Floats
    wet_km: Floats
    usd: Floats
    closed_days: Floats
    strikes: tuple[Strike, ...]
    by_edge: EdgeHarm


class _Network:
    """The sections of a network, as a hazard meets them."""

    def __init__(
        self,
        network: TransportNetwork,
        built: BuiltModel | None,
        hazard: Hazard,
        scenario: Scenario,
        findings: Findings,
    ) -> None:
        edges = network.edges
        self._network, self._hazard, self._scenario, self._findings = network, hazard, scenario, findings
        self.table, self.section = _all_sections(network, built)
        self._km = built_km(network)
        self._protected = np.zeros(len(edges), np.bool_)
        for number, selector in enumerate(scenario.protected):
            self._protected[select(edges, edges.geometry, selector, f"protected.{number}", findings)] = True
        exposable = np.isin(np.arange(len(edges)), impacts.exposable_edges(network, hazard))
        self.assets = Assets(network, exposable, hazard.damage, findings)

    def _sum(self, values: Floats) -> Floats:
        return sum_by(self.section, values, len(self.table) + 1)

    def _most(self, values: Floats, otherwise: float) -> Floats:
        return _highest(self.section, values, len(self.table) + 1, otherwise)

    def struck(self, event: Event, impact: Impact, wet: Wet) -> _Struck:
        count = len(self.section)
        impact.effect[(self._protected | (self.assets.bridge_row >= 0))[impact.rows]] = -1
        depth = _highest(wet.parts.edge, wet.values, count, -np.inf)
        _check_depths(event, depth[self.assets.priced])
        depth[impact.rows] = np.maximum(depth[impact.rows], impact.exposure.intensity)
        deepest = self._most(depth, -np.inf)
        harm = self.assets.harm(wet, deepest[self.section], event.return_period)
        usd, work_days, bridge_days = (np.where(self._protected, 0.0, values) for values in harm)
        flooded = days_closed(impact.strikes, self._scenario, count)
        # Repairs begin when the water has gone, and take whole days.
        repair = np.ceil(self._sum(work_days) * self._hazard.duration_factor - _ROUNDING)
        bridge_days = bridge_days * self._hazard.duration_factor
        under_repair = (repair[self.section] > 0) & (work_days > 0) & (depth > self._hazard.threshold)
        repair_days = np.where(under_repair, (self._most(flooded, 0.0) + repair)[self.section], 0.0)
        strikes = (*closures(repair_days, "Damaged sections"), *closures(bridge_days, "Bridges"))
        # An effect that closes an edge for less than its repair takes adds nothing, unless it fades slowly.
        lasting = [one for one in impact.strikes if one.disruption.recovery_steps or one.parts]
        brief = [one for one in impact.strikes if not (one.disruption.recovery_steps or one.parts)]
        longer = repair_days >= max((days_of(one.disruption, self._scenario) for one in brief), default=math.inf)
        wet_share = sum_by(wet.parts.edge, wet.parts.stop - wet.parts.start, count)
        wet_share[impact.rows] = np.maximum(wet_share[impact.rows], impact.exposure.exposed)
        closed_days = self._most(np.maximum.reduce([flooded, repair_days, bridge_days]), 0.0)
        own = EdgeHarm(depth, wet_share * self._km, usd)
        kept = (*without(brief, longer), *lasting, *strikes)
        return _Struck(deepest, self._sum(own.wet_km), self._sum(usd), closed_days, kept, own)

    def report_unpriced(self, on_edges: Sequence[Impact]) -> None:
        edges = self._network.edges
        exposed = np.unique(np.concatenate([one.rows[one.exposure.exposed > 0] for one in on_edges]))
        is_line = (self._network.role == "line") & (edges["mode"] != "transfer").to_numpy()
        if self._hazard.damage.edges and len(left := exposed[(is_line & ~self.assets.priced)[exposed]]):
            message = (
                f"No row of damage.edges holds for {len(left):,} exposed edges ({listing(edges['id'].iloc[left], 3)}), "
                "so their damage is not counted."
            )
            self._findings.add("warning", message, remedy="Add a row for their mode or class.")


def harm_of(
    subject: BuiltModel | TransportNetwork,
    hazard: Hazard,
    scenario: Scenario,
    findings: Findings,
    *,
    events: Sequence[Event] | None = None,
    for_losses: bool = True,
) -> Harm:
    """Lay a hazard over a model. Pass its `events` to save reading the maps again."""
    built, network = (subject, subject.transport) if isinstance(subject, BuiltModel) else (None, subject)
    events = read_events(hazard, findings) if events is None else events
    weights = impacts.event_weights(events, hazard)[0]
    firms = built.suppliers.firms if built else gpd.GeoDataFrame(columns=FIRM_COLUMNS, geometry=[], crs="EPSG:4326")
    if built and hazard.damage.firms and firms.empty:
        raise InputError("The hazard has `damage.firms`, but this model has no firms. Leave it out.")
    hazard = with_duration_factor(hazard, scenario)
    lines = _Network(network, built, hazard, scenario, findings)
    on_edges = impacts.edge_impacts(network, events, hazard, findings)
    on_firms = impacts.firm_impacts(
        firms, events, hazard if built else hazard.model_copy(update={"firms": ()}), findings
    )
    report_gaps(network, events, on_edges, on_firms, findings)
    lines.report_unpriced(on_edges)
    report_bridges(network, on_edges, hazard, findings)
    if for_losses or hazard.damage.rows:
        reached_by = (firms, events, on_firms) if network.edges.empty else (network.edges, events, on_edges)
        check_maps_reach(*reached_by)

    # Water too shallow to close a road still damages it.
    any_water = hazard.model_copy(update={"threshold": 0.0}) if hazard.damage.rows else hazard
    exposed = np.concatenate([one.rows[one.exposure.exposed > 0] for one in on_edges])
    rows = np.union1d(exposed[network.role[exposed] != "bypass"], np.flatnonzero(lines.assets.priced))
    wet = list(wet_by_event(network.edges.geometry.to_numpy(), rows, events, any_water))
    struck = [lines.struck(*event) for event in zip(events, on_edges, wet, strict=True)]
    strikes = [own.strikes + plants.strikes for own, plants in zip(struck, on_firms, strict=True)]

    firm_damage = np.zeros((len(events), len(firms)))
    if built and hazard.damage.firms:
        capital = firms["output"].to_numpy() * scenario.behaviour.capital_ratio
        depths = _firm_depths(firms, events, any_water)
        for number, (share, days) in enumerate(capital_lost(firms, hazard.damage.firms, depths, findings)):
            firm_damage[number] = share * capital * hazard.damage.cost_factor
            strikes[number] += tuple(capital_losses(share, days * hazard.duration_factor))

    depth, wet_km, usd, closed_days = (
        np.array([getattr(own, name)[:-1] for own in struck]) for name in ("depth", "wet_km", "usd", "closed_days")
    )
    reached = np.flatnonzero((depth > -np.inf).any(axis=0))
    in_money = hazard.damage.cost_factor / (built.suppliers.money_unit if built else 1.0)
    return Harm(
        events=events,
        weights=weights,
        scenario=long_enough(impacts.calm(scenario, findings) if for_losses else scenario, strikes),
        sections=lines.table.iloc[reached].reset_index(drop=True),
        section_of_edge=pd.Index(reached).get_indexer(lines.section),
        depth=depth[:, reached],
        wet_km=wet_km[:, reached],
        damage=usd[:, reached] * in_money,
        closed_days=closed_days[:, reached],
        firms=firms,
        firm_damage=firm_damage,
        on_edges=on_edges,
        on_firms=on_firms,
        wet=wet,
        all_strikes=strikes,
        by_edge=[own.by_edge._replace(damage=own.by_edge.damage * in_money) for own in struck],
    )
