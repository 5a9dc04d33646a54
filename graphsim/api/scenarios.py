"""The ways in which a script can give a scenario."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from graphsim.errors import InputError, listing
from graphsim.findings import Findings
from graphsim.loaders.scenario import read_scenario
from graphsim.settings.scenario import Scenario

ScenarioLike = Scenario | Mapping[str, Any] | str | PathLike[str] | None


def as_scenario(scenario: ScenarioLike) -> Scenario:
    """A scenario as it is, from its keys, or from a file."""
    if scenario is None or isinstance(scenario, Mapping):
        return Scenario.parse(dict(scenario or {}), file="scenario")
    if isinstance(scenario, str | PathLike):
        return load_scenario(scenario)
    if not isinstance(scenario, Scenario):
        raise InputError(f"Give a Scenario, its keys or its file, not {type(scenario).__name__}.")
    return scenario


def load_scenario(path: str | PathLike[str], overrides: Mapping[str, object] | None = None) -> Scenario:
    """Read a scenario file.

    Parameters
    ----------
    path
        A YAML file.
    overrides
        Settings by dotted key, as in `{"steps": 12}`.

    Examples
    --------
    >>> import graphsim as gs
    >>> gs.load_scenario(gs.demo_folder() / "scenario.yaml", {"steps": 12}).steps
    12
    """
    findings = Findings()
    scenario, of_model = read_scenario(Path(path), overrides, findings)
    if "seed" in (overrides or {}):  # With no model at hand, it is that of the random disruptions.
        scenario = scenario.model_copy(update={"seed": of_model.pop("seed")})
    if of_model:
        raise InputError(
            f"{path} also sets {listing(of_model)}, which belong to the model. "
            "Read both together: model, scenario = graphsim.load_case(model_path, scenario_path)."
        )
    findings.log()
    return scenario
