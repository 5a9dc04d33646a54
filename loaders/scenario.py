"""Scenario files."""

from collections.abc import Mapping
from pathlib import Path

from graphsim.findings import Findings, refusal
from graphsim.loaders.disruptsc.parameters import is_parameter_file, translate_parameters
from graphsim.loaders.geoparts import source_files
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.overrides import apply_overrides, split_overrides
from graphsim.loaders.yaml_files import read_keys, refuse_lost_values
from graphsim.settings.disruptions import Selector
from graphsim.settings.scenario import Scenario


def read_scenario(
    path: Mapping[str, object] | Path | str | None,
    overrides: Mapping[str, object] | None = None,
    findings: Findings | None = None,
) -> tuple[Scenario, dict[str, object]]:
    """The scenario, and the overrides of the model: those of a DisruptSC parameter file, then those in `overrides`."""
    of_model, of_scenario = split_overrides(overrides or {})
    if path is None or isinstance(path, Mapping):
        values = apply_overrides(path or {}, of_scenario)
        return Scenario.parse(values, file="scenario" if path else "--set", folder=Path.cwd()), of_model
    path = Path(path)
    values = read_keys(path, "a scenario")
    findings = Findings() if findings is None else findings
    if not values and not of_scenario:
        raise refusal("The scenario is empty.", file=path, remedy="Save it first, or leave it out to disrupt nothing.")
    if is_parameter_file(values):
        values, implied = translate_parameters(values, path, findings)
        of_model = implied | of_model
    else:
        refuse_lost_values(path)
    return Scenario.parse(apply_overrides(values, of_scenario), file=path, folder=path.parent.absolute()), of_model


def scenario_hashes(scenario: Scenario, *selectors: Selector) -> dict[str, str]:
    """Those of the files that they name. One that is missing is left to its reader to report."""
    selectors += (*scenario.disruptions, *scenario.shocks, *scenario.protected, *scenario.protected_firms)
    named = [selector.within.path for selector in selectors if selector.within]
    tables = (*scenario.shocks, scenario.behaviour.input_criticality, scenario.behaviour.holder_stock_days)
    named += [table.path for table in tables if table and not isinstance(table, dict)]
    named += [scenario.facilities] if isinstance(scenario.facilities, Path) else []
    return file_hashes(file for path in named if path.is_file() for file in source_files(path))
