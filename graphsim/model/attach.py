"""Joining firms, households and countries to the transport network."""

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints
from graphsim.findings import Findings
from graphsim.network.access import join_sites, radius_of
from graphsim.network.reach import check_reach
from graphsim.network.transport import TransportNetwork
from graphsim.settings.transport import TransportSettings


def _sites(agents: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
    """The distinct spots of agents that all have one, and each agent's row there."""
    is_place = (agents["kind"] != "firm") | (agents["population"].notna() if "population" in agents else False)
    radius = radius_of(agents)
    table = agents[["place", "lon", "lat", "file"]].assign(
        abroad=agents["kind"] == "country", radius_km=np.where(is_place | (radius > 0), radius, np.nan)
    )
    spots = table.groupby(["abroad", "lon", "lat"], as_index=False)
    sites = spots.agg(place=("place", "first"), file=("file", "first"), radius_km=("radius_km", "max"))
    modes = pd.Series([() if abroad else None for abroad in sites["abroad"]], dtype=object)
    return sites.assign(id=sites["place"], modes=modes), spots.ngroup().to_numpy()


def nearest_nodes(sites: pd.DataFrame, network: TransportNetwork) -> tuple[Ints, Floats]:
    """Each site's nearest node and the km to it. One that is not `abroad` takes a road, if there is any."""
    node, km = network.attach(sites["lon"], sites["lat"], modes=["road"])
    abroad = sites["abroad"].to_numpy()
    node[abroad], km[abroad] = network.attach(sites["lon"][abroad], sites["lat"][abroad])
    return node, km


def attach_agents(
    agents: pd.DataFrame, network: TransportNetwork, settings: TransportSettings, findings: Findings
) -> tuple[TransportNetwork, Ints, Floats]:
    """The network with the agents' ways in, each agent's node (-1 if it has no place) and the km to the line."""
    node, km = np.full(len(agents), -1, np.int32), np.full(len(agents), np.nan)
    placed = agents["lon"].notna().to_numpy()
    if not placed.any() or network.edges.empty:
        return network, node, km
    sites, site = _sites(agents[placed])
    network = check_reach(network, sites, settings.max_access_km, findings, movable=not network.is_place.any())
    findings.raise_errors()
    if settings.conventions == "disruptsc":
        nodes, distances = nearest_nodes(sites, network)
    else:
        access = join_sites(network, sites, settings)
        network, nodes, distances = access.network, access.node, access.km
    node[placed], km[placed] = nodes[site], distances[site]
    return network, node, km
