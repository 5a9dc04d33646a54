"""What failures and repairs become in a run: closures of so many days, and firms that lack capital."""

from collections.abc import Iterator, Sequence

import numpy as np

from graphsim.arrays import Flags, Floats
from graphsim.errors import InputError
from graphsim.evaluate.evaluator import Strike
from graphsim.settings.base import MAX_DAYS
from graphsim.settings.disruptions import EdgeDisruption, FirmDisruption, TimedDisruption
from graphsim.settings.hazard import Hazard
from graphsim.settings.scenario import Scenario
from graphsim.units import STEP_DAYS


def without(strikes: Sequence[Strike], edges: Flags) -> Iterator[Strike]:
    for strike in strikes:
        if strike.disruption.type != "edges":
            yield strike
        elif len(rows := strike.rows[~edges[strike.rows]]):
            yield Strike(strike.disruption, rows, strike.parts and strike.parts.take(~edges[strike.parts.edge]))


def days_of(disruption: TimedDisruption, scenario: Scenario) -> float:
    return disruption.duration_days or (disruption.duration or 0) * STEP_DAYS[scenario.step]


def with_duration_factor(hazard: Hazard, scenario: Scenario) -> Hazard:
    """The hazard with its `duration_factor` on the durations of its effects."""
    if hazard.duration_factor == 1:
        return hazard

    def stretched(effect: TimedDisruption) -> TimedDisruption:
        days = days_of(effect, scenario) * hazard.duration_factor
        return effect.model_copy(update={"duration": None, "duration_days": days}) if days else effect

    edges, firms = (tuple(map(stretched, effects)) for effects in (hazard.edge_effects, hazard.firms))
    return hazard.model_copy(update={"duration_days": None, "edges": edges, "firms": firms})


def days_closed(strikes: Sequence[Strike], scenario: Scenario, edge_count: int) -> Floats:
    days = np.zeros(edge_count)
    for hit, rows, _ in strikes:
        if isinstance(hit, EdgeDisruption) and hit._capacity_left == 0:
            days[rows] = np.maximum(days[rows], days_of(hit, scenario))
    return days


def _in_days(days: float) -> str:
    return f"{days:g} day{'s' * (days != 1)}"


def closures(days: Floats, what: str) -> Iterator[Strike]:
    for length in np.unique(days[days > 0]).tolist():
        if length > MAX_DAYS:
            raise InputError(f"A repair would take {length:,.0f} days. Check that repair_usd_per_day is in USD.")
        closure = EdgeDisruption(name=f"{what} closed for {_in_days(length)}", duration_days=length)
        yield Strike(closure, np.flatnonzero(days == length))


def capital_losses(share: Floats, days: Floats) -> Iterator[Strike]:
    """Firms that lose the same whole percentage are struck together."""
    percent = np.rint(100 * np.minimum(share, 1.0))
    for lost, length in np.unique(np.column_stack([percent, days])[(percent > 0) & (days > 0)], axis=0).tolist():
        keys = {"name": f"Firms without {lost:g}% of their capital for {_in_days(length)}", "duration_days": length}
        hit = FirmDisruption.parse(keys | {"capital_destroyed": lost / 100})
        yield Strike(hit, np.flatnonzero((percent == lost) & (days == length)))


def long_enough(scenario: Scenario, strikes: Sequence[Sequence[Strike]]) -> Scenario:
    hits = tuple(strike.disruption for own in strikes for strike in own)
    needed = scenario.model_copy(update={"disruptions": hits}).last_step
    return scenario if needed == scenario.last_step else scenario.model_copy(update={"steps": needed})
