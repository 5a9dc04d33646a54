"""Studies of many runs, from the ways in which a script or the command line can describe them."""

import logging
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from graphsim.analysis.studies.batch import Parallelism
from graphsim.analysis.studies.comparison import study_comparison
from graphsim.analysis.studies.ensemble import study_ensemble
from graphsim.analysis.studies.hazard import study_hazard
from graphsim.analysis.studies.tables import Study
from graphsim.analysis.studies.uncertainty import repeated_comparison, repeated_hazard
from graphsim.api.study_results import ComparisonResult, EnsembleResult, HazardResult
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.in_memory import is_frame
from graphsim.loaders.overrides import apply_overrides
from graphsim.loaders.yaml_files import read_keys, refuse_lost_values
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.settings.base import Settings
from graphsim.settings.ensemble import Ensemble
from graphsim.settings.hazard import Hazard
from graphsim.settings.interventions import Comparison
from graphsim.settings.scenario import Scenario
from graphsim.settings.sweep import Sweep

HazardLike = Mapping[str, Any] | str | PathLike[str]
InterventionsLike = Mapping[str, Any] | Iterable[Mapping[str, Any]] | str | PathLike[str]
Grid = Mapping[str, Iterable[object]]
AssumptionsLike = bool | Mapping[str, Any]
_Settings = TypeVar("_Settings", bound=Settings)
_Result = TypeVar("_Result", bound=Study)


def parsed(kind: type[_Settings], given: object, what: str, overrides: Mapping[str, object] | None) -> _Settings:
    if isinstance(given, str | PathLike):
        path = Path(given)
        values = apply_overrides(read_keys(path, f"a file of {what}"), overrides or {})
        refuse_lost_values(path)
        return kind.parse(values, file=path, folder=path.parent.absolute())
    if not isinstance(given, Mapping):
        raise InputError(f"Give the {what} as keys or as a file, not {type(given).__name__}.")
    return kind.parse(apply_overrides(given, overrides or {}), file=what, folder=Path.cwd())


def as_hazard(given: HazardLike, overrides: Mapping[str, object] | None = None) -> Hazard:
    """A hazard from its keys, from its file, or from one map."""
    if is_frame(given) or (isinstance(given, str | PathLike) and Path(given).suffix.lower() not in (".yaml", ".yml")):
        given = {"maps": [{"path": given}]}
    return parsed(Hazard, given, "hazard settings", overrides)


def as_comparison(given: InterventionsLike, overrides: Mapping[str, object] | None = None) -> Comparison:
    """A comparison from its keys, from its file, or from one or several interventions."""
    if isinstance(given, list | tuple) or (isinstance(given, Mapping) and "name" in given):
        given = {"interventions": given}
    return parsed(Comparison, given, "interventions", overrides)


def logged(kind: type[_Result], study: Callable[[Findings], Study]) -> _Result:
    findings = Findings()
    tables = study(findings)
    findings.log()
    for failure in findings.errors:
        logging.getLogger("graphsim").error("error: %s", failure)
    return kind(**vars(tables))


def assess_hazard(
    subject: BuiltModel | TransportNetwork,
    hazard: Hazard,
    scenario: Scenario,
    exposure_only: bool,
    ensemble: Ensemble,
    parallelism: Parallelism,
) -> HazardResult:
    if ensemble.vary or ensemble.assumptions:
        return logged(
            HazardResult,
            lambda findings: repeated_hazard(subject, hazard, scenario, ensemble, findings, exposure_only, parallelism),
        )
    draws = ensemble.own_draws
    return logged(
        HazardResult,
        lambda findings: study_hazard(subject, hazard, scenario, findings, exposure_only, draws, parallelism),
    )


def exposure(network: TransportNetwork, hazard: HazardLike) -> HazardResult:
    """What a hazard's maps expose of a network from `read_network`, which needs no economy.

    Parameters
    ----------
    network
        From `read_network`, or a model's `transport`.
    hazard
        A hazard file, its keys, or one map.

    Returns
    -------
    HazardResult
        For losses, and for firms, use `Model.hazard`.

    Examples
    --------
    >>> import graphsim as gs
    >>> railways = gs.read_network(gs.demo_folder() / "railways.shp", mode="rail")
    >>> flood = {"path": gs.demo_folder() / "flood.geojson", "column": "depth_m", "return_period": "return_period"}
    >>> bool(gs.exposure(railways, {"maps": flood}).events["exposed_km"].is_monotonic_increasing)
    True
    """
    if not isinstance(network, TransportNetwork):
        raise InputError(f"Give a network, from read_network or a model's `transport`, not {type(network).__name__}.")
    return assess_hazard(network, as_hazard(hazard), Scenario.parse({}), True, Ensemble.parse({}), Parallelism())


def compare_interventions(
    built: BuiltModel,
    comparison: Comparison,
    scenario: Scenario,
    hazard: Hazard | None,
    ensemble: Ensemble,
    parallelism: Parallelism,
) -> ComparisonResult:
    if ensemble.vary or ensemble.assumptions:
        return logged(
            ComparisonResult,
            lambda findings: repeated_comparison(built, comparison, scenario, hazard, ensemble, findings, parallelism),
        )
    draws = ensemble.own_draws
    return logged(
        ComparisonResult,
        lambda findings: study_comparison(built, comparison, scenario, findings, hazard, draws, parallelism),
    )


def as_ensemble(draws: int | None, shocks: int, vary: Grid | None, assumptions: AssumptionsLike = False) -> Ensemble:
    given = {"shocks": shocks, "vary": vary or {}, "assumptions": assumptions}
    return Ensemble.parse(given | ({} if draws is None else {"draws": draws}))


def run_ensemble(
    built: BuiltModel, scenario: Scenario, ensemble: Ensemble, sweep: Sweep | None, parallelism: Parallelism
) -> EnsembleResult:
    return logged(
        EnsembleResult, lambda findings: study_ensemble(built, scenario, ensemble, sweep, findings, parallelism)
    )
