"""The production that a whole run loses, from its first steps.

Stocks end where they began. So over a whole run a firm makes what it sells, and buys in proportion to what it makes.
Only the departures from that are counted while the run is stepped. The Leontief inverse gives the rest: what the
resting suppliers lose, and what is made up after the early stop.
"""

import numpy as np
import scipy.sparse

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints, sum_by
from graphsim.engine.engine import Engine

_MOST_TIERS = 10_000
_ROUNDING = 1e-9  # Of the counted firms' output in a step.


def _purchases(economy: EconomyArrays) -> scipy.sparse.csr_array:
    """Buyers x sellers, for a unit of the buyer's sales. A pool buys from its members."""
    sellers, links = economy.sellers, slice(economy.household_links.start)
    members = np.flatnonzero(sellers.pool >= 0)
    buyer = np.r_[economy.payer[links], sellers.pool[members]]
    seller = np.r_[economy.links.seller[links], members]
    amount = np.r_[economy.links.quantity[links], sellers.pooled_sales[members]]
    return scipy.sparse.csr_array((amount / sellers.sales[buyer], (buyer, seller)), (len(sellers.sales),) * 2)


class CountedFirms:
    """Some sets of firms, by the name of their figure."""

    def __init__(self, whole: EconomyArrays, firms: dict[str, Ints]) -> None:
        self.names = tuple(firms)
        self.own = np.zeros((len(whole.sellers.sales), len(firms)))
        """Sellers x sets."""
        for column, rows in enumerate(firms.values()):
            self.own[rows, column] = 1.0
        self.output = whole.sellers.sales @ self.own
        self.embodied = self.own.copy()
        """Their production in a unit of each seller's sales, over all tiers."""
        purchases, tier = _purchases(whole), self.own
        for _ in range(_MOST_TIERS):
            tier = purchases @ tier
            self.embodied += tier
            if tier.max() < 1e-13:
                break


class LostProduction:
    def __init__(self, counted: CountedFirms) -> None:
        self._counted = counted
        self._so_far, self._departures = np.zeros((2, len(counted.names)))
        self._economy: EconomyArrays | None = None

    def _turn_to(self, economy: EconomyArrays) -> None:
        rows = economy.part.sellers if economy.part else slice(None)
        self._economy, self._own, self._embodied = economy, self._counted.own[rows], self._counted.embodied[rows]
        self._in_inputs = economy.derived(_purchases) @ self._embodied

    def count(self, engine: Engine) -> None:
        """Call it after each step."""
        economy, state, firms = engine.now.economy, engine.now.state, engine.now.economy.firm_count
        if economy is not self._economy:
            self._turn_to(economy)
        usual = engine.undisrupted.state.production if engine.undisrupted else economy.output
        unsold = economy.sellers.sales - state.sold
        unmade = np.r_[usual - state.production, unsold[firms:]]
        self._so_far += unmade @ self._own
        self._departures += unsold @ self._embodied - unmade @ self._in_inputs

    def so_far(self) -> dict[str, float]:
        """At the firms that were stepped."""
        return self._named(self._so_far)

    def in_the_end(self, engine: Engine) -> dict[str, float]:
        """At all firms, once every gap in a stock or on a shelf has been refilled."""
        economy, state = engine.now.economy, engine.now.state
        gap, links = state.unsent.copy(), economy.links
        gap[economy.final_needs] = vars(state).get("deficit", 0.0)
        to_send = links.quantity * (gap / economy.needs.baseline)[links.need]
        return self._named(self._departures - sum_by(links.seller, to_send, len(self._embodied)) @ self._embodied)

    def _named(self, lost: Floats) -> dict[str, float]:
        lost = np.where(np.abs(lost) > _ROUNDING * self._counted.output, lost, 0.0)
        return dict(zip(self._counted.names, lost.tolist(), strict=True))
