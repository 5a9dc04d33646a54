"""Orders leave by their link's route, unless there is none, it has become too dear, or the link is barred."""

from collections.abc import Iterator

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Flags, Floats, Ints, at, kernel
from graphsim.disruptions.effects import Spell
from graphsim.routing.routes import Routes
from graphsim.rules.now import HeldBack, Shipments, Step, Unsent
from graphsim.rules.rationing import fills
from graphsim.rules.rerouting import CurrentRoutes, Rerouter
from graphsim.rules.rule import Rule, Shortcut, Stir
from graphsim.rules.stocks import spare_steps


def current_routes(now: Step, spell: Spell) -> CurrentRoutes:
    return now.kept(Rerouter).under(spell.effects.condition, now.economy)


def _stirs(now: Step) -> Iterator[Stir]:
    whole = now.economy.whole
    for spell in now.spells if now.spells_are_new else ():
        routes = current_routes(now, spell)
        links = routes.touched_links
        if now.threshold and len(links):
            ways, spare = routes.ways(whole, links), whole.derived(spare_steps)[whole.links.need[links]]
            links = links[~ways.leaves | (ways.lead - whole.links.lead[links] > now.threshold * spare)]
        for rows in links, *(rows for rows, _ in spell.effects.barred):
            yield Stir(whole.links.need[rows])


SHIPPING = Rule(holds=Shortcut.ALL, stirs=_stirs)


def _every_link(economy: EconomyArrays) -> Ints:
    return np.arange(len(economy.links.need), dtype=np.int32)


def regular_shipments(now: Step, spell: Spell, amount: Floats) -> Shipments:
    economy, routes = now.economy, current_routes(now, spell)
    links, ways = economy.links, routes.of(economy)
    return Shipments(
        kind="regular",
        spell=spell,
        link=economy.derived(_every_link),
        need=links.need,
        seller=links.seller,
        amount=amount,
        freight=ways.freight,
        lead=ways.lead,
        route=links.lane,
        routes=lambda: routes.routes,
    )


def shipments_by(
    economy: EconomyArrays,
    kind: str,
    spell: Spell,
    link: Ints,
    seller: Ints,
    amount: Floats,
    routes: Routes,
    route: Ints,
) -> Shipments:
    """Goods that serve links by other routes than their own."""
    extra_cost = np.maximum(0.0, routes.cost[route] - economy.lanes.cost[economy.links.lane[link]])
    return Shipments(
        kind=kind,
        spell=spell,
        link=link.astype(np.int32),
        need=economy.links.need[link],
        seller=seller.astype(np.int32),
        amount=amount,
        freight=extra_cost * economy.sellers.tons_per_usd[seller],
        lead=economy.lead(routes.hours[route]),
        route=route.astype(np.int32),
        routes=lambda: routes,
    )


def allowed_share(economy: EconomyArrays, spell: Spell) -> Floats:
    """The share of its order that each link may carry."""
    allowed = np.ones(len(economy.links.need))
    for rows, share in spell.effects.barred:
        own = economy.part.links.searchsorted(rows) if economy.part else rows
        allowed[own] = np.minimum(allowed[own], share)
    return allowed


@kernel
def _send(seller: Ints, due: Floats, fill: Floats, leaves: Flags, amount: Floats) -> None:
    for link in range(len(due)):
        amount[link] = due[link] * fill[at(seller[link])] * leaves[link]


@SHIPPING.phase
def send(now: Step) -> None:
    economy, due, stretches = now.economy, now.state.due, fills(now)
    now.shipments = []
    for spell in now.spells:
        leaves, amount = current_routes(now, spell).of(economy).leaves, np.empty(len(due))
        for links, fill in stretches:
            _send(economy.links.seller[links], due[links], fill * spell.share, leaves[links], amount[links])
        if spell.effects.barred:
            np.minimum(amount, allowed_share(economy, spell) * spell.share * due, out=amount)
        now.shipments.append(regular_shipments(now, spell, amount))
        if now.reasons:
            now.reasons.held_back += _held_back(now, spell, leaves, stretches)


def _held_back(now: Step, spell: Spell, leaves: Flags, stretches: list[tuple[slice, Floats]]) -> Iterator[HeldBack]:
    economy, due = now.economy, now.state.due * spell.share
    fill = np.concatenate([shares[economy.links.seller[links]] for links, shares in stretches])
    stays = np.flatnonzero(~leaves)
    if len(stays):
        cut_off = np.isinf(current_routes(now, spell).extra_cost[economy.links.lane[stays]])
        yield HeldBack(Unsent.CUT_OFF, stays[cut_off], due[stays[cut_off]])
        yield HeldBack(Unsent.GIVEN_UP, stays[~cut_off], due[stays[~cut_off]])
    if spell.effects.barred:
        allowed = allowed_share(economy, spell)
        barred = np.flatnonzero((allowed < 1) & (allowed <= fill))
        yield HeldBack(Unsent.BARRED, barred, due[barred])
    short = np.flatnonzero(fill < 1)
    yield HeldBack(Unsent.UNFILLED, short, due[short] * (1 - fill[short]))
