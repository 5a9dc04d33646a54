"""A store's folder: files that are written once, and one manifest that says which of them count.

A change writes new files beside the old ones and then swaps the manifest, so a reader never sees half of it, and a
writer that is killed has changed nothing.
"""

import hashlib
import json
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from graphsim.errors import InputError, listing
from graphsim.files import flush, locked, replacing, writing_to
from graphsim.loaders.hashes import file_hash
from graphsim.store.ladybug_file import DATABASE_FILE, database_maker

FORMAT = 2
MANIFEST = "graphsim-store.json"
_LOCK = ".graphsim-store.lock"
_OURS = re.compile(r"(model|result|graph|draft)-[0-9a-f]{16}")
_FILE_NAME = re.compile(r"\w[\w.]*")

_Value = TypeVar("_Value")


class DamagedStoreError(InputError):
    """A file of a store is missing, or is not what was written."""


def damaged(store: Path, problem: str) -> DamagedStoreError:
    return DamagedStoreError(
        f"The store {store} is damaged: {problem}. Restore a copy, or write it again with `graphsim build`."
    )


@dataclass(frozen=True)
class Part:
    """A folder within the store, and the SHA-256 of each of its files."""

    folder: str
    files: dict[str, str]

    def __post_init__(self) -> None:
        if not (_OURS.fullmatch(self.folder) and all(map(_FILE_NAME.fullmatch, self.files.keys()))):
            raise ValueError("not a name that graphsim gives")

    def read(self, store: Path, name: str) -> bytes:
        try:
            content = (store / self.folder / name).read_bytes()
        except FileNotFoundError:
            raise damaged(store, f"{self.folder}/{name} is missing") from None
        except OSError as error:
            raise InputError(f"Could not read {store / self.folder / name}: {error.strerror}.") from error
        if hashlib.sha256(content).hexdigest() != self.files.get(name):
            raise damaged(store, f"{self.folder}/{name} was changed or cut short")
        return content


@dataclass(frozen=True)
class Manifest:
    model: Part
    results: dict[str, Part] = field(default_factory=dict)
    database: Part | None = None
    database_made_by: str = ""
    """The versions of the database engine and of the schema."""


def is_store(path: Path) -> bool:
    return (path / MANIFEST).is_file() or (path / _LOCK).is_file() or any(path.glob("model-" + "[0-9a-f]" * 16))


def read_manifest(store: Path) -> Manifest:
    if not is_store(store):
        raise InputError(f"{store} is no store. Write one with `graphsim build MODEL --out STORE`.")
    try:
        values = json.loads((store / MANIFEST).read_text(encoding="utf-8"))
        if values["format"] <= FORMAT:
            results = {name: Part(**part) for name, part in values["results"].items()}
            database = Part(**values["database"]) if values["database"] else None
            return Manifest(Part(**values["model"]), results, database, values["database_made_by"])
    except FileNotFoundError:
        raise damaged(store, f"{MANIFEST} is missing, as after a first build that did not finish") from None
    except OSError as error:
        raise InputError(f"Could not read {store / MANIFEST}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(store, f"{MANIFEST} cannot be read") from None
    raise InputError(
        f"The store {store} has format {values['format']}, from a later version of graphsim; this one reads up to "
        f"format {FORMAT}. Upgrade graphsim, or build a store from the source files in another folder."
    )


def reading(store: Path, read: Callable[[Manifest], _Value]) -> _Value:
    """Read from one state of the store. If a writer replaces it meanwhile, start again on the new one."""
    manifest = read_manifest(store)
    while True:
        try:
            return read(manifest)
        except KeyError as error:
            raise damaged(store, f"its tables lack {error}") from error
        except DamagedStoreError:
            earlier, manifest = manifest, read_manifest(store)
            if manifest == earlier:
                raise


def sound_database(store: Path, manifest: Manifest) -> Path | None:
    """The store's database, unless it must be rebuilt."""
    if manifest.database and manifest.database_made_by == database_maker():
        path = store / manifest.database.folder / DATABASE_FILE
        with suppress(OSError):
            return path if file_hash(path) == manifest.database.files.get(DATABASE_FILE) else None
    return None


def check_writable(store: Path) -> None:
    """Refuse a place where a store would mix with, or hide, other files. Call it before the slow work."""
    if store.exists() and not store.is_dir():
        raise InputError(f"{store} is a file. A store is a folder: give another name.")
    if is_store(store):
        with suppress(DamagedStoreError):
            read_manifest(store)
    elif others := sorted(path.name for path in store.glob("[!.]*")):
        raise InputError(f"{store} is no store, and already holds {listing(others)}. Give a new or empty folder.")


class Writer:
    """The one process that may change a store, from `writing`."""

    def __init__(self, store: Path) -> None:
        self.store = store

    def add(self, kind: str, write: Callable[[Path], object]) -> Part:
        """Let `write` fill a new folder, which counts only once a manifest names it."""
        folder = self.store / f"{kind}-{secrets.token_hex(8)}"
        folder.mkdir()
        write(folder)
        for path in folder.iterdir():
            flush(path)
        return Part(folder.name, {path.name: file_hash(path) for path in sorted(folder.iterdir())})

    def commit(self, manifest: Manifest) -> None:
        values: dict[str, Any] = {
            "format": FORMAT,
            "written_by": f"graphsim {version('graphsim-sc')}",
            "model": vars(manifest.model),
            "results": {name: vars(part) for name, part in sorted(manifest.results.items())},
            "database": manifest.database and vars(manifest.database),
            "database_made_by": manifest.database_made_by,
        }
        with replacing(self.store / MANIFEST) as draft:
            draft.write_text(json.dumps(values, indent=2) + "\n", encoding="utf-8")

    def sweep(self) -> None:
        """Remove what the manifest no longer names, and what killed writers left."""
        try:
            manifest = read_manifest(self.store) if (self.store / MANIFEST).exists() else None
        except InputError:
            return
        parts = (manifest.model, manifest.database, *manifest.results.values()) if manifest else ()
        kept = {part.folder for part in parts if part}
        for path in self.store.iterdir():
            if _OURS.fullmatch(path.name) and path.name not in kept:
                # Where an open file cannot be removed, the next writer tries again.
                shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()


@contextmanager
def writing(store: Path) -> Iterator[Writer]:
    """Wait for other writers: each adds to the store as it then is, so none loses its work or another's."""
    with locked(store / _LOCK, wait=True), writing_to(f"to {store}"):
        writer, whole = Writer(store), (store / MANIFEST).exists()
        try:
            yield writer
        finally:
            if whole or (store / MANIFEST).exists():
                writer.sweep()
