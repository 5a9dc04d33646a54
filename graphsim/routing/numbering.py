"""The profiles of a model that is being built."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from graphsim.arrays import Ints
from graphsim.routing.profiles import Profile


class ProfileNumbers:
    """Gives each distinct profile the next number."""

    def __init__(self) -> None:
        self._numbers: dict[Profile, int] = {}

    @property
    def profiles(self) -> tuple[Profile, ...]:
        return tuple(self._numbers)

    def of(self, profile: Profile) -> int:
        return self._numbers.setdefault(profile, len(self._numbers))

    def varied(self, numbers: Ints, codes: Ints | int, vary: Callable[[Profile, int], Profile]) -> Ints:
        """The number of `vary(profile, code)` for each row. Codes start at 0."""
        known = self.profiles
        row, pairs = pd.factorize(np.asarray(codes, np.int64) * len(known) + numbers, sort=True)
        varied = [self.of(vary(known[pair % len(known)], pair // len(known))) for pair in pairs.tolist()]
        return np.asarray(np.array(varied, np.int32)[row])
