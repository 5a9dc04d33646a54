"""The part of a report that draws a company's chain: its tiers, a shortage on its way, and the shared suppliers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphsim.analysis.sweep.ranking import Ranking
from graphsim.analysis.tiers import Tiers, Wave
from graphsim.evaluate.evaluator import Case, Evaluator, Strike
from graphsim.export import tier_layout as layout
from graphsim.export.report.charts import Chart, over_time
from graphsim.export.timeseries import Panel
from graphsim.export.words import counted
from graphsim.model.built import BuiltModel
from graphsim.settings.disruptions import FirmDisruption
from graphsim.units import STEP_DAYS

_STEPS_INTO_SHORTAGE = 4


class Travel(NamedTuple):
    diagram: layout.Diagram
    chart: Chart
    cause: str


@dataclass(frozen=True)
class ChainPictures:
    shared: layout.Shared
    overview: layout.Diagram | None = None
    travel: Travel | None = None
    selected: bool = False
    """Whether tier 0 was chosen by the user."""


def is_observed(built: BuiltModel) -> bool:
    """Drawn suppliers are no real chain."""
    return bool(built.settings.economy and built.settings.economy.transactions)


def _travel(tiers: Tiers, wave: Wave, labels: Sequence[str], step: str, cause: str = "") -> Travel | None:
    if np.isinf([wave.struck, wave.short, wave.slowed]).all():
        return None
    chart = over_time(Panel("Production by tier", "% against normal", layout.made_by_tier(wave)), step)
    return Travel(layout.diagram(tiers, layout.by_wave(tiers, wave, step), labels), chart, cause)


def pictures_of_run(wave: Wave, step: str, anonymous: bool) -> ChainPictures:
    tiers = wave.tiers
    labels = layout.labels_of(tiers, anonymous)
    travel = _travel(tiers, wave, labels, step)
    overview = None if travel else layout.diagram(tiers, layout.by_sharing(tiers), labels)
    return ChainPictures(layout.shared_suppliers(tiers, labels), overview, travel)


def _example(ranking: Ranking, table: pd.DataFrame, tiers: Tiers, labels: Sequence[str]) -> Travel | None:
    """The failure of the first supplier in the ranking that can leave final buyers short, for long enough to do so."""
    rows = pd.Index(tiers.firms["id"]).get_indexer(table["id"])
    fitting = np.flatnonzero((tiers.tier[rows] > 0) & table["days_to_survive"].notna())
    if not len(fitting):
        return None
    firm, scenario = rows[fitting[0]], ranking.scenario
    survived, covered = table[["days_to_survive", "days_to_shortage"]].iloc[fitting[0]] // STEP_DAYS[scenario.step]
    failure = FirmDisruption(duration=int(survived) + _STEPS_INTO_SHORTAGE)
    shown = scenario.model_copy(update={"steps": int(covered) + 3 * _STEPS_INTO_SHORTAGE, "stop_when_settled": False})
    engine, wave = Evaluator(ranking.built, shown).start(Case(strikes=[Strike(failure, np.array([firm]))])), Wave(tiers)
    wave.observe(engine)
    while not engine.finished:
        engine.advance()
        wave.observe(engine)
    cause = f"{labels[firm]} is out for {counted(failure.duration or 0, scenario.step)}."
    return _travel(tiers, wave, labels, scenario.step, cause)


def pictures_of_ranking(ranking: Ranking, tiers: Tiers, anonymous: bool) -> ChainPictures:
    labels, sweep = layout.labels_of(tiers, anonymous), ranking.sweep
    pictures = ChainPictures(layout.shared_suppliers(tiers, labels), selected=bool(sweep.loss_to))
    if sweep.of != "firms" or sweep.by:
        return replace(pictures, overview=layout.diagram(tiers, layout.by_sharing(tiers), labels))
    table = ranking.table.drop_duplicates("id")
    overview = layout.diagram(tiers, layout.by_survival(tiers, table), labels)
    return replace(pictures, overview=overview, travel=_example(ranking, table, tiers, labels))


class Late(NamedTuple):
    name: str
    recovery_days: float
    days_to_survive: float
    days_uncovered: float
    loss: float


def late_to_recover(ranking: Ranking, names: Sequence[str]) -> list[Late] | None:
    """The firms that recover later than final buyers can last, by rank. None if the ranking does not ask that."""
    if not ranking.sweep.until_recovery:
        return None
    figures = ranking.table[["recovery_days", "days_to_survive", "days_uncovered", "total_loss"]].to_numpy().tolist()
    rows = (Late(name, *values) for name, values in zip(names, figures, strict=True))
    return [row for row in rows if row.days_uncovered > 0]
