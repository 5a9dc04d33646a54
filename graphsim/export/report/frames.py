"""The flows of a run at the steps that the report's slider offers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphsim.analysis import results
from graphsim.arrays import Floats, Ints
from graphsim.engine import tables
from graphsim.engine.engine import Engine
from graphsim.engine.history import History
from graphsim.engine.measures import Totals
from graphsim.export.timeseries import Timeseries

_MOST_FRAMES = 24
_FEWEST_FRAMES = 10
_MOST_EDGE_FRAMES = 300_000


@dataclass(frozen=True)
class Frame:
    step: int
    flows: pd.DataFrame
    losses_so_far: Floats
    """By row of `results.places`."""
    halted_firms: Ints


def chosen_steps(last: int, musts: list[int], turns: list[int], most: int) -> list[int]:
    """Steps from 0 to `last`: the `musts`, then `turns` up to half of the room, then more early ones than late."""
    chosen = {0, last, *musts}
    for step in turns:
        if len(chosen) < most // 2:
            chosen.add(step)
    start = min(musts, default=0)
    stretched = np.sqrt(np.abs(np.arange(last + 1) - start)) * np.where(np.arange(last + 1) < start, -0.2, 1.0)
    while len(chosen) < min(most, last + 1):
        chosen.add(int(np.abs(stretched[:, None] - stretched[sorted(chosen)]).min(axis=1).argmax()))
    return sorted(chosen)


class Frames:
    """Watches a replay, from step 0."""

    timeseries: Timeseries

    def __init__(self, history: History) -> None:
        self._history = history
        self.items: list[Frame] = []

    def _plan(self, engine: Engine) -> None:
        self.timeseries = timeseries = Timeseries(self._history, engine)
        musts = [self._history.first_disrupted_step or 0, int(timeseries.losses[: timeseries.horizon + 1].argmax())]
        turns = sorted(
            int(step) + 1
            for entry in timeseries.disruptions
            for step in np.flatnonzero(np.diff(entry.timing.level[: timeseries.horizon + 1] > 0))
        )
        room = np.clip(_MOST_EDGE_FRAMES // max(len(engine.built.transport.edges), 1), _FEWEST_FRAMES, _MOST_FRAMES)
        self._steps = chosen_steps(timeseries.horizon, musts, turns, int(room))

    def observe(self, engine: Engine) -> None:
        if engine.step == 0:
            self._plan(engine)
        if engine.step in self._steps:
            so_far = results.places(replace(self._history, totals=Totals.of(engine.now)))[self.timeseries.loss_column]
            acting = [entry for entry in self.timeseries.disruptions if entry.timing.level[engine.step]]
            firms = [np.empty(0, np.int64), *(entry.rows for entry in acting if entry.disruption.type == "firms")]
            self.items.append(Frame(engine.step, tables.edge_flows(engine), so_far.to_numpy(), np.concatenate(firms)))
