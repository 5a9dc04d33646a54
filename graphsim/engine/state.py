"""A running economy: the state that its rules declare, for the rows that have left their baseline."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Ints
from graphsim.rules.now import Shipments, State, Step
from graphsim.rules.orders import quantity
from graphsim.rules.rule import NO_ROWS, Array, Per, Rule, Shortcut
from graphsim.rules.shipping import regular_shipments

FEWEST_LINKS = 3000
"""A smaller economy is stepped whole, which is quicker than keeping track of its parts."""
LARGEST_PART = 0.4
"""So is one in which more than this share of the links has moved."""


def arrays_of(rules: Iterable[Rule]) -> list[Array]:
    """All that they declare, with the totals and what the stop rule has last seen."""
    own = [array for rule in rules for array in rule.state]
    totals = [Array(f"total.{array.name}", array.per) for array in own if array.totalled]
    return own + totals + [Array(f"seen.{one.name}", one.per, one.baseline) for one in own if one.settles is not None]


def resting(whole: EconomyArrays) -> EconomyArrays:
    """What is stepped while nothing has moved."""
    return whole if len(whole.links.need) < FEWEST_LINKS else whole.grown(NO_ROWS, NO_ROWS)


def _places(old: EconomyArrays, new: EconomyArrays) -> dict[Per, Ints | slice]:
    """Where the rows of an economy stand in a larger one."""
    if not old.part:
        return {per: slice(per.count(old)) for per in Per}
    _, sellers, needs, links = old.part
    if new.part:
        sellers, needs, links = map(np.searchsorted, new.part[1:], old.part[1:])
    return {
        Per.FIRM: sellers[: old.firm_count],
        Per.SELLER: sellers,
        Per.INPUT: needs[: old.final_needs.start],
        Per.FINAL_NEED: needs[old.final_needs] - new.final_needs.start,
        Per.REBUILDING_NEED: NO_ROWS,
        Per.NEED: needs,
        Per.LINK: links,
        Per.PRODUCT: slice(None),
    }


def baseline_state(arrays: Iterable[Array], economy: EconomyArrays, next_step: int, ring_rows: int = 0) -> State:
    state = State()
    for array in arrays:
        values = array.at_baseline(economy)
        if array.ring:
            more = np.zeros((max(0, ring_rows - len(values)), values.shape[1]))
            values = np.roll(np.concatenate([values, more]), next_step, axis=0)
        vars(state)[array.name] = values
    return state


@dataclass
class RunningEconomy(Step):
    rules: Sequence[Rule] = ()
    arrays: list[Array] = field(default_factory=list)

    @classmethod
    def at_baseline(cls, economy: EconomyArrays, rules: Sequence[Rule]) -> Self:
        arrays = arrays_of(rules)
        now = cls(economy, baseline_state(arrays, economy, 1), rules=rules, arrays=arrays)
        now.shipments = [regular_shipments(now, now.spells[0], quantity(economy))]
        return now

    def state_in(self, larger: EconomyArrays, next_step: int, arrays: Sequence[Array] | None = None) -> State:
        """A copy of the state, with the rows that it lacks at their baseline."""
        arrays, ours, places = arrays or self.arrays, vars(self.state), _places(self.economy, larger)
        state = baseline_state(arrays, larger, next_step, len(self.state.transit))
        for array in arrays:
            if array.ring or len(ours[array.name]):
                vars(state)[array.name][..., places[array.per]] = ours[array.name]
        return state

    def all_shipments(self) -> list[Shipments]:
        """Those of the last step, with what the resting links have sent."""
        part, batches = self.economy.part, []
        for batch in self.shipments if part else ():
            assert part
            amount = part.whole.links.quantity * batch.spell.share
            amount[part.links] = batch.amount
            batches.append(regular_shipments(replace(self, economy=part.whole), batch.spell, amount))
        return batches or self.shipments

    def as_whole(self) -> Self:
        """Between two steps, the same for the whole economy."""
        whole = self.economy.whole
        if whole is self.economy:
            return self
        return replace(self, economy=whole, state=self.state_in(whole, self.number + 1), shipments=self.all_shipments())

    def extend(self, economy: EconomyArrays) -> None:
        """Between two steps, go on with the whole economy and more orders for rebuilding."""
        self.shipments = self.all_shipments()
        self.state, self.economy = self.state_in(economy, self.number + 1), economy


WAKING = Rule(holds=Shortcut.ALL)


@WAKING.phase
def wake(now: Step) -> None:
    """Take in the rows that the rules are about to move."""
    assert isinstance(now, RunningEconomy)
    economy, whole = now.economy, now.economy.whole
    stirs = [stir for rule in now.rules if rule.stirs for stir in rule.stirs(now)] if economy.part else []
    now.woken, now.stirred = True, False
    if not stirs:
        return
    needs, sellers, everything = zip(*stirs, strict=True)
    grown = whole if any(everything) else economy.grown(np.concatenate(needs), np.concatenate(sellers), LARGEST_PART)
    if grown is not economy:
        now.state, now.economy = now.state_in(grown, now.number), grown


@WAKING.phase
def wake_again(now: Step) -> None:
    if now.stirred:
        wake.run(now)
