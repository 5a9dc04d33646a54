"""The lock and the atomic write that every writer uses."""

import os
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from graphsim.errors import GraphsimError, InputError, OutputError

_LONGEST_WAIT_SECONDS = 3600
_held: set[tuple[Path, int]] = set()


@contextmanager
def writing_to(name: object) -> Iterator[None]:
    """Turn a refusal by the system into an error that names what was being written."""
    try:
        yield
    except GraphsimError:
        raise
    except OSError as error:
        remedy = " If another program has it open, close it there." * isinstance(error, PermissionError)
        raise OutputError(f"Could not write {name}: {error.strerror or error}.{remedy}") from error


def in_use(folder: Path) -> InputError:
    return InputError(f"Another graphsim command is writing to {folder}. Wait for it, or choose another folder.")


def _tidy(remove: Iterable[Path]) -> None:
    for path in remove:
        with suppress(OSError):
            path.rmdir() if path.is_dir() else path.unlink()


@contextmanager
def locked(path: Path, *, wait: bool) -> Iterator[None]:
    """Hold the lock file `path`, which ends with its process. A thread that holds it already just goes on.

    Its folder is made if need be, and removed again if nothing was written there.
    """
    key = path.resolve(), threading.get_ident()
    with ExitStack() as release:
        if key not in _held:
            release.callback(_tidy, [folder for folder in key[0].parents if not folder.exists()])
            with writing_to(f"to {path.parent}"):
                path.parent.mkdir(parents=True, exist_ok=True)
                try:
                    release.enter_context(FileLock(key[0], _LONGEST_WAIT_SECONDS * wait, thread_local=False))
                except Timeout:
                    raise in_use(path.parent) from None
            release.callback(_tidy, [key[0]])
            release.callback(_held.discard, key)
            _held.add(key)
        yield


def flush(path: Path) -> None:
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a draft, which becomes `path` if the block ends well. Only a `durable` file is sure to outlast a power cut.

    The caller holds a lock, so the draft of a killed writer is simply written over.
    """
    draft = path.with_suffix(".draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if durable:
            flush(draft)
        draft.replace(path)
    finally:
        _tidy([draft])


def duplicate(path: Path, twin: Path) -> None:
    try:
        twin.hardlink_to(path)
    except OSError:  # Some disks have no links.
        shutil.copy2(path, twin)


def replace_together(folder: Path, changes: dict[str, Path | None], spare: Path) -> None:
    """Put new files in the place of those named, and remove those with None: all, or none if one of them fails.

    The earlier files wait in `spare`, a folder on the same disk.
    """
    with ExitStack() as undo:
        for number, (name, new) in enumerate(changes.items()):
            path, earlier = folder / name, spare / f"earlier-{number}"
            with writing_to(path):
                if existed := path.exists():
                    duplicate(path, earlier)
                path.parent.mkdir(parents=True, exist_ok=True)
                new.replace(path) if new else path.unlink()
            undo.callback(earlier.replace, path) if existed else undo.callback(path.unlink)
        undo.pop_all()
