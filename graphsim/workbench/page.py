"""The page, with the model's map and names inside it."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from graphsim.export import palette
from graphsim.export.backdrop import box_around
from graphsim.export.report import shapes
from graphsim.export.report.assumptions import assumptions, planned_in_words
from graphsim.export.report.page import page_html
from graphsim.export.whereabouts import ends_of
from graphsim.export.words import measure_of, money
from graphsim.settings.shocks import ShockTable
from graphsim.workbench import questions
from graphsim.workbench.assumptions import offered
from graphsim.workbench.bench import Bench
from graphsim.workbench.cases import timing_of
from graphsim.workbench.things import Things

_HERE = Path(__file__).parent
_SCRIPTS = ("state", "asking", "controls", "drawing", "cards", "maps", "editor", "answers", "studies", "start")


def _points(table: pd.DataFrame) -> list[list[float] | None]:
    xy = table[["lon", "lat"]].to_numpy(np.float64).round(5)
    return [spot if placed else None for spot, placed in zip(xy.tolist(), np.isfinite(xy).all(axis=1), strict=True)]


def _ways(bench: Bench) -> dict[str, Any]:
    built, ways = bench.things.built, bench.things.ways
    lines = ways.geometry.to_numpy()
    # What has no length, as many a transfer, is drawn as a point.
    lines = np.where(shapely.length(lines) > 0, lines, shapely.centroid(lines))
    return {name: shapes.texts(ways[name]) for name in ("kind", "id", "name", "mode")} | {
        "km": shapes.numbers(ways["km"], 3),
        "shape": shapes.packed(lines) if len(lines) else [],
        "ends": ends_of(lines, built),
        "tons": shapes.numbers(bench.normal_tons),
        "usd": shapes.numbers(bench.normal_value * built.suppliers.money_unit),
    }


def _setting(things: Things) -> dict[str, Any]:
    """The first view also holds the ports, which are there to be clicked."""
    setting = shapes.setting(things.built, things.built.transport)
    if home := setting["home"]:
        ports = things.ways.geometry[things.ways["kind"] == "port"].to_numpy()
        setting["home"] = box_around(np.r_[shapely.points([home[:2], home[2:]]), ports]) if len(ports) else home
    return setting


def _agents(things: Things) -> dict[str, Any]:
    suppliers, places, firms = things.built.suppliers, things.places, things.firms
    size = suppliers.yardstick.size(suppliers.money_unit)
    return {
        "places": {
            "id": shapes.texts(places["id"]),
            "name": shapes.texts(places["name"]),
            "abroad": places["abroad"].tolist(),
            "point": _points(places),
            "sales": shapes.numbers(places["output"] * size, 3),
            "purchases": shapes.numbers(places["purchases"] * size, 3),
        },
        "firms": {
            "id": shapes.texts(firms["id"]),
            "name": shapes.texts(firms["name"]),
            "place": things.place_rows(firms["place"]).tolist(),
            "point": _points(firms),
            "sales": shapes.numbers(firms["output"] * size, 3),
        },
    }


def _given(bench: Bench) -> list[dict[str, Any]]:
    """What goes wrong in the scenario that the workbench was started with."""
    listed = []
    for number, given in enumerate(bench.cases.given.values(), start=1):
        if isinstance(given, ShockTable):
            name, words = given.path.name, "a table of shocks"
        else:
            unit = money(bench.things.built.suppliers.money_unit)
            name, words = planned_in_words(given, bench.cases.settings.step, unit)
        timing = timing_of(given)
        what = words.partition(" for ")[0] if timing else words
        listed.append({"name": name or f"Disruption {number}", "words": what, "timing": timing})
    return listed


def page_of(bench: Bench) -> str:
    built, settings = bench.things.built, bench.cases.settings
    suppliers, given = built.suppliers, _given(bench)
    started_with = [bench.source, *bench.cases.given.values()]
    data = _setting(bench.things) | {
        **shapes.FREIGHT_COLOURS,
        "changeLabels": list(palette.CHANGE_CLASSES),
        **_agents(bench.things),
        "ways": _ways(bench),
        "given": given,
        "assumptions": offered(settings, suppliers.count("firm") > 0),
        "stepName": settings.step,
        "lossUnit": measure_of(suppliers.yardstick.headline, suppliers.money_unit).name,
        "limits": {"steps": questions.MOST_STEPS, "hits": questions.MOST_HITS, "corners": questions.MOST_CORNERS},
        # The browser keeps the cases of each model apart, and they outlast an edit of its files.
        "storageKey": f"graphsim-{hashlib.sha256(repr(started_with).encode()).hexdigest()[:16]}",
    }
    return page_html(
        _HERE / "templates" / "workbench.html",
        [_HERE / "static" / f"{name}.js" for name in _SCRIPTS],
        data,
        _HERE / "static" / "workbench.css",
        title=bench.source.parent.name if bench.source.stem == "model" else bench.source.stem,
        step=settings.step,
        assumptions=assumptions(built, settings, built.findings),
    )
