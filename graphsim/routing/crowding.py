"""A bound on the tons that the detours of each closure add to any edge with a capacity."""

import numpy as np

from graphsim.arrays import Flags, Floats, Ints, random_stream, sum_by
from graphsim.routing.detours import DetourFinder, Groups
from graphsim.routing.plan import RoutingPlan
from graphsim.routing.router import Router
from graphsim.routing.routes import Routes
from graphsim.settings.routing import RoutingSettings


class Crowding:
    """Each limited edge gets a random mark for its km. A detour whose sum of marks is its lane's adds nothing."""

    def __init__(
        self,
        router: Router,
        plan: RoutingPlan,
        settings: RoutingSettings,
        lanes: Routes,
        limited: Flags,
        closures: Groups,
    ) -> None:
        marks = np.where(limited, random_stream(0, "marks").integers(1, 2**36, len(limited)), 0).astype(np.float64)
        self._km_steers = any(profile.weights[3] for profile in plan.profiles)
        if not self._km_steers:
            router = Router(router.weights.with_km(marks), plan, settings, lanes.trips)
        self._finder, self._lanes = DetourFinder(router, closures), lanes
        self._usual = lanes.sums(marks[:, None])[:, 0]
        self._count = len(closures.first) - 1

    def added(self, rows: Ints, tons: Floats) -> Floats:
        """By closure, from some of the lanes, which carry `tons`."""
        closure, lane, totals = self._finder.of_lanes(self._lanes, rows)
        adds = (totals[:, 3] > 0) & (self._km_steers | (totals[:, 3] != self._usual[lane]))
        return sum_by(closure, tons[lane] * adds, self._count)
