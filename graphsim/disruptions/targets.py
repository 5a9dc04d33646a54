"""What each type of disruption can select."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphsim.arrays import Ints
from graphsim.disruptions.selectors import select
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.network.minor_roads import with_ways_round
from graphsim.network.sections import with_sections
from graphsim.network.suppliers import SupplierNetwork
from graphsim.network.transport import TransportNetwork
from graphsim.settings.disruptions import Selector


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


def targets(
    kind: str, selector: Selector, network: TransportNetwork, suppliers: SupplierNetwork, label: str, findings: Findings
) -> Ints:
    """The selected edges, nodes, firms, links or final needs (`demand`), by row."""
    if kind == "links":
        seller = suppliers.links["seller"].to_numpy(np.int64)
        return select(suppliers.trade, suppliers.nodes.geometry, selector, label, findings, seller)
    if kind == "demand":
        table, buyer = _final_needs(suppliers)
        return select(table, suppliers.nodes.geometry, selector, label, findings, buyer)
    if kind != "firms" and network.edges.empty:
        raise InputError(f"{label}: the model has no `transport`, and so no {kind}.")
    if kind == "edges" and not network.has_roles and any(name.casefold() == "id" for name in selector.where):
        network = _answering_to_sections(network, suppliers)
    table = suppliers.firms if kind == "firms" else network.edges if kind == "edges" else network.nodes
    rows = select(table, table.geometry, selector, label, findings)
    return with_ways_round(network, rows, bool(selector.within or selector.near)) if kind == "edges" else rows


class Targets:
    """Remembers what each selector picked, so that a run played again does not see later changes to its files."""

    def __init__(self, network: TransportNetwork, suppliers: SupplierNetwork) -> None:
        self.network, self._suppliers = network, suppliers
        self._picked: dict[int, tuple[Selector, Ints]] = {}

    def of(self, kind: str, selector: Selector, label: str, findings: Findings) -> Ints:
        if id(selector) not in self._picked:
            # Holding the selector keeps its id from being given to another.
            self._picked[id(selector)] = (
                selector,
                targets(kind, selector, self.network, self._suppliers, label, findings),
            )
        return self._picked[id(selector)][1]
