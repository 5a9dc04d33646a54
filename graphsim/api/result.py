"""What a run returns."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from graphsim.analysis import results
from graphsim.analysis.explain.explainer import explain
from graphsim.engine.history import History
from graphsim.export.folder import Destination
from graphsim.export.run_files import run_inputs, write_run
from graphsim.findings import Finding, portable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Result:
    """The outcome of one run. Money is in the model's unit."""

    def __init__(self, history: History) -> None:
        self._history = history

    def __repr__(self) -> str:
        summary = self.summary
        ending = "settled" if summary["settled"] else "not settled"
        return (
            f"<Result: total loss {summary['total_loss']:,.6g} {summary['unit']} "
            f"over {summary['steps']} {summary['step']}s, {ending}>"
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The totals, as in `summary.json`."""
        return results.summary(self._history)

    @cached_property
    def timeseries(self) -> pd.DataFrame:
        """A row per step, from step 0."""
        return results.timeseries(self._history)

    @cached_property
    def markets(self) -> pd.DataFrame:
        """Demand, supply and price, by step and product."""
        return results.markets(self._history)

    @cached_property
    def firms(self) -> pd.DataFrame:
        """Totals by firm."""
        return results.firms(self._history)

    @cached_property
    def countries(self) -> pd.DataFrame:
        """Trade with each country, and its losses as a buyer."""
        return results.countries(self._history)

    @cached_property
    def sectors(self) -> pd.DataFrame:
        """Losses by sector."""
        return results.sectors(self._history)

    @cached_property
    def losses(self) -> gpd.GeoDataFrame:
        """Losses by place."""
        return results.places(self._history)

    @property
    def facilities(self) -> pd.DataFrame | None:
        """When each facility first ran short and failed; None if the scenario has none."""
        return self._history.facilities.table if self._history.facilities else None

    @property
    def facility_records(self) -> dict[str, Any] | None:
        """What `records.json` holds, for `graphsim.facilities.plot_agent`."""
        return self._history.facilities.records if self._history.facilities else None

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The warnings and repairs of the inputs and of the run."""
        built = self._history.setup.built
        return portable((*built.findings, *self._history.findings), built.folder)

    def flows(
        self,
        step: int | None = None,
        *,
        product: str | Iterable[str] | None = None,
        cargo: str | Iterable[str] | None = None,
    ) -> gpd.GeoDataFrame:
        """Tons and value on every edge in a step, by default the first disrupted one.

        `product` takes products or sectors, and `cargo` classes of cargo. The run is played again up to that step.
        """
        step = self._history.first_disrupted_step or 0 if step is None else step
        return results.flows(self._history.engine_at(step), product, cargo)

    def explain(self) -> dict[str, Any]:
        """The causal chains behind the loss, as in `explanation.json`. The run is played again to find them."""
        return explain(self._history)

    def plot(self) -> "Figure":
        """Loss, production and prices over time, as a matplotlib figure."""
        from graphsim.export.figures import plot_timeseries

        return plot_timeseries(self._history)

    def plot_flows(
        self,
        step: int | None = None,
        *,
        product: str | Iterable[str] | None = None,
        cargo: str | Iterable[str] | None = None,
        bounds: Sequence[float] | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """A map of `flows`, and of the losses by place. `bounds` are west, south, east and north."""
        from graphsim.export.figure_maps import plot_flows

        return plot_flows(self._history, step, product, cargo, bounds, ax)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the files of `graphsim run`, whole or not at all."""
        with Destination(folder, "run", run_inputs(self._history.setup)).writing() as staging:
            write_run(self._history, staging)
        return Path(folder)
