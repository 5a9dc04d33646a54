"""The cells of a table as text, before a header is looked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphsim.arrays import Ints
from graphsim.limits import check_limit

HEAD_ROWS = 50
ALL = slice(None)
_CELLS_PER_BLOCK = 200_000
NO_TEXT = pa.array([""], pa.large_string())


@dataclass(frozen=True)
class Grid:
    """Trimmed text, without the rows and columns that are empty throughout."""

    text: pa.Array
    """One empty cell, and then the file's cells."""
    starts: Ints
    """Where each row starts in `text`."""
    lengths: Ints
    """How many cells the file gives each row."""
    rows: Ints
    """The number that a user sees beside each row."""
    columns: Ints
    """The position of each column in the file."""
    file: Path
    separator: str = ""
    stride: int = 1
    """How far apart in `text` the cells of a row are."""

    def block(self, rows: Any, columns: Any) -> pd.Series:
        """The cells of some rows and columns, row by row. Each of the two is an index, a slice or a list."""
        at = np.add.outer(self.starts[rows], self.columns[columns] * self.stride)
        at *= np.greater.outer(self.lengths[rows], self.columns[columns])
        in_one_piece = at.ndim == 1 and len(at) and (np.diff(at) == 1).all()
        return pd.Series(self.text.slice(at[0], len(at)) if in_one_piece else self.text.take(at.ravel()), dtype="str")

    def cells(self, rows: Any, columns: Any = ALL) -> NDArray[np.object_]:
        """A small `block` in its own shape."""
        cells: NDArray[np.object_] = self.block(rows, columns).to_numpy(object)
        return cells.reshape(self.rows[rows].shape + self.columns[columns].shape)


def grid_of(lines: Iterable[list[str]], file: Path, *, first_row: int = 1, separator: str = "") -> Grid:
    """Packed a block at a time, since a Python string for every cell would take five times the memory."""
    lines = iter(lines)
    blocks = [pa.array([[""]], pa.large_list(NO_TEXT.type))]
    count = 0
    for first in lines:
        blocks.append(pa.array(chain([first], islice(lines, _CELLS_PER_BLOCK // max(len(first), 100))), blocks[0].type))
        check_limit("table_cells", count := count + len(blocks[-1].values), file)
    rows = pa.concat_arrays(blocks)
    text = pc.utf8_trim_whitespace(rows.values)
    starts = rows.offsets.to_numpy()
    filled = np.flatnonzero(pc.binary_length(text).to_numpy())
    row = rows.value_parent_indices().to_numpy()[filled]
    kept, used = (np.flatnonzero(np.bincount(at)) for at in (row, filled - starts[row]))
    check_limit("table_cells", len(kept) * len(used), file)
    return Grid(text, starts[kept], np.diff(starts)[kept], kept - 1 + first_row, used, file, separator)
