"""The report of a criticality sweep."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphsim.analysis.sweep.ranking import Ranking
from graphsim.analysis.tiers import Tiers
from graphsim.export.report.assumptions import NOUNS, assumptions
from graphsim.export.report.explorer import Column, by_size, explorer, with_firms_named
from graphsim.export.report.page import write_page
from graphsim.export.report.tiers import is_observed, late_to_recover, pictures_of_ranking
from graphsim.export.words import TONS, Measure, lasting, measure_of, money, names_of
from graphsim.settings.sweep import Sweep

_FIGURE_NAMES = {"total_loss": "Loss", "loss_to": "Production loss at the selected firms"}
_OF_FREIGHT = ("extra_freight", "baseline_tons", "cut_off_tons")


def noun_of(sweep: Sweep) -> str:
    return "group" if sweep.by else NOUNS[sweep.of]


def figure_name(column: str) -> str:
    return _FIGURE_NAMES.get(column, column.replace("_", " ").capitalize())


def ranking_explorer(ranking: Ranking) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data and the context of its map and table."""
    built, table, sweep, step = ranking.built, ranking.table, ranking.sweep, ranking.scenario.step
    rank_by, money_unit = str(sweep.rank_by), built.suppliers.money_unit
    measure = measure_of(rank_by, money_unit)
    figures = [
        Column(key, figure_name(key), measure_of(key, money_unit))
        for key in dict.fromkeys(
            [rank_by, "total_loss", "extra_freight", *table.columns.intersection(["passenger_loss"])]
        )
    ]
    columns = [
        Column("rank", "Rank", Measure(""), ascending=True),
        *figures,
        Column("baseline_tons", f"Carries a {step}", TONS),
        Column("cut_off_tons", "Cut off", TONS),
        Column("days_to_survive", "May be out for", Measure("days"), "any time", ascending=True),
        Column("days_to_shortage", "Shortage after", Measure("days"), "never", ascending=True),
        Column("caveat", "Note", listed=False),
    ]
    absent = {column.key for column in columns} - set(table) | set(() if built.settings.located else _OF_FREIGHT)
    present = set(table["duration"])  # A notebook may show only some of the rows.
    return explorer(
        table,
        built.transport,
        built,
        view="duration",
        views={duration: lasting(duration, step) for duration in sweep.durations if duration in present},
        columns=[column for column in columns if column.key not in absent],
        classes=by_size(table[rank_by].to_numpy(np.float64), measure),
        legend=f"{figure_name(rank_by)} if it fails",
    )


def _outcome(rows: pd.DataFrame, rank_by: str, missed: tuple[str, ...]) -> dict[str, Any]:
    """Of the failures of one duration: the losses above zero, and how many ran and left final buyers short."""
    losses = rows.loc[rows[rank_by] > 0, rank_by].tolist()
    return {"losses": losses, "ran": rows[rank_by].count(), "short": (rows[list(missed)].sum(axis=1) > 1e-9).sum()}


def write_ranking_report(ranking: Ranking, folder: Path) -> None:
    built, table, sweep, step = ranking.built, ranking.table, ranking.sweep, ranking.scenario.step
    rank_by = str(sweep.rank_by)
    money_unit = built.suppliers.money_unit
    measure = measure_of(rank_by, money_unit)
    data, context = ranking_explorer(ranking)
    table = with_firms_named(table, built)
    leaders = table.drop_duplicates("duration")
    shortest = table[table["duration"] == sweep.durations[0]]
    write_page(
        folder,
        "ranking.html",
        "explorer.js",
        data,
        explorer=context,
        sweep=sweep,
        noun=noun_of(sweep),
        step=step,
        measure=measure,
        figure=figure_name(rank_by).lower(),
        leaders=list(zip(leaders["duration"], names_of(leaders), leaders[rank_by].fillna(0), strict=True)),
        outcomes=[
            _outcome(rows, rank_by, built.suppliers.yardstick.missed)
            for _, rows in table.groupby("duration", sort=False)
        ],
        ranked=len(shortest),
        only_ways=int((shortest["cut_off_tons"].head(10) > 0).sum()) if sweep.fails == "edges" else 0,
        failed=int(table["error"].notna().sum()),
        late=late_to_recover(ranking, names_of(table)),
        money=money(money_unit),
        chain=is_observed(built) and pictures_of_ranking(ranking, Tiers(built.suppliers, sweep.loss_to), False),
        assumptions=assumptions(built, ranking.scenario, [*built.findings, *ranking.findings]),
    )
