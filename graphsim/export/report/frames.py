"""The flows of a run at the steps that the report's slider offers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphsim.analysis import results
from graphsim.arrays import Flags, Floats, Ints
from graphsim.disruptions.schedule import Entry
from graphsim.engine import tables
from graphsim.engine.engine import Engine
from graphsim.engine.history import History

_MOST_FRAMES = 24
_FEWEST_FRAMES = 10
_MOST_EDGE_FRAMES = 300_000
_FADED = 0.01


@dataclass(frozen=True)
class Frame:
    step: int
    flows: pd.DataFrame
    losses_so_far: Floats
    """By row of `results.places`."""
    halted_firms: Ints


def loss_column(history: History) -> str:
    """Goods without a value per ton are missed by the ton."""
    return "total_loss" if history.setup.built.suppliers.valued else "undelivered_tons"


def last_notable(values: Floats) -> int:
    """The last step at which a series is above a hundredth of its peak; 0 if it never moves."""
    size = np.abs(values)
    return int(np.flatnonzero(size > max(_FADED * size.max(), 1e-12)).max(initial=0))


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
    """Watches a replay, from step 0 to `horizon`."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._steps: list[int] = []
        self.items: list[Frame] = []
        self.disruptions: list[Entry] = []
        self.horizon = history.steps
        """The step after which there is nothing more to see."""

    @property
    def disrupted(self) -> Flags:
        """For each step of the run, whether some disruption acts."""
        count = self._history.steps + 1
        acting: Flags = sum((entry.timing.level[:count] for entry in self.disruptions), np.zeros(count)) > 0
        return acting

    def _plan(self, engine: Engine) -> None:
        history = self._history
        self.disruptions = list(engine.schedule.entries)
        names = loss_column(history), "extra_freight", "production_loss"
        series = [history.ledger.column(name, history.steps) for name in names]
        self.horizon = min(history.steps, max(map(last_notable, [*series, self.disrupted * 1.0])) + 1)
        if not self.disrupted.any() and history.setup.scenario.time_weights:
            self.horizon = history.steps
        musts = [history.first_disrupted_step or 0, int(series[0][: self.horizon + 1].argmax())]
        turns = sorted(
            int(step) + 1
            for entry in self.disruptions
            for step in np.flatnonzero(np.diff(entry.timing.level[: self.horizon + 1] > 0))
        )
        room = np.clip(_MOST_EDGE_FRAMES // len(engine.built.transport.edges), _FEWEST_FRAMES, _MOST_FRAMES)
        self._steps = chosen_steps(self.horizon, musts, turns, int(room))

    def observe(self, engine: Engine) -> None:
        if engine.step == 0:
            self._plan(engine)
        if engine.step in self._steps:
            so_far = results.places(replace(self._history, ledger=engine.ledger))[loss_column(self._history)]
            hit = [e.rows for e in self.disruptions if e.disruption.type == "firms" and e.timing.level[engine.step]]
            firms = np.concatenate([np.empty(0, np.int64), *hit])
            self.items.append(Frame(engine.step, tables.edge_flows(engine), so_far.to_numpy(), firms))
