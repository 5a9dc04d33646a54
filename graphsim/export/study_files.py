"""The files of a hazard study, a comparison and an ensemble."""

from pathlib import Path

from graphsim.analysis.studies.tables import ComparisonTables, EnsembleTables, HazardTables, Study
from graphsim.export.geojson import write_geojson
from graphsim.export.report.studies import write_comparison_report, write_ensemble_report, write_hazard_report
from graphsim.export.run_files import provenance
from graphsim.export.tables import write_csv, write_json

_COMMON = ("summary.json", "run.json", "runs.csv", "report.html")
HAZARD_FILES = (
    *(*_COMMON, "events.csv"),
    *("exposed_edges.csv", "exposed_edges.geojson", "exposed_firms.csv", "exposed_firms.geojson"),
)
COMPARISON_FILES = (*_COMMON, "interventions.csv", "draws.csv", "interventions.geojson")
ENSEMBLE_FILES = (*_COMMON, "quantiles.csv", "timeseries.csv", "ranking.csv", "ranking.geojson")


def _write_common(study: Study, folder: Path) -> None:
    basis = study._basis
    run = provenance(basis.built, basis.scenario, basis.hashes, **basis.settings)
    write_json(run | {"draws": study.summary["draws"]}, folder / "run.json")
    write_json(study.summary, folder / "summary.json")
    if len(study.runs):
        write_csv(study.runs, folder / "runs.csv")


def write_hazard(study: HazardTables, folder: Path) -> None:
    _write_common(study, folder)
    write_hazard_report(study, folder)
    write_csv(study.events, folder / "events.csv")
    tables = {"edges": study.edges} | ({"firms": study.firms} if study._basis.built else {})
    for name, table in tables.items():
        write_csv(table, folder / f"exposed_{name}.csv")
        write_geojson(table, folder / f"exposed_{name}.geojson")


def write_comparison(study: ComparisonTables, folder: Path) -> None:
    _write_common(study, folder)
    write_comparison_report(study, folder)
    write_csv(study.interventions, folder / "interventions.csv")
    write_csv(study.draws, folder / "draws.csv")
    if len(study.edges):
        write_geojson(study.edges, folder / "interventions.geojson")


def write_ensemble(study: EnsembleTables, folder: Path) -> None:
    _write_common(study, folder)
    write_ensemble_report(study, folder)
    if study.ranking is None:
        write_csv(study.quantiles, folder / "quantiles.csv")
        write_csv(study.timeseries, folder / "timeseries.csv")
    else:
        write_csv(study.ranking, folder / "ranking.csv")
        write_geojson(study.ranking, folder / "ranking.geojson")
