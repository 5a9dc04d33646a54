"""The part of each final order that households, government, investment and exports stand for."""

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints
from graphsim.errors import InputError
from graphsim.settings.disruptions import FINAL_BUYERS, DemandDisruption

_AT_HOME = frozenset(FINAL_BUYERS) - {"exports"}


def buyer_shares(economy: EconomyArrays) -> Floats:
    """A row for each of `FINAL_BUYERS`, and a column for each final need."""
    suppliers, final = economy.built.suppliers, economy.final
    abroad = (suppliers.agents["kind"] == "country").to_numpy()[final.buyer]
    shares = np.zeros((len(FINAL_BUYERS), len(abroad)))
    for column in suppliers.products:
        name, _, region = str(column).partition(":")
        if name in ("government_share", "investment_share"):
            own = ~abroad & ((suppliers.agents["region"] == region).to_numpy()[final.buyer] | (not region))
            part = shares[list(map(str, FINAL_BUYERS)).index(name.removesuffix("_share"))]
            part[own] = suppliers.products[column].to_numpy()[final.product[own]]
    shares[-1] = abroad
    shares[0] = np.round(1 - shares.sum(axis=0), 14)
    return shares


def buyer_rows(hit: DemandDisruption) -> Ints:
    return np.array([row for row, buyer in enumerate(FINAL_BUYERS) if buyer in hit.buyers], np.int64)


def bought_by(hit: DemandDisruption, rows: Ints, economy: EconomyArrays, label: str) -> Ints:
    """Those of the final needs in which the disruption's buyers have a part."""
    divided = any(str(column).startswith("government_share") for column in economy.built.suppliers.products)
    if not divided and set() < _AT_HOME.intersection(hit.buyers) < _AT_HOME:
        raise InputError(
            f"{label}: this model does not divide its final demand between households, government and investment. "
            "Shock the three together, or build it from an input-output table that has a column for each."
        )
    bought: Ints = rows[economy.derived(buyer_shares)[np.ix_(buyer_rows(hit), rows)].any(axis=0)]
    return bought
