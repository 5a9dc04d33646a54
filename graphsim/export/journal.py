"""The finished tasks of a sweep, in a file that survives being killed."""

import hashlib
import io
import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from graphsim.arrays import Floats
from graphsim.errors import OutputError

# Raise it when a task's meaning changes: the answers can be computed again, so an older journal is just set aside.
_FORMAT = 1
_log = logging.getLogger("graphsim")


class SweepJournal:
    """It is used again only by the very same sweep."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "partial" / "graphsim-sweep.sqlite"
        self._database: sqlite3.Connection | None = None
        self._identity = ""

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            if self._database is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._database = sqlite3.connect(self._path)
                self._database.execute("PRAGMA synchronous = OFF")
            with self._database:
                yield self._database
        except (OSError, sqlite3.Error) as error:
            raise OutputError(f"Could not use {self._path}: {error}. If it is damaged, delete it.") from error

    def open(self, sweep: dict[str, Any]) -> None:
        identity = hashlib.sha256(json.dumps({"format": _FORMAT, **sweep}, sort_keys=True).encode()).hexdigest()
        if identity == self._identity:
            return
        self._identity = identity
        with self._writing() as database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (sweep TEXT, task TEXT PRIMARY KEY, answer BLOB)")
            earlier = database.execute("SELECT sweep FROM answers WHERE task = ''").fetchone()
            if earlier == (identity,):
                _log.info("Resuming the work that was interrupted in %s.", self._path.parents[1])
                return
            if earlier:
                _log.warning("warning: the interrupted work there had other inputs or settings. Starting again.")
            database.execute("DELETE FROM answers")
            database.execute("INSERT INTO answers VALUES (?, '', NULL)", [identity])

    def get(self, task: str) -> Floats | None:
        with self._writing() as database:
            row = database.execute("SELECT answer FROM answers WHERE task = ?", [task]).fetchone()
        answer: Floats | None = np.load(io.BytesIO(row[0]), allow_pickle=False) if row else None
        return answer

    def put(self, task: str, answer: Floats) -> None:
        stored = io.BytesIO()
        np.save(stored, answer, allow_pickle=False)
        with self._writing() as database:
            database.execute("INSERT OR REPLACE INTO answers VALUES (NULL, ?, ?)", [task, stored.getvalue()])

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def remove(self) -> None:
        self.close()
        self._path.unlink(missing_ok=True)
        with suppress(OSError):
            self._path.parent.rmdir()
