"""DisruptSC's parameter file, as a scenario and overrides of the model."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from graphsim.findings import Findings, refusal
from graphsim.loaders.overrides import TRANSPORT_MODES
from graphsim.settings.base import Settings
from graphsim.settings.scenario import DEFAULT_STOCK_DAYS, Scenario
from graphsim.units import STEP_DAYS, StepName

_MONEY = {"USD": 1.0, "kUSD": 1e3, "mUSD": 1e6}


class _Stocks(Settings):
    definition: Literal["per_input_type"] = "per_input_type"
    unit: StepName = "day"
    values: dict[str, float]


class _Event(Settings):
    type: Literal["transport_disruption"]
    description_type: Literal["edge_attributes"] = "edge_attributes"
    attribute: str
    values: Any
    start_time: int = Field(1, ge=1)
    duration: int | None = Field(None, ge=1)
    capacity_reduction: float = Field(1, ge=0, le=1)


class _Parameters(Settings):
    time_resolution: StepName = "week"
    t_final: int | None = Field(None, ge=1)
    epsilon_stop_condition: float | None = None
    monetary_units_in_data: Literal["USD", "kUSD", "mUSD"] | None = None
    transport_modes: list[str] | None = None
    utilization_rate: float | None = Field(None, gt=0, le=1)
    inventory_duration_targets: _Stocks | None = None
    disruptions: list[_Event] | None = None
    events: list[_Event] | None = None


def is_parameter_file(values: Mapping[str, object]) -> bool:
    """Whether the keys are DisruptSC's. A mix of both kinds is a scenario, whose unknown keys are then refused."""
    if values.keys() & Scenario.model_fields.keys() - {"disruptions", "seed"}:
        return False
    events = values.get("disruptions")
    events = [event for event in events if isinstance(event, dict)] if isinstance(events, list) else []
    theirs = {*_Parameters.model_fields, "simulation_type", "monetary_units_in_model"} - {"disruptions"}
    return bool(values.keys() & theirs) or any(event.get("type") == "transport_disruption" for event in events)


def translate_parameters(
    values: Mapping[str, object], file: Path, findings: Findings
) -> tuple[dict[str, object], dict[str, object]]:
    """The keys of the scenario, and the overrides of the model. Keys that have no effect are reported."""
    unused: list[str] = []
    given = _Parameters.parse(_known_keys(values, file, unused), file=file)
    if values.get("monetary_units_in_model") == (given.monetary_units_in_data or "mUSD"):
        unused.remove("monetary_units_in_model")
    if given.epsilon_stop_condition:
        unused.append("the size of epsilon_stop_condition")
    if unused:
        message = f"These keys of DisruptSC have no effect here: {', '.join(unused)}."
        findings.add("warning", message, file=file, remedy="A graphsim scenario has its own keys for many of them.")

    behaviour: dict[str, object] = {}
    if given.utilization_rate:
        behaviour["utilization"] = given.utilization_rate
    if stocks := given.inventory_duration_targets:
        # DisruptSC counts the current step's use as part of the stock.
        step, unit = STEP_DAYS[given.time_resolution], STEP_DAYS[stocks.unit]
        days = {kind: max(0.0, length * unit - step) for kind, length in stocks.values.items()}
        behaviour["stock_days"] = {"default": DEFAULT_STOCK_DAYS["default"]} | days
    scenario: dict[str, object] = {
        "step": given.time_resolution,
        "steps": given.t_final,
        "stop_when_settled": given.epsilon_stop_condition != 0,
        "behaviour": behaviour,
        "disruptions": [_closure(event, file, findings) for event in (given.disruptions or []) + (given.events or [])],
    }
    model = {
        "economy.money_unit": _MONEY.get(given.monetary_units_in_data or ""),
        TRANSPORT_MODES: given.transport_modes,
    }
    return scenario, {key: value for key, value in model.items() if value is not None}


def _known_keys(values: Mapping[str, Any], file: Path, unused: list[str]) -> dict[str, Any]:
    def known(values: Any, kind: type[Settings], prefix: str) -> Any:
        if not isinstance(values, Mapping):
            return values
        for key in (key for key in values if key not in kind.model_fields):
            # DisruptSC has many more keys than are read here, so only one that is very near is taken for a slip.
            if meant := get_close_matches(key.casefold(), kind.model_fields.keys() - values.keys(), n=1, cutoff=0.85):
                raise refusal(f"Unknown key '{prefix}{key}'. Did you mean '{meant[0]}'?", file=file)
            unused.append(prefix + key)
        return {key: value for key, value in values.items() if key in kind.model_fields}

    kept: dict[str, Any] = known(values, _Parameters, "")
    stocks = "inventory_duration_targets"
    kept[stocks] = known(kept.get(stocks), _Stocks, f"{stocks}.")
    for key in "disruptions", "events":
        if isinstance(kept.get(key), list):
            kinds = {str(event.get("type")) for event in kept[key] if isinstance(event, Mapping)}
            if others := sorted(kinds - {"transport_disruption"}):
                raise refusal(
                    f"{key}: only the type transport_disruption is read from this file, not {', '.join(others)}.",
                    file=file,
                    remedy="Write a graphsim scenario, where `type: firms` destroys capital or halts production.",
                )
            kept[key] = [known(event, _Event, f"{key}.{at}.") for at, event in enumerate(kept[key])]
    return kept


def _closure(event: _Event, file: Path, findings: Findings) -> dict[str, object]:
    values = event.values if isinstance(event.values, list) else [event.values]
    if event.attribute == "id" and any(":" not in str(value) for value in values):
        # Each layer numbers its own edges, so a bare number would otherwise close one in every layer.
        values = [value if ":" in str(value) else f"roads:{value}" for value in values]
        remedy = "For an edge of another layer, write its id as in maritime:3."
        findings.add("repair", "Edge ids were taken as those of the roads layer.", file=file, remedy=remedy)
    closure = {"type": "edges", "where": {event.attribute: values}, "start": event.start_time}
    left = {"capacity": 1 - event.capacity_reduction} if event.capacity_reduction < 1 else {}
    return {**closure, "duration": event.duration, **left}
