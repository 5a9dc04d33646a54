"""Files as results name them. Results are sent to others, so they show none of the machine's folders."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from graphsim.in_memory import InMemory


def model_folder(model: Any) -> Path:
    """Where a model's relative paths start. That of a model in memory is the working folder."""
    if isinstance(model, Mapping | InMemory):
        return Path.cwd()
    path = Path(model)
    return (path if path.is_dir() else path.parent).absolute()


def file_name(path: Path | str, model_folder: Path | None = None) -> str:
    """The way from the model's folder to a file within it, and else the name alone. A relative path stays."""
    text = str(path)
    if model_folder and Path(text).is_absolute() and not (way := way_to(text, model_folder)).startswith(".."):
        text = way
    # A store may come from another system.
    absolute = PurePosixPath(text).is_absolute() or PureWindowsPath(text).is_absolute()
    return PureWindowsPath(text).name if absolute else text


def way_to(path: Path | str, folder: Path) -> str:
    """A path that leads from `folder` to a file that must be found again."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # No way leads to another drive.
        return str(path)


def named_files(*settings: Any) -> list[Path]:
    """Every path in these settings, and each of them that is a path itself."""
    found: list[Path] = []
    for value in settings:
        if isinstance(value, Path) and not isinstance(value, InMemory):
            found.append(value)
        elif hasattr(value, "model_fields_set"):
            found += named_files(*vars(value).values())
        elif isinstance(value, Mapping | list | tuple):
            found += named_files(*(value.values() if isinstance(value, Mapping) else value))
    return found


def with_files_named(settings: Any, rename: Callable[[str], str], **dump: Any) -> Any:
    """Settings as JSON holds them, with each absolute path renamed. `dump` goes to `model_dump`."""
    paths = set(map(str, named_files(settings)))

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: renamed(item) for key, item in value.items()}
        if isinstance(value, list):
            return [renamed(item) for item in value]
        # The values that a study sets by dotted key are plain text.
        named = isinstance(value, str) and Path(value).is_absolute() and (value in paths or os.path.isfile(value))  # noqa: PTH113
        return rename(value) if named else value

    return renamed(settings.model_dump(mode="json", **dump))
