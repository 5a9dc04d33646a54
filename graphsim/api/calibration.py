"""What `Model.calibrate` does and returns."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from graphsim.analysis.calibration.output import Bounds, OutputTables, calibrate_output
from graphsim.analysis.calibration.study import CalibrationTables, calibrate_freight
from graphsim.api.studies import parsed
from graphsim.errors import InputError
from graphsim.export.calibration_files import (
    MODEL_FILE,
    OF_FREIGHT,
    OF_OUTPUT,
    write_calibration,
    write_output_calibration,
)
from graphsim.export.folder import Destination
from graphsim.findings import Findings
from graphsim.in_memory import is_frame
from graphsim.model.built import BuiltModel
from graphsim.portable import named_files
from graphsim.settings.observed import Observed
from graphsim.settings.observed_output import ObservedOutput
from graphsim.settings.scenario import Scenario

ObservedLike: TypeAlias = Mapping[str, Any] | str | PathLike[str] | pd.DataFrame
_KEYS_FILES = (".yaml", ".yml", ".json")


class CalibrationResult(CalibrationTables):
    """A model beside what was observed: `summary`, `parameters`, `scores`, `counts`, `flows`, `mode_shares`, `hauls`
    and `findings`.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> model.calibrate({"hauls": {"mining": 400}}, fit=False)
    <CalibrationResult: 0 settings fitted>
    """

    def __repr__(self) -> str:
        return f"<CalibrationResult: {len(self.parameters)} settings fitted>"

    @property
    def overrides(self) -> dict[str, object]:
        """The fitted settings by dotted key, as `graphsim.load` takes them."""
        return dict(self._changes)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the files of `graphsim calibrate`, whole or not at all."""
        return save(self, folder)


class OutputCalibrationResult(OutputTables):
    """A run beside observed output: `summary`, `output`, `periods`, `sectors`, `scores`, `parameters`, `trials` and
    `findings`. Changes are in percent, and errors in points.

    Examples
    --------
    >>> import graphsim as gs
    >>> import pandas as pd
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> outage = gs.FirmDisruption(where={"sector": "324"}, output=0.8, duration=2)
    >>> observed = pd.DataFrame({"step": [1, 2], "324": [0.75, 0.75]})
    >>> result = model.calibrate(observed, gs.Scenario(disruptions=[outage]))
    >>> round(result.summary["scores"]["direct"]["error"])
    5
    """

    def __repr__(self) -> str:
        return f"<OutputCalibrationResult: an error of {self.summary['scores']['modelled']['error']:.1f} points>"

    @property
    def overrides(self) -> dict[str, object]:
        """The fitted settings by dotted key, as `graphsim.load_case` takes them."""
        return dict(self._changes)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the files of `graphsim calibrate`, whole or not at all."""
        return save(self, folder)


def save(study: CalibrationTables | OutputTables, folder: str | PathLike[str], read: Sequence[Path] = ()) -> Path:
    """`read` holds further files that it was made from, which must stay."""
    # The model of an earlier fit in that folder may be the one that was scored.
    source = study._built.folder and study._built.folder / MODEL_FILE
    scenario = study._scenario if isinstance(study, OutputTables) else None
    inputs = named_files(source, study._built.settings, scenario, study._observed, read)
    with Destination(folder, OF_OUTPUT if scenario else OF_FREIGHT, inputs).writing() as staging:
        if isinstance(study, OutputTables):
            write_output_calibration(study, staging, Path(folder))
        else:
            write_calibration(study, staging, Path(folder))
    return Path(folder)


def _is_table(given: object) -> bool:
    return is_frame(given) or (isinstance(given, str | PathLike) and Path(given).suffix.lower() not in _KEYS_FILES)


def as_observed_output(given: ObservedLike, overrides: Mapping[str, object] | None = None) -> ObservedOutput:
    """From a table, from the keys that say how to read one, or from a file of those keys."""
    return parsed(ObservedOutput, {"path": given} if _is_table(given) else given, "observed output", overrides)


def as_observed(given: ObservedLike, overrides: Mapping[str, object] | None = None) -> Observed:
    if _is_table(given) or (isinstance(given, Mapping) and "path" in given):
        raise InputError(
            "A table of observed output needs the scenario that it followed. For freight, give a YAML file of counts, "
            "mode_shares, hauls and flows."
        )
    return parsed(Observed, given, "observations", overrides)


def bounds_of(fit: object, *, with_scenario: bool) -> Bounds:
    if not with_scenario and fit not in (None, True, False):
        raise InputError("Ranges to fit are for a scenario and its observed output. Freight's settings need none.")
    if with_scenario and fit and not isinstance(fit, Mapping):
        raise InputError('Say what to fit, as in fit={"behaviour.stock_days": (5, 90)}.')
    return fit if isinstance(fit, Mapping) else {}


def calibrate(
    built: BuiltModel, observed: Observed, fit: bool, progress: Callable[[int, int], None] | None
) -> CalibrationResult:
    findings = Findings()
    tables = calibrate_freight(built, observed, findings, fit=fit, progress=progress)
    findings.log()
    return CalibrationResult(**vars(tables))


def calibrate_run(
    built: BuiltModel,
    scenario: Scenario,
    observed: ObservedOutput,
    bounds: Bounds,
    progress: Callable[[int, int], None] | None,
) -> OutputCalibrationResult:
    findings = Findings()
    tables = calibrate_output(built, scenario, observed, bounds, findings, progress)
    findings.log()
    return OutputCalibrationResult(**vars(tables))
