"""The candidate works: their edges, their standards and their costs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from graphsim.analysis.hazard.damage import built_km
from graphsim.analysis.hazard.harm import Harm
from graphsim.arrays import Ints
from graphsim.disruptions.selectors import select
from graphsim.errors import InputError, listing
from graphsim.findings import Findings
from graphsim.loaders.candidates import read_candidates
from graphsim.model.built import BuiltModel
from graphsim.network.bridges import is_bridge
from graphsim.network.transport import TransportNetwork
from graphsim.routing.groups import Groups, rows_by
from graphsim.settings.protection import USD_PER_BRIDGE_M, USD_PER_KM, Protection, Work

_LEAST_KM = 0.1
"""What a work on a line is charged for, however little of it is wet."""


@dataclass(frozen=True)
class Works:
    table: gpd.GeoDataFrame
    """`id`, `name`, `return_period`, `depth`, `km`, `wet_km` and `cost`."""
    edges: Groups

    def on(self, network: TransportNetwork, edge_ids: pd.Series) -> "Works":
        """The same works on another network of the same lines. `edge_ids` are those of their own."""
        work, edge = self.edges.pairs(np.arange(len(self.table)))
        row = pd.Index(network.edges["id"]).get_indexer(edge_ids.iloc[edge])
        if (row < 0).any():
            raise InputError("The varied settings split the lines elsewhere, so the works are no longer the same.")
        return Works(self.table, Groups.of(work, row, len(self.table)))


class Standard(NamedTuple):
    """One of the two is None."""

    return_period: float | None
    depth: float | None

    def __str__(self) -> str:
        return f"{self.depth:g} m" if self.depth else f"{self.return_period:g} years"


class _Piece(NamedTuple):
    """A work, or one row of a work that has several."""

    id: str
    name: str
    standard: Standard
    edges: Ints
    wet_km: float
    cost: float


class _Designer:
    def __init__(self, built: BuiltModel, harm: Harm, protection: Protection, findings: Findings) -> None:
        self._built = built
        self._harm = harm
        self._protection = protection
        self._findings = findings
        self._periods = np.array([event.return_period for event in harm.events], np.float64)
        self._is_bridge = is_bridge(built.transport)
        self._has_length = (built.transport.role == "line") & (built.transport.edges["mode"] != "transfer").to_numpy()
        self._km = built_km(built.transport)
        self.assumed: dict[str, float] = {}
        """The placeholders that were used, in USD."""

    def _standard(self, work: Work) -> Standard:
        for design in work, self._protection:
            if design.depth or design.return_period:
                return Standard(design.return_period, design.depth)
        return Standard(float(self._periods[-1]) * (2 if len(self._periods) == 1 else 1), None)

    def _rate(self, work: Work, key: str, usd: float) -> float:
        if rate := getattr(work, key) or getattr(self._protection, key):
            return float(rate)
        self.assumed[key] = usd
        return usd / self._built.suppliers.money_unit

    def _piece(self, work: Work, key: str, name: str, edges: Ints) -> _Piece:
        """It is as long as what the mildest map that reaches its standard makes wet."""
        standard = self._standard(work)
        event = min(int(np.searchsorted(self._periods, standard.return_period or np.inf)), len(self._periods) - 1)
        found = self._harm.by_edge[event]
        reached = edges[found.depth[edges] > -np.inf]
        bridges = reached[self._is_bridge[reached]]
        wet_km = float(found.wet_km[np.setdiff1d(reached, bridges)].sum())
        if (cost := work.cost) is None:
            if len(sites := reached[(self._built.transport.role != "access")[reached] & ~self._has_length[reached]]):
                ids = listing(self._built.transport.edges["id"].iloc[sites], 3)
                raise InputError(f"'{name}' covers a port or terminal ({ids}), which has no length. Give its `cost`.")
            cost = 0.0
            if len(bridges):
                cost += 1000 * self._km[bridges].sum() * self._rate(work, "cost_per_bridge_m", USD_PER_BRIDGE_M)
            if wet_km or not len(bridges):
                cost += max(wet_km, _LEAST_KM) * self._rate(work, "cost_per_km", USD_PER_KM)
        return _Piece(key, name, standard, edges, wet_km + float(self._km[bridges].sum()), cost)

    def pieces(self, work: Work, label: str) -> Iterator[_Piece]:
        edges, sections = self._built.transport.edges, self._harm.sections
        rows = select(edges, edges.geometry, work, label, self._findings)
        if work.name:
            road = edges["name"].iloc[rows].dropna().max() if work.where == {"id": work.name} else None
            yield self._piece(work, work.name, road if road and isinstance(road, str) else work.name, rows)
            return
        # A place's connectors stand for streets that no layer holds, so nobody could build on them.
        rows = rows[np.append(sections["kind"] != "access", False)[self._harm.section_of_edge[rows]]]
        rows = rows[self._has_length[rows] | (work.cost is not None)]
        for part in rows_by(self._harm.section_of_edge[rows]):
            section = sections.iloc[self._harm.section_of_edge[rows[part[0]]]]
            yield self._piece(work, section["id"], section["name"] or section["id"], rows[part])


def _joined(rows: list[_Piece]) -> list[_Piece]:
    """The rows of a table that share a name and a standard are one work."""
    works: dict[tuple[str, Standard], _Piece] = {}
    for row in rows:
        if earlier := works.get((row.id, row.standard)):
            edges = np.union1d(earlier.edges, row.edges)
            row = row._replace(edges=edges, wet_km=earlier.wet_km + row.wet_km, cost=earlier.cost + row.cost)
        works[row.id, row.standard] = row
    return list(works.values())


def _report(table: pd.DataFrame, reached: list[bool], assumed: dict[str, float], findings: Findings) -> None:
    if len(twice := table["id"][table["id"].duplicated()]):
        raise InputError(f"Two works are {listing(twice.unique())}. Give each its own name, or its own standard.")
    if not any(reached):
        raise InputError("The hazard reaches none of the candidates, so no work can avoid anything.")
    if len(dry := table["id"][~np.array(reached)]):
        findings.add("warning", f"The hazard does not reach {listing(dry)}, so they avoid nothing.")
    if assumed:
        rates = " and ".join(f"{usd:,.0f} USD as {key}" for key, usd in assumed.items())
        message = f"The works' costs are placeholders: {rates}."
        findings.add("warning", message, remedy="Give your own, in the model's money.")


def works_of(built: BuiltModel, harm: Harm, protection: Protection, findings: Findings) -> Works:
    designer, edges = _Designer(built, harm, protection, findings), built.transport.edges
    listed = protection.works or (() if protection.candidates else (Work.parse({}),))
    pieces = [piece for number, work in enumerate(listed) for piece in designer.pieces(work, f"works.{number}")]
    for_table: list[_Piece] = []
    rows = read_candidates(protection.candidates, bool(protection.cost_per_km)) if protection.candidates else []
    for label, work in rows:
        with findings.collecting():
            for_table += designer.pieces(work, label)
    findings.raise_errors()
    pieces += _joined(for_table)
    standards = Counter(piece.id for piece in pieces)
    labels = [f" ({piece.standard})" * (standards[piece.id] > 1) for piece in pieces]
    columns: dict[str, Any] = {
        "id": [piece.id + label for piece, label in zip(pieces, labels, strict=True)],
        "name": [piece.name + label for piece, label in zip(pieces, labels, strict=True)],
        **{key: np.array([getattr(piece.standard, key) for piece in pieces], np.float64) for key in Standard._fields},
        "km": [edges["km"].to_numpy()[piece.edges].sum() for piece in pieces],
        "wet_km": [piece.wet_km for piece in pieces],
        "cost": [piece.cost for piece in pieces],
    }
    shapes = [shapely.multilinestrings(edges.geometry.to_numpy()[piece.edges]) for piece in pieces]
    table = gpd.GeoDataFrame(columns, geometry=shapes, crs=edges.crs)
    wet = np.any([found.depth > -np.inf for found in harm.by_edge], axis=0)
    reached = [bool(wet[piece.edges].any()) for piece in pieces]
    _report(table, reached, designer.assumed, findings)
    owner = np.repeat(np.arange(len(pieces)), [len(piece.edges) for piece in pieces])
    return Works(table, Groups.of(owner, np.concatenate([piece.edges for piece in pieces]), len(pieces)))
