"""The command line: a thin layer over the Python API. Commands import it late, so that `--help` is instant."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from graphsim.errors import GraphsimError, InputError

# Each command is the function of its name in the module of its name.
COMMANDS = [
    *("demo", "init", "new", "network", "route", "validate", "build", "run", "serve"),
    *("criticality", "worst", "ensemble", "hazard", "compare", "protect", "calibrate"),
    *("query", "depends", "explain", "export", "facilities"),
]

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _graphsim() -> None:
    """Who loses how much when roads, ports or firms fail. Start with: graphsim demo"""


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would keep the last of an option's values without a word, and a blank one would count as none."""
        values, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in self.params:
            if option.param_type_name == "option" and not str(values.get(option.name)).strip():
                raise InputError(f"{option.opts[0]} is blank. Fill it in, or leave it out.")
            if given.count(option) > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                remedy = " List several maps in a hazard file." * (option.name == "maps")
                raise InputError(f"{option.opts[0]} takes one value, and was given {given.count(option)}.{remedy}")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """igraph would import pyplot, a quarter of a command's start, for drawings that no command asks of it."""
        if sys.modules.setdefault("matplotlib", None) is None:  # type: ignore[arg-type]
            import_module("igraph")
            del sys.modules["matplotlib"]
        return super().invoke(ctx)


for _name in COMMANDS:
    app.command(_name, cls=_Command)(getattr(import_module(f"graphsim.cli.{_name}"), _name))


def start() -> None:
    """The command as a process of its own, which need not search what it has imported for garbage again and again."""
    gc.set_threshold(200_000)
    os.environ["GRAPHSIM_COMMAND"] = "1"
    try:
        main()
    finally:
        gc.freeze()


def main() -> None:
    """Exit with 2 on bad input, and with 1 if a run or a write fails."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # What its encoding lacks is spelled out.
    # A terminated command clears its staging folder and stops its processes, as one that is interrupted does.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="graphsim")
    except GraphsimError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        signal.signal(signal.SIGTERM, before)
