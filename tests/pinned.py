"""Cases whose results the first release computed, with each option on. The models are stored, so they stay as built.

`fixtures/pinned` is never written again: it stands for what users of that release have seen.
"""

import gzip
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from small_models import RULES_OFF

import graphsim as gs

FOLDER = Path(__file__).parent / "fixtures" / "pinned"
MODELS = ("roads", "capacities", "flows")
OPTIONS = {
    "plain": {},
    "thin": {"behaviour": {"stock_days": 2, "rationing": "households_first", "pool_origins": True, "give_up": 0.1}},
    "instant": {"behaviour": {"transit_time": False, "give_up": None, "utilization": 0.95, "critical_share": 0.1}},
    "daily": {"step": "day", "steps": 60, "behaviour": {"stock_days": 4, "restock_days": 5}},
    "monthly": {"step": "month", "markets": {"price_rule": "fixed_rate"}, "steps": 20},
    "spot": {"markets": {"spot_share": 0.7}, "behaviour": {"stock_days": 3}},
    "adaptive": {"behaviour": {"adaptive_stocks": True, "adaptive_suppliers": True, "stock_days": 5}},
    "prices": {"steps": 40, "markets": {"price_elasticity": 0.5, "budget_factor": 1.05}},
    "seasons": {"steps": 30, "time_weights": {"default": {"seasonal": {"amplitude": 0.2}, "trend": 0.1}}},
    "everything": {
        "steps": 30,
        "behaviour": {"adaptive_stocks": True, "adaptive_suppliers": True, "stock_days": 6},
        "markets": {"spot_share": 0.5, "price_elasticity": 0.3},
        "time_weights": {"default": {"seasonal": {"amplitude": 0.1}}},
    },
}
TROUBLES = {
    "closed": [{"type": "edges", "where": {"name": "N0"}, "duration": 4, "recovery_steps": 2}],
    "degraded": [
        {"type": "edges", "where": {"name": "N1"}, "duration": 3, "speed": 0.05, "cost": 1.5},
        {"type": "edges", "where": {"name": "N2"}, "start": 2, "duration": 3, "capacity": 0.3},
    ],
    "firms": [
        {"type": "firms", "where": {"sector": "AGR"}, "duration": 5, "capacity": 0.2},
        {"type": "firms", "where": {"sector": "MAN"}, "start": 3, "stock_destroyed": 0.6},
    ],
    "trade": [
        {"type": "links", "where": {"supplier": "ROW"}, "capacity": 0.3, "duration": 6},
        {"type": "demand", "where": {"kind": "household"}, "factor": 1.4, "start": 2, "duration": 3},
    ],
    "rebuilt": [
        {"type": "firms", "where": {"sector": "AGR"}, "capital_destroyed": 0.3}
        | {"reconstruction": {"sectors": ["MAN", "SER"], "rebuild_days": 100}},
        {"type": "edges", "where": {"name": "N0"}, "capacity": 0.4, "probability": 0.3, "duration": 2, "until": 9},
    ],
}
RUNS = [
    (model, option, trouble)
    for row, option in enumerate(OPTIONS)
    for column, trouble in enumerate(TROUBLES)
    for model in [MODELS[(row + column) % 2]]
] + [("flows", "plain", "closed"), ("flows", "daily", "degraded")]
RANKINGS = [
    *(("roads", option, "edges") for option in ("plain", "thin", "spot", "prices")),
    *(("roads", "plain", of) for of in ("nodes", "firms")),
    ("capacities", "plain", "edges"),
    ("flows", "plain", "edges"),
]


@cache
def model(name):
    return gs.load(FOLDER / name)


def scenario(option, trouble=None, **more):
    given = OPTIONS[option]
    behaviour = {"stock_days": 10} | RULES_OFF | given.get("behaviour", {})
    return {"tolerance": 1e-5} | given | {"behaviour": behaviour, "disruptions": TROUBLES.get(trouble, [])} | more


def numbers(table):
    """Each column of numbers."""
    table = pd.DataFrame(table).select_dtypes("number").astype(float)
    return {name: column.tolist() for name, column in table.items()}


def run(name, option, trouble):
    simulation = gs.Simulation(model(name), scenario(option, trouble))
    for _ in range(4):
        state = simulation.step()
    figures = {f"state.{key}": numbers(getattr(state, key)) for key in ("firms", "stocks", "households", "countries")}
    shipments = state.shipments.assign(arrival=lambda table: table["arrival"] * table["value"])
    shipments = shipments.groupby("kind", observed=False)[["value", "tons", "cost", "extra_freight", "arrival"]]
    figures["shipments"] = numbers(shipments.sum())
    result = simulation.run()
    series, explanation = result.timeseries, result.explain()
    figures |= {key: numbers(getattr(result, key)) for key in ("firms", "countries", "sectors", "losses")}
    return figures | {
        "first steps": numbers(series.head(12)),
        "all steps": numbers(series.sum().to_frame().T),
        "markets": numbers(result.markets.groupby("product").sum()),
        "flows": numbers(result.flows(3)[["tons", "value", "baseline_tons"]]),
        "causes": {str(cause["cause"]): [cause["loss"]] for cause in explanation["causes"]},
        "chains": {f"{one['kind']} {one['cause']} {one['product']}": [one["loss"]] for one in explanation["chains"]},
    }


def ranking(name, option, of):
    table = model(name).criticality(scenario(option), of=of, duration=[1, 5], jobs=1).sort_values(["duration", "id"])
    return {"ranking": numbers(table.drop(columns="rank"))}


def studies(name):
    floods = [{"path": FOLDER / f"flood_{years}.geojson", "return_period": years} for years in (10, 100)]
    hazard = model(name).hazard({"maps": floods, "duration_days": 21}, scenario("plain"), draws=1, jobs=1)
    works = [{"name": "raise", "protect": {"where": {"name": "N0"}}}, {"name": "stock", "extra_stock_days": 14}]
    compared = model(name).compare(works, scenario("thin", "closed"), draws=1, jobs=1)
    return {
        "events": numbers(hazard.events[["total_loss", "extra_freight", "weight", "annual_loss"]]),
        "works": numbers(compared.interventions[["loss", "loss_avoided"]]),
    }


@cache
def expected():
    return json.loads(gzip.decompress((FOLDER / "results.json.gz").read_bytes()))


def assert_pinned(figures, key, rel):
    """Every pinned column, to `rel` of its largest value. New columns may come beside them."""
    for part, columns in expected()[key].items():
        for name, values in columns.items():
            values = np.array(values, float)
            slack = rel * np.abs(np.nan_to_num(values)).max(initial=0) + 1e-10
            np.testing.assert_allclose(figures[part][name], values, rtol=0, atol=slack, err_msg=f"{part}: {name}")
