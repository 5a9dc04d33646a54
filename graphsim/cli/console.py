"""The options that every command shares, and how commands speak. Nothing heavy is imported here."""

import io
import json
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from graphsim.errors import printable
from graphsim.jsonable import jsonable

ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model.yaml, a folder in DisruptSC's layout, or a store.")
]
ScenarioArgument = Annotated[
    Path | None, typer.Argument(metavar="[SCENARIO]", help="A scenario file, or a DisruptSC parameter file.")
]
OutOption = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder for the results.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result alone, as JSON.")]
AnonymousOption = Annotated[bool, typer.Option("--anonymous", help="Write a report.html that names no firm.")]
QuietOption = Annotated[bool, typer.Option("--quiet", help="Print nothing but errors, and the JSON if asked for.")]
JobsOption = Annotated[int | None, typer.Option("--jobs", metavar="N", help="Cores to use; all by default.")]
SchedulerOption = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
]
SaveAsOption = Annotated[
    str | None, typer.Option("--save-as", metavar="NAME", help="Also keep the result in MODEL, which must be a store.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting by its dotted key.")
]


def overrides_of(settings: list[str] | None) -> dict[str, object]:
    from graphsim.loaders.overrides import parse_overrides

    return parse_overrides(settings or [])


@dataclass(frozen=True)
class Console:
    """Results go to standard output; logs and progress go to standard error."""

    as_json: bool
    quiet: bool

    def __post_init__(self) -> None:
        logger = logging.getLogger("graphsim")
        logger.handlers = [logging.StreamHandler(sys.stderr)]
        logger.setLevel(logging.ERROR if self.quiet else logging.INFO)

    def result(self, value: object) -> None:
        """The result for programs, printed under `--json`."""
        if self.as_json:
            print(json.dumps(jsonable(value), indent=2, allow_nan=False))

    def data(self, text: str) -> None:
        """The contents of a file, which are UTF-8 wherever they are redirected to."""
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)

    def note_anonymous(self, anonymous: bool) -> None:
        if anonymous:
            self.say("report.html names no firm. The files beside it do, and aliases.csv says who is who.")

    def say(self, text: str) -> None:
        """A line for people."""
        if not (self.as_json or self.quiet):
            print(printable(text))

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], *, text_columns: int = 1) -> None:
        """A table for people. The first `text_columns` are aligned left, and the numbers after them right."""
        if self.as_json or self.quiet:
            return
        from rich import box, console
        from rich.table import Table
        from rich.text import Text

        table = Table(box=box.SIMPLE_HEAD)
        for position, title in enumerate(header):
            table.add_column(
                Text(printable(title)), justify="left" if position < text_columns else "right", overflow="fold"
            )
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        console.Console(width=None if sys.stdout.isatty() else 160).print(table)

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """Yield a function of (done, total) that moves a bar, which is drawn only on a terminal."""
        if self.quiet or not sys.stderr.isatty():
            yield lambda done, total: None
            return
        import rich.console
        from rich.progress import MofNCompleteColumn, Progress

        with Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=rich.console.Console(stderr=True),
            transient=True,
        ) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
