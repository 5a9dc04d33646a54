"""Reconstruction: damaged firms order their capital back, and regain it as the goods arrive."""

from dataclasses import dataclass

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays, Links, Needs
from graphsim.arrays import Floats, Ints, sum_by
from graphsim.disruptions.schedule import firm_capital
from graphsim.errors import InputError, suggest
from graphsim.network.geodesy import crow_km
from graphsim.routing.cargo import distinct_trips
from graphsim.routing.routes import Trips
from graphsim.rules.now import Step
from graphsim.rules.rule import Array, Measure, Per, Rule, Shortcut
from graphsim.rules.transit import take_arrivals
from graphsim.settings.disruptions import Reconstruction

_BUILDERS = 10  # A rebuild is large beside one firm's output, so it is shared among several.
_FINISHED = 1e-9  # The share of a rebuild that is left when it counts as done.


@dataclass(frozen=True)
class Project:
    """The rebuilding after one disruption: a need for each damaged firm and sector."""

    needs: slice
    """Among the needs of rebuilding."""
    firm: Ints
    cost: Floats
    """What each need comes to when the disruption strikes."""
    pace: Floats
    """The most that it orders in a step."""


class Projects(dict[str, Project]):
    """Those of a run, by the name of their disruption."""


REBUILDING = Rule(
    state=[
        Array("to_arrive", Per.REBUILDING_NEED),
        Array("rebuilt", Per.REBUILDING_NEED),
    ],
    measures=[Measure("capital_rebuilt", lambda now: float(now.state.rebuilt.sum()))],
    holds=lambda economy: Shortcut.WITHOUT_REPORTS if Per.REBUILDING_NEED.count(economy) else Shortcut.ALL,
    busy=lambda now: bool(now.state.to_arrive.any()),
)


def _builders(economy: EconomyArrays, firms: Ints, sector: str) -> tuple[Ints, Floats]:
    """For each firm, the sellers of a sector that are largest for their distance, and their weights."""
    sectors = economy.built.suppliers.products["sector"]
    sellers = np.flatnonzero((sectors == sector).to_numpy()[economy.sellers.product[: economy.pools.start]])
    if not len(sellers):
        raise InputError(f"reconstruction: nobody sells the sector '{sector}'.{suggest(sector, sectors)}")
    points = economy.built.suppliers.agents[["lon", "lat"]].to_numpy()
    sites, site = np.unique(points[firms], axis=0, return_inverse=True)
    places = points[economy.sellers.agent[sellers]]
    km = np.nan_to_num(crow_km(sites[:, :1], sites[:, 1:], places[:, 0], places[:, 1]), nan=1000.0)
    pull = economy.sellers.sales[sellers] / (10 + km)
    best = np.argsort(-pull, axis=1, kind="stable")[:, :_BUILDERS]
    return sellers[best][site.ravel()], np.take_along_axis(pull, best, axis=1)[site.ravel()]


def plan_rebuilding(
    economy: EconomyArrays, firms: Ints, share_lost: Floats, plan: Reconstruction
) -> tuple[EconomyArrays, Project]:
    """The economy with the links over which `firms` buy back their capital."""
    built, sellers, sectors = economy.built, economy.sellers, sorted(plan.sectors)
    chosen = [_builders(economy, firms, sector) for sector in sectors]
    seller, pull = (np.concatenate([part.ravel() for part in parts]) for parts in zip(*chosen, strict=True))
    buyer = np.tile(firms, len(sectors))
    need: Ints = np.repeat(np.arange(len(buyer)), np.repeat([builders.shape[1] for builders, _ in chosen], len(firms)))
    node, product = built.suppliers.agents["node"].to_numpy(), sellers.product[seller]
    origin = np.where(sellers.tons_per_usd[seller] > 0, node[sellers.agent[seller]], -1)
    trips, lane = distinct_trips(Trips(built.profile_of_product[product], origin, node[buyer[need]]))
    lanes = built.router.routes(trips)
    reachable = np.isfinite(lanes.cost[lane])
    seller, need, lane, product = (column[reachable] for column in (seller, need, lane, product))
    pull = pull[reachable]
    total = sum_by(need, pull, len(buyer))
    if not total.all():
        name = built.suppliers.agents["id"].iloc[buyer[total.argmin()]]
        raise InputError(f"reconstruction: no seller of '{sectors[total.argmin() // len(firms)]}' can reach {name}.")
    links = Links(seller, need, lane, pull / total[need], economy.lead(lanes.hours)[lane])
    needs = Needs(sum_by(need, links.quantity, len(buyer)), buyer, product[np.searchsorted(need, range(len(buyer)))])
    weights = np.array([plan.sectors[sector] for sector in sectors])
    cost = np.outer(weights / weights.sum(), firm_capital(economy)[firms] * share_lost).ravel()
    first = Per.REBUILDING_NEED.count(economy)
    pace = cost / max(1.0, plan.rebuild_days / economy.step_days)
    return economy.extended(links, needs, lanes), Project(slice(first, first + len(buyer)), buyer, cost, pace)


@REBUILDING.phase
def order_capital(now: Step) -> None:
    economy, state, projects = now.economy, now.state, now.kept(Projects)
    if not (projects and now.schedule):
        return
    first, capital = economy.final_needs.stop, firm_capital(economy)
    added = slice(economy.first_link[first], None)
    from_firms = state.placed[added] * (economy.links.seller[added] < economy.firm_count)
    awaited = sum_by(economy.links.need[added] - first, from_firms, len(state.to_arrive))
    state.capital.fill(1.0)
    for entry in now.schedule.entries:
        if project := projects.get(entry.name):
            to_arrive, to_send = state.to_arrive[project.needs], state.unsent[first:][project.needs]
            if now.number in entry.timing.strikes:
                to_send += np.maximum(0.0, project.cost - to_arrive)
                np.maximum(to_arrive, project.cost, out=to_arrive)
            done = (to_arrive <= project.cost * _FINISHED) | (now.number >= entry.timing.lifted_at)
            to_arrive[done] = to_send[done] = 0.0
            state.order[first:][project.needs] = np.clip(to_send - awaited[project.needs], 0.0, project.pace)
            state.capital = np.clip(1 - sum_by(project.firm, to_arrive, len(capital)) / capital, 0.0, state.capital)


@REBUILDING.phase
def receive_capital(now: Step) -> None:
    state, first = now.state, now.economy.final_needs.stop
    if len(state.rebuilt):
        state.rebuilt = take_arrivals(now, slice(first, None))
        state.to_arrive = np.maximum(0.0, state.to_arrive - state.rebuilt)
