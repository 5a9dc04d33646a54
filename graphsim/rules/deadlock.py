"""Firms that only wait for each other buy what they lack from outside the model, at a premium.

A firm that its inputs hold back is watched over spans of a restocking time. It is stuck if one span is like the one
before. It is deadlocked if it also lies on a cycle of such firms, and no disruption is behind any of their lacks.
The firms of that cycle then buy, step by step, what they lack of each other's goods, until a span passes without need.
"""

import math
from typing import NamedTuple

import igraph
import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays, rows_of
from graphsim.arrays import Flags, Floats, Ints, sum_by
from graphsim.rules.now import Step
from graphsim.rules.pools import members
from graphsim.rules.production import next_target
from graphsim.rules.rule import NO_ROWS, Array, Loss, Per, Rule, Shortcut
from graphsim.rules.shipping import allowed_share
from graphsim.rules.stocks import is_scarce

_NOTICEABLE = 1e-3  # Of a firm's output.
_ALIKE = 0.1  # The relative difference up to which two spans are alike.


def _span(economy: EconomyArrays) -> int:
    """Long enough for all that was on its way to arrive."""
    leads = economy.links.lead[_critical(economy).link]
    return math.ceil(max(4.0, economy.restock_steps, leads.max(initial=0.0)))


DEADLOCK = Rule(
    applies=lambda economy: economy.behaviour.emergency_premium is not None and economy.firm_count,
    state=[
        Array("watched_for", Per.FIRM),  # The steps of its present span.
        Array("held_back_now", Per.FIRM),  # The shares of its output that it lacked inputs for, over that span.
        Array("held_back_before", Per.FIRM),
        Array("looked_into", Per.FIRM),
        Array("in_deadlock", Per.INPUT),
        Array("rescued_for", Per.FIRM),  # The steps for which it may still buy those inputs.
        Array("emergency", Per.FIRM, totalled=True),
    ],
    losses=[Loss("emergency_loss", "Emergency purchases", "emergency", "firm")],
    holds=Shortcut.ALL,
    busy=lambda now: bool(
        ((now.state.held_back_now + now.state.held_back_before > 0) & (now.state.looked_into == 0)).any()
    ),
)


def _supply_graph(economy: EconomyArrays, links: Ints, pooled: Flags) -> igraph.Graph:
    """From sellers to the firms that buy over these links, and from the `pooled` firms to their pools."""
    ours = economy.derived(members)
    to_pools = np.c_[ours.firm, ours.pool + economy.pools.start][pooled[ours.firm]]
    arrows = np.r_[np.c_[economy.links.seller[links], economy.payer[links]], to_pools]
    return igraph.Graph(len(economy.sellers.sales) + 1, arrows.tolist(), directed=True)


class _Critical(NamedTuple):
    """The links of the inputs that can stop a firm."""

    link: Ints
    need: Ints
    seller: Ints
    buyer: Ints


def _critical(economy: EconomyArrays) -> _Critical:
    link = np.flatnonzero(economy.inputs.rating[economy.links.need[: economy.household_links.start]])
    return _Critical(link, economy.links.need[link], economy.links.seller[link], economy.payer[link])


def _behind_disruptions(now: Step, watched: Flags) -> Ints:
    """The firms that are damaged, or whose lack goes back to one that is, or to a link that is stopped."""
    economy, state, firms = now.economy, now.state, now.economy.firm_count
    critical = economy.derived(_critical)
    lacking = rows_of(critical, np.flatnonzero(is_scarce(economy, state.stock, _NOTICEABLE)[critical.need]))
    links = lacking.link[watched[lacking.buyer]]
    stopped = np.zeros(len(economy.links.need), np.bool_)
    for spell in (spell for spell in now.spells if spell.effects.barred):
        stopped |= allowed_share(economy, spell) < state.fill[economy.links.seller]
    for held in now.held_back:
        stopped[held.link] |= held.reason.is_obstacle
    damaged = (state.capacity < economy.output * (1 - _NOTICEABLE)) & (state.capacity <= state.limit)
    struck, source = np.union1d(np.flatnonzero(damaged), economy.payer[links[stopped[links]]]), len(state.fill)
    graph = _supply_graph(economy, links, state.fill[:firms] < 1)
    graph.add_edges(np.c_[np.full(len(struck), source), struck].tolist())
    reached = np.array(graph.subcomponent(source, "out"))
    return reached[reached < firms]


def _deadlocked_inputs(now: Step, watched: Flags, stuck: Flags) -> Ints:
    economy, count = now.economy, len(now.economy.sellers.sales)
    waiting = np.r_[watched, np.zeros(count - len(watched), np.bool_)]
    waiting[_behind_disruptions(now, watched)] = False
    if not waiting[: len(stuck)][stuck].any():
        return NO_ROWS
    waiting[economy.pools] = True
    critical = economy.derived(_critical)
    links, need, seller, buyer = rows_of(critical, np.flatnonzero(waiting[critical.seller] & waiting[critical.buyer]))
    cycle = np.array(_supply_graph(economy, links, waiting).connected_components("strong").membership)
    return np.unique(need[(cycle[seller] == cycle[buyer]) & np.isin(cycle[buyer], cycle[np.flatnonzero(stuck)])])


def _lacking_share(now: Step) -> Floats:
    aim = np.minimum(now.state.target, now.economy.output)
    lacking: Floats = (aim - now.state.limit) / now.economy.output
    return np.where(lacking > _NOTICEABLE, lacking, 0.0)


@DEADLOCK.phase
def find_deadlocks(now: Step) -> None:
    economy, state = now.economy, now.state
    if now.spells_are_new:
        for array in DEADLOCK.state:
            vars(state)[array.name].fill(0.0)
    state.held_back_now += _lacking_share(now)
    watched = state.held_back_now + state.held_back_before > 0
    if not watched.any():
        return
    span = economy.whole.derived(_span)
    state.watched_for += watched
    over = state.watched_for >= span
    stuck = over & (np.abs(state.held_back_now - state.held_back_before) <= _ALIKE * state.held_back_before)
    newly_stuck = stuck & (state.looked_into == 0)
    state.held_back_before[over], state.looked_into[over] = state.held_back_now[over], stuck[over]
    state.watched_for[over] = state.held_back_now[over] = 0.0
    if newly_stuck.any():
        inputs = _deadlocked_inputs(now, watched | (state.rescued_for > 0), newly_stuck)
        state.in_deadlock[inputs], state.rescued_for[economy.inputs.firm[inputs]] = 1.0, span


@DEADLOCK.phase
def buy_in_emergency(now: Step) -> None:
    """Just enough for the next step's output."""
    economy, state = now.economy, now.state
    state.emergency.fill(0.0)
    if not state.rescued_for.any():
        return
    state.in_deadlock *= state.rescued_for[economy.inputs.firm] > 0
    inputs = np.flatnonzero(state.in_deadlock)
    firm, aim = economy.inputs.firm[inputs], np.minimum(next_target(now), state.capacity) / economy.output
    bought = np.maximum(0.0, economy.inputs.baseline[inputs] * aim[firm] - state.stock[inputs])
    state.stock[inputs] += bought
    state.unsent[inputs] -= bought
    spent = sum_by(firm, bought, economy.firm_count)
    state.emergency = spent * (economy.behaviour.emergency_premium or 0.0)
    in_need = spent > economy.output * _NOTICEABLE
    state.rescued_for = np.where(in_need, economy.whole.derived(_span), np.maximum(0.0, state.rescued_for - 1))
