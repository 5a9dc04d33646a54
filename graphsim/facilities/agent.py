"""An agent: identical individuals with storage, flows and thresholds."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from graphsim.errors import InputError
from graphsim.facilities.paths import offer, readers_of
from graphsim.facilities.wiring import Wiring, buffer_attribute, reserve_attribute
from graphsim.findings import FindingsError
from graphsim.settings.facilities import AgentSettings, Scalar, hours_in

if TYPE_CHECKING:
    from graphsim.facilities.agent_model import AgentModel

CLASSES: dict[str, type["BaseAgent"]] = {}
"""Subclasses, by their own name and by the `agent_class` that they were declared with."""


class BaseAgent:
    """A facility. Its fields are those of an agent in a configuration, without the library.

    A subclass is registered under its name, and under a label with `class Pump(BaseAgent, agent_class="pumps")`. It
    keeps its fixed figures in `properties` and its state in `attributes`, which are recorded and saved.
    """

    default_properties: ClassVar[dict[str, dict[str, Any]]] = {}
    default_attributes: ClassVar[dict[str, Scalar]] = {}
    _label: ClassVar[str] = "BaseAgent"

    def __init_subclass__(cls, agent_class: str | None = None) -> None:
        cls._label = agent_class or cls.__name__
        CLASSES[cls._label] = CLASSES[cls.__name__] = cls

    def __init__(self, model: "AgentModel", name: str, **fields: Any) -> None:
        try:
            self.settings = settings = AgentSettings.parse(fields)
        except FindingsError as error:
            raise FindingsError(replace(f, message=f"agents.{name}: {f.message}") for f in error.findings) from None
        if settings.prototypes:
            raise InputError(f"agents.{name}.prototypes: Prototypes are merged by AgentModel.from_config. Use that.")
        self.model = model
        self.name = name
        self.agent_class = settings.agent_class or self._label
        self.amount = settings.amount
        self.active = settings.amount
        self.cause_of_death: str | None = None
        self.capacity = dict(settings.capacity)
        self.storage = dict.fromkeys(settings.capacity, 0.0) | settings.storage
        self.properties: dict[str, dict[str, Any]] = copy.deepcopy(self.default_properties) | {
            key: figure.model_dump(exclude_defaults=True) for key, figure in settings.properties.items()
        }
        self.attributes: dict[str, Any] = {"age": 0.0, **self._timers(), **self.default_attributes}
        self.attributes.update(settings.attributes)
        self._wiring = Wiring()

    def _timers(self) -> dict[str, float]:
        """Reserves and buffers, all full."""
        timers = {}
        for direction, flows in self.settings.flows.items():
            for currency, flow in flows.items():
                if flow.deprive:
                    timers[reserve_attribute(currency)] = flow.deprive.value * hours_in(flow.deprive.unit)
                for path, criterion in flow.criteria.items():
                    if criterion.buffer:
                        timers[buffer_attribute(direction, currency, path)] = criterion.buffer
        return timers

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}: {self.active} of {self.amount} active>"

    def check(self) -> None:
        """Called before the first step. A subclass raises `InputError` here if it lacks something."""

    def step(self, dT: float = 1) -> None:
        """Age, meet the thresholds, and run the inflows and then the outflows, for `dT` hours."""
        if not self.active:
            return
        self.attributes["age"] += dT
        wiring = self._wiring
        for name, passed in wiring.thresholds:
            if passed():
                self.kill(f"passed the {name} threshold")
                return
        moved = wiring.moved
        for flow in wiring.running:
            flow.run(self, dT, moved)

    def kill(self, cause: str, count: int | None = None) -> None:
        """Let `count` individuals die, or all. Their stocks stay."""
        dying = self.active if count is None else min(count, self.active)
        if dying > 0:
            self.active -= dying
            self.cause_of_death = cause

    def read(self, path: str) -> list[float]:
        """What a path reads now: one figure, or one for each connection if it starts with `in_` or `out_`."""
        return [read() for read in readers_of(self, path)]

    def move(self, direction: str, currency: str, amount: float) -> float:
        """Take (`in`) or give (`out`) an amount through a flow's connections, on the record. Returns what moved."""
        if not amount >= 0:
            raise InputError(f"{self.name} cannot move {amount} of {currency}. Give an amount of 0 or more.")
        flows = {flow.currency: flow for flow in self._wiring.flows if flow.direction == direction}
        if currency not in flows:
            raise InputError(f"{self.name} has no '{direction}' flow of '{currency}'.{offer(currency, flows)}")
        flow = flows[currency]
        unmet = flow.move(amount, self._wiring.moved)
        self._wiring.moved[flow.unmet_slot] += unmet
        return amount - unmet

    def _stored_members(self, category: str) -> list[str]:
        """The currencies of a category for which this agent has capacity."""
        return [member for member in self.model.categories.get(category, ()) if member in self.capacity]

    def _static_fields(self) -> dict[str, Any]:
        """What does not change from step to step, as a configuration would give it."""
        written = self.settings.model_dump(mode="json", exclude_defaults=True, exclude={"storage", "attributes"})
        fields: dict[str, Any] = {"flows": {}, "thresholds": {}, **written}
        fields |= {"agent_class": self.agent_class, "amount": self.amount, "capacity": dict(self.capacity)}
        fields["properties"] = copy.deepcopy(self.properties)
        if type(self) is not BaseAgent or self.agent_class in CLASSES:
            fields["python_class"] = type(self).__name__
        return fields


def class_of(name: str, settings: AgentSettings) -> type[BaseAgent]:
    """The Python class of an agent in a configuration."""
    if settings.python_class is None:
        return CLASSES.get(settings.agent_class or "", BaseAgent)
    known: dict[str, type[BaseAgent]] = {"BaseAgent": BaseAgent, **CLASSES}
    if settings.python_class not in known:
        raise InputError(
            f"agents.{name}.python_class: No subclass of BaseAgent is called '{settings.python_class}'."
            f"{offer(settings.python_class, known)} Import the module that defines it first."
        )
    return known[settings.python_class]
