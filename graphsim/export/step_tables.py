"""The tables of every step, which `--detail` writes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from graphsim.engine import tables
from graphsim.engine.engine import Engine
from graphsim.files import replacing, writing_to

DETAIL: dict[str, Callable[[Engine], pd.DataFrame]] = {
    "firms": tables.firms,
    "stocks": tables.stocks,
    "households": tables.households,
    "countries": tables.countries,
    "shipments": tables.shipments,
    "edge_flows": tables.edge_flows,
}


def _part(name: str, step: int) -> str:
    return f"partial/{name}/step-{step:07}.parquet"


def _arrow(table: pd.DataFrame, step: int) -> pa.Table:
    """With the same types in every step, however many labels it has."""
    columns = {"step": pa.array(np.full(len(table), step, np.int32))}
    for name, values in table.items():
        labels = isinstance(values.dtype, pd.CategoricalDtype)
        columns[name] = pa.array(values).cast(pa.dictionary(pa.int32(), pa.string())) if labels else pa.array(values)
    return pa.table(columns)


def write_step(engine: Engine, folder: Path) -> None:
    for name, table_of in DETAIL.items():
        part = _part(name, engine.step)
        with writing_to(part), replacing(folder / part) as draft:
            pq.write_table(_arrow(table_of(engine), engine.step), draft)


def has_steps(folder: Path, last: int) -> bool:
    return all((folder / _part(name, step)).exists() for name in DETAIL for step in range(last + 1))


def join_steps(folder: Path, last: int, into: Path) -> None:
    """One file per table, with a row group per step."""
    for name in DETAIL:
        with pq.ParquetWriter(into / f"{name}.parquet", pq.read_schema(folder / _part(name, 0))) as writer:
            for step in range(last + 1):
                writer.write_table(pq.read_table(folder / _part(name, step)))
