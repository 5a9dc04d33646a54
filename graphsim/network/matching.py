"""Two ways to match the buyers of one product with its sellers. Both meet every need and sell all output."""

from typing import NamedTuple

import numpy as np

from graphsim.arrays import Floats, Ints, kernel, sum_by

_CRUMB = 1e-9  # A share of a need or an output that is rounding, and not worth a link of its own.


class Traders(NamedTuple):
    """Buyers in the order of their turns. A site is a row, or for a seller a column, of a table of chances."""

    need: Floats
    buyer_site: Ints
    unsold: Floats
    seller_site: Ints


class Deals(NamedTuple):
    buyer: Ints
    seller: Ints
    value: Floats


class _Scratch(NamedTuple):
    """A place for each seller."""

    reach: Floats
    deal_of: Ints


def match_in_parts(traders: Traders, nearness: Floats, parts: int, stream: np.random.Generator) -> Deals:
    """Each need is served in equal parts by different sellers, picked by their nearness and their unsold output."""
    deals, scratch = _room(len(traders.need) * parts, traders)
    count = _in_parts(traders, nearness, parts, stream.random(len(deals.value)), scratch, deals)
    return _with_idle_sellers(deals, count, traders, scratch)


def match_in_lots(traders: Traders, shares: Floats, lots: Floats, least: int, stream: np.random.Generator) -> Deals:
    """Each need is served in its number of equal `lots`, which fall on the sellers by their expected `shares`.

    While there are others, no seller serves more than 1 / `least` of a need.
    """
    sellers = len(traders.unsold)
    # A buyer has a deal for each lot at most, and one more for each seller that it empties or takes its fill from.
    deals, scratch = _room(int(np.minimum(lots + least + 1, sellers).sum()), traders)
    part_of_site = traders.unsold / sum_by(traders.seller_site, traders.unsold, shares.shape[1])[traders.seller_site]
    expected = (sum_by(traders.buyer_site, traders.need, len(shares)) @ shares)[traders.seller_site] * part_of_site
    plan = _Plan(shares, part_of_site, expected, lots, least)
    count = _in_lots(traders, plan, stream.random(len(traders.need)), scratch, deals)
    return _with_idle_sellers(deals, count, traders, scratch)


def _room(count: int, traders: Traders) -> tuple[Deals, _Scratch]:
    sellers = len(traders.unsold)
    deals = Deals(np.empty(count + sellers, np.int64), np.empty(count + sellers, np.int64), np.zeros(count + sellers))
    return deals, _Scratch(np.empty(sellers), np.full(sellers, -1))


def _with_idle_sellers(deals: Deals, count: int, traders: Traders, scratch: _Scratch) -> Deals:
    """A firm so small that rounding passed it over still sells what it makes."""
    idle = np.flatnonzero(scratch.deal_of < 0)
    more = np.full(len(idle), traders.need.argmax()), idle, traders.unsold[idle]
    return Deals(*(np.r_[made[:count], added] for made, added in zip(deals, more, strict=True)))


@kernel
def _in_parts(traders: Traders, nearness: Floats, parts: int, chances: Floats, scratch: _Scratch, deals: Deals) -> int:
    reach, deal_of = scratch
    count = draws = 0
    for buyer in range(len(traders.need)):
        near, first = nearness[traders.buyer_site[buyer]], count
        for _ in range(parts):
            wanted = part = traders.need[buyer] / parts
            while wanted > 0:
                total = 0.0
                for attempt in range(2):  # Sellers that already serve this need come into it only as a last resort.
                    for seller in range(len(reach)):
                        if attempt == 1 or deal_of[seller] < first:
                            total += traders.unsold[seller] * near[traders.seller_site[seller]]
                        reach[seller] = total
                    if total > 0:
                        break
                if total > 0:
                    mark, seller, above = chances[draws] * total, 0, len(reach) - 1
                    draws += 1
                    while seller < above:
                        middle = (seller + above) // 2
                        seller, above = (seller, middle) if reach[middle] > mark else (middle + 1, above)
                    taken = wanted if traders.unsold[seller] >= wanted - part * _CRUMB else traders.unsold[seller]
                    left = traders.unsold[seller] - taken
                    traders.unsold[seller] = left if left > taken * _CRUMB else 0.0
                else:
                    seller, taken = deals.seller[count - 1], wanted
                if deal_of[seller] < first:
                    deal_of[seller], deals.buyer[count], deals.seller[count] = count, buyer, seller
                    count += 1
                deals.value[deal_of[seller]] += taken
                wanted -= taken
    return count


class _Plan(NamedTuple):
    shares: Floats
    part_of_site: Floats
    """Each seller's share of the output at its site."""
    expected: Floats
    """What the buyers still to come are expected to take from each seller."""
    lots: Floats
    least: int


_GOLDEN = (5**0.5 - 1) / 2


@kernel
def _in_lots(traders: Traders, plan: _Plan, chances: Floats, scratch: _Scratch, deals: Deals) -> int:
    """Lots are laid at even steps along the sellers' chances, so that a large buyer strays little from the plan."""
    reach, deal_of = scratch
    count = 0
    for buyer in range(len(traders.need)):
        shares = plan.shares[traders.buyer_site[buyer]]
        first = count
        wanted = need = traders.need[buyer]
        most = need / plan.least
        chance = chances[buyer]
        while wanted > 0:
            total = 0.0
            for seller in range(len(reach)):
                if deal_of[seller] < first or deals.value[deal_of[seller]] < most * (1 - _CRUMB):
                    share = shares[traders.seller_site[seller]] * plan.part_of_site[seller]
                    # A seller that has sold less than was expected so far becomes that much likelier.
                    total += share * traders.unsold[seller] / max(plan.expected[seller], need * share, 1e-300)
                reach[seller] = total
            if total == 0 and most < np.inf:
                most = np.inf
                continue
            if total == 0:
                # All is sold, and what rounding has left of the need goes to the last seller.
                if count == first:
                    deals.buyer[count], deals.seller[count] = buyer, deals.seller[count - 1]
                    count += 1
                deals.value[count - 1] += wanted
                break

            lots = np.ceil(plan.lots[buyer] * wanted / need * (1 - _CRUMB))
            lot = wanted / lots
            laid = wanted = 0.0
            for seller in range(len(reach)):
                upto = min(np.floor(reach[seller] / total * lots + chance), lots)
                if upto > laid:
                    if deal_of[seller] < first:
                        deal_of[seller], deals.buyer[count], deals.seller[count] = count, buyer, seller
                        count += 1
                    asked = (upto - laid) * lot
                    room = min(traders.unsold[seller], most - deals.value[deal_of[seller]])
                    taken = asked if room >= asked * (1 - _CRUMB) else room
                    left = traders.unsold[seller] - taken
                    traders.unsold[seller] = left if left > taken * _CRUMB else 0.0
                    deals.value[deal_of[seller]] += taken
                    wanted += asked - taken
                    laid = upto
            chance = (chance + _GOLDEN) % 1.0
        for seller in range(len(reach)):
            plan.expected[seller] -= need * shares[traders.seller_site[seller]] * plan.part_of_site[seller]
    return count
