"""The conditions that a network passes through in an event."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphsim.disruptions.effects import ActiveDisruption, network_effects
from graphsim.disruptions.timing import timing_of
from graphsim.evaluate.evaluator import Strike
from graphsim.network.transport import TransportNetwork
from graphsim.routing.condition import Condition
from graphsim.settings.scenario import Scenario
from graphsim.units import STEP_DAYS


class Span(NamedTuple):
    condition: Condition
    days: float


def spans_of(network: TransportNetwork, strikes: Sequence[Strike], scenario: Scenario) -> list[Span]:
    """Each condition other than the usual one, with the days that it lasts in all."""
    strikes = [strike for strike in strikes if strike.disruption.type == "edges"]
    if not strikes:
        return []
    clock = scenario.step, scenario.last_step, scenario.calendar(), np.random.default_rng
    timings = [timing_of(strike.disruption, *clock, str(strike.disruption.name)) for strike in strikes]
    cuts = np.unique(np.concatenate([timing.cuts for timing in timings]))
    levels = np.column_stack([timing.levels[:, np.searchsorted(timing.cuts, cuts)].ravel() for timing in timings])
    days = np.resize(np.diff(cuts, prepend=0.0) * STEP_DAYS[scenario.step], len(levels))
    distinct, position = np.unique(levels, axis=0, return_inverse=True)
    spans = []
    for own, lasting in zip(distinct.tolist(), np.bincount(position.ravel(), days).round(8).tolist(), strict=True):
        pairs = zip(strikes, own, strict=True)
        active = [ActiveDisruption(one.disruption, one.rows, level, parts=one.parts) for one, level in pairs if level]
        if active and lasting:
            spans.append(Span(network_effects(active, network)[0], lasting))
    return spans
