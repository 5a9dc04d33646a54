"""The one way from a value to text, so that a code reads the same in a table, a layer, a selector and an export."""

import json
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa

_LARGEST_EXACT = 2**53


def as_text(value: object) -> str:
    """A value as a person would type it: 7.0 is `7`, True is `true`, and what is missing is empty.

    Text stays as it was written, but for spaces around it, and for accents, which Unicode can store in two ways
    and which get the composed one. A list or a mapping becomes JSON.
    """
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, np.ndarray | list | tuple | dict):
        return json.dumps(value.tolist() if isinstance(value, np.ndarray) else value, ensure_ascii=False, default=str)
    if value != value if isinstance(value, float) else pd.isna(value):
        return ""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) <= _LARGEST_EXACT:
        return str(int(value))
    return value.hex() if isinstance(value, bytes) else str(value)


def is_bare(texts: pa.ChunkedArray) -> bool:
    """Whether they hold only visible ASCII, and so need no trimming. One look at their bytes tells."""
    return all(np.frombuffer(part.buffers()[2] or b"", np.int8).min(initial=127) > ord(" ") for part in texts.chunks)


def column_text(column: pd.Series) -> pd.Series:
    """`as_text` of each cell of a column of any type."""
    if isinstance(column.dtype, pd.StringDtype):
        text = column.fillna("").astype("str")
        if is_bare(pa.chunked_array(text)):
            return text
        text = text.str.strip()
        accented = ~text.str.isascii().to_numpy(np.bool_)
        changed = {
            word: as_text(word) for word in text[accented].unique() if not unicodedata.is_normalized("NFC", word)
        }
        return text.mask(text.isin(changed), text.map(changed)) if changed else text
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = column_text(column.cat.categories.to_series()).array
        return pd.Series(names.take(column.array.codes, allow_fill=True, fill_value=""), column.index, name=column.name)
    if column.dtype.kind in "iu":
        return (
            column.astype("int64[pyarrow]" if column.dtype.kind == "i" else "uint64[pyarrow]").astype("str").fillna("")
        )
    # Through numpy, a 32-bit 1.1 stays `1.1`.
    cells = column.to_numpy() if column.dtype.kind == "f" else column.astype(object)
    return pd.Series([as_text(value) for value in cells], column.index, dtype="str", name=column.name)
