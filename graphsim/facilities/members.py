"""What wiring and paths need to know of an agent and of its model."""

import random
from array import array
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from graphsim.facilities.flows import Store, Test, WiredFlow
from graphsim.settings.facilities import AgentSettings, ClockSettings, Currency


@dataclass(slots=True)
class Wiring:
    """An agent's flows in the order in which they run, and its thresholds."""

    flows: list[WiredFlow] = field(default_factory=list)
    running: tuple[WiredFlow, ...] = ()
    """Those that do more than declare a connection."""
    thresholds: tuple[tuple[str, Test], ...] = ()
    slots: dict[tuple[str, ...], int] = field(default_factory=dict)
    """For each column of the agent's records, its place in `moved`."""
    moved: list[float] = field(default_factory=list)
    """The amounts of the step under way: one list for all the agents of a model."""

    def slot(self, *column: str) -> int:
        """The place of a column in `moved`. Two flows share one if they draw one currency from one connection."""
        if column not in self.slots:
            self.slots[column] = len(self.moved)
            self.moved.append(0.0)
        return self.slots[column]


class Community:
    """The names that agents share, and their clock."""

    agents: Mapping[str, "Member"]

    def __init__(self, settings: ClockSettings) -> None:
        self.settings = settings
        self.currencies: dict[str, Currency] = {}
        self.categories: dict[str, list[str]] = {}
        self.rng = random.Random(settings.seed)
        """Saved with the model, and so the place for a subclass to draw from."""
        self.hour = settings.start_time.hour
        """The clock's whole hour."""
        self._hours = array("d", [0.0])
        self._file = ""
        """Where the configuration came from, for messages."""
        self._sectors: Collection[str] | None = None
        """Those that `market:` can name, inside a scenario."""
        self._other_currencies: Collection[str] = ()
        """Those that the library would have added, for suggestions."""

    @property
    def step_num(self) -> int:
        return len(self._hours) - 1


class Member(Store):
    """A store with flows of its own."""

    def __init__(self, model: Community, name: str, settings: AgentSettings) -> None:
        super().__init__(name, settings)
        self.model = model
        self.properties: dict[str, dict[str, Any]] = {
            key: figure.model_dump(exclude_defaults=True) for key, figure in settings.properties.items()
        }
        self._wiring = Wiring()

    def check(self) -> None:
        """Called before the first step. A subclass raises `InputError` here if it lacks something."""

    def _stored_members(self, category: str) -> list[str]:
        """The currencies of a category for which this agent has capacity."""
        return [member for member in self.model.categories.get(category, ()) if member in self.capacity]
