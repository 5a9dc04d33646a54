"""What each type of disruption can select."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphsim.arrays import Ints
from graphsim.disruptions.running_ids import with_own_ids
from graphsim.disruptions.selectors import matching_each, select, selected_parts
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.network.minor_roads import with_ways_round
from graphsim.network.parts import Parts
from graphsim.network.sections import with_sections
from graphsim.network.suppliers import SupplierNetwork
from graphsim.network.transport import TransportNetwork
from graphsim.settings.disruptions import Disruption, EdgeDisruption, Selector


def _final_needs(suppliers: SupplierNetwork) -> tuple[pd.DataFrame, Ints]:
    """A row per household or country and product that it buys, and the row of that buyer."""
    links = suppliers.links
    needs = links[links["buyer"] >= suppliers.count("firm")].drop_duplicates(["buyer", "product"])
    bought = suppliers.products.iloc[needs["product"]].reset_index(drop=True)
    table = pd.DataFrame(suppliers.nodes).drop(columns="geometry").iloc[needs["buyer"]].reset_index(drop=True)
    return table.assign(product=bought["id"], sector=bought["sector"], type=bought["type"]), needs["buyer"].to_numpy()


def _answering_to_sections(network: TransportNetwork, suppliers: SupplierNetwork) -> TransportNetwork:
    """A stored network that has no column of sections, with their ids among each edge's aliases."""
    sections = with_sections(network, suppliers.agents).edges["section"]
    aliases = [[*names, section] for names, section in zip(network.edges["aliases"], sections, strict=True)]
    return replace(network, edges=network.edges.assign(aliases=aliases))


def _selectable(
    kind: str, columns: Iterable[str], network: TransportNetwork, suppliers: SupplierNetwork, label: str
) -> tuple[pd.DataFrame, Any, Ints | None]:
    """The table that `where` looks at, the shapes, and the shape of each row where it has none of its own."""
    if kind == "links":
        return suppliers.trade, suppliers.nodes.geometry, suppliers.links["seller"].to_numpy(np.int64)
    if kind == "demand":
        table, buyer = _final_needs(suppliers)
        return table, suppliers.nodes.geometry, buyer
    if kind != "firms" and network.edges.empty:
        raise InputError(f"{label}: the model has no `transport`, and so no {kind}.")
    if kind == "gateways":
        gates = network.edges[network.role == "gate"].reset_index(drop=True)
        if gates.empty:
            raise InputError(f"{label}: this model has no gateways. List its ports in `economy.gateways`.")
        return gates, gates.geometry, None
    if kind == "edges" and not network.has_roles and any(name.casefold() == "id" for name in columns):
        network = _answering_to_sections(network, suppliers)
    table = suppliers.firms if kind == "firms" else network.edges if kind == "edges" else network.nodes
    return table, table.geometry, None


def targets(
    kind: str, selector: Selector, network: TransportNetwork, suppliers: SupplierNetwork, label: str, findings: Findings
) -> Ints:
    """The selected edges (also of `gateways`), nodes, firms, links or final needs (`demand`), by row."""
    if kind == "edges":
        selector = with_own_ids(selector, network, label)
    table, shapes, shape_of = _selectable(kind, selector.where, network, suppliers, label)
    return _failing_with(select(table, shapes, selector, label, findings, shape_of), kind, selector, network)


def _failing_with(rows: Ints, kind: str, selector: Selector, network: TransportNetwork) -> Ints:
    if kind == "gateways":
        return np.flatnonzero(network.role == "gate")[rows]
    return with_ways_round(network, rows, bool(selector.within or selector.near)) if kind == "edges" else rows


class Targets:
    """Remembers what each selector picked, so that a run played again does not see later changes to its files."""

    def __init__(self, network: TransportNetwork, suppliers: SupplierNetwork) -> None:
        self.network, self._suppliers = network, suppliers
        self._picked: dict[int, tuple[Selector, Ints]] = {}
        self._parts: dict[int, Parts | None] = {}
        self.slows_whole_edges = False
        """As in a run that began under the rules of checkpoint format 1."""

    def of(self, kind: str, selector: Selector, label: str, findings: Findings) -> Ints:
        if id(selector) not in self._picked:
            # Holding the selector keeps its id from being given to another.
            self._picked[id(selector)] = (
                selector,
                targets(kind, selector, self.network, self._suppliers, label, findings),
            )
        return self._picked[id(selector)][1]

    def of_each(
        self,
        kind: str,
        selector: Selector,
        wheres: Sequence[tuple[Mapping[str, str], str]],
        label: str,
        findings: Findings,
    ) -> list[Ints]:
        """What each of many labelled `where`s picks among the rows of one selector."""
        columns = {*selector.where, *(name for where, _ in wheres for name in where)}
        table, shapes, shape_of = _selectable(kind, columns, self.network, self._suppliers, label)
        allowed = np.zeros(len(table), np.bool_)
        allowed[select(table, shapes, selector, label, findings, shape_of)] = True
        products = self._suppliers.products
        # A table of all sectors names some that no household buys, or that are only imported.
        idle = {"sector": set(products["sector"]), "product": set(products["id"])} if "product" in table else {}
        picked = matching_each(table, wheres, idle)
        return [_failing_with(rows[allowed[rows]], kind, selector, self.network) for rows in picked]

    def parts(self, disruption: Disruption, label: str, findings: Findings) -> Parts | None:
        """The parts of its edges that a disruption makes slower or dearer; None if that holds for all of each."""
        if self.slows_whole_edges or not (isinstance(disruption, EdgeDisruption) and disruption.slows):
            return None
        if id(disruption) not in self._parts:
            rows = self.of("edges", disruption, label, findings)
            found = selected_parts(self.network.edges.geometry.to_numpy()[rows], disruption, label, findings)
            self._parts[id(disruption)] = None if found is None else found.on(rows)
        return self._parts[id(disruption)]
