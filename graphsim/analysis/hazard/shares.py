"""An event's loss, shared out between the sections and firms that failed.

A run's explanation traces each loss back to what first went wrong, and with which product. That is spread over the
trade in that product which met this fate, and from there over the sections that were in its way.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from graphsim.analysis import results
from graphsim.analysis.explain.causes import Kind
from graphsim.analysis.explain.explainer import Explainer
from graphsim.analysis.hazard.barriers import Barriers
from graphsim.analysis.hazard.course import Span, spans_of
from graphsim.arrays import Flags, Floats, Ints, ratio, sum_by
from graphsim.engine.engine import Engine
from graphsim.engine.history import History, history_of
from graphsim.evaluate.evaluator import Case, Evaluator, Strike
from graphsim.model.built import BuiltModel
from graphsim.routing.condition import Condition

SHARING_RULE = (
    "Each event's loss is traced back to the goods that were first cut off, sent round or not made. The loss from "
    "goods cut off is shared by Shapley value: the closed sections are reopened in every order, or in a fixed sample "
    "of orders, and each is charged the trade that its reopening lets through. So sections in a row have equal shares, "
    "and a closed way round has one too. The loss from a detour goes to the disrupted sections on the usual route, in "
    "proportion to the detour that each would force alone. The loss from goods not made goes to the firms that were "
    "struck. The shares add up to the loss; none is what protecting that section alone would save."
)
CAUSES = {
    "cut off": (Kind.CUT_OFF,),
    "too dear to send": (Kind.GIVEN_UP,),
    "without room": (Kind.NO_ROOM,),
    "sent round": (Kind.DELAYED,),
    "not made": (Kind.HALTED, Kind.STOCK_DESTROYED, Kind.REBUILDING),
}
"""What first happened to the goods, and the kinds of the explanation that it covers. Extra freight is `sent round`."""
_TRACE = 1e-9  # Of a weight, so that sections of which none weighs anything share equally.


def rows_struck(strikes: Sequence[Strike], kind: str) -> Ints:
    own = [strike.rows for strike in strikes if strike.disruption.type == kind]
    return np.unique(np.concatenate([np.zeros(0, np.int64), *own]))


def _scaled(shares: Floats, total: float, otherwise: Flags) -> Floats:
    """What has no single cause, such as higher prices, follows the rest."""
    shares = np.maximum(shares, 0.0) if (shares > 0).any() else otherwise.astype(np.float64)
    return np.asarray(shares * (total / (shares.sum() or 1.0)))


class _Trade:
    """The lanes in one event: what became of each, and the struck sections on its usual route."""

    def __init__(
        self, built: BuiltModel, spans: Sequence[Span], struck: Ints, section_of_edge: Ints, count: int
    ) -> None:
        self._built, self._spans, self._section_of_edge, self._count = built, spans, section_of_edge, count
        lanes, links = built.lanes, built.suppliers.links
        self._cut: list[Ints] = []
        self._cut_days, self._extra_days, self._dearest = np.zeros((3, len(lanes)))
        for condition, days in spans:
            extra, touched = np.zeros(len(lanes)), built.router.touched(lanes, condition)
            extra[touched] = self._extra_cost(touched, condition)
            self._cut.append(np.flatnonzero(np.isinf(extra)))
            self._cut_days[self._cut[-1]] += days
            extra[self._cut[-1]] = 0.0
            self._extra_days += days * extra
            np.maximum(self._dearest, extra, out=self._dearest)
        self._users = {}
        for section in np.unique(section_of_edge[struck][section_of_edge[struck] >= 0]).tolist():
            passable = np.ones(len(section_of_edge))
            passable[struck[section_of_edge[struck] == section]] = 0.0
            self._users[section] = np.flatnonzero(lanes.least(passable) == 0)
        self._met = np.bincount(np.concatenate([np.zeros(0, np.int64), *self._users.values()]), minlength=len(lanes))
        links = links[self._met[links["lane"]] > 0]
        shape = len(lanes), len(built.suppliers.products)
        self._value = coo_array((links["value"], (links["lane"], links["product"])), shape=shape).tocsr().tocoo()

    def _extra_cost(self, rows: Ints, condition: Condition) -> Floats:
        lanes = self._built.lanes
        cost = self._built.router.routes(lanes.trips.take(rows), condition).cost
        usual = lanes.cost[rows]
        return np.where(np.isfinite(usual), np.maximum(0.0, cost - np.nan_to_num(usual, posinf=0.0)), 0.0)

    def _by_lane(self, by_product: Floats, pressure: Floats) -> Floats:
        """`pressure` is for each lane and product that it carries."""
        lane, product = self._value.coords
        weight = self._value.data * (pressure + _TRACE * (sum_by(product, pressure, len(by_product)) == 0)[product])
        each = ratio(by_product, sum_by(product, weight, len(by_product)), 0.0)
        return sum_by(lane, weight * each[product], len(self._met))

    def _equally(self, loss: Floats) -> Floats:
        shares = np.zeros(self._count)
        for section, users in self._users.items():
            shares[section] = (loss[users] / self._met[users]).sum()
        return shares

    def without_room(self, by_product: Floats) -> Floats:
        return self._equally(self._by_lane(by_product, np.zeros(self._value.nnz)))

    def cut_off(self, by_product: Floats) -> Floats:
        loss = self._by_lane(by_product, self._cut_days[self._value.row])
        a_day, unexplained = ratio(loss, self._cut_days, 0.0), np.where(self._cut_days > 0, 0.0, loss)
        agents, trips, shares = self._built.suppliers.agents, self._built.lanes.trips, np.zeros(self._count)
        partners = agents["node"][(agents["kind"] == "country") & (agents["node"] >= 0)].unique()
        barriers = Barriers(self._built.transport, partners, self._section_of_edge, self._count)
        for (condition, days), cut in zip(self._spans, self._cut, strict=True):
            if len(cut := cut[a_day[cut] > 0]):
                closed = condition.edges[condition.speed == 0]
                own, left = barriers.shares(closed, trips.origin[cut], trips.destination[cut], days * a_day[cut])
                shares += own
                # Such goods have a way, but not one that their cargo may take.
                unexplained[cut[left]] += days * a_day[cut[left]]
        return shares + self._equally(unexplained)

    def _alone(self, section: int) -> tuple[Condition, float]:
        """One section at its worst, and the days for which it is disrupted."""
        speed, cost = np.ones((2, len(self._section_of_edge)))
        lasting = 0.0
        for condition, days in self._spans:
            own = self._section_of_edge[condition.edges] == section
            edges = condition.edges[own]
            speed[edges] = np.minimum(speed[edges], condition.speed[own])
            cost[edges] = np.maximum(cost[edges], condition.cost[own])
            lasting += days * own.any()
        return Condition.from_factors(speed, cost, np.zeros(0, np.int64)), lasting

    def sent_round(self, by_product: Floats, given_up: Floats, most_extra: Floats) -> Floats:
        """`given_up` is the loss from each product that would have cost over `most_extra` a ton to send."""
        lane, product = self._value.coords
        loss = self._by_lane(by_product, self._extra_days[lane])
        loss += self._by_lane(given_up, 1.0 * (self._dearest[lane] > most_extra[product]))
        weights, total = {}, np.zeros(len(loss))
        for section, users in self._users.items():
            users = users[loss[users] > 0]
            weight, shared = np.full(len(users), _TRACE), self._met[users] > 1
            if shared.any():
                (condition, days), rows = self._alone(section), users[shared]
                forced = np.minimum(self._extra_cost(rows, condition), self._dearest[rows])
                weight[shared] += forced * np.maximum(0.0, days - self._cut_days[rows])
            weights[section] = users, weight
            total[users] += weight
        shares = np.zeros(self._count)
        for section, (users, weight) in weights.items():
            shares[section] = loss[users] @ (weight / total[users])
        return shares


def _at_firms(engine: Engine, strikes: Sequence[Strike], by_cause: Floats) -> Floats:
    """`by_cause` is strikes x products. Each goes to that strike's makers of the product, by their output."""
    economy = engine.setup.economy
    shares = np.zeros(economy.firm_count)
    for strike, by_product in zip(strikes, by_cause, strict=True):
        if strike.disruption.type == "firms":
            product, output = economy.sellers.product[strike.rows], economy.output[strike.rows]
            own = output * ratio(by_product, sum_by(product, output, len(by_product)), 0.0)[product]
            shares[strike.rows] += _scaled(own, by_product.sum(), output > 0)
    return shares


def place_numbers(built: BuiltModel) -> Ints:
    """Each agent's row among the places and countries, in the order of `results.places`."""
    agents = built.suppliers.agents
    return np.asarray(agents.groupby([agents["kind"] == "country", "place"]).ngroup())


def _by_place_and_sector(history: History) -> dict[str, Any]:
    economy, built = history.setup.economy, history.setup.built
    place, (sector, names) = place_numbers(built), built.suppliers.products["sector"].factorize(sort=True)
    of_need = place[economy.final.buyer] * len(names) + sector[economy.final.product]
    of_firm = place[: economy.firm_count] * len(names) + sector[economy.sellers.product[: economy.firm_count]]
    table = results.losses_by(history, of_need, of_firm, (int(place.max()) + 1) * len(names))
    table = table[["total_loss", "value_added_loss", "undelivered_tons"]]
    table = table[(table.abs() > 1e-12 * table.abs().sum()).any(axis=1)]
    return dict(zip(("place", "sector"), np.divmod(table.index.to_numpy(), len(names)), strict=True)) | {
        name: column.to_numpy() for name, column in table.items()
    }


@dataclass(frozen=True, eq=False)
class Tracer:
    """Makes the run of an event, and says where its loss comes from and who bears it."""

    section_of_edge: Ints
    section_count: int

    def __call__(self, evaluator: Evaluator, case: Case) -> tuple[History, dict[str, Any]]:
        engine, explainer = evaluator.start(case, why=True), Explainer()
        explainer.observe(engine)
        while not engine.finished:
            engine.advance()
            explainer.observe(engine)
        history = history_of(engine)
        sharing = _Sharing(self, engine, case.strikes)
        missed, freight = explainer.roots()
        total, yardstick = float(engine.series("total_loss").sum()), engine.built.suppliers.yardstick
        by_cause = {name: missed[:, kinds].sum(axis=(0, 1)) for name, kinds in CAUSES.items()}
        if yardstick.worth:
            by_cause["sent round"] += freight
            shares = {"total_loss": sharing.of(missed, freight, total)}
        else:
            tons = float(engine.series("undelivered_tons").sum())
            shares = {
                "total_loss": sharing.of(0 * missed, freight, total),
                "undelivered_tons": sharing.of(missed, 0 * freight, tons),
            }
        causes = np.array(list(by_cause.values()))
        causes = _scaled(causes, float(engine.series(yardstick.headline).sum()), causes > 0)
        found = {"shares": shares, "causes": causes, "losses": _by_place_and_sector(history)}
        return history, found | {"explanation": explainer.explanation()}


@dataclass
class _Sharing:
    tracer: Tracer
    engine: Engine
    strikes: Sequence[Strike]

    @cached_property
    def _trade(self) -> _Trade:
        built = self.engine.built
        spans = spans_of(built.transport, self.strikes, self.engine.scenario)
        return _Trade(
            built, spans, rows_struck(self.strikes, "edges"), self.tracer.section_of_edge, self.tracer.section_count
        )

    def of(self, missed: Floats, freight: Floats, total: float) -> Floats:
        """For each section, and then each firm. `missed` is causes x kinds x products, with no cause first."""
        economy, count = self.engine.setup.economy, self.tracer.section_count
        by_cause = missed[len(missed) - len(self.strikes) :]
        on_edges = by_cause[[strike.disruption.type == "edges" for strike in self.strikes]].sum(axis=0)
        sections = np.zeros(count)
        if on_edges[Kind.CUT_OFF].any():
            sections += self._trade.cut_off(on_edges[Kind.CUT_OFF])
        if on_edges[Kind.NO_ROOM].any():
            sections += self._trade.without_room(on_edges[Kind.NO_ROOM])
        if len(rows_struck(self.strikes, "edges")) and (freight.any() or on_edges[[Kind.DELAYED, Kind.GIVEN_UP]].any()):
            most_extra = np.full(economy.product_count, np.inf)
            np.minimum.at(most_extra, economy.sellers.product, economy.sellers.max_extra_freight)
            sections += self._trade.sent_round(on_edges[Kind.DELAYED] + freight, on_edges[Kind.GIVEN_UP], most_extra)
        firms = _at_firms(self.engine, self.strikes, by_cause[:, CAUSES["not made"]].sum(axis=1))
        struck = np.r_[
            np.isin(np.arange(count), self.tracer.section_of_edge[rows_struck(self.strikes, "edges")]),
            np.isin(np.arange(len(firms)), rows_struck(self.strikes, "firms")),
        ]
        return _scaled(np.r_[sections, firms], total, struck)
