"""One run: the economy, what goes wrong in it, and the records."""

from copy import copy
from dataclasses import dataclass, field

import numpy as np

from graphsim.agents.firms import destroy_stocks
from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, Ints, ratio
from graphsim.disruptions.effects import Damage
from graphsim.disruptions.schedule import Schedule
from graphsim.engine.companion import Companion
from graphsim.engine.convergence import LEAST_STEPS, QUIET_STEPS, Watch
from graphsim.engine.economy import Economy
from graphsim.engine.monitor import Stopwatch
from graphsim.engine.reconstruction import Reconstruction
from graphsim.engine.records import Ledger
from graphsim.engine.setup import Setup
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.settings.disruptions import Disruption


@dataclass
class Amendments:
    """What a script did to a run. With the scenario, it is enough to play the run again."""

    added: list[Disruption] = field(default_factory=list)
    lifted: dict[str, int] = field(default_factory=dict)
    """The first step without each lifted disruption."""


class Engine:
    """It is made at step 0, the baseline. `outcome` is that of the last step, and `normal` the same undisrupted."""

    def __init__(self, setup: Setup, amendments: Amendments | None = None) -> None:
        self.setup, self.built, self.scenario = setup, setup.built, setup.scenario
        self.findings, self.stopwatch, self.amendments = Findings(), Stopwatch(), Amendments()
        self.cache_before = self.built.router.cache.hits, self.built.router.cache.misses
        self.findings.items += setup.findings.items
        self.schedule = Schedule(setup.targets, setup.layout, self.scenario, self.built.settings.seed, self.findings)
        self.economy = Economy(setup, self.stopwatch)
        self._reconstruction = Reconstruction(self.built, self.economy, self.schedule)
        self.step = 0
        for number, disruption in enumerate(self.scenario.disruptions):
            with self.findings.collecting():
                self.impose(disruption, number=number)
        self.findings.raise_errors()
        for disruption in amendments.added if amendments else ():
            self.add(disruption)
        for name, step in amendments.lifted.items() if amendments else ():
            self.lift(name, step)
        # Where demand moves by itself, only the same run without disruptions says what is normal.
        self.twin = Economy(setup, self.stopwatch) if self.scenario.time_weights else None
        self.stopwatch.lap("setup")
        self.damage = Damage()
        self.outcome = self.normal = self.economy.advance(0, self.damage, None)
        if self.twin:
            self.twin.advance(0, self.damage, None)
        self.ledger = Ledger.empty(self.layout, self.scenario.last_step)
        self.ledger.record(0, self.layout, self.outcome, self.normal)
        self.watch = Watch.start(self.layout, self.economy.state, self.outcome, bool(self.twin))
        self._join_facilities()

    def _join_facilities(self) -> None:
        self.companion: Companion | None = None
        if self.scenario.facilities is not None:
            from graphsim.engine.facilities.located import join

            self.companion = join(self)
            self.companion_baseline = self.companion.edge_tons().copy()

    def fork(self) -> "Engine":
        """Another run from this one's baseline, which is quicker than making it anew. This one has no disruptions."""
        other = copy(self)
        other.stopwatch, other.schedule, other.watch = Stopwatch(), self.schedule.copy(), self.watch.copy()
        other.economy = Economy(self.setup, other.stopwatch, self.economy.state.copy())
        other.twin = self.twin and Economy(self.setup, other.stopwatch, self.twin.state.copy())
        other.ledger = self.ledger.until(0).copy().with_room(self.scenario.last_step)
        other._reconstruction = Reconstruction(self.built, other.economy, other.schedule)
        other._join_facilities()
        return other

    @property
    def layout(self) -> Layout:
        return self.economy.layout

    def impose(self, disruption: Disruption, rows: Ints | None = None, number: int | None = None) -> str:
        """Schedule a disruption, on `rows` if they are known already. Returns its name."""
        entry = self.schedule.resolve(disruption, rows, number)
        self._reconstruction.plan(entry)
        self.schedule.entries.append(entry)
        return entry.name

    def add(self, disruption: Disruption) -> str:
        if disruption.start <= self.step:
            raise InputError(f"A disruption cannot start at step {disruption.start}: the run is at step {self.step}.")
        name = self.impose(disruption)
        self.amendments.added.append(disruption)
        return name

    def lift(self, name: str, step: int) -> None:
        self.schedule.lift(name, step)
        self.amendments.lifted.setdefault(name, step)

    def advance(self) -> None:
        step, state = self.step + 1, self.economy.state
        self.stopwatch.start()
        self.damage = damage = self.schedule.damage(step)
        destroyed = self.schedule.stock_destroyed(step)
        lost = 0.0 if destroyed is None else destroy_stocks(self.layout, destroyed, state.stocks, state.finished)
        capital, rebuilding = self._reconstruction.advance(step)
        self.stopwatch.lap("disruptions")
        self.outcome = self.economy.advance(step, damage, _capacity_left(damage, capital), rebuilding)
        self.outcome.other[0] = lost
        if self.twin:
            self.normal = self.twin.advance(step, Damage(), None)
        self.step = step
        self.ledger.record(step, self.layout, self.outcome, self.normal)
        twin = (self.twin.state, self.normal) if self.twin else None
        losses = self.ledger.column("total_loss", step)
        self.watch.look(step, self.layout, (state, self.outcome), twin, losses, self.scenario.tolerance)
        self.stopwatch.lap("records")
        if self.companion:
            self.companion.advance()
            self.stopwatch.lap("facilities")

    @property
    def pending(self) -> bool:
        """Whether something is still to start, end, recover, be rebuilt, or reach its buyer since then."""
        longest_lead = len(self.economy.state.transit) - 2 if self.schedule.last_change else 0
        return self.step < self.schedule.last_change + longest_lead or self._reconstruction.busy

    @property
    def quiet(self) -> bool:
        return self.step >= LEAST_STEPS and self.watch.quiet_for(self.step) >= QUIET_STEPS

    @property
    def settled(self) -> bool:
        return self.quiet and not self.pending and not (self.companion and self.companion.busy)

    @property
    def losses_go_on(self) -> bool:
        losses = self.ledger.column("total_loss", self.step)
        return bool(
            abs(losses[-1]) > 100 * self.scenario.tolerance * abs(losses.sum()) + 1e-12 * self.outcome.wanted.sum()
        )

    @property
    def finished(self) -> bool:
        return self.step >= self.scenario.last_step or (self.scenario.stop_when_settled and self.settled)

    def passing_shares(self) -> Floats:
        """The share of capacity left on each edge, followed by each node."""
        return np.ones(len(self.setup.capacities.stated)) if self.damage.room is None else self.damage.room

    def served_shares(self, agent: int, sector: str) -> float:
        """The share of what a household wanted of a sector's goods that it was sent in the last step.

        If it buys none, that of all households; if none does, that of the orders on the sector's sellers.
        """
        layout, outcome = self.layout, self.outcome
        in_sector = (layout.suppliers.products["sector"] == sector).to_numpy()
        buyer, product = layout.needs.buyer[layout.final_needs], layout.needs.product[layout.final_needs]
        bought = in_sector[product] & (np.arange(len(buyer)) < layout.household_need_count)
        for needs in bought & (buyer == agent), bought:
            if outcome.wanted[needs].any():
                return float(1 - outcome.shortfall[needs].sum() / outcome.wanted[needs].sum())
        sold = outcome.sold[in_sector[layout.vendors.product]].sum(keepdims=True)
        return min(1.0, float(ratio(sold, outcome.demand[in_sector].sum(keepdims=True), 1.0)[0]))


def _capacity_left(damage: Damage, capital: Floats | None) -> Floats | None:
    if damage.firm_capital is not None:
        capital = damage.firm_capital if capital is None else np.minimum(capital, damage.firm_capital)
    if capital is None or damage.firm_capacity is None:
        return damage.firm_capacity if capital is None else capital
    return capital * damage.firm_capacity
