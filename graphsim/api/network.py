"""Line files to a transport network, with no economy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import geopandas as gpd

from graphsim.api.stores import open_network
from graphsim.errors import InputError
from graphsim.findings import Findings, portable
from graphsim.in_memory import InMemory, is_frame, with_frames_as_paths
from graphsim.loaders.geoformats import GEO_SUFFIXES, is_map_file
from graphsim.loaders.lines.layers import read_transport
from graphsim.loaders.model import read_model_settings
from graphsim.loaders.overrides import apply_overrides
from graphsim.network.build import build_network
from graphsim.network.transport import TransportNetwork
from graphsim.portable import model_folder
from graphsim.settings.transport import LayerSettings, TransportSettings
from graphsim.store.folder import is_store


def read_network(
    *files: Path | str | gpd.GeoDataFrame,
    mode: str | Sequence[str] | None = None,
    layer: str | Sequence[str] | None = None,
    crs: str | Sequence[str] | None = None,
    encoding: str | Sequence[str] | None = None,
    columns: Mapping[str, str | bool] | None = None,
    terminals: Path | str | gpd.GeoDataFrame | None = None,
    snap_m: float | None = None,
    split_crossings: bool = False,
    overrides: Mapping[str, object] | None = None,
) -> TransportNetwork:
    """The repaired network of some line files or GeoDataFrames, or of one model file, store or DisruptSC folder.

    Parameters
    ----------
    *files
        The lines, or what names them.
    mode, layer, crs, encoding
        One value for all files, or one for each. The mode is road by default.
    columns
        The file's column for each of ours, such as `speed_kmh`, or False to ignore one.
    terminals
        Points at which modes meet.
    snap_m
        Close gaps of up to so many metres.
    split_crossings
        Join lines that cross, except at bridges and tunnels.
    overrides
        Settings by their dotted key in a model file, such as `transport.rates.road.speed_kmh`.

    Returns
    -------
    TransportNetwork
        Warnings and repairs go to the `graphsim` logger, and stay in its `findings`.

    Examples
    --------
    >>> import graphsim as gs
    >>> set(gs.read_network(gs.demo_folder() / "railways.shp", mode="rail").edges["mode"])
    {'rail'}
    """
    paths = [with_frames_as_paths(file, "layers") if is_frame(file) else Path(file) for file in files]
    collected = Findings()
    per_file = {"mode": mode, "layer": layer, "crs": crs, "encoding": encoding}
    options = {
        "transport.snap_m": snap_m,
        "transport.split_crossings": split_crossings or None,
        "transport.terminals.path": Path(terminals).absolute() if isinstance(terminals, str | PathLike) else terminals,
    }
    changes = {key: value for key, value in options.items() if value is not None} | dict(overrides or {})
    if len(paths) == 1 and (
        (paths[0].is_dir() and not is_map_file(paths[0])) or paths[0].suffix.lower() in (".yaml", ".yml")
    ):
        if given := [name for name, value in {**per_file, "columns": columns}.items() if value]:
            raise InputError(f"`{given[0]}` is for line files. In {paths[0]}, set it under `transport.layers`.")
        settings = None if is_store(paths[0]) else read_model_settings(paths[0], changes).transport
    else:
        settings = _settings_of_files(paths, per_file, columns, changes)
    if settings is None:
        network, _, stored = open_network(paths[0], changes)
        collected.items += stored
    else:
        network = build_network(read_transport(settings, collected), collected)
    if network.edges.empty:
        raise InputError(f"{paths[0]} has no `transport`, and so no network.")
    collected.log()
    return replace(network, findings=portable(collected.items, model_folder(paths[0])))


def _settings_of_files(
    paths: Sequence[Path], per_file: Mapping[str, Any], columns: Mapping[str, Any] | None, changes: Mapping[str, object]
) -> TransportSettings:
    if not paths:
        raise InputError(f"Give at least one file of lines: {', '.join(sorted(GEO_SUFFIXES))} or .osm.pbf.")
    if foreign := [key for key in changes if key.partition(".")[0] != "transport"]:
        raise InputError(f"'{foreign[0]}' is no setting of a network. Their keys start with `transport.`.")
    layers: list[dict[str, Any]] = [{"path": path, "columns": dict(columns or {})} for path in paths]
    for name, given in per_file.items():
        values = list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
        if len(values) not in (0, 1, len(paths)):
            raise InputError(
                f"Give `{name}` once, or once for each of the {len(paths)} files, not {len(values)} times."
            )
        for layer, value in zip(layers, values * len(paths), strict=False):
            layer[name] = value
    labels = [
        LayerSettings(**{key: layer[key] for key in ("path", "layer", "mode") if key in layer}).label
        for layer in layers
    ]
    for at, (layer, label) in enumerate(zip(layers, labels, strict=True)):
        if labels.count(label) > 1 and isinstance(layer["path"], InMemory):
            layer["name"] = f"{label}_{labels[: at + 1].count(label)}"
        elif labels.count(label) > 1:
            # Such as north/roads.shp and south/roads.shp, or the layers called edges in two GeoPackages.
            path = layer["path"].absolute()
            layer["name"] = f"{path.stem if layer.get('layer') else path.parent.name}_{label}"
    return TransportSettings.parse(apply_overrides({"transport": {"layers": layers}}, changes)["transport"])
