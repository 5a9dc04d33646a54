"""The section `logistics` of DisruptSC's parameter file, as overrides of `transport`."""

from collections.abc import Iterator, Mapping
from typing import Any

from graphsim.errors import suggest
from graphsim.loaders.disruptsc.keys import KeySorter
from graphsim.loaders.disruptsc.transport import LAYER_MODES

_RATES = {"speeds": "speed_kmh", "basic_cost": "usd_per_ton_km"}
_AT_BORDERS = {"border_crossing_fees": "fee", "border_crossing_times": "delay_hours"}
_AT_TRANSFERS = {"loading_fees": "fee", "dwell_times": "delay_hours"}


def logistics_overrides(section: Mapping[str, Any], sorter: KeySorter) -> dict[str, object]:
    tables = sorter.keep(section, ["cost_of_time", *_RATES, *_AT_BORDERS, *_AT_TRANSFERS], "logistics.")
    overrides: dict[str, object] = {}
    for key, table in tables.items():
        if key == "cost_of_time" and not isinstance(table, Mapping):
            overrides["transport.cost_of_time"] = table
        elif key == "cost_of_time" or not isinstance(table, Mapping):
            sorter.refuse(f"logistics.{key}", " It reads one cost of time, and the other figures by mode.")
        else:
            for name, value in table.items():
                overrides |= dict(_figures(key, str(name), value, sorter))
    return overrides


def _figures(key: str, name: str, value: Any, sorter: KeySorter) -> Iterator[tuple[str, object]]:
    place = f"logistics.{key}.{name}"
    layers = name.split("-") if key in _AT_TRANSFERS else [name]
    if unknown := [layer for layer in layers if layer not in LAYER_MODES]:
        sorter.refuse(place, suggest(unknown[0], LAYER_MODES))
    elif key in _RATES and name == "roads":
        surfaces = dict(value) if isinstance(value, Mapping) else {"default": value}
        default = surfaces.pop("default", None)
        if surfaces.pop("attribute", "surface") != "surface" or surfaces.keys() - {"paved", "unpaved"}:
            sorter.refuse(place, " It tells roads apart as paved and unpaved only.")
        for surface, kind in ("paved", "road"), ("unpaved", "unpaved"):
            if (figure := surfaces.get(surface, default)) is not None:
                yield f"transport.rates.{kind}.{_RATES[key]}", figure
    elif isinstance(value, Mapping) or (key in _AT_TRANSFERS and len(layers) != 2):
        sorter.refuse(place, " It reads one figure for each mode, or for each pair such as roads-maritime.")
    elif key in _RATES:
        yield f"transport.rates.{LAYER_MODES[name]}.{_RATES[key]}", value
    elif key in _AT_BORDERS:
        yield f"transport.borders.{LAYER_MODES[name]}.{_AT_BORDERS[key]}", value
    else:
        yield f"transport.multimodes.{'-'.join(sorted(layers))}.{_AT_TRANSFERS[key]}", value
