"""An estimate of what any set of works avoids, from the ways that they keep open, and the best set by that estimate."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.analysis.hazard.harm import Harm
from graphsim.analysis.protect.appraisal import Appraiser, Chosen
from graphsim.analysis.protect.reopening import BUYERS, SAVINGS, Lanes, Reopening, Ways
from graphsim.analysis.protect.standards import Term
from graphsim.arrays import Floats, Ints, random_stream, sum_by

_FIRST_RATE = 0.1  # The loss from a unit of goods that is held up for a step, until runs have shown it.
_STIFFNESS = 0.1  # How firmly each rate is held to the mean rate, against what one run says.
_MOST_ENTRIES = 8000  # Of pieces that ways need, in the integer program. The groups that save least are left out.
_SOLVER = {"mip_rel_gap": 0.005, "node_limit": 100}


class _Stake(NamedTuple):
    """A term, by pieces."""

    event: int
    weight: float
    opens: scipy.sparse.csr_array
    """Pieces x works."""


def _pieces(terms: Sequence[Term]) -> Ints:
    """A number for each edge, shared by those on which the same works hold in the same terms; -1 where none does."""
    stream = random_stream(0, "marks of works")
    marks = sum(term.holds.T @ stream.integers(1, 2**40, term.holds.shape[0]) for term in terms)
    return np.unique(np.append(marks, 0), return_inverse=True)[1][:-1] - 1


class Corridors:
    """A way saves its part of the loss only if all the pieces on it are open. So works can be worth more together."""

    def __init__(self, economy: EconomyArrays, harm: Harm, appraiser: Appraiser, costs: Floats) -> None:
        terms = appraiser.terms
        self._costs = costs
        self._lanes = Lanes(economy)
        self._events: dict[int, Reopening] = {}
        self._stakes: list[_Stake] = []
        self._ways: dict[int, Ways] = {}
        self._routed: set[Chosen] = {frozenset()}
        self._stream = random_stream(0, "tolls")
        self._rates = np.array([1.0, 1.0, *[_FIRST_RATE] * len(BUYERS)])
        for event in sorted({term.event for term in terms if term.holds.nnz}):
            own = [term for term in terms if term.event == event and term.holds.nnz]
            piece = _pieces(own)
            labels, first = np.unique(piece, return_index=True)
            self._events[event] = Reopening(self._lanes, harm, event, piece, appraiser.passengers)
            self._stakes += [_Stake(event, term.weight, term.holds[:, first[labels >= 0]].T.tocsr()) for term in own]

    def explore(self, made: Chosen, strengths: Sequence[float], scatter: float = 0.0) -> None:
        """Find more ways, on which the works `made` are free. At a strength of 1, a middling work's toll is as much as
        the freight of a middling trip. `scatter` varies the tolls at random.
        """
        lanes = self._lanes
        moved = max(float(lanes.freight @ (lanes.usual_cost > 0)), 1e-300)
        trip = float(lanes.usual_cost @ lanes.freight) / moved or 1.0
        for strength in strengths:
            tolls = self._costs / (np.median(self._costs) or 1.0) * trip
            tolls *= self._stream.lognormal(0.0, scatter, len(tolls)) if scatter else 1.0
            tolls = tolls * strength if np.isfinite(strength) else np.full(len(tolls), np.inf)
            tolls[list(made)] = 0.0
            for event, reopening in self._events.items():
                least = np.full(reopening.pieces, np.inf)
                for piece, work in (stake.opens.nonzero() for stake in self._stakes if stake.event == event):
                    np.minimum.at(least, piece, tolls[work])
                for spell in reopening.spells:
                    spell.explore(least)
        self._ways = {}

    def route(self, sets: Iterable[Chosen]) -> None:
        """Find the very ways that freight takes with each of these sets. Other sets' estimates may miss some."""
        for chosen in sets:
            if chosen not in self._routed:
                self._routed.add(chosen)
                self.explore(chosen, [np.inf])

    def _ways_of(self, stake: _Stake) -> Ways:
        if stake.event not in self._ways:
            self._ways[stake.event] = self._events[stake.event].ways()
        return self._ways[stake.event]

    def _taken(self, stake: _Stake, chosen: Chosen) -> Ints:
        """The best open way of each group."""
        ways, made = self._ways_of(stake), np.zeros(len(self._costs))
        made[list(chosen)] = 1.0
        rows = np.flatnonzero(ways.needs @ (stake.opens @ made == 0) == 0)
        rows = rows[np.lexsort((-ways.savings[rows] @ self._rates, ways.group[rows]))]
        return rows[np.diff(ways.group[rows], prepend=-1) > 0]

    def _savings(self, chosen: Chosen) -> Floats:
        parts = (one.weight * self._ways_of(one).savings[self._taken(one, chosen)].sum(axis=0) for one in self._stakes)
        return sum(parts, np.zeros(len(SAVINGS)))

    def estimate(self, chosen: Chosen) -> float:
        """The loss and damage that they avoid in an average year."""
        return float(self._savings(chosen) @ self._rates)

    def learn(self, losses_avoided: dict[Chosen, float]) -> None:
        """Fit what held-up goods cost, for each kind of buyer, to simulated sets."""
        savings = np.array([self._savings(chosen) for chosen in losses_avoided])
        avoided = np.array(list(losses_avoided.values())) - savings[:, SAVINGS.index("freight")]
        goods = savings[:, -len(BUYERS) :]
        if (total := goods.sum(axis=1)).any():
            mean = max(avoided @ total / (total @ total), 1e-3)
            scale, hold = np.abs(avoided).max() or 1.0, _STIFFNESS * np.eye(len(BUYERS))
            factors = scipy.optimize.nnls(
                np.vstack([goods * mean / scale, hold]), np.r_[avoided / scale, hold.diagonal()]
            )
            self._rates[-len(BUYERS) :] = mean * np.maximum(factors[0], 0.1)

    def together(self, chosen: Chosen) -> list[Chosen]:
        """The works of each way that needs several of the `chosen`, those that save most first."""
        saved: dict[Chosen, float] = {}
        works = np.array(sorted(chosen), np.int64)
        for stake in self._stakes:
            ways, rows = self._ways_of(stake), self._taken(stake, chosen)
            needs = (ways.needs[rows] @ stake.opens[:, works]).toarray() > 0
            for own, worth in zip(needs, (ways.savings[rows] @ self._rates).tolist(), strict=True):
                if len(key := frozenset(works[own].tolist())) > 1:
                    saved[key] = saved.get(key, 0.0) + stake.weight * worth
        return sorted(saved, key=lambda key: -saved[key])

    def _largest(self, stake: _Stake, budget: float) -> tuple[Ints, scipy.sparse.csr_array, Floats]:
        """The group, needs and worth of the affordable ways of the groups that can save most."""
        ways = self._ways_of(stake)
        piece, work = stake.opens.nonzero()
        # A work that opens several pieces shares its cost among them, so that no affordable way is left out.
        cheapest = np.full(stake.opens.shape[0], 2 * budget + 1)
        np.minimum.at(cheapest, piece, self._costs[work] / np.bincount(work)[work])
        worth = stake.weight * ways.savings @ self._rates
        worth[ways.needs @ cheapest > budget * (1 + 1e-9)] = 0.0
        most = np.zeros(ways.group.max() + 1)
        np.maximum.at(most, ways.group, worth)
        entries = sum_by(ways.group, np.diff(ways.needs.indptr) * (worth > 0), len(most))
        order = np.argsort(-most / np.maximum(entries, 1), kind="stable")
        kept = order[np.cumsum(entries[order]) <= _MOST_ENTRIES / len(self._stakes) + len(cheapest)]
        rows = np.flatnonzero(np.isin(ways.group, kept) & (worth > 0))
        return np.unique(ways.group[rows], return_inverse=True)[1], ways.needs[rows], worth[rows]

    def best(self, budget: float, bonus: Floats) -> Chosen:
        """By HiGHS. Each work is taken to avoid its `bonus` on top of the estimate.

        The variables are the works, and then how far each way is taken. The ways of a group add up to 1 at most, and
        those among them that need a piece add up to no more than the works that open it.
        """
        on_works, on_ways, limits, worths = [], [], [], []
        for stake in self._stakes:
            group, needs, worth = self._largest(stake, budget)
            way, piece = needs.nonzero()
            pairs, row = np.unique(group[way] * needs.shape[1] + piece, return_inverse=True)
            groups = int(group.max(initial=-1)) + 1
            entries = (
                np.ones(len(way) + len(group)),
                (np.r_[row, len(pairs) + group], np.r_[way, np.arange(len(group))]),
            )
            on_ways.append(scipy.sparse.csr_array(entries, (len(pairs) + groups, len(group))))
            on_works += [-stake.opens[pairs % needs.shape[1]], scipy.sparse.csr_array((groups, len(bonus)))]
            limits.append(np.r_[np.zeros(len(pairs)), np.ones(groups)])
            worths.append(worth)
        worth = np.concatenate([bonus, *worths])
        is_work = np.arange(len(worth)) < len(bonus)
        spending = np.r_[self._costs / budget, np.zeros(len(worth) - len(bonus))]
        rules = scipy.sparse.hstack([scipy.sparse.vstack(on_works), scipy.sparse.block_diag(on_ways)])
        answer = scipy.optimize.milp(
            # Of two sets that avoid the same, the cheaper is better.
            -1e3 * worth / (np.abs(worth).max() or 1.0) + 1e-2 * spending,
            integrality=is_work,
            bounds=scipy.optimize.Bounds(0, 1),
            constraints=[
                scipy.optimize.LinearConstraint(scipy.sparse.csr_matrix(rules), ub=np.concatenate(limits)),
                scipy.optimize.LinearConstraint(1e3 * spending, ub=1e3),
            ],
            options=dict(_SOLVER),
        )
        return frozenset(() if answer.x is None else np.flatnonzero(answer.x[is_work] > 0.5).tolist())
