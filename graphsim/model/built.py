"""The built model, as frozen data."""

import json
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from graphsim.arrays import Floats, Ints, digest, sum_by
from graphsim.findings import Finding
from graphsim.loaders.inputs import FIRM_FIGURES, TERMS
from graphsim.network.suppliers import SupplierNetwork
from graphsim.network.transport import TransportNetwork
from graphsim.routing.plan import RoutingPlan
from graphsim.routing.router import Router
from graphsim.routing.routes import Routes
from graphsim.routing.weights import EdgeWeights
from graphsim.settings.model import ModelSettings


@dataclass(frozen=True, eq=False, repr=False)
class BuiltModel:
    """Yearly values, which do not depend on the step. Runs never change it."""

    settings: ModelSettings
    transport: TransportNetwork
    suppliers: SupplierNetwork
    lanes: Routes
    """The baseline route of each origin, destination and way of travelling. Lane 0 is off the network."""
    plan: RoutingPlan
    findings: tuple[Finding, ...]
    """The warnings and repairs met on the way."""
    sources: dict[str, str]
    """The SHA-256 of each input file, by name."""
    build_seconds: float
    folder: Path | None = None
    """Where its model file is, from which results name the input files."""

    def __getstate__(self) -> dict[str, Any]:
        """What goes to a worker: the data, without caches."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def router(self) -> Router:
        return Router(EdgeWeights(self.transport), self.plan, self.settings.routing, self.lanes.trips)

    @cached_property
    def profile_of_product(self) -> Ints:
        """Each product's place in `plan.profiles`."""
        return np.array(self.plan.profile_of_product, np.int32)

    @property
    def pools_services(self) -> bool:
        """Observed transactions are never pooled."""
        economy = self.settings.economy
        return bool(economy and economy.io_table and economy.pool_services)

    @cached_property
    def lane_tons(self) -> Floats:
        """The tons a year on each lane."""
        return sum_by(self.suppliers.links["lane"].to_numpy(), self.suppliers.tons, len(self.lanes))

    def _stated_figures(self) -> list[Floats]:
        """None, for a model whose firms and transactions state nothing."""
        suppliers = self.suppliers
        of_firms = [suppliers.stated(name) for name in FIRM_FIGURES]
        figures = of_firms if not np.isnan(of_firms).all() else []
        if suppliers.tells_inputs_apart:
            links = suppliers.links.reindex(columns=["input", *TERMS])
            figures.append(links.to_numpy(np.float64))
        return figures

    @cached_property
    def fingerprint(self) -> str:
        """A name for all that a run's numbers depend on, the same from the source files and from a store.

        Checkpoints and stores hold it, so it must outlast new settings, and the last bits that differ between machines.
        """
        edges, products, agents = self.transport.edges, self.suppliers.products, self.suppliers.agents
        routing = self.settings.routing.model_dump(mode="json", exclude_defaults=True, exclude={"cache_mb", "scoring"})
        if self.settings.routing.scoring != "relative":
            routing["scoring"] = self.settings.routing.scoring
        texts = [*edges["id"], *agents["id"], *products["id"], *products["type"], *products["cargo"]]
        texts += [json.dumps(routing, sort_keys=True), str(self.settings.seed)]
        figures = (
            edges[["km", "hours", "cost", "reliability", "capacity"]],
            self.suppliers.links["value"],
            products["usd_per_ton"].fillna(0),
            self.lanes.totals,
            [self.suppliers.money_unit],
            *(np.nan_to_num(values, nan=-1) for values in self._stated_figures()),
        )
        with np.errstate(over="ignore"):
            rounded = [np.asarray(values, np.float32) for values in figures]
        return digest(
            np.frombuffer("\n".join(texts).encode(), np.uint8),
            edges[["source", "target", "oneway"]].to_numpy(np.int64),
            self.suppliers.links[["seller", "buyer", "product", "lane"]].to_numpy(np.int64),
            *rounded,
        )
