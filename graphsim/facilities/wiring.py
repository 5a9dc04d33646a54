"""Resolving every name in an agent's description, once, and saying where one is wrong."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Literal

from graphsim.errors import InputError, listing, suggest
from graphsim.facilities.curves import Shape, curve_function
from graphsim.facilities.flows import HAIR, Gate, Link, Reader, WiredFlow, give, take, take_from_category
from graphsim.facilities.members import Member, Wiring
from graphsim.facilities.paths import comparison_test, offer
from graphsim.findings import Findings
from graphsim.settings.facilities import Curve, Flow, hours_in

MARKET = "market:"
DIRECTIONS: tuple[Literal["in"], Literal["out"]] = ("in", "out")


def lifetime_hours(agent: Member) -> float:
    """The agent's `lifetime` property, in hours."""
    lifetime = agent.properties.get("lifetime", {})
    if not (isinstance(lifetime.get("value"), int | float) and lifetime["value"] > 0):
        raise InputError("The agent needs a property such as lifetime: {value: 720, unit: hour}, above 0.")
    try:
        return float(lifetime["value"] * hours_in(lifetime.get("unit") or "hour"))
    except ValueError as error:
        raise InputError(f"The property 'lifetime': {error}") from None


class Wirer:
    """Gives one agent its wiring. Problems go to `findings`, so that all are reported together."""

    def __init__(self, agent: Member, findings: Findings) -> None:
        self.agent, self.model, self.findings = agent, agent.model, findings

    def wire(self, moved: list[float]) -> None:
        agent = self.agent
        agent._wiring = wiring = Wiring(moved=moved)
        self._check_storage()
        described = [
            (f"flows.{direction}.{currency}", direction, currency, settings)
            for direction in DIRECTIONS
            for currency, settings in agent.settings.flows.get(direction, {}).items()
        ]
        # Connections come first, since a path may read those of any flow.
        for place, direction, currency, settings in described:
            wiring.flows.append(self._connect(place, direction, currency, settings))
        for flow, (place, _, _, settings) in zip(wiring.flows, described, strict=True):
            self._add_rules(place, flow, settings)
        wiring.running = tuple(flow for flow in wiring.flows if flow.value)
        for name, threshold in agent.settings.thresholds.items():
            with self._at(f"thresholds.{name}.path"):
                wiring.thresholds += ((name, comparison_test(agent, threshold.path, threshold)),)
        with self._at(""):
            agent.check()

    def _report(self, place: str, message: str) -> None:
        where = f"agents.{self.agent.name}.{place}".rstrip(".")
        self.findings.add("error", f"{where}: {message}", file=self.model._file)

    @contextmanager
    def _at(self, place: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._report(place, str(error))

    def _check_currency(self, name: str, *, category_allowed: bool) -> None:
        categories = self.model.categories
        if name in categories and not category_allowed:
            raise InputError(f"'{name}' is a category. Name one of its members: {', '.join(categories[name])}.")
        if name not in self.model.currencies and name not in categories:
            known = [*self.model.currencies, *categories]
            hint = suggest(name, [*self.model._other_currencies, *known]) or offer(name, known)
            raise InputError(f"Unknown currency '{name}'.{hint} A new one is declared under currencies.")

    def _check_storage(self) -> None:
        agent = self.agent
        for currency, stock in agent.storage.items():
            with self._at(f"{'capacity' if currency in agent.capacity else 'storage'}.{currency}"):
                self._check_currency(currency, category_allowed=False)
                if currency not in agent.capacity:
                    raise InputError(f"There is no capacity for '{currency}'. Add it under capacity.")
            each = agent.capacity.get(currency)
            if each is not None and stock > each * agent.amount * (1 + HAIR):
                message = f"{stock:g} is above the capacity of {each * agent.amount:g} ({each:g} x {agent.amount})."
                self._report(f"storage.{currency}", f"{message} Lower the storage or raise the capacity.")
        if not isinstance(agent.attributes.get("age"), int | float):
            self._report("attributes.age", "Give the age as a number of hours.")

    def _connect(self, place: str, direction: str, currency: str, settings: Flow) -> WiredFlow:
        links: list[Link] = []
        with self._at(place):
            self._check_currency(currency, category_allowed=direction == "in" or not settings.value)
            for name in settings.connections:
                with self._at(f"{place}.connections"):
                    link = self._link(direction, currency, name)
                    if any(other.name == link.name for other in links):
                        raise InputError(f"'{link.name}' is listed twice. Remove one.")
                    links.append(link)
        transfer = give if direction == "out" else take_from_category if currency in self.model.categories else take
        unmet = self.agent._wiring.slot("shortfall" if direction == "in" else "discarded", currency)
        return WiredFlow(direction, currency, settings, settings.value, tuple(links), unmet, transfer)

    def _link(self, direction: str, currency: str, name: str) -> Link:
        agents, slot = self.model.agents, self.agent._wiring.slot
        if name.startswith(MARKET):
            self._check_market(direction, currency, name)
            return Link(name, None, {currency: slot("flows", direction, currency, name)})
        store = agents.get(name, self.agent if name == "self" else None)
        if store is None:
            raise InputError(f"Unknown agent '{name}'.{offer(name, [*agents, 'self'])}")
        held = [currency] if currency in store.capacity else store._stored_members(currency)
        if not held:
            raise InputError(f"'{store.name}' has no capacity for '{currency}'. Give it some, or connect elsewhere.")
        return Link(store.name, store, {member: slot("flows", direction, member, store.name) for member in held})

    def _check_market(self, direction: str, currency: str, name: str) -> None:
        sector, sectors = name.removeprefix(MARKET), self.model._sectors
        if sectors is None:
            raise InputError(f"'{name}' needs an economy. Run this under a scenario's facilities, or connect a store.")
        if direction == "out" or currency in self.model.categories:
            raise InputError(f"'{name}' can only be a connection of an inflow of one currency.")
        if sector not in sectors:
            raise InputError(f"The economy has no sector '{sector}'.{offer(sector, sectors)}")
        if self.agent.settings.location is None:
            raise InputError(f"'{name}' depends on the nearest households. Give the agent a location.")

    def _add_rules(self, place: str, flow: WiredFlow, settings: Flow) -> None:
        agent = self.agent
        for name in settings.requires:
            with self._at(f"{place}.requires"):
                flow.requires += (self._earlier_inflow(flow, name),)
        for path, criterion in settings.criteria.items():
            with self._at(f"{place}.criteria.{path}"):
                attribute = buffer_attribute(flow.direction, flow.currency, path)
                flow.gates += (Gate(comparison_test(agent, path, criterion), criterion.buffer, attribute),)
        if settings.growth.daily and (daily := self._curve(f"{place}.growth.daily", settings.growth.daily)):
            hourly = [daily(hour / 24) for hour in range(24)]
            flow.weights += (lambda: hourly[self.model.hour],)
        if settings.growth.lifetime and (life := self._curve(f"{place}.growth.lifetime", settings.growth.lifetime)):
            with self._at(f"{place}.growth.lifetime"):
                lifetime = lifetime_hours(agent)
                flow.weights += (lambda: life(agent.attributes["age"] / lifetime),)
        for entry in settings.weighted:
            with self._at(f"{place}.weighted"):
                flow.weights += (self._weight(entry),)
        flow.scaled = bool(flow.requires or flow.gates or flow.weights)
        if settings.deprive and flow.direction == "out":
            self._report(f"{place}.deprive", "Only an inflow can be lacking. Remove this key.")
        elif settings.deprive:
            flow.reserve = settings.deprive.value * hours_in(settings.deprive.unit)
            flow.reserve_attribute = reserve_attribute(flow.currency)

    def _earlier_inflow(self, flow: WiredFlow, name: str) -> WiredFlow:
        flows = self.agent._wiring.flows
        inflows = {other.currency: other for other in flows if other.direction == "in"}
        if name not in inflows:
            raise InputError(f"The agent has no inflow '{name}'.{offer(name, inflows)}")
        if flows.index(inflows[name]) >= flows.index(flow):
            raise InputError(f"The inflow '{name}' has not run by then. A flow can require those written before it.")
        return inflows[name]

    def _curve(self, place: str, curve: Curve) -> Shape | None:
        shape = curve_function(curve)
        if shape is None:
            self._report(place, "The curve is 0 from start to end, so it has no mean to be divided by.")
        return shape

    def _weight(self, entry: float | str) -> Reader:
        agent = self.agent
        read: Reader
        if not isinstance(entry, str):
            read = lambda: entry  # noqa: E731
        elif entry in agent.storage:
            return lambda: agent.storage[entry] / agent.active
        elif entry in agent.properties:
            read = lambda: agent.properties[entry]["value"]  # noqa: E731
        elif entry in agent.attributes:
            read = lambda: agent.attributes[entry]  # noqa: E731
        else:
            known = [*agent.storage, *agent.properties, *agent.attributes]
            raise InputError(f"'{entry}' is no stored currency, property or attribute.{offer(entry, known)}")
        if not (isinstance(read(), int | float) and (read() >= 0 or self.model.step_num)):
            raise InputError(f"A weight must be a number of 0 or more, and '{entry}' is {read()!r}.")
        return read


def narrowest_store(agents: Collection[Member]) -> tuple[float, str]:
    """The longest step that the stores which are both filled and drawn on can bridge, and the flow that sets it.

    A store passes on no more than its capacity in a step, so a longer one would starve the flow of what is there.
    """
    flows = [(agent, flow) for agent in agents for flow in agent._wiring.running]
    filled = {(link.store, flow.currency) for _, flow in flows if not flow.inward for link in flow.links}
    longest = [(math.inf, "")]
    for agent, flow in flows:
        stores = [link.store for link in flow.links if link.store and (link.store, flow.currency) in filled]
        if flow.inward and agent.amount and not flow.settings.weighted and stores and len(stores) == len(flow.links):
            hours = sum(store.capacity[flow.currency] * store.amount for store in stores) / (flow.value * agent.amount)
            # A store of under an hour, or one with rules of its own, may be meant to be the bottleneck.
            if hours == 1 or (hours > 1 and not any(store.settings.flows for store in stores)):
                holders = listing(store.name for store in stores)
                longest.append((hours, f"{holders} can hold {agent.name}'s {flow.currency} of {hours:g} hours"))
    return min(longest)


def buffer_attribute(direction: str, currency: str, path: str) -> str:
    return f"{direction}_{currency}_criteria_{path}_buffer"


def reserve_attribute(currency: str) -> str:
    return f"in_{currency}_deprive"
