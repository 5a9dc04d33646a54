"""What a run returns."""

from collections.abc import Iterable, Mapping, Sequence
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
from graphsim.export.report.anonymous import anonymous_files
from graphsim.export.report.notebook import NotebookMap, run_map
from graphsim.export.run_files import run_inputs, write_run
from graphsim.findings import Finding, portable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Result:
    """The outcome of one run. Money is in the model's unit.

    Attributes
    ----------
    summary : dict
        The totals.
    timeseries, markets : DataFrame
        By step, and by step and product.
    firms, countries, sectors : DataFrame
        Totals over the run.
    losses : GeoDataFrame
        Losses by place.
    facilities : DataFrame or None
        When each facility ran short and failed.
    findings : tuple of Finding
        The warnings and repairs of the inputs and of the run.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> railways = gs.EdgeDisruption(where={"mode": "rail"}, duration=1)
    >>> result = model.run(gs.Scenario(steps=2, disruptions=[railways]))
    >>> result.timeseries["step"].tolist()
    [0, 1, 2]
    """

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
        """Tons and value on every edge in a step.

        Parameters
        ----------
        step
            By default the first disrupted one. The run is played again up to it.
        product
            Only these products or sectors.
        cargo
            Only these classes of cargo.

        Returns
        -------
        GeoDataFrame
            With the columns of `flows.geojson`.

        Examples
        --------
        >>> flows = result.flows(1)
        >>> set(flows["status"][flows["mode"] == "rail"])
        {'closed'}
        """
        step = self._history.first_disrupted_step or 0 if step is None else step
        return results.flows(self._history.engine_at(step), product, cargo)

    def explain(self) -> dict[str, Any]:
        """The causal chains behind the loss. The run is played again to find them.

        Returns
        -------
        dict
            As in `explanation.json`.

        Examples
        --------
        >>> round(sum(chain["share"] for chain in result.explain()["chains"]), 6)
        1.0
        """
        return explain(self._history)

    def explore(self) -> NotebookMap:
        """The report's map of flows and losses, for a notebook. The run is played again to draw it.

        Returns
        -------
        NotebookMap
            A notebook shows it. Its `html` is a whole page.

        Examples
        --------
        >>> result.explore().title
        'Where freight goes, and who loses'
        """
        return run_map(self._history)

    def plot(self) -> "Figure":
        """Loss, production and prices over time.

        Returns
        -------
        matplotlib.figure.Figure
            It is made without pyplot.

        Examples
        --------
        >>> result.plot().axes[0].get_title("left")
        'Loss'
        """
        from graphsim.export.figures import plot_timeseries

        return plot_timeseries(self._history)

    def plot_tiers(self, *, ours: Mapping[str, object] | None = None, anonymous: bool = False) -> "Figure":
        """Draw how the shortage travels through the tiers of suppliers. The run is played again to find that.

        Parameters
        ----------
        ours
            The firms of tier 0, such as `{"owner": "us"}`; by default those that sell mostly to final buyers.
        anonymous
            Name no firm.

        Returns
        -------
        matplotlib.figure.Figure
            It is made without pyplot.

        Examples
        --------
        >>> result.plot_tiers().axes[0].get_title("left")
        'How the shortage travels'
        """
        from graphsim.export.figure_tiers import plot_wave

        return plot_wave(self._history, ours, anonymous)

    def plot_flows(
        self,
        step: int | None = None,
        *,
        product: str | Iterable[str] | None = None,
        cargo: str | Iterable[str] | None = None,
        bounds: Sequence[float] | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """A map of `flows`, and of the whole run's losses by place.

        Parameters
        ----------
        step, product, cargo
            As for `flows`.
        bounds
            West, south, east and north, in degrees.
        ax
            The axes to draw in, in place of a new figure.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the map.

        Examples
        --------
        >>> result.plot_flows(bounds=(-100, 25, -86, 34)).axes[0].get_title("left")
        'Freight in week 1'
        """
        from graphsim.export.figure_maps import plot_flows

        return plot_flows(self._history, step, product, cargo, bounds, ax)

    def save(self, folder: str | PathLike[str], *, anonymous: bool = False) -> Path:
        """Write the files of `graphsim run`, whole or not at all.

        Parameters
        ----------
        folder
            It is made if need be. Only an earlier run is replaced there.
        anonymous
            Write a report that names no firm. The other files still do.

        Returns
        -------
        Path
            The folder.

        Examples
        --------
        >>> (result.save("railways") / "report.html").exists()
        True
        """
        anonymous_files(self._history.setup.built, anonymous)
        with Destination(folder, "run", run_inputs(self._history.setup)).writing() as staging:
            write_run(self._history, staging, anonymous)
        return Path(folder)
