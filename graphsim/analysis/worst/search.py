"""The search: every set where they are few, and otherwise those that grow from the dearest and from ways round."""

import math
from collections.abc import Iterable, Mapping
from itertools import combinations, islice, zip_longest

import numpy as np

from graphsim.analysis.sweep.tasks import FIGURES
from graphsim.analysis.worst.costs import Members, SetCosts
from graphsim.analysis.worst.partners import WaysRound, firm_sales, stand_ins
from graphsim.arrays import Floats
from graphsim.engine.measures import LOSS_PARTS
from graphsim.evaluate.workers import Failure
from graphsim.limits import check_limit
from graphsim.settings.worst import WorstSearch

# Screening a set takes a time that grows with the lanes, and simulating one with the links. Counts, not seconds, bound
# the search, so that it gives the same answer on any machine.
_LANE_SCREENINGS, _SETS = 4e8, (4000, 100_000)
_LINK_RUNS, _RUNS = 2e8, (400, 20_000)
COSTED = ("unused", "linear", "simulated")
_SEEDS = 12
_SWAP_ROUNDS = 3
_FIRST_ROUND_SHARE = 0.6


def _in_turn(*orders: Iterable[Members]) -> list[Members]:
    """The first of each order, then the second of each, without repeats."""
    return list(dict.fromkeys(members for turn in zip_longest(*orders) for members in turn if members))


class Search:
    """It looks for the dearest sets and for those that exceed their parts most, with half of its means each."""

    def __init__(self, costs: SetCosts, figure: str, settings: WorstSearch) -> None:
        self._costs = costs
        self._known = costs.known
        self._settings = settings
        self._weights = np.isin(FIGURES, LOSS_PARTS if figure == "total_loss" else [figure])
        failing = costs.failing
        built = failing.evaluator.built
        self.count = len(failing.elements.first) - 1
        self.possible = math.comb(self.count, settings.size)
        self._sets = math.ceil(np.clip(_LANE_SCREENINGS / len(built.lanes), *_SETS) * settings.effort)
        self._runs = math.ceil(np.clip(_LINK_RUNS / len(built.suppliers.links), *_RUNS) * settings.effort)
        self._sets = max(self._sets, 2 * settings.top)
        self._runs = max(self._runs, 2 * settings.top)
        self._firms = firm_sales(failing) if failing.sweep.of == "firms" else None
        self._extended: set[Members] = set()
        self._alone = self._beyond_freight = self._stranded_alone = np.zeros(self.count)
        if settings.exhaustive:
            check_limit("sets", self.possible, f"The sets of {settings.size} among {self.count:,}")

    def loss(self, members: Members) -> float:
        return float(self._known[members].figures[self._weights].sum())

    def parts(self, members: Members) -> float:
        return float(sum(self._alone[element] for element in members))

    def excess(self, members: Members) -> float:
        return self.loss(members) - self.parts(members)

    def with_method(self, size: int, *methods: str) -> list[Members]:
        return [one for one, costed in self._known.items() if len(one) == size and costed.method in methods]

    def leaders(self, size: int, by_excess: bool, count: int) -> list[Members]:
        """Among the sets whose cost is known."""
        return self.in_order(self.with_method(size, *COSTED), by_excess)[:count]

    def in_order(self, sets: Iterable[Members], by_excess: bool) -> list[Members]:
        figures = {members: self.excess(members) if by_excess else self.loss(members) for members in sets}
        return sorted(figures, key=lambda one: (math.inf if math.isnan(figures[one]) else -figures[one], one))

    @property
    def proved(self) -> bool:
        return len(self.with_method(self._settings.size, *COSTED)) == self.possible

    def _stranded(self, members: Members) -> float:
        """For firms it grows with their share of a product, since buyers then have fewer others to turn to."""
        if self._firms is None:
            return self._known[members].stranded
        product, sales, share = (column[list(members)] for column in self._firms)
        return float(sales @ (product[:, None] == product) @ share)

    def _loss_of_stranded(self) -> float:
        """A high figure for the loss from each unit of goods a step that is not sent, from the runs so far."""
        runs = [members for members, costed in self._known.items() if costed.method == "simulated"]
        rates = [self.loss(members) / stranded for members in runs if (stranded := self._stranded(members)) > 0]
        return (float(np.quantile(rates, 0.9)) if rates else 0.0) or max(self._costs.failing.sweep.steps, default=1)

    def _by_promise(self, excess: Mapping[Members, float]) -> list[Members]:
        dearest = sorted(excess, key=lambda members: (-excess[members] - self.parts(members), members))
        return _in_turn(dearest, sorted(excess, key=lambda members: (-excess[members], members)))

    def _simulate_best(self, size: int, count: int) -> None:
        rate = self._loss_of_stranded()

        def likely_excess(members: Members) -> float:
            rows = list(members)
            more_stranded = max(0.0, self._stranded(members) - self._stranded_alone[rows].sum())
            return float(np.nan_to_num(self.excess(members) + self._beyond_freight[rows].sum() + rate * more_stranded))

        unsure = self.with_method(size, "unsure")
        self._costs.simulate(self._by_promise({members: likely_excess(members) for members in unsure})[:count])

    def _cost_singles(self) -> None:
        singles = [(element,) for element in range(self.count)]
        self._costs.screen(singles)
        freight = np.array(list(map(self.loss, singles)))
        self._costs.simulate(self.with_method(1, "unsure"))
        self._alone = np.array(list(map(self.loss, singles)))
        self._beyond_freight = self._alone - freight
        self._stranded_alone = np.array(list(map(self._stranded, singles)))

    def _extensions(self, seeds: Iterable[Members], count: int) -> list[Members]:
        """Each seed with what takes its place, and with what costs most alone."""
        seeds = [seed for seed in dict.fromkeys(seeds) if seed not in self._extended]
        self._extended.update(seeds)
        dearest = np.argsort(-self._alone, kind="stable")
        orders = []
        for seed, taken in self._costs.each(stand_ins, seeds).items():
            taken = np.zeros(self.count) if isinstance(taken, Failure) else taken
            busiest = np.argsort(-taken, kind="stable")[: np.count_nonzero(taken > 1e-9 * taken.max())]
            for partners in busiest, dearest:
                orders.append(
                    [tuple(sorted((*seed, other))) for other in partners[:count].tolist() if other not in seed]
                )
        return list(islice((members for members in _in_turn(*orders) if members not in self._known), count))

    def _both_leaders(self, size: int) -> list[Members]:
        count = max(_SEEDS, self._settings.top) if size == self._settings.size else _SEEDS
        return _in_turn(*(self.leaders(size, by_excess, count) for by_excess in (False, True)[:size]))

    def _swap(self, size: int, sets: int, runs: int) -> None:
        """Replace one member of each leader, until that finds no new leader."""
        for _ in range(_SWAP_ROUNDS):
            seeds = [
                seed for members in self._both_leaders(size)[: 4 * _SEEDS] for seed in combinations(members, size - 1)
            ]
            sets, runs = math.ceil(sets / 2), math.ceil(runs / 2)
            self._costs.screen(self._extensions(seeds, sets))
            self._simulate_best(size, runs)
            if self._extended.issuperset(
                seed for one in self._both_leaders(size) for seed in combinations(one, size - 1)
            ):
                return

    def _grow(self) -> None:
        failing, size = self._costs.failing, self._settings.size
        sets, runs = (math.ceil(means * _FIRST_ROUND_SHARE) for means in (self._sets, self._runs))
        ways = (
            WaysRound(failing, self._loss_of_stranded(), min(sets, _SETS[0])) if failing.sweep.of == "edges" else None
        )
        for level in range(2, size + 1):
            round_about = self._by_promise(ways.grow())[: sets * 3 // 4] if ways else []
            grown = self._extensions(self._both_leaders(level - 1), sets - len(round_about))
            self._costs.screen(_in_turn(round_about, grown))
            self._simulate_best(level, runs)
        self._swap(size, self._sets - sets, self._runs - runs)

    def run(self) -> None:
        size, exhaustive = self._settings.size, self._settings.exhaustive
        self._cost_singles()
        if size > 1 and (exhaustive or self.possible <= self._sets):
            self._costs.screen(list(combinations(range(self.count), size)))
            # The first half of the runs show what stranded goods cost, and so which others to make.
            for count in [self.possible] if exhaustive else [self._runs // 2, self._runs - self._runs // 2]:
                self._simulate_best(size, count)
        elif size > 1:
            self._grow()

    def settle(self, members: Members, figures: Floats | Failure) -> None:
        """Put the figures of a whole run in the place of those found by shortcuts."""
        self._costs.settle(members, figures)
        if len(members) == 1:
            self._alone[members[0]] = self.loss(members)
