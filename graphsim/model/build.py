"""From checked inputs to a model: the two graphs, and a route for every link."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd

from graphsim.errors import InputError, listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.columns import near_miss
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.inputs import EconomyInputs
from graphsim.loaders.model import ModelInputs
from graphsim.model.attach import attach_agents
from graphsim.model.built import BuiltModel
from graphsim.model.gateways import (
    JoinedGateways,
    gateways_like,
    join_gateways,
    with_approaches,
    with_harbour_entrances,
)
from graphsim.model.lanes import LaneBuilder
from graphsim.model.links import supplier_links
from graphsim.network.build import build_network
from graphsim.network.minor_roads import with_minor_roads
from graphsim.network.sections import with_sections
from graphsim.network.suppliers import SupplierNetwork
from graphsim.network.transport import TransportNetwork
from graphsim.routing.profiles import BUILT_IN_CARGO
from graphsim.settings.model import ModelSettings

_DRAWS_OVERLOADED = {"overloaded": "raise_capacity"}


def build_model(
    inputs: ModelInputs, findings: Findings, network: TransportNetwork | None = None, like: BuiltModel | None = None
) -> BuiltModel:
    """Build a model. Pass the `network` of its lines to save repairing them again.

    A model `like` it, of the same lines and agents, lends its finished network and the agents' nodes.
    """
    started = time.perf_counter()
    if inputs.economy is None or inputs.settings.economy is None:
        raise InputError("This model has only a network. Add an economy section to simulate it.")
    economy, settings = inputs.economy, inputs.settings
    if like:
        network, gateways = like.transport, gateways_like(like.plan, economy.gateways)
        agents = economy.agents.join(like.suppliers.agents.set_index("id")[["node", "attached_km"]], on="id")
        # The model has shown that its capacities can hold, so no draw of it is refused for them.
        if settings.located:
            settings = settings.model_copy(update={"routing": settings.routing.model_copy(update=_DRAWS_OVERLOADED)})
    else:
        network = network or build_network(inputs.transport, findings)
        findings.raise_errors()
        network, agents, gateways = _joined(network, economy, inputs, findings)
    _warn_of_idle_cargo(economy.products, settings, findings)
    economy = replace(economy, agents=agents)
    economy, links = supplier_links(economy, network, inputs.settings.economy, settings.seed, findings)
    if not like and not network.edges.empty and inputs.settings.economy.countries != "off_network":
        _refuse_trade_off_the_map(links, agents, economy.products)
    builder = LaneBuilder(economy, links, network, gateways, settings, findings)
    links, lanes, plan, network = builder.build()
    plan = replace(plan, loads_by_km=like.plan.loads_by_km) if like else plan
    suppliers = SupplierNetwork(
        economy.products,
        agents,
        links,
        inputs.economy.money_unit or inputs.settings.economy.money_unit,
        inputs.economy.yardstick,
    )
    seconds = time.perf_counter() - started
    return BuiltModel(
        inputs.settings, network, suppliers, lanes, plan, tuple(findings.items), file_hashes(inputs.files), seconds
    )


def _joined(
    network: TransportNetwork, economy: EconomyInputs, inputs: ModelInputs, findings: Findings
) -> tuple[TransportNetwork, pd.DataFrame, JoinedGateways | None]:
    """The finished network, the agents with their nodes in it, and its gateways."""
    settings, agents, gateways = inputs.settings.transport, economy.agents.copy(), None
    abroad = (agents["kind"] == "country").to_numpy()
    placed = agents if economy.gateways is None else agents.assign(lon=agents["lon"].mask(abroad))
    network, node, agents["attached_km"] = attach_agents(placed, network, settings, findings)
    partners, stops = node[abroad & (node >= 0)], node[~abroad]
    if economy.gateways is not None:
        network, gateways = join_gateways(network, economy.gateways, agents[abroad], settings, findings)
        node[abroad] = [gateways.node_of(country) for country in agents["id"][abroad]]
        partners = np.array([*gateways.partners.values()], np.int64)
        network = with_harbour_entrances(network, gateways, stops)
    agents.insert(agents.columns.get_loc("attached_km"), "node", node)
    if settings.conventions != "disruptsc":
        network = with_approaches(network, partners, stops)
    return with_sections(with_minor_roads(network, node, inputs.transport), agents), agents, gateways


def _refuse_trade_off_the_map(links: pd.DataFrame, agents: pd.DataFrame, products: pd.DataFrame) -> None:
    nowhere = ((agents["kind"] == "country") & (agents["node"] < 0)).to_numpy()
    if not nowhere.any():
        return
    goods = products["usd_per_ton"].notna().to_numpy()[links["product"]] & ~links["off_network"].to_numpy()
    traders = np.union1d(links["seller"][goods], links["buyer"][goods])
    if len(names := agents["id"].iloc[traders[nowhere[traders]]]):
        raise refusal(
            f"Goods are traded with {listing(names)}, but nothing says where they enter and leave the network.",
            remedy="List the ports and border posts in `economy.gateways`, or give each partner a place in "
            "`economy.countries`. With `countries: off_network` it needs no transport, so no closure stops it.",
        )


def _warn_of_idle_cargo(products: pd.DataFrame, settings: ModelSettings, findings: Findings) -> None:
    used = {*BUILT_IN_CARGO, *products["cargo"]}
    for name in sorted(set(settings.routing.cargo) - used):
        if near := near_miss(name, sorted(used - set(settings.routing.cargo))):
            raise InputError(f"routing.cargo: no sector ships '{name}'. Did you mean '{near}'? If not, rename it.")
        message = f"routing.cargo: no sector ships '{name}', so it serves only single routes and facilities."
        findings.add("warning", message)
