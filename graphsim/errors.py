"""The exceptions that graphsim raises on purpose."""

import difflib
import re
from collections.abc import Iterable
from typing import Any

# All control characters but the tab and the line feed, and those that turn the direction of text around.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with its escape codes spelled out, so that a name in a file cannot steer a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


class GraphsimError(Exception):
    """Base of every error that has a message for the user."""

    def __str__(self) -> str:
        return printable(super().__str__())


class InputError(GraphsimError, ValueError):
    """A file, setting or argument cannot be used. The message names the cause and the remedy."""


class LimitError(InputError):
    """An input is larger than a stated limit."""


class SimulationError(GraphsimError, RuntimeError):
    """A step or a callback failed."""

    result: Any = None
    """The `Result` of the steps so far."""


class OutputError(GraphsimError, OSError):
    """Results could not be written."""


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the known name nearest to a mistyped one, with a leading space; empty if none is near."""
    by_folded = {str(option).casefold(): str(option) for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
