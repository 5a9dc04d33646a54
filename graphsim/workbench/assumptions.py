"""The settings that the page lets a user change."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from graphsim.errors import InputError, suggest
from graphsim.loaders.overrides import apply_overrides
from graphsim.settings.scenario import Scenario


class Assumption(NamedTuple):
    label: str
    unit: str
    low: float
    high: float
    of_firms: bool = True

    @property
    def scale(self) -> float:
        return 100 if self.unit == "%" else 1


ASSUMPTIONS = {
    "behaviour.stock_days.default": Assumption("Firms' stocks of inputs", "days", 0, 3650),
    "behaviour.extra_stock_days": Assumption("Stocks on top of those", "days", 0, 3650),
    "behaviour.finished_days.default": Assumption("Finished goods that makers keep", "days", 0, 3650),
    "behaviour.shelf_days.default": Assumption("Goods in shops and homes", "days", 0, 3650, of_firms=False),
    "behaviour.patience_days.default": Assumption("Buyers wait before going without", "days", 0, 3650, of_firms=False),
    "behaviour.utilization": Assumption("Capacity that firms normally use", "%", 1, 100),
    "behaviour.critical_share": Assumption("An input is vital from this share of output", "%", 0, 100),
    "markets.spot_share": Assumption("Missed orders taken to other sellers", "%", 0, 100),
    "behaviour.give_up": Assumption("Dearest detour, against the goods' value", "%", 0, 100_000, of_firms=False),
}
_GROUPS = {"behaviour", "markets"}


def offered(scenario: Scenario, with_firms: bool) -> list[dict[str, Any]]:
    """Each with its `value` in this scenario, which is None where it is no single number."""
    settings = scenario.model_dump(include=_GROUPS)
    listed = []
    for key, assumption in ASSUMPTIONS.items():
        value: Any = settings
        for name in key.split("."):
            value = (value or {}).get(name)
        if with_firms or not assumption.of_firms:
            listed.append({"key": key, "value": value and round(value * assumption.scale, 9), **assumption._asdict()})
    return listed


def assuming(scenario: Scenario, changes: Mapping[str, float]) -> Scenario:
    """The `changes` are in the units that the page shows."""
    overrides = {}
    for key, value in sorted(changes.items()):
        if not (assumption := ASSUMPTIONS.get(key)):
            raise InputError(f"The workbench has no assumption '{key}'.{suggest(key, ASSUMPTIONS)}")
        if not assumption.low <= value <= assumption.high:
            raise InputError(f"{assumption.label}: give {assumption.low:,} to {assumption.high:,} {assumption.unit}.")
        overrides[key] = value / assumption.scale
    changed = apply_overrides(scenario.model_dump(include=_GROUPS, exclude_unset=True), overrides)
    return scenario.model_copy(update=changed)
