"""Where extra freight ends up while every order is filled: with households, or with export buyers."""

import numpy as np
import scipy.sparse

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints, sum_by
from graphsim.engine.engine import Engine
from graphsim.rules.shipping import current_routes
from graphsim.rules.surcharges import SURCHARGES

SPENDING = tuple(loss.name for loss in SURCHARGES.losses)
"""The columns of the two."""


class PassThrough:
    def __init__(self, economy: EconomyArrays) -> None:
        self._economy, self._horizon = economy, economy.scenario.last_step
        links, firms, kind = economy.links, economy.firm_count, economy.built.suppliers.agents["kind"]
        self._buyer = economy.needs.buyer[links.need]
        at_once = np.c_[kind == "household", kind == "country"].astype(np.float64)
        sellers = economy.sellers
        shares = (links.quantity / sellers.sales[links.seller], (links.seller, self._buyer))
        sales = scipy.sparse.csr_array(shares, (len(sellers.sales), len(kind)))
        pooled = (sellers.pooled_sales / sellers.sales)[:firms, None]
        self._within: list[Floats] = [at_once]
        while len(self._within) <= self._horizon and (self._within[-1].sum(axis=1) < 1 - 1e-10).any():
            paid, within = sales @ self._within[-1], at_once.copy()
            within[:firms] = paid[:firms] + pooled * paid[sellers.pool[:firms]]
            self._within.append(within)

    def _paid(self, step: int) -> Floats:
        """Of a charge on each agent's purchases in `step`, the shares that the two kinds of buyer pay by the end."""
        return self._within[min(self._horizon - step, len(self._within) - 1)]

    def per_lane(self, duration: int) -> Floats:
        """What the two pay in all for each USD a ton of extra freight on a lane, from step 1 for `duration`."""
        economy, links = self._economy, self._economy.links
        shares = np.sum([self._paid(step) for step in range(1, min(duration, self._horizon) + 1)], axis=0)
        charge = links.quantity * economy.sellers.tons_per_usd[links.seller]
        return np.column_stack([sum_by(links.lane, charge * one[self._buyer], len(economy.lanes)) for one in shares.T])

    def book(self, engine: Engine, agents: Ints, charges: Floats) -> None:
        """Count in this step what final buyers will pay of these charges on agents' purchases."""
        for name, paid in zip(SPENDING, charges @ self._paid(engine.step)[agents], strict=True):
            engine.records.series[name][engine.step] += paid
            engine.records.series["total_loss"][engine.step] += paid


def settle_markups(engine: Engine) -> None:
    """Pass on at once what firms would pass on tier by tier, so that their customers need not be stepped."""
    economy, markup = engine.now.economy, engine.now.state.markup
    if len(firms := np.flatnonzero(markup[: economy.firm_count])):
        charges = markup[firms] * economy.sellers.sales[firms]
        engine.setup.economy.derived(PassThrough).book(engine, economy.sellers.agent[firms], charges)
        markup.fill(0.0)


def settle_resting_detours(engine: Engine) -> None:
    """Count the extra freight of the links whose detours were too slight for them to be stepped."""
    now, whole, part = engine.now, engine.setup.economy, engine.now.economy.part
    for spell in now.spells:
        routes = current_routes(now, spell)
        if part and len(links := routes.touched_links):
            links = links[~np.isin(links, part.links, kind="table")]
            charges = spell.share * whole.links.quantity[links] * routes.ways(whole, links).freight
            whole.derived(PassThrough).book(engine, whole.needs.buyer[whole.links.need[links]], charges)
            engine.records.series["extra_freight"][engine.step] += charges.sum()
