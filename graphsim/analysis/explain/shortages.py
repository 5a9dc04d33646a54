"""Why goods were not sent, step by step.

A firm reorders 1 / T of what its stock lacks in each step, so the lack is the sum of the orders that were not sent,
each fading by 1 - 1 / T a step. Kept for each link, that sum says whose failure emptied a stock, and in what shares.
"""

from typing import NamedTuple

import numpy as np

from graphsim.agents.firms import output_allowed
from graphsim.agents.layout import ROUNDING, Inputs, Links
from graphsim.analysis.explain.causes import NO_CAUSE, Culprits, Kind, Roots, no_roots, root_of
from graphsim.analysis.explain.graph import EventGraph, Reasons
from graphsim.analysis.explain.unsent import Unsent, note_roots
from graphsim.arrays import Floats, Ints, kernel, ranges, ratio, sum_by
from graphsim.engine.engine import Engine

AT_CAPACITY, DAMAGED = -1, -2
_NOTICED = 1e-9


class Stoppages(NamedTuple):
    """Firms that could not fill their orders: a row for each firm and step."""

    event: Ints
    step: Ints
    firm: Ints
    lacking: Ints
    """The product that it ran short of, or `AT_CAPACITY` or `DAMAGED`."""
    output_share: Floats


class Shortfalls(NamedTuple):
    """What a final need went without, and the event that was the reason."""

    event: Ints
    need: Ints
    amount: Floats


@kernel
def _find_scarcest(inputs: Inputs, stock: Floats, firms: Ints, scarcest: Ints, left: Floats) -> None:
    for firm in firms:
        least = np.inf
        for need in range(inputs.first[firm], inputs.first[firm + 1]):
            allows = output_allowed(inputs, need, stock[need])
            if allows < least:
                least, scarcest[firm], left[firm] = allows, need, stock[need]


@kernel
def _find_keenest(links: Links, due: Floats, regular: int, excess: Floats, keenest: Ints) -> None:
    for link in range(len(due)):
        vendor, more = links.vendor[link], due[link] - links.quantity[link] * (link < regular)
        if more > excess[vendor]:
            excess[vendor], keenest[vendor] = more, link


class ShortageTracer:
    def __init__(self, engine: Engine, culprits: Culprits) -> None:
        layout = engine.layout
        self._engine, self._layout, self._culprits = engine, layout, culprits
        self.roots: Roots = no_roots(engine)
        self.graph = EventGraph(len(self.roots.amount))
        self.stoppages: list[Stoppages] = []
        self.shortfalls: list[Shortfalls] = []
        self._fade = 1 - 1 / layout.restock_steps
        self._unsent = Unsent(engine, culprits, self.roots)
        firms, vendors = layout.firm_count, len(layout.vendors.sales)
        self._scarcest, self._left = np.full(firms, -1), np.zeros(firms)
        """The input that will limit each firm in the next step, and its stock."""
        self._record, self._record_weight = np.zeros(vendors, np.int32), np.zeros(vendors)
        """The event that sums up each vendor's failures so far."""
        self._wrecked, self._wrecker = np.zeros(firms), np.zeros(firms, np.int32)
        self._delay, self._delayer = np.zeros(len(layout.lanes)), np.zeros(len(layout.lanes), np.int32)
        self._usual_lead = layout.lead(layout.lanes.hours)
        self._raiser: Ints = np.zeros(0, np.int32)
        self._traced_at = 0

    def _root(self, cause: Ints | int, kind: Kind, product: Ints) -> Ints:
        return root_of(cause, kind, product, len(self._layout.pool))

    def _note(self, roots: Ints, amounts: Floats, examples: Ints) -> None:
        note_roots(roots.astype(np.int64), amounts, examples.astype(np.int64), self._engine.step, self.roots)

    def observe(self) -> None:
        engine, layout, outcome = self._engine, self._layout, self._engine.outcome
        self._note_destruction()
        self._note_more_orders()
        sold = sum_by(layout.vendors.product, outcome.sold, len(layout.pool))
        if (sold < outcome.demand * (1 - _NOTICED)).any() or outcome.shortfall.any():
            self._trace(self._fade ** (engine.step - self._traced_at))
            self._traced_at = engine.step
        self._note_delays()
        state = engine.economy.state
        self._scarcest[:] = -1
        limited = np.flatnonzero(state.limit < state.demand - state.finished)
        _find_scarcest(layout.inputs, state.stock, limited, self._scarcest, self._left)

    def leading_cause(self) -> int:
        """The disruption that has lately kept the most from moving."""
        roots, weights = self._recent()
        if not len(roots):
            return self._culprits.latest()
        return int(roots[weights.argmax()]) // (len(Kind) * len(self._layout.pool))

    def _recent(self) -> tuple[Ints, Floats]:
        roots = np.flatnonzero(self.roots.amount)
        cause, kind = np.divmod(roots // len(self._layout.pool), len(Kind))
        roots = roots[(cause != NO_CAUSE) & (kind != Kind.OVERSHOOT)]
        age = self._engine.step - self.roots.last_step[roots]
        return roots, self.roots.amount[roots] * self._fade ** (age - age.min(initial=self._engine.step))

    def _note_destruction(self) -> None:
        self._wrecked *= self._fade
        destroyed = self._engine.schedule.stock_destroyed(self._engine.step)
        if destroyed is None:
            return
        layout = self._layout
        for cause, firms, share in self._culprits.destroying_stocks():
            worse = firms[share > self._wrecked[firms]]
            self._wrecked[worse], self._wrecker[worse] = share, cause
        firms = np.flatnonzero(destroyed)
        held = sum_by(layout.needs.buyer[: len(layout.inputs.stock)], layout.inputs.stock, layout.firm_count)
        lost = (self._wrecked * (held + layout.output * ROUNDING))[firms]
        roots = self._root(self._wrecker[firms], Kind.STOCK_DESTROYED, layout.vendors.product[firms])
        self._note(roots, lost * self._engine.outcome.other[0] / lost.sum(), firms)

    def _note_more_orders(self) -> None:
        engine, layout, links = self._engine, self._layout, self._layout.links
        if engine.damage.demand is not None:
            raiser = self._culprits.of_more_demand()
            # Orders fall due a step after they are placed, so the latest cause is kept.
            self._raiser = np.where(raiser > 0, raiser, self._raiser) if len(self._raiser) else raiser
            raised = np.flatnonzero(raiser)
            needs = raised + layout.final_needs.start
            more = layout.needs.baseline[needs] * np.maximum(0.0, engine.damage.demand[raised] - 1)
            roots = self._root(raiser[raised], Kind.MORE_DEMAND, layout.needs.product[needs])
            self._note(roots, more, np.searchsorted(links.need, needs.astype(links.need.dtype)))
        added = np.arange(len(layout.suppliers.links), len(links.need))
        if len(added):
            products = layout.vendors.product[links.vendor[added]]
            roots = self._root(self._culprits.of_rebuilding(), Kind.REBUILDING, products)
            self._note(roots, engine.economy.shipping.due[added], added)

    def _note_delays(self) -> None:
        """Goods that are longer on their way are missing from stocks, though none was lost."""
        engine, layout, shipping = self._engine, self._layout, self._engine.economy.shipping
        self._delay *= self._fade
        if not layout.behaviour.transit_time:
            return
        if len(engine.damage.condition.edges):
            later = shipping.passage.lead - self._usual_lead
            longer = later > self._delay
            self._delay[longer], self._delayer[longer] = later[longer], self._culprits.of_detour[longer]
        for batch in shipping.parcels:
            if not batch.spot:
                lane = layout.links.lane[batch.link]
                later = layout.lead(batch.routes.hours)[batch.route] - self._usual_lead[lane]
                longer = later > self._delay[lane]
                self._delay[lane[longer]] = later[longer]
                culprit = self._culprits.of_narrowing[lane[longer]]
                self._delayer[lane[longer]] = np.where(culprit > 0, culprit, self.leading_cause())

    def _stock_reasons(self, events: Ints, needs: Ints) -> list[Reasons]:
        """Why the stock of each of these inputs is low, for the event that goes with it."""
        layout, links, unsent = self._layout, self._layout.links, self._unsent
        first, end = (np.searchsorted(links.need, (needs + side).astype(links.need.dtype)) for side in (0, 1))
        link, event = ranges(first, end - first), np.repeat(events, end - first)
        vendor, lane, firm = links.vendor[link], links.lane[link], layout.needs.buyer[needs]
        faded = self._fade ** (self._engine.step - 1 - self._traced_at)
        delayed = self._root(self._delayer[lane], Kind.DELAYED, layout.vendors.product[vendor])
        wrecked = self._root(self._wrecker[firm], Kind.STOCK_DESTROYED, layout.vendors.product[firm])
        shipped = layout.vendors.tons_per_usd[links.vendor[first]] > 0
        late = links.quantity[link] * self._delay[lane]
        note_roots(delayed, late * ROUNDING, link.astype(np.int64), self._engine.step, self.roots)
        return [
            (event, self._record[vendor], unsent.unfilled[link] * faded),
            (event, unsent.root[link], unsent.stopped[link] * faded),
            (event, delayed, late),
            (events, wrecked, self._wrecked[firm] * layout.inputs.stock[needs] * shipped),
        ]

    def _surges(self, firms: Ints, anything: int) -> Ints:
        """An event for each firm's orders above its baseline, traced through the buyer that added most."""
        layout, links, regular = self._layout, self._layout.links, len(self._layout.suppliers.links)
        if not len(firms):
            return firms
        keenest = np.full(len(layout.vendors.sales), -1)
        _find_keenest(links, self._engine.economy.shipping.due, regular, np.zeros(len(keenest)), keenest)
        link, final, product = keenest[firms], layout.final_needs, layout.vendors.product[firms]
        need = np.where(link >= 0, links.need[link], -1)
        restocking = np.flatnonzero((need >= 0) & (need < final.start))
        reasons = self._stock_reasons(restocking, need[restocking])
        rows = np.flatnonzero(link >= regular)
        roots = self._root(self._culprits.of_rebuilding(), Kind.REBUILDING, product[rows])
        reasons.append((rows, roots, np.ones(len(rows))))
        if len(self._raiser):
            rows = np.flatnonzero((need >= final.start) & (need < final.stop))
            cause = self._raiser[need[rows] - final.start]
            reasons.append((rows, self._root(cause, Kind.MORE_DEMAND, product[rows]), 1.0 * (cause > 0)))
        return self.graph.add(len(firms), reasons, anything)

    def _stopped_firms(self, firms: Ints, anything: int) -> Ints:
        """An event for each firm that could not fill its orders, from what was known before this step."""
        layout, outcome, inputs = self._layout, self._engine.outcome, self._layout.inputs
        output, made, capacity = layout.output[firms], outcome.production[firms], outcome.capacity[firms]
        full = made >= capacity * (1 - _NOTICED)
        damaged = full & (capacity < output / layout.behaviour.utilization * (1 - _NOTICED))
        need, product = np.where(full, -1, self._scarcest[firms]), layout.vendors.product[firms]

        short = np.flatnonzero(need >= 0)
        reasons = self._stock_reasons(short, need[short])
        # Orders above the baseline answer for the part of a lack that no failed delivery accounts for.
        surge, missing = (full & ~damaged).astype(np.float64), np.zeros(len(firms))
        for event, _, weight in reasons:
            missing += sum_by(event, weight, len(firms))
        called_for = inputs.baseline[need[short]] * outcome.target[firms[short]] / output[short]
        lack = np.maximum(called_for, inputs.stock[need[short]]) - self._left[firms[short]]
        surge[short] = (lack - missing[short]) * (outcome.ordered[firms[short]] > output[short] * (1 + _NOTICED))
        rows = np.flatnonzero(surge > 0)
        reasons.append((rows, self._surges(firms[rows], anything), surge[rows]))

        # Without a scarcest input from the last step, a firm can only have lost its stocks in this one.
        rows = np.flatnonzero(~full & (need < 0))
        roots = self._root(self._wrecker[firms[rows]], Kind.STOCK_DESTROYED, product[rows])
        reasons.append((rows, roots, self._wrecked[firms[rows]]))
        if damaged.any():
            rows = np.flatnonzero(damaged)
            roots = self._root(self._culprits.of_lost_capacity()[firms[rows]], Kind.HALTED, product[rows])
            self._note(roots, (outcome.target[firms] - made)[rows], firms[rows])
            reasons.append((rows, roots, np.ones(len(rows))))

        events = self.graph.add(len(firms), reasons, anything)
        lacking = np.where(full & ~damaged, AT_CAPACITY, DAMAGED).astype(np.int32)
        lacking[short] = inputs.product[need[short]]
        steps = np.full(len(firms), self._engine.step, np.int32)
        self.stoppages.append(Stoppages(events, steps, firms.astype(np.int32), lacking, made / output))
        return events

    def _trace(self, fade: float) -> None:
        outcome = self._engine.outcome
        roots, weights = self._recent()
        leading_cause, nothing = self.leading_cause(), np.zeros(1, int)
        overshoot = self._root(leading_cause, Kind.OVERSHOOT, nothing)
        self._note(overshoot, np.ones(1), nothing)
        # What has no reason of its own is shared among all that went wrong lately.
        anything = int(self.graph.add(1, [(np.zeros(len(roots), int), roots, weights)], int(overshoot[0]))[0])
        firms = np.flatnonzero(outcome.fill < 1)
        event_of = np.full(len(outcome.fill), anything, np.int32)
        event_of[firms] = self._stopped_firms(firms, anything)
        self._share_out(event_of, *self._unsent.update(fade, leading_cause))

        rows, unfilled = np.arange(len(firms)), 1 - outcome.fill[firms]
        self._record_weight *= fade
        reasons = [(rows, event_of[firms], unfilled), (rows, self._record[firms], self._record_weight[firms])]
        self._record[firms] = self.graph.add(len(firms), reasons)
        self._record_weight[firms] += unfilled

    def _share_out(self, event_of: Ints, link: Ints, unfilled: Floats, stopped: Floats, root: Ints) -> None:
        """Share each final need's shortfall among its links' reasons, and its own choice to order less."""
        engine, layout, outcome = self._engine, self._layout, self._engine.outcome
        need, count = layout.links.need[link] - layout.final_needs.start, len(outcome.wanted)
        unsent = sum_by(need, unfilled + stopped, count)
        thrift = outcome.shortfall - unsent
        thrifty = np.flatnonzero(thrift > outcome.wanted * _NOTICED)
        needs = (thrifty + layout.final_needs.start).astype(layout.links.need.dtype)
        priced_out = self._root(NO_CAUSE, Kind.PRICED_OUT, np.zeros(len(needs), int))
        self._note(priced_out, thrift[thrifty], np.searchsorted(layout.links.need, needs))
        unsent[thrifty] += thrift[thrifty]
        scale = ratio(outcome.shortfall - engine.normal.shortfall, unsent, 0.0)
        event = np.concatenate([event_of[layout.links.vendor[link]], root, priced_out], dtype=np.int32)
        need = np.concatenate([need, need, thrifty], dtype=np.int32)
        amount = np.concatenate([unfilled, stopped, thrift[thrifty]]) * scale[need]
        lost = amount != 0
        self.shortfalls.append(Shortfalls(event[lost], need[lost], amount[lost]))
