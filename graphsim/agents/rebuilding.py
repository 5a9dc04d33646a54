"""Reconstruction: damaged firms order their capital back."""

from dataclasses import dataclass

import numpy as np

from graphsim.agents.layout import Layout, Links, Needs
from graphsim.arrays import Floats, Ints, sum_by
from graphsim.errors import InputError, suggest
from graphsim.network.geodesy import crow_km
from graphsim.routing.cargo import distinct_trips
from graphsim.routing.router import Router
from graphsim.routing.routes import Trips
from graphsim.settings.disruptions import Reconstruction
from graphsim.units import STEP_DAYS

_BUILDERS = 10  # A rebuild is large beside one firm's output, so it is shared among several.


@dataclass(frozen=True)
class Project:
    """The rebuilding after one disruption: a need for each damaged firm and sector."""

    needs: slice
    firm: Ints
    cost: Floats
    """What each need comes to when the disruption strikes."""
    pace: Floats
    """The most that it orders in a step."""

    def lost(self, owed: Floats, firm_count: int) -> Floats:
        """The capital that each firm still lacks."""
        return sum_by(self.firm, owed, firm_count)


def _builders(layout: Layout, firms: Ints, sector: str) -> tuple[Ints, Floats]:
    """For each firm, the vendors of a sector that are largest for their distance, and their weights."""
    sectors = layout.suppliers.products["sector"]
    vendors = np.flatnonzero((sectors == sector).to_numpy()[layout.vendors.product])
    if not len(vendors):
        raise InputError(f"reconstruction: nobody sells the sector '{sector}'.{suggest(sector, sectors)}")
    points = layout.suppliers.agents[["lon", "lat"]].to_numpy()
    sites, site = np.unique(points[firms], axis=0, return_inverse=True)
    sellers = points[layout.vendors.agent[vendors]]
    km = np.nan_to_num(crow_km(sites[:, :1], sites[:, 1:], sellers[:, 0], sellers[:, 1]), nan=1000.0)
    pull = layout.vendors.sales[vendors] / (10 + km)
    best = np.argsort(-pull, axis=1, kind="stable")[:, :_BUILDERS]
    return vendors[best][site.ravel()], np.take_along_axis(pull, best, axis=1)[site.ravel()]


def plan_rebuilding(
    layout: Layout, firms: Ints, destroyed: Floats, plan: Reconstruction, router: Router, profile_of_product: Ints
) -> tuple[Layout, Project]:
    """The layout with the links over which `firms` buy back the capital `destroyed`."""
    sectors = sorted(plan.sectors)
    chosen = [_builders(layout, firms, sector) for sector in sectors]
    vendor, pull = (np.concatenate([part.ravel() for part in parts]) for parts in zip(*chosen, strict=True))
    buyer = np.tile(firms, len(sectors))
    need: Ints = np.repeat(np.arange(len(buyer)), np.repeat([builders.shape[1] for builders, _ in chosen], len(firms)))
    node, product = layout.suppliers.agents["node"].to_numpy(), layout.vendors.product[vendor]
    origin = np.where(layout.vendors.tons_per_usd[vendor] > 0, node[layout.vendors.agent[vendor]], -1)
    trips, lane = distinct_trips(Trips(profile_of_product[product], origin, node[buyer[need]]))
    lanes = router.routes(trips)
    reachable = np.isfinite(lanes.cost[lane])
    vendor, pull, need = vendor[reachable], pull[reachable], need[reachable]
    lane, product = lane[reachable], product[reachable]
    total = sum_by(need, pull, len(buyer))
    if not total.all():
        name = layout.suppliers.agents["id"].iloc[buyer[total.argmin()]]
        raise InputError(f"reconstruction: no seller of '{sectors[total.argmin() // len(firms)]}' can reach {name}.")
    links = Links(vendor, need, lane, pull / total[need])
    needs = Needs(sum_by(need, links.quantity, len(buyer)), buyer, product[np.searchsorted(need, range(len(buyer)))])
    weights = np.array([plan.sectors[sector] for sector in sectors])
    cost = np.outer(weights / weights.sum(), destroyed).ravel()
    first = len(layout.needs.baseline)
    pace = cost / max(1.0, plan.rebuild_days / STEP_DAYS[layout.step])
    return layout.extended(links, needs, lanes), Project(slice(first, first + len(buyer)), buyer, cost, pace)
