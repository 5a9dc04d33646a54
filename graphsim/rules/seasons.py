"""Final demand follows seasons, trends and cycles."""

import math

import numpy as np

from graphsim.agents.calibration import by_product
from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.rules.now import Step
from graphsim.rules.rule import Rule, Shortcut
from graphsim.settings.scenario import TimeWeights
from graphsim.units import STEPS_PER_YEAR


def _weights(economy: EconomyArrays) -> list[TimeWeights | None]:
    return by_product(economy.built.suppliers.products, economy.scenario.time_weights, "time_weights")


def _weight(weights: TimeWeights | None, days: float, start_day: int) -> float:
    if weights is None:
        return 1.0
    weight: float = (1 + weights.trend) ** (days / 365)
    if season := weights.seasonal:
        weight *= 1 + season.amplitude * math.sin(math.tau * (start_day + days - season.phase) / 365)
    if cycle := weights.cycle:
        weight *= 1 + cycle.amplitude * math.sin(math.tau * (days - cycle.phase) / cycle.period_days)
    return weight


SEASONS = Rule(
    applies=lambda economy: economy.scenario.time_weights,
    holds=Shortcut.IN_SERIES | Shortcut.WITHOUT_REPORTS,
    check=lambda economy, findings: economy.derived(_weights),
    moves_by_itself=True,
)


@SEASONS.phase
def weigh_wishes(now: Step) -> None:
    economy, scenario = now.economy, now.economy.scenario
    days = now.number * 365 / STEPS_PER_YEAR[scenario.step]
    weights = [_weight(weights, days, scenario.day_of_year) for weights in economy.derived(_weights)]
    now.state.wish *= np.array(weights)[economy.final.product]
