"""Lists of lists, as two arrays."""

from typing import NamedTuple

import numpy as np

from graphsim.arrays import Ints, ranges


class Groups(NamedTuple):
    """Group g is `member[first[g]:first[g + 1]]`."""

    first: Ints
    member: Ints

    @classmethod
    def of(cls, group: Ints, member: Ints, count: int) -> "Groups":
        order = np.argsort(group, kind="stable")
        return cls(np.searchsorted(group[order], np.arange(count + 1)), member[order].astype(np.int64))

    def pairs(self, groups: Ints) -> tuple[Ints, Ints]:
        """For each member of the given groups, the position of its group among them, and the member."""
        sizes = self.first[groups + 1] - self.first[groups]
        return np.repeat(np.arange(len(groups)), sizes), self.member[ranges(self.first[groups], sizes)]


def rows_by(keys: Ints) -> list[Ints]:
    """The rows that share each key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []
