"""A first model from the files that a user has."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from graphsim.api.validate import Validation, validate
from graphsim.errors import InputError, listing
from graphsim.export.folder import Destination
from graphsim.loaders.survey.draft import MODEL_FILE, Draft, draft_model


@dataclass(frozen=True)
class NewModel:
    draft: Draft
    check: Validation | None
    """None if too much is missing to build anything."""
    next_command: tuple[str, ...]


def _refuse_to_replace(folder: Path, names: Sequence[str]) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {listing(taken)}. Choose another folder.")


def new_model(folder: Path, files: Sequence[Path]) -> NewModel:
    """Write a model file that names these files where they are, and check it. Nothing is ever replaced."""
    _refuse_to_replace(folder, [MODEL_FILE])
    draft = draft_model(folder, files)
    _refuse_to_replace(folder, list(draft.files))
    with Destination(folder, None).writing() as staging:
        for name, text in draft.files.items():
            (staging / name).write_text(text, encoding="utf-8")
    model = str(folder / MODEL_FILE)
    check = validate(model) if draft.has_lines or draft.has_economy else None
    if not (check and check.valid and draft.has_lines):
        return NewModel(draft, check, ("validate", model))
    command, out = ("criticality", "ranking") if draft.has_economy else ("network", "network")
    return NewModel(draft, check, (command, model, "--out", str(folder / out)))
