"""The passes of a sweep, from the cheap one that settles most outages to the simulation of the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Protocol

import numpy as np

from graphsim.analysis.sweep import tasks
from graphsim.analysis.sweep.screening import Screened, closed_edges
from graphsim.analysis.sweep.tasks import FIGURES, Outage
from graphsim.arrays import Flags, Floats, Ints, sum_by
from graphsim.engine.engine import Engine
from graphsim.engine.setup import shortcuts_of
from graphsim.errors import SimulationError
from graphsim.evaluate.survival import Survival
from graphsim.evaluate.workers import Failure, Workers
from graphsim.routing.detours import Groups
from graphsim.rules.capacity import Capacities
from graphsim.rules.rerouting import KnownDetours
from graphsim.rules.rule import Shortcut


class Journal(Protocol):
    """Keeps the answers of finished tasks, so that an interrupted sweep goes on where it was."""

    def open(self, sweep: dict[str, Any]) -> None:
        """Told what the answers depend on, before any other call."""

    def get(self, task: str) -> Floats | None: ...

    def put(self, task: str, answer: Floats) -> None: ...


@dataclass
class Answers:
    """By outage."""

    screened: Screened
    figures: Floats
    """Durations x outages x `FIGURES`."""
    simulated: Flags
    """Durations x outages."""
    survival: Floats
    """Outages x the fields of `Survival`."""
    errors: dict[int, str]


class RankingPlan:
    def __init__(
        self,
        job: tasks.Job,
        baseline: Engine,
        workers: Workers[tasks.Job],
        journal: Journal | None,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._job, self._baseline, self._workers, self._journal = job, baseline, workers, journal
        self._progress, self._done, self._total = progress, 0, 0
        self._count = len(job.outages.first) - 1

    def _each(
        self, work: Callable[[tasks.Job, Any], Floats], todo: Sequence[Any], names: Sequence[str] | None
    ) -> Iterator[tuple[int, Floats | Failure]]:
        """Answers in the order of the tasks, so that sums do not depend on which worker was first."""
        journal = self._journal if names else None
        keys = [f"{work.__name__} {name}" for name in names or ()]
        known = [journal.get(key) for key in keys] if journal else [None] * len(todo)
        ready: dict[int, Floats | Failure] = {row: answer for row, answer in enumerate(known) if answer is not None}
        missing = [row for row in range(len(todo)) if row not in ready]
        self._total, self._done = self._total + len(todo), self._done + len(ready)
        finishing = self._workers.map(work, [todo[row] for row in missing])
        for row in range(len(todo)):
            while row not in ready:
                position, answer = next(finishing)
                ready[missing[position]] = answer
                if journal and not isinstance(answer, Failure):
                    journal.put(keys[missing[position]], answer)
                self._done += 1
                if self._progress:
                    self._progress(self._done, self._total)
            yield row, ready.pop(row)

    def _all(
        self, work: Callable[[tasks.Job, Any], Floats], todo: Sequence[Any], names: Sequence[str] | None
    ) -> Iterator[Floats]:
        """For tasks without which no outage has an answer."""
        for _, answer in self._each(work, todo, names):
            if isinstance(answer, Failure):
                raise SimulationError(f"The search for detours failed: {answer.message}")
            yield answer

    def _screen(self) -> Screened:
        job, economy = self._job, self._baseline.setup.economy
        rows = np.zeros((Screened.row_count(len(job.sweep.durations)), self._count))
        batches = range(0 if job.sweep.of == "firms" else len(job.tools.batches))
        for answer in self._all(tasks.screen, batches, [str(batch) for batch in batches]):
            rows[:, answer[0].astype(np.int64)] += answer[1:]
        if job.sweep.of == "firms":
            links, (outage, firm) = economy.links, job.outages.pairs(np.arange(self._count))
            shipped = (
                sum_by(links.seller, links.quantity * (links.lane > 0), len(economy.sellers.sales))
                * economy.sellers.tons_per_usd
            )
            rows[0] = sum_by(outage, shipped[firm], self._count) * economy.built.suppliers.money_unit
        return Screened.from_rows(rows)

    def _outages(self, chosen: Ints, with_detours: bool) -> dict[int, Outage]:
        job = self._job
        batches = [(batch, chosen) for batch in range(len(job.tools.batches))] if with_detours and len(chosen) else []
        found = np.vstack([np.empty((0, 6)), *self._all(tasks.list_detours, batches, None)])
        detours = Groups.of(found[:, 0].astype(np.int64), np.arange(len(found)), len(chosen))
        outages = {}
        for position, outage in enumerate(chosen.tolist()):
            own = found[detours.member[detours.first[position] : detours.first[position + 1]]]
            rows = job.outages.member[job.outages.first[outage] : job.outages.first[outage + 1]]
            outages[outage] = Outage(rows, KnownDetours(own[:, 1].astype(np.int32), own[:, 2:].copy()))
        return outages

    def _meets_facilities(self) -> Flags:
        facilities, job = self._baseline.facilities, self._job
        if not facilities or job.sweep.of == "firms":
            return np.zeros(self._count, np.bool_)
        outage, edge = closed_edges(job.evaluator.built, job.sweep.of, job.outages).pairs(np.arange(self._count))
        return np.bincount(outage[np.isin(edge, facilities.edges_in_use())], minlength=self._count) > 0

    def _never_linear(self, screened: Screened) -> Flags:
        """The outages that change more than freight costs and lead times, however short they are."""
        economy, used = self._baseline.setup.economy, screened.tons > 0
        if self._job.sweep.of == "firms":
            return np.ones(self._count, np.bool_)
        never = screened.refused > 0 if Shortcut.LINEAR in economy.derived(shortcuts_of) else used
        if economy.derived(Capacities).limited:
            batches = range(1, len(self._job.tools.batches))
            added = sum(self._all(tasks.crowd, batches, [str(batch) for batch in batches]), np.zeros(self._count))
            unsure = np.flatnonzero(used & ~never & (added > economy.derived(Capacities).headroom))
            outages = list(self._outages(unsure, with_detours=False).values())
            for row, answer in self._each(tasks.check_room, outages, [str(outage) for outage in unsure]):
                never[unsure[row]] = isinstance(answer, Failure) or bool(answer[0])
        return never

    def _linear_figures(self, screened: Screened) -> Floats:
        job = self._job
        figures = np.zeros((len(job.sweep.durations), self._count, len(FIGURES)))
        if job.sweep.of == "firms":
            return figures
        steps = np.minimum(job.sweep.steps, job.evaluator.scenario.last_step)
        figures[..., FIGURES.index("household_extra_spending")] = screened.household_spending
        figures[..., FIGURES.index("export_extra_spending")] = screened.export_spending
        figures[..., FIGURES.index("extra_freight")] = np.outer(steps, screened.extra_freight)
        unpaid = (
            np.outer(steps, screened.extra_freight) * (1 - 1e-4)
            > screened.household_spending + screened.export_spending
        )
        figures[..., FIGURES.index("unfinished")] = unpaid | (
            (steps < job.sweep.steps)[:, None] & (screened.extra_freight > 0)
        )
        return figures

    def run(self) -> Answers:
        durations, screened = self._job.sweep.durations, self._screen()
        never = self._never_linear(screened)
        simulated = never | self._meets_facilities() | (screened.run_down_stocks > 0)
        survival = np.full((self._count, len(Survival._fields)), np.nan)
        answers = Answers(screened, self._linear_figures(screened), simulated, survival, {})
        to_time = (never | (screened.outlast_stocks > 0)) & self._job.times_shortages
        chosen = np.flatnonzero(simulated.any(axis=0) | to_time)
        outages = self._outages(chosen, with_detours=self._job.sweep.of != "firms")
        todo = [
            tasks.Questions(outages[outage], [*compress(durations, simulated[:, outage])], bool(to_time[outage]))
            for outage in chosen.tolist()
        ]
        for row, answer in self._each(
            tasks.answer, todo, [f"{k} {one[1:]}" for k, one in zip(chosen, todo, strict=True)]
        ):
            outage = int(chosen[row])
            if isinstance(answer, Failure):
                answers.errors[outage] = answer.message
                answers.figures[simulated[:, outage], outage] = np.nan
            else:
                answers.survival[outage], figures = np.split(answer, [len(Survival._fields)])
                answers.figures[simulated[:, outage], outage] = figures.reshape(-1, len(FIGURES))
        return answers
