"""The layouts of input-output tables, each read into the same labelled matrix."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from graphsim.arrays import Floats
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.formats.grids import ALL, HEAD_ROWS, Grid
from graphsim.loaders.formats.tables import SHORT_ROW, read_grid
from graphsim.loaders.io_tables.roles import Label, assign_roles, describe_unknown, is_doubtful_total
from graphsim.loaders.io_tables.subtotals import each_flow_once, refuse_subtotals, sums_of_neighbours
from graphsim.loaders.numbers import looks_numeric, parse_column
from graphsim.loaders.tables import DECIMAL_REMEDY
from graphsim.settings.economy import InputOutputTable

HOME = "HOME"
REST_OF_WORLD = "ROW"
_WIOD_HEADER = ("Year", "Code", "Origin")
_Labels = tuple[list[Label], list[Label]]


@dataclass(frozen=True)
class Matrix:
    """Rows and columns are sorted by label, so that no sum depends on their order in the file."""

    values: Floats
    rows: list[Label]
    columns: list[Label]
    file: Path


def read_matrix(source: InputOutputTable, sectors: set[str], findings: Findings) -> Matrix:
    """The cells that are flows or stated outputs. `sectors` are the codes that the sector table lists."""
    expect = _WIOD_HEADER if source.format == "wiod" else ("final_demand", "exports", "HFCE")
    grid = read_grid(source, expect)
    grid, header = _without_margin(grid)
    grid = _one_year(grid, header, source.year, findings)
    layout = {"mrio": _mrio, "oecd": _oecd, "wiod": _wiod, "table": _table}[source.format]
    rows, columns = layout(grid, header, source)

    problems = Findings()
    rows, columns = _spelled_as(rows, rows), _spelled_as(columns, rows)
    flows = sectors & {label.key[1] for label in rows} & {label.key[1] for label in columns}
    flows |= _false_totals(grid, *assign_roles(rows, columns, source.roles, flows, grid.file, problems), source)
    rows, columns = assign_roles(rows, columns, source.roles, flows, grid.file, problems)
    if not any(label.role == "sector" for label in columns):
        raise refusal(
            f"No sector heads both a row and a column when the table is read as `{source.format}`.",
            file=grid.file,
            remedy="Check `format`: mrio has two header rows and two label columns (region, sector), table has one "
            "of each, and oecd and wiod are as published.",
        )
    _refuse_shifted_cells(grid, rows, columns, problems)
    rows, columns = _usable(grid, rows, columns, problems)
    values = _numbers(grid, rows, columns, source.decimal, problems)
    problems.raise_errors()
    values, rows, columns = each_flow_once(values, rows, columns, grid.file, findings)
    refuse_subtotals(values, rows, columns, grid.file)
    return Matrix(values, rows, columns, grid.file)


def _without_margin(grid: Grid) -> tuple[Grid, int]:
    """The grid from its first label column on, and its first row that is wider than a title."""
    filled = grid.cells(slice(HEAD_ROWS)) != ""
    widths = filled.sum(axis=1)
    header = int(np.argmax((widths >= widths.max() / 2) & filled[:, 2:].any(axis=1)))
    left = next(at for at in range(len(grid.columns)) if any(grid.cells(slice(header, None), at)))
    if len(grid.rows) < header + 2 or len(grid.columns) < left + 3:
        raise refusal("This is too small for an input-output table.", file=grid.file, remedy="Check the path.")
    return replace(grid, columns=grid.columns[left:]), header


def _one_year(grid: Grid, header: int, year: int | None, findings: Findings) -> Grid:
    names = [text.casefold() for text in grid.cells(header)]
    if "year" not in names:
        if year is not None:
            raise refusal("The table has no column 'Year'.", file=grid.file, remedy="Leave out `year`.")
        return grid
    cells = grid.cells(ALL, names.index("year"))
    years = sorted({text for text in cells.tolist() if text.isdecimal()})
    chosen = str(year) if year is not None else max(years, default="")
    if chosen not in years:
        raise refusal(f"The table has no year {chosen}.", file=grid.file, remedy=f"It has: {listing(years, 30)}.")
    if year is None and len(years) > 1:
        message = f"The table holds the years {years[0]} to {chosen}, and {chosen} was taken."
        findings.add("warning", message, file=grid.file, remedy="Set `year` to confirm or change that.")
    keep = (cells == chosen) | ~np.isin(cells, years)
    return replace(
        grid,
        starts=grid.starts[keep],
        lengths=grid.lengths[keep],
        rows=grid.rows[keep],
        columns=np.delete(grid.columns, names.index("year")),
    )


def national_region(source: InputOutputTable, stated: str = "") -> str:
    if len(source.home) > 1:
        raise refusal("A national table has one region.", file=source.path, remedy="Give `home` one name.")
    return source.home[0] if source.home else stated or HOME


def _headings(grid: Grid, header: int, region: str) -> _Labels:
    rows = [Label(text, region, text, at) for at, text in enumerate(grid.cells(ALL, 0)) if at > header]
    return rows, [Label(text, region, text, at) for at, text in enumerate(grid.cells(header)) if at]


def _table(grid: Grid, header: int, source: InputOutputTable) -> _Labels:
    return _headings(grid, header, national_region(source))


def _mrio(grid: Grid, header: int, source: InputOutputTable) -> _Labels:
    labels = grid.cells(ALL, [0, 1])
    sectors = {text.casefold() for text in labels[header + 1 :, 1]} - {""}
    shared = [len(sectors & {text.casefold() for text in grid.cells(at)[2:]}) for at in (header, header + 1)]
    # Merged cells leave the row of regions as narrow as a title.
    second = header if header and shared[0] and shared[0] >= shared[1] else header + 1
    headings = grid.cells([second - 1, second])[:, 2:].T
    return _pairs(labels[second + 1 :].tolist(), second + 1), _pairs(headings.tolist(), 2)


def _pairs(pairs: list[list[str]], first: int) -> list[Label]:
    """An empty region repeats the one before it, as under a merged cell."""
    labels, current = [], ""
    for at, (region, code) in enumerate(pairs, first):
        if code:
            current = region or current
            labels.append(Label(f"{current}_{code}" if current else code, current, code, at))
        else:
            labels.append(Label(region, "", region, at))
    return labels


def _oecd(grid: Grid, header: int, source: InputOutputTable) -> _Labels:
    rows, columns = (
        [replace(label, text=(text := label.text.partition(":")[0].strip()), code=text) for label in side]
        for side in _headings(grid, header, "")
    )
    if not any(re.match("(?i)(TTL|DOM)_(?!INT_FNL)", label.text) for label in rows):

        def split(label: Label) -> Label:
            region, _, code = label.text.partition("_")
            return replace(label, region=region, code=code) if code else label

        return list(map(split, rows)), list(map(split, columns))

    region = national_region(source)
    codes = {label.code.casefold(): label.code for label in columns}

    def national(label: Label) -> Label:
        origin, _, rest = label.text.casefold().partition("_")
        code = codes.get(rest) or codes.get(f"d{rest}")
        if code and origin in ("ttl", "dom", "imp"):
            return replace(label, region=REST_OF_WORLD if origin == "imp" else region, code=code.upper())
        return replace(label, region=region)

    return list(map(national, rows)), [replace(label, region=region) for label in columns]


def _wiod(grid: Grid, header: int, source: InputOutputTable) -> _Labels:
    region = national_region(source)
    names = [text.casefold() for text in grid.cells(header)]
    if not {"code", "origin"} <= set(names):
        raise refusal(
            "There are no columns 'Code' and 'Origin', as a WIOD national table has.",
            file=grid.file,
            remedy="Check `format` and `sheet`.",
        )
    keys = [names.index("code"), names.index("origin")]
    rows = [
        Label(f"{code} ({origin})", REST_OF_WORLD if origin.casefold() == "imports" else region, code, at)
        for at, (code, origin) in enumerate(grid.cells(ALL, keys))
        if at > header
    ]
    headings = enumerate(grid.cells(header))
    return rows, [Label(text, region, text, at) for at, text in headings if at not in keys]


def _spelled_as(labels: list[Label], rows: list[Label]) -> list[Label]:
    """Each region and code takes the letter case that most rows give it."""

    def usual(texts: list[str]) -> dict[str, str]:
        return {text.casefold(): text for _, text in sorted((count, text) for text, count in Counter(texts).items())}

    regions, codes = usual([label.region for label in rows]), usual([label.code for label in rows])
    return [
        replace(label, region=regions.get(label.key[0], label.region), code=codes.get(label.key[1], label.code))
        for label in labels
    ]


def _false_totals(grid: Grid, rows: list[Label], columns: list[Label], source: InputOutputTable) -> set[str]:
    """The codes of columns such as `total care`, which are named like a total but are none."""
    doubtful = list(filter(is_doubtful_total, columns))
    sellers = [label for label in rows if label.role == "sector" or is_doubtful_total(label)] if doubtful else []
    false = set()
    for label in doubtful:
        buyers = [other for other in columns if other.role not in ("ignore", "output") or other is label]
        values = _numbers(grid, sellers, buyers, source.decimal, Findings())
        if not sums_of_neighbours(values.T, buyers, [label]):
            false.add(label.key[1])
    return false


def _refuse_shifted_cells(grid: Grid, rows: list[Label], columns: list[Label], problems: Findings) -> None:
    used = [label for label in columns if label.role not in ("", "ignore")]
    positions = [label.position for label in used]
    width = grid.columns[max(label.position for label in columns if label.role)] + 1
    for row in rows:
        at = row.position
        if row.role in ("sector", "imports") and grid.separator and grid.lengths[at] < width:
            if looks_numeric(grid.block(at, positions)).any():
                problems.add("error", SHORT_ROW[0], file=grid.file, rows=[grid.rows[at]], remedy=SHORT_ROW[1])
        elif not row.role:
            cells = [text.casefold() for text in grid.cells(at, positions)]
            for header in [label.key[1] for label in used], [label.text.casefold() for label in used]:
                if cells != header and sorted(cells) == sorted(header):
                    message = "This second header has the columns in another order."
                    problems.add("error", message, file=grid.file, rows=[grid.rows[at]], remedy="Keep one order.")


def _usable(grid: Grid, rows: list[Label], columns: list[Label], problems: Findings) -> _Labels:
    """Without totals, and without headings and notes, which hold no number."""
    row_at, column_at = ([label.position for label in side if label.role != "ignore"] for side in (rows, columns))
    unknown_rows = [r for r in rows if not r.role and looks_numeric(grid.block(r.position, column_at)).any()]
    unknown_columns = [c for c in columns if not c.role and looks_numeric(grid.block(row_at, c.position)).any()]
    usable = []
    for side, labels, unknown, others in (
        ("row", rows, unknown_rows, columns),
        ("column", columns, unknown_columns, rows),
    ):
        kept = sorted((label for label in labels if label.role not in ("", "ignore")), key=lambda label: label.key)
        counts = Counter(label.key for label in kept if label.role != "output")
        twice = [label for label in kept if counts[label.key] > 1]
        repeated = (
            f"These {side}s are repeated: {listing(dict.fromkeys(label.text for label in twice))}.",
            "Keep one of each, or add them up. Check `format` too.",
        )
        for faulty in filter(None, [unknown, twice]):
            message, remedy = repeated if faulty is twice else describe_unknown(unknown, others, side)
            numbers = sorted(grid.rows[label.position] for label in faulty) if side == "row" else []
            problems.add("error", message, file=grid.file, rows=numbers, remedy=remedy)
        usable.append(kept)
    return usable[0], usable[1]


def _numbers(grid: Grid, rows: list[Label], columns: list[Label], decimal: str | None, problems: Findings) -> Floats:
    row_at = [label.position for label in rows]
    cells = grid.block(row_at, [label.position for label in columns])
    parsed = parse_column(cells, decimal=decimal, semicolons=grid.separator == ";")
    flows = np.outer([label.role != "output" for label in rows], [label.role != "output" for label in columns])
    for marked, problem, remedy in (
        (parsed.wrong, "hold no number", "Write plain numbers, and leave a cell empty for 0."),
        (parsed.ambiguous, "have a mark that could be for decimals or thousands", DECIMAL_REMEDY),
    ):
        if (faulty := marked.reshape(flows.shape) & flows).any():
            shown = listing(
                f"'{cells[at]:.40}' under {columns[at % len(columns)].text}" for at in np.flatnonzero(faulty)[:3]
            )
            message = f"Cells {problem}: {shown}{f' and {faulty.sum() - 3:,} more' * int(faulty.sum() > 3)}."
            numbers = np.sort(grid.rows[row_at][faulty.any(axis=1)])
            problems.add("error", message, file=grid.file, rows=numbers, remedy=remedy)
    return np.nan_to_num(parsed.values, copy=False).reshape(flows.shape) + 0.0
