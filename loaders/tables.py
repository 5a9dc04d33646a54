"""A column of a table as numbers, or a refusal that names the rows."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.errors import listing
from graphsim.findings import Findings
from graphsim.loaders.numbers import parse_column
from graphsim.text import column_text

DECIMAL_REMEDY = "Give the file's decimal mark, as `decimal: ','` or `decimal: '.'`, or remove the thousands marks."


def column_numbers(
    table: pd.DataFrame,
    column: str,
    *,
    file: Path | str,
    empty: float | None = None,
    minimum: float = -np.inf,
    maximum: float = np.inf,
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
        context=lambda: column_text(
            pd.Series(table.head(10_000).select_dtypes(["str", "category"]).to_numpy().ravel())
        ),
    )
    values, missing = parsed.values, parsed.empty
    refuse(parsed.ambiguous, "holds {}, where the mark could be for decimals or thousands", DECIMAL_REMEDY)
    refuse(parsed.wrong, "holds {} in place of a number", "Write plain numbers, all with the same decimal mark.")
    if empty is None:
        refuse(missing, "is empty", "Fill it in, or remove the row.")
    for outside, bound in (values < minimum, f"below {minimum:g}"), (values > maximum, f"above {maximum:g}"):
        refuse(outside, f"holds {{}}, which is {bound}", "Check its unit and correct it, or remove the row.")
    problems.raise_errors()
    values[missing] = empty
    values += 0.0  # Turns -0 into 0.
    return values
