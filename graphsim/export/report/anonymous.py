"""Reports that name no firm.

Nothing is scrubbed from the usual pages. These are given only figures, aliases and our own words, and no map, script,
setting, file name or warning, since any of those can tell who a firm is.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from graphsim.analysis import results
from graphsim.analysis.sweep.ranking import Ranking
from graphsim.analysis.tiers import Tiers, Wave
from graphsim.engine.history import History
from graphsim.engine.measures import LOSS_LABELS
from graphsim.errors import InputError
from graphsim.export.report.assumptions import assumptions
from graphsim.export.report.page import write_page
from graphsim.export.report.ranking import figure_name, noun_of
from graphsim.export.report.tiers import late_to_recover, pictures_of_ranking, pictures_of_run
from graphsim.export.words import counted, lasting, measure_of, money
from graphsim.export.writers import write_files
from graphsim.findings import Finding
from graphsim.jsonable import jsonable
from graphsim.model.built import BuiltModel
from graphsim.settings.scenario import Scenario

KEY_FILE = "aliases.csv"
_PLAIN_STATEMENTS = ("Loss", "Model", "Suppliers", "Production", "Shortages", "Parts")
_LISTED = 25


def check_anonymous(anonymous: bool, out: object) -> None:
    if anonymous and out is None:
        raise InputError("anonymous changes the report, which needs a folder. Give `out`.")


def anonymous_files(built: BuiltModel, anonymous: bool) -> list[str]:
    """Those that are written beside the usual ones. Call it before the work starts."""
    if anonymous and not built.suppliers.count("firm"):
        raise InputError("This model has no firms whose names a report could leave out. Leave out anonymous.")
    return [KEY_FILE] * anonymous


def _assumptions(built: BuiltModel, scenario: Scenario, findings: Iterable[Finding]) -> dict[str, Any]:
    usual = assumptions(built, scenario, [*built.findings, *findings])
    statements = {topic: text for topic, text in usual["statements"].items() if topic in _PLAIN_STATEMENTS}
    statements["Names"] = "“Firm 2.7” is the seventh largest firm of tier 2. Settings and input files are not listed."
    left_out = f"{counted(len(usual['findings']), 'message')} that may name firms: see summary.json."
    alert = "The simulation raised warnings that bear on these figures. They are in summary.json."
    return {
        "statements": statements,
        "settings": {},
        "sources": {},
        "findings": [Finding("warning", left_out)] * bool(usual["findings"]),
        "alerts": [Finding("warning", alert)] * bool(usual["alerts"]),
    }


def _write(folder: Path, tiers: Tiers, template: str, **context: Any) -> None:
    write_files(folder, {KEY_FILE: pd.DataFrame({"alias": tiers.aliases}).join(tiers.firms[["id", "name"]])})
    write_page(folder, template, None, {}, **context)


def write_anonymous_ranking(ranking: Ranking, folder: Path) -> None:
    built, sweep, table, step = ranking.built, ranking.sweep, ranking.table, ranking.scenario.step
    tiers, rank_by, noun = Tiers(built.suppliers, sweep.loss_to), str(sweep.rank_by), noun_of(sweep)
    if sweep.of == "firms" and not sweep.by:
        aliases = pd.Series(tiers.aliases, tiers.firms["id"])[table["id"]].tolist()
    else:  # A group or a road may be named after a firm, so it goes by its row in criticality.csv.
        aliases = [f"{noun.capitalize()} {number + 1}" for number in pd.factorize(table["id"])[0]]
    figures = pd.DataFrame(table[["duration", "rank", "days_to_survive", "days_to_shortage"]])
    figures = figures.assign(alias=aliases, loss=table[rank_by]).dropna(subset="rank")
    _write(
        folder,
        tiers,
        "anonymous_ranking.html",
        views={lasting(key, step): jsonable(rows.head(_LISTED)) for key, rows in figures.groupby("duration")},
        noun=noun,
        ranked=table["id"].nunique(),
        figure=figure_name(rank_by),
        measure=measure_of(rank_by, built.suppliers.money_unit),
        money=money(built.suppliers.money_unit),
        late=late_to_recover(ranking, aliases),
        chain=pictures_of_ranking(ranking, tiers, anonymous=True),
        assumptions=_assumptions(built, ranking.scenario, ranking.findings),
    )


def write_anonymous_run(history: History, wave: Wave, folder: Path) -> None:
    built, scenario, summary = history.setup.built, history.setup.scenario, results.summary(history)
    lost = pd.Series(history.totals.net("production"), wave.tiers.aliases).mul(-1).nlargest(10)
    _write(
        folder,
        wave.tiers,
        "anonymous_run.html",
        loss=summary["total_loss"],
        losses=[(label, summary[name]) for name, label in LOSS_LABELS.items() if summary[name] > 0],
        producers=list(lost[lost > 1e-3 * abs(lost.max())].items()),
        span=counted(history.steps, scenario.step),
        money=money(built.suppliers.money_unit),
        chain=pictures_of_run(wave, scenario.step, anonymous=True),
        assumptions=_assumptions(built, scenario, history.findings),
    )
