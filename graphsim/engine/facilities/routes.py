"""Where facilities stand on the network, and how much of each flow its routes let through."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints, ratio
from graphsim.disruptions.effects import Effects
from graphsim.errors import InputError, listing
from graphsim.facilities.agent import BaseAgent
from graphsim.facilities.agent_model import AgentModel
from graphsim.facilities.flows import Store, WiredFlow
from graphsim.findings import Findings
from graphsim.model.attach import nearest_nodes
from graphsim.network.reach import check_reach
from graphsim.routing.condition import INTACT, Condition
from graphsim.routing.plan import RoutingPlan
from graphsim.routing.profiles import Profile, profile_of
from graphsim.routing.router import Router
from graphsim.routing.routes import Routes, Trips
from graphsim.rules.capacity import Capacities
from graphsim.settings.base import error_unless_stored
from graphsim.units import STEP_DAYS, STEPS_PER_YEAR

_TONS_IN = {
    **dict.fromkeys(["mg", "milligram"], 1e-9),
    **dict.fromkeys(["g", "gram"], 1e-6),
    **dict.fromkeys(["kg", "kilo", "kilogram"], 1e-3),
    **dict.fromkeys(["t", "ton", "tonne", "metric ton"], 1.0),
    **dict.fromkeys(["lb", "pound"], 0.45359237e-3),
    "short ton": 0.90718474,
    "long ton": 1.0160469088,
}
_CACHE_MB = 4.0

FlowKey = tuple[str, int]
"""An agent's name, and the place of a flow among its own."""


class Leg(NamedTuple):
    """One currency's way over one connection between two located agents."""

    flow: FlowKey
    link: int
    slot: int
    tons_per_unit: float
    full_tons: float
    """What the flow asks for in one step of the scenario, at its `value` and `amount`."""
    label: str


class Hindrance(NamedTuple):
    """What `WiredFlow.hinder` takes."""

    shares: dict[int, float]
    bottlenecks: dict[frozenset[int], float]


class FacilityRoutes:
    """The same for every run of one economy."""

    def __init__(self, economy: EconomyArrays, model: AgentModel, findings: Findings) -> None:
        self._built, self._model, self._findings = economy.built, model, findings
        self._step, self._capacities = economy.scenario.step, economy.derived(Capacities)
        self._weights = economy.built.router.weights
        self.edge_count = len(self._weights.source)
        self.sites = self._attach()
        self.legs: list[Leg] = []
        self._trips: list[tuple[int, int, int]] = []
        self._profiles: dict[Profile, int] = {}
        for agent in model.agents.values():
            with findings.collecting():
                self._add_legs(agent)
        findings.raise_errors()
        routing = economy.built.settings.routing.model_copy(update={"cache_mb": _CACHE_MB})
        self._router = Router(self._weights, RoutingPlan(tuple(self._profiles)), routing, threads=1)
        self.baseline = self._router.routes(Trips(*np.array(self._trips, np.int32).reshape(-1, 3).T.copy()))
        for leg in np.flatnonzero(np.isinf(self.baseline.cost)):
            self._refuse(
                f"{self.legs[leg].label} has no route even without disruptions.",
                "Check max_hours, and the modes and limits of the currency's cargo class.",
            )
        findings.raise_errors()
        self._stated = np.flatnonzero(np.isfinite(self._capacities.stated[: self.edge_count]))
        if len(self._stated) and self.legs:
            self._room = self._raised_capacities()
            findings.raise_errors()

    def _refuse(self, message: str, remedy: str) -> None:
        self._findings.add(error_unless_stored(), message, file=self._model._file, remedy=remedy)

    def _attach(self) -> pd.DataFrame:
        """By name, each located agent's `lon`, `lat`, `node` and the `km` to it. They join a node of the roads."""
        points = {name: at for name, agent in self._model.agents.items() if (at := agent.settings.location)}
        sites = pd.DataFrame([(at.lon, at.lat) for at in points.values()], list(points), ["lon", "lat"], dtype=float)
        located = sites.assign(abroad=False, place=list(points), file=self._model._file)
        if points:
            problems = Findings()
            check_reach(
                self._built.transport, located, self._built.settings.transport.max_access_km, problems, movable=False
            )
            for item in problems.errors:
                self._refuse(f"{listing(item.rows)}: {item.message}", item.remedy)
        sites["node"], sites["km"] = nearest_nodes(located, self._built.transport)
        return sites

    def _add_legs(self, agent: BaseAgent) -> None:
        place, first_leg = f"agents.{agent.name}", len(self.legs)
        for position, flow in enumerate(agent._wiring.flows):
            before, limit = len(self.legs), flow.settings.max_hours
            if agent.settings.location:
                self._add_flow(agent, (agent.name, position), flow, limit or agent.settings.max_hours)
            if limit and len(self.legs) == before:
                self._refuse_idle_limit(f"{place}.flows.{flow.direction}.{flow.currency}")
        if agent.settings.max_hours and len(self.legs) == first_leg:
            self._refuse_idle_limit(place)
        joined = {link.name: at for flow in agent._wiring.flows for link in flow.links if (at := _location(link.store))}
        if not agent.settings.location and len(set(joined.values())) > 1:
            self._refuse(
                f"{place}: It has no location, so what it moves between {listing(joined)} needs no route.",
                "Give it the location of one of them.",
            )

    def _refuse_idle_limit(self, place: str) -> None:
        self._refuse(f"{place}.max_hours: No connection here needs a route.", "Give both of its ends a location.")

    def _add_flow(self, agent: BaseAgent, key: FlowKey, flow: WiredFlow, max_hours: float | None) -> None:
        full = flow.value * agent.amount * 24 * STEP_DAYS[self._step]
        for position, link in enumerate(flow.links):
            if link.store is agent or not _location(link.store):
                continue
            giver, taker = (link.name, agent.name) if flow.inward else (agent.name, link.name)
            for currency, slot in link.slots.items():
                if tons := self._tons_per_unit(currency):
                    label = f"agents.{agent.name}.flows.{flow.direction}.{flow.currency}: The connection {link.name}"
                    self.legs.append(Leg(key, position, slot, tons, full * tons, label))
                    nodes = self.sites["node"]
                    self._trips.append((self._profile(currency, max_hours), nodes.at[giver], nodes.at[taker]))

    def _tons_per_unit(self, name: str) -> float:
        currency = self._model.currencies[name]
        if currency.tons_per_unit is not None:
            return currency.tons_per_unit
        unit = "t" if currency.unit == "Mg" else currency.unit.strip().casefold().removesuffix("s")
        if unit not in _TONS_IN:
            message = f"currencies.{name}: The weight of one {currency.unit or 'unit'} is not known."
            self._refuse(message, "Give it a tons_per_unit, or a unit of mass such as kg.")
        return _TONS_IN.get(unit, 1e-3)

    def _profile(self, currency: str, max_hours: float | None) -> int:
        try:
            cargo = self._model.currencies[currency].cargo
            profile = profile_of(cargo, self._built.settings.routing, self._weights.modes)
        except InputError as error:
            raise InputError(f"{self._model._file}: currencies.{currency}.cargo: {error}") from None
        profile = replace(profile, max_hours=min(profile.max_hours, max_hours or np.inf))
        return self._profiles.setdefault(profile, len(self._profiles))

    def routes(self, condition: Condition) -> Routes:
        """A route for each leg, which keeps its baseline route unless that is touched."""
        return self._router.rerouted(self.baseline, condition) if self.legs else self.baseline

    def edges_of(self, routes: Routes) -> list[Ints]:
        offsets, edges = routes.edge_lists(self.edge_count)
        return np.split(edges, offsets[1:-1]) if self.legs else []

    def edges_needed(self, condition: Condition) -> Ints:
        """Those of the routes. A leg within one node uses none, and is given those that close with that node."""
        routes, weights = self.routes(condition), self._weights
        alone = routes.trips.origin[routes.trips.origin == routes.trips.destination]
        meeting = np.flatnonzero(np.isin(weights.source, alone) | np.isin(weights.target, alone))
        return np.union1d(routes.edge_lists(self.edge_count)[1], meeting)

    def _offered(self, condition: Condition) -> Floats:
        """The tons that seek each edge in a step: the economy's baseline shipments, and every flow in full, once."""
        built = self._built
        lanes = built.router.rerouted(built.lanes, condition)
        tons = lanes.loads(built.lane_tons / STEPS_PER_YEAR[self._step], self.edge_count)
        by_flow: defaultdict[FlowKey, dict[int, float]] = defaultdict(dict)
        for leg, edges in zip(self.legs, self.edges_of(self.routes(condition)), strict=True):
            loads = by_flow[leg.flow]
            loads |= {edge: max(leg.full_tons, loads.get(edge, 0.0)) for edge in edges.tolist()}
        for loads in by_flow.values():
            tons[list(loads)] += list(loads.values())
        return tons[self._stated]

    def _raised_capacities(self) -> Floats:
        """As for the economy, what the undisrupted network is asked to carry must fit, or may raise a capacity."""
        stated, offered = self._capacities.stated[self._stated], self._offered(INTACT)
        if len(too_low := self._stated[stated < offered * (1 - 1e-9)]):
            level = "warning" if self._built.settings.routing.overloaded == "raise_capacity" else error_unless_stored()
            raised = level == "warning"
            self._findings.add(
                level,
                f"Facilities ask more of {len(too_low):,} edges than their capacity leaves"
                + (", which was raised to that." if raised else "."),
                file=self._model._file,
                rows=self._built.transport.edges["id"].iloc[too_low],
                remedy="To limit a delivery without a disruption, lower its flow's value."
                + " Or correct the capacity, or set routing.overloaded: raise_capacity." * (not raised),
            )
        return np.maximum(stated, offered)

    def _passing(self, effects: Effects) -> Floats:
        """The share of a shipment that passes each edge, followed by each node."""
        shares = np.ones(len(self._capacities.stated)) if effects.room is None else effects.room.copy()
        if len(self._stated):
            fits = ratio(shares[self._stated] * self._room, self._offered(effects.condition), 1.0)
            shares[self._stated] = np.where(fits < 1 - 1e-9, fits, 1.0)
        return shares

    def hindrances(self, effects: Effects) -> dict[FlowKey, Hindrance]:
        """For the flows of which some connection is cut or narrowed."""
        if not self.legs or (effects.room is None and effects.condition.key == INTACT.key):
            return {}
        routes, passing = self.routes(effects.condition), self._passing(effects)
        found: defaultdict[FlowKey, Hindrance] = defaultdict(lambda: Hindrance({}, {}))
        links_at: defaultdict[tuple[FlowKey, int], set[int]] = defaultdict(set)
        for row, (leg, edges) in enumerate(zip(self.legs, self.edges_of(routes), strict=True)):
            nodes = np.r_[routes.trips.origin[row], self._weights.source[edges], self._weights.target[edges]]
            places = np.r_[edges, nodes + self.edge_count]
            share = 0.0 if np.isinf(routes.cost[row]) else float(passing[places].min())
            if share < 1:
                shares = found[leg.flow].shares
                shares[leg.link] = min(share, shares.get(leg.link, 1.0))
                for place in places[passing[places] < 1].tolist():
                    links_at[leg.flow, place].add(leg.link)
        # A second connection over the same narrow road must not double what gets through.
        for (flow, place), links in links_at.items():
            if len(links) > 1:
                narrow = found[flow].bottlenecks
                narrow[frozenset(links)] = min(float(passing[place]), narrow.get(frozenset(links), 1.0))
        return dict(found)

    def edge_tons(self, condition: Condition, moved: Floats) -> Floats:
        """The tons on each edge, from the amounts in the model's slots."""
        tons = np.zeros(len(self.legs))
        # A currency that is drawn both by name and by category is recorded once, and has two legs.
        for slot, row in {leg.slot: row for row, leg in enumerate(self.legs)}.items():
            tons[row] = moved[slot] * self.legs[row].tons_per_unit
        return self.routes(condition).loads(tons, self.edge_count)


def _location(agent: Store | None) -> object:
    return agent.settings.location if agent else None
