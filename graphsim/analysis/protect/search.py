"""The search for the best set: the estimate proposes sets, and simulation judges them and corrects the estimate."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from graphsim.analysis.protect.appraisal import NOTHING, Appraiser, Chosen
from graphsim.analysis.protect.corridors import Corridors
from graphsim.arrays import Floats
from graphsim.model.built import BuiltModel

# A run takes a time that grows with the links. A count, not seconds, bounds the search, so that it gives the same
# answer on any machine.
_LINK_RUNS, _RUNS = 1e8, (50, 4000)
_TOLLS = (0.0, 0.03, 0.2, 1.0, 30.0)
_ROUNDS = 3
_MOST_MOVES = 20
_SEARCH_SHARE = 0.65  # The other runs show what each chosen work adds.
_RUNS_PER_ROUTED = 4  # Routing a set takes a fraction of a run, but has only one core.
_ALL_SETS_UP_TO = 20  # Works.
_NOISE = 1e-4  # Of the shortcuts of a run, as a share of what all works avoid.


def runs_allowed(built: BuiltModel, effort: float) -> int:
    return math.ceil(effort * float(np.clip(_LINK_RUNS / len(built.suppliers.links), *_RUNS)))


def _full_sets(costs: list[float], left: float, start: int = 0, least_out: float = math.inf) -> Iterator[list[int]]:
    """The affordable sets to which no work can be added."""
    if least_out <= left - sum(costs[start:]):
        return
    if start == len(costs):
        yield []
        return
    if costs[start] <= left:
        yield from ([start, *rest] for rest in _full_sets(costs, left - costs[start], start + 1, least_out))
    yield from _full_sets(costs, left, start + 1, min(least_out, costs[start]))


class Search:
    def __init__(self, appraiser: Appraiser, corridors: Corridors, costs: Floats) -> None:
        self.appraiser = appraiser
        self.corridors = corridors
        self.costs = costs
        self._divisors: list[float] = np.maximum(costs, 1e-300).tolist()  # A work may be free.
        self.tried_all = False
        """Whether every set that uses the budget up was simulated."""
        holding = sum(np.diff(term.holds.indptr) for term in appraiser.terms)
        self.useful: Chosen = frozenset(np.flatnonzero(holding).tolist())
        self._no_bonus = np.zeros(len(costs))
        self._limit = appraiser.runs * _SEARCH_SHARE
        self._avoided: dict[Chosen, float] = {}
        appraiser.simulate([self.useful])
        self.noise = _NOISE * abs(appraiser.avoided(self.useful))
        corridors.explore(NOTHING, _TOLLS)
        corridors.explore(NOTHING, _TOLLS[2:4], scatter=1.0)
        self._learn()

    def cost(self, chosen: Chosen) -> float:
        return math.fsum(self.costs[list(chosen)])

    def affordable(self, chosen: Chosen, budget: float) -> bool:
        return self.cost(chosen) <= budget * (1 + 1e-12)

    def leader(self, budget: float) -> Chosen:
        """The best that has been simulated; of nearly equal ones, the cheapest."""
        self._avoided |= {one: self.appraiser.avoided(one) for one in self.appraiser.tried if one not in self._avoided}
        sets = [chosen for chosen in self._avoided if self.affordable(chosen, budget)]
        most = max(self._avoided[chosen] for chosen in sets)
        near = [chosen for chosen in sets if self._avoided[chosen] >= most - self.noise]
        return min(near, key=lambda chosen: (self.cost(chosen), len(chosen), -self._avoided[chosen], sorted(chosen)))

    def _learn(self) -> None:
        tried = list(self.appraiser.tried)
        self.corridors.learn(
            {chosen: self.appraiser.loss_avoided(chosen) for chosen in tried[:: 1 + len(tried) // 100]}
        )

    def _filled(self, chosen: Chosen, budget: float, bonus: Floats) -> Chosen:
        """What is left of the budget goes to the works that the solver's smaller problem had no room for."""
        before = self.corridors.estimate(chosen)
        within = [work for work in sorted(self.useful - chosen) if self.affordable(chosen | {work}, budget)]
        gains = {work: self.corridors.estimate(chosen | {work}) - before + bonus[work] for work in within}
        return self._by_ratio(chosen, gains, budget)

    def _by_ratio(self, chosen: Chosen, gains: dict[int, float], budget: float) -> Chosen:
        for work in sorted(gains, key=lambda work: -gains[work] / self._divisors[work]):
            if gains[work] > self.noise and self.affordable(chosen | {work}, budget):
                chosen |= {work}
        return chosen

    def _proposal(self, budget: float, bonus: Floats) -> Chosen:
        return self._filled(self.corridors.best(budget, bonus), budget, bonus)

    def weightiest(self, chosen: Chosen) -> list[int]:
        """The works that the set could least do without, as many as there is time to route it without."""
        estimate = self.corridors.estimate
        order = sorted(chosen, key=lambda work: (estimate(chosen - {work}), work))
        return order[: self.appraiser.runs // _RUNS_PER_ROUTED]

    def _share(self, share: float) -> float:
        """The count of runs after that share of those that are left."""
        made = len(self.appraiser.losses)
        return made + share * (self._limit - made)

    def _try_all(self, budget: float) -> None:
        works = sorted(self.useful)
        if len(works) <= _ALL_SETS_UP_TO:
            most = int(self._limit / max(1, sum(term.holds.nnz > 0 for term in self.appraiser.terms)))
            found = list(islice(_full_sets(self.costs[works].tolist(), budget * (1 + 1e-12)), most + 1))
            if len(found) <= most:
                self.appraiser.simulate(frozenset(works[row] for row in rows) for rows in found)
                self.tried_all = True

    def _try_each_alone(self, budget: float) -> None:
        """Where the runs allow it. The answer is then never worse than picking by each work's own ratio."""
        appraiser = self.appraiser
        if len(appraiser.losses) + len(self.useful) * len(appraiser.terms) <= self._share(0.5):
            alone = {work: frozenset([work]) for work in sorted(self.useful)}
            appraiser.simulate(alone.values())
            gains = {work: appraiser.avoided(one) for work, one in alone.items()}
            appraiser.simulate([self._by_ratio(NOTHING, gains, budget)])

    def _move(self, base: Chosen, budget: float) -> None:
        """Simulate `base` with one work more or less, and then the sets that look best in the light of that."""
        appraiser, estimate = self.appraiser, self.corridors.estimate
        before = estimate(base)
        guess = {work: estimate(base ^ {work}) - before for work in sorted(self.useful) if self.costs[work] <= budget}
        # The works on either side of the margin come first, since they are the ones that could change places.
        ratio = {work: abs(change) / self._divisors[work] for work, change in guess.items()}
        drops = sorted(base, key=lambda work: (ratio[work], work))
        adds = sorted(guess.keys() - base, key=lambda work: (-ratio[work], work))
        order = sorted(guess, key=lambda work: 2 * adds.index(work) + 1 if work in adds else drops.index(work))
        appraiser.simulate((base ^ {work} for work in order), self._share(0.7))
        bonus, change = self._no_bonus.copy(), dict(guess)
        for work in (work for work in guess if base ^ {work} in appraiser.tried):
            change[work] = appraiser.avoided(base ^ {work}) - appraiser.avoided(base)
            bonus[work] = (change[work] - guess[work]) * (-1 if work in base else 1)
        needed = frozenset(work for work in base if change[work] < -self.noise)
        swaps = {base ^ {out, new}: change[out] + change[new] for out in drops for new in adds}
        hopeful = [one for one, gain in swaps.items() if gain > self.noise and self.affordable(one, budget)]
        hopeful.sort(key=lambda one: -swaps[one])
        appraiser.simulate([self._proposal(budget, bonus), needed, *hopeful[: len(base)]], self._limit)

    def improve(self, budget: float) -> None:
        for _ in range(_MOST_MOVES):
            base = self.leader(budget)
            if len(self.appraiser.losses) + 2 * len(self.appraiser.terms) > self._limit:
                return
            self._move(base, budget)
            if self.leader(budget) == base:
                return

    def run(self, budget: float, others: Iterable[float] = (), start: Chosen = NOTHING) -> Chosen:
        """`others` are the budgets of the curve, and `start` is a set that is known to be good."""
        appraiser, others = self.appraiser, list(others)
        first = self._proposal(budget, self._no_bonus)
        appraiser.simulate([start, first])
        self.corridors.route([start, first])
        self._learn()
        # A set for less money takes other ways, and shows which of the dearer works can be done without.
        for other in (other for other in others if other < budget):
            self.corridors.explore(self._proposal(other, self._no_bonus), _TOLLS[3:4])
        self._try_all(budget)
        self._try_each_alone(budget)
        for turn in range(_ROUNDS):
            base = self.leader(budget)
            self.corridors.explore(base, _TOLLS[2:4], scatter=0.5)
            self.corridors.route([base, *(base - {work} for work in self.weightiest(base) if not turn)])
            self._learn()
            appraiser.simulate([self._proposal(budget, self._no_bonus)], self._limit)
            if self.leader(budget) == base:
                break
        appraiser.simulate(self._proposal(other, self._no_bonus) for other in others)
        for one in budget, *others:
            self.improve(one)
        return self.leader(budget)
