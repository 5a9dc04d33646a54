"""One model, asked many times what a case costs."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Ints
from graphsim.engine.engine import Engine
from graphsim.engine.history import History, history_of
from graphsim.engine.measures import LOSS_PARTS
from graphsim.engine.setup import Setup
from graphsim.engine.tables import edge_flows
from graphsim.errors import Cancelled
from graphsim.evaluate.early_stop import Lull, shortcuts, stops_early
from graphsim.evaluate.lost_production import CountedFirms, LostProduction
from graphsim.evaluate.pass_through import settle_markups, settle_resting_detours
from graphsim.evaluate.survival import Survival, SurvivalSearch
from graphsim.evaluate.workers import Failure, workers
from graphsim.model.built import BuiltModel
from graphsim.network.parts import Parts
from graphsim.rules.rerouting import KnownDetours, Rerouter
from graphsim.rules.rule import Shortcut
from graphsim.settings.disruptions import Disruption
from graphsim.settings.scenario import Scenario

FIGURES = ("total_loss", *LOSS_PARTS, "extra_freight", "undelivered_tons")
THRESHOLD = 0.1
"""In a large economy, a change in a firm's output, or a delay, spreads once it takes this share of the slack."""
_SETTINGS_KEPT = 4
_REFILLING_SPANS = 20  # Restocking times, after which no gap is left even where capacity holds the refilling back.

Progress = Callable[[int, int], None]


class Strike(NamedTuple):
    """A disruption, the rows that stand in for its selector, and the parts of those edges that it slows."""

    disruption: Disruption
    rows: Ints
    parts: Parts | None = None


@dataclass(frozen=True)
class Case:
    scenario: Scenario | None = None
    """Its settings and disruptions, if they are not the evaluator's."""
    strikes: Sequence[Strike] = ()
    """More disruptions."""
    detours: KnownDetours | None = None
    """Those of step 1, if they are known already."""
    flows_at: int | None = None
    """The step whose flows are wanted."""
    counted: CountedFirms | None = None
    """The firms whose lost production is wanted."""


class Cost(NamedTuple):
    figures: dict[str, float]
    """The `FIGURES`, those of `counted` firms, and `facility_hours_lost` where there are facilities."""
    unfinished: bool
    """Whether losses still accrued at the last step."""
    flows: pd.DataFrame | None


class Evaluator:
    """Any thread may ask it. A `cancel` that is set ends the work within a step, with `Cancelled`."""

    def __init__(self, built: BuiltModel, scenario: Scenario) -> None:
        self.built, self.scenario = built, scenario
        self._lock = threading.Lock()
        self._own: Setup | None = None
        self._economies: list[tuple[object, EconomyArrays]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluator, (self.built, self.scenario)

    def setup(self, scenario: Scenario | None = None) -> Setup:
        """Scenarios that differ only in what goes wrong share their arrays."""
        with self._lock:
            if scenario is None:
                self._own = self._own or self._new_setup(self.scenario)
                return self._own
            return self._new_setup(scenario)

    def _new_setup(self, scenario: Scenario) -> Setup:
        unharmed = dict.fromkeys(("disruptions", "protected", "protected_firms"), ())
        key = scenario.model_copy(update={**unharmed, "seed": 0, "steps": scenario.last_step})
        setup = Setup(self.built, scenario, economy=next((one for of, one in self._economies if of == key), None))
        others = [kept for kept in self._economies if kept[1] is not setup.economy]
        self._economies = [*others[1 - _SETTINGS_KEPT :], (key, setup.economy)]
        return setup

    def start(self, case: Case, *, quick: bool = False, why: bool = False) -> Engine:
        engine = Engine(self.setup(case.scenario), why=why, losses_only=quick)
        for strike in case.strikes:
            engine.impose(*strike)
        if case.detours:
            engine.now.kept(Rerouter).foreseen[engine.schedule.spells(1)[0].effects.condition.key] = case.detours
        if quick and Shortcut.LINEAR in shortcuts(engine):
            engine.now.threshold = THRESHOLD
        return engine

    def run(self, case: Case, cancel: threading.Event | None = None, progress: Progress | None = None) -> History:
        """The whole run, with no threshold and no early stop."""
        return history_of(self._finished(case, cancel, progress))

    def _finished(
        self,
        case: Case,
        cancel: threading.Event | None,
        progress: Progress | None = None,
        lost: LostProduction | None = None,
    ) -> Engine:
        engine = self.start(case)
        while not engine.finished:
            _advance(engine, cancel, lost)
            if progress:
                progress(engine.step, engine.scenario.last_step)
        return engine

    def cost(self, case: Case, cancel: threading.Event | None = None) -> Cost:
        """Its totals, by every shortcut that the rules allow."""
        engine = self.start(case, quick=True)
        lull = Lull(engine) if stops_early(engine) else None
        lost = LostProduction(case.counted) if case.counted else None
        flows, over = edge_flows(engine) if case.flows_at == 0 else None, False
        while engine.step < min(case.flows_at or 0, engine.scenario.last_step) or not (over or engine.finished):
            _advance(engine, cancel, lost)
            flows = edge_flows(engine) if engine.step == case.flows_at else flows
            over = bool(lull and lull.losses_are_over())
        cut_short = not over and engine.losses_go_on
        refills = bool(lull and not cut_short and _has_time_to_refill(engine))
        lacks_production = lost and not refills and (over or (engine.now.threshold and engine.now.economy.part))
        if lacks_production or (cut_short and engine.step < engine.scenario.last_step):
            # The total depends on the step at which the whole run stops.
            lost = LostProduction(case.counted) if case.counted else None
            engine, over = self._finished(case, cancel, lost=lost), False
        elif over:
            settle_markups(engine)
        figures = {name: float(engine.series(name).sum()) for name in FIGURES}
        if lost:
            figures |= lost.in_the_end(engine) if refills else lost.so_far()
        if engine.facilities:
            figures["facility_hours_lost"] = engine.facilities.summary()["facility_hours_lost"]
        return Cost(figures, not over and engine.losses_go_on, flows)

    def survival(self, case: Case, cancel: threading.Event | None = None, survived: int = 0) -> Survival:
        """For disruptions that start in step 1 and stay. An outage of `survived` steps is known to do no harm."""
        return SurvivalSearch(
            lambda: self.start(case, quick=True), lambda engine: _advance(engine, cancel), survived
        ).run()

    def costs(
        self,
        cases: Sequence[Case],
        jobs: int | None = None,
        scheduler: str | None = None,
        cancel: threading.Event | None = None,
    ) -> Iterator[tuple[int, Cost | Failure]]:
        """Each case's position and cost, as they finish on local cores or on a cluster."""
        with workers(self, jobs, scheduler) as crew:
            for answer in crew.map(Evaluator.cost, cases):
                _heed(cancel)
                yield answer


def _has_time_to_refill(engine: Engine) -> bool:
    return engine.scenario.last_step - engine.step >= _REFILLING_SPANS * engine.now.economy.restock_steps


def _heed(cancel: threading.Event | None) -> None:
    if cancel and cancel.is_set():
        raise Cancelled("The work was cancelled.")


def _advance(engine: Engine, cancel: threading.Event | None, lost: LostProduction | None = None) -> None:
    _heed(cancel)
    engine.advance()
    if lost:
        lost.count(engine)
    if engine.now.threshold and engine.now.economy.part:
        settle_resting_detours(engine)
        settle_markups(engine)
