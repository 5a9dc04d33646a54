"""The transport settings that a folder in DisruptSC's layout stands for."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from graphsim.errors import listing
from graphsim.findings import refusal
from graphsim.loaders.columns import find_column, near_miss
from graphsim.loaders.geoformats import column_names, layer_names
from graphsim.loaders.paths import require_file

LAYER_MODES = {
    "roads": "road",
    "railways": "rail",
    "waterways": "waterway",
    "maritime": "sea",
    "pipelines": "pipeline",
    "airways": "air",
    "multimodal": "transfer",
}
TRANSPORT_FILES = ("transport_folder", "transport", "multimodal", *(f"{name}_edges" for name in LAYER_MODES))
"""The keys under `filepaths` that name lines."""


def _sources(folder: Path, paths: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Where each layer is. Version 2's GeoPackages take the place of version 1's files."""
    for key in sorted(paths.keys() & set(TRANSPORT_FILES)):
        require_file(folder / paths[key], or_folder=key == "transport_folder")
    transport = folder / paths.get("transport_folder", "Transport")
    package = folder / paths.get("transport", transport / "transport.gpkg")
    transfers = folder / paths.get("multimodal", transport / "multimodal.gpkg")
    if package.is_file():
        stored = layer_names(package)
        sources = {
            name.lower(): {"path": str(package), "layer": name} for name in stored if name.lower() in LAYER_MODES
        }
        for mode in sorted(LAYER_MODES.keys() - sources.keys()):
            if near := near_miss(mode, stored):
                remedy = f"Did you mean '{mode}'? Rename it to that, or to a name unlike any mode."
                raise refusal(f"The layer '{near}' is not named after a mode.", file=package, remedy=remedy)
    else:
        files = {name: transport / f"{name}_edges.geojson" for name in LAYER_MODES}
        sources = {name: {"path": str(file)} for name, file in files.items() if file.is_file()}
    if (package.is_file() or "multimodal" in paths) and transfers.is_file():
        named = [name for name in layer_names(transfers) if name.lower() == "multimodal"]
        sources["multimodal"] = {"path": str(transfers)} | ({"layer": named[0]} if named else {})
    return sources | {
        name: {"path": str(folder / paths[key])} for name in LAYER_MODES if (key := f"{name}_edges") in paths
    }


def folder_transport(
    folder: Path, modes: Iterable[str] | None = None, paths: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The `transport` section, with absolute paths. `modes` keeps only those layers, under DisruptSC's names."""
    transport = Path(folder).absolute() / "Transport"
    sources = _sources(transport.parent, paths or {})
    present = [name for name in LAYER_MODES if name in sources and name != "multimodal"]
    if not present:
        remedy = f"Add roads_edges.geojson, or transport.gpkg with layers named after modes: {listing(LAYER_MODES, 7)}."
        raise refusal("It holds no lines.", file=transport, remedy=remedy)
    listed = present if modes is None else list(modes)
    wanted = [name for name in listed if name in present]
    if (unknown := [name for name in listed if name not in LAYER_MODES]) or not wanted:
        problem = f"Unknown transport mode '{unknown[0]}'." if unknown else "No mode that is listed has a layer."
        raise refusal(problem, file=transport, remedy=f"Choose among: {listing(present)}.")
    layers = []
    for name, mode in LAYER_MODES.items():
        if name in wanted or (name == "multimodal" and name in sources and len(wanted) > 1):
            path = Path(sources[name]["path"])
            km = find_column(column_names(path, sources[name].get("layer")), "km", file=path, required=False)
            columns = {"km": km, "oneway": False, "mode": False}
            layers.append({**sources[name], "name": name, "mode": mode, "columns": columns})
    return {"conventions": "disruptsc", "layers": layers}
