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


@contextmanager
def connected(path: Path, *, read_only: bool, memory_mb: float, most_bytes: int) -> Iterator[Any]:
    """Both sizes are given, since the defaults take most of the memory and map 8 TB."""
    try:
        import ladybug

        open_database = ladybug.Database
        open_database.get_version()
    except (ImportError, OSError, AttributeError, RuntimeError) as error:
        raise GraphsimError(
            f"The graph database engine could not be loaded: {error}. It needs the package `ladybug` (not "
            "`ladybug-core`, which takes the same import name) and the system's OpenSSL 3."
        ) from error
    pool = int(memory_mb * 2**20)
    sizes = {"buffer_pool_size": pool, "max_db_size": 1 << max(most_bytes, 2**26).bit_length()}
    threads = max(1, min(os.cpu_count() or 1, 8, pool >> 26))
    with (
        open_database(path, read_only=read_only, max_num_threads=threads, **sizes) as database,  # type: ignore[arg-type]
        ladybug.Connection(database) as connection,
    ):
        yield connection
