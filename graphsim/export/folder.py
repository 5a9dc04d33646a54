"""Writing a set of results whole or not at all, without harming files that graphsim did not write."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from graphsim.errors import GraphsimError, InputError, OutputError, listing

MANIFEST = ".graphsim-files.json"
_FORMAT = 1


def _written_before(folder: Path) -> list[str]:
    try:
        names = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["files"]
    except FileNotFoundError:
        return []
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / MANIFEST} is damaged. Choose another folder, or empty this one.") from None
    return [name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())]


def _note_written(folder: Path, names: Iterable[str], staging: Path) -> None:
    draft = staging / MANIFEST
    draft.write_text(json.dumps({"format": _FORMAT, "files": sorted(names)}, indent=1), encoding="utf-8")
    draft.replace(folder / MANIFEST)


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder in which someone else's file has one of these names. Call it early, before the slow work."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the results.")
    ours = set(_written_before(folder))
    foreign = [name for name in names if name not in ours and (folder / name).exists()]
    if foreign:
        raise InputError(
            f"{folder} already holds {listing(foreign)}, which graphsim did not write. "
            "Choose another folder, or move what is in the way."
        )


@contextmanager
def output_folder(folder: Path, *, keep_earlier: bool = False, hand_over: bool = False) -> Iterator[Path]:
    """Yield a staging folder, whose files move into `folder` only if the block ends well.

    Earlier results there are removed, so that a folder never mixes two runs, unless `keep_earlier` is set.
    With `hand_over` the files become the user's own, which no later command may replace.
    """
    check_replaceable(folder, [])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=".graphsim-staging-", dir=folder))
        try:
            yield staging
            ours = _written_before(folder)
            _publish(staging, folder, keep_earlier)
            if hand_over:
                _note_written(folder, ours, staging) if ours else (folder / MANIFEST).unlink()
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except GraphsimError:
        raise
    except OSError as error:
        raise OutputError(f"Could not write to {folder}: {error.strerror or error}.") from error


def _publish(staging: Path, folder: Path, keep_earlier: bool) -> None:
    names = {path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file()}
    check_replaceable(folder, sorted(names))
    earlier = set(_written_before(folder))
    # Listed first, so that a kill during the moves leaves no file that looks like someone else's.
    _note_written(folder, earlier | names, staging)
    if not keep_earlier:
        for name in earlier - names:
            (folder / name).unlink(missing_ok=True)
    for name in sorted(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)
    if not keep_earlier:
        _note_written(folder, names, staging)


def remove_outputs(folder: Path) -> None:
    """Remove the files that graphsim wrote there."""
    for name in *_written_before(folder), MANIFEST:
        (folder / name).unlink(missing_ok=True)


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Like `output_folder`, for a single file beside whatever else is there."""
    with output_folder(path.parent, keep_earlier=True) as staging:
        yield staging / path.name
