"""What the phases of a step work on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints
from graphsim.disruptions.effects import UNDISRUPTED, Spell
from graphsim.disruptions.schedule import Schedule
from graphsim.routing.routes import Routes

_Kept = TypeVar("_Kept")


class State:
    """The arrays that the rules declare, as attributes."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Floats: ...

        def __setattr__(self, name: str, values: Floats) -> None: ...


@dataclass
class Shipments:
    """A batch of goods that leave in one spell. The arrays have a value for each shipment."""

    kind: str
    """`regular` (one for each link), `overflow` around full edges, or `spot`."""
    spell: Spell
    link: Ints
    need: Ints
    seller: Ints
    amount: Floats
    freight: Floats
    """Over the link's baseline route, as a share of the amount."""
    lead: Floats
    route: Ints
    routes: Callable[[], Routes]
    pooled_markup: Floats | None = None
    """By seller, for goods that come from all sellers with some to offer. `seller` is then the link's own."""


class Unsent(IntEnum):
    """Why an order stayed behind. Where several reasons hold, the first answers for it."""

    CUT_OFF = 0
    GIVEN_UP = 1
    BARRED = 2
    UNFILLED = 3
    NO_ROOM = 4

    @property
    def is_obstacle(self) -> bool:
        """Whether the goods found no way, although somebody may trade them."""
        return self in (Unsent.CUT_OFF, Unsent.GIVEN_UP, Unsent.NO_ROOM)


class HeldBack(NamedTuple):
    reason: Unsent
    link: Ints
    amount: Floats
    """The most that this reason answers for."""


AT_CAPACITY, DAMAGED, STOCK_LOST = -1, -2, -3


@dataclass
class Reasons:
    """What a step notes when it is asked why."""

    limited_by: Ints
    """For each firm: the input that held it back, or one of the three codes above."""
    stock_left: Floats
    """Of that input."""
    ahead: tuple[Ints, Floats] | None = None
    """The same two for the next step, by the stocks at the end of this one."""


@dataclass
class Step:
    """One economy in the step that it is making, or has just made."""

    economy: EconomyArrays
    """The part that moves, or the whole."""
    state: State
    schedule: Schedule | None = None
    number: int = 0
    spells: tuple[Spell, ...] = UNDISRUPTED
    spells_are_new: bool = False
    """Whether they differ from those of the step before."""
    woken: bool = False
    """Whether the rows that they touch are being stepped already."""
    stirred: bool = False
    """Set by a phase that has moved further rows since the economy was last woken."""
    shipments: list[Shipments] = field(default_factory=list)
    held_back: list[HeldBack] = field(default_factory=list)
    """Obstacles are always noted, and the other reasons when the step is asked why."""
    threshold: float = 0.0
    """Changes below this share of the economy's slack do not spread. Without one, all do."""
    undisrupted: "Step | None" = None
    """The same step without disruptions, where that is not the baseline."""
    reasons: Reasons | None = None
    _kept: dict[Any, Any] = field(default_factory=dict)

    def kept(self, make: Callable[[], _Kept]) -> _Kept:
        """A rule's own object for this run, such as a cache. It is no part of a checkpoint."""
        if make not in self._kept:
            self._kept[make] = make()
        return cast(_Kept, self._kept[make])

    def delivered(self, spell: Spell | None = None) -> Floats:
        """What has left for each link by any way, in one spell or in all."""
        first, *others = (batch for batch in self.shipments if spell is None or batch.spell is spell)
        delivered = first.amount.copy() if others else first.amount
        for batch in others:
            np.add.at(delivered, batch.link, batch.amount)
        return delivered
