"""What identifies the contents of files."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def file_hashes(files: Iterable[Path]) -> dict[str, str]:
    """By name. Results are sent to others, so the folder is given only where two files share a name."""
    paths = sorted(set(files))
    names = [path.name for path in paths]
    return {path.name if names.count(path.name) == 1 else path.as_posix(): file_hash(path) for path in paths}


def joined_hashes(first: dict[str, str], second: dict[str, str]) -> dict[str, str]:
    """Both, with a mark on a name of the second that stands for another file in the first."""
    return first | {name if first.get(name, code) == code else f"{name} (2)": code for name, code in second.items()}
