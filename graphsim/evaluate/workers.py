"""Running many tasks on local cores or on a dask.distributed cluster, with the same answers either way."""

import math
import pickle
import queue
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any, Generic, TypeVar

from graphsim.arrays import core_count
from graphsim.errors import GraphsimError, InputError, SimulationError

_Shared = TypeVar("_Shared")
_Task = TypeVar("_Task")
_Answer = TypeVar("_Answer")
_CONNECT_SECONDS: float = 15
_WORKER_SECONDS: float = 60
"""How long a cluster may be without any worker."""
_PROCESSES_PAY_SECONDS: float = 20
"""Of work that is left in threads. A process takes a few seconds to start and to lay out its model."""
_FIRST_TASKS_PER_JOB = 16
_CHUNK_SECONDS = 0.2
_OPENING = threading.Lock()


@dataclass(frozen=True)
class Failure:
    """Stands in for the answer of a task that failed."""

    message: str


def failure_of(error: BaseException) -> Failure:
    return Failure(str(error) if isinstance(error, GraphsimError) else f"{type(error).__name__}: {error}")


def _attempt(work: Callable[[_Shared, _Task], _Answer], shared: _Shared, task: _Task) -> _Answer | Failure:
    try:
        return work(shared, task)
    except Exception as error:
        return failure_of(error)


class _Parcel:
    """What the tasks share, on its way through a cluster.

    Workers hand it on as the bytes that the client made, never as an object whose caches other threads are filling.
    """

    def __init__(self, release: str, packed: bytes) -> None:
        self._release, self._packed = release, packed
        self._opened: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self._release, self._packed)

    def contents(self) -> Any:
        with _OPENING:
            if not self._opened:
                if (here := version("graphsim-sc")) != self._release:
                    raise SimulationError(f"A worker has graphsim {here}, not {self._release}. Install the same.")
                self._opened.append(pickle.loads(self._packed))
        return self._opened[0]


def _attempt_from(work: Callable[[Any, _Task], _Answer], parcel: _Parcel, task: _Task) -> _Answer | Failure:
    return _attempt(work, parcel.contents(), task)


class Workers(Generic[_Shared]):
    def __init__(self, submit: Callable[[Any, Any], Any], check: Callable[[], None] = lambda: None) -> None:
        self._submit, self._check = submit, check

    def map(
        self, work: Callable[[_Shared, _Task], _Answer], tasks: Sequence[_Task]
    ) -> Iterator[tuple[int, _Answer | Failure]]:
        """Yield each task's position with `work(shared, task)`, as they finish. `work` must be importable."""
        finished: queue.SimpleQueue[int] = queue.SimpleQueue()
        waiting = {}
        for position, task in enumerate(tasks):
            waiting[position] = self._submit(work, task)
            waiting[position].add_done_callback(lambda _, position=position: finished.put(position))
        while waiting:
            try:
                position = finished.get(timeout=1)
            except queue.Empty:
                self._check()
                continue
            try:
                answer = waiting.pop(position).result()
            except Exception as error:  # The cluster gave up on it, as when it has killed several workers.
                self._check()
                answer = failure_of(error)
            yield position, answer


_shared_here: list[Any] = []


def _receive(packed: bytes) -> None:
    _shared_here.append(pickle.loads(packed))


def _attempt_several(work: Callable[[Any, _Task], _Answer], tasks: Sequence[_Task]) -> list[_Answer | Failure]:
    return [_attempt(work, _shared_here[0], task) for task in tasks]


class _LocalWorkers(Workers[_Shared]):
    """Threads start at once, but small runs hold Python's lock. So a long list of tasks goes on in processes."""

    def __init__(self, shared: _Shared, jobs: int, long_tasks: bool) -> None:
        self._shared, self._jobs = shared, jobs
        self._first_tasks = jobs if long_tasks else _FIRST_TASKS_PER_JOB * jobs
        self._threads = ThreadPoolExecutor(jobs, thread_name_prefix="graphsim-job")
        self._processes: Any = None
        super().__init__(lambda work, task: self._threads.submit(_attempt, work, shared, task))

    def map(
        self, work: Callable[[_Shared, _Task], _Answer], tasks: Sequence[_Task]
    ) -> Iterator[tuple[int, _Answer | Failure]]:
        done, started = 0, time.perf_counter()
        while done < len(tasks):
            seconds_each = (time.perf_counter() - started) / max(done, 1)
            if done and seconds_each * (len(tasks) - done) > _PROCESSES_PAY_SECONDS and self._start_processes():
                yield from self._in_processes(work, tasks, done, math.ceil(_CHUNK_SECONDS / seconds_each))
                return
            some = tasks[done : done + max(done, self._first_tasks)]
            yield from ((done + position, answer) for position, answer in super().map(work, some))
            done += len(some)

    def _start_processes(self) -> bool:
        """Each holds a model of its own, so there must be memory for that."""
        import loky
        import psutil

        fits = psutil.virtual_memory().available > 1.5 * self._jobs * psutil.Process().memory_info().rss
        if self._processes is None and self._jobs > 1 and fits:
            packed = pickle.dumps(self._shared, protocol=5)
            # loky would take a worker's growing caches for a leak, and start it again.
            env = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
            self._processes = loky.ProcessPoolExecutor(self._jobs, initializer=_receive, initargs=(packed,), env=env)
        return self._processes is not None

    def _in_processes(
        self, work: Callable[[_Shared, _Task], _Answer], tasks: Sequence[_Task], first: int, size: int
    ) -> Iterator[tuple[int, _Answer | Failure]]:
        chunks = [tasks[start : start + size] for start in range(first, len(tasks), size)]
        crew: Workers[None] = Workers(lambda _, chunk: self._processes.submit(_attempt_several, work, chunk))
        for number, answers in crew.map(lambda _, chunk: chunk, chunks):
            each: Any = [answers] * len(chunks[number]) if isinstance(answers, Failure) else answers
            yield from enumerate(each, first + number * size)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        if self._processes:
            self._processes.shutdown(kill_workers=True)


def _check_cluster(client: Any, address: str) -> None:
    """Raise if no task can ever finish."""
    try:
        if client.status != "running":
            raise ConnectionError
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise SimulationError(f"The scheduler has no workers. Start them with `dask worker {address}`.") from None
    except OSError:
        raise SimulationError(f"The scheduler at {address} no longer answers. Start it, and run again.") from None


@contextmanager
def _cluster(shared: _Shared, address: str) -> Iterator[Workers[_Shared]]:
    try:
        import distributed
    except ImportError:
        raise InputError("A scheduler needs dask: pip install 'graphsim-sc[cluster]'.") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No scheduler answers at {address} ({error}). Start one with `dask scheduler`.") from None
    with client:
        _check_cluster(client, address)
        # A task rather than scattered data, so that the scheduler can make it again if its workers are lost.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            parcel = client.submit(_Parcel, version("graphsim-sc"), pickle.dumps(shared, protocol=5), pure=False)
        # dask drops the copies that no task waits for, as between two rounds. These wait, and no worker can run them.
        keepers = [client.submit(id, parcel, resources={"graphsim-none": 1}, pure=False) for _ in client.nthreads()]
        yield Workers(
            # Bound with `partial`, because dask would look for tasks and keys inside an argument.
            lambda work, task: client.submit(partial(_attempt_from, work, task=task), parcel, pure=False),
            partial(_check_cluster, client, address),
        )
        del keepers


def check_jobs(jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and (jobs < 1 or scheduler):
        raise InputError("Give jobs as 1 or more, or a scheduler, whose workers have their own number of threads.")


@contextmanager
def workers(
    shared: _Shared, jobs: int | None, scheduler: str | None, *, long_tasks: bool = False
) -> Iterator[Workers[_Shared]]:
    """Workers that each get `shared` once. Local jobs may be threads, so tasks must not change it.

    With `long_tasks`, one task for each job is enough to tell whether processes pay.
    """
    check_jobs(jobs, scheduler)
    if scheduler:
        with _cluster(shared, scheduler) as cluster:
            yield cluster
        return
    local = _LocalWorkers(shared, jobs or core_count(), long_tasks)
    try:
        yield local
    finally:
        local.close()
