"""The searches for the worst sets and for the best works."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from graphsim.analysis.protect.robustness import repeated_protection
from graphsim.analysis.protect.study import ProtectionTables, study_protection
from graphsim.analysis.studies.batch import Parallelism
from graphsim.analysis.worst.study import WorstTables, study_worst
from graphsim.api.studies import logged, parsed
from graphsim.api.study_results import ProtectionResult
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.in_memory import is_frame
from graphsim.model.built import BuiltModel
from graphsim.settings.ensemble import Ensemble
from graphsim.settings.hazard import Hazard
from graphsim.settings.protection import Protection
from graphsim.settings.scenario import Scenario
from graphsim.settings.sweep import Sweep
from graphsim.settings.worst import WorstSearch

CandidatesLike: TypeAlias = Mapping[str, Any] | Iterable[Mapping[str, Any]] | pd.DataFrame | str | PathLike[str]


def find_worst(
    built: BuiltModel, scenario: Scenario, sweep: Sweep, search: WorstSearch, parallelism: Parallelism
) -> WorstTables:
    return logged(WorstTables, lambda findings: study_worst(built, scenario, sweep, search, findings, parallelism))


def as_protection(
    given: CandidatesLike | None, options: Mapping[str, object], overrides: Mapping[str, object] | None = None
) -> Protection:
    """From a file of works, its keys, a list of works or a table. The `options` that are not None go before those."""
    if is_frame(given) or (isinstance(given, str | PathLike) and Path(given).suffix.lower() not in (".yaml", ".yml")):
        given = {"candidates": given}
    elif isinstance(given, list | tuple) or (isinstance(given, Mapping) and {"name", "where"} & given.keys()):
        if not given:
            raise InputError("The list of candidates is empty. Leave it out to choose among all exposed sections.")
        given = {"works": given}
    stated = {key: value for key, value in options.items() if value is not None}
    if stated.keys() & {"depth", "return_period"}:
        stated = {"depth": None, "return_period": None} | stated
    return parsed(Protection, {} if given is None else given, "works", {**(overrides or {}), **stated})


def choose_works(
    built: BuiltModel,
    hazard: Hazard,
    protection: Protection,
    scenario: Scenario,
    ensemble: Ensemble,
    parallelism: Parallelism,
) -> ProtectionResult:
    def study(findings: Findings) -> ProtectionTables:
        if ensemble.vary or ensemble.assumptions or (ensemble.own_draws or 1) > 1:
            return repeated_protection(built, hazard, protection, scenario, ensemble, findings, parallelism)
        return study_protection(built, hazard, protection, scenario, findings, parallelism)[0]

    return logged(ProtectionResult, study)
