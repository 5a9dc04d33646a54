"""The finished runs of a study in a journal, each under a name for all that it depends on."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from graphsim.analysis.studies.variants import ModelVariants
from graphsim.analysis.sweep.passes import Journal
from graphsim.arrays import Floats, digest
from graphsim.evaluate.evaluator import Strike
from graphsim.findings import Finding
from graphsim.jsonable import jsonable
from graphsim.loaders.scenario import scenario_hashes
from graphsim.settings.scenario import Scenario


class KeptRuns:
    """Without a journal it keeps nothing."""

    def __init__(self, journal: Journal | None, models: ModelVariants) -> None:
        self._journal = journal
        self._models = models
        if journal:
            journal.open({"model": models.base.fingerprint, "sources": models.base.sources})

    def name(self, variant: int, seed: int, scenario: Scenario, strikes: Sequence[Strike]) -> str:
        if not self._journal:
            return ""
        parts = [
            self._models.settings_of(variant).model_dump(mode="json"),
            self._models.hashes,
            seed,
            scenario.model_dump(mode="json"),
            scenario_hashes(scenario),
            [[strike.disruption.model_dump(mode="json"), _rows_digest(strike)] for strike in strikes],
        ]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def get(self, name: str) -> tuple[dict[str, Any], Floats, tuple[Finding, ...]] | None:
        """A run's figures, its losses by step and its findings."""
        if not self._journal or (stored := self._journal.get(name)) is None:
            return None
        figures, losses, findings = json.loads(stored.tobytes())
        return figures, np.array(losses), tuple(Finding(**item | {"rows": tuple(item["rows"])}) for item in findings)

    def put(self, name: str, figures: dict[str, Any], losses: Floats, findings: Sequence[Finding]) -> None:
        if self._journal:
            text = json.dumps([jsonable(figures), losses.tolist(), list(map(asdict, findings))])
            stored: Any = np.frombuffer(text.encode(), np.uint8)
            self._journal.put(name, stored)


def _rows_digest(strike: Strike) -> str:
    return digest(strike.rows) if strike.parts is None else digest(strike.rows, *strike.parts)
