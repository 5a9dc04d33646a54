"""The graphs in other programs' formats: GraphML, and the CSV files of Neo4j's importer.

GraphML is written here because igraph replaces the ids with n0, n1..., and networkx takes minutes for a country.
"""

import logging
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphsim.errors import InputError, suggest
from graphsim.export.folder import Destination
from graphsim.loaders.columns import apart_from
from graphsim.model.built import BuiltModel
from graphsim.portable import named_files
from graphsim.store import graph as schema
from graphsim.store.saved_results import SavedResult

FORMATS = ("graphml", "neo4j")
_TYPES = {pa.string(): "string", pa.float64(): "double", pa.int64(): "long", pa.bool_(): "boolean"}
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_ROWS_AT_ONCE = 50_000
_log = logging.getLogger("graphsim")


def _xml_text(values: Any, column: str) -> Any:
    if values.type != pa.string():
        return values.cast(pa.string())
    if count := pc.sum(pc.count_substring_regex(values, _NOT_IN_XML)).as_py():
        _log.warning("repair: %d control characters in `%s`, which XML cannot hold, became U+FFFD.", count, column)
        values = pc.replace_substring_regex(values, _NOT_IN_XML, "\ufffd")
    for letter, escape in _ESCAPES.items():
        values = pc.replace_substring(values, letter, escape)
    return values


def _elements(tag: str, table: pa.Table, attributes: Mapping[str, str]) -> Iterator[str]:
    """`attributes` names the columns that identify an element; the others are its data."""
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = table.slice(start, _ROWS_AT_ONCE)
        parts: list[Any] = [f"<{tag}"]
        for attribute, column in attributes.items():
            parts += [f' {attribute}="', _xml_text(rows[column], column), '"']
        parts.append(">")
        for position, column in enumerate(rows.column_names):
            if column not in attributes.values():
                opening = f'<data key="{tag[0]}{position}">'
                parts.append(
                    pc.binary_join_element_wise(opening, _xml_text(rows[column], column), "</data>", "").fill_null("")
                )
        yield "".join(pc.binary_join_element_wise(*parts, f"</{tag}>\n", "").to_pylist())


def _write_graphml(nodes: pa.Table, edges: pa.Table, path: Path) -> None:
    groups = [("node", nodes, {"id": "id"}), ("edge", edges, {"source": "from", "target": "to"})]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for tag, table, attributes in groups:
            for position, field in enumerate(table.schema):
                if field.name not in attributes.values():
                    described = f'attr.name={quoteattr(field.name)} attr.type="{_TYPES[field.type]}"'
                    file.write(f'<key id="{tag[0]}{position}" for="{tag}" {described}/>\n')
        file.write('<graph edgedefault="directed">\n')
        for group in groups:
            file.writelines(_elements(*group))
        file.write("</graph>\n</graphml>\n")


def _arcs(built: BuiltModel) -> pa.Table:
    """A two-way edge goes once in each direction."""
    segments, junctions = schema.segments(built), schema.junctions(built)["id"]
    # networkx tells parallel edges apart by their `key`.
    names = apart_from(["from", "to", "key"], segments.column_names)
    source, target = (junctions.take(built.transport.edges[end].to_numpy()) for end in ("source", "target"))
    forth, back = (
        segments.rename_columns(names).append_column("from", start).append_column("to", end)
        for start, end in ((source, target), (target, source))
    )
    return pa.concat_tables([forth, back.filter(pc.invert(back["oneway"]))])


def write_graphml(built: BuiltModel, folder: Path) -> None:
    _write_graphml(schema.junctions(built), _arcs(built), folder / "transport.graphml")
    _write_graphml(schema.agents(built), schema.supplies(built).drop_columns("route"), folder / "suppliers.graphml")


def _write_neo4j_table(table: pa.Table, leading: list[str], path: Path) -> None:
    """`leading` has the headers of the first columns, which are ids."""
    headers, columns = list(leading), table.columns
    for position, field in list(enumerate(table.schema))[len(leading) :]:
        name = field.name.translate(str.maketrans("(){}", "____"))  # Neo4j reads these as part of the type.
        headers.append(f"{name}:{_TYPES.get(field.type, 'int[]')}")
        if pa.types.is_list(field.type):
            text = pc.binary_join(columns[position].cast(pa.list_(pa.string())), ";")
            columns[position] = pc.if_else(pc.equal(text, ""), None, text)
    pyarrow.csv.write_csv(pa.Table.from_arrays(columns, headers), path)


def write_neo4j(graph: schema.PropertyGraph, folder: Path) -> None:
    """Each label has its own space of ids. `import.args` lists the files for `neo4j-admin database import full`."""
    arguments = ["--multiline-fields=true"]
    for label, table in graph.nodes.items():
        if len(table):
            # The id is written twice, since Neo4j would store a route's number as text.
            _write_neo4j_table(table.add_column(0, "key", table["id"]), [f":ID({label})"], folder / f"{label}.csv")
            arguments.append(f"--nodes={label}={label}.csv")
    for name, pairs in groupby(graph.relationships, lambda each: each.name):
        for _, start, end, table in pairs:
            if len(table):
                file = f"{name}_{start}_{end}.csv"
                _write_neo4j_table(table, [f":START_ID({start})", f":END_ID({end})"], folder / file)
                arguments.append(f"--relationships={name}={file}")
    (folder / "import.args").write_text("\n".join(arguments) + "\n", encoding="utf-8")


def check_format(name: str) -> None:
    if name not in FORMATS:
        raise InputError(f"There is no format '{name}'.{suggest(name, FORMATS)} Formats: {', '.join(FORMATS)}.")


def export_graph(built: BuiltModel, saved: Mapping[str, SavedResult], name: str, folder: Path) -> list[Path]:
    check_format(name)
    with Destination(folder, f"export --format {name}", named_files(built.settings)).writing() as staging:
        if name == "graphml":
            write_graphml(built, staging)
        else:
            write_neo4j(schema.property_graph(built, saved), staging)
        return [folder / path.name for path in sorted(staging.iterdir())]
