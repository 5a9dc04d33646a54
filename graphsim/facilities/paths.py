"""What criteria and thresholds read, and how they compare it."""

import operator
from collections.abc import Iterable, Sequence

from graphsim.errors import InputError, listing, suggest
from graphsim.facilities.flows import Reader, Test
from graphsim.facilities.members import Member
from graphsim.settings.facilities import Reading

_LIMITS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def offer(name: object, known: Iterable[object]) -> str:
    """The nearest known name or, if none is near, some of those that there are."""
    options = list(known)
    return suggest(name, options) or (f" Known here: {listing(options)}." if options else "")


def _total(agent: Member, currencies: Sequence[str]) -> Reader:
    return lambda: sum(map(agent.storage.__getitem__, currencies))


def _stock_reader(agent: Member, path: str) -> Reader | None:
    if path in agent.storage:
        return lambda: agent.storage[path]
    if members := agent._stored_members(path):
        return _total(agent, members)
    currency = path.removesuffix("_ratio")
    if currency not in agent.storage or currency not in agent.model.currencies:
        return None
    category = agent.model.currencies[currency].category
    if category is None:
        raise InputError(f"'{path}' is a share of a category, and '{currency}' has none. Give it a category.")
    whole = _total(agent, agent._stored_members(category))
    return lambda: stock / whole() if (stock := agent.storage[currency]) else 0.0


def _connection_readers(agent: Member, path: str) -> list[Reader] | None:
    direction, _, rest = path.partition("_")
    currency = rest if rest in agent.model.currencies else rest.removesuffix("_ratio")
    category = agent.model.currencies[currency].category if currency in agent.model.currencies else None
    flows = {(flow.direction, flow.currency): flow for flow in agent._wiring.flows}
    flow = flows.get((direction, currency)) or flows.get((direction, category or ""))
    if flow is None:
        return None
    stores = [agent.model.agents[link.name] for link in flow.links if link.store]
    readers = [reader for store in stores if (reader := _stock_reader(store, rest))]
    if not readers:
        raise InputError(f"'{path}' has nothing to read: no connection of that flow stores '{currency}'.")
    return readers


def readers_of(agent: Member, path: str) -> list[Reader]:
    """A reader for each place that the path looks at: the agent itself, or the connections of one of its flows."""
    if path in agent.attributes:
        if not isinstance(agent.attributes[path], int | float):
            raise InputError(f"The attribute '{path}' is {agent.attributes[path]!r}, where a number is needed.")
        return [lambda: agent.attributes[path]]
    if own := _stock_reader(agent, path):
        return [own]
    if connected := _connection_readers(agent, path):
        return connected
    stocks = [*agent.storage, *(f"{flow.direction}_{flow.currency}" for flow in agent._wiring.flows)]
    known = [*agent.attributes, *stocks, *(f"{stock}_ratio" for stock in stocks)]
    raise InputError(f"Unknown path '{path}'.{offer(path, known)}")


def _compared(read: Reader, comparison: Reading) -> Test:
    holds, limit = _LIMITS[comparison.limit], round(comparison.value, 6)
    below, above = limit - 1e-6, limit + 1e-6

    def test() -> bool:
        # Rounding is slow, and only matters close to the limit.
        reading = read()
        return bool(holds(round(reading, 6) if below < reading < above else reading, limit))

    return test


def comparison_test(agent: Member, path: str, comparison: Reading) -> Test:
    """A function that says whether the comparison holds now."""
    tests = [_compared(read, comparison) for read in readers_of(agent, path)]
    if len(tests) == 1:
        return tests[0]
    combine = all if comparison.connections == "all" else any
    return lambda: combine(test() for test in tests)
