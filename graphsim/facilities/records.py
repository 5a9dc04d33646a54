"""An agent's history, kept compactly and handed out as nested lists."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any

from graphsim.facilities.agent import BaseAgent


def _column(records: Mapping[str, Any], keys: Sequence[str], rows: int) -> Any:
    """A column of earlier records; zeros, if the agent or flow has been added since."""
    found: Any = records
    for key in keys:
        if key not in found:
            return [0] * rows
        found = found[key]
    return found


class History:
    """A row for the initial state and for each step. It continues `earlier`, which has `rows` of them."""

    __slots__ = ("_amounts", "_attributes", "_causes", "_columns", "_zeros", "active", "agent", "storage")

    def __init__(self, agent: BaseAgent, earlier: Mapping[str, Any], rows: int) -> None:
        self.agent = agent
        self.active = array("q", _column(earlier, ["active"], rows))
        self.storage = {key: array("d", _column(earlier, ["storage", key], rows)) for key in agent.storage}
        self._causes = list(earlier.get("cause_of_death", [None] * rows))
        self._attributes = {name: list(values) for name, values in earlier.get("attributes", {}).items()}
        self._columns = agent.wiring.columns
        self._zeros = [0.0] * len(self._columns)
        # Row after row in one array, so that a step's amounts are stored in a single call.
        self._amounts = array("d", self._zeros) * rows
        for slot, column in enumerate(self._columns if rows else ()):
            self._amounts[slot :: len(self._columns)] = array("d", _column(earlier, column, rows))

    def take(self) -> None:
        """Record the step that has just ended, and clear its amounts."""
        agent = self.agent
        storage, attributes, wiring = agent.storage, agent.attributes, agent.wiring
        for currency, stocks in self.storage.items():
            stocks.append(storage[currency])
        if len(attributes) != len(self._attributes):
            for name in attributes:
                if name not in self._attributes:
                    self._attributes[name] = [None] * len(self.active)
        for name, values in self._attributes.items():
            values.append(attributes.get(name))
        self.active.append(agent.active)
        self._causes.append(agent.cause_of_death)
        self._amounts.fromlist(wiring.moved)
        wiring.moved = self._zeros.copy()

    def amounts(self, slot: int, first_row: int = 0) -> "array[float]":
        """What one of the agent's slots held at each step."""
        width = len(self._columns)
        return self._amounts[first_row * width + slot :: width]

    def as_lists(self) -> dict[str, Any]:
        records: dict[str, Any] = {
            "active": self.active.tolist(),
            "cause_of_death": self._causes.copy(),
            "storage": {currency: stocks.tolist() for currency, stocks in self.storage.items()},
            "attributes": {name: values.copy() for name, values in self._attributes.items()},
            "flows": {"in": {}, "out": {}},
            "shortfall": {},
            "discarded": {},
        }
        for slot, (*parents, key) in enumerate(self._columns):
            level = records
            for parent in parents:
                level = level.setdefault(parent, {})
            level[key] = self.amounts(slot).tolist()
        return records

    def outcome(self, hours: Sequence[float]) -> dict[str, Any]:
        """When the agent first ran short and when it failed, as hours at the end of the step, and for how long."""
        agent, active = self.agent, self.active
        short: dict[int, list[str]] = {}
        for slot, (kind, *names) in enumerate(self._columns):
            if kind == "shortfall" and any(amounts := self.amounts(slot)):
                for row in (row for row, amount in enumerate(amounts) if amount):
                    short.setdefault(row, []).extend(names)
        first_short = min(short, default=None)
        # An agent that was added on the way has no individuals in the rows before.
        born = next((row for row, count in enumerate(active) if count), len(active))
        deaths = [row for row in range(born + 1, len(active)) if active[row] != active[row - 1]]
        failed = deaths[-1] if deaths and not active[-1] else None
        lost = sum((active[row - 1] - active[row]) * (hours[-1] - hours[row]) for row in deaths)
        return {
            "facility": agent.name,
            "amount": agent.amount,
            "active": agent.active,
            "first_short_hour": None if first_short is None else round(hours[first_short], 6),
            "short_of": None if first_short is None else ", ".join(short[first_short]),
            "failed_hour": None if failed is None else round(hours[failed], 6),
            "cause_of_death": agent.cause_of_death,
            "hours_short": round(sum((hours[row] - hours[row - 1] for row in short if row), 0.0), 6),
            "hours_lost": round(lost / max(agent.amount, 1), 6),
        }
