"""Why goods were not sent, step by step.

A firm reorders 1 / T of what its stock lacks in each step, so the lack is the sum of the orders that were not sent,
each fading by 1 - 1 / T a step. Kept for each link, that sum says whose failure emptied a stock, and in what shares.
"""

from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING, Links
from graphsim.analysis.explain.arrears import Arrears
from graphsim.analysis.explain.causes import NO_CAUSE, CauseLookup, Kind, RootCauses, no_roots, root_of
from graphsim.analysis.explain.graph import EventGraph, Reasons
from graphsim.analysis.explain.unsent import UnsentOrders, note_roots
from graphsim.arrays import Floats, Ints, kernel, ranges, ratio, sum_by
from graphsim.engine.engine import Engine
from graphsim.rules.now import AT_CAPACITY, DAMAGED, STOCK_LOST
from graphsim.rules.pools import members
from graphsim.rules.shipping import current_routes
from graphsim.rules.waiting import stuck_orders

_NOTICED = 1e-9


class Stoppages(NamedTuple):
    """Firms that could not fill their orders: a row for each firm and step."""

    event: Ints
    step: Ints
    firm: Ints
    lacking: Ints
    """The product that it ran short of, or the code of what else held it back."""
    output_share: Floats


class Shortfalls(NamedTuple):
    """What a final need missed in one step, and the event that was the reason."""

    event: Ints
    need: Ints
    amount: Floats


@kernel
def _find_keenest(links: Links, due: Floats, regular: int, excess: Floats, keenest: Ints) -> None:
    for link in range(len(due)):
        seller, more = links.seller[link], due[link] - links.quantity[link] * (link < regular)
        if more > excess[seller]:
            excess[seller], keenest[seller] = more, link


class ShortageTracer:
    def __init__(self, engine: Engine, causes: CauseLookup) -> None:
        economy = engine.now.economy
        self._engine, self._economy, self._causes = engine, economy, causes
        self.roots: RootCauses = no_roots(engine)
        self.graph = EventGraph(len(self.roots.amount))
        self.stoppages: list[Stoppages] = []
        self.shortfalls: dict[int, Shortfalls] = {}
        """By step."""
        self._fade = 1 - 1 / economy.restock_steps
        self._unsent = UnsentOrders(engine, causes, self.roots)
        firms, sellers = economy.firm_count, len(economy.sellers.sales)
        self._record, self._record_weight = np.zeros(sellers, np.int32), np.zeros(sellers)
        """The event that sums up each seller's failures so far."""
        self._wrecked, self._wrecker = np.zeros(firms), np.zeros(firms, np.int32)
        self._delay, self._delayer = np.zeros(len(economy.lanes)), np.zeros(len(economy.lanes), np.int32)
        self._raiser: Ints = np.zeros(0, np.int32)
        self._traced_at = 0
        self.arrears = Arrears(engine)
        self.borne_by_firms: list[tuple[Ints, Floats]] = []
        """Events, and what firms lost by them in waiting and in emergency purchases."""

    def _root(self, cause: Ints | int, kind: Kind, product: Ints) -> Ints:
        return root_of(cause, kind, product, self._economy.product_count)

    def _note(self, roots: Ints, amounts: Floats, examples: Ints) -> None:
        note_roots(roots.astype(np.int64), amounts, examples.astype(np.int64), self._engine.step, self.roots)

    def observe(self) -> None:
        engine, economy, state = self._engine, self._economy, self._engine.now.state
        self._note_destruction()
        self._note_more_orders()
        missed = self.arrears.observe()
        sold, asked = (sum_by(economy.sellers.product, side, 0) for side in (state.sold, state.asked))
        if (sold < asked * (1 - _NOTICED)).any() or missed.any() or self._firms_lose():
            self._trace(missed, self._fade ** (engine.step - self._traced_at))
            self._traced_at = engine.step
        self._note_delays()

    def _firms_lose(self) -> bool:
        now = self._engine.now
        return any(vars(now.state)[x.array].any() for rule in now.rules for x in rule.losses if x.borne_by == "firm")

    def _note_firms_losses(self, anything: int) -> None:
        now = self._engine.now
        if self._firms_lose():
            link, cost = stuck_orders(now)
            worth = self._engine.built.suppliers.yardstick.worth
            self.borne_by_firms.append((self._unsent.root[link], cost * worth))
            emergency = self._engine.series("emergency_loss")[-1:]
            self.borne_by_firms.append((np.array([anything]), emergency))

    def leading_cause(self) -> int:
        """The disruption that has lately kept the most from moving."""
        roots, weights = self._recent()
        if not len(roots):
            return self._causes.latest()
        return int(roots[weights.argmax()]) // (len(Kind) * self._economy.product_count)

    def _recent(self) -> tuple[Ints, Floats]:
        roots = np.flatnonzero(self.roots.amount)
        cause, kind = np.divmod(roots // self._economy.product_count, len(Kind))
        roots = roots[(cause != NO_CAUSE) & (kind != Kind.OVERSHOOT)]
        age = self._engine.step - self.roots.last_step[roots]
        return roots, self.roots.amount[roots] * self._fade ** (age - age.min(initial=self._engine.step))

    def _note_destruction(self) -> None:
        self._wrecked *= self._fade
        destroyed = self._engine.schedule.stock_destroyed(self._engine.step)
        if destroyed is None:
            return
        economy = self._economy
        for cause, firms, share in self._causes.destroying_stocks():
            worse = firms[share > self._wrecked[firms]]
            self._wrecked[worse], self._wrecker[worse] = share, cause
        firms = np.flatnonzero(destroyed)
        held = sum_by(economy.needs.buyer[: len(economy.inputs.stock)], economy.inputs.stock, economy.firm_count)
        lost = (self._wrecked * (held + economy.output * ROUNDING))[firms]
        roots = self._root(self._wrecker[firms], Kind.STOCK_DESTROYED, economy.sellers.product[firms])
        self._note(roots, lost * self._engine.now.state.destroyed.sum() / lost.sum(), firms)

    def _note_more_orders(self) -> None:
        engine, economy, links = self._engine, self._economy, self._economy.links
        if engine.effects.demand is not None:
            raiser = self._causes.of_more_demand()
            # Orders fall due a step after they are placed, so the latest cause is kept.
            self._raiser = np.where(raiser > 0, raiser, self._raiser) if len(self._raiser) else raiser
            raised = np.flatnonzero(raiser)
            needs = raised + economy.final_needs.start
            more = economy.needs.baseline[needs] * np.maximum(0.0, engine.effects.demand[raised] - 1)
            roots = self._root(raiser[raised], Kind.MORE_DEMAND, economy.needs.product[needs])
            self._note(roots, more, np.searchsorted(links.need, needs.astype(links.need.dtype)))
        added = np.arange(len(economy.built.suppliers.links), len(links.need))
        if len(added):
            products = economy.sellers.product[links.seller[added]]
            roots = self._root(self._causes.of_rebuilding(), Kind.REBUILDING, products)
            self._note(roots, engine.now.state.due[added], added)

    def _note_delays(self) -> None:
        """Goods that are longer on their way are missing from stocks, though none was lost."""
        now, economy = self._engine.now, self._economy
        self._delay *= self._fade
        for spell in now.spells:
            if len(spell.effects.condition.edges):
                routes = current_routes(now, spell)
                later = routes.delay * spell.share * ~np.isinf(routes.extra_cost)
                longer = later > self._delay
                self._delay[longer], self._delayer[longer] = later[longer], self._causes.of_detour[longer]
        for batch in now.shipments:
            if batch.kind == "overflow":
                lane, later = economy.links.lane[batch.link], batch.lead - economy.links.lead[batch.link]
                longer = later > self._delay[lane]
                self._delay[lane[longer]] = later[longer]
                culprit = self._causes.of_narrowing[lane[longer]]
                self._delayer[lane[longer]] = np.where(culprit > 0, culprit, self.leading_cause())

    def _stock_reasons(self, events: Ints, needs: Ints) -> list[Reasons]:
        """Why the stock of each of these inputs is low, for the event that goes with it."""
        economy, links, unsent = self._economy, self._economy.links, self._unsent
        first, end = (np.searchsorted(links.need, (needs + side).astype(links.need.dtype)) for side in (0, 1))
        link, event = ranges(first, end - first), np.repeat(events, end - first)
        seller, lane, firm = links.seller[link], links.lane[link], economy.needs.buyer[needs]
        faded = self._fade ** (self._engine.step - 1 - self._traced_at)
        delayed = self._root(self._delayer[lane], Kind.DELAYED, economy.sellers.product[seller])
        wrecked = self._root(self._wrecker[firm], Kind.STOCK_DESTROYED, economy.sellers.product[firm])
        shipped = economy.sellers.tons_per_usd[links.seller[first]] > 0
        late = links.quantity[link] * self._delay[lane]
        note_roots(delayed, late * ROUNDING, link.astype(np.int64), self._engine.step, self.roots)
        return [
            (event, self._record[seller], unsent.unfilled[link] * faded),
            (event, unsent.root[link], unsent.stopped[link] * faded),
            (event, delayed, late),
            (events, wrecked, self._wrecked[firm] * economy.inputs.stock[needs] * shipped),
        ]

    def _surges(self, firms: Ints, anything: int) -> Ints:
        """An event for each firm's orders above its baseline, traced through the buyer that added most."""
        economy, links, regular = self._economy, self._economy.links, len(self._economy.built.suppliers.links)
        if not len(firms):
            return firms
        keenest = np.full(len(economy.sellers.sales), -1)
        _find_keenest(links, self._engine.now.state.due, regular, np.zeros(len(keenest)), keenest)
        link, final, product = keenest[firms], economy.final_needs, economy.sellers.product[firms]
        need = np.where(link >= 0, links.need[link], -1)
        restocking = np.flatnonzero((need >= 0) & (need < final.start))
        reasons = self._stock_reasons(restocking, need[restocking])
        rows = np.flatnonzero(link >= regular)
        roots = self._root(self._causes.of_rebuilding(), Kind.REBUILDING, product[rows])
        reasons.append((rows, roots, np.ones(len(rows))))
        if len(self._raiser):
            rows = np.flatnonzero((need >= final.start) & (need < final.stop))
            cause = self._raiser[need[rows] - final.start]
            reasons.append((rows, self._root(cause, Kind.MORE_DEMAND, product[rows]), 1.0 * (cause > 0)))
        return self.graph.add(len(firms), reasons, anything)

    def _stopped_firms(self, firms: Ints, anything: int) -> Ints:
        """An event for each firm that could not fill its orders, from what was known before this step."""
        economy, state, inputs = self._economy, self._engine.now.state, self._economy.inputs
        noted = self._engine.now.reasons
        assert noted
        output, made, need = economy.output[firms], state.production[firms], noted.limited_by[firms]
        damaged, product = need == DAMAGED, economy.sellers.product[firms]

        short = np.flatnonzero(need >= 0)
        reasons = self._stock_reasons(short, need[short])
        # Orders above the baseline answer for the part of a lack that no failed delivery accounts for.
        surge, missing = (need == AT_CAPACITY).astype(np.float64), np.zeros(len(firms))
        for event, _, weight in reasons:
            missing += sum_by(event, weight, len(firms))
        called_for = inputs.baseline[need[short]] * state.target[firms[short]] / output[short]
        lack = np.maximum(called_for, inputs.stock[need[short]]) - noted.stock_left[firms[short]]
        surge[short] = (lack - missing[short]) * (state.ordered[firms[short]] > output[short] * (1 + _NOTICED))
        rows = np.flatnonzero(surge > 0)
        reasons.append((rows, self._surges(firms[rows], anything), surge[rows]))

        rows = np.flatnonzero(need == STOCK_LOST)
        roots = self._root(self._wrecker[firms[rows]], Kind.STOCK_DESTROYED, product[rows])
        reasons.append((rows, roots, self._wrecked[firms[rows]]))
        if damaged.any():
            rows = np.flatnonzero(damaged)
            roots = self._root(self._causes.of_lost_capacity()[firms[rows]], Kind.HALTED, product[rows])
            self._note(roots, (state.target[firms] - made)[rows], firms[rows])
            reasons.append((rows, roots, np.ones(len(rows))))

        events = self.graph.add(len(firms), reasons, anything)
        lacking = need.astype(np.int32)
        lacking[short] = inputs.product[need[short]]
        steps = np.full(len(firms), self._engine.step, np.int32)
        self.stoppages.append(Stoppages(events, steps, firms.astype(np.int32), lacking, made / output))
        return events

    def _trace(self, missed: Floats, fade: float) -> None:
        state = self._engine.now.state
        roots, weights = self._recent()
        leading_cause, nothing = self.leading_cause(), np.zeros(1, int)
        overshoot = self._root(leading_cause, Kind.OVERSHOOT, nothing)
        self._note(overshoot, np.ones(1), nothing)
        # What has no reason of its own is shared among all that went wrong lately.
        anything = int(self.graph.add(1, [(np.zeros(len(roots), int), roots, weights)], int(overshoot[0]))[0])
        firms = np.flatnonzero(state.fill[: self._economy.firm_count] < 1)
        event_of = np.full(len(state.fill), anything, np.int32)
        event_of[firms] = self._stopped_firms(firms, anything)
        firms = np.r_[firms, self._short_pools(event_of, anything)]
        self._share_out(missed, event_of, *self._unsent.update(fade, leading_cause))
        self._note_firms_losses(anything)

        rows, unfilled = np.arange(len(firms)), 1 - state.fill[firms]
        self._record_weight *= fade
        reasons = [(rows, event_of[firms], unfilled), (rows, self._record[firms], self._record_weight[firms])]
        self._record[firms] = self.graph.add(len(firms), reasons)
        self._record_weight[firms] += unfilled

    def _short_pools(self, event_of: Ints, anything: int) -> Ints:
        """They get an event, which is shared among their members by what those lacked."""
        fill, pools, ours = self._engine.now.state.fill, self._economy.pools, self._economy.derived(members)
        short = np.flatnonzero(fill[pools] < 1)
        if len(short):
            reasons = [(ours.pool, event_of[ours.firm], ours.share * (1 - fill[ours.firm]))]
            event_of[pools] = self.graph.add(pools.stop - pools.start, reasons, anything)
        return short + int(pools.start)

    def _share_out(
        self, missed: Floats, event_of: Ints, link: Ints, unfilled: Floats, stopped: Floats, root: Ints
    ) -> None:
        """Share what each final need has `missed` among its links' reasons, and its own choice to order less."""
        engine, economy, state = self._engine, self._economy, self._engine.now.state
        need, count = economy.links.need[link] - economy.final_needs.start, len(state.wanted)
        unsent = sum_by(need, unfilled + stopped, count)
        thrift = self.arrears.forgone(unsent)
        thrifty = np.flatnonzero(thrift > state.wanted * _NOTICED)
        needs = (thrifty + economy.final_needs.start).astype(economy.links.need.dtype)
        priced_out = self._root(NO_CAUSE, Kind.PRICED_OUT, np.zeros(len(needs), int))
        self._note(priced_out, thrift[thrifty], np.searchsorted(economy.links.need, needs))
        unsent[thrifty] += thrift[thrifty]
        scale = ratio(missed, unsent, 0.0)
        event = np.concatenate([event_of[economy.links.seller[link]], root, priced_out], dtype=np.int32)
        need = np.concatenate([need, need, thrifty], dtype=np.int32)
        amount = np.concatenate([unfilled, stopped, thrift[thrifty]]) * scale[need]
        lost = amount != 0
        self.shortfalls[engine.step] = Shortfalls(event[lost], need[lost], amount[lost])
