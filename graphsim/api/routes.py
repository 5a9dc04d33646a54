"""Single routes between points on the map."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints
from graphsim.disruptions.selectors import matching
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.network.minor_roads import with_ways_round
from graphsim.network.reach import check_reach
from graphsim.network.transport import TransportNetwork
from graphsim.routing.condition import INTACT
from graphsim.routing.plan import RoutingPlan
from graphsim.routing.profiles import Profile, profile_of
from graphsim.routing.query import Route, best_route, check_point
from graphsim.routing.router import Router
from graphsim.routing.weights import EdgeWeights
from graphsim.settings.routing import Preferences, RoutingSettings

Point = tuple[float, float]
Closure = str | Mapping[str, Any]
_MOST_ALTERNATIVES = 1_000
_ROAD_BONUS_KM = 10.0  # Firms stand on roads, so a point joins one unless another mode is much nearer.


def _attach(network: TransportNetwork, profile: Profile, points: list[Point]) -> tuple[Ints, Floats]:
    lon, lat = np.array(points, np.float64).T
    node, km = network.attach(lon, lat, modes=set(profile.modes) - {"transfer"})
    if "road" in profile.modes:
        road_node, road_km = network.attach(lon, lat, modes=["road"])
        by_road = road_km <= km + _ROAD_BONUS_KM
        node, km = np.where(by_road, road_node, node), np.where(by_road, road_km, km)
    return node, km


def _serving(network: TransportNetwork, points: list[Point], limit_km: float | None) -> TransportNetwork:
    """The network whose main part is the one on which the points lie."""
    table = pd.DataFrame(points, columns=["lon", "lat"]).assign(place=["origin", "destination"], file="", abroad=False)
    findings = Findings()
    network = check_reach(network, table, limit_km, findings)
    findings.raise_errors()
    return network


def route(
    network: TransportNetwork,
    origin: Point,
    destination: Point,
    *,
    close: Closure | Iterable[Closure] = (),
    prefer: Mapping[str, float] | None = None,
    cargo: str = "container",
    alternatives: int = 0,
    usd_per_ton: float | None = None,
) -> Route:
    """The best route on a network without an economy.

    Parameters
    ----------
    network : TransportNetwork
        From `read_network`.
    origin, destination : tuple of float
        A longitude and a latitude.
    close, prefer, cargo, alternatives, usd_per_ton
        As for `Model.route`.

    Returns
    -------
    Route

    Examples
    --------
    >>> import graphsim as gs
    >>> network = gs.read_network(gs.demo_folder() / "freeways.shp")
    >>> gs.route(network, (-87.6, 41.9), (-95.4, 29.8)).found
    True
    """
    finder = RouteFinder(network, RoutingSettings())
    return finder.find([origin, destination], close, prefer, cargo, alternatives, usd_per_ton)


class RouteFinder:
    def __init__(self, network: TransportNetwork, settings: RoutingSettings, router: Router | None = None) -> None:
        if network.edges.empty:
            raise InputError("The model has no `transport`, and so no routes.")
        self._network, self._settings = network, settings
        self._router = router or Router(EdgeWeights(network), RoutingPlan(()), settings)

    def find(
        self,
        points: list[Point],
        close: Closure | Iterable[Closure],
        prefer: Mapping[str, float] | None,
        cargo: str,
        alternatives: int,
        usd_per_ton: float | None,
    ) -> Route:
        network, router = self._network, self._router
        for point in points:
            check_point(point)
        if not 0 <= alternatives <= _MOST_ALTERNATIVES:
            raise InputError(f"alternatives must be from 0 to {_MOST_ALTERNATIVES:,}, not {alternatives}.")
        settings = self._settings
        if usd_per_ton is not None:
            settings = settings.model_copy(update={"usd_per_ton": usd_per_ton})
        preferences = None if prefer is None else Preferences.parse(prefer, file="prefer")
        profile = profile_of(cargo, settings, router.weights.modes, preferences)
        closed = np.zeros(len(network.edges), np.bool_)
        for closure in [close] if isinstance(close, str | Mapping) else close:
            picked = matching(network.edges, {"id": closure} if isinstance(closure, str) else closure, "close")
            if not picked.any():
                raise InputError(f"close: {closure} matches nothing.")
            closed |= picked
        shut = with_ways_round(network, np.flatnonzero(closed), over_an_area=False)
        ends, km = _attach(_serving(network, points, network.max_access_km), profile, points)
        found = best_route(network, router, profile, ends, INTACT.closing(shut), alternatives)
        return replace(found, attached_km=(float(km[0]), float(km[1])))
