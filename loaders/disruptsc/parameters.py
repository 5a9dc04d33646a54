"""DisruptSC's parameter file, as a scenario and overrides of the model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from graphsim.findings import Findings, refusal
from graphsim.loaders.disruptsc.keys import KeySorter
from graphsim.loaders.disruptsc.logistics import logistics_overrides
from graphsim.loaders.disruptsc.transport import LAYER_MODES
from graphsim.loaders.inputs import SAME_TYPE
from graphsim.loaders.overrides import FILE_PATHS, TRANSPORT_MODES
from graphsim.settings.base import Settings
from graphsim.settings.scenario import DEFAULT_STOCK_DAYS, Scenario
from graphsim.units import STEP_DAYS, StepName

_MONEY = {"USD": 1.0, "kUSD": 1e3, "mUSD": 1e6}
_RATIONING = {"equal": "proportional", "household_first": "households_first"}
_UNDISRUPTED = ("initial_state", "stationary_test")


class _Stocks(Settings):
    definition: Literal["per_input_type", "per_buying_sector"] = "per_input_type"
    unit: StepName = "day"
    values: dict[str, float] = Field(default_factory=dict)


class _Event(Settings):
    type: Literal["transport_disruption"]
    description_type: Literal["edge_attributes"] = "edge_attributes"
    attribute: str
    values: Any
    start_time: int = Field(1, ge=1)
    duration: int | None = Field(None, ge=1)
    capacity_reduction: float | None = Field(None, ge=0, le=1)
    fraction_capacity_lost: float | None = Field(None, ge=0, le=1)

    @property
    def losses(self) -> set[float]:
        return {share for share in (self.capacity_reduction, self.fraction_capacity_lost) if share is not None}

    @model_validator(mode="after")
    def _one_loss(self) -> Self:
        if len(self.losses) > 1:
            raise ValueError("capacity_reduction and fraction_capacity_lost mean the same. Give one.")
        return self


class _Parameters(Settings):
    simulation_type: str = "disruption"
    seed: int | None = None
    time_resolution: StepName = "week"
    t_final: int | None = Field(None, ge=0)
    epsilon_stop_condition: float | None = None
    monetary_units_in_data: Literal["USD", "kUSD", "mUSD"] | None = None
    transport_modes: list[str] | None = None
    filepaths: dict[str, str | None] | None = None
    logistics: dict[str, Any] | None = None
    utilization_rate: float | None = Field(None, gt=0, le=1)
    inventory_duration_targets: _Stocks | None = None
    nb_suppliers_per_input: int | None = None
    rationing_mode: Literal["equal", "household_first"] | None = None
    adaptive_inventories: bool | None = None
    adaptive_supplier_weight: bool | None = None
    disruptions: list[_Event] | None = None
    events: list[_Event] | None = None


def is_parameter_file(values: Mapping[str, object]) -> bool:
    """Whether the keys are DisruptSC's. A mix of both kinds is a scenario, whose unknown keys are then refused."""
    if values.keys() & Scenario.model_fields.keys() - {"disruptions", "seed"}:
        return False
    events = values.get("disruptions")
    events = [event for event in events if isinstance(event, dict)] if isinstance(events, list) else []
    theirs = {*_Parameters.model_fields, "monetary_units_in_model"} - {"disruptions", "seed"}
    return bool(values.keys() & theirs) or any(event.get("type") == "transport_disruption" for event in events)


def translate_parameters(
    values: Mapping[str, Any], file: Path, findings: Findings
) -> tuple[dict[str, object], dict[str, object]]:
    """The keys of the scenario, and the overrides of the model. A key that would be lost is refused."""
    sorter = KeySorter(file)
    kept = _keys_to_read(values, sorter, findings)
    given = sorter.problems.attempt(_Parameters.parse, kept, file=file)
    logistics = logistics_overrides(given.logistics or {}, sorter) if given else {}
    sorter.problems.raise_errors()
    assert given
    if values.get("monetary_units_in_model") == (given.monetary_units_in_data or "mUSD"):
        sorter.harmless.remove("monetary_units_in_model")
    if given.epsilon_stop_condition:
        sorter.harmless.append("the size of epsilon_stop_condition")
    if sorter.harmless:
        message = f"These keys of DisruptSC change no loss, and have no effect here: {', '.join(sorter.harmless)}."
        findings.add("warning", message, file=file)

    behaviour = {
        "utilization": given.utilization_rate,
        "rationing": _RATIONING.get(given.rationing_mode or ""),
        "adaptive_stocks": given.adaptive_inventories,
        "adaptive_suppliers": given.adaptive_supplier_weight,
        **_stocks(given),
    }
    events = (given.disruptions or []) + (given.events or [])
    scenario: dict[str, object] = {
        "step": given.time_resolution,
        "steps": 1 if given.t_final == 0 and not events else given.t_final,
        "stop_when_settled": given.epsilon_stop_condition != 0,
        "behaviour": _stated(behaviour),
        "disruptions": [closure for event in events for closure in _closures(event, given.transport_modes)],
    }
    model = {
        "seed": given.seed,
        "economy.money_unit": _MONEY.get(given.monetary_units_in_data or ""),
        "economy.suppliers_per_input": given.nb_suppliers_per_input,
        TRANSPORT_MODES: given.transport_modes,
        FILE_PATHS: _stated(given.filepaths or {}) or None,
    }
    return scenario, _stated(model) | logistics


def _stated(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}


def _keys_to_read(values: Mapping[str, Any], sorter: KeySorter, findings: Findings) -> dict[str, Any]:
    kept: dict[str, Any] = sorter.keep(values, _Parameters.model_fields)
    stocks = "inventory_duration_targets"
    kept[stocks] = sorter.keep(kept.get(stocks), _Stocks.model_fields, f"{stocks}.")
    kind = kept.get("simulation_type", "disruption")
    if kind not in ("disruption", *_UNDISRUPTED):
        raise refusal(
            f"simulation_type: only initial_state, stationary_test and disruption are read, not {kind}.",
            file=sorter.file,
            remedy="Give one of those. `graphsim criticality` ranks edges, and `graphsim ensemble` repeats a run.",
        )
    for key in "disruptions", "events":
        if kind in _UNDISRUPTED and kept.pop(key, None):
            findings.add("repair", f"simulation_type is {kind}, so the {key} are not applied.", file=sorter.file)
        if isinstance(kept.get(key), list):
            kinds = {str(event.get("type")) for event in kept[key] if isinstance(event, Mapping)}
            if others := sorted(kinds - {"transport_disruption"}):
                raise refusal(
                    f"{key}: only the type transport_disruption is read from this file, not {', '.join(others)}.",
                    file=sorter.file,
                    remedy="Write a graphsim scenario, where `type: firms` destroys capital or halts production.",
                )
            kept[key] = [sorter.keep(event, _Event.model_fields, f"{key}.{at}.") for at, event in enumerate(kept[key])]
    return kept


def _stocks(given: _Parameters) -> dict[str, object]:
    if not (stocks := given.inventory_duration_targets):
        return {}
    by_input = stocks.definition == "per_input_type"
    days = dict(DEFAULT_STOCK_DAYS) if by_input else {"default": DEFAULT_STOCK_DAYS["default"]}
    days |= {SAME_TYPE.get(kind, kind): length * STEP_DAYS[stocks.unit] for kind, length in stocks.values.items()}
    # DisruptSC counts the current step's use as part of the stock.
    held = {kind: max(0.0, length - STEP_DAYS[given.time_resolution]) for kind, length in days.items()}
    return {"stock_days": held} if by_input else {"holder_stock_days": held, "stock_days": held["default"]}


def _closures(event: _Event, modes: list[str] | None) -> list[dict[str, object]]:
    values = event.values if isinstance(event.values, list) else [event.values]
    wanted: list[object] = [values]
    if event.attribute == "disruption":
        wanted = [{"contains": values}]
    elif event.attribute == "id":
        named = [value for value in values if ":" in str(value)]
        layers = [*(name for name in modes or LAYER_MODES if name != "multimodal"), "multimodal"]
        counted = {"numbers": [value for value in values if value not in named], "across": layers}
        wanted = [named] * bool(named) + [counted] * bool(counted["numbers"] or not named)
    left = {"capacity": 1 - loss} if (loss := min(event.losses, default=1)) < 1 else {}
    timing = {"start": event.start_time, "duration": event.duration}
    return [{"type": "edges", "where": {event.attribute: value}, **timing, **left} for value in wanted]
