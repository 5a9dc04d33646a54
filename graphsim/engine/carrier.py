"""The transport network as the economy meets it in one step: routes, their extra cost and lead, and room."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, Ints
from graphsim.disruptions.effects import Damage
from graphsim.findings import Findings
from graphsim.markets.parcels import Parcels
from graphsim.markets.rationing import Fills
from graphsim.model.built import BuiltModel
from graphsim.routing.capacity import Room, reference_loads, route_tons, traffic
from graphsim.routing.condition import Condition
from graphsim.routing.routes import Routes
from graphsim.units import STEP_DAYS, STEPS_PER_YEAR, StepName


class Passage(NamedTuple):
    """The way of each lane on the network as it stands."""

    routes: Routes
    extra_cost: Floats
    """USD a ton above the baseline; infinite without a route."""
    lead: Floats


class Shipping(NamedTuple):
    """What left in one step. The next step overwrites the arrays."""

    due: Floats
    """The order that each link had to fill."""
    sent: Floats
    """What left on each link by its lane."""
    fills: Fills
    passage: Passage
    parcels: list[Parcels]
    damage: Damage

    def delivered(self) -> Floats:
        """What has left for each link, by any way."""
        delivered = self.sent.copy() if self.parcels else self.sent
        for batch in self.parcels:
            np.add.at(delivered, batch.link, batch.amount)
        return delivered

    def loads(self, layout: Layout, edge_count: int, per_unit: Floats) -> Floats:
        """What each edge carries, where each unit of a vendor's goods counts as its `per_unit`."""
        loads = _loads(self.passage.routes, layout.links.lane, self.sent, layout.links.vendor, per_unit, edge_count)
        for batch in self.parcels:
            loads += _loads(batch.routes, batch.route, batch.amount, batch.vendor, per_unit, edge_count)
        return loads


def _loads(routes: Routes, route: Ints, amount: Floats, vendor: Ints, per_unit: Floats, edge_count: int) -> Floats:
    return routes.loads(route_tons(len(routes), route, amount, vendor, per_unit), edge_count)


def baseline_loads(layout: Layout, edge_count: int, per_unit: Floats) -> Floats:
    return _loads(layout.lanes, layout.links.lane, layout.links.quantity, layout.links.vendor, per_unit, edge_count)


class Capacities:
    """Tons a step on each edge, followed by each node."""

    def __init__(self, built: BuiltModel, step: StepName, findings: Findings) -> None:
        edges, node_count = built.transport.edges, len(built.transport.nodes)
        weights = built.router.weights
        self.baseline = traffic(built.lanes, built.lane_tons / STEPS_PER_YEAR[step], weights)
        stated = np.r_[edges["capacity"].to_numpy() * STEP_DAYS[step], np.full(node_count, np.inf)]
        too_low = np.flatnonzero(stated < self.baseline * (1 - 1e-9))
        if len(too_low):
            daily = self.baseline / STEP_DAYS[step]
            worst = too_low[np.argsort(stated[too_low] / self.baseline[too_low], kind="stable")]
            findings.add(
                "warning",
                f"{len(too_low):,} edges carry more at baseline than their stated capacity, which was raised to that.",
                rows=[
                    f"{edges['id'].iat[row]} ({edges['capacity'].iat[row]:,.6g} to {daily[row]:,.6g})" for row in worst
                ],
                remedy="Capacities are tons a day, in both directions together.",
            )
        self.stated = np.maximum(stated, self.baseline)
        self.limited = bool(np.isfinite(stated).any())
        node_mode = built.transport.nodes["mode"].factorize(sort=True)[0]
        usual = [
            reference_loads(self.baseline[: len(edges)], weights.mode),
            reference_loads(self.baseline[len(edges) :], node_mode),
        ]
        self._reference = np.where(np.isfinite(stated), self.stated, np.concatenate(usual))

    def under(self, share: Floats | None) -> Floats | None:
        """With these shares left; None if nothing is limited."""
        if share is None:
            return self.stated if self.limited else None
        return np.where(share < 1, share * self._reference, self.stated)


class Carrier:
    def __init__(self, built: BuiltModel, capacities: Capacities) -> None:
        self._router, self._capacities = built.router, capacities
        self._lanes = replace(built.lanes, forests=())
        self._foreseen: dict[str, Routes] = {}
        self._latest: tuple[str, Layout, Passage] | None = None

    def foresee(self, condition: Condition, lanes: Ints, totals: Floats) -> None:
        """Take detours that are known already. They have no edges, so they serve neither capacities nor maps."""
        self._foreseen[condition.key] = self._lanes.replaced(lanes, Routes(self._lanes.trips.take(lanes), (), totals))

    def passage(self, layout: Layout, condition: Condition) -> Passage:
        if self._latest is None or self._latest[:2] != (condition.key, layout):
            routes = self._foreseen.get(condition.key) or self._router.rerouted(layout.lanes, condition)
            baseline = np.where(np.isfinite(layout.lanes.cost), layout.lanes.cost, 0.0)
            extra_cost = np.maximum(0.0, routes.cost - baseline)
            # A lane that nothing can afford must not make the ring of arrivals longer.
            affordable = extra_cost <= layout.vendors.dearest[layout.vendors.tons_per_usd > 0].max(initial=0.0)
            self._latest = condition.key, layout, Passage(routes, extra_cost, layout.lead(routes.hours) * affordable)
        return self._latest[2]

    def room(self, damage: Damage) -> Room | None:
        capacity = self._capacities.under(damage.room)
        return None if capacity is None else Room(self._router, damage.condition, capacity)
