"""YAML and JSON as people mean them: `NO` and `01` stay text, `1e6` is a number, and no key is given twice."""

import json
import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from graphsim.errors import InputError
from graphsim.findings import refusal
from graphsim.limits import check_limit

_TAG = "tag:yaml.org,2002:"
_FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"0|-?[1-9][0-9]*",
    "float": r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": r"<<",
}


class _Written(float):
    """A number that is still `1.10` or `+855` where it turns out to be a name or a code."""

    text: str

    def __str__(self) -> str:
        return self.text


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(_TAG + name, re.compile(f"(?:{pattern})$")) for name, pattern in _SCALARS.items()]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="a key must be plain text", problem_mark=key.start_mark)
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
            if key.tag != _TAG + "merge":
                key.tag = _TAG + "str"  # Keys are names, even the sector 10.
        return node

    def construct_written(self, node: yaml.ScalarNode) -> float:
        number = _Written(self.construct_yaml_float(node))
        number.text = node.value
        return float(number) if number.text == repr(number) else number


_Loader.add_constructor(_TAG + "float", _Loader.construct_written)


def parse_value(text: str, source: str) -> object:
    """A value on the command line: a YAML number, list, mapping or quoted text, or else the text as it is."""
    is_yaml = text.startswith(("[", "{", "'", '"')) or any(re.fullmatch(form, text) for form in _SCALARS.values())
    return parse_yaml(text, source) if is_yaml else text


def read_yaml(path: Path | str) -> object:
    """The plain data in a YAML or JSON file; None if it is empty."""
    path = Path(path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise refusal(f"Cannot read the file: {error.strerror}.", file=path, remedy="Check the path.") from None
    return _parse_json(content, path) if path.suffix.lower() == ".json" else parse_yaml(content, path)


def parse_yaml(content: bytes | str, source: Path | str) -> object:
    """The plain data in YAML text that came from `source`."""
    try:
        _check_size(content, source)
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in (error.problem or ""):  # libyaml looks ahead, and can meet its own limit first.
            check_limit("yaml_depth", 1000, source)
        mark = error.problem_mark
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise refusal(
            f"This is not valid YAML: {problem}.",
            file=source,
            rows=[mark.line + 1] if mark else [],
            remedy="Indent with spaces, not tabs; give each key once; put 'quotes' around text with : # * or \\.",
        ) from None
    except yaml.YAMLError:
        raise refusal("This is not plain UTF-8 text.", file=source, remedy="Save it as UTF-8.") from None
    except InputError:
        raise
    except (ValueError, LookupError, AttributeError) as error:  # How PyYAML fails on `!!int x` and its like.
        raise refusal(f"A value does not fit its type: {error!s:.100}.", file=source) from None


def _check_size(content: bytes | str, source: Path | str) -> None:
    """Measure the document as if its aliases were written out, without building it."""
    anchored: dict[str, tuple[int, int]] = {}
    opened: list[tuple[str | None, int]] = []
    heights = [0]
    nodes = 0
    for event in yaml.parse(content, _FAST_LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            heights.append(0)
            nodes += 1
            check_limit("yaml_depth", len(opened), source)
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, before), height = opened.pop(), heights.pop() + 1
            heights[-1] = max(heights[-1], height)
            if anchor:
                anchored[anchor] = nodes - before, height
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise refusal(f"The alias *{event.anchor} is used inside itself.", file=source, remedy="Write it out.")
            size, height = anchored.get(event.anchor or "", (1, 0))
            nodes += size
            heights[-1] = max(heights[-1], height)
            check_limit("yaml_depth", len(opened) + height, source)
        elif isinstance(event, yaml.ScalarEvent):
            nodes += 1
        check_limit("yaml_nodes", nodes, source)


def _parse_json(content: bytes, path: Path) -> object:
    def mapping(pairs: list[tuple[str, object]]) -> dict[str, object]:
        values: dict[str, object] = {}
        for key, value in pairs:
            if key in values:
                raise ValueError(f"the key '{key}' is given twice")
            values[key] = value
        return values

    depth = nodes = 0
    for token in re.finditer(rb'"(?:[^"\\]|\\.)*+"?|[][{},:]', content):
        depth += (token[0] in b"[{") - (token[0] in b"]}")
        nodes += token[0] in b"[{,:"
        check_limit("yaml_depth", depth, path)
        check_limit("yaml_nodes", nodes, path)
    try:
        return json.loads(content, object_pairs_hook=mapping)
    except ValueError as error:
        raise refusal(f"This is not valid JSON: {error}.", file=path) from None


def read_keys(path: Path, what: str) -> dict[str, object]:
    """The top-level keys of a settings file."""
    values = read_yaml(path)
    if values is None:
        return {}
    if not isinstance(values, dict):
        raise refusal(f"This is not {what}.", file=path, remedy="It should hold lines of the form `key: value`.")
    return values


def refuse_lost_values(path: Path) -> None:
    """Refuse a key with nothing after it, and a name such as `Road #2` that YAML would cut short at its `#`."""
    content = path.read_bytes()
    if path.suffix.lower() == ".json":
        return
    lines = content.decode("utf-8-sig", "replace").splitlines()
    pending = [(yaml.ScalarNode("", ""), yaml.compose(content, _FAST_LOADER))]
    while pending:
        key, node = pending.pop()
        if isinstance(node, yaml.CollectionNode) and key.value != "facilities":  # A name alone will do there.
            pending += node.value if isinstance(node, yaml.MappingNode) else [(key, item) for item in node.value]
        elif isinstance(node, yaml.ScalarNode) and key.value and not node.style:
            if not node.value:
                remedy = "Fill it in, or leave it out."
                raise refusal(f"{key.value} is blank.", file=path, rows=[key.start_mark.line + 1], remedy=remedy)
            end = node.end_mark
            rest = "".join(lines[end.line : end.line + 1])[end.column :]
            if re.match(r" #\d", rest) and not re.fullmatch(_SCALARS["float"], node.value):
                remedy = "If it is part of the name, put the name in 'quotes'. If not, put a space after the #."
                raise refusal(f"YAML takes '{rest[1:]}' for a comment.", file=path, rows=[end.line + 1], remedy=remedy)
