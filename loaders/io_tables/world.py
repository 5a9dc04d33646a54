"""Tables of the whole world, through the parsers of pymrio."""

import logging
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd

from graphsim.errors import InputError
from graphsim.findings import refusal
from graphsim.limits import check_limit
from graphsim.loaders.io_tables.formats import Matrix
from graphsim.loaders.io_tables.roles import Label
from graphsim.loaders.paths import require_file
from graphsim.settings.economy import InputOutputTable

_PARAMETERS = "file_parameters.json"
_NEEDED = ["Z", "A", "x", "Y", "unit"]
_UNITS = {"exiobase": "MIO_EUR", "eora": "THS_USD", "wiod_world": "MIO_USD"}


@dataclass(frozen=True)
class WorldTable:
    matrix: Matrix
    unit: str
    year: str


def read_world_table(source: InputOutputTable) -> WorldTable:
    path = source.path
    require_file(path, or_folder=source.format != "wiod_world")
    try:
        import pymrio
    except ImportError:
        remedy = "Install it with: pip install 'graphsim-sc[world]'"
        raise refusal(f"The format `{source.format}` needs pymrio.", file=path, remedy=remedy) from None
    named = re.search(r"(?<!\d)(19|20)\d\d(?!\d)", path.name)
    year = named[0] if named else str(source.year or "")
    if source.year and str(source.year) != year:
        raise refusal(f"The file is named for {year}, not {source.year}.", file=path, remedy="Leave out `year`.")
    names = _contents(path)
    handlers = list(logging.root.handlers)
    try:
        with catch_warnings(action="ignore"):
            if source.format == "exiobase":
                system = _exiobase(pymrio, path, names)
            elif source.format == "eora":
                system = _eora(pymrio, path, names, year)
            else:
                system = pymrio.parse_wiod(path)
            return WorldTable(_matrix(system.Z, system.Y, path), _UNITS[source.format], year)
    except InputError:
        raise
    except Exception as error:  # The parsers check little, and fail in many ways on another layout.
        message = f"Cannot read it as `{source.format}` ({type(error).__name__}: {error})."
        raise refusal(message, file=path, remedy="Check `format`, and give the file as it was published.") from error
    finally:
        logging.root.handlers[:] = handlers  # pymrio logs through the root, which gives that a handler.


def _contents(path: Path) -> list[str]:
    if path.is_dir():
        sizes = {file.relative_to(path).as_posix(): file.stat().st_size for file in path.rglob("*")}
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    else:
        sizes = {}
    check_limit("unzipped_mb", max(sizes.values(), default=0) / 1e6, path)
    return sorted(sizes, key=lambda name: (name.count("/"), name))


def _exiobase(pymrio: Any, path: Path, names: list[str]) -> Any:
    """Without the extensions, which are most of the download."""
    folder = next((PurePosixPath(name).parent for name in names if PurePosixPath(name).name == _PARAMETERS), None)
    if folder is None:
        raise refusal(f"It holds no {_PARAMETERS}, as EXIOBASE 3 does.", file=path, remedy="Check `format`.")
    where = {"path": path / folder} if path.is_dir() else {"path": path, "path_in_arc": "/".join(folder.parts)}
    files = pymrio.tools.ioutil.get_file_para(**where).content["files"]
    needed = [key for key in _NEEDED if key in files and not (key in ("A", "x") and "Z" in files)]
    for key in needed:
        # pymrio would unpickle a file by its suffix, and follow a name out of the folder.
        if not re.fullmatch(r"\w+\.(txt|tsv|csv|parquet)", files[key]["name"]):
            message = f"'{files[key]['name']}' is not read, since it is no text or Parquet file of this table."
            raise refusal(message, file=path, remedy="Save the table as text or Parquet.")
    system = pymrio.load(**where, subset=needed)
    if system.unit is not None and len(units := set(system.unit.iloc[:, 0]) - {"M.EUR"}):
        message = f"The table is in {min(units)}, and not in M.EUR as EXIOBASE's monetary tables are."
        raise refusal(message, file=path, remedy="Give a monetary table.")
    if system.Z is None:
        output = (
            system.x
            if system.x is not None
            else np.linalg.solve(np.eye(len(system.A)) - system.A, system.Y.sum(axis=1))
        )
        system.Z = system.A * np.ravel(output)
    return system


def _eora(pymrio: Any, path: Path, names: list[str], year: str) -> Any:
    years = {match[1] for name in names if (match := re.fullmatch(r"Eora26_(\d{4})_bp_T\.txt", name))}
    if not years or (len(years) > 1 and year not in years):
        problem = "several years" if years else "no Eora26_<year>_bp_T.txt"
        remedy = "Give `year`." if years else "Give Eora26 at basic prices, as its zip or unpacked."
        raise refusal(f"It holds {problem}.", file=path, remedy=remedy)
    return pymrio.parse_eora26(path, year=year or min(years))


def _matrix(intermediate: pd.DataFrame, final: pd.DataFrame, file: Path) -> Matrix:
    check_limit("table_cells", intermediate.size, file)
    sectors = sorted(intermediate.index)
    demand = final.T.groupby(level=0).sum(skipna=False).T.loc[sectors]
    values = np.hstack([intermediate.loc[sectors, sectors].to_numpy(np.float64), demand.to_numpy(np.float64)])
    if not np.isfinite(values).all():
        region, code = sectors[int(np.argmin(np.isfinite(values).all(axis=1)))]
        raise refusal(f"A cell in the row of {region} {code} holds no number.", file=file, remedy="Download it again.")
    rows = [Label(f"{region}_{code}", str(region), str(code), -1, "sector", by_sector=True) for region, code in sectors]
    buyers = [Label(str(region), str(region), "final_demand", -1, "final_demand") for region in demand.columns]
    return Matrix(values, rows, rows + buyers, file)
