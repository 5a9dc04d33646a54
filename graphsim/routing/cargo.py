"""From what is shipped between which nodes to the distinct trips that need a route."""

from collections.abc import Collection, Iterable

import numpy as np

from graphsim.arrays import Ints
from graphsim.routing.profiles import Profile, profile_of
from graphsim.routing.routes import Trips
from graphsim.settings.routing import RoutingSettings


def cargo_profiles(
    cargo: Iterable[str], settings: RoutingSettings, modes: Collection[str]
) -> tuple[list[Profile], Ints]:
    """The distinct profiles of these classes of cargo, and which of them each has."""
    classes = list(cargo)
    by_class = {name: profile_of(name, settings, modes) for name in sorted(set(classes))}
    profiles = list(dict.fromkeys(by_class.values()))
    return profiles, np.array([profiles.index(by_class[name]) for name in classes], np.int32)


def distinct_trips(trips: Trips) -> tuple[Trips, Ints]:
    """Each trip once, and the row of each given one. Row 0 stands for all that have an end off the network (-1)."""
    span = int(max(trips.origin.max(initial=0), trips.destination.max(initial=0))) + 1
    keys = (trips.profile.astype(np.int64) * span + trips.origin) * span + trips.destination
    keys[(trips.origin < 0) | (trips.destination < 0)] = -1
    distinct = np.union1d(keys, [-1])
    columns = np.array([distinct // span**2, distinct // span % span, distinct % span], np.int32)
    columns[:, 0] = 0, -1, -1
    return Trips(*columns), np.searchsorted(distinct, keys).astype(np.int32)
