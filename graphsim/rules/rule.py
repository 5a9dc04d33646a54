"""What a rule declares. Starting, waking, checkpoints, the stop rule and the output columns follow from it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Flag, IntEnum, auto
from typing import Literal, NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints
from graphsim.findings import Findings
from graphsim.rules.now import Step

OfEconomy = Callable[[EconomyArrays], Floats]
NO_ROWS: Ints = np.empty(0, np.int64)


class Per(IntEnum):
    """What an array has a value for."""

    FIRM = auto()
    SELLER = auto()
    INPUT = auto()
    FINAL_NEED = auto()
    REBUILDING_NEED = auto()
    NEED = auto()
    LINK = auto()
    PRODUCT = auto()

    def count(self, economy: EconomyArrays) -> int:
        return _COUNTS[self](economy)


_COUNTS: dict[Per, Callable[[EconomyArrays], int]] = {
    Per.FIRM: lambda economy: economy.firm_count,
    Per.SELLER: lambda economy: len(economy.sellers.sales),
    Per.INPUT: lambda economy: len(economy.inputs.firm),
    Per.FINAL_NEED: lambda economy: len(economy.final.baseline),
    Per.REBUILDING_NEED: lambda economy: len(economy.needs.baseline) - economy.final_needs.stop,
    Per.NEED: lambda economy: len(economy.needs.baseline),
    Per.LINK: lambda economy: len(economy.links.need),
    Per.PRODUCT: lambda economy: economy.product_count,
}


@dataclass(frozen=True, eq=False)
class Array:
    """A part of the state, which phases read and write as `now.state.<name>`."""

    name: str
    per: Per
    baseline: float | OfEconomy = 0.0
    settles: float | OfEconomy | None = None
    """If given, a run goes on while it changes by more than `tolerance` times this size."""
    totalled: bool = False
    """Whether its gap to the baseline is added up over the run."""
    recorded: bool = False
    """Whether each step's values are kept."""
    ring: bool = False
    """Whether it has a row for each step ahead: that of step t is row t modulo their number."""

    def at_baseline(self, economy: EconomyArrays) -> Floats:
        """A new array."""
        if callable(self.baseline):
            return self.baseline(economy).astype(np.float64)
        values = np.zeros(self.per.count(economy))
        return values + self.baseline if self.baseline else values


class Measure(NamedTuple):
    """A column of the time series."""

    name: str
    read: Callable[[Step], float]
    net: bool = True
    """Whether it counts against the same step without disruptions. Then it must be 0 at baseline."""
    summed: bool = True
    """Whether its sum over the steps means something, and stands in the summary."""


class Loss(NamedTuple):
    """A part of `total_loss`: a totalled array that is 0 at baseline. Those of one name share a column."""

    name: str
    label: str
    array: str
    borne_by: Literal["household", "country", "firm"]
    in_goods: bool = False
    """Goods count only where they have a value."""

    def rows(self, economy: EconomyArrays) -> slice:
        if self.borne_by == "firm":
            return slice(None)
        return economy.households if self.borne_by == "household" else slice(economy.households.stop, None)


class Shortcut(Flag):
    """A way to spare work. It is taken only if every rule that applies declares that it holds."""

    NONE = 0
    MOVING_ROWS = auto()
    """Rows stay at their baseline until some rule's `stirs` names them, so the others need no stepping."""
    IN_SERIES = auto()
    """Closing any one edge of a stretch without junctions does the same."""
    LINEAR = auto()
    """While all orders leave, and arrive before a stock runs out, only extra freight is lost. It steers nobody."""
    EARLY_STOP = auto()
    """Once all orders are filled and no `buffers` are draining, nobody goes short again."""
    WITHOUT_REPORTS = auto()
    """It reads nothing of the rules that are `for_reports`, so those can be left out."""
    TWINS = auto()
    """What the only supplier of a named product does to its buyers does not depend on what the product costs."""
    ALL = MOVING_ROWS | IN_SERIES | LINEAR | EARLY_STOP | WITHOUT_REPORTS | TWINS


class Stir(NamedTuple):
    """Rows of the whole economy that have to be stepped from now on."""

    needs: Ints = NO_ROWS
    sellers: Ints = NO_ROWS
    everything: bool = False


@dataclass(frozen=True, eq=False)
class Rule:
    applies: Callable[[EconomyArrays], object] = lambda economy: True
    state: Sequence[Array] = ()
    losses: Sequence[Loss] = ()
    measures: Sequence[Measure] = ()
    holds: Shortcut | Callable[[EconomyArrays], Shortcut] = Shortcut.NONE
    stirs: Callable[[Step], Iterable[Stir]] | None = None
    """What it moves beyond the part that is being stepped."""
    buffers: Callable[[Step], Floats] | None = None
    """What is left before somebody goes short."""
    busy: Callable[[Step], bool] | None = None
    """Whether it has work ahead, so that the run must go on."""
    check: Callable[[EconomyArrays, Findings], object] | None = None
    """Looks at the settings before any run."""
    moves_by_itself: bool = False
    """Whether it leaves the baseline with no disruption, so that losses count against an undisrupted run."""
    for_reports: bool = False
    """No loss depends on it."""

    def phase(self, run: Callable[[Step], None]) -> "Phase":
        return Phase(run.__name__, self, run)


class Phase(NamedTuple):
    name: str
    rule: Rule
    run: Callable[[Step], None]
