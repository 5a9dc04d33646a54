"""What happened at each step, kept compactly and handed out as nested lists."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter, getitem
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphsim.facilities.agent import BaseAgent

Column = tuple[str, ...]
"""The keys that lead to a list in the records, from the agent's name on."""

_ACTIVE, _CAUSE = attrgetter("active"), attrgetter("cause_of_death")
_STORAGE, _ATTRIBUTES = attrgetter("storage"), attrgetter("attributes")


def _rows(records: Mapping[str, Any], columns: Iterable[Column], count: int, blank: object) -> list[Any]:
    """Row after row of earlier records, `blank` where the agent, flow or attribute has been added since."""

    def values(column: Column) -> Any:
        found: Any = records
        for key in column:
            if key not in found:
                return [blank] * count
            found = found[key]
        return found

    return [value for row in zip(*map(values, columns), strict=True) for value in row] if count else []


def _lists(columns: NDArray[Any]) -> list[list[Any]]:
    """Most columns never change after the initial state. Repeating one number saves three quarters of their memory."""
    steps = columns.shape[1] - 1
    steady = (columns[:, 2:] == columns[:, 1:2]).all(axis=1).tolist()
    changing = iter(columns[np.logical_not(steady)].tolist())
    starts = columns[:, :2].tolist()
    return [
        start[:1] + start[1:] * steps if same else next(changing) for start, same in zip(starts, steady, strict=True)
    ]


class StepRecords:
    """A row for the initial state and for each step, across all agents. It continues `rows` rows of `earlier` records.

    A step is recorded in a few calls that loop in C and write to one place, so that many agents cost no more each.
    """

    def __init__(self, agents: Iterable[BaseAgent], moved: list[float], earlier: Mapping[str, Any], rows: int) -> None:
        self._agents, self._moved, self._rows = list(agents), moved, rows
        self._zeros = [0.0] * len(moved)
        self._holders = [agent for agent in self._agents for _ in agent.storage]
        self._held = [currency for agent in self._agents for currency in agent.storage]
        columns: list[Column] = [(agent.name, *column) for agent in self._agents for column in agent._wiring.slots]
        columns += [(agent.name, "storage", held) for agent, held in zip(self._holders, self._held, strict=True)]
        columns += [(agent.name, "active") for agent in self._agents]
        self._places = {column: place for place, column in enumerate(columns)}
        self._numbers = array("d", _rows(earlier, columns, rows, 0))
        self._lay_out_attributes(earlier)

    def _lay_out_attributes(self, earlier: Mapping[str, Any]) -> None:
        known = [
            (agent, name)
            for agent in self._agents
            for name in {**earlier.get(agent.name, {}).get("attributes", {}), **agent.attributes}
        ]
        self._owners, self._names = [agent for agent, _ in known], [name for _, name in known]
        self._attribute_count = sum(len(agent.attributes) for agent in self._agents)
        self._other_columns: list[Column] = [(agent.name, "attributes", name) for agent, name in known]
        self._other_columns += [(agent.name, "cause_of_death") for agent in self._agents]
        self._others = _rows(earlier, self._other_columns, self._rows, None)

    def take(self) -> None:
        """Record the step that has just ended, and clear its amounts."""
        agents, numbers = self._agents, self._numbers
        if sum(map(len, map(_ATTRIBUTES, agents))) != self._attribute_count:
            self._lay_out_attributes(self.as_lists())
        numbers.fromlist(self._moved)
        numbers.fromlist([*map(getitem, map(_STORAGE, self._holders), self._held), *map(_ACTIVE, agents)])
        self._others += map(dict.get, map(_ATTRIBUTES, self._owners), self._names)
        self._others += map(_CAUSE, agents)
        self._moved[:] = self._zeros
        self._rows += 1

    def _table(self) -> NDArray[np.float64]:
        # A view, which must not be kept: the array cannot grow while it exists.
        return np.frombuffer(self._numbers).reshape(self._rows, len(self._places))

    def moved_since(self, row: int) -> NDArray[np.float64]:
        """The sum of each slot's amounts over the rows after this one."""
        total: NDArray[np.float64] = self._table()[row + 1 :, : len(self._moved)].sum(axis=0)
        return total

    def extremes_since(self, row: int) -> NDArray[np.float64]:
        """The lowest and the highest of every stock and head count, from this row on."""
        levels = self._table()[row:, len(self._moved) :]
        return np.array([levels.min(axis=0), levels.max(axis=0)])

    @property
    def width(self) -> int:
        """The number of figures in a row."""
        return len(self._places) + len(self._other_columns)

    def as_lists(self) -> dict[str, Any]:
        """The records of each agent."""
        records: dict[str, Any] = {
            agent.name: {"active": [], "cause_of_death": [], "storage": {}, "attributes": {}}
            | {"flows": {"in": {}, "out": {}}, "shortfall": {}, "discarded": {}}
            for agent in self._agents
        }
        table, first_count, width = self._table().T, len(self._places) - len(self._agents), len(self._other_columns)
        lists = _lists(table[:first_count]) + _lists(table[first_count:].astype(np.int64))
        lists += [self._others[place::width] for place in range(width)]
        for (*parents, key), values in zip([*self._places, *self._other_columns], lists, strict=True):
            level = records
            for parent in parents:
                level = level.setdefault(parent, {})
            level[key] = values
        return records

    def outcomes(self, clock: Sequence[float]) -> list[dict[str, Any]]:
        """When each agent first ran short and when it failed, as hours at the end of the step, and for how long."""
        hours = np.array(clock)
        return [self._outcome(agent, hours) for agent in self._agents]

    def _missing(self, agent: BaseAgent) -> NDArray[np.float64]:
        """The share of its individuals that have died, in each row."""
        active = self._table()[:, self._places[agent.name, "active"]]
        # An agent that was added on the way has no individuals in the rows before, and loses none there.
        most = np.maximum.accumulate(active)
        missing: NDArray[np.float64] = (most - active) / np.maximum(most, 1)
        return missing

    def hours_lost(self, agent: BaseAgent, clock: ArrayLike, hours_after: float = 0.0) -> float:
        """Hours times the share missing, over the rows whose hours `clock` gives. The last lasts for `hours_after`."""
        lengths = np.r_[np.diff(clock), hours_after]
        return round(float((self._missing(agent)[: len(lengths)] * lengths).sum()), 6)

    def _outcome(self, agent: BaseAgent, hours: NDArray[np.float64]) -> dict[str, Any]:
        table, lengths = self._table(), np.diff(hours, prepend=hours[0])
        inflows = {column[1]: slot for column, slot in agent._wiring.slots.items() if column[0] == "shortfall"}
        lacking = table[:, list(inflows.values())] > 0
        short = np.flatnonzero(lacking.any(axis=1))
        failed = np.flatnonzero(self._missing(agent) == 1)
        return {
            "facility": agent.name,
            "amount": agent.amount,
            "active": agent.active,
            "first_short_hour": round(float(hours[short[0]]), 6) if len(short) else None,
            "short_of": ", ".join(np.array(list(inflows))[lacking[short[0]]]) if len(short) else None,
            "failed_hour": round(float(hours[failed[0]]), 6) if len(failed) else None,
            "cause_of_death": agent.cause_of_death,
            "hours_short": round(float(lengths[short].sum()), 6),
            "hours_lost": self.hours_lost(agent, hours),
        }
