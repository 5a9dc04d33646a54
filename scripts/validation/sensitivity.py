"""How far the assumptions move the losses: one at a time, and all together."""

from collections.abc import Iterator

import pandas as pd
from measure import SHARED_DATA
from validation_checks import loss

import graphsim as gs
from graphsim.units import figure
from validation.markdown import section, table

CAMBODIA = SHARED_DATA / "cambodia"
DOMINICAN = SHARED_DATA / "dominican"
ROAD = {"name": "National Road 5"}
WEEKS = 8
SEEDS = 10
CHANGES = {
    "behaviour.critical_share": (0.001, 0.05),
    "behaviour.stock_factor": (0.5, 2),
    "behaviour.finished_days": (7, 28),
    "behaviour.shelf_days": (7, 28),
    "behaviour.patience_days": (7, 28),
    "behaviour.delay_cost": (0.0005, 0.008),
    "behaviour.give_up": (0.1, 10),
    "behaviour.utilization": (0.6, 0.95),
    "behaviour.restock_days": (14, 56),
    "behaviour.transit_time": (False,),
    "behaviour.rationing": ("households_first",),
    "behaviour.adaptive_suppliers": (True,),
    "markets.spot_share": (0.5, 1),
    "economy.suppliers_per_input": (2, 3),
    "economy.distance_decay": (0.5, 2),
    "transport.cost_of_time": (0.05, 1),
    "transport.minor_roads.extra_km": (30,),
}


def _losses(model: gs.Model, key: str, values: tuple[object, ...]) -> Iterator[float]:
    group, _, name = key.partition(".")
    for value in values:
        if group in ("behaviour", "markets"):
            yield loss(model, ROAD, WEEKS, **{group: {name: value}})
        else:
            yield loss(gs.load(CAMBODIA, {key: value}), ROAD, WEEKS)


def one_at_a_time(model: gs.Model) -> str:
    usual = loss(model, ROAD, WEEKS)
    seeds = [usual, *_losses(model, "seed", tuple(range(1, SEEDS)))]
    found = {key: list(_losses(model, key, values)) for key, values in CHANGES.items()}
    found["seed"] = [min(seeds), max(seeds)]
    changed = {key: "; ".join(map(str, values)).lower() for key, values in CHANGES.items()}
    changed["seed"] = f"lowest and highest of {SEEDS}"
    spans = {key: max(usual, *losses) / min(usual, *losses) for key, losses in found.items()}
    rows = (
        [f"`{key}`", changed[key], "; ".join(f"{one / usual:.2f}" for one in found[key]), f"{spans[key]:.1f}"]
        for key in sorted(found, key=lambda key: -spans[key])
    )
    return section(
        "What moves the loss most",
        None,
        f"Cambodia's National Road 5 is closed for {WEEKS} weeks, which costs {figure(usual)} million USD with "
        "[the defaults](settings.md). One setting is changed at a time. Those at the top are the ones to research "
        "first, and [`--vary`](ensembles.md#a-grid-of-settings) does the same for your own case.",
        table(["Setting", "Changed to", "Loss, over that with the defaults", "Highest over lowest"], rows),
    )


def _spread(values: pd.Series) -> str:
    low, median, high = map(figure, values.quantile([0.05, 0.5, 0.95]))
    return f"The median of {len(values)} samples is {median}, and nine in ten lie between {low} and {high}."


def _drivers(drivers: pd.DataFrame) -> str:
    rows = (
        [row["subject"], row["values"], f"{row['share']:.0%}" if row["clear"] else "unclear"]
        for row in drivers.to_dict("records")
    )
    return table(["Assumption", "Range", "Share of the spread"], rows)


def all_together(model: gs.Model) -> str:
    closure = gs.Scenario(disruptions=[gs.EdgeDisruption(where=ROAD, duration=WEEKS)])
    result = model.ensemble(closure, assumptions=True)
    return section(
        "All assumptions together",
        None,
        f"The same closure under [`--assumptions`](ensembles.md#assumptions). {_spread(result.runs['total_loss'])}",
        _drivers(result.drivers),
    )


def floods() -> str:
    ports = {"economy.countries": None, "economy.gateways": str(DOMINICAN / "economy" / "ports.csv")}
    maps = [
        {"path": DOMINICAN / f"Inundacion_Fluvial_TR{years}.shp", "column": "DN", "return_period": years}
        for years in (10, 100)
    ]
    result = gs.load(DOMINICAN / "economy", ports).hazard({"maps": maps, "duration_days": 14}, assumptions=True)
    name = "expected_annual_loss"
    return section(
        "The annual loss from Dominican floods",
        None,
        "The maps of the 10- and 100-year floods close each wet road for 14 days, in the stand-in economy. As given, "
        f"the expected annual loss is {figure(result.summary[name])} million USD. {_spread(result.samples[name])}",
        _drivers(result.drivers[result.drivers["figure"] == name]),
    )


def sections() -> list[str]:
    model = gs.load(CAMBODIA)
    return [one_at_a_time(model), all_together(model), floods()]
