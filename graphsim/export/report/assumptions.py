"""What a result rests on, in words: the model, the behaviour, the disruptions, and the repairs to the data."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from graphsim.agents.stocks import bundled_holder_days
from graphsim.analysis.results import counts
from graphsim.disruptions.schedule import Entry
from graphsim.errors import listing
from graphsim.export.timeseries import spells
from graphsim.export.words import Measure, counted, money, names_of
from graphsim.findings import Finding, portable
from graphsim.model.built import BuiltModel
from graphsim.network.firm_names import firm_names
from graphsim.portable import file_name, with_files_named
from graphsim.settings.disruptions import DemandDisruption, Disruption, FirmDisruption, LinkDisruption
from graphsim.settings.scenario import DEFAULT_STOCK_DAYS, Behaviour, Scenario
from graphsim.units import STEP_DAYS, percent, rounded

NOUNS = {
    "sections": "section",
    "edges": "segment",
    "gateways": "gateway",
    "nodes": "junction",
    "firms": "firm",
    "links": "supply link",
    "demand": "regular order",
}
_MOST_SPELLS = 4
_MOST_NAMES = 3
_PARTS = (
    "A named product is an input of its own, which can stop its buyer however cheap it is, and its suppliers back "
    "each other up. The stocks, leads, ratings and capacities that the data state hold in place of the above."
)
_ACCESS = (
    "A place whose ways into the network are all closed counts as cut off, even where roads that the data lack would "
    "serve it."
)


def _effect(hit: Disruption, amount: Measure) -> str:
    if isinstance(hit, DemandDisruption):
        return f"at {percent(hit.factor)} of normal{f' for {listing(hit.buyers)}' * bool(hit.buyers)}"
    if isinstance(hit, LinkDisruption):
        return f"held to {percent(hit.capacity)} of orders" if hit.capacity else "barred"
    stopped = "halted" if isinstance(hit, FirmDisruption) else "closed"
    effects = [] if hit.capacity is None else [f"at {percent(hit.capacity)} of capacity" if hit.capacity else stopped]
    if isinstance(hit, FirmDisruption):
        if hit.output is not None:
            effects.append(f"at {percent(hit.output)} of normal output" if hit.output else stopped)
        if capital := hit.capital_destroyed:
            lost = amount(capital.money or 0) if capital.share is None else percent(capital.share)
            effects.append(f"losing {lost} of capital")
        if hit.stock_destroyed is not None:
            effects.append(f"losing {percent(hit.stock_destroyed)} of stocks")
    elif hit.speed == 0:
        return stopped
    else:
        effects += [f"at {percent(hit.speed)} of speed"] if hit.speed else []
        effects += [f"at {rounded(hit.cost)} times the cost"] if hit.cost else []
    return " and ".join(effects) or stopped


def _name(hit: Disruption) -> str:
    chosen = hit.where.get("name")
    return hit.name or (chosen if isinstance(chosen, str) else "")


def _span(begin: float, end: float, scenario: Scenario) -> str:
    """Between two positions, in dates or in steps."""
    if calendar := scenario.calendar():
        first, last = calendar.day_at(begin), calendar.day_at(end - 1e-3 / STEP_DAYS[scenario.step])
        return str(first) if first == last else f"{first} to {last}"
    first_step, last_step = int(begin), math.ceil(end) - 1
    steps = str(first_step) if first_step == last_step else f"{first_step}\N{EN DASH}{last_step}"
    return steps + f" ({rounded((end - begin) * STEP_DAYS[scenario.step])} days' worth)" * bool(begin % 1 or end % 1)


def _when(entry: Entry, scenario: Scenario, steps: int) -> str:
    hit, timing, dated = entry.disruption, entry.timing, scenario.start_date is not None
    levels = timing.levels[: steps + 1].ravel()
    positions = (np.arange(steps + 2)[:, None] + [0, *timing.cuts[:-1]]).ravel().tolist()
    held = [
        (positions[first], positions[last + 1])
        for first, last in spells(levels == 1 if hit.recovery_steps else levels > 0)
    ]
    if not held:
        return "at no time in this run"
    if len(held) == 1 and not hit.ends and held[0][1] == steps + 1:
        start = _span(held[0][0], held[0][0] + (1e-3 if dated else 1), scenario)
        when = f"from {start} on" if dated else f"from {scenario.step} {start} on"
    else:
        several = len(held) > 1 or math.ceil(held[0][1]) - int(held[0][0]) > 1
        when = "in the period " if dated else f"in {scenario.step}{'s' * several} "
        when += ", ".join(_span(*span, scenario) for span in held[:_MOST_SPELLS])
    if len(held) > _MOST_SPELLS:
        when += f" and {counted(len(held) - _MOST_SPELLS, 'more time')}"
    if not ((levels > 0) & (levels < 1)).any():
        return when
    return (
        f"{when}, then recovering over {counted(hit.recovery_steps, scenario.step)}"
        if hit.recovery_steps
        else f"at worst, {when}"
    )


def disruption_in_words(entry: Entry, built: BuiltModel, scenario: Scenario, steps: int) -> tuple[str, str]:
    """Its name, or else those of the few things that it hit, and what it did when."""
    hit, when = entry.disruption, _when(entry, scenario, steps)
    table = {"edges": built.transport.edges, "firms": built.suppliers.agents}.get(hit.type)
    called = partial(firm_names, products=built.suppliers.products) if hit.type == "firms" else names_of
    names = [] if table is None or _name(hit) else list(dict.fromkeys(called(table.iloc[entry.rows])))
    name = _name(hit) or (", ".join(names) if len(names) <= _MOST_NAMES else "")
    return name, f"{counted(len(entry.rows), NOUNS[hit.type])} {_effect(hit, money(built.suppliers.money_unit))} {when}"


def planned_in_words(hit: Disruption, step_name: str, amount: Measure) -> tuple[str, str]:
    """The same from its settings alone, for a study whose runs each have their own selection and timing."""
    length = counted(hit.duration, step_name) if hit.duration else f"{rounded(hit.duration_days or 0)} days"
    start, end = (f"{step_name} {moment}" if isinstance(moment, int) else moment for moment in (hit.start, hit.end))
    when = f"from {start} to {end}" if end else f"{f'for {length}' if hit.ends else 'for good'} from {start}"
    if hit.probability is not None:
        when += f", with a chance of {percent(hit.probability)} each {step_name}"
    when += f", and again every {counted(hit.every, step_name)}" if hit.every else ""
    when += f", then recovering over {counted(hit.recovery_steps, step_name)}" if hit.recovery_steps else ""
    return _name(hit), f"{NOUNS[hit.type]}s {_effect(hit, amount)} {when}"


def _flat(settings: Any, prefix: str = "") -> dict[str, str]:
    if not isinstance(settings, Mapping):
        return {prefix[:-1]: str(settings)}
    return {key: text for name, value in settings.items() for key, text in _flat(value, f"{prefix}{name}.").items()}


def _stocks(built: BuiltModel, behaviour: Behaviour) -> str:
    given, products = behaviour.stock_days or {}, built.suppliers.products
    days = dict(given) if "default" in given else DEFAULT_STOCK_DAYS | given
    names = {sector: name for sector, name in zip(products["sector"], products["name"], strict=True) if name}
    usual = days.pop("default")
    others = "".join(f"; {names.get(key, key)}: {value:g}" for key, value in days.items())
    words = f"Firms hold {usual:g} days of each input{others}."
    if behaviour.holder_stock_days:
        words += " The scenario gives other stocks of goods by the sector that holds them."
    if "default" not in given and (held := bundled_holder_days(built).values()):
        words += f" Manufacturers hold {min(held):.0f} to {max(held):.0f} days of goods, as their US industry does."
    words += f" All of these are taken {behaviour.stock_factor:g} times." * (behaviour.stock_factor != 1)
    return words + f" All have {behaviour.extra_stock_days:g} days more." * bool(behaviour.extra_stock_days)


def _days(by_sector: Mapping[str, float]) -> str:
    least, most = min(by_sector.values(), default=0), max(by_sector.values(), default=0)
    return f"{most:g} days" if least == most else f"{least:g} to {most:g} days (by sector)"


def _waiting(behaviour: Behaviour) -> str:
    if not any([*behaviour.shelf_days.values(), *behaviour.patience_days.values()]):
        return "What final buyers are not sent, they go without at once."
    return (
        f"Final buyers have {_days(behaviour.shelf_days)} of goods in shops and at home, and then wait "
        f"{_days(behaviour.patience_days)} on average before they go without. Waiting costs "
        f"{percent(behaviour.delay_cost)} of the goods' value a day."
    )


def _behaviour(built: BuiltModel, scenario: Scenario) -> dict[str, str]:
    behaviour, spot = scenario.behaviour, scenario.markets.spot_share
    premium = behaviour.emergency_premium
    served = (
        "Households are served first" if behaviour.rationing == "households_first" else "All buyers get the same share"
    )
    return {
        "Stocks": f"{_stocks(built, behaviour)} They refill over {behaviour.restock_days:g} days. "
        f"Makers keep {_days(behaviour.finished_days)} of finished goods.",
        "Waiting": _waiting(behaviour),
        "Production": f"Firms normally run at {percent(behaviour.utilization)} of capacity. An input worth "
        f"{percent(behaviour.critical_share)} of output or more has no substitute"
        f"{', unless a table rates it otherwise' * bool(behaviour.input_criticality)}.",
        "Shortages": f"{served}. "
        + (f"Buyers take {percent(spot)} of unfilled orders to other sellers." if spot else "There is no spot market.")
        + (f" Firms that wait for each other restart on inputs that cost {percent(premium)} more." if premium else ""),
        "Detours": "Goods take the best open route, and buyers pay the extra freight"
        + ("." if behaviour.give_up is None else f", up to {percent(behaviour.give_up)} of the goods' value."),
    }


def _model(built: BuiltModel, draws: int) -> dict[str, str]:
    size = counts(built)
    model = (
        f"{counted(size['firms'], 'firm')}, households in {counted(size['households'], 'place')} and "
        f"{counted(size['countries'], 'trading partner')}, joined by {counted(size['links'], 'supply link')}"
    )
    model += f" over {counted(size['edges'], 'transport segment')}." if size["edges"] else ", with no transport."
    drawn = f"Who buys from whom is drawn at random (seed {built.settings.seed}) to fit the input-output table."
    drawn += " Another draw gives another loss." if draws < 2 else f" The {draws} draws count up from that seed."
    economy = built.settings.economy
    return {"Model": model} | ({"Suppliers": drawn} if economy and economy.io_table else {})


def assumptions(
    built: BuiltModel | None, scenario: Scenario | None, findings: Iterable[Finding], draws: int = 1
) -> dict[str, Any]:
    """There is no scenario where nothing was simulated, and no model for a bare network."""
    met, of_inputs = portable(findings), portable(built.findings if built else ())
    # What went wrong in the runs bears on the headline, and is shown beside it.
    alerts = [finding for finding in met if finding.level == "warning" and finding not in of_inputs]
    sources = built.sources if built else {}
    about = {"statements": {}, "settings": {}, "findings": met, "alerts": alerts, "sources": sources}
    about["notice"] = built.settings.notice if built else ""
    if not (built and scenario):
        return about
    named = partial(file_name, model_folder=built.folder)
    changed = with_files_named(scenario, named, exclude_defaults=True, exclude={"disruptions", "shocks", "facilities"})
    statements = {"Loss": built.suppliers.yardstick.words["definition"]}
    statements |= _model(built, draws) | (_behaviour(built, scenario) if built.suppliers.count("firm") else {})
    if built.suppliers.tells_inputs_apart:
        statements["Parts"] = _PARTS
    statements["Access"] = _ACCESS
    if not built.settings.located:
        statements = {topic: text for topic, text in statements.items() if topic not in ("Access", "Detours")}
    return about | {"statements": statements, "settings": _flat(changed)}
