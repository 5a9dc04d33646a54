"""One route between two points, with its rivals."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import igraph
import numpy as np
import shapely

from graphsim.arrays import Ints
from graphsim.errors import InputError
from graphsim.network.transport import TransportNetwork
from graphsim.routing.condition import INTACT, Condition
from graphsim.routing.limited import LimitedSearch
from graphsim.routing.paths import candidates
from graphsim.routing.profiles import Profile
from graphsim.routing.router import Router
from graphsim.routing.routes import Routes, Trips, joined
from graphsim.routing.weights import View


@dataclass(frozen=True)
class Route:
    """A way between two points. Without one, `found` is false and the figures are None.

    Examples
    --------
    >>> import graphsim as gs
    >>> network = gs.read_network(gs.demo_folder() / "freeways.shp")
    >>> way = gs.route(network, (-87.6, 41.9), (-95.4, 29.8))
    >>> way.cost < way.full_cost
    True
    """

    found: bool
    km: float | None = None
    hours: float | None = None
    cost: float | None = None
    """The freight, in USD per ton."""
    reliability: float | None = None
    score: float | None = None
    """None for a candidate that breaks a constraint of its cargo."""
    edges: tuple[str, ...] = ()
    geometry: shapely.Geometry | None = None
    best_for: tuple[str, ...] = ()
    """The criteria under which this is the best path."""
    candidates: tuple["Route", ...] = field(default=(), compare=False)
    """All the paths that were scored, best first."""
    attached_km: tuple[float, float] = (0.0, 0.0)
    """How far each of the two points lies from the node at which it joins the network."""
    full_cost: float | None = None
    """What a loss would count for it, in USD per ton: under `scoring: money`, the freight with priced time and risk."""

    def __repr__(self) -> str:
        if not self.found:
            return "<Route: none found>"
        return (
            f"<Route: {self.km:,.1f} km, {self.hours:,.1f} h, {self.cost:,.2f} USD/t, "
            f"reliability {self.reliability:.3f}, {len(self.edges)} edges>"
        )


def check_point(point: tuple[float, float]) -> None:
    if len(point) != 2 or not (-180 <= point[0] <= 360 and -90 <= point[1] <= 90):
        raise InputError(f"{tuple(point)} is not a longitude and a latitude. Give them in that order, in degrees.")


def _line(network: TransportNetwork, origin: int, path: list[int]) -> shapely.Geometry:
    if not path:
        return network.nodes.geometry.iloc[origin]
    pieces, node = [], origin
    edges = network.edges.iloc[path]
    for source, target, shape in zip(edges["source"], edges["target"], edges.geometry, strict=True):
        pieces.append(shapely.get_coordinates(shape)[:: 1 if source == node else -1])
        node = target if source == node else source
    return shapely.remove_repeated_points(shapely.LineString(np.concatenate(pieces)))


def _best_paths(router: Router, view: View, ends: Ints, condition: Condition) -> dict[tuple[int, ...], list[str]]:
    """The best path under each criterion, and those for which it is."""
    trips = Trips(np.zeros(1, np.int32), ends[:1].astype(np.int32), ends[1:].astype(np.int32))

    def find() -> Routes:
        found = (candidates(view, criterion, trips, trips.profile) for criterion in view.by_criterion)
        return joined([Routes(trips, (forest,), totals) for forest, totals in found])

    routes = router.cache.get((condition.key, view.profile, view.detouring, *ends.tolist()), find)
    offsets, edges = routes.edge_lists(router.edge_count)
    paths: dict[tuple[int, ...], list[str]] = {}
    for criterion, path in zip(view.by_criterion, np.split(edges, offsets[1:-1]), strict=True):
        if len(path):
            paths.setdefault(tuple(path.tolist()), []).append(criterion)
    over_a_limit = paths and not view.profile.allows(routes.totals).any()
    if over_a_limit and len(path := LimitedSearch(view, int(ends[0])).path(int(ends[1]))):
        paths[tuple(path.tolist())] = ["limits"]
    return paths


def _k_shortest(view: View, ends: Ints, count: int) -> Iterator[list[int]]:
    arcs, weight = view.weights.arcs, view.by_criterion[view.profile.leading]
    usable = np.flatnonzero(np.isfinite(weight) & (arcs.through[arcs.tail] | (arcs.tail == ends[0])))
    graph = igraph.Graph(len(arcs.through), np.column_stack([arcs.tail, arcs.head])[usable], directed=True)
    for path in graph.get_k_shortest_paths(*ends.tolist(), k=count, weights=weight[usable], output="epath"):
        yield arcs.edge[usable[path]].tolist()


def best_route(
    network: TransportNetwork, router: Router, profile: Profile, ends: Ints, condition: Condition, alternatives: int
) -> Route:
    """The best route between two nodes. `alternatives` adds that many shortest paths to the candidates.

    Like the model's trips, it keeps off lines for detours only unless its usual route is closed or there is none.
    """
    detouring = False
    if router.weights.detour_only.any():
        usual = _best_paths(router, View(router.weights, profile, INTACT, False), ends, INTACT)
        detouring = not usual or bool(np.isin(np.concatenate([*usual]), condition.edges).any())
    view = View(router.weights, profile, condition, detouring)
    paths: dict[tuple[int, ...], list[str]]
    if ends[0] == ends[1]:
        paths = {} if ends[0] in condition.closed_nodes else {(): profile.criteria}
    else:
        paths = _best_paths(router, view, ends, condition)
        for rival in _k_shortest(view, ends, alternatives) if paths and alternatives else ():
            paths.setdefault(tuple(rival), [])
    if not paths:
        return Route(found=False)
    freight = router.weights.terms(condition)[:, 0]
    totals = np.array([view.terms[list(path)].sum(axis=0) for path in paths])
    scores = profile.scores(totals[:, None, :])[:, 0]
    scored = [
        Route(
            found=True,
            km=km,
            hours=hours,
            cost=float(freight[list(path)].sum()),
            reliability=float(np.exp(-risk)),
            score=score if score > -np.inf else None,
            edges=tuple(network.edges["id"].iloc[list(path)]),
            geometry=_line(network, int(ends[0]), list(path)),
            best_for=tuple(criteria),
            full_cost=full_cost,
        )
        for (path, criteria), (full_cost, hours, risk, km), score in zip(
            paths.items(), totals.tolist(), scores.tolist(), strict=True
        )
    ]
    ranked = tuple(scored[rank] for rank in np.argsort(-scores, kind="stable"))
    return replace(ranked[0] if ranked[0].score is not None else Route(found=False), candidates=ranked)
