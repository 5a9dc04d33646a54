"""The course of a run over time, as the report and the figures both show it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from graphsim.analysis import results
from graphsim.arrays import Flags, Floats, ratio
from graphsim.engine.engine import Engine
from graphsim.engine.history import History
from graphsim.engine.measures import LOSS_LABELS
from graphsim.export.words import TONS, Measure, measure_of, money

_FADED = 0.01


@dataclass(frozen=True)
class Panel:
    """One chart's values, from step 0."""

    title: str
    unit: str
    series: Mapping[str, Floats]
    stacked: bool = False

    @property
    def values(self) -> Floats:
        return np.array(list(self.series.values()))

    @property
    def tops(self) -> Floats:
        """Where each series ends. What is below zero is stacked downwards, so that it hides nothing."""
        values = self.values
        stacks = np.where(values < 0, np.minimum(values, 0).cumsum(axis=0), np.maximum(values, 0).cumsum(axis=0))
        return stacks if self.stacked else values


def spells(acting: Flags) -> list[tuple[int, int]]:
    """The first and last step of each unbroken stretch."""
    turns = np.flatnonzero(np.diff(acting, prepend=False, append=False)).reshape(-1, 2)
    return [(first, after - 1) for first, after in turns.tolist()]


def last_notable(values: Floats) -> int:
    """The last step at which a series is above a hundredth of its peak; 0 if it never moves."""
    size = np.abs(values)
    return int(np.flatnonzero(size > max(_FADED * size.max(), 1e-12)).max(initial=0))


class Timeseries:
    def __init__(self, history: History, replayed: Engine) -> None:
        """`replayed` is the run's engine at any step, which knows when its disruptions act."""
        suppliers, count = history.setup.built.suppliers, history.steps + 1
        self.step_name = history.setup.scenario.step
        self._series = results.timeseries(history)
        self.disruptions = list(replayed.schedule.entries)
        self.money = money(suppliers.money_unit)
        self.loss_column = suppliers.yardstick.headline
        self.lost = measure_of(self.loss_column, suppliers.money_unit)
        self.losses: Floats = self._series[self.loss_column].to_numpy()
        acting = sum((entry.timing.level[:count] for entry in self.disruptions), np.zeros(count)) > 0
        signs = self._series[[self.loss_column, "extra_freight", "production_loss"]].assign(acting=acting * 1.0)
        self.horizon = min(history.steps, max(map(last_notable, signs.to_numpy().T)) + 1)
        """The step after which there is little more to see."""
        if not acting.any() and history.setup.scenario.time_weights:
            self.horizon = history.steps
        self.disrupted = spells(acting)

    def panels(self) -> list[Panel]:
        shown = self._series.iloc[: self.horizon + 1]

        def amounts(title: str, measure: Measure, labels: Mapping[str, str]) -> Panel:
            factor, unit = measure.scale(shown[list(labels)].sum(axis=1).abs().max())
            series = {label: shown[name].to_numpy() * factor for name, label in labels.items()}
            return Panel(title, f"{unit} a {self.step_name}", series, stacked=True)

        if self.loss_column == "undelivered_tons":
            return [
                amounts("Goods not delivered", TONS, {"undelivered_tons": "Not delivered"}),
                amounts("Extra freight", self.money, {"extra_freight": "Extra freight"}),
            ]
        lost = shown["production_loss"].to_numpy()
        production = {"All firms": -100 * ratio(lost, shown["production"].to_numpy() + lost, 0.0)}
        prices = {"All products": "price_index", "Scarcest product": "highest_price"}
        rises = {label: 100 * (shown[name].to_numpy() - 1) for label, name in prices.items()}
        return [
            amounts("Loss", self.money, LOSS_LABELS),
            Panel("Production", "% against normal", production),
            Panel("Scarcity prices", "% against normal", rises),
        ]
