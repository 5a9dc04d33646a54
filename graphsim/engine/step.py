"""One step of the economy: its phases, in order. A phase runs only where its rule applies."""

from graphsim.engine.state import wake
from graphsim.rules import (
    accounts,
    capacity,
    distances,
    final_demand,
    forecasts,
    orders,
    prices,
    production,
    rationing,
    rebuilding,
    seasons,
    shipping,
    spot,
    stocks,
    supplier_choice,
    surcharges,
    thrift,
    transit,
)

PHASES = (
    wake,
    stocks.destroy_stocks,
    rebuilding.order_capital,
    # Orders
    production.set_targets,
    stocks.order_inputs,
    forecasts.plan_ahead,
    final_demand.wish_for_goods,
    seasons.weigh_wishes,
    final_demand.order_goods,
    thrift.respond_to_prices,
    supplier_choice.choose_suppliers,
    orders.place_orders,
    # Production
    production.produce,
    rationing.ration,
    wake,
    # Shipping
    shipping.send,
    capacity.fit_capacities,
    transit.dispatch,
    supplier_choice.judge_suppliers,
    prices.survey_markets,
    spot.buy_spot,
    # Arrivals
    stocks.use_and_receive_inputs,
    final_demand.receive_goods,
    rebuilding.receive_capital,
    transit.clear_arrivals,
    # Money
    prices.update_prices,
    surcharges.pass_on_freight,
    accounts.keep_accounts,
    distances.measure_distances,
    production.note_scarce_inputs,
)

RULES = tuple(dict.fromkeys(phase.rule for phase in PHASES))
