"""SIMOC's configurations, with its library and its file of currencies, rewritten as ours."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from graphsim.errors import InputError, listing, suggest
from graphsim.facilities.greenhouse import AirEqualiser, Lamp, LitCrop
from graphsim.facilities.wiring import MARKET
from graphsim.findings import Findings, refusal
from graphsim.loaders.yaml_files import read_keys
from graphsim.settings.facilities import hours_in

_LIBRARY = "agent_desc.json"
_CURRENCIES = "currency_desc.json"
_START = "1991-01-01T00:00"
_PRIORITIES = ("structures", "storage", "power_generation", "inhabitants", "eclss", "plants")
_GENERIC_CONNECTIONS = ("habitat", "greenhouse")
# SIMOC tells these by a word in the agent's name. Those with no class here are refused.
_BY_NAME = {"lamp": Lamp, "sun": None, "atmosphere_equalizer": AirEqualiser, "concrete": None}
_Fields = dict[str, Any]


def is_simoc(config: Mapping[str, Any]) -> bool:
    """Whether it names files for its library or currencies, or has a key that only SIMOC has."""
    agents = config.get("agents")
    flows = [flow for agent in agents.values() for *_, flow in _flows(agent)] if isinstance(agents, Mapping) else []
    by_path = _path(config.get("library")) or _path(config.get("currencies"))
    return bool(by_path) or isinstance(config.get("location"), str) or any("flow_rate" in flow for flow in flows)


def _path(value: object) -> Path | None:
    return Path(value).expanduser() if isinstance(value, str | Path) else None


def _flows(agent: Any) -> Iterator[tuple[str, str, _Fields]]:
    """What is not laid out as flows is left for the settings to refuse."""
    flows = agent.get("flows") if isinstance(agent, Mapping) else None
    for direction, by_currency in flows.items() if isinstance(flows, Mapping) else ():
        for currency, flow in by_currency.items() if isinstance(by_currency, Mapping) else ():
            if isinstance(flow, dict):
                yield direction, currency, flow


def from_simoc(config: Mapping[str, Any], file: str, findings: Findings) -> _Fields:
    """A configuration that needs no library. Paths start at the folder of `file`."""
    try:
        return _rewritten(config, file, findings)
    except (AttributeError, TypeError) as error:
        message = f"This configuration or its library is not laid out as SIMOC's are ({error})."
        raise refusal(
            message, file=file, remedy="Check that each key holds a list or a mapping where it should."
        ) from None


def _rewritten(config: Mapping[str, Any], file: str, findings: Findings) -> _Fields:
    folder = Path(file).parent
    library_file = _file(config.get("library"), folder, folder / _LIBRARY)
    library = read_keys(library_file, "SIMOC's library of agents") if library_file else {}
    library = library | config.get("prototypes", {})
    agents = {}
    for name, fields in config.get("agents", {}).items():
        try:
            agents[name] = _inherited(name, fields or {}, library, ())
            if not agents[name].keys() & {"flows", "capacity", "thresholds"}:
                remedy = f"Give SIMOC's library by its path, as in `library: {_LIBRARY}`."
                raise InputError(f"Nothing describes it.{suggest(name, library) if library else ' ' + remedy}")
        except InputError as error:
            findings.add("error", f"agents.{name}: {error}", file=file)
    findings.raise_errors()
    known = {*library, *_GENERIC_CONNECTIONS, *(text for entry in library.values() for text in _connections(entry))}
    for name, agent in agents.items():
        try:
            _rewrite_agent(name, agent, agents, known)
        except InputError as error:
            findings.add("error", f"agents.{name}: {error}", file=file)
    findings.raise_errors()

    used = {currency for agent in agents.values() for _, currency, _ in _flows(agent)}
    used |= {currency for agent in agents.values() for currency in agent.get("storage", ())}
    for agent in agents.values():
        agent["capacity"] = {name: room for name, room in agent.get("capacity", {}).items() if name in used}
    currencies = _currencies(config.get("currencies"), folder, library_file)
    classes = {agent.get("agent_class") for agent in agents.values()}
    priorities = [
        label for label in config.get("priorities", _PRIORITIES) if label in classes or label not in _PRIORITIES
    ]
    kept = {key: value for key, value in config.items() if key not in ("location", "prototypes")}
    return {
        "start_time": _START,
        **kept,
        "priorities": priorities,
        "library": False,
        "agents": agents,
        "currencies": {name: currency for name, currency in currencies.items() if name in used},
    }


def _file(given: object, folder: Path, otherwise: Path) -> Path | None:
    if path := _path(given):
        return folder / path
    return otherwise if given is not False and otherwise.is_file() else None


def _currencies(given: Any, folder: Path, library_file: Path | None) -> _Fields:
    """Those of the file, where they are nested by category, and then the configuration's own."""
    file = _file(given, folder, (library_file.parent if library_file else folder) / _CURRENCIES)
    nested: _Fields = read_keys(file, "SIMOC's currencies") if file else {}
    described = {name: {**fields, "category": group} for group in nested for name, fields in nested[group].items()}
    described |= given if isinstance(given, Mapping) else {}
    for_display = ("label", "short", "source", "nutrition", "currency_type")
    return {
        name: {key: value for key, value in (fields or {}).items() if key not in for_display}
        for name, fields in described.items()
    }


def _inherited(name: str, fields: Mapping[str, Any], library: Mapping[str, Any], chain: tuple[str, ...]) -> _Fields:
    """Its own fields, over those of its prototypes in their order, over the library's entry of its name."""
    agent = _laid_over({key: value for key, value in fields.items() if key != "prototypes"}, {})
    for prototype in dict.fromkeys([*fields.get("prototypes", ()), *([name] if name in library and not chain else [])]):
        if prototype in chain:
            raise InputError(f"Prototypes go round in a circle: {' > '.join([*chain, prototype])}. Remove one.")
        if prototype not in library:
            raise InputError(f"Unknown prototype '{prototype}'.{suggest(prototype, library)}")
        agent = _laid_over(agent, _inherited(prototype, library[prototype], library, (*chain, prototype)))
    return dict(agent)


def _laid_over(own: Any, inherited: Any) -> Any:
    """Unlike ours, SIMOC's lists of names add up."""
    if isinstance(own, Mapping):
        below = inherited if isinstance(inherited, Mapping) else {}
        merged = {
            key: _laid_over(own.get(key, below.get(key)), below.get(key) if key in own else None)
            for key in {**below, **own}
        }
        return {key: value for key, value in merged.items() if value is not None}
    if isinstance(own, list) and isinstance(inherited, list):
        return [*own, *(item for item in inherited if item not in own)]
    return own


def _connections(agent: Any) -> list[str]:
    return [name for *_, flow in _flows(agent) for name in flow.get("connections", ())]


def _rewrite_agent(name: str, agent: _Fields, agents: Mapping[str, Any], known: set[str]) -> None:
    for _, currency, flow in _flows(agent):
        flow["connections"] = _present(flow.get("connections", ()), agents, known)
        _rewrite_flow(currency, flow)
    unconnected = {f"{direction}_{currency}" for direction, currency, flow in _flows(agent) if not flow["connections"]}
    for *_, flow in _flows(agent):
        for path in [path for path in flow.get("criteria", ()) if path.removesuffix("_ratio") in unconnected]:
            # Of no connections at all, every one passes a test, and none does.
            if flow["criteria"].pop(path).get("connections") != "all":
                flow["value"] = 0
    for test in agent.get("thresholds", {}).values():
        _flag_as_number(test)

    if agent.get("agent_class") == "plants":
        agent["python_class"] = LitCrop.__name__
        for *_, flow in _flows(agent):
            phase = "harvesting" if "grown" in flow.get("criteria", ()) else "growing"
            flow["weighted"] = [*flow.get("weighted", ()), phase]
    elif word := next((word for word in _BY_NAME if word in name), None):
        if (kind := _BY_NAME[word]) is None:
            raise InputError(
                f"SIMOC's own rules for '{word}' do not exist here. Describe it by flows, under another name."
            )
        agent["python_class"] = kind.__name__
        if kind is AirEqualiser and "atmosphere" in (inflows := agent.get("flows", {}).get("in", {})):
            agent["flows"]["out"] = {"atmosphere": dict(inflows["atmosphere"])}


def _present(connections: Any, agents: Mapping[str, Any], known: set[str]) -> list[str]:
    """`habitat` is the last agent with that word in its name. An agent that is not there is passed over."""
    generic = {next((word for word in _GENERIC_CONNECTIONS if word in name), ""): name for name in agents}
    names = [generic.get(name, name) if name else name for name in connections]
    absent = [name for name in names if name not in agents and not name.startswith(MARKET)]
    for name in absent:
        if name not in known and (near := suggest(name, agents)):
            raise InputError(f"Unknown agent '{name}' among {listing(connections)}.{near}")
    return list(dict.fromkeys(name for name in names if name not in absent))


def _rewrite_flow(currency: str, flow: _Fields) -> None:
    for unit in flow.pop("flow_rate", {}).get("time", "hour"), flow.get("deprive", {}).get("unit", "hour"):
        try:
            hourly = hours_in(unit) == 1
        except ValueError:
            hourly = False
        if not hourly:
            raise InputError(f"The flow of {currency} says '{unit}', which SIMOC would read as hour. Give it in hours.")
    flow.setdefault("value", 0)
    for test in flow.get("criteria", {}).values():
        _flag_as_number(test)
    for curve in flow.get("growth", {}).values():
        if curve.get("type") != "norm":
            curve.setdefault("normalize", False)


def _flag_as_number(test: _Fields) -> None:
    if isinstance(test.get("value"), bool):
        test["value"] = int(test["value"])
