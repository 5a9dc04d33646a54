"""The report of one run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from graphsim.analysis import results
from graphsim.arrays import ratio
from graphsim.engine.history import History
from graphsim.export import palette
from graphsim.export.backdrop import box_around
from graphsim.export.report import shapes
from graphsim.export.report.assumptions import assumptions, disruption_in_words, money_of, spells
from graphsim.export.report.charts import Chart, over_time
from graphsim.export.report.frames import Frames, last_notable, loss_column
from graphsim.export.report.page import write_page
from graphsim.export.report.words import TONS, Measure

_WORST = 10
_MOST_PLACES = 3_000


def _charts(history: History, series: pd.DataFrame, frames: Frames) -> list[Chart]:
    built, step_name = history.setup.built, history.setup.scenario.step
    shown, shaded = series.iloc[: frames.horizon + 1], spells(frames.disrupted[: frames.horizon + 1])

    def amounts(title: str, measure: Measure, labels: Mapping[str, str]) -> Chart:
        factor, unit = measure.scale(shown[list(labels)].sum(axis=1).abs().max())
        values = {label: shown[name].to_numpy() * factor for name, label in labels.items()}
        return over_time(title, f"{unit} a {step_name}", step_name, values, shaded=shaded, stacked=True)

    if not built.suppliers.valued:
        return [
            amounts("Goods not delivered", TONS, {"undelivered_tons": "Not delivered"}),
            amounts("Extra freight", money_of(built), {"extra_freight": "Extra freight"}),
        ]
    lost = shown["production_loss"].to_numpy()
    production = {"All firms": -100 * ratio(lost, shown["production"].to_numpy() + lost, 0.0)}
    prices = {"All products": "price_index", "Scarcest product": "highest_price"}
    rises = {label: 100 * (shown[name].to_numpy() - 1) for label, name in prices.items()}
    return [
        amounts("Loss", money_of(built), palette.LOSS_PARTS),
        over_time("Production", "% against normal", step_name, production, shaded=shaded),
        over_time("Scarcity prices", "% against normal", step_name, rises, shaded=shaded),
    ]


def _worst(table: pd.DataFrame, labels: pd.Series, column: str) -> list[tuple[str, float]]:
    top = table[column].nlargest(_WORST)
    return [(str(labels[row]), value) for row, value in top[top > 1e-6 * top.max()].items() if value > 0]


def _map_data(history: History, frames: Frames, places: pd.DataFrame) -> dict[str, Any]:
    built, column = history.setup.built, loss_column(history)
    edges, agents, baseline = built.transport.edges, built.suppliers.agents, frames.items[0].flows
    status = np.array([frame.flows["status"].cat.codes for frame in frames.items])
    most_tons = np.max([frame.flows["tons"] for frame in frames.items], axis=0)
    rows = shapes.foremost(status.any(axis=0), most_tons, edges["km"])
    usd, loss_size = built.suppliers.money_unit, built.suppliers.money_unit if built.suppliers.valued else 1.0
    normal_tons = shapes.rounded(baseline["baseline_tons"].to_numpy()[rows])
    normal_usd = shapes.rounded(baseline["baseline_value"].to_numpy()[rows] * usd)
    drawn = places[places.geometry.notna() & (places[column] > 0)].nlargest(_MOST_PLACES, column)

    def packed_frame(position: int) -> dict[str, Any]:
        frame = frames.items[position]
        tons, value = shapes.rounded(frame.flows["tons"].to_numpy()[rows]), frame.flows["value"].to_numpy()[rows] * usd
        moved = np.flatnonzero((tons != normal_tons) | (np.abs(shapes.rounded(value) - normal_usd) > 0))
        return {
            "step": frame.step,
            "moved": moved.tolist(),
            "tons": tons[moved].tolist(),
            "usd": shapes.numbers(value[moved]),
            "degraded": np.flatnonzero(status[position, rows] == 1).tolist(),
            "closed": np.flatnonzero(status[position, rows] == 2).tolist(),
            "firms": agents[["lon", "lat"]]
            .iloc[frame.halted_firms]
            .dropna()
            .round(4)
            .drop_duplicates()
            .values.tolist(),
            "lossSoFar": shapes.numbers(frame.losses_so_far[drawn.index] * loss_size, 3),
            "loss": float(history.ledger.column(column, frame.step)[-1] * loss_size),
        }

    packed = [packed_frame(position) for position in range(len(frames.items))]
    halted = np.array([point for frame in packed for point in frame["firms"]]).reshape(-1, 2)
    lines = edges.geometry.to_numpy()
    facts = palette.LOSS_PARTS | {"production_loss": "Firms' production lost"} if built.suppliers.valued else {}
    return shapes.setting(built) | {
        "hit": box_around(np.r_[lines[status.any(axis=0)], shapely.points(halted)]),
        "stepName": history.setup.scenario.step,
        "lossUnit": "USD" if built.suppliers.valued else "tons",
        "changeBreaks": palette.CHANGE_BREAKS,
        "changeColours": list(palette.CHANGE_CLASSES.values()),
        "edges": {name: shapes.texts(edges[name].iloc[rows]) for name in ("id", "name", "mode")}
        | {"km": shapes.numbers(edges["km"].iloc[rows], 3), "shape": shapes.packed(lines[rows])}
        | {"tons": normal_tons.tolist(), "usd": shapes.numbers(normal_usd)},
        "places": {
            "name": shapes.texts(shapes.place_names(drawn)),
            "point": shapely.get_coordinates(drawn.geometry.to_numpy()).round(4).tolist(),
            "loss": shapes.numbers(drawn[column] * loss_size),
            "facts": [(label, shapes.numbers(drawn[name] * usd)) for name, label in facts.items()],
        },
        "frames": packed,
        "first": [frame.step for frame in frames.items].index(history.first_disrupted_step or 0),
    }


def write_run_report(history: History, frames: Frames, chains: Sequence[Mapping[str, Any]], folder: Path) -> None:
    built, scenario, column = history.setup.built, history.setup.scenario, loss_column(history)
    series, places, sectors = results.timeseries(history), results.places(history), results.sectors(history)
    money, losses = money_of(built), series[column].to_numpy()
    data = _map_data(history, frames, places)
    at_home = places[places["kind"] == "place"]
    sector_names = sectors["name"].where(sectors["name"].fillna("") != "", sectors["sector"])
    write_page(
        folder,
        "run.html",
        "flows.js",
        data,
        summary=results.summary(history),
        valued=built.suppliers.valued,
        money=money,
        tons=TONS,
        lost=money if built.suppliers.valued else TONS,
        loss=float(losses.sum()),
        peak=(int(losses.argmax()), float(losses.max())),
        last_loss_step=last_notable(losses),
        horizon=frames.horizon,
        disruptions=[disruption_in_words(entry, scenario.step, history.steps, money) for entry in frames.disruptions],
        warnings=[finding for finding in history.findings if finding.level == "warning"],
        modes=sorted(set(data["edges"]["mode"])),
        edges_drawn=len(data["edges"]["id"]),
        frames=data["frames"],
        charts=_charts(history, series, frames),
        worst_goods=_worst(sectors, sector_names, column),
        worst_producers=_worst(sectors, sector_names, "production_loss") if built.suppliers.valued else [],
        worst_places=_worst(at_home, shapes.place_names(at_home), column),
        chains=chains,
        facilities=history.facilities.table if history.facilities else None,
        assumptions=assumptions(built, scenario, [*built.findings, *history.findings]),
    )
