"""One step of the economy: its phases, in order. A phase runs only where its rule applies."""

from graphsim.engine.state import wake, wake_again
from graphsim.rules import (
    accounts,
    capacity,
    deadlock,
    distances,
    final_demand,
    forecasts,
    orders,
    pools,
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
    ton_km,
    transit,
    waiting,
)

PHASES = (
    wake,
    stocks.destroy_stocks,
    rebuilding.order_capital,
    # Orders
    production.set_targets,
    stocks.order_inputs,
    forecasts.plan_ahead,
    waiting.stock_up_to_catch_up,
    final_demand.wish_for_goods,
    seasons.weigh_wishes,
    final_demand.order_goods,
    thrift.respond_to_prices,
    waiting.reorder_missed_goods,
    supplier_choice.choose_suppliers,
    orders.place_orders,
    pools.share_pool_orders,
    # Production
    production.produce,
    rationing.ration,
    wake,
    pools.make_up_for_others,
    wake_again,
    # Shipping
    shipping.send,
    capacity.fit_capacities,
    transit.dispatch,
    pools.book_pool_sales,
    production.keep_unsold_goods,
    supplier_choice.judge_suppliers,
    prices.survey_markets,
    spot.buy_spot,
    # Arrivals
    stocks.use_and_receive_inputs,
    final_demand.receive_goods,
    waiting.wait_for_goods,
    waiting.wait_for_inputs,
    rebuilding.receive_capital,
    deadlock.find_deadlocks,
    deadlock.buy_in_emergency,
    # Money
    prices.update_prices,
    surcharges.pass_on_freight,
    accounts.keep_accounts,
    distances.measure_distances,
    *ton_km.BY_MODE,
    production.note_scarce_inputs,
)

RULES = tuple(dict.fromkeys(phase.rule for phase in PHASES))
