"""One route between two points, with its rivals."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from graphsim.arrays import Floats, Ints
from graphsim.errors import InputError
from graphsim.network.transport import TransportNetwork
from graphsim.routing.condition import Condition
from graphsim.routing.profiles import Profile
from graphsim.routing.router import Router
from graphsim.routing.routes import Routes, Trips, joined


@dataclass(frozen=True)
class Route:
    """A way between two points. Without one, `found` is false and the figures are None."""

    found: bool
    km: float | None = None
    hours: float | None = None
    cost: float | None = None
    """USD per ton."""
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


def _best_paths(router: Router, profile: Profile, trips: Trips, condition: Condition) -> Routes:
    def find() -> Routes:
        terms, rows = router.weights.terms(condition), np.zeros(1, np.int32)
        weights = (router.weights.of_arcs(profile, criterion, condition) for criterion in profile.criteria)
        found = (router.candidates(trips, rows, weight, terms) for weight in weights)
        return joined([Routes(trips, (forest,), totals) for forest, totals in found])

    return router.cache.get((condition.key, profile, trips.origin.item(), trips.destination.item()), find)


def _k_shortest(network: TransportNetwork, edge_weight: Floats, ends: Ints, count: int) -> Iterator[list[int]]:
    usable = network.graph.subgraph_edges(
        np.flatnonzero(np.isfinite(edge_weight[network.graph.es["edge"]])).tolist(), delete_vertices=False
    )
    edge = np.array(usable.es["edge"], np.int64)
    for arcs in usable.get_k_shortest_paths(*ends.tolist(), k=count, weights=edge_weight[edge], output="epath"):
        yield edge[arcs].tolist()


def best_route(
    network: TransportNetwork, router: Router, profile: Profile, ends: Ints, condition: Condition, alternatives: int
) -> Route:
    """The best route between two nodes. `alternatives` adds that many shortest paths to the candidates."""
    paths: dict[tuple[int, ...], list[str]] = {}
    if ends[0] == ends[1]:
        paths = {} if ends[0] in condition.closed_nodes else {(): profile.criteria}
    else:
        trips = Trips(np.zeros(1, np.int32), ends[:1].astype(np.int32), ends[1:].astype(np.int32))
        routes = _best_paths(router, profile, trips, condition)
        offsets, edges = routes.edge_lists(router.edge_count)
        for criterion, path in zip(profile.criteria, np.split(edges, offsets[1:-1]), strict=True):
            if len(path):
                paths.setdefault(tuple(path.tolist()), []).append(criterion)
        if paths and alternatives:
            edge_weight = np.empty(router.edge_count)
            leading = (
                "blend" if "blend" in profile.criteria else ("cost", "time", "reliability")[np.argmax(profile.weights)]
            )
            edge_weight[router.weights.arcs.edge] = router.weights.of_arcs(profile, leading, condition)
            for rival in _k_shortest(network, edge_weight, ends, alternatives):
                paths.setdefault(tuple(rival), [])
    if not paths:
        return Route(found=False)
    terms = router.weights.terms(condition)
    totals = np.array([terms[list(path)].sum(axis=0) for path in paths])
    scores = profile.scores(totals[:, None, :])[:, 0]
    candidates = [
        Route(
            True,
            km,
            hours,
            cost,
            float(np.exp(-risk)),
            score if score > -np.inf else None,
            tuple(network.edges["id"].iloc[list(path)]),
            _line(network, int(ends[0]), list(path)),
            tuple(criteria),
        )
        for (path, criteria), (cost, hours, risk, km), score in zip(
            paths.items(), totals.tolist(), scores.tolist(), strict=True
        )
    ]
    ranked = tuple(candidates[rank] for rank in np.argsort(-scores, kind="stable"))
    return replace(ranked[0] if ranked[0].score is not None else Route(found=False), candidates=ranked)
