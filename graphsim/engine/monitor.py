"""Where a run's time and memory go."""

import sys
import time
from collections import defaultdict


class Stopwatch:
    """Adds up the seconds of each phase."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self.start()

    def start(self) -> None:
        self._since = time.perf_counter()

    def lap(self, phase: str) -> None:
        """Count the time since the last lap or start towards `phase`."""
        now = time.perf_counter()
        self.seconds[phase] += now - self._since
        self._since = now


def peak_memory_mb() -> float | None:
    """The most memory that this process has held; None on Windows, which does not say."""
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
