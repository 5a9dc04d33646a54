"""From checked inputs to a model: the two graphs, and a route for every link."""

import time

import numpy as np
import pandas as pd

from graphsim.errors import InputError, listing
from graphsim.findings import Findings
from graphsim.loaders.columns import near_miss
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.inputs import EconomyInputs
from graphsim.loaders.model import ModelInputs
from graphsim.model.attach import attach_agents
from graphsim.model.built import BuiltModel
from graphsim.network.build import build_network
from graphsim.network.draw import draw_links
from graphsim.network.sections import with_sections
from graphsim.network.suppliers import SupplierNetwork
from graphsim.network.transport import TransportNetwork
from graphsim.routing.cargo import cargo_profiles, distinct_trips
from graphsim.routing.profiles import BUILT_IN_CARGO
from graphsim.routing.router import Router
from graphsim.routing.routes import Routes, Trips
from graphsim.routing.weights import EdgeWeights
from graphsim.settings.model import ModelSettings


def build_model(
    inputs: ModelInputs, findings: Findings, network: TransportNetwork | None = None, like: BuiltModel | None = None
) -> BuiltModel:
    """Build a model. Pass the `network` of its lines to save repairing them again.

    A model `like` it, of the same lines and agents, lends its finished network and the agents' nodes.
    """
    started = time.perf_counter()
    if inputs.economy is None or inputs.settings.economy is None:
        raise InputError("This model has only a network. Add an economy section to simulate it.")
    agents = inputs.economy.agents.copy()
    if like:
        network = like.transport
        agents = agents.join(like.suppliers.agents.set_index("id")[["node", "attached_km"]], on="id")
    else:
        network = network or build_network(inputs.transport, findings)
        findings.raise_errors()
        network, agents["node"], agents["attached_km"] = attach_agents(
            agents, network, inputs.settings.transport, findings
        )
        network = with_sections(network, agents)
    _warn_of_idle_cargo(inputs.economy.products, inputs.settings, findings)
    links = _links(inputs.economy, inputs.settings)
    links["lane"], lanes = _route(links, agents, inputs.economy.products, network, inputs.settings, findings)
    suppliers = SupplierNetwork(
        inputs.economy.products, agents, links, inputs.settings.economy.money_unit, inputs.economy.valued
    )
    seconds = time.perf_counter() - started
    return BuiltModel(
        inputs.settings, network, suppliers, lanes, tuple(findings.items), file_hashes(inputs.files), seconds
    )


def _warn_of_idle_cargo(products: pd.DataFrame, settings: ModelSettings, findings: Findings) -> None:
    used = {*BUILT_IN_CARGO, *products["cargo"]}
    for name in sorted(set(settings.routing.cargo) - used):
        if near := near_miss(name, sorted(used - set(settings.routing.cargo))):
            raise InputError(f"routing.cargo: no sector ships '{name}'. Did you mean '{near}'? If not, rename it.")
        message = f"routing.cargo: no sector ships '{name}', so it serves only single routes and facilities."
        findings.add("warning", message)


def _links(economy: EconomyInputs, settings: ModelSettings) -> pd.DataFrame:
    links = economy.links
    if economy.table is not None and settings.economy:
        decay, parts = settings.economy.distance_decay, settings.economy.suppliers_per_input
        links = draw_links(economy, economy.table, seed=settings.seed, decay=decay, parts=parts)
    assert links is not None
    links = links[["seller", "buyer", "product", "value"]].astype(
        dict.fromkeys(["seller", "buyer", "product"], "int32")
    )
    return links.iloc[np.lexsort((links["seller"], links["product"], links["buyer"]))].reset_index(drop=True)


def _route(
    links: pd.DataFrame,
    agents: pd.DataFrame,
    products: pd.DataFrame,
    network: TransportNetwork,
    settings: ModelSettings,
    findings: Findings,
) -> tuple[np.typing.NDArray[np.int32], Routes]:
    weights = EdgeWeights(network)
    profiles, profile = cargo_profiles(products["cargo"], settings.routing, weights.modes)
    router = Router(weights, profiles, cache_mb=0)
    node, product = agents["node"].to_numpy(), links["product"].to_numpy()
    origin = np.where(products["usd_per_ton"].notna().to_numpy()[product], node[links["seller"]], -1)
    wanted = Trips(profile[product], origin, node[links["buyer"]])
    trips, lane = distinct_trips(wanted)
    lanes = router.routes(trips)
    stranded = ~np.isfinite(lanes.cost)[lane]
    if stranded.any():
        _report_stranded(links[stranded], agents, products, settings, findings)
        trips, lane = distinct_trips(wanted._replace(origin=np.where(stranded, -1, origin)))
        lanes = router.routes(trips)
    return lane.astype(np.int32), lanes


def _report_stranded(
    links: pd.DataFrame, agents: pd.DataFrame, products: pd.DataFrame, settings: ModelSettings, findings: Findings
) -> None:
    ids, cargo = agents["id"].to_numpy(), products["cargo"].to_numpy()
    largest = links.nlargest(5, "value")
    names = listing(f"{ids[s]} to {ids[b]} ({cargo[p]})" for s, b, p in largest[["seller", "buyer", "product"]].values)
    message = (
        f"{len(links):,} supplier links, worth {links['value'].sum():,.6g} a year, have no route that their cargo may "
        f"take. The largest: {names}."
    )
    if settings.routing.unroutable == "error":
        remedy = "Ease the cargo's modes, max_hours or min_reliability, or set routing.unroutable: off_network."
        findings.add("error", message, remedy=remedy)
        findings.raise_errors()
    findings.add("repair", f"{message} They move off the network, where no closure touches them.")
