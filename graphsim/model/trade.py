"""Which gateway each import and export passes at baseline."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints, sum_by
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.inputs import EconomyInputs
from graphsim.model.gateways import JoinedGateways
from graphsim.routing.cargo import distinct_trips
from graphsim.routing.numbering import ProfileNumbers
from graphsim.routing.parts import Parts
from graphsim.routing.plan import Gateway
from graphsim.routing.profiles import Profile
from graphsim.routing.routes import Routes, Trips
from graphsim.routing.shares import gateway_targets, shares_at_least_cost

_NEAR_ENOUGH = 0.005
"""Of all the tons in one direction."""


class _Direction(NamedTuple):
    name: str
    side: str
    """The party that is abroad."""
    end: str
    """The end of the trip that is."""


_IMPORTS, _EXPORTS = _Direction("import", "seller", "origin"), _Direction("export", "buyer", "destination")


class TradeSharer:
    def __init__(
        self,
        joined: JoinedGateways,
        economy: EconomyInputs,
        numbers: ProfileNumbers,
        route: Callable[[Trips], Routes],
        findings: Findings,
    ) -> None:
        self._joined, self._economy, self._numbers, self._route = joined, economy, numbers, route
        self._findings = findings
        self._outer = np.array([gateway.outer for gateway in joined.gateways], np.int32)
        self._countries = economy.agents["id"][economy.agents["kind"] == "country"]

    def share(self, parts: Parts, links: pd.DataFrame, tons: Floats) -> tuple[Parts, tuple[Gateway, ...]]:
        """The links with a gateway at each end that is abroad, and the gateways with their tons a year."""
        gateways = self._joined.gateways
        country = np.zeros(len(self._economy.agents), np.int64)
        country[self._countries.index] = np.arange(len(self._countries)) + 1
        for direction in _IMPORTS, _EXPORTS:
            partner = country[links[direction.side].to_numpy()[parts.whole]] * (tons[parts.whole] > 0)
            if partner.any():
                trade = parts.take(np.flatnonzero(partner))
                trade = self._labelled(trade, links["product"].to_numpy(), partner[partner > 0] - 1, direction)
                trade, taken = self._shared(trade, tons[trade.whole] * trade.share, direction)
                parts = Parts.joined([parts.take(np.flatnonzero(partner == 0)), trade])
                field = f"{direction.name}_tons"
                gateways = tuple(
                    replace(one, **{field: own}) for one, own in zip(gateways, taken.tolist(), strict=True)
                )
        return parts, gateways

    def _labelled(self, trade: Parts, product: Ints, partner: Ints, direction: _Direction) -> Parts:
        """With profiles that say which gateways can handle it."""
        kind, types = pd.factorize(self._economy.products["type"], sort=True)
        by_type = any(gateway.types for gateway in self._joined.gateways)

        def labelled(own: Profile, code: int) -> Profile:
            labels = {direction.side: self._countries.iat[code // len(types)]}
            return replace(own, **labels, sector_type=types[code % len(types)] if by_type else "")

        codes = partner * len(types) + kind[product[trade.whole]]
        return trade._replace(
            trips=trade.trips._replace(profile=self._numbers.varied(trade.trips.profile, codes, labelled))
        )

    def _shared(self, trade: Parts, part_tons: Floats, direction: _Direction) -> tuple[Parts, Floats]:
        trips, row = distinct_trips(trade.trips)
        trips, row = trips.take(np.arange(1, len(trips.origin))), row - 1
        tons, profiles = sum_by(row, part_tons, len(trips.origin)), self._numbers.profiles
        country = np.array([getattr(goods, direction.side) for goods in profiles])[trips.profile]
        targets = self._targets(country, tons, direction)
        cost = self._costs(trips, direction)
        shares = shares_at_least_cost(cost, tons, targets)
        self._check(taken := tons @ shares, targets, direction)
        whole, gateway = np.nonzero(shares)
        through = trips.take(whole)._replace(**{direction.end: self._outer[gateway]})
        return trade.split(row, Parts(whole, shares[whole, gateway], through)), taken

    def _costs(self, trips: Trips, direction: _Direction) -> Floats:
        """Trips x gateways. A trip with no route gets a cost of 0 at those that handle it, and is reported later."""
        profiles, gateways = self._numbers.profiles, self._joined.gateways
        handles = np.array(
            [[one.handles(getattr(p, direction.side), p.sector_type) for one in gateways] for p in profiles]
        )
        for number in np.unique(trips.profile[~handles[trips.profile].any(axis=1)]).tolist():
            goods = profiles[number]
            raise refusal(
                f"No gateway handles the {direction.name}s of {goods.sector_type or 'goods'} that are traded with "
                f"{getattr(goods, direction.side)}.",
                file=self._joined.file,
                remedy="Add one, or leave `country` and `types` empty for one that handles all.",
            )
        row, gateway = np.nonzero(handles[trips.profile])
        cost = np.full((len(trips.origin), len(gateways)), np.inf)
        cost[row, gateway] = self._route(trips.take(row)._replace(**{direction.end: self._outer[gateway]})).cost
        cost[np.isinf(cost).all(axis=1)[:, None] & handles[trips.profile]] = 0.0
        return cost

    def _targets(self, country: np.typing.NDArray[np.str_], tons: Floats, direction: _Direction) -> Floats:
        column, gateways = f"{direction.name}_share", self._joined.gateways
        shares = self._joined.shares[column].to_numpy()
        if not shares.any():
            remedy = "Give each gateway its share of the tons."
            raise refusal(
                f"There are {direction.name}s, but no gateway has an {column}.", file=self._joined.file, remedy=remedy
            )
        named = np.array([self._countries.isin(gateway.countries) for gateway in gateways])
        targets = gateway_targets(shares, named, np.array([tons[country == name].sum() for name in self._countries]))
        if np.abs(targets / tons.sum() - shares / shares.sum()).max() > _NEAR_ENOUGH:
            now = (f"{gateway.name} {part:.1%}" for gateway, part in zip(gateways, targets / tons.sum(), strict=True))
            message = f"The column {column} was scaled to the tons that each `country` trades: {listing(now)}."
            self._findings.add("repair", message, file=self._joined.file)
        elif not np.isclose(shares.sum(), [1, 100], rtol=_NEAR_ENOUGH).any():
            message = f"The column {column} adds up to {shares.sum():.6g}, and was scaled to 1."
            self._findings.add("repair", message, file=self._joined.file)
        return targets

    def _check(self, taken: Floats, targets: Floats, direction: _Direction) -> None:
        total = taken.sum()
        if len(missed := np.flatnonzero(np.abs(taken - targets) > _NEAR_ENOUGH * total)):
            names = (
                f"{self._joined.gateways[row].name} {taken[row] / total:.1%} for {targets[row] / total:.1%}"
                for row in missed[np.argsort(-np.abs(taken - targets)[missed], kind="stable")]
            )
            raise refusal(
                f"The {direction.name}_share of some gateways cannot be met. The nearest is: {listing(names)}.",
                file=self._joined.file,
                remedy="Change their shares, or let them handle more `types`, countries or `modes`.",
            )
