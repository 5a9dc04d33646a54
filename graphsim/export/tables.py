"""Writing tables and plain data."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphsim.text import as_text

# Ids made of coordinates, such as -95.3,29.7:rail, start with a minus but hold nothing that a spreadsheet could call.
_FORMULA = re.compile(r"(?![-+]?[\d.]+(,[-+]?[\d.]+(#\d+)?(:\w+)?(#\d+)?)?$)(\s*[-+=@]|[\t\r])")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_UNUSUAL = r'^\W|[",\\\x00-\x1f]'
ROWS_AT_ONCE = 20_000


def _spelling(cell: object) -> str:
    return repr(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def as_texts(values: pd.Series, encode: Callable[[Any], str], missing: str, quote: str = "") -> Any:
    """An Arrow array of text for a column of any type. Ordinary text just gets the `quote`; the rest is encoded."""
    if values.dtype.kind == "f":
        numbers = values.to_numpy(np.float64, na_value=np.nan) + 0.0
        text = pa.array(numbers, mask=~np.isfinite(numbers)).cast(pa.string())
        # Readers take a column's type from its spelling, which must not change from one run to the next.
        whole = pc.and_not(pa.array(numbers == np.floor(numbers)), pc.match_substring(text, "e"))
        text = pc.binary_join_element_wise(text, pc.if_else(whole, ".0", ""), "")
        for infinite in np.unique(numbers[np.isinf(numbers)]).tolist():
            text = pc.if_else(numbers == infinite, encode(infinite), text)
    elif isinstance(values.dtype, pd.StringDtype):
        given = pa.chunked_array(pa.array(values)).cast(pa.string()).combine_chunks()
        unusual = pc.match_substring_regex(given, _UNUSUAL).fill_null(False)
        encoded = pa.array(map(encode, given.filter(unusual).to_pylist()), pa.string())
        text = pc.replace_with_mask(pc.binary_join_element_wise(quote, given, quote, ""), unusual, encoded)
    elif values.dtype.kind in "iu":
        text = pa.array(values).cast(pa.string())
    else:
        # Objects go by their spelling, since lists have no hash, and 1 equals True.
        codes = pd.factorize(values.map(_spelling) if values.dtype == object else values)[0]
        distinct, first = np.unique(codes, return_index=True)
        texts = pa.array(map(encode, values.iloc[first[distinct >= 0]].tolist()), pa.string())
        text = texts.take(pa.array(codes, mask=codes < 0))
    return text.fill_null(missing)


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        value = "|".join(map(as_text, value))
    text = "" if pd.isna(value) else f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_lines(table: pd.DataFrame) -> Iterator[str]:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    yield ",".join(map(_cell, table.columns)) + "\n"
    for start in range(0, len(table), ROWS_AT_ONCE):
        columns = [as_texts(values, _cell, "") for _, values in table.iloc[start : start + ROWS_AT_ONCE].items()]
        # An empty line would be no row to its readers.
        yield from ((line or '""') + "\n" for line in pc.binary_join_element_wise(*columns, ",").to_pylist())


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(csv_lines(pd.DataFrame(table).drop(columns="geometry", errors="ignore")))


def write_json(value: object, path: Path) -> None:
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")
