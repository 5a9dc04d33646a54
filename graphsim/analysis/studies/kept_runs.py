"""The finished runs of a study in a journal, each under a name for all that it depends on."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from graphsim.analysis.studies.variants import ModelVariants
from graphsim.analysis.sweep.passes import Journal
from graphsim.arrays import Floats, digest
from graphsim.evaluate.evaluator import Progress, Strike
from graphsim.evaluate.workers import Failure, Workers
from graphsim.findings import Finding
from graphsim.jsonable import jsonable
from graphsim.loaders.scenario import scenario_hashes
from graphsim.settings.scenario import Scenario


def name_of(contents: object) -> str:
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


class JournalPart:
    """The answers of one stage of a study, apart from those of any other stage or settings."""

    def __init__(self, journal: Journal | None) -> None:
        self._journal = journal
        self._name = ""

    def open(self, sweep: dict[str, Any]) -> None:
        self._name = name_of(sweep)

    def get(self, task: str) -> Floats | None:
        return self._journal.get(f"{self._name} {task}") if self._journal else None

    def put(self, task: str, answer: Floats) -> None:
        if self._journal:
            self._journal.put(f"{self._name} {task}", answer)


class KeptRuns:
    """Without a journal it keeps nothing."""

    def __init__(self, journal: Journal | None, models: ModelVariants) -> None:
        self._journal = journal
        self._models = models
        if journal:
            journal.open({"model": models.base.fingerprint, "sources": models.base.sources})

    def part(self) -> JournalPart:
        """For the study's other tasks."""
        return JournalPart(self._journal)

    def name(self, variant: int, seed: int, scenario: Scenario, strikes: Sequence[Strike]) -> str:
        if not self._journal:
            return ""
        parts = [
            self._models.settings_of(variant).model_dump(mode="json"),
            self._models.hashes,
            seed,
            scenario.model_dump(mode="json"),
            scenario_hashes(scenario),
            [[strike.disruption.model_dump(mode="json"), _rows_digest(strike)] for strike in strikes],
        ]
        return name_of(parts)

    def get(self, name: str) -> tuple[dict[str, Any], Floats, tuple[Finding, ...]] | None:
        """A run's figures, its losses by step and its findings."""
        if not self._journal or (stored := self._journal.get(name)) is None:
            return None
        figures, losses, findings = json.loads(stored.tobytes())
        return figures, np.array(losses), tuple(Finding(**item | {"rows": tuple(item["rows"])}) for item in findings)

    def put(self, name: str, figures: dict[str, Any], losses: Floats, findings: Sequence[Finding]) -> None:
        if self._journal:
            text = json.dumps([jsonable(figures), losses.tolist(), list(map(asdict, findings))])
            stored: Any = np.frombuffer(text.encode(), np.uint8)
            self._journal.put(name, stored)


def _rows_digest(strike: Strike) -> str:
    return digest(strike.rows) if strike.parts is None else digest(strike.rows, *strike.parts)


def kept_answers(
    crew: Workers[Any],
    work: Callable[[Any, Any], Floats],
    tasks: Sequence[Any],
    names: Sequence[str],
    journal: Journal | None,
    progress: Progress,
) -> list[Floats | Failure]:
    """The answer of each task, from the journal if it is there under the task's name."""
    answers: list[Any] = [journal.get(name) if journal else None for name in names]
    missing = [row for row, answer in enumerate(answers) if answer is None]
    finishing = crew.map(work, [tasks[row] for row in missing])
    for done, (position, answer) in enumerate(finishing, len(tasks) - len(missing) + 1):
        answers[missing[position]] = answer
        if journal and not isinstance(answer, Failure):
            journal.put(names[missing[position]], answer)
        progress(done, len(tasks))
    return answers
