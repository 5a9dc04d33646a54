"""Any table file as a grid of text, or as a frame under its header."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.arrays import Ints
from graphsim.errors import InputError, listing
from graphsim.findings import refusal
from graphsim.in_memory import InMemory
from graphsim.limits import check_limit
from graphsim.loaders.formats.delimited import read_delimited
from graphsim.loaders.formats.grids import ALL, HEAD_ROWS, Grid, grid_of
from graphsim.loaders.formats.typed import frame_of, read_dbase, read_parquet, with_labels
from graphsim.loaders.formats.workbooks import read_workbook
from graphsim.loaders.numbers import looks_numeric
from graphsim.loaders.paths import require_file
from graphsim.settings.economy import TableFile
from graphsim.text import as_text, column_text

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
_EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls")
_CREDIT = re.compile(r"(?i)((data )?sources?|notes?|n\.?b\.?|quellen?|fuentes?|fontes?|bron|notas?|nguồn)\s*(:|$)|©")
_NOTE = re.compile(r"(?i)^([*†#]|\(?\d\)|\[\d\]|(sources?|notes?|copyright|data from|last updated?)\b)|\w\s?:\s|://")
SHORT_ROW = (
    "There are fewer cells than the header has names, so numbers may stand under the wrong ones.",
    "Give the row a cell for every column, even if it is empty.",
)


def has_no_types(path: Path) -> bool:
    """Whether every cell of such a file is read as text."""
    return not isinstance(path, InMemory) and path.suffix.lower() in (*_TEXT_SUFFIXES, *_EXCEL_SUFFIXES)


def read_grid(source: TableFile, expect: Sequence[str] = ()) -> Grid:
    """Every cell as text. `expect` holds words of the header, by which the right sheet of a workbook is found."""
    table = _read(source, expect)
    if isinstance(table, Grid):
        return table
    header = [table.columns.get_level_values(level) for level in range(table.columns.nlevels)]
    lines = (list(map(as_text, row)) for row in chain(header, table.to_numpy(object)))
    if table.empty:
        raise refusal("The table is empty.", file=source.path)
    return grid_of(lines, source.path, first_row=table.index[0] - len(header))


def read_table(source: TableFile, expect: Sequence[str] = ()) -> pd.DataFrame:
    """Indexed by the row numbers that a user sees. Text stays text, so the region `NA` and the sector `01` survive.

    `expect` holds likely names of columns, which tell the header from the titles above it.
    """
    read = _read(source, expect)
    table = _under_header(read, expect) if isinstance(read, Grid) else _without_empty_rows(read)
    table.columns = pd.Index(map(as_text, table.columns), dtype="str")
    if len(twice := table.columns[table.columns.str.casefold().duplicated()]):
        raise refusal(f"Columns are repeated: {listing(twice)}.", file=source.path, remedy="Give each its own name.")
    if table.empty:
        raise refusal("The table has no rows below its header.", file=source.path)
    table.attrs = {"decimal": source.decimal, "semicolons": isinstance(read, Grid) and read.separator == ";"}
    return table


def _read(source: TableFile, expect: Sequence[str]) -> Grid | pd.DataFrame:
    path, encoding = source.path, source.encoding
    suffix = path.suffix.lower()
    require_file(path)
    if source.sheet is not None and suffix not in _EXCEL_SUFFIXES:
        raise refusal("Only an Excel workbook has sheets.", file=path, remedy="Leave out `sheet`.")
    if isinstance(path, InMemory):
        if encoding:
            raise refusal("A table in memory has no encoding.", file=path, remedy="Leave out `encoding`.")
        check_limit("table_cells", path.frame.size, path)
        return with_labels(pd.DataFrame(path.frame).loc[:, path.frame.dtypes != "geometry"])
    if suffix not in (*_TEXT_SUFFIXES, *_EXCEL_SUFFIXES, ".dbf", ".parquet", ".pq"):
        raise refusal(f"A '{suffix}' file is no table.", file=path, remedy="Save it as .csv, .xlsx, .dbf or .parquet.")
    if encoding and suffix not in (*_TEXT_SUFFIXES, ".dbf"):
        raise refusal(f"A '{suffix}' file has one encoding.", file=path, remedy="Leave out `encoding`.")
    try:
        if suffix in _TEXT_SUFFIXES:
            grid = read_delimited(path, encoding)
        elif suffix in _EXCEL_SUFFIXES:
            grid = read_workbook(path, source.sheet, expect)
        else:
            return frame_of(read_dbase(path, encoding) if suffix == ".dbf" else read_parquet(path))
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
    if not len(grid.rows):
        raise refusal("The table is empty.", file=path)
    return grid


def _without_empty_rows(table: pd.DataFrame) -> pd.DataFrame:
    empty = np.arange(len(table))
    for _, column in table.items():
        empty = empty[column_text(column.iloc[empty]) == ""]
    return table.drop(table.index[empty])


def _under_header(grid: Grid, expect: Sequence[str]) -> pd.DataFrame:
    at = _header_row(grid, expect)
    grid = _without_notes(grid, at)
    header, body = grid.cells(at), slice(at + 1, None)
    named = np.flatnonzero(header != "")
    beyond = grid.block(body, slice(named[-1] + 1, None)).ne("").to_numpy()
    if beyond.any():
        raise refusal(
            "There are more cells than the header has names.",
            file=grid.file,
            rows=grid.rows[body][beyond.reshape(len(grid.rows[body]), -1).any(axis=1)],
            remedy="Name every column, and put quotes around cells that hold the separator.",
        )
    table = pd.concat([grid.block(body, column) for column in named], axis=1)
    if grid.separator:
        _refuse_short_rows(grid, at, named)
    return table.set_axis(header[named], axis=1).set_axis(grid.rows[body])


def _without_notes(grid: Grid, header: int) -> Grid:
    """Without the source and footnotes under a table. A row that may be a record with cells missing stays."""
    first = max(header + 2, len(grid.rows) - HEAD_ROWS)
    cells = grid.cells(slice(first, None))
    figures = looks_numeric(grid.block(slice(first, None), ALL)).reshape(cells.shape).sum(axis=1)
    width, end = (grid.cells(header) != "").sum(), len(grid.rows)
    for at in reversed(range(len(cells))):
        texts = [text for text in cells[at] if text]
        credit = _CREDIT.match(texts[0])
        if figures[at] > 1 or (len(texts) >= width and (figures[at] or not credit or ":" not in texts[0])):
            break
        set_apart = grid.rows[first + at] > grid.rows[first + at - 1] + 1
        words = len(texts[0].split())
        if credit or (len(texts) == 1 and (_NOTE.search(texts[0]) or words > (1 if set_apart else 5))):
            end = first + at
        elif len(texts) > 1 and (figures[at] or words < 3):
            break
    return replace(grid, starts=grid.starts[:end], lengths=grid.lengths[:end], rows=grid.rows[:end])


def _refuse_short_rows(grid: Grid, header: int, named: Ints) -> None:
    """A row may stop early, unless the number that it ends with could belong under a column that it does not reach."""
    body = np.arange(header + 1, len(grid.rows))
    short = body[grid.lengths[body] <= grid.columns[named[-1]]]
    if not len(short):
        return
    numeric = (at for at in named[::-1] if looks_numeric(grid.block(body, at)).any())
    last = grid.columns[named[-1] if len(short) == len(body) else next(numeric, 0)]
    short = short[grid.lengths[short] <= last]
    endings = pd.Series([next(filter(None, row[::-1]), "") for row in grid.cells(short)], dtype="str")
    if len(shifted := short[looks_numeric(endings)]):
        raise refusal(SHORT_ROW[0], file=grid.file, rows=grid.rows[shifted], remedy=SHORT_ROW[1])


def _header_row(grid: Grid, expect: Sequence[str]) -> int:
    head = grid.cells(slice(HEAD_ROWS))
    filled = (head != "").sum(axis=1)
    words = {word.casefold() for word in expect}
    matches = np.array([len(words & {cell.casefold() for cell in row}) for row in head.tolist()])
    wide = filled > filled.max() / 2
    at = int(np.argmax(matches * 2 + wide))
    numbered = looks_numeric(grid.block(slice(at), ALL)).reshape(head[:at].shape).any(axis=1)
    under_a_header = np.maximum.accumulate(matches[:at]) > 1
    if len(lost := grid.rows[:at][numbered & (filled[:at] > 1) & (under_a_header | (filled[:at] >= filled[at]))]):
        message = f"These rows of figures stand above the header in row {grid.rows[at]}."
        raise refusal(message, file=grid.file, rows=lost, remedy="Keep one header, above all the rows.")
    return at
