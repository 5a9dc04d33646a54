"""The first pass of a sweep: each outage's detours, what they cost, and whether anything could run short."""

from typing import Any, NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints, sum_by
from graphsim.evaluate.pass_through import PassThrough
from graphsim.model.built import BuiltModel
from graphsim.routing.detours import DetourFinder, Detours, Groups
from graphsim.routing.detours import lane_batches as routed_batches
from graphsim.routing.routes import NO_ROUTE
from graphsim.rules.rerouting import too_dear
from graphsim.rules.stocks import spare_steps

_MARGIN = 1e-9


class Screened(NamedTuple):
    """A sum over the lanes that each outage touches. The last three have a row per duration."""

    tons: Floats
    cut_off_tons: Floats
    extra_freight: Floats
    refused: Floats
    """The goods a step, at their value, of the lanes on which something is not sent."""
    outlast_stocks: Floats
    """Lanes whose delay is longer than a buyer's stock, if the outage goes on."""
    run_down_stocks: Floats
    household_spending: Floats
    export_spending: Floats

    @staticmethod
    def row_count(durations: int) -> int:
        return 5 + 3 * durations

    @classmethod
    def from_rows(cls, rows: Floats) -> "Screened":
        return cls(*rows[:5], *np.split(rows[5:], 3))


def closed_edges(built: BuiltModel, of: str, outages: Groups) -> Groups:
    if of == "edges":
        return outages
    weights, count = built.router.weights, len(outages.first) - 1
    edges = np.tile(np.arange(len(weights.source)), 2)
    outage, node = outages.pairs(np.arange(count))
    member, edge = Groups.of(np.r_[weights.source, weights.target], edges, len(weights.arcs.passing)).pairs(node)
    return Groups.of(outage[member], edge, count)


def lane_batches(built: BuiltModel) -> list[Ints]:
    """All lanes on the network, a few origins at a time. The first batch has those that start where they end."""
    trips = built.lanes.trips
    return [np.flatnonzero(built.router.stays(trips) & (trips.origin >= 0)), *routed_batches(built.router, built.lanes)]


class OutageDetours:
    """The detours of lanes around outages of edges or of nodes."""

    def __init__(self, built: BuiltModel, of: str, outages: Groups) -> None:
        self.count, self._built = len(outages.first) - 1, built
        self._finder = DetourFinder(built.router, closed_edges(built, of, outages))
        outage, node = outages.pairs(np.arange(self.count if of == "nodes" else 0))
        self._of_node = Groups.of(node, outage, len(built.transport.nodes))

    def of_batch(self, lanes: Ints) -> Detours:
        trips = self._built.lanes.trips.take(lanes)
        if self._built.router.stays(trips).all():
            position, outage = self._of_node.pairs(trips.origin)
            return Detours(outage, lanes[position], np.tile(NO_ROUTE, (len(outage), 1)))
        return self._finder.of_lanes(self._built.lanes, lanes)


def _least_by_lane(economy: EconomyArrays, values: Floats) -> Floats:
    least = np.full(len(economy.lanes), np.inf)
    np.minimum.at(least, economy.links.lane, values)
    return least


def lane_goods(economy: EconomyArrays) -> Floats:
    """The value of what each lane carries in a step."""
    return sum_by(economy.links.lane, economy.links.quantity, len(economy.lanes))


class Screen:
    def __init__(self, economy: EconomyArrays, durations: tuple[int, ...]) -> None:
        self._economy, self._durations, links = economy, durations, economy.links
        self._max_extra_freight = _least_by_lane(economy, economy.sellers.max_extra_freight[links.seller])
        self._spare_steps = _least_by_lane(economy, economy.derived(spare_steps)[links.need]) - _MARGIN
        tons = links.quantity * economy.sellers.tons_per_usd[links.seller] * economy.built.suppliers.money_unit
        self._tons = sum_by(links.lane, tons, len(economy.lanes))
        self._goods = lane_goods(economy)
        self._paid = [economy.derived(PassThrough).per_lane(duration) for duration in durations]

    def add_up(self, detours: Detours, count: int) -> Floats:
        """The rows of `Screened` for these detours."""
        economy, lane = self._economy, detours.trip
        usual = economy.lanes.totals[lane]
        extra, tons = np.maximum(0.0, detours.totals[:, 0] - usual[:, 0]), self._tons[lane]
        cut_off, delay, spare = (
            np.isinf(extra),
            economy.lead(detours.totals[:, 1] - usual[:, 1]),
            self._spare_steps[lane],
        )
        charged, outlasts = np.where(cut_off, 0.0, extra), (delay > 0) & (delay > spare)
        rows: list[Any] = [
            *(tons, tons * cut_off, tons * charged / economy.built.suppliers.money_unit),
            *(too_dear(extra, self._max_extra_freight[lane]) * self._goods[lane], outlasts),
            *(outlasts & (duration > spare) for duration in self._durations),
            *(charged * paid[lane, buyers] for buyers in (0, 1) for paid in self._paid),
        ]
        return np.array([sum_by(detours.closure, values, count) for values in rows])
