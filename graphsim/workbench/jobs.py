"""Work in the background, with progress and a way to cancel it. The same question gets the same job."""

import hashlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

from graphsim.errors import Cancelled, GraphsimError, LimitError

MOST_UNFINISHED = 32
_MOST_KEPT = 200
_MOST_KEPT_WITH_FILES = 4

State = Literal["waiting", "running", "done", "failed", "cancelled"]


@dataclass
class Job:
    id: str
    state: State = "waiting"
    done: int = 0
    total: int = 0
    answer: Any = None
    error: str | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    """What the page can download, by name."""
    cancel: threading.Event = field(default_factory=threading.Event)
    future: Future[None] = field(default_factory=Future)

    def heed(self) -> None:
        if self.cancel.is_set():
            raise Cancelled("The work was cancelled.")

    def advance(self, done: int, total: int) -> None:
        """A `progress` function, which also ends the work of a job that was cancelled."""
        self.heed()
        self.done = done
        self.total = total

    @property
    def ended(self) -> bool:
        return self.cancel.is_set() or self.state not in ("waiting", "running")

    def status(self) -> dict[str, Any]:
        state = "cancelled" if self.cancel.is_set() else self.state
        outcome = {"done": {"answer": self.answer}, "failed": {"error": self.error}}.get(state, {})
        return {"id": self.id, "state": state, "done": self.done, "total": self.total, **outcome}

    def run(self, work: Callable[["Job"], Any]) -> None:
        try:
            self.heed()
            self.state = "running"
            self.answer = work(self)
            self.state = "done"
        except GraphsimError as error:
            self.error = str(error)
            self.state = "failed"
        except Exception:
            logging.getLogger("graphsim").exception("error: The workbench could not answer.")
            self.error = "graphsim failed on this. The terminal in which it runs has the details."
            self.state = "failed"


class Jobs:
    """Long jobs take turns in a thread of their own, so that a ranking never keeps a click waiting."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._short = ThreadPoolExecutor(3, thread_name_prefix="workbench")
        self._long = ThreadPoolExecutor(1, thread_name_prefix="workbench-long")

    def start(self, question: str, work: Callable[[Job], Any], *, long: bool = False) -> Job:
        """The job that has or is finding the answer, as when the page was reloaded; or else a new one."""
        name = hashlib.sha256(question.encode()).hexdigest()[:24]
        job = self._jobs.pop(name, None)
        if job is None or job.cancel.is_set() or job.state == "failed":
            if sum(not other.ended for other in self._jobs.values()) >= MOST_UNFINISHED:
                raise LimitError(f"{MOST_UNFINISHED} jobs are waiting already. Let them finish, or cancel some.")
            job = Job(name)
            job.future = (self._long if long else self._short).submit(job.run, work)
        self._jobs[name] = job
        self._forget_oldest()
        return job

    def _forget_oldest(self) -> None:
        ended = [job for job in self._jobs.values() if job.ended]
        with_files = [job for job in ended if job.files]
        for job in ended[:-_MOST_KEPT] + with_files[:-_MOST_KEPT_WITH_FILES]:
            self._jobs.pop(job.id, None)

    def get(self, name: str) -> Job | None:
        return self._jobs.get(name)

    def close(self) -> None:
        for job in self._jobs.values():
            job.cancel.set()
        self._short.shutdown()
        self._long.shutdown()
