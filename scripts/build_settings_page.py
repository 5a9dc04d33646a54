"""Writes docs/settings.md from the declared settings. A test fails if the page is out of date."""

import json
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from graphsim.settings.assumptions import Assumptions
from graphsim.settings.base import Settings
from graphsim.settings.columns import Columns, Number, Text
from graphsim.settings.disruptions import Selector
from graphsim.settings.facilities import FacilitiesSettings
from graphsim.settings.hazard import Hazard
from graphsim.settings.interventions import Comparison
from graphsim.settings.model import ModelSettings
from graphsim.settings.observed import Observed
from graphsim.settings.observed_output import ObservedOutput
from graphsim.settings.protection import Protection
from graphsim.settings.scenario import Scenario

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"
FILES = {
    "Model file": ModelSettings,
    "Scenario file": Scenario,
    "Hazard file": Hazard,
    "File of interventions": Comparison,
    "File of works": Protection,
    "File of observations": Observed,
    "Ranges of assumptions": Assumptions,
    "Observed output": ObservedOutput,
    "Facilities": FacilitiesSettings,
}
OPENING = """# Settings

Every key of every file. `scripts/build_settings_page.py` writes this page from the code that checks them. On the
command line, `--set` takes a dotted key, as in `--set behaviour.restock_days=14` or `--set disruptions.0.duration=8`.
An unknown key is an error, and so is one that could have no effect.
"""
WORDS = {
    bool: "true or false",
    int: "whole number",
    float: "number",
    str: "text",
    Path: "path",
    date: "date",
    datetime: "date and time",
}
BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def groups_in(annotation: Any) -> Iterator[type[Settings]]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for part in get_args(annotation):
        yield from groups_in(part)


def shared_base(group: type[Settings]) -> type[Settings] | None:
    """A parent that has a table of its own, so that its keys are not repeated."""
    parent = group.__mro__[1]
    return parent if issubclass(parent, Selector) else None


def groups_under(group: type[Settings], seen: set[type[Settings]]) -> Iterator[type[Settings]]:
    if group not in seen:
        seen.add(group)
        yield group
        parts = [part for field in group.model_fields.values() for part in groups_in(field.annotation)]
        for part in filter(None, [shared_base(group), *parts]):
            yield from groups_under(part, seen)


def link(group: type[Settings]) -> str:
    return f"[{group.__name__}](#{group.__name__.lower()})"


def code(value: Any) -> str:
    return "`" + json.dumps(value).replace('"', "") + "`"


def kind(annotation: Any) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return kind(parts[0])
    if origin is Literal:
        return ", ".join(code(part) for part in parts)
    if origin in (Union, UnionType):
        return " or ".join(kind(part) for part in parts if part is not NoneType)
    if origin in (tuple, list):
        return f"list of {kind(parts[0])}"
    if origin is dict:
        return f"{kind(parts[1])}, by key"
    return "anything" if annotation is Any else WORDS.get(annotation) or link(annotation)


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    value = value.model_dump(exclude_defaults=True) if isinstance(value, Settings) else to_jsonable_python(value)
    return "" if value in (None, {}, [], "") else code(value)


def column(declared: Text) -> str:
    words = "a required column" if declared.required else "a column"
    if not isinstance(declared, Number):
        return f"{words} of text"
    span = f", from {declared.least or declared.low:g} to {declared.high:g}" if declared.low >= 0 else ""
    return f"{words} in {declared.unit}{span}"


def section(group: type[Settings]) -> str:
    base, rows = shared_base(group), []
    for key, field in group.model_fields.items():
        if not (base and key in base.model_fields):
            limits = [(sign, getattr(rule, name, None)) for rule in field.metadata for name, sign in BOUNDS.items()]
            takes = kind(field.annotation) + "".join(f", {sign} {n:g}" for sign, n in limits if n is not None)
            if issubclass(group, Columns):
                takes = f"the name of {column(group.declared(key))}"
            rows.append(f"| `{key}` | {takes} | {default(field)} | {' '.join((field.description or '').split())} |")
    opening = " ".join(str(group.__doc__).partition("Parameters\n")[0].split()) + (
        f" It also takes the keys of {link(base)}." if base else ""
    )
    return "\n".join(
        [f"### {group.__name__}", "", opening, "", "| Key | Takes | Default | |", "|---|---|---|---|", *rows, ""]
    )


def page() -> str:
    seen: set[type[Settings]] = set()
    parts = [OPENING]
    for title, group in FILES.items():
        parts += [f"## {title}\n", *map(section, groups_under(group, seen))]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
