"""What a script can see of a run between two steps."""

import datetime
from collections.abc import Callable

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.analysis import results
from graphsim.engine import tables
from graphsim.engine.engine import Engine
from graphsim.engine.history import history_of


class State:
    """A window on the latest step. Each table is a copy, made when it is asked for; money is per step.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> state = gs.Simulation(model).step()
    >>> state.step, len(state.households)
    (1, 6)
    """

    def __init__(self, engine: Callable[[], Engine]) -> None:
        self._engine = engine

    def __repr__(self) -> str:
        return f"<State at step {self.step}: total loss so far {self.total_loss:,.6g}>"

    def _with_shipments(self) -> Engine:
        """A checkpoint does not hold the shipments of its own step."""
        engine = self._engine()
        return engine if engine.now.shipments else history_of(engine).engine_at(engine.step)

    @property
    def step(self) -> int:
        return self._engine().step

    @property
    def date(self) -> datetime.date | None:
        """The first day of this step, if the scenario has dates."""
        calendar = self._engine().scenario.calendar()
        return calendar.day_at(self.step) if calendar else None

    @property
    def settled(self) -> bool:
        return self._engine().settled

    @property
    def total_loss(self) -> float:
        """Over all steps so far."""
        return float(self._engine().series("total_loss").sum())

    @property
    def totals(self) -> dict[str, float]:
        """This step's row of the time series."""
        return {name: float(values[self.step]) for name, values in self._engine().records.series.items()}

    @property
    def disruptions(self) -> dict[str, float]:
        """The disruptions that act in this step, by name, with the share of their damage that holds."""
        levels = {entry.name: float(entry.timing.level[self.step]) for entry in self._engine().schedule.entries}
        return {name: level for name, level in levels.items() if level > 0}

    @property
    def firms(self) -> pd.DataFrame:
        return tables.firms(self._engine())

    @property
    def stocks(self) -> pd.DataFrame:
        """A row per firm and input."""
        return tables.stocks(self._engine())

    @property
    def households(self) -> pd.DataFrame:
        return tables.households(self._engine())

    @property
    def countries(self) -> pd.DataFrame:
        return tables.countries(self._engine())

    @property
    def markets(self) -> pd.DataFrame:
        engine, steps = self._engine(), np.array([self.step])
        return tables.markets(engine.built.suppliers.products, steps, engine.records.arrays)

    @property
    def shipments(self) -> pd.DataFrame:
        return tables.shipments(self._with_shipments())

    @property
    def flows(self) -> gpd.GeoDataFrame:
        return results.flows(self._with_shipments())

    @property
    def facilities(self) -> pd.DataFrame | None:
        facilities = self._engine().facilities
        return facilities.table() if facilities else None
