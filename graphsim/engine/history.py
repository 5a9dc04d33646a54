"""A run as it stood at some step. Whatever it did not record, it finds by playing the run again."""

import threading
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.engine.engine import Amendments, Engine
from graphsim.engine.measures import Records, Totals
from graphsim.engine.setup import Setup
from graphsim.errors import InputError, listing
from graphsim.findings import Finding

_BELOW_BASELINE = 1e-3
_LONGEST_CYCLE = 6
_last_asked = threading.local()


@dataclass(frozen=True)
class FacilityResults:
    summary: dict[str, Any]
    table: pd.DataFrame
    records: dict[str, Any]


@dataclass(frozen=True, repr=False, eq=False)
class History:
    setup: Setup
    amendments: Amendments
    steps: int
    settled: bool
    first_disrupted_step: int | None
    records: Records
    totals: Totals
    findings: tuple[Finding, ...]
    """The run's own warnings; those of the inputs are in `setup.built.findings`."""
    seconds: dict[str, float]
    cache: dict[str, int]
    facilities: FacilityResults | None

    def replay(self, *, why: bool = False) -> Iterator[Engine]:
        """Yield the one engine at step 0, and again after each step of the run."""
        engine = Engine(self.setup, self.amendments, why=why)
        yield engine
        while engine.step < self.steps:
            engine.advance()
            yield engine

    def engine_at(self, step: int) -> Engine:
        """The next call moves it on, so that asking for one step after another plays the run only once."""
        if step not in range(self.steps + 1):
            raise InputError(f"There is no step {step}: the run went from 0 to {self.steps}.")
        engine: Engine | None = vars(_last_asked).setdefault("engines", weakref.WeakKeyDictionary()).pop(self, None)
        _last_asked.engines.clear()
        if engine is None or engine.step > step:
            engine = Engine(self.setup, self.amendments)
        while engine.step < step:
            engine.advance()
        _last_asked.engines[self] = engine
        return engine


def _goes_round(production: Floats) -> bool:
    """Whether output repeats every few steps, as when two firms can each produce only while the other waits."""
    latest = production[-4 * _LONGEST_CYCLE :]
    repeats = (np.allclose(latest[lag:], latest[:-lag], rtol=1e-5) for lag in range(2, _LONGEST_CYCLE + 1))
    return len(latest) == 4 * _LONGEST_CYCLE and any(repeats)


def _deadlock(engine: Engine) -> Iterator[Finding]:
    economy, state = engine.now.economy, engine.now.state
    usual = engine.undisrupted.state.production if engine.undisrupted else economy.output
    below = state.production < usual * (1 - _BELOW_BASELINE)
    lacking = below & (state.production < state.target)
    stuck = engine.quiet or _goes_round(engine.series("production"))
    if stuck and below.any() and not any(entry.timing.level[engine.step] for entry in engine.schedule.entries):
        names = engine.built.suppliers.agents["id"].to_numpy()[
            economy.sellers.agent[np.flatnonzero(lacking if lacking.any() else below)]
        ]
        yield Finding(
            "warning",
            f"The economy stays below its baseline with no disruption active: {below.sum():,} firms make less. "
            f"Deadlocked, each lacking another's product: {listing(names)}.",
            remedy="behaviour.emergency_premium, larger stocks or a spot market can end a deadlock.",
        )


def _closing_warnings(engine: Engine) -> Iterator[Finding]:
    yield from _deadlock(engine)
    losses, suppliers = engine.series("total_loss"), engine.built.suppliers
    if engine.losses_go_on:
        state = "settled, but losses go on" if engine.settled else "was cut short while losses still accrue"
        yield Finding(
            "warning",
            f"The run {state} ({losses[-1]:,.6g} a step at step {engine.step}), so the total depends on when it stops.",
            remedy="Compare loss_per_step instead." if engine.settled else "Raise steps, or compare loss_per_step.",
        )
    undelivered = engine.series("undelivered_tons").sum()
    if suppliers.yardstick.beside_loss and undelivered > 0:
        message = (
            f"{undelivered:,.0f} tons were not delivered. They have no value per ton, so total_loss leaves them out."
        )
        yield Finding("warning", message, remedy="See undelivered_tons.")


def history_of(engine: Engine) -> History:
    facilities, cache, first = engine.facilities, engine.built.router.cache, engine.schedule.first_strike
    return History(
        engine.setup,
        Amendments(list(engine.amendments.added), dict(engine.amendments.lifted)),
        engine.step,
        engine.settled,
        first if first is not None and first <= engine.step else None,
        engine.records.until(engine.step),
        Totals.of(engine.now),
        (*engine.findings.items, *_closing_warnings(engine)),
        dict(engine.stopwatch.seconds),
        {"hits": cache.hits - engine.cache_before[0], "misses": cache.misses - engine.cache_before[1]},
        FacilityResults(facilities.summary(), facilities.table(), facilities.records()) if facilities else None,
    )
