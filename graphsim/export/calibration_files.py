"""The files of a calibration."""

import logging
from pathlib import Path

from graphsim.analysis.calibration.study import CalibrationTables
from graphsim.export.report.calibration import write_calibration_report
from graphsim.export.run_files import provenance
from graphsim.export.writers import write_files
from graphsim.export.yaml_text import yaml_text
from graphsim.in_memory import InMemory
from graphsim.portable import way_to, with_files_named
from graphsim.settings.model import ModelSettings
from graphsim.settings.scenario import Scenario

MODEL_FILE = "model.yaml"
_TABLES = ("parameters", "scores", "mode_shares", "hauls", "counts", "flows")
CALIBRATION_FILES = (
    *(MODEL_FILE, "summary.json", "run.json", "report.html", "counts.geojson", "flows.geojson"),
    *(f"{name}.csv" for name in _TABLES),
)
_OPENING = "# Fitted by `graphsim calibrate`: parameters.csv lists what changed. Paths are relative to this file.\n"


def write_calibration(study: CalibrationTables, staging: Path, folder: Path) -> None:
    """The files go into `staging`, and will be read in `folder`."""
    built = study._built
    run = provenance(built, Scenario(), study._hashes, observed=study._observed)
    del run["settings"]["scenario"]
    tables = {name: table for name in _TABLES if (table := getattr(study, name)) is not None and len(table)}
    files = {f"{name}.csv": table for name, table in tables.items()}
    files |= {f"{name}.geojson": table for name, table in tables.items() if "geometry" in table}
    write_files(staging, {"run.json": run, "summary.json": study.summary, **files})
    model = _model_file(built.settings, folder.resolve()) if study.summary["fitted"] else None
    if model:
        (staging / MODEL_FILE).write_text(model, encoding="utf-8")
    write_calibration_report(study, staging, with_model=bool(model))


def _model_file(settings: ModelSettings, folder: Path) -> str | None:
    """None for a model with tables in memory, which no file can name."""
    if _in_memory(settings.model_dump()):
        logging.getLogger("graphsim").warning(
            "warning: No model.yaml was written, since tables are in memory. Pass the result's `overrides` to `load`."
        )
        return None

    def way(path: str) -> str:
        """Links are resolved, since ".." leads out of the folder that a link points to."""
        return way_to(Path(path).parent.resolve() / Path(path).name, folder)

    keys = with_files_named(settings, way, exclude_unset=True)
    return _OPENING + yaml_text(keys)


def _in_memory(value: object) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return isinstance(value, InMemory) or any(map(_in_memory, parts))
