"""What `Model.hazard`, `Model.compare` and `Model.ensemble` return."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TypeVar

from graphsim.analysis.studies.tables import ComparisonTables, EnsembleTables, HazardTables, Study
from graphsim.export.folder import Destination
from graphsim.export.study_files import write_comparison, write_ensemble, write_hazard
from graphsim.portable import named_files

_Study = TypeVar("_Study", bound=Study)


def _save(command: str, write: Callable[[_Study, Path], None], study: _Study, folder: str | PathLike[str]) -> Path:
    basis = study._basis
    inputs = named_files(basis.built and basis.built.settings, basis.scenario, basis.settings)
    with Destination(folder, command, inputs).writing() as staging:
        write(study, staging)
    return Path(folder)


def _shown(study: Study, subject: str) -> str:
    runs, failed = study.summary["runs"], study.summary["failed_runs"]
    return f"<{type(study).__name__}: {subject}, {runs:,} runs{f', of which {failed:,} failed' if failed else ''}>"


class HazardResult(HazardTables):
    """What hazard maps expose and cost: `summary`, `events`, `edges`, `firms`, `runs` and `findings`."""

    def __repr__(self) -> str:
        return _shown(self, f"{len(self.events)} events")

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the files of `graphsim hazard`, whole or not at all."""
        return _save("hazard", write_hazard, self, folder)


class ComparisonResult(ComparisonTables):
    """The loss that interventions avoid: `summary`, `interventions`, `draws`, `edges`, `runs` and `findings`."""

    def __repr__(self) -> str:
        return _shown(self, f"{len(self.interventions) - 1} interventions")

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the files of `graphsim compare`, whole or not at all."""
        return _save("compare", write_comparison, self, folder)


class EnsembleResult(EnsembleTables):
    """How results spread: `summary`, `runs`, `quantiles`, `timeseries`, `ranking` and `findings`."""

    def __repr__(self) -> str:
        return _shown(self, f"{self.summary['cases']} cases")

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the files of `graphsim ensemble`, whole or not at all."""
        return _save("ensemble", write_ensemble, self, folder)
