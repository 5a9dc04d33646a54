"""The names of columns: finding the one that a user means, and keeping theirs apart from ours."""

import re
import unicodedata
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


def code_key(text: str) -> str:
    """The same for every way to type or save a name: `01`, `'01` and `1.0`; `C10-12` and `c10_12`."""
    visible = "".join(letter for letter in unicodedata.normalize("NFKC", text) if unicodedata.category(letter) != "Cf")
    words = re.sub(r"[\s_\-\N{HYPHEN}-\N{EM DASH}\N{MINUS SIGN}]+", " ", visible.casefold()).strip(" '\"")
    return re.sub(r"^0*(\d+?)(\.0)?$", r"\1", words)


def _mangled(text: str) -> str:
    """Also as programs rewrite a code: R's `X01` and `C10.12`, a spreadsheet's `1.1` for `1.10`, lost accents."""
    key = re.sub(r"^[xf](?=[\d .]+$)", "", code_key(text))
    key = re.sub(r"^(\d+\.\d*?)0+$", r"\1", key)
    words = re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", key)))
    return " ".join(word.lstrip("0") or "0" for word in words)


def _is_as_date(code: str, text: str) -> bool:
    """Whether a spreadsheet could have made the date `text` of a code such as `10-12`."""
    numbers = re.fullmatch(r"(\d\d?)[-./](\d\d?)", code)
    dated = re.fullmatch(r"\d{4}-\d\d-\d\d.*|\d\d?[-./]\d\d?[-./]\d{4}|\d\d?[-. ]+[^\W\d]{3}|[^\W\d]{3}[- ]\d\d", text)
    if not (numbers and dated):
        return False
    shown = {int(part) % 100 for part in re.findall(r"\d+", text)}
    wanted = {int(numbers[1]), int(numbers[2])}
    return wanted <= shown if len(shown) > 1 else bool(wanted & shown)


def find_column(columns: Iterable[str], wanted: str, *, file: Path | str, required: bool = True) -> str | None:
    """The column called `wanted`, however it was typed or saved, or in a shapefile cut to ten characters."""
    names = list(columns)
    if wanted in names:
        return wanted
    length = _SHAPEFILE_NAME_LENGTH if Path(file).suffix.lower() in _SHAPEFILE_SUFFIXES else None
    for fold, spelling in (_folded, wanted), (_folded, as_text(wanted)[:length]), (code_key, wanted):
        key = fold(spelling)
        matches = [name for name in names if fold(str(name)) == key]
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
        if _mangled(name) == _mangled(other) or _is_as_date(name, other):
            return other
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
