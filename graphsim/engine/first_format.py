"""Checkpoints of format 1. Their run is played again under the rules with which it began, and held against them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphsim.engine.engine import Engine
from graphsim.engine.setup import Setup
from graphsim.errors import InputError
from graphsim.model.built import BuiltModel
from graphsim.settings.disruptions import Disruption
from graphsim.units import STEP_DAYS, STEPS_PER_YEAR, StepName

_TOTAL_LOSS = 6  # Its column among the series.
_STOCK_DAYS = {"utility": 3.0, "transport": 3.0, "agriculture": 15.0, "service": 90.0}
RULES_OFF = {
    **{key: {"default": 0.0} for key in ("finished_days", "shelf_days", "patience_days")},
    "delay_cost": 0.0,
    "emergency_premium": None,
}


def _without_pools(built: BuiltModel) -> BuiltModel:
    economy = built.settings.economy and built.settings.economy.model_copy(update={"pool_services": False})
    return replace(built, settings=built.settings.model_copy(update={"economy": economy}))


def _in_whole_steps(disruption: Disruption, step: StepName) -> Disruption:
    if disruption.duration_days is None:
        return disruption
    steps = max(1, math.floor(disruption.duration_days / STEP_DAYS[step] + 0.5))
    return disruption.model_copy(update={"duration": steps, "duration_days": None})


def as_first_released(setup: Setup, added: list[Disruption]) -> tuple[Setup, list[Disruption]]:
    """The same run, with what its settings meant then spelled out."""
    scenario, given = setup.as_given, setup.as_given.behaviour.stock_days
    behaviour = {"stock_days": {"default": 30.0} | (_STOCK_DAYS if given is None else given), **RULES_OFF}
    then = {
        "steps": scenario.steps or 5 * STEPS_PER_YEAR[scenario.step],
        "behaviour": scenario.behaviour.model_copy(update=behaviour),
        "disruptions": tuple(_in_whole_steps(one, scenario.step) for one in scenario.disruptions),
    }
    setup = Setup(_without_pools(setup.built), scenario.model_copy(update=then), setup.hashes)
    setup.as_given = scenario
    setup.targets.slows_whole_edges = True
    return setup, [_in_whole_steps(one, scenario.step) for one in added]


def replayed(engine: Engine, notes: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Engine:
    while engine.step < min(notes["step"], engine.scenario.last_step):
        engine.advance()
    losses, stored = engine.series("total_loss"), arrays.get("ledger.series", np.empty(0))
    noise = 1e-9 * engine.setup.economy.needs.baseline.sum()
    if stored.shape[:-1] != losses.shape or not np.allclose(stored[:, _TOTAL_LOSS], losses, 1e-6, noise):
        raise InputError("it is damaged: its losses are not those of this run.")
    if engine.facilities:
        engine.facilities.restore(notes["facilities"], engine.step)
    return engine
