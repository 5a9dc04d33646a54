"""Extra freight by cause, followed down the supply chain as firms pass it on."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import Links
from graphsim.analysis.explain.causes import CauseLookup
from graphsim.arrays import Floats, Ints, kernel, ratio
from graphsim.engine.engine import Engine
from graphsim.rules.pools import POOLS, members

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
    seller: Ints
    amount: Floats
    freight: Floats
    """As a share of the amount."""
    cause: Ints


@kernel
def _pay(goods: _Shipments, product: Ints, first_final: int, step: int, freight: Freight) -> None:
    for row in range(len(goods.link)):
        paid, cause, link = goods.amount[row] * goods.freight[row], goods.cause[row], goods.link[row]
        if paid > 0:
            freight.paid[cause, product[goods.seller[row]]] += paid
            freight.by_final_buyers[cause] += paid * (link >= first_final)
            freight.last_step[cause] = step
            if freight.largest[cause] == 0:
                freight.first_step[cause] = step
            if paid > freight.largest[cause]:
                freight.largest[cause], freight.example[cause] = paid, link


@kernel
def _pass_on(
    goods: _Shipments, links: Links, account: Ints, delivered: Floats, column: Ints, markup: Floats, bills: Floats
) -> None:
    for row in range(len(goods.link)):
        if goods.amount[row] > 0:
            link = goods.link[row]
            payer, weight = account[link], links.quantity[link] * goods.amount[row] / delivered[link]
            for kept in range(markup.shape[1]):
                bills[payer, kept] += weight * markup[goods.seller[row], kept]
            if goods.freight[row] > 0:
                bills[payer, column[goods.cause[row]]] += weight * goods.freight[row]


class FreightTracer:
    def __init__(self, engine: Engine, causes: CauseLookup) -> None:
        economy, count = engine.now.economy, len(engine.schedule.entries) + 1
        self._engine, self._causes = engine, causes
        first, last, example = np.zeros((3, count), np.int32)
        self.freight = Freight(
            np.zeros((count, economy.product_count)), np.zeros(count), first, last, np.zeros(count), example
        )
        self._column = np.full(count, -1, np.int32)
        self._spent = np.zeros((len(engine.now.state.wanted), 0))
        """Final needs x columns."""
        self._markup = np.zeros((len(economy.sellers.sales) + 1, 0))
        """Sellers x columns. The last row is that of the spot market's pool."""

    def spent(self, cause: int) -> Floats:
        """What each final need paid on top because of it. Causes that share a column share it by their freight."""
        column, paid = self._column[cause], self.freight.paid.sum(axis=1)
        if column < 0:
            return np.zeros(len(self._spent))
        spent: Floats = self._spent[:, column] * (paid[cause] / paid[self._column == column].sum())
        return spent

    def observe(self, leading_cause: int) -> None:
        """`leading_cause` answers for spot purchases from afar where the link's own route is untouched."""
        engine, economy, state = self._engine, self._engine.now.economy, self._engine.now.state
        markup, firms = engine.now.state.markup, economy.firm_count
        charged, batches = state.freight.any(), []
        if charged or self._markup.shape[1] > 1:
            batches = self._shipments(leading_cause)
        if charged:
            for batch in batches:
                _pay(batch, economy.sellers.product, economy.household_links.start, engine.step, self.freight)
            self._add_columns()
        extra = state.extra_spending - (engine.undisrupted.state.extra_spending if engine.undisrupted else 0.0)
        if self._markup.shape[1] == 1:
            self._markup[:-1, 0] = markup
            self._spent[:, 0] += extra
        elif self._markup.shape[1] and (charged or self._markup.any()):
            # The engine's own sums are kept; only their split among the causes is worked out here.
            bills = self._bills(batches)
            shares = bills * ratio(np.ones(len(bills)), bills.sum(axis=1), 0.0)[:, None]
            self._markup[:firms] = shares[:firms] * markup[:firms, None]
            self._spent += shares[firms:][: len(extra)] * extra[:, None]

    def _shipments(self, leading_cause: int) -> list[_Shipments]:
        lane, causes, batches = self._engine.now.economy.links.lane, self._causes, []
        for batch in self._engine.now.shipments:
            cause = (causes.of_narrowing if batch.kind == "overflow" else causes.of_detour)[lane[batch.link]]
            cause = np.where(cause > 0, cause, np.int32(leading_cause))
            seller = batch.seller if batch.pooled_markup is None else np.full_like(batch.seller, _POOL)
            batches.append(_Shipments(batch.link, seller, batch.amount, batch.freight, cause))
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
        economy, delivered = self._engine.now.economy, self._engine.now.delivered()
        if POOLS in self._engine.now.rules:
            ours, pools, state = economy.derived(members), economy.pools, self._engine.now.state
            self._markup[pools] = 0.0
            weight = ratio(state.for_pool[ours.firm], (state.asked * state.fill)[pools][ours.pool], 0.0)
            np.add.at(self._markup, ours.pool + pools.start, self._markup[ours.firm] * weight[:, None])
        self._markup[_POOL] = self._markup[:_POOL].mean(axis=0)
        bills = np.zeros((int(economy.payer[-1]) + 1, self._markup.shape[1]))
        for batch in batches:
            _pass_on(batch, economy.links, economy.payer, delivered, self._column, self._markup, bills)
        return bills
