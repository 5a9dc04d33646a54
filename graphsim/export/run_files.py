"""The files of one run."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from graphsim.analysis import results
from graphsim.analysis.explain.explainer import Explainer
from graphsim.analysis.tiers import Tiers, Wave
from graphsim.engine.history import History
from graphsim.engine.setup import Setup
from graphsim.export.report.anonymous import write_anonymous_run
from graphsim.export.report.frames import Frames
from graphsim.export.report.run import write_run_report
from graphsim.export.report.tiers import is_observed
from graphsim.export.writers import write_files
from graphsim.loaders.hashes import joined_hashes
from graphsim.model.built import BuiltModel
from graphsim.portable import file_name, named_files, with_files_named
from graphsim.settings.base import Settings
from graphsim.settings.scenario import Scenario

_RUN_FILES = (
    *("summary.json", "run.json", "timeseries.csv", "markets.csv", "firms.csv", "countries.csv", "sectors.csv"),
    *("flows.geojson", "losses.geojson", "explanation.json", "report.html"),
)


def run_files(scenario: Scenario) -> tuple[str, ...]:
    return _RUN_FILES + ("facilities.csv", "records.json") * (scenario.facilities is not None)


def run_inputs(setup: Setup) -> list[Path]:
    return named_files(setup.built.settings, setup.scenario)


def _portable(settings: Settings, built: BuiltModel | None) -> Any:
    return with_files_named(settings, lambda path: file_name(path, built.folder if built else None))


def provenance(
    built: BuiltModel | None, scenario: Scenario, hashes: dict[str, str], **settings: Settings
) -> dict[str, Any]:
    """What `run.json` holds for any command: enough to tell what was computed, and to compute it again."""
    given = ({"model": built.settings, "scenario": scenario} if built else {}) | settings
    return {
        "format": results.FILES_FORMAT,
        "version": version("graphsim-sc"),
        "seed": built and built.settings.seed,
        "settings": {key: _portable(part, built) for key, part in given.items()},
        "input_hashes": joined_hashes(built.sources if built else {}, hashes),
        "model_fingerprint": built and built.fingerprint,
    }


def write_records(history: History, folder: Path) -> None:
    """The files that need no further computing."""
    script = {
        "added": [_portable(disruption, history.setup.built) for disruption in history.amendments.added],
        "lifted": history.amendments.lifted,
    }
    setup = history.setup
    tables = results.timeseries, results.markets, results.firms, results.countries, results.sectors
    files = {
        "run.json": provenance(setup.built, setup.scenario, setup.hashes) | {"script": script},
        "summary.json": results.summary(history),
        "losses.geojson": results.places(history),
        **{f"{table.__name__}.csv": table(history) for table in tables},
    }
    if history.facilities:
        files |= {"facilities.csv": history.facilities.table, "records.json": history.facilities.records}
    write_files(folder, files)


def write_run(history: History, folder: Path, anonymous: bool = False) -> None:
    write_records(history, folder)
    explainer, frames = Explainer(), Frames(history)
    built = history.setup.built
    wave = Wave(Tiers(built.suppliers)) if anonymous or is_observed(built) else None
    for engine in history.replay(why=True):
        if wave:
            wave.observe(engine)
        explainer.observe(engine)
        frames.observe(engine)
        if engine.step == (history.first_disrupted_step or 0):
            write_files(folder, {"flows.geojson": results.flows(engine)})
    explanation = explainer.explanation()
    write_files(folder, {"explanation.json": explanation})
    if wave and anonymous:
        write_anonymous_run(history, wave, folder)
    else:
        write_run_report(history, frames, explanation, wave, folder)
