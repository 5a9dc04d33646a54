"""The names of columns: finding the one that a user means, and keeping theirs apart from ours."""

from collections.abc import Iterable
from pathlib import Path

from graphsim.errors import listing, suggest
from graphsim.findings import refusal

_SHAPEFILE_NAME_LENGTH = 10
_SHAPEFILE_SUFFIXES = (".shp", ".dbf", ".zip")


def _folded(name: object) -> str:
    return str(name).strip().casefold()


def find_column(columns: Iterable[str], wanted: str, *, file: Path | str, required: bool = True) -> str | None:
    """The column called `wanted`, whatever its case or padding, or in a shapefile cut to ten characters."""
    names = list(columns)
    if wanted in names:
        return wanted
    length = _SHAPEFILE_NAME_LENGTH if Path(file).suffix.lower() in _SHAPEFILE_SUFFIXES else None
    for spelling in _folded(wanted), _folded(wanted)[:length].strip():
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


def apart_from(ours: Iterable[str], theirs: Iterable[object]) -> list[str]:
    """Their names, with `source_` before each that is taken. GIS formats ignore letter case, and so does this."""
    given = [str(name) for name in theirs]
    taken, own, names = {name.casefold() for name in ours}, {name.casefold() for name in given}, []
    for stored in given:
        name = stored
        while name.casefold() in taken or (name != stored and name.casefold() in own):
            name = f"source_{name}"
        taken.add(name.casefold())
        names.append(name)
    return names
