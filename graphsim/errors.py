"""The exceptions that graphsim raises on purpose."""

import difflib
from collections.abc import Iterable
from typing import Any


class GraphsimError(Exception):
    """Base of every error that has a message for the user."""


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
