"""The files of one run."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from graphsim.analysis import results
from graphsim.analysis.explain.explainer import Explainer
from graphsim.analysis.results import FILES_FORMAT
from graphsim.engine.history import History
from graphsim.engine.setup import Setup
from graphsim.export.geojson import write_geojson
from graphsim.export.report.frames import Frames
from graphsim.export.report.run import write_run_report
from graphsim.export.tables import write_csv, write_json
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
        "format": FILES_FORMAT,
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
    write_json(provenance(setup.built, setup.scenario, setup.hashes) | {"script": script}, folder / "run.json")
    write_json(results.summary(history), folder / "summary.json")
    for table in results.timeseries, results.markets, results.firms, results.countries, results.sectors:
        write_csv(table(history), folder / f"{table.__name__}.csv")
    write_geojson(results.places(history), folder / "losses.geojson")
    if history.facilities:
        write_csv(history.facilities.table, folder / "facilities.csv")
        write_json(history.facilities.records, folder / "records.json")


def write_run(history: History, folder: Path) -> None:
    write_records(history, folder)
    explainer, frames = Explainer(history), Frames(history)
    for engine in history.replay():
        explainer.observe(engine)
        frames.observe(engine)
        if engine.step == (history.first_disrupted_step or 0):
            write_geojson(results.flows(engine), folder / "flows.geojson")
    explanation = explainer.explanation()
    write_json(explanation, folder / "explanation.json")
    write_run_report(history, frames, explanation["chains"], folder)
