"""What sets of works avoid in an average year, by simulation."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from graphsim.analysis.hazard.harm import Harm
from graphsim.analysis.hazard.risk import PassengerLoss
from graphsim.analysis.protect.standards import Term
from graphsim.analysis.studies.kept_runs import kept_answers
from graphsim.analysis.sweep.passes import Journal
from graphsim.arrays import Floats, Ints, digest
from graphsim.errors import SimulationError
from graphsim.evaluate.evaluator import Case, Evaluator, Progress, Strike
from graphsim.evaluate.workers import Failure, Workers

Chosen = frozenset[int]
"""The rows of some works."""

NOTHING: Chosen = frozenset()


class Flood(NamedTuple):
    """An event, with some edges kept dry."""

    event: int
    spared: tuple[int, ...]


def _loss(evaluator: Evaluator, strikes: Sequence[Strike]) -> Floats:
    return np.array([evaluator.cost(Case(strikes=strikes)).figures["total_loss"] if strikes else 0.0])


class Appraiser:
    """Sets that keep the same edges dry in an event share its run."""

    def __init__(
        self,
        harm: Harm,
        terms: Sequence[Term],
        passengers: PassengerLoss,
        crew: Workers[Evaluator],
        runs: int,
        journal: Journal | None,
        progress: Progress | None,
    ) -> None:
        """`runs` is how many it expects to make."""
        self.terms = terms
        self.runs = runs
        self.losses: dict[Flood, float] = {}
        self.tried: dict[Chosen, list[Flood]] = {}
        """The flood of each term."""
        self.passengers = passengers
        self._passenger_losses: dict[Flood, float] = {}
        self._harm = harm
        self._crew = crew
        self._journal = journal
        self._progress = progress
        self._weights = np.array([term.weight for term in terms])
        self.simulate([NOTHING])

    def strikes(self, flood: Flood) -> tuple[Strike, ...]:
        spared = np.zeros(len(self._harm.section_of_edge), np.bool_)
        spared[list(flood.spared)] = True
        return self._harm.strikes_without(flood.event, spared)

    def floods(self, chosen: Chosen) -> list[Flood]:
        known = self.tried.get(chosen)
        return known or [Flood(term.event, tuple(term.spared(chosen).tolist())) for term in self.terms]

    def simulate(self, sets: Iterable[Chosen], up_to: float = np.inf) -> None:
        """In their order, until the runs made so far would pass `up_to`."""
        planned: dict[Chosen, list[Flood]] = {}
        todo: dict[Flood, None] = {}
        for chosen in sets:
            floods = self.floods(chosen)
            new = dict.fromkeys(flood for flood in floods if flood not in self.losses and flood not in todo)
            if new and len(self.losses) + len(todo) + len(new) > up_to:
                break
            planned[chosen] = floods
            todo |= new
        names = [f"{flood.event} {digest(np.array(flood.spared, np.int64))}" for flood in todo]
        before = len(self.losses)

        def advance(done: int, total: int) -> None:
            if self._progress:
                self._progress(before + done, max(before + total, self.runs))

        answers = kept_answers(self._crew, _loss, list(map(self.strikes, todo)), names, self._journal, advance)
        for flood, answer in zip(todo, answers, strict=True):
            if isinstance(answer, Failure) or not np.isfinite(answer[0]):
                cause = answer.message if isinstance(answer, Failure) else "its loss is no finite number"
                raise SimulationError(f"A run of the {self._harm.events[flood.event].name} event failed: {cause}")
            self.losses[flood] = float(answer[0])
        self.tried |= planned

    def loss(self, chosen: Chosen) -> float:
        """In an average year, for a set that has been simulated."""
        return float(self._weights @ [self.losses[flood] for flood in self.tried[chosen]])

    def loss_avoided(self, chosen: Chosen) -> float:
        return self.loss(NOTHING) - self.loss(chosen)

    def damage_avoided(self, chosen: Chosen) -> float:
        spared: list[tuple[int, Ints]] = [(flood.event, np.array(flood.spared, int)) for flood in self.floods(chosen)]
        return float(self._weights @ [self._harm.by_edge[event].damage[edges].sum() for event, edges in spared])

    def passenger_loss(self, chosen: Chosen) -> float:
        if not self.passengers.counted:
            return 0.0
        known, floods = self._passenger_losses, self.floods(chosen)
        for flood in (flood for flood in floods if flood not in known):
            known[flood] = float(self.passengers.by_edge(self.strikes(flood)).sum())
        return float(self._weights @ [known[flood] for flood in floods])

    def passenger_loss_avoided(self, chosen: Chosen) -> float:
        return self.passenger_loss(NOTHING) - self.passenger_loss(chosen)

    def avoided(self, chosen: Chosen) -> float:
        return self.loss_avoided(chosen) + self.damage_avoided(chosen) + self.passenger_loss_avoided(chosen)
