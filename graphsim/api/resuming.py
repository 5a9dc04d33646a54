"""A study that writes to a folder, and goes on there after an interruption."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from graphsim.analysis.studies.batch import Parallelism
from graphsim.analysis.studies.tables import Study
from graphsim.export.folder import Destination
from graphsim.export.journal import SweepJournal
from graphsim.export.study_files import save_study, study_files

_Study = TypeVar("_Study", bound=Study)


def resumed(
    command: str,
    out: str | PathLike[str] | None,
    parallelism: Parallelism,
    study: Callable[[Parallelism], _Study],
    inputs: Iterable[Path] = (),
) -> _Study:
    """Make the study, and save it if there is a folder."""
    if out is None:
        return study(parallelism)
    folder = Path(out)
    with Destination(folder, command, inputs).reserved(study_files(command)), closing(SweepJournal(folder)) as journal:
        result = study(replace(parallelism, journal=journal))
        save_study(result, folder)
        # With failures the journal stays, so that the same command tries only those again.
        if not (result.summary["failed_runs"] or result.summary.get("uncertainty", {}).get("failed_samples")):
            journal.remove()
    return result
