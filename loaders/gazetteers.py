"""Settlements from gazetteers, which also list the country, its provinces and the quarters of its towns."""

import csv
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

import pandas as pd

from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.limits import check_limit
from graphsim.loaders.numbers import parse_column
from graphsim.text import column_text

_WIDTH = 19
_COLUMNS = {0: "id", 1: "name", 4: "lat", 5: "lon", 6: "feature_class", 7: "feature_code", 8: "country"}
_COLUMNS |= {10: "admin1", 11: "admin2", 14: "population"}
# The class, code and country of a feature, side by side.
_SIGN = re.compile(r'([\t,;])("?)[AHLPRSTUV]\2\1\2[A-Z0-9]{2,5}\2\1\2[A-Z]{2}\2\1')
_MOST_CELLS_OF_A_TITLE = 3
_HEAD_BYTES = 65_536
_ROWS_AT_ONCE = 200_000
# Quarters of a town, and towns that are gone.
_NO_TOWNS = ("PPLX", "PPLH", "PPLQ", "PPLW", "PPLCH")
_OSM_TOWNS = ("national_capital", "city", "town", "village", "hamlet", "isolated_dwelling", "farm")
_OSM_AREAS = (
    *("continent", "country", "state", "region", "province", "district", "county", "municipality", "archipelago"),
    *("island", "islet", "borough", "suburb", "quarter", "neighbourhood", "city_block"),
)


class Layout(NamedTuple):
    separator: str
    quoted: bool
    """The dump has quote marks in names, and quotes nothing. A spreadsheet that saved it again does."""
    titles: int
    """The lines above its first row."""


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """The dump, which GeoNames zips together with a readme."""
    if path.suffix.lower() != ".zip":
        with path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        members = [one for one in archive.infolist() if re.fullmatch(r"(?!readme|\.)[^/]*\.txt", one.filename.lower())]
        if len(members) != 1:
            raise FileNotFoundError(path)
        check_limit("unzipped_mb", members[0].file_size / 1e6, path)
        with archive.open(members[0]) as file:
            yield file


def dump_layout(path: Path) -> Layout | None:
    """How a GeoNames dump is written; None for any other file, such as a table with a header."""
    if path.suffix.lower() in (".txt", ".tsv", ".csv", ".zip"):
        with suppress(OSError, zipfile.BadZipFile, RuntimeError), _opened(path) as file:
            for number, line in enumerate(file.read(_HEAD_BYTES).decode(errors="replace").split("\n")):
                if (found := _SIGN.search(line)) and line.count(found[1]) >= _WIDTH - 1:
                    return Layout(found[1], bool(found[2]) or found[1] != "\t", number)
                if len(re.findall(r"[^\t,;\s][^\t,;]*", line)) > _MOST_CELLS_OF_A_TITLE:
                    break
    return None


def read_geonames(path: Path, layout: Layout, encoding: str | None) -> pd.DataFrame:
    """The rows that have people, indexed by their line."""
    quoting = csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE
    options = {
        "header": None,
        "dtype": "str",
        "na_filter": False,
        "skip_blank_lines": False,
        "names": range(_WIDTH + 1),
    }
    keys = {
        "sep": layout.separator,
        "skiprows": layout.titles,
        "quoting": quoting,
        "encoding": encoding or "utf-8-sig",
        "index_col": False,
    }
    parts, rows = [], 0
    try:
        with _opened(path) as file, pd.read_csv(file, chunksize=_ROWS_AT_ONCE, **keys, **options) as chunks:
            for chunk in chunks:
                parts.append(_inhabited(chunk.set_axis(chunk.index + 1 + layout.titles), path))
                rows += len(chunk)
                check_limit("table_cells", rows * len(_COLUMNS), path)
    except (UnicodeError, LookupError):
        remedy = "Give the dump as it was downloaded, or its `encoding`."
        raise refusal(f"The text is not {encoding or 'UTF-8'}.", file=path, remedy=remedy) from None
    except (pd.errors.ParserError, zipfile.BadZipFile) as error:
        raise refusal(
            f"Cannot read the GeoNames dump: {error}".strip(), file=path, remedy="Download it again."
        ) from None
    table = pd.concat(parts)
    table.attrs = {"decimal": None, "semicolons": layout.separator == ";"}
    return table


def _inhabited(chunk: pd.DataFrame, path: Path) -> pd.DataFrame:
    chunk = chunk[chunk[1] + chunk[4] + chunk[5] != ""]
    if len(broken := chunk.index[(chunk[_WIDTH] != "") | (chunk[_WIDTH - 1] == "")]):
        message = f"This row does not have the {_WIDTH} cells of a GeoNames dump."
        raise refusal(message, file=path, rows=broken, remedy="Download it again.")
    return chunk.loc[~chunk[14].isin(("", "0")), list(_COLUMNS)].rename(columns=_COLUMNS).apply(column_text)


def only_settlements(table: pd.DataFrame, file: Path, findings: Findings) -> pd.DataFrame:
    """Without the rows that GeoNames' or OpenStreetMap's classes show to hold the people of other rows.

    A table of areas alone, as `where` may pick, stays whole.
    """
    named = {re.sub(r"[\W_]", "", str(name).casefold()): name for name in table.columns}

    def column(*names: str) -> pd.Series | None:
        return next((column_text(table[named[name]]) for name in names if name in named), None)

    classes, codes, kinds = column("featureclass", "fcl"), column("featurecode", "fcode"), column("fclass", "place")
    if classes is not None:
        kinds = classes if codes is None else codes
        towns = (classes.str[:1] == "P") & ~kinds.isin(_NO_TOWNS)
        others = ~towns
    elif kinds is not None:
        towns, others = kinds.str.lower().isin(_OSM_TOWNS), kinds.str.lower().isin(_OSM_AREAS)
    else:
        return table
    people = column("population", "pop")
    counted = True if people is None else parse_column(people).values > 0
    if not (towns & counted).any() or not others.any():
        return table
    left_out = listing(kinds[others].unique())
    message = f"Rows that are no towns or villages, and would count people twice, were left out: {left_out}."
    findings.add("repair", message, file=file, rows=table.index[others])
    return table[~others]
