"""The transport settings that a folder in DisruptSC's layout stands for."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from graphsim.errors import listing, suggest
from graphsim.findings import refusal
from graphsim.loaders.columns import find_column
from graphsim.loaders.geoformats import column_names, layer_names

LAYER_MODES = {
    "roads": "road",
    "railways": "rail",
    "waterways": "waterway",
    "maritime": "sea",
    "pipelines": "pipeline",
    "airways": "air",
    "multimodal": "transfer",
}


def _sources(transport: Path) -> dict[str, dict[str, str]]:
    """Where each layer is. Version 2's GeoPackages take the place of version 1's files."""
    package, transfers = transport / "transport.gpkg", transport / "multimodal.gpkg"
    if package.is_file():
        stored = layer_names(package)
        if unknown := [name for name in stored if name.lower() not in LAYER_MODES]:
            remedy = f"Call each layer one of: {listing(LAYER_MODES)}.{suggest(unknown[0], LAYER_MODES)}"
            raise refusal(f"The layer '{unknown[0]}' is not named after a mode.", file=package, remedy=remedy)
        sources = {name.lower(): {"path": str(package), "layer": name} for name in stored}
    else:
        files = {name: transport / f"{name}_edges.geojson" for name in LAYER_MODES}
        sources = {name: {"path": str(file)} for name, file in files.items() if file.is_file()}
    if package.is_file() and transfers.is_file():
        named = [name for name in layer_names(transfers) if name.lower() == "multimodal"]
        sources["multimodal"] = {"path": str(transfers)} | ({"layer": named[0]} if named else {})
    return sources


def folder_transport(folder: Path, modes: Iterable[str] | None = None) -> dict[str, Any]:
    """The `transport` section, with absolute paths. `modes` keeps only those layers, under DisruptSC's names."""
    transport = Path(folder).absolute() / "Transport"
    sources = _sources(transport)
    present = [name for name in LAYER_MODES if name in sources and name != "multimodal"]
    if not present:
        raise refusal("It holds no lines.", file=transport, remedy="Add roads_edges.geojson, or transport.gpkg.")
    wanted = present if modes is None else [name for name in modes if name != "multimodal"]
    if (missing := [name for name in wanted if name not in present]) or not wanted:
        problem = f"There is no layer for the transport mode '{missing[0]}'." if missing else "No mode is chosen."
        raise refusal(problem, file=transport, remedy=f"Choose among: {listing(present)}.")
    layers = []
    for name, mode in LAYER_MODES.items():
        if name in wanted or (name == "multimodal" and name in sources and len(wanted) > 1):
            path = Path(sources[name]["path"])
            km = find_column(column_names(path, sources[name].get("layer")), "km", file=path, required=False)
            columns = {"km": km, "oneway": False, "mode": False}
            layers.append({**sources[name], "name": name, "mode": mode, "columns": columns})
    return {"conventions": "disruptsc", "layers": layers}
