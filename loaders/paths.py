"""Refusing a path at which there is nothing to read."""

from pathlib import Path

from graphsim.errors import suggest
from graphsim.findings import refusal
from graphsim.in_memory import InMemory, was_in_memory


def require_file(path: Path, *, or_folder: bool = False) -> None:
    if isinstance(path, InMemory):
        return
    if was_in_memory(path):
        remedy = "Give it again, in the script that made it, or save it to a file and name that."
        raise refusal("This table was given in memory, and is no longer there.", file=path.name, remedy=remedy)
    if path.is_dir() and not or_folder:
        raise refusal("This is a folder, not a file.", file=path, remedy="Check the path.")
    if not path.exists():
        near = suggest(path.name, [entry.name for entry in path.parent.glob("*")])
        raise refusal(f"There is no such file{' or folder' * or_folder}.", file=path, remedy="Check the path." + near)
