"""What the workers of a sweep hold, and the tasks that they do."""

import threading
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphsim.analysis.sweep.screening import OutageDetours, Screen, closed_edges, lane_batches
from graphsim.arrays import Floats, Ints
from graphsim.evaluate.evaluator import FIGURES as RUN_FIGURES
from graphsim.evaluate.evaluator import Case, Cost, Evaluator, Strike
from graphsim.evaluate.lost_production import CountedFirms
from graphsim.evaluate.survival import Survival
from graphsim.routing.capacity import traffic
from graphsim.routing.crowding import Crowding
from graphsim.routing.detours import Groups
from graphsim.rules.capacity import Capacities, lane_tons
from graphsim.rules.rerouting import KnownDetours
from graphsim.rules.shipping import current_routes
from graphsim.settings.disruptions import EdgeDisruption, FirmDisruption, NodeDisruption
from graphsim.settings.sweep import RECOVERY, Duration, Sweep
from graphsim.units import STEP_DAYS, STEPS_PER_YEAR

FIGURES = (*RUN_FIGURES[1:], "facility_hours_lost", "production_loss", "loss_to", "unfinished")
_KINDS = {"nodes": NodeDisruption, "firms": FirmDisruption}
_preparing = threading.Lock()


class Outage(NamedTuple):
    rows: Ints
    detours: KnownDetours
    duration: Duration | None = None
    """None to leave it on."""


class Questions(NamedTuple):
    outage: Outage
    durations: list[Duration]
    timed: bool
    """Whether to find how long it may last."""


class WorkerCache:
    """All that is worked out once per process."""

    def __init__(self, job: "Job") -> None:
        self.counted = CountedFirms(job.evaluator.setup().economy, job.counted) if job.counted else None
        if job.sweep.of != "firms":
            self.screen = Screen(job.evaluator.setup().economy, job.sweep.steps)
            self.batches = lane_batches(job.evaluator.built)
        self._job = job
        self._detours: dict[bytes, OutageDetours] = {}
        self._crowding: Crowding | None = None

    def crowding(self) -> Crowding:
        job, built = self._job, self._job.evaluator.built
        with _preparing:
            if self._crowding is None:
                limited = np.isfinite(built.transport.edges["capacity"].to_numpy())
                closures = closed_edges(built, job.sweep.of, job.outages)
                self._crowding = Crowding(
                    built.router, built.plan, built.settings.routing, built.lanes, limited, closures
                )
            return self._crowding

    def detours(self, chosen: Ints) -> OutageDetours:
        """Around the `chosen` outages, which it counts from 0."""
        job = self._job
        with _preparing:
            if (key := chosen.tobytes()) not in self._detours:
                outages = Groups.of(*job.outages.pairs(chosen), len(chosen))
                self._detours = {key: OutageDetours(job.evaluator.built, job.sweep.of, outages)}
            return self._detours[key]


@dataclass
class Job:
    evaluator: Evaluator
    sweep: Sweep
    outages: Groups
    counted: dict[str, Ints] = field(default_factory=dict)
    """The firms whose lost production is wanted, by the name of its column."""
    times_shortages: bool = True
    """Whether `days_to_shortage` is wanted, which takes a run of its own."""
    _tools: WorkerCache | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_tools": None}

    @property
    def tools(self) -> WorkerCache:
        with _preparing:
            self._tools = self._tools or WorkerCache(self)
            return self._tools

    def case(self, outage: Outage) -> Case:
        if outage.duration == RECOVERY:
            days = self.evaluator.built.suppliers.stated("recovery_days")[outage.rows]
            lengths = np.unique(days[days > 0]).tolist()
            strikes = [Strike(FirmDisruption(duration_days=one), outage.rows[days == one]) for one in lengths]
        else:
            strikes = [Strike(_KINDS.get(self.sweep.of, EdgeDisruption)(duration=outage.duration), outage.rows)]
        return Case(strikes=strikes, detours=outage.detours, counted=self.tools.counted if self.counted else None)

    def steps_out(self, duration: Duration) -> Floats:
        """How long each outage lasts, until the last of its firms is back."""
        count = len(self.outages.first) - 1
        if duration != RECOVERY:
            return np.full(count, float(duration))
        days, (outage, firm) = np.zeros(count), self.outages.pairs(np.arange(count))
        np.maximum.at(days, outage, self.evaluator.built.suppliers.stated("recovery_days")[firm])
        return days / STEP_DAYS[self.evaluator.scenario.step]


def screen(job: Job, batch: int) -> Floats:
    """The outages that a batch of lanes meets, above their rows of `Screened`."""
    tools, count = job.tools, len(job.outages.first) - 1
    detours = tools.detours(np.arange(count)).of_batch(tools.batches[batch])
    met = np.flatnonzero(np.bincount(detours.closure, minlength=count))
    return np.vstack([met, tools.screen.add_up(detours, count)[:, met]])


def list_detours(job: Job, task: tuple[int, Ints]) -> Floats:
    """A row per detour of a batch of lanes: its place among the chosen outages, the lane, and the totals."""
    batch, chosen = task
    return np.column_stack(job.tools.detours(chosen).of_batch(job.tools.batches[batch]))


def crowd(job: Job, batch: int) -> Floats:
    """For each outage, the most tons a step that a batch of lanes adds to any edge with a capacity."""
    tools = job.tools
    return tools.crowding().added(tools.batches[batch], job.evaluator.setup().economy.derived(lane_tons))


def check_room(job: Job, outage: Outage) -> Floats:
    """Whether its detours would take an edge past its stated capacity."""
    engine = job.evaluator.start(job.case(outage), quick=True)
    built, routes = engine.built, current_routes(engine.now, engine.schedule.spells(1)[0]).routes
    loads = traffic(routes, built.lane_tons / STEPS_PER_YEAR[engine.scenario.step], built.router.weights)
    return np.array([(loads > engine.setup.economy.derived(Capacities).stated * (1 + 1e-13)).any()], np.float64)


def figures_of(cost: Cost) -> Floats:
    return np.array([*(cost.figures.get(name, 0.0) for name in FIGURES[:-1]), cost.unfinished])


def simulate(job: Job, outage: Outage) -> Floats:
    return figures_of(job.evaluator.cost(job.case(outage)))


def answer(job: Job, questions: Questions) -> Floats:
    """Its `Survival`, and then the `FIGURES` of each duration. An outage that costs no shortfall spares a search."""
    outage, durations, timed = questions
    figures = [simulate(job, outage._replace(duration=duration)) for duration in durations]
    shortfalls = [one[[FIGURES.index("household_shortfall"), FIGURES.index("export_shortfall")]] for one in figures]
    harmless = [
        steps for steps, lost in zip(durations, shortfalls, strict=True) if steps != RECOVERY and not lost.any()
    ]
    survived = max(harmless, default=0) if job.evaluator.built.suppliers.yardstick.worth else 0
    survival = job.evaluator.survival(job.case(outage), survived=survived) if timed else Survival(np.nan, np.nan)
    return np.concatenate([survival, *figures])
