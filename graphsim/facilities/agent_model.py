"""A set of agents with a clock."""

import copy
import math
from array import array
from bisect import bisect
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from datetime import datetime, timedelta
from typing import Any, Self

from graphsim.errors import InputError, listing
from graphsim.facilities.agent import BaseAgent, class_of
from graphsim.facilities.library import complete, library_currencies
from graphsim.facilities.members import Community
from graphsim.facilities.paths import offer
from graphsim.facilities.records import StepRecords
from graphsim.facilities.saved import FORMAT, SavedState, split_state
from graphsim.facilities.wiring import MARKET, Wirer, narrowest_store
from graphsim.findings import Finding, Findings, refusal
from graphsim.limits import check_limit
from graphsim.settings.base import as_stored, error_unless_stored
from graphsim.settings.facilities import ClockSettings, Currency, FacilitiesSettings, hours_in

# Hours by which a sum of short steps may fall short of the time that it stands for.
_SLACK = 1e-6


def _travels(agent: BaseAgent) -> bool:
    flows = [flow for by_currency in agent.settings.flows.values() for flow in by_currency.values()]
    return bool(agent.settings.location or agent.settings.max_hours or any(flow.max_hours for flow in flows))


class AgentModel(Community):
    """Agents that step together.

    Parameters
    ----------
    **clock
        The keys of a configuration that concern the clock: `start_time`, `step_hours`, `priorities`, `seed` and
        `termination`. For a whole configuration, use `from_config`.

    Examples
    --------
    >>> from graphsim.facilities import AgentModel, load_preset_config
    >>> model = AgentModel.from_config(**load_preset_config("hospital"))
    >>> model.run()
    >>> model.outcomes()[0]["failed_hour"]
    77.0
    """

    def __init__(self, **clock: Any) -> None:
        super().__init__(ClockSettings.parse(clock))
        self.agents: dict[str, BaseAgent] = {}
        self._moved: list[float] = []
        self._history = StepRecords([], self._moved, {}, 0)
        self.warnings: list[Finding] = []
        start = self.settings.start_time
        self._start_hour = start.hour + start.minute / 60 + start.second / 3600 + _SLACK
        self._classes: list[list[BaseAgent]] = []
        self._longest_step = math.inf, ""
        self._checked = False

    @classmethod
    def from_config(cls, **config: Any) -> Self:
        """A checked model from a configuration, or from what `save` returned."""
        return cls._parse(config)

    @classmethod
    def _parse(cls, config: Mapping[str, Any], *, file: str = "", sectors: Collection[str] | None = None) -> Self:
        """Like `from_config`, with the name of the file for messages and the sectors of a scenario's economy."""
        config, state = split_state(config, file)
        with as_stored() if state else nullcontext():
            return cls._build(config, state, file, sectors)

    @classmethod
    def _build(
        cls, config: Mapping[str, Any], state: SavedState | None, file: str, sectors: Collection[str] | None
    ) -> Self:
        findings = Findings()
        settings = complete(config, file, findings)
        model = cls(**{key: getattr(settings, key) for key in ClockSettings.model_fields})
        model._file, model._sectors = file, sectors
        model._other_currencies = library_currencies() if settings.library else ()
        for name, currency in settings.currencies.items():
            with findings.collecting():
                model.add_currency(name, **dict(currency))
        for name, fields in settings.agents.items():
            with findings.collecting():
                model.add_agent(name, class_of(name, fields)(model, name, **fields.model_dump(exclude_unset=True)))
        findings.raise_errors()
        model._note(findings)
        if state:
            model._resume(state, settings)
        else:
            model.check()
        return model

    def add_currency(self, name: str, category: str | None = None, **fields: Any) -> None:
        """Declare a currency; `fields` are `unit`, `description`, `tons_per_unit` and `cargo`."""
        if name in self.currencies:
            raise refusal(f"currencies.{name}: This currency is declared already.", file=self._file)
        if name in self.categories or category == name or category in self.currencies:
            both = name if name in self.categories else category
            message = f"currencies.{name}: '{both}' is both a currency and a category."
            raise refusal(message, file=self._file, remedy="Rename one.")
        self.currencies[name] = Currency.parse({"category": category, **fields})
        if category is not None:
            self.categories[category] = sorted([*self.categories.get(category, ()), name])
        self._checked = False

    def add_agent(self, name: str, agent: BaseAgent) -> None:
        """Add an agent that was made for this model under this name. Its names are checked before the next step."""
        if name in self.agents or name.startswith(MARKET):
            raise refusal(f"agents.{name}: This name is taken.", file=self._file, remedy="Choose another.")
        if agent.model is not self or agent.name != name:
            raise InputError(f"agents.{name}: Make the agent with this model and name: BaseAgent(model, {name!r}).")
        self.agents[name] = agent
        self._checked = False

    def check(self) -> None:
        """Resolve every name, and raise one error that lists all that are wrong. Stepping does this by itself."""
        if not self._checked:
            self._wire(self._history.as_lists())

    def _wire(self, earlier: Mapping[str, Any]) -> None:
        findings, self._moved = Findings(), []
        for agent in self.agents.values():
            Wirer(agent, findings).wire(self._moved)
        classes: dict[str, list[BaseAgent]] = {label: [] for label in self.settings.priorities}
        for agent in self.agents.values():
            classes.setdefault(agent.agent_class, []).append(agent)
        used = [label for label, members in classes.items() if members]
        for label in (label for label in classes if label not in used):
            # If every class has its place, a name too many changes no order.
            level = "warning" if set(used) <= set(self.settings.priorities) else error_unless_stored()
            findings.add(level, f"priorities: No agent has the class '{label}'.{offer(label, used)}", file=self._file)
        for name in self._mortals():
            if name not in self.agents:
                hint = offer(name, [*self.agents, "time", "death"])
                findings.add("error", f"termination: Unknown agent '{name}'.{hint}", file=self._file)
        if self._sectors is None and (placed := [name for name, agent in self.agents.items() if _travels(agent)]):
            message = (
                f"Outside a scenario every connection works: no location or max_hours applies ({listing(placed)})."
            )
            findings.add("warning", message, file=self._file)
        findings.raise_errors()
        self._note(findings)
        self._longest_step = narrowest_store(self.agents.values() if error_unless_stored() == "error" else ())
        self._classes = [sorted(classes[label], key=lambda agent: agent.name) for label in used]
        if self.step_num:
            self._history = StepRecords(self.agents.values(), self._moved, earlier, len(self._hours))
        self._checked = True

    def _note(self, findings: Findings) -> None:
        """Keep new warnings. Inside a scenario the run reports them, with its own."""
        findings.items = [finding for finding in findings.items if finding not in self.warnings]
        self.warnings += findings.items
        if self._sectors is None:
            findings.log()

    def _ready(self) -> None:
        self.check()
        # The initial state is taken as late as can be, so that it shows what a script has set since.
        if not self.step_num:
            self._history = StepRecords(self.agents.values(), self._moved, {}, 0)
            self._history.take()

    @property
    def elapsed_hours(self) -> float:
        return self._hours[-1]

    @property
    def time(self) -> datetime:
        return self._time_at(self._hours[-1])

    def _time_at(self, hours: float) -> datetime:
        return self.settings.start_time + timedelta(seconds=round(hours * 3600, 2))

    def _mortals(self) -> list[str]:
        return [end.agent or end.condition for end in self.settings.termination if end.value is None]

    def _last_hour(self) -> float:
        ends = [end.value * hours_in(end.unit) for end in self.settings.termination if end.value is not None]
        return min(ends, default=math.inf)

    @property
    def termination_reason(self) -> str | None:
        """The termination condition that holds now, if any does."""
        self.check()
        for name in self._mortals():
            if not self.agents[name].active:
                return f"death of {name}"
        return "time" if self._hours[-1] >= self._last_hour() - _SLACK else None

    @property
    def is_terminated(self) -> bool:
        return self.termination_reason is not None

    def _step_length(self, dT: float | None) -> float:
        if dT is not None and not 0 < dT < math.inf:
            raise InputError(f"dT must be a number of hours above 0, not {dT}.")
        return self.settings.step_hours if dT is None else float(dT)

    def step(self, dT: float | None = None) -> None:
        """Advance by `dT` hours (`step_hours` by default), whether or not a termination condition holds."""
        hours = self._step_length(dT)
        if not self._checked or len(self._hours) == 1:
            self._ready()
        if hours > self._longest_step[0] + _SLACK:
            message = (
                f"A step of {hours:g} hours is too long: {self._longest_step[1]}, and passes on no more in a step."
            )
            raise refusal(message, file=self._file, remedy="Take shorter steps, or raise that capacity.")
        now = self._hours[-1] + hours
        self._hours.append(now)
        self.hour = int(self._start_hour + now) % 24
        for members in self._classes:
            if len(members) > 1:
                members = members.copy()
                self.rng.shuffle(members)
            for agent in members:
                agent.step(hours)
        self._history.take()

    def run(self, dT: float | None = None, max_steps: int | None = None) -> None:
        """Step until a termination condition holds, or for `max_steps` steps if that comes first."""
        hours = self._step_length(dT)
        self.check()
        if max_steps is None and not self.settings.termination:
            raise refusal(
                "Nothing would end this run.",
                file=self._file,
                remedy="Add termination: [{condition: time, value: 10, unit: day}], or give a number of steps.",
            )
        last_hour = self._last_hour() - _SLACK
        most = min(math.inf if max_steps is None else max_steps, (last_hour - self._hours[-1]) / hours)
        if most < math.inf:
            self._check_length(most, "The run")
        mortals, done = [self.agents[name] for name in self._mortals()], 0
        while done < most and all(agent.active for agent in mortals):
            done += 1
            if most == math.inf:
                self._check_length(done, "No agent named under termination has died, and the run")
            self.step(hours)

    def _run_to(self, hour: float) -> None:
        """Step until so many hours have passed since the start, with a shorter last step if need be."""
        length = self.settings.step_hours
        while (left := hour - self._hours[-1]) > _SLACK:
            self.step(length if left > length - _SLACK else left)

    def _check_length(self, steps: float, subject: str) -> None:
        """Refuse a number of steps that is past the limit, or whose records would be."""
        self._ready()
        check_limit("steps", steps, f"{subject}'s number of steps")
        check_limit("table_cells", steps * self._history.width, f"{subject}'s number of recorded figures")

    def get_records(self, static: bool = False) -> dict[str, Any]:
        """Lists with the initial state and each step's. `static` adds what does not change, under `static`."""
        self._ready()
        records: dict[str, Any] = {
            "format": FORMAT,
            "step_num": list(range(len(self._hours))),
            "time": [self._time_at(hours).isoformat() for hours in self._hours],
            "agents": self._history.as_lists(),
        }
        if static:
            records["static"] = self._static_fields()
            for name, agent in self.agents.items():
                records["agents"][name]["static"] = agent._static_fields()
        return records

    def outcomes(self) -> list[dict[str, Any]]:
        """For each agent: when it first ran short, when it failed, and the hours that it was short and lost."""
        self._ready()
        return self._history.outcomes(self._hours)

    def _hours_lost(self, hour: float) -> list[float]:
        """Each agent's `hours_lost` up to an hour. If that is still to come, no more individuals die until then."""
        self._ready()
        hours = self._hours[: bisect(self._hours, hour + _SLACK)]
        return [self._history.hours_lost(agent, hours, max(0.0, hour - hours[-1])) for agent in self.agents.values()]

    def _static_fields(self) -> dict[str, Any]:
        currencies = {name: currency.model_dump(exclude_defaults=True) for name, currency in self.currencies.items()}
        termination = [end.model_dump(exclude_defaults=True) for end in self.settings.termination]
        return self.settings.model_dump(mode="json") | {"termination": termination, "currencies": currencies}

    def save(self) -> dict[str, Any]:
        """Plain data, fit for JSON, from which `from_config` continues exactly."""
        self._ready()
        version, words, gauss = self.rng.getstate()
        described, states, records = {}, {}, self._history.as_lists()
        for name, agent in self.agents.items():
            now = {"storage": dict(agent.storage), "attributes": copy.deepcopy(agent.attributes)}
            described[name] = agent._static_fields() | now
            states[name] = {"active": agent.active, "cause_of_death": agent.cause_of_death, "records": records[name]}
        state = {"hours": self._hours.tolist(), "random": [version, list(words), gauss], "agents": states}
        # The agents are complete, and must stay as they are whatever a later library holds.
        return {"format": FORMAT, **self._static_fields(), "library": False, "agents": described, "state": state}

    def _resume(self, state: SavedState, settings: FacilitiesSettings) -> None:
        self._hours = array("d", state.hours)
        self.hour = int(self._start_hour + self._hours[-1]) % 24
        self.rng.setstate(state.random)
        for name, agent in self.agents.items():
            if saved := state.agents.get(name):
                agent.active, agent.cause_of_death = min(saved.active, agent.amount), saved.cause_of_death
                # A subclass's constructor may have put these back to their starting values.
                agent.storage.update(settings.agents[name].storage)
                agent.attributes.update(settings.agents[name].attributes)
        self._wire({name: dict(saved.records) for name, saved in state.agents.items()})
