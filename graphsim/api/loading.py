"""From a path to a model."""

import shutil
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.resources import files
from os import PathLike
from pathlib import Path

from graphsim.api.model import Model
from graphsim.api.network import read_network
from graphsim.api.stores import open_network, open_store
from graphsim.errors import InputError, listing
from graphsim.export.folder import Destination
from graphsim.findings import Findings, log_findings, portable
from graphsim.loaders.geoformats import is_map_file
from graphsim.loaders.model import ModelLike, load_inputs, read_model_settings
from graphsim.loaders.overrides import apply_overrides
from graphsim.loaders.scenario import read_scenario
from graphsim.model.build import build_model
from graphsim.network.transport import TransportNetwork
from graphsim.portable import model_folder, named_files
from graphsim.settings.routing import RoutingSettings
from graphsim.settings.scenario import Scenario
from graphsim.store.folder import is_store


def demo_folder() -> Path:
    """The bundled model of the United States, with `model.yaml` and `scenario.yaml`.

    Returns
    -------
    Path
        Its folder, which `load` takes.

    Examples
    --------
    >>> import graphsim as gs
    >>> (gs.demo_folder() / "scenario.yaml").exists()
    True
    """
    return Path(str(files("graphsim.data"))) / "demo"


def copy_demo(folder: Path) -> list[str]:
    """Copy the demo's files for a user to edit. They are theirs then, so nothing is ever replaced."""
    names = sorted(path.name for path in demo_folder().iterdir())
    if taken := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {listing(taken)}. Choose another folder.")
    with Destination(folder, None).writing() as staging:
        for name in names:
            shutil.copyfile(demo_folder() / name, staging / name)
    return names


def load(path: ModelLike, overrides: Mapping[str, object] | None = None) -> Model:
    """Build a model, or open a store. Warnings and repairs go to the `graphsim` logger, and stay in `model.findings`.

    Parameters
    ----------
    path
        A `model.yaml`, its folder, a folder in DisruptSC's layout, or a store. Or a dict with the keys of
        `model.yaml`, in which a DataFrame or GeoDataFrame may stand wherever a path does.
    overrides
        Settings by dotted key, as in `{"seed": 3, "economy.suppliers_per_input": 2}`.

    Examples
    --------
    >>> import graphsim as gs
    >>> import pandas as pd
    >>> firms = pd.DataFrame({"id": ["mill", "bakery"], "sector": ["flour", "bread"], "output": [40, 100]})
    >>> sales = pd.DataFrame({"supplier": ["mill"], "buyer": ["bakery"], "value": [40]})
    >>> gs.load({"economy": {"firms": firms, "transactions": sales}}).suppliers.firms["output"].tolist()
    [100.0, 40.0]
    """
    if not isinstance(path, Mapping | str | PathLike):
        raise InputError(f"Give a model's file, or a dict with its keys, not {type(path).__name__}.")
    if not isinstance(path, Mapping) and is_store(Path(path)):
        model = Model(*open_store(Path(path), overrides or {}))
        log_findings(model.findings)
        return model
    started, findings = time.perf_counter(), Findings()
    built = build_model(load_inputs(path, overrides, findings), findings)
    findings.log()
    folder, seconds = model_folder(path), time.perf_counter() - started
    return Model(replace(built, build_seconds=seconds, folder=folder, findings=portable(built.findings, folder)))


def files_of(paths: Iterable[Path], overrides: Mapping[str, object]) -> list[Path]:
    """The files that `read_network` reads: these, or those that a model file names."""
    models = [path for path in paths if path.suffix.lower() in (".yaml", ".yml") or (path / "model.yaml").is_file()]
    return named_files(*paths, *(read_model_settings(path, overrides) for path in models))


def load_network(
    path: Path, overrides: Mapping[str, object], mode: str | None, crs: str | None
) -> tuple[TransportNetwork, RoutingSettings]:
    """The network of a model or of a file of lines, without building an economy."""
    of_routing = {key: value for key, value in overrides.items() if key.partition(".")[0] == "routing"}
    if is_map_file(path):
        routing = RoutingSettings.parse(apply_overrides({"routing": {}}, of_routing)["routing"], file="--set routing")
    elif is_store(path):
        stored = {"routing": open_network(path, {})[1].routing.model_dump()}
        routing = RoutingSettings.parse(apply_overrides(stored, of_routing)["routing"], file="--set routing")
    else:
        routing = read_model_settings(path, overrides).routing
    others = {key: value for key, value in overrides.items() if key not in of_routing}
    return read_network(path, mode=mode, crs=crs, overrides=others), routing


def load_case(
    model: ModelLike, scenario: str | PathLike[str] | None, overrides: Mapping[str, object] | None = None
) -> tuple[Model, Scenario]:
    """A model and a scenario as the command line reads them.

    Parameters
    ----------
    model
        As for `load`.
    scenario
        A scenario file or a DisruptSC parameter file, or None.
    overrides
        Settings of both, by dotted key.

    Returns
    -------
    tuple of Model and Scenario
        What a parameter file says of the model is applied to it.

    Examples
    --------
    >>> import graphsim as gs
    >>> model, scenario = gs.load_case(gs.demo_folder(), None, {"economy.places.merge_to": 6, "steps": 12})
    >>> len(model.suppliers.households), scenario.steps
    (6, 12)
    """
    findings = Findings()
    settings, of_model = read_scenario(None if scenario is None else Path(scenario), overrides, findings)
    findings.log()
    loaded = load(model, of_model)
    met = portable(findings.items, loaded._built.folder)
    return Model(replace(loaded._built, findings=(*loaded.findings, *met)), loaded._store), settings
