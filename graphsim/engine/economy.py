"""One step of the economy, phase by phase."""

import numpy as np

from graphsim.agents import firms
from graphsim.agents.adaptation import SupplierChoice
from graphsim.agents.layout import ROUNDING, Layout
from graphsim.arrays import Floats, ratio, sum_by
from graphsim.disruptions.effects import Damage
from graphsim.engine.carrier import Carrier, Shipping
from graphsim.engine.monitor import Stopwatch
from graphsim.engine.setup import Setup
from graphsim.engine.state import Outcome, State, baseline_state
from graphsim.engine.transit import Shipments, dispatch, lengthened, rows_needed
from graphsim.markets.parcels import Parcels, within_capacity
from graphsim.markets.prices import next_prices
from graphsim.markets.rationing import send
from graphsim.markets.spot import SpotMarket
from graphsim.markets.surcharges import bill
from graphsim.routing.capacity import Room
from graphsim.units import STEP_DAYS

_NO_ORDERS = np.zeros(0)


class Economy:
    """The state of one economy, and the rule that moves it."""

    shipping: Shipping
    restored = False
    """Whether the state is from a checkpoint, so that `shipping` is not that of its step."""

    def __init__(self, setup: Setup, stopwatch: Stopwatch, state: State | None = None) -> None:
        self._setup, self._stopwatch, self._horizon = setup, stopwatch, setup.scenario.last_step
        self.carrier = Carrier(setup.built, setup.capacities)
        self._adopt(setup.layout)
        self.state = state or baseline_state(self.layout, self._rivals, self._horizon)

    def _adopt(self, layout: Layout) -> None:
        self.layout, self._spot = layout, self._setup.spot_market(layout)
        self._choice = SupplierChoice(layout) if layout.behaviour.adaptive_suppliers else None
        self._rivals = len(self._choice.links) if self._choice else 0
        self._spare, self._sent = np.empty(len(layout.links.need)), np.empty(len(layout.links.need))
        self._scale = np.empty(len(layout.needs.baseline))

    def restore(self, state: State) -> None:
        self.state, self.restored = state, True

    def extend(self, layout: Layout) -> None:
        """Go on with a layout that has more orders for rebuilding."""
        self._adopt(layout)
        self.state.extend(layout, self._rivals)

    def advance(
        self, step: int, damage: Damage, capacity_share: Floats | None, rebuilding: Floats = _NO_ORDERS
    ) -> Outcome:
        """`capacity_share` is what each firm has left, and `rebuilding` the order of each need of rebuilding."""
        layout, state, lap = self.layout, self.state, self._stopwatch.lap
        passage = self.carrier.passage(layout, damage.condition)
        lap("routing")

        ordered = state.demand
        target = np.maximum(0.0, ordered - state.finished)
        wanted, orders, placed_on = self._decide(step, target, damage, rebuilding)
        lap("decisions")

        capacity = layout.output / layout.behaviour.utilization * (1.0 if capacity_share is None else capacity_share)
        most = np.minimum(capacity, state.limit)
        made = firms.produce(target, most)
        state.finished += made
        demand = np.r_[ordered, placed_on[layout.firm_count :]]
        supply = np.r_[state.finished, placed_on[layout.firm_count :]]
        lap("production")

        fills = send(layout, state.finished, ordered, orders.due, passage.extra_cost, self._sent)
        self.shipping, self.restored = Shipping(orders.due, self._sent, fills, passage, [], damage), False
        sold, room = self._ship(step)
        delivered = self.shipping.delivered() if self._choice or self._spot else self._sent
        if self._choice:
            self._choice.learn(state.doubt, orders.due[self._choice.links], delivered[self._choice.links])
        lap("shipping")

        delivering = (sold > layout.vendors.sales * ROUNDING) | (demand <= layout.vendors.sales * ROUNDING)
        if self._spot:
            made = made + self._buy_spot(step, self._spot, delivered, np.maximum(0.0, most - made), room, sold)
        stocks, received, rebuilt = self._receive(step, made)
        demand, supply = (sum_by(layout.vendors.product, side, len(layout.pool)) for side in (demand, supply))
        self._clear_markets(demand, supply, stocks, delivering.astype(np.float64))
        cost, revenue, freight, sent, extra_spending, premium = self._settle_bills(sold)
        shortfall = np.where(sent < wanted * (1 - ROUNDING), wanted - sent, 0.0)
        lap("markets")
        return Outcome(
            *(ordered, target, capacity, made, cost),
            *(fills.overall, sold, revenue, freight),
            *(wanted, sent, received, shortfall, extra_spending, premium),
            *(demand, supply, state.price),
            np.array([0.0, rebuilt, self._extra_ton_km()]),
        )

    def _decide(
        self, step: int, target: Floats, damage: Damage, rebuilding: Floats
    ) -> tuple[Floats, firms.Orders, Floats]:
        """Place orders. Returns what final buyers want sent now, the orders, and their sum on each vendor."""
        layout, state, final_demand = self.layout, self.state, self._setup.final_demand
        if self._setup.forecast_rate:
            state.outlook += self._setup.forecast_rate * (target / layout.output - state.outlook)
            firms.plan_ahead(layout.inputs, layout.needs.buyer, state.outlook, layout.restock_steps, self._scale)
        else:
            self._scale.fill(1.0)
        firms.scale_orders(layout.inputs.baseline, state.gap, layout.restock_steps, self._scale)
        wishes = final_demand.wishes(step, damage.demand)
        self._scale[layout.final_needs] = final_demand.orders(wishes, state.price, state.surcharge)
        self._scale[layout.final_needs.stop :] = rebuilding if len(rebuilding) else 0.0
        orders = state.next_orders(self._spare)
        self._spare = orders.due
        placed_on = np.zeros(len(layout.vendors.sales))
        split = self._choice.split(state.doubt) if self._choice else layout.links.quantity
        firms.split_orders(layout.links, split, self._scale, layout.firm_count, orders, placed_on)
        state.demand = placed_on[: layout.firm_count]
        # A wish counts in the step in which its order falls due.
        wanted = final_demand.baseline * np.where(final_demand.imported, wishes, state.wished)
        state.wished = wishes
        return wanted, orders, placed_on

    def _ship(self, step: int) -> tuple[Floats, Room | None]:
        """Apply bars and capacities to what is sent, and put it on its way. Returns what each vendor sold."""
        layout, state, links = self.layout, self.state, self.layout.links
        due, sent, _, passage, parcels, damage = self.shipping
        for rows, share in damage.barred:
            sent[rows] = np.minimum(sent[rows], share * due[rows])
        if room := self.carrier.room(damage):
            parcels += within_capacity(layout, room, None, links.vendor, sent, state.markup, passage.routes, links.lane)
        sold = np.zeros(len(layout.vendors.sales))
        state.transit = lengthened(state.transit, rows_needed(passage.lead, self._horizon), step)
        dispatch(
            Shipments(links.need, links.vendor, links.lane, sent), passage.lead, step, state.transit, state.gap, sold
        )
        self._dispatch_parcels(step, parcels, sold)
        left = state.finished - sold[: layout.firm_count]
        state.finished = np.where(left > state.finished * ROUNDING, left, 0.0)
        return sold, room

    def _dispatch_parcels(self, step: int, parcels: list[Parcels], sold: Floats) -> None:
        state = self.state
        for batch in parcels:
            lead = self.layout.lead(batch.routes.hours)
            state.transit = lengthened(state.transit, rows_needed(lead[batch.route], self._horizon), step)
            goods = Shipments(self.layout.links.need[batch.link], batch.vendor, batch.route, batch.amount)
            dispatch(goods, lead, step, state.transit, state.gap, sold)

    def _buy_spot(
        self, step: int, market: SpotMarket, delivered: Floats, spare: Floats, room: Room | None, sold: Floats
    ) -> Floats:
        """Clear the spot market, and return what each firm makes for it."""
        state, (due, *_, parcels, damage) = self.state, self.shipping
        allowed = due.copy() if damage.barred else due
        for rows, share in damage.barred:
            allowed[rows] = np.minimum(allowed[rows], share * due[rows])
        offer = state.finished + spare
        bought, sales = market.clear(allowed, delivered, offer, state.markup, damage.condition, room)
        self._dispatch_parcels(step, bought, np.zeros(len(sold)))
        parcels += bought
        sold[: len(sales)] += sales
        made = np.clip(sales - state.finished, 0.0, spare)
        state.finished = np.maximum(0.0, state.finished - sales)
        return made

    def _receive(self, step: int, made: Floats) -> tuple[Floats, Floats, float]:
        """Returns firms' stocks by product, what final buyers receive, and the capital goods that arrive."""
        layout, state, final = self.layout, self.state, self.layout.final_needs
        arriving, stocks = state.transit[step % len(state.transit)], np.zeros(len(layout.pool))
        firms.use_and_receive(layout.inputs, layout.output, made, arriving, state.stocks, stocks)
        received, capital = arriving[final].copy(), arriving[final.stop :]
        state.owed = np.maximum(0.0, state.owed - capital)
        rebuilt = float(capital.sum())
        arriving[final.start :], state.gap[final] = 0.0, 0.0
        return stocks, received, rebuilt

    def _clear_markets(self, demand: Floats, supply: Floats, stocks: Floats, delivering: Floats) -> None:
        setup, layout = self._setup, self.layout
        stocked = ratio(stocks, setup.baseline_stocks, 1.0)[layout.pool]
        sellers = ratio(sum_by(layout.vendors.product, delivering, len(demand)), setup.vendor_count, 1.0)
        weeks = STEP_DAYS[layout.step] / 7
        self.state.price = next_prices(
            self.state.price, demand, supply, stocked, sellers, setup.scenario.markets, weeks
        )

    def _settle_bills(self, sold: Floats) -> tuple[Floats, ...]:
        """Firms' cost, vendors' revenue and extra freight, and final needs' goods, extra spending and premium."""
        layout, state, firm_count = self.layout, self.state, self.layout.firm_count
        price, shipping = state.price[layout.vendors.product], self.shipping
        bills, freight = bill(layout, shipping.sent, shipping.passage.extra_cost, shipping.parcels, price, state.markup)
        revenue = sold * (price + state.markup) + freight
        state.markup[:firm_count] = bills.embedded[:firm_count] / layout.output
        sent, at_price, surcharge, _ = (column[firm_count:][: len(state.wished)] for column in bills)
        state.surcharge = ratio(surcharge, sent, 0.0)
        cost = bills.at_price[:firm_count] + bills.surcharge[:firm_count]
        return cost, revenue, freight, sent, surcharge, at_price - sent

    def _extra_ton_km(self) -> float:
        """Over the baseline routes of what was sent. Only flows without values are measured by it."""
        layout, shipping = self.layout, self.shipping
        if layout.suppliers.valued:
            return 0.0
        baseline, lane = layout.lanes.km, layout.links.lane
        extra = (shipping.sent * (shipping.passage.routes.km - baseline)[lane]).sum()
        for batch in shipping.parcels:
            extra += (batch.amount * (batch.routes.km[batch.route] - baseline[lane[batch.link]])).sum()
        return float(extra)
