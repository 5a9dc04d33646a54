"""Any table file as a grid of text, before a header is looked for."""

import csv
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphsim.arrays import Ints
from graphsim.errors import InputError, listing
from graphsim.findings import refusal
from graphsim.limits import check_limit
from graphsim.loaders.paths import require_file
from graphsim.text import as_text

Texts = NDArray[Any]
TEXT = np.dtypes.StringDType()
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
_EXCEL_SUFFIXES = (".xlsx", ".xlsm")
_SEPARATORS = "\t;|,"
_CELLS_PER_BLOCK = 200_000
HEAD_ROWS = 50


@dataclass(frozen=True)
class Grid:
    """Trimmed text, without the rows and columns that are empty throughout."""

    cells: Texts
    rows: Ints
    """The number that a user sees beside each row."""
    file: Path
    decimal: str | None
    """The declared decimal mark."""
    semicolons: bool = False
    """Such a file may well write a thousand as 1.000."""


def read_grid(
    path: Path,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    expect: Sequence[str] = (),
) -> Grid:
    """The cells of a file. `expect` holds words of the header, by which the right sheet of a workbook is found."""
    suffix = path.suffix.lower()
    require_file(path)
    if sheet is not None and suffix not in _EXCEL_SUFFIXES:
        raise refusal("Only an Excel workbook has sheets.", file=path, remedy="Leave out `sheet`.")
    if suffix not in (*_TEXT_SUFFIXES, *_EXCEL_SUFFIXES, ".dbf", ".parquet", ".pq"):
        raise refusal(f"A '{suffix}' file is no table.", file=path, remedy="Save it as .csv, .xlsx, .dbf or .parquet.")
    if encoding and suffix not in (*_TEXT_SUFFIXES, ".dbf"):
        raise refusal(f"A '{suffix}' file has one encoding.", file=path, remedy="Leave out `encoding`.")
    separator = ""
    try:
        if suffix in _TEXT_SUFFIXES:
            with path.open(encoding=encoding or "utf-8-sig", newline="") as stream:
                separator = _separator(list(islice(stream, HEAD_ROWS)))
                stream.seek(0)
                cells, rows = _stack(_text_rows(stream, separator, path), path)
        elif suffix in _EXCEL_SUFFIXES:
            cells, rows = _read_workbook(path, sheet, expect)
        else:
            cells, rows = _read_typed(path, encoding)
    except InputError:
        raise
    except UnicodeError:
        raise refusal(
            f"The text is not {encoding or 'UTF-8'}.",
            file=path,
            remedy="Save it as CSV UTF-8, or give its `encoding`, such as cp1252 or utf-16.",
        ) from None
    except Exception as error:  # Each reading library has its own ways to fail on a damaged file.
        raise refusal(f"Cannot read the table: {error}.", file=path, remedy="Open it and save it again.") from error
    if not len(rows):
        raise refusal("The table is empty.", file=path)
    return Grid(cells, rows, path, decimal, separator == ";")


def _separator(lines: list[str]) -> str:
    """The one that cuts most lines into the same number of cells."""

    def agreeing_lines(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
        return max(widths.values(), default=0)

    return max(_SEPARATORS, key=agreeing_lines)


def _text_rows(stream: Iterable[str], separator: str, path: Path) -> Iterator[list[str]]:
    count = 0
    try:
        for row in csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True):
            count += 1
            yield row
    except csv.Error as error:
        raise refusal(
            f"Cannot read the row: {error}.", file=path, rows=[count + 1], remedy="Look for a stray quote mark."
        ) from None


def _stack(lines: Iterable[list[str]], path: Path) -> tuple[Texts, Ints]:
    """Packed a block at a time, since a Python string for every cell would take five times the memory."""
    blocks: list[Texts] = []
    pending: list[str] = []
    numbers: list[int] = []
    width = 1

    def pack() -> None:
        check_limit("table_cells", len(numbers) * width, path)
        blocks.append(np.strings.strip(np.array(pending, TEXT).reshape(-1, width)))
        pending.clear()

    for number, line in enumerate(lines, 1):
        if any(line):
            if len(line) > width or len(pending) > _CELLS_PER_BLOCK:
                pack()
                width = max(width, len(line))
            pending += line
            pending += [""] * (width - len(line))
            numbers.append(number)
    pack()
    cells = np.zeros((len(numbers), width), TEXT)
    end = len(cells)
    while blocks:
        block = blocks.pop()
        cells[end - len(block) : end, : block.shape[1]] = block
        end -= len(block)
    filled = cells != ""
    rows, columns = filled.any(axis=1), filled.any(axis=0)
    if not (rows.all() and columns.all()):
        cells = cells[np.ix_(rows, columns)]
    return cells, np.array(numbers, np.int64)[rows]


def _read_typed(path: Path, encoding: str | None) -> tuple[Texts, Ints]:
    if path.suffix.lower() == ".dbf":
        import pyogrio

        info = pyogrio.read_info(path, encoding=encoding)
        check_limit("table_cells", info["features"] * len(info["fields"]), path)
        frame = pyogrio.read_dataframe(path, read_geometry=False, encoding=encoding)
    else:
        import pyarrow.parquet

        metadata = pyarrow.parquet.read_metadata(path)
        check_limit("table_cells", metadata.num_rows * metadata.num_columns, path)
        frame = pd.read_parquet(path, dtype_backend="numpy_nullable")
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    header = [list(map(as_text, frame.columns.get_level_values(level))) for level in range(frame.columns.nlevels)]
    columns = [map(as_text, column.tolist()) for _, column in frame.items()]
    cells, rows = _stack((list(row) for part in (header, zip(*columns, strict=True)) for row in part), path)
    return cells, rows - len(header)


def _read_workbook(path: Path, sheet: str | None, expect: Sequence[str]) -> tuple[Texts, Ints]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_limit("unzipped_mb", sum(entry.file_size for entry in archive.infolist()) / 1e6, path)
    # openpyxl warns of styles and extensions, which have no bearing on the cells.
    with path.open("rb") as stream, catch_warnings(action="ignore", category=UserWarning):
        book = openpyxl.load_workbook(stream, read_only=True)
        name = _choose_sheet(book, sheet, expect, path)
        cells, rows = _stack(_sheet_rows(book[name]), path)
        if np.strings.startswith(cells, "=").any():
            # A formula whose result was never saved stays as it is, to be refused, rather than be read as empty.
            saved = openpyxl.load_workbook(stream, read_only=True, data_only=True)[name]
            cells, rows = _stack(map(_with_results, _sheet_rows(book[name]), _sheet_rows(saved, '""')), path)
    return cells, rows


def _with_results(formulas: list[str], results: list[str]) -> list[str]:
    return ["" if result == '""' else result or formula for formula, result in zip(formulas, results, strict=True)]


def _sheet_rows(sheet: Any, empty_result: str = "") -> Iterator[list[str]]:
    def shown(cell: Any) -> str:
        if cell.value is None:
            return empty_result if cell.data_type == "str" else ""
        if type(cell.value) is int and set(cell.number_format) == {"0"}:
            return str(cell.value).zfill(len(cell.number_format))  # The code 01, kept as a number.
        return "=" if cell.data_type == "f" and not isinstance(cell.value, str) else as_text(cell.value)

    sheet.reset_dimensions()
    return ([shown(cell) for cell in row] for row in sheet.iter_rows())


def _choose_sheet(book: Any, wanted: str | None, expect: Sequence[str], path: Path) -> str:
    names = [str(sheet.title) for sheet in book.worksheets]
    if wanted is not None:
        for name in names:
            if name.strip().casefold() == wanted.strip().casefold():
                return name
        raise refusal(f"There is no sheet '{wanted}'.", file=path, remedy=f"The sheets are: {listing(names)}.")
    if len(names) == 1:
        return names[0]
    words = {word.casefold() for word in expect}
    fit = {}
    for name in names:
        head = list(islice(_sheet_rows(book[name]), HEAD_ROWS))
        matches = max((len(words & {cell.casefold() for cell in row}) for row in head), default=0)
        fit[name] = matches, sum(sum(map(bool, row)) > 2 for row in head) > 1, any(map(any, head))
    best = [name for name in names if fit[name] == max(fit.values())]
    if len(best) > 1:
        raise refusal("Several sheets could hold the table.", file=path, remedy=f"Give `sheet`: {listing(best)}.")
    return best[0]
