"""Joining firms, households and countries to the transport network."""

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints
from graphsim.findings import Findings
from graphsim.network.transport import TransportNetwork

FAR_KM = 100.0


def modes_for(kind: str, network: TransportNetwork) -> list[str] | None:
    """The modes at whose nodes an agent of this kind joins the network; None for any."""
    in_main = network.nodes["main"].to_numpy()[network.edges["source"]]
    present = sorted(set(network.edges["mode"][in_main]) - {"transfer"})
    return ["road"] if kind != "country" and "road" in present else present or None


def attach_agents(agents: pd.DataFrame, network: TransportNetwork, findings: Findings) -> tuple[Ints, Floats]:
    """Each agent's node (-1 if it has no place) and the km to it."""
    node, km = np.full(len(agents), -1, np.int32), np.full(len(agents), np.nan)
    placed, abroad = agents["lon"].notna().to_numpy(), (agents["kind"] == "country").to_numpy()
    for kind, rows in ("firm", placed & ~abroad), ("country", placed & abroad):
        if rows.any():
            modes = modes_for(kind, network)
            points, site = np.unique(agents.loc[rows, ["lon", "lat"]].to_numpy(), axis=0, return_inverse=True)
            nodes, distances = network.attach(points[:, 0], points[:, 1], modes=modes)
            node[rows], km[rows] = nodes[site.ravel()], distances[site.ravel()]
            _warn_of_far(agents[rows].assign(km=km[rows]), network, modes, findings)
    return node, km


def _warn_of_far(agents: pd.DataFrame, network: TransportNetwork, modes: list[str] | None, findings: Findings) -> None:
    far = agents[agents["km"] > FAR_KM].drop_duplicates("place").sort_values(["km", "place"], ascending=False)
    if far.empty:
        return
    swapped_km = network.attach(far["lat"].to_numpy(), far["lon"].clip(-90, 90).to_numpy(), modes=modes)[1]
    far["swapped"] = (swapped_km <= FAR_KM) & (far["lon"].abs() <= 90)
    for (file, swapped), places in far.groupby(["file", "swapped"]):
        findings.add(
            "warning",
            f"Over {FAR_KM:.0f} km from the network, and joined to it at no cost all the same.",
            file=file,
            rows=[f"{place} ({km:,.0f} km)" for place, km in zip(places["place"], places["km"], strict=True)],
            remedy="Longitude and latitude seem to be swapped: the other way round they fit."
            if swapped
            else "Check the coordinates, or extend the network.",
        )
