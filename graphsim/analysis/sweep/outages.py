"""The second pass of a sweep: the full simulation of an outage for which no shortcut holds."""

from typing import NamedTuple

import numpy as np

from graphsim.analysis.sweep.calm import Calm
from graphsim.analysis.sweep.pass_through import PassThrough
from graphsim.arrays import Floats, Ints
from graphsim.engine.engine import Engine
from graphsim.engine.records import LOSS_PARTS
from graphsim.routing.capacity import traffic
from graphsim.settings.disruptions import EdgeDisruption, FirmDisruption, NodeDisruption
from graphsim.units import STEP_DAYS, STEPS_PER_YEAR

FIGURES = (*LOSS_PARTS, "extra_freight", "undelivered_tons", "facility_hours_lost", "unfinished")
_KINDS = {"edges": EdgeDisruption, "nodes": NodeDisruption, "firms": FirmDisruption}
_NOTICEABLE = 1e-9  # The share of a final buyer's need that counts as going short.


class Outage(NamedTuple):
    rows: Ints
    lanes: Ints
    """The lanes that it touches, with their `totals` on the detour."""
    totals: Floats
    duration: int | None
    """None to leave it on, and find when the first final buyer goes short."""


class Simulator:
    def __init__(self, baseline: Engine, of: str, pass_through: PassThrough) -> None:
        self._baseline, self._kind, self._pass_through = baseline, _KINDS[of], pass_through
        self._calm = Calm(baseline)

    def _start(self, outage: Outage) -> Engine:
        engine = self._baseline.fork()
        engine.impose(self._kind(start=1, duration=outage.duration), outage.rows)
        if not engine.setup.capacities.limited:
            engine.economy.carrier.foresee(engine.schedule.damage(1).condition, outage.lanes, outage.totals)
        return engine

    def overloads(self, outage: Outage) -> bool:
        """Whether its detours would take an edge past its stated capacity."""
        engine = self._start(outage)
        built, routes = (
            engine.built,
            engine.economy.carrier.passage(engine.layout, engine.schedule.damage(1).condition)[0],
        )
        loads = traffic(routes, built.lane_tons / STEPS_PER_YEAR[engine.scenario.step], built.router.weights)
        return bool((loads > engine.setup.capacities.stated * (1 + 1e-13)).any())

    def losses(self, outage: Outage) -> Floats:
        """The `FIGURES` of the whole run."""
        engine, tail, calm = self._start(outage), np.zeros(2), False
        while not (engine.finished or calm):
            engine.advance()
            calm = engine.step >= (outage.duration or np.inf) and self._calm.holds(engine)
        if calm:
            tail = self._pass_through.still_to_pay(engine.economy.state.markup, engine.step)
        return figures_of(engine, tail, unfinished=not calm and engine.losses_go_on)

    def days_to_shortage(self, outage: Outage) -> float:
        engine = self._start(outage)
        while not (engine.finished or engine.settled):
            engine.advance()
            if (engine.outcome.shortfall - engine.normal.shortfall > engine.outcome.wanted * _NOTICEABLE).any():
                return (engine.step - 1) * STEP_DAYS[engine.scenario.step]
        return np.nan


def figures_of(engine: Engine, tail: Floats, unfinished: bool) -> Floats:
    totals = {name: engine.ledger.column(name, engine.step).sum() for name in FIGURES[:-2]}
    totals["household_extra_spending"] += tail[0]
    totals["export_extra_spending"] += tail[1]
    hours = engine.companion.summary()["facility_hours_lost"] if engine.companion else 0.0
    return np.array([*totals.values(), hours, unfinished])
