"""A case as files: the scenario, all that it names, and the results that the command line would write."""

import io
import json
import shlex
import shutil
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from graphsim.api.evaluator import Evaluator
from graphsim.export.report.page import REPORT
from graphsim.export.yaml_text import yaml_text
from graphsim.jsonable import jsonable
from graphsim.loaders.geoparts import source_files
from graphsim.portable import file_name, with_files_named
from graphsim.settings.scenario import Scenario
from graphsim.workbench.jobs import Job

SCENARIO = "scenario.yaml"
_RESULTS = "results"


def _without_folders(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    return file_name(value) if isinstance(value, str) else value


def command_for(model: Path, overrides: Mapping[str, object]) -> str:
    """The one that runs a saved case, with no folder of this machine in it."""
    words = ["graphsim", "run", file_name(model), SCENARIO, "--out", "rerun"]
    for key, value in overrides.items():
        words += ["--set", f"{key}={json.dumps(_without_folders(jsonable(value)))}"]
    return shlex.join(words)


def _write_scenario(scenario: Scenario, command: str, folder: Path) -> None:
    @cache
    def copied(name: str) -> str:
        path = Path(name)
        into = folder / "inputs"
        while (into / path.name).exists():
            into /= "more"
        for file in source_files(path):
            copy = into / file.relative_to(path.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        return (into / path.name).relative_to(folder).as_posix()

    keys = with_files_named(scenario, copied, exclude_unset=True)
    for number, entry in enumerate(scenario.disruptions):
        leading = {"name": entry.name} if entry.name else {}
        keys["disruptions"][number] = leading | {"type": entry.type} | keys["disruptions"][number]
    comment = "".join(f"# {line}\n" for line in ["Saved from the workbench. To run it:", *command.splitlines()])
    (folder / SCENARIO).write_text(f"{comment}\n{yaml_text(keys)}", encoding="utf-8")


def _zipped(folder: Path) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return content.getvalue()


def save(evaluator: Evaluator, scenario: Scenario, command: str, job: Job) -> dict[str, object]:
    """The results are run from the written file, so they are what that file gives."""
    with TemporaryDirectory(prefix="graphsim-case-") as name:
        folder = Path(name)
        _write_scenario(scenario, command, folder)
        result = evaluator.run(folder / SCENARIO, progress=lambda step, _: job.advance(step, 0))
        result.save(folder / _RESULTS)
        job.heed()
        shown = [folder / SCENARIO, *(folder / _RESULTS / file for file in (REPORT, "flows.geojson", "losses.geojson"))]
        job.files = {"case.zip": _zipped(folder)} | {path.name: path.read_bytes() for path in shown}
        return {"files": list(job.files), "command": command, "needsInputs": (folder / "inputs").exists()}
