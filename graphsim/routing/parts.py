"""Shipments that are split between several trips."""

from typing import NamedTuple

import numpy as np

from graphsim.arrays import Floats, Ints
from graphsim.routing.groups import Groups
from graphsim.routing.routes import Trips


class Parts(NamedTuple):
    """Each is the `share` of some `whole` that takes a trip."""

    whole: Ints
    share: Floats
    trips: Trips

    @classmethod
    def entire(cls, trips: Trips) -> "Parts":
        return cls(np.arange(len(trips.origin)), np.ones(len(trips.origin)), trips)

    @classmethod
    def joined(cls, many: list["Parts"]) -> "Parts":
        wholes, shares, trips = zip(*many, strict=True)
        columns = (np.concatenate(column) for column in zip(*trips, strict=True))
        return cls(np.concatenate(wholes), np.concatenate(shares), Trips(*columns))

    def take(self, rows: Ints) -> "Parts":
        return Parts(self.whole[rows], self.share[rows], self.trips.take(rows))

    def split(self, like: Ints, others: "Parts") -> "Parts":
        """Each of these, split as the whole `like` of the `others` is."""
        row, other = Groups.of(others.whole, np.arange(len(others.whole)), int(like.max()) + 1).pairs(like)
        return Parts(self.whole[row], self.share[row] * others.share[other], others.trips.take(other))
