"""Opening a file of LadybugDB, the embedded graph database. This module stays light: each query imports it anew."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from graphsim.errors import GraphsimError

DATABASE_FILE = "graph.lbug"
_SCHEMA = 1  # Raise it when store/graph.py changes, so that older databases are rebuilt.


def database_maker() -> str:
    """A database that was made by anything else is rebuilt."""
    try:
        return f"ladybug {version('ladybug')}, schema {_SCHEMA}"
    except PackageNotFoundError:
        return "no database engine"


class NoEngineError(GraphsimError):
    """The database engine is not installed, or does not load."""


def engine() -> Any:
    try:
        import ladybug

        ladybug.Database.get_version()
    except (ImportError, OSError, AttributeError, RuntimeError) as error:
        raise NoEngineError(
            f"Queries need the graph database engine, which could not be loaded: {error}. It is the package `ladybug` "
            "0.22.0 (not `ladybug-core`, which takes the same import name), and needs OpenSSL 3 and, on a Mac, macOS "
            "15. Everything else works without it, such as `graphsim depends` and `graphsim export`."
        ) from error
    return ladybug


@contextmanager
def connected(path: Path, *, read_only: bool, memory_mb: float, most_bytes: int) -> Iterator[Any]:
    """Both sizes are given, since the defaults take most of the memory and map 8 TB."""
    ladybug = engine()
    pool = int(memory_mb * 2**20)
    sizes = {"buffer_pool_size": pool, "max_db_size": 1 << max(most_bytes, 2**26).bit_length()}
    threads = max(1, min(os.cpu_count() or 1, 8, pool >> 26))
    with (
        ladybug.Database(path, read_only=read_only, max_num_threads=threads, **sizes) as database,
        ladybug.Connection(database) as connection,
    ):
        yield connection
