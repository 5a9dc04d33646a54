"""One run: the clock, the economy, what goes wrong in it, and the records."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints
from graphsim.disruptions.effects import Effects
from graphsim.disruptions.schedule import Schedule
from graphsim.engine.measures import Records, add_to_totals
from graphsim.engine.monitor import Stopwatch
from graphsim.engine.setup import Setup, rules_of, shortcuts_of
from graphsim.engine.state import RunningEconomy, resting
from graphsim.engine.step import PHASES
from graphsim.engine.stop_rule import StopRule, final_total
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.network.parts import Parts
from graphsim.rules.now import STOCK_LOST, Reasons
from graphsim.rules.rebuilding import Projects, plan_rebuilding
from graphsim.rules.rule import Shortcut
from graphsim.settings.disruptions import Disruption, FirmDisruption

if TYPE_CHECKING:
    from graphsim.engine.facilities.located import FacilityRun


@dataclass
class Amendments:
    """What a script did to a run. With the scenario, it is enough to play the run again."""

    added: list[Disruption] = field(default_factory=list)
    lifted: dict[str, int] = field(default_factory=dict)
    """The first step without each lifted disruption."""


class Engine:
    """It is made at step 0, the baseline. `now` is the economy after the last step.

    With `why`, each step notes its `Reasons`. With `losses_only`, it keeps nothing that the losses do not need.
    """

    def __init__(
        self, setup: Setup, amendments: Amendments | None = None, *, why: bool = False, losses_only: bool = False
    ) -> None:
        self.setup, self.built, self.scenario = setup, setup.built, setup.scenario
        self.findings, self.stopwatch, self.amendments = Findings(), Stopwatch(), Amendments()
        self.cache_before = self.built.router.cache.hits, self.built.router.cache.misses
        self.findings.items += setup.findings
        self.schedule = Schedule(setup.targets, setup.economy, self.scenario, setup.shocks, self.findings)
        self._start(setup.economy, why, losses_only)
        for number, disruption in enumerate(self.scenario.disruptions):
            with self.findings.collecting():
                self.impose(disruption, number=number)
        self.findings.raise_errors()
        for disruption in amendments.added if amendments else ():
            self.add(disruption)
        for name, step in amendments.lifted.items() if amendments else ():
            self.lift(name, step)
        self.records, self.stop_rule = Records.empty(self.now), StopRule()
        self.records.record(self.now)
        self.facilities: FacilityRun | None = None
        if self.scenario.facilities is not None:
            from graphsim.engine.facilities import located

            self.facilities = located.FacilityRun(setup.economy, lambda: self.finished, self.findings)
        self.stopwatch.lap("setup")

    def _start(self, whole: EconomyArrays, why: bool, losses_only: bool) -> None:
        shortcuts, rules = whole.derived(shortcuts_of), whole.derived(rules_of)
        if losses_only and Shortcut.WITHOUT_REPORTS in shortcuts:
            rules = [rule for rule in rules if not rule.for_reports]
        self._phases, self._keeps_totals = [phase for phase in PHASES if phase.rule in rules], not losses_only
        in_parts = Shortcut.MOVING_ROWS in shortcuts and not why
        self.now = RunningEconomy.at_baseline(whole.derived(resting) if in_parts else whole, rules)
        self.now.schedule = self.schedule
        if why:
            self.now.reasons = Reasons(np.full(whole.firm_count, STOCK_LOST), np.zeros(whole.firm_count))
        self.undisrupted: RunningEconomy | None = None
        if any(rule.moves_by_itself for rule in rules):
            self.undisrupted = self.now.undisrupted = RunningEconomy.at_baseline(whole, rules)
        self._whole: RunningEconomy | None = None

    @property
    def step(self) -> int:
        return self.now.number

    @property
    def whole(self) -> RunningEconomy:
        """`now` with the rows that rest, to be read only."""
        self._whole = self._whole or self.now.as_whole()
        return self._whole

    @property
    def effects(self) -> Effects:
        """Those of the last step at its worst."""
        return self.schedule.worst_spell(self.step).effects

    def series(self, name: str) -> Floats:
        """From step 0 to the last one."""
        return self.records.series[name][: self.step + 1]

    def impose(
        self, disruption: Disruption, rows: Ints | None = None, parts: Parts | None = None, number: int | None = None
    ) -> str:
        """Schedule a disruption, on `rows` and their `parts` if they are known already. Returns its name."""
        entry = self.schedule.resolve(disruption, rows, parts, number)
        if isinstance(disruption, FirmDisruption) and disruption.reconstruction and entry.capital_share is not None:
            economy, project = plan_rebuilding(
                self.now.economy.whole, entry.rows, entry.capital_share, disruption.reconstruction
            )
            self.now.kept(Projects)[entry.name] = project
            self.now.extend(economy)
            self._whole = None
        self.schedule.entries.append(entry)
        return entry.name

    def add(self, disruption: Disruption) -> str:
        if (start := self.schedule.first_step(disruption)) <= self.step:
            raise InputError(f"A disruption cannot start at step {start}: the run is at step {self.step}.")
        name = self.impose(disruption)
        self.amendments.added.append(disruption)
        return name

    def lift(self, name: str, step: int) -> None:
        self.schedule.lift(name, step)
        self.amendments.lifted.setdefault(name, step)

    def advance(self) -> None:
        now, step, lap = self.now, self.step + 1, self.stopwatch.lap
        self.stopwatch.start()
        spells = self.schedule.spells(step)
        now.spells_are_new, now.spells, self._whole = spells is not now.spells, spells, None
        now.woken = not now.spells_are_new
        lap("disruptions")
        for economy in filter(None, (self.undisrupted, now)):
            economy.number = step
            for phase in self._phases:
                phase.run(economy)
                lap(phase.name)
            if self._keeps_totals:
                add_to_totals(economy)
        self.records.record(now)
        self.stop_rule.look(now, self.series("total_loss"))
        lap("records")
        if self.facilities:
            self.facilities.advance(self.whole)
            lap("facilities")

    @property
    def pending(self) -> bool:
        """Whether something is still to start, end, recover, be rebuilt, or reach its buyer since then."""
        last_change = self.schedule.last_change
        longest_lead = len(self.now.state.transit) - 2 if last_change else 0
        return self.step < last_change + longest_lead or any(r.busy(self.now) for r in self.now.rules if r.busy)

    @property
    def quiet(self) -> bool:
        return self.stop_rule.quiet(self.step)

    @property
    def settled(self) -> bool:
        return self.quiet and not self.pending and not (self.facilities and self.facilities.busy)

    @property
    def losses_go_on(self) -> bool:
        losses, noise = self.series("total_loss"), 1e-12 * self.setup.economy.derived(final_total)
        return bool(abs(losses[-1]) > 100 * self.scenario.tolerance * abs(losses.sum()) + noise)

    @property
    def finished(self) -> bool:
        return self.step >= self.scenario.last_step or (self.scenario.stop_when_settled and self.settled)
