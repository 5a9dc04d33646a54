"""Where extra freight ends up while every order is filled: with households, or with export buyers."""

import numpy as np
import scipy.sparse

from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, sum_by


class PassThrough:
    def __init__(self, layout: Layout, horizon: int) -> None:
        self._layout, self._horizon, links, firms = layout, horizon, layout.links, layout.firm_count
        self._buyer = layout.needs.buyer[links.need]
        agent = np.arange(len(layout.suppliers.agents))
        homes = firms + layout.household_count
        self._at_once = np.c_[(agent >= firms) & (agent < homes), agent >= homes].astype(np.float64)
        made = links.vendor < firms
        seller = links.vendor[made]
        shares = (links.quantity[made] / layout.output[seller], (seller, self._buyer[made]))
        sales = scipy.sparse.csr_array(shares, (len(agent), len(agent)))
        self._within: list[Floats] = [self._at_once]
        while len(self._within) <= horizon and (self._within[-1].sum(axis=1) < 1 - 1e-10).any():
            self._within.append(self._at_once + sales @ self._within[-1])

    def _paid(self, step: int) -> Floats:
        """Of a charge on each agent's purchases in `step`, the shares that the two kinds of buyer pay by the end."""
        return self._within[min(self._horizon - step, len(self._within) - 1)]

    def per_lane(self, duration: int) -> Floats:
        """What the two pay in all for each USD a ton of extra freight on a lane, from step 1 for `duration`."""
        layout, links = self._layout, self._layout.links
        shares = np.sum([self._paid(step) for step in range(1, min(duration, self._horizon) + 1)], axis=0)
        charge = links.quantity * layout.vendors.tons_per_usd[links.vendor]
        return np.column_stack([sum_by(links.lane, charge * part[self._buyer], len(layout.lanes)) for part in shares.T])

    def still_to_pay(self, markup: Floats, step: int) -> Floats:
        """What the two will pay of the markups that firms hold after `step`."""
        firms = self._layout.firm_count
        tail: Floats = ((markup[:firms] * self._layout.output)[:, None] * self._paid(step)[:firms]).sum(axis=0)
        return tail
