"""Tables with one header row, read as text so that the region `NA` and the sector `01` survive."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.grids import HEAD_ROWS, TEXT, Grid, read_grid
from graphsim.loaders.numbers import parse_column
from graphsim.text import column_text

DECIMAL_REMEDY = "Give the file's decimal mark, as `decimal: ','` or `decimal: '.'`, or remove the thousands marks."


def read_table(
    path: Path | str,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    expect: Sequence[str] = (),
) -> pd.DataFrame:
    """Text cells ("" where empty), indexed by the row numbers that a user sees.

    `expect` holds likely names of columns, which tell the header from the titles above it.
    """
    grid = read_grid(Path(path), sheet=sheet, encoding=encoding, decimal=decimal, expect=expect)
    at = _header_row(grid, expect)
    header, body, rows = grid.cells[at], grid.cells[at + 1 :], grid.rows[at + 1 :]
    named = np.flatnonzero(header != "")
    names = pd.Index(header[named].tolist())
    if len(twice := names[names.str.casefold().duplicated()]):
        raise refusal(f"Columns are repeated: {listing(twice)}.", file=path, remedy="Give each its own name.")
    if len(spilling := rows[(body[:, named[-1] + 1 :] != "").any(axis=1)]):
        raise refusal(
            "There are more cells than the header has names.",
            file=path,
            rows=spilling,
            remedy="Name every column, and put quotes around cells that hold the separator.",
        )
    if not len(rows):
        raise refusal("The table has no rows below its header.", file=path)
    columns = {name: body[:, column].tolist() for name, column in zip(names, named, strict=True)}
    table = pd.DataFrame(columns, index=rows, dtype="str")
    table.attrs.update(decimal=decimal, semicolons=grid.semicolons)
    return table


def _header_row(grid: Grid, expect: Sequence[str]) -> int:
    head = grid.cells[:HEAD_ROWS]
    filled = (head != "").sum(axis=1)
    words = {word.casefold() for word in expect}
    matches = np.array([len(words & {cell.casefold() for cell in row}) for row in head.tolist()])
    wide = filled > filled.max() / 2
    return int(np.argmax(matches * 2 + wide))


def column_numbers(
    table: pd.DataFrame, column: str, *, file: Path | str, empty: float | None = None, minimum: float | None = None
) -> Floats:
    """A column as finite numbers. Empty cells become `empty`, or are refused if that is None."""
    problems = Findings()
    cells = table[column]

    def refuse(where: np.ndarray, message: str, remedy: str) -> None:
        if where.any():
            shown = listing([f"'{text:.40}'" for text in column_text(cells[where]).unique()], 3)
            message = f"Column '{column}' {message.format(shown)}."
            problems.add("error", message, file=file, rows=table.index[where], remedy=remedy)

    parsed = parse_column(
        cells,
        decimal=table.attrs.get("decimal"),
        semicolons=table.attrs.get("semicolons", False),
        context=lambda: np.array(table.select_dtypes("str").head(10_000).fillna("").to_numpy(), TEXT),
    )
    values, missing = parsed.values, parsed.empty
    refuse(parsed.ambiguous, "holds {}, where the mark could be for decimals or thousands", DECIMAL_REMEDY)
    refuse(parsed.wrong, "holds {} in place of a number", "Write plain numbers, all with the same decimal mark.")
    if empty is None:
        refuse(missing, "is empty", "Fill it in, or remove the row.")
    if minimum is not None:
        refuse(values < minimum, f"holds {{}}, which is below {minimum:g}", "Correct it, or remove the row.")
    problems.raise_errors()
    values[missing] = empty
    values += 0.0  # Turns -0 into 0.
    return values
