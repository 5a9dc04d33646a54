"""A model as the first release built it from the same files. A checkpoint of format 1 holds only its fingerprint."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.loaders.disruptsc.crossings import AT_BORDER
from graphsim.loaders.isic import first_released_goods, isic_sector
from graphsim.loaders.lines.inputs import TransportInputs
from graphsim.loaders.model import inputs_from_settings
from graphsim.model.attach import nearest_nodes
from graphsim.model.built import BuiltModel
from graphsim.model.lanes import LaneBuilder
from graphsim.model.links import supplier_links
from graphsim.network.build import build_network
from graphsim.settings.model import ModelSettings
from graphsim.settings.routing import RoutingSettings


def _first_settings(settings: ModelSettings) -> ModelSettings:
    assert settings.economy
    routing = settings.routing.model_dump(include={"scoring", "prefer", "cargo", "unroutable"}, exclude_unset=True)
    draw = {"suppliers_per_input": 1, "distance_decay": 1.0}
    draw = {key: value for key, value in draw.items() if key not in settings.economy.model_fields_set}
    economy = settings.economy.model_copy(update=draw | {"pool_services": False})
    return settings.model_copy(
        update={"routing": RoutingSettings.parse({"scoring": "relative"} | routing), "economy": economy}
    )


def _first_products(products: pd.DataFrame) -> pd.DataFrame:
    """Where a figure is that of the bundled ISIC table, the one that it held then."""
    products = products.copy()
    for row, sector in products["sector"].items():
        bundled = isic_sector(sector)
        if bundled.get("usd_per_ton") == products.at[row, "usd_per_ton"]:
            then = first_released_goods(sector)
            products.at[row, "usd_per_ton"] = then["usd_per_ton"]
            if products.at[row, "cargo"] == bundled["cargo"]:
                products.at[row, "cargo"] = then["cargo"]
    return products


def _free_borders(transport: TransportInputs) -> TransportInputs:
    """In DisruptSC's layout only a line marked `custom` paid."""
    if transport.settings.conventions != "disruptsc" or "special" not in transport.attributes:
        return transport
    special, lines = transport.attributes["special"].astype("str").str.casefold(), transport.lines
    free = special.str.contains("border") & ~special.str.contains("custom")
    return replace(transport, lines=lines.assign(**{key: lines[key] - one * free for key, one in AT_BORDER.items()}))


def _rebuilt(built: BuiltModel) -> BuiltModel:
    findings = Findings()
    inputs = inputs_from_settings(_first_settings(built.settings), findings)
    assert inputs.economy and inputs.settings.economy
    network, agents = build_network(_free_borders(inputs.transport), findings), inputs.economy.agents
    sites = agents.assign(abroad=agents["kind"] == "country")
    node, km = nearest_nodes(sites, network)
    agents = agents.assign(node=node.astype(np.int32), attached_km=km)
    economy = replace(inputs.economy, agents=agents, products=_first_products(inputs.economy.products))
    economy, links = supplier_links(economy, network, inputs.settings.economy, inputs.settings.seed, findings)
    # The baseline took no notice of capacities.
    unlimited = replace(network, edges=network.edges.assign(capacity=np.inf))
    routed = LaneBuilder(economy, links, unlimited, None, inputs.settings, findings).build()
    return replace(
        built,
        settings=inputs.settings,
        transport=network,
        suppliers=replace(built.suppliers, products=economy.products, agents=agents, links=routed.links),
        lanes=routed.lanes,
        plan=replace(routed.plan, loads_by_km=False),
    )


def as_first_built(built: BuiltModel) -> BuiltModel:
    """The model itself if it cannot be built so, as when its files are gone."""
    try:
        return _rebuilt(built) if built.settings.located else built
    except InputError:
        return built
