"""What identifies the contents of files."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from graphsim.in_memory import InMemory


def file_hash(path: Path) -> str:
    if isinstance(path, InMemory):
        return path.sha256
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def file_hashes(files: Iterable[Path]) -> dict[str, str]:
    """By name. Results are sent to others, so files of one name get only the folders that tell them apart."""
    paths, hashes = sorted({path.absolute() for path in files}), {}
    for path in paths:
        shared = os.path.commonpath([other.parent for other in paths if other.name == path.name])
        hashes[path.relative_to(shared).as_posix()] = file_hash(path)
    return hashes


def joined_hashes(first: dict[str, str], second: dict[str, str]) -> dict[str, str]:
    """Both, with a mark on a name of the second that stands for another file in the first."""
    return first | {name if first.get(name, code) == code else f"{name} (2)": code for name, code in second.items()}
