"""An agent: identical individuals with storage, flows and thresholds."""

import copy
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, ClassVar

from graphsim.errors import InputError
from graphsim.facilities.members import Community, Member
from graphsim.facilities.paths import offer, readers_of
from graphsim.facilities.wiring import buffer_attribute, reserve_attribute
from graphsim.findings import FindingsError
from graphsim.settings.base import error_unless_stored
from graphsim.settings.facilities import AgentSettings, Scalar, hours_in

CLASSES: dict[str, type["BaseAgent"]] = {}
"""Subclasses, by their own name and by the `agent_class` that they were declared with."""


class BaseAgent(Member):
    """A facility. Its fields are those of an agent in a configuration, without the library.

    A subclass is registered under its name, and under a label with `class Pump(BaseAgent, agent_class="pumps")`. It
    keeps its fixed figures in `properties` and its state in `attributes`, which are recorded and saved.

    Parameters
    ----------
    model
        The `AgentModel` that it will be added to.
    name
        What connections call it.
    **fields
        The keys of an agent, such as `amount`, `capacity`, `storage`, `flows` and `thresholds`.

    Examples
    --------
    >>> from graphsim.facilities import AgentModel, BaseAgent
    >>> BaseAgent(AgentModel(), "tank", capacity={"water": 100}, storage={"water": 80}).storage
    {'water': 80.0}
    """

    default_properties: ClassVar[dict[str, dict[str, Any]]] = {}
    default_attributes: ClassVar[dict[str, Scalar]] = {}
    _label: ClassVar[str] = "BaseAgent"

    def __init_subclass__(cls, agent_class: str | None = None) -> None:
        cls._label = agent_class or cls.__name__
        CLASSES[cls._label] = CLASSES[cls.__name__] = cls

    def __init__(self, model: Community, name: str, **fields: Any) -> None:
        try:
            settings = AgentSettings.parse(fields)
        except FindingsError as error:
            raise FindingsError(replace(f, message=f"agents.{name}: {f.message}") for f in error.findings) from None
        if settings.prototypes:
            raise InputError(f"agents.{name}.prototypes: Prototypes are merged by AgentModel.from_config. Use that.")
        super().__init__(model, name, settings)
        self.agent_class = settings.agent_class or self._label
        self.properties = copy.deepcopy(self.default_properties) | self.properties
        self.attributes |= self._timers() | self.default_attributes | settings.attributes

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
        label = settings.agent_class or ""
        # Any other word is a label for `priorities`.
        if (
            label not in CLASSES
            and (meant := get_close_matches(label.lower(), CLASSES, n=1, cutoff=0.85))
            and error_unless_stored() == "error"
        ):
            raise InputError(
                f"agents.{name}.agent_class: Did you mean '{meant[0]}'? "
                f"If '{label}' is only a label, add `python_class: BaseAgent`."
            )
        return CLASSES.get(settings.agent_class or "", BaseAgent)
    known: dict[str, type[BaseAgent]] = {"BaseAgent": BaseAgent, **CLASSES}
    if settings.python_class not in known:
        raise InputError(
            f"agents.{name}.python_class: No subclass of BaseAgent is called '{settings.python_class}'."
            f"{offer(settings.python_class, known)} Import the module that defines it first."
        )
    return known[settings.python_class]
