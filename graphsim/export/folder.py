"""Writing a set of results whole or not at all, in the place of nothing but an earlier result of the same kind."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from graphsim.errors import InputError, listing
from graphsim.files import locked, replace_together, replacing, writing_to
from graphsim.loaders.hashes import file_hash

MANIFEST = ".graphsim-files.json"
_FORMAT = 1
_STAGING = ".graphsim-staging-"
_WORK_LOCK = ".graphsim-work.lock"  # Held while a command computes what it will write.
_LIST_LOCK = ".graphsim-files.lock"  # Held while files are staged and listed.


class _Written(NamedTuple):
    command: str
    """The kind of result. It is empty for a single file of the first release."""
    sha256: list[str]
    """Two while the file is being replaced."""


def _written_before(folder: Path) -> dict[str, _Written]:
    try:
        files = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["files"]
        written = {name: _Written(entry["command"], list(entry["sha256"])) for name, entry in files.items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{folder / MANIFEST} is damaged. Choose another folder, or empty this one.") from None
    return {
        name: entry
        for name, entry in written.items()
        if (folder / name).resolve().is_relative_to(folder.resolve()) and (folder / name).is_file()
    }


def _note_written(folder: Path, written: dict[str, _Written]) -> None:
    files = {name: written[name]._asdict() for name in sorted(written)}
    with replacing(folder / MANIFEST, durable=False) as draft:
        draft.write_text(json.dumps({"format": _FORMAT, "files": files}, indent=1), encoding="utf-8")


class Destination:
    """The folder for one result.

    `kind` is the command that makes it; without one the files become the user's own, which nothing may replace.
    `inputs` are the files that it was computed from. A `single` file stands beside others of its kind, whereas a set
    of files takes the place of the whole earlier set, so that the two never mix.
    """

    def __init__(
        self, folder: str | os.PathLike[str], kind: str | None, inputs: Iterable[Path] = (), *, single: bool = False
    ) -> None:
        self.folder = Path(folder)
        self._kind = kind
        self._inputs = [path for path in inputs if path.is_file()]
        self._kinds_replaced = {kind, ""} if single else {kind}
        self._single = single

    def _is_input(self, name: str) -> bool:
        return any(map((self.folder / name).samefile, self._inputs))

    def check(self, names: Iterable[str]) -> None:
        """Refuse a folder in which anything but an earlier result of this kind has one of these names."""
        folder = self.folder
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give a folder for the results.")
        ours = _written_before(folder)

        def objection(name: str) -> str:
            if name not in ours:
                return "graphsim did not write"
            if self._is_input(name):
                return "this command reads"
            if ours[name].command not in self._kinds_replaced:
                return f"came from `{ours[name].command or 'save_map'}`, another kind of result"
            return "" if file_hash(folder / name) in ours[name].sha256 else "changed after graphsim wrote there"

        objections = {name: objection(name) for name in names if os.path.lexists(folder / name)}
        for reason in filter(None, objections.values()):
            taken = listing(name for name in objections if objections[name] == reason)
            raise InputError(f"{folder} already holds {taken}, which {reason}. Write elsewhere, or move it away.")

    def reserved(self, names: Iterable[str] = ()) -> AbstractContextManager[None]:
        """Keep other commands out. Enter it before the slow work, with the names that will be written."""
        self.check(names)
        return locked(self.folder / _WORK_LOCK, wait=False)

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """Yield a staging folder, whose files move into the folder only if the block ends well."""
        with locked(self.folder / _LIST_LOCK, wait=True), writing_to(f"to {self.folder}"):
            for left_by_a_kill in self.folder.glob(f"{_STAGING}*"):
                shutil.rmtree(left_by_a_kill, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix=_STAGING, dir=self.folder, ignore_cleanup_errors=True) as name:
                staging = Path(name) / "new"
                staging.mkdir()
                yield staging
                self._publish(staging)

    @contextmanager
    def writing(self, names: Iterable[str] = ()) -> Iterator[Path]:
        """`staged`, for a folder that is not reserved yet."""
        with self.reserved(names), self.staged() as staging:
            yield staging

    def _own(self, written: dict[str, _Written]) -> list[str]:
        """The files of the earlier result, but for those that a user has edited or now relies on."""
        names = (name for name, entry in written.items() if entry.command == self._kind and not self._single)
        return [n for n in names if file_hash(self.folder / n) in written[n].sha256 and not self._is_input(n)]

    def _publish(self, staging: Path) -> None:
        files = {path.relative_to(staging).as_posix(): path for path in sorted(staging.rglob("*")) if path.is_file()}
        self.check(files)
        if self._kind is None:
            return replace_together(self.folder, {**files}, staging.parent)
        earlier = _written_before(self.folder)
        new = {name: _Written(self._kind, [file_hash(path)]) for name, path in files.items()}
        changes: dict[str, Path | None] = {**dict.fromkeys(self._own(earlier)), **files}
        # Both versions are listed first, so that a kill during the moves leaves no file that looks like someone else's.
        either = {n: _Written(self._kind, earlier[n].sha256 + new[n].sha256) for n in new if n in earlier}
        _note_written(self.folder, earlier | new | either)
        try:
            replace_together(self.folder, changes, staging.parent)
            earlier = {name: entry for name, entry in earlier.items() if name not in changes} | new
        finally:
            _note_written(self.folder, earlier)

    def remove(self) -> None:
        """Remove the earlier result of this kind."""
        if self._own(_written_before(self.folder)):
            with self.staged():
                pass
            if not _written_before(self.folder):
                (self.folder / MANIFEST).unlink()


def single_file(path: Path, kind: str, inputs: Iterable[Path] = ()) -> Destination:
    """The destination of one file, checked at once."""
    destination = Destination(path.parent, kind, inputs, single=True)
    destination.check([path.name])
    return destination
