"""A run as the page shows it. Amounts are in USD and tons, whatever the model's own unit."""

from typing import Any

import numpy as np
import pandas as pd

from graphsim.analysis.explain.explainer import Explainer
from graphsim.api.result import Result
from graphsim.arrays import Floats, Ints
from graphsim.engine import tables
from graphsim.engine.measures import LOSS_LABELS
from graphsim.export import palette
from graphsim.export.report import shapes
from graphsim.export.report.assumptions import disruption_in_words
from graphsim.export.report.charts import over_time
from graphsim.export.report.frames import Frames
from graphsim.export.report.page import part_html
from graphsim.export.timeseries import Timeseries
from graphsim.export.words import TONS, measure_of
from graphsim.network.firm_names import sector_names
from graphsim.workbench.jobs import Job
from graphsim.workbench.things import Things

_MOST_GOODS = 6
_NOISE = 1e-4  # In USD, tons or hours: what rounding leaves of a figure that is zero.
_OTHER_FIGURES = {
    "undelivered_tons": "Goods not delivered",
    "facility_hours_lost": "Facilities out of service",
}


def _frame(step: int, flows: pd.DataFrame, timeseries: Timeseries, things: Things) -> dict[str, Any]:
    """What differs from normal in one step."""
    tons, normal = (things.on_ways(flows[column]) for column in ("tons", "baseline_tons"))
    moved = np.flatnonzero(np.abs(tons - normal) > 1e-4 * normal)
    closed, degraded = (things.ways_with((flows["status"] == name).to_numpy()) for name in ("closed", "degraded"))
    acting = [entry for entry in timeseries.disruptions if entry.timing.level[step]]
    firms: list[Ints] = [entry.rows for entry in acting if entry.disruption.type == "firms"]
    return {
        "step": step,
        "moved": moved.tolist(),
        "tons": shapes.numbers(tons[moved]),
        "closed": closed.tolist(),
        "degraded": np.setdiff1d(degraded, closed).tolist(),
        "firms": np.unique(np.concatenate(firms)).tolist() if firms else [],
        "onMinorRoads": float(flows["tons"].to_numpy()[things.built.transport.role == "bypass"].sum()),
        "loss": float(timeseries.losses[step] * timeseries.lost.size),
    }


def _above_noise(values: Any) -> Floats:
    values = np.asarray(values, np.float64)
    return np.where(np.abs(values) > _NOISE, values, 0.0)


def _figures(result: Result, things: Things) -> list[dict[str, Any]]:
    """The total comes first."""
    suppliers = things.built.suppliers
    yardstick = suppliers.yardstick
    labels = {yardstick.headline: yardstick.words["heading"]} | yardstick.figures_with(LOSS_LABELS) | _OTHER_FIGURES
    keys = [key for key in labels if key in result.summary]
    measures = [measure_of(key, suppliers.money_unit) for key in keys]
    values = _above_noise([result.summary[key] * measure.size for key, measure in zip(keys, measures, strict=True)])
    labels = {key: label.partition(" (")[0] for key, label in labels.items()}
    return [
        {"key": key, "label": labels[key], "value": value, "unit": measure.name, "part": key in LOSS_LABELS}
        for key, value, measure in zip(keys, values.tolist(), measures, strict=True)
    ]


def loss(result: Result, things: Things) -> dict[str, Any]:
    history = result._history
    scenario = history.setup.scenario
    engine = history.engine_at(history.first_disrupted_step or 0)
    timeseries = Timeseries(history, engine)
    column, lost = timeseries.loss_column, timeseries.lost
    by_place = np.zeros(len(things.places))
    by_place[things.place_rows(result.losses["id"], result.losses["kind"] == "country")] = result.losses[column]
    goods = result.sectors[_above_noise(result.sectors[column] * lost.size) > 0].nlargest(_MOST_GOODS, column)
    bars = list(zip(goods["sector"].map(sector_names(things.built.suppliers.products)), goods[column], strict=True))
    chart = over_time(timeseries.panels()[0], scenario.step, timeseries.disrupted)
    return {
        "figures": _figures(result, things),
        "places": shapes.numbers(_above_noise(by_place * lost.size)),
        "frame": _frame(engine.step, tables.edge_flows(engine), timeseries, things),
        "struck": [disruption_in_words(one, things.built, scenario, history.steps) for one in timeseries.disruptions],
        "warnings": [finding.message for finding in history.findings if finding.level == "warning"],
        "html": part_html("chart", chart) + part_html("bars", "On which goods", "loss", bars, lost, palette.LOSS),
    }


def why(result: Result, things: Things, job: Job) -> dict[str, Any]:
    history = result._history
    explainer, frames = Explainer(), Frames(history)
    for engine in history.replay(why=True):
        job.advance(engine.step, history.steps)
        explainer.observe(engine)
        frames.observe(engine)
    explanation, money = explainer.explanation(), frames.timeseries.money
    causes = [(cause["label"], cause["loss"]) for cause in explanation["causes"] if cause["loss"] > 0]
    by_cause = part_html("bars", "By cause", "loss", causes if len(causes) > 1 else [], money, palette.SERIES[0])
    return {
        "frames": [_frame(frame.step, frame.flows, frames.timeseries, things) for frame in frames.items],
        "html": by_cause + part_html("chains", explanation["chains"], money, TONS, 1),
    }
