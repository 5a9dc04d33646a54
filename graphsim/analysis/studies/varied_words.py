"""Settings and their values, as a reader who has never seen a model file would say them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from graphsim.settings.scenario import Scenario


class Varied(NamedTuple):
    name: str
    """Its column in the table of runs."""
    subject: str
    """Such as `Duration of the disruption`."""
    values: str
    """Such as `1 or 2 weeks`."""


_SUBJECTS = {
    "behaviour.stock_days": "stocks of inputs",
    "behaviour.holder_stock_days": "firms' stocks of goods",
    "behaviour.stock_factor": "stocks of inputs",
    "behaviour.extra_stock_days": "extra stocks of every input",
    "behaviour.restock_days": "time to refill stocks",
    "behaviour.finished_days": "stocks of finished goods",
    "behaviour.shelf_days": "goods in shops and homes",
    "behaviour.patience_days": "final buyers' patience",
    "behaviour.delay_cost": "daily cost of waiting",
    "behaviour.emergency_premium": "premium on emergency supplies",
    "behaviour.utilization": "normal use of capacity",
    "behaviour.critical_share": "share of output from which an input is critical",
    "behaviour.give_up": "extra freight at which goods stay unsent",
    "markets.spot_share": "unfilled orders taken to other sellers",
    "economy.distance_decay": "preference for near sellers",
    "economy.suppliers_per_input": "suppliers of each input",
    "economy.min_suppliers": "least suppliers of each input",
    "economy.lot_tons": "size of a lot of goods",
    "economy.places.merge_to": "number of places",
    "transport.connectors": "a town's ways to the roads",
    "transport.minor_roads.extra_km": "extra length of a way round by minor roads",
    "transport.snap_m": "widest gap closed between lines",
    "hazard.threshold": "depth or class above which harm is done",
    "hazard.duration_factor": "duration of the damage",
    "hazard.damage.cost_factor": "cost of repairs",
    "hazard.no_loss_return_period": "return period of the rarest harmless event",
    "compare.return_period": "time between events",
    "compare.years": "time over which benefits count",
    "step": "length of a step",
    "steps": "length of a run",
}
_NOUNS = {
    "capacity": "capacity left",
    "output": "output left",
    "speed": "speed left",
    "factor": "demand",
    "every": "interval",
    "probability": "chance a step",
    "recovery_steps": "recovery",
    "usd_per_ton_km": "freight rate",
    "usd_per_ton": "value of goods",
    "at_least": "lowest depth or class",
    "path": "file",
    "where": "selection",
}
_UNITS = {
    "usd_per_ton_km": "USD per ton-km",
    "usd_per_ton": "USD per ton",
    "cost_of_time": "USD per ton and hour",
    "fee": "USD per ton",
    "return_period": "year",
    "years": "year",
    "days": "day",
    "hours": "hour",
    "tons": "ton",
    "kmh": "km/h",
    "km": "km",
    "m": "m",
    **dict.fromkeys(("stock_factor", "duration_factor", "cost_factor"), "times the usual"),
}
_COUNTED = ("day", "week", "month", "quarter", "year", "hour", "ton")
_IN_STEPS = ("duration", "recovery_steps", "every", "steps")
_MOMENTS = ("start", "end", "until")
_SHARES = ("share", "utilization", "delay_cost", "premium", "give_up", "probability", "discount_rate", "destroyed")
_SHARES_OF_NORMAL = ("capacity", "output", "speed", "factor")
_SECTIONS = ("behaviour", "markets", "economy", "transport", "routing", "rates", "hazard", "compare")
_ITEMS = {"edges": "effect on roads", "firms": "effect on firms", "shocks": "table of shocks"}


def _ends_with(name: str, ending: str) -> bool:
    return name == ending or name.endswith(f"_{ending}")


def _plain(name: str) -> str:
    return _NOUNS.get(name) or re.sub(r"_(days|hours|tons|kmh|km|m)$", "", name).replace("_", " ")


def _item(kind: str, position: int, scenario: Scenario) -> str:
    if kind != "disruptions":
        return f"{_ITEMS.get(kind, kind.removesuffix('s'))} {position + 1}"
    hits = scenario.disruptions
    name = position < len(hits) and (hits[position].name or hits[position].where.get("name"))
    if len(hits) <= 1 and not position:
        return "the disruption"
    return (
        f"the disruption \N{LEFT DOUBLE QUOTATION MARK}{name}\N{RIGHT DOUBLE QUOTATION MARK}"
        if isinstance(name, str)
        else f"disruption {position + 1}"
    )


def _subject(key: str, scenario: Scenario) -> str:
    for start, words in _SUBJECTS.items():
        if key == start or key.startswith(f"{start}."):
            rest = key.removeprefix(start).strip(".").replace("_", " ").replace(".", " ")
            return f"{words} ({rest})" if rest and rest != "default" else words
    parts = key.split(".")
    if (at := next((at for at, part in enumerate(parts) if at and part.isdecimal()), None)) is not None:
        owner, own = _item(parts[at - 1], int(parts[at]), scenario), " ".join(map(_plain, parts[at + 1 :]))
        return f"{own} of {owner}" if own else owner
    *groups, last = parts
    context = ", ".join(_plain(group) for group in groups if group not in _SECTIONS)
    own = f"{_plain(last)} of the hazard" if key == "hazard.duration_days" else _plain(last)
    return f"{own} ({context})" if context else own


def _amount(key: str, number: float, step: str) -> str:
    parts = key.split(".")
    last, written = parts[-1], f"{number:,.10g}"
    of_a_strike = parts[0] in ("disruptions", "hazard")
    if any(_ends_with(last, ending) for ending in _SHARES) or (of_a_strike and last in _SHARES_OF_NORMAL):
        return f"{100 * number:.10g}%"
    if last in _MOMENTS:
        return f"{step} {written}"
    # A table by sector has its unit in the key before the last.
    units = (unit for part in parts[:-3:-1] for ending, unit in _UNITS.items() if _ends_with(part, ending))
    unit = step if last in _IN_STEPS else "times the usual" if of_a_strike and last == "cost" else next(units, "")
    return f"{written} {unit}{'s' * (unit in _COUNTED and number != 1)}".strip()


def _value(key: str, value: Any, step: str) -> str:
    if value is None or isinstance(value, bool):
        return {None: "none", True: "yes", False: "no"}[value]
    if isinstance(value, int | float):
        return _amount(key, value, step)
    if isinstance(value, Mapping):
        pairs = (f"{_plain(str(name))} {_value(f'{key}.{name}', item, step)}" for name, item in value.items())
        return f"({', '.join(pairs)})"
    if isinstance(value, list | tuple):
        return " and ".join(_value(key, item, step) for item in value) or "none"
    if isinstance(value, PurePath) or re.search(r"[/\\].*\.\w+$", str(value)):
        return PurePath(value).name
    return str(value).replace("_", " ") if re.fullmatch("[a-z_]+", str(value)) else str(value)


def setting_in_words(key: str, values: Sequence[Any], scenario: Scenario) -> tuple[str, list[str]]:
    """What a dotted key stands for, and each of these values with its unit."""
    subject = _subject(key, scenario)
    return subject[0].upper() + subject[1:], [_value(key, value, scenario.step) for value in values]


def _same(words: Sequence[str]) -> bool:
    return len({word.removesuffix("s") if word.removesuffix("s") in _COUNTED else word for word in words}) == 1


def either(texts: Sequence[str], joint: str = "or") -> str:
    """Phrases that differ in one place as one phrase: `for 1 week` and `for 2 weeks` give `for 1 or 2 weeks`."""
    phrases = [text.split(" ") for text in dict.fromkeys(texts)]
    if len(phrases) == 1:
        return texts[0]
    spare = min(map(len, phrases)) - 1 if not any("(" in text for text in texts) else 0
    before = next((at for at in range(spare) if not _same([words[at] for words in phrases])), spare)
    spare -= before
    after = next((at for at in range(spare) if not _same([words[-1 - at] for words in phrases])), spare)
    *middles, last = (" ".join(words[before : len(words) - after]) for words in phrases)
    closing = phrases[-1][len(phrases[-1]) - after :]
    return " ".join([*phrases[-1][:before], ", ".join(middles), joint, last, *closing])
