"""A supply network by tier: who stands behind whom, whom our suppliers share, and how a shortage travels."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from graphsim.arrays import Flags, Floats, Ints, ratio, sum_by
from graphsim.disruptions.selectors import matching
from graphsim.engine.engine import Engine
from graphsim.errors import InputError
from graphsim.network.suppliers import SupplierNetwork

OUTSIDE = -1
"""The tier of a firm that is none of our suppliers at any remove."""
_NOTICEABLE = 1e-3  # Of a firm's output.
_AT_ONCE = 64  # Direct suppliers that one pass follows, a bit each.
_LINK_PASSES = 2e6  # Passes times links, which bounds the work in a large network.


class Sharing(NamedTuple):
    direct: Ints
    """The direct suppliers that were followed, the largest first."""
    bits: np.typing.NDArray[np.uint64]
    """Passes x firms: which of them each firm is, or stands behind."""
    served: Ints
    share: Floats
    """Of our purchases from firms, what comes from those."""

    def behind(self, firms: Ints) -> Flags:
        """These firms x `direct`."""
        words = np.ascontiguousarray(self.bits[:, firms].T, "<u8")
        return np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")[:, : len(self.direct)] > 0


class Tiers:
    """Tier 0 is `ours`, or else the firms that sell mostly to final buyers. A tier counts the fewest links to one."""

    def __init__(self, suppliers: SupplierNetwork, ours: Mapping[str, Any] | None = None) -> None:
        self.firms = pd.DataFrame(suppliers.firms).drop(columns="geometry")
        count, links = len(self.firms), suppliers.links
        if not count:
            raise InputError("This model has flows and no firms, and so no tiers of suppliers.")
        seller, buyer, value = (links[name].to_numpy() for name in ("seller", "buyer", "value"))
        inner = (seller < count) & (buyer < count) & (seller != buyer)
        self.sales = sparse.csr_array(
            (value[inner], (seller[inner].astype(np.int32), buyer[inner].astype(np.int32))), (count, count)
        )
        """Sellers x buyers."""
        self.output = sum_by(seller, value, count)[:count]
        final = sum_by(seller, value * (buyer >= count), count)[:count]
        self.tier = self._from(matching(self.firms, ours, "ours") if ours else 2 * final >= self.output)
        if not ours and (self.tier == OUTSIDE).any():
            self.tier = self._from((self.tier == 0) | ((self.tier == OUTSIDE) & (final > 0)))

    def _from(self, ours: Flags) -> Ints:
        if not ours.any():
            return np.full(len(ours), OUTSIDE)
        links = dijkstra(self.sales.T, indices=np.flatnonzero(ours), unweighted=True, min_only=True)
        return np.where(np.isfinite(links), links, OUTSIDE).astype(np.int64)

    @cached_property
    def aliases(self) -> list[str]:
        """Labels that say only a firm's tier, and its place there by output."""
        place = pd.Series(self.output).groupby(self.tier).rank(method="first", ascending=False).astype(int)
        return [f"Firm {'X' if tier == OUTSIDE else tier}.{n}" for tier, n in zip(self.tier, place, strict=True)]

    @cached_property
    def sharing(self) -> Sharing:
        bought = self.sales @ (self.tier == 0) * (self.tier == 1)
        links = self.sales.tocoo()
        upstream = (self.tier[links.row] > 0) & (self.tier[links.col] > 0)
        seller, buyer = links.row[upstream], links.col[upstream]
        passes = max(1, int(_LINK_PASSES // max(1, len(seller), len(bought))))
        direct = np.argsort(-bought, kind="stable")[: min(np.count_nonzero(bought), passes * _AT_ONCE)]
        bits = np.zeros((-(-len(direct) // _AT_ONCE), len(bought)), np.uint64)
        count, value = np.zeros(len(bought), np.int64), np.zeros(len(bought))
        for number, word in enumerate(bits):
            some = direct[number * _AT_ONCE :][:_AT_ONCE]
            word[some] = np.uint64(1) << np.arange(len(some), dtype=np.uint64)
            while (news := word[buyer] & ~word[seller]).any():
                np.bitwise_or.at(word, seller[news > 0], news[news > 0])
            for bit, firm in enumerate(some):
                behind = (word >> np.uint64(bit)) & np.uint64(1) > 0
                count += behind
                value += behind * bought[firm]
        return Sharing(direct, bits, count, ratio(value, np.full(len(value), bought.sum()), 0.0))

    def table(self) -> pd.DataFrame:
        table = self.firms[["id", "name"]].assign(
            tier=self.tier, direct_suppliers=self.sharing.served, purchases_share=self.sharing.share, output=self.output
        )
        order = {"purchases_share": False, "direct_suppliers": False, "tier": True, "id": True}
        return table[self.tier != OUTSIDE].sort_values(list(order), ascending=list(order.values()), ignore_index=True)


class Wave:
    """Watches a run, step by step, for the firms that make less, and why."""

    def __init__(self, tiers: Tiers) -> None:
        self.tiers = tiers
        self.struck, self.short, self.slowed = np.full((3, len(tiers.tier)), np.inf)
        """The first step in which each firm is held back by a disruption, by its inputs, or by its orders."""
        self.made: list[Floats] = []
        """For each step, each tier's production as a share of the usual."""

    def observe(self, engine: Engine) -> None:
        economy, state, tier = engine.now.economy, engine.now.state, self.tiers.tier
        firms = np.arange(len(tier))[economy.firm_rows]
        usual = engine.undisrupted.state.production if engine.undisrupted else economy.output
        less = state.production < usual * (1 - _NOTICEABLE)
        held_back = state.production < state.target * (1 - _NOTICEABLE)
        damaged = state.capacity < usual * (1 - _NOTICEABLE)
        for first, reason in (self.struck, damaged), (self.short, held_back & ~damaged), (self.slowed, ~held_back):
            rows = firms[less & reason]
            first[rows] = np.minimum(first[rows], engine.step)
        count = tier.max() + 2
        lost = sum_by(tier[firms] + 1, usual - state.production, count)
        self.made.append(1 - ratio(lost, sum_by(tier + 1, engine.setup.economy.output, count), 0.0)[1:])
