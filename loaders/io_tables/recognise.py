"""Which kind of published table a file is, by its name and its first lines."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

_HEAD_BYTES = 2**23
# The first that fits is the one.
_SIGNS = {
    "supply": r"\bind_impv\b|naio_10_cp15\b|\bMCIF\b|^[^\n]*\bOther\W+Total Industry Output",
    "eurostat": r"\b(prd_use|ind_ava)\b|naio_10_cp17",
    "use": r"\bind_use\b|naio_10_cp16|^[^\n]*\bF010\b",
}


def recognise_table(path: Path) -> str | None:
    """`supply`, `use`, or the `format` of a table that is whole by itself. None where nothing shows it."""
    with suppress(OSError, zipfile.BadZipFile):
        if re.match(r"(?i)wiot\d\d.*\.xlsx", path.name):
            return "wiod_world"
        if path.is_dir():
            return _of_contents([file.name for file in path.iterdir()])
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                return _of_contents([Path(name).name for name in archive.namelist()])
        if path.suffix.lower() in (".csv", ".tsv", ".txt", ".json"):
            with path.open("rb") as stream:
                head = stream.read(_HEAD_BYTES if path.suffix.lower() == ".json" else 20_000).decode(errors="replace")
            return next((kind for kind, sign in _SIGNS.items() if re.search(sign, head, re.IGNORECASE)), None)
    return None


def _of_contents(names: list[str]) -> str | None:
    if "file_parameters.json" in names:
        return "exiobase"
    return "eora" if any(name.startswith("Eora26_") for name in names) else None
