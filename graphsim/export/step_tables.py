"""The tables of every step, which `--detail` writes.

Each table grows in a part, `partial/<table>/step-<first>.parquet`, until a checkpoint or the end of the run.
"""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from graphsim.engine import tables
from graphsim.engine.engine import Engine
from graphsim.errors import OutputError
from graphsim.files import duplicate, replacing, writing_to

DETAIL: dict[str, Callable[[Engine], pd.DataFrame]] = {
    "firms": tables.firms,
    "stocks": tables.stocks,
    "households": tables.households,
    "countries": tables.countries,
    "shipments": tables.shipments,
    "edge_flows": tables.edge_flows,
}
# Steps are written together, since each group of rows repeats the names of all agents and routes.
_ROWS_AT_ONCE = 500_000


def _column(values: pd.Series, gaps: bool) -> pa.Array:
    """With the same type in every step, however many labels it has."""
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return pa.array(values.to_numpy() if values.dtype.kind in "fi" else values.array, from_pandas=gaps)
    codes = values.array.codes.astype(np.int32)
    names = pa.array(values.dtype.categories.array, pa.large_string())
    dictionary = names.combine_chunks() if isinstance(names, pa.ChunkedArray) else names
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), dictionary, safe=False)


def _typed(table: pd.DataFrame, step: int, gaps: bool) -> pa.Table:
    columns = {"step": pa.array(np.full(len(table), step, np.int32))}
    columns |= {name: _column(values, gaps) for name, values in table.items()}
    # Numbers that cannot be null are written a fifth sooner, and only an edge's value can be unknown.
    fields = [pa.field(name, data.type, gaps or not pa.types.is_primitive(data.type)) for name, data in columns.items()]
    return pa.Table.from_arrays(list(columns.values()), schema=pa.schema(fields))


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """Looking for repeated numbers, and for each column's extremes, would take longer than all the rest."""
    labels = [field.name for field in schema if not pa.types.is_primitive(field.type)]
    return pq.ParquetWriter(
        path, schema, use_dictionary=labels, write_statistics=["step"], dictionary_pagesize_limit=2**30
    )


def _with_own_routes(rows: pa.Table) -> pa.Table:
    """A run lists every route that it has met, and a resumed one has met fewer. Both must write the same bytes."""
    if "route" not in rows.column_names:
        return rows
    routes = rows["route"].combine_chunks()
    used = routes.indices.dictionary_encode()
    own = pa.DictionaryArray.from_arrays(used.indices, routes.dictionary.take(used.dictionary))
    return rows.set_column(rows.column_names.index("route"), "route", own)


class StepTables:
    def __init__(self, folder: Path, *, durable: bool) -> None:
        """Only `durable` parts are sure to outlast a power cut, which matters to a run with checkpoints."""
        self._folder = folder
        self._durable = durable
        self._waiting: dict[str, list[pa.Table]] = {name: [] for name in DETAIL}
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._open_parts = ExitStack()
        self._steps = range(0)
        """Those of the part that is growing."""

    def _parts(self, name: str) -> dict[int, Path]:
        return {int(path.stem[5:]): path for path in sorted(self._folder.glob(f"partial/{name}/step-*[0-9].parquet"))}

    def record(self, engine: Engine) -> None:
        if not self._steps or engine.step != self._steps.stop:  # A run that went back writes those steps again.
            self.end_part()
            for later in (p for name in DETAIL for first, p in self._parts(name).items() if first >= engine.step):
                later.unlink()
            self._steps = range(engine.step, engine.step)
        for name, table_of in DETAIL.items():
            self._waiting[name].append(_typed(table_of(engine), engine.step, gaps=name == "edge_flows"))
        self._steps = range(self._steps.start, engine.step + 1)
        if sum(len(table) for steps in self._waiting.values() for table in steps) >= _ROWS_AT_ONCE:
            self._write()

    def _write(self) -> None:
        try:
            for name, steps in self._waiting.items():
                part = f"partial/{name}/step-{self._steps.start:07}.parquet"
                with writing_to(part):
                    if steps and name not in self._writers:
                        draft = self._open_parts.enter_context(replacing(self._folder / part, durable=self._durable))
                        self._writers[name] = self._open_parts.enter_context(_writer(draft, steps[0].schema))
                    if steps:
                        self._writers[name].write_table(pa.concat_tables(steps).combine_chunks(), 2**26)
                steps.clear()
        except BaseException:
            with self._start_anew():  # Leaving with an error drops the drafts.
                raise

    def _start_anew(self) -> ExitStack:
        self._waiting, self._writers, self._steps = {name: [] for name in DETAIL}, {}, range(0)
        return self._open_parts.pop_all()

    def end_part(self) -> None:
        """Make all that was recorded readable."""
        self._write()
        last = {"last_step": str(self._steps.stop - 1)}
        writers = self._writers.values()
        with writing_to("the tables in partial/"), self._start_anew():
            for writer in writers:
                writer.add_key_value_metadata(last)

    def _spans(self, name: str, last: int) -> dict[Path, int]:
        """The parts with the steps up to `last`, and the last step that counts in each. Empty if a step is missing."""
        parts = {first: path for first, path in self._parts(name).items() if first <= last}
        ends = dict(zip(parts.values(), [*(first - 1 for first in list(parts)[1:]), last], strict=False))
        # The first release wrote a part for each step.
        held = (int(pq.read_metadata(path).metadata.get(b"last_step", first)) for first, path in parts.items())
        return ends if 0 in parts and all(map(int.__ge__, held, ends.values())) else {}

    def has_steps(self, last: int) -> bool:
        return all(self._spans(name, last) for name in DETAIL)

    def join(self, last: int, into: Path) -> None:
        """One file per table. A step that was recorded, and then undone by a retry, is left out."""
        whole = self._steps == range(last + 1)
        self.end_part()
        for name in DETAIL:
            if not (spans := self._spans(name, last)):
                raise OutputError(f"Some steps are missing from {self._folder / 'partial' / name}. Run again.")
            if whole:
                duplicate(next(iter(spans)), into / f"{name}.parquet")
                continue
            schema = pq.read_schema(list(spans)[-1])
            with _writer(into / f"{name}.parquet", schema) as writer:
                for path, end in spans.items():
                    with pq.ParquetFile(path) as part:
                        for rows in map(part.read_row_group, range(part.num_row_groups)):
                            counted = rows.filter(pc.less_equal(rows["step"], end))
                            writer.write_table(_with_own_routes(counted).cast(schema), 2**26)
