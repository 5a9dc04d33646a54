"""The report of one run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from graphsim.analysis import results
from graphsim.analysis.tiers import Wave
from graphsim.engine.history import History
from graphsim.engine.measures import LOSS_LABELS
from graphsim.export.backdrop import box_around
from graphsim.export.report import shapes
from graphsim.export.report.assumptions import assumptions, disruption_in_words
from graphsim.export.report.charts import over_time
from graphsim.export.report.frames import Frames
from graphsim.export.report.losers import bearers, hardest_hit
from graphsim.export.report.page import write_page
from graphsim.export.report.tiers import pictures_of_run
from graphsim.export.timeseries import last_notable
from graphsim.export.whereabouts import ends_of
from graphsim.export.words import TONS, names_of
from graphsim.jsonable import jsonable

_FACTS = LOSS_LABELS | {"production_loss": "Firms' production lost"}
_MOST_PLACES = 3_000


def map_data(history: History, frames: Frames, places: pd.DataFrame) -> dict[str, Any]:
    built, column = history.setup.built, frames.timeseries.loss_column
    edges, agents, baseline = built.transport.edges, built.suppliers.agents, frames.items[0].flows
    status = np.array([frame.flows["status"].cat.codes for frame in frames.items])
    most_tons = np.max([frame.flows["tons"] for frame in frames.items], axis=0)
    rows = shapes.foremost(status.any(axis=0), most_tons, edges["km"])
    usd, loss_size = built.suppliers.money_unit, frames.timeseries.lost.size
    normal_tons = shapes.rounded(baseline["baseline_tons"].to_numpy()[rows])
    normal_usd = shapes.rounded(baseline["baseline_value"].to_numpy()[rows] * usd)
    drawn = places[places.geometry.notna()].nlargest(_MOST_PLACES, column)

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
            "loss": float(frames.timeseries.losses[frame.step] * loss_size),
        }

    packed = [packed_frame(position) for position in range(len(frames.items))]
    halted = np.array([point for frame in packed for point in frame["firms"]]).reshape(-1, 2)
    lines, shown = edges.geometry.to_numpy(), built.suppliers.yardstick.figures_with(LOSS_LABELS)
    return shapes.setting(built, built.transport) | {
        "hit": box_around(np.r_[lines[status.any(axis=0)], shapely.points(halted)]),
        "stepName": history.setup.scenario.step,
        "lossUnit": frames.timeseries.lost.name,
        **shapes.FREIGHT_COLOURS,
        "edges": {name: shapes.texts(edges[name].iloc[rows]) for name in ("id", "name", "mode")}
        | {"km": shapes.numbers(edges["km"].iloc[rows], 3), "shape": shapes.packed(lines[rows])}
        | {"ends": ends_of(lines[rows], built)}
        | {"tons": normal_tons.tolist(), "usd": shapes.numbers(normal_usd)},
        "places": {
            "name": names_of(drawn),
            "abroad": np.flatnonzero(drawn["kind"] == "country").tolist(),
            "point": shapely.get_coordinates(drawn.geometry.to_numpy()).round(4).tolist(),
            "loss": shapes.numbers(drawn[column] * loss_size),
            "facts": [(label, shapes.numbers(drawn[name] * usd)) for name, label in _FACTS.items() if name in shown],
        },
        "frames": packed,
        "first": [frame.step for frame in frames.items].index(history.first_disrupted_step or 0),
    }


def write_run_report(
    history: History, frames: Frames, explanation: Mapping[str, Any], wave: Wave | None, folder: Path
) -> None:
    built, scenario, timeseries = history.setup.built, history.setup.scenario, frames.timeseries
    places, sectors = results.places(history), results.sectors(history)
    money, losses, column = timeseries.money, timeseries.losses, timeseries.loss_column
    data = map_data(history, frames, places)
    # A company's chain often has no sectors, and then its firms say more.
    by_sector = sectors["sector"].nunique() > 1 or not built.suppliers.count("firm")
    key = "sector" if by_sector else "id"
    write_page(
        folder,
        "run.html",
        "flows.js" if built.settings.located else None,
        data,
        summary=results.summary(history),
        yardstick=built.suppliers.yardstick,
        money=money,
        tons=TONS,
        lost=timeseries.lost,
        loss=float(losses.sum()),
        peak=(int(losses.argmax()), float(losses.max())),
        last_loss_step=last_notable(losses),
        horizon=timeseries.horizon,
        disruptions=[disruption_in_words(entry, built, scenario, history.steps) for entry in timeseries.disruptions],
        modes=sorted(set(data["edges"]["mode"])),
        edges_drawn=len(data["edges"]["id"]),
        frames=data["frames"],
        charts=[over_time(panel, scenario.step, timeseries.disrupted) for panel in timeseries.panels()],
        by_sector=by_sector,
        worst_goods=hardest_hit(sectors, column, "sector") if by_sector else [],
        worst_producers=hardest_hit(sectors if by_sector else results.firms(history), "production_loss", key),
        worst_places=hardest_hit(places, column),
        chains=explanation["chains"],
        causes=explanation["causes"],
        chain=wave and pictures_of_run(wave, scenario.step, False),
        bearers=bearers(history),
        facilities=jsonable(history.facilities.table) if history.facilities else [],
        assumptions=assumptions(built, scenario, [*built.findings, *history.findings]),
    )
