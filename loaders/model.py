"""A model's files, read and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from graphsim.errors import InputError, listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.disruptsc.folder import folder_settings, is_disruptsc_folder
from graphsim.loaders.disruptsc.transport import LAYER_MODES
from graphsim.loaders.freight import read_freight_economy
from graphsim.loaders.gateways import read_gateways
from graphsim.loaders.geoparts import source_files
from graphsim.loaders.inputs import EconomyInputs
from graphsim.loaders.lines.inputs import TransportInputs
from graphsim.loaders.lines.layers import read_transport
from graphsim.loaders.money import with_money_checked
from graphsim.loaders.overrides import FILE_PATHS, TRANSPORT_MODES, apply_overrides
from graphsim.loaders.paths import require_file
from graphsim.loaders.table_economy import read_table_economy
from graphsim.loaders.transactions import read_observed_economy
from graphsim.loaders.yaml_files import read_keys, refuse_lost_values
from graphsim.settings.economy import EconomySettings
from graphsim.settings.model import ModelSettings

ModelLike = Mapping[str, Any] | str | PathLike[str]


@dataclass(frozen=True)
class ModelInputs:
    """All that a model is built from."""

    settings: ModelSettings
    transport: TransportInputs
    economy: EconomyInputs | None
    """None for a model with only a network."""
    files: tuple[Path, ...]
    """Every file that was read."""


def _settings_file(path: Path, overrides: Mapping[str, object]) -> Path | None:
    """The model file that `path` stands for, or None for a folder in DisruptSC's layout."""
    require_file(path, or_folder=True)
    if not path.is_dir():
        return path
    for name in "model.yaml", "model.yml":
        if (path / name).is_file():
            return path / name
    if not is_disruptsc_folder(path) and not overrides.get(FILE_PATHS):
        remedy = "Give a model.yaml, or a folder in DisruptSC's layout. `graphsim init` writes a first one."
        raise refusal("This folder has no model.yaml and no folder Transport.", file=path, remedy=remedy)
    return None


def read_model_settings(model: ModelLike, overrides: Mapping[str, object] | None = None) -> ModelSettings:
    """The settings of a dict, of a model.yaml, of a folder that holds one, or of a folder in DisruptSC's layout."""
    overrides = dict(overrides or {})
    if isinstance(model, Mapping):
        return ModelSettings.parse(apply_overrides(model, overrides), file="model", folder=Path.cwd())
    path = Path(model)
    modes = overrides.pop(TRANSPORT_MODES, None)
    modes = [modes] if isinstance(modes, str) else modes
    if not isinstance(modes, list | tuple | None):
        raise InputError(f"{TRANSPORT_MODES} must be a list, such as [roads, maritime].")
    file = _settings_file(path, overrides)
    paths = overrides.pop(FILE_PATHS, None) or {}
    if not isinstance(paths, Mapping) or (paths and file):
        message = f"{FILE_PATHS} names the files of a folder in DisruptSC's layout, as in {{mrio: Economic/2020.csv}}."
        raise refusal(message, file=file or path, remedy="A model.yaml names its own files.")
    if file:
        values = read_keys(file, "a model file")
        refuse_lost_values(file)
    else:
        values = folder_settings(path.absolute(), modes and list(map(str, modes)), paths)
    settings = ModelSettings.parse(
        apply_overrides(values, overrides), file=file or path, folder=(file.parent if file else path).absolute()
    )
    if file and modes is not None:
        _refuse_unlisted_modes(settings, modes, file)
    return settings


def _refuse_unlisted_modes(settings: ModelSettings, modes: Sequence[object], file: Path) -> None:
    """A model file lists its own layers, so the list may only repeat them."""
    listed = {"transfer", *(LAYER_MODES.get(str(mode), mode) for mode in modes)}
    if others := [layer.label for layer in settings.transport.layers if layer.mode not in listed]:
        raise refusal(
            f"{TRANSPORT_MODES} leaves out {listing(others)}, but it chooses layers only in DisruptSC's layout.",
            file=file,
            remedy=f"Take them out of `transport.layers`, or leave out {TRANSPORT_MODES}.",
        )


def _in_unit_of(economy: EconomyInputs, settings: EconomySettings) -> EconomySettings:
    return settings.model_copy(update={"money_unit": economy.money_unit}) if economy.money_unit else settings


def read_economy(settings: EconomySettings, findings: Findings, located: bool = True) -> EconomyInputs:
    """The economy, whichever way it is described. Unless it is `located` on a network, it needs no geography."""
    if settings.io_table:
        economy = read_table_economy(settings, settings.io_table, findings, located)
    elif settings.transactions:
        economy = read_observed_economy(settings, settings.transactions, findings, located)
    else:
        economy = read_freight_economy(settings, findings)
    economy = with_money_checked(economy, _in_unit_of(economy, settings), findings, located)
    if settings.gateways:
        economy = replace(economy, gateways=read_gateways(settings.gateways, economy, findings))
    return economy


def inputs_from_settings(settings: ModelSettings, findings: Findings) -> ModelInputs:
    """Warnings, repairs and errors go to `findings`. The errors are raised too, all in one."""
    transport = findings.attempt(read_transport, settings.transport, findings)
    economy = findings.attempt(read_economy, settings.economy, findings, settings.located) if settings.economy else None
    findings.raise_errors()
    assert transport
    if economy and settings.economy and economy.money_unit:
        settings = settings.model_copy(update={"economy": _in_unit_of(economy, settings.economy)})
    tables = [table.path for table in settings.economy.tables] if settings.economy else []
    if source := settings.economy and settings.economy.io_table:
        tables += [table.path for table in (source.supply, source.concordance) if table]
    files = [*transport.files, *(file for table in tables for file in source_files(table))]
    return ModelInputs(settings, transport, economy, tuple(dict.fromkeys(files)))


def load_inputs(
    model: ModelLike, overrides: Mapping[str, object] | None = None, findings: Findings | None = None
) -> ModelInputs:
    """Read a model's settings, with `overrides` by dotted key, and then all of its files."""
    findings = Findings() if findings is None else findings
    inputs = inputs_from_settings(read_model_settings(model, overrides), findings)
    file = None if isinstance(model, Mapping) else _settings_file(Path(model), overrides or {})
    return replace(inputs, files=(file.absolute(), *inputs.files)) if file else inputs
