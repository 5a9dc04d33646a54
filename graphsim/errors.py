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
    """Base of every error that has a message for the user.

    Examples
    --------
    >>> import graphsim as gs
    >>> try:
    ...     gs.load("nowhere.yaml")
    ... except gs.GraphsimError as error:
    ...     "nowhere.yaml" in str(error)
    True
    """

    def __str__(self) -> str:
        return printable(super().__str__())


class InputError(GraphsimError, ValueError):
    """A file, setting or argument cannot be used. The message names the cause and the remedy.

    Examples
    --------
    >>> import graphsim as gs
    >>> try:
    ...     gs.Scenario(stepz=4)
    ... except gs.InputError as error:
    ...     "Did you mean" in str(error)
    True
    """


class LimitError(InputError):
    """An input is larger than a stated limit. The message says how to raise it.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> try:
    ...     model.query("UNWIND range(1, 9999) AS a UNWIND range(1, 9999) AS b RETURN sum(a * b)", timeout=0.01)
    ... except gs.LimitError as error:
    ...     "--timeout" in str(error)
    True
    """


class SimulationError(GraphsimError, RuntimeError):
    """A step or a callback failed.

    Attributes
    ----------
    result : Result
        The steps so far.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> simulation = gs.Simulation(model, {"steps": 2})
    >>> simulation.observe(lambda run: 1 / 0)
    >>> try:
    ...     simulation.run()
    ... except gs.SimulationError as error:
    ...     error.result.summary["steps"]
    1
    """

    result: Any = None
    """The `Result` of the steps so far."""


class OutputError(GraphsimError, OSError):
    """Results could not be written. Earlier ones stay whole.

    Examples
    --------
    >>> import graphsim as gs
    >>> ports = gs.read_network(gs.demo_folder() / "ports.shp").edges
    >>> file = gs.save_map(ports, "ports.geojson")
    >>> try:
    ...     gs.save_map(ports, file / "within" / "a file.geojson")
    ... except gs.GraphsimError as error:
    ...     type(error).__name__
    'OutputError'
    """


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the known name nearest to a mistyped one, with a leading space; empty if none is near."""
    by_folded = {str(option).casefold(): str(option) for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


class Cancelled(GraphsimError):
    """The caller asked for the work to end.

    Examples
    --------
    >>> import graphsim as gs
    >>> issubclass(gs.Cancelled, gs.GraphsimError)
    True
    """
