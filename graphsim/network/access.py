"""Where places, firms and gateways join the network: at the nearest point of a line, or by connectors."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from graphsim.antimeridian import wrap
from graphsim.arrays import Floats, Ints
from graphsim.loaders.own_columns import numbers_in
from graphsim.network.costs import edge_terms
from graphsim.network.duplicates import no_aliases
from graphsim.network.geodesy import metres_per_degree, to_sphere
from graphsim.network.nearest import Landings, NearLines
from graphsim.network.paths import Paths, least_of_each, to_points, to_xy
from graphsim.network.splitting import split_at, with_edges, with_nodes
from graphsim.network.transport import TransportNetwork
from graphsim.settings.transport import TransportSettings
from graphsim.units import EARTH_RADIUS_KM

OVER_WATER = ("sea", "waterway", "air")
_PEOPLE_PER_KM2 = 2_500
_SMALLEST_AREA_KM = 1.0
_FURTHEST_OUT_KM = 30.0
_OWN_SIDE = 0.45
_MOST_CONNECTORS = 3
_LEAST_ANGLE = np.pi / 3
_COMES_NEAR_KM = 10.0
_FAR_NEARER = 4.0
_WALKING_KM = 1.0
_LOCAL_KM = 5.0
# Streets are slower than the main roads, so that a connector takes no freight off a road that runs beside it.
_STREET_SPEED = 0.5


@dataclass(frozen=True)
class Access:
    network: TransportNetwork
    node: Ints
    """Of each site; -1 for one that has no line in reach."""
    km: Floats
    """From each site to the nearest line that it joined."""
    joined: pd.DataFrame
    """A row for each way in: the `site`'s row, and the `mode`, `line` and `km` of what it joined."""


def radius_of(agents: pd.DataFrame) -> Floats:
    """The km from each agent to the rim of its place; 0 for a point. Without an outline, a town's people tell."""
    stated, people = (numbers_in(agents, name).clip(lower=0) for name in ("radius_km", "population"))
    km = stated.fillna(np.sqrt(people / (np.pi * _PEOPLE_PER_KM2))).fillna(0.0)
    return np.asarray(km.mask(agents["kind"] == "country", 0.0), np.float64)


def far_nearer(km: Floats, road_km: Floats, allowance: Floats | float = _LOCAL_KM) -> np.typing.NDArray[np.bool_]:
    return np.asarray(road_km > allowance + _FAR_NEARER * km)


def lines_by_mode(network: TransportNetwork) -> dict[str, NearLines]:
    """The lines on which a site may land."""
    edges, main = network.edges, network.nodes["main"].to_numpy()
    usable = main[edges["source"]] & main[edges["target"]] & network.can_be_joined
    modes = edges["mode"].to_numpy()
    shapes = edges.geometry.to_numpy()
    return {mode: NearLines(shapes, np.flatnonzero(usable & (modes == mode))) for mode in np.unique(modes[usable])}


def join_sites(network: TransportNetwork, sites: pd.DataFrame, settings: TransportSettings) -> Access:
    """Join sites to the main network. Its nodes keep their rows, and the result can take further sites.

    `sites` has `id`, `lon` and `lat`, and may have:

    | column | |
    |---|---|
    | `modes` | None for a town's rule, an empty tuple for all that come near, or those to join |
    | `within_km` | how far from it a line may lie |
    | `radius_km` | its size; NaN for a site, such as a firm, that may lie within another's area |
    | `own_node` | whether it gets a node and a connector even if it has one way in |
    """
    defaults = {"modes": None, "within_km": np.inf, "radius_km": np.nan, "own_node": False}
    sites = sites.assign(**{name: value for name, value in defaults.items() if name not in sites})
    sites = sites.reset_index(drop=True)
    xy, lines = sites[["lon", "lat"]].to_numpy(np.float64), lines_by_mode(network)
    nearest = {mode: near.nearest(xy) for mode, near in lines.items()}
    wanted = _modes_to_join(network, sites, nearest)
    ways = [nearest[mode].take(wanted[mode].to_numpy()) for mode in nearest]
    if "road" in lines:
        ways += _ways_out(network, sites, lines["road"], nearest["road"].take(wanted["road"].to_numpy()))
    found = Landings.join(ways)
    found = found.take(np.lexsort((found.point, found.km, found.spot)))
    joined = network.edges[["mode", "line"]].iloc[found.edge].reset_index(drop=True)
    joined = pd.DataFrame(joined).assign(site=found.spot, km=found.km)

    network, landing = split_at(network, found.edge, found.point, settings.snap_m)
    node, km = np.full(len(sites), -1), np.full(len(sites), np.nan)
    first = least_of_each(found.spot, found.km)
    node[found.spot[first]], km[found.spot[first]] = landing[first], found.km[first]
    ways_in = joined.assign(landing=landing).drop_duplicates(["site", "landing"])
    ways_in = ways_in[ways_in["site"].duplicated(keep=False) | sites["own_node"].to_numpy()[ways_in["site"]]]
    ways_in = ways_in[ways_in.groupby(["site", "mode"]).cumcount() < settings.connectors]
    if len(ways_in):
        own = ways_in["site"].unique()
        component = network.nodes["component"].to_numpy()[node[own]]
        places = sites.loc[own, ["id", "lon", "lat"]].assign(mode="place", component=component, main=True)
        node[own] = len(network.nodes) + np.arange(len(own))
        network = with_nodes(network, places.assign(id="place:" + places["id"]))
        ways_in = ways_in.assign(source=node[ways_in["site"]], name=sites["id"].to_numpy()[ways_in["site"]])
        network = with_edges(network, _connectors(network, ways_in.reset_index(drop=True), settings))
    return Access(network, node, km, joined)


def _modes_to_join(network: TransportNetwork, sites: pd.DataFrame, nearest: dict[str, Landings]) -> pd.DataFrame:
    """A flag for each site and mode."""
    km = pd.DataFrame({mode: found.km for mode, found in nearest.items()})
    chosen = km.le(km.min(axis=1) + _COMES_NEAR_KM, axis=0)
    is_town = sites["modes"].isna().to_numpy()
    if "road" in km:
        road_km, by_road = km["road"].to_numpy(), np.ones(len(sites), np.bool_)
        for mode in km.columns.drop("road"):
            at_a_quay = (mode in OVER_WATER) & _near_a_dead_end(network, nearest[mode])
            nearer = far_nearer(nearest[mode].km, road_km, np.where(at_a_quay, _WALKING_KM, _LOCAL_KM))
            chosen.loc[is_town, mode] = nearer[is_town]
            # What lies between such a place and the road is water. Beside a railway or a river, it may be land.
            by_road &= ~(nearer & (at_a_quay | (mode == "sea")))
        chosen.loc[is_town, "road"] = by_road[is_town]
    for row in np.flatnonzero(sites["modes"].astype(bool) & ~is_town):
        chosen.loc[row] = km.columns.isin(sites["modes"][row])
    return chosen & km.le(sites["within_km"], axis=0)


def _near_a_dead_end(network: TransportNetwork, found: Landings) -> np.typing.NDArray[np.bool_]:
    ends = network.edges[["source", "target"]].to_numpy()
    own = ends[(network.edges["mode"] == network.edges["mode"].iloc[found.edge[0]]) & ~network.is_connector]
    dead = np.flatnonzero(np.bincount(own.ravel()) == 1)
    tree = KDTree(to_sphere(network.nodes[["lon", "lat"]].to_numpy()[dead]))
    return np.asarray(tree.query(to_sphere(to_xy(found.point)))[0] * EARTH_RADIUS_KM <= _WALKING_KM)


def _ways_out(network: TransportNetwork, sites: pd.DataFrame, roads: NearLines, nearest: Landings) -> list[Landings]:
    """For each area, the points at which roads leave it in other directions than that of its nearest road."""
    xy, radius = sites[["lon", "lat"]].to_numpy(np.float64), sites["radius_km"].to_numpy(np.float64)
    areas = nearest.take(radius[nearest.spot] >= _SMALLEST_AREA_KM)
    is_place = ~np.isnan(radius)
    places = KDTree(to_sphere(xy[is_place]))
    room = _OWN_SIDE * EARTH_RADIUS_KM * places.query(to_sphere(xy[areas.spot]), k=[2])[0][:, 0]
    speed = (network.edges["km"] / network.edges["hours"]).round(3).to_numpy()
    ways = []
    for spot, point, km, clear in zip(areas.spot, areas.point, areas.km, room, strict=True):
        rim = km + min(radius[spot], _FURTHEST_OUT_KM)
        circles = [
            circle for circle in {rim, rim / 2, min(rim, 0.99 * clear)} if circle > max(km, _SMALLEST_AREA_KM / 2)
        ]
        if not circles:
            continue
        exits = Landings.join([roads.crossings(xy, spot, circle) for circle in circles])
        # No connector reaches half way to another place, so that a trip between two always takes a road.
        to_other = EARTH_RADIUS_KM * places.query(to_sphere(to_xy(exits.point)), k=[2])[0][:, 0]
        exits = exits.take(exits.km <= _OWN_SIDE * (exits.km + to_other))
        east, north = (wrap(to_xy(np.r_[exits.point, point]) - xy[spot]) * metres_per_degree(xy[[spot], 1])).T
        bearing = np.arctan2(east, north)
        # A road through the middle of a place lies in no direction.
        taken = bearing[-1:] if km > rim / 10 else bearing[:0]
        ways.append(exits.take(_spread_out(bearing[:-1], speed[exits.edge], np.round(20 * exits.km / rim), taken)))
    return ways


def _spread_out(bearing: Floats, speed: Floats, far_out: Floats, taken: Floats) -> Ints:
    """Exits that lie well apart from each other and from the `taken` bearings: the fastest, then the furthest out."""
    chosen: list[int] = []
    for _ in range(_MOST_CONNECTORS - 1):
        turn = np.abs((bearing[:, None] - np.r_[taken, bearing[chosen]] + np.pi) % (2 * np.pi) - np.pi)
        apart = turn.min(axis=1, initial=np.pi)
        ranked = np.lexsort((bearing, -apart.round(4), -far_out, -speed))
        chosen += ranked[apart[ranked] >= _LEAST_ANGLE][:1].tolist()
    return np.array(chosen, np.int64)


def _connectors(network: TransportNetwork, ways: pd.DataFrame, settings: TransportSettings) -> gpd.GeoDataFrame:
    count, ends = len(ways), ways[["source", "landing"]].to_numpy()
    points = to_points(network.nodes[["lon", "lat"]].to_numpy()[ends.ravel()])
    paths = Paths(points, np.repeat(np.arange(count), 2), np.arange(count))
    unstated = dict.fromkeys(("km", "speed_kmh", "reliability"), np.nan) | {"fee": 0.0, "delay_hours": 0.0}
    streets = pd.DataFrame({"mode": "road", "unpaved": False, **unstated}, ways.index)
    terms = edge_terms(streets, np.zeros(count), paths.km, settings)
    streets["speed_kmh"] = _STREET_SPEED * terms["km"] / terms["hours"]
    terms = edge_terms(streets, np.zeros(count), paths.km, settings)
    line = ("access:" + ways["name"]).astype("str")
    table = terms.assign(
        id=line + "#" + (line.groupby(line).cumcount() + 1).astype("str"),
        line=line,
        aliases=no_aliases(count),
        **dict.fromkeys(("copy_values", "section", "name", "surface"), ""),
        layer="access",
        role="access",
        mode=ways["mode"],
        source=ends[:, 0],
        target=ends[:, 1],
        oneway=False,
        capacity=np.inf,
        component=network.nodes["component"].to_numpy()[ends[:, 1]],
    )
    if "detour_only" in network.edges:
        table["detour_only"] = False
    return gpd.GeoDataFrame(table, geometry=paths.shapes(), crs=network.edges.crs)
