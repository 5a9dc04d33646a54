"""Events, each shared out among the earlier events that brought it about."""

from collections.abc import Sequence

import numpy as np

from graphsim.arrays import Floats, Ints, kernel, sum_by

Reasons = tuple[Ints, Ints, Floats]
"""Which of the new events, the earlier event behind it, and how much that weighs."""


@kernel
def _pass_on(giver: Ints, taker: Ints, share: Floats, values: Floats) -> None:
    for arrow in range(len(share)):
        values[taker[arrow]] += values[giver[arrow]] * share[arrow]


class EventGraph:
    """Events are numbered as they are added. The first ones are the roots, which have no reasons."""

    def __init__(self, root_count: int) -> None:
        self.count = root_count
        self._batches: list[tuple[Ints, Ints, Floats]] = []

    def add(self, count: int, reasons: Sequence[Reasons], otherwise: int = 0) -> Ints:
        """Add events and return their numbers. One for which nothing weighs has the reason `otherwise`."""
        event, reason, weight = (np.concatenate(column) for column in zip(*reasons, strict=True))
        weighs = weight > 0
        event, reason, weight = event[weighs], reason[weighs], weight[weighs]
        total = sum_by(event, weight, count)
        bare = np.flatnonzero(total == 0)
        self._batches.append(
            (
                np.concatenate([event, bare]).astype(np.int32) + self.count,
                np.concatenate([reason, np.full(len(bare), otherwise)]).astype(np.int32),
                np.concatenate([weight / total[event], np.ones(len(bare))]),
            )
        )
        self.count += count
        return np.arange(self.count - count, self.count, dtype=np.int32)

    def traced_back(self, losses: Floats) -> Floats:
        """The loss that came by way of each event, given the loss that each caused at first hand."""
        values = losses.copy()
        for event, reason, share in reversed(self._batches):
            _pass_on(event, reason, share, values)
        return values

    def due_to(self, root: int) -> Floats:
        """The share of each event that goes back to one root."""
        values = np.zeros(self.count)
        values[root] = 1.0
        for event, reason, share in self._batches:
            _pass_on(reason, event, share, values)
        return values
