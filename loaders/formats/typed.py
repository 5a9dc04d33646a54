"""Tables whose columns have types, which they keep: Parquet and dBase."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphsim.limits import check_limit

_HARMLESS_BYTES = 100_000_000
# Beside a null, a whole number would become a float, and lose its last digits.
NULLABLE = {
    **{getattr(pa, f"int{bits}")(): pd.Int64Dtype() for bits in (8, 16, 32, 64)},
    **{getattr(pa, f"uint{bits}")(): pd.UInt64Dtype() for bits in (8, 16, 32, 64)},
    pa.bool_(): pd.BooleanDtype(),
}


def read_parquet(path: Path) -> pa.Table:
    """Text stays packed as a dictionary, so that its size is known before the memory is taken."""
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(path)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [(group.column(at), field) for group in groups for at, field in enumerate(metadata.schema)]
    check_limit("table_cells", sum(chunk.num_values for chunk, _ in chunks), path)
    stored = (max(chunk.total_uncompressed_size, chunk.num_values * max(field.length, 8)) for chunk, field in chunks)
    _check_unpacked(sum(stored), path)
    texts = [field.path for field in metadata.schema if field.physical_type == "BYTE_ARRAY"]
    with pyarrow.parquet.ParquetFile(path, read_dictionary=texts) as file:
        table = pa.concat_tables([file.read_row_group(at) for at in range(metadata.num_row_groups)] or [file.read()])
    _check_unpacked(sum(_unpacked_bytes(part) for column in table.columns for part in column.chunks), path)
    return table


def _unpacked_bytes(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return 8 * len(array) + int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_unpacked_bytes, array.flatten()))
    return _unpacked_bytes(array.values) if hasattr(array, "values") else int(array.nbytes)


def _check_unpacked(size: int, path: Path) -> None:
    check_limit("unzipped_mb", size / 1e6, path)
    if size > _HARMLESS_BYTES:
        check_limit("packing_ratio", size / path.stat().st_size, path)


def read_dbase(path: Path, encoding: str | None) -> pa.Table:
    import pyogrio

    info = pyogrio.read_info(path, encoding=encoding)
    check_limit("table_cells", info["features"] * len(info["fields"]), path)
    encoding = encoding or (None if info["encoding"] == "UTF-8" else "UTF-8")
    return pa.Table.from_pandas(pyogrio.read_dataframe(path, read_geometry=False, encoding=encoding, ADJUST_TYPE="YES"))


def frame_of(table: pa.Table) -> pd.DataFrame:
    """With its rows counted from 1."""
    return with_labels(table.to_pandas(types_mapper=NULLABLE.get), first_row=1)


def with_labels(frame: pd.DataFrame, first_row: int = 0) -> pd.DataFrame:
    """Indexed by row number. An index that holds labels becomes the first columns, unless they are there already."""
    index = frame.index
    # Whole numbers are only the rows' numbers, unless they are named, or are sector codes that head columns too.
    codes = len(index) > 0 and str(index[0]) in map(str, frame.columns) and index[0] != 0
    labels = any(index.names) or codes or not pd.api.types.is_integer_dtype(index)
    if labels and not set(index.names) <= set(frame.columns):
        frame = frame.reset_index(allow_duplicates=True)
    return frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
