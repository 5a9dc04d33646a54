"""What the workers of a sweep hold, and the tasks that they do."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphsim.analysis.sweep.outages import Outage, Simulator
from graphsim.analysis.sweep.pass_through import PassThrough
from graphsim.analysis.sweep.screening import OutageDetours, Screen, lane_batches
from graphsim.arrays import Floats, Ints
from graphsim.engine.engine import Engine
from graphsim.engine.setup import Setup
from graphsim.model.built import BuiltModel
from graphsim.routing.detours import Groups
from graphsim.settings.scenario import Scenario
from graphsim.settings.sweep import Sweep

_preparing = threading.Lock()


class Tools:
    """All that is worked out once per process."""

    def __init__(self, job: "Job", baseline: Engine) -> None:
        pass_through = PassThrough(baseline.layout, job.scenario.last_step)
        self.simulator = Simulator(baseline, job.sweep.of, pass_through)
        self.screen = Screen(baseline.layout, pass_through, job.sweep.durations)
        self.batches = [] if job.sweep.of == "firms" else lane_batches(job.built)
        self._job = job
        self._detours: dict[bytes, OutageDetours] = {}

    def detours(self, chosen: Ints) -> OutageDetours:
        """Around the `chosen` outages, which it counts from 0."""
        job = self._job
        with _preparing:
            if (key := chosen.tobytes()) not in self._detours:
                outages = Groups.of(*job.outages.pairs(chosen), len(chosen))
                self._detours = {key: OutageDetours(job.built, job.sweep.of, outages)}
            return self._detours[key]


@dataclass
class Job:
    built: BuiltModel
    scenario: Scenario
    sweep: Sweep
    outages: Groups
    baseline: Engine | None
    """At step 0. It does not travel to other machines, which make their own."""
    _tools: Tools | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"baseline": None, "_tools": None}

    @property
    def tools(self) -> Tools:
        with _preparing:
            if self._tools is None:
                self._tools = Tools(self, self.baseline or Engine(Setup(self.built, self.scenario)))
            return self._tools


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


def check_room(job: Job, outage: Outage) -> Floats:
    return np.array([job.tools.simulator.overloads(outage)], np.float64)


def simulate(job: Job, outage: Outage) -> Floats:
    simulator = job.tools.simulator
    return simulator.losses(outage) if outage.duration else np.array([simulator.days_to_shortage(outage)], np.float64)
