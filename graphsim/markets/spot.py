"""The spot market: buyers take unfilled orders to the cheapest seller that they can reach."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.layout import ROUNDING, Layout
from graphsim.arrays import Floats, Ints, kernel, ratio, sum_by
from graphsim.limits import check_limit
from graphsim.markets.parcels import Parcels, parcels_of, within_capacity
from graphsim.routing.capacity import Room
from graphsim.routing.condition import Condition
from graphsim.routing.router import Router
from graphsim.routing.routes import Routes, Trips

_ROUNDS = 5


class _Sellers(NamedTuple):
    """The makers of product k are `firm[first[k]:first[k + 1]]`."""

    first: Ints
    firm: Ints
    site: Ints


class _Stalls(NamedTuple):
    """Buyers of one product at one node face the same offers. The route from site s is `first_route` + s."""

    product: Ints
    first_route: Ints
    tons_per_usd: Floats


class _Bids(NamedTuple):
    stall: Ints
    dearest: Floats
    left: Floats


class _Round(NamedTuple):
    choice: Ints
    """The seller that each stall turns to: -1 for none, -2 while it has not looked."""
    asked: Floats
    seller: Ints
    route: Ints
    amount: Floats


@kernel
def _bid(
    bids: _Bids, stalls: _Stalls, sellers: _Sellers, offer: Floats, markup: Floats, cost: Floats, deal: _Round
) -> None:
    """One round: each bid goes to its cheapest seller, and a seller that is asked for too much rations pro rata."""
    for bid in range(len(bids.stall)):
        stall = bids.stall[bid]
        if deal.choice[stall] == -2:
            lowest, deal.choice[stall], product = np.inf, -1, stalls.product[stall]
            for firm in sellers.firm[sellers.first[product] : sellers.first[product + 1]]:
                if offer[firm] > 0:
                    price = (
                        markup[firm] + cost[stalls.first_route[stall] + sellers.site[firm]] * stalls.tons_per_usd[stall]
                    )
                    if price < lowest:
                        lowest, deal.choice[stall] = price, firm
        seller = deal.choice[stall]
        deal.route[bid] = stalls.first_route[stall] + sellers.site[seller]
        deal.seller[bid] = seller if seller >= 0 and cost[deal.route[bid]] <= bids.dearest[bid] else -1
        if deal.seller[bid] >= 0:
            deal.asked[seller] += bids.left[bid]
    for bid in range(len(bids.stall)):
        seller = deal.seller[bid]
        deal.amount[bid] = bids.left[bid] * min(1.0, offer[seller] / deal.asked[seller]) if seller >= 0 else 0.0


@kernel
def _find_unfilled(vendor: Ints, firm_count: int, allowed: Floats, sent: Floats, link: Ints, unfilled: Floats) -> int:
    count = 0
    for row in range(len(sent)):
        if sent[row] < allowed[row] * (1 - ROUNDING) and vendor[row] < firm_count:
            link[count], unfilled[count] = row, allowed[row] - sent[row]
            count += 1
    return count


class SpotMarket:
    """Firms sell what they have left and what they can still make. Imports have no spot market."""

    def __init__(self, layout: Layout, share: float, router: Router, profile_of_product: Ints) -> None:
        self._layout, self._share, self._router = layout, share, router
        node, products = layout.suppliers.agents["node"].to_numpy(), len(layout.pool)
        self._made = layout.vendors.product[: layout.firm_count]
        origins, site = np.unique(node[: layout.firm_count], return_inverse=True)
        firms = np.argsort(self._made, kind="stable")
        self._sellers = _Sellers(np.searchsorted(self._made[firms], np.arange(products + 1)), firms, site)

        links = layout.links
        shipped = (layout.lanes.trips.origin[links.lane] >= 0) & (links.vendor < layout.firm_count)
        keys = (
            layout.lanes.trips.destination[links.lane].astype(np.int64) * products
            + layout.vendors.product[links.vendor]
        )
        stalls, stall = np.unique(keys[shipped], return_inverse=True)
        self._stall = np.full(len(keys), -1, np.int32)
        self._stall[shipped] = stall
        destination, product = np.divmod(stalls, products)
        ends, end = np.unique(np.c_[profile_of_product[product], destination], axis=0, return_inverse=True)
        tons_per_usd = 1 / layout.suppliers.products["usd_per_ton"].to_numpy()[product]
        self._stalls = _Stalls(product, end.ravel() * len(origins), tons_per_usd)
        check_limit("links", len(ends) * len(origins), "The routes between all places, for the spot market")
        columns = np.repeat(ends[:, 0], len(origins)), np.tile(origins, len(ends)), np.repeat(ends[:, 1], len(origins))
        self._trips = Trips(*(column.astype(np.int32) for column in columns))
        self._baseline: Routes | None = None
        self._latest: tuple[str, Routes, Floats] | None = None

    def _routes(self, condition: Condition) -> tuple[Routes, Floats]:
        if self._baseline is None:
            self._baseline = self._router.routes(self._trips)
        latest = self._latest  # Read once, since the runs of a sweep share this market between threads.
        if latest is None or latest[0] != condition.key:
            routes = self._router.rerouted(self._baseline, condition)
            latest = self._latest = condition.key, routes, routes.cost.copy()
        return latest[1:]

    def clear(
        self, allowed: Floats, sent: Floats, offer: Floats, markup: Floats, condition: Condition, room: Room | None
    ) -> tuple[list[Parcels], Floats]:
        """The purchases for links that were `sent` less than they were `allowed`, and what each firm sells."""
        layout = self._layout
        link, wanted = np.empty(len(sent), np.int64), np.empty(len(sent))
        count = _find_unfilled(layout.links.vendor, layout.firm_count, allowed, sent, link, wanted)
        link, wanted = link[:count], wanted[:count] * self._share
        offer = np.where(offer > layout.output * ROUNDING, offer, 0.0)
        shipped = self._stall[link] >= 0
        parcels, sold = self._pool(link[~shipped], wanted[~shipped], offer, markup)
        if shipped.any():
            condition = room.around_overloaded() if room else condition
            bought = self._auction(link[shipped], wanted[shipped], np.maximum(0, offer - sold), markup, condition, room)
            for batch in bought:
                sold += sum_by(batch.vendor, batch.amount, len(sold))
            parcels += bought
        return parcels, sold

    def _pool(self, link: Ints, wanted: Floats, offer: Floats, markup: Floats) -> tuple[list[Parcels], Floats]:
        """Without transport no seller is nearer than another, so all share the sales."""
        layout, count = self._layout, len(self._layout.pool)
        vendor = layout.links.vendor[link]
        product = layout.vendors.product[vendor]
        asked, offered = sum_by(product, wanted, count), sum_by(self._made, offer, count)
        traded = np.minimum(asked, offered)
        mean_markup = ratio(sum_by(self._made, offer * markup[: len(offer)], count), offered, 0.0)
        amount, lane = wanted * ratio(traded, asked, 0.0)[product], np.zeros(len(link), np.int32)
        parcels = Parcels(link, vendor, amount, mean_markup[product], 0.0 * amount, layout.lanes, lane, True, True)
        return [parcels] if traded.any() else [], offer * ratio(traded, offered, 0.0)[self._made]

    def _auction(
        self, link: Ints, wanted: Floats, offer: Floats, markup: Floats, condition: Condition, room: Room | None
    ) -> list[Parcels]:
        layout, (routes, cost) = self._layout, self._routes(condition)
        dearest = layout.lanes.cost[layout.links.lane[link]] + layout.vendors.dearest[layout.links.vendor[link]]
        bids, deals = _Bids(self._stall[link], dearest, wanted), []
        for _ in range(_ROUNDS):
            choice, (seller, route) = np.full(len(self._stalls.product), -2), np.empty((2, len(link)), np.int32)
            deal = _Round(choice, np.zeros(len(offer)), seller, route, np.empty(len(link)))
            _bid(bids, self._stalls, self._sellers, offer, markup, cost, deal)
            struck = np.flatnonzero(seller >= 0)
            deals.append((link[struck], seller[struck], deal.amount[struck], route[struck]))
            offer = np.maximum(0.0, offer - deal.asked)
            again = struck[deal.amount[struck] < bids.left[struck]]
            link, bids = link[again], _Bids(bids.stall[again], bids.dearest[again], (bids.left - deal.amount)[again])
            if not len(link):
                break
        link, seller, amount, route = (np.concatenate(column) for column in zip(*deals, strict=True))
        if not len(link):
            return []
        overflow = within_capacity(layout, room, link, seller, amount, markup, routes, route) if room else []
        return [parcels_of(layout, link, seller, amount, markup, routes, route, True), *overflow]
