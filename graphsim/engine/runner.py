"""Driving an engine: events, observers, checkpoints, and what happens when one of them fails."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from graphsim.engine.engine import Engine
from graphsim.engine.setup import Setup
from graphsim.engine.snapshots import Snapshot, engine_from, take_snapshot
from graphsim.errors import InputError, OutputError, SimulationError, listing

_MOST_RETRIES = 5
_log = logging.getLogger("graphsim")


class Sink(Protocol):
    """Where a run writes. Writing a step again replaces it."""

    def record(self, engine: Engine) -> None: ...

    def checkpoint(self, snapshot: Snapshot) -> None: ...


@dataclass(frozen=True)
class Hook:
    """A script's callable. An event runs before its steps; observers and stop conditions run after every step."""

    name: str
    role: Literal["event", "observer", "stop condition"]
    call: Callable[[], object]
    at: int = 1
    every: int | None = 1

    def due(self, step: int) -> bool:
        return step == self.at or (self.every is not None and step > self.at and (step - self.at) % self.every == 0)


class _PassingFault(Exception):
    """A failure outside the model, which may not happen again."""


class Runner:
    def __init__(self, setup: Setup, sink: Sink | None, snapshot: Snapshot | None = None) -> None:
        self.engine = engine_from(setup, snapshot) if snapshot else Engine(setup)
        self.stopped = bool(snapshot and snapshot.notes["stopped"])
        self.hooks: list[Hook] = []
        self.retries: list[str] = []
        self.awaited: dict[str, bool] = dict(snapshot.notes["hooks"]) if snapshot else {}
        """The hooks of a checkpoint that are not registered again yet, and whether each has still to run."""
        self._sink, self._recorded = sink, self.engine.step if snapshot else -1
        self._fallback: tuple[Snapshot, list[Hook]] | None = None
        self._stepping = False

    @property
    def finished(self) -> bool:
        """An event that has yet to run for the first time keeps a settled run going."""
        engine = self.engine
        to_come = any(
            hook.role == "event" and engine.step < hook.at <= engine.scenario.last_step for hook in self.hooks
        )
        return self.stopped or (engine.finished and not to_come)

    def changed(self) -> None:
        """Note that a script changed the run between steps, which a rollback must not undo."""
        if not self._stepping:
            self._fallback = None

    def register(self, hook: Hook) -> None:
        if any(other.name == hook.name for other in self.hooks):
            raise InputError(f"A callable named '{hook.name}' is registered already. Give this one its own name.")
        if self.awaited.pop(hook.name, None) is None and hook.role == "event" and hook.at <= self.engine.step:
            raise InputError(f"'{hook.name}' cannot run at step {hook.at}: the run is at step {self.engine.step}.")
        self.hooks.append(hook)
        self.changed()

    def step(self) -> None:
        if self._stepping:
            raise InputError("A callback cannot step the simulation that called it.")
        if self.engine.step >= self.engine.scenario.last_step:
            raise InputError(f"The run has reached its last step, {self.engine.step}. Raise steps to go on.")
        if missing := [name for name, still_to_run in self.awaited.items() if still_to_run]:
            raise InputError(f"The checkpoint was taken with {listing(missing)}. Register them again to resume.")
        goal, retry = self.engine.step + 1, self.engine.scenario.on_error == "retry"
        if retry and self._fallback is None:
            self._fallback = self._snapshot(), list(self.hooks)
        self._stepping = True
        try:
            while self.engine.step < goal:
                try:
                    self._advance()
                except _PassingFault as fault:
                    if not retry or len(self.retries) == _MOST_RETRIES:
                        again = f" It was retried {_MOST_RETRIES} times." * retry
                        raise SimulationError(f"{fault}{again}") from fault.__cause__
                    self._roll_back(str(fault))
        finally:
            self._stepping = False

    def _advance(self) -> None:
        engine, step = self.engine, self.engine.step + 1
        if self._sink and self._recorded < engine.step:
            self._write(engine.step, lambda sink: sink.record(engine))
        self._call("event", step)
        try:
            engine.advance()
        except Exception as error:
            raise SimulationError(f"Step {step} failed: {type(error).__name__}: {error}") from error
        self._write(step, lambda sink: sink.record(engine))
        self._recorded = step
        engine.stopwatch.lap("records")
        self._call("observer", step)
        self.stopped = any(self._call("stop condition", step))
        engine.stopwatch.lap("callbacks")
        if engine.scenario.checkpoint_every and step % engine.scenario.checkpoint_every == 0:
            snapshot = self._snapshot()
            self._write(step, lambda sink: sink.checkpoint(snapshot))
            self._fallback = (snapshot, list(self.hooks)) if self._fallback else None
            engine.stopwatch.lap("checkpoints")

    def _call(self, role: str, step: int) -> list[object]:
        answers = []
        for hook in [hook for hook in self.hooks if hook.role == role and hook.due(step)]:
            try:
                answer = hook.call()
                answers.append(role == "stop condition" and bool(answer))
            except Exception as error:
                message = f"Step {step}: the {role} '{hook.name}' failed: {type(error).__name__}: {error}."
                raise _PassingFault(message) from error
        return list(answers)

    def _write(self, step: int, write: Callable[[Sink], None]) -> None:
        try:
            if self._sink:
                write(self._sink)
        except OSError as error:
            cause = error if isinstance(error, OutputError) else f"Could not write: {error.strerror or error}."
            raise _PassingFault(f"Step {step}: {cause}") from error

    def _snapshot(self) -> Snapshot:
        snapshot, step = take_snapshot(self.engine), self.engine.step
        hooks = {hook.name: hook.every is not None or hook.at > step for hook in self.hooks}
        snapshot.notes.update(stopped=self.stopped, hooks=self.awaited | hooks)
        return snapshot

    def _roll_back(self, fault: str) -> None:
        assert self._fallback
        (snapshot, hooks), failed = self._fallback, self.engine
        self.engine, self.hooks, self.stopped = (
            engine_from(failed.setup, snapshot),
            list(hooks),
            snapshot.notes["stopped"],
        )
        self.engine.stopwatch.seconds.update(failed.stopwatch.seconds)
        self.retries.append(f"{fault} The run went back to step {self.engine.step} and tried again.")
        _log.warning("warning: %s", self.retries[-1])
