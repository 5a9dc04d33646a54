"""Edges by DisruptSC's ids, which run on from layer to layer."""

import re
from collections.abc import Collection, Mapping

from graphsim.errors import InputError, listing
from graphsim.network.transport import TransportNetwork
from graphsim.settings.disruptions import Selector
from graphsim.text import as_text


def running_ids(lines: Collection[str], layers: list[str]) -> dict[str, str]:
    """Lines such as `maritime:3` by their numbers. A layer whose ids run on already keeps them."""
    numbered: dict[str, str] = {}
    following = 0
    for layer in layers:
        own = {int(match[1]): line for line in lines if (match := re.fullmatch(rf"{re.escape(layer)}:(\d+)", line))}
        offset = following if min(own, default=following) < following else 0
        numbered |= {str(number + offset): line for number, line in own.items()}
        following = max(own) + offset + 1 if own else following
    return numbered


def with_own_ids(selector: Selector, network: TransportNetwork, label: str) -> Selector:
    """With the lines that `id: {numbers: ..., across: ...}` stands for."""
    given = selector.where.get("id")
    if not (isinstance(given, Mapping) and "numbers" in given):
        return selector
    # Lines that were merged or left out still take up their numbers.
    lines = {*network.edges["line"], *network.edges["aliases"].explode().dropna(), *network.repairs["line"]}
    numbered = running_ids(lines, given["across"])
    numbers = list(map(as_text, given["numbers"]))
    if unknown := [number for number in numbers if number not in numbered]:
        extent = f"They run from {min(numbered, key=int)} to {max(numbered, key=int)}. " if numbered else ""
        raise InputError(f"{label}: no edge has the id {listing(unknown)}. {extent}An id may be written as roads:3.")
    return selector.model_copy(update={"where": selector.where | {"id": [numbered[number] for number in numbers]}})
