"""Settings given by dotted key, as in `--set behaviour.utilization=0.9`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from graphsim.errors import InputError, suggest
from graphsim.in_memory import is_frame
from graphsim.loaders.yaml_files import parse_value
from graphsim.settings.model import ModelSettings
from graphsim.settings.scenario import Scenario

TRANSPORT_MODES = "transport_modes"
FILE_PATHS = "filepaths"
"""The two overrides of a model that are no keys of its file: the layers and the files of a DisruptSC folder."""


def parse_overrides(items: Sequence[str]) -> dict[str, object]:
    """Each `key=value`, with the value read as YAML unless it is plain text. A later one wins."""
    overrides: dict[str, object] = {}
    for item in items:
        key, _, value = (part.strip() for part in item.partition("="))
        if not value or not all(key.split(".")):
            raise InputError(f"--set {item}: write it as dotted.key=value, such as behaviour.utilization=0.9.")
        overrides.pop(key, None)
        overrides[key] = parse_value(value, f"--set {key}")
    return overrides


def split_overrides(overrides: Mapping[str, object]) -> tuple[dict[str, object], dict[str, object]]:
    """The overrides of the model, and those of the scenario. `seed` is the model's."""
    model: dict[str, object] = {}
    scenario: dict[str, object] = {}
    for key, value in overrides.items():
        first = key.partition(".")[0]
        if first in ModelSettings.model_fields or key in (TRANSPORT_MODES, FILE_PATHS):
            model[key] = value
        elif first in Scenario.model_fields:
            scenario[key] = value
        else:
            raise InputError(f"--set {key}: Unknown key '{first}'.{_nearest_key(first)}")
    return model, scenario


def _nearest_key(name: str) -> str:
    sections = {**Scenario.model_fields, **ModelSettings.model_fields}
    for section, field in sections.items():
        if name in getattr(field.annotation, "model_fields", ()):
            return f" Did you mean '{section}.{name}'?"
    return suggest(name, sections) or f" Known keys: {', '.join(sections)}."


def apply_overrides(values: Mapping[str, object], overrides: Mapping[str, object]) -> dict[str, object]:
    """A copy of `values` with the overrides in place. A number in a key is a position in a list, from 0."""
    result: object = dict(values)
    for key, value in overrides.items():
        result = _replaced(result, key.split("."), value, key)
    return cast(dict[str, object], result)


def value_at(values: object, key: str) -> object:
    """The setting with this dotted key; None if there is none."""
    for part in key.split("."):
        listed = dict(enumerate(values)) if isinstance(values, list | tuple) else {}
        values = values.get(part) if isinstance(values, Mapping) else listed.get(int(part) if part.isdecimal() else -1)
    return values


def parse_ranges(items: Sequence[str], option: str) -> dict[str, tuple[float, float]]:
    """Each `key=low..high`."""
    ranges = {}
    for item in items:
        key, _, span = (part.strip() for part in item.partition("="))
        ends = [parse_value(end.strip(), f"{option} {key}") for end in span.split("..") if end.strip()]
        numbers = [float(end) for end in ends if isinstance(end, int | float) and not isinstance(end, bool)]
        if not len(ends) == len(numbers) == 2 or "..." in span or not all(key.split(".")):
            raise InputError(f"{option} {item}: write it as KEY=LOW..HIGH, such as behaviour.stock_days=5..90.")
        if key in ranges:
            raise InputError(f"{option} {key} is given twice. Keep one range.")
        ranges[key] = numbers[0], numbers[1]
    return ranges


def _replaced(old: object, path: Sequence[str], value: object, key: str) -> object:
    # Containers are copied on the way down, because a YAML alias shares one between several keys.
    if not path:
        return value
    first, rest = path[0], path[1:]
    if isinstance(old, list | tuple) or (old is None and first == "0"):
        items = list(old or ())
        if not first.isdecimal() or int(first) > len(items):
            raise InputError(f"--set {key}: '{first}' is no position in a list of {len(items)}. The first is 0.")
        position = int(first)
        items[position : position + 1] = [_replaced((*items, None)[position], rest, value, key)]
        return items
    if isinstance(old, str | Path) or is_frame(old):
        old = {"path": old}  # A bare path is short for this wherever a key takes both text and keys.
    if old is not None and not isinstance(old, Mapping):
        raise InputError(f"--set {key}: the setting before '{first}' is the single value {old!r}. Set it as a whole.")
    mapping = dict(old or {})
    mapping[first] = _replaced(mapping.get(first), rest, value, key)
    if first in ("near", "within") and mapping[first] is None:
        del mapping[first]  # Null was asked for, so it is no forgotten value.
    return mapping
