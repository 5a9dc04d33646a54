"""What a run writes while it goes: checkpoints, and the tables of each step."""

import json
import logging
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from graphsim.engine import tables
from graphsim.engine.engine import Engine
from graphsim.engine.snapshots import Snapshot
from graphsim.errors import OutputError

DETAIL: dict[str, Callable[[Engine], pd.DataFrame]] = {
    "firms": tables.firms,
    "stocks": tables.stocks,
    "households": tables.households,
    "countries": tables.countries,
    "shipments": tables.shipments,
    "edge_flows": tables.edge_flows,
}
_CHECKPOINTS_KEPT = 10
_STEP = "step-" + "[0-9]" * 7
_log = logging.getLogger("graphsim")


def _write_whole(path: Path, write: Callable[[BinaryIO], None]) -> None:
    draft = path.with_suffix(".draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            write(stream)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OutputError(f"Could not write {path}: {error.strerror or error}.") from error


def _arrow(table: pd.DataFrame, step: int) -> pa.Table:
    """With the same types in every step, however many labels it has."""
    columns = {"step": pa.array(np.full(len(table), step, np.int32))}
    for name, values in table.items():
        labels = isinstance(values.dtype, pd.CategoricalDtype)
        columns[name] = pa.array(values).cast(pa.dictionary(pa.int32(), pa.string())) if labels else pa.array(values)
    return pa.table(columns)


def read_checkpoint(path: Path) -> Snapshot:
    with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
        arrays = {name: stored[name] for name in stored.files}
    return Snapshot(json.loads(arrays.pop("notes").tobytes()), arrays)


class WorkFiles:
    """Checkpoints lie in `checkpoints/`. A step's tables lie in `partial/` until the run ends and joins them."""

    def __init__(self, folder: Path, detail: bool) -> None:
        self.folder, self.detail = folder, detail

    def _checkpoints(self) -> list[Path]:
        return sorted((self.folder / "checkpoints").glob(f"{_STEP}.npz"))

    def _part(self, name: str, step: int) -> Path:
        return self.folder / "partial" / name / f"step-{step:07}.parquet"

    def record(self, engine: Engine) -> None:
        for name, table_of in DETAIL.items() if self.detail else ():
            table = _arrow(table_of(engine), engine.step)
            _write_whole(self._part(name, engine.step), lambda stream: pq.write_table(table, stream))  # noqa: B023

    def checkpoint(self, snapshot: Snapshot) -> None:
        arrays = snapshot.arrays | {"notes": np.frombuffer(json.dumps(snapshot.notes).encode(), np.uint8)}
        path = self.folder / "checkpoints" / f"step-{snapshot.notes['step']:07}.npz"
        _write_whole(path, lambda stream: np.savez(stream, allow_pickle=False, **arrays))
        for old in self._checkpoints()[:-_CHECKPOINTS_KEPT]:
            old.unlink()

    def _readable(self) -> Iterator[tuple[Path, Snapshot]]:
        for path in reversed(self._checkpoints()):
            try:
                yield path, read_checkpoint(path)
            except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
                _log.warning("warning: %s is damaged (%s), and is passed over.", path, error)

    def latest(self) -> tuple[Path, Snapshot] | None:
        return next(self._readable(), None)

    def has_steps(self, last: int) -> bool:
        """Whether the tables that were asked for exist up to this step."""
        names = DETAIL if self.detail else ()
        return all(self._part(name, step).exists() for name in names for step in range(last + 1))

    def join_tables(self, last: int, into: Path) -> None:
        """One file per table, with a row group per step."""
        for name in DETAIL if self.detail else ():
            with pq.ParquetWriter(into / f"{name}.parquet", pq.read_schema(self._part(name, 0))) as writer:
                for step in range(last + 1):
                    writer.write_table(pq.read_table(self._part(name, step)))

    def clear(self, *, checkpoints: bool) -> None:
        """Remove the working files of a run, and no others."""
        folders = [self.folder / "partial" / name for name in DETAIL] + [self.folder / "checkpoints"] * checkpoints
        for folder in folders:
            for suffix in "parquet", "npz", "draft":
                for path in folder.glob(f"{_STEP}.{suffix}"):
                    path.unlink()
        for folder in *folders, self.folder / "partial":
            with suppress(OSError):
                folder.rmdir()
