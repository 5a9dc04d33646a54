"""A folder in DisruptSC's layout, as the settings of a model."""

from collections.abc import Sequence
from pathlib import Path

from graphsim.findings import Findings
from graphsim.loaders.columns import find_column
from graphsim.loaders.disruptsc.transport import folder_transport
from graphsim.loaders.geofiles import read_features

_FIRM_SIZES = ("output", "value_added", "importance")


def is_disruptsc_folder(folder: Path) -> bool:
    return (folder / "Transport").is_dir()


def folder_settings(folder: Path, modes: Sequence[str] | None) -> dict[str, object]:
    """What a model.yaml in `folder` would hold."""
    routing = {"scoring": "relative", "prefer": {"cost": 1}}
    values: dict[str, object] = {"transport": folder_transport(folder, modes), "routing": routing}
    if (folder / "Economic").is_dir() or (folder / "Spatial").is_dir():
        economy: dict[str, object] = {
            "io_table": {"path": "Economic/mrio.csv"},
            "sectors": {"path": "Economic/sector_table.csv"},
            "households": {"path": "Spatial/households.geojson"},
        }
        if (folder / "Spatial/countries.geojson").exists():
            economy["countries"] = {"path": "Spatial/countries.geojson"}
        else:
            economy["countries"] = "off_network"
        values["economy"] = economy | _firms(folder)
    return values


def _firms(folder: Path) -> dict[str, object]:
    """One row per firm if the file has a column `sector`; otherwise places with a column per sector."""
    path = "Spatial/firms.geojson"
    later = Findings()  # The file's problems are reported with all the others, when it is read for its rows.
    with later.collecting():
        columns = read_features(folder / path, geometry="place", findings=later).columns
        if find_column(columns, "sector", file=path, required=False):
            size = next((name for name in _FIRM_SIZES if find_column(columns, name, file=path, required=False)), None)
            return {"firms": {"path": path, "columns": {"output": size}}}
    return {"places": {"path": path}}
