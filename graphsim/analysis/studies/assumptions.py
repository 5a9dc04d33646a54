"""The assumptions that bear on a study, each with its range and the settings that it changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from graphsim.analysis.hazard import impacts
from graphsim.analysis.hazard.exposure import read_events
from graphsim.analysis.studies.variants import is_drawn
from graphsim.analysis.studies.varied_words import either, setting_in_words
from graphsim.arrays import Floats
from graphsim.findings import Findings
from graphsim.model.built import BuiltModel
from graphsim.settings.assumptions import Assumptions
from graphsim.settings.hazard import Hazard
from graphsim.settings.scenario import Behaviour, Scenario
from graphsim.units import STEP_DAYS, percent, rounded

SUPPLIER_DRAW = "seed"
_MOST_CLASSES = 12
_LEAST_RISE_M = 0.3
_FREQUENT_YEARS = 2.0

Overrides = dict[str, object]


@dataclass(frozen=True)
class Assumption:
    name: str
    """Its column in the table of runs."""
    subject: str
    span: str
    """Its range, in words."""
    value: Callable[[float], Any]
    """From a share between 0 and 1. It is NaN for none."""
    overrides: Callable[[Any], Overrides]
    """The settings that give it a value."""
    keys: tuple[str, ...]
    """The starts of the keys that mean the same. If the user varies one of these, this is not sampled."""
    levels: int | None = None
    """The number of its values, if it has only a few."""


def _three_digits(value: float) -> float:
    """So that the value in the table of runs is the one that was used, and can be typed."""
    return float(f"{value:.3g}")


def _around(low: float, own: float, high: float, share: float) -> float:
    """Even in logarithms on each side of the user's own value, which is the median if it lies between the ends."""
    middle = own if low <= own <= high else float(np.sqrt(low * high))
    if low <= 0:
        return _three_digits(float(np.interp(share, [0, 0.5, 1], [low, middle, high])))
    return _three_digits(float(np.exp(np.interp(share, [0, 0.5, 1], np.log([low, middle, high])))))


def _one_of(values: Sequence[Any], share: float) -> Any:
    return values[int(share * len(values))]


def _scaled(own: Any, factor: float) -> Any:
    return {key: days * factor for key, days in own.items()} if isinstance(own, dict) else own * factor


def _times(ends: tuple[float, float]) -> str:
    return f"{ends[0]:g} to {ends[1]:g} times"


def _factor(name: str, subject: str, ends: tuple[float, float], span: str, own: Overrides, *more: str) -> Assumption:
    def overrides(factor: float) -> Overrides:
        return {key: _scaled(value, factor) for key, value in own.items()}

    return Assumption(name, subject, span, partial(_around, ends[0], 1.0, ends[1]), overrides, (*own, *more))


def _days(behaviour: Behaviour, *names: str) -> dict[str, Any]:
    tables = {name: Behaviour.model_fields[name].default | getattr(behaviour, name) for name in names}
    return {f"behaviour.{name}": table for name, table in tables.items() if any(table.values())}


def _span_of_days(own: dict[str, Any], ends: tuple[float, float]) -> str:
    if any(len(table) > 1 for table in own.values()):
        return f"{_times(ends)} the days that are set"
    days = sum(table["default"] for table in own.values())
    return f"{rounded(days * ends[0])} to {rounded(days * ends[1])} days"


def _of_behaviour(ranges: Assumptions, built: BuiltModel, behaviour: Behaviour) -> Iterator[Assumption]:
    """A rule that the user has switched off stays off."""
    has_firms = bool(built.suppliers.count("firm"))
    own: dict[str, Any]
    if (ends := ranges.stocks) and has_firms:
        own = {"behaviour.stock_factor": behaviour.stock_factor}
        same = "behaviour.stock_days", "behaviour.holder_stock_days"
        yield _factor("stocks", "Firms' stocks of inputs", ends, f"{_times(ends)} their usual days", own, *same)
    if (ends := ranges.finished_goods) and has_firms and (own := _days(behaviour, "finished_days")):
        yield _factor("finished_goods", "Sellers' stocks of finished goods", ends, _span_of_days(own, ends), own)
    if (ends := ranges.critical_inputs) and has_firms and (share := behaviour.critical_share):
        span = f"those worth over {percent(share * ends[0])} to {percent(share * ends[1])} of output"
        yield _factor("critical_inputs", "Inputs that stop production", ends, span, {"behaviour.critical_share": share})
    if (ends := ranges.patience) and (own := _days(behaviour, "shelf_days", "patience_days")):
        yield _factor("patience", "How long final buyers can wait", ends, _span_of_days(own, ends), own)
    if (ends := ranges.delay_cost) and (cost := behaviour.delay_cost) and built.suppliers.yardstick.worth:
        ends = min(ends[0], 1 / cost), min(ends[1], 1 / cost)
        span = f"{100 * cost * ends[0]:.2g}% to {100 * cost * ends[1]:.2g}% of the goods' value a day"
        yield _factor("delay_cost", "The cost of waiting", ends, span, {"behaviour.delay_cost": cost})


def _choice(name: str, subject: str, span: str, key: str, values: Sequence[Any], *more: str) -> Assumption:
    return Assumption(
        name, subject, span, partial(_one_of, values), lambda value: {key: value}, (key, *more), len(values)
    )


def _of_suppliers(ranges: Assumptions, built: BuiltModel, samples: int) -> Iterator[Assumption]:
    economy = built.settings.economy
    if not economy or not is_drawn(built):
        return
    if (draws := min(ranges.supplier_draws, samples)) > 1:
        seeds = range(built.settings.seed, built.settings.seed + draws)
        yield _choice(SUPPLIER_DRAW, "Who buys from whom", f"{draws} random draws", "seed", seeds)
    if ranges.more_suppliers:
        keys = "economy.min_suppliers", "economy.suppliers_per_input"
        in_lots = economy.suppliers_per_input == "auto"
        count = economy.min_suppliers if in_lots else int(economy.suppliers_per_input)
        span = f"{'at least ' * in_lots}{count} or {count + 1}"
        yield _choice("suppliers", "Suppliers of each input", span, keys[not in_lots], (count, count + 1), *keys)


def _of_network(ranges: Assumptions, built: BuiltModel) -> Iterator[Assumption]:
    network, settings = built.transport, built.settings.transport
    roads = (network.edges["mode"] == "road").to_numpy()
    if ranges.access and network.edges["source"][roads & network.is_connector].duplicated().any():
        span = f"the nearest one, or up to {settings.connectors}"
        yield _choice("access", "A town's ways to the roads", span, "transport.connectors", (1, settings.connectors))
    if not (ends := ranges.minor_roads) or not roads.any():
        return
    subject, key = "A way round by minor roads", "transport.minor_roads"

    def overrides(km: float) -> Overrides:
        return {} if np.isnan(km) else {f"{key}.extra_km": km}

    def none_or_km(share: float) -> float:
        # From none through the longest way round to the shortest, so that the order is that of their use.
        return np.nan if share < 0.5 else _around(low, np.nan, high, 2 - 2 * share)

    low, high = ends
    if own := settings.minor_roads:
        low, high = ends if "minor_roads" in ranges.model_fields_set else (own.extra_km / 2, own.extra_km * 2)
        value = partial(_around, low, own.extra_km, high)
        yield Assumption("minor_roads", subject, f"{low:g} to {high:g} km longer", value, overrides, (key,))
    elif "minor_roads" in ranges.model_fields_set or not (roads & network.detour_only).any():
        span = f"none, or one that is {low:g} to {high:g} km longer"
        yield Assumption("minor_roads", subject, span, none_or_km, overrides, (key,))


def _duration(hazard: Hazard, scenario: Scenario, ends: tuple[float, float]) -> Assumption:
    days = {effect.duration_days or (effect.duration or 0) * STEP_DAYS[scenario.step] for effect in hazard.effects}
    span = f"{_times(ends)} the days that are set"
    if len(days := days - {0}) == 1 and not hazard.damage.takes_time:
        span = "{} to {} days".format(*(rounded(min(days) * hazard.duration_factor * end) for end in ends))
    own: Overrides = {"hazard.duration_factor": hazard.duration_factor}
    return _factor("hazard_duration", "How long the damage lasts", ends, span, own, "hazard.duration_days")


def _threshold(hazard: Hazard, exposed: Floats) -> Iterator[Assumption]:
    """`exposed` holds each value above the threshold that an edge or firm meets on the maps."""
    key, own = "hazard.threshold", hazard.threshold
    if hazard.classes or (len(exposed) <= _MOST_CLASSES and (exposed % 1 == 0).all()):
        if len(exposed) > 1:
            span = "the lowest on the maps, or only those above it"
            yield _choice("hazard_threshold", "The class that does harm", span, key, (own, float(exposed[0])))
        return
    low, high = own - abs(own) / 2, own + max(abs(own), _LEAST_RISE_M)
    span, value = f"above {low:g} to {high:g} m", partial(_around, low, own, high)
    yield Assumption("hazard_threshold", "The depth that does harm", span, value, lambda depth: {key: depth}, (key,))


def _harmless(hazard: Hazard, first: float) -> Iterator[Assumption]:
    key, own = "hazard.no_loss_return_period", hazard.no_loss_return_period
    low, high = (own / 2, min(own * 2, first)) if own else (min(_FREQUENT_YEARS, first / 2), first)
    if (low := max(low, 1.0)) < high:
        yield Assumption(
            "harmless_return_period",
            "The rarest event that does no harm",
            f"one that comes every {low:g} to {high:g} years",
            partial(_around, low, own or np.nan, high),
            lambda years: {key: years if years < first else None},
            (key,),
        )


def _of_hazard(ranges: Assumptions, built: BuiltModel, scenario: Scenario, hazard: Hazard) -> Iterator[Assumption]:
    told = Findings()  # The study itself reports on the maps.
    events = read_events(hazard, told)
    if ranges.hazard_duration and hazard.disrupts:
        yield _duration(hazard, scenario, ranges.hazard_duration)
    if (ends := ranges.damage_costs) and hazard.damage.rows:
        own: Overrides = {"hazard.damage.cost_factor": hazard.damage.cost_factor}
        yield _factor("damage_costs", "The cost of repairs", ends, f"{_times(ends)} those that are set", own)
    if ranges.hazard_threshold:
        found = impacts.edge_impacts(built.transport, events, hazard, told)
        found += impacts.firm_impacts(built.suppliers.firms, events, hazard, told) if hazard.firms else []
        met = np.unique(np.concatenate([impact.exposure.intensity for impact in found]))
        yield from _threshold(hazard, met[np.isfinite(met) & (met > hazard.threshold)])
    if ranges.harmless_return_period and (periods := [event.return_period for event in events if event.return_period]):
        yield from _harmless(hazard, min(periods))


def _of_setting(key: str, ends: tuple[float, float], scenario: Scenario, whole: bool) -> Assumption:
    def value(share: float) -> float:
        if whole:
            return int(ends[0] + share * (ends[1] - ends[0] + 1))
        return float(np.clip(float(f"{ends[0] + share * (ends[1] - ends[0]):.4g}"), *ends))

    subject, texts = setting_in_words(key, ends, scenario)
    levels = int(ends[1] - ends[0] + 1) if whole else None
    return Assumption(key, subject, either(texts, "to"), value, lambda number: {key: number}, (key,), levels)


def _overlap(key: str, other: str) -> bool:
    return f"{key}.".startswith(f"{other}.") or f"{other}.".startswith(f"{key}.")


def assumptions_of(
    ranges: Assumptions,
    built: BuiltModel,
    scenario: Scenario,
    hazard: Hazard | None,
    samples: int,
    on_grid: Sequence[str],
    is_whole: Callable[[str], bool],
) -> list[Assumption]:
    """Those that can change this model's results, less what the user varies by its key."""
    usual = [
        *_of_behaviour(ranges, built, scenario.behaviour),
        *_of_suppliers(ranges, built, samples),
        *_of_network(ranges, built),
        *(_of_hazard(ranges, built, scenario, hazard) if hazard else ()),
    ]
    taken = [*on_grid, *ranges.settings]
    free = [one for one in usual if not any(_overlap(key, other) for key in one.keys for other in taken)]
    return free + [_of_setting(key, ends, scenario, is_whole(key)) for key, ends in ranges.settings.items()]
