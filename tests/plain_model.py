"""The model's equations in plain Python, one link at a time and in weekly steps, as a check on the compiled step.

Single routes come from the product's router, which has tests of its own against networkx.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from graphsim.network.geodesy import crow_km
from graphsim.routing.condition import INTACT
from graphsim.routing.routes import Trips

T = 4  # Weeks to restock.
UTILIZATION = 0.8


@dataclass
class Rules:
    stock_days: float = 10
    households_first: bool = False
    finished_days: float = 0
    shelf_days: float = 0
    patience_days: float = 0
    delay_cost: float = 0
    pools: bool = False
    spot_share: float = 0
    forecast_days: float | None = None
    adaptive_suppliers: bool = False


@dataclass
class Trouble:
    """From step 1 for `duration`, by row. `rebuilt` loses 30% of its capital, and buys it back from MAN in 10 weeks."""

    duration: int
    closed: list = field(default_factory=list)
    halted: list = field(default_factory=list)
    rebuilt: int | None = None


class Way(NamedTuple):
    cost: float
    lead: float
    edges: tuple


@dataclass
class Link:
    seller: object
    buyer: int
    product: int
    q: float
    trip: tuple
    need: tuple
    regular: bool = True
    order: float = 0.0
    missed: float = 0.0


def total(pairs):
    sums = defaultdict(float)
    for key, value in pairs:
        sums[key] += value
    return sums


class PlainEconomy:
    def __init__(self, model, rules, trouble):
        self.built, self.rules, self.trouble = model._built, rules, trouble
        self.way = cache(self._way)
        suppliers = self.built.suppliers
        self.agents, self.products = suppliers.agents.to_dict("records"), suppliers.products.to_dict("records")
        self.firms = range(suppliers.count("firm"))
        trips = list(zip(*self.built.lanes.trips, strict=True))
        rows = suppliers.links[["seller", "buyer", "product", "value", "lane"]].itertuples(index=False)
        self.links = [Link(s, b, p, v / 52, trips[lane], (b, p), order=v / 52) for s, b, p, v, lane in rows]
        self.x0 = total((link.seller, link.q) for link in self.links)
        self.n = total((link.need, link.q) for link in self.links)
        self.inputs = [need for need in self.n if need[0] in self.firms]
        self.final = [need for need in self.n if need[0] not in self.firms]
        self.usual_stock = {need: self.n[need] * (1 + rules.stock_days / 7) for need in self.inputs}
        self.stock, self.held, self.arrivals = dict(self.usual_stock), dict(self.usual_stock), defaultdict(float)
        for link in self.links:
            lead = self.way(link.trip).lead
            self.held[link.need] = self.held.get(link.need, 0) + link.q * lead
            for sent_at in range(-math.ceil(lead), 1):
                self.put_on_the_way(link.need, link.q, sent_at, lead)
        self.usual_finished = {f: self.x0[f] * rules.finished_days / 7 * self.is_good(self.made(f)) for f in self.firms}
        self.finished = dict(self.usual_finished)
        self.markup, self.deficit, self.outlook = defaultdict(float), defaultdict(float), defaultdict(lambda: 1.0)
        self.price = dict.fromkeys(range(len(self.products)), 1.0)
        self.members = defaultdict(dict)
        if rules.pools:
            self.form_pools()
        self.to_send = self.to_arrive = 0.0
        if trouble.rebuilt is not None:
            self.plan_rebuilding(trouble.rebuilt)

    def made(self, firm):
        return self.agents[firm]["product"]

    def is_good(self, product):
        return not math.isnan(self.products[product]["usd_per_ton"])

    def tons_per_usd(self, product):
        return 1 / self.products[product]["usd_per_ton"] if self.is_good(product) else 0.0

    def _way(self, trip, closed=frozenset()):
        router, trips = self.built.router, Trips(*(np.array([part], np.int32) for part in trip))
        routes = router.routes(trips, INTACT.closing(np.array(sorted(closed))) if closed else INTACT)
        return Way(routes.cost[0], routes.hours[0] / 168, tuple(routes.edge_lists(router.edge_count)[1]))

    def trip(self, seller, buyer_node, product):
        if not self.is_good(product):
            return 0, -1, -1
        return self.built.profile_of_product[product], self.agents[seller]["node"], buyer_node

    def put_on_the_way(self, need, amount, step, lead):
        self.arrivals[need, step + int(lead)] += amount * (1 - lead % 1)
        self.arrivals[need, step + int(lead) + 1] += amount * (lead % 1)

    def form_pools(self):
        for link in self.links:
            utility = self.products[link.product]["type"] == "utility"
            if link.seller in self.firms and link.buyer in self.firms and not (self.is_good(link.product) or utility):
                pool = "pool", link.product
                self.members[pool][link.seller] = self.members[pool].get(link.seller, 0) + link.q
                link.seller = pool
        for pool, sales in self.members.items():
            self.members[pool] = {firm: sold / sum(sales.values()) for firm, sold in sales.items()}

    def plan_rebuilding(self, firm):
        here = self.agents[firm]
        makers = [f for f in self.firms if self.agents[f]["sector"] == "MAN"]
        km = {f: crow_km(here["lon"], here["lat"], self.agents[f]["lon"], self.agents[f]["lat"]) for f in makers}
        pull = {f: self.x0[f] / (10 + km[f]) for f in makers}
        for f in makers:
            trip = self.trip(f, here["node"], self.made(f))
            self.links.append(Link(f, firm, self.made(f), pull[f] / sum(pull.values()), trip, "capital", False))
        self.capital = self.x0[firm] * 52 * 3
        self.to_send = self.to_arrive = 0.3 * self.capital

    # The step

    def step(self, step):
        self.number, self.row = step, defaultdict(float)
        acting = step <= self.trouble.duration
        self.closed, self.halted = frozenset(self.trouble.closed if acting else ()), self.trouble.halted * acting
        self.take_orders()
        self.place_orders()
        self.produce()
        self.ration()
        self.ship()
        self.keep_within_capacities()
        self.sell()
        self.update_supplier_records()
        self.buy_spot()
        self.receive()
        self.wait()
        self.update_prices()
        self.pass_on_freight()
        return self.row

    def take_orders(self):
        self.demand = total((link.seller, link.order) for link in self.links)
        for pool, shares in self.members.items():
            for firm, share in shares.items():
                self.demand[firm] += share * self.demand[pool]
        gap = {f: self.usual_finished[f] - self.finished[f] for f in self.firms}
        self.target = {f: max(0, self.demand[f] + min(gap[f], gap[f] / T)) for f in self.firms}

    def is_critical(self, need):
        return self.n[need] / self.x0[need[0]] >= 0.01 and need[1] != self.made(need[0])

    def place_orders(self):
        rules, order = self.rules, {}
        on_the_way = total((need, amount) for (need, when), amount in self.arrivals.items() if when >= self.number)
        for f in self.firms if rules.forecast_days else ():
            self.outlook[f] += (1 - math.exp(-7 / rules.forecast_days)) * (
                self.target[f] / self.x0[f] - self.outlook[f]
            )
        for need in self.inputs:
            firm, n = need[0], self.n[need]
            aim = self.held[need] * self.outlook[firm]
            if (rules.shelf_days or rules.patience_days or rules.delay_cost) and self.is_critical(need):
                aim += max(0, n * min(self.target[firm] / self.x0[firm], 1 / UTILIZATION) - self.usual_stock[need])
            order[need] = n * self.outlook[firm] + (aim - self.stock[need] - on_the_way[need]) / T
        order |= {need: self.n[need] + self.deficit[need] / T for need in self.final}
        if self.trouble.rebuilt is not None:
            awaited = sum(link.order for link in self.links if not link.regular)
            order["capital"] = min(self.to_send - awaited, 0.3 * self.capital / 10)
        weights = total((link.need, link.q * (1 - 0.95 * link.missed)) for link in self.links)
        for link in self.links:
            placed = max(0, order[link.need]) * link.q * (1 - 0.95 * link.missed) / weights[link.need]
            at_once = link.seller not in self.firms and link.seller not in self.members
            link.due, link.order = placed if at_once else link.order, placed

    def produce(self):
        self.most, self.output = {}, {}
        for f in self.firms:
            capacity = self.x0[f] / UTILIZATION * (f not in self.halted)
            capacity *= 1 - self.to_arrive / self.capital if f == self.trouble.rebuilt else 1
            critical = [need for need in self.inputs if need[0] == f and self.is_critical(need)]
            self.most[f] = min([capacity] + [self.stock[need] / self.n[need] * self.x0[f] for need in critical])
            self.output[f] = min(self.target[f], self.most[f])
            self.finished[f] += self.output[f]

    def comes_first(self, link):
        return self.rules.households_first and self.agents[link.buyer]["kind"] == "household"

    def ration(self):
        def share(goods, orders):
            return min(1, max(0, goods) / orders) if orders > 1e-14 else 1

        first = total((link.seller, link.due) for link in self.links if self.comes_first(link))
        self.fill_first = {f: share(self.finished[f], first[f]) for f in self.firms}
        self.fill = {f: share(self.finished[f] - first[f], self.demand[f] - first[f]) for f in self.firms}
        self.for_pool = defaultdict(float)
        for pool, shares in self.members.items():
            asked = {f: part * self.demand[pool] for f, part in shares.items()}
            missing = sum(asked[f] * (1 - self.fill[f]) for f in shares)
            spare = {f: self.most[f] - self.output[f] for f in shares}
            for f in shares:
                more = spare[f] * share(missing, sum(spare.values()))
                self.output[f], self.finished[f] = self.output[f] + more, self.finished[f] + more
                self.for_pool[f] = asked[f] * self.fill[f] + more
            provided = sum(self.for_pool[f] for f in shares)
            self.fill[pool] = share(provided, self.demand[pool])
            self.markup[pool] = sum(self.for_pool[f] * self.markup[f] for f in shares) / provided if provided else 0

    def extra_freight(self, link, way):
        return max(0, way.cost - self.way(link.trip).cost) * self.tons_per_usd(link.product)

    def ship(self):
        """A parcel is a seller's markup, a way and an amount."""
        for link in self.links:
            usual = self.way(link.trip)
            way = self.way(link.trip, self.closed) if self.closed & set(usual.edges) else usual
            leaves = way.cost < math.inf and self.extra_freight(link, way) <= 1
            fill = (self.fill_first if self.comes_first(link) else self.fill).get(link.seller, 1)
            link.parcels = [[self.markup[link.seller], way, link.due * fill]] if leaves else []
            link.stuck = 0 if leaves else link.due

    def keep_within_capacities(self):
        def tons(link, amount):
            return amount * self.tons_per_usd(link.product) * self.built.suppliers.money_unit

        def admit(offers):
            """Each of the (link, way, amount) gets the share that fits the tightest edge of its way."""
            loads = total((edge, tons(link, amount)) for link, way, amount in offers for edge in way.edges)
            fits = {edge: left[edge] / loads[edge] for edge in left if loads[edge] > left[edge] * (1 + 1e-12)}
            overloaded.update(fits)
            taken = [amount * min([1, *(fits.get(edge, 1) for edge in way.edges)]) for _, way, amount in offers]
            for (link, way, _), amount in zip(offers, taken, strict=True):
                link.parcels.append([self.markup[link.seller], way, amount])
                for edge in left.keys() & way.edges:
                    left[edge] = max(0, left[edge] - tons(link, amount))
            return taken

        usual = total((e, tons(link, link.q)) for link in self.links if link.regular for e in self.way(link.trip).edges)
        stated = enumerate(self.built.transport.edges["capacity"] * 7)
        capacity = {edge: max(most, usual[edge]) for edge, most in stated if most < math.inf}
        left, overloaded = dict(capacity), set()
        offers = [(link, *link.parcels.pop()[1:]) for link in self.links if link.parcels]
        for (link, _, amount), taken in zip(offers, admit(offers), strict=True):
            link.stuck = amount - taken
        cut = [link for link, _, _ in offers if link.stuck > 0]
        for rounds, only_full in (6, False), (3, True):
            tried = None
            for _ in range(rounds):
                full = {edge for edge in overloaded if not only_full or left[edge] <= capacity[edge] * 1e-9}
                if full == tried:
                    break
                tried, ways = full, [(link, self.way(link.trip, self.closed | full)) for link in cut]
                offers = [(one, way, one.stuck) for one, way in ways if self.extra_freight(one, way) <= 1]
                for (link, _, _), taken in zip(offers, admit(offers), strict=True):
                    link.stuck -= taken

    def sent(self, link):
        return sum(amount for _, _, amount in link.parcels)

    def sell(self):
        self.ready = dict(self.finished)
        self.sold = total((link.seller, self.sent(link)) for link in self.links)
        for f in self.firms:
            self.sold[f] += self.for_pool[f]
            self.finished[f] = max(0, self.finished[f] - self.sold[f])

    def update_supplier_records(self):
        for link in self.links if self.rules.adaptive_suppliers else ():
            missed = max(0, 1 - self.sent(link) / link.due) if link.due > 0 else 0
            link.missed += (1 - math.exp(-1 / 4)) * (missed - link.missed)

    def buy_spot(self):
        offer = {f: self.finished[f] + self.most[f] - self.output[f] for f in self.firms}
        offer = {f: amount * (amount > 1e-12 * self.x0[f]) for f, amount in offer.items()}
        unfilled = [
            link for link in self.links if link.seller in self.firms and self.sent(link) < link.due * (1 - 1e-12)
        ]
        for link in unfilled:
            link.bid = self.rules.spot_share * (link.due - self.sent(link))
        before = dict(offer)
        for product in {link.product for link in unfilled if self.rules.spot_share}:
            bidders = [link for link in unfilled if link.product == product]
            makers = [f for f in self.firms if self.made(f) == product]
            (self.auction if self.is_good(product) else self.share_out)(bidders, makers, offer)
        for f in self.firms:
            self.output[f] += max(0, before[f] - offer[f] - self.finished[f])
            self.finished[f] = max(0, self.finished[f] - (before[f] - offer[f]))

    def share_out(self, bidders, makers, offer):
        asked, offered = sum(link.bid for link in bidders), sum(offer[f] for f in makers)
        for link in bidders if offered else ():
            markup = sum(offer[f] * self.markup[f] for f in makers) / offered
            link.parcels.append([markup, Way(0, 0, ()), link.bid * min(1, offered / asked)])
        for f in makers if offered else ():
            offer[f] *= 1 - min(1, asked / offered)

    def auction(self, bidders, makers, offer):
        for _ in range(5):
            deals = []
            for link in bidders:
                ways = {
                    f: self.way(self.trip(f, link.trip[2], link.product), self.closed) for f in makers if offer[f] > 0
                }
                price = {f: self.markup[f] + way.cost * self.tons_per_usd(link.product) for f, way in ways.items()}
                seller = min(price, key=price.get, default=None)
                if seller is not None and self.extra_freight(link, ways[seller]) <= 1:
                    deals.append((link, seller, ways[seller]))
            asked = total((seller, link.bid) for link, seller, _ in deals)
            for link, seller, way in deals:
                link.parcels.append([self.markup[seller], way, link.bid * min(1, offer[seller] / asked[seller])])
                link.bid -= link.parcels[-1][2]
            for seller, amount in asked.items():
                offer[seller] = max(0, offer[seller] - amount)
            bidders = [link for link, _, _ in deals if link.bid > 0]

    def receive(self):
        for link in self.links:
            for _, way, amount in link.parcels:
                self.put_on_the_way(link.need, amount, self.number, way.lead)
            self.to_send -= 0 if link.regular else self.sent(link)
        for need in self.inputs:
            used = self.n[need] / self.x0[need[0]] * self.output[need[0]]
            self.stock[need] = max(0, self.stock[need] - used) + self.arrivals[need, self.number]
        self.row["capital_rebuilt"] = self.arrivals["capital", self.number]
        self.to_arrive -= self.row["capital_rebuilt"]
        self.row["production"] = sum(self.output.values())

    def who(self, buyer):
        return "household" if self.agents[buyer]["kind"] == "household" else "export"

    def wait(self):
        rules, sent = self.rules, total((link.need, self.sent(link)) for link in self.links)
        for need in self.final:
            shelf, patience = (days * self.is_good(need[1]) for days in (rules.shelf_days, rules.patience_days))
            self.deficit[need] += self.n[need] - sent[need]
            given_up = max(0, self.deficit[need] - self.n[need] * shelf / 7)
            given_up *= 1 - math.exp(-7 / patience) if patience else 1
            self.deficit[need] -= given_up
            self.row[f"{self.who(need[0])}_shortfall"] += given_up
            self.row["delay_loss"] += rules.delay_cost * 7 * max(0, self.deficit[need])
        for link in self.links:
            if link.need in self.usual_stock:
                self.row["delay_loss"] += (
                    rules.delay_cost * 28 * max(0, min(link.stuck, link.due - self.sent(link), link.q))
                )

    def update_prices(self):
        for product, price in self.price.items():
            makers = [f for f in self.firms if self.made(f) == product]
            users = [need for need in self.inputs if need[1] == product]
            asked = sum(self.demand[f] for f in makers)
            offered = sum(
                min(self.ready[f], self.demand[f]) + max(0, self.ready[f] - self.demand[f] - self.usual_finished[f])
                for f in makers
            )
            excess = (asked - offered) / max(asked, offered) if asked + offered else 0
            stocked = sum(self.stock[k] for k in users) / sum(self.usual_stock[k] for k in users) if users else 1
            sellers = makers or [link.seller for link in self.links if link.product == product][:1]
            due = total((link.seller, link.due) for link in self.links) | {f: self.demand[f] for f in makers}
            able = [self.sold[f] > 1e-12 * self.x0[f] or due[f] <= 1e-12 * self.x0[f] for f in sellers] or [True]
            push = 0.1 * excess - 0.05 * (stocked - 1) - 0.02 * (sum(able) / len(able) - 1) - 0.1 * math.log(price)
            self.price[product] = min(10, max(0.1, price * (1 + math.tanh(push))))
        self.row["highest_price"] = max(self.price.values())

    def pass_on_freight(self):
        self.markup = defaultdict(float)
        for link in self.links:
            freight = sum(amount * self.extra_freight(link, way) for _, way, amount in link.parcels)
            paid = freight + sum(amount * markup for markup, _, amount in link.parcels)
            self.row["extra_freight"] += freight
            if link.need in self.usual_stock and self.sent(link) > 1e-12 * link.q:
                self.markup[link.buyer] += link.q * paid / self.sent(link) / self.x0[link.buyer]
            elif link.buyer not in self.firms:
                self.row[f"{self.who(link.buyer)}_extra_spending"] += paid


def simulate(model, rules, trouble, steps):
    """A row of totals for each step."""
    economy = PlainEconomy(model, rules, trouble)
    return [economy.step(step) for step in range(1, steps + 1)]
