"""Columns that some rankings have beside the losses of a run. `--rank-by` takes any of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphsim.analysis.people.passengers import PASSENGER_FIGURES, Traffic, has_traffic
from graphsim.analysis.sweep.screening import closed_edges
from graphsim.analysis.sweep.tasks import Job
from graphsim.engine.engine import Engine
from graphsim.routing.condition import INTACT
from graphsim.settings.sweep import Sweep
from graphsim.units import STEP_DAYS


@dataclass(frozen=True)
class FurtherColumns:
    names: tuple[str, ...]
    applies: Callable[[Sweep, Engine], object]
    """Given the sweep and the run without any failure."""
    otherwise: str
    """What a user is told who ranks by one of them where it does not apply."""
    add: Callable[[Job, Sequence[pd.DataFrame]], None] | None = None
    """Adds them to the figures: a table for each of `job.sweep.durations`, with a row for each of `job.outages`.
    Without it, they come from the runs."""
    in_series: bool = False
    """Whether they are the same for all edges of a stretch that no freight joins or leaves."""


def _add_systemic_risk(job: Job, tables: Sequence[pd.DataFrame]) -> None:
    output = job.evaluator.setup().economy.output.sum()
    for duration, table in zip(job.sweep.durations, tables, strict=True):
        steps = job.steps_out(duration)
        table["systemic_risk_share"] = table["production_loss"] / (output * (steps + (steps == 0)))


def _add_passengers(job: Job, tables: Sequence[pd.DataFrame]) -> None:
    built = job.evaluator.built
    traffic, closed = Traffic.of(built), closed_edges(built, job.sweep.of, job.outages)
    assert traffic
    edges = np.split(closed.member, closed.first[1:-1])
    daily = np.array([traffic.daily_loss(INTACT.closing(own)).figures for own in edges])
    for duration, table in zip(job.sweep.durations, tables, strict=True):
        days = job.steps_out(duration) * STEP_DAYS[job.evaluator.scenario.step]
        table[list(PASSENGER_FIGURES)] = daily * days[:, None]
        table["combined_loss"] = table["total_loss"] + table["passenger_loss"]


FURTHER = (
    FurtherColumns(
        (*PASSENGER_FIGURES, "combined_loss"),
        lambda sweep, baseline: sweep.fails in ("edges", "nodes") and has_traffic(baseline.built.transport),
        "Rank roads or junctions, and name the column of traffic counts with a layer's `columns: {traffic: }`.",
        _add_passengers,
    ),
    FurtherColumns(
        ("facility_hours_lost",), lambda _, baseline: baseline.facilities, "The scenario has no facilities."
    ),
    FurtherColumns(("loss_to",), lambda sweep, _: sweep.loss_to, "Say whose loss, with loss_to.", in_series=True),
    FurtherColumns(
        ("production_loss", "systemic_risk_share"),
        lambda sweep, baseline: sweep.counts_production and baseline.setup.economy.firm_count,
        "The model has no firms.",
        _add_systemic_risk,
        in_series=True,
    ),
)


def further_columns(sweep: Sweep, baseline: Engine) -> list[FurtherColumns]:
    return [columns for columns in FURTHER if columns.applies(sweep, baseline)]
