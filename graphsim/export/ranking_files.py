"""The files of a criticality sweep."""

from pathlib import Path
from typing import Any

from graphsim.analysis.results import FILES_FORMAT, counts, findings_as_data
from graphsim.analysis.sweep.ranking import Ranking
from graphsim.engine.monitor import peak_memory_mb
from graphsim.export.report.anonymous import write_anonymous_ranking
from graphsim.export.report.ranking import write_ranking_report
from graphsim.export.run_files import provenance
from graphsim.export.writers import write_files
from graphsim.units import money_name

RANKING_FILES = ("criticality.csv", "criticality.geojson", "summary.json", "run.json", "report.html")


def ranking_summary(ranking: Ranking) -> dict[str, Any]:
    built, table = ranking.built, ranking.table
    return {
        "format": FILES_FORMAT,
        **table.attrs,
        **built.suppliers.yardstick.key,
        "unit": money_name(built.suppliers.money_unit),
        "durations": list(ranking.sweep.durations),
        "ranked": len(table) // len(ranking.sweep.durations),
        "failed": int(table["error"].notna().sum()),
        "methods": {method: int((table["method"] == method).sum()) for method in ("unused", "linear", "simulated")},
        "counts": counts(built),
        "seconds": {"build": built.build_seconds, "sweep": ranking.seconds},
        "peak_memory_mb": peak_memory_mb(),
        "findings": findings_as_data([*built.findings, *ranking.findings]),
    }


def ranking_provenance(ranking: Ranking) -> dict[str, Any]:
    return provenance(ranking.built, ranking.scenario, ranking.hashes, sweep=ranking.sweep)


def write_ranking(ranking: Ranking, folder: Path, anonymous: bool = False) -> None:
    records = {"summary.json": ranking_summary(ranking), "run.json": ranking_provenance(ranking)}
    write_files(folder, records | {"criticality.csv": ranking.table, "criticality.geojson": ranking.table})
    (write_anonymous_ranking if anonymous else write_ranking_report)(ranking, folder)
