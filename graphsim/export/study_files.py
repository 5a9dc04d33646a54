"""The files of each kind of study."""

from pathlib import Path
from typing import Any

from graphsim.analysis.protect.study import ProtectionTables
from graphsim.analysis.studies.tables import ComparisonTables, EnsembleTables, HazardTables, Study
from graphsim.analysis.worst.study import WorstTables
from graphsim.export.folder import Destination
from graphsim.export.report.ensembles import write_ensemble_report
from graphsim.export.report.hazard import write_hazard_report
from graphsim.export.report.protection import write_protection_report
from graphsim.export.report.studies import write_comparison_report
from graphsim.export.report.worst import write_worst_report
from graphsim.export.run_files import provenance
from graphsim.export.writers import write_files
from graphsim.portable import named_files

_COMMON = {"summary.json": "summary", "runs.csv": "runs"}
_REPEATS = {f"{table}.csv": table for table in ("samples", "quantiles", "drivers")}
_MAPPED_RISK = ("risk", "sections", "places", "cut_off")
_TABLES = {
    "hazard": {
        **_REPEATS,
        "events.csv": "events",
        **{f"exposed_{table}.{suffix}": table for table in ("edges", "firms") for suffix in ("csv", "geojson")},
        **{f"{table}.{suffix}": table for table in _MAPPED_RISK for suffix in ("csv", "geojson")},
        **{f"{table}.csv": table for table in ("sectors", "losses", "causes")},
        "explanations.json": "explanations",
    },
    "compare": {
        **_REPEATS,
        **{f"{table}.csv": table for table in ("interventions", "interactions", "draws")},
        "interventions.geojson": "edges",
    },
    "protect": {
        **_REPEATS,
        **{f"{table}.csv": table for table in ("works", "candidates", "packages", "curve")},
        **{f"{table}.geojson": table for table in ("works", "candidates")},
    },
    "worst": {f"{table}.{suffix}": table for table in ("worst", "interacting") for suffix in ("csv", "geojson")},
    "ensemble": {
        **{f"{table}.csv": table for table in ("quantiles", "timeseries", "ranking", "drivers")},
        "ranking.geojson": "ranking",
    },
}
"""By command, the attribute of the study that each file holds."""
_KINDS: dict[type[Study], tuple[str, Any]] = {
    HazardTables: ("hazard", write_hazard_report),
    ComparisonTables: ("compare", write_comparison_report),
    ProtectionTables: ("protect", write_protection_report),
    WorstTables: ("worst", write_worst_report),
    EnsembleTables: ("ensemble", write_ensemble_report),
}


def study_files(command: str) -> list[str]:
    return ["run.json", "report.html", *_COMMON, *_TABLES[command]]


def save_study(study: Study, folder: Path) -> None:
    """A table without rows is left out, but for what a hazard exposes: that nothing is exposed is a result."""
    basis = study._basis
    command, write_report = next(entry for kind, entry in _KINDS.items() if isinstance(study, kind))
    kept = {"edges", *["firms"] * bool(basis.built)} if command == "hazard" else set()
    files = {
        name: content
        for name, key in (_COMMON | _TABLES[command]).items()
        if (content := getattr(study, key)) is not None and (len(content) or key in kept)
    }
    run = provenance(basis.built, basis.scenario, basis.hashes, **basis.settings) | {"draws": study.summary["draws"]}
    inputs = named_files(basis.built and basis.built.settings, basis.scenario, basis.settings)
    with Destination(folder, command, inputs).writing() as staging:
        write_files(staging, files | {"run.json": run})
        write_report(study, staging)
