"""Goods that serve a link by another way than its own lane: overflow around full edges, and spot purchases."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, Ints, at, kernel
from graphsim.routing.capacity import Room
from graphsim.routing.routes import Routes


class Parcels(NamedTuple):
    link: Ints
    vendor: Ints
    amount: Floats
    markup: Floats
    freight: Floats
    """Extra freight over the link's baseline route, as a share of the amount."""
    routes: Routes
    route: Ints
    spot: bool
    pooled: bool = False
    """Spot purchases that need no transport come from all sellers with goods to offer. `vendor` is then the link's."""


@kernel
def _extra_freight(
    link: Ints,
    vendor: Ints,
    route: Ints,
    lane: Ints,
    usual: Floats,
    totals: Floats,
    tons_per_usd: Floats,
    freight: Floats,
) -> None:
    for parcel in range(len(link)):
        extra_cost = totals[at(route[parcel]), 0] - usual[at(lane[at(link[parcel])]), 0]
        freight[parcel] = max(0.0, extra_cost) * tons_per_usd[at(vendor[parcel])]


def parcels_of(
    layout: Layout, link: Ints, vendor: Ints, amount: Floats, markup: Floats, routes: Routes, route: Ints, spot: bool
) -> Parcels:
    """`markup` is by vendor."""
    freight, costs = np.empty(len(link)), (layout.lanes.totals, routes.totals)
    _extra_freight(link, vendor, route, layout.links.lane, *costs, layout.vendors.tons_per_usd, freight)
    return Parcels(link, vendor, amount, markup[vendor], freight, routes, route, spot)


def within_capacity(
    layout: Layout,
    room: Room,
    link: Ints | None,
    vendor: Ints,
    amount: Floats,
    markup: Floats,
    routes: Routes,
    route: Ints,
) -> list[Parcels]:
    """Cut `amount`, in place, to what fits its route, and return what finds a way around.

    Without `link` the shipments are the layout's own links; with it, they are spot purchases for those.
    """
    tons_per_unit = layout.vendors.tons_per_usd * layout.suppliers.money_unit
    share, cut = room.fit(routes, route, amount, vendor, tons_per_unit)
    if not len(cut):
        return []
    wanted, served, seller, way = amount[cut], cut if link is None else link[cut], vendor[cut], route[cut]
    amount[cut] = wanted * share[way]
    dearest = layout.lanes.cost[layout.links.lane[served]] + layout.vendors.dearest[seller]
    return [
        parcels_of(layout, served[rows], seller[rows], wanted[rows] * moved, markup, detours, detour, link is not None)
        for rows, moved, detours, detour in room.divert(routes, share, way, wanted * tons_per_unit[seller], dearest)
    ]
