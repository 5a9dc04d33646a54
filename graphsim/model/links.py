"""A model's supplier links, given or drawn, before they have routes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.errors import InputError, listing, suggest
from graphsim.findings import Findings
from graphsim.loaders.inputs import SAME_TYPE, EconomyInputs
from graphsim.network.draw import SupplierDraw
from graphsim.network.geodesy import crow_km
from graphsim.network.sites import km_within
from graphsim.network.transport import TransportNetwork
from graphsim.settings.economy import EconomySettings

_FIGURES = ["haul_km", "usual_decay", "off_network_share"]


def supplier_links(
    economy: EconomyInputs, network: TransportNetwork, settings: EconomySettings, seed: int, findings: Findings
) -> tuple[EconomyInputs, pd.DataFrame]:
    """The economy with each product's `fitted_decay`, and its links. Its agents must have their nodes.

    Decays that the products have already stay, so that a model with one more road draws the same links.
    """
    products = economy.products
    products = products.assign(**{name: np.nan for name in _FIGURES if name not in products})
    links = economy.links
    if economy.table is not None:
        stated = replace(economy, products=with_hauls(products, settings.haul_km))
        draw = SupplierDraw(stated, economy.table, settings, network)
        if "fitted_decay" not in products:
            products = products.assign(fitted_decay=draw.fitted_decays(findings))
        links = draw.links(products["fitted_decay"].to_numpy(), seed)
    elif len(with_haul := products["sector"][products["haul_km"].notna()].unique()):
        message = f"The links are given, so haul_km has no effect: {listing(with_haul)}."
        findings.add("warning", message, file=settings.sectors.path if settings.sectors else "")
    assert links is not None
    links = links.astype(dict.fromkeys(["seller", "buyer", "product"], "int32"))
    economy = replace(economy, products=products)
    links = _with_parts_off_network(links, economy, settings)
    order = np.lexsort([links[name] for name in ("seller", "product", "input", "buyer") if name in links])
    return economy, links.iloc[order].reset_index(drop=True)


def goods_named(products: pd.DataFrame, key: str, setting: str) -> pd.Series:
    """Flags the shipped products of the sector, or else of the type, that `key` names."""
    goods, folded = products["usd_per_ton"].notna(), key.strip().casefold()
    for named in products["sector"].str.casefold() == folded, products["type"] == SAME_TYPE.get(folded, folded):
        if (named & goods).any():
            return named & goods
    known = sorted({*products["sector"][goods], *products["type"][goods]})
    near = suggest(key, known) or f" They are: {listing(known, 40)}."
    raise InputError(f"{setting}: '{key}' is no sector that ships goods, and no type of one.{near}")


def with_hauls(products: pd.DataFrame, hauls: dict[str, float]) -> pd.DataFrame:
    """A sector's own entry goes before that of its type."""
    km, sectors = products["haul_km"], set(products["sector"].str.casefold())
    for key in sorted(hauls, key=lambda key: key.strip().casefold() in sectors):
        km = km.mask(goods_named(products, key, "economy.haul_km") & ~products["imported"], hauls[key])
    return products.assign(haul_km=km)


def _with_parts_off_network(links: pd.DataFrame, economy: EconomyInputs, settings: EconomySettings) -> pd.DataFrame:
    """A link that is partly off the network becomes two, of which one is `off_network`."""
    share = economy.products["off_network_share"].fillna(0.0).to_numpy()[links["product"]]
    if settings.off_network == "longest_hauls":
        share = _given_to_longest_hauls(links, economy.agents, share)
    if not share.any():
        return links.assign(off_network=False)
    on, off = (links.assign(value=links["value"] * part) for part in (1 - share, share))
    return pd.concat([on[share < 1].assign(off_network=False), off[share > 0].assign(off_network=True)])


def _given_to_longest_hauls(links: pd.DataFrame, agents: pd.DataFrame, share: Floats) -> Floats:
    """Each product's share of its value at home, taken from the furthest pairs first. Equally far ones share alike."""
    at_home = (agents["kind"] != "country").to_numpy()
    rows = np.flatnonzero((share > 0) & at_home[links["seller"]] & at_home[links["buyer"]])
    part = links.iloc[rows]
    seller, buyer = (agents[["lon", "lat"]].fillna(0.0).to_numpy()[part[end]] for end in ("seller", "buyer"))
    km = np.where((seller == buyer).all(axis=1), km_within(agents)[part["buyer"]], crow_km(*seller.T, *buyer.T))
    rings = part["value"].groupby([part["product"].to_numpy(), -km.round(3)])
    value = rings.sum()
    further = value.groupby(level=0).cumsum() - value
    ring = rings.ngroup().to_numpy()
    wanted = share[rows] * value.groupby(level=0).transform("sum").to_numpy()[ring]
    taken = share.copy()
    taken[rows] = ((wanted - further.to_numpy()[ring]) / value.to_numpy()[ring]).round(12).clip(0, 1)
    return np.where(share == 1, 1.0, taken)
