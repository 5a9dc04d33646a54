"""`graphsim export`."""

from typing import Annotated

import typer

import graphsim as gs
from graphsim.cli.console import Console, JsonOption, ModelArgument, OutOption, QuietOption, SetOption, overrides_of


def export(
    model: ModelArgument,
    out: OutOption,
    to: Annotated[str, typer.Option("--format", metavar="graphml|neo4j", help="The files to write.")] = "graphml",
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Write the graphs as GraphML, or as the CSV files that Neo4j's importer takes.

    Example: graphsim export store --format neo4j --out for-neo4j
    """
    from graphsim.export.graph_files import check_format

    console = Console(as_json, quiet)
    check_format(to)
    files = gs.load(model, overrides_of(settings)).export(out, format=to)
    console.result({"format": to, "files": list(map(str, files))})
    console.say(f"Wrote {len(files)} files in {out}.")
    if to == "neo4j":
        console.say("To load them, run in that folder: neo4j-admin database import full neo4j @import.args")
