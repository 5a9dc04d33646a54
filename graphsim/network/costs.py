"""The length, time, cost and reliability of edges."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.settings.transport import TransportSettings


class _Rates(NamedTuple):
    usd_per_ton_km: float
    speed_kmh: float
    risk_per_1000_km: float
    fee: float = 0.0
    delay_hours: float = 0.0
    risk_per_line: float = 0.0


DEFAULT_RATES = {
    "road": _Rates(0.05, 60, 0.02),
    "unpaved": _Rates(0.08, 25, 0.15),
    "rail": _Rates(0.025, 40, 0.04),
    "waterway": _Rates(0.015, 10, 0.06),
    "sea": _Rates(0.003, 30, 0.005),
    "pipeline": _Rates(0.01, 10, 0.002),
    "air": _Rates(1.0, 800, 0.005),
    "transfer": _Rates(0.0, math.inf, 0.0, fee=2.2, delay_hours=12, risk_per_line=0.01),
}
# USD per ton-km and km/h in the default parameters of DisruptSC 1.1.
DISRUPTSC_RATES = {
    "road": (0.01, 50),
    "unpaved": (0.01, 15),
    "rail": (0.005, 50),
    "waterway": (0.005, 7),
    "sea": (0.001, 35),
    "pipeline": (0.0001, 50),
    "air": (1.0, 800),
    "transfer": (0.01, 50),
}
_COST_OF_TIME = {"graphsim": 0.05, "disruptsc": 0.49}


def cost_of_time(settings: TransportSettings) -> float:
    return _COST_OF_TIME[settings.conventions] if settings.cost_of_time is None else settings.cost_of_time


def _rates(settings: TransportSettings) -> pd.DataFrame:
    rates = pd.DataFrame(list(DEFAULT_RATES.values()), index=list(DEFAULT_RATES), dtype=np.float64)
    if settings.conventions == "disruptsc":
        rates.loc[list(DISRUPTSC_RATES), ["usd_per_ton_km", "speed_kmh"]] = np.array(list(DISRUPTSC_RATES.values()))
    for kind, changes in settings.rates.items():
        for name, value in changes.model_dump(exclude_none=True).items():
            rates.loc[kind, name] = value
    return rates


def edge_terms(lines: pd.DataFrame, share: Floats, measured_km: Floats, settings: TransportSettings) -> pd.DataFrame:
    """`km`, `hours`, `cost` and `reliability` of pieces that each bear a share of the line in their row of `lines`."""
    table = _rates(settings)
    rates = table.iloc[table.index.get_indexer(lines["mode"].mask(lines["unpaved"], "unpaved"))].set_axis(lines.index)
    if "usd_per_ton_km" in lines:
        rates["usd_per_ton_km"] = lines["usd_per_ton_km"].fillna(rates["usd_per_ton_km"])
    km = (lines["km"] * share).where(lines["km"].notna(), measured_km)
    hours = km / lines["speed_kmh"].fillna(rates["speed_kmh"]) + share * (rates["delay_hours"] + lines["delay_hours"])
    cost = km * rates["usd_per_ton_km"] + share * (rates["fee"] + lines["fee"]) + cost_of_time(settings) * hours
    risk = km * rates["risk_per_1000_km"] / 1000 + share * rates["risk_per_line"]
    reliability = (lines["reliability"] ** share).fillna(np.exp(-risk)).clip(lower=np.finfo(np.float64).tiny)
    return pd.DataFrame({"km": km, "hours": hours, "cost": cost, "reliability": reliability})


def added_edge_terms(
    kind: str | pd.Series, km: Floats, settings: TransportSettings, speed_kmh: float | None = None
) -> pd.DataFrame:
    """The same for edges that are in no file, at the rates of a mode or of `unpaved` roads."""
    unstated = {"km": np.nan, "reliability": np.nan, "speed_kmh": speed_kmh or np.nan, "fee": 0.0, "delay_hours": 0.0}
    lines = pd.DataFrame({"mode": kind, "unpaved": False, **unstated}, range(len(km)))
    return edge_terms(lines, np.ones(len(km)), km, settings)
