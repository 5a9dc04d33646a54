"""`graphsim init`."""

from pathlib import Path
from typing import Annotated

import typer

from graphsim.cli.console import Console, JsonOption, QuietOption


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the files.")],
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Copy the demo's commented files, as a start for your own model.

    Example: graphsim init mine
    """
    from graphsim.api.loading import copy_demo

    console, names = Console(as_json, quiet), copy_demo(folder)
    console.say(f"Copied {len(names)} files. Edit {folder / 'model.yaml'} and {folder / 'scenario.yaml'}, then:")
    console.say(f"  graphsim run {folder / 'model.yaml'} {folder / 'scenario.yaml'} --out results")
    console.result({"folder": str(folder), "files": names})
