"""Supply and use tables as they lie on a sheet: under one row of labels, or in declared ranges."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints
from graphsim.errors import listing
from graphsim.findings import refusal
from graphsim.loaders.columns import code_key
from graphsim.loaders.formats.grids import ALL, HEAD_ROWS, Grid
from graphsim.loaders.formats.tables import read_grid
from graphsim.loaders.io_tables.supply_labels import Labelled, positive_total
from graphsim.loaders.io_tables.supply_use import SupplyUse
from graphsim.loaders.numbers import Parsed, parse_column
from graphsim.loaders.tables import DECIMAL_REMEDY
from graphsim.settings.cell_ranges import CellRange, Ranges, column_letters, parse_range
from graphsim.settings.economy import TableFile

_NOT_AVAILABLE = ["...", "..", ".", ":", "\N{HORIZONTAL ELLIPSIS}"]
_HEADING_ROWS = 12


def _parsed(cells: pd.Series, grid: Grid, source: TableFile) -> Parsed:
    """Offices print dots for 0, and for what they withhold. The balance of each product tells the two apart."""
    parsed = parse_column(
        cells.mask(cells.isin(_NOT_AVAILABLE), ""), decimal=source.decimal, semicolons=grid.separator == ";"
    )
    if parsed.ambiguous.any():
        message = f"In '{cells[parsed.ambiguous].iloc[0]}' the mark could be for decimals or thousands."
        raise refusal(message, file=grid.file, remedy=DECIMAL_REMEDY)
    return parsed


def labelled_sheet(grid: Grid, source: TableFile) -> Labelled:
    """The first wide row holds the labels of the columns, and the first column those of the rows."""
    widths = (grid.cells(slice(HEAD_ROWS)) != "").sum(axis=1)
    header = int(np.argmax(widths > widths.max() / 2))
    left = next(at for at in range(len(grid.columns)) if any(grid.cells(slice(header, None), at)))
    labels, headings = grid.cells(ALL, left), grid.cells(header)
    rows = np.arange(header + 1, len(labels))
    columns = np.arange(left + 1, len(headings))
    cells = grid.block(rows, columns)
    parsed = _parsed(cells, grid, source)
    values = np.where(parsed.empty, 0, parsed.values).reshape(len(rows), len(columns))
    figures = np.nan_to_num(values) != 0
    kept_rows = (labels[rows] != "") | figures.any(axis=1)
    kept_columns = (headings[columns] != "") | figures.any(axis=0)
    rows, columns = rows[kept_rows], columns[kept_columns]
    frame = pd.DataFrame(values[np.ix_(kept_rows, kept_columns)], _codes(labels[rows]), _codes(headings[columns]))
    for side, axis in ("row", frame.index), ("column", frame.columns):
        if axis.has_duplicates or "" in axis:
            faulty = axis.duplicated(keep=False) | (axis == "")
            raise refusal(
                f"Some {side}s have no label, or that of another: {listing(map(repr, axis[faulty].unique()))}.",
                file=grid.file,
                rows=grid.rows[rows[faulty]] if side == "row" else [],
                remedy="Give each its own. For a sheet with several rows or columns of labels, give `io_table.ranges`.",
            )
    return Labelled(frame, grid.file, dict(zip(frame.index, grid.rows[rows].tolist(), strict=True)))


def _codes(cells: np.ndarray) -> list[str]:
    """Eurostat's products lose the prefix that sets them apart from their industries."""
    return [" ".join(text.split()).removeprefix("CPA_") for text in cells]


@dataclass(frozen=True)
class _Block:
    """A range of a sheet, with rows and columns counted as a spreadsheet does."""

    grid: Grid
    source: TableFile
    rows: Ints
    columns: Ints
    key: str

    @property
    def text(self) -> np.ndarray:
        found = [
            pd.Index(self.grid.rows).get_indexer(self.rows),
            pd.Index(self.grid.columns + 1).get_indexer(self.columns),
        ]
        return np.where(np.outer(found[0] >= 0, found[1] >= 0), self.grid.cells(*found), "")

    def numbers(self) -> Floats:
        text = self.text
        parsed = _parsed(pd.Series(text.ravel(), dtype="str"), self.grid, self.source)
        if len(wrong := np.argwhere(parsed.wrong.reshape(text.shape))):
            shown = (f"{column_letters(self.columns[c])}{self.rows[r]} ('{text[r, c]:.30}')" for r, c in wrong[:3])
            raise self.refusal(f"has cells that hold no number: {listing(shown)}", "Give it the figures alone.")
        if parsed.empty.all() and not (text != "").any():
            raise self.refusal("is empty", "Check its sheet and its cells, or leave it out.")
        return np.nan_to_num(parsed.values).reshape(text.shape)

    def refusal(self, problem: str, remedy: str) -> Exception:
        return refusal(f"The range `{self.key}` {problem}.", file=self.source.path, remedy=remedy)


class _Sheets:
    """Each sheet is read once."""

    def __init__(self) -> None:
        self._grids: dict[TableFile, Grid] = {}

    def block(self, key: str, cells: CellRange, source: TableFile, beside: _Block | None = None) -> _Block:
        """What a range leaves out, its sheet or its rows, is that of the block `beside` it."""
        sheet = cells.sheet or (beside.source.sheet if beside else source.sheet)
        source = TableFile(path=source.path, sheet=sheet, encoding=source.encoding, decimal=source.decimal)
        if source not in self._grids:
            self._grids[source] = read_grid(source)
        grid = self._grids[source]
        rows = np.array(cells.rows) if cells.rows or not beside else beside.rows
        block = _Block(grid, source, rows, np.array(cells.columns), key)
        if rows[0] > grid.rows[-1] or cells.columns[-1] > grid.columns[-1] + 1:
            end = f"{column_letters(grid.columns[-1] + 1)}{grid.rows[-1]}"
            raise block.refusal(f"lies beyond the sheet, which ends at {end}", "Check its sheet and its cells.")
        if beside and len(rows) != len(beside.rows):
            problem = f"has {len(rows)} rows, and `{beside.key}` has {len(beside.rows)}"
            raise block.refusal(problem, "Give each a row for every product.")
        return block


def ranged_pair(use: TableFile, supply: TableFile, ranges: Ranges) -> SupplyUse:
    """Products are in the same order throughout. Industries are matched by their codes, where both tables have any."""
    sheets = _Sheets()
    output = sheets.block("output", parse_range(ranges.output), supply)
    intermediate = sheets.block("intermediate", parse_range(ranges.intermediate), use)
    if len(intermediate.rows) != len(output.rows):
        problem = f"has {len(intermediate.rows)} rows, and `output` has {len(output.rows)}"
        raise intermediate.refusal(problem, "Give each a row for every product.")

    def columns(key: str, source: TableFile, beside: _Block) -> Floats:
        blocks = [sheets.block(key, parse_range(text), source, beside) for text in getattr(ranges, key)]
        return np.hstack([np.zeros((len(beside.rows), 0)), *(block.numbers() for block in blocks)])

    industries, made_in = _industries(output, ranges)
    used_in = _columns_of_use(intermediate, output, industries, made_in)
    codes = sheets.block("product_codes", parse_range(ranges.product_codes), supply, output).text[:, 0]
    return SupplyUse(
        products=[_leading_code(text) or f"row {row}" for text, row in zip(codes, output.rows, strict=True)],
        industries=industries,
        output=replace(output, columns=made_in).numbers(),
        imports=positive_total(columns("imports", supply, output)),
        margins=columns("margins", supply, output),
        taxes=columns("taxes", supply, output).sum(axis=1) - positive_total(columns("subsidies", supply, output)),
        intermediate=replace(intermediate, columns=used_in).numbers(),
        final_demand=columns("final_demand", use, intermediate).sum(axis=1),
        exports=columns("exports", use, intermediate).sum(axis=1),
        file=use.path,
    )


def _leading_code(text: str) -> str:
    """Of a cell that holds a code and then a name."""
    named = re.match(r"(\S*\d\S*)\s*\n|(\d\S*)\s+[^\W\d]", text)
    return named[1] or named[2] if named else " ".join(text.split())


def _headings(block: _Block, row: int) -> list[str]:
    return [_leading_code(text) for text in replace(block, rows=np.array([row])).text[0]]


def _industries(output: _Block, ranges: Ranges) -> tuple[list[str], Ints]:
    """Their codes and their columns."""
    codes = _headings(output, ranges.industry_codes)
    patterns = [pattern.casefold() for pattern in ranges.industries]
    chosen = [at for at, code in enumerate(codes) if any(fnmatchcase(code.casefold(), text) for text in patterns)]
    codes = [codes[at] for at in chosen]
    remedy = "Check `industry_codes`, or pick the industries' columns by their codes, as in `industries: AE*`."
    if not codes or "" in codes:
        where = f"column {column_letters(output.columns[chosen[codes.index('')]])}" if codes else "any column"
        raise output.refusal(f"has no industry's code in row {ranges.industry_codes} of {where}", remedy)
    if twice := [code for code, count in Counter(map(str.upper, codes)).items() if count > 1]:
        raise output.refusal(f"has several columns for {listing(twice)}", remedy)
    return codes, output.columns[chosen]


def _columns_of_use(intermediate: _Block, output: _Block, industries: list[str], made_in: Ints) -> Ints:
    wanted = list(map(code_key, industries))
    above = range(max(1, intermediate.rows[0] - _HEADING_ROWS), intermediate.rows[0])
    headings = [list(map(code_key, _headings(intermediate, row))) for row in above]
    codes = max(headings, key=lambda row: len(set(row) & set(wanted)), default=[])
    missing = [code for code, key in zip(industries, wanted, strict=True) if key not in codes]
    if not missing:
        return intermediate.columns[[codes.index(key) for key in wanted]]
    if 2 * len(missing) < len(wanted):
        raise intermediate.refusal(f"has no column for {listing(missing)}", "Check its columns, and their codes.")
    if len(intermediate.columns) != len(output.columns):
        problem = f"has {len(intermediate.columns)} columns, and `output` has {len(output.columns)}"
        raise intermediate.refusal(problem, "Give each a column for every industry.")
    shifted: Ints = made_in - output.columns[0] + intermediate.columns[0]
    return shifted
