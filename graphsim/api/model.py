"""The model that users hold."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path

import geopandas as gpd

from graphsim.analysis.results import counts
from graphsim.api.criticality import rank_and_save
from graphsim.api.result import Result
from graphsim.api.routes import Closure, Point, RouteFinder
from graphsim.api.scenarios import ScenarioLike, as_scenario
from graphsim.api.simulation import Simulation
from graphsim.findings import Finding
from graphsim.model.built import BuiltModel
from graphsim.network.suppliers import SupplierNetwork
from graphsim.network.transport import TransportNetwork
from graphsim.routing.query import Route
from graphsim.settings.sweep import Sweep


class Model:
    """A transport network and the economy on it, from `graphsim.load`. Runs never change it."""

    def __init__(self, built: BuiltModel) -> None:
        self._built = built

    def __repr__(self) -> str:
        return f"<Model: {', '.join(f'{count:,} {name}' for name, count in counts(self._built).items())}>"

    @property
    def transport(self) -> TransportNetwork:
        return self._built.transport

    @property
    def suppliers(self) -> SupplierNetwork:
        return self._built.suppliers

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
    ) -> Route:
        """The best route between two points, each a longitude and a latitude.

        `close` takes edge ids, or values by column as in a selector's `where`. `prefer` weighs `cost`, `time` and
        `reliability`. `alternatives` adds that many shortest paths to the candidates.
        """
        finder = RouteFinder(self.transport, self._built.settings.routing, self._built.router)
        return finder.find([origin, destination], close, prefer, cargo, alternatives)

    def run(
        self,
        scenario: ScenarioLike = None,
        *,
        out: str | PathLike[str] | None = None,
        detail: bool = False,
        resume: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Result:
        """Run a scenario to its end. The options are those of `Simulation`."""
        return Simulation(self, scenario, out=out, detail=detail, resume=resume).run(progress=progress)

    def criticality(
        self,
        scenario: ScenarioLike = None,
        *,
        of: str = "edges",
        duration: int | Iterable[int] = 1,
        where: Mapping[str, object] | None = None,
        within: str | PathLike[str] | Mapping[str, object] | None = None,
        near: Mapping[str, float] | None = None,
        by: str | None = None,
        rank_by: str | None = None,
        out: str | PathLike[str] | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> gpd.GeoDataFrame:
        """Rank `edges`, `nodes` or `firms` by the loss when each fails alone, for one or several durations in steps.

        `where`, `within` and `near` select as in a disruption, and `by` fails together all that share a column's
        value. With `out` the files are written there, and the same call resumes an interrupted sweep.
        """
        durations = list(duration) if isinstance(duration, Iterable) else [duration]
        selection = {"where": where or {}, "within": within, "near": near}
        sweep = Sweep.parse({"of": of, "durations": durations, "by": by, "rank_by": rank_by, **selection})
        folder = None if out is None else Path(out)
        return rank_and_save(self._built, as_scenario(scenario), sweep, folder, jobs, scheduler, progress).table
