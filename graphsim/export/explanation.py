"""Reading the explanation that a run left in its folder."""

import json
from pathlib import Path
from typing import Any

from graphsim.analysis.explain.explainer import EXPLANATION_FORMAT
from graphsim.errors import InputError


def read_explanation(folder: Path) -> dict[str, Any]:
    path = folder if folder.suffix == ".json" and folder.is_file() else folder / "explanation.json"
    if not path.is_file():
        raise InputError(f"{folder} holds no explanation.json. Give the folder that a finished `graphsim run` wrote.")
    try:
        explanation: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        later = explanation["format"] > EXPLANATION_FORMAT
        whole = later or (
            {"total_loss", "unit"} <= explanation.keys()
            and all({"loss", "share", "title", "story"} <= chain.keys() for chain in explanation["chains"])
            and all({"loss", "share", "label"} <= cause.keys() for cause in explanation["causes"])
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        later = whole = False
    if later:
        raise InputError(f"{path} was written by a later version of graphsim. Upgrade graphsim to read it.")
    if not whole:
        raise InputError(f"{path} is damaged, or is not an explanation. Run the simulation again.")
    return explanation
