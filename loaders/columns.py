"""Finding the column that a user means."""

from collections.abc import Iterable
from pathlib import Path

from graphsim.errors import listing, suggest
from graphsim.findings import refusal

_SHAPEFILE_NAME_LENGTH = 10


def _folded(name: object) -> str:
    return str(name).strip().casefold()


def find_column(columns: Iterable[str], wanted: str, *, file: Path | str, required: bool = True) -> str | None:
    """The column called `wanted`, whatever its case or padding, or cut to the ten characters of a shapefile."""
    names = list(columns)
    if wanted in names:
        return wanted
    for spelling in _folded(wanted), _folded(wanted)[:_SHAPEFILE_NAME_LENGTH].strip():
        matches = [name for name in names if _folded(name) == spelling]
        if len(matches) > 1:
            raise refusal(
                f"The column '{wanted}' could be any of {listing(map(repr, matches))}.",
                file=file,
                remedy="Give its exact name, or rename the others.",
            )
        if matches:
            return matches[0]
    if not required:
        return None
    remedy = suggest(wanted, names).strip() or f"Its columns are: {listing(names, 30) or 'none'}."
    raise refusal(f"There is no column '{wanted}'.", file=file, remedy=remedy)
