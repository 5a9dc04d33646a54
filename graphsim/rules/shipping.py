"""Orders leave by their link's route, unless there is none, it has become too dear, or the link is barred."""

from collections.abc import Iterator

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Flags, Floats, Ints, at, kernel
from graphsim.disruptions.effects import Spell
from graphsim.routing.condition import INTACT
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
    for spell in () if now.woken else now.spells:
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
    beyond_travel = economy.links.lead[link] - economy.lead(economy.lanes.hours[economy.links.lane[link]])
    return Shipments(
        kind=kind,
        spell=spell,
        link=link.astype(np.int32),
        need=economy.links.need[link],
        seller=seller.astype(np.int32),
        amount=amount,
        freight=extra_cost * economy.sellers.tons_per_usd[seller],
        lead=economy.lead(routes.hours[route]) + beyond_travel,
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
    # Fresh memory costs as much as filling it, so the last step's is used again.
    spare = [batch.amount for batch in now.shipments[:1] if len(batch.amount) == len(due) and now.number > 1]
    now.shipments, now.held_back = [], []
    for spell in now.spells:
        leaves, amount = current_routes(now, spell).of(economy).leaves, spare.pop() if spare else np.empty(len(due))
        for links, fill in stretches:
            _send(economy.links.seller[links], due[links], fill * spell.share, leaves[links], amount[links])
        if spell.effects.barred:
            np.minimum(amount, allowed_share(economy, spell) * spell.share * due, out=amount)
        now.shipments.append(regular_shipments(now, spell, amount))
        if spell.effects.condition.key != INTACT.key:
            now.held_back += _stopped(now, spell, np.flatnonzero(~leaves))
        if now.reasons:
            now.held_back += _barred_or_unfilled(now, spell, stretches)


def _stopped(now: Step, spell: Spell, links: Ints) -> Iterator[HeldBack]:
    cut_off = np.isinf(current_routes(now, spell).extra_cost[now.economy.links.lane[links]])
    for reason, rows in (Unsent.CUT_OFF, links[cut_off]), (Unsent.GIVEN_UP, links[~cut_off]):
        yield HeldBack(reason, rows, now.state.due[rows] * spell.share)


def _barred_or_unfilled(now: Step, spell: Spell, stretches: list[tuple[slice, Floats]]) -> Iterator[HeldBack]:
    economy, due = now.economy, now.state.due * spell.share
    fill = np.concatenate([shares[economy.links.seller[links]] for links, shares in stretches])
    if spell.effects.barred:
        allowed = allowed_share(economy, spell)
        barred = np.flatnonzero((allowed < 1) & (allowed <= fill))
        yield HeldBack(Unsent.BARRED, barred, due[barred])
    short = np.flatnonzero(fill < 1)
    yield HeldBack(Unsent.UNFILLED, short, due[short] * (1 - fill[short]))
