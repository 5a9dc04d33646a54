"""What stocks, second sources and protected firms change, and what the stocks cost."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.agents.terms import stocked_links
from graphsim.errors import InputError
from graphsim.model.built import BuiltModel
from graphsim.settings.remedies import Remedies
from graphsim.settings.scenario import ExtraStock, Scenario
from graphsim.units import STEP_DAYS, STEPS_PER_YEAR

_DAYS_A_YEAR = STEPS_PER_YEAR["week"] * STEP_DAYS["week"]


def second_sources(parts: Sequence[Remedies], base: BuiltModel, label: str) -> dict[str, object]:
    """As changes to the model's settings."""
    added, economy = [source for part in parts for source in part.second_source], base.settings.economy
    if not added:
        return {}
    if not (economy and economy.transactions):
        raise InputError(f"{label}: second_source needs `transactions`. Drawn suppliers take suppliers_per_input.")
    sources = (*economy.second_sources, *added)
    return {"economy.second_sources": [source.model_dump(exclude_unset=True) for source in sources]}


def with_remedies(scenario: Scenario, remedies: Remedies) -> Scenario:
    more = (ExtraStock(days=stock.days, of=stock.of, at=stock.at) for stock in remedies.stock)
    behaviour = scenario.behaviour
    if remedies.stock:
        behaviour = behaviour.model_copy(update={"extra_stocks": (*behaviour.extra_stocks, *more)})
    protected = (*scenario.protected_firms, *remedies.protect_firms)
    return scenario.model_copy(update={"behaviour": behaviour, "protected_firms": protected})


def stock_costs(mixes: Sequence[Sequence[Remedies]], models: Sequence[BuiltModel]) -> pd.DataFrame:
    """For each option, the value of its added stock and what holding that costs a year; NaN where it adds none."""
    figures = np.full((len(mixes), 2), np.nan)
    for row, (mix, built) in enumerate(zip(mixes, models, strict=True)):
        if stocks := [stock for part in mix for stock in part.stock]:
            daily = built.suppliers.links["value"].to_numpy() / _DAYS_A_YEAR
            values = [one.days * daily[stocked_links(built.suppliers, one, Path("stock"))].sum() for one in stocks]
            figures[row] = sum(values), np.dot(values, [one.holding_cost for one in stocks])
    return pd.DataFrame(figures, columns=["stock_value", "holding_cost"])
