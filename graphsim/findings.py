"""What was wrong with a user's inputs, and what was done about it."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, ParamSpec, TypeVar

from graphsim.errors import InputError, LimitError, listing, printable
from graphsim.portable import file_name

Level = Literal["error", "warning", "repair"]
_Arguments = ParamSpec("_Arguments")
_Read = TypeVar("_Read")
_log = logging.getLogger("graphsim")


def _spell_out_escape_codes(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), ()
    return True


_log.addFilter(_spell_out_escape_codes)


@dataclass(frozen=True)
class Finding:
    """One problem with the inputs or with a run.

    Attributes
    ----------
    level : str
        `error`, `warning` or `repair`. A repair's message gives its size.
    message, remedy : str
        What is wrong, and what to do about it.
    file : str
        In results, its name from the model's folder.
    rows : tuple of str
        Row numbers or labels, as the user sees them.

    Examples
    --------
    >>> import graphsim as gs
    >>> print(gs.Finding("repair", "A gap of 2 m was closed.", "roads.shp", ("7",)))
    roads.shp, row 7: A gap of 2 m was closed.
    """

    level: Level
    message: str
    file: str = ""
    rows: tuple[str, ...] = ()
    remedy: str = ""

    def __str__(self) -> str:
        rows = f"row{'s' * (len(self.rows) > 1)} {listing(self.rows)}" if self.rows else ""
        where = ", ".join(filter(None, [self.file, rows]))
        return printable((f"{where}: " if where else "") + " ".join(filter(None, [self.message, self.remedy])))


def portable(findings: Iterable[Finding], model_folder: Path | None = None) -> tuple[Finding, ...]:
    """The findings as results hold them: with none of the machine's folders."""

    def shortened(finding: Finding) -> Finding:
        file = file_name(finding.file, model_folder)
        texts = {key: getattr(finding, key).replace(finding.file, file) for key in ("message", "remedy")}
        if model_folder and model_folder.name:
            texts = {key: text.replace(f"{model_folder}{os.sep}", "") for key, text in texts.items()}
        return replace(finding, file=file, **texts)

    return tuple(map(shortened, findings))


class FindingsError(InputError):
    """Bad input, with each problem available on its own."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


def refusal(message: str, *, file: Path | str = "", rows: Iterable[object] = (), remedy: str = "") -> FindingsError:
    """The error to raise when reading cannot go on."""
    return FindingsError([Finding("error", message, str(file), tuple(map(str, rows)), remedy)])


class Findings:
    """Collects findings, so that a user sees every problem at once."""

    def __init__(self) -> None:
        self.items: list[Finding] = []

    def add(
        self, level: Level, message: str, *, file: Path | str = "", rows: Iterable[object] = (), remedy: str = ""
    ) -> None:
        self._keep(Finding(level, message, str(file), tuple(map(str, rows)), remedy))

    def _keep(self, finding: Finding) -> None:
        if finding not in self.items:
            self.items.append(finding)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Record bad input met in the block and carry on after it. Passing a limit still stops at once."""
        try:
            yield
        except LimitError:
            raise
        except FindingsError as error:
            for finding in error.findings:
                self._keep(finding)
        except InputError as error:
            self.add("error", str(error))

    def attempt(
        self, read: Callable[_Arguments, _Read], *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Read | None:
        """What `read` returns, or None after recording the bad input that it met."""
        with self.collecting():
            return read(*args, **kwargs)
        return None

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.items if finding.level == "error"]

    def raise_errors(self) -> None:
        if self.errors:
            raise FindingsError(self.errors)

    def log(self) -> None:
        log_findings(self.items)


def log_findings(findings: Iterable[Finding]) -> None:
    """Send the warnings and repairs to the `graphsim` logger."""
    for finding in findings:
        if finding.level != "error":
            _log.warning("%s: %s", finding.level, finding)
