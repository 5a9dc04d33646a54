"""The model that users hold."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import pandas as pd

from graphsim.analysis.depends import Choice, dependence
from graphsim.analysis.results import counts
from graphsim.analysis.studies.batch import Parallelism
from graphsim.analysis.tiers import Tiers
from graphsim.api import calibration, decisions, studies
from graphsim.api.criticality import as_sweep, rank_and_save
from graphsim.api.ranking_table import RankingTable
from graphsim.api.result import Result
from graphsim.api.resuming import resumed
from graphsim.api.routes import Closure, Point, RouteFinder
from graphsim.api.scenarios import ScenarioLike, as_scenario
from graphsim.api.simulation import Simulation
from graphsim.api.stores import StoreHandle
from graphsim.api.study_results import ComparisonResult, EnsembleResult, HazardResult, ProtectionResult
from graphsim.api.suppliers import SupplierNetwork
from graphsim.export.graph_files import export_graph
from graphsim.findings import Finding
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.routing.query import Route
from graphsim.settings.worst import WorstSearch
from graphsim.store.changes import write_store
from graphsim.store.query import Question

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Model:
    """A transport network and the economy on it, from `graphsim.load`. Runs never change it.

    Attributes
    ----------
    transport : TransportNetwork
        The nodes and edges.
    suppliers : SupplierNetwork
        The firms, households and countries, and who sells what to whom.
    findings : tuple of Finding
        The warnings about its inputs, and the repairs made to them.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> len(model.suppliers.households)
    6
    >>> slump = gs.Scenario(steps=2, disruptions=[gs.FirmDisruption(capacity=0.5, duration=1)])
    """

    def __init__(self, built: BuiltModel, store: StoreHandle | None = None) -> None:
        self._built = built
        self._store = store or StoreHandle()

    def __repr__(self) -> str:
        return f"<Model: {', '.join(f'{count:,} {name}' for name, count in counts(self._built).items())}>"

    @cached_property
    def transport(self) -> TransportNetwork:
        """Editing its tables or its graph changes no run."""
        network = self._built.transport
        tables = {name: getattr(network, name).copy(deep=False) for name in ("edges", "nodes", "repairs")}
        return replace(network, **tables, findings=self.findings)

    @cached_property
    def suppliers(self) -> SupplierNetwork:
        """Editing its tables or its graph changes no run."""
        return SupplierNetwork(self._built.suppliers)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The warnings about its inputs, and the repairs made to them."""
        return self._built.findings

    def route(
        self,
        origin: Point,
        destination: Point,
        *,
        close: Closure | Iterable[Closure] = (),
        prefer: Mapping[str, float] | None = None,
        cargo: str = "container",
        alternatives: int = 0,
        usd_per_ton: float | None = None,
    ) -> Route:
        """The best route between two points, each a longitude and a latitude.

        Parameters
        ----------
        origin, destination
            Each joins the network near where it is.
        close
            Edge ids, or values by column as in a selector's `where`.
        prefer
            The weights of `cost`, `time` and `reliability`.
        cargo
            The class of cargo, which may rule out some modes.
        alternatives
            How many shortest paths to add to the candidates.
        usd_per_ton
            The value of the goods, which sets what their time on the way costs.

        Returns
        -------
        Route
            The best way, with its rivals in `candidates`.

        Examples
        --------
        >>> model.route((-87.6, 41.9), (-95.4, 29.8), close={"mode": "rail"}).km > 1500
        True
        """
        finder = RouteFinder(self._built.transport, self._built.settings.routing, self._built.router)
        return finder.find([origin, destination], close, prefer, cargo, alternatives, usd_per_ton)

    def run(
        self,
        scenario: ScenarioLike = None,
        *,
        out: str | PathLike[str] | None = None,
        detail: bool = False,
        resume: bool = False,
        anonymous: bool = False,
        save_as: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Result:
        """Run a scenario to its end.

        Parameters
        ----------
        scenario
            A `Scenario`, its keys or its file. Without one, nothing is disrupted.
        out
            A folder for the files of `graphsim run`, and for checkpoints.
        detail
            Also write Parquet tables of every step to `out`.
        resume
            Go on from the last checkpoint in `out`.
        anonymous
            Write a report that names no firm. The other files in `out` still do.
        save_as
            Keep the result under this name in the store that the model was loaded from.
        progress
            It is called with the step reached and the most that there can be.

        Returns
        -------
        Result
            The losses, by step, place, sector and firm.

        Examples
        --------
        >>> model.run(slump).summary["total_loss"] > 0
        True
        """
        keep = self._store.keeper(save_as, "run")
        result = Simulation(self, scenario, out=out, detail=detail, resume=resume, anonymous=anonymous).run(
            progress=progress
        )
        keep(result._history)
        return result

    def criticality(
        self,
        scenario: ScenarioLike = None,
        *,
        of: str = "sections",
        duration: int | str | Iterable[int] = 1,
        where: Mapping[str, object] | None = None,
        within: str | PathLike[str] | Mapping[str, object] | None = None,
        near: Mapping[str, float] | None = None,
        by: str | None = None,
        rank_by: str | None = None,
        loss_to: Mapping[str, object] | None = None,
        out: str | PathLike[str] | None = None,
        anonymous: bool = False,
        save_as: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> gpd.GeoDataFrame:
        """Rank `sections`, `edges`, `gateways`, `nodes` or `firms` by the loss when each fails alone.

        Parameters
        ----------
        scenario
            A `Scenario`, its keys or its file. Its disruptions are left out.
        of
            What fails.
        duration
            For how many steps. With several, each gets a ranking. With `recovery`, each firm fails for its own
            `recovery_days`.
        where, within, near
            Rank only what these select, as in a disruption.
        by
            Fail together all that share a value in this column.
        rank_by
            The figure to sort by: `total_loss` by default, or `undelivered_tons` if goods have no value.
            `production_loss` counts the output lost at all firms, as an index of systemic risk.
        loss_to
            Rank by the production lost at the firms that have these values, such as `{"owner": "us"}`.
        out
            A folder for the files of `graphsim criticality`. The same call resumes a ranking that was interrupted
            there.
        anonymous
            Write a report that names no firm. The other files in `out` still do.
        save_as
            Keep the ranking under this name in the store that the model was loaded from.
        jobs
            How many cores to use; all by default.
        scheduler
            The address of a dask.distributed cluster to run on.
        progress
            It is called with the work done and the work in all.

        Returns
        -------
        GeoDataFrame
            A row for each element and duration, the costliest first. A notebook shows it on a map, and its
            `explore()` does so for any selection of the rows.

        Examples
        --------
        >>> model.criticality(of="gateways", where={"name": "Port of Houston"}, jobs=1)["rank"].tolist()
        [1]
        """
        options = {"where": where or {}, "within": within, "near": near, "by": by, "rank_by": rank_by}
        sweep = as_sweep({"of": of, "duration": duration, "loss_to": loss_to, **options})
        folder, keep = None if out is None else Path(out), self._store.keeper(save_as, "ranking")
        ranking = rank_and_save(self._built, as_scenario(scenario), sweep, folder, jobs, scheduler, progress, anonymous)
        keep(ranking)
        return RankingTable.of(ranking)

    def worst(
        self,
        scenario: ScenarioLike = None,
        *,
        size: int = 2,
        of: str = "sections",
        duration: int | str = 1,
        where: Mapping[str, object] | None = None,
        within: str | PathLike[str] | Mapping[str, object] | None = None,
        near: Mapping[str, float] | None = None,
        by: str | None = None,
        rank_by: str | None = None,
        top: int = 10,
        effort: float = 1.0,
        exhaustive: bool = False,
        out: str | PathLike[str] | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> gpd.GeoDataFrame:
        """The pairs, or larger sets, whose joint failure costs most.

        Parameters
        ----------
        scenario, of, where, within, near, by, jobs, scheduler, progress
            As for `Model.criticality`.
        size
            How many fail together.
        duration
            For how many steps, or `recovery` for each firm's own time.
        rank_by
            As for `Model.criticality`, or `excess` for the sets that exceed the sum of their parts most.
        top
            How many sets to list.
        effort
            A factor on the number of sets that the search tries.
        exhaustive
            Try every set, however long that takes.
        out
            A folder for the files of `graphsim worst`. The same call resumes a search that was interrupted there.

        Returns
        -------
        GeoDataFrame
            A row for each set, dearest first, with its `total_loss`, the `sum_of_parts` and the `excess` over that.
            `proved` is false where these are the best that a search found.

        Examples
        --------
        >>> ports = {"name": ["Port of Houston", "Port of Los Angeles", "Port of New Orleans"]}
        >>> model.worst(of="gateways", where=ports, top=1, jobs=1)["proved"].tolist()
        [True]
        """
        options = {"where": where or {}, "within": within, "near": near, "by": by, "rank_by": rank_by}
        sweep = as_sweep({"of": of, "duration": duration, **options})
        search = WorstSearch.parse({"size": size, "top": top, "effort": effort, "exhaustive": exhaustive})
        study = partial(decisions.find_worst, self._built, as_scenario(scenario), sweep, search)
        return resumed("worst", out, Parallelism(jobs, scheduler, progress), study).worst

    def tiers(self, ours: Mapping[str, object] | None = None) -> pd.DataFrame:
        """Each firm's tier, and how many of our direct suppliers depend on it.

        Parameters
        ----------
        ours
            The firms of tier 0, such as `{"owner": "us"}`; by default those that sell mostly to final buyers.

        Returns
        -------
        DataFrame
            `id`, `name`, `tier`, `direct_suppliers`, their `purchases_share`, and `output`. The most shared come first.

        Examples
        --------
        >>> int(model.tiers()["tier"].min())
        0
        """
        return Tiers(self._built.suppliers, ours).table()

    def plot_tiers(
        self, ranking: pd.DataFrame | None = None, *, ours: Mapping[str, object] | None = None, anonymous: bool = False
    ) -> "Figure":
        """Draw the chain by tier, and the suppliers that several of our direct ones share.

        Parameters
        ----------
        ranking
            A ranking of firms, to colour them by `days_to_survive`.
        ours
            The firms of tier 0, as in `tiers`.
        anonymous
            Name no firm.

        Returns
        -------
        matplotlib.figure.Figure
            It is made without pyplot.

        Examples
        --------
        >>> model.plot_tiers().axes[0].get_title("left")
        'The chain by tier'
        """
        from graphsim.export.figure_tiers import plot_chain

        return plot_chain(self._built.suppliers, ranking, ours, anonymous)

    def save(self, path: str | PathLike[str], *, discard_results: bool = False) -> Path:
        """Write a store, which `graphsim.load` opens without the source files.

        Parameters
        ----------
        path
            A new or empty folder, or an earlier store. The results of this model that are saved there stay.
        discard_results
            Give up the results that are saved there, as is needed if they are of another model.

        Returns
        -------
        Path
            The store.

        Examples
        --------
        >>> len(gs.load(model.save("store")).suppliers.households)
        6
        """
        write_store(self._built, Path(path), discard_results=discard_results)
        return Path(path)

    def query(
        self,
        cypher: str,
        values: Mapping[str, object] | None = None,
        /,
        *,
        timeout: float = 60,
        memory_mb: float = 2048,
        **parameters: object,
    ) -> pd.DataFrame:
        """The rows of one Cypher statement that only reads.

        Parameters
        ----------
        cypher
            Each `$name` in it takes the parameter of that name.
        values
            Parameters as a dict, which is the way to give one called `timeout` or `memory_mb`.
        timeout, memory_mb
            The query is stopped at so many seconds, or so many megabytes.
        **parameters
            Text, numbers, flags, or lists or dicts of them.

        Returns
        -------
        DataFrame
            In any order, unless the statement says `ORDER BY`.

        Examples
        --------
        >>> model.query("MATCH (f:Firm {sector: $s}) RETURN DISTINCT f.sector AS s", s="324")["s"].tolist()
        ['324']
        """
        return self._store.query(self._built, Question.of(cypher, {**(values or {}), **parameters}, timeout, memory_mb))

    def depends(
        self,
        *,
        edge: Choice | None = None,
        node: Choice | None = None,
        firm: Choice | None = None,
        place: Choice | None = None,
        tiers: int = 3,
        upstream: bool = False,
    ) -> gpd.GeoDataFrame:
        """Who depends on an edge, node, firm or place at baseline, tier by tier.

        Parameters
        ----------
        edge, node, firm, place
            Give one of the four: an id, a list of ids, or values by column as in a selector's `where`.
        tiers
            How many steps to follow the supply chain.
        upstream
            List its suppliers and the roads that their goods take, in place of its buyers.

        Returns
        -------
        GeoDataFrame
            Each agent or edge once, at the first tier that reaches it.

        Examples
        --------
        >>> buyers = model.depends(firm={"sector": "324"}, tiers=1)
        >>> set(buyers["tier"])
        {1}
        """
        return dependence(self._built, {"edge": edge, "node": node, "firm": firm, "place": place}, tiers, upstream)

    def export(self, folder: str | PathLike[str], *, format: str = "graphml") -> list[Path]:
        """Write the graphs in another program's format.

        Parameters
        ----------
        folder
            It is made if need be.
        format
            `graphml` for the two graphs, or `neo4j` for the whole graph database as CSV files.

        Returns
        -------
        list of Path
            The files.

        Examples
        --------
        >>> [path.name for path in model.export("graphs")]
        ['suppliers.graphml', 'transport.graphml']
        """
        return export_graph(self._built, self._store.results(), format, Path(folder))

    def calibrate(
        self,
        observed: calibration.ObservedLike,
        scenario: ScenarioLike = None,
        *,
        fit: bool | Mapping[str, tuple[float, float]] | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> calibration.CalibrationResult | calibration.OutputCalibrationResult:
        """Hold the freight of a normal year, or the output under a scenario, against observations.

        Parameters
        ----------
        observed
            Without a scenario, a file of `counts`, `mode_shares`, `hauls` and `flows`, or its keys. With one, a table
            of output by period and sector, or the keys that say how to read it.
        scenario
            A `Scenario`, its keys or its file.
        fit
            With a scenario, the lowest and highest value of each dotted key to fit. Freight is fitted unless this is
            false.
        progress
            It is called with the work done and the work in all.

        Returns
        -------
        CalibrationResult or OutputCalibrationResult
            The scores, and the fitted settings as `overrides`. This model stays as it is.

        Examples
        --------
        >>> model.calibrate({"hauls": {"mining": 400}}, fit=False).hauls.columns.tolist()
        ['sector', 'observed', 'before', 'modelled', 'tons']
        """
        bounds = calibration.bounds_of(fit, with_scenario=scenario is not None)
        if scenario is None:
            return calibration.calibrate(self._built, calibration.as_observed(observed), fit in (None, True), progress)
        output = calibration.as_observed_output(observed)
        return calibration.calibrate_run(self._built, as_scenario(scenario), output, bounds, progress)

    def hazard(
        self,
        hazard: studies.HazardLike,
        scenario: ScenarioLike = None,
        *,
        draws: int | None = None,
        exposure_only: bool = False,
        out: str | PathLike[str] | None = None,
        assumptions: studies.AssumptionsLike = False,
        vary: studies.Grid | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> HazardResult:
        """What hazard maps expose, damage and cost: in each event, in an average year, and where.

        Parameters
        ----------
        hazard
            A hazard file, its keys, or one map.
        scenario
            A `Scenario`, its keys or its file. It sets the clock and the behaviour.
        draws
            Losses are means over so many draws of the suppliers; 1 by default.
        exposure_only
            List what is exposed and damaged, and simulate nothing.
        out
            A folder for the files of `graphsim hazard`. The same call resumes a study that was interrupted there.
        assumptions
            Repeat it on samples of the assumptions, 50 or `draws`: true, or the ranges that differ from the usual.
        vary
            Repeat it for each point of a grid: a list of values for each dotted key.
        jobs
            How many cores to use; all by default.
        scheduler
            The address of a dask.distributed cluster to run on.
        progress
            It is called with the work done and the work in all.

        Returns
        -------
        HazardResult
            The events, what each exposes, and the map of risk.

        Examples
        --------
        >>> flood = {"path": gs.demo_folder() / "flood.geojson", "column": "depth_m", "return_period": "return_period"}
        >>> model.hazard({"maps": flood}, exposure_only=True).edges.empty
        False
        """
        plan = studies.as_ensemble(draws, 1, vary, assumptions)
        peril, parallelism = studies.as_hazard(hazard), Parallelism(jobs, scheduler, progress)
        study = partial(studies.assess_hazard, self._built, peril, as_scenario(scenario), exposure_only, plan)
        return resumed("hazard", out, parallelism, study)

    def compare(
        self,
        interventions: studies.InterventionsLike,
        scenario: ScenarioLike = None,
        *,
        hazard: studies.HazardLike | None = None,
        draws: int | None = None,
        out: str | PathLike[str] | None = None,
        assumptions: studies.AssumptionsLike = False,
        vary: studies.Grid | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> ComparisonResult:
        """The loss of a scenario, or the expected annual loss of a `hazard`, that each intervention avoids.

        Parameters
        ----------
        interventions
            A file of them, its keys, or a list.
        scenario
            A `Scenario`, its keys or its file.
        hazard
            As for `Model.hazard`.
        draws
            All are run on the same draws of the suppliers; 5 by default.
        out
            A folder for the files of `graphsim compare`. The same call resumes a study that was interrupted there.
        assumptions
            Repeat it on samples of the assumptions, 50 or `draws`: true, or the ranges that differ from the usual.
        vary
            Repeat it for each point of a grid: a list of values for each dotted key.
        jobs
            How many cores to use; all by default.
        scheduler
            The address of a dask.distributed cluster to run on.
        progress
            It is called with the work done and the work in all.

        Returns
        -------
        ComparisonResult
            The loss with each intervention, and its benefit over its cost.

        Examples
        --------
        >>> stocks = {"name": "Stocks", "extra_stock_days": 14}
        >>> model.compare(stocks, slump, draws=1, jobs=1).interventions["intervention"].tolist()
        ['baseline', 'Stocks']
        """
        comparison, parallelism = studies.as_comparison(interventions), Parallelism(jobs, scheduler, progress)
        plan = studies.as_ensemble(draws, 1, vary, assumptions)
        peril = None if hazard is None else studies.as_hazard(hazard)
        study = partial(studies.compare_interventions, self._built, comparison, as_scenario(scenario), peril, plan)
        return resumed("compare", out, parallelism, study)

    def protect(
        self,
        hazard: studies.HazardLike,
        budget: float,
        scenario: ScenarioLike = None,
        *,
        candidates: decisions.CandidatesLike | None = None,
        cost_per_km: float | None = None,
        return_period: float | None = None,
        depth: float | None = None,
        effort: float | None = None,
        assumptions: studies.AssumptionsLike = False,
        draws: int | None = None,
        vary: studies.Grid | None = None,
        out: str | PathLike[str] | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> ProtectionResult:
        """The works that avoid most of a hazard's expected annual loss and damage, within a budget.

        Parameters
        ----------
        hazard, scenario, jobs, scheduler, progress
            As for `Model.hazard`.
        budget
            In the model's money.
        candidates
            A table of works, a file of works, its keys, or a list. By default every exposed section is one.
        cost_per_km
            For each wet km of a work that states no cost, in the model's money.
        return_period, depth
            The years of the rarest event, or the metres of water, that a work withstands if it states neither.
        effort
            A factor on the number of simulations of the search.
        assumptions, draws, vary
            Choose again on samples of the assumptions (20 or `draws`), on draws of the suppliers, or over a grid.
        out
            A folder for the files of `graphsim protect`. The same call resumes a search that was interrupted there.

        Returns
        -------
        ProtectionResult
            The chosen works, those that pay only together, and what other budgets would buy.

        Examples
        --------
        >>> flood = {"path": gs.demo_folder() / "flood.geojson", "column": "depth_m", "return_period": "return_period"}
        >>> roads = {"name": "All roads", "where": {"mode": "road"}, "cost": 40}
        >>> model.protect({"maps": flood, "duration_days": 7}, 50, candidates=[roads], jobs=1).summary["budget"]
        50.0
        """
        options = {"cost_per_km": cost_per_km, "return_period": return_period, "depth": depth, "effort": effort}
        protection = decisions.as_protection(candidates, {"budget": budget, **options})
        peril, plan = studies.as_hazard(hazard), studies.as_ensemble(draws, 1, vary, assumptions)
        study = partial(decisions.choose_works, self._built, peril, protection, as_scenario(scenario), plan)
        return resumed("protect", out, Parallelism(jobs, scheduler, progress), study)

    def ensemble(
        self,
        scenario: ScenarioLike = None,
        *,
        draws: int | None = None,
        shocks: int = 1,
        vary: studies.Grid | None = None,
        sweep: str | Mapping[str, object] | None = None,
        assumptions: studies.AssumptionsLike = False,
        out: str | PathLike[str] | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> EnsembleResult:
        """Repeat a scenario or a ranking over draws of the suppliers, random disruptions, settings and assumptions.

        Parameters
        ----------
        scenario
            A `Scenario`, its keys or its file.
        draws
            How many draws of the suppliers; 10 by default.
        shocks
            How many draws of the random disruptions, for each of those.
        vary
            A list of values for each dotted key of a grid.
        sweep
            Make every run a ranking: give what fails, or the options of `criticality` as keys.
        assumptions
            Repeat it on samples of the assumptions, 50 or `draws`: true, or the ranges that differ from the usual.
        out
            A folder for the files of `graphsim ensemble`. The same call resumes one that was interrupted there.
        jobs
            How many cores to use; all by default.
        scheduler
            The address of a dask.distributed cluster to run on.
        progress
            It is called with the work done and the work in all.

        Returns
        -------
        EnsembleResult
            Each run, and how they spread.

        Examples
        --------
        >>> len(model.ensemble(slump, draws=1, vary={"behaviour.stock_days": [7, 30]}, jobs=1).runs)
        2
        """
        plan = studies.as_ensemble(draws, shocks, vary, assumptions)
        ranked = None if sweep is None else as_sweep(sweep)
        study = partial(studies.run_ensemble, self._built, as_scenario(scenario), plan, ranked)
        return resumed("ensemble", out, Parallelism(jobs, scheduler, progress), study)
