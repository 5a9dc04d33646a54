"""Remembered routes, within a budget of memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

from graphsim.routing.routes import Routes

_ENTRY_BYTES = 2_000  # What Python adds around even the smallest arrays.


class RouteCache:
    """Forgets what was used least recently. Hits and misses count routes."""

    def __init__(self, megabytes: float) -> None:
        self.hits = self.misses = self.nbytes = 0
        self._budget = megabytes * 2**20
        self._entries: OrderedDict[Hashable, Routes] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, find: Callable[[], Routes]) -> Routes:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                self.hits += len(self._entries[key])
                return self._entries[key]
        routes = find()
        with self._lock:
            self.misses += len(routes)
            if key not in self._entries:
                self._entries[key] = routes
                self.nbytes += routes.nbytes + _ENTRY_BYTES
            while self.nbytes > self._budget:
                self.nbytes -= self._entries.popitem(last=False)[1].nbytes + _ENTRY_BYTES
        return routes
