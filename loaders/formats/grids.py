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
        at = at.ravel()
        in_one_piece = len(at) and (np.diff(at) == 1).all()
        return pd.Series(self.text.slice(at[0], len(at)) if in_one_piece else self.text.take(at), dtype="str")

    def cells(self, rows: Any, columns: Any = ALL) -> NDArray[np.object_]:
        """A small `block` in its own shape."""
        cells: NDArray[np.object_] = self.block(rows, columns).to_numpy(object)
        return cells.reshape(self.rows[rows].shape + self.columns[columns].shape)


def grid_of(lines: Iterable[list[str]], file: Path, *, first_row: int = 1, separator: str = "") -> Grid:
    """Packed a block at a time, since a Python string for every cell would take five times the memory."""
    lines = iter(lines)
    texts = [NO_TEXT]
    lengths, rows, columns = ([np.zeros(0, np.int64)] for _ in range(3))
    row_count = cell_count = 0
    for first in lines:
        block = pa.array(
            chain([first], islice(lines, _CELLS_PER_BLOCK // max(len(first), 100))), pa.list_(NO_TEXT.type)
        )
        cell_count += len(block.values)
        check_limit("table_cells", cell_count, file)
        texts.append(pc.utf8_trim_whitespace(block.values))
        filled = np.flatnonzero(pc.binary_length(texts[-1]).to_numpy())
        row = block.value_parent_indices().to_numpy()[filled]
        rows.append(row_count + np.flatnonzero(np.bincount(row)))
        columns.append(np.flatnonzero(np.bincount(filled - block.offsets.to_numpy()[row])))
        lengths.append(block.value_lengths().to_numpy())
        row_count += len(block)
    length, kept, used = np.concatenate(lengths), np.concatenate(rows), np.unique(np.concatenate(columns))
    check_limit("table_cells", len(kept) * len(used), file)
    starts = 1 + np.cumsum(length) - length
    return Grid(pa.concat_arrays(texts), starts[kept], length[kept], kept + first_row, used, file, separator)
