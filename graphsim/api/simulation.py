"""A run that a script steps through, watches and changes."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from graphsim.api.result import Result
from graphsim.api.scenarios import ScenarioLike, as_scenario
from graphsim.api.state import State
from graphsim.engine.history import history_of
from graphsim.engine.runner import Hook, Runner
from graphsim.engine.setup import Setup
from graphsim.errors import InputError, SimulationError
from graphsim.export.report.anonymous import check_anonymous
from graphsim.export.run_folder import START_AGAIN, RunFolder
from graphsim.export.run_maps import RunMaps
from graphsim.findings import Finding, log_findings
from graphsim.loaders.scenario import scenario_hashes
from graphsim.settings.disruptions import Disruption, TimedDisruption
from graphsim.settings.scenario import Scenario

Callback = Callable[["Simulation"], object]


class Simulation:
    """A run that a script steps through, watches and changes. It starts at its baseline, step 0.

    Parameters
    ----------
    model : Model
        From `load`.
    scenario
        A `Scenario`, its keys or its file.
    out
        A folder, in which `run()` saves the results. Checkpoints and the `detail` tables go there on the way.
    detail
        Also write Parquet tables of every step.
    resume
        Go on from the last checkpoint in `out`.
    anonymous
        Write a report that names no firm. The other files in `out` still do.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> simulation = gs.Simulation(model, {"steps": 6})
    >>> simulation.add(gs.FirmDisruption(name="strike", capacity=0.5))
    'strike'
    >>> simulation.step().step
    1
    >>> simulation.schedule(lambda run: run.lift("strike"), at=3)
    >>> seen = []
    >>> simulation.observe(lambda run: seen.append(run.state.step))
    >>> simulation.stop_when(lambda run: run.state.step == 4)
    >>> simulation.run().summary["steps"], seen
    (4, [2, 3, 4])
    """

    def __init__(
        self,
        model: Any,
        scenario: ScenarioLike = None,
        *,
        out: str | PathLike[str] | None = None,
        detail: bool = False,
        resume: bool = False,
        anonymous: bool = False,
    ) -> None:
        self._model, self._scenario = model, as_scenario(scenario)
        if out is None and (detail or resume or (self.scenario.checkpoint_every and self.scenario.on_error == "stop")):
            raise InputError("detail, resume and checkpoint_every need a folder to work in. Give `out`.")
        check_anonymous(anonymous, out)
        setup = Setup(model._built, self.scenario, scenario_hashes(self.scenario))
        self._files = (
            None if out is None else RunFolder(Path(out), setup, detail=detail, resume=resume, anonymous=anonymous)
        )
        resumed = self._resumed(setup, self._files) if self._files and resume else None
        self._runner = resumed or Runner(setup, self._files)
        self._restored = list(self._runner.engine.amendments.added)
        self._logged: list[Finding] = []
        self.state = State(lambda: self._runner.engine)
        """The latest step, as tables."""
        self._log_new(self._runner.engine.findings.items)

    def __repr__(self) -> str:
        return f"<Simulation at step {self.state.step} of at most {self.scenario.last_step}>"

    @property
    def model(self) -> Any:
        """The `Model` that it runs."""
        return self._model

    @property
    def scenario(self) -> Scenario:
        return self._scenario

    @staticmethod
    def _resumed(setup: Setup, files: RunFolder) -> Runner | None:
        if not (latest := files.latest()):
            return None
        try:
            return Runner(setup, files, latest[1])
        except InputError as error:
            raise InputError(f"Cannot resume from {latest[0]}: {error} {START_AGAIN}") from error

    def _log_new(self, findings: list[Finding] | tuple[Finding, ...]) -> None:
        fresh = [finding for finding in findings if finding not in self._logged]
        log_findings(fresh)
        self._logged += fresh

    def _hook(
        self,
        role: Literal["event", "observer", "stop condition"],
        callback: Callback,
        name: str | None,
        at: int = 1,
        every: int | None = 1,
    ) -> None:
        if not callable(callback):
            raise InputError(f"The {role} must be a function of the simulation, not {callback!r:.80}.")
        if name is None:
            stem, taken = getattr(callback, "__name__", type(callback).__name__), {h.name for h in self._runner.hooks}
            name = next(n for n in (stem, *(f"{stem} {k + 2}" for k in range(len(taken)))) if n not in taken)
        self._runner.register(Hook(name, role, lambda: callback(self), at, every))

    def schedule(
        self, callback: Callback, *, at: int | None = None, every: int | None = None, name: str | None = None
    ) -> None:
        """Call `callback(simulation)` just before step `at`, and then `every` so many steps.

        With `every` alone, it runs before the steps that are multiples of it.
        """
        if (at is None and every is None) or min(1 if at is None else at, 1 if every is None else every) < 1:
            raise InputError("Give `at`, `every` or both, as 1 or more.")
        self._hook("event", callback, name, at or (self.state.step // (every or 1) + 1) * (every or 1), every)

    def observe(self, callback: Callback, *, name: str | None = None) -> None:
        """Call `callback(simulation)` after every step."""
        self._hook("observer", callback, name)

    def stop_when(self, condition: Callback, *, name: str | None = None) -> None:
        """End `run()` after a step in which `condition(simulation)` is true."""
        self._hook("stop condition", condition, name)

    def add(self, disruption: Disruption) -> str:
        """Add a disruption, from the next step unless it gives a `start`. Returns its name."""
        if not isinstance(disruption, TimedDisruption):
            raise InputError(f"Give a disruption, such as gs.EdgeDisruption(...), not {type(disruption).__name__}.")
        engine = self._runner.engine
        timed = "start" in disruption.model_fields_set
        # A resumed script repeats what it did before the first step, and the checkpoint holds that already.
        for earlier in self._restored:
            if earlier.model_dump() == disruption.model_dump() | ({} if timed else {"start": earlier.start}):
                self._restored.remove(earlier)
                return next(entry.name for entry in engine.schedule.entries if entry.disruption is earlier)
        name = engine.add(disruption if timed else disruption.model_copy(update={"start": engine.step + 1}))
        self._runner.changed()
        self._log_new(engine.findings.items)
        return name

    def lift(self, name: str) -> None:
        """End a disruption at once, from the next step. An unnamed one in the scenario is `disruptions.<position>`."""
        self._runner.engine.lift(name, self.state.step + 1)
        self._runner.changed()

    def step(self) -> State:
        """Make one step. If it fails, the error's `result` has the steps so far."""
        self._restored = []
        with self._files.working() if self._files else nullcontext():
            try:
                self._runner.step()
            except SimulationError as error:
                saved = self._files.save_unfinished(self.result()._history) if self._files else ""
                failure = SimulationError(f"{error}{saved}")
                failure.result = self.result()
                raise failure from error.__cause__
        return self.state

    @property
    def finished(self) -> bool:
        """Whether the last step is reached, the run has settled, or a stop condition holds."""
        return self._runner.finished

    def run(self, *, progress: Callable[[int, int], None] | None = None) -> Result:
        """Step to the end. `progress` is told the step reached and the most that there can be."""
        return self._run(progress, RunMaps())

    def _run(self, progress: Callable[[int, int], None] | None, maps: RunMaps) -> Result:
        with self._files.working() if self._files else nullcontext():
            while not self.finished:
                self.step()
                if progress:
                    progress(self.state.step, self.scenario.last_step)
            result = self.result()
            self._log_new([each for each in result._history.findings if each.message not in self._runner.retries])
            if self._files:
                self._files.finish(result._history, maps)
        return result

    def result(self) -> Result:
        """The result of the steps so far."""
        history = history_of(self._runner.engine)
        retries = [Finding("warning", message) for message in self._runner.retries]
        return Result(replace(history, findings=(*history.findings, *retries)))
