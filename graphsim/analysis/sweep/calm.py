"""A proof that nobody will go short again, which lets a sweep end a run early.

Let u be an input's order over its baseline, less 1, and x the same for its firm's output. While all orders are filled,
u' = u + (x - the u that is sent) / T. For T >= 4, the next u and the next v = 2u - (the u before) are both weighted
means of u, v and x. A firm's x is at most a weighted mean of the u placed on it. So a bound B >= 0 on all u and v holds
for ever, provided that capacities and stocks allow an output of 1 + B. Every order also stays above 0.
"""

import numpy as np

from graphsim.agents.layout import Layout, Links
from graphsim.arrays import Floats, kernel
from graphsim.engine.engine import Engine
from graphsim.engine.setup import Setup

_MARGIN = 1e-9


def has_fixed_orders(setup: Setup) -> bool:
    """Whether final buyers order their baseline whatever the date and the prices."""
    scenario = setup.scenario
    return not (scenario.time_weights or scenario.markets.price_elasticity or scenario.markets.budget_factor)


@kernel
def _bound(links: Links, count: int, orders: Floats, gap: Floats, per_gap: Floats, most: float) -> float:
    """The least B for the first `count` links; infinite as soon as it passes `most`, or an order could reach 0."""
    bound = 0.0
    for link in range(count):
        before, now = orders[link] / links.quantity[link] - 1, gap[links.need[link]] * per_gap[links.need[link]]
        bound = max(bound, before, now, 2 * now - before)
        if bound > most or min(before, now, 2 * now - before) < _MARGIN - 1:
            return np.inf
    return bound


class Calm:
    def __init__(self, baseline: Engine) -> None:
        layout: Layout = baseline.layout
        behaviour, inputs, setup = layout.behaviour, layout.inputs, baseline.setup
        self._layout, self._per_gap = layout, 1 / (inputs.baseline * layout.restock_steps)
        self._rated = rated = np.flatnonzero(inputs.rating > 0)
        # An input's stock falls by at most B x `_drain`, and must stay at one step's need for an output of 1 + B.
        self._spare = (inputs.stock - inputs.baseline)[rated]
        needed = np.where(inputs.rating == 2, 1, 2)
        self._drain = (inputs.baseline * (layout.restock_steps + needed) + inputs.held - inputs.stock)[rated]
        self._usual = self._on_the_way(baseline)
        self._most = min(1 / behaviour.utilization - 1, (self._spare / self._drain).min(initial=np.inf)) - _MARGIN
        adapts = behaviour.adaptive_stocks or behaviour.adaptive_suppliers
        steady = has_fixed_orders(setup) and not (adapts or setup.capacities.limited or baseline.companion)
        self._provable = steady and layout.restock_steps >= 4

    def _on_the_way(self, engine: Engine) -> Floats:
        """Row k: what has been sent for each rated input, and is still on its way k steps from now."""
        ring = engine.economy.state.transit
        ahead = ring[:, self._rated][(engine.step + 1 + np.arange(len(ring))) % len(ring)]
        return np.cumsum(ahead[::-1], axis=0)[::-1]

    def holds(self, engine: Engine) -> bool:
        """For a run whose disruptions are over for good."""
        if not self._provable:
            return False
        layout, state = self._layout, engine.economy.state
        firm_links = int(layout.accounts[layout.firm_count])
        bound = _bound(layout.links, firm_links, state.orders, state.gap, self._per_gap, self._most)
        if bound > self._most:
            return False
        late = self._on_the_way(engine)
        late[: len(self._usual)] -= (1 + bound) * self._usual
        return bool((bound * self._drain + late.max(axis=0, initial=0.0) <= self._spare * (1 - _MARGIN)).all())
