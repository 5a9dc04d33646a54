"""`graphsim new`."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from graphsim.cli.console import Console, JsonOption, QuietOption


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write model.yaml.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Roads, tables and places, in any order.")],
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Write a first model.yaml for your files, and say what is missing.

    Example: graphsim new mine country.osm.pbf table.csv towns.csv
    """
    from graphsim.api.new_model import new_model

    console, made = Console(as_json, quiet), new_model(folder, files)
    draft, check = made.draft, made.check
    parts = {
        "guessed": draft.guessed,
        "unused": draft.unused,
        "missing": draft.missing,
        "warnings": list(map(str, check.warnings if check else ())),
        "errors": list(map(str, check.errors if check else ())),
    }
    command = (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["graphsim", *made.next_command])
    console.result({"folder": str(folder), "files": sorted(draft.files), **parts, "next": command})
    console.say(f"Wrote {' and '.join(str(folder / name) for name in sorted(draft.files, reverse=True))}.\n")
    for title, items in parts.items():
        if items:
            console.say(f"{title.capitalize()}\n" + "".join(f"  - {item}\n" for item in items))
    console.say("Next:" if made.next_command[0] != "validate" else "Add what is missing and correct any errors. Then:")
    console.say(f"  {command}")
