"""What `Model.calibrate` does and returns."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from graphsim.analysis.calibration.study import CalibrationTables, calibrate_freight
from graphsim.api.studies import parsed
from graphsim.export.calibration_files import MODEL_FILE, write_calibration
from graphsim.export.folder import Destination
from graphsim.findings import Findings
from graphsim.model.built import BuiltModel
from graphsim.portable import named_files
from graphsim.settings.observed import Observed

ObservedLike = Mapping[str, Any] | str | PathLike[str]


class CalibrationResult(CalibrationTables):
    """A model beside what was observed: `summary`, `parameters`, `scores`, `counts`, `flows`, `mode_shares`, `hauls`
    and `findings`."""

    def __repr__(self) -> str:
        return f"<CalibrationResult: {len(self.parameters)} settings fitted>"

    @property
    def overrides(self) -> dict[str, object]:
        """The fitted settings by dotted key, as `graphsim.load` takes them."""
        return dict(self._changes)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the files of `graphsim calibrate`, whole or not at all."""
        # The model of an earlier fit in that folder may be the one that was scored.
        source = self._built.folder and self._built.folder / MODEL_FILE
        inputs = named_files(source, self._built.settings, self._observed)
        with Destination(folder, "calibrate", inputs).writing() as staging:
            write_calibration(self, staging, Path(folder))
        return Path(folder)


def as_observed(given: ObservedLike, overrides: Mapping[str, object] | None = None) -> Observed:
    return parsed(Observed, given, "observations", overrides)


def calibrate(
    built: BuiltModel, observed: Observed, fit: bool, progress: Callable[[int, int], None] | None
) -> CalibrationResult:
    findings = Findings()
    tables = calibrate_freight(built, observed, findings, fit=fit, progress=progress)
    findings.log()
    return CalibrationResult(**vars(tables))
