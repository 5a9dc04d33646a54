"""The expected annual loss as a sum of terms, in each of which a work either holds or is overtopped."""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse

from graphsim.analysis.hazard.harm import Harm
from graphsim.analysis.protect.works import Works
from graphsim.arrays import Ints


class Term(NamedTuple):
    event: int
    weight: float
    holds: scipy.sparse.csr_array
    """Works x edges: where each work keeps the water off, among the edges that the event harms."""

    def spared(self, works: Collection[int]) -> Ints:
        first, edges = self.holds.indptr, self.holds.indices
        return np.unique(np.concatenate([edges[:0], *(edges[first[work] : first[work + 1]] for work in works)]))


def terms_of(harm: Harm, works: Works, no_loss_return_period: float | None) -> list[Term]:
    """The trapezoid rule of a hazard study, cut at each work's return period. Beyond that the work does nothing."""
    chances = np.array([1 / float(event.return_period or np.nan) for event in harm.events])
    knots = np.r_[chances[::-1], 1 / no_loss_return_period] if no_loss_return_period else chances[::-1]
    exceeded = 1 / works.table["return_period"].to_numpy()
    cuts = np.unique(np.r_[0.0, knots, exceeded[exceeded < knots[-1]]])
    work, edge = works.edges.pairs(np.arange(len(exceeded)))
    terms: dict[tuple[int, bytes], Term] = {}
    for event, found in enumerate(harm.by_edge):
        harmed = found.damage > 0
        for strike in harm.strikes(event):
            if strike.disruption.type == "edges":
                harmed[strike.rows] = True
        shallow = found.depth[edge] <= works.table["depth"].to_numpy()[work]
        for low, high in pairwise(cuts.tolist()):
            if weight := (high - low) * float(np.interp((low + high) / 2, knots, knots == chances[event])):
                holding = harmed[edge] & (shallow | (exceeded <= low)[work])
                pairs = np.ones(holding.sum()), (work[holding], edge[holding])
                holds = scipy.sparse.csr_array(pairs, (len(exceeded), len(harmed)))
                earlier = terms.get(key := (event, holding.tobytes()))
                terms[key] = Term(event, weight + (earlier.weight if earlier else 0.0), holds)
    return list(terms.values())
