"""What the joint failure of each of many sets costs, by the passes of a sweep."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphsim.analysis.studies.kept_runs import JournalPart, kept_answers
from graphsim.analysis.sweep import tasks
from graphsim.analysis.sweep.passes import Journal, RankingPlan
from graphsim.analysis.sweep.screening import Screened
from graphsim.analysis.sweep.tasks import FIGURES, Job, Outage
from graphsim.arrays import Flags, Floats, Ints, digest
from graphsim.engine.engine import Engine
from graphsim.evaluate.evaluator import Evaluator, Progress, Strike
from graphsim.evaluate.workers import Failure, Workers
from graphsim.routing.detours import Groups
from graphsim.rules.rerouting import KnownDetours
from graphsim.settings.sweep import Sweep

Members = tuple[int, ...]
"""The elements of a set, in order."""

_SETS_AT_ONCE = 5000


@dataclass
class Failing:
    """What the workers hold for a whole search."""

    evaluator: Evaluator
    sweep: Sweep
    """Its `of` is the type of disruption."""
    elements: Groups
    """The edges, nodes or firms of each."""
    _latest: dict[str, Job] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Failing, (self.evaluator, self.sweep, self.elements)

    def rows(self, members: Members) -> Ints:
        return np.unique(self.elements.pairs(np.array(members))[1])

    def strikes(self, members: Members) -> tuple[Strike, ...]:
        no_detours = KnownDetours(np.empty(0, np.int32), np.empty((0, 4)))
        outage = Outage(self.rows(members), no_detours, self.sweep.durations[0])
        return tuple(Job(self.evaluator, self.sweep, self.elements).case(outage).strikes)

    def job(self, key: str, sets: Ints) -> Job:
        """The sweep in which each row of `sets` is an outage."""
        if (job := self._latest.get(key)) is None:
            position, row = self.elements.pairs(sets.ravel())
            outage, row = np.unique([position // sets.shape[1], row], axis=1)
            job = Job(self.evaluator, self.sweep, Groups.of(outage, row, len(sets)))
            self._latest = {key: job}
        return job


class _RoundTask(NamedTuple):
    key: str
    sets: Ints
    work: Callable[[Job, Any], Any]
    task: Any


def _in_round(failing: Failing, task: _RoundTask) -> Any:
    return task.work(failing.job(task.key, task.sets), task.task)


class _Round(Workers[Job]):
    """The workers of a search, as those of one sweep. So the model is sent to them only once."""

    def __init__(self, crew: Workers[Failing], sets: Ints) -> None:
        self.key = digest(sets)
        self._crew = crew
        self._sets = sets

    def map(self, work: Callable[[Job, Any], Any], tasks: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        return self._crew.map(_in_round, [_RoundTask(self.key, self._sets, work, task) for task in tasks])


class _SetPlan(RankingPlan):
    """A sweep's screening and its simulations apart, so that a search can choose what to simulate."""

    def screen(self) -> tuple[Screened, Floats, Flags]:
        """Also the figures that hold if nobody goes short, and the outages in which somebody may."""
        screened = self._screen()
        unsure = self._never_linear(screened) | self._meets_facilities() | (screened.run_down_stocks[0] > 0)
        return screened, self._linear_figures(screened)[0], unsure

    def simulate(self) -> Iterator[tuple[int, Floats | Failure]]:
        sweep = self._job.sweep
        outages = self._outages(np.arange(self._count), with_detours=sweep.of != "firms")
        todo = [outage._replace(duration=sweep.durations[0]) for outage in outages.values()]
        return self._each(tasks.simulate, todo, list(map(str, outages)))


@dataclass(slots=True)
class Costed:
    figures: Floats
    """A sweep's `FIGURES`; only the cost of the detours while the `method` is `unsure`."""
    method: str
    """`unused`, `linear`, `unsure`, `simulated` or `failed`."""
    stranded: float
    """The goods a step that are not sent."""
    cut_off_tons: float
    error: str | None = None


class SetCosts:
    """All the sets that a search has tried."""

    def __init__(
        self,
        failing: Failing,
        baseline: Engine,
        crew: Workers[Failing],
        journal: Journal | None,
        progress: Progress | None,
    ) -> None:
        self.failing = failing
        self.known: dict[Members, Costed] = {}
        self._baseline = baseline
        self._crew = crew
        self._journal = journal
        self._progress = progress
        self._done = 0

    def _bar(self) -> Progress:
        """Each round adds its tasks to those of the rounds before."""
        before = self._done

        def advance(done: int, total: int) -> None:
            self._done = before + done
            if self._progress:
                self._progress(before + done, before + total)

        return advance

    def _plans(self, sets: Sequence[Members]) -> Iterator[tuple[Sequence[Members], _SetPlan]]:
        for start in range(0, len(sets), _SETS_AT_ONCE):
            some = sets[start : start + _SETS_AT_ONCE]
            rows = np.array(some, np.int32)
            turn, journal = _Round(self._crew, rows), JournalPart(self._journal)
            journal.open({"sets": turn.key})
            yield some, _SetPlan(self.failing.job(turn.key, rows), self._baseline, turn, journal, self._bar())

    def screen(self, sets: Sequence[Members]) -> None:
        """Sets of one size."""
        for some, plan in self._plans(sets):
            screened, figures, unsure = plan.screen()
            methods = np.where(unsure, "unsure", np.where(screened.tons > 0, "linear", "unused")).tolist()
            found = map(Costed, figures, methods, screened.refused.tolist(), screened.cut_off_tons.tolist())
            self.known.update(zip(some, found, strict=True))

    def simulate(self, sets: Sequence[Members]) -> None:
        """Sets of one size that have been screened."""
        for some, plan in self._plans(sets):
            for row, answer in plan.simulate():
                self.settle(some[row], answer)

    def settle(self, members: Members, answer: Floats | Failure) -> None:
        costed = self.known[members]
        if isinstance(answer, Failure):
            costed.figures, costed.method, costed.error = np.full(len(FIGURES), np.nan), "failed", answer.message
        else:
            costed.figures, costed.method = answer, "simulated"

    def each(
        self, work: Callable[[Failing, Members], Floats], sets: Sequence[Members]
    ) -> dict[Members, Floats | Failure]:
        """The answer of one task for each set."""
        names = [f"{work.__name__} {members}" for members in sets]
        return dict(zip(sets, kept_answers(self._crew, work, sets, names, self._journal, self._bar()), strict=True))
