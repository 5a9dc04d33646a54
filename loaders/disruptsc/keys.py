"""The keys of DisruptSC's parameter file that are not translated: harmless ones, and ones that must be refused."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from graphsim.errors import suggest
from graphsim.findings import Findings
from graphsim.loaders.inputs import OFF_NETWORK_TYPES, SAME_TYPE

# They say what is written, logged or cached, or belong to a kind of run or disruption that is itself refused.
_HARMLESS = frozenset(
    """scope name description comment export_files export_details export_folder logging_level monetary_units_in_model
    use_route_cache route_cache mc_caching parallelized specific_edges_to_monitor criticality nodeedge_tested_topn
    nodeedge_tested_skipn duration_dic capital_to_value_added_ratio""".split()  # noqa: SIM905
)
_OFF: tuple[object, ...] = (None, False, "off", "none", [], {})
_ALL = (None, "all")
# The values at which each asks for what graphsim does.
_AS_HERE: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(["with_transport", "transport_to_households", "propagate_input_price_change"], (True,)),
    **dict.fromkeys(["sectors_to_include", "districts_to_include", "countries_to_include"], _ALL),
    **dict.fromkeys(["flow_coverage", "input_coverage", "nb_cost_profiles"], (None, 1)),
    "firm_data_type": ("mrio",),
    "mc_repetitions": (None, 0, 1),
    **dict.fromkeys(
        """capacity_constraint congestion sectors_to_exclude io_cutoff pop_cutoff pop_density_cutoff local_demand_cutoff
        cutoff_sector_output cutoff_sector_demand cutoff_firm_output cutoff_household_demand extra_inventory_target
        enable_household_inventories transport_cost_noise_level variability_coef switching_costs extra_roads model_IO
        price_increase_threshold overrides""".split(),  # noqa: SIM905
        _OFF,
    ),
}
_INSTEAD = {
    "capacity_constraint": "transport.layers.N.columns.capacity",
    "inventory_restoration_time": "behaviour.restock_days",
    "price_increase_threshold": "behaviour.give_up",
    "extra_inventory_target": "behaviour.extra_stock_days",
    "critical_input_threshold": "behaviour.critical_share",
    "weight_localization_firm": "economy.distance_decay",
    "weight_localization_household": "economy.distance_decay",
    "route_optimization_weight": "routing.prefer",
    "mc_repetitions": "graphsim ensemble",
}


def _asks_for_ours(key: str, value: Any) -> bool:
    if key == "sectors_no_transport_network" and isinstance(value, list):
        return {SAME_TYPE.get(str(kind), str(kind)) for kind in value} == OFF_NETWORK_TYPES
    if isinstance(value, Mapping) and key.startswith("cutoff_"):
        value = value.get("value")
    if isinstance(value, Mapping) and key == "switching_costs":
        value = any(value.values())
    return value in _AS_HERE.get(key, ())


class KeySorter:
    """Keeps the keys that are read. Of the others it lists the harmless ones, and notes an error for the rest."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.harmless: list[str] = []
        self.problems = Findings()

    def keep(self, values: Any, read: Collection[str], prefix: str = "") -> Any:
        if not isinstance(values, Mapping):
            return values
        for key, value in values.items():
            if key in _HARMLESS and key not in read:
                self.harmless.append(prefix + key)
            elif key not in read and not _asks_for_ours(key, value):
                known = key in _AS_HERE or key in _INSTEAD
                self.refuse(prefix + key, "" if known else suggest(key, set(read) - values.keys()))
        return {key: value for key, value in values.items() if key in read}

    def refuse(self, key: str, hint: str = "") -> None:
        instead = f" The nearest here is `{_INSTEAD[key]}`." if key in _INSTEAD else ""
        message = f"graphsim cannot follow '{key}'.{hint}"
        remedy = f"It could change the results, so remove it to run without it.{instead}"
        self.problems.add("error", message, file=self.file, remedy=remedy)
