"""A sweep with its files."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from graphsim.analysis.sweep.ranking import Ranking, rank
from graphsim.export.folder import Destination
from graphsim.export.journal import SweepJournal
from graphsim.export.ranking_files import RANKING_FILES, write_ranking
from graphsim.export.report.anonymous import anonymous_files, check_anonymous
from graphsim.findings import log_findings
from graphsim.model.built import BuiltModel
from graphsim.portable import named_files
from graphsim.settings.scenario import Scenario
from graphsim.settings.sweep import Sweep


def as_sweep(given: str | Mapping[str, Any]) -> Sweep:
    """A sweep from what it fails, or from the options of `Model.criticality`."""
    keys: dict[str, Any] = dict(given) if isinstance(given, Mapping) else {"of": given}
    if "duration" in keys:
        duration = keys.pop("duration")
        keys["durations"] = (
            [duration] if isinstance(duration, str) or not isinstance(duration, Iterable) else [*duration]
        )
    return Sweep.parse({key: value for key, value in keys.items() if value is not None})


def rank_and_save(
    built: BuiltModel,
    scenario: Scenario,
    sweep: Sweep,
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    progress: Callable[[int, int], None] | None,
    anonymous: bool = False,
) -> Ranking:
    check_anonymous(anonymous, out)
    if out is None:
        ranking = rank(built, scenario, sweep, jobs=jobs, scheduler=scheduler, progress=progress)
    else:
        destination = Destination(out, "criticality", named_files(built.settings, scenario, sweep))
        files = [*RANKING_FILES, *anonymous_files(built, anonymous)]
        with destination.reserved(files), closing(SweepJournal(out)) as journal:
            ranking = rank(built, scenario, sweep, jobs=jobs, scheduler=scheduler, journal=journal, progress=progress)
            with destination.staged() as staging:
                write_ranking(ranking, staging, anonymous)
            # With failures the journal stays, so that the same command tries only those again.
            if ranking.table["error"].isna().all():
                journal.remove()
    log_findings(ranking.findings)
    return ranking
