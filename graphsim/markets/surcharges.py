"""Extra freight passes down the supply chain, one tier a step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphsim.agents.layout import ROUNDING, Layout, Links
from graphsim.arrays import Floats, Ints, at, kernel, sum_by
from graphsim.markets.parcels import Parcels


class Bills(NamedTuple):
    """Sums over the links of each of the layout's accounts: a firm, or another buyer's need."""

    sent: Floats
    at_price: Floats
    """Sent x scarcity price."""
    surcharge: Floats
    """Sent x surcharge."""
    embedded: Floats
    """Baseline quantity x surcharge, which a firm passes on."""


# The columns of a vendor's terms, which lie side by side because each link needs them all.
_PRICE, _MARKUP, _TONS_PER_USD, _FREIGHT = range(4)


class _Aside(NamedTuple):
    """For each link, what its parcels hold and the surcharge on that; empty if there are no parcels."""

    sent: Floats
    surcharge: Floats


@kernel
def _bill(links: Links, first: Ints, sent: Floats, extra: Floats, terms: Floats, aside: _Aside, bills: Bills) -> None:
    for account in range(len(first) - 1):
        total = at_price = surcharge = embedded = 0.0
        for link in range(at(first[account]), at(first[account + 1])):
            vendor, amount = at(links.vendor[link]), sent[link]
            freight = extra[at(links.lane[link])] * terms[vendor, _TONS_PER_USD]
            terms[vendor, _FREIGHT] += amount * freight
            rate = (terms[vendor, _MARKUP] + freight) * (amount > links.quantity[link] * ROUNDING)
            if len(aside.sent) and aside.sent[link] > 0:
                rate = (amount * rate + aside.surcharge[link]) / (amount + aside.sent[link])
                amount += aside.sent[link]
            total += amount
            at_price += amount * terms[vendor, _PRICE]
            surcharge += amount * rate
            embedded += links.quantity[link] * rate
        bills.sent[account], bills.at_price[account] = total, at_price
        bills.surcharge[account], bills.embedded[account] = surcharge, embedded


@kernel
def _set_aside(link: Ints, amount: Floats, rate: Floats, aside: _Aside) -> None:
    for parcel in range(len(link)):
        aside.sent[link[parcel]] += amount[parcel]
        aside.surcharge[link[parcel]] += amount[parcel] * rate[parcel]


def bill(
    layout: Layout, sent: Floats, extra_cost: Floats, parcels: Sequence[Parcels], price: Floats, markup: Floats
) -> tuple[Bills, Floats]:
    """What each account pays, and the extra freight on each vendor's sales. `price` and `markup` are by vendor."""
    terms = np.column_stack([price, markup, layout.vendors.tons_per_usd, np.zeros(len(markup))])
    aside = _Aside(*np.zeros((2, len(sent) if parcels else 0)))
    for batch in parcels:
        _set_aside(batch.link, batch.amount, batch.markup + batch.freight, aside)
        terms[:, _FREIGHT] += sum_by(batch.vendor, batch.amount * batch.freight, len(markup))
    bills = Bills(*np.empty((4, len(layout.accounts) - 1)))
    _bill(layout.links, layout.accounts, sent, np.where(extra_cost < np.inf, extra_cost, 0.0), terms, aside, bills)
    return bills, terms[:, _FREIGHT]
