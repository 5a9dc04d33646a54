"""Writing a set of results whole or not at all, without harming files that graphsim did not write."""

import json
import logging
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from graphsim.errors import GraphsimError, InputError, OutputError, listing
from graphsim.loaders.hashes import file_hash

MANIFEST = ".graphsim-files.json"
_FORMAT = 1
_log = logging.getLogger("graphsim")


class _Written(NamedTuple):
    command: str
    """Empty for a file that stands alone."""
    sha256: list[str]
    """Two while the file is being replaced."""


def _written_before(folder: Path) -> dict[str, _Written]:
    try:
        files = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["files"]
        written = {name: _Written(entry["command"], list(entry["sha256"])) for name, entry in files.items()}
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{folder / MANIFEST} is damaged. Choose another folder, or empty this one.") from None
    return {
        name: entry
        for name, entry in written.items()
        if (folder / name).resolve().is_relative_to(folder.resolve()) and (folder / name).is_file()
    }


def _note_written(folder: Path, written: dict[str, _Written], staging: Path) -> None:
    files = {name: written[name]._asdict() for name in sorted(written)}
    draft = staging / MANIFEST
    draft.write_text(json.dumps({"format": _FORMAT, "files": files}, indent=1), encoding="utf-8")
    draft.replace(folder / MANIFEST)


def _remove_unless_edited(folder: Path, written: dict[str, _Written]) -> None:
    for name, entry in written.items():
        if file_hash(folder / name) in entry.sha256:
            (folder / name).unlink()


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder in which someone else's work has one of these names. Call it early, before the slow work."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the results.")
    ours, taken = _written_before(folder), [name for name in names if (folder / name).exists()]
    remedy = "Choose another folder, or move what is in the way."
    if foreign := [name for name in taken if name not in ours]:
        raise InputError(f"{folder} already holds {listing(foreign)}, which graphsim did not write. {remedy}")
    if edited := [name for name in taken if file_hash(folder / name) not in ours[name].sha256]:
        raise InputError(f"{folder} holds {listing(edited)}, which changed after graphsim wrote there. {remedy}")


@contextmanager
def output_folder(folder: Path, command: str | None, *, keep_earlier: bool = False) -> Iterator[Path]:
    """Yield a staging folder, whose files move into `folder` only if the block ends well.

    The same command's earlier files are removed, so that two of its results never mix, unless `keep_earlier` is set.
    Without a command the files become the user's own, which nothing may replace.
    """
    check_replaceable(folder, [])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=".graphsim-staging-", dir=folder))
        try:
            yield staging
            names = sorted(path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file())
            check_replaceable(folder, names)
            if command is None:
                _move(staging, folder, names)
            else:
                _publish(staging, folder, names, command, keep_earlier)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except GraphsimError:
        raise
    except OSError as error:
        raise OutputError(f"Could not write to {folder}: {error.strerror or error}.") from error


def _move(staging: Path, folder: Path, names: list[str]) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)


def _publish(staging: Path, folder: Path, names: list[str], command: str, keep_earlier: bool) -> None:
    earlier, new = _written_before(folder), {name: _Written(command, [file_hash(staging / name)]) for name in names}
    if others := [name for name in names if name in earlier and earlier[name].command not in ("", command)]:
        before = earlier[others[0]].command
        _log.warning("warning: %s also holds results of `%s`, whose %s were replaced.", folder, before, listing(others))
    # Both versions are listed first, so that a kill during the moves leaves no file that looks like someone else's.
    either = {name: _Written(command, earlier[name].sha256 + new[name].sha256) for name in names if name in earlier}
    _note_written(folder, earlier | new | either, staging)
    stale = {n: entry for n, entry in earlier.items() if entry.command == command and n not in new and not keep_earlier}
    _remove_unless_edited(folder, stale)
    _move(staging, folder, names)
    _note_written(folder, {name: entry for name, entry in earlier.items() if name not in stale} | new, staging)


def remove_outputs(folder: Path) -> None:
    """Remove the files that graphsim wrote there."""
    _remove_unless_edited(folder, _written_before(folder))
    (folder / MANIFEST).unlink(missing_ok=True)


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Like `output_folder`, for a single file beside whatever else is there."""
    with output_folder(path.parent, "", keep_earlier=True) as staging:
        yield staging / path.name
