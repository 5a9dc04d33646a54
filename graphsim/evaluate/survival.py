"""How long an outage may last: until final buyers go short, and so that they never do."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphsim.arrays import Floats
from graphsim.engine.engine import Engine
from graphsim.engine.measures import Records
from graphsim.engine.state import RunningEconomy
from graphsim.engine.stop_rule import StopRule
from graphsim.evaluate.early_stop import Lull, stops_early
from graphsim.evaluate.forks import forked
from graphsim.evaluate.pass_through import SPENDING

_NOTICEABLE = 1e-9  # The share of a final buyer's need that counts as going short.
_FORK_BYTES = 100e6
_ARRAYS_PER_LINK = 20  # About what the state of a run holds.
_BOOKED = ("total_loss", "extra_freight", *SPENDING)


class Survival(NamedTuple):
    """Both are whole steps, and NaN if nobody goes short however long the outage lasts."""

    days_to_shortage: float
    days_to_survive: float


class _NoRecords(Records):
    """The search reads no losses."""

    def record(self, now: RunningEconomy) -> None:
        pass


class _NeverQuiet(StopRule):
    """A lull always comes first, so the run need not look whether it has settled."""

    def look(self, now: RunningEconomy, losses: Floats) -> None:
        self.changed_at = now.number


def _goes_short(engine: Engine) -> bool:
    state, usual = engine.now.state, engine.undisrupted
    return bool((state.shortfall - (usual.state.shortfall if usual else 0.0) > state.wanted * _NOTICEABLE).any())


class SurvivalSearch:
    """`start` gives a run whose disruptions begin in step 1 and stay. Shorter outages branch off it."""

    def __init__(self, start: Callable[[], Engine], advance: Callable[[Engine], None], survived: int) -> None:
        self._start = start
        self._advance = advance
        self._survived = survived
        self._forks: dict[int, Engine] = {}

    def _keep(self, engine: Engine) -> None:
        """The latest steps, since the answer lies a little before the shortage."""
        if engine.step > self._survived and not engine.facilities:
            self._forks[engine.step] = forked(engine)
            most = max(1, _FORK_BYTES / (8 * _ARRAYS_PER_LINK * (len(engine.now.economy.links.need) + 1)))
            while len(self._forks) > most:
                del self._forks[min(self._forks)]

    def _runs_short(self, engine: Engine, *, is_lifted: bool) -> bool:
        lull = Lull(engine) if stops_early(engine) else None
        if lull:
            engine.stop_rule, engine.records = (
                _NeverQuiet(),
                _NoRecords({name: np.zeros(engine.scenario.last_step + 1) for name in _BOOKED}, {}, ()),
            )
        while not (engine.finished or engine.settled):
            if not is_lifted:
                self._keep(engine)
            self._advance(engine)
            if _goes_short(engine):
                return True
            if lull and (lull.has_recovered() if is_lifted else lull.lasts(engine.scenario.last_step - engine.step)):
                break
        return False

    def _survives(self, steps: int) -> bool:
        if steps <= self._survived:
            return True
        engine = self._forks.pop(steps, None) or self._start()
        for entry in list(engine.schedule.entries):
            engine.lift(entry.name, steps + 1)
        return not self._runs_short(engine, is_lifted=True)

    def run(self) -> Survival:
        """An outage that is too long shows it within a few steps, so the search comes down from above."""
        engine = self._start()
        if not self._runs_short(engine, is_lifted=False):
            return Survival(math.nan, math.nan)
        covered = engine.step - 1
        survived, too_long = covered, covered + 1
        while not self._survives(survived):
            survived, too_long = max(0, survived - max(1, (covered - survived) // 4)), survived
        while too_long - survived > 1:
            middle = (survived + too_long) // 2
            survived, too_long = (middle, too_long) if self._survives(middle) else (survived, middle)
        days = engine.now.economy.step_days
        return Survival(covered * days, survived * days)
