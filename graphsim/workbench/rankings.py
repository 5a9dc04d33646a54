"""A ranking, as the classes that colour the map and the list of its leaders."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphsim.api.model import Model
from graphsim.errors import InputError
from graphsim.export.report import shapes
from graphsim.export.report.explorer import by_size
from graphsim.export.words import measure_of
from graphsim.settings.scenario import Scenario
from graphsim.workbench.jobs import Job
from graphsim.workbench.questions import Rank
from graphsim.workbench.things import Things


def _selection(question: Rank, things: Things) -> dict[str, Any]:
    """Each thing fails as it does when it is clicked."""
    if question.of == "places":
        return {"of": "firms", "by": "place"}
    if question.of == "sections":
        return {"of": "sections", "where": {"mode": question.mode} if question.mode else {}}
    ports = things.ways["id"][things.ways["kind"] == "port"].tolist()
    if not ports:
        raise InputError("This model has no ports or border posts. List them in `economy.gateways`.")
    return {"of": "edges", "where": {"name": ports, "mode": "transfer"}, "by": "name"}


def _rows(question: Rank, things: Things, ids: pd.Series) -> Any:
    if question.of == "places":
        return things.place_rows(ids)
    ways = things.ways[things.ways["kind"] == question.of.removesuffix("s")]
    return np.append(ways.index, -1)[pd.Index(ways["id"]).get_indexer(ids)]


def ranking(
    model: Model, things: Things, question: Rank, scenario: Scenario, within: Path | None, job: Job
) -> dict[str, Any]:
    selection = _selection(question, things)
    table = model.criticality(scenario, **selection, within=within, duration=question.duration, progress=job.advance)
    table = table.assign(row=_rows(question, things, table["id"]))
    table = table[table["row"] >= 0]
    suppliers = things.built.suppliers
    measure = measure_of(suppliers.yardstick.headline, suppliers.money_unit)
    losses = table[suppliers.yardstick.headline].to_numpy(np.float64)
    class_of, classes = by_size(losses, measure)
    return {
        "rows": table["row"].tolist(),
        "losses": shapes.numbers(losses * measure.size),
        "classOf": class_of.tolist(),
        "classes": classes,
        "cutOff": (table["cut_off_tons"] > 0).tolist(),
    }
