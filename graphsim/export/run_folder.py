"""The folder of a run while it goes: who may write there, and what stays when it fails or ends."""

import gc
import logging
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from graphsim.engine.engine import Engine
from graphsim.engine.history import History
from graphsim.engine.setup import Setup
from graphsim.engine.snapshots import Snapshot
from graphsim.errors import GraphsimError, InputError
from graphsim.export.checkpoints import STEP_PATTERN, checkpoint_files, latest_checkpoint, write_checkpoint
from graphsim.export.folder import Destination
from graphsim.export.report.anonymous import anonymous_files
from graphsim.export.run_files import run_files, run_inputs, write_records, write_run
from graphsim.export.run_maps import RunMaps
from graphsim.export.step_tables import DETAIL, StepTables
from graphsim.files import in_use, writing_to

START_AGAIN = "To start again, choose another folder, or delete checkpoints/ in this one."
_log = logging.getLogger("graphsim")
# A lock tells threads and processes apart, but not two simulations that one script steps in turn.
_holders: "weakref.WeakValueDictionary[Path, RunFolder]" = weakref.WeakValueDictionary()


class RunFolder:
    """Checkpoints lie in `checkpoints/`. A step's tables lie in `partial/` until the run ends and joins them."""

    def __init__(self, folder: Path, setup: Setup, *, detail: bool, resume: bool, anonymous: bool = False) -> None:
        self.folder = folder
        self._key = folder.resolve()
        self._tables = StepTables(folder, durable=bool(setup.scenario.checkpoint_every)) if detail else None
        self._resume = resume
        self._anonymous = anonymous
        self._results = Destination(folder, "run", run_inputs(setup))
        self._unfinished = Destination(folder / "partial", "unfinished run")
        self._has_work_files = detail or bool(setup.scenario.checkpoint_every)
        self._lock = ExitStack()
        self._busy = False
        self._left: dict[Path, int] | None = None
        """The working files as this run last saw them. None for a run that has none yet."""
        self._results.check(
            [
                *run_files(setup.scenario),
                *anonymous_files(setup.built, anonymous),
                *(f"{name}.parquet" for name in DETAIL if detail),
            ]
        )
        self._spare_unfinished_run()
        if resume and (interrupted := _holders.get(self._key)) and not interrupted._busy:
            interrupted._release()

    def _spare_unfinished_run(self) -> None:
        checkpoints, record = checkpoint_files(self.folder), self.folder / "run.json"
        ended = record.stat().st_mtime_ns if record.exists() else -1
        if checkpoints and not self._resume and checkpoints[-1].stat().st_mtime_ns > ended:
            raise InputError(
                f"{self.folder} holds the checkpoints of an unfinished run. To go on with it, give --resume "
                f"(resume=True). {START_AGAIN}"
            )

    def _work_folders(self) -> list[Path]:
        return [*(self.folder / "partial" / name for name in DETAIL), self.folder / "checkpoints"]

    def _work_files(self) -> dict[Path, int]:
        found = (path for folder in self._work_folders() for path in folder.glob(f"{STEP_PATTERN}.*"))
        return {path: path.stat().st_mtime_ns for path in found if path.suffix in (".parquet", ".npz", ".draft")}

    def _clear(self, *, checkpoints: bool) -> None:
        with writing_to(f"to {self.folder}"):
            for path in self._work_files():
                if checkpoints or path.suffix != ".npz":
                    path.unlink()
        for folder in *self._work_folders(), self.folder / "partial":
            with suppress(OSError):
                folder.rmdir()

    def _take(self) -> None:
        if self._key in _holders:
            gc.collect()  # A simulation that its script has dropped holds nothing.
        if self._key in _holders:
            raise in_use(self.folder)
        with ExitStack() as lock:
            lock.enter_context(self._results.reserved())
            if self._left is None:
                self._spare_unfinished_run()
                self._clear(checkpoints=True)
            elif self._has_work_files and self._left != self._work_files():
                raise InputError(f"Another run has written to {self.folder} meanwhile, so this one cannot go on there.")
            self._lock = lock.pop_all()
        _holders[self._key] = self

    def _release(self) -> None:
        if _holders.get(self._key) is self:
            with suppress(OSError):  # A failure is on its way already, or nothing is left to write.
                self._tables.end_part() if self._tables else None
            self._left = self._work_files()
            del _holders[self._key]
            self._lock.close()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Hold the folder. A run with working files goes on holding it between steps, until it fails or ends."""
        if _holders.get(self._key) is not self:
            self._take()
        nested, self._busy, holding = self._busy, True, False
        try:
            yield
            holding = self._has_work_files
        finally:
            self._busy = nested
            if not (holding or nested):
                self._release()

    def record(self, engine: Engine) -> None:
        if self._tables:
            self._tables.record(engine)

    def checkpoint(self, snapshot: Snapshot) -> None:
        if self._tables:
            self._tables.end_part()
        write_checkpoint(snapshot, self.folder)

    def latest(self) -> tuple[Path, Snapshot] | None:
        """The checkpoint from which the run goes on."""
        found = latest_checkpoint(self.folder)
        if found and (not self._tables or self._tables.has_steps(found[1].notes["step"])):
            _log.info("Resuming after step %d.", found[1].notes["step"])
            self._left = self._work_files()
            return found
        lacking = "lacks the tables of earlier steps" if found else "holds no checkpoint"
        _log.warning("warning: %s %s, so the run starts from the beginning.", self.folder, lacking)
        return None

    def save_unfinished(self, history: History) -> str:
        """Keep the records of a run that failed, and return a sentence on where they are."""
        try:
            with self._unfinished.writing() as staging:
                write_records(history, staging)
        except GraphsimError as error:
            return f" The totals so far could not be saved either. {error} Checkpoints and tables on disk are kept."
        return f" The records up to step {history.steps} are in {self._unfinished.folder}."

    def finish(self, history: History, maps: RunMaps) -> None:
        with self._results.staged() as staging:
            write_run(history, staging, self._anonymous)
            maps.write(history, staging)
            if self._tables:
                self._tables.join(history.steps, staging)
        self._unfinished.remove()
        self._clear(checkpoints=False)
        self._release()
