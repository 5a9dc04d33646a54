"""Asking the graph database.

Each query runs in a process of its own. The engine's limits do not cover all of its work, such as one huge list, and
only a process can be stopped for certain. It also keeps the engine's threads out of a caller that may fork.
"""

import json
import logging
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from graphsim.errors import GraphsimError, InputError, LimitError, OutputError
from graphsim.store.folder import Manifest, damaged, reading, sound_database
from graphsim.store.guard import reading_only
from graphsim.store.ladybug_file import DATABASE_FILE

_WATCH_SECONDS = 0.02
_START_SECONDS = 3.0  # For Python to start, which the time limit does not count.
_LEAST_MEMORY_MB = 128
_log = logging.getLogger("graphsim")


class Answer(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]


@dataclass(frozen=True)
class Question:
    """A query that has passed the guard."""

    statement: str
    parameters: dict[str, Any]
    seconds: float
    memory_mb: float

    @classmethod
    def of(cls, cypher: str, parameters: Mapping[str, object], seconds: float, memory_mb: float) -> "Question":
        if not (0 < seconds < 1e9 and _LEAST_MEMORY_MB <= memory_mb < 1e8):
            raise InputError(f"The time limit must be above 0 s, and the memory limit at least {_LEAST_MEMORY_MB} MB.")
        values = {name: _plain(name, value) for name, value in parameters.items()}
        return cls(reading_only(cypher, values), values, seconds, memory_mb)

    def too_slow(self) -> LimitError:
        return LimitError(
            f"The query took more than {self.seconds:g} s. Narrow it, put `WITH DISTINCT` between its hops, "
            "or raise the limit with --timeout (timeout=)."
        )

    def too_large(self) -> LimitError:
        return LimitError(
            f"The query needs more than {self.memory_mb:,.0f} MB. Narrow it, add a LIMIT, "
            "or raise the limit with --memory-mb (memory_mb=)."
        )


def _plain(name: str, value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | set | frozenset | range):
        return [_plain(name, item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(name, item) for key, item in value.items()}
    if value is None or isinstance(value, str | int | float):
        return None if isinstance(value, float) and math.isnan(value) else value
    raise InputError(f"The parameter {name} must be text, a number, a flag, or a list or dict of them.")


def _watched(question: Question, process: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + question.seconds + _START_SECONDS
    with suppress(psutil.NoSuchProcess):
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            if time.monotonic() > deadline:
                raise question.too_slow()
            if watched.memory_info().rss > question.memory_mb * 2**20:
                raise question.too_large()
            time.sleep(_WATCH_SECONDS)
    process.wait()


def ask(database: Path, question: Question) -> Answer:
    # With -P, a file in the working folder cannot stand in for a module.
    command = [sys.executable, "-P", "-m", "graphsim.store.answer"]
    with tempfile.TemporaryFile() as reply, tempfile.TemporaryFile() as errors:
        with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=reply, stderr=errors) as process:
            try:
                assert process.stdin
                # The pipe stays open: the process ends as soon as it closes, however this one ends.
                with suppress(OSError), open(process.stdin.fileno(), "w", closefd=False) as request:
                    print(json.dumps({"database": str(database), **vars(question)}), file=request)
                _watched(question, process)
            finally:
                process.kill()
        reply.seek(0)
        errors.seek(0)
        if process.returncode:
            last_words = "".join(errors.read().decode(errors="replace").strip().splitlines()[-1:])
            raise GraphsimError(f"The database engine failed on this query (code {process.returncode}). {last_words}")
        answer = json.load(reply)
    if "unavailable" in answer:
        raise GraphsimError(answer["unavailable"])
    if (error := answer.get("error")) is None:
        for name in (name for name in answer["columns"] if answer["columns"].count(name) > 1):
            raise InputError(f"The query returns two columns called {name}. Name one of them with AS.")
        return Answer(**answer)
    if error.startswith("Interrupted"):
        raise question.too_slow()
    if "Unable to allocate memory" in error or "bad_alloc" in error:
        raise question.too_large()
    raise InputError(f"The query failed. {error}")


def ask_store(store: Path, question: Question) -> Answer:
    def answer(manifest: Manifest) -> Answer | None:
        if not (database := sound_database(store, manifest)):
            return None
        try:
            return ask(database, question)
        except GraphsimError:
            if database.exists():
                raise
            raise damaged(store, "its graph database was removed during the query") from None

    while (found := reading(store, answer)) is None:
        if (found := _renewed_or_answered(store, question)) is not None:
            break
    return found


def _renewed_or_answered(store: Path, question: Question) -> Answer | None:
    """Rebuild the store's database; or, where nothing can be written, answer from a temporary one."""
    # Imported late: a query on a sound store needs none of the simulator.
    from graphsim.store.changes import renew_database, stored_graph
    from graphsim.store.database import write_database

    try:
        renew_database(store)
    except OutputError as error:
        _log.warning("warning: %s A temporary graph database is used instead.", error)
        with tempfile.TemporaryDirectory(prefix="graphsim-") as folder:
            write_database(stored_graph(store), Path(folder))
            return ask(Path(folder) / DATABASE_FILE, question)
    return None
