"""Overloaded edges and nodes cut shipments, and what is cut looks for a way around."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING, EconomyArrays
from graphsim.arrays import Floats
from graphsim.disruptions.effects import Spell
from graphsim.findings import Findings
from graphsim.routing.capacity import Room, reference_loads, reference_loads_by_km, route_tons, traffic
from graphsim.rules.now import HeldBack, Shipments, Step, Unsent
from graphsim.rules.orders import quantity
from graphsim.rules.rule import Rule, Shortcut, Stir
from graphsim.rules.shipping import current_routes, shipments_by
from graphsim.units import STEPS_PER_YEAR


class Capacities:
    """Tons a step on each edge, followed by each node."""

    def __init__(self, economy: EconomyArrays) -> None:
        built, weights = economy.built, economy.built.router.weights
        edges, nodes = built.transport.edges, built.transport.nodes
        self.baseline = traffic(built.lanes, built.lane_tons / STEPS_PER_YEAR[economy.scenario.step], weights)
        self.given = np.r_[edges["capacity"].to_numpy() * economy.step_days, np.full(len(nodes), np.inf)]
        self.stated = np.maximum(self.given, self.baseline)
        self.headroom = float((self.stated - self.baseline).min(initial=np.inf))
        self.limited = self.headroom < np.inf
        self._built = built

    @cached_property
    def _reference(self) -> Floats:
        network = self._built.transport
        if self._built.plan.loads_by_km:
            usual = reference_loads_by_km(self.baseline, network)
        else:
            parts = zip(np.split(self.baseline, [len(network.edges)]), (network.edges, network.nodes), strict=True)
            usual = np.concatenate([reference_loads(loads, table["mode"].factorize()[0]) for loads, table in parts])
        return np.where(np.isfinite(self.given), self.stated, usual)

    def under(self, share: Floats | None) -> Floats | None:
        """With these shares left; None if nothing is limited."""
        if share is None:
            return self.stated if self.limited else None
        return np.where(share < 1, share * self._reference, self.stated)


def _check(economy: EconomyArrays, findings: Findings) -> None:
    capacities, edges = economy.derived(Capacities), economy.built.transport.edges
    # The build fits the baseline to a year of 364 days, and twelve months have 360. Only an old store is further off.
    too_low = np.flatnonzero(capacities.given < capacities.baseline * (360 / 364 - 1e-9))
    if len(too_low):
        daily = capacities.baseline / economy.step_days
        worst = too_low[np.argsort(capacities.given[too_low] / capacities.baseline[too_low], kind="stable")]
        findings.add(
            "warning",
            f"{len(too_low):,} edges carry more at baseline than their stated capacity, which was raised to that.",
            rows=[f"{edges['id'].iat[row]} ({edges['capacity'].iat[row]:,.6g} to {daily[row]:,.6g})" for row in worst],
            remedy="Capacities are tons a day, in both directions together.",
        )


def _tons_per_unit(economy: EconomyArrays) -> Floats:
    return economy.sellers.tons_per_usd * economy.built.suppliers.money_unit


def _most_added_tons(now: Step, spell: Spell) -> float:
    """No edge gains more than the tons that take a detour and those that are ordered on top."""
    economy, whole, moved = now.economy, now.economy.whole, current_routes(now, spell).touched_links
    on_top = np.maximum(0.0, now.state.due - economy.links.quantity) * _tons_per_unit(economy)[economy.links.seller]
    return float(on_top.sum() + (whole.links.quantity[moved] * _tons_per_unit(whole)[whole.links.seller[moved]]).sum())


def _could_overload(now: Step, spell: Spell) -> bool:
    """Whether the baseline's tons and those that are ordered on top pass a capacity, on the routes as they stand."""
    economy, built, capacities = now.economy, now.economy.built, now.economy.whole.derived(Capacities)
    if not capacities.limited or _most_added_tons(now, spell) <= capacities.headroom:
        return False
    if economy.scenario.markets.spot_share or not economy.part:
        return True
    routes, links = current_routes(now, spell).routes, economy.links
    on_top = np.maximum(0.0, now.state.due - links.quantity)
    tons = route_tons(len(routes), links.lane, on_top, links.seller, _tons_per_unit(economy))
    tons += economy.whole.derived(lane_tons)
    loads = routes.loads(tons, built.router.edge_count)
    return bool((loads > capacities.stated[: len(loads)] * (1 + 1e-12)).any())


def lane_tons(economy: EconomyArrays) -> Floats:
    """In a step, at baseline."""
    links = economy.links
    return route_tons(len(economy.lanes), links.lane, quantity(economy), links.seller, _tons_per_unit(economy))


def _stirs(now: Step) -> Iterator[Stir]:
    """Room is shared among all shipments, so all are stepped as soon as it could run out."""
    for spell in now.spells:
        if spell.effects.room is not None or _could_overload(now, spell):
            yield Stir(everything=True)


def _holds(economy: EconomyArrays) -> Shortcut:
    """`LINEAR` holds where the detours fit, which a ranking checks."""
    return Shortcut.ALL & ~Shortcut.EARLY_STOP if economy.derived(Capacities).limited else Shortcut.ALL


CAPACITY = Rule(holds=_holds, stirs=_stirs, check=_check)


class FreeCapacity(dict[Spell, Room]):
    """What is left in each spell of the step in which anything is limited."""


def within_capacity(now: Step, batch: Shipments) -> list[Shipments]:
    """Cut the batch, in place, to what fits its routes, and return what finds a way around."""
    economy, room = now.economy, now.kept(FreeCapacity).get(batch.spell)
    if room is None:
        return []
    tons_per_unit, routes = _tons_per_unit(economy), batch.routes()
    share, cut = room.fit(routes, batch.route, batch.amount, batch.seller, tons_per_unit)
    if not len(cut):
        return []
    wanted, link, seller, route = batch.amount[cut], batch.link[cut], batch.seller[cut], batch.route[cut]
    batch.amount[cut] = wanted * share[route]
    dearest = economy.lanes.cost[economy.links.lane[link]] + economy.sellers.max_extra_freight[seller]
    kind = "overflow" if batch.kind == "regular" else batch.kind
    unsent, batches = wanted - batch.amount[cut], []
    for rows, moved, detours, detour in room.divert(routes, share, route, wanted * tons_per_unit[seller], dearest):
        amount = wanted[rows] * moved
        batches.append(shipments_by(economy, kind, batch.spell, link[rows], seller[rows], amount, detours, detour))
        unsent[rows] -= amount
    if batch.kind == "regular":
        stuck = unsent > wanted * ROUNDING
        now.held_back.append(HeldBack(Unsent.NO_ROOM, link[stuck], unsent[stuck]))
    return batches


@CAPACITY.phase
def fit_capacities(now: Step) -> None:
    economy, free = now.economy, now.kept(FreeCapacity)
    free.clear()
    for batch in [] if economy.part else list(now.shipments):
        effects = batch.spell.effects
        if (capacity := economy.derived(Capacities).under(effects.room)) is not None:
            free[batch.spell] = Room(economy.built.router, effects.condition, capacity * batch.spell.share)
            now.shipments += within_capacity(now, batch)
