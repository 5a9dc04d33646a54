"""Joining ports, border posts and partners overseas to the network."""

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from graphsim.arrays import Ints
from graphsim.errors import listing
from graphsim.findings import Findings
from graphsim.network.access import Access, join_sites, lines_by_mode
from graphsim.network.build import main_network
from graphsim.network.costs import added_edge_terms
from graphsim.network.geodesy import crow_km
from graphsim.network.splitting import with_edges, with_nodes
from graphsim.network.stretches import stretches
from graphsim.network.transport import TransportNetwork
from graphsim.routing.plan import Gateway, RoutingPlan, WayIn
from graphsim.routing.ways import OVERSEAS_MODES
from graphsim.settings.transport import TransportSettings

_COMES_NEAR_KM = 10.0


@dataclass(frozen=True)
class JoinedGateways:
    gateways: tuple[Gateway, ...]
    partners: dict[str, int]
    shares: pd.DataFrame
    """`import_share` and `export_share`."""
    file: str

    def node_of(self, country: str) -> int:
        """Where a country stands for trips that belong to no link: beyond its largest gateway."""
        size = (self.shares["import_share"] + self.shares["export_share"]).to_numpy()
        ranked = [(country in own.countries, not own.countries, size[row]) for row, own in enumerate(self.gateways)]
        return self.gateways[ranked.index(max(ranked))].outer


def gateways_like(plan: RoutingPlan, table: pd.DataFrame | None) -> JoinedGateways | None:
    return None if table is None else JoinedGateways(plan.gateways, plan.partners, table, table["file"].iloc[0])


def _km_to_modes(network: TransportNetwork, sites: pd.DataFrame) -> pd.DataFrame:
    xy = sites[["lon", "lat"]].to_numpy(np.float64)
    return pd.DataFrame({mode: lines.nearest(xy).km for mode, lines in lines_by_mode(network).items()}, sites.index)


def _modes(table: pd.DataFrame, km: pd.DataFrame, findings: Findings) -> list[tuple[str, ...]]:
    """Those that each gateway names, or else the sea within its reach and the inland modes that come near."""
    inland = [mode for mode in km if mode not in OVERSEAS_MODES] or list(km)
    found = []
    for row, gateway in table.iterrows():
        away, within_km = km.loc[row], gateway["within_km"]
        nearest = away[inland].idxmin()
        near = [mode for mode in inland if away[mode] <= min(within_km, away[nearest] + _COMES_NEAR_KM)]
        found.append(gateway["modes"] or (*(near or [nearest]), *["sea"] * bool(away.get("sea", np.inf) <= within_km)))
        for mode in found[-1]:
            if away.get(mode, np.inf) > within_km:
                reason = f"is {away[mode]:,.0f} km from the nearest line of" if mode in km else "names the absent"
                remedy = "Check its coordinates and `modes`, or raise `gateways.within_km`."
                message = f"The gateway {gateway['name']} {reason} mode {mode}."
                findings.add("error", message, file=gateway["file"], rows=[row], remedy=remedy)
    findings.raise_errors()
    return found


def _join(
    network: TransportNetwork,
    sites: pd.DataFrame,
    modes: list[tuple[str, ...]],
    settings: TransportSettings,
    own_node: bool = False,
) -> Access:
    """The sites that have any of these modes; the others get the node -1."""
    rows, node = np.flatnonzero([bool(own) for own in modes]), np.full(len(sites), -1)
    if not len(rows):
        return Access(network, node, np.zeros(0), pd.DataFrame(columns=["site", "mode", "line", "km"]))
    chosen = sites[["name", "lon", "lat"]].rename(columns={"name": "id"}).assign(modes=pd.Series(modes, sites.index))
    access = join_sites(network, chosen.iloc[rows].assign(own_node=own_node), settings)
    node[rows] = access.node
    return replace(access, node=node, joined=access.joined.assign(site=rows[access.joined["site"]]))


def _straight(starts: pd.DataFrame, ends: pd.DataFrame) -> np.ndarray:
    corners = np.stack([table[["lon", "lat"]].to_numpy() for table in (starts, ends)], axis=1)
    corners[(corners[:, 0] == corners[:, 1]).all(axis=1), 0, 1] -= 1e-7  # A line needs two points.
    return np.asarray(shapely.linestrings(corners))


def _with_gates(
    network: TransportNetwork, table: pd.DataFrame, inner: Ints, settings: TransportSettings
) -> tuple[TransportNetwork, Ints]:
    """The network with an edge for each gateway, which costs what a transfer does, and their outer nodes."""
    outer, ids = len(network.nodes) + np.arange(len(table)), "gateways:" + table["name"]
    ends = network.nodes.iloc[inner].set_axis(table.index)
    nodes = table[["lon", "lat"]].assign(id=ids, mode="gateway", component=ends["component"], main=True)
    gates = added_edge_terms("transfer", np.zeros(len(table)), settings).set_axis(table.index)
    gates = gates.assign(id=ids, line=ids, layer="gateways", mode="transfer", role="gate", name=table["name"])
    gates = gates.assign(source=outer, target=inner, capacity=table["capacity"], component=ends["component"])
    edges = gpd.GeoDataFrame(gates, geometry=_straight(table, ends), crs=network.edges.crs)
    return with_edges(with_nodes(network, nodes), edges), outer


def _with_berths(
    network: TransportNetwork, outer: Ints, landing: Ints, settings: TransportSettings
) -> TransportNetwork:
    """The network with a connector from the outer node of each gateway that has a `landing` on the lines abroad."""
    starts, ends = (network.nodes.iloc[nodes[landing >= 0]].reset_index() for nodes in (outer, landing))
    if starts.empty:
        return network
    km = crow_km(starts["lon"], starts["lat"], ends["lon"], ends["lat"])
    modes = ends["mode"].where(ends["mode"].isin(OVERSEAS_MODES), "sea")
    ids = "access:" + starts["id"]
    berths = added_edge_terms(modes, np.asarray(km), settings).assign(id=ids, line=ids, layer="access", mode=modes)
    berths = berths.assign(role="access", source=starts["index"], target=ends["index"], component=ends["component"])
    return with_edges(network, gpd.GeoDataFrame(berths, geometry=_straight(starts, ends), crs=network.edges.crs))


def join_gateways(
    network: TransportNetwork,
    table: pd.DataFrame,
    countries: pd.DataFrame,
    settings: TransportSettings,
    findings: Findings,
) -> tuple[TransportNetwork, JoinedGateways]:
    """A country lies overseas if it has a place, and the line nearest to that is one by which gateways lead abroad."""
    if (network.edges["layer"] == "gateways").any():
        message = "A layer is called 'gateways', which is what the ids of `economy.gateways` start with."
        findings.add("error", message, remedy="Give that layer another `name`.")
    lanes = network.edges[network.edges["mode"].isin(OVERSEAS_MODES)]
    if len(lanes) and countries["lon"].notna().any():
        # Gateways are all that needs to join the sea to the land.
        main = network.nodes["main"] | main_network(lanes, len(network.nodes))
        network = replace(network, nodes=network.nodes.assign(main=main))
    km = _km_to_modes(network, table)
    modes = _modes(table, km, findings)
    abroad = [tuple(sorted(set(own) & set(OVERSEAS_MODES)))[-1:] for own in modes]
    placed = countries.assign(name=countries["id"])[countries["lon"].notna()]
    nearest = _km_to_modes(network, placed).idxmin(axis=1) if len(placed) else []
    partners = _join(network, placed, [(mode,) * ((mode,) in abroad) for mode in nearest], settings, own_node=True)
    overseas = _join(partners.network, table, [own * bool((partners.node >= 0).any()) for own in abroad], settings)
    at_home = [tuple(mode for mode in own if mode not in OVERSEAS_MODES) or own for own in modes]
    inland = _join(overseas.network, table, at_home, settings)
    network, outer = _with_gates(inland.network, table, inland.node, settings)
    network = _with_berths(network, outer, overseas.node, settings)

    ways_in: list[list[WayIn]] = [[] for _ in modes]
    for access in inland, overseas:
        for site, mode, line, distance in access.joined[["site", "mode", "line", "km"]].itertuples(index=False):
            ways_in[site].append(WayIn(mode, line, float(distance)))
    gateways = tuple(
        Gateway(
            name, int(outer[row]), int(inland.node[row]), bool(overseas.node[row] >= 0), own, types, tuple(ways_in[row])
        )
        for row, (name, own, types) in enumerate(table[["name", "countries", "types"]].itertuples(index=False))
    )
    at_sea = {name: node for name, node in zip(placed["id"], partners.node.tolist(), strict=True) if node >= 0}
    if at_sea and (landlocked := [own.name for own in gateways if not own.overseas and not own.countries]):
        message = f"No line leads abroad from {listing(landlocked)}, so their trade starts and ends at them."
        findings.add("repair", message, file=table["file"].iloc[0])
    return network, JoinedGateways(gateways, at_sea, table, table["file"].iloc[0])


def with_approaches(network: TransportNetwork, partners: Ints, others: Ints) -> TransportNetwork:
    """Mark the dead-end sea lanes that lead to partners. A partner is a whole coast, so none is its only way in.

    `others` are the nodes of all else that trades.
    """
    if not len(partners):
        return network
    edges = network.edges
    ends, overseas = edges[["source", "target"]].to_numpy(), edges["mode"].isin(OVERSEAS_MODES).to_numpy()
    of_partner = network.is_connector & np.isin(ends[:, 0], partners)
    landings, lanes = {*partners.tolist(), *ends[of_partner, 1].tolist()}, overseas & ~network.is_connector
    stops = np.union1d(others[others >= 0], ends[~lanes & ~of_partner])
    is_dead_end = np.bincount(np.r_[ends[lanes].ravel(), stops], minlength=len(network.nodes)) == 1
    role = network.role.copy()
    for stretch in stretches(network, lanes, stops):
        tips = stretch.nodes[0], stretch.nodes[-1]
        own = {*stretch.nodes[1:-1], *(node for node in tips if is_dead_end[node])}
        if is_dead_end[list(tips)].any() and landings & own:
            role[stretch.edges] = "approach"
    return _with_roles(network, role)


def with_harbour_entrances(network: TransportNetwork, gateways: JoinedGateways, others: Ints) -> TransportNetwork:
    """Mark the short dead-end sea lanes that lead to one gateway alone. To close one is to close that gateway."""
    edges = network.edges
    ends = edges[["source", "target"]].to_numpy()
    lanes = (edges["mode"] == "sea").to_numpy() & ~network.is_connector
    reach = dict(zip((own.outer for own in gateways.gateways), gateways.shares["within_km"], strict=True))
    connectors = ends[network.is_connector]
    is_dead_end = np.bincount(ends[lanes].ravel(), minlength=len(network.nodes)) == 1
    role, km = network.role.copy(), edges["km"].to_numpy()
    for stretch in stretches(network, lanes, others[:0]):
        own = [*stretch.nodes[1:-1], *(node for node in (stretch.nodes[0], stretch.nodes[-1]) if is_dead_end[node])]
        if len(own) == len(stretch.nodes) - 1:
            served = [*connectors[np.isin(connectors[:, 1], own), 0], *np.intersect1d(others, own)]
            if len(served) == 1 and km[stretch.edges].sum() <= reach.get(served[0], 0.0):
                role[stretch.edges] = "approach"
    return _with_roles(network, role)


def _with_roles(network: TransportNetwork, role: np.ndarray) -> TransportNetwork:
    return replace(network, edges=network.edges.assign(role=pd.array(role, "str"))) if "approach" in role else network
