"""The files of a calibration."""

import logging
from pathlib import Path

from graphsim.analysis.calibration.output import OutputTables
from graphsim.analysis.calibration.study import CalibrationTables
from graphsim.export.report.calibration import write_calibration_report
from graphsim.export.report.output_calibration import write_output_report
from graphsim.export.run_files import provenance
from graphsim.export.writers import write_files
from graphsim.export.yaml_text import yaml_text
from graphsim.in_memory import InMemory
from graphsim.loaders.overrides import split_overrides
from graphsim.portable import way_to, with_files_named
from graphsim.settings.model import ModelSettings
from graphsim.settings.scenario import Scenario

# Two kinds of result, so that a fit of output never removes the model that a fit of freight wrote.
OF_FREIGHT = "calibrate"
OF_OUTPUT = "calibrate MODEL SCENARIO"
MODEL_FILE = "model.yaml"
_TABLES = ("parameters", "scores", "mode_shares", "hauls", "counts", "flows")
CALIBRATION_FILES = (
    *(MODEL_FILE, "summary.json", "run.json", "report.html", "counts.geojson", "flows.geojson"),
    *(f"{name}.csv" for name in _TABLES),
)
SCENARIO_FILE = "scenario.yaml"
_OUTPUT_TABLES = ("output", "periods", "sectors", "scores", "parameters", "trials")
OUTPUT_FILES = ("summary.json", "run.json", "report.html", *(f"{name}.csv" for name in _OUTPUT_TABLES))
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
    with_model = study.summary["fitted"] and _write_settings(built.settings, staging, folder)
    write_calibration_report(study, staging, with_model=with_model)


def write_output_calibration(study: OutputTables, staging: Path, folder: Path) -> None:
    """Likewise. The model and the scenario are each written if a setting of theirs was fitted."""
    run = provenance(study._built, study._scenario, study._hashes, observed=study._observed)
    tables = {f"{name}.csv": table for name in _OUTPUT_TABLES if len(table := getattr(study, name))}
    write_files(staging, {"run.json": run, "summary.json": study.summary, **tables})
    of_model, of_scenario = split_overrides(study._changes)
    written = []
    if of_model and _write_settings(study._built.settings, staging, folder):
        written.append(MODEL_FILE)
    if of_scenario and _write_settings(study._scenario, staging, folder):
        written.append(SCENARIO_FILE)
    write_output_report(study, staging, written)


def _write_settings(settings: ModelSettings | Scenario, staging: Path, folder: Path) -> bool:
    """False for settings with tables in memory, which no file can name."""
    name = SCENARIO_FILE if isinstance(settings, Scenario) else MODEL_FILE
    if _in_memory(settings.model_dump()):
        logging.getLogger("graphsim").warning(
            "warning: No %s was written, since tables are in memory. The result's `overrides` has the fit.", name
        )
        return False

    def way(path: str) -> str:
        """Links are resolved, since ".." leads out of the folder that a link points to."""
        return way_to(Path(path).parent.resolve() / Path(path).name, folder.resolve())

    if isinstance(settings, Scenario):
        keys = with_files_named(settings, way, exclude_defaults=True)
        for place, hit in enumerate(settings.disruptions):
            keys["disruptions"][place] = {"type": hit.type} | keys["disruptions"][place]
    else:
        keys = with_files_named(settings, way, exclude_unset=True)
    (staging / name).write_text(_OPENING + yaml_text(keys), encoding="utf-8")
    return True


def _in_memory(value: object) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return isinstance(value, InMemory) or any(map(_in_memory, parts))
