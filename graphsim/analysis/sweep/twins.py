"""Makers of parts whose failures differ only in scale, so that one run stands for them all."""

import numpy as np
import pandas as pd

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints


def first_twins(economy: EconomyArrays, alike_in: Floats) -> Ints:
    """For each firm, the first that is its twin, or itself. Twins also share their row of `alike_in`.

    Twins need no inputs, and are each the only supplier of named products, off the network, to the same firms. They
    have the same shares of their sales, leads and days of stock with each. What a part costs stops nobody.
    """
    links, inputs, sellers, firms = economy.links, economy.inputs, economy.sellers, economy.firm_count
    first = np.arange(firms)
    alone = np.zeros(len(economy.needs.baseline), np.bool_)
    alone[: len(inputs.firm)] = inputs.particular & (np.diff(economy.first_link[: len(inputs.firm) + 1]) == 1)
    plain = np.arange(len(sellers.sales)) < firms
    plain[inputs.firm] = False
    plain[links.seller[~alone[links.need] | (links.lane > 0)]] = False
    own = np.flatnonzero(plain[links.seller])
    if not len(own):
        return first
    seller, need = links.seller[own], links.need[own]
    terms = (
        *(inputs.firm[need], inputs.rating[need], links.lead[own], inputs.stock[need] / inputs.baseline[need]),
        *(links.quantity[own] / sellers.sales[seller], sellers.finished[seller] / sellers.sales[seller]),
        *(sellers.utilization[seller], alike_in[seller]),
    )
    kind = np.unique(np.column_stack(terms).round(9), axis=0, return_inverse=True)[1].ravel()
    sales = pd.Series(kind).groupby(seller).agg(lambda kinds: tuple(sorted(kinds)))
    first[sales.index] = sales.index.to_series().groupby(pd.factorize(sales)[0]).transform("first")
    return first
