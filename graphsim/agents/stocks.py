"""The days of use that each firm holds of each input."""

from collections.abc import Mapping

import numpy as np

from graphsim.agents.calibration import by_product
from graphsim.arrays import Floats, Ints
from graphsim.loaders.stocks import manufacturers_days, read_holder_days
from graphsim.model.built import BuiltModel
from graphsim.settings.scenario import DEFAULT_STOCK_DAYS, Behaviour, HolderTable


def bundled_holder_days(built: BuiltModel) -> dict[str, float]:
    """By sector, for the manufacturers whose industry their code tells. DisruptSC's stocks go by the input alone."""
    products, transport = built.suppliers.products, built.settings.transport
    if transport and transport.conventions == "disruptsc":
        return {}
    made = products[(products["type"] == "manufacturing") & ~products["imported"]]
    return manufacturers_days(made["sector"].unique())


def input_stock_days(built: BuiltModel, behaviour: Behaviour, used: Ints, made: Ints) -> Floats:
    """For each input, from the product that is used and the one that its holder makes."""
    products = built.suppliers.products
    goods = products["usd_per_ton"].notna().to_numpy()[used]

    def by_input(table: Mapping[str, float]) -> Floats:
        return np.array(by_product(products, table, "behaviour.stock_days"), np.float64)[used]

    def by_holder(table: Mapping[str, float]) -> Floats:
        days = np.array(by_product(products, table, "behaviour.holder_stock_days"), np.float64)
        return np.where(goods, days[made], np.nan)

    given = behaviour.stock_days or {}
    held = behaviour.holder_stock_days or {}
    in_order_of_precedence = (
        (by_input, {key: days for key, days in given.items() if key != "default"}),
        (by_holder, read_holder_days(held) if isinstance(held, HolderTable) else held),
        (by_input, given),
        (by_holder, bundled_holder_days(built)),
        (by_input, DEFAULT_STOCK_DAYS),
    )
    days = np.full(len(used), np.nan)
    for spread, table in in_order_of_precedence:
        if table:
            days = np.where(np.isnan(days), spread(table), days)
    return days
