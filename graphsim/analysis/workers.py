"""Running many tasks on local cores or on a dask.distributed cluster, with the same answers either way."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from graphsim.errors import InputError, SimulationError

_Shared = TypeVar("_Shared")
_Task = TypeVar("_Task")
_Answer = TypeVar("_Answer")
_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Failure:
    """Stands in for the answer of a task that failed."""

    message: str


def _attempt(work: Callable[[_Shared, _Task], _Answer], shared: _Shared, task: _Task) -> _Answer | Failure:
    try:
        return work(shared, task)
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


class Workers(Generic[_Shared]):
    def __init__(self, shared: Any, submit: Callable[..., Any], finished: Callable[..., Any]) -> None:
        self._shared, self._submit, self._finished = shared, submit, finished

    def map(
        self, work: Callable[[_Shared, _Task], _Answer], tasks: Sequence[_Task]
    ) -> Iterator[tuple[int, _Answer | Failure]]:
        """Yield each task's position with `work(shared, task)`, as they finish. `work` must be importable."""
        waiting = {self._submit(_attempt, work, self._shared, task): position for position, task in enumerate(tasks)}
        for future in self._finished(list(waiting)):
            try:
                answer = future.result()
            except Exception as error:  # The cluster gave up on it, as when it has killed several workers.
                answer = Failure(f"{type(error).__name__}: {error}")
            yield waiting.pop(future), answer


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
        try:
            client.wait_for_workers(1, timeout=4 * _CONNECT_SECONDS)
        except TimeoutError:
            raise SimulationError(f"The scheduler has no workers. Start them with `dask worker {address}`.") from None
        (sent,) = client.scatter([shared], broadcast=True, hash=False)
        yield Workers(
            sent,
            lambda *arguments: client.submit(*arguments, pure=False),
            lambda futures: distributed.as_completed(futures, loop=client.loop),
        )


@contextmanager
def workers(shared: _Shared, jobs: int | None, scheduler: str | None) -> Iterator[Workers[_Shared]]:
    """Workers that each get `shared` once. Local jobs are threads, so tasks must not change it."""
    if jobs is not None and (jobs < 1 or scheduler):
        raise InputError("Give jobs as 1 or more, or a scheduler, whose workers have their own number of threads.")
    if scheduler:
        with _cluster(shared, scheduler) as cluster:
            yield cluster
        return
    pool = ThreadPoolExecutor(jobs or os.cpu_count(), thread_name_prefix="graphsim-job")
    try:
        yield Workers(shared, pool.submit, as_completed)
    finally:
        pool.shutdown(cancel_futures=True)
