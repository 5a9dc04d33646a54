"""The files of facilities that ran on their own."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from graphsim.export.folder import output_folder
from graphsim.facilities.agent_model import AgentModel
from graphsim.facilities.plots import agent_figure


def _plot_file(agent: str) -> str:
    return f"plots/{quote(agent, safe=' ')}.png"


def facility_files(plotted: Sequence[str]) -> list[str]:
    return ["records.json", "facilities.csv", "saved.json", *map(_plot_file, plotted)]


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def write_facilities(model: AgentModel, folder: Path, plotted: Sequence[str] = ()) -> None:
    """The records, a row of outcomes for each agent, the saved model, and a figure for each agent in `plotted`."""
    records, outcomes = model.get_records(static=True), model.outcomes()
    with output_folder(folder) as staging:
        for name, content in ("records.json", records), ("saved.json", model.save()):
            (staging / name).write_text(json.dumps(content, allow_nan=False), encoding="utf-8")
        with (staging / "facilities.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([outcomes[0].keys(), *(map(_as_text, row.values()) for row in outcomes)])
        for agent in plotted:
            (staging / "plots").mkdir(exist_ok=True)
            agent_figure(records, agent).savefig(staging / _plot_file(agent), dpi=110)
