"""What `graphsim hazard` lays its maps over: a model, or a network with no economy."""

from collections.abc import Mapping
from pathlib import Path

from graphsim.api.loading import load_case
from graphsim.api.network import read_network
from graphsim.errors import InputError
from graphsim.loaders.geoformats import is_map_file
from graphsim.loaders.model import read_model_settings
from graphsim.loaders.overrides import split_overrides
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.settings.scenario import Scenario
from graphsim.store.folder import is_store


def _is_network_alone(path: Path, overrides: Mapping[str, object]) -> bool:
    if is_map_file(path):
        return True
    return not is_store(path) and read_model_settings(path, split_overrides(overrides)[0]).economy is None


def load_subject(
    path: Path, scenario: Path | None, overrides: Mapping[str, object], mode: str | None, crs: str | None
) -> tuple[BuiltModel | TransportNetwork, Scenario]:
    if not _is_network_alone(path, overrides):
        if mode or crs:
            raise InputError(f"--mode and --crs are for a file of lines. In {path}, set them under `transport.layers`.")
        model, case = load_case(path, scenario, overrides)
        return model._built, case
    if scenario:
        raise InputError(f"{path} has no economy, so a scenario has no effect. Leave out {scenario}.")
    return read_network(path, mode=mode, crs=crs, overrides=overrides), Scenario.parse({})
