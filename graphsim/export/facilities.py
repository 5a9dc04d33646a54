"""The files of facilities that ran on their own."""

import json
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from graphsim.export.tables import write_csv
from graphsim.facilities.agent_model import AgentModel
from graphsim.facilities.plots import agent_figure


def _plot_file(agent: str) -> str:
    return f"plots/{quote(agent, safe=' ')}.png"


def facility_files(plotted: Sequence[str]) -> list[str]:
    return ["records.json", "facilities.csv", "saved.json", *map(_plot_file, plotted)]


def write_facilities(model: AgentModel, folder: Path, plotted: Sequence[str] = ()) -> None:
    """The records, a row of outcomes for each agent, the saved model, and a figure for each agent in `plotted`."""
    records = model.get_records(static=True)
    for name, content in ("records.json", records), ("saved.json", model.save()):
        (folder / name).write_text(json.dumps(content, allow_nan=False), encoding="utf-8")
    write_csv(pd.DataFrame(model.outcomes()), folder / "facilities.csv")
    for agent in plotted:
        (folder / "plots").mkdir(exist_ok=True)
        agent_figure(records, agent).savefig(folder / _plot_file(agent), dpi=110)
