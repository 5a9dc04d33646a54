"""Extra freight passes down the supply chain, one tier a step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING
from graphsim.arrays import Floats, Ints, at, kernel, ratio
from graphsim.rules.now import Step
from graphsim.rules.rule import Array, Loss, Measure, Per, Rule, Shortcut, Stir


def _stirs(now: Step) -> Iterator[Stir]:
    economy = now.economy
    charging = (now.state.markup > 0) & (economy.resting_sales > 0)
    if economy.part and charging.any():
        yield Stir(economy.customers_of(economy.part.sellers[charging]))


SURCHARGES = Rule(
    state=[
        Array("markup", Per.SELLER, settles=1.0),  # The extra freight that it passes on, as a share of its price.
        Array("passed_on", Per.SELLER),  # What its buyers paid for that markup.
        Array("freight", Per.SELLER),  # The extra freight on its sales.
        Array("input_surcharge", Per.FIRM),
        Array("extra_spending", Per.FINAL_NEED, totalled=True),
        Array("surcharge", Per.FINAL_NEED, settles=1.0),  # The same, as a share of what was sent.
    ],
    losses=[
        Loss("household_extra_spending", "Households paid more", "extra_spending", "household"),
        Loss("export_extra_spending", "Export buyers paid more", "extra_spending", "country"),
    ],
    measures=[Measure("extra_freight", lambda now: float(now.state.freight.sum()))],
    holds=Shortcut.ALL,
    stirs=_stirs,
)


class _Batch(NamedTuple):
    link: Ints
    seller: Ints
    amount: Floats
    freight: Floats


class _Bills(NamedTuple):
    paid: Floats
    """By payer: the amounts times their surcharge."""
    embedded: Floats
    """By payer: baseline quantities times their surcharge, which a firm passes on."""
    freight: Floats
    """By seller."""


@kernel
def _bill(batch: _Batch, payer: Ints, quantity: Floats, delivered: Floats, markup: Floats, bills: _Bills) -> None:
    """A payer's shipments mostly follow each other, so its sums stay in registers until the next payer comes."""
    account, paid, embedded = at(0), 0.0, 0.0
    for shipment in range(len(batch.link)):
        link, seller = at(batch.link[shipment]), at(batch.seller[shipment])
        amount, freight = batch.amount[shipment], batch.freight[shipment]
        if payer[link] != account:
            bills.paid[account] += paid
            bills.embedded[account] += embedded
            account, paid, embedded = at(payer[link]), 0.0, 0.0
        bills.freight[seller] += amount * freight
        rate = (markup[seller] + freight) * (delivered[link] > quantity[link] * ROUNDING)
        paid += amount * rate
        embedded += quantity[link] * rate * (1.0 if amount == delivered[link] else amount / delivered[link])
    if len(batch.link):
        bills.paid[account] += paid
        bills.embedded[account] += embedded


@SURCHARGES.phase
def pass_on_freight(now: Step) -> None:
    economy, state, firms = now.economy, now.state, now.economy.firm_count
    paid, embedded = np.zeros((2, firms + len(economy.needs.baseline) - economy.final_needs.start))
    bills = _Bills(paid, embedded, np.zeros(len(state.markup)))
    usual = len(now.shipments) == 1 and not len(now.spells[0].effects.condition.edges)
    if state.markup.any() or not usual:
        delivered = now.delivered()
        for batch in now.shipments:
            markup = state.markup if batch.pooled_markup is None else batch.pooled_markup
            goods = _Batch(batch.link, batch.seller, batch.amount, batch.freight)
            _bill(goods, economy.payer, economy.links.quantity, delivered, markup, bills)
    state.freight = bills.freight
    state.passed_on = state.sold * state.markup
    state.markup[:firms] = embedded[:firms] / economy.output
    state.input_surcharge = paid[:firms]
    state.extra_spending = paid[firms:][: len(state.served)]
    state.surcharge = ratio(state.extra_spending, state.served, 0.0)
