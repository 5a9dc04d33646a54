"""Scenario files."""

from collections.abc import Mapping
from pathlib import Path

from graphsim.findings import Findings
from graphsim.loaders.disruptsc.parameters import is_parameter_file, translate_parameters
from graphsim.loaders.overrides import apply_overrides, split_overrides
from graphsim.loaders.yaml_files import read_keys
from graphsim.settings.scenario import Scenario


def read_scenario(
    path: Path | str | None, overrides: Mapping[str, object] | None = None, findings: Findings | None = None
) -> tuple[Scenario, dict[str, object]]:
    """The scenario, and the overrides of the model: those of a DisruptSC parameter file, then those in `overrides`."""
    of_model, of_scenario = split_overrides(overrides or {})
    if path is None:
        return Scenario.parse(apply_overrides({}, of_scenario), file="--set", folder=Path.cwd()), of_model
    path = Path(path)
    values = read_keys(path, "a scenario")
    if is_parameter_file(values):
        values, implied = translate_parameters(values, path, Findings() if findings is None else findings)
        of_model = implied | of_model
    return Scenario.parse(apply_overrides(values, of_scenario), file=path, folder=path.parent.absolute()), of_model
