"""Reading configurations, and completing them from prototypes and the bundled library."""

import copy
import itertools
import logging
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from graphsim.data import DATA_FOLDER
from graphsim.errors import InputError, suggest
from graphsim.facilities.agent import CLASSES
from graphsim.facilities.paths import offer
from graphsim.facilities.simoc import from_simoc, is_simoc
from graphsim.findings import Findings
from graphsim.loaders.yaml_files import read_keys
from graphsim.settings.base import error_unless_stored
from graphsim.settings.facilities import Currency, FacilitiesSettings

_FOLDER = DATA_FOLDER / "facilities"
_log = logging.getLogger("graphsim")


def preset_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml") if path.stem != "library")


def load_preset_config(name: str) -> dict[str, Any]:
    """A bundled configuration, to change and to give to `AgentModel.from_config`.

    Parameters
    ----------
    name
        `hospital`, `fuel_depot`, `relief_warehouse`, `1h` or `1hg`.

    Examples
    --------
    >>> from graphsim.facilities import load_preset_config
    >>> "diesel_generator" in load_preset_config("hospital")["agents"]
    True
    """
    if name not in preset_names():
        raise InputError(f"Unknown preset '{name}'.{offer(name, preset_names())}")
    return read_config(_FOLDER / f"{name}.yaml")


def read_config(path: Path) -> dict[str, Any]:
    """A configuration or a saved model, from JSON or YAML."""
    return read_keys(path, "a configuration of facilities")


def read_config_or_preset(source: Path) -> dict[str, Any]:
    """A bare name that is no file is taken for a preset's."""
    if source.is_file() or source.suffix or len(source.parts) != 1:
        return read_config(source)
    return load_preset_config(source.name)


@cache
def _library() -> dict[str, Any]:
    return read_config(_FOLDER / "library.yaml")


def library_currencies() -> list[str]:
    return list(_library()["currencies"])


def _merge(base: Any, changes: Any) -> Any:
    """`base` with `changes` laid over it. Lists are replaced, and None removes a key."""
    if not isinstance(changes, Mapping):
        return copy.deepcopy(changes)
    # The keys of one kind of curve mean nothing to another.
    alike = isinstance(base, Mapping) and changes.get("type", base.get("type")) == base.get("type")
    merged = dict(base) if alike else {}
    for key, value in changes.items():
        if value is None and key in merged:
            del merged[key]
        else:
            # A reserve is written in two ways, and its number belongs with its unit.
            merged[key] = _merge(None if key == "deprive" else merged.get(key), value)
    return merged


class _Inheritance:
    """Lists the descriptions that make up an agent, the most general first."""

    def __init__(self, config: Mapping[str, Any], bundled: Mapping[str, Any]) -> None:
        own = config.get("prototypes")
        self.entries = [bundled, own if isinstance(own, Mapping) else {}]
        self.agents = config["agents"]

    def of_agent(self, name: str, chain: tuple[str, ...] = ()) -> list[Any]:
        return [*self._of_entry(name, chain), *self._with_prototypes(self.agents[name], (*chain, name))]

    def _of_entry(self, name: str, chain: tuple[str, ...]) -> list[Any]:
        found = [entries[name] for entries in self.entries if name in entries]
        return [layer for entry in found for layer in self._with_prototypes(entry, (*chain, name))]

    def _with_prototypes(self, description: Any, chain: tuple[str, ...]) -> list[Any]:
        if not isinstance(description, Mapping):
            return [{} if description is None else description]
        names = description.get("prototypes") or []
        layers = []
        for name in map(str, names if isinstance(names, list | tuple) else [names]):
            # An agent may name the entry whose name it shares: that is no circle.
            if name in chain[1:] or (name == chain[0] and not any(name in entries for entries in self.entries)):
                raise InputError(f"Prototypes go round in a circle: {' > '.join([*chain, name])}. Remove one.")
            if any(name in entries for entries in self.entries):
                layers += self._of_entry(name, chain)
            elif name in self.agents:
                layers += self.of_agent(name, chain)
            else:
                known = [*self.entries[1], *self.entries[0], *self.agents]
                raise InputError(f"Unknown prototype '{name}'.{offer(name, known)}")
        return [*layers, {key: value for key, value in description.items() if key != "prototypes"}]


def _merged_agents(config: Mapping[str, Any], file: str) -> dict[str, Any]:
    bundled = _library()["agents"] if config.get("library", True) else {}
    inheritance, findings = _Inheritance(config, bundled), Findings()
    agents: dict[str, Any] = {}
    for name in config["agents"]:
        try:
            for layer in inheritance.of_agent(name):
                agents[name] = _merge(agents.get(name), layer)
        except InputError as error:
            findings.add("error", f"agents.{name}.prototypes: {error}", file=file)
    findings.raise_errors()
    if borrowed := [name for name in agents if name in bundled]:
        _log.info("From the library: %s", ", ".join(borrowed))
    return agents


def _report_empty_agents(settings: FacilitiesSettings, file: str, findings: Findings) -> None:
    """A mistyped name of the library leaves an agent with nothing, which would never run short."""
    entries = [*settings.prototypes, *(_library()["agents"] if settings.library else ())]
    for name, agent in settings.agents.items():
        if not (
            agent.capacity or agent.flows or agent.thresholds or agent.python_class or agent.agent_class in CLASSES
        ):
            hint = suggest(name, get_close_matches(name.casefold(), set(entries) - {name}, cutoff=0.8))
            message = f"agents.{name}: This agent has no capacity, flows or thresholds.{hint}"
            findings.add(error_unless_stored(), message, file=file, remedy="Describe it, or leave it out.")
    findings.raise_errors()


def complete(config: Mapping[str, Any], file: str, findings: Findings) -> FacilitiesSettings:
    """The checked configuration, with each agent merged and with the library's currencies that they use."""
    if is_simoc(config):
        config = from_simoc(config, file, findings)
    if isinstance(config.get("agents"), Mapping):
        config = {**config, "agents": _merged_agents(config, file)}
    settings = FacilitiesSettings.parse(config, file=file)
    _report_empty_agents(settings, file, findings)
    if not settings.library:
        return settings
    used = {
        currency
        for agent in settings.agents.values()
        for currency in itertools.chain(agent.capacity, agent.storage, *agent.flows.values())
    }
    # A currency of the user's own stands as written: the library's weight would not suit another unit.
    used -= {*settings.currencies, *(currency.category for currency in settings.currencies.values())}
    added = {name: Currency.parse(fields) for name, fields in _library()["currencies"].items() if name in used}
    return settings.model_copy(update={"currencies": settings.currencies | added})
