"""Tables whose columns have types, which they keep: Parquet and dBase."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from graphsim.limits import check_limit

# Beside a null, a whole number would become a float, and lose its last digits.
_NULLABLE = {
    **{getattr(pa, f"int{bits}")(): pd.Int64Dtype() for bits in (8, 16, 32, 64)},
    **{getattr(pa, f"uint{bits}")(): pd.UInt64Dtype() for bits in (8, 16, 32, 64)},
    pa.bool_(): pd.BooleanDtype(),
}


def read_parquet(path: Path) -> pa.Table:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(path)
    check_limit("table_cells", metadata.num_rows * metadata.num_columns, path)
    return pyarrow.parquet.read_table(path)


def read_dbase(path: Path, encoding: str | None) -> pa.Table:
    import pyogrio

    info = pyogrio.read_info(path, encoding=encoding)
    check_limit("table_cells", info["features"] * len(info["fields"]), path)
    return pa.Table.from_pandas(pyogrio.read_dataframe(path, read_geometry=False, encoding=encoding))


def frame_of(table: pa.Table) -> pd.DataFrame:
    """With its rows counted from 1, and an index that holds labels as its first columns."""
    frame = table.to_pandas(types_mapper=_NULLABLE.get)
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
