"""Sharing trade among gateways: each gets its share of the tons, at the least cost in all."""

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from graphsim.arrays import Flags, Floats, ratio, sum_by

_CRUMB = 1e-6


def gateway_targets(shares: Floats, named: Flags, tons: Floats) -> Floats:
    """The tons that each gateway is to take. `named` is gateways x countries, and `tons` is by country.

    Gateways that name their countries take at most all of those countries' trade. They take all of it if the shares
    of those gateways alone add up to 1, or if no other gateway has a share.
    """
    count, general = len(shares), ~named.any(axis=1)
    links = scipy.sparse.coo_array(
        np.block([[np.zeros((count, count)), named], [np.zeros((len(tons), count + len(tons)))]])
    )
    groups, group = connected_components(links, directed=False)
    stated, traded = sum_by(group[:count], shares, groups), sum_by(group[count:], tons, groups)
    takes_all = (
        np.isclose(stated[:, None], [1, 100], rtol=0.005).any(axis=1)
        & np.isclose(shares[general].sum(), [1, 100], rtol=0.005).any()
    )
    wanted = np.minimum(traded, stated / (shares.sum() or 1.0) * tons.sum())
    taken = np.where(takes_all | ~shares[general].any(), traded, wanted)
    targets: Floats = shares * ratio(taken, stated, 0.0)[group[:count]]
    targets[general] = shares[general] / (shares[general].sum() or 1.0) * max(0.0, tons.sum() - targets.sum())
    return targets


def shares_at_least_cost(cost: Floats, tons: Floats, targets: Floats) -> Floats:
    """The share of each row's tons that each gateway takes. `cost` is rows x gateways, and infinite where it cannot.

    Where the targets cannot be met, they are missed by as few tons as can be. Few rows are split.
    """
    cost, alike = np.unique(cost, axis=0, return_inverse=True)
    unit = tons.sum() / len(cost)
    amounts = sum_by(alike.ravel(), tons / unit, len(cost))
    row, gateway = np.nonzero(np.isfinite(cost))
    extra = (cost - cost.min(axis=1, keepdims=True))[row, gateway]
    rows, gateways = cost.shape
    of_row, of_gateway = (
        scipy.sparse.coo_array((np.ones(len(row)), (index, np.arange(len(row)))), (count, len(row)))
        for index, count in ((row, rows), (gateway, gateways))
    )
    missed = scipy.sparse.eye_array(gateways)
    solution = scipy.optimize.linprog(
        np.r_[extra / (extra.max() or 1.0), np.full(2 * gateways, gateways + 1.0)],
        A_eq=scipy.sparse.block_array([[of_row, None, None], [of_gateway, missed, -missed]]),
        b_eq=np.r_[amounts, targets / unit],
        method="highs-ds",
    )
    shares = np.zeros(cost.shape)
    shares[row, gateway] = solution.x[: len(row)]
    shares[(shares < _CRUMB * amounts[:, None]) | (shares < _CRUMB)] = 0.0
    # A row within the solver's rounding takes its cheapest gateway, among those with a share if there are any.
    tiny = np.flatnonzero(~shares.any(axis=1))
    shares[tiny, (cost[tiny] + (targets == 0) * (extra.max() + 1)).argmin(axis=1)] = 1.0
    result: Floats = (shares / shares.sum(axis=1, keepdims=True))[alike.ravel()]
    return result
