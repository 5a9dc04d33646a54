"""The checkpoints of a run, as NumPy archives."""

import json
import logging
import os
from pathlib import Path
from typing import Any

import numpy as np

from graphsim.engine.snapshots import Snapshot
from graphsim.errors import InputError
from graphsim.files import replacing, writing_to
from graphsim.portable import way_to

STEP_PATTERN = "step-" + "[0-9]" * 7
_KEPT = 10
_log = logging.getLogger("graphsim")


def checkpoint_files(folder: Path) -> list[Path]:
    return sorted((folder / "checkpoints").glob(f"{STEP_PATTERN}.npz"))


def _without_folders(disruption: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A file that a script's disruption names is found again from the run's folder."""
    area = dict(disruption.get("within") or {})
    if not Path(area.get("path") or "").is_absolute():
        return disruption
    area["path_from_run"] = way_to(area.pop("path"), folder)
    return disruption | {"within": area}


def write_checkpoint(snapshot: Snapshot, folder: Path) -> None:
    notes = snapshot.notes | {"added": [_without_folders(each, folder) for each in snapshot.notes["added"]]}
    arrays = snapshot.arrays | {"notes": np.frombuffer(json.dumps(notes).encode(), np.uint8)}
    name = f"checkpoints/step-{notes['step']:07}.npz"
    with writing_to(name), replacing(folder / name) as draft, draft.open("wb") as stream:
        np.savez(stream, allow_pickle=False, **arrays)
    for old in checkpoint_files(folder)[:-_KEPT]:
        old.unlink()


def read_checkpoint(path: Path) -> Snapshot:
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            # numpy stops at the end of the shape that it has read, which may be before the checksum is compared.
            if stored.zip.testzip():
                raise ValueError("a checksum differs")
            arrays = {name: stored[name] for name in stored.files}
        notes = json.loads(arrays.pop("notes").tobytes())
        for area in filter(None, (disruption.get("within") for disruption in notes["added"])):
            if way := area.pop("path_from_run", None):
                area["path"] = os.path.normpath(path.parents[1].absolute() / way)
    except Exception as error:  # One wrong bit in a zip file can raise nearly anything.
        raise InputError(f"{path} is damaged ({error})") from error
    return Snapshot(notes, arrays)


def latest_checkpoint(folder: Path) -> tuple[Path, Snapshot] | None:
    """A run gives the same results from any of its checkpoints, so one that is damaged only costs time."""
    for path in reversed(checkpoint_files(folder)):
        try:
            return path, read_checkpoint(path)
        except InputError as error:
            _log.warning("warning: %s, and is passed over.", error)
    return None
