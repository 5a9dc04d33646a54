"""Runs and rankings that are kept in a store under a name."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from graphsim.store.folder import Part
from graphsim.store.model_tables import read_table, write_table


@dataclass(frozen=True)
class SavedResult:
    kind: Literal["run", "ranking"]
    summary: dict[str, Any]
    provenance: dict[str, Any]
    """As in `run.json`."""
    outcomes: pd.DataFrame
    """The `label` and `id` of a node in the graph database, and its figures."""


def write_result(result: SavedResult, folder: Path) -> None:
    write_table(result.outcomes, folder / "outcomes.parquet")
    facts = {"kind": result.kind, "summary": result.summary, "provenance": result.provenance}
    (folder / "result.json").write_text(json.dumps(facts, indent=2) + "\n", encoding="utf-8")


def read_result(store: Path, part: Part) -> SavedResult:
    facts = json.loads(part.read(store, "result.json"))
    return SavedResult(facts["kind"], facts["summary"], facts["provenance"], read_table(store, part, "outcomes"))
