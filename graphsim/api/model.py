"""The model that users hold."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import geopandas as gpd
import pandas as pd

from graphsim.analysis.depends import Choice, dependence
from graphsim.analysis.results import counts
from graphsim.analysis.studies.batch import Parallelism
from graphsim.api import studies
from graphsim.api.criticality import as_sweep, rank_and_save
from graphsim.api.result import Result
from graphsim.api.routes import Closure, Point, RouteFinder
from graphsim.api.scenarios import ScenarioLike, as_scenario
from graphsim.api.simulation import Simulation
from graphsim.api.stores import StoreHandle
from graphsim.api.study_results import ComparisonResult, EnsembleResult, HazardResult
from graphsim.api.suppliers import SupplierNetwork
from graphsim.export.graph_files import export_graph
from graphsim.findings import Finding
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.routing.query import Route
from graphsim.store.changes import write_store
from graphsim.store.query import Question


class Model:
    """A transport network and the economy on it, from `graphsim.load`. Runs never change it."""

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

        `close` takes edge ids, or values by column as in a selector's `where`. `prefer` weighs `cost`, `time`,
        `reliability` and `distance`. `alternatives` adds that many shortest paths to the candidates. `usd_per_ton` is
        the goods' value, which prices time and risk.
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
        save_as: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Result:
        """Run a scenario to its end. `save_as` keeps it in the model's store; the other options are `Simulation`'s."""
        keep = self._store.keeper(save_as, "run")
        result = Simulation(self, scenario, out=out, detail=detail, resume=resume).run(progress=progress)
        keep(result._history)
        return result

    def criticality(
        self,
        scenario: ScenarioLike = None,
        *,
        of: str = "sections",
        duration: int | Iterable[int] = 1,
        where: Mapping[str, object] | None = None,
        within: str | PathLike[str] | Mapping[str, object] | None = None,
        near: Mapping[str, float] | None = None,
        by: str | None = None,
        rank_by: str | None = None,
        out: str | PathLike[str] | None = None,
        save_as: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> gpd.GeoDataFrame:
        """Rank `sections`, `edges`, `nodes` or `firms` by the loss when each fails alone, for durations in steps.

        `where`, `within` and `near` select as in a disruption, and `by` fails together all that share a column's
        value. With `out` the files are written there, and the same call resumes an interrupted sweep.
        `save_as` keeps the ranking in the model's store, under that name.
        """
        options = {"where": where or {}, "within": within, "near": near, "by": by, "rank_by": rank_by}
        sweep = as_sweep({"of": of, "duration": duration, **options})
        folder, keep = None if out is None else Path(out), self._store.keeper(save_as, "ranking")
        ranking = rank_and_save(self._built, as_scenario(scenario), sweep, folder, jobs, scheduler, progress)
        keep(ranking)
        return ranking.table

    def save(self, path: str | PathLike[str], *, discard_results: bool = False) -> Path:
        """Write a store, which `graphsim.load` opens without the source files. Results of this model there stay."""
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
        """The rows of one Cypher statement that only reads. Each `$name` in it takes the parameter of that name.

        Parameters can also come as a dict, which is the way to give one called `timeout` or `memory_mb`.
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
        """Who depends on an edge, node, firm or place, tier by tier; with `upstream`, its suppliers and their roads.

        Give one of the four: an id, a list of ids, or values by column as in a selector's `where`.
        """
        return dependence(self._built, {"edge": edge, "node": node, "firm": firm, "place": place}, tiers, upstream)

    def export(self, folder: str | PathLike[str], *, format: str = "graphml") -> list[Path]:
        """Write the two graphs as `graphml`, or the whole graph database as CSV files for `neo4j`."""
        return export_graph(self._built, self._store.results(), format, Path(folder))

    def hazard(
        self,
        hazard: studies.HazardLike,
        scenario: ScenarioLike = None,
        *,
        draws: int | None = None,
        exposure_only: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> HazardResult:
        """What hazard maps expose, the loss of each event, and the expected annual loss.

        `hazard` is a hazard file, its keys, or one map. Losses are means over `draws` of the suppliers, by default 1.
        """
        peril, parallelism = studies.as_hazard(hazard), Parallelism(jobs, scheduler, progress)
        return studies.assess_hazard(self._built, peril, as_scenario(scenario), exposure_only, draws, parallelism)

    def compare(
        self,
        interventions: studies.InterventionsLike,
        scenario: ScenarioLike = None,
        *,
        hazard: studies.HazardLike | None = None,
        draws: int | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> ComparisonResult:
        """The loss of a scenario, or the expected annual loss of a `hazard`, that each intervention avoids.

        `interventions` is a file of them, its keys, or a list. All are run on the same `draws`, by default 5.
        """
        comparison, parallelism = studies.as_comparison(interventions), Parallelism(jobs, scheduler, progress)
        peril = None if hazard is None else studies.as_hazard(hazard)
        return studies.compare_interventions(self._built, comparison, as_scenario(scenario), peril, draws, parallelism)

    def ensemble(
        self,
        scenario: ScenarioLike = None,
        *,
        draws: int | None = None,
        shocks: int = 1,
        vary: Mapping[str, Iterable[object]] | None = None,
        sweep: str | Mapping[str, object] | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> EnsembleResult:
        """A scenario over `draws` of the suppliers (10 by default), each with `shocks` draws of its random disruptions.

        `vary` gives a list of values for each dotted key of a grid. With `sweep`, every run is a ranking: give `edges`,
        `nodes` or `firms`, or the options of `criticality` as keys.
        """
        plan, parallelism = studies.as_ensemble(draws, shocks, vary), Parallelism(jobs, scheduler, progress)
        return studies.run_ensemble(
            self._built, as_scenario(scenario), plan, None if sweep is None else as_sweep(sweep), parallelism
        )
