"""A whole study, such as a ranking, once for each sample."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import psutil

from graphsim.analysis.studies.batch import Parallelism, Progress, new_findings, table_of_runs
from graphsim.analysis.studies.kept_runs import KeptRuns, name_of
from graphsim.analysis.studies.samples import Sample, SamplePlan
from graphsim.analysis.studies.variants import ModelVariants
from graphsim.arrays import Floats, core_count
from graphsim.errors import InputError, SimulationError
from graphsim.evaluate.workers import Failure, failure_of, workers
from graphsim.findings import Finding, Findings
from graphsim.model.built import BuiltModel

_TICKS = 100  # Of the progress bar, for each sample.
_SAMPLES_PER_JOB = 4


class Answer(NamedTuple):
    notes: dict[str, Any]
    """Plain values."""
    figures: Floats
    """Of one shape in every sample."""
    findings: tuple[Finding, ...]


Work = Callable[[BuiltModel, Sample, Parallelism], Answer]
"""It must be importable, or a `partial` of such a function."""


def _answer(work: Work, parallelism: Parallelism, models: ModelVariants, sample: Sample) -> Answer:
    built = models.get(sample.variant, sample.seed)
    answer = work(built, sample, parallelism)
    return answer._replace(findings=(*new_findings(built, models.base), *answer.findings))


def _tell(progress: Progress, samples_done: int, samples: int, done: int, total: int) -> None:
    progress(samples_done * _TICKS + done * _TICKS // max(total, 1), samples * _TICKS)


def _side_by_side(count: int, parallelism: Parallelism) -> bool:
    """A sample for each core wastes least, since much of a study is done by one. But each core then holds a model."""
    jobs = parallelism.jobs or core_count()
    fits = psutil.virtual_memory().available > jobs * psutil.Process().memory_info().rss
    return not parallelism.scheduler and jobs > 1 and count >= _SAMPLES_PER_JOB * jobs and fits


def repeat(plan: SamplePlan, work: Work, about: object, parallelism: Parallelism) -> list[Answer | Failure]:
    """Each sample's answer. `about` is plain data for all that the answers depend on besides the samples."""
    samples, kept = plan.samples, KeptRuns(parallelism.journal, plan.models)
    names = [
        name_of([kept.name(one.variant, one.seed, one.scenario, ()), repr(one.overrides), about]) for one in samples
    ]
    answers: dict[int, Answer | Failure] = {
        row: Answer(*one) for row, name in enumerate(names) if (one := kept.get(name))
    }
    # The samples of one model follow each other, so that it is built once.
    todo = sorted(set(range(len(samples))) - set(answers), key=lambda row: (samples[row].seed, samples[row].variant))

    def keep(row: int, answer: Answer | Failure) -> None:
        answers[row] = answer
        if not isinstance(answer, Failure):
            kept.put(names[row], *answer)
        if parallelism.progress:
            _tell(parallelism.progress, len(answers), len(samples), 0, 1)

    if _side_by_side(len(todo), parallelism):
        with workers(plan.models, parallelism.jobs, None, long_tasks=True) as crew:
            for position, answer in crew.map(partial(_answer, work, Parallelism(1)), [samples[row] for row in todo]):
                keep(todo[position], answer)
    for row in (row for row in todo if row not in answers):
        progress = parallelism.progress and partial(_tell, parallelism.progress, len(answers), len(samples))
        try:
            answer = _answer(work, replace(parallelism, progress=progress, journal=None), plan.models, samples[row])
        except Exception as error:
            of_the_cluster = isinstance(error, SimulationError) or (isinstance(error, InputError) and row == todo[0])
            if parallelism.scheduler and of_the_cluster:
                raise  # It is gone, or was never there, for the other samples too.
            answer = failure_of(error)
        keep(row, answer)
    return [answers[row] for row in range(len(samples))]


def stacked(answers: Sequence[Answer | Failure], shape: tuple[int, ...]) -> Floats:
    """The figures of all samples, with NaN for one that failed."""
    return np.array([np.full(shape, np.nan) if isinstance(one, Failure) else one.figures for one in answers])


def table_of_samples(
    plan: SamplePlan,
    answers: Sequence[Answer | Failure],
    totals: pd.DataFrame,
    findings: Findings,
    known: Sequence[Finding] = (),
) -> pd.DataFrame:
    """A row for each. What they met goes to `findings`, unless it is `known` already."""
    said = {finding.message for finding in known}
    met = [
        [Finding("error", one.message)]
        if isinstance(one, Failure)
        else [finding for finding in one.findings if finding.level == "error" or finding.message not in said]
        for one in answers
    ]
    return table_of_runs([sample.labels for sample in plan.samples], totals, met, findings)
