"""The process that answers one query: a request as JSON on standard input, and the answer on standard output."""

import datetime
import decimal
import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from graphsim.errors import GraphsimError
from graphsim.store.ladybug_file import connected


def _plain(value: object) -> object:
    if isinstance(value, decimal.Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _answer(database: str, statement: str, parameters: dict[str, Any], seconds: float, memory_mb: float) -> object:
    path = Path(database)
    try:
        with connected(path, read_only=True, memory_mb=memory_mb, most_bytes=2 * path.stat().st_size) as connection:
            connection.set_query_timeout(max(1, int(seconds * 1000)))
            result = connection.execute(statement, parameters)
            return {"columns": result.get_column_names(), "rows": result.get_all()}
    except GraphsimError as error:
        return {"unavailable": str(error)}
    except MemoryError:
        return {"error": "Unable to allocate memory"}
    except (RuntimeError, OSError, ValueError, OverflowError) as error:
        return {"error": str(error)}


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    request = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.stdout.write(json.dumps(_answer(**request), default=_plain))
