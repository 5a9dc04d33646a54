"""The names and sentences of an explanation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphsim.analysis.explain.causes import NO_CAUSE, Kind
from graphsim.arrays import Floats, Ints, sum_by
from graphsim.engine.engine import Engine
from graphsim.network.firm_names import firm_names, sector_name
from graphsim.settings.disruptions import NetworkDisruption
from graphsim.units import percent, rounded, scale_of

_OPENINGS = {
    Kind.CUT_OFF: "{cause} left no route for {amount} of {product} {when}.",
    Kind.GIVEN_UP: "{cause} left only routes that were too dear for {amount} of {product} {when}.",
    Kind.BARRED: "{cause} barred {amount} of {product} from being sent {when}.",
    Kind.NO_ROOM: "Because of {inner_cause}, the network had no room for {amount} of {product} {when}.",
    Kind.DELAYED: "{cause} kept {product} longer on the way, so that stocks of it ran low {when}.",
    Kind.HALTED: "{cause} kept makers of {product} from filling {amount} of orders {when}.",
    Kind.STOCK_DESTROYED: "{cause} destroyed about {amount} of stocks at makers of {product} {when}.",
    Kind.MORE_DEMAND: "{cause} raised the orders for {product} by {amount} {when}.",
    Kind.REBUILDING: "Rebuilding after {inner_cause} added {amount} to the orders for {product} {when}.",
    Kind.PRICED_OUT: "Prices or freight were higher {when}, so households chose to order less.",
    Kind.OVERSHOOT: "After {inner_cause}, orders swung above what firms could make {when}.",
}
_WORTH_NAMING = 0.05  # Of the amount that a sentence breaks down.


def series(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _some(names: list[str], noun: str) -> str:
    return series(names) if 0 < len(names) <= 2 else f"{len(names):,} {noun}"


class Words:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._economy, suppliers = engine, engine.now.economy, engine.built.suppliers
        self._agents, self._products = suppliers.agents, suppliers.products
        self._step = engine.scenario.step
        self._yardstick, self._money_unit = suppliers.yardstick, suppliers.money_unit

    def money(self, amount: float) -> str:
        size, word = scale_of(amount * self._money_unit)
        return f"{rounded(amount * self._money_unit / size)} {word}USD"

    def goods(self, amount: float) -> str:
        return self.money(amount) if self._yardstick.worth else self._yardstick.amount(amount, self._money_unit)

    def when(self, first: int, last: int) -> str:
        return f"in {self._step} {first}" if first == last else f"in {self._step}s {first} to {last}"

    def product(self, row: int) -> str:
        product, products = self._products.iloc[row], self._products
        name = sector_name(product["name"], product["sector"])
        if product["imported"] and self._economy.firm_count:
            seller = int(self._economy.sellers.agent[np.argmax(self._economy.sellers.product == row)])
            origin = self.place(seller) if self._agents["id"].iat[seller] == product["region"] else product["region"]
            return f"{'imports' if product['type'] == 'imports' else name} from {origin}"
        alike = (products["sector"] == product["sector"]) & (products["imported"] == product["imported"])
        return f"{name} from {product['region']}" if alike.sum() > 1 else str(name)

    def place(self, row: int) -> str:
        agent = self._agents.iloc[row]
        return str(agent["name"] or agent["place"] or agent["id"])

    def agent(self, row: int) -> str:
        agent, place = self._agents.iloc[row], self.place(row)
        if agent["kind"] == "household":
            return f"households in {place}"
        if agent["kind"] != "firm":
            return place
        return firm_names(self._agents.iloc[[row]], self._products, "the {sector} firm in {place}")[0]

    def link(self, row: int) -> str:
        links, economy = self._economy.links, self._economy
        seller, buyer = economy.sellers.agent[links.seller[row]], economy.needs.buyer[links.need[row]]
        source = self.agent(seller) if seller >= 0 else "all its sellers"
        return f"from {source} to {self.agent(buyer)}"

    def cause(self, cause: int) -> str:
        """What to call it within a sentence."""
        if cause == NO_CAUSE:
            return "the swings in demand"
        entry, network = self._engine.schedule.entries[cause - 1], self._engine.built.transport
        hit = entry.disruption
        if hit.name:
            return f"“{hit.name}”"
        if isinstance(hit, NetworkDisruption):
            table = (network.nodes if hit.type == "nodes" else network.edges).iloc[entry.rows]
            names = table["id"].tolist()
            if hit.type != "nodes" and (table["name"].fillna("") != "").all() and table["name"].nunique() <= 2:
                names = sorted(set(table["name"]))
            subject = _some(names, hit.type)
            subject = f"the node at {subject}" if hit.type == "nodes" and len(names) == 1 else subject
            return f"the {'damage to' if hit._capacity_left else 'closure of'} {subject}"
        if hit.type == "firms":
            few = [self.agent(row) for row in entry.rows[:3].tolist()]
            return f"the damage to {series(few) if 0 < len(few) <= 2 else f'{len(entry.rows):,} firms'}"
        if hit.type == "links":
            return f"the bar on {len(entry.rows):,} supplier link{'s' * (len(entry.rows) != 1)}"
        return f"the change in demand ({entry.name})"

    def label(self, cause: int) -> str:
        """What to call it in a table."""
        if cause == NO_CAUSE:
            return "No single disruption"
        return self._engine.schedule.entries[cause - 1].disruption.name or _capital(self.cause(cause))

    def opening(self, cause: int, kind: Kind, product: int, amount: float, when: str, example: int) -> list[str]:
        inner = self.cause(cause)
        sentences = [
            _OPENINGS[kind].format(
                cause=_capital(inner),
                inner_cause=inner,
                amount=self.goods(amount),
                product=self.product(product),
                when=when,
            )
        ]
        if kind in (Kind.HALTED, Kind.STOCK_DESTROYED):
            sentences.append(f"Hit hardest was {self.agent(example)}.")
        elif kind <= Kind.DELAYED:
            sentences.append(f"The largest such order was {self.link(example)}.")
        return sentences

    def stage(self, stage: dict[str, Any], lacking: int, made: int, firm: int) -> str:
        output = stage["lowest_output_share"]
        fate = "stopped" if output < 0.005 else f"fell to {percent(output)} of its usual output"
        fate = "could not keep up with its orders" if output > 0.995 else fate
        lack = f"ran short of {self.product(lacking)}"
        if stage["firms"] == 1:
            maker = self.agent(firm)
            maker += f", which makes {self.product(made)}," * (self.product(made) not in maker)
            return f"In {self._step} {stage['first_step']}, {maker} {lack} and {fate}."
        return (
            f"From {self._step} {stage['first_step']}, {stage['firms']:,} makers of {self.product(made)} {lack}; "
            f"{self.agent(firm)}, which mattered most, {fate}."
        )

    def largest(self, amounts: Floats, name: Callable[[int], str]) -> str:
        """The largest few, with their shares."""
        total, order = amounts[amounts > 0].sum(), np.argsort(-amounts, kind="stable")[:3].tolist()
        if amounts[order[0]] >= total * 0.995:
            return name(order[0])
        named = [row for row in order if row == order[0] or amounts[row] >= total * _WORTH_NAMING]
        return series([f"{name(row)} ({percent(amounts[row] / total)})" for row in named])

    def _by(self, of_need: Ints, amounts: Floats) -> Floats:
        return sum_by(of_need[self._economy.final_needs], amounts, 1)

    def losers(self, amounts: Floats, *, paying: bool) -> list[str]:
        """Who lost, given the amount of each final need."""
        economy, sentences = self._economy, []
        home = np.arange(len(amounts)) < economy.households.stop
        for buyers, theirs in ("Households", amounts * home), ("Buyers abroad", amounts * ~home):
            if theirs.sum() > abs(amounts.sum()) * 1e-3:
                buyers = "Buyers" if buyers == "Households" and not economy.firm_count else buyers
                lost = f"paid {self.money(theirs.sum())} more for" if paying else ""
                lost = lost or f"went without {self.goods(theirs.sum())} of"
                goods = self.largest(self._by(economy.needs.product, theirs), self.product)
                places = self.largest(self._by(economy.needs.buyer, theirs), self.place)
                if goods.endswith("%)"):
                    goods = f"goods and services, led by {goods}"
                if places.endswith("%)"):
                    sentences.append(f"{buyers} {lost} {goods}. Most affected: {places}.")
                else:
                    sentences.append(f"{buyers.removesuffix(' abroad')} in {places} {lost} {goods}.")
        return sentences
