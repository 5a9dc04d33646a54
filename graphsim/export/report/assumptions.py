"""What a result rests on, in words: the model, the behaviour, the disruptions, and the repairs to the data."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from graphsim.analysis.results import counts
from graphsim.disruptions.schedule import Entry
from graphsim.export.timeseries import spells
from graphsim.export.words import Measure, counted, money, names_of
from graphsim.findings import Finding, portable
from graphsim.model.built import BuiltModel
from graphsim.portable import file_name, with_files_named
from graphsim.settings.disruptions import DemandDisruption, Disruption, FirmDisruption, LinkDisruption
from graphsim.settings.scenario import Scenario, stock_days_table
from graphsim.units import percent, rounded

NOUNS = {
    "sections": "section",
    "edges": "segment",
    "nodes": "junction",
    "firms": "firm",
    "links": "supply link",
    "demand": "regular order",
}
_MOST_SPELLS = 4
_MOST_NAMES = 3
_ACCESS = (
    "Each place joins the network at one junction. If all ways from there are closed, it counts as cut off, even where "
    "minor roads that the data lack would serve it."
)


def _effect(hit: Disruption, amount: Measure) -> str:
    if isinstance(hit, DemandDisruption):
        return f"at {percent(hit.factor)} of normal"
    if isinstance(hit, LinkDisruption):
        return f"held to {percent(hit.capacity)} of orders" if hit.capacity else "barred"
    stopped = "halted" if isinstance(hit, FirmDisruption) else "closed"
    effects = [] if hit.capacity is None else [f"at {percent(hit.capacity)} of capacity" if hit.capacity else stopped]
    if isinstance(hit, FirmDisruption):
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


def disruption_in_words(entry: Entry, built: BuiltModel, step_name: str, steps: int) -> tuple[str, str]:
    """Its name, or else those of the few things that it hit, and what it did when."""
    level = entry.timing.level[: steps + 1]
    full = spells(level == 1)
    spans = ", ".join(str(a) if a == b else f"{a}\N{EN DASH}{b}" for a, b in full[:_MOST_SPELLS])
    when = f"in {step_name}{'s' * (int((level == 1).sum()) > 1)} {spans}"
    if not full:
        when = "at no time in this run"
    elif len(full) > _MOST_SPELLS:
        when += f" and {counted(len(full) - _MOST_SPELLS, 'more time')}"
    elif not entry.disruption.ends and full == [(full[0][0], steps)]:
        when = f"from {step_name} {full[0][0]} on"
    if ((level > 0) & (level < 1)).any():
        when += f", then recovering over {counted(entry.disruption.recovery_steps, step_name)}"
    hit = entry.disruption
    table = {"edges": built.transport.edges, "firms": built.suppliers.agents}.get(hit.type)
    names = [] if table is None else list(dict.fromkeys(names_of(table.iloc[entry.rows])))
    name = _name(hit) or (", ".join(names) if len(names) <= _MOST_NAMES else "")
    return name, f"{counted(len(entry.rows), NOUNS[hit.type])} {_effect(hit, money(built.suppliers.money_unit))} {when}"


def planned_in_words(hit: Disruption, step_name: str, amount: Measure) -> tuple[str, str]:
    """The same from its settings alone, for a study whose runs each have their own selection and timing."""
    length = counted(hit.duration, step_name) if hit.duration else f"{rounded(hit.duration_days or 0)} days"
    when = f"{f'for {length}' if hit.ends else 'for good'} from {step_name} {hit.start}"
    if hit.probability is not None:
        when += f", with a chance of {percent(hit.probability)} each {step_name}"
    when += f", and again every {counted(hit.every, step_name)}" if hit.every else ""
    when += f", then recovering over {counted(hit.recovery_steps, step_name)}" if hit.recovery_steps else ""
    return _name(hit), f"{NOUNS[hit.type]}s {_effect(hit, amount)} {when}"


def _flat(settings: Any, prefix: str = "") -> dict[str, str]:
    if not isinstance(settings, Mapping):
        return {prefix[:-1]: str(settings)}
    return {key: text for name, value in settings.items() for key, text in _flat(value, f"{prefix}{name}.").items()}


def _behaviour(built: BuiltModel, scenario: Scenario) -> dict[str, str]:
    behaviour, spot = scenario.behaviour, scenario.markets.spot_share
    days = stock_days_table(behaviour)
    products = built.suppliers.products
    names = {sector: name for sector, name in zip(products["sector"], products["name"], strict=True) if name}
    usual = days.pop("default")
    others = "".join(f"; {names.get(key, key)}: {value:g}" for key, value in days.items())
    served = (
        "Households are served first" if behaviour.rationing == "households_first" else "All buyers get the same share"
    )
    return {
        "Stocks": f"Firms hold {usual:g} days of each input{others}. They refill over {behaviour.restock_days:g} days.",
        "Production": f"Firms normally run at {percent(behaviour.utilization)} of capacity. An input worth "
        f"{percent(behaviour.critical_share)} of output or more has no substitute"
        f"{', unless a table rates it otherwise' * bool(behaviour.input_criticality)}.",
        "Shortages": f"{served}, and unfilled orders lapse. "
        + (f"Buyers take {percent(spot)} of them to other sellers." if spot else "There is no spot market."),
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
    if not (built and scenario):
        return about
    named = partial(file_name, model_folder=built.folder)
    changed = with_files_named(scenario, named, exclude_defaults=True, exclude={"disruptions", "facilities"})
    statements = {"Loss": built.suppliers.yardstick.words["definition"]}
    statements |= _model(built, draws) | (_behaviour(built, scenario) if built.suppliers.count("firm") else {})
    statements["Access"] = _ACCESS
    if not built.settings.located:
        statements = {topic: text for topic, text in statements.items() if topic not in ("Access", "Detours")}
    return about | {"statements": statements, "settings": _flat(changed)}
