"""A folder in DisruptSC's layout, as the settings of a model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from graphsim.errors import InputError, suggest
from graphsim.findings import refusal
from graphsim.loaders.columns import find_column
from graphsim.loaders.disruptsc.transport import TRANSPORT_FILES, folder_transport
from graphsim.loaders.formats.tables import read_table
from graphsim.loaders.geoformats import GEO_SUFFIXES, column_names
from graphsim.settings.economy import TableFile

# By their keys under `filepaths`.
_ECONOMY_FILES = {
    "mrio": "Economic/mrio.csv",
    "sector_table": "Economic/sector_table.csv",
    "households_spatial": "Spatial/households.geojson",
    "firms_spatial": "Spatial/firms.geojson",
    "countries_spatial": "Spatial/countries.geojson",
}
_FIRM_SIZES = ("importance", "output", "value_added")


def is_disruptsc_folder(folder: Path) -> bool:
    return (folder / "Transport").is_dir()


def folder_settings(folder: Path, modes: Sequence[str] | None, paths: Mapping[str, str]) -> dict[str, object]:
    """What a model.yaml in `folder` would hold. `paths` are the `filepaths` of a parameter file."""
    known = [*_ECONOMY_FILES, *TRANSPORT_FILES]
    for key in sorted(paths.keys() - set(known)):
        remedy = f"It could change the results, so remove it to run without it.{suggest(key, known)}"
        raise refusal(f"graphsim cannot follow 'filepaths.{key}'.", file=folder, remedy=remedy)
    paths = {key: str(path).replace("\\", "/") for key, path in paths.items()}
    transport = folder_transport(folder, modes, paths)
    values: dict[str, object] = {"transport": transport, "routing": {"scoring": "relative", "prefer": {"cost": 1}}}
    if (folder / "Economic").is_dir() or (folder / "Spatial").is_dir() or paths.keys() & _ECONOMY_FILES.keys():
        values["economy"] = _economy(folder, paths)
    return values


def _economy(folder: Path, paths: Mapping[str, str]) -> dict[str, object]:
    files = _ECONOMY_FILES | dict(paths)
    as_parquet = "Economic/mrio.parquet"
    if "mrio" not in paths and not (folder / files["mrio"]).exists() and (folder / as_parquet).exists():
        files["mrio"] = as_parquet
    homes = files["households_spatial"]
    counted = _first_column(folder / homes, ["population", "pop"])
    economy: dict[str, object] = {
        "io_table": {"path": files["mrio"]},
        "sectors": {"path": files["sector_table"]},
        "households": {"path": homes} | ({} if counted else {"population": 1}),
        "suppliers_per_input": 1,
    }
    present = {key for key, file in files.items() if key in paths or (folder / file).exists()}
    economy["countries"] = {"path": files["countries_spatial"]} if "countries_spatial" in present else "off_network"
    if "firms_spatial" in present:
        economy |= _firms(folder, files["firms_spatial"])
    return economy


def _first_column(file: Path, wanted: Sequence[str]) -> str | None:
    # The file's problems are reported with all the others, when it is read for its rows.
    with suppress(InputError):
        geographic = file.suffix.lower() in GEO_SUFFIXES
        columns = column_names(file, None) if geographic else read_table(TableFile(path=file)).columns
        return next((name for name in wanted if find_column(columns, name, file=file, required=False)), None)
    return None


def _firms(folder: Path, path: str) -> dict[str, object]:
    """One row per firm if the file has a column of sectors; otherwise places with a column per sector."""
    if sector := _first_column(folder / path, ["sector", "region_sector"]):
        columns = {"output": _first_column(folder / path, _FIRM_SIZES)} | (
            {} if sector == "sector" else {"sector": sector}
        )
        return {"firms": {"path": path, "columns": columns}}
    return {"places": {"path": path}}
