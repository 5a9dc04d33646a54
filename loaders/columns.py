"""The names of columns: finding the one that a user means, and keeping theirs apart from ours."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import Path

from graphsim.errors import listing, suggest
from graphsim.findings import refusal
from graphsim.text import as_text

_SHAPEFILE_NAME_LENGTH = 10
_SHAPEFILE_SUFFIXES = (".shp", ".dbf", ".zip")


def _folded(name: object) -> str:
    return as_text(str(name)).casefold()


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


def near_miss(name: str, others: Iterable[str]) -> str | None:
    """The one of `others` that looks like `name` mistyped. It is stricter than a suggestion, since it is refused."""
    wanted = re.sub(r"[\W_]", "", name.casefold())
    for other in others:
        given = re.sub(r"[\W_]", "", other.casefold())
        shorter, longer = sorted(map(len, (wanted, given)))
        if re.findall(r"\d", wanted) != re.findall(r"\d", given) or longer - shorter > 1 + (shorter > 8):
            continue
        alike = SequenceMatcher(None, wanted, given).ratio() >= 0.8 or sorted(wanted) == sorted(given)
        if wanted.removesuffix("s") == given.removesuffix("s") or (shorter > 3 and alike):
            return other
    return None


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
