"""What each work is worth alone and in the chosen set, and which works are worth more together than apart."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from graphsim.analysis.protect.appraisal import Chosen
from graphsim.analysis.protect.search import Search

_NOTABLE = 1.25  # The factor by which a package must exceed the sum of its parts.


class Worth:
    """A figure is simulated while the runs last, the packages' first. The others are the search's estimates."""

    def __init__(self, search: Search, chosen: Chosen) -> None:
        self._search = search
        self._chosen = chosen
        appraiser = search.appraiser
        weightiest = search.weightiest(chosen)
        search.corridors.route([chosen, *(one for work in weightiest for one in (frozenset([work]), chosen - {work}))])
        likely = list(self._on_one_way())
        wanted = [*likely, *(frozenset([work]) for package in likely for work in sorted(package))]
        wanted += [
            one
            for work in dict.fromkeys([*weightiest, *sorted(chosen)])
            for one in (chosen - {work}, frozenset([work]))
        ]
        appraiser.simulate(wanted, appraiser.runs)
        self.packages = list(self._on_one_way())
        # Works on different ways also need each other, where a firm can do nothing without the inputs of both.
        rest = chosen.difference(*self.packages)
        if len(needy := frozenset(work for work in rest if self._exceeds(self.in_set(work), self.alone(work)))) > 1:
            appraiser.simulate([needy], appraiser.runs)
            self.packages += [needy] * self._reinforce(needy)

    def _is_simulated(self, *sets: Chosen) -> bool:
        return all(one in self._search.appraiser.tried for one in sets)

    def _gain(self, more: Chosen, fewer: Chosen = frozenset()) -> float:
        """Both figures are found the same way, or their difference would be that of the ways."""
        search = self._search
        avoided = search.appraiser.avoided if self._is_simulated(more, fewer) else search.corridors.estimate
        return avoided(more) - avoided(fewer)

    def alone(self, work: int) -> float:
        return self._gain(frozenset([work]))

    def in_set(self, work: int) -> float:
        """What the chosen set would lose without it, or gain with it."""
        return self._gain(self._chosen | {work}, self._chosen - {work})

    def _exceeds(self, together: float, apart: float) -> bool:
        return together > _NOTABLE * max(apart, 0.0) + self._search.noise

    def _reinforce(self, package: Chosen) -> bool:
        return self._exceeds(self._gain(package), sum(map(self.alone, package)))

    def _on_one_way(self) -> Iterator[Chosen]:
        taken: set[int] = set()
        corridors = self._search.corridors
        for package in corridors.together(self._chosen)[: self._search.appraiser.runs]:
            if taken.isdisjoint(package) and self._reinforce(package):
                # An estimate misses the ways that have not been found, so each work is routed before it is said to
                # avoid little alone.
                parts = [package, *(frozenset([work]) for work in sorted(package))]
                corridors.route(part for part in parts if not self._is_simulated(part))
                if self._reinforce(package):
                    taken |= package
                    yield package

    def of_works(self) -> pd.DataFrame:
        works, chosen = range(len(self._search.costs)), self._chosen
        package = {work: number for number, own in enumerate(self.packages, 1) for work in own}
        columns = {
            "chosen": [work in chosen for work in works],
            "avoided_alone": list(map(self.alone, works)),
            "avoided_in_set": list(map(self.in_set, works)),
            "alone_simulated": [self._is_simulated(frozenset([work])) for work in works],
            "in_set_simulated": [self._is_simulated(chosen ^ {work}) for work in works],
            "package": pd.array([package.get(work) for work in works], dtype="Int64"),
        }
        return pd.DataFrame(columns)

    def of_packages(self, works: pd.DataFrame, annuity: float) -> pd.DataFrame:
        members = [sorted(package) for package in self.packages]
        table = pd.DataFrame(
            {
                "package": np.arange(1, len(members) + 1),
                **{key: [" + ".join(works[key].iloc[rows]) for rows in members] for key in ("id", "name")},
                "works": list(map(len, members)),
                "cost": list(map(self._search.cost, self.packages)),
                "avoided": list(map(self._gain, self.packages)),
                "sum_of_parts": [sum(map(self.alone, rows)) for rows in members],
                "simulated": list(map(self._is_simulated, self.packages)),
                "parts_simulated": [self._is_simulated(*(frozenset([work]) for work in one)) for one in self.packages],
            }
        )
        costs = self._search.costs
        each_pays = np.array(
            [all(self.alone(work) * annuity >= costs[work] for work in rows) for rows in members], bool
        )
        return table.assign(pays_only_together=(table["avoided"] * annuity >= table["cost"]) & ~each_pays)
