"""The command line: a thin layer over the Python API. Commands import it late, so that `--help` is instant."""

import sys
from importlib import import_module

import typer

from graphsim.errors import GraphsimError, InputError

# Each command is the function of its name in the module of its name.
COMMANDS = [
    *("demo", "init", "network", "route", "validate", "build", "run"),
    *("criticality", "ensemble", "hazard", "compare"),
    *("query", "depends", "explain", "export", "facilities"),
]

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _graphsim() -> None:
    """Who loses how much when roads, ports or firms fail. Start with: graphsim demo"""


for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"graphsim.cli.{_name}"), _name))


def main() -> None:
    """Exit with 2 on bad input, and with 1 if a run or a write fails."""
    try:
        app(prog_name="graphsim")
    except GraphsimError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
