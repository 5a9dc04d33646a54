"""CSV and its kin."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from graphsim.findings import refusal
from graphsim.limits import check_limit
from graphsim.loaders.formats.grids import HEAD_ROWS, NO_TEXT, Grid, grid_of
from graphsim.text import is_bare

_SEPARATORS = "\t;|,"
_MOST_BYTES_AT_ONCE = 2**30


def read_delimited(path: Path, encoding: str | None) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))  # A cell may hold a whole shape, as text.
    with path.open(encoding=encoding or "utf-8-sig", newline="") as stream:
        separator = _separator(list(islice(stream, HEAD_ROWS)))
        stream.seek(0)
        with suppress(pa.ArrowInvalid):
            if path.stat().st_size < _MOST_BYTES_AT_ONCE and (
                grid := _rectangle(stream.read().encode(), separator, path)
            ):
                return grid
        stream.seek(0)
        return grid_of(_rows(stream, separator, path), path, separator=separator)


def _rectangle(content: bytes, separator: str, path: Path) -> Grid | None:
    """Ten times as fast as row by row, for a file in which each line is one row, and all are of one length."""
    height = content.count(b"\n") + (not content.endswith(b"\n"))
    width = content.count(separator.encode(), 0, content.find(b"\n")) + 1
    check_limit("table_cells", height * width, path)
    if b'"' in content and (content.count(b'"') % 2 or f'{separator} "'.encode() in content or b'  "' in content):
        return None
    names = list(map(str, range(width)))
    reading = ReadOptions(column_names=names, use_threads=False, block_size=2**24)
    converting = ConvertOptions(column_types=dict.fromkeys(names, NO_TEXT.type))
    table = read_csv(
        pa.py_buffer(content), reading, ParseOptions(delimiter=separator, ignore_empty_lines=False), converting
    )
    if len(table) != height:
        return None
    cells = pa.chunked_array([NO_TEXT, *(part for column in table for part in column.chunks)])
    text = (cells if is_bare(cells) else pc.utf8_trim_whitespace(cells)).combine_chunks()
    filled = (pc.binary_length(text).to_numpy()[1:] > 0).reshape(width, height)
    rows = 1 + np.flatnonzero(filled.any(axis=0))
    return Grid(
        text, rows, np.full(len(rows), width), rows, np.flatnonzero(filled.any(axis=1)), path, separator, height
    )


def _separator(lines: list[str]) -> str:
    """The one that cuts most lines into the same number of cells."""

    def agreeing_lines(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
        return max(widths.values(), default=0)

    return max(_SEPARATORS, key=agreeing_lines)


def _rows(stream: Iterable[str], separator: str, path: Path) -> Iterator[list[str]]:
    count = 0
    try:
        for row in csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True):
            count += 1
            yield row
    except csv.Error as error:
        raise refusal(
            f"Cannot read the row: {error}.", file=path, rows=[count + 1], remedy="Look for a stray quote mark."
        ) from None
