"""The parts of the loss and the columns of the time series, as the rules declare them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats
from graphsim.engine.state import RunningEconomy
from graphsim.engine.step import RULES
from graphsim.rules.now import State, Step
from graphsim.rules.rule import Loss, Measure, Per

# The order in which users have their columns. Those of further rules follow.
_ORDER = (
    *("production", "household_shortfall", "household_extra_spending", "export_shortfall", "export_extra_spending"),
    *("extra_freight", "total_loss", "production_loss", "value_added_loss", "scarcity_premium", "household_spending"),
    *("household_satisfaction", "price_index", "highest_price", "stock_destroyed", "capital_rebuilt"),
)


def _in_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(dict.fromkeys(names), key=lambda name: _ORDER.index(name) if name in _ORDER else len(_ORDER)))


_LABELS = {loss.name: loss.label for rule in RULES for loss in rule.losses}
LOSS_PARTS = _in_order(_LABELS)
LOSS_LABELS = {name: _LABELS[name] for name in LOSS_PARTS}


def _worth(loss: Loss, economy: EconomyArrays) -> float:
    return economy.built.suppliers.yardstick.worth if loss.in_goods else 1.0


def _lost(loss: Loss, now: Step) -> float:
    return float(vars(now.state)[loss.array][loss.rows(now.economy)].sum()) * _worth(loss, now.economy)


@dataclass
class Records:
    """What a run keeps of each step, by name. Losses count against the same step without disruptions."""

    series: dict[str, Floats]
    arrays: dict[str, Floats]
    """Steps x rows, for the arrays that are `recorded`."""
    summed: tuple[str, ...]
    """The series whose sums stand in the summary."""

    @classmethod
    def empty(cls, now: RunningEconomy) -> "Records":
        # The system hands out their pages only as they are written.
        steps, measures = now.economy.scenario.last_step + 1, [one for rule in now.rules for one in rule.measures]
        names = _in_order(["total_loss", *LOSS_PARTS, *(measure.name for measure in measures)])
        arrays = {one.name: np.zeros((steps, one.per.count(now.economy))) for one in now.arrays if one.recorded}
        levels = {measure.name for measure in measures if not measure.summed}
        summed = dict.fromkeys(name for name in ("total_loss", *names) if name not in levels)
        return cls({name: np.zeros(steps) for name in names}, arrays, tuple(summed))

    def until(self, step: int) -> "Records":
        series, arrays = ({k: v[: step + 1].copy() for k, v in part.items()} for part in (self.series, self.arrays))
        return Records(series, arrays, self.summed)

    def record(self, now: RunningEconomy) -> None:
        step, usual, state = now.number, now.undisrupted, vars(now.state)
        for rule in now.rules:
            for loss in rule.losses:
                lost = _lost(loss, now) - (_lost(loss, usual) if usual else 0.0)
                self.series[loss.name][step] += lost
                self.series["total_loss"][step] += lost
            for measure in rule.measures:
                self.series[measure.name][step] = _read(measure, now)
        for name, steps in self.arrays.items():
            steps[step] = state[name]


def _read(measure: Measure, now: Step) -> float:
    return measure.read(now) - (measure.read(now.undisrupted) if measure.net and now.undisrupted else 0.0)


def add_to_totals(now: RunningEconomy) -> None:
    state = vars(now.state)
    for array in now.arrays:
        if array.totalled:
            state[f"total.{array.name}"] += state[array.name] - now.economy.derived(array.at_baseline)


@dataclass(frozen=True)
class Totals:
    """By agent, need and product of the whole economy: sums over the steps after the baseline."""

    economy: EconomyArrays
    steps: int
    last: State
    undisrupted: State | None
    losses: tuple[Loss, ...]

    @classmethod
    def of(cls, now: RunningEconomy) -> "Totals":
        few = [array for array in now.arrays if array.per in (Per.FIRM, Per.SELLER, Per.FINAL_NEED, Per.PRODUCT)]
        ours, usual = (
            one.state_in(one.economy.whole, 0, few) if isinstance(one, RunningEconomy) else None
            for one in (now, now.undisrupted)
        )
        assert ours
        return cls(now.economy.whole, now.number, ours, usual, tuple(loss for r in now.rules for loss in r.losses))

    def above_baseline(self, name: str) -> Floats:
        total: Floats = vars(self.last)[f"total.{name}"]
        return total

    def net(self, name: str) -> Floats:
        """Above the same run without disruptions."""
        return self.above_baseline(name) - (vars(self.undisrupted)[f"total.{name}"] if self.undisrupted else 0.0)

    def by_row(self) -> Iterator[tuple[Loss, Floats]]:
        """Each loss for every final need, or for every firm if firms bear it."""
        for loss in self.losses:
            rows, net = loss.rows(self.economy), self.net(loss.array)
            values = np.zeros(len(net))
            values[rows] = net[rows] * _worth(loss, self.economy)
            yield loss, values
