"""Whether some points belong with a network, and with which part of it."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from graphsim.arrays import Flags, Floats, digest, sum_by
from graphsim.errors import listing
from graphsim.findings import Findings
from graphsim.network.access import OVER_WATER, far_nearer
from graphsim.network.build import main_network
from graphsim.network.geodesy import crow_km
from graphsim.network.nearest import NearLines
from graphsim.network.transport import TransportNetwork

FAR_KM = 100.0
_DETOUR_KM = 5.0
_SAME_KM = 0.5
_SCRAP_KM = 2.0
_SCRAP_SHARE = 0.1
# A file of main roads has stubs whose way in is a lesser road, or lies across the border.
_STUB_SHARE = 0.01
_STUB_REACH_KM = 20.0
_FITS_BETTER = 10
# One route after another asks about the same network.
_SEARCHED: WeakKeyDictionary[TransportNetwork, dict[str, NearLines]] = WeakKeyDictionary()


def _in_main(network: TransportNetwork) -> Flags:
    main = network.nodes["main"].to_numpy()
    return np.asarray(main[network.edges["source"]] & main[network.edges["target"]])


def _lines(network: TransportNetwork, chosen: Flags) -> NearLines:
    known = _SEARCHED.setdefault(network, {})
    if (key := digest(chosen)) not in known:
        known[key] = NearLines(network.edges.geometry.to_numpy(), np.flatnonzero(chosen & network.can_be_joined))
    return known[key]


def check_reach(
    network: TransportNetwork, points: pd.DataFrame, limit_km: float | None, findings: Findings, *, movable: bool = True
) -> TransportNetwork:
    """Record an error for each point that would join the main network where it cannot really do so.

    `points` has `lon`, `lat`, `place`, `file` and `abroad`. If all lie on one detached part, and the main network is
    `movable`, the result has that part as its main network. Within a stated `limit_km`, a point joins in any case.
    """
    xy, at_home = points[["lon", "lat"]].to_numpy(np.float64), ~points["abroad"].to_numpy()
    lines = _lines(network, _in_main(network))
    km = lines.nearest(xy).km
    edges = network.edges
    joinable = edges["mode"].isin(["road", *OVER_WATER]) | ~(edges["mode"] == "road").any()
    apart = ~_in_main(network) & joinable.to_numpy() & network.can_be_joined
    stranded = np.zeros(len(points), np.bool_)
    if apart.any() and (km > _SAME_KM).any():
        part = edges["component"].to_numpy()
        part_km = sum_by(part, edges["km"].to_numpy() * apart, 0)
        near = _lines(network, apart).nearest(xy)
        beside = (part_km[part[near.edge]] > np.maximum(_SCRAP_KM, _SCRAP_SHARE * km)) & (near.km + _SAME_KM < km)
        if beside.any() and movable and (moved := _moved(network, part[near.edge[beside][0]], xy, km)):
            message = "All places lie on a part that is not joined to the longest one, and it is the main network."
            findings.add("repair", message)
            return check_reach(moved, points, limit_km, findings, movable=False)
        by_water = edges["mode"].isin(OVER_WATER).to_numpy()[near.edge]
        stranded = beside & np.where(by_water, far_nearer(near.km, km), near.km + _DETOUR_KM < km)
        stranded &= km > (limit_km or 0)
        stub = (part_km[part[near.edge]] < _STUB_SHARE * edges["km"][_in_main(network)].sum()) & (km < _STUB_REACH_KM)
        if (passed_over := stranded & stub & ~by_water).any():
            names = listing(points["place"][passed_over])
            message = f"Places on short detached roads join the main network at its nearest point: {names}."
            findings.add("repair", message, file=points["file"][passed_over].iloc[0])
        stranded &= ~passed_over
        line = edges["line"].to_numpy()[near.edge]
        _refuse(
            points.assign(place=points["place"] + " on " + line),
            km,
            stranded,
            "These lie on lines that are not joined to the main network, or only one way, and are this far from it.",
            "Close the gap with a line, a ferry, a transfer or a larger `snap_m`: `graphsim network` shows the gaps. "
            "To join them to the main network as they are, give `transport.max_access_km`.",
            findings,
        )
    far = km > (limit_km or FAR_KM)
    swapped = _seem_swapped(lines, points, km, far, limit_km)
    remedy = "Longitude and latitude seem to be swapped: the other way round they fit."
    _refuse(points, km, swapped & ~stranded, "These are this far from the network.", remedy, findings)
    remedy = "Correct the coordinates, extend the network, or raise `transport.max_access_km`."
    message = f"These are over {limit_km or FAR_KM:,g} km from the network."
    _refuse(points, km, far & at_home & ~swapped & ~stranded, message, remedy, findings)
    if (abroad := far & ~at_home & ~swapped & ~stranded).any():
        message = (
            f"Countries that lie off the network join it at its nearest point: {listing(points['place'][abroad])}."
        )
        findings.add("repair", message, file=points["file"][abroad].iloc[0])
    return network


def _moved(network: TransportNetwork, part: int, xy: Floats, km: Floats) -> TransportNetwork | None:
    """The network with another part as its main one, if that serves every point as well."""
    edges = network.edges
    own = (edges["component"] == part).to_numpy()
    if (own & _in_main(network)).any():
        return None
    moved = replace(network, nodes=network.nodes.assign(main=main_network(edges[own], len(network.nodes))))
    usable = _in_main(moved) & network.can_be_joined
    return moved if usable.any() and (_lines(moved, usable).nearest(xy).km <= km + _SAME_KM).all() else None


def _seem_swapped(lines: NearLines, points: pd.DataFrame, km: Floats, far: Flags, limit_km: float | None) -> Flags:
    """Far points that fit the other way round, and all those of a file that fits far better so."""
    lon, lat = points["lon"].to_numpy(), points["lat"].to_numpy()
    by_file = pd.Series(km).groupby(points["file"].to_numpy())
    typical = by_file.transform("median").to_numpy()
    doubted = (typical > (limit_km or _DETOUR_KM)) & (by_file.transform("size").to_numpy() > 2)
    rows = np.flatnonzero((far | doubted) & (np.abs(lon) <= 90) & (crow_km(lon, lat, lat, lon) > 0))
    other = np.full(len(km), np.inf)
    other[rows] = lines.nearest(np.column_stack([lat, lon])[rows]).km
    other_typical = pd.Series(other).groupby(points["file"].to_numpy()).transform("median").to_numpy()
    return np.asarray((far & (other <= FAR_KM) & (other < km)) | (doubted & (_FITS_BETTER * other_typical < typical)))


def _refuse(points: pd.DataFrame, km: Floats, wrong: Flags, message: str, remedy: str, findings: Findings) -> None:
    listed = points.assign(km=km)[wrong].sort_values(["km", "place"], ascending=False)
    for file, rows in listed.groupby("file"):
        names = [f"{place} ({far:,.0f} km)" for place, far in zip(rows["place"], rows["km"], strict=True)]
        findings.add("error", message, file=file, rows=names, remedy=remedy)
