"""Making the graph database from a property graph."""

from itertools import groupby
from pathlib import Path

import pyarrow as pa

from graphsim.errors import OutputError
from graphsim.store.graph import PropertyGraph
from graphsim.store.ladybug_file import DATABASE_FILE, connected

_TYPES = {pa.string(): "STRING", pa.float64(): "DOUBLE", pa.int64(): "INT64", pa.bool_(): "BOOLEAN"}


def _declared(table: pa.Table, skip: int = 0) -> list[str]:
    fields = list(table.schema)[skip:]
    return [f"`{field.name}` {'INT32[]' if pa.types.is_list(field.type) else _TYPES[field.type]}" for field in fields]


def _plainly_named(table: pa.Table) -> pa.Table:
    """Columns are copied by position, so their names need not pass through the engine again."""
    return table.rename_columns([f"c{position}" for position in range(table.num_columns)]).combine_chunks()


def write_database(graph: PropertyGraph, folder: Path) -> None:
    size = sum(table.nbytes for table in (*graph.nodes.values(), *(each.table for each in graph.relationships)))
    room = {"memory_mb": 1024 + 4 * size / 2**20, "most_bytes": 2**29 + 8 * size}
    try:
        with connected(folder / DATABASE_FILE, read_only=False, **room) as connection:  # type: ignore[arg-type]
            statements = [
                f"CREATE NODE TABLE {label}({', '.join(_declared(table))}, PRIMARY KEY (id))"
                for label, table in graph.nodes.items()
            ]
            for name, group in groupby(graph.relationships, lambda each: each.name):
                pairs = list(group)
                ends = [f"FROM {pair.start} TO {pair.end}" for pair in pairs]
                statements.append(f"CREATE REL TABLE {name}({', '.join([*ends, *_declared(pairs[0].table, 2)])})")
            connection.execute("; ".join(["BEGIN TRANSACTION", *statements]))
            for label, table in graph.nodes.items():
                if len(table):
                    connection.execute(f"COPY {label} FROM $rows", {"rows": _plainly_named(table)})
            for name, start, end, table in graph.relationships:
                if len(table):
                    copy = f"COPY {name} FROM $rows (from='{start}', to='{end}')"
                    connection.execute(copy, {"rows": _plainly_named(table)})
            connection.execute("COMMIT; CHECKPOINT")
    except RuntimeError as error:
        raise OutputError(f"Could not write the graph database in {folder}: {error}") from error
