"""Refusing a path at which there is nothing to read."""

from pathlib import Path

from graphsim.errors import suggest
from graphsim.findings import refusal


def require_file(path: Path, *, or_folder: bool = False) -> None:
    if path.is_dir() and not or_folder:
        raise refusal("This is a folder, not a file.", file=path, remedy="Check the path.")
    if not path.exists():
        near = suggest(path.name, [entry.name for entry in path.parent.glob("*")])
        raise refusal(f"There is no such file{' or folder' * or_folder}.", file=path, remedy="Check the path." + near)
