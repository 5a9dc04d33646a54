"""Excel workbooks."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from io import StringIO
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import pyarrow.compute as pc

from graphsim.errors import listing
from graphsim.findings import refusal
from graphsim.limits import check_limit
from graphsim.loaders.formats.grids import HEAD_ROWS, Grid, grid_of
from graphsim.text import as_text


def read_workbook(path: Path, sheet: str | None, expect: Sequence[str]) -> Grid:
    """`expect` holds words of the header, by which the right sheet is found."""
    import openpyxl

    if path.suffix.lower() == ".xls":
        return _read_old_workbook(path, sheet, expect)
    with zipfile.ZipFile(path) as archive:
        check_limit("unzipped_mb", sum(entry.file_size for entry in archive.infolist()) / 1e6, path)
    # openpyxl warns of styles and extensions, which have no bearing on the cells.
    with path.open("rb") as stream, catch_warnings(action="ignore", category=UserWarning):
        book = openpyxl.load_workbook(stream, read_only=True)
        visible = {str(page.title): page.sheet_state == "visible" for page in book.worksheets}
        name = _choose_sheet(visible, lambda name: _sheet_rows(book[name]), sheet, expect, path)
        grid = grid_of(_sheet_rows(book[name]), path)
        if pc.any(pc.starts_with(grid.text, "=")).as_py():
            # A formula whose result was never saved stays as it is, to be refused, rather than be read as empty.
            saved = openpyxl.load_workbook(stream, read_only=True, data_only=True)[name]
            grid = grid_of(map(_with_results, _sheet_rows(book[name]), _sheet_rows(saved, '""')), path)
    return grid


def _read_old_workbook(path: Path, sheet: str | None, expect: Sequence[str]) -> Grid:
    import xlrd

    def shown(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[cell.value])
        if cell.ctype == xlrd.XL_CELL_DATE:
            return as_text(xlrd.xldate_as_datetime(cell.value, book.datemode))
        text = as_text(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)
        if cell.ctype == xlrd.XL_CELL_NUMBER and text.isdecimal():
            style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
            return text.zfill(len(style.format_str)) if style and set(style.format_str or "") == {"0"} else text
        return text

    def rows(name: str) -> Iterator[list[str]]:
        return (list(map(shown, row)) for row in book.sheet_by_name(name).get_rows())

    book = xlrd.open_workbook(
        file_contents=path.read_bytes(), logfile=StringIO(), formatting_info=True, ragged_rows=True
    )
    visible = {page.name: not page.visibility for page in book.sheets()}
    return grid_of(rows(_choose_sheet(visible, rows, sheet, expect, path)), path)


def _with_results(formulas: list[str], results: list[str]) -> list[str]:
    cells = zip_longest(formulas, results, fillvalue="")
    return ["" if result == '""' else result or formula for formula, result in cells]


def _sheet_rows(sheet: Any, empty_result: str = "") -> Iterator[list[str]]:
    from openpyxl.cell.read_only import EMPTY_CELL

    def shown(cell: Any) -> str:
        if cell.value is None:
            return empty_result if cell.data_type == "str" else ""
        if type(cell.value) is int and set(cell.number_format) == {"0"}:
            return str(cell.value).zfill(len(cell.number_format))  # The code 01, kept as a number.
        return "=" if cell.data_type == "f" and not isinstance(cell.value, str) else as_text(cell.value)

    sheet.reset_dimensions()
    for row in sheet.iter_rows():
        # One formatted cell in the last column pads its row to 16,384.
        texts = {cell.column: text for cell in row if cell is not EMPTY_CELL and (text := shown(cell))}
        yield [texts.get(column, "") for column in range(1, max(texts, default=0) + 1)]


def _choose_sheet(
    visible: dict[str, bool],
    rows: Callable[[str], Iterator[list[str]]],
    wanted: str | None,
    expect: Sequence[str],
    path: Path,
) -> str:
    names = list(visible)
    if wanted is not None:
        for name in names:
            if name.strip().casefold() == wanted.strip().casefold():
                return name
        raise refusal(f"There is no sheet '{wanted}'.", file=path, remedy=f"The sheets are: {listing(names)}.")
    names = [name for name in names if visible[name]] or names
    if len(names) == 1:
        return names[0]
    words = {word.casefold() for word in expect}
    fit = {}
    for name in names:
        head = list(islice(rows(name), HEAD_ROWS))
        matches = max((len(words & {cell.casefold() for cell in row}) for row in head), default=0)
        fit[name] = matches, sum(sum(map(bool, row)) > 2 for row in head) > 1, any(map(any, head))
    best = [name for name in names if fit[name] == max(fit.values())]
    if len(best) > 1:
        raise refusal("Several sheets could hold the table.", file=path, remedy=f"Give `sheet`: {listing(best)}.")
    return best[0]
