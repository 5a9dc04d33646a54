"""Extra freight by cause, followed down the supply chain as firms pass it on."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.layout import Links
from graphsim.analysis.explain.causes import Culprits
from graphsim.arrays import Floats, Ints, kernel, ratio
from graphsim.engine.engine import Engine

_MOST_COLUMNS = 16  # Each cause that is followed on its own adds to the work on every link.

_POOL = -1  # The last row of markups stands for spot purchases that come from many sellers.


class Freight(NamedTuple):
    """What was paid for longer or dearer routes, by cause."""

    paid: Floats
    """Causes x products."""
    by_final_buyers: Floats
    first_step: Ints
    last_step: Ints
    largest: Floats
    example: Ints
    """The link with the `largest` payment in one step."""


class _Shipments(NamedTuple):
    link: Ints
    vendor: Ints
    amount: Floats
    freight: Floats
    """As a share of the amount."""
    cause: Ints


@kernel
def _pay(goods: _Shipments, product: Ints, first_final: int, step: int, freight: Freight) -> None:
    for row in range(len(goods.link)):
        paid, cause, link = goods.amount[row] * goods.freight[row], goods.cause[row], goods.link[row]
        if paid > 0:
            freight.paid[cause, product[goods.vendor[row]]] += paid
            freight.by_final_buyers[cause] += paid * (link >= first_final)
            freight.last_step[cause] = step
            if freight.largest[cause] == 0:
                freight.first_step[cause] = step
            if paid > freight.largest[cause]:
                freight.largest[cause], freight.example[cause] = paid, link


@kernel
def _price(links: Links, extra_cost: Floats, tons_per_usd: Floats, culprit: Ints, goods: _Shipments) -> None:
    for link in range(len(goods.link)):
        lane = links.lane[link]
        goods.cause[link] = culprit[lane]
        goods.freight[link] = extra_cost[lane] * tons_per_usd[links.vendor[link]] if goods.amount[link] > 0 else 0.0


@kernel
def _pass_on(
    goods: _Shipments, links: Links, account: Ints, delivered: Floats, column: Ints, markup: Floats, bills: Floats
) -> None:
    for row in range(len(goods.link)):
        if goods.amount[row] > 0:
            link = goods.link[row]
            payer, weight = account[links.need[link]], links.quantity[link] * goods.amount[row] / delivered[link]
            for kept in range(markup.shape[1]):
                bills[payer, kept] += weight * markup[goods.vendor[row], kept]
            if goods.freight[row] > 0:
                bills[payer, column[goods.cause[row]]] += weight * goods.freight[row]


class FreightTracer:
    def __init__(self, engine: Engine, culprits: Culprits) -> None:
        layout, causes = engine.layout, len(engine.schedule.entries) + 1
        self._engine, self._culprits = engine, culprits
        first, last, example = np.zeros((3, causes), np.int32)
        self.freight = Freight(
            np.zeros((causes, len(layout.pool))), np.zeros(causes), first, last, np.zeros(causes), example
        )
        self._column = np.full(causes, -1, np.int32)
        self._spent = np.zeros((len(engine.outcome.wanted), 0))
        """Final needs x columns."""
        self._markup = np.zeros((len(layout.vendors.sales) + 1, 0))
        """Vendors x columns. The last row is that of the spot market's pool."""
        count, final = len(layout.links.need), layout.final_needs
        self._regular = _Shipments(
            np.arange(count), layout.links.vendor, np.zeros(0), np.zeros(count), np.zeros(count, np.int32)
        )
        others = np.arange(len(layout.needs.buyer) - final.start) + layout.firm_count
        self._account = np.r_[layout.needs.buyer[: final.start], others].astype(np.int32)

    def spent(self, cause: int) -> Floats:
        """What each final need paid on top because of it. Causes that share a column share it by their freight."""
        column, paid = self._column[cause], self.freight.paid.sum(axis=1)
        if column < 0:
            return np.zeros(len(self._spent))
        spent: Floats = self._spent[:, column] * (paid[cause] / paid[self._column == column].sum())
        return spent

    def observe(self, leading_cause: int) -> None:
        """`leading_cause` answers for spot purchases from afar where the link's own route is untouched."""
        engine, layout, outcome = self._engine, self._engine.layout, self._engine.outcome
        markup, firms = engine.economy.state.markup, layout.firm_count
        charged, batches = outcome.freight.any(), []
        if charged or self._markup.shape[1] > 1:
            batches = self._shipments(leading_cause, bool(charged))
        if charged:
            for batch in batches:
                _pay(batch, layout.vendors.product, layout.household_links.start, engine.step, self.freight)
            self._add_columns()
        extra = outcome.extra_spending - engine.normal.extra_spending
        if self._markup.shape[1] == 1:
            self._markup[:-1, 0] = markup
            self._spent[:, 0] += extra
        elif self._markup.shape[1] and (charged or self._markup.any()):
            # The engine's own sums are kept; only their split among the causes is worked out here.
            bills = self._bills(batches)
            shares = bills * ratio(np.ones(len(bills)), bills.sum(axis=1), 0.0)[:, None]
            self._markup[:firms] = shares[:firms] * markup[:firms, None]
            self._spent += shares[firms:][: len(extra)] * extra[:, None]

    def _shipments(self, leading_cause: int, charged: bool) -> list[_Shipments]:
        layout, shipping, culprits = self._engine.layout, self._engine.economy.shipping, self._culprits
        regular = self._regular._replace(amount=shipping.sent)
        if charged:
            _price(layout.links, shipping.passage.extra_cost, layout.vendors.tons_per_usd, culprits.of_detour, regular)
        else:
            regular.freight[:] = 0.0
        batches = [regular]
        for batch in shipping.parcels:
            cause = (culprits.of_detour if batch.spot else culprits.of_narrowing)[layout.links.lane[batch.link]]
            cause = np.where(cause > 0, cause, leading_cause).astype(np.int32)
            link, vendor = batch.link.astype(np.int64), np.where(batch.pooled, _POOL, batch.vendor).astype(np.int32)
            batches.append(_Shipments(link, vendor, batch.amount, np.ascontiguousarray(batch.freight), cause))
        return batches

    def _add_columns(self) -> None:
        paid = self.freight.paid.sum(axis=1)
        fresh = np.flatnonzero((paid > 0) & (self._column < 0))
        columns = np.minimum(self._markup.shape[1] + np.arange(len(fresh)), _MOST_COLUMNS - 1)
        self._column[fresh[np.argsort(-paid[fresh], kind="stable")]] = columns
        if more := self._column.max() + 1 - self._markup.shape[1]:
            self._markup, self._spent = (np.pad(table, ((0, 0), (0, more))) for table in (self._markup, self._spent))

    def _bills(self, batches: list[_Shipments]) -> Floats:
        """The surcharge on the purchases of each firm, then of each other need, by column."""
        layout, delivered = self._engine.layout, self._engine.economy.shipping.delivered()
        self._markup[_POOL] = self._markup[:_POOL].mean(axis=0)
        bills = np.zeros((int(self._account[-1]) + 1, self._markup.shape[1]))
        for batch in batches:
            _pass_on(batch, layout.links, self._account, delivered, self._column, self._markup, bills)
        return bills
