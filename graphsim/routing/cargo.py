"""From what is shipped between which nodes to the distinct trips that need a route."""

import numpy as np
import pandas as pd

from graphsim.arrays import Ints
from graphsim.routing.routes import Trips


def distinct_trips(trips: Trips) -> tuple[Trips, Ints]:
    """Each trip once, and the row of each given one. Row 0 stands for all that have an end off the network (-1)."""
    span = int(max(trips.origin.max(initial=0), trips.destination.max(initial=0))) + 1
    keys = (trips.profile.astype(np.int64) * span + trips.origin) * span + trips.destination
    keys[(trips.origin < 0) | (trips.destination < 0)] = -1
    row, distinct = pd.factorize(np.r_[-1, keys], sort=True)
    columns = np.array([distinct // span**2, distinct // span % span, distinct % span], np.int32)
    columns[:, 0] = 0, -1, -1
    return Trips(*columns), row[1:].astype(np.int32)
